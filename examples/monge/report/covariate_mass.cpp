#include "report/covariate_mass.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "report/batches.hpp"

namespace monge::program {
namespace {

/// Deals the mass `share` of a law out to the cells (grid[j], grid[j + 1]], in one pass. The end
/// cells take what lies beyond them.
template <PiecewiseLinearMeasure M>
vector<double> masses_in_cells(const M& law, double share, const vector<double>& grid) {
  vector<double> cells = vector<double>::Zero(grid.size() - 1);
  index_t j = 0;
  double dealt = 0;
  for (index_t i = 0; i < law.size(); ++i) {
    const interval<double> ends{law.lower(i), law.upper(i)};
    const interval<double> levels{dealt, law.level(i)};
    for (; j + 1 < cells.size() && grid[j + 1] < ends.upper; ++j) {
      if (grid[j + 1] <= ends.lower) continue;
      const double level = levels.from_unit(ends.to_unit(grid[j + 1]));
      cells[j] += share * (level - std::exchange(dealt, level));
    }
    cells[j] += share * (levels.upper - std::exchange(dealt, levels.upper));
  }
  return cells;
}

}  // namespace

vector<double> unit_shares(const data_set& data) {
  vector<double> shares = vector<double>::Ones(std::ssize(data.units));
  std::copy(data.weights.begin(), data.weights.end(), shares.begin());
  shares /= shares.maxCoeff();
  return shares / shares.sum();
}

interval<double> known_covariates(const data_set& data) {
  const interval<double>& levels = data.known_levels;
  interval<double> hull{HUGE_VAL, -HUGE_VAL};
  std::visit(
      [&](const auto& laws) {
        for (std::size_t i = 0; i < laws.size(); ++i) {
          if (!data.weights.empty() && data.weights[i] == 0) continue;
          hull = {std::min(hull.lower, quantile(laws[i], levels.lower)),
                  std::max(hull.upper, quantile(laws[i], levels.upper))};
        }
      },
      data.before.measures);
  return {levels.lower > 0 ? hull.lower : -HUGE_VAL, levels.upper < 1 ? hull.upper : HUGE_VAL};
}

double total_mass(const std::vector<stretch>& runs) {
  double total = 0;
  for (const stretch& run : runs) total += run.mass;
  return total;
}

covariate_mass::covariate_mass(const data_set& data, vector<double> grid, int threads)
    : data_(&data), shares_(unit_shares(data)), grid_(std::move(grid)) {
  cells_ = sum_over(shares_.size(), threads, [&](index_t i) {
    return std::visit([&](const auto& all) { return masses_in_cells(all[i], shares_[i], grid_); },
                      data.before.measures);
  });
  const index_t window = std::max<index_t>(1, cells_.size() / 20);
  std::vector<bool> is_sparse(static_cast<std::size_t>(cells_.size()));
  for (index_t first = 0; first + window <= cells_.size(); ++first) {
    if (cells_.segment(first, window).sum() < 0.001)
      std::fill_n(is_sparse.begin() + first, window, true);
  }
  for (index_t first = 0; first < cells_.size();) {
    index_t end = first;
    while (end < cells_.size() && is_sparse[end]) ++end;
    if (end > first) {
      sparse_.push_back({{grid_[first], grid_[end]}, cells_.segment(first, end - first).sum()});
    }
    first = end + 1;
  }
}

double covariate_mass::quantile(double level) const {
  index_t cell = 0;
  for (; level > cells_[cell] && cell + 1 < cells_.size(); ++cell) level -= cells_[cell];

  // Within the cell, a thousand or so of the units place the quantile well enough.
  const auto share = [&](double x) {
    double reached = 0;
    for (index_t i = 0; i < shares_.size(); i += 1 + shares_.size() / 1000) {
      reached += shares_[i] * std::visit([&](const auto& all) { return cdf(all[i], x); },
                                         data_->before.measures);
    }
    return reached;
  };
  interval<double> bracket{grid_[cell], grid_[cell + 1]};
  const interval<double> spanned{cell == 0 ? 0 : share(bracket.lower), share(bracket.upper)};
  const double target = spanned.from_unit(level < cells_[cell] ? level / cells_[cell] : 1);
  for (int bit = 0; bit < 30; ++bit) {
    const double middle = bracket.from_unit(0.5);
    (share(middle) >= target ? bracket.upper : bracket.lower) = middle;
  }
  return bracket.upper;
}

}  // namespace monge::program
