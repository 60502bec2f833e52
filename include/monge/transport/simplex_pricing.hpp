// The pivots of the network simplex method, and the search for the arcs that they enter.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/transport/cloud_search.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/shortlist.hpp>
#include <monge/transport/simplex_problem.hpp>
#include <monge/transport/spanning_tree.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

template <RealNumber Real>
struct simplex_context {
  const line_reader<Real>* read = nullptr;
  Real* buffer = nullptr;  ///< Holds any row.
  /// Throws if the costs of a row, given by its place in the problem, are not valid. Empty if
  /// all are known to be.
  std::function<void(int row, const Real* costs)> validate{};
  index_t max_pivots = 0;
  progress_watch watch{};
  /// If set, it holds the columns' points, and stands in for passes over all costs. The guess is
  /// then taken as it is.
  cloud_search<Real>* search = nullptr;
  const cloud_geometry<Real>* geometry = nullptr;  ///< Of the rows and columns, with `search`.
  bool rough = false;  ///< Whether potentials near the optimum are enough.
};

/// A spanning tree, improved by entering arcs of negative reduced cost C_ij - u_i - v_j. Small
/// problems price whole rows. Large ones pivot on a shortlist, which each full pass over the costs
/// renews, or else a `cloud_search` from each row.
template <RealNumber Real>
class simplex_pricing {
 public:
  /// Begins to count pivots, for costs that have not been validated.
  void begin() {
    pivots_ = 0;
    stopped_ = validated_ = false;
  }

  /// Keeps the tree. Both arguments must outlive their use here.
  void load(const simplex_problem<Real>& problem, const simplex_context<Real>& context) {
    problem_ = &problem;
    context_ = &context;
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

  /// Builds the first tree from guessed column potentials. Returns false if a row has no allowed
  /// column.
  bool start(const std::vector<Real>& guess) {
    tree_.reset(n_, problem_->columns.masses);
    shortlist_.clear();
    bool feasible = true;
    if (context_->search) {
      const auto as_last_row = [this](int i) { return i > 0 ? tree_.parent_column(i - 1) : 0; };
      search_rows(guess.data(), as_last_row, [&](int i, const auto& scan) {
        const int lane = scan.best_lane();
        shortlist_.add(i, scan, scan.limit);
        tree_.attach(i, scan.column(lane), problem_->rows.masses[i], scan.cost(lane));
      });
      shortlist_.scatter();
    } else {
      for (int i = 0; i < n_; ++i) {
        const Real* costs = read_checked(i);
        const int j = shortlisted_ ? list(i, costs, guess) : best_column(costs, guess.data(), m_);
        feasible = feasible && costs[j] < infinity<Real>();
        tree_.attach(i, j, problem_->rows.masses[i], costs[j]);
      }
    }
    tree_.close(guess);
    validated_ = true;
    return feasible;
  }

  /// Keeps the tree but gives its arcs their new costs. Returns false if one is now forbidden.
  bool reprice(const std::vector<Real>& guess) {
    shortlist_.clear();
    for (int i = 0; i < n_; ++i) {
      const Real* costs = read_checked(i);
      if (!tree_.reprice(i, costs)) return false;
      if (shortlisted_) list(i, costs, guess);
    }
    validated_ = true;
    return true;
  }

  /// Recomputes the potentials from the tree.
  void refresh() {
    tree_.refresh(problem_->columns.masses, problem_->total);
    if (!is_finite(tree_.scale())) {
      reject("exact_transport", "cost has entries so large that their sums overflow");
    }
    refreshed_at_ = pivots_;
  }

  /// Pivots on the shortlist until a sweep finds no more than `enough` arcs.
  void work_shortlist(int enough) {
    while (sweep() > enough && !stopped_) {
      if (pivots_ - refreshed_at_ > m_) refresh();
    }
    if (pivots_ > refreshed_at_) refresh();
  }

  /// Looks at every arc and enters profitable ones. Returns about how many rows had one, and 0
  /// only if none had.
  int pass() {
    const int found = context_->search ? searched_pass()
                      : shortlisted_   ? full_pass()
                                       : price_rows();
    return found > 0 ? found : price_blurred_rows();
  }

  /// The median reach of a few rows.
  [[nodiscard]] Real typical_reach(const std::vector<Real>& guess) const {
    std::array<Real, 9> reaches{};
    const int count = std::min<int>(reaches.size(), 1 + n_ / 12);
    for (int k = 0; k < count; ++k) {
      const auto i = static_cast<int>(index_t{2 * k + 1} * n_ / (2 * count));
      reaches[k] = reach(row_scan<Real>(read(i), guess.data(), m_));
    }
    std::nth_element(reaches.begin(), reaches.begin() + count / 2, reaches.begin() + count);
    return std::min<Real>(reaches[count / 2], (std::numeric_limits<Real>::max)() / 1e12);
  }

  /// The rise in penalty that makes some arc into the columns below a deficit profitable. If it is
  /// infinite, those columns already have all the supply that can reach them.
  [[nodiscard]] Real next_breakpoint() const {
    std::vector<Real> prices(m_, -infinity<Real>());
    tree_.for_each_short_column([&](int j) { prices[j] = tree_.prices()[j]; });
    Real step = infinity<Real>();
    for (int i = 0; i < n_; ++i) {
      if (prices[tree_.parent_column(i)] > -infinity<Real>()) continue;
      const Real least = row_scan<Real>(read(i), prices.data(), m_).minimum();
      step = std::min<Real>(step, least - tree_.threshold(i));
    }
    return step;
  }

  [[nodiscard]] spanning_tree<Real>& tree() { return tree_; }
  [[nodiscard]] const spanning_tree<Real>& tree() const { return tree_; }
  [[nodiscard]] index_t pivots() const { return pivots_; }
  [[nodiscard]] bool stopped() const { return stopped_; }  ///< By `max_pivots`.
  [[nodiscard]] bool shortlisted() const { return shortlisted_; }
  [[nodiscard]] double aspect() const { return aspect_; }  ///< sqrt(m / n), but at most 1.
  /// The costs of each row of a small problem, and otherwise nothing.
  [[nodiscard]] std::span<const Real* const> cached_rows() const { return cached_rows_; }

 private:
  static constexpr index_t small_problem = 250000;  ///< Costs that stay in cache.

  [[nodiscard]] const Real* read(int i) const {
    if (i < std::ssize(cached_rows_)) return cached_rows_[i];
    return (*context_->read)(problem_->rows.points[i], problem_->columns.points, context_->buffer);
  }

  [[nodiscard]] const Real* read_checked(int i) const {
    const Real* costs = read(i);
    if (!validated_ && context_->validate) context_->validate(i, costs);
    return costs;
  }

  /// How far above a row's best value its arcs still count as near. The more rows there are to a
  /// column, the fewer of them ever change column.
  [[nodiscard]] Real reach(const row_scan<Real>& scan) const {
    return Real(0.8 * aspect_) * scan.spread();
  }

  /// Shortlists a row under the guess, and returns its best column.
  int list(int row, const Real* costs, const std::vector<Real>& guess) {
    const row_scan<Real> scan(costs, guess.data(), m_);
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

  void pivot(int row, int column, const Real& cost) {
    stopped_ = pivots_ == context_->max_pivots;
    if (stopped_) return;
    tree_.pivot(row, column, cost);
    constexpr index_t period = 256;
    if (++pivots_ % period == 0) context_->watch.advance(period);
  }

  /// Passes once over the shortlist, and returns the number of arcs entered.
  int sweep() {
    return shortlist_.sweep(tree_, static_cast<int>((context_->search ? 0.5 : 3) * std::sqrt(m_)),
                            [this](int i, int j, const Real& cost) { pivot(i, j, cost); });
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

  /// Enters the arcs that only a `sharper_threshold` shows, and returns their number. The pivots
  /// themselves are blurred, so the potentials are recomputed after each.
  int price_blurred_rows() {
    int found = 0;
    for (int i = 0; i < n_ && !stopped_;) {
      if (const std::optional<Real> threshold = tree_.sharper_threshold(i)) {
        const Real* costs = read(i);
        const int j = best_column(costs, tree_.prices(), m_);
        if (costs[j] - tree_.prices()[j] < *threshold) {
          pivot(i, j, costs[j]);
          refresh();
          ++found;
          continue;
        }
      }
      ++i;
    }
    return found;
  }

  const simplex_context<Real>* context_ = nullptr;
  const simplex_problem<Real>* problem_ = nullptr;
  int n_ = 0, m_ = 0;
  double aspect_ = 1;
  bool shortlisted_ = false, validated_ = false, stopped_ = false;
  index_t pivots_ = 0, refreshed_at_ = 0;
  spanning_tree<Real> tree_;
  shortlist<Real> shortlist_;
  std::vector<Real> cache_;
  std::vector<const Real*> cached_rows_;
};

}  // namespace monge::detail
