// A model as JSON, and back. A matrix is an array of its rows, and a set of axes one of its axes.
#pragma once

#include <monge/io/json_object.hpp>
#include <monge/io/saved_model.hpp>
#include <monge/prediction/fitted_model.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace monge::detail {

using model_json = nlohmann::json;

inline constexpr std::string_view model_format = "monge-model";
inline constexpr std::string_view cloud_kind = "cloud";  ///< See cloud_model.hpp.

/// In the order of `covariate_kind`.
inline constexpr std::array<std::string_view, 4> covariate_kinds{"main", "distribution", "scalar",
                                                                 "category"};

/// JSON is UTF-8, so any other bytes are replaced.
inline model_json encode(const std::string& text) {
  return model_json::parse(
      model_json(text).dump(-1, ' ', false, model_json::error_handler_t::replace));
}

inline model_json encode(const std::vector<std::string>& texts) {
  model_json items = model_json::array();
  for (const std::string& text : texts) items.push_back(encode(text));
  return items;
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

inline model_json encode(const map_space<builtin_basis<double>>& space) {
  return {{"degree", space.basis().degree()},
          {"knots", space.basis().knots()},
          {"top", space.top() == top_end::pinned ? "pinned" : "free"},
          {"domain", encode(space.domain())},
          {"response_domain", encode(space.response_domain())}};
}

inline model_json encode(const map_model<double>& model) {
  model_json map{{"type", "map"},
                 {"mean", encode(model.mean.coefficients())},
                 {"draws", encode(model.draws)},
                 {"leverage_knots", encode(model.knots)},
                 {"knot_leverage", encode(model.knot_leverage)}};
  map.update(encode(model.mean.space()));
  return map;
}

inline model_json encode(const linear_model<double>& model) {
  const feature_map<double>& features = model.features;
  model_json lines = model_json::array();
  for (const rank_line<double>& line : features.rank_lines) {
    lines.push_back(
        {{"feature", line.feature}, {"knots", encode(line.knots)}, {"ranks", encode(line.ranks)}});
  }
  return {{"type", "linear"},
          {"rank_lines", std::move(lines)},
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

inline model_json encode(const forest_model<double>& model) {
  model_json trees = model_json::array();
  for (const regression_tree<double>& tree : model.trees) {
    model_json nodes = model_json::array();
    for (const auto& node : tree.nodes) nodes.push_back({node.coordinate, node.next, node.cut});
    trees.push_back({{"nodes", std::move(nodes)}, {"leaves", encode(tree.leaves)}});
  }
  return {{"type", "forest"},          {"distributions", model.distributions},
          {"trees", std::move(trees)}, {"coefficients", encode(model.coefficients)},
          {"slope", model.slope},      {"typical_leverage", model.typical_leverage}};
}

inline model_json encode(const covariate_info& info) {
  return {{"kind", covariate_kinds.at(static_cast<std::size_t>(info.kind))},
          {"name", encode(info.name)},
          {"categories", encode(info.categories)},
          {"range", encode(info.range)}};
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
                  {"selected", encode(model.selected)},
                  {"logarithmic", fitted.logarithmic},
                  {"cell_means", fitted.cell_means},
                  {"known_levels", encode(model.known_levels)},
                  {"domain", encode(fitted.domain)},
                  {"sizes", fitted.sizes},
                  {"relevance", encode(fitted.relevance)}};
  for (const covariate_info& info : fitted.covariates) file["covariates"].push_back(encode(info));
  file["model"] = std::visit([](const auto& part) { return encode(part); }, fitted.model);
  file["residuals"] = encode(fitted.residuals);
  return file;
}

inline map_space<builtin_basis<double>> decode_space(const json_object& part) {
  const vector<double> knots = part.numbers("knots");
  const std::string top = part.text("top");
  part.require(top == "free" || top == "pinned", "top", "free or pinned");
  return map_space(builtin_basis<double>(part.count("degree"), {knots.begin(), knots.end()}),
                   part.range("domain"), part.range("response_domain"),
                   top == "free" ? top_end::free : top_end::pinned);
}

/// Version 1 had a type of its own for a broken line, and no leverage for any other map.
inline map_model<double> decode_map(const json_object& part, index_t version) {
  const vector<double> knots = part.numbers("knots");
  if (version == 1 && part.text("type") == "isotonic")
    return {
        broken_line_map(knots, part.numbers("values")), {}, knots, part.numbers("knot_leverage")};
  part.require(part.text("type") == "map", "type", "a known one");
  const auto space = decode_space(part);
  map_model<double> map{{space, part.numbers("mean")},
                        part.rows("draws", space.size(), max_model_draws)};
  if (version > 1) {
    map.knots = part.numbers("leverage_knots");
    map.knot_leverage = part.numbers("knot_leverage");
  }
  return map;
}

inline linear_model<double> decode_linear(const json_object& part, index_t version) {
  linear_model<double> model;
  feature_map<double>& features = model.features;
  features.center = part.numbers("feature_center");
  features.scale = part.numbers("feature_scale");
  features.landmarks = part.rows("landmarks", features.center.size());
  features.whitening = part.rows("whitening", features.landmarks.rows()).transpose();
  features.cuts = part.numbers("cuts");
  features.cut_scale = part.number("cut_scale");
  if (version > 1) {
    for (const json_object& line : part.objects("rank_lines"))
      features.rank_lines.push_back(
          {line.count("feature"), line.numbers("knots"), line.numbers("ranks")});
  }
  model.center = part.numbers("center");
  model.axes = part.rows("axes", features.size()).transpose();
  model.coefficients = part.rows("coefficients", level_grid<>::size);
  model.slope = part.number("slope");
  model.score_leverage = part.numbers("score_leverage");
  model.outside_leverage = part.number("outside_leverage");
  return model;
}

inline forest_model<double> decode_forest(const json_object& part) {
  constexpr index_t most_nodes = 1'000'000;
  forest_model<double> model{.distributions = part.counts("distributions"),
                             .coefficients = part.rows("coefficients", level_grid<>::size),
                             .slope = part.number("slope"),
                             .typical_leverage = part.number("typical_leverage")};
  part.require(model.coefficients.rows() > 0, "coefficients", "one curve or more");
  for (const json_object& item : part.objects("trees")) {
    regression_tree<double>& tree = model.trees.emplace_back();
    tree.leaves = item.rows("leaves", model.coefficients.rows() - 1, most_nodes);
    const matrix<double> nodes = item.rows("nodes", 3, most_nodes);
    item.require((nodes.leftCols(2).array().abs() <= most_nodes).all(), "nodes", "within the tree");
    for (index_t k = 0; k < nodes.rows(); ++k) {
      tree.nodes.push_back(
          {static_cast<index_t>(nodes(k, 0)), static_cast<index_t>(nodes(k, 1)), nodes(k, 2)});
    }
  }
  return model;
}

/// Version 1 had a main distribution, no categories and no names, so the sizes tell all.
inline std::vector<covariate_info> decode_covariates(const json_object& file, index_t version) {
  std::vector<covariate_info> covariates;
  if (version == 1) {
    for (const index_t size : file.counts("sizes")) {
      const auto kind = size == 1 ? covariate_kind::scalar : covariate_kind::distribution;
      covariates.push_back({.kind = covariates.empty() ? covariate_kind::main : kind,
                            .range = whole_line<double>()});
    }
    return covariates;
  }
  for (const json_object& item : file.objects("covariates")) {
    const auto kind = std::find(covariate_kinds.begin(), covariate_kinds.end(), item.text("kind")) -
                      covariate_kinds.begin();
    item.require(kind < std::ssize(covariate_kinds), "kind", "a known one");
    covariates.push_back({static_cast<covariate_kind>(kind), item.text("name"),
                          item.texts("categories"), item.range("range")});
  }
  return covariates;
}

inline stacked_model<double> decode_stack(const json_object& part, index_t version) {
  stacked_model<double> model{.error_size = part.number("error_size")};
  for (const json_object& member : part.objects("members", 100)) {
    auto& entry = model.members.emplace_back();
    entry.name = member.text("name");
    entry.weight = member.number("weight");
    if (member.text("type") == "linear") {
      entry.model = decode_linear(member, version);
    } else if (member.text("type") == "forest") {
      entry.model = decode_forest(member);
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
                               .cell_means = version > 1 && file.flag("cell_means"),
                               .covariates = decode_covariates(file, version)},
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
  if (version > 1) {
    saved.known_levels = file.range("known_levels");
    saved.selected = file.texts("selected");
    saved.fitted.relevance = file.numbers("relevance");
  }
  const interval<double>& known = saved.known_levels;
  file.require(known.lower >= 0 && known.width() > 0 && known.upper <= 1, "known_levels",
               "a part of [0, 1]");
  saved.fitted.check();
  return saved;
}

}  // namespace monge::detail
