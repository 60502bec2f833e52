// The entropic barycentre of histograms, by accelerated Bregman projections.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/transport/barycenter_inputs.hpp>
#include <monge/transport/log_kernel.hpp>
#include <monge/transport/quasi_newton.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace monge {

template <RealNumber Real = double>
struct entropic_barycenter_options {
  double regularization = 0;    ///< epsilon, in the units of the cost. It must be given.
  weight_list<Real> weights{};  ///< Of the inputs, normalised to total 1. Equal by default.
  double tolerance = 1e-9;      ///< The marginal error at which to stop.
  index_t max_iterations = 50000;
  progress_callback progress{};
};

template <RealNumber Real>
struct entropic_barycenter_result {
  vector<Real> masses{};
  Real marginal_error = 0;  ///< Weighted mean L1 error of the plans' marginals.
  index_t iterations = 0;
  solver_status status = solver_status::unchecked;
};

namespace detail {

/// The plans are P_k = diag(u_k) K diag(v_k), where v_k makes the column sums the histogram b_k.
/// Their row sums agree where the x_k = log u_k, whose weighted mean is zero, maximise the concave
/// function -sum_k weight_k b_k.log(K' u_k). A Bregman projection is an ascent of it, which takes
/// the row sums to their geometric mean. Quasi-Newton corrections save most of those projections.
template <RealNumber Real>
class barycenter_ascent {
 public:
  /// `histograms` are columns, and the `weights` are positive. The arguments must outlive the
  /// object.
  barycenter_ascent(const log_kernel<Real>& to_atoms, const log_kernel<Real>& to_bins,
                    const matrix<Real>& histograms, const vector<Real>& weights,
                    const progress_watch& watch)
      : to_atoms_(to_atoms),
        to_bins_(to_bins),
        weights_(weights),
        watch_(watch),
        log_masses_(histograms.array().log()),
        shares_(histograms * weights.asDiagonal()) {}

  [[nodiscard]] entropic_barycenter_result<Real> solve(index_t atoms, const Real& tolerance,
                                                       index_t max_iterations) {
    const index_t count = weights_.size();
    iterate at = evaluate(vector<Real>::Zero(atoms * count)), trial;
    const auto slope = [&](const vector<Real>& step) { return at.gradient.dot(step); };
    const auto attempt = [&](const vector<Real>& step) {
      trial = evaluate(at.x + step);
      const Real rounding = epsilon<Real>() * (1 + (shares_ * at.log_columns.abs()).sum());
      return gains_enough<Real>(slope(step), trial.gradient.dot(step), rounding, [&]() -> Real {
        return (shares_ * (at.log_columns - trial.log_columns)).sum();
      });
    };
    const auto exhausted = [&] { return iterations_ >= max_iterations; };
    secant_history<Real> history(at.x.size(), 8);
    while (!(at.error <= tolerance)) {
      const matrix<Real> inner = at.masses * weights_.transpose();
      vector<Real> step = history.step(at.correction, array<Real>::Map(inner.data(), inner.size()));
      if (!history.empty()) restrain(matrix<Real>::Map(step.data(), atoms, count), at.correction);
      if (!search_line<Real>(step, at.correction, history, slope, attempt, exhausted)) break;
      history.record(step, at.correction - trial.correction);
      std::swap(at, trial);
    }
    return {at.masses, at.error, iterations_,
            at.error <= tolerance ? solver_status::converged : solver_status::iteration_limit};
  }

 private:
  using table = Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

  /// The vectors of all inputs stand one after another.
  struct iterate {
    vector<Real> x{}, gradient{};
    vector<Real> correction{};  ///< The Bregman projection's step.
    table log_columns{};        ///< log(K' u_k).
    vector<Real> masses{};      ///< The geometric mean of the row sums, normalised.
    Real error = 0;
  };

  [[nodiscard]] iterate evaluate(vector<Real> x) {
    watch_.advance();
    ++iterations_;
    const index_t count = weights_.size(), atoms = x.size() / count;
    matrix<Real> log_rows = matrix<Real>::Map(x.data(), atoms, count);
    iterate point{.x = std::move(x), .log_columns = to_bins_(log_rows)};
    log_rows += to_atoms_(log_masses_ - point.log_columns);
    const array<Real> log_mean = log_rows * weights_;
    point.masses = log_mean - log_mean.maxCoeff();
    truncated_exp(as_span(point.masses), affinity_depth<Real>());
    point.masses /= point.masses.sum();
    point.correction.resize(atoms * count);
    point.gradient.resize(atoms * count);
    for (index_t k = 0; k < count; ++k) {
      point.correction.segment(k * atoms, atoms) = log_mean - log_rows.col(k).array();
      truncated_exp(std::span(log_rows.col(k).data(), atoms), affinity_depth<Real>());
      point.gradient.segment(k * atoms, atoms) = weights_[k] * (point.masses - log_rows.col(k));
    }
    point.error = point.gradient.template lpNorm<1>();
    return point;
  }

  /// Keeps a step's weighted mean at zero, from which the recursion would amplify any rounding.
  /// Curvature also tells little about atoms that have hardly any mass, so no atom's step may be
  /// longer than its correction by more than 10.
  void restrain(Eigen::Ref<matrix<Real>> step, const vector<Real>& correction) const {
    const vector<Real> mean = step * weights_;
    step.colwise() -= mean;
    const array<Real> allowed =
        10 + table::Map(correction.data(), step.rows(), step.cols()).abs().rowwise().maxCoeff();
    const array<Real> longest = step.cwiseAbs().rowwise().maxCoeff();
    const array<Real> factors = allowed / longest.max(allowed);
    step.array().colwise() *= factors;
  }

  const log_kernel<Real>&to_atoms_, &to_bins_;
  const vector<Real>& weights_;
  const progress_watch& watch_;
  table log_masses_;
  table shares_;  ///< Each histogram times its weight.
  index_t iterations_ = 0;
};

/// The kernels exp(-C / epsilon) that take bins to atoms, and atoms to bins.
template <class Real, SizedCost Cost>
[[nodiscard]] std::pair<log_kernel<Real>, log_kernel<Real>> barycenter_kernels(
    std::string_view function, const Cost& cost, index_t bins, const Real& regularization) {
  if (const auto grids = find_grids<Real>(cost); grids && cost.cols() == bins) {
    check_finite(function, "cost / regularization", grids->largest_cost() / regularization);
    return {grids->to_sources(regularization), grids->to_targets(regularization)};
  }
  // Each kernel holds its exponents and its entries.
  check_dense(function, "cost", cost.rows(), cost.cols(),
              "a power_cost of order 2 between grids needs none", max_dense_entries / 4);
  matrix<Real> exponents = finite_cost_matrix<Real>(function, cost, bins);
  exponents /= -regularization;
  check_all_finite(function, "cost / regularization", exponents);
  log_kernel<Real> to_atoms(exponents.transpose());
  return {std::move(to_atoms), log_kernel<Real>(std::move(exponents))};
}

}  // namespace detail

/// Minimises sum_k weight_k (<P_k, C> + epsilon sum P_k log P_k) over plans whose column sums are
/// the rows of `histograms` and whose row sums, the barycentre, agree. It is not debiased, so it is
/// blurred on the scale at which the cost reaches epsilon. `cost(i, j)` is finite and joins atom i
/// of the barycentre to bin j.
///
/// For m atoms and n bins, an iteration costs O(m n) for each input, and more than 125 million
/// pairs are refused. For images, give a `power_cost` of order 2 between the pixels: on a grid of
/// side s, an iteration then costs O(n s) for each input, and memory is O(n). Throws
/// std::invalid_argument for a negative mass, an empty histogram, or sizes that do not agree.
template <class Histograms, SizedCost Cost, RealNumber Real = cost_scalar_t<Cost>>
[[nodiscard]] entropic_barycenter_result<Real> entropic_barycenter(
    const Eigen::MatrixBase<Histograms>& histograms, const Cost& cost,
    const entropic_barycenter_options<std::type_identity_t<Real>>& options) {
  using Work = accumulator_t<Real>;
  constexpr std::string_view name = "entropic_barycenter";
  detail::check_positive(name, "regularization", options.regularization);
  detail::check_positive(name, "tolerance", options.tolerance);
  detail::check_positive(name, "max_iterations", options.max_iterations);
  const vector<Work> weights =
      detail::input_weights<Work>(name, histograms.rows(), options.weights.values());
  const matrix<Work> masses = detail::read_histograms<Work>(name, histograms);
  const auto kernels =
      detail::barycenter_kernels(name, cost, histograms.cols(), Work(options.regularization));
  const std::vector<index_t> kept = detail::positive_places(weights);
  const matrix<Work> inputs = masses(Eigen::indexing::all, detail::as_span(kept));
  const vector<Work> shares = detail::take_rows(weights, kept);

  const detail::progress_watch watch(options.progress, "scaling", options.max_iterations);
  entropic_barycenter_result<Work> found{.marginal_error = detail::not_reached<Work>(),
                                         .status = solver_status::cancelled};
  static_cast<void>(watch.completes([&] {
    found = detail::barycenter_ascent<Work>(kernels.first, kernels.second, inputs, shares, watch)
                .solve(cost.rows(), Work(options.tolerance), options.max_iterations);
  }));
  return {found.masses.template cast<Real>(), static_cast<Real>(found.marginal_error),
          found.iterations, found.status};
}

}  // namespace monge
