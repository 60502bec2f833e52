// A libFuzzer target for the reader of model.json. Whole models are too long to mutate well, so an
// input's first byte picks a small valid model, and each further line is a JSON pointer, a space
// and the value to put there. The input is also read as a file by itself. Whatever the reader
// accepts must predict, or be refused, without a fault.
#include <monge/io.hpp>
#include <monge/prediction/predictor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>

namespace {

using namespace monge;

std::array<nlohmann::json, 4> small_models() {
  const auto ones = [](index_t rows, index_t columns = 1) {
    return matrix<double>::Ones(rows, columns).eval();
  };
  const vector<double> ends = vector<double>::LinSpaced(2, 0, 1);
  const map_model<double> isotonic{broken_line_map(ends, ends), {}, ends, ends};
  const map_model<double> map{
      {map_space(builtin_basis<double>(1, {0.5})), vector<double>(ones(4) / 4)}, ones(2, 4) / 4};
  const detail::linear_model<double> linear{{ones(32), ones(32), ones(1, 32), ones(1), ones(1), 1},
                                            ones(34),
                                            ones(34),
                                            ones(2, 256),
                                            1,
                                            ones(2),
                                            1};
  const detail::stacked_model<double> stack{{{"a", 0.5, linear}, {"b", 0.5, isotonic}}, 1};
  const auto file = [&](const auto& model) {
    saved_model saved{{model_kind::map, model, {ones(2, 256)}, {}, {32}}};
    saved.fitted.residuals.atoms = {ones(1), ones(1), ones(1)};
    return detail::encode(saved);
  };
  const cloud_scaling<double> unscaled{ones(2), ones(2)};
  const ridge_space plane(unscaled, unscaled, matrix<double>(matrix<double>::Identity(2, 2)),
                          std::vector(2, map.mean.space()));
  const index_t count = plane.size();
  const cloud_posterior<double> clouds({.space = plane,
                                        .mean = ones(count),
                                        .covariance = ones(count, count),
                                        .local = {ones(1, 2), ones(1), ones(1, 2)},
                                        .draws = ones(2, count),
                                        .info = {.inclusion = ones(2)}});
  return {file(map), file(isotonic), file(stack), detail::encode(saved_cloud_model{clouds})};
}

void read_and_map_points(const std::string& text) {
  try {
    std::istringstream in(text);
    const cloud_posterior<double> fitted = load_cloud_model(in, "FILE").fitted;
    const matrix<double> points = matrix<double>::Ones(2, fitted.dimension());
    if (fitted.band(points).mean.rows() != std::ssize(fitted.extrapolates(points))) std::abort();
  } catch (const std::invalid_argument& error) {
    if (!std::string(error.what()).starts_with("monge::load_cloud_model: FILE ")) std::abort();
  }
}

void read_and_predict(const std::string& text) {
  read_and_map_points(text);
  bool is_read = false;
  try {
    std::istringstream in(text);
    const saved_model saved = load_model(in, "FILE");
    is_read = true;
    const auto p = predictor(saved.fitted, {.draws = 2})
                       .predict(piecewise_measure<double>({{-1, 2, 1}}), std::array{0.0, 0.5});
    if (p.mean.hasNaN() || p.predictive_lower.hasNaN() || p.predictive_upper.hasNaN()) std::abort();
  } catch (const std::invalid_argument& error) {
    if (!is_read && !std::string(error.what()).starts_with("monge::load_model: FILE "))
      std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto models = small_models();
  const std::string input(data, data + size);
  read_and_predict(input);
  if (size == 0) return 0;

  nlohmann::json file = models.at(data[0] % models.size());
  std::istringstream lines(input.substr(1));
  try {
    for (std::string path, value; lines >> path && std::getline(lines, value);) {
      file.at(nlohmann::json::json_pointer(path)) = nlohmann::json::parse(value);
    }
  } catch (const nlohmann::json::exception&) {
    return 0;
  }
  if (file.is_object()) file["checksum"] = detail::checksum_of(file, file["version"] == 1);
  read_and_predict(file.dump());
  return 0;
}
