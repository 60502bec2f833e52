// Merging the points of a sample that coincide.
#pragma once

#include <monge/core/points.hpp>
#include <monge/core/sort.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace monge::detail {

/// The distinct rows of a sample, in lexicographic order.
template <class Real>
struct distinct_rows {
  explicit distinct_rows(const matrix<Real>& sample) : label(sample.rows()) {
    const auto before = [&](index_t a, index_t b) {
      index_t k = 0;
      while (k + 1 < sample.cols() && sample(a, k) == sample(b, k)) ++k;
      return sample(a, k) < sample(b, k);
    };
    std::vector<index_t> order = sorted_order(std::span(sample.data(), sample.rows()));
    if (sample.cols() > 1) std::sort(order.begin(), order.end(), before);
    std::vector<index_t> firsts;
    for (const index_t i : order) {
      if (firsts.empty() || before(firsts.back(), i)) firsts.push_back(i);
      label[i] = std::ssize(firsts) - 1;
    }
    points = take_rows(sample, firsts);
    counts.setZero(points.rows());
    for (const index_t which : label) counts[which] += 1;
  }

  [[nodiscard]] index_t size() const { return points.rows(); }

  std::vector<index_t> label;  ///< For each row of the sample, its row in `points`.
  matrix<Real> points;
  vector<Real> counts;
};

}  // namespace monge::detail
