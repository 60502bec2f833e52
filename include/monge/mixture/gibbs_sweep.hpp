// One sweep of the Gibbs sampler for finite, Dirichlet-process and hierarchical mixtures.
//
// Weights, atoms and labels are drawn in turn, each as one block. An infinite mixture is not
// truncated. Instead point i gets a slice u_i ~ U(0, min(p, c)), where p is the weight of its atom
// and c a small constant. Given u_i, its label is k with probability proportional to
//
//     1{u_i < p_k} max(p_k, c) f(x_i | theta_k),
//
// so only finitely many sticks matter, and the atoms heavier than c compete as they would without
// slices. Integrating u_i out restores p_k f(x_i | theta_k).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/conjugate_priors.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/mixing_measure.hpp>
#include <monge/mixture/weight_priors.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace monge::detail {

/// Observations in groups: group j has the rows from `starts[j]` up to `starts[j + 1]`.
template <RealNumber Real>
struct grouped_points {
  matrix<Real> points{};
  std::vector<index_t> starts{0};

  [[nodiscard]] index_t groups() const { return std::ssize(starts) - 1; }
};

template <ExponentialFamily Family>
struct mixture_state {
  std::vector<index_t> labels{};
  std::vector<atom_t<Family>> atoms{};
  mixture_weights weights{};
};

template <ExponentialFamily Family, ConjugatePrior<Family> Prior>
class mixture_gibbs {
  using Real = scalar_t<Family>;

 public:
  using state_type = mixture_state<Family>;

  mixture_gibbs(Family family, Prior prior, const weight_prior& weights)
      : family_(std::move(family)), prior_(std::move(prior)), weights_(weights) {
    prior_.check(family_);
  }

  /// A state with the given labels. It has atoms after its first step.
  [[nodiscard]] state_type init(const std::vector<index_t>& labels) const {
    index_t atoms = weights_.finite() ? weights_.max_atoms() : 1;
    for (const index_t label : labels) {
      check_between("mixture_gibbs", "a label", label, 0, weights_.max_atoms() - 1);
      atoms = std::max(atoms, label + 1);
    }
    return {.labels = labels, .weights = weights_.init(atoms)};
  }

  /// Leaves the posterior given `data` invariant. No group may be empty, and only a hierarchy may
  /// have several. Costs one density for each point and atom.
  void step(state_type& state, const grouped_points<Real>& data, random_engine& rng) const {
    check_size("mixture_gibbs", "labels", state.labels.size(), data.points.rows());
    check_size("mixture_gibbs", "the groups' rows", data.starts.back(), data.points.rows());
    if (!weights_.hierarchical())
      check_size("mixture_gibbs", "the list of groups", data.groups(), 1);
    if (!weights_.finite()) drop_empty_atoms(state);
    matrix<double> counts = matrix<double>::Zero(state.weights.base.size(), data.groups());
    for (index_t j = 0; j < data.groups(); ++j) {
      for (index_t i = data.starts[j]; i < data.starts[j + 1]; ++i) ++counts(state.labels[i], j);
    }
    weights_.redraw(state.weights, counts, rng);
    const vector<double> slices =
        weights_.finite() ? vector<double>() : draw_slices(state, data, rng);
    draw_atoms(state, data.points, rng);
    for_each_odds(state, data, slices, [&](index_t first, auto& block) {
      draw_rows(block.odds, state.labels.data() + first, rng);
    });
  }

  /// Of the state's atoms and weights, without the family's carrier.
  [[nodiscard]] double log_likelihood(const state_type& state,
                                      const grouped_points<Real>& data) const {
    double total = 0;
    for_each_odds(state, data, {}, [&](index_t /*first*/, const auto& block) {
      total += static_cast<double>(block.log_density().sum());
    });
    return total;
  }

 private:
  /// The constant c for group j.
  static double slice_cap(const grouped_points<Real>& data, index_t j) {
    return 1 / std::max(100.0, static_cast<double>(data.starts[j + 1] - data.starts[j]));
  }

  static void drop_empty_atoms(state_type& state) {
    std::vector<index_t> renamed(state.weights.base.size(), -1);
    std::vector<index_t> kept;
    for (index_t& label : state.labels) {
      if (renamed[label] < 0) {
        renamed[label] = std::ssize(kept);
        kept.push_back(label);
      }
      label = renamed[label];
    }
    state.weights.base = take_rows(state.weights.base, kept);
  }

  /// Also breaks sticks until no point can reach the rest, and G has less than 1e-4 left in it.
  vector<double> draw_slices(state_type& state, const grouped_points<Real>& data,
                             random_engine& rng) const {
    mixture_weights& weights = state.weights;
    vector<double> slices(data.points.rows());
    vector<double> lowest = vector<double>::Ones(data.groups());
    for (index_t j = 0; j < data.groups(); ++j) {
      const double cap = slice_cap(data, j);
      for (index_t i = data.starts[j]; i < data.starts[j + 1]; ++i) {
        slices[i] = draw_uniform(rng) * std::min(weights.groups(state.labels[i], j), cap);
        lowest[j] = std::min(lowest[j], slices[i]);
      }
    }
    for (index_t last = weights.base.size() - 1;
         weights.base[last] > 1e-4 ||
         (weights.groups.row(last).transpose().array() > lowest.array()).any();
         ++last) {
      weights_.split_rest(weights, rng);
    }
    return slices;
  }

  void draw_atoms(state_type& state, const matrix<Real>& points, random_engine& rng) const {
    const index_t atoms = state.weights.base.size();
    std::vector<std::vector<index_t>> members(atoms);
    for (index_t i = 0; i < points.rows(); ++i) members[state.labels[i]].push_back(i);
    state.atoms.resize(atoms);
    for (index_t k = 0; k < atoms; ++k) {
      auto sum = family_.statistics();
      const matrix<Real> own = take_rows(points, members[k]);
      if (own.rows() > 0) sum.add(own, vector<Real>::Ones(own.rows()));
      state.atoms[k] = prior_.draw(family_, sum, rng);
    }
  }

  /// Calls `body(group, offset, length)` for each group's share of the block at `first`.
  template <class Body>
  static void for_each_group(const grouped_points<Real>& data, index_t first, index_t size,
                             Body body) {
    index_t j =
        std::upper_bound(data.starts.begin(), data.starts.end(), first) - data.starts.begin() - 1;
    for (index_t offset = 0; offset < size; ++j) {
      const index_t length = std::min(size, data.starts[j + 1] - first) - offset;
      body(j, offset, length);
      offset += length;
    }
  }

  /// Calls `body(first row, block)` with the odds of each block of rows: given the slices, or
  /// without them if there are none.
  template <class Body>
  void for_each_odds(const state_type& state, const grouped_points<Real>& data,
                     const vector<double>& slices, Body body) const {
    const component_odds<Family> components(family_, state.atoms);
    odds_block<Real> block;
    for_each_block(0, data.points.rows(), [&](index_t first, index_t size) {
      const auto add_log_weight = [&](index_t k, Eigen::Ref<vector<Real>> column) {
        for_each_group(data, first, size, [&](index_t j, index_t offset, index_t length) {
          const double weight = state.weights.groups(k, j);
          const double cap = slices.size() > 0 ? slice_cap(data, j) : 0;
          const Real log_weight(log_or_minus_infinity(std::max(weight, cap)));
          if (weight >= cap) {
            column.segment(offset, length).array() += log_weight;
            return;
          }
          for (index_t i = offset; i < offset + length; ++i) {
            column[i] += slices[first + i] < weight ? log_weight : -infinity<Real>();
          }
        });
      };
      components.evaluate(data.points.middleRows(first, size), add_log_weight, block);
      body(first, block);
    });
  }

  /// One label for each row of `odds`, which become cumulative. A row of zeros keeps its label.
  static void draw_rows(matrix<Real>& odds, index_t* labels, random_engine& rng) {
    for (index_t k = 1; k < odds.cols(); ++k) odds.col(k) += odds.col(k - 1);
    for (index_t i = 0; i < odds.rows(); ++i) {
      const Real level = Real(draw_uniform(rng)) * odds(i, odds.cols() - 1);
      if (!(level > 0)) continue;
      index_t label = 0;
      while (odds(i, label) < level) ++label;
      labels[i] = label;
    }
  }

  Family family_;
  Prior prior_;
  weight_prior weights_;
};

}  // namespace monge::detail
