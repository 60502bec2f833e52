#include "commands/map_files.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "commands/models.hpp"
#include "model/model_file.hpp"
#include "output/csv.hpp"
#include "output/provenance.hpp"

namespace monge::program {
namespace {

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
  nlohmann::ordered_json json = sizes_json("pairs", data);
  if (results.change) json["change_p_value"] = results.change->p_value;
  json.update(posterior_json(info, model));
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
  json["draws"] = posterior.size() / info.chains;
  return with_provenance(json, data.notes, command.invocation);
}

}  // namespace

std::string map_table(std::span<const map_bands<double>> maps, const data_set& data) {
  csv_writer csv;
  if (data.by) csv.text("value");
  for (const char* name : {"x", "mean", "lower", "upper", "simultaneous_lower",
                           "simultaneous_upper", "above_identity"}) {
    csv.text(name);
  }
  csv.end_row();
  for (std::size_t k = 0; k < maps.size(); ++k) {
    const map_bands<double>& bands = maps[k];
    for (index_t j = 0; j < bands.x.size(); ++j) {
      if (data.by) csv.text(data.by->categories[k]);
      for (const double value : {bands.x[j], bands.mean[j], bands.lower[j], bands.upper[j],
                                 bands.simultaneous_lower[j], bands.simultaneous_upper[j]}) {
        csv.number(data.logarithmic ? std::exp(value) : value);
      }
      csv.number(bands.above_identity[j]).end_row();
    }
  }
  return std::move(csv).finish();
}

void add_map_files(output_folder& out, const std::filesystem::path& subfolder,
                   const fit_command& command, const data_set& data, const fit_results& results) {
  const map_posterior& posterior = *results.fitted;
  const model_settings& model = command.model;
  const draws_kind kind = kind_of_draws(posterior.info(), model);
  out.add(subfolder / "draws.csv", draws_table(posterior, posterior.coefficients(), kind));
  if (kind.name == calibrated_draws.name)
    out.add(subfolder / "chains.csv",
            draws_table(posterior, posterior.chain_coefficients(), own_draws));
  out.add(subfolder / "summary.json", summary_json(results, data, command));
  saved_model saved = model_of_posterior(posterior, data);
  if (model.calibration == "bootstrap") saved.rhat_max = saved.ess_min = std::nullopt;
  out.add(subfolder / "model.json", write_model(saved));
}

}  // namespace monge::program
