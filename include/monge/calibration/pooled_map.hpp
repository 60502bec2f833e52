// The monotone map from all covariates pooled to all responses pooled.
#pragma once

#include <monge/core/broken_line.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/coupling.hpp>
#include <monge/measure/piecewise.hpp>

#include <algorithm>
#include <vector>

namespace monge::detail {

/// Whether the middle half of a histogram's mass is spread over enough bins to map it.
template <class Real>
[[nodiscard]] bool resolves(const vector<Real>& masses) {
  constexpr index_t fewest_bins = 16;
  const Real total = masses.sum();
  Real level = 0;
  index_t bins = 0;
  for (const Real& mass : masses) {
    level += mass;
    bins += mass > 0 && 4 * level > total && 4 * level < 3 * total ? 1 : 0;
  }
  return bins >= fewest_bins;
}

/// The monotone map between two histograms with even bins on [0, 1], at `points`. It joins the
/// means of the map over the bins, as the loss does, because on tied data one bin goes to many.
template <class Real>
[[nodiscard]] vector<Real> pooled_map(const vector<Real>& from, const vector<Real>& to,
                                      const vector<Real>& points) {
  const index_t bins = from.size();
  vector<Real> edges(bins + 1);
  for (index_t i = 0; i <= bins; ++i) edges[i] = Real(i) / Real(bins);
  vector<Real> masses = vector<Real>::Zero(bins);
  vector<Real> moments = masses;
  const auto law = [&](vector<Real> counts) {
    for (Real& count : counts) count = std::max<Real>(count, 0);  // Against rounding.
    return histogram(edges, counts);
  };
  for_each_coupled_piece(law(from), law(to), [&](const coupled_piece<Real>& piece) {
    const index_t bin =
        std::min(bins - 1, static_cast<index_t>(piece.x.from_unit(Real(0.5)) * Real(bins)));
    masses[bin] += piece.mass;
    moments[bin] += piece.mass * piece.y.from_unit(Real(0.5));
  });
  std::vector<Real> middles;
  std::vector<Real> means;
  for (index_t i = 0; i < bins; ++i) {
    if (!(masses[i] > 0)) continue;
    middles.push_back((edges[i] + edges[i + 1]) / 2);
    means.push_back(moments[i] / masses[i]);
  }
  return along_line<Real>(to_vector<Real>(middles), to_vector<Real>(means), points);
}

}  // namespace monge::detail
