// The learning rate of a fit between clouds, and the errors that make its bands cover the true map.
// It is the calibration of the line: a sharp posterior, widened by a jackknife over the groups.
#pragma once

#include <monge/calibration/constants.hpp>
#include <monge/calibration/jackknife.hpp>
#include <monge/core/points.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/multivariate/local_errors.hpp>
#include <monge/multivariate/loss.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge::detail {

/// The posterior's variance of T is this share of its sampling variance. It is above the line's,
/// since the prior must tame many more coefficients. Set by tests/studies/clouds.cpp.
inline constexpr double cloud_variance_share = 0.2;

/// Noise-free data count as having this sampling variance, in units of a response's variance.
inline constexpr double least_cloud_variance = 1e-6;

/// The standard deviation of what is left of the blur, as a share of what was removed: a tenth,
/// and more where the blur took about half of the map's spread or over. That study set it too.
[[nodiscard]] inline double blur_remainder(double shrinkage) {
  return std::max(0.1, shrinkage * shrinkage / 2);
}

/// A cell's mean residual is misfit by what its square has above this many variances.
inline constexpr double cell_misfit_threshold = 2;

/// A cell's mean hides part of the misfit inside it, which is taken to be this many times as large.
inline constexpr double cell_peak = 1.5;

/// The effective number of independent groups. It refuses too few.
template <class Basis, class Real = typename cloud_loss<Basis>::Real>
[[nodiscard]] double effective_groups(const cloud_loss<Basis>& loss) {
  vector<Real> weights(std::ssize(loss.groups()));
  for (index_t g = 0; g < weights.size(); ++g)
    weights[g] = loss.groups()[g].gram.diagonal().tail(1)[0];
  return independent_groups("fit", weights);
}

/// Column g is how far group g pulls the coefficients from where they would be without it.
/// `inverse` is a rough inverse of the loss's matrix.
template <class Basis, class Real = typename cloud_loss<Basis>::Real>
[[nodiscard]] matrix<Real> cloud_jackknife(const cloud_loss<Basis>& loss, const vector<Real>& map,
                                           const matrix<Real>& inverse) {
  const auto& groups = loss.groups();
  const auto own_part = [&](matrix<Real> steps) {
    for (index_t g = 0; g < steps.cols(); ++g) steps.col(g) = groups[g].gram * steps.col(g).eval();
    return steps;
  };
  matrix<Real> gradients = -own_part(map.replicate(1, std::ssize(groups)));
  for (index_t g = 0; g < gradients.cols(); ++g) gradients.col(g) += groups[g].linear;
  const index_t d = loss.space().dimension();
  matrix<Real> moves = leave_out_moves<Real>(loss.gram(), own_part, inverse, gradients, {});

  // Removing the blur stretches the errors of the map's shape with it, but not those of its mean.
  const matrix<Real> shifts = product(loss.gram().bottomRows(d), moves) / loss.total_weight();
  moves.bottomRows(d) -= loss.shrinkage() * shifts;
  return moves / (1 - loss.shrinkage());
}

/// The rate at which the posterior's variance of T equals its sampling variance.
/// With m free coefficients, the posterior's variance of T, summed over the data, is m / omega.
/// The sampling variance is the sum of s_g' A s_g over the jackknife's moves. Both are taken on the
/// face of the least-squares map, so that no pilot chain is needed.
template <class Basis, class Real = typename cloud_loss<Basis>::Real>
[[nodiscard]] double matching_rate(const cloud_loss<Basis>& loss) {
  const vector<Real>& theta = loss.least_squares().coefficients;
  std::vector<index_t> free = identity_order(theta.size() - 1);
  std::erase_if(free, [&](index_t k) { return theta[k] == 0; });
  if (free.empty()) free = {0};
  const simplex_form<Real> face = loss.form().with_only(free);
  const matrix<Real> identity = matrix<Real>::Identity(std::ssize(free), std::ssize(free));
  const Eigen::LLT<matrix<Real>> factor(face.loss.gram() +
                                        Real(1e-9) * face.loss.gram().trace() * identity);
  const index_t d = loss.space().dimension();
  const matrix<Real> moves =
      cloud_jackknife(loss, loss.form().coefficients(theta),
                      face.covariance(factor.solve(identity), d, 1 / loss.total_weight()));
  const Real variance =
      moves.cwiseProduct(product(loss.gram(), moves)).sum() +
      (Real(least_cloud_variance) + Real(d) * loss.unsettled()) * loss.total_weight();
  return double(std::ssize(free) + d) / static_cast<double>(variance);
}

/// Covariates at even steps through their mass.
template <class Basis, class Real = typename cloud_loss<Basis>::Real>
[[nodiscard]] matrix<Real> typical_covariates(const cloud_loss<Basis>& loss, index_t count) {
  matrix<Real> chosen(count, loss.space().dimension());
  index_t found = 0;
  Real passed = 0;
  for (const auto& group : loss.groups()) {
    for (const auto& term : group.terms) {
      const vector<Real> masses = term.masses() * Real(count) / loss.total_weight();
      for (index_t i = 0; i < masses.size(); ++i) {
        for (passed += masses[i]; found < count && Real(found) + Real(0.5) < passed; ++found)
          chosen.row(found) = term.batch.from.points().row(i);
      }
    }
  }
  return chosen;
}

/// The mean residuals of `map` in cells of the covariates, as far as they stand out from their
/// noise. A group's part in that noise is its own residual, less what it has pulled the map.
template <class Basis, class Real = typename cloud_loss<Basis>::Real>
[[nodiscard]] local_errors<Real> find_misfits(const cloud_loss<Basis>& loss,
                                              const vector<Real>& map, const matrix<Real>& moves) {
  const ridge_space<Basis>& space = loss.space();
  const index_t d = space.dimension();
  index_t points = 0;
  for (const auto& group : loss.groups()) {
    for (const auto& term : group.terms) points += term.batch.from.size();
  }
  constexpr index_t points_per_cell = 40;
  const matrix<Real> seeds =
      typical_covariates(loss, std::clamp<index_t>(points / points_per_cell, 4, 64 * d));

  // For each group, a row of each cell: its residuals, its covariates and its mass.
  std::vector<matrix<Real>> sums;
  matrix<Real> total = matrix<Real>::Zero(seeds.rows(), 2 * d + 1);
  vector<Real> squares(seeds.rows());
  vector<Real> furthest = vector<Real>::Zero(seeds.rows());
  for (const auto& group : loss.groups()) {
    matrix<Real>& own = sums.emplace_back(matrix<Real>::Zero(total.rows(), total.cols()));
    for (const auto& term : group.terms) {
      const matrix<Real>& x = term.batch.from.points();
      matrix<Real> rows = matrix<Real>::Ones(x.rows(), total.cols());
      rows.leftCols(d) = term.targets - term.blur - space.images(space.functions(x), map);
      rows.middleCols(d, d) = x;
      rows = term.masses().asDiagonal() * rows;
      for (index_t i = 0, cell = 0; i < x.rows(); ++i) {
        squared_distances(x, i, seeds, 0, as_span(squares));
        const Real distance = squares.minCoeff(&cell);
        furthest[cell] = std::max(furthest[cell], distance);
        own.row(cell) += rows.row(i);
      }
    }
    total += own;
  }

  std::vector<index_t> cells = identity_order(seeds.rows());  // Tied seeds leave some empty.
  std::erase_if(cells, [&](index_t cell) { return total(cell, 2 * d) == 0; });
  total = take_rows(total, cells);
  const vector<Real> per_mass = total.col(2 * d).cwiseInverse();
  const matrix<Real> residuals = per_mass.asDiagonal() * total.leftCols(d);
  const matrix<Real> centers = per_mass.asDiagonal() * total.middleCols(d, d);
  const matrix<Real> values = space.functions(centers);
  matrix<Real> variances = matrix<Real>::Zero(centers.rows(), d);
  for (index_t g = 0; g < moves.cols(); ++g) {
    const matrix<Real> own = per_mass.asDiagonal() * take_rows(sums[g], cells);
    variances += (own.leftCols(d) - own.col(2 * d).asDiagonal() * residuals -
                  space.images(values, moves.col(g)))
                     .cwiseAbs2();
  }
  return {
      centers,
      take_rows(furthest, cells).cwiseSqrt() + (centers - take_rows(seeds, cells)).rowwise().norm(),
      Real(square(cell_peak)) *
          (residuals.cwiseAbs2() - Real(cell_misfit_threshold) * variances).cwiseMax(Real(0))};
}

/// Moves each row of coefficients to a map nearby whose beta are not negative: sweeps of coordinate
/// descent on the distance between the two maps over the data. The mean of the map is kept.
template <class Real>
void make_monotone(matrix<Real>& draws, const simplex_form<Real>& form) {
  const index_t rising = form.loss.size() - 1;
  const matrix<Real>& gram = form.loss.gram();
  matrix<Real> changes = matrix<Real>::Zero(draws.rows(), rising + 1);
  changes.leftCols(rising) = (-draws.leftCols(rising)).cwiseMax(Real(0));
  constexpr int sweeps = 20;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (index_t k = 0; k < rising; ++k) {
      if (!(gram(k, k) > 0)) continue;
      const vector<Real> descent = changes * gram.col(k) / gram(k, k);
      changes.col(k) = (changes.col(k) - descent).cwiseMax(-draws.col(k));
    }
  }
  draws += product(changes, form.lift.transpose()) / form.lift(0, 0);
  draws.leftCols(rising) = draws.leftCols(rising).cwiseMax(Real(0));  // Against rounding.
}

}  // namespace monge::detail
