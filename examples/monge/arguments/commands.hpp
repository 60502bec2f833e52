// Each command's purpose, examples and options.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "arguments/help.hpp"
#include "arguments/input.hpp"
#include "arguments/option_group.hpp"
#include "commands/forecast.hpp"
#include "commands/series.hpp"
#include "limits.hpp"
#include "settings.hpp"

namespace monge::program {

inline CLI::App& add_command(CLI::App& program, const std::string& name, const std::string& purpose,
                             const std::string& examples, std::string& out) {
  CLI::App& command = *program.add_subcommand(name, purpose)->footer(examples)->group("Commands");
  option_group(command, section::results)
      .text("--out", "DIR", "The folder for the results", out)
      ->required();
  return command;
}

inline void add_threads_option(CLI::App& command, input_options& input) {
  option_group(command, section::running)
      .whole("--threads", "No effect on the results (default: one per processor)", input.threads, 0,
             limits::threads);
}

inline void add_seed_option(CLI::App& command, std::uint64_t& seed) {
  option_group(command, section::running)
      .whole("--seed", "Of the random numbers (default: 1)", seed, std::uint64_t{0},
             std::numeric_limits<std::uint64_t>::max());
}

inline void add_model_argument(CLI::App& command, std::string& file) {
  command.add_option("MODEL", file, "The model.json that fit wrote")->option_text(" ")->required();
}

inline void add_predictive_level_option(CLI::App& command, double& level) {
  option_group(command, section::results)
      .band_level("--predictive-level", "Of the predictive bands (default: 0.9)", level);
}

inline void add_quantiles_option(CLI::App& command, std::vector<double>& levels) {
  option_group(command, section::results)
      .list("--quantiles", "P,P,...", "The levels to predict (default: 0.01 to 0.99)", levels, 0, 1,
            "from 0 to 1");
}

inline void check_storage(const model_settings& model) {
  const std::int64_t numbers =
      std::int64_t{model.chains} * model.draws.value_or(1000) * (model.degree + 1);
  if (numbers <= limits::numbers) return;
  refuse("--chains, --draws and --degree ask to keep {} numbers, past the limit of {}", numbers,
         limits::numbers);
}

/// The map's basis, prior and sampler.
inline void add_map_options(CLI::App& command, model_settings& model, input_options& input) {
  option_group map(command, section::model);
  map.whole("--degree",
            "The number of basis functions, less one (default: 50, or for points 10 along each "
            "direction)",
            model.degree, 1, limits::degree);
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

  option_group run(command, section::running);
  run.choice("--sampler", {"auto", "paper"}, "Default: auto, which mixes at every learning rate",
             model.sampler);
  run.whole("--chains", "Default: 4", model.chains, 1, limits::chains);
  run.whole("--draws", "Kept from each chain, which runs until it has converged (default: 1000)",
            model.draws, 1, limits::draws);
  add_seed_option(command, model.seed);
  add_threads_option(command, input);
  command.final_callback([&model] { check_storage(model); });
}

inline void add_calibration_option(CLI::App& command, model_settings& model) {
  option_group(command, section::model)
      .choice("--calibration", {"jackknife", "syring-martin", "bootstrap"},
              "How the data set the bands' width (default: jackknife)", model.calibration);
}

inline void add_scaling_option(CLI::App& command, model_settings& model) {
  option_group(command, section::scale)
      .choice("--scaling", {"each-coordinate", "common"},
              "Of points: common if the coordinates share a unit, as places do (default: each "
              "coordinate by its own spread)",
              model.scaling);
}

inline CLI::App& add_fit(CLI::App& program, fit_command& fit) {
  CLI::App& command =
      add_command(program, "fit", "Estimate the change and the map between two sides",
                  R"(Samples, with a row for each value:
  monge fit glucose.csv --unit patient --pair visit before after \
      --values glucose --out out/glucose
Histograms, with a row for each bin:
  monge fit deaths.csv --unit country --pair year 1983 2013 \
      --bins age --mass deaths --out out/deaths
Points in several dimensions, with a row for each point:
  monge fit pressure.csv --unit patient --pair visit before after \
      --values systolic --values diastolic --out out/pressure
Add --by arm to the first two to compare the arms of a trial.)",
                  fit.out);
  option_group(command, section::covariates)
      .text("--by", "COL",
            "Compare the categories of this column, such as arms; a unit may be in several",
            fit.input.by);
  add_training_options(command, fit.input, fit.outcome);
  add_block_option(command, fit.input);
  option_group(command, section::results)
      .choice("--model",
              {"map", "isotonic", "tangent", "frechet", "linear", "auto", "identity", "barycenter"},
              "map (default) is the Bayesian map; auto (default with covariates) predicts best",
              fit.kind);
  add_scaling_option(command, fit.model);
  add_map_options(command, fit.model, fit.input);
  add_calibration_option(command, fit.model);
  return command;
}

inline CLI::App& add_effects(CLI::App& program, fit_command& effects) {
  CLI::App& command =
      add_command(program, "effects", "Estimate what covariates do to every quantile",
                  R"(What age and sex do to a distribution:
  monge effects steps.csv --unit person --values steps \
      --covariate age --covariate sex --out out/effects
Add --pair visit before after to adjust for a baseline distribution.)",
                  effects.out);
  add_pair_options(command, effects.input);
  add_seed_option(command, effects.model.seed);
  add_threads_option(command, effects.input);
  return command;
}

inline CLI::App& add_validate(CLI::App& program, validate_command& validate) {
  CLI::App& command =
      add_command(program, "validate", "Compare the models on units that they have not seen",
                  R"(The input is that of monge fit:
  monge validate glucose.csv --unit patient --pair visit before after \
      --values glucose --out out/validation)",
                  validate.out);
  add_training_options(command, validate.input, validate.outcome);
  option_group(command, section::results)
      .whole("--folds", "Default: leave one out, or 10 for more than 500 pairs and for points",
             validate.folds, 2, std::numeric_limits<int>::max());
  add_predictive_level_option(command, validate.predictive_level);
  option_group(command, section::model)
      .flag("--posterior", "Run the map's chains in each fold, in place of least squares",
            validate.posterior);
  add_scaling_option(command, validate.model);
  add_map_options(command, validate.model, validate.input);
  return command;
}

inline CLI::App& add_predict(CLI::App& program, predict_command& predict) {
  constexpr double largest = std::numeric_limits<double>::max();
  CLI::App& command = add_command(program, "predict", "Predict the distributions of new units",
                                  R"(New patients' distributions, from their first visits:
  monge predict out/glucose/model.json new.csv --unit patient \
      --select visit before --values glucose --out out/prediction)",
                                  predict.out);
  add_model_argument(command, predict.model_file);
  add_distribution_options(command, predict.input);
  add_covariate_options(command, predict.input);
  add_predictor_option(command, predict.input);
  add_quantiles_option(command, predict.quantiles);
  option_group results(command, section::results);
  results.list("--cdf", "Y,Y,...", "Also predict the share at or below these values", predict.cdf,
               -largest, largest, "a finite number");
  results.list("--density", "Y,Y,...", "Also predict the density at these values", predict.density,
               -largest, largest, "a finite number");
  results.band_level("--level", "Of the bands for the mean response (default: 0.95)",
                     predict.level);
  add_predictive_level_option(command, predict.predictive_level);
  add_threads_option(command, predict.input);
  return command;
}

inline CLI::App& add_apply(CLI::App& program, apply_command& apply) {
  CLI::App& command = add_command(program, "apply", "Put each row of a table through a saved map",
                                  R"(Add the mapped value and its band to each row:
  monge apply out/glucose/model.json new.csv --values glucose --out out/applied)",
                                  apply.out);
  add_model_argument(command, apply.model_file);
  command.add_option("FILE", apply.input.files, "A table, or - for standard input")
      ->option_text(" ")
      ->required();
  option_group(command, section::form)
      .texts("--values", "COL", "The column to map; for points, repeat it for each coordinate",
             apply.input.values)
      ->required();
  add_selection_options(command, apply.input);
  option_group results(command, section::results);
  results.flag("--inverse", "Map responses back to covariates", apply.inverse);
  results.band_level("--level", "Of the bands (default: 0.95)", apply.level);
  add_reading_options(command, apply.input);
  return command;
}

inline CLI::App& add_correct(CLI::App& program, correct_command& correct) {
  CLI::App& command =
      add_command(program, "correct", "Correct a model's series by quantile mapping",
                  R"(Learn a climate model's bias in daily rain, and remove it from a new run:
  monge correct past.csv --pair source model observed --values rain \
      --season month --block year --apply future.csv --out out/rain)",
                  correct.out);
  add_sample_options(command, correct.input);
  command.get_option("--values")->required();
  add_response_options(command, correct.input);
  add_block_option(command, correct.input);
  option_group(command, section::rows)
      .text("--season", "COL", "Correct each of these apart, such as months or DATE:month",
            correct.input.season);
  option_group(command, section::results)
      .text("--apply", "FILE", "The model's new series (default: only report the errors)",
            correct.new_file);
  option_group model(command, section::model);
  correction_options& how = correct.options;
  model.choice("--form", {"auto", "value", "rank"},
               "value is empirical quantile mapping, rank is quantile delta mapping (default: "
               "auto, a blend)",
               [&how](std::size_t i) {
                 if (i > 0) how.by = i == 1 ? mapping_kind::value : mapping_kind::rank;
               });
  model.choice("--adjustment", {"auto", "difference", "ratio"},
               "Default: auto, a ratio where there are dry days", [&how](std::size_t i) {
                 if (i > 0)
                   how.adjustment = i == 1 ? adjustment_kind::difference : adjustment_kind::ratio;
               });
  add_seed_option(command, how.seed);
  add_threads_option(command, correct.input);
  return command;
}

inline CLI::App& add_forecast(CLI::App& program, forecast_command& forecast) {
  CLI::App& command = add_command(program, "forecast", "Continue a series of distributions",
                                  R"(The age at death, and so life expectancy, twenty years ahead:
  monge forecast rates.csv --unit country --time year --bins age --rates rate \
      --steps 20 --out out/forecast)",
                                  forecast.out);
  add_distribution_options(command, forecast.input);
  forecast.input.by_is_time = true;
  option_group(command, section::rows)
      .text("--time", "COL", "Evenly spaced numbers, months, quarters or dates, or DATE:month",
            forecast.input.by)
      ->required();
  option_group(command, section::results)
      .whole("--steps", "How many times to forecast", forecast.steps, 1, int{most_forecast_steps})
      ->required();
  add_quantiles_option(command, forecast.quantiles);
  add_predictive_level_option(command, forecast.predictive_level);
  option_group model(command, section::model);
  words forms{"auto"};
  for (const forecast_form form : forecast_forms) forms.emplace_back(to_string(form));
  model.choice("--form", forms, "Default: auto, a blend that a backtest weighs",
               [&forecast](std::size_t i) {
                 if (i > 0) forecast.form = forecast_forms.at(i - 1);
               });
  model.whole("--period", "The steps in a seasonal cycle, or 1 for none (default: from the data)",
              forecast.period, 1, int{most_forecast_steps});
  add_threads_option(command, forecast.input);
  return command;
}

inline CLI::App& add_simulate(CLI::App& program, simulate_command& simulate) {
  CLI::App& command =
      add_command(program, "simulate", "Simulate pairs as in the paper, and fit them",
                  R"(A first report, with no data of your own:
  monge simulate --pairs 20 --out out/simulation)",
                  simulate.fit.out);
  option_group(command, section::results)
      .whole("--pairs", "How many to simulate (default: 100)", simulate.pairs, 1,
             limits::simulated_pairs);
  option_group(command, section::model)
      .probability("--true-inclusion", "Of the true map's coefficients (default: 0.2)",
                   simulate.true_inclusion);
  add_map_options(command, simulate.fit.model, simulate.fit.input);
  add_calibration_option(command, simulate.fit.model);
  return command;
}

}  // namespace monge::program
