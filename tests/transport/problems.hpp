// Random problems, and a check of optimality that shares no code with the solver.
#pragma once

#include <monge/core/random.hpp>
#include <monge/transport/exact.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "support/catch.hpp"

namespace transport_test {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using monge::index_t;
using monge::solver_status;

inline constexpr double forbidden = std::numeric_limits<double>::infinity();

inline MatrixXd uniform_matrix(monge::random_engine& rng, index_t rows, index_t cols) {
  MatrixXd values(rows, cols);
  for (double& value : values.reshaped()) value = monge::draw_uniform(rng);
  return values;
}

inline MatrixXd normal_matrix(monge::random_engine& rng, index_t rows, index_t cols) {
  MatrixXd values(rows, cols);
  for (double& value : values.reshaped()) value = monge::draw_normal(rng);
  return values;
}

inline VectorXd random_masses(monge::random_engine& rng, index_t size) {
  const VectorXd masses = uniform_matrix(rng, size, 1).array() + 0.1;
  return masses / masses.sum();
}

inline VectorXd ones(index_t size) { return VectorXd::Ones(size); }

inline VectorXd column(std::initializer_list<double> values) {
  return VectorXd::Map(values.begin(), std::ssize(values));
}

inline MatrixXd squared_distances(const MatrixXd& x, const MatrixXd& y) {
  MatrixXd cost(x.rows(), y.rows());
  for (index_t i = 0; i < x.rows(); ++i) {
    for (index_t j = 0; j < y.rows(); ++j) cost(i, j) = (x.row(i) - y.row(j)).squaredNorm();
  }
  return cost;
}

/// The pixels of an image, row after row, in steps of 1.
inline MatrixXd pixel_places(index_t height, index_t width) {
  MatrixXd places(height * width, 2);
  for (index_t i = 0; i < places.rows(); ++i) {
    const index_t row = i / width, col = i % width;
    places.row(i) << double(row), double(col);
  }
  return places;
}

/// A feasible plan and feasible potentials of equal value are both optimal, by weak duality.
inline void check_optimal(const VectorXd& a, const VectorXd& b, const MatrixXd& cost,
                          const monge::transport_result<double>& result) {
  REQUIRE(result.status == solver_status::converged);
  const VectorXd &u = result.source_potential, &v = result.target_potential;
  VectorXd supply = a / a.sum(), demand = b / b.sum();
  const double dual = supply.dot(u) + demand.dot(v);
  double size = supply.dot(u.cwiseAbs()) + demand.dot(v.cwiseAbs());
  double primal = 0, least_mass = 1, violation = 0;
  for (const auto& entry : result.plan) {
    primal += entry.mass * cost(entry.source, entry.target);
    supply[entry.source] -= entry.mass;
    demand[entry.target] -= entry.mass;
    least_mass = std::min(least_mass, entry.mass);
  }
  size += 1e-300;
  for (index_t j = 0; j < b.size(); ++j) {
    for (index_t i = 0; i < a.size(); ++i) {
      const double excess = u[i] + v[j] - cost(i, j);
      if (excess > 0)
        violation = std::max(violation, excess / (size + std::abs(u[i]) + std::abs(v[j])));
    }
  }
  CHECK(least_mass > 0);
  CHECK(std::ssize(result.plan) < a.size() + b.size());
  CHECK(supply.lpNorm<1>() + demand.lpNorm<1>() < 1e-13);
  CHECK(violation < 1e-12);
  CHECK_THAT(primal, WithinAbs(dual, 1e-12 * size));
  CHECK_THAT(result.cost, WithinAbs(primal, 1e-13 * size));
  CHECK(std::abs(result.duality_gap) < 1e-12 * size);
  CHECK(result.marginal_error < 1e-13);
}

/// The least total cost of giving each row its own column, by trying every permutation.
inline double best_permutation(const MatrixXd& cost) {
  std::vector<index_t> order(cost.cols());
  std::iota(order.begin(), order.end(), 0);
  double best = forbidden;
  do {
    double total = 0;
    for (index_t i = 0; i < cost.rows(); ++i) total += cost(i, order[i]);
    best = std::min(best, total);
  } while (std::next_permutation(order.begin(), order.end()));
  return best;
}

}  // namespace transport_test
