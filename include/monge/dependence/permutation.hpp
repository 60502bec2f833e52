// Null distributions by random permutation, and the tests that rest on them.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

namespace monge {

/// The options of every test by permutation, and of the null laws of the rank tests.
struct permutation_options {
  index_t permutations = 999;  ///< At most 1e8.
  std::uint64_t seed = 0;      ///< Of the permutations, and of the order in which ties are broken.
  int threads = 0;             ///< Zero asks for one per processor.
  progress_callback progress{};
};

/// Draws of a statistic under the null hypothesis. Large values are evidence against it.
template <RealNumber Real>
class null_distribution {
 public:
  /// Without draws, as a test that did not finish leaves it.
  null_distribution() = default;

  /// Sorts the draws. Throws std::invalid_argument unless there are some, and all are finite.
  explicit null_distribution(vector<Real> draws) : draws_(std::move(draws)) {
    if (draws_.size() == 0) detail::reject("null_distribution", "draws is empty");
    detail::check_all_finite("null_distribution", "draws", draws_);
    sort_values(detail::as_span(draws_));
  }

  /// In increasing order.
  [[nodiscard]] const vector<Real>& draws() const { return draws_; }

  /// (1 + draws that reach the statistic) / (1 + draws), which is a valid p-value for any number
  /// of draws. A draw that falls short only by rounding reaches it. It costs O(draws), and the
  /// statistic must be finite.
  [[nodiscard]] Real p_value(const Real& statistic) const {
    using std::abs, std::sqrt;
    if (draws_.size() == 0) detail::reject("null_distribution", "draws is empty");
    detail::check_finite("null_distribution", "statistic", statistic);
    const Real slack = sqrt(detail::epsilon<Real>()) / 16 * draws_.cwiseAbs().maxCoeff();
    const auto first = std::lower_bound(draws_.begin(), draws_.end(), statistic - slack);
    return Real(1 + (draws_.end() - first)) / Real(1 + draws_.size());
  }

  /// The threshold above which a statistic has a p-value of at most `level`. It is infinite if
  /// there are too few draws for any statistic to do so. The level must lie in (0, 1).
  [[nodiscard]] Real critical_value(double level) const {
    detail::check_fraction("null_distribution", "level", level);
    const auto beyond = static_cast<index_t>(level * static_cast<double>(draws_.size() + 1) + 1e-9);
    return beyond == 0 ? detail::infinity<Real>()
                       : draws_[std::max<index_t>(draws_.size() - beyond, 0)];
  }

 private:
  vector<Real> draws_;
};

/// Unless `status` is `converged`, the statistic and the p-value are NaN.
template <RealNumber Real>
struct test_result {
  Real statistic = detail::not_reached<Real>();
  Real p_value = detail::not_reached<Real>();
  null_distribution<Real> null{};
  solver_status status = solver_status::unchecked;
};

namespace detail {

inline void check_permutation_options(std::string_view function,
                                      const permutation_options& options) {
  check_between(function, "permutations", options.permutations, 1, 100'000'000);
  check_non_negative(function, "threads", options.threads);
}

/// Calls `draw(rng, out)` to fill batches of up to `batch` draws. Each batch has its own stream.
template <class Real>
[[nodiscard]] null_distribution<Real> simulate_null(
    const permutation_options& options, index_t batch, const progress_watch& watch,
    const std::function<void(random_engine& rng, std::span<Real> out)>& draw) {
  vector<Real> draws(options.permutations);
  watch.begin("permuting", draws.size());
  parallel_for((draws.size() + batch - 1) / batch, options.threads, [&](index_t task, int) {
    random_engine rng(options.seed, 1 + static_cast<std::uint64_t>(task));
    const index_t size = (std::min)(batch, draws.size() - task * batch);
    draw(rng, as_span(draws).subspan(task * batch, size));
    watch.advance(size);
  });
  return null_distribution<Real>(std::move(draws));
}

/// Compares `statistic(watch)` with `null(watch)`.
template <class Real, class Statistic, class Null>
[[nodiscard]] test_result<Real> run_test(const progress_callback& progress,
                                         const Statistic& statistic, const Null& null) {
  const progress_watch watch(progress, "taking the statistic", 1);
  test_result<Real> result{.status = solver_status::cancelled};
  static_cast<void>(watch.completes([&] {
    const auto observed = static_cast<Real>(statistic(watch));
    const null_distribution<Real> draws = null(watch);
    result = {observed, draws.p_value(observed), draws, solver_status::converged};
  }));
  return result;
}

}  // namespace detail
}  // namespace monge
