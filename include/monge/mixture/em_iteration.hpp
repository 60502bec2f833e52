// The EM iteration from one start. em.hpp chooses the starts.
#pragma once

#include <monge/core/parallel.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>
#include <monge/mixture/mixing_measure.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace monge::detail {

template <ExponentialFamily Family>
using statistics_list = std::vector<typename Family::statistics_type>;

/// A mixing measure together with its E step.
template <ExponentialFamily Family>
struct em_point {
  std::vector<atom_t<Family>> atoms{};
  vector<scalar_t<Family>> weights{};
  index_t floored = 0;
  accumulator_t<scalar_t<Family>> log_likelihood = 0;  ///< Without the family's carrier.
  statistics_list<Family> expected{};
};

template <ExponentialFamily Family>
struct em_path {
  em_point<Family> point{};
  std::vector<accumulator_t<scalar_t<Family>>> trace{};  ///< Of the points accepted so far.
  index_t iterations = 0;
  solver_status status = solver_status::unchecked;
};

/// EM on fixed data, which it refers to and does not own.
template <ExponentialFamily Family>
class em_iteration {
  using Real = scalar_t<Family>;
  using Wide = accumulator_t<Real>;
  using point = em_point<Family>;

 public:
  em_iteration(const Family& family, const counted_points<Real>& data, int threads,
               const progress_watch& watch)
      : family_(family), data_(data), threads_(threads), watch_(watch) {}

  /// The E step, in one pass that stores nothing per row.
  void expect(point& at) const {
    const component_odds<Family> components(family_, at.atoms);
    const row_chunks chunks(data_.points.rows());
    std::vector<Wide> parts(chunks.size(), Wide(0));
    std::vector<statistics_list<Family>> sums(chunks.size());
    parallel_for(chunks.size(), threads_, [&](index_t chunk, int /*worker*/) {
      sums[chunk].assign(at.atoms.size(), family_.statistics());
      odds_block<Real> block;
      chunks.for_each_block(chunk, [&](index_t first, index_t size) {
        watch_.poll();
        const points_view<Real> points = data_.points.middleRows(first, size);
        const Eigen::Ref<const vector<Real>> counts = data_.counts.segment(first, size);
        components.evaluate(points, at.weights, block);
        parts[chunk] += block.log_likelihood(counts);
        block.share_out(counts);
        for (index_t j = 0; j < block.odds.cols(); ++j)
          sums[chunk][j].add(points, block.odds.col(j));
      });
    });
    at.log_likelihood = parts[0];
    at.expected = std::move(sums[0]);
    for (index_t chunk = 1; chunk < chunks.size(); ++chunk) {
      at.log_likelihood += parts[chunk];
      for (std::size_t j = 0; j < at.atoms.size(); ++j) at.expected[j].merge(sums[chunk][j], 1);
    }
  }

  /// The M step for `sums`, and the E step after it. A component that no row belongs to keeps its
  /// atom in `previous` and gets weight zero.
  [[nodiscard]] point step(const statistics_list<Family>& sums, const point& previous) const {
    point next{.weights = vector<Real>(std::ssize(sums))};
    for (index_t j = 0; j < std::ssize(sums); ++j) {
      next.weights[j] = static_cast<Real>(sums[j].count());
      if (sums[j].count() > 0) {
        auto estimate = family_.maximize(sums[j]);
        next.atoms.push_back(std::move(estimate.atom));
        next.floored += estimate.floored;
      } else {
        next.atoms.push_back(previous.atoms[j]);
      }
    }
    next.weights /= next.weights.sum();
    expect(next);
    return next;
  }

  /// Continues until the log-likelihood still to be gained, as Aitken's rule estimates it from the
  /// last two gains, is at most `tolerance` an observation.
  void climb(em_path<Family>& path, Wide tolerance, index_t max_iterations, bool accelerate) const {
    using std::sqrt;
    path.status = solver_status::iteration_limit;
    std::vector<statistics_list<Family>> history;
    Wide previous_gain = 0;
    Wide longest = 4;
    while (path.iterations < max_iterations) {
      point next = step(path.point.expected, path.point);
      ++path.iterations;
      watch_.advance();
      const Wide gain = (next.log_likelihood - path.point.log_likelihood) / data_.total;
      if (!(gain > 0)) {  // Only rounding is left.
        path.status = solver_status::converged;
        return;
      }
      history.push_back(std::move(path.point.expected));
      if (history.size() > 2) history.erase(history.begin());
      accept(path, std::move(next));
      const Wide ratio = gain < previous_gain ? gain / previous_gain : Wide(1);
      previous_gain = gain;
      if (gain <= tolerance * std::max<Wide>(1 - ratio, 1e-3)) {
        path.status = solver_status::converged;
        return;
      }
      // Leaps wait until EM is slow, so that they end at the maximum that EM was heading for.
      const bool slow = history.size() == 2 && gain < 1e-4 && ratio > 0.25;
      if (accelerate && slow && path.iterations + 2 <= max_iterations) {
        // Near a maximum, gains shrink by the square of the factor by which steps do.
        const Wide length = 1 / std::max<Wide>(1 - sqrt(ratio), 1 / longest);
        if (!leap(path, history[0], history[1], length)) {
          longest = std::max<Wide>(length / 4, 2);
        } else if (2 * length > longest) {
          longest = std::min<Wide>(4 * longest, 4096);
        }
        history.clear();
        previous_gain = 0;
      }
    }
  }

 private:
  static void accept(em_path<Family>& path, point next) {
    path.trace.push_back(next.log_likelihood);
    path.point = std::move(next);
  }

  /// Squared extrapolation of the last three E steps s0, s1, s2 to (1 - a)^2 s0 + 2a (1 - a) s1 +
  /// a^2 s2, which is the limit if steps shrink by the factor 1 - 1/a. One more EM step follows,
  /// and the result is kept only if it is more likely and no more degenerate.
  bool leap(em_path<Family>& path, const statistics_list<Family>& s0,
            const statistics_list<Family>& s1, Wide a) const {
    statistics_list<Family> sums(s0.size(), family_.statistics());
    for (std::size_t j = 0; j < sums.size(); ++j) {
      if (path.point.expected[j].count() == 0) continue;
      sums[j].merge(path.point.expected[j], a * a);
      sums[j].merge(s0[j], square<Wide>(1 - a));
      if (!(sums[j].count() + 2 * a * (1 - a) * s1[j].count() > 0)) return false;
      sums[j].merge(s1[j], 2 * a * (1 - a));
    }
    const point landed = step(sums, path.point);
    ++path.iterations;
    if (!is_finite(landed.log_likelihood) || landed.floored > path.point.floored) return false;
    point settled = step(landed.expected, landed);
    ++path.iterations;
    if (!(settled.log_likelihood > path.point.log_likelihood) ||
        settled.floored > path.point.floored ||
        (settled.weights.array() > 0).count() < (path.point.weights.array() > 0).count()) {
      return false;
    }
    accept(path, std::move(settled));
    return true;
  }

  const Family& family_;
  const counted_points<Real>& data_;
  int threads_;
  const progress_watch& watch_;
};

}  // namespace monge::detail
