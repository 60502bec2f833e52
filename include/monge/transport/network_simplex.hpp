// The network simplex method for the transport problem.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/transport/cloud_search.hpp>
#include <monge/transport/cooling.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/shortlist.hpp>
#include <monge/transport/simplex_problem.hpp>
#include <monge/transport/spanning_tree.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

template <RealNumber Real>
struct simplex_context {
  const line_reader<Real>* read = nullptr;
  Real* buffer = nullptr;  ///< Holds any row.
  /// Throws if the costs of a row, given by its place in the problem, are not valid.
  std::function<void(int row, const Real* costs)> validate{};
  index_t max_pivots = 0;
  progress_watch watch{};
  /// If set, it holds the columns' points, and stands in for passes over all costs. The guess is
  /// then taken as it is.
  cloud_search<Real>* search = nullptr;
  const cloud_geometry<Real>* geometry = nullptr;  ///< Of the rows and columns, with `search`.
  bool rough = false;  ///< Whether potentials near the optimum are enough.
};

/// Each row starts at its best column under guessed potentials; a poor guess is replaced by the
/// potentials of a blurred or coarse problem. Artificial arcs then balance the columns, at a
/// penalty that begins on the scale of nearby arcs and grows until they are empty. No "big M" taken
/// from the largest cost ever enters the arithmetic.
///
/// Small problems price whole rows. Large ones pivot on a shortlist, which each full pass over the
/// costs renews, or else a `cloud_search` from each row. The method ends when a full pass under
/// freshly computed potentials finds nothing.
template <RealNumber Real>
class network_simplex {
 public:
  /// `guess` holds column potentials, or is empty. With `resume`, the masses are those of the last
  /// problem, which was solved, and its tree is the start.
  solver_status solve(const simplex_problem<Real>& problem, const simplex_context<Real>& context,
                      std::span<const Real> guess, bool resume) {
    context_ = &context;
    pivots_ = 0;
    stopped_ = false;
    guess_.assign(guess.begin(), guess.end());
    guess_.resize(problem.columns.points.size(), 0);
    guessed_ = !guess.empty();
    validated_ = false;
    load(problem);
    if (!(resume && reprice()) && !start_well(problem)) return solver_status::infeasible;
    solver_status status = run(first_penalty(), context.rough ? effort::rough : effort::fast);

    // Potentials far larger than the costs in use leave those costs too few digits. A cautious
    // solution from zero keeps the potentials about as small as they can be.
    while (status == solver_status::converged && !context.rough) {
      const Real size = mean_absolute_cost(), old_scale = tree_.scale();
      if (old_scale <= 1e4 * size) break;
      std::fill(guess_.begin(), guess_.end(), Real(0));
      start();
      status = run(size / 16, effort::cautious);
      if (tree_.scale() >= old_scale / 16) break;
    }
    return status;
  }

  [[nodiscard]] const spanning_tree<Real>& tree() const { return tree_; }
  [[nodiscard]] index_t pivots() const { return pivots_; }

 private:
  enum class effort { rough, fast, cautious };

  // Measured on uniform, shifted, clustered, heavy-tailed, oblong and image problems; the speed
  // changes little within a factor of two of each.
  static constexpr index_t small_problem = 250000;  ///< Costs that stay in cache.
  static constexpr int min_rows_to_coarsen = 100, min_columns_to_cool = 16;
  static constexpr int eager_doublings = 24;  ///< Of the penalty, without waiting for optimality.

  void load(const simplex_problem<Real>& problem) {
    problem_ = &problem;
    blur_ = 0;
    n_ = problem.rows.size();
    m_ = problem.columns.size();
    const index_t size = index_t{n_} * m_;
    shortlisted_ = context_->search || size > (n_ < 4 * m_ ? small_problem : small_problem / 50);
    aspect_ = std::sqrt(std::min(1.0, double(m_) / n_));
    cached_rows_.clear();
    if (context_->search || size > small_problem) return;
    for (int i = 0; i < n_; ++i) {
      const Real* costs = read(i);
      if (costs == context_->buffer) {
        if (std::ssize(cache_) < size) cache_.resize(size);
        costs = std::copy_n(costs, m_, cache_.data() + index_t{i} * m_) - m_;
      }
      cached_rows_.push_back(costs);
    }
  }

  [[nodiscard]] const Real* read(int i) const {
    if (i < std::ssize(cached_rows_)) return cached_rows_[i];
    return (*context_->read)(problem_->rows.points[i], problem_->columns.points, context_->buffer);
  }

  /// How far above a row's best value its arcs still count as near. The more rows there are to a
  /// column, the fewer of them ever change column.
  [[nodiscard]] Real reach(const row_scan<Real>& scan) const {
    return Real(0.8 * aspect_) * scan.spread();
  }

  /// Shortlists a row under the guess, and returns its best column.
  int list(int row, const Real* costs) {
    const row_scan<Real> scan(costs, guess_.data(), m_);
    shortlist_.add(row, scan, scan.minimum() + reach(scan));
    return scan.best_column();
  }

  /// Calls `visit(row, scan)` with the best arcs of each row under the given prices.
  template <class Hint, class Visit>
  void search_rows(const Real* prices, Hint hint, Visit visit) {
    if constexpr (std::same_as<Real, double>) {
      context_->search->set_prices(prices);
      for (int i = 0; i < n_; ++i) {
        context_->watch.poll();
        visit(i, context_->search->scan(context_->geometry->x, i, hint(i), Real(aspect_)));
      }
    }
  }

  /// Builds the first tree from the guess. Returns false if a row has no allowed column.
  bool start() {
    tree_.reset(n_, problem_->columns.masses);
    shortlist_.clear();
    bool feasible = true;
    if (context_->search) {
      const auto as_last_row = [this](int i) { return i > 0 ? tree_.parent_column(i - 1) : 0; };
      search_rows(guess_.data(), as_last_row, [&](int i, const auto& scan) {
        const int lane = scan.best_lane();
        shortlist_.add(i, scan, scan.limit);
        tree_.attach(i, scan.column(lane), problem_->rows.masses[i], scan.cost(lane));
      });
      shortlist_.scatter();
    }
    for (int i = 0; i < n_ && !context_->search; ++i) {
      const Real* costs = read(i);
      if (!validated_) context_->validate(i, costs);
      const int j = shortlisted_ ? list(i, costs) : best_column(costs, guess_.data(), m_);
      feasible = feasible && costs[j] < infinity<Real>();
      tree_.attach(i, j, problem_->rows.masses[i], costs[j]);
    }
    tree_.close(guess_);
    validated_ = true;
    return feasible;
  }

  /// Keeps the tree but gives its arcs their new costs. Returns false if one is now forbidden.
  bool reprice() {
    shortlist_.clear();
    for (int i = 0; i < n_; ++i) {
      const Real* costs = read(i);
      context_->validate(i, costs);
      if (!tree_.reprice(i, costs)) return false;
      if (shortlisted_) list(i, costs);
    }
    validated_ = true;
    return true;
  }

  /// As `start`, but improves the guess: by cooling if the problem is small, and otherwise from a
  /// sample, if the guess leaves more imbalance than the sample's noise would.
  bool start_well(const simplex_problem<Real>& problem) {
    if (!start()) return false;
    const bool close = tree_.unmet_mass() <= Real(0.5 * aspect_) * problem.total;
    if (context_->search || (close && guessed_) || balanced()) return true;
    if constexpr (std::same_as<Real, double>) {
      if (m_ >= min_columns_to_cool && !cached_rows_.empty()) {
        lift_potentials<Real>(cached_rows_, guess_);
        blur_ = cool_potentials<Real>(problem, cached_rows_, 6 * typical_reach(), guess_);
        return start();
      }
    }
    if (close || n_ < min_rows_to_coarsen) return true;
    const simplex_problem<Real> coarse = problem.coarsened();
    load(coarse);
    guess_.assign(m_, 0);
    if (start_well(coarse)) {
      run(first_penalty(), effort::rough);
      extend_guess(problem);
    } else {
      guess_.assign(problem.columns.points.size(), 0);
    }
    load(problem);
    return start();
  }

  /// Gives each column of `fine` the c-transform of the potentials of the rows just solved.
  void extend_guess(const simplex_problem<Real>& fine) {
    using std::abs;
    guess_.assign(fine.columns.points.size(), infinity<Real>());
    Eigen::Map<vector<Real>> guess(guess_.data(), std::ssize(guess_));
    Real largest = 0;
    for (int j = 0; j < m_; ++j) largest = std::max<Real>(largest, abs(tree_.column_potential(j)));
    for (int i = 0; i < n_; ++i) {
      const Real* costs =
          (*context_->read)(problem_->rows.points[i], fine.columns.points, context_->buffer);
      guess = guess.array().min(vector<Real>::Map(costs, guess.size()).array() -
                                tree_.row_potential(i));
    }
    // A column that no sampled row can reach at a sensible cost has nothing to go by.
    for (Real& value : guess_) {
      if (!(abs(value) / 1024 <= largest)) value = 0;
    }
  }

  /// The median reach of a few rows.
  [[nodiscard]] Real typical_reach() const {
    std::array<Real, 9> reaches{};
    const int count = std::min<int>(reaches.size(), 1 + n_ / 12);
    for (int k = 0; k < count; ++k) {
      const auto i = static_cast<int>(index_t{2 * k + 1} * n_ / (2 * count));
      reaches[k] = reach(row_scan<Real>(read(i), guess_.data(), m_));
    }
    std::nth_element(reaches.begin(), reaches.begin() + count / 2, reaches.begin() + count);
    return std::min<Real>(reaches[count / 2], (std::numeric_limits<Real>::max)() / 1e12);
  }

  /// A tiny problem is quickest with a penalty that suffices at once.
  [[nodiscard]] Real first_penalty() const {
    if (blur_ > 0) return 2 * blur_;
    const Real factor = shortlisted_ ? 0.5 : n_ < min_rows_to_coarsen ? 64 : 16;
    return factor * typical_reach();
  }

  [[nodiscard]] Real mean_absolute_cost() const {
    using std::abs;
    const Real share = 1 / problem_->total;
    Real mean = 0;
    tree_.for_each_arc([&](int, int, const Real& flow, const Real& cost) {
      mean += (flow > problem_->negligible_mass ? flow * share : Real(0)) * abs(cost);
    });
    return mean;
  }

  [[nodiscard]] bool balanced() const { return tree_.unmet_mass() <= problem_->negligible_mass; }

  void refresh() {
    tree_.refresh(problem_->columns.masses, problem_->total);
    if (!is_finite(tree_.scale())) {
      reject("exact_transport", "cost has entries so large that their sums overflow");
    }
    refreshed_at_ = pivots_;
  }

  void pivot(int row, int column, const Real& cost) {
    stopped_ = pivots_ == context_->max_pivots;
    if (stopped_) return;
    tree_.pivot(row, column, cost);
    constexpr index_t period = 256;
    if (++pivots_ % period == 0) context_->watch.advance(period);
  }

  /// A small penalty keeps the trees small and the shortlist fresh, so it grows slowly for as long
  /// as each round halves the unmet mass. If that fails while a search still finds many arcs, it is
  /// the shortlist that holds the method back, not the penalty.
  [[nodiscard]] int penalty_doublings(bool halved, int found) const {
    if (halved && shortlisted_) return 1;
    if (!context_->search) return 3;
    return found > n_ / 5 ? 0 : found > n_ / 50 ? 1 : 2;
  }

  solver_status run(Real penalty, effort care) {
    if (!balanced()) tree_.raise_penalty(penalty);
    refresh();
    int found = n_;
    Real unmet = tree_.unmet_mass();
    for (int doublings = care == effort::cautious ? eager_doublings : 0;;) {
      // Until the columns balance, much of what the shortlist would achieve is undone later.
      if (shortlisted_) work_shortlist(found / (context_->search ? 50 : balanced() ? 100 : 15));
      const bool eager = doublings < eager_doublings && penalty > 0;
      found = context_->search ? searched_pass() : shortlisted_ ? full_pass() : price_rows();
      if (stopped_) return solver_status::iteration_limit;
      // A sample's potentials are noisy anyway, but those of gathered points are worth finishing.
      const bool nearly_done = found <= m_ / (context_->search ? 1000 : 10);
      if (care == effort::rough && nearly_done && (!eager || balanced())) break;
      if (balanced()) {
        if (found == 0) break;
      } else if (eager) {
        const Real before = std::exchange(unmet, tree_.unmet_mass());
        const int more = penalty_doublings(2 * unmet <= before, found);
        doublings += more;
        if (more > 0) tree_.raise_penalty(penalty *= Real(1 << more));
      } else if (found == 0) {
        if (care == effort::rough) break;
        const Real step = context_->search && penalty > 0 ? penalty : next_breakpoint();
        if (step == infinity<Real>()) return solver_status::infeasible;
        penalty = std::max<Real>({4 * penalty, step, (std::numeric_limits<Real>::min)()});
        tree_.raise_penalty(penalty);
      }
      refresh();
    }
    return solver_status::converged;
  }

  /// Passes once over the shortlist, and returns the number of arcs entered.
  int sweep() {
    return shortlist_.sweep(tree_, static_cast<int>((context_->search ? 0.5 : 3) * std::sqrt(m_)),
                            [this](int i, int j, const Real& cost) { pivot(i, j, cost); });
  }

  /// Pivots on the shortlist until a sweep finds no more than `enough` arcs.
  void work_shortlist(int enough) {
    while (sweep() > enough && !stopped_) {
      if (pivots_ - refreshed_at_ > m_) refresh();
    }
    if (pivots_ > refreshed_at_) refresh();
  }

  /// Renews the shortlist and enters the best arc of each row if it is profitable. Returns how many
  /// were.
  int full_pass() {
    int found = 0;
    shortlist_.clear();
    const int stride = scattering_stride(n_);
    for (int left = n_, i = 0; left-- > 0; i = scattered_next(i, stride, n_)) {
      const Real* costs = read(i);
      const row_scan<Real> scan(costs, tree_.prices(), m_);
      const Real threshold = tree_.threshold(i);
      shortlist_.add(i, scan, std::max<Real>(threshold, scan.minimum() + reach(scan)));
      if (!(scan.minimum() < threshold)) continue;
      const int j = scan.best_column();
      pivot(i, j, costs[j]);
      ++found;
    }
    return found;
  }

  /// The same through the search, whose prices must stay as they are until it ends. A row that can
  /// still gain keeps its earlier arcs too: prices that have overshot make it list only distant
  /// columns, and without its neighbours they would swing back as far.
  int searched_pass() {
    std::vector<index_t> gaining;
    const shortlist<Real> earlier = std::exchange(shortlist_, {});
    const auto present = [this](int i) { return tree_.parent_column(i); };
    search_rows(tree_.prices(), present, [&](int i, const auto& scan) {
      const Real threshold = tree_.threshold(i);
      const bool profitable = scan.minimum < threshold;
      shortlist_.add(i, scan, std::max(threshold, scan.limit), profitable ? 1 : 2);
      if (profitable) gaining.push_back(i);
    });
    if (gaining.empty()) return 0;
    search_columns(gaining);
    std::vector<bool> gains(n_);
    for (const index_t i : gaining) gains[i] = true;
    shortlist_.add(earlier, gains);
    shortlist_.scatter();
    return sweep() > 0 ? static_cast<int>(gaining.size()) : 0;
  }

  /// Lists each column's most profitable arc from the given rows. A heavy row may have to serve
  /// hundreds of light columns, which its own list would offer only a few at a time.
  void search_columns(const std::vector<index_t>& rows) {
    if constexpr (std::same_as<Real, double>) {
      const cloud_geometry<Real>& geometry = *context_->geometry;
      std::vector<Real> thresholds(rows.size());
      for (std::size_t k = 0; k < rows.size(); ++k)
        thresholds[k] = tree_.threshold(static_cast<int>(rows[k]));
      cloud_search<Real> search(take_rows(geometry.x, rows), geometry.order, geometry.scale);
      search.set_prices(thresholds.data());
      for (int j = 0; j < m_; ++j) {
        context_->watch.poll();
        const cloud_scan<Real> scan = search.scan_below(geometry.y, j, tree_.prices()[j]);
        if (!(scan.minimum < tree_.prices()[j])) continue;
        shortlist_.add(static_cast<int>(rows[scan.best_column()]), j, scan.cost(scan.best_lane()));
      }
    }
  }

  /// Enters the best arc of every few rows, for six rounds or until a whole round has none.
  /// Returns the number entered.
  int price_rows() {
    const int block = m_ < 100 ? 5 : 3, stride = scattering_stride(n_);
    const Eigen::Map<const vector<Real>> prices(tree_.prices(), m_);
    int found = 0;
    for (int i = 0, seen = 0, idle = 0; idle < n_ && seen < 6 * n_; seen += block) {
      Real best = 0;
      int row = 0;
      for (int k = 0; k < block; ++k, i = scattered_next(i, stride, n_)) {
        const Real least = (vector<Real>::Map(cached_rows_[i], m_) - prices).minCoeff();
        keep_least<Real>(best, row, least - tree_.threshold(i), i);
      }
      idle += block;
      if (!(best < 0)) continue;
      const int j = best_column(cached_rows_[row], prices.data(), m_);
      pivot(row, j, cached_rows_[row][j]);
      ++found;
      idle = 0;
    }
    return found;
  }

  /// The rise in penalty that makes some arc into the columns below a deficit profitable. If it is
  /// infinite, those columns already have all the supply that can reach them.
  Real next_breakpoint() {
    guess_.assign(m_, -infinity<Real>());
    tree_.for_each_short_column([&](int j) { guess_[j] = tree_.prices()[j]; });
    Real step = infinity<Real>();
    for (int i = 0; i < n_; ++i) {
      if (guess_[tree_.parent_column(i)] > -infinity<Real>()) continue;
      const Real least = row_scan<Real>(read(i), guess_.data(), m_).minimum();
      step = std::min<Real>(step, least - tree_.threshold(i));
    }
    return step;
  }

  const simplex_context<Real>* context_ = nullptr;
  const simplex_problem<Real>* problem_ = nullptr;
  int n_ = 0, m_ = 0;
  double aspect_ = 1;
  Real blur_ = 0;  ///< The likely error of a guess from `cool_potentials`, or else 0.
  bool shortlisted_ = false, guessed_ = false, validated_ = false, stopped_ = false;
  index_t pivots_ = 0, refreshed_at_ = 0;
  spanning_tree<Real> tree_;
  shortlist<Real> shortlist_;
  std::vector<Real> guess_, cache_;
  std::vector<const Real*> cached_rows_;
};

}  // namespace monge::detail
