// The network simplex method for the transport problem: where it starts, and when it ends.
#pragma once

#include <monge/transport/cooling.hpp>
#include <monge/transport/simplex_pricing.hpp>
#include <monge/transport/simplex_problem.hpp>
#include <monge/transport/spanning_tree.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

/// Each row starts at its best column under guessed potentials; a poor guess is replaced by the
/// potentials of a blurred or coarse problem. Artificial arcs then balance the columns, at a
/// penalty that begins on the scale of nearby arcs and grows until they are empty. No "big M" taken
/// from the largest cost ever enters the arithmetic.
///
/// The method ends when a pass over all arcs, under freshly computed potentials, finds nothing.
template <RealNumber Real>
class network_simplex {
 public:
  /// `guess` holds column potentials, or is empty. With `resume`, the masses are those of the last
  /// problem, which was solved, and its tree is the start.
  solver_status solve(const simplex_problem<Real>& problem, const simplex_context<Real>& context,
                      std::span<const Real> guess, bool resume) {
    pricing_.begin();
    guess_.assign(guess.begin(), guess.end());
    guess_.resize(problem.columns.points.size(), 0);
    guessed_ = !guess.empty();
    load(problem, context);
    if (!(resume && pricing_.reprice(guess_)) && !start_well()) return solver_status::infeasible;
    solver_status status = run(first_penalty(), context.rough ? effort::rough : effort::fast);
    if (context.rough) return status;

    // Potentials far larger than the costs in use leave those costs too few digits. A cautious
    // solution from zero keeps the potentials about as small as they can be. Where they must be
    // large, for a little mass to go a long way, it has placed the rest before they grow.
    while (status == solver_status::converged) {
      const Real size = mean_absolute_cost(), old_scale = tree().scale();
      if (old_scale <= 1e4 * size) break;
      std::fill(guess_.begin(), guess_.end(), Real(0));
      pricing_.start(guess_);
      status = run(size / 16, effort::cautious);
      if (tree().scale() >= old_scale / 16) break;
    }
    return status;
  }

  [[nodiscard]] const spanning_tree<Real>& tree() const { return pricing_.tree(); }
  [[nodiscard]] index_t pivots() const { return pricing_.pivots(); }

 private:
  enum class effort { rough, fast, cautious };

  // Measured on uniform, shifted, clustered, heavy-tailed, oblong and image problems; the speed
  // changes little within a factor of two of each.
  static constexpr int min_rows_to_coarsen = 100, min_columns_to_cool = 16;
  static constexpr int eager_doublings = 24;  ///< Of the penalty, without waiting for optimality.

  void load(const simplex_problem<Real>& problem, const simplex_context<Real>& context) {
    problem_ = &problem;
    context_ = &context;
    blur_ = 0;
    n_ = problem.rows.size();
    m_ = problem.columns.size();
    pricing_.load(problem, context);
  }

  /// Builds the first tree, but improves the guess: by cooling if the problem is small, and
  /// otherwise from a sample, if the guess leaves more imbalance than the sample's noise would.
  bool start_well() {
    const simplex_problem<Real>& problem = *problem_;
    if (!pricing_.start(guess_)) return false;
    const bool close = tree().unmet_mass() <= Real(0.5 * pricing_.aspect()) * problem.total;
    if (context_->search || (close && guessed_) || balanced()) return true;
    if constexpr (std::same_as<Real, double>) {
      const std::span<const Real* const> rows = pricing_.cached_rows();
      if (m_ >= min_columns_to_cool && !rows.empty()) {
        lift_potentials<Real>(rows, guess_);
        blur_ = cool_potentials<Real>(problem, rows, 6 * pricing_.typical_reach(guess_), guess_);
        return pricing_.start(guess_);
      }
    }
    if (close || n_ < min_rows_to_coarsen) return true;
    const simplex_problem<Real> coarse = problem.coarsened();
    load(coarse, *context_);
    guess_.assign(m_, 0);
    if (start_well()) {
      run(first_penalty(), effort::rough);
      extend_guess(problem);
    } else {
      guess_.assign(problem.columns.points.size(), 0);
    }
    load(problem, *context_);
    return pricing_.start(guess_);
  }

  /// Gives each column of `fine` the c-transform of the potentials of the rows just solved.
  void extend_guess(const simplex_problem<Real>& fine) {
    using std::abs;
    guess_.assign(fine.columns.points.size(), infinity<Real>());
    Eigen::Map<vector<Real>> guess(guess_.data(), std::ssize(guess_));
    Real largest = 0;
    for (int j = 0; j < m_; ++j) largest = std::max<Real>(largest, abs(tree().column_potential(j)));
    for (int i = 0; i < n_; ++i) {
      const Real* costs =
          (*context_->read)(problem_->rows.points[i], fine.columns.points, context_->buffer);
      guess = guess.array().min(vector<Real>::Map(costs, guess.size()).array() -
                                tree().row_potential(i));
    }
    // A column that no sampled row can reach at a sensible cost has nothing to go by.
    for (Real& value : guess_) {
      if (!(abs(value) / 1024 <= largest)) value = 0;
    }
  }

  /// A tiny problem is quickest with a penalty that suffices at once.
  [[nodiscard]] Real first_penalty() const {
    if (blur_ > 0) return 2 * blur_;
    const Real factor = pricing_.shortlisted() ? 0.5 : n_ < min_rows_to_coarsen ? 64 : 16;
    return factor * pricing_.typical_reach(guess_);
  }

  [[nodiscard]] Real mean_absolute_cost() const {
    using std::abs;
    const Real share = 1 / problem_->total;
    Real mean = 0;
    tree().for_each_arc([&](int, int, const Real& flow, const Real& cost) {
      mean += (flow > problem_->negligible_mass ? flow * share : Real(0)) * abs(cost);
    });
    return mean;
  }

  [[nodiscard]] bool balanced() const { return tree().unmet_mass() <= problem_->negligible_mass; }

  /// A small penalty keeps the trees small and the shortlist fresh, so it grows slowly for as long
  /// as each round halves the unmet mass. If that fails while a search still finds many arcs, it is
  /// the shortlist that holds the method back, not the penalty.
  [[nodiscard]] int penalty_doublings(bool halved, int found) const {
    if (halved && pricing_.shortlisted()) return 1;
    if (!context_->search) return 3;
    return found > n_ / 5 ? 0 : found > n_ / 50 ? 1 : 2;
  }

  solver_status run(Real penalty, effort care) {
    if (!balanced()) pricing_.tree().raise_penalty(penalty);
    pricing_.refresh();
    int found = n_;
    Real unmet = tree().unmet_mass();
    for (int doublings = care == effort::cautious ? eager_doublings : 0;;) {
      // Until the columns balance, much of what the shortlist would achieve is undone later.
      if (pricing_.shortlisted())
        pricing_.work_shortlist(found / (context_->search ? 50 : balanced() ? 100 : 15));
      const bool eager = doublings < eager_doublings && penalty > 0;
      found = pricing_.pass();
      if (pricing_.stopped()) return solver_status::iteration_limit;
      // A sample's potentials are noisy anyway, but those of gathered points are worth finishing.
      const bool nearly_done = found <= m_ / (context_->search ? 1000 : 10);
      if (care == effort::rough && nearly_done && (!eager || balanced())) break;
      if (balanced()) {
        if (found == 0) break;
      } else if (eager) {
        const Real before = std::exchange(unmet, tree().unmet_mass());
        const int more = penalty_doublings(2 * unmet <= before, found);
        doublings += more;
        if (more > 0) pricing_.tree().raise_penalty(penalty *= Real(1 << more));
      } else if (found == 0) {
        if (care == effort::rough) break;
        const Real step = context_->search && penalty > 0 ? penalty : pricing_.next_breakpoint();
        if (step == infinity<Real>()) return solver_status::infeasible;
        penalty = std::max<Real>({4 * penalty, step, (std::numeric_limits<Real>::min)()});
        pricing_.tree().raise_penalty(penalty);
      }
      pricing_.refresh();
    }
    return solver_status::converged;
  }

  const simplex_context<Real>* context_ = nullptr;
  const simplex_problem<Real>* problem_ = nullptr;
  int n_ = 0, m_ = 0;
  Real blur_ = 0;  ///< The likely error of a guess from `cool_potentials`, or else 0.
  bool guessed_ = false;
  std::vector<Real> guess_;
  simplex_pricing<Real> pricing_;
};

}  // namespace monge::detail
