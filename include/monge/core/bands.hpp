// Intervals and bands from draws. Every band of the library that comes from draws is made here.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

namespace monge {

/// The mean of a random curve at some points, and two bands around it.
template <RealNumber Real = double>
struct curve_bands {
  vector<Real> mean;
  vector<Real> lower;  ///< Equal-tailed, at each point by itself.
  vector<Real> upper;
  vector<Real> simultaneous_lower;  ///< These hold the curve at all the points at once.
  vector<Real> simultaneous_upper;
};

namespace detail {

/// The indices of a few draws, among which are the `count` least and the `count` greatest. Some
/// evenly spaced draws suggest where to cut, and if that leaves too few, all are taken.
template <class Real>
[[nodiscard]] std::vector<index_t> outer_draws(const vector<Real>& draws, index_t count) {
  constexpr index_t spacing = 16;
  vector<Real> some = draws(Eigen::seqN(0, draws.size() / spacing, spacing));
  const double expected = double(count) / spacing;
  const auto cut = static_cast<index_t>(expected + 3 * std::sqrt(expected)) + 1;
  std::vector<index_t> outer;
  if (2 * cut + 1 < some.size()) {
    sort_values(as_span(some));
    const interval<Real> inner{some[cut], some[some.size() - 1 - cut]};
    outer.reserve(static_cast<std::size_t>(3 * spacing * cut));
    index_t low = 0;
    for (index_t i = 0, end = draws.size(); i < end; ++i) {
      if (draws[i] > inner.lower && draws[i] < inner.upper) [[likely]]
        continue;
      outer.push_back(index_t{i});
      low += draws[i] <= inner.lower ? 1 : 0;
    }
    if (low >= count && std::ssize(outer) - low >= count) return outer;
  }
  outer.resize(static_cast<std::size_t>(draws.size()));
  std::iota(outer.begin(), outer.end(), index_t{0});
  return outer;
}

/// The draws that lie at or beyond the ends of their central interval, from the outside inwards.
template <class Real>
class draw_tails {
 public:
  /// `outer` receives the indices of some draws, among which are all of those.
  draw_tails(const vector<Real>& draws, double level, std::vector<index_t>& outer)
      : rank_(std::clamp(double(draws.size() + 1) * (1 - level) / 2 - 1, 0.0,
                         double(draws.size() - 1) / 2)) {
    const index_t count = std::min(draws.size(), deepest() + 2);
    outer = outer_draws(draws, count);
    std::vector<Real> sorted(outer.size());
    std::transform(outer.begin(), outer.end(), sorted.begin(), [&](index_t i) { return draws[i]; });
    sort_values(as_span(sorted));
    least_.assign(sorted.begin(), sorted.begin() + count);
    greatest_.assign(sorted.rbegin(), sorted.rbegin() + count);
  }

  [[nodiscard]] interval<Real> central() const { return {at_rank(least_), at_rank(greatest_)}; }

  /// How many draws lie wholly beyond each end of the central interval.
  [[nodiscard]] index_t deepest() const { return static_cast<index_t>(rank_); }

  /// The range of the draws without `cut` of them at each end.
  [[nodiscard]] interval<Real> trimmed(index_t cut) const { return {least_[cut], greatest_[cut]}; }

 private:
  [[nodiscard]] Real at_rank(const std::vector<Real>& tail) const {
    const Real& outer = tail[deepest()];
    return outer + Real(rank_ - double(deepest())) * (tail.back() - outer);
  }

  double rank_;  ///< Of the central interval's ends, counted from 0 at each side.
  std::vector<Real> least_;
  std::vector<Real> greatest_;
};

}  // namespace detail

/// The central interval that holds `level` of n draws. Its ends have rank (n + 1) (1 - level) / 2
/// from each side, so that a new exchangeable draw falls inside with probability `level`. It costs
/// a pass over the draws and a sort of their tails. Refuses no draws, one that is not finite, and a
/// level outside [0, 1].
template <RealNumber Real>
[[nodiscard]] interval<Real> central_interval(const vector<Real>& draws, double level) {
  detail::check_between("central_interval", "level", level, 0, 1);
  if (draws.size() == 0) detail::reject("central_interval", "draws is empty");
  detail::check_all_finite("central_interval", "draws", draws);
  std::vector<index_t> outer;
  return detail::draw_tails<Real>(draws, level, outer).central();
}

/// The bands of a curve at `points` points, where `draws_at(j)` gives all its draws at point j, in
/// the same order at every point. It is called once for each j, in increasing order.
///
/// The simultaneous band is that of Besag, Green, Higdon and Mengersen (1995): it cuts the same
/// number of draws from both tails at every point, as many as leaves `level` of the curves wholly
/// inside. Being made of ranks, it follows skewed laws and needs no scale where one is degenerate.
/// Each point costs a `central_interval`, and only its tails are kept. Refuses what that does, a
/// level of 0 or 1, and points with unequal numbers of draws.
template <RealNumber Real>
[[nodiscard]] curve_bands<Real> central_bands(
    index_t points, const std::function<vector<std::type_identity_t<Real>>(index_t)>& draws_at,
    double level) {
  detail::check_fraction("central_bands", "level", level);
  const vector<Real> blank(points);
  curve_bands<Real> bands{blank, blank, blank, blank, blank};
  if (points == 0) return bands;

  // A curve's depth is the most that can be cut from each tail with the curve still inside.
  std::vector<detail::draw_tails<Real>> tails;
  std::vector<index_t> depths;
  std::vector<index_t> outer;
  for (index_t j = 0; j < points; ++j) {
    const vector<Real> draws = draws_at(j);
    if (draws.size() == 0) detail::reject("central_bands", "draws is empty");
    detail::check_all_finite("central_bands", "draws", draws);
    const auto& tail = tails.emplace_back(draws, level, outer);
    if (j == 0) depths.assign(static_cast<std::size_t>(draws.size()), tail.deepest());
    detail::check_size("central_bands", "draws", draws.size(), depths.size());
    for (const index_t s : outer) {
      while (!tail.trimmed(depths[s]).contains(draws[s])) --depths[s];
    }
    bands.mean[j] = draws.mean();
    bands.lower[j] = tail.central().lower;
    bands.upper[j] = tail.central().upper;
  }

  // A curve that helped to set the band's edge is inside it, but a new one like it would be out
  // half of the time; hence one draw less is cut.
  const auto outermost = depths.begin() + static_cast<index_t>((1 - level) * double(depths.size()));
  std::nth_element(depths.begin(), outermost, depths.end());
  const index_t cut = std::max<index_t>(0, *outermost - 1);
  for (index_t j = 0; j < points; ++j) {
    bands.simultaneous_lower[j] = tails[j].trimmed(cut).lower;
    bands.simultaneous_upper[j] = tails[j].trimmed(cut).upper;
  }
  return bands;
}

/// The same from a matrix with a draw of the curve in each row.
template <RealNumber Real>
[[nodiscard]] curve_bands<Real> central_bands(const matrix<Real>& draws, double level) {
  return central_bands<Real>(
      draws.cols(), [&](index_t j) -> vector<Real> { return draws.col(j); }, level);
}

}  // namespace monge
