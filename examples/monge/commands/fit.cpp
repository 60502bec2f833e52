// monge fit: from tables to the change and the posterior of the map.
#include <monge/inference.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/fitting.hpp"
#include "commands/models.hpp"
#include "input/text.hpp"
#include "model/model_file.hpp"
#include "output/csv.hpp"
#include "report/covariate_mass.hpp"
#include "report/digest.hpp"
#include "report/report.hpp"

namespace monge::program {
namespace {

/// The map at even points over the domain. It is NaN where only censored data lie.
map_bands<double> known_bands(const map_posterior& posterior, const data_set& data) {
  map_bands<double> bands = posterior.bands(201);
  const interval<double> known = known_covariates(data);
  for (vector<double>* curve : {&bands.mean, &bands.lower, &bands.upper, &bands.simultaneous_lower,
                                &bands.simultaneous_upper, &bands.above_identity}) {
    *curve = (bands.x.array() >= known.lower && bands.x.array() <= known.upper)
                 .select(*curve, std::nan(""));
  }
  return bands;
}

std::string map_table(const map_bands<double>& bands, const data_set& data) {
  csv_writer csv{
      "x", "mean", "lower", "upper", "simultaneous_lower", "simultaneous_upper", "above_identity"};
  for (index_t j = 0; j < bands.x.size(); ++j) {
    for (const double value : {bands.x[j], bands.mean[j], bands.lower[j], bands.upper[j],
                               bands.simultaneous_lower[j], bands.simultaneous_upper[j]}) {
      csv.number(data.logarithmic ? std::exp(value) : value);
    }
    csv.number(bands.above_identity[j]).end_row();
  }
  return std::move(csv).finish();
}

std::string truth_table(const vector<double>& x, const vector<double>& truth) {
  csv_writer csv{"x", "truth"};
  for (index_t j = 0; j < x.size(); ++j) csv.number(x[j]).number(truth[j]).end_row();
  return std::move(csv).finish();
}

/// What draws.csv holds: a word for summary.json, and a sentence for its first line.
struct draws_kind {
  std::string_view name;
  std::string_view comment;
};

constexpr draws_kind own_draws{"chains", "The chains' own draws. Judge their mixing by this file."};

constexpr draws_kind calibrated_draws{
    "calibrated",
    "Calibrated draws: the bands come from these. Their added noise hides poor mixing; judge that "
    "by chains.csv."};

draws_kind kind_of_draws(const posterior_info& info, const model_settings& model) {
  if (model.calibration == "bootstrap") return {"bootstrap", "Independent bootstrap fits."};
  return info.calibrated ? calibrated_draws : own_draws;
}

std::string draws_table(const map_posterior& posterior, const matrix<double>& draws,
                        const draws_kind& kind) {
  const auto functions = static_cast<index_t>(posterior.space().basis().size());
  csv_writer csv;
  csv.reserve(static_cast<std::size_t>(12 * (draws.rows() + 1) * (draws.cols() + 2)));
  csv.text("chain").text("draw");
  for (index_t k = 0; k < draws.cols(); ++k) {
    csv.text(k < functions ? fmt::format("theta_{}", k) : "unused");
  }
  csv.end_row();
  const index_t length = draws.rows() / posterior.info().chains;
  for (index_t i = 0; i < draws.rows(); ++i) {
    csv.integer(i / length + 1).integer(i % length + 1);
    for (index_t k = 0; k < draws.cols(); ++k) csv.fraction(draws(i, k));
    csv.end_row();
  }
  return std::move(csv).finish().insert(0, fmt::format("# {}\n", kind.comment));
}

/// JSON has no NaN or infinity: a diagnostic that is undefined is written as null.
std::string summary_json(const fit_results& results, const data_set& data,
                         const fit_command& command) {
  const map_posterior& posterior = *results.fitted;
  const model_settings& model = command.model;
  const posterior_info& info = posterior.info();
  const auto& space = posterior.space();
  const auto ends = [&](const interval<double>& range) {
    return data.logarithmic ? std::array{std::exp(range.lower), std::exp(range.upper)}
                            : std::array{range.lower, range.upper};
  };
  nlohmann::ordered_json json;
  json["pairs"] = data.units.size();
  json["rows"] = data.rows;
  json["missing_values"] = data.missing_values;
  if (results.change) json["change_p_value"] = results.change->p_value;
  json["converged"] = posterior.converged();
  json["rhat_max"] = info.convergence.rhat_max;
  json["ess_min"] = info.convergence.ess_min;
  json["learning_rate"] = info.learning_rate.value_or(std::nan(""));
  json["calibrated"] = info.calibrated;
  json["calibration"] = model.learning_rate ? "none" : model.calibration;
  json["draws_kind"] = kind_of_draws(info, model).name;
  json["covariate"] = data.before.name;
  json["response"] = data.after.name;
  json["logarithmic"] = data.logarithmic;
  json["known_levels"] = std::array{data.known_levels.lower, data.known_levels.upper};
  json["domain"] = ends(space.domain());
  json["response_domain"] = ends(space.response_domain());
  json["basis"] = space.basis().knots().empty() ? "bernstein" : "ispline";
  json["knots"] = space.basis().knots();
  json["degree"] = space.basis().size() - 1;
  json["top"] = model.top;
  json["sampler"] = model.sampler;
  json["chains"] = info.chains;
  json["draws"] = posterior.size() / info.chains;
  json["thinning"] = info.thinning;
  // Many readers hold numbers as doubles, which would round a longer seed.
  constexpr std::uint64_t exact_in_a_double = std::uint64_t{1} << 53;
  json["seed"] = model.seed;
  if (model.seed >= exact_in_a_double) json["seed"] = std::to_string(model.seed);
  json["inclusion_probabilities"] = std::vector(info.inclusion.begin(), info.inclusion.end());
  json["notes"] = data.notes;
  json["command"] = command.invocation;
  json["version"] = MONGE_VERSION;
  return json.dump(2) + '\n';
}

}  // namespace

exit_status publish_map(const fit_command& command, const data_set& data, output_folder& out,
                        console& messages, const std::function<double(double)>& truth) {
  const model_settings& model = command.model;
  const fit_options options = to_fit_options(model, data, messages);
  const map_posterior posterior = fit_map(data, options, model.calibration);
  fit_results results{&posterior, known_bands(posterior, data)};
  if (truth) results.truth = results.bands.x.unaryExpr(truth);
  if (data.same_units && !known_percents(data.known_levels).empty()) {
    results.change = change_of(data, options);
    results.unchanged_map =
        unchanged_map_of(data, posterior.info().corrected_for_sampling, model.seed);
    out.add("change.csv", change_table(data, options, *results.change));
  }

  out.add("map.csv", map_table(results.bands, data));
  const draws_kind kind = kind_of_draws(posterior.info(), model);
  out.add("draws.csv", draws_table(posterior, posterior.coefficients(), kind));
  if (kind.name == calibrated_draws.name)
    out.add("chains.csv", draws_table(posterior, posterior.chain_coefficients(), own_draws));
  out.add("summary.json", summary_json(results, data, command));
  saved_model saved = model_of_posterior(posterior, data);
  if (model.calibration == "bootstrap") saved.rhat_max = saved.ess_min = std::nullopt;
  out.add("model.json", write_model(saved));
  if (truth) out.add("truth.csv", truth_table(results.bands.x, results.truth));
  const fit_digest digest = add_fit_report(out, command, data, results);
  out.commit();

  messages.line(fmt::format("Fitted the map T from {} to {} on {}.", data.before.name,
                            data.after.name, count_of(data.units.size(), "pair")));
  if (const auto& rate = posterior.info().learning_rate) {
    messages.line(fmt::format("Learning rate: {:.6g}, {}.", *rate,
                              model.learning_rate ? "as given" : "chosen from the data"));
  }
  print(digest, messages);
  messages.line(out.describe());
  return posterior.converged() ? exit_status::success : exit_status::not_converged;
}

exit_status run_fit(const fit_command& command, console& messages) {
  output_folder out(command.out, command.input.files);
  data_set data = read_data_set(command.input);
  describe_series(command, data);
  messages.notes(data.notes);
  return publish_map(command, data, out, messages);
}

}  // namespace monge::program
