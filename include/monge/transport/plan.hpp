// What exact transport returns.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <vector>

namespace monge {

template <RealNumber Real>
struct plan_entry {
  index_t source = 0;
  index_t target = 0;
  Real mass = 0;
};

/// A solution of min sum P_ij C_ij over couplings P of a and b, and of its dual,
/// max a.u + b.v subject to u_i + v_j <= C_ij. Unless `status` is `converged`, the plan is empty
/// and the cost is +infinity (infeasible) or NaN (iteration limit, cancelled).
template <RealNumber Real>
struct transport_result {
  Real cost = 0;
  /// At most n + m - 1 positive entries of total mass 1, sorted by source and then by target.
  std::vector<plan_entry<Real>> plan{};
  vector<Real> source_potential{};  ///< u.
  vector<Real> target_potential{};  ///< v, with b.v = 0.
  solver_status status = solver_status::unchecked;
  index_t iterations = 0;   ///< Pivots, or augmenting paths for a small assignment.
  Real marginal_error = 0;  ///< L1 distance of the plan's two marginals from a and b.
  Real duality_gap = 0;     ///< cost - a.u - b.v. Rounding can leave it slightly negative.
};

/// The plan as an n x m matrix. Throws `std::invalid_argument` above `max_dense_entries`.
template <RealNumber Real>
[[nodiscard]] matrix<Real> dense_plan(const transport_result<Real>& result) {
  const index_t n = result.source_potential.size(), m = result.target_potential.size();
  detail::check_dense("dense_plan", "result", n, m, "read result.plan, which is sparse");
  matrix<Real> plan = matrix<Real>::Zero(n, m);
  for (const auto& entry : result.plan) plan(entry.source, entry.target) = entry.mass;
  return plan;
}

/// `count` masses of 1 / count.
template <RealNumber Real = double>
[[nodiscard]] vector<Real> uniform_masses(index_t count) {
  detail::check_positive("uniform_masses", "count", count);
  return vector<Real>::Constant(count, Real(1) / Real(count));
}

/// An Eigen vector or vector expression, or contiguous numbers.
template <class M>
concept Masses = ContiguousNumbers<M> || M::IsVectorAtCompileTime != 0;

namespace detail {

template <class Real>
using array = Eigen::Array<Real, Eigen::Dynamic, 1>;

/// Copies masses into `copy`, checks them and returns their total.
template <class Real, Masses M>
Real read_masses(std::string_view function, std::string_view name, const M& masses,
                 vector<Real>& copy) {
  if constexpr (requires { typename M::PlainObject; }) {
    if (masses.rows() != 1 && masses.cols() != 1) reject(function, name, " must be a vector");
    copy = masses.template cast<Real>().reshaped();
  } else {
    copy = vector<element_t<M>>::Map(std::data(masses), std::ssize(masses)).template cast<Real>();
  }
  return static_cast<Real>(check_masses(function, name, copy));
}

/// The relative rounding of masses that were given as an `M` and are held as `Real`.
template <class Real, Masses M>
[[nodiscard]] Real mass_rounding() {
  using Given = std::remove_cvref_t<decltype(*std::begin(std::declval<const M&>()))>;
  return std::max(epsilon<Real>(), static_cast<Real>(epsilon<Given>()));
}

}  // namespace detail
}  // namespace monge
