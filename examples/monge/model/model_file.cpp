#include "model/model_file.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <bit>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "errors.hpp"
#include "input/text.hpp"
#include "model/json_object.hpp"

namespace monge::program {
namespace {

using detail::feature_map, detail::linear_model, detail::stacked_model;
using model_json = nlohmann::json;

constexpr std::string_view model_format = "monge-model";

/// A hash of the numbers in a document, in the order of its sorted keys. Any change to one number
/// changes it, and a change of layout, as by a JSON formatter, does not.
std::string checksum_of(const model_json& root) {
  std::uint64_t sum = 0;
  for (std::vector pending{&root}; !pending.empty();) {
    const model_json& node = *pending.back();
    pending.pop_back();
    for (const model_json& item : node) {
      if (item.is_structured()) pending.push_back(&item);
      if (!item.is_number()) continue;
      sum = std::rotl(sum * 0x9e3779b97f4a7c15, 29) +
            std::bit_cast<std::uint64_t>(item.get<double>() + 0.0);
    }
  }
  return fmt::format("{:016x}", sum);
}

// Writing. A matrix is an array of its rows.

model_json encode_numbers(const double* first, index_t count) {
  return model_json::array_t(first, first + count);
}

model_json encode(const vector<double>& values) {
  return encode_numbers(values.data(), values.size());
}

model_json encode(const matrix<double>& values) {
  model_json rows = model_json::array();
  for (index_t i = 0; i < values.rows(); ++i) rows.push_back(encode(vector<double>(values.row(i))));
  return rows;
}

/// JSON has no infinity, so an unbounded end is null.
model_json encode(const interval<double>& range) {
  const auto end = [](double x) { return std::isfinite(x) ? model_json(x) : model_json(); };
  return model_json::array({end(range.lower), end(range.upper)});
}

model_json encode(const map_model<double>& model);

model_json encode(const linear_model<double>& model) {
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

model_json encode(const stacked_model<double>& model) {
  model_json members = model_json::array();
  for (const auto& member : model.members) {
    model_json& entry = members.emplace_back(
        std::visit([](const auto& part) { return encode(part); }, member.model));
    entry["name"] = member.name;
    entry["weight"] = member.weight;
  }
  return {{"type", "stack"}, {"error_size", model.error_size}, {"members", std::move(members)}};
}

model_json encode(const map_model<double>& model) {
  const auto& space = model.mean.space();
  if (model.knots.size() > 0) {
    return {{"type", "isotonic"},
            {"knots", encode(model.knots)},
            {"values", encode(model(model.knots))},
            {"knot_leverage", encode(model.knot_leverage)}};
  }
  return {{"type", "map"},
          {"degree", space.basis().degree()},
          {"knots", space.basis().knots()},
          {"top", space.top() == top_end::pinned ? "pinned" : "free"},
          {"domain", encode(space.domain())},
          {"response_domain", encode(space.response_domain())},
          {"mean", encode(model.mean.coefficients())},
          {"draws", encode(model.draws)}};
}

map_model<double> decode_isotonic(const json_object& part) {
  return {broken_line_map(part.numbers("knots"), part.numbers("values")),
          {},
          part.numbers("knots"),
          part.numbers("knot_leverage")};
}

linear_model<double> decode_linear(const json_object& part) {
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

stacked_model<double> decode_stack(const json_object& part) {
  stacked_model<double> model{.error_size = part.number("error_size")};
  for (const model_json& item : part.array("members", 100)) {
    const json_object member(item, fmt::format("model.members[{}].", model.members.size()));
    const std::string type = member.text("type");
    member.require(type == "linear" || type == "isotonic", "type", "linear or isotonic");
    auto& entry = model.members.emplace_back();
    entry.name = member.text("name");
    entry.weight = member.number("weight");
    if (type == "linear") {
      entry.model = decode_linear(member);
    } else {
      entry.model = decode_isotonic(member);
    }
  }
  return model;
}

map_model<double> decode_map(const json_object& part) {
  const vector<double> knots = part.numbers("knots");
  const std::string top = part.text("top");
  part.require(top == "free" || top == "pinned", "top", "free or pinned");
  const map_space space(builtin_basis<double>(part.count("degree"), {knots.begin(), knots.end()}),
                        part.range("domain"), part.range("response_domain"),
                        top == "free" ? top_end::free : top_end::pinned);
  return {{space, part.numbers("mean")}, part.rows("draws", space.size(), detail::max_model_draws)};
}

decltype(fitted_model<double>::model) decode_model(const json_object& part) {
  const std::string type = part.text("type");
  if (type == "map") return decode_map(part);
  if (type == "isotonic") return decode_isotonic(part);
  part.require(type == "stack", "type", "map, isotonic or stack");
  return decode_stack(part);
}

saved_model decode_file(const json_object& file) {
  const json_object residuals = file.object("residuals");
  saved_model saved{.fitted = {.kind = to_model_kind(file.text("kind")),
                               .model = decode_model(file.object("model")),
                               .residuals = {.curves = residuals.rows("curves", level_grid<>::size,
                                                                      detail::max_residual_curves),
                                             .freedom = residuals.number("freedom"),
                                             .typical_spread = residuals.number("typical_spread"),
                                             .spread_power = residuals.number("spread_power"),
                                             .range = residuals.range("range")},
                               .domain = file.range("domain"),
                               .sizes = file.counts("sizes"),
                               .status = file.flag("converged") ? solver_status::converged
                                                                : solver_status::iteration_limit},
                    .covariate = file.text("covariate"),
                    .response = file.text("response"),
                    .pairs = static_cast<std::size_t>(file.count("pairs")),
                    .rhat_max = file.optional_number("rhat_max"),
                    .ess_min = file.optional_number("ess_min"),
                    .smooth = file.flag("smooth")};
  if (!file.at("given_domain").is_null()) {
    const interval<double> given = file.range("given_domain");
    file.require(given.width() > 0 && std::isfinite(given.width()), "given_domain",
                 "a finite interval");
    saved.given_domain = {given.lower, given.upper};
  }
  saved.fitted.check();
  return saved;
}

}  // namespace

std::string write_model(const saved_model& model) {
  const fitted_model<double>& fitted = model.fitted;
  const auto finite_or_null = [](const std::optional<double>& x) {
    return x && std::isfinite(*x) ? model_json(*x) : model_json();
  };
  model_json file{
      {"format", model_format},
      {"version", model_file_version},
      {"kind", to_string(fitted.kind)},
      {"covariate", model.covariate},
      {"response", model.response},
      {"pairs", model.pairs},
      {"converged", fitted.converged()},
      {"rhat_max", finite_or_null(model.rhat_max)},
      {"ess_min", finite_or_null(model.ess_min)},
      {"given_domain", model.given_domain ? model_json(*model.given_domain) : model_json()},
      {"smooth", model.smooth},
      {"domain", encode(fitted.domain)},
      {"sizes", fitted.sizes}};
  file["model"] = std::visit([](const auto& part) { return encode(part); }, fitted.model);
  file["residuals"] = {{"curves", encode(fitted.residuals.curves)},
                       {"freedom", fitted.residuals.freedom},
                       {"typical_spread", fitted.residuals.typical_spread},
                       {"spread_power", fitted.residuals.spread_power},
                       {"range", encode(fitted.residuals.range)}};
  const std::string checksum = checksum_of(file);
  file["checksum"] = checksum;
  return file.dump() + '\n';
}

saved_model read_model(std::string_view text, std::string_view name, bool verify_checksum) {
  const model_json file = model_json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (file.is_discarded()) {
    refuse(
        "{} is not valid JSON, so it is damaged or is not a model; give the model.json that monge "
        "fit wrote",
        name);
  }
  const auto format = file.find("format");
  if (format == file.end() || *format != model_format) {
    refuse("{} is not a monge model; give the model.json that monge fit wrote", name);
  }
  const auto version = file.find("version");
  if (version != file.end() && version->is_number() && *version > model_file_version) {
    refuse(
        "{} is a model of version {}, newer than version {} that this program reads; update monge",
        name, version->dump(), model_file_version);
  }
  try {
    const json_object root(file, "");
    root.require(root.count("version") == model_file_version, "version", "1");
    saved_model saved = decode_file(root);
    if (verify_checksum && root.text("checksum") != checksum_of(file)) {
      refuse("its numbers do not match its checksum");
    }
    return saved;
  } catch (const std::invalid_argument& error) {
    refuse("{} is damaged: {}", name, error.what());
  }
}

saved_model load_model(const std::string& path) {
  const std::string name = clean(path);
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) refuse("cannot read the model {}: {}", name, error.message());
  if (size > model_file_bytes) {
    refuse("{} has {} bytes, but a model has at most {}; the model comes before the tables", name,
           size, model_file_bytes);
  }
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    refuse("cannot read the model {}", name);
  }
  return read_model(text, name);
}

}  // namespace monge::program
