// The assignment problem, as transport between unit masses.
#pragma once

#include <monge/transport/augmenting_paths.hpp>
#include <monge/transport/exact.hpp>

#include <vector>

namespace monge {

template <RealNumber Real>
struct assignment_result {
  std::vector<index_t> target{};  ///< The column given to each row; empty unless converged.
  Real cost = 0;                  ///< The sum of the chosen costs.
  solver_status status = solver_status::unchecked;
};

/// Gives each row a column of its own, at least total cost. There must be at least as many columns
/// as rows. Whole masses keep every flow whole, so the optimal plan is a matching. Costs, time and
/// errors are those of `exact_transport`.
template <SizedCost Cost, RealNumber Real>
[[nodiscard]] assignment_result<Real> optimal_assignment(const Cost& cost,
                                                         transport_solver<Real>& solver,
                                                         const transport_options& options = {}) {
  const index_t n = cost.rows(), m = cost.cols();
  if (n > m) {
    detail::reject("optimal_assignment", "cost is ", n, " x ", m,
                   ", but must have at least as many columns as rows");
  }
  if (n == 0) return {.status = solver_status::converged};
  const auto read = [&](const transport_result<Real>& transport) {
    assignment_result<Real> result{.cost = transport.cost * Real(m), .status = transport.status};
    if (transport.status != solver_status::converged) return result;
    accumulator_t<Real> total = 0;
    for (const auto& entry : transport.plan) {
      if (entry.source == n) break;
      result.target.push_back(entry.target);
      total += static_cast<Real>(cost(entry.source, entry.target));
    }
    result.cost = static_cast<Real>(total);
    return result;
  };
  const Eigen::VectorXi ones = Eigen::VectorXi::Ones(m);
  if (n == m) return read(solver.solve(ones, ones, cost, options));

  // One more source takes the unused columns at no cost.
  Eigen::VectorXi supply = Eigen::VectorXi::Ones(n + 1);
  supply[n] = static_cast<int>(m - n);
  const auto padded = [&](index_t i, index_t j) {
    return i < n ? static_cast<Real>(cost(i, j)) : Real(0);
  };
  return read(solver.solve(supply, ones, padded, options));
}

template <SizedCost Cost>
[[nodiscard]] assignment_result<cost_scalar_t<Cost>> optimal_assignment(
    const Cost& cost, const transport_options& options = {}) {
  using Real = cost_scalar_t<Cost>;
  // A small stored matrix is solved in less time than a transport problem takes to set up.
  if constexpr (std::same_as<Cost, matrix<double>> ||
                std::same_as<Cost, row_major_matrix<double>>) {
    const index_t n = cost.rows();
    detail::augmenting_paths<> method;
    if (n > 0 && n == cost.cols() && n <= method.max_size && !options.max_iterations &&
        !options.progress && method.solve(cost.data(), static_cast<int>(n))) {
      assignment_result<Real> result{std::vector<index_t>(n), 0, solver_status::converged};
      for (int i = 0; i < n; ++i) {
        const int j = method.column_of(i);
        result.target[Cost::IsRowMajor ? i : j] = Cost::IsRowMajor ? j : i;
        result.cost += method.cost(i);
      }
      return result;
    }
  }
  transport_solver<Real> solver;
  return optimal_assignment(cost, solver, options);
}

}  // namespace monge
