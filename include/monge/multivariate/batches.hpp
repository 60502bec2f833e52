// Cutting each pair of clouds into batches, whose plans are quick to solve and whose blur can be
// measured.
//
// A cloud's points are shuffled and laid round a circle by their weights, and a batch is an arc.
// Its responses come from the opposite arc of the other cloud, and its twin from the opposite arc
// of its own. Clouds of one size are shuffled alike, so if their rows belong together, as when both
// were measured at the same hours, a covariate still never meets its own response. The plan from a
// batch to its responses is then blurred just as the plan to the image of its twin is.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/pairs.hpp>
#include <monge/transport/point_cloud.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace monge::detail {

/// A plan costs more than the square of this, and its blur falls only as a small power of it.
inline constexpr double most_batch_points = 128;

/// Smaller clouds cannot give two batches of two points, and are coupled whole.
inline constexpr double fewest_points_to_split = 4;

/// With a given learning rate, clouds up to this size are coupled whole.
inline constexpr double most_whole_points = 2000;

/// A single pair is cut into at least this many batches, which stand in for independent pairs, or
/// into half as many if it has only this many points.
inline constexpr double batches_of_one_pair = 12;

template <class Real>
struct cloud_batch {
  point_cloud<Real> from;
  point_cloud<Real> to;
  std::optional<point_cloud<Real>> twin;
  Real weight;
  index_t group;  ///< Batches of different groups are independent.
};

/// Whether unequal weights are those of a table of counts, whose points fill much of a lattice.
template <class Real>
[[nodiscard]] bool is_table(const point_cloud<Real>& cloud) {
  if (cloud.weights().minCoeff() == cloud.weights().maxCoeff()) return false;
  double cells = 1;
  for (index_t j = 0; j < cloud.dimension(); ++j) {
    vector<Real> values = cloud.points().col(j);
    sort_values(as_span(values));
    const auto levels = std::unique(values.data(), values.data() + values.size()) - values.data();
    if (2 * levels > cloud.size()) return false;
    cells *= double(levels) / 2;
  }
  return cells <= double(cloud.size());
}

/// A cloud's points in random order round a circle.
template <class Real>
class cloud_circle {
 public:
  /// An arc of a table's cells would be far noisier than the table, so they are first repeated in
  /// proportion to their weights, by systematic sampling.
  cloud_circle(const point_cloud<Real>& cloud, random_engine rng)
      : cloud_(&cloud), rows_(random_order(rng, cloud.size())) {
    vector<Real> masses = take_rows(cloud.weights(), rows_) / cloud.weights().maxCoeff();
    if (is_table(cloud)) {
      const index_t draws = std::max(cloud.size(), static_cast<index_t>(8 * most_batch_points));
      std::vector<index_t> repeated;
      Real owed(draw_uniform(rng));
      for (const index_t row : rows_) {
        for (owed += Real(draws) * cloud.weights()[row]; owed >= 1; owed -= 1)
          repeated.push_back(row);
      }
      shuffle(rng, rows_ = std::move(repeated));
      masses.setOnes(std::ssize(rows_));
    }
    is_even_ = masses.minCoeff() == masses.maxCoeff();
    effective_ = static_cast<double>(square(masses.sum()) / masses.squaredNorm());
    ends_.assign(rows_.size() + 1, Real(0));
    std::partial_sum(masses.data(), masses.data() + masses.size(), ends_.begin() + 1);
  }

  /// Kish's effective number of points.
  [[nodiscard]] double size() const { return effective_; }

  /// The arc of so many effective points that starts `turns` of the way round. A point at one of
  /// its ends gives it a part of its weight, but points of equal weight stay whole.
  [[nodiscard]] point_cloud<Real> arc(double turns, double points) const {
    const Real& total = ends_.back();
    Real rest = Real(points / effective_) * total;
    const Real sliver = Real(1e-9) * rest;
    const Real start = Real(turns - std::floor(turns)) * total + sliver;
    std::vector<index_t> rows;
    std::vector<Real> masses;
    index_t k = std::upper_bound(ends_.begin(), ends_.end() - 1, start) - ends_.begin() - 1;
    for (Real passed = is_even_ ? Real(0) : Real(start - ends_[k]); rest > sliver;
         k = (k + 1) % std::ssize(rows_)) {
      const Real own = ends_[k + 1] - ends_[k] - std::exchange(passed, Real(0));
      if (own <= sliver) continue;
      rows.push_back(rows_[k]);
      masses.push_back(rest > own - sliver ? own : rest);
      rest -= own;
    }
    return {take_rows(cloud_->points(), rows), masses};
  }

 private:
  const point_cloud<Real>* cloud_;
  std::vector<index_t> rows_;
  std::vector<Real> ends_;
  double effective_ = 0;
  bool is_even_ = true;
};

/// The batches of pair i, whose weights add up to the pair's. With `whole`, small clouds stay so.
template <class Real>
[[nodiscard]] std::vector<cloud_batch<Real>> batches_of(const cloud_pairs<Real>& pairs, index_t i,
                                                        const cloud_fit_options& options,
                                                        bool whole) {
  const point_cloud<Real>&x = pairs.before.clouds[i], &y = pairs.after.clouds[i];
  std::vector<cloud_batch<Real>> unsplit{{x, y, std::nullopt, pairs.weights[i], pairs.groups[i]}};
  if (whole && double(std::max(x.size(), y.size())) <= most_whole_points) return unsplit;
  const random_engine rng(options.seed ^ 0xba7c4, static_cast<std::uint64_t>(i));
  const cloud_circle<Real> from(x, rng);
  const cloud_circle<Real> to(y, rng);
  const double fewer = std::min(from.size(), to.size());
  const bool is_alone = pairs.size() == 1;
  if (is_alone && !whole && (fewer < batches_of_one_pair || is_table(x) || is_table(y))) {
    reject("fit", "one pair shows its error only if each cloud is a sample of at least ",
           batches_of_one_pair, " points, and no table of counts: give a learning rate");
  }
  if (fewer < fewest_points_to_split) return unsplit;

  // An even number of arcs makes the opposite ones the same arcs again.
  const double least = is_alone ? std::min(batches_of_one_pair, 2 * std::floor(fewer / 4)) : 2;
  const double arcs = 2 * std::ceil(std::max(least, fewer / most_batch_points) / 2);
  const double points = std::floor(fewer / arcs + 1e-6);
  // The arcs overlap, unless what they would otherwise leave out is under a tenth of one.
  const double wanted = std::ceil(std::max(from.size(), to.size()) / points - 0.1);
  const double affordable = double(options.max_points) / double(pairs.size()) / points;
  auto count = static_cast<index_t>(std::min(wanted, std::max(least, affordable)));

  // In a single pair, the batches that share an arc of the smaller cloud are one group.
  const index_t groups = std::min(count, static_cast<index_t>(arcs));
  const index_t repeats = is_alone ? count / groups : 1;
  if (is_alone) count = groups * repeats;
  std::vector<cloud_batch<Real>> batches;
  for (index_t a = 0; a < count; ++a) {
    const auto turns = [&](const cloud_circle<Real>& circle) {
      return double(circle.size() > fewer ? a : a - a % repeats) / double(count);
    };
    batches.push_back({from.arc(turns(from), points), to.arc(turns(to) + 0.5, points),
                       from.arc(turns(from) + 0.5, points), pairs.weights[i] / Real(count),
                       is_alone ? a / repeats : pairs.groups[i]});
  }
  return batches;
}

}  // namespace monge::detail
