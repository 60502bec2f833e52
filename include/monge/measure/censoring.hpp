// Top codes and open bins: the ends of a set of laws at which the values are not known.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/far_values.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <set>
#include <span>

namespace monge {

/// The share of a law below which an open bin or a top code is not worth treating as censored.
inline constexpr double negligible_share = 0.01;

/// A value that stands for all the values beyond it.
struct censored_end {
  double value;
  double share;  ///< The largest that one law has on that value.
};

/// The top code of `laws`, or with a `sign` of -1 their limit of detection: a `piled_end` that
/// holds more than a negligible share of some law. Where a law has little else, the value is an
/// outcome, like a perfect score, and there is no censoring. The cost is that of `piled_end`.
template <MeasureRange Laws>
requires PiecewiseLinearMeasure<measure_t<Laws>>
[[nodiscard]] std::optional<censored_end> find_censored_end(const Laws& laws, int sign = 1) {
  using Real = scalar_t<measure_t<Laws>>;
  using std::nextafter;
  constexpr double most_censored = 0.9;
  const std::optional<Real> end = piled_end(laws, sign);
  if (!end) return std::nullopt;
  const Real below = nextafter(*end, std::numeric_limits<Real>::lowest());
  double share = 0;
  for (const auto& law : laws) {
    share = std::max(share, static_cast<double>(sign < 0 ? cdf(law, *end) : 1 - cdf(law, below)));
  }
  if (share <= negligible_share || share > most_censored) return std::nullopt;
  return censored_end{static_cast<double>(*end), share};
}

/// Where an open bin is made to end.
enum class bin_closing : std::uint8_t { at_domain, at_zero, as_wide_as_neighbor };

/// What became of the open bins at one end of a set of histograms.
class open_end {
 public:
  /// Each way in which some bin was closed.
  [[nodiscard]] const std::set<bin_closing>& rules() const { return rules_; }

  /// The first bin that was closed, and whether others were closed differently.
  [[nodiscard]] const interval<double>& example() const { return example_; }
  [[nodiscard]] bool varies() const { return varies_; }

  /// The largest share of a histogram that is censored at this end, or 0 if that is negligible.
  [[nodiscard]] double censored_share() const {
    return largest_ > negligible_share && (is_said_open_ || excess_ > 0) ? largest_ : 0;
  }

 private:
  friend class open_bins;

  void add_closed(const interval<double>& bin, bin_closing rule) {
    if (rules_.empty()) example_ = bin;
    varies_ = varies_ || bin != example_;
    rules_.insert(rule);
  }

  /// A bin that is not said to be open may be just the last of a row of equal ones. It is censored
  /// only if, over all the histograms, it holds a quarter more than its neighbor.
  void add_share(double share, double neighbor_share, bool is_said_open) {
    largest_ = std::max(largest_, share);
    excess_ += share - 1.25 * neighbor_share;
    is_said_open_ = is_said_open_ || is_said_open;
  }

  std::set<bin_closing> rules_;
  interval<double> example_{0, 0};
  bool varies_ = false;
  double largest_ = 0;
  double excess_ = 0;
  bool is_said_open_ = false;
};

/// Closes the open bins of one histogram after another, and finds the levels that all of them know.
class open_bins {
 public:
  /// With `from_zero`, as for ages and incomes, a first bin that can start at zero does.
  explicit open_bins(bool from_zero = true) : from_zero_(from_zero) {}

  /// The bins are in order. The first is open if it starts at minus infinity, and the last if it
  /// ends at infinity, or at NaN where only its start was given. An open bin reaches the end of
  /// `domain`, or else is as wide as its neighbor. Returns false if it has neither.
  ///
  /// It writes the new ends into `lower` and `upper`, in linear time. Throws
  /// `std::invalid_argument` if the three spans are empty or differ in size.
  [[nodiscard]] bool close(std::span<double> lower, std::span<double> upper,
                           std::span<const double> masses,
                           const std::optional<interval<double>>& domain = std::nullopt) {
    if (masses.empty()) detail::reject("open_bins", "masses is empty");
    detail::check_size("open_bins", "lower", lower.size(), masses.size());
    detail::check_size("open_bins", "upper", upper.size(), masses.size());
    const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
    const std::size_t last = masses.size() - 1;
    if (std::isinf(lower[0])) {
      const double next_width = last == 0 ? upper[0] - lower[0] : upper[1] - lower[1];
      const bool reaches_zero = from_zero_ && upper[0] > 0;
      if (!domain && !reaches_zero && !std::isfinite(next_width)) return false;
      lower[0] = domain         ? std::min(domain->lower, upper[0])
                 : reaches_zero ? 0
                                : upper[0] - next_width;
      first_.add_closed({lower[0], upper[0]}, domain         ? bin_closing::at_domain
                                              : reaches_zero ? bin_closing::at_zero
                                                             : bin_closing::as_wide_as_neighbor);
      // Where zero closes the bin about as near as other bins end, as it does <1, nothing is lost.
      if (!(reaches_zero && upper[0] <= 2 * next_width))
        first_.add_share(masses[0] / total, 0, true);
    }
    if (!std::isfinite(upper[last])) {
      if (!domain && last == 0) return false;
      last_.add_share(masses[last] / total, last == 0 ? 0 : masses[last - 1] / total,
                      std::isinf(upper[last]));
      upper[last] = domain ? std::max(domain->upper, lower[last])
                           : lower[last] + (upper[last - 1] - lower[last - 1]);
      last_.add_closed({lower[last], upper[last]},
                       domain ? bin_closing::at_domain : bin_closing::as_wide_as_neighbor);
    }
    return true;
  }

  /// What became of the first bins and of the last bins so far.
  [[nodiscard]] const open_end& first() const { return first_; }
  [[nodiscard]] const open_end& last() const { return last_; }

  /// The levels at which no histogram's quantile lies in a censored bin.
  [[nodiscard]] interval<double> known_levels() const {
    return {first_.censored_share(), 1 - last_.censored_share()};
  }

 private:
  bool from_zero_;
  open_end first_;
  open_end last_;
};

}  // namespace monge
