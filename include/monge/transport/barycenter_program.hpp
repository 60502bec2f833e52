// The linear programme of a barycentre with fixed support:
//   minimise sum_k <P_k, C_k> over P_k >= 0 with column sums b_k and common row sums q.
// Its dual is to maximise sum_k b_k.g_k with S_k = C_k - f_k 1' - 1 g_k' >= 0 and sum_k f_k = 0.
#pragma once

#include <monge/transport/exact.hpp>

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace monge::detail {

/// One input: positive masses b of total 1, and its weighted costs with one row for each atom.
template <class Real>
struct barycenter_input {
  vector<Real> masses;
  matrix<Real> cost;
};

template <class Real>
struct barycenter_masses {
  vector<Real> masses;
  Real lower_bound = 0;  ///< On the objective.
  index_t iterations = 0;
};

/// With one or two inputs, each pair of their points meets at its cheapest atom, and what remains
/// is one transport problem.
template <class Real>
[[nodiscard]] barycenter_masses<Real> meeting_masses(const barycenter_input<Real>& first,
                                                     const barycenter_input<Real>& second,
                                                     transport_solver<Real>& solver,
                                                     const progress_watch& watch) {
  matrix<Real> cost(first.cost.cols(), second.cost.cols());
  for (index_t j = 0; j < cost.cols(); ++j) {
    watch.poll();
    for (index_t i = 0; i < cost.rows(); ++i) {
      cost(i, j) = (first.cost.col(i) + second.cost.col(j)).minCoeff();
    }
  }
  const transport_result<Real>& transport =
      solver.solve(first.masses, second.masses, cost, {.progress = watch.inner()});
  vector<Real> masses = vector<Real>::Zero(first.cost.rows());
  for (const auto& entry : transport.plan) {
    index_t atom = 0;
    (first.cost.col(entry.source) + second.cost.col(entry.target)).minCoeff(&atom);
    masses[atom] += entry.mass;
  }
  return {masses, transport.cost, 1};
}

/// Mehrotra's predictor-corrector interior-point method. With D = P / S, eliminating P_k and g_k
/// from Newton's equations leaves L_k df_k = q - h_k, where L_k is the graph Laplacian of
/// D diag(D'1)^-1 D'. Then sum_k df_k = 0 determines q. For m atoms, an iteration costs
/// O(m^2 (m + n_k)) for each input.
///
/// A proximal term, `damping`, bounds D so that the Laplacians stay invertible near the optimum. It
/// lets the slack drift from its true value, and the next step takes the drift back.
template <RealNumber Real>
class barycenter_interior_point {
 public:
  barycenter_interior_point(const std::vector<barycenter_input<Real>>& inputs,
                            const progress_watch& watch)
      : inputs_(inputs), watch_(watch), atoms_(inputs.front().cost.rows()), blocks_(inputs.size()) {
    Real spread = 0;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const matrix<Real>& cost = inputs[k].cost;
      block& part = blocks_[k];
      part.slack = cost.rowwise() - cost.colwise().minCoeff();
      part.plan = inputs[k].masses.transpose().replicate(atoms_, 1) / Real(atoms_);
      part.f.setZero(atoms_);
      spread += (part.slack * part.plan).sum() / Real(inputs.size());
    }
    for (block& part : blocks_) {
      part.slack += spread;
      part.drift.setZero(atoms_, part.plan.cols());
    }
  }

  /// Stops when the duality gap is below `tolerance` times the objective, or rounding stalls it.
  barycenter_masses<Real> solve(const Real& tolerance, index_t max_iterations) {
    using std::abs;
    barycenter_masses<Real> best{vector<Real>::Constant(atoms_, 1 / Real(atoms_)), lower_bound(),
                                 0};
    const Real first_bound = best.lower_bound;
    const Real smallest_gap = 16 * epsilon<Real>() * complementarity(0, 0);
    for (int waited = 0; best.iterations < max_iterations;) {
      // Once the products P S are small enough they are held there, while the drift dies away.
      const Real gap = complementarity(0, 0);
      const Real goal = std::max<Real>(tolerance * abs(best.lower_bound), smallest_gap);
      if (gap <= goal && (objective() - best.lower_bound <= 4 * goal || ++waited > 30)) break;
      const Real cost_scale = (best.lower_bound - first_bound + gap) / Real(blocks_.size());
      if (!factorize(best.masses, Real(1e-5) * cost_scale)) break;
      find_direction(0, false, best.masses);
      const Real shrinkage = complementarity(step_length(&block::plan, &block::plan_step, 1),
                                             step_length(&block::slack, &block::slack_step, 1)) /
                             gap;
      const Real next_gap = std::max<Real>(shrinkage * shrinkage * gap, goal / 2);
      find_direction(next_gap / Real(atoms_ * std::ssize(blocks_)), true, best.masses);
      const Real primal = step_length(&block::plan, &block::plan_step, Real(0.95));
      const Real dual = step_length(&block::slack, &block::slack_step, Real(0.95));
      if (!is_finite(complementarity(primal, dual))) break;
      for (block& part : blocks_) {
        part.plan += primal * part.plan_step;
        part.slack += dual * part.slack_step;
        part.f += dual * part.f_step;
        part.drift -= dual * (part.drift + part.plan_step.rowwise() * part.damping);
      }
      best.masses = blocks_.front().plan.rowwise().sum();
      best.lower_bound = std::max(best.lower_bound, lower_bound());
      ++best.iterations;
      watch_.advance();
    }
    return best;
  }

 private:
  using table = Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic>;

  struct block {
    table plan, slack, plan_step, slack_step;
    table drift;  ///< The true slack less `slack`.
    Eigen::Array<Real, 1, Eigen::Dynamic> damping;
    matrix<Real> ratio;    ///< D.
    matrix<Real> inverse;  ///< Of L, with one atom tied to the ground.
    vector<Real> f, f_step, column_weight, g_step, h;
  };

  [[nodiscard]] Real objective() const {
    Real sum = 0;
    for (std::size_t k = 0; k < blocks_.size(); ++k) {
      sum += (blocks_[k].plan * inputs_[k].cost.array()).sum();
    }
    return sum;
  }

  /// The dual value at f and its c-transform, valid whatever the rounding in the steps.
  [[nodiscard]] Real lower_bound() const {
    Real bound = 0;
    vector<Real> total = vector<Real>::Zero(atoms_);
    for (std::size_t k = 0; k < blocks_.size(); ++k) {
      total += blocks_[k].f;
      bound +=
          (inputs_[k].cost.colwise() - blocks_[k].f).colwise().minCoeff().dot(inputs_[k].masses);
    }
    return bound + total.minCoeff();
  }

  [[nodiscard]] Real complementarity(const Real& primal, const Real& dual) const {
    Real sum = 0;
    for (const block& part : blocks_) {
      sum += primal == 0 && dual == 0
                 ? (part.plan * part.slack).sum()
                 : ((part.plan + primal * part.plan_step) * (part.slack + dual * part.slack_step))
                       .sum();
    }
    return sum;
  }

  /// At most 1, and at most `share` of the way to the boundary.
  [[nodiscard]] Real step_length(table block::*value, table block::*step, const Real& share) const {
    Real steepest = share;
    for (const block& part : blocks_) {
      steepest = std::max<Real>(steepest, -(part.*step / part.*value).minCoeff());
    }
    return share / steepest;
  }

  bool factorize(const vector<Real>& masses, const Real& damping) {
    index_t ground = 0;
    masses.maxCoeff(&ground);
    const Real lift = 1 + 8 * epsilon<Real>();
    matrix<Real> total = matrix<Real>::Zero(atoms_, atoms_), laplacian;
    for (std::size_t k = 0; k < blocks_.size(); ++k) {
      block& part = blocks_[k];
      part.damping = damping / inputs_[k].masses.array().transpose();
      part.ratio = part.plan / (part.slack + part.plan.rowwise() * part.damping);
      part.column_weight = part.ratio.colwise().sum().cwiseInverse();
      watch_.poll();
      laplacian =
          -column_gram(part.column_weight.cwiseSqrt().asDiagonal() * part.ratio.transpose());
      // Summing the other entries gives the diagonal without cancellation.
      laplacian.diagonal().setZero();
      laplacian.diagonal() = -lift * laplacian.colwise().sum().eval();
      laplacian(ground, ground) += part.ratio.row(ground).sum();
      if (factor_.compute(laplacian).info() != Eigen::Success) return false;
      watch_.poll();
      part.inverse.setIdentity(atoms_, atoms_);
      factor_.solveInPlace(part.inverse);
      total += part.inverse;
    }
    total.diagonal() *= lift;
    return factor_.compute(total).info() == Eigen::Success;
  }

  /// Aims at P_ij S_ij = `target` / n_k, less the last direction's product if `corrected`.
  void find_direction(const Real& target, bool corrected, vector<Real> q) {
    for (block& part : blocks_) {
      if (!corrected) part.plan_step = part.slack_step = table::Zero(atoms_, part.plan.cols());
      const Real aim = target / Real(part.plan.cols());
      part.plan_step = part.ratio.array() * ((aim - part.plan_step * part.slack_step) / part.plan -
                                             part.slack - part.drift);
      part.slack_step = part.drift;
      part.f_step.setZero(atoms_);
    }
    // The Laplacians become very ill-conditioned, so further passes remove what rounding leaves.
    for (int pass = 0; pass < (corrected ? 4 : 1); ++pass) restore_constraints(q);
    for (block& part : blocks_) part.slack_step += part.plan_step.rowwise() * part.damping;
  }

  /// Changes the step, and q, so that the linear constraints hold at the end of it.
  void restore_constraints(vector<Real>& q) {
    matrix<Real> q_step = matrix<Real>::Zero(atoms_, 1);
    for (std::size_t k = 0; k < blocks_.size(); ++k) {
      block& part = blocks_[k];
      watch_.poll();
      const table plan = part.plan + part.plan_step;
      part.g_step = (inputs_[k].masses - plan.colwise().sum().matrix().transpose())
                        .cwiseProduct(part.column_weight);
      part.h = plan.rowwise().sum().matrix() + part.ratio * part.g_step - q;
      q_step += part.inverse * part.h - part.f - part.f_step;
    }
    factor_.solveInPlace(q_step);
    q += q_step;
    for (block& part : blocks_) {
      work_ = part.inverse * (q_step - part.h);
      part.f_step += work_;
      part.g_step -= part.column_weight.cwiseProduct(part.ratio.transpose() * work_);
      const table rise = work_.replicate(1, part.plan.cols()).rowwise() + part.g_step.transpose();
      part.slack_step -= rise;
      part.plan_step += part.ratio.array() * rise;
    }
  }

  const std::vector<barycenter_input<Real>>& inputs_;
  const progress_watch& watch_;
  index_t atoms_;
  std::vector<block> blocks_;
  Eigen::LLT<matrix<Real>> factor_;
  vector<Real> work_;
};

/// Refuses a programme that would take hours, or whose tables pass `max_dense_entries`. `sizes` are
/// the numbers of points with mass in the inputs that have weight.
inline void check_program_size(std::string_view function, index_t atoms,
                               const std::vector<index_t>& sizes) {
  constexpr std::string_view remedy = "use entropic_barycenter";
  const index_t count = std::ssize(sizes);
  const index_t points = std::accumulate(sizes.begin(), sizes.end(), index_t{0});
  if (count > 2 && atoms > 5000) {
    reject(function, "the support has ", atoms,
           " atoms, above the limit of 5000 for three or more inputs; ", remedy);
  }
  // The interior-point method keeps seven tables and an inverse for each input.
  check_dense(function, "the support and the inputs", atoms,
              count > 2 ? 7 * points + count * atoms : 2 * points, remedy);
  if (count == 2) check_dense(function, "the two inputs", sizes[0], sizes[1], remedy);
}

/// Solves the programme to a relative duality gap of about `tolerance`.
template <class Real>
[[nodiscard]] barycenter_masses<Real> optimal_masses(
    const std::vector<barycenter_input<Real>>& inputs, const Real& tolerance,
    index_t max_iterations, transport_solver<Real>& solver, const progress_watch& watch) {
  if (inputs.size() == 1) {
    const index_t atoms = inputs.front().cost.rows();
    return meeting_masses(inputs[0], {vector<Real>::Ones(1), matrix<Real>::Zero(atoms, 1)}, solver,
                          watch);
  }
  if (inputs.size() == 2) return meeting_masses(inputs[0], inputs[1], solver, watch);
  return barycenter_interior_point<Real>(inputs, watch).solve(tolerance, max_iterations);
}

}  // namespace monge::detail
