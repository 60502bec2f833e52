// The transport problems behind transport dependency: from the joint law of a sample to the product
// of its marginals. Tied values are merged first, so discrete data of any size make a small
// problem.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/dependence/sample.hpp>
#include <monge/measure/distance.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/exact.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace monge::detail {

inline constexpr std::string_view dependency_function = "transport_dependency";

/// One variable of a sample, shrunk by `unit` so that no distance exceeds 1 and no power overflows.
template <class Real>
struct dependency_variable {
  explicit dependency_variable(const matrix<Real>& sample) : values(sample) {
    if (values.size() == 1) return;
    const auto shrink = [&](const Real& factor) {
      values.points /= factor;
      unit *= factor;
    };
    // The origin moves first: dividing would round away small differences between large values.
    if (!is_finite(2 * values.points.cwiseAbs().maxCoeff())) shrink(2);
    values.points.rowwise() -= values.points.colwise().minCoeff().eval();
    if (values.points.isZero(0)) return;
    shrink(Real(values.points.maxCoeff()));
    shrink(values.points.colwise().maxCoeff().norm());
  }

  /// The mean of distance^order over all n^2 pairs.
  [[nodiscard]] Real mean_distance(const Real& order, const progress_watch& watch) const {
    const matrix<Real>& points = values.points;
    const vector<Real> weights = values.counts / values.counts.sum();
    Real total = 0;
    if (order == 2) {
      const vector<Real> mean = points.transpose() * weights;
      total = weights.dot((points.rowwise() - mean.transpose()).rowwise().squaredNorm());
    } else if (order == 1 && points.cols() == 1) {
      Real below = 0;
      for (index_t i = 1; i < points.rows(); ++i) {
        below += weights[i - 1];
        total += below * (1 - below) * (points(i, 0) - points(i - 1, 0));
      }
    } else {
      vector<Real> distances(points.rows());
      for (index_t i = 1; i < points.rows(); ++i) {
        watch.poll();
        distances_before(points, i, distances);
        raise_to(as_span(distances).first(i), order);
        total += weights[i] * weights.head(i).dot(distances.head(i));
      }
    }
    return 2 * total;
  }

  distinct_rows<Real> values;
  Real unit = 1;
};

/// Atoms (x, y), each given by the numbers of two distinct values, with their counts.
template <class Real>
struct pair_atoms {
  pair_atoms() = default;

  /// The distinct pairs (x_labels[i], y_labels[i]), by increasing x.
  pair_atoms(const std::vector<index_t>& x_labels, const std::vector<index_t>& y_labels) {
    std::map<std::pair<index_t, index_t>, Real> seen;
    for (std::size_t i = 0; i < x_labels.size(); ++i) seen[{x_labels[i], y_labels[i]}] += 1;
    for (const auto& [pair, count] : seen) add(pair.first, pair.second, count);
  }

  void add(index_t x_label, index_t y_label, const Real& count) {
    x.push_back(x_label);
    y.push_back(y_label);
    counts.push_back(count);
  }

  [[nodiscard]] index_t size() const { return std::ssize(counts); }

  std::vector<index_t> x;
  std::vector<index_t> y;
  std::vector<Real> counts;
};

/// (weight distance)^order from each distinct value of a variable to each of some atoms. The values
/// are tabulated if they fit in a few tens of megabytes, and are otherwise computed when read.
template <class Real>
class atom_distances {
 public:
  atom_distances(const matrix<Real>& values, const std::vector<index_t>& atoms, const Real& weight,
                 const Real& order)
      : cost_(values, take_rows(values, atoms), order, 1 / weight),
        stored_(cost_.rows() * cost_.cols() <= (index_t{1} << 22)),
        lines_(cost_.cols(), stored_ ? cost_.rows() : 1) {
    for (index_t j = 0; stored_ && j < cost_.rows(); ++j) cost_.fill(false, j, &lines_(0, j));
  }

  [[nodiscard]] Real operator()(index_t value, index_t atom) const {
    return stored_ ? lines_(atom, value) : cost_(value, atom);
  }

  /// Valid until the next call.
  [[nodiscard]] auto line(index_t value) const {
    if (!stored_) cost_.fill(false, value, lines_.data());
    return lines_.col(stored_ ? value : 0).array();
  }

 private:
  power_cost<Real> cost_;
  bool stored_;
  mutable matrix<Real> lines_;
};

/// ((alpha d_X)^r + d_Y^r)^(p / r), from the atoms of the product to those of the joint law.
template <class Real>
struct pair_cost {
  const pair_atoms<Real>& product;
  index_t joint_size;
  atom_distances<Real> x_part;
  atom_distances<Real> y_part;
  Real exponent;  ///< p / r.

  [[nodiscard]] index_t rows() const { return product.size(); }
  [[nodiscard]] index_t cols() const { return joint_size; }

  [[nodiscard]] Real operator()(index_t i, index_t j) const {
    Real sum = x_part(product.x[i], j) + y_part(product.y[i], j);
    raise_to<Real>({&sum, 1}, exponent);
    return sum;
  }

  void fill(bool transposed, index_t i, Real* out) const {
    if (transposed) {
      for (index_t k = 0; k < rows(); ++k) out[k] = (*this)(k, i);
      return;
    }
    vector<Real>::Map(out, cols()) = x_part.line(product.x[i]) + y_part.line(product.y[i]);
    raise_to(std::span(out, cols()), exponent);
  }
};

/// Transport dependency in the variables' own units, for any re-pairing of the same sample.
template <class Real>
class dependency_problem {
 public:
  struct value {
    Real cost = 0;   ///< tau.
    Real bound = 0;  ///< The cost of moving y alone, which tau cannot exceed.
    solver_status status = solver_status::converged;
  };

  /// `alpha` is in the data's units, and zero asks for the one that equalises the two spreads.
  dependency_problem(const matrix<Real>& x, const matrix<Real>& y, const Real& alpha,
                     const Real& order, const Real& combination, index_t copies,
                     std::optional<index_t> max_iterations, progress_watch watch)
      : x_(x),
        y_(y),
        order_(order),
        combination_(combination),
        copies_(copies),
        max_iterations_(max_iterations),
        watch_(std::move(watch)) {
    using std::pow;
    const index_t n = x.rows();
    const index_t cells = x_.values.size() * y_.values.size();
    if (copies_ >= n || copies_ * n >= cells) copies_ = 0;
    constant_ = x_.values.size() == 1 || y_.values.size() == 1;
    if (!constant_) check_size(alpha == infinity<Real>(), n, cells);
    y_spread_ = y_.mean_distance(order, watch_);
    if (alpha > 0) {
      alpha_ = alpha * (x_.unit / y_.unit);
    } else if (!constant_) {
      alpha_ = pow(y_spread_ / x_.mean_distance(order, watch_), 1 / order);
    }
    conditional_ = alpha == infinity<Real>();
    if (constant_ || conditional_) return;
    const Real largest = pow(alpha_ + 1, (std::max)(order, combination));
    if (!is_finite(square(largest)) || !is_finite(1 / alpha_)) {
      reject(dependency_function, "alpha is out of range for this order and these units");
    }
    for (index_t j = 0; copies_ == 0 && j < x_.values.size(); ++j) {
      for (index_t k = 0; k < y_.values.size(); ++k) {
        product_.add(j, k, x_.values.counts[j] * y_.values.counts[k]);
      }
    }
  }

  [[nodiscard]] const std::vector<index_t>& y_labels() const { return y_.values.label; }
  [[nodiscard]] const Real& y_unit() const { return y_.unit; }
  [[nodiscard]] Real alpha() const { return alpha_ * (y_.unit / x_.unit); }

  /// For the sample in which row i has the y value numbered y_labels[i].
  [[nodiscard]] value operator()(const std::vector<index_t>& y_labels, random_engine& rng) const {
    if (constant_) return {0, y_spread_};
    const pair_atoms<Real> joint(x_.values.label, y_labels);
    if (conditional_) return conditional(joint);
    if (copies_ == 0) return transport(product_, joint, y_spread_);

    // Copy c pairs each x with the y that is c places later in a random cycle.
    using std::pow;
    const index_t n = std::ssize(y_labels);
    const std::vector<index_t> cycle = random_order(rng, n);
    std::vector<index_t> xs;
    std::vector<index_t> ys;
    Real bound = 0;
    for (index_t c = 1; c <= copies_; ++c) {
      for (index_t i = 0; i < n; ++i) {
        xs.push_back(x_.values.label[cycle[i]]);
        ys.push_back(y_labels[cycle[(i + c) % n]]);
        const auto& points = y_.values.points;
        bound += pow((points.row(ys.back()) - points.row(y_labels[cycle[i]])).norm(), order_);
      }
    }
    return transport(pair_atoms<Real>(xs, ys), joint, bound / Real(copies_ * n));
  }

 private:
  [[nodiscard]] transport_options solving() const {
    return {.max_iterations = max_iterations_, .progress = watch_.inner()};
  }

  /// Refuses problems that would run for many minutes.
  void check_size(bool conditional, index_t n, index_t cells) const {
    const auto atoms = static_cast<double>((std::min)(n, cells));
    if (conditional) {
      const auto groups = static_cast<double>(x_.values.size());
      const double rows = y_.values.points.cols() == 1 ? groups : atoms;
      if (rows * static_cast<double>(y_.values.size()) <= 1e10) return;
      reject(dependency_function, "x has ", groups, " distinct values and y has ", y_.values.size(),
             ", too many for an infinite alpha; bin them with round_to_grid");
    }
    const double arcs = atoms * static_cast<double>(copies_ == 0 ? cells : copies_ * n);
    const double limit = copies_ == 0 ? 1e9 : 1e10;
    if (arcs <= limit) return;
    reject(dependency_function, "the problem has ", arcs, " pairs of atoms, above the limit of ",
           limit, "; set copies to a small number, or bin the data with round_to_grid");
  }

  [[nodiscard]] value transport(const pair_atoms<Real>& product, const pair_atoms<Real>& joint,
                                const Real& bound) const {
    const pair_cost<Real> cost{product,
                               joint.size(),
                               {x_.values.points, joint.x, alpha_, combination_},
                               {y_.values.points, joint.y, Real(1), combination_},
                               order_ / combination_};
    const auto result = exact_transport(product.counts, joint.counts, cost, solving());
    return {result.cost, bound, result.status};
  }

  /// The limit of large alpha: the mean over x of W_p^p(law of y given x, law of y).
  [[nodiscard]] value conditional(const pair_atoms<Real>& joint) const {
    using std::pow;
    value total{0, y_spread_};
    if (joint.size() == x_.values.size()) return {y_spread_, y_spread_};  // y is a function of x.
    const matrix<Real>& points = y_.values.points;
    const empirical_measure<Real> marginal(vector<Real>(points.col(0)), y_.values.counts);
    for (index_t first = 0; first < joint.size();) {
      watch_.poll();
      const index_t group = joint.x[first];
      const index_t last =
          std::upper_bound(joint.x.begin(), joint.x.end(), group) - joint.x.begin();
      const matrix<Real> given =
          take_rows(points, {joint.y.begin() + first, joint.y.begin() + last});
      const vector<Real> counts = vector<Real>::Map(&joint.counts[first], last - first);
      const Real share = x_.values.counts[group] / Real(x_.values.label.size());
      if (points.cols() == 1) {
        const empirical_measure<Real> law(vector<Real>(given.col(0)), counts);
        total.cost += share * pow(wasserstein_distance(law, marginal, order_), order_);
      } else {
        const auto result = exact_transport(counts, y_.values.counts,
                                            power_cost<Real>(given, points, order_), solving());
        total.cost += share * result.cost;
        if (result.status != solver_status::converged) total.status = result.status;
      }
      first = last;
    }
    return total;
  }

  dependency_variable<Real> x_;
  dependency_variable<Real> y_;
  Real order_;
  Real combination_;
  index_t copies_;
  std::optional<index_t> max_iterations_;
  progress_watch watch_;
  Real alpha_ = 1;
  Real y_spread_ = 0;
  bool constant_ = false;
  bool conditional_ = false;
  pair_atoms<Real> product_;
};

}  // namespace monge::detail
