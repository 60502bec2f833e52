// Where the covariates lie, and so where the data say anything about a map.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>

#include <vector>

#include "input/data_set.hpp"

namespace monge::program {

/// The units' weights, scaled to total 1.
[[nodiscard]] vector<double> unit_shares(const data_set& data);

/// The values that some unit's covariate takes at the known levels. Only a censored side is finite.
[[nodiscard]] interval<double> known_covariates(const data_set& data);

/// Neighbouring cells of a grid, and the share of the mass that they hold.
struct stretch {
  interval<double> ends;
  double mass;
};

[[nodiscard]] double total_mass(const std::vector<stretch>& runs);

/// The weighted mixture of all the covariates, counted in the cells of a grid that spans them.
class covariate_mass {
 public:
  /// `data` must outlive this.
  covariate_mass(const data_set& data, vector<double> grid, int threads);

  [[nodiscard]] double quantile(double level) const;

  [[nodiscard]] const vector<double>& grid() const { return grid_; }
  [[nodiscard]] const vector<double>& cells() const { return cells_; }

  /// Where a window of a twentieth of the grid can hold less than a thousandth of the mass.
  [[nodiscard]] const std::vector<stretch>& sparse() const { return sparse_; }

 private:
  const data_set* data_;
  vector<double> shares_;
  vector<double> grid_;
  vector<double> cells_;
  std::vector<stretch> sparse_;
};

}  // namespace monge::program
