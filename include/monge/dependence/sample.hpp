// What the statistics of this folder share: the distinct points of a sample, and their distances.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/check.hpp>
#include <monge/core/distinct_rows.hpp>
#include <monge/core/points.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/transport/cost.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <vector>

namespace monge::detail {

/// Two variables whose rows are pairs.
template <class Real>
struct paired_sample {
  template <Observations X, Observations Y>
  paired_sample(std::string_view function, const X& first, const Y& second)
      : x(read_points<Real>(function, "x", first)), y(read_points<Real>(function, "y", second)) {
    if (x.rows() != y.rows()) {
      reject(function, "x has ", x.rows(), " rows and y has ", y.rows(),
             ", but the rows must be pairs");
    }
  }

  matrix<Real> x, y;
};

/// The Euclidean distances from point i to the points before it, in the first i entries of `out`.
template <class Real>
void distances_before(const matrix<Real>& points, index_t i, vector<Real>& out) {
  auto distances = out.head(i).array();
  if (points.cols() == 1) {
    distances = (points.col(0).head(i).array() - points(i, 0)).abs();
  } else {
    squared_distances(points, i, points, 0, as_span(out).first(i));
    distances = distances.sqrt();
  }
}

}  // namespace monge::detail
