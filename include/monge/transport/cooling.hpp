// A quick guess at the potentials of a small transport problem, from blurred versions of it.
#pragma once

#include <monge/transport/plan.hpp>
#include <monge/transport/simplex_problem.hpp>

#include <span>

namespace monge::detail {

/// Raises each column's potential until it is as good as the best for some row, so that even an
/// outlier is within reach of one. `rows` points to the costs of each row.
template <RealNumber Real>
void lift_potentials(std::span<const Real* const> rows, std::span<Real> potentials) {
  Eigen::Map<array<Real>> v(potentials.data(), std::ssize(potentials));
  array<Real> lifted = array<Real>::Constant(v.size(), infinity<Real>());
  for (const Real* row : rows) {
    const Eigen::Map<const array<Real>> costs(row, v.size());
    lifted = lifted.min(costs - (costs - v).minCoeff());
  }
  if (is_finite(lifted.square().sum())) v = lifted;
}

/// Improves the column potentials v, and returns about how far they may still be out, or 0 if it
/// failed.
///
/// The kernel K_ij = exp((u_i + v_j - C_ij) / blur) is scaled towards the masses a few times and
/// then squared, which halves the blur, until each row has only a few columns left. Unlike
/// `sinkhorn`, this converges to nothing in particular: it runs in single precision for a bounded
/// time, and the simplex method mends whatever is wrong.
template <RealNumber Real>
[[nodiscard]] Real cool_potentials(const simplex_problem<Real>& problem,
                                   std::span<const Real* const> rows, Real blur,
                                   std::span<Real> potentials) {
  constexpr float log_range = 20, range = 1e9;  // Squares and their sums stay normal numbers.
  // The time of the whole solution changes by under a tenth within a factor of 1.5 of these.
  constexpr int max_halvings = 12, scalings = 3, few_columns = 3;

  const index_t n = problem.rows.size(), m = problem.columns.size();
  const auto shares = [&](const mass_list<Real>& list) -> array<float> {
    return (array<Real>::Map(list.masses.data(), list.size()) / problem.total)
        .template cast<float>()
        .max(1 / range);
  };
  const array<float> a = shares(problem.rows), b = shares(problem.columns);
  array<Real> v = array<Real>::Map(potentials.data(), m);
  matrix<float> kernel(m, n);  // A column for each row.
  for (index_t i = 0; i < n; ++i) {
    const Real* const costs = rows[i];
    const Real u = (array<Real>::Map(costs, m) - v).minCoeff(), sharpness = 1 / blur;
    for (index_t j = 0; j < m; ++j)
      kernel(j, i) = static_cast<float>((u + v[j] - costs[j]) * sharpness);
  }
  kernel = kernel.array().max(-log_range).exp();

  array<float> r = array<float>::Ones(n), s(m);
  vector<float> weighted_r(n), weighted_s(m), row_sums(n), column_sums(m);
  const auto rescale = [](array<float>& scaling, const vector<float>& sums, bool overshoot) {
    // Going half as far again, on the log scale, saves steps.
    scaling =
        overshoot
            ? array<float>((sums.array() * scaling).max(0.5F).min(2.0F).rsqrt() / sums.array())
            : array<float>(sums.array().inverse());
  };
  for (int halving = 0;; ++halving) {
    s.setOnes();
    for (int step = 0; step < scalings; ++step) {
      weighted_s = b * s;
      row_sums.noalias() = kernel.transpose() * weighted_s;
      rescale(r, row_sums, step > 0);
      weighted_r = a * r;
      column_sums.noalias() = kernel * weighted_r;
      rescale(s, column_sums, step > 0);
    }
    v += blur * s.log().template cast<Real>();
    for (index_t i = 0; i < n; ++i) {
      kernel.col(i) = (r[i] * kernel.col(i).array() * s).max(1 / range).min(range).square();
    }
    // The chance that two draws from a row's plan agree.
    weighted_s = b.square();
    row_sums.noalias() = kernel.transpose() * weighted_s;
    if (halving == max_halvings || few_columns * (a * row_sums.array()).sum() > 1) break;
    blur /= 2;
  }
  if (!is_finite(v.square().sum())) return 0;
  array<Real>::Map(potentials.data(), m) = v;
  return blur;
}

}  // namespace monge::detail
