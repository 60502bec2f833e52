#include "report/covariate_mass.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <variant>

#include "report/batches.hpp"

namespace monge::program {

vector<double> unit_shares(const data_set& data) {
  vector<double> shares = vector<double>::Ones(std::ssize(data.units));
  std::ranges::copy(data.weights, shares.begin());
  shares /= shares.maxCoeff();
  return shares / shares.sum();
}

double total_mass(const std::vector<stretch>& runs) {
  double total = 0;
  for (const stretch& run : runs) total += run.mass;
  return total;
}

template <class Predicate>
std::vector<stretch> covariate_mass::runs(Predicate holds_in_cell) const {
  std::vector<stretch> found;
  for (index_t first = 0; first < cells_.size();) {
    index_t end = first;
    while (end < cells_.size() && holds_in_cell(end)) ++end;
    if (end > first) {
      found.push_back({{grid_[first], grid_[end]}, cells_.segment(first, end - first).sum()});
    }
    first = end + 1;
  }
  return found;
}

covariate_mass::covariate_mass(const data_set& data, vector<double> grid, int threads)
    : data_(&data),
      threads_(threads),
      shares_(unit_shares(data)),
      grid_(std::move(grid)),
      cells_(grid_.size() - 1) {
  const vector<double> reached = shares_up_to(grid_.tail(cells_.size()), 1);
  std::adjacent_difference(reached.begin(), reached.end(), cells_.begin());
  const index_t window = std::max<index_t>(1, cells_.size() / 20);
  std::vector<bool> is_sparse(static_cast<std::size_t>(cells_.size()));
  for (index_t first = 0; first + window <= cells_.size(); ++first) {
    if (cells_.segment(first, window).sum() < 0.001)
      std::fill_n(is_sparse.begin() + first, window, true);
  }
  sparse_ = runs([&](index_t j) -> bool { return is_sparse[j]; });
}

vector<double> covariate_mass::shares_up_to(const vector<double>& points, index_t stride) const {
  return sum_over((shares_.size() - 1) / stride + 1, threads_, [&](index_t k) {
    vector<double> reached = points;
    const auto fill = [&](const auto& measures) {
      for (double& x : reached) x = shares_[k * stride] * cdf(measures[k * stride], x);
    };
    std::visit(fill, data_->before.measures);
    return reached;
  });
}

double covariate_mass::quantile(double level) const {
  index_t cell = 0;
  for (; level > cells_[cell] && cell + 1 < cells_.size(); ++cell) level -= cells_[cell];

  // Within the cell, a thousand or so of the units place the quantile well enough.
  const auto share = [&](double x) {
    return shares_up_to(vector<double>::Constant(1, x), 1 + shares_.size() / 1000)[0];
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

std::vector<stretch> covariate_mass::where_positive(const vector<double>& margin) const {
  return runs([&](index_t j) {
    const auto holds_cell = [&](const stretch& run) {
      return run.ends.contains(grid_[j]) && run.ends.contains(grid_[j + 1]);
    };
    return margin[j] > 0 && margin[j + 1] > 0 && std::ranges::none_of(sparse_, holds_cell);
  });
}

}  // namespace monge::program
