// A convex combination of models, weighted by how they predict units that they have not seen.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/models/forest.hpp>
#include <monge/prediction/models/linear.hpp>
#include <monge/prediction/models/map.hpp>
#include <monge/prediction/sampled_set.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <variant>
#include <vector>

namespace monge::detail {

template <class Real>
struct stacked_model {
  struct member {
    std::string name;
    Real weight;
    std::variant<linear_model<Real>, map_model<Real>, forest_model<Real>> model;
  };
  std::vector<member> members{};
  Real error_size = 0;  ///< The root mean square of the held-out W_2.

  [[nodiscard]] curve_estimate<Real> at(const covariate<Real>& x) const {
    std::vector<curve_estimate<Real>> estimates;
    estimates.reserve(members.size());
    for (const member& part : members)
      estimates.push_back(std::visit([&](const auto& m) { return m.at(x); }, part.model));
    return combined(estimates);
  }

  /// The weighted sum of the members' estimates. They learn from the same units, so their standard
  /// deviations add. Where they disagree some are biased, and each one's pull on the sum counts as
  /// a further error, relative to a typical one.
  [[nodiscard]] curve_estimate<Real> combined(
      const std::vector<curve_estimate<Real>>& estimates) const {
    using std::sqrt;
    // Where all the members agree, as on an atom, the sum is exactly their value.
    curve_estimate<Real> sum{estimates[0].quantiles, 0};
    for (std::size_t k = 0; k < members.size(); ++k) {
      sum.quantiles += members[k].weight * (estimates[k].quantiles - estimates[0].quantiles);
      sum.leverage += members[k].weight * sqrt(estimates[k].leverage);
    }
    sum.leverage = square(sum.leverage);
    for (std::size_t k = 0; error_size > 0 && k < members.size(); ++k) {
      const vector<Real> pull =
          members[k].weight * (estimates[k].quantiles - sum.quantiles) / error_size;
      sum.leverage += pull.cwiseAbs2().dot(level_grid<Real>::get().weights);
    }
    return sum;
  }

  [[nodiscard]] vector<Real> weights() const {
    vector<Real> values(std::ssize(members));
    for (index_t k = 0; k < values.size(); ++k) values[k] = members[k].weight;
    return values;
  }

  [[nodiscard]] bool needs_main() const {
    return std::any_of(members.begin(), members.end(), [](const member& part) {
      return std::visit([](const auto& m) { return m.needs_main(); }, part.model);
    });
  }

  void check(index_t features) const {
    using std::abs;
    check_non_negative("fitted_model", "error_size", error_size);
    const Real total = check_masses("fitted_model", "the members' weights", weights());
    if (abs(total - 1) > 1e-5)
      reject("fitted_model", "the members' weights total ", total, ", not 1");
    for (const member& part : members)
      std::visit([&](const auto& m) { m.check(features); }, part.model);
  }
};

/// Weights w on the simplex that nearly minimise log(mean held-out W_2) + 7.5 |w|^2 / n, for n
/// groups, and the status of their least squares. The penalty draws small samples towards the plain
/// average. Starting from that average, each round bounds every distance by a parabola and
/// minimises their sum. Two rounds leave a poor member about a tenth of the weight, which steadies
/// a small sample and would bias a large one, so there is a round for every 400 groups if that is
/// more.
template <class Real>
[[nodiscard]] std::pair<vector<Real>, solver_status> stacking_weights(
    const training_set<Real>& data, const std::vector<const held_out_fit<Real>*>& fits) {
  const index_t count = std::ssize(fits);
  vector<Real> weights = vector<Real>::Constant(count, 1 / Real(count));
  solver_status status = solver_status::converged;
  if (count == 1) return {weights, status};

  // Row i of `grams` holds the inner products of the members' errors on unit i.
  const vector<Real> roots = level_grid<Real>::get().weights.cwiseSqrt() / magnitude(data.after());
  matrix<Real> errors(data.size(), count);
  matrix<Real> grams = matrix<Real>::Zero(data.size(), count * count);
  for (index_t j = 0; j < roots.size(); ++j) {
    for (index_t a = 0; a < count; ++a) {
      errors.col(a) = roots[j] * (fits[a]->quantiles.col(j) - data.after().col(j));
      grams.middleCols(a * count, a + 1) += errors.col(a).asDiagonal() * errors.leftCols(a + 1);
    }
  }
  for (index_t a = 0; a < count; ++a) {
    for (index_t b = 0; b < a; ++b) grams.col(b * count + a) = grams.col(a * count + b);
  }

  const Real rounds = std::max<Real>(2, data.effective_size() / 400);
  for (int round = 1; round <= rounds && status == solver_status::converged; ++round) {
    const vector<Real> pairs = product(weights, weights.transpose()).reshaped();
    const vector<Real> squares = (grams * pairs).cwiseMax(0);
    const Real typical = squares.cwiseSqrt().dot(data.weights());
    if (!(typical > 0)) break;
    // The floor keeps a unit that happens to fit exactly from taking all the weight.
    vector<Real> pull =
        data.weights().array() / (squares.array() + square<Real>(typical / 4)).sqrt();
    pull /= squares.dot(pull);
    matrix<Real> gram = vector<Real>(grams.transpose() * pull).reshaped(count, count);
    gram.diagonal().array() += 15 / data.effective_size();
    const auto solution =
        simplex_least_squares(quadratic_loss<Real>(gram, vector<Real>::Zero(count)), weights);
    weights = solution.coefficients;
    status = solution.status;
  }
  return {weights, status};
}

/// Weighs the members of `model`, whose held-out fits to the sample `data` are `fits`, and drops
/// those of weight zero.
template <class Real>
[[nodiscard]] cross_fitted<stacked_model<Real>, Real> fit_stack(
    const training_set<Real>& data, stacked_model<Real> model,
    const std::vector<const held_out_fit<Real>*>& fits) {
  const auto [weights, status] = stacking_weights(data, fits);
  held_out_fit<Real> held_out{matrix<Real>::Zero(data.size(), level_grid<Real>::size),
                              fits[0]->leverage};
  for (index_t k = 0; k < weights.size(); ++k) {
    model.members[k].weight = weights[k];
    held_out.quantiles += weights[k] * fits[k]->quantiles;
  }
  model.error_size =
      curve_norm(curve_norms<Real>(data.after() - held_out.quantiles), data.weights());

  std::vector<curve_estimate<Real>> estimates(fits.size());
  for (index_t i = 0; fits.size() > 1 && i < data.size(); ++i) {
    for (std::size_t k = 0; k < fits.size(); ++k)
      estimates[k] = {fits[k]->quantiles.row(i), fits[k]->leverage[i]};
    held_out.leverage[i] = model.combined(estimates).leverage;
  }
  std::erase_if(model.members, [](const auto& member) { return member.weight == 0; });
  return {std::move(model), std::move(held_out), status};
}

}  // namespace monge::detail
