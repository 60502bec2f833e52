// The entropic barycentre of histograms, by iterated Bregman projections.
#pragma once

#include <monge/transport/affinity.hpp>
#include <monge/transport/barycenter_inputs.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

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

/// The map X -> log(exp(A)' exp(X)). It is one matrix product, after which only the entries that
/// came near underflow are recomputed in logarithms.
template <RealNumber Real>
class log_product {
 public:
  explicit log_product(matrix<Real> exponents)
      : exponents_(std::move(exponents)), peaks_(exponents_.colwise().maxCoeff()) {
    factors_ = exponents_.transpose().colwise() - peaks_;
    truncated_exp(as_span(factors_), affinity_depth<Real>());
  }

  [[nodiscard]] matrix<Real> operator()(const matrix<Real>& logarithms) const {
    using std::exp;
    const Real trusted = exp(Real(-0.8) * affinity_depth<Real>());
    matrix<Real> result(factors_.rows(), logarithms.cols());
    const vector<Real> largest = logarithms.colwise().maxCoeff();
    matrix<Real> scalings = logarithms.rowwise() - largest.transpose();
    truncated_exp(as_span(scalings), affinity_depth<Real>());
    const matrix<Real> sums = product(factors_, scalings);
    for (index_t k = 0; k < result.cols(); ++k) {
      result.col(k) = sums.col(k).array().log() + peaks_.array() + largest[k];
      for (index_t j = 0; j < result.rows(); ++j) {
        if (sums(j, k) > trusted) continue;
        array<Real> terms = exponents_.col(j) + logarithms.col(k);
        result(j, k) = log_sum_exp(terms);
      }
    }
    return result;
  }

 private:
  matrix<Real> exponents_, factors_;
  vector<Real> peaks_;
};

/// Successive over-relaxation of alternating projections. If plain steps shrink the error by rho,
/// steps longer by the factor w = 2 / (1 + sqrt(1 - rho)) shrink it by w - 1. A rate r seen under w
/// implies rho = (r + w - 1)^2 / (r w^2).
class over_relaxation {
 public:
  static constexpr int period = 6;

  /// Takes the error once in each `period` iterations.
  void observe(double error) {
    const double rate = std::pow(error / std::exchange(last_error_, error), 1.0 / period);
    if (error > 0.1 || !(rate < 1 && rate > std::pow(excess_, 0.65))) return;
    const double rho = square((rate + excess_) / (1 + excess_)) / rate;
    excess_ = std::min(0.95, 2 / (1 + std::sqrt(1 - rho)) - 1);
  }

  /// Lengthens each row of a step in logarithms. The overshoot stays below 0.1, so the dual
  /// objective still rises.
  template <class Real>
  [[nodiscard]] matrix<Real> lengthen(matrix<Real> step) const {
    const array<Real> longest = step.cwiseAbs().rowwise().maxCoeff();
    const array<Real> factors = 1 + Real(excess_) / (10 * longest).max(Real(1));
    step.array().colwise() *= factors;
    return step;
  }

 private:
  double excess_ = 0;  ///< w - 1.
  double last_error_ = 0;
};

}  // namespace detail

/// Minimises sum_k weight_k (<P_k, C> + epsilon sum P_k log P_k) over plans whose column sums are
/// the rows of `histograms` and whose row sums, the barycentre, agree. It is not debiased, so it is
/// blurred on the scale at which the cost reaches epsilon. `cost(i, j)` is finite and joins atom i
/// of the barycentre to bin j.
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
  const matrix<Work> histogram_masses = detail::read_histograms<Work>(name, histograms);
  const matrix<Work> log_masses = histogram_masses.array().log();
  matrix<Work> exponents = detail::finite_cost_matrix<Work>(name, cost, histograms.cols()) /
                           Work(-options.regularization);
  detail::check_all_finite(name, "cost / regularization", exponents);
  const detail::log_product<Work> to_atoms(exponents.transpose());
  const detail::log_product<Work> to_bins(std::move(exponents));

  // P_k = diag(u_k) K diag(v_k). Each v_k fits its histogram; then each u_k fits the weighted
  // geometric mean of the row sums, which keeps sum_k weight_k log u_k at zero.
  entropic_barycenter_result<Real> result{.status = solver_status::iteration_limit};
  detail::progress_meter meter(options.progress, "scaling", options.max_iterations);
  matrix<Work> log_u = matrix<Work>::Zero(cost.rows(), weights.size());
  matrix<Work> log_columns = to_bins(log_u);  // v_k is the histogram over exp(log_columns).
  vector<Work> masses;
  detail::over_relaxation relaxation;
  while (result.iterations < options.max_iterations) {
    if (!meter.advance())
      return {{}, detail::not_reached<Real>(), result.iterations, solver_status::cancelled};
    ++result.iterations;
    const matrix<Work> log_rows = log_u + to_atoms(log_masses - log_columns);
    const vector<Work> log_mean = log_rows * weights;
    log_u -= relaxation.lengthen<Work>(log_rows.colwise() - log_mean);
    const matrix<Work> column_step = to_bins(log_u) - log_columns;
    log_columns += relaxation.lengthen(column_step);
    const bool last = result.iterations == options.max_iterations;
    if (result.iterations % detail::over_relaxation::period != 0 && !last) continue;

    masses = (log_mean.array() - log_mean.maxCoeff()).exp();
    masses /= masses.sum();
    Work error = 0;
    for (index_t k = 0; k < weights.size(); ++k) {
      if (weights[k] == 0) continue;
      const detail::array<Work> columns = (log_masses.col(k) + column_step.col(k)).array().exp();
      error += weights[k] * ((log_rows.col(k).array().exp() - masses.array()).abs().sum() +
                             (columns - histogram_masses.col(k).array()).abs().sum());
    }
    relaxation.observe(static_cast<double>(error));
    result.marginal_error = static_cast<Real>(error);
    if (error <= Work(options.tolerance)) {
      result.status = solver_status::converged;
      break;
    }
  }
  result.masses = masses.template cast<Real>();
  return result;
}

}  // namespace monge
