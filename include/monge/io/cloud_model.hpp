// Saving and loading the posterior of a map between clouds. Its file is a model of kind "cloud".
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/io/json_object.hpp>
#include <monge/io/model_json.hpp>
#include <monge/io/streams.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/posterior.hpp>

#include <cstddef>
#include <istream>
#include <limits>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// A posterior, and what a reader should know of where it came from. All but `fitted` may be left
/// out. Of the chains, a file keeps the verdict and the worst figures, but not the traces.
struct saved_cloud_model {
  cloud_posterior<double> fitted;
  std::vector<std::string> covariate{};  ///< A name for each coordinate, or none at all.
  std::vector<std::string> response{};
  std::size_t pairs = 0;     ///< 0 if it is not known.
  bool logarithmic = false;  ///< Whether the clouds were the natural logarithms of the data.
};

namespace detail {

inline void check_cloud_model(std::string_view function, const saved_cloud_model& model) {
  if (model.fitted.status() == solver_status::cancelled) reject(function, "the fit was cancelled");
  const index_t dimension = model.fitted.dimension();
  if (!model.covariate.empty())
    check_size(function, "covariate", model.covariate.size(), dimension);
  if (!model.response.empty()) check_size(function, "response", model.response.size(), dimension);
}

inline model_json encode(const cloud_scaling<double>& scaling) {
  return {{"center", encode(scaling.center)}, {"scale", encode(scaling.scale)}};
}

inline model_json encode(const ridge_space<builtin_basis<double>>& space) {
  model_json ridges = model_json::array();
  for (const auto& ridge : space.ridges()) ridges.push_back(encode(ridge));
  return {{"before", encode(space.before())},
          {"after", encode(space.after())},
          {"directions", encode(space.directions())},
          {"ridges", std::move(ridges)}};
}

inline model_json encode(const saved_cloud_model& model) {
  const auto& parts = model.fitted.parts();
  const posterior_info& info = parts.info;
  return {{"format", model_format},
          {"version", model_file_version},
          {"kind", cloud_kind},
          {"covariate", encode(model.covariate)},
          {"response", encode(model.response)},
          {"pairs", model.pairs},
          {"logarithmic", model.logarithmic},
          {"status", to_string(info.status)},
          {"rhat_max", encode(std::optional(info.convergence.rhat_max))},
          {"ess_min", encode(std::optional(info.convergence.ess_min))},
          {"chains", info.chains},
          {"thinning", info.thinning},
          {"learning_rate", encode(info.learning_rate)},
          {"calibrated", info.calibrated},
          {"corrected_for_sampling", info.corrected_for_sampling},
          {"inclusion", encode(info.inclusion)},
          {"space", encode(parts.space)},
          {"mean", encode(parts.mean)},
          {"covariance", encode(parts.covariance)},
          {"freedom", parts.freedom},
          {"landmarks", encode(parts.local.landmarks)},
          {"radii", encode(parts.local.radii)},
          {"misfits", encode(parts.local.misfits)},
          {"draws", encode(parts.draws)},
          {"limits", encode(parts.limits)},
          {"shrinkage", parts.shrinkage}};
}

inline ridge_space<builtin_basis<double>> decode_ridge_space(const json_object& part) {
  const auto scaling = [&](const char* side) -> cloud_scaling<double> {
    const json_object each = part.object(side);
    const vector<double> scale = each.numbers("scale");
    each.require(scale.cwiseInverse().allFinite(), "scale", "a number that can be divided by");
    return {each.numbers("center"), scale};
  };
  std::vector<map_space<builtin_basis<double>>> ridges;
  for (const json_object& ridge : part.objects("ridges", max_cloud_coefficients)) {
    ridge.require(ridge.count("degree") <= max_cloud_coefficients, "degree", "within the limit");
    ridges.push_back(decode_space(ridge));
  }
  const matrix<double> directions = part.rows("directions", scaling("before").center.size());
  part.require(((directions.rowwise().norm().array() - 1).abs() < 1e-6).all(), "directions",
               "of length 1");
  return {scaling("before"), scaling("after"), directions, std::move(ridges)};
}

inline posterior_info decode_cloud_info(const json_object& file, index_t version) {
  constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
  posterior_info info{.status = decode_status(file, version),
                      .chains = file.count("chains"),
                      .thinning = file.count("thinning"),
                      .learning_rate = file.optional_number("learning_rate"),
                      .calibrated = file.flag("calibrated"),
                      .corrected_for_sampling = file.flag("corrected_for_sampling"),
                      .inclusion = file.numbers("inclusion")};
  info.convergence.rhat_max = file.optional_number("rhat_max").value_or(undefined);
  info.convergence.ess_min = file.optional_number("ess_min").value_or(undefined);
  file.require(!(info.convergence.ess_min < 0 || info.convergence.ess_min > 1e15), "ess_min",
               "a number of draws");
  file.require((info.inclusion.array() >= 0 && info.inclusion.array() <= 1).all(), "inclusion",
               "probabilities");
  return info;
}

inline saved_cloud_model decode_cloud_file(const json_object& file, index_t version) {
  cloud_posterior_parts<builtin_basis<double>> parts{decode_ridge_space(file.object("space"))};
  const index_t count = parts.space.size();
  const index_t dimension = parts.space.dimension();
  parts.mean = file.numbers("mean");
  parts.covariance = file.rows("covariance", count);
  parts.freedom = file.number("freedom");
  parts.local.landmarks = file.rows("landmarks", dimension);
  parts.local.radii = file.numbers("radii");
  parts.local.misfits = file.rows("misfits", dimension);
  parts.draws = file.rows("draws", count);
  parts.limits = file.rows("limits", dimension);
  parts.shrinkage = file.number("shrinkage");
  parts.info = decode_cloud_info(file, version);
  saved_cloud_model saved{cloud_posterior<double>(std::move(parts)), file.texts("covariate"),
                          file.texts("response"), static_cast<std::size_t>(file.count("pairs")),
                          file.flag("logarithmic")};
  check_cloud_model("load_cloud_model", saved);
  return saved;
}

}  // namespace detail

/// Writes the model as JSON, with digits enough to read back exactly. Its size grows with the
/// square of the number of coefficients. Throws std::invalid_argument for a cancelled fit or a
/// wrong number of names, and std::runtime_error if the stream fails.
inline void save_model(std::ostream& out, const saved_cloud_model& model) {
  detail::check_cloud_model("save_model", model);
  detail::write_document(out, detail::encode(model));
}

/// Reads what `save_model` wrote of a `saved_cloud_model`, and checks it. Throws
/// std::invalid_argument that says what is wrong, and calls the input `name`.
[[nodiscard]] inline saved_cloud_model load_cloud_model(std::istream& in,
                                                        std::string_view name = "the input") {
  constexpr std::string_view function = "load_cloud_model";
  const nlohmann::json file = detail::read_document(function, in, name);
  if (!detail::holds_clouds(file))
    detail::reject(function, name, " is not a map of points in several dimensions");
  return detail::decode_document(function, file, name, detail::decode_cloud_file);
}

}  // namespace monge
