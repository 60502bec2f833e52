// Rank normalisation: each draw is replaced by the normal quantile of its rank.
#pragma once

#include <monge/core/types.hpp>

#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace monge::detail {

/// Blom's scores Phi^-1((r - 3/8) / (S + 1/4)) for the ranks r = 1, 1.5, 2, ..., S. Tied draws
/// share their mean rank, hence the halves. One table serves every quantity with S draws.
template <std::floating_point Real>
class normal_scores {
 public:
  /// Walks outwards from the median and solves Phi(z) = level by Halley's method. From the last
  /// score, one step nearly always suffices, so this beats Boost's inverse, whose header would also
  /// add a second to the compile time of every fit.
  explicit normal_scores(index_t size) : table_(2 * size - 1) {
    using namespace std::numbers;
    Real z = 0;
    Real gap = 0;
    for (index_t k = size - 2; k >= 0; --k) {
      const Real level = (Real(k) / 2 + Real(0.625)) / (Real(size) + Real(0.25));
      z += gap;
      for (Real step = 1; std::abs(step) > Real(1e-6);) {  // What remains is of order step^3.
        const Real density = std::exp(-z * z / 2) * inv_sqrtpi_v<Real> / sqrt2_v<Real>;
        const Real newton = (std::erfc(-z / sqrt2_v<Real>) / 2 - level) / density;
        step = newton / (1 + z * newton / 2);
        z -= step;
      }
      gap = z - table_[k + 1];
      table_[k] = z;
      table_[2 * size - 2 - k] = -z;
    }
  }

  /// Replaces each of S values by its score. `order` lists them from the least to the greatest.
  void assign(std::span<const index_t> order, std::span<Real> values) const {
    for (std::size_t first = 0; first < order.size();) {
      std::size_t last = first;
      while (last + 1 < order.size() && values[order[last + 1]] == values[order[first]]) ++last;
      const Real score = table_[first + last];
      for (; first <= last; ++first) values[order[first]] = score;
    }
  }

 private:
  std::vector<Real> table_;
};

}  // namespace monge::detail
