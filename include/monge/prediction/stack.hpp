// A convex combination of models, weighted by how they predict units that they have not seen.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/prediction/grid.hpp>
#include <monge/prediction/isotonic.hpp>
#include <monge/prediction/linear.hpp>
#include <monge/prediction/training_set.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <variant>
#include <vector>

namespace monge {

namespace detail {

/// The leverage of a weighted sum of estimates, the columns of `curves`. They learn from the same
/// units, so their standard deviations add. Where they disagree some are biased, and each one's
/// pull on the sum counts as a further error, relative to a typical error of `error_size`.
template <class Real>
[[nodiscard]] Real stack_leverage(const matrix<Real>& curves, const vector<Real>& leverages,
                                  const vector<Real>& weights, const Real& error_size) {
  Real leverage = square<Real>(dot(weights, vector<Real>(leverages.cwiseSqrt())));
  if (error_size == 0) return leverage;
  const vector<Real> sum = times(curves, weights);
  for (index_t k = 0; k < weights.size(); ++k) {
    leverage += square<Real>(weights[k] * grid_distance<Real>(curves.col(k), sum) / error_size);
  }
  return leverage;
}

}  // namespace detail

template <RealNumber Real = double>
struct stacked_model {
  using value_type = Real;

  struct member {
    std::string name;
    Real weight;
    std::variant<linear_model<Real>, isotonic_model<Real>> model;
  };
  std::vector<member> members{};
  Real error_size = 0;  ///< The root mean square of the held-out W_2.

  [[nodiscard]] vector<Real> quantiles(const covariate<Real>& x) const {
    return detail::times(curves(x), weights());
  }

  [[nodiscard]] Real leverage(const covariate<Real>& x) const {
    vector<Real> leverages(std::ssize(members));
    for (index_t k = 0; k < leverages.size(); ++k) {
      leverages[k] = std::visit([&](const auto& m) { return m.leverage(x); }, members[k].model);
    }
    return detail::stack_leverage(curves(x), leverages, weights(), error_size);
  }

  [[nodiscard]] vector<Real> weights() const {
    vector<Real> values(std::ssize(members));
    for (index_t k = 0; k < values.size(); ++k) values[k] = members[k].weight;
    return values;
  }

  /// Each member's estimate, as a column.
  [[nodiscard]] matrix<Real> curves(const covariate<Real>& x) const {
    matrix<Real> values(level_grid<Real>::size, std::ssize(members));
    for (index_t k = 0; k < values.cols(); ++k) {
      values.col(k) = std::visit([&](const auto& m) { return m.quantiles(x); }, members[k].model);
    }
    return values;
  }
};

template <RealNumber Real>
struct stacking_result {
  vector<Real> weights;
  solver_status status = solver_status::converged;  ///< Of the least squares behind them.
};

/// Weights w on the simplex that nearly minimise log(mean held-out W_2) + 7.5 |w|^2 / n, for n
/// groups. The penalty draws small samples towards the plain average. Starting from that average,
/// each of two rounds bounds every distance by a parabola and minimises their sum.
template <RealNumber Real>
[[nodiscard]] stacking_result<Real> stacking_weights(
    const training_set<Real>& data, const std::vector<const held_out_fit<Real>*>& fits) {
  using std::sqrt;
  const auto count = static_cast<index_t>(fits.size());
  if (count == 0) detail::reject("stacking_weights", "fits is empty");
  for (const auto* fit : fits) {
    detail::check_size("stacking_weights", "a fit", fit->quantiles.cols(), data.size());
  }
  stacking_result<Real> result{detail::filled<Real>(count, 1 / Real(count))};
  if (count == 1) return result;

  // Column i of `grams` holds the inner products of the members' errors on unit i.
  vector<Real> roots = level_grid<Real>::get().weights.cwiseSqrt();
  roots /= detail::magnitude(data.after());
  matrix<Real> grams(count * count, data.size());
  std::vector<vector<Real>> errors(fits.size());
  for (index_t i = 0; i < data.size(); ++i) {
    for (index_t a = 0; a < count; ++a) {
      errors[a] = (fits[a]->quantiles.col(i) - data.after().col(i)).cwiseProduct(roots);
      for (index_t b = 0; b <= a; ++b) {
        grams(a * count + b, i) = grams(b * count + a, i) = detail::dot(errors[a], errors[b]);
      }
    }
  }

  for (int round = 0; round < 2 && result.status == solver_status::converged; ++round) {
    vector<Real> pairs(count * count);
    for (index_t k = 0; k < pairs.size(); ++k)
      pairs[k] = result.weights[k / count] * result.weights[k % count];
    vector<Real> squares = detail::column_dots(grams, pairs);
    for (Real& square : squares) square = std::max<Real>(square, 0);
    const Real typical = detail::dot(vector<Real>(squares.cwiseSqrt()), data.weights());
    if (!(typical > 0)) break;
    // The floor keeps a unit that happens to fit exactly from taking all the weight.
    vector<Real> pull = data.weights();
    for (index_t i = 0; i < data.size(); ++i)
      pull[i] /= sqrt(squares[i] + detail::square<Real>(typical / 4));
    pull /= detail::dot(squares, pull);
    matrix<Real> gram(count, count);
    std::copy_n(detail::times(grams, pull).data(), gram.size(), gram.data());
    for (index_t k = 0; k < count; ++k) gram(k, k) += 15 / data.effective_size();
    const auto solution = simplex_least_squares(
        quadratic_loss<Real>(gram, detail::filled<Real>(count, 0)), result.weights);
    result = {solution.coefficients, solution.status};
  }
  return result;
}

/// Weighs the members of `model`, whose held-out fits are `fits`, and drops those of weight zero.
template <RealNumber Real>
[[nodiscard]] model_fit<stacked_model<Real>> fit_stack(
    const training_set<Real>& data, stacked_model<Real> model,
    const std::vector<const held_out_fit<Real>*>& fits) {
  detail::check_size("fit_stack", "fits", fits.size(), model.members.size());
  const stacking_result<Real> found = stacking_weights(data, fits);
  const vector<Real>& weights = found.weights;
  held_out_fit<Real> held_out{detail::zeros<Real>(level_grid<Real>::size, data.size()),
                              vector<Real>(data.size())};
  for (index_t k = 0; k < weights.size(); ++k) {
    model.members[k].weight = weights[k];
    detail::add_scaled(held_out.quantiles, weights[k], fits[k]->quantiles);
  }
  std::erase_if(model.members, [](const auto& member) { return member.weight == 0; });

  vector<Real> errors(data.size());
  for (index_t i = 0; i < data.size(); ++i) {
    errors[i] = grid_distance<Real>(data.after().col(i), held_out.quantiles.col(i));
  }
  model.error_size = detail::curve_norm(errors, data.weights());
  if (weights.size() == 1) {
    held_out.leverage = fits[0]->leverage;
    return {std::move(model), std::move(held_out), found.status};
  }
  matrix<Real> curves(level_grid<Real>::size, weights.size());
  vector<Real> leverages(weights.size());
  for (index_t i = 0; i < data.size(); ++i) {
    for (index_t k = 0; k < weights.size(); ++k) {
      curves.col(k) = fits[k]->quantiles.col(i);
      leverages[k] = fits[k]->leverage[i];
    }
    held_out.leverage[i] = detail::stack_leverage(curves, leverages, weights, model.error_size);
  }
  return {std::move(model), std::move(held_out), found.status};
}

}  // namespace monge
