#include "command_line.hpp"

#include <algorithm>
#include <cctype>
#include <limits>
#include <new>
#include <string_view>

#include "commands/commands.hpp"
#include "commands/comparison.hpp"
#include "covariate_options.hpp"
#include "forecast_options.hpp"
#include "input/text.hpp"
#include "limits.hpp"
#include "option_group.hpp"
#include "series_options.hpp"

namespace monge::program {
namespace {

constexpr const char* examples = R"(Examples:
  monge simulate --pairs 20 --out out/simulation
  monge fit deaths.csv --unit country --pair year 1983 2013 --bins age --mass deaths --out out/deaths
  monge fit glucose.csv --unit patient --pair visit before after --values glucose --out out/glucose
  monge fit wind.csv --unit date:month --values birr --response-values malin --out out/wind

The exit status is 0 on success, 1 if results could not be written, 2 for bad input, and 3 if
results were written but the fit did not converge.)";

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

void add_row_options(CLI::App& command, input_options& input, bool has_pairs) {
  option_group rows(command, "Which rows go together");
  rows.texts("--unit", "COL",
             "What a row belongs to, or DATE:month; may be repeated (default: its file)",
             input.unit);
  rows.text_pairs("--select", "COL VALUE", "Use only the rows with this value; may be repeated",
                  input.select);
  rows.text_pairs("--skip", "COL VALUE", "Leave out the rows with this value; may be repeated",
                  input.skip);
  rows.text("--units", "FILE", "A table of what each unit has, joined on the --unit columns",
            input.units_file);
  if (!has_pairs) return;
  rows.text("--group", "COL", "Units with the same value here are not independent", input.group);
  rows.text("--weight", "COL", "The weight of each unit in the loss", input.weight);

  option_group sides(command, "Where the responses are");
  sides.add(
      "--pair", "COL X Y", "Rows with X in this column are the covariate, with Y the response",
      [&](const words& given) { input.pair = given; }, 3);
  sides.text("--response-values", "COL", "In the same rows, in place of --values",
             input.response_values);
  sides.text("--response-mass", "COL", "In the same rows, in place of --mass", input.response_mass);
  sides.text("--response-rates", "COL", "In the same rows, in place of --rates",
             input.response_rates);
  sides.texts("--response-file", "FILE", "In another file or folder; may be repeated",
              input.response_files);
}

void add_reading_options(CLI::App& command, input_options& input) {
  option_group reading(command, "Reading");
  reading.texts("--missing", "TEXT", "A further code for a missing value; may be repeated",
                input.missing);
  reading.text_pairs("--replace", "TEXT NEW",
                     "Read a cell or a wide table's header as NEW; may be repeated", input.replace);
  reading.text("--encoding", "NAME",
               "Such as windows-1252 (default: UTF-8, or the byte-order mark)", input.encoding);
  reading.choice(
      "--decimal", {"point", "comma"}, "The decimal mark, where 1,234 is ambiguous",
      [&](std::size_t i) { input.decimal = i == 0 ? decimal_mark::point : decimal_mark::comma; });
  reading.text("--date-format", "FORM", "Of DATE:year and DATE:month (default: %Y-%m-%d)",
               input.date_format);
}

void add_input_options(CLI::App& command, input_options& input, bool has_pairs) {
  command.add_option("FILE", input.files, "Tables, folders of them, or - for standard input")
      ->option_text("...")
      ->required();
  add_row_options(command, input, has_pairs);

  option_group form(command, "What a row holds");
  form.text("--values", "COL", "A sample value, or with --levels a quantile", input.values);
  form.add(
      "--bins", "LOWER [UPPER]", "A bin's edges; one column may hold labels such as 1-4 or 110+",
      [&](const words& given) {
        input.bins = given;
        std::erase(input.bins, "");  // CLI11 pads to two words.
      },
      1, 2);
  form.text("--mass", "COL", "The bin's mass or count, or the sample value's weight", input.mass);
  form.text("--rates", "COL", "The bin's death rate per person-year, in place of --mass",
            input.rates);
  form.text("--levels", "COL", "The quantile's level, such as 0.25 or 25%", input.levels);
  form.choice("--wide", {"bins", "rates", "levels"},
              "A whole distribution, a column for each bin or level",
              [&](std::size_t i) { input.wide = static_cast<wide_columns>(i); });
  form.add("--rates-per", "N", "The person-years that a rate is per (default: 1)",
           [&](const words& given) {
             input.rates_per =
                 to_number("--rates-per", given[0], 1.0, 1e9, "a number such as 1000 or 100000");
           });
  form.flag("--smooth", "Join the bins by a monotone cubic distribution function", input.smooth);

  option_group scale(command, "The values");
  scale.flag("--log", "Work on logarithms; results are in the data's own units", input.logarithmic);
  scale.range("--domain", "Their range (default: from the data)", input.domain);
  scale.text("--label", "TEXT", "Their name and units, for axes", input.label);
  if (has_pairs) {
    scale.range("--response-domain", "The responses' range (default: --domain)",
                input.response_domain);
    scale.text("--response-label", "TEXT", "The responses' name and units", input.response_label);
  }
  add_reading_options(command, input);
}

void require_responses(const input_options& input) {
  if (has_responses(input)) return;
  refuse(
      "say where the responses are, with --pair COL X Y, --response-values COL, --response-mass "
      "COL, --response-rates COL or --response-file FILE");
}

void check_storage(const model_settings& model) {
  const std::int64_t numbers =
      std::int64_t{model.chains} * model.draws.value_or(1000) * (model.degree + 1);
  if (numbers <= limits::numbers) return;
  refuse("--chains, --draws and --degree ask to keep {} numbers, past the limit of {}", numbers,
         limits::numbers);
}

void add_run_options(option_group options, model_settings& model) {
  options.whole("--threads", "No effect on the results (default: 0, one per processor)",
                model.threads, 0, limits::threads);
  options.whole("--seed", "Default: 1", model.seed, std::uint64_t{0},
                std::numeric_limits<std::uint64_t>::max());
}

void add_model_options(CLI::App& command, model_settings& model) {
  option_group map(command, "Model");
  map.whole("--degree", "The number of basis functions, less one (default: 50)", model.degree, 1,
            limits::degree);
  map.choice("--basis", {"auto", "bernstein", "ispline", "even-ispline"},
             "Default: auto, cubic I-splines with knots that adapt to the data", model.basis);
  map.choice("--top", {"free", "pinned"},
             "Pinned maps the top of the domain to the top (default: free)", model.top);
  map.probability(
      "--inclusion",
      "The chance that a coefficient is active (default: learned, or 1 on very uneven knots)",
      model.inclusion);
  map.add("--learning-rate", "auto|NUMBER", "On the unit interval (default: auto, from the data)",
          [&](const words& given) {
            if (fold(given[0]) == "auto") return;
            model.learning_rate =
                to_number("--learning-rate", given[0], smallest_positive,
                          std::numeric_limits<double>::max(), "auto or a positive number");
          });

  option_group sampling(command, "Sampling");
  sampling.choice("--sampler", {"auto", "paper"},
                  "Default: auto, which mixes at every learning rate", model.sampler);
  sampling.whole("--chains", "Default: 4", model.chains, 1, limits::chains);
  sampling.whole("--draws",
                 "Kept for each chain, which runs until it has converged (default: 1000)",
                 model.draws, 1, limits::draws);
  add_run_options(sampling, model);
  command.final_callback([&model] { check_storage(model); });
}

void add_calibration_option(CLI::App& command, model_settings& model) {
  option_group(command, "Model")
      .choice("--calibration", {"sandwich", "syring-martin", "bootstrap"},
              "How the data set the bands' width (default: sandwich)", model.calibration);
}

void add_validate_options(CLI::App& command, validate_command& validate) {
  add_input_options(command, validate.input, /*has_pairs=*/true);
  add_prediction_inputs(command, validate.input, validate.outcome);
  option_group options(command, "Options");
  options.whole("--folds", "Default: leave one out, or 10 for more than 500 pairs", validate.folds,
                2, std::numeric_limits<int>::max());
  options.band_level("--predictive-level", "Of the bands for a new unit (default: 0.9)",
                     validate.predictive_level);
  command.add_flag("--posterior", validate.posterior,
                   "Run the map's chains in each fold, in place of least squares");
  add_model_options(command, validate.model);
}

void add_predict_options(CLI::App& command, predict_command& predict) {
  constexpr double largest = std::numeric_limits<double>::max();
  command.add_option("MODEL", predict.model_file, "The model.json that fit wrote")
      ->option_text(" ")
      ->required();
  add_input_options(command, predict.input, /*has_pairs=*/false);
  add_covariate_option(command, predict.input);
  add_predictor_option(command, predict.input);
  option_group options(command, "Options");
  options.list("--quantiles", "P,P,...", "The levels to predict (default: 0.01 to 0.99)",
               predict.quantiles, 0, 1, "from 0 to 1");
  options.list("--cdf", "Y,Y,...", "Also predict the share at or below these values", predict.cdf,
               -largest, largest, "a finite number");
  options.list("--density", "Y,Y,...", "Also predict the density at these values", predict.density,
               -largest, largest, "a finite number");
  options.band_level("--level", "Of the bands for the mean response (default: 0.95)",
                     predict.level);
  options.band_level("--predictive-level", "Of the bands for a new unit (default: 0.9)",
                     predict.predictive_level);
  options.whole("--threads", "Default: 0, one per processor", predict.input.threads, 0,
                limits::threads);
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose,
                      std::string& out, console& messages) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  option_group(command, "Options")
      .text("--out", "DIR", "The folder for the results", out)
      ->required();
  command.add_flag_callback(
      "--quiet", [&] { messages.be_quiet(); }, "Print only warnings and errors");
  return command;
}

exit_status parse_and_run(const words& arguments, std::ostream& output, console& messages) {
  CLI::App app("Regression of distributions on distributions, through optimal transport.", "monge");
  app.set_version_flag("--version", "monge " MONGE_VERSION);
  app.footer(examples);
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);

  fit_command fit{.invocation = shell_words(arguments)};
  CLI::App& fit_app =
      add_command(app, "fit", "Fit the map from covariates to responses", fit.out, messages);
  add_input_options(fit_app, fit.input, /*has_pairs=*/true);
  add_prediction_inputs(fit_app, fit.input, fit.outcome);
  option_group(fit_app, "Model")
      .choice("--model",
              {"map", "isotonic", "tangent", "frechet", "linear", "auto", "identity", "barycenter"},
              "map (default) is the Bayesian map; auto (default with covariates) predicts best",
              fit.kind);
  add_model_options(fit_app, fit.model);
  add_calibration_option(fit_app, fit.model);
  add_block_option(fit_app, fit.input);
  add_by_option(fit_app, fit.input);

  fit_command effects{.invocation = fit.invocation};
  CLI::App& effects_app = add_command(
      app, "effects", "Estimate what covariates do to every quantile", effects.out, messages);
  add_input_options(effects_app, effects.input, /*has_pairs=*/true);
  add_covariate_option(effects_app, effects.input);
  add_run_options(option_group(effects_app, "Options"), effects.model);

  validate_command validate{.invocation = fit.invocation};
  CLI::App& validate_app =
      add_command(app, "validate", "Compare the models on pairs that they have not seen",
                  validate.out, messages);
  add_validate_options(validate_app, validate);

  predict_command predict{.invocation = fit.invocation};
  CLI::App& predict_app =
      add_command(app, "predict", "Predict the responses of new covariates", predict.out, messages);
  add_predict_options(predict_app, predict);

  forecast_command forecast{.invocation = fit.invocation};
  CLI::App& forecast_app =
      add_command(app, "forecast", "Continue a series of distributions", forecast.out, messages);
  add_input_options(forecast_app, forecast.input, /*has_pairs=*/false);
  add_forecast_options(forecast_app, forecast);

  apply_command apply;
  CLI::App& apply_app =
      add_command(app, "apply", "Map a column, row by row, with a saved map", apply.out, messages);
  add_apply_options(apply_app, apply);
  add_reading_options(apply_app, apply.input);

  correct_command correct{.invocation = fit.invocation};
  CLI::App& correct_app = add_command(
      app, "correct", "Correct a model's series by quantile mapping", correct.out, messages);
  add_input_options(correct_app, correct.input, /*has_pairs=*/true);
  add_correct_options(correct_app, correct);

  simulate_command simulate{.fit = {.invocation = fit.invocation}};
  CLI::App& simulate_app = add_command(
      app, "simulate", "Simulate pairs as in the paper, and fit them", simulate.fit.out, messages);
  option_group(simulate_app, "Options")
      .whole("--pairs", "Default: 100", simulate.pairs, 1, limits::simulated_pairs);
  option_group(simulate_app, "Options")
      .probability("--true-inclusion", "Of the true map's coefficients (default: 0.2)",
                   simulate.true_inclusion);
  add_model_options(simulate_app, simulate.fit.model);
  add_calibration_option(simulate_app, simulate.fit.model);

  try {
    app.parse(words(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request, output, output);
    return exit_status::success;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    refuse("{}; see monge {}--help", clean(error.what()),
           chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }

  if (effects_app.parsed()) {
    effects.input.threads = effects.model.threads;
    return run_effects(effects, messages);
  }
  if (fit_app.parsed()) {
    if (!fit.input.by.empty() && !fit.outcome.empty()) refuse("--by does not go with --outcome");
    check_by_options(fit);
    if (fit.input.covariates.empty() && fit.outcome.empty()) require_responses(fit.input);
    if (!fit.input.covariates.empty() || !fit.input.predictors.empty() || !fit.outcome.empty()) {
      if (fit_app.count("--model") == 0) fit.kind = "auto";
      if (fit.kind == "map")
        refuse(
            "--model map takes no --covariate, --predictor or --outcome; use auto, linear or "
            "frechet");
    }
    fit.input.threads = fit.model.threads;
    return fit.kind == "map" ? run_fit(fit, messages) : run_fit_model(fit, messages);
  }
  if (validate_app.parsed()) {
    if (validate.input.covariates.empty() && validate.outcome.empty())
      require_responses(validate.input);
    validate.input.threads = validate.model.threads;
    return run_validate(validate, messages);
  }
  if (predict_app.parsed()) return run_predict(predict, messages);
  if (forecast_app.parsed()) return run_forecast(forecast, messages);
  if (apply_app.parsed()) return run_apply(apply, messages);
  if (correct_app.parsed()) {
    require_responses(correct.input);
    return run_correct(correct, messages);
  }
  if (simulate_app.parsed()) {
    simulate.fit.input.threads = simulate.fit.model.threads;
    return run_simulate(simulate, messages);
  }
  refuse("a command is needed\n\n{}", app.help());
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
