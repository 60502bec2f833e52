// Reading the arguments that barycentres share.
#pragma once

#include <monge/transport/cost_blocks.hpp>
#include <monge/transport/plan.hpp>

#include <string>

namespace monge::detail {

/// The weights of `count` inputs, normalised; equal if none are given.
template <class Real>
[[nodiscard]] vector<Real> input_weights(std::string_view function, index_t count,
                                         const weight_list<Real>& weights) {
  const vector<Real>& given = weights.values();
  if (count == 0) reject(function, "there are no inputs");
  if (given.size() == 0) return uniform_masses<Real>(count);
  check_size(function, "weights", given.size(), count);
  return given / static_cast<Real>(check_masses(function, "weights", given));
}

/// The rows of `histograms`, each normalised to total 1, as columns.
template <class Real, class Histograms>
[[nodiscard]] matrix<Real> read_histograms(std::string_view function,
                                           const Histograms& histograms) {
  matrix<Real> masses = histograms.transpose().template cast<Real>();
  for (index_t k = 0; k < masses.cols(); ++k) {
    const std::string name = "histograms[" + std::to_string(k) + "]";
    masses.col(k) /= static_cast<Real>(check_masses(function, name, masses.col(k)));
  }
  return masses;
}

/// A cost with one column for each bin, stored and checked.
template <class Real, SizedCost Cost>
[[nodiscard]] matrix<Real> finite_cost_matrix(std::string_view function, const Cost& cost,
                                              index_t bins) {
  if (cost.rows() == 0 || cost.cols() != bins) {
    reject(function, "cost is ", cost.rows(), " x ", cost.cols(), ", but histograms has ", bins,
           " columns");
  }
  check_dense(function, "cost", cost.rows(), bins);
  matrix<Real> stored(cost.rows(), bins);
  read_blocks<Real>(cost)(side::sources, 0, 0, stored);
  check_all_finite(function, "cost", stored);
  return stored;
}

}  // namespace monge::detail
