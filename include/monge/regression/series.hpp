// One pair of long series, in which independent stretches stand in for pairs.
#pragma once

#include <monge/calibration/constants.hpp>
#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/convergence.hpp>
#include <monge/loss/jackknife_summary.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/sample.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// Values in the order of time. Refuses no values, one that is not finite, and labels of another
/// number.
template <RealNumber Real = double>
struct long_series {
  template <ContiguousNumbers Values>
  explicit long_series(const Values& numbers, std::vector<index_t> block_labels = {})
      : values(detail::to_vector<Real>(numbers)), blocks(std::move(block_labels)) {
    if (values.size() == 0) detail::reject("long_series", "values is empty");
    detail::check_all_finite("long_series", "values", values);
    if (!blocks.empty()) detail::check_size("long_series", "blocks", blocks.size(), values.size());
  }

  /// The series as its side of a list of one pair.
  [[nodiscard]] std::vector<empirical_measure<Real>> as_pair() const {
    return {empirical_measure<Real>(values)};
  }

  vector<Real> values;
  /// None, or a label for each value, such as its year. Different blocks are independent. A label
  /// that two series share is the same stretch of time.
  std::vector<index_t> blocks;
};

template <ContiguousNumbers Values, class... Blocks>
long_series(const Values&, const Blocks&...)
    -> long_series<std::conditional_t<RealNumber<element_t<Values>>, element_t<Values>, double>>;

/// The fewest values on each side from which the bands of one pair are calibrated.
inline constexpr index_t min_series_length = 2 * min_calibration_groups;

/// Two series, each dealt into the same number of parts that are taken to be independent.
struct series_parts {
  index_t count = 0;
  std::array<std::vector<index_t>, 2> of{};  ///< The part of each value, for each series.
  /// Whether a series was sorted by value, so that its order in time is lost. Its values are then
  /// dealt at random, as independent draws.
  bool sorted = false;
  /// Whether a series has so long a memory, or so strong a trend, that even the fewest parts depend
  /// on each other. The bands may then be too narrow.
  bool dependent = false;
};

namespace detail {

/// More parts would narrow the bands by at most 7%, the excess of Student's quantile, and be less
/// safe against a weak but long memory.
inline constexpr index_t most_series_parts = 20;

/// Stretches of length L miss about tau / (2 L) of the variance of a series whose autocorrelation
/// time is tau. They are to be this many times tau long, which misses 2.5%, and must be a fifth of
/// that, which misses 12%.
inline constexpr double memories_per_part = 20;
inline constexpr double fewest_memories_per_part = memories_per_part / 5;

template <class Real>
[[nodiscard]] bool is_sorted_by_value(const vector<Real>& values) {
  return std::is_sorted(values.begin(), values.end()) ||
         std::is_sorted(values.begin(), values.end(), std::greater<>());
}

/// For each of `size` positions, which of `count` equal stretches it lies in.
[[nodiscard]] inline std::vector<index_t> stretches(index_t size, index_t count) {
  std::vector<index_t> parts = identity_order(size);
  for (index_t& part : parts) part = part * count / size;
  return parts;
}

/// Joins neighbouring blocks into at most `most` parts, each of which has blocks of both series. A
/// label that they share is in the same part on both sides.
[[nodiscard]] inline series_parts join_blocks(std::array<std::vector<index_t>, 2> blocks,
                                              index_t most) {
  std::array<std::map<index_t, index_t>, 2> places;
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<index_t> runs;
    std::unique_copy(blocks[side].begin(), blocks[side].end(), std::back_inserter(runs));
    for (const index_t label : runs) places[side].try_emplace(label);
  }
  const index_t fewer = std::min(std::ssize(places[0]), std::ssize(places[1]));
  const index_t count = std::min(most, fewer);
  for (std::size_t side = 0; side < 2; ++side) {
    index_t next = 0;
    for (const bool shared : {true, false}) {
      for (auto& [label, place] : places[side]) {
        if (places[1 - side].contains(label) == shared) place = next++ % fewer;
      }
    }
    for (auto first = blocks[side].begin(); first != blocks[side].end();) {
      const index_t label = *first;
      const auto last =
          std::find_if(first, blocks[side].end(), [label](index_t each) { return each != label; });
      std::fill(std::exchange(first, last), last, places[side][label] * count / fewer);
    }
  }
  return {count, std::move(blocks)};
}

/// Whether `values` rise or fall along the rows, as they do if the rows were sorted by a column
/// that goes with them. A stationary series seldom has a rank correlation of 0.3 with time.
template <class Real>
[[nodiscard]] bool follows_rows(const vector<Real>& values) {
  constexpr double least_correlation = 0.3;
  std::vector<index_t> order = sorted_order(as_span(values));
  const auto n = static_cast<double>(values.size());
  const vector<double> rows = to_vector<double>(order).array() - (n - 1) / 2;
  const vector<double> ranks = vector<double>::LinSpaced(values.size(), (1 - n) / 2, (n - 1) / 2);
  return std::abs(rows.dot(ranks)) > least_correlation * ranks.squaredNorm();
}

/// Contiguous stretches, as many as the memory of the series allows.
template <class Real>
[[nodiscard]] series_parts cut_series(const vector<Real>& before, const vector<Real>& after,
                                      std::uint64_t seed) {
  const std::array values{&before, &after};
  const std::array sorted{is_sorted_by_value(before), is_sorted_by_value(after)};
  // Rows that were sorted by one of their two columns still pair the two values of one time.
  const bool sorted_together = sorted[0] != sorted[1] && before.size() == after.size() &&
                               follows_rows(sorted[0] ? after : before);

  const auto shorter = static_cast<double>(std::min(before.size(), after.size()));
  double independent = shorter;  // n / tau.
  double wanted = shorter / 2;
  for (std::size_t side = 0; side < 2; ++side) {
    if (sorted[side] || sorted_together) continue;
    const double effective = diagnose(*values[side]).ess_bulk;
    independent = std::fmin(independent, effective);
    wanted = std::fmin(wanted, effective / memories_per_part);
  }
  series_parts parts{
      .count = std::clamp(static_cast<index_t>(wanted), min_calibration_groups, most_series_parts),
      .sorted = sorted[0] || sorted[1]};
  // Even independent values may seem to be worth a quarter of their number, if they are few.
  parts.dependent =
      independent < std::min(fewest_memories_per_part * double(parts.count), shorter / 4);

  random_engine rng(~seed, 1);
  for (std::size_t side = 0; side < 2; ++side) {
    parts.of[side] = stretches(values[side]->size(), parts.count);
    if (sorted[side] || sorted_together) shuffle(rng, parts.of[side]);
  }
  if (sorted_together) parts.of[1] = parts.of[0];
  return parts;
}

/// The series that rows of numbers are, if there is one row or they are an Eigen vector.
template <class Real, SampleRows Data>
[[nodiscard]] std::optional<long_series<Real>> single_series(const Data& data) {
  const auto series_of = [](const auto& row) {
    return long_series<Real>(std::vector<Real>(std::begin(row), std::end(row)));
  };
  if constexpr (requires { data.rowwise(); }) {
    if (data.rows() == 1 || Data::IsVectorAtCompileTime) return series_of(data.eval().reshaped());
  } else if (std::distance(std::begin(data), std::end(data)) == 1) {
    return series_of(*std::begin(data));
  }
  return std::nullopt;
}

inline void check_both_or_neither(std::string_view function, std::string_view name,
                                  const std::vector<index_t>& first,
                                  const std::vector<index_t>& second) {
  if (first.empty() != second.empty()) reject(function, "only one of the series has ", name);
}

}  // namespace detail

/// The parts from which `fit` calibrates the bands of one pair: its blocks, with neighbours joined
/// if there are more than 20, or else contiguous stretches. `seed` matters only to sorted series.
/// It costs O(n log n). Refuses fewer than `min_series_length` values or `min_calibration_groups`
/// blocks on a side, and blocks on one side only.
template <RealNumber Real>
[[nodiscard]] series_parts split_series(const long_series<Real>& before,
                                        const long_series<Real>& after, std::uint64_t seed = 0) {
  constexpr std::string_view function = "split_series";
  detail::check_both_or_neither(function, "blocks", before.blocks, after.blocks);
  const index_t shorter = std::min(before.values.size(), after.values.size());
  if (shorter < min_series_length) {
    detail::reject(function, "the bands of one pair need at least ", min_series_length,
                   " values on each side, but one has ", shorter, ": give a learning rate");
  }
  if (before.blocks.empty()) return detail::cut_series(before.values, after.values, seed);
  series_parts parts =
      detail::join_blocks({before.blocks, after.blocks}, detail::most_series_parts);
  if (parts.count < min_calibration_groups) {
    detail::reject(function, "the bands of one pair need at least ", min_calibration_groups,
                   " blocks on each side, but one has ", parts.count, ": leave the blocks out");
  }
  return parts;
}

/// The loss of the one pair (before, after), with `parts` as its groups, so that `fit(loss, prior)`
/// can calibrate it. It costs a sort, and a pass for each part. Refuses `parts` that do not match
/// the series.
template <MonotoneBasis Basis, RealNumber Real>
[[nodiscard]] wasserstein_loss<Basis> series_loss(
    Basis basis, const long_series<Real>& before, const long_series<Real>& after,
    const series_parts& parts, const loss_options<scalar_t<Basis>>& options = {}) {
  const auto parted = [&](const vector<Real>& values, const std::vector<index_t>& of) {
    detail::check_size("series_loss", "a side of parts", of.size(), values.size());
    for (const index_t part : of)
      detail::check_between("series_loss", "a part", part, 0, parts.count - 1);
    return detail::parted_sample<Real>(values, of);
  };
  const auto x = parted(before.values, parts.of[0]);
  const auto y = parted(after.values, parts.of[1]);
  const auto space =
      detail::space_for(std::move(basis), before.as_pair(), after.as_pair(), options);
  return wasserstein_loss<Basis>(detail::jackknife_summary(space, x, y, parts.count, options));
}

}  // namespace monge
