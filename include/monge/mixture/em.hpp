// Maximum likelihood for a mixing measure with a given number of atoms, by EM with restarts.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/em_iteration.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/kmeans.hpp>
#include <monge/mixture/mixing_measure.hpp>
#include <monge/mixture/moments.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

struct em_options {
  index_t starts = 8;  ///< Each gets a short run, and the best is run to the end.
  /// Of the log-likelihood that is still to be gained, for each observation.
  double tolerance = 1e-8;
  index_t max_iterations = 10000;  ///< Passes over the data, for each start.
  bool accelerate = true;          ///< False gives textbook EM, step for step.
  weight_list<> weights{};         ///< The frequency of each point. Empty: 1 each.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0: one for each processor.
  progress_callback progress{};
};

template <MixtureFamily Family>
struct mixture_fit {
  using wide_type = accumulator_t<scalar_t<Family>>;

  mixing_measure<Family> measure;
  wide_type log_likelihood;
  wide_type bic;                 ///< -2 log-likelihood + parameters x log n. Less is better.
  std::vector<wide_type> trace;  ///< The log-likelihood along the path that led here.
  index_t iterations;
  /// A component rests on the variance floor, as it does on tied points or a constant column. The
  /// log-likelihood then depends on the floor.
  bool degenerate;
  solver_status status = solver_status::unchecked;
};

namespace detail {

/// A k-means++ partition. For variety, only the first two starts are refined by Lloyd's method, and
/// every other one measures columns in standard deviations.
template <class Real>
[[nodiscard]] partition<Real> starting_partition(const counted_points<Real>& data,
                                                 index_t components, index_t start,
                                                 std::uint64_t seed, const progress_watch& watch) {
  random_engine rng(seed, static_cast<std::uint64_t>(start));
  matrix<Real> scaled;
  if (start % 2 == 1 && data.points.cols() > 1) {
    const vector<Real> variances =
        column_variances(data.points).cwiseMax(local_variances(data.points));
    scaled = data.points * variances.cwiseSqrt().cwiseInverse().asDiagonal();
  }
  return kmeans(scaled.size() > 0 ? scaled : data.points, data.counts, components,
                start < 2 ? 10 : 0, rng, watch);
}

/// The data of one fit, and the family adapted to them.
template <ExponentialFamily Family>
class em_problem {
  using Real = scalar_t<Family>;
  using Wide = accumulator_t<Real>;
  static constexpr std::string_view function = "fit_mixture";
  static constexpr index_t most_starts = 100000;
  static constexpr index_t short_run = 60;  ///< Iterations.

 public:
  em_problem(const Family& family, matrix<Real> points, const em_options& options)
      : given_(family),
        family_(family),
        data_(count_points(function, std::move(points), options.weights)),
        options_(options),
        watch_(options.progress, "trying starts",
               std::clamp<index_t>(options.starts, 1, most_starts) * short_run) {
    check_between(function, "starts", options.starts, 1, most_starts);
    check_non_negative(function, "tolerance", options.tolerance);
    check_positive(function, "max_iterations", options.max_iterations);
    check_non_negative(function, "threads", options.threads);
    if constexpr (requires { family.adapted_to(data_.points); }) {
      family_ = family.adapted_to(data_.points);
    }
  }

  /// `start` is a measure, or a number of components.
  template <class Start>
  [[nodiscard]] mixture_fit<Family> fit(const Start& start) const {
    std::optional<mixture_fit<Family>> found;
    if (watch_.completes([&] { found = solve(start); })) return std::move(*found);
    auto all = family_.statistics();
    for_each_block(0, data_.points.rows(), [&](index_t first, index_t size) {
      all.add(data_.points.middleRows(first, size), data_.counts.segment(first, size));
    });
    return {{given_, {family_.maximize(all).atom}, {1}},
            not_reached<Wide>(),
            not_reached<Wide>(),
            {},
            0,
            false,
            solver_status::cancelled};
  }

 private:
  [[nodiscard]] mixture_fit<Family> solve(const mixing_measure<Family>& start) const {
    const em_iteration<Family> em(family_, data_, options_.threads, watch_);
    em_point<Family> first{start.atoms(), start.weights()};
    em.expect(first);
    if (!is_finite(first.log_likelihood)) reject(function, "start cannot produce all the points");
    // The first step is always taken: a start below the variance floor may be likelier than any
    // measure that respects it, and is then no part of the path.
    em_path<Family> path{.point = em.step(first.expected, first), .iterations = 1};
    if (first.log_likelihood <= path.point.log_likelihood) path.trace = {first.log_likelihood};
    path.trace.push_back(path.point.log_likelihood);
    finish(path);
    return report(std::move(path));
  }

  /// Every start gets a short run, on a sample if the points are many. The best is then run to the
  /// end, and so are the next in turn while they are ahead, as when a component collapses late.
  [[nodiscard]] mixture_fit<Family> solve(index_t components) const {
    check_positive(function, "components", components);
    if (components > data_.points.rows()) too_many(components);
    std::vector<em_path<Family>> paths;
    const index_t enough = std::max<index_t>(2000, 10 * components * family_.parameters());
    if (components > 1 && data_.points.rows() > 2 * enough) {
      random_engine rng(~options_.seed);
      const counted_points<Real> sample = weighted_sample(data_, components, enough, rng, watch_);
      paths = on_all_points(short_runs(sample, components), sample.total);
    }
    if (paths.empty()) paths = short_runs(data_, components);
    if (paths.empty()) too_many(components);
    const auto better = [](const em_path<Family>& a, const em_path<Family>& b) {
      return std::pair(a.point.floored, -a.point.log_likelihood) <
             std::pair(b.point.floored, -b.point.log_likelihood);
    };
    std::vector<bool> finished(paths.size(), false);
    for (;;) {
      const auto best = std::min_element(paths.begin(), paths.end(), better);
      if (finished[best - paths.begin()]) return report(std::move(*best));
      finish(*best);
      finished[best - paths.begin()] = true;
    }
  }

  [[noreturn]] static void too_many(index_t components) {
    reject(function, "components is ", components, ", more than the number of distinct points");
  }

  /// One path for each start, or none if `data` has too few distinct points.
  [[nodiscard]] std::vector<em_path<Family>> short_runs(const counted_points<Real>& data,
                                                        index_t components) const {
    std::vector<em_path<Family>> paths(components == 1 ? 1 : options_.starts);
    const int threads = data.points.rows() * components < 200 ? 1 : options_.threads;
    const em_iteration<Family> em(family_, data, paths.size() == 1 ? threads : 1, watch_);
    parallel_for(std::ssize(paths), threads, [&](index_t start, int /*worker*/) {
      const statistics_list<Family> sums = starting_sums(data, components, start);
      if (sums.empty()) return;
      em_path<Family>& path = paths[start];
      path.point = em.step(sums, {});
      path.trace = {path.point.log_likelihood};
      em.climb(path, std::max(options_.tolerance, 1e-4),
               std::min<index_t>(options_.max_iterations, short_run), options_.accelerate);
    });
    std::erase_if(paths, [](const em_path<Family>& path) { return path.trace.empty(); });
    return paths;
  }

  /// Takes the ends of paths on a sample to all the points, leaving out those that met another.
  [[nodiscard]] std::vector<em_path<Family>> on_all_points(std::vector<em_path<Family>> trials,
                                                           Wide total) const {
    using std::abs;
    const em_iteration<Family> em(family_, data_, options_.threads, watch_);
    std::vector<em_path<Family>> paths;
    std::vector<Wide> seen;
    for (em_path<Family>& trial : trials) {
      const Wide reached = trial.point.log_likelihood / total;
      if (std::any_of(seen.begin(), seen.end(),
                      [&](Wide other) { return abs(other - reached) < 3e-4; }))
        continue;
      seen.push_back(reached);
      em.expect(trial.point);
      if (!is_finite(trial.point.log_likelihood)) continue;
      // A component that collapsed on the sample has mostly found too few of its points there.
      if (trial.point.floored > 0) trial.point = em.step(trial.point.expected, trial.point);
      const Wide log_likelihood = trial.point.log_likelihood;
      paths.push_back({std::move(trial.point), {log_likelihood}, 1});
    }
    return paths;
  }

  /// The sums of a start's partition.
  [[nodiscard]] statistics_list<Family> starting_sums(const counted_points<Real>& data,
                                                      index_t components, index_t start) const {
    const partition<Real> clusters =
        starting_partition(data, components, start, options_.seed, watch_);
    if (clusters.centers.rows() < components) return {};

    statistics_list<Family> sums(components, family_.statistics());
    matrix<Real> shares;
    for_each_block(0, data.points.rows(), [&](index_t first, index_t size) {
      watch_.poll();
      shares.setZero(size, components);
      for (index_t i = 0; i < size; ++i)
        shares(i, clusters.labels[first + i]) = data.counts[first + i];
      for (index_t j = 0; j < components; ++j)
        sums[j].add(data.points.middleRows(first, size), shares.col(j));
    });
    // A trace of all the data keeps a cluster with too few points from starting collapsed.
    auto all = family_.statistics();
    for (const auto& sum : sums) all.merge(sum, 1);
    const index_t unavoidable = family_.maximize(all).floored;
    for (auto& sum : sums) {
      if (sum.count() > 0 && family_.maximize(sum).floored <= unavoidable) continue;
      sum.merge(all, Wide(0.01) * data.counts.minCoeff() / data.total);
    }
    return sums;
  }

  void finish(em_path<Family>& path) const {
    watch_.begin("climbing", options_.max_iterations);
    em_iteration<Family>(family_, data_, options_.threads, watch_)
        .climb(path, options_.tolerance, options_.max_iterations, options_.accelerate);
  }

  [[nodiscard]] mixture_fit<Family> report(em_path<Family> path) const {
    using std::log;
    if (!is_finite(path.point.log_likelihood)) {
      reject(function, "the points lie too far apart for the family: their likelihood underflows");
    }
    const Wide carrier = log_carrier(family_, data_.points).dot(data_.counts);
    for (Wide& value : path.trace) value += carrier;
    const Wide log_likelihood = path.trace.back();
    const index_t parameters = path.point.weights.size() * (family_.parameters() + 1) - 1;
    return {{given_, std::move(path.point.atoms), path.point.weights},
            log_likelihood,
            Wide(parameters) * log(data_.total) - 2 * log_likelihood,
            std::move(path.trace),
            path.iterations,
            path.point.floored > 0,
            path.status};
  }

  Family given_;
  Family family_;
  counted_points<Real> data_;
  const em_options& options_;
  progress_watch watch_;
};

}  // namespace detail

/// The likeliest mixing measure with `components` atoms that EM finds from several starts. Fits in
/// which no component has collapsed come first, since a collapse can raise the likelihood at will.
/// An iteration costs O(n components) densities. Throws std::invalid_argument for a point that is
/// not finite or does not suit the family, for more components than distinct points, and for an
/// option out of range.
template <ExponentialFamily Family, Observations Points>
[[nodiscard]] mixture_fit<Family> fit_mixture(const Family& family, const Points& points,
                                              index_t components, const em_options& options = {}) {
  return detail::em_problem<Family>(family, detail::to_points("fit_mixture", family, points),
                                    options)
      .fit(components);
}

/// EM from the given measure alone. The atoms keep their order. Throws std::invalid_argument as
/// above, and if `start` cannot produce all the points.
template <ExponentialFamily Family, Observations Points>
[[nodiscard]] mixture_fit<Family> fit_mixture(const mixing_measure<Family>& start,
                                              const Points& points,
                                              const em_options& options = {}) {
  const Family& family = start.family();
  return detail::em_problem<Family>(family, detail::to_points("fit_mixture", family, points),
                                    options)
      .fit(start);
}

}  // namespace monge
