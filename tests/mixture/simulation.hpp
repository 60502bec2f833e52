// Simulated data for the mixture tests and benchmarks, and the score of a clustering.
#pragma once

#include <monge/core/random.hpp>
#include <monge/mixture/gaussian_families.hpp>
#include <monge/mixture/location_families.hpp>
#include <monge/mixture/mixing_measure.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace mixture_support {

using monge::index_t;

inline Eigen::VectorXd normal_vector(monge::random_engine& rng, index_t size, double mean = 0,
                                     double sd = 1) {
  Eigen::VectorXd x(size);
  for (double& entry : x) entry = mean + sd * monge::draw_normal(rng);
  return x;
}

/// Components with random correlations, whose means lie about `separation` apart.
inline auto random_gaussian_mixture(monge::random_engine& rng, index_t components,
                                    index_t dimension, double separation) {
  std::vector<monge::gaussian<double>> atoms;
  const auto d = static_cast<double>(dimension);
  for (index_t j = 0; j < components; ++j) {
    const Eigen::MatrixXd factor = normal_vector(rng, dimension * dimension, 0, std::sqrt(0.5 / d))
                                       .reshaped(dimension, dimension);
    atoms.push_back({normal_vector(rng, dimension, 0, separation / std::sqrt(2 * d)),
                     factor.lazyProduct(factor.transpose()) +
                         0.5 * Eigen::MatrixXd::Identity(dimension, dimension)});
  }
  return monge::mixing_measure(
      monge::multivariate_gaussian<>(dimension), atoms,
      monge::draw_dirichlet(rng, Eigen::VectorXd::Constant(components, 5)));
}

struct labelled_groups {
  std::vector<Eigen::MatrixXd> groups;
  std::vector<index_t> labels;
};

/// The simulation of Ho et al. (2017) with unit noise, in 10 dimensions. Cluster i of 5 has 6 atoms
/// from N(i, I). A group has 4 noisy draws from its cluster as atoms, and 50 noisy draws from those
/// as points. All weights are flat Dirichlet.
inline labelled_groups multilevel_simulation(monge::random_engine& rng, index_t groups) {
  const monge::isotropic_gaussian<> noise(1, 10);
  const auto weigh = [&](const std::vector<Eigen::VectorXd>& atoms) {
    return monge::mixing_measure(
        noise, atoms, monge::draw_dirichlet(rng, Eigen::VectorXd::Ones(std::ssize(atoms))));
  };
  std::vector<monge::mixing_measure<monge::isotropic_gaussian<>>> clusters;
  for (int i = 0; i < 5; ++i) {
    std::vector<Eigen::VectorXd> atoms(6);
    for (auto& atom : atoms) atom = normal_vector(rng, 10, i);
    clusters.push_back(weigh(atoms));
  }
  labelled_groups data;
  for (index_t j = 0; j < groups; ++j) {
    data.labels.push_back(monge::draw_index(rng, 5));
    std::vector<Eigen::VectorXd> atoms(4);
    for (auto& atom : atoms)
      atom = draw_sample(rng, clusters[data.labels.back()], 1).points.transpose();
    data.groups.push_back(draw_sample(rng, weigh(atoms), 50).points);
  }
  return data;
}

/// (I - E I) / (mean entropy - E I), where I is the mutual information of two labellings and E its
/// mean over all permutations of one of them.
inline double adjusted_mutual_information(const std::vector<index_t>& a,
                                          const std::vector<index_t>& b) {
  Eigen::ArrayXXd table = Eigen::ArrayXXd::Zero(*std::max_element(a.begin(), a.end()) + 1,
                                                *std::max_element(b.begin(), b.end()) + 1);
  for (std::size_t i = 0; i < a.size(); ++i) ++table(a[i], b[i]);
  const double n = table.sum();
  const auto term = [n](double cell, double row, double column) {
    return cell > 0 ? cell / n * std::log(n * cell / (row * column)) : 0;
  };
  const auto log_choose = [](double m, double k) {
    return std::lgamma(m + 1) - std::lgamma(k + 1) - std::lgamma(m - k + 1);
  };
  double information = 0;
  double expected = 0;
  double entropies = 0;
  for (index_t i = 0; i < table.rows(); ++i) {
    const double row = table.row(i).sum();
    entropies += term(row, row, row);
    for (index_t j = 0; j < table.cols(); ++j) {
      const double column = table.col(j).sum();
      if (i == 0) entropies += term(column, column, column);
      information += term(table(i, j), row, column);
      for (auto k = std::lround(std::max(1.0, row + column - n));
           k <= std::lround(std::min(row, column)); ++k) {
        const auto cell = static_cast<double>(k);
        expected += term(cell, row, column) *
                    std::exp(log_choose(row, cell) + log_choose(n - row, column - cell) -
                             log_choose(n, column));
      }
    }
  }
  return (information - expected) / (entropies / 2 - expected);
}

}  // namespace mixture_support
