// monge fit: from tables to the posterior of the map.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "commands/commands.hpp"
#include "commands/fitting.hpp"
#include "commands/models.hpp"
#include "input/text.hpp"
#include "model/model_file.hpp"
#include "output/csv.hpp"
#include "report/report.hpp"

namespace monge::program {
namespace {

std::string map_table(const map_bands<double>& bands) {
  csv_writer csv{
      "x", "mean", "lower", "upper", "simultaneous_lower", "simultaneous_upper", "above_identity"};
  for (index_t j = 0; j < bands.x.size(); ++j) {
    csv.number(bands.x[j]).number(bands.mean[j]).number(bands.lower[j]).number(bands.upper[j]);
    csv.number(bands.simultaneous_lower[j]).number(bands.simultaneous_upper[j]);
    csv.number(bands.above_identity[j]).end_row();
  }
  return std::move(csv).finish();
}

std::string truth_table(const vector<double>& x, const vector<double>& truth) {
  csv_writer csv{"x", "truth"};
  for (index_t j = 0; j < x.size(); ++j) csv.number(x[j]).number(truth[j]).end_row();
  return std::move(csv).finish();
}

std::string draws_table(const map_posterior& posterior) {
  const matrix<double>& draws = posterior.coefficients();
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
  return std::move(csv).finish();
}

/// JSON has no NaN or infinity: a diagnostic that is undefined is written as null.
std::string summary_json(const map_posterior& posterior, const data_set& data,
                         const fit_command& command) {
  const model_settings& model = command.model;
  const posterior_info& info = posterior.info();
  const auto& space = posterior.space();
  const auto ends = [](const interval<double>& range) {
    return std::array{range.lower, range.upper};
  };
  nlohmann::ordered_json json;
  json["pairs"] = data.units.size();
  json["rows"] = data.rows;
  json["missing_values"] = data.missing_values;
  json["converged"] = posterior.converged();
  json["rhat_max"] = info.convergence.rhat_max;
  json["ess_min"] = info.convergence.ess_min;
  json["learning_rate"] = info.learning_rate.value_or(std::nan(""));
  json["calibrated"] = info.calibrated;
  json["calibration"] = model.learning_rate ? "none" : model.calibration;
  json["covariate"] = data.before.name;
  json["response"] = data.after.name;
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
  json["seed"] = model.seed;
  json["inclusion_probabilities"] = std::vector(info.inclusion.begin(), info.inclusion.end());
  json["notes"] = data.notes;
  json["command"] = command.invocation;
  json["version"] = MONGE_VERSION;
  return json.dump(2) + '\n';
}

/// With as many decimals as tell a thousandth of the range.
std::string rounded(double value, const interval<double>& range) {
  const int decimals = std::max(0, 3 - static_cast<int>(std::floor(std::log10(range.width()))));
  if (decimals > 8 || std::abs(value) >= 1e10) return fmt::format("{:.5g}", value);
  return fmt::format("{:.{}f}", value, decimals);
}

/// The map at quantiles of the average covariate, which is where the data are.
void print_map(const map_posterior& posterior, const data_set& data, console& messages) {
  constexpr std::array levels{0.05, 0.25, 0.5, 0.75, 0.95};
  const interval<double>& domain = posterior.space().domain();
  const interval<double>& range = posterior.space().response_domain();
  vector<double> points = vector<double>::Zero(levels.size());
  std::visit(
      [&](const auto& measures) {
        for (const auto& each : measures)
          points += quantiles(each, levels) / static_cast<double>(measures.size());
      },
      data.before.measures);
  points = points.cwiseMax(domain.lower).cwiseMin(domain.upper);

  const map_bands<double> at = posterior.bands(points);
  messages.line(fmt::format("\n{:>10} {:>12} {:>12}   95% band", "quantile", "x", "T(x)"));
  for (index_t j = 0; j < points.size(); ++j) {
    messages.line(fmt::format("{:>9.0f}% {:>12} {:>12}   {} to {}", 100 * levels[j],
                              rounded(points[j], domain), rounded(at.mean[j], range),
                              rounded(at.lower[j], range), rounded(at.upper[j], range)));
  }
  messages.line("");
}

void print_convergence(const map_posterior& posterior, const model_settings& model,
                       console& messages) {
  const verdict judgement = fit_verdict(posterior, model);
  if (judgement.kind == tone::warning) {
    messages.warning(judgement.sentences());
  } else {
    messages.line(judgement.sentences());
  }
}

}  // namespace

exit_status publish_map(const fit_command& command, const data_set& data, output_folder& out,
                        console& messages, const std::function<double(double)>& truth) {
  const model_settings& model = command.model;
  const map_posterior posterior =
      fit_map(data, to_fit_options(model, data, messages), model.calibration);
  const map_bands<double> bands = posterior.bands(201);
  vector<double> true_map = truth ? bands.x : vector<double>();
  for (double& x : true_map) x = truth(x);

  out.add("map.csv", map_table(bands));
  out.add("draws.csv", draws_table(posterior));
  out.add("summary.json", summary_json(posterior, data, command));
  saved_model saved = model_of_posterior(posterior, data);
  if (model.calibration == "bootstrap") saved.rhat_max = saved.ess_min = std::nullopt;
  out.add("model.json", write_model(saved));
  if (truth) out.add("truth.csv", truth_table(bands.x, true_map));
  add_fit_report(out, command, data, posterior, bands, true_map);
  out.commit();

  messages.line(fmt::format("Fitted the map T from {} to {} on {}.", data.before.name,
                            data.after.name, count_of(data.units.size(), "pair")));
  print_map(posterior, data, messages);
  if (truth) messages.line(truth_sentence(bands, true_map));
  if (const auto& rate = posterior.info().learning_rate) {
    messages.line(fmt::format("Learning rate: {:.6g}, {}.", *rate,
                              model.learning_rate ? "as given" : "chosen from the data"));
  }
  print_convergence(posterior, model, messages);
  messages.line(out.describe());
  return posterior.converged() ? exit_status::success : exit_status::not_converged;
}

exit_status run_fit(const fit_command& command, console& messages) {
  output_folder out(command.out, command.input.files);
  const data_set data = read_data_set(command.input);
  messages.notes(data.notes);
  return publish_map(command, data, out, messages);
}

}  // namespace monge::program
