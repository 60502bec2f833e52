#include "command_line.hpp"

#include <monge/multivariate/options.hpp>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <memory>
#include <new>
#include <string_view>

#include "arguments/commands.hpp"
#include "arguments/help.hpp"
#include "clouds/commands.hpp"
#include "commands/commands.hpp"
#include "commands/comparison.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

constexpr const char* first_examples = R"(A first report, with no data of your own:
  monge simulate --pairs 20 --out out/simulation
How each patient's glucose readings changed between two visits:
  monge fit glucose.csv --unit patient --pair visit before after \
      --values glucose --out out/glucose)";

/// The word as a shell must be given it. Bytes that are not text are escaped, as Bash reads them.
std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("+-./:_%,=@").find(c) != std::string::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  const bool is_text = is_utf8(word) && std::none_of(word.begin(), word.end(), [](unsigned char c) {
                         return std::iscntrl(c) != 0;
                       });
  std::string quoted = is_text ? "'" : "$'";
  for (const unsigned char c : word) {
    if (!is_text && !is_plain(c)) {
      quoted += fmt::format("\\x{:02x}", c);
    } else {
      quoted += c == '\'' ? "'\\''" : std::string(1, static_cast<char>(c));
    }
  }
  return quoted + "'";
}

std::string shell_words(const words& arguments) {
  std::string line = "monge";
  for (const std::string& argument : arguments) line += " " + shell_word(argument);
  return line;
}

void require_responses(const input_options& input) {
  if (has_responses(input)) return;
  refuse(
      "say where the responses are: in other rows with --pair COL X Y, in another column with an "
      "option such as --response-values COL, or in another file with --response-file FILE. With "
      "one distribution for each unit, compare categories by monge effects --covariate COL");
}

/// Refuses each of the `options` that was given.
void refuse_for_points(const CLI::App& given, std::initializer_list<const char*> options) {
  for (const char* name : options) {
    const CLI::Option* option = given.get_option_no_throw(name);
    if (option != nullptr && option->count() > 0)
      refuse("{} does not apply to points in several dimensions, which repeated --values ask for",
             name);
  }
}

void refuse_scaling(const CLI::App& given) {
  if (given.count("--scaling") > 0)
    refuse(
        "--scaling applies only to points in several dimensions, which repeated --values ask for");
}

/// Checks what `fit` and `validate` share for points, and gives the degree its default for them.
void prepare_for_points(const CLI::App& given, const input_options& input, model_settings& model) {
  refuse_for_points(given, {"--levels", "--by", "--covariate", "--predictor", "--outcome",
                            "--block", "--label", "--response-label", "--basis", "--top",
                            "--inclusion", "--posterior", "--predictive-level"});
  if (model.sampler != "auto") refuse_for_points(given, {"--sampler"});
  if (model.calibration != "jackknife") refuse_for_points(given, {"--calibration"});
  require_responses(input);
  if (given.count("--degree") == 0) model.degree = static_cast<int>(cloud_fit_options{}.degree);
}

/// The map takes one covariate distribution. With anything more, the default model is `auto`.
exit_status choose_fit(fit_command& fit, const CLI::App& given, console& messages) {
  if (has_points(fit.input)) {
    if (fit.kind != "map") refuse_for_points(given, {"--model"});
    prepare_for_points(given, fit.input, fit.model);
    return run_cloud_fit(fit, messages);
  }
  refuse_scaling(given);
  check_by_options(fit);
  const bool needs_pairs = fit.input.covariates.empty() && fit.outcome.empty();
  if (needs_pairs) require_responses(fit.input);
  if (!needs_pairs || !fit.input.predictors.empty()) {
    if (given.count("--model") == 0) fit.kind = "auto";
    if (fit.kind == "map") {
      refuse(
          "--model map takes no --covariate, --predictor or --outcome; use auto, linear or "
          "frechet");
    }
  }
  return fit.kind == "map" ? run_fit(fit, messages) : run_fit_model(fit, messages);
}

exit_status choose_validation(validate_command& validate, const CLI::App& given,
                              console& messages) {
  if (has_points(validate.input)) {
    for (const char* name : {"--learning-rate", "--chains", "--draws"}) {
      if (given.count(name) > 0) refuse("validate runs no chains on points, so leave out {}", name);
    }
    prepare_for_points(given, validate.input, validate.model);
    return run_cloud_validate(validate, messages);
  }
  refuse_scaling(given);
  if (validate.input.covariates.empty() && validate.outcome.empty())
    require_responses(validate.input);
  return run_validate(validate, messages);
}

exit_status choose_apply(const apply_command& apply, const CLI::App& given, console& messages) {
  if (!has_points(apply.input)) return run_apply(apply, messages);
  refuse_for_points(given, {"--inverse"});
  return run_cloud_apply(apply, messages);
}

exit_status parse_and_run(const words& arguments, std::ostream& output, console& messages) {
  CLI::App program("Statistics on distributions, through optimal transport", "monge");
  program.set_version_flag("--version", "monge " MONGE_VERSION);
  program.footer(first_examples)->formatter(std::make_shared<help_layout>());
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.require_subcommand(0, 1);

  const std::string invocation = shell_words(arguments);
  fit_command fit{.invocation = invocation};
  fit_command effects{.invocation = invocation};
  validate_command validate{.invocation = invocation};
  predict_command predict{.invocation = invocation};
  apply_command apply;
  correct_command correct{.invocation = invocation};
  forecast_command forecast{.invocation = invocation};
  simulate_command simulate{.fit = {.invocation = invocation}};
  for (CLI::App* command :
       {&add_fit(program, fit), &add_effects(program, effects), &add_validate(program, validate),
        &add_predict(program, predict), &add_apply(program, apply), &add_correct(program, correct),
        &add_forecast(program, forecast), &add_simulate(program, simulate)}) {
    command
        ->add_flag_callback(
            "--quiet", [&] { messages.be_quiet(); }, "Print only warnings and errors")
        ->group(section::running);
  }

  try {
    program.parse(words(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    program.exit(request, output, output);
    return exit_status::success;
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    refuse("{}; see monge {}--help", clean(error.what()),
           chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  if (program.get_subcommands().empty()) refuse("a command is needed\n\n{}", program.help());

  const CLI::App& given = *program.get_subcommands()[0];
  const std::string& name = given.get_name();
  if (name == "simulate") return run_simulate(simulate, messages);
  if (name == "fit") return choose_fit(fit, given, messages);
  if (name == "validate") return choose_validation(validate, given, messages);
  if (name == "apply") return choose_apply(apply, given, messages);
  if (given.count("--values") > 1) {
    refuse(
        "{} takes one column of --values; only fit, validate and apply take points in several "
        "dimensions",
        name);
  }
  if (name == "effects") return run_effects(effects, messages);
  if (name == "predict") return run_predict(predict, messages);
  if (name == "forecast") return run_forecast(forecast, messages);
  require_responses(correct.input);
  return run_correct(correct, messages);
}

}  // namespace

exit_status run_command_line(const std::vector<std::string>& arguments, std::ostream& output,
                             console& messages) {
  try {
    return parse_and_run(arguments, output, messages);
  } catch (const std::invalid_argument& error) {
    messages.error(error.what());
    return exit_status::bad_input;
  } catch (const std::bad_alloc&) {
    messages.error("out of memory");
  } catch (const std::exception& error) {
    messages.error(error.what());
  }
  return exit_status::failure;
}

}  // namespace monge::program
