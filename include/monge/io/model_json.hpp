// A model as JSON, and back. A matrix is an array of its rows, and a set of axes one of its axes.
#pragma once

#include <monge/io/json_object.hpp>
#include <monge/io/saved_model.hpp>
#include <monge/prediction/fitted_model.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace monge::detail {

using model_json = nlohmann::json;

inline constexpr std::string_view model_format = "monge-model";

/// JSON is UTF-8, so any other bytes are replaced.
inline model_json encode(const std::string& text) {
  return model_json::parse(
      model_json(text).dump(-1, ' ', false, model_json::error_handler_t::replace));
}

/// JSON has no infinity, so that is null, as a number that is absent is.
inline model_json encode(const std::optional<double>& x) {
  return x && std::isfinite(*x) ? model_json(*x) : model_json();
}

inline model_json encode(const vector<double>& values) {
  return model_json::array_t(values.data(), values.data() + values.size());
}

inline model_json encode(const matrix<double>& values) {
  model_json rows = model_json::array();
  for (index_t i = 0; i < values.rows(); ++i) rows.push_back(encode(vector<double>(values.row(i))));
  return rows;
}

inline model_json encode(const interval<double>& range) {
  return model_json::array(
      {encode(std::optional(range.lower)), encode(std::optional(range.upper))});
}

inline model_json encode(const map_model<double>& model) {
  const auto& space = model.mean.space();
  return {{"type", "map"},
          {"degree", space.basis().degree()},
          {"knots", space.basis().knots()},
          {"top", space.top() == top_end::pinned ? "pinned" : "free"},
          {"domain", encode(space.domain())},
          {"response_domain", encode(space.response_domain())},
          {"mean", encode(model.mean.coefficients())},
          {"draws", encode(model.draws)},
          {"leverage_knots", encode(model.knots)},
          {"knot_leverage", encode(model.knot_leverage)}};
}

inline model_json encode(const linear_model<double>& model) {
  const feature_map<double>& features = model.features;
  return {{"type", "linear"},
          {"feature_center", encode(features.center)},
          {"feature_scale", encode(features.scale)},
          {"landmarks", encode(features.landmarks)},
          {"whitening", encode(matrix<double>(features.whitening.transpose()))},
          {"cuts", encode(features.cuts)},
          {"cut_scale", features.cut_scale},
          {"center", encode(model.center)},
          {"axes", encode(matrix<double>(model.axes.transpose()))},
          {"coefficients", encode(model.coefficients)},
          {"slope", model.slope},
          {"score_leverage", encode(model.score_leverage)},
          {"outside_leverage", model.outside_leverage}};
}

inline model_json encode(const stacked_model<double>& model) {
  model_json members = model_json::array();
  for (const auto& member : model.members) {
    model_json& entry = members.emplace_back(
        std::visit([](const auto& part) { return encode(part); }, member.model));
    entry["name"] = member.name;
    entry["weight"] = member.weight;
  }
  return {{"type", "stack"}, {"error_size", model.error_size}, {"members", std::move(members)}};
}

inline model_json encode(const own_model<double>& /*model*/) {
  reject("save_model", "a custom model is code, which cannot be saved");
}

inline model_json encode(const residual_model<double>& residuals) {
  return {{"curves", encode(residuals.curves)},
          {"freedom", residuals.freedom},
          {"typical_spread", residuals.typical_spread},
          {"spread_power", residuals.spread_power},
          {"range", encode(residuals.range)},
          {"least_spread", residuals.least_spread},
          {"seen", encode(residuals.seen)},
          {"reach", residuals.reach},
          {"atoms", encode(residuals.atoms.values)},
          {"atom_lower", encode(residuals.atoms.lower)},
          {"atom_upper", encode(residuals.atoms.upper)}};
}

inline model_json encode(const saved_model& model) {
  const fitted_model<double>& fitted = model.fitted;
  model_json file{{"format", model_format},
                  {"version", model_file_version},
                  {"kind", to_string(fitted.kind)},
                  {"covariate", encode(model.covariate)},
                  {"response", encode(model.response)},
                  {"pairs", model.pairs},
                  {"status", to_string(fitted.status)},
                  {"rhat_max", encode(model.rhat_max)},
                  {"ess_min", encode(model.ess_min)},
                  {"given_domain", model.given_domain ? encode(*model.given_domain) : model_json()},
                  {"smooth", model.smooth},
                  {"logarithmic", fitted.logarithmic},
                  {"cell_means", fitted.cell_means},
                  {"known_levels", encode(model.known_levels)},
                  {"domain", encode(fitted.domain)},
                  {"sizes", fitted.sizes}};
  file["model"] = std::visit([](const auto& part) { return encode(part); }, fitted.model);
  file["residuals"] = encode(fitted.residuals);
  return file;
}

/// Version 1 had a type of its own for a broken line, and no leverage for any other map.
inline map_model<double> decode_map(const json_object& part, index_t version) {
  const vector<double> knots = part.numbers("knots");
  if (version == 1 && part.text("type") == "isotonic")
    return {
        broken_line_map(knots, part.numbers("values")), {}, knots, part.numbers("knot_leverage")};
  part.require(part.text("type") == "map", "type", "a known one");
  const std::string top = part.text("top");
  part.require(top == "free" || top == "pinned", "top", "free or pinned");
  const map_space space(builtin_basis<double>(part.count("degree"), {knots.begin(), knots.end()}),
                        part.range("domain"), part.range("response_domain"),
                        top == "free" ? top_end::free : top_end::pinned);
  map_model<double> map{{space, part.numbers("mean")},
                        part.rows("draws", space.size(), max_model_draws)};
  if (version > 1) {
    map.knots = part.numbers("leverage_knots");
    map.knot_leverage = part.numbers("knot_leverage");
  }
  return map;
}

inline linear_model<double> decode_linear(const json_object& part) {
  linear_model<double> model;
  feature_map<double>& features = model.features;
  features.center = part.numbers("feature_center");
  features.scale = part.numbers("feature_scale");
  features.landmarks = part.rows("landmarks", features.center.size());
  features.whitening = part.rows("whitening", features.landmarks.rows()).transpose();
  features.cuts = part.numbers("cuts");
  features.cut_scale = part.number("cut_scale");
  model.center = part.numbers("center");
  model.axes = part.rows("axes", features.size()).transpose();
  model.coefficients = part.rows("coefficients", level_grid<>::size);
  model.slope = part.number("slope");
  model.score_leverage = part.numbers("score_leverage");
  model.outside_leverage = part.number("outside_leverage");
  return model;
}

inline stacked_model<double> decode_stack(const json_object& part, index_t version) {
  stacked_model<double> model{.error_size = part.number("error_size")};
  for (const model_json& item : part.array("members", 100)) {
    const json_object member(item, "model.members[" + std::to_string(model.members.size()) + "].");
    auto& entry = model.members.emplace_back();
    entry.name = member.text("name");
    entry.weight = member.number("weight");
    if (member.text("type") == "linear") {
      entry.model = decode_linear(member);
    } else {
      entry.model = decode_map(member, version);
    }
  }
  return model;
}

/// Version 1 knew the covariates only by their `domain`, and had no atoms.
inline residual_model<double> decode_residuals(const json_object& part,
                                               const interval<double>& domain, index_t version) {
  residual_model<double> residuals{
      .curves = part.rows("curves", level_grid<>::size, max_residual_curves),
      .freedom = part.number("freedom"),
      .typical_spread = part.number("typical_spread"),
      .spread_power = part.number("spread_power"),
      .range = part.range("range"),
      .seen = domain,
      .reach = domain.width() / 2};
  if (version == 1) return residuals;
  residuals.least_spread = part.number("least_spread");
  residuals.seen = part.range("seen");
  residuals.reach = part.number("reach");
  residuals.atoms = {part.numbers("atoms"), part.numbers("atom_lower"), part.numbers("atom_upper")};
  return residuals;
}

inline solver_status decode_status(const json_object& file, index_t version) {
  if (version == 1)
    return file.flag("converged") ? solver_status::converged : solver_status::iteration_limit;
  for (const auto status :
       {solver_status::converged, solver_status::iteration_limit, solver_status::infeasible}) {
    if (file.text("status") == to_string(status)) return status;
  }
  return solver_status::unchecked;
}

inline saved_model decode_file(const json_object& file, index_t version) {
  saved_model saved{.fitted = {.kind = to_model_kind(file.text("kind")),
                               .residuals = decode_residuals(file.object("residuals"),
                                                             file.range("domain"), version),
                               .domain = file.range("domain"),
                               .sizes = file.counts("sizes"),
                               .status = decode_status(file, version),
                               .logarithmic = version > 1 && file.flag("logarithmic"),
                               .cell_means = version > 1 && file.flag("cell_means")},
                    .covariate = file.text("covariate"),
                    .response = file.text("response"),
                    .pairs = static_cast<std::size_t>(file.count("pairs")),
                    .rhat_max = file.optional_number("rhat_max"),
                    .ess_min = file.optional_number("ess_min"),
                    .smooth = file.flag("smooth")};
  const json_object model = file.object("model");
  if (model.text("type") == "stack") {
    saved.fitted.model = decode_stack(model, version);
  } else {
    saved.fitted.model = decode_map(model, version);
  }
  if (!file.at("given_domain").is_null()) {
    const interval<double> given = file.range("given_domain");
    file.require(given.width() > 0 && std::isfinite(given.width()), "given_domain",
                 "a finite interval");
    saved.given_domain = given;
  }
  if (version > 1) saved.known_levels = file.range("known_levels");
  const interval<double>& known = saved.known_levels;
  file.require(known.lower >= 0 && known.width() > 0 && known.upper <= 1, "known_levels",
               "a part of [0, 1]");
  saved.fitted.check();
  return saved;
}

}  // namespace monge::detail
