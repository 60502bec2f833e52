// What a mixture asks of its family f(x | theta), and how observations reach it.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/check.hpp>
#include <monge/core/points.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace monge {

/// The parameter theta of a family: one atom of a mixing measure.
template <class Family>
using atom_t = typename Family::atom_type;

/// Observations, one a row.
template <class Real>
using points_view = Eigen::Ref<const matrix<Real>>;

/// A range of samples.
template <class G>
concept ObservationGroups = requires(const G& groups) {
  requires Observations<std::remove_cvref_t<decltype(*std::begin(groups))>>;
};

/// A family of densities f(. | theta) on rows of `dimension()` numbers.
///
/// - `check(function, atom)` throws unless the atom is a valid parameter.
/// - `log_density(atom)` returns a function that writes log f(x | atom) for a block of rows.
/// - `coordinates(atom)` places the atom in the Euclidean space in which W_r is measured, and
///   `atom_at(coordinates)` is its inverse.
///
/// A family may leave out of `log_density` a term that is the same for all atoms, if it returns
/// that term from `log_carrier(points)`; and it may refuse observations in
/// `check_points(function, points)`. If `draw(atom, rng)` has work to do once for an atom,
/// `sampler(atom)` may do it and return a function of `rng`.
template <class F>
concept MixtureFamily = requires(const F& family, const atom_t<F>& atom,
                                 const points_view<scalar_t<F>>& points, vector<scalar_t<F>> row,
                                 random_engine& rng, std::string_view function) {
  { family.dimension() } -> std::convertible_to<index_t>;
  family.check(function, atom);
  family.log_density(atom)(points, row);
  { family.draw(atom, rng) } -> std::convertible_to<vector<scalar_t<F>>>;
  { family.coordinates(atom) } -> std::convertible_to<vector<scalar_t<F>>>;
  { family.atom_at(row) } -> std::convertible_to<atom_t<F>>;
};

/// The atom that maximises a weighted likelihood.
template <class Atom>
struct atom_estimate {
  Atom atom{};
  index_t floored = 0;  ///< How many of its variances the floor holds up.
};

/// A family with sufficient statistics, as EM and the Gibbs samplers need.
///
/// - `statistics()` is an empty sum, which grows by weighted rows or by a multiple of another sum.
/// - `maximize(statistics)` is the maximum-likelihood atom, for a sum with a positive `count()`.
/// - `parameters()` counts the free parameters of one atom.
///
/// A family whose constraints depend on the data supplies them in `adapted_to(points)`.
template <class F>
concept ExponentialFamily = MixtureFamily<F> &&
    requires(const F& family, typename F::statistics_type sum, const matrix<scalar_t<F>>& points,
             vector<scalar_t<F>> weights) {
  { family.statistics() } -> std::same_as<typename F::statistics_type>;
  sum.add(points, weights);
  sum.merge(sum, sum.count());
  { family.maximize(sum) } -> std::same_as<atom_estimate<atom_t<F>>>;
  { family.parameters() } -> std::convertible_to<index_t>;
};

namespace detail {

/// Rows are handled in blocks of this many, which stay in the processor's nearest cache.
inline constexpr index_t mixture_block = 256;

/// A copy of the observations, which must be finite and so small that sums of squares are too.
template <class Real, Observations Points>
[[nodiscard]] matrix<Real> to_points(std::string_view function, const Points& observations) {
  using std::sqrt;
  matrix<Real> points = read_points<Real>(function, "points", observations);
  const Real largest = points.cwiseAbs().maxCoeff();
  if (largest > sqrt((std::numeric_limits<Real>::max)() * epsilon<Real>())) {
    reject(function, "points reach ", largest, ", so that their squares overflow; rescale them");
  }
  return points;
}

template <MixtureFamily Family, Observations Points>
[[nodiscard]] matrix<scalar_t<Family>> to_points(std::string_view function, const Family& family,
                                                 const Points& observations) {
  matrix<scalar_t<Family>> points = to_points<scalar_t<Family>>(function, observations);
  if (points.cols() != family.dimension()) {
    reject(function, "points has ", points.cols(), " columns, but the family has dimension ",
           family.dimension());
  }
  if constexpr (requires { family.check_points(function, points); }) {
    family.check_points(function, points);
  }
  return points;
}

/// `read(name, group)` for each of a range of samples, where `name` says which group is at fault.
template <class Real, class Groups, class Read>
[[nodiscard]] std::vector<matrix<Real>> to_group_list(std::string_view function,
                                                      const Groups& groups, Read read) {
  std::vector<matrix<Real>> list;
  for (const Observations auto& group : groups) {
    const std::string name = std::string(function) + ": group " + std::to_string(list.size());
    list.push_back(read(std::string_view(name), group));
    if (list.back().cols() != list.front().cols()) {
      reject(name, "points has ", list.back().cols(), " columns, but group 0 has ",
             list.front().cols());
    }
  }
  if (list.empty()) reject(function, "groups is empty");
  return list;
}

/// The term that `family.log_density` leaves out, for each row.
template <MixtureFamily Family>
[[nodiscard]] vector<scalar_t<Family>> log_carrier(const Family& family,
                                                   const matrix<scalar_t<Family>>& points) {
  if constexpr (requires { family.log_carrier(points); }) {
    return family.log_carrier(points);
  } else {
    return vector<scalar_t<Family>>::Zero(points.rows());
  }
}

/// Rows, each with a positive frequency.
template <class Real>
struct counted_points {
  matrix<Real> points;
  vector<Real> counts;
  accumulator_t<Real> total;
};

/// Attaches `weights` (or ones, if there are none) and drops the rows of weight zero. Single
/// numbers are also sorted and their ties merged, which makes counts and rounded data cheap.
template <class Real>
[[nodiscard]] counted_points<Real> count_points(std::string_view function, matrix<Real> points,
                                                const weight_list<>& frequencies) {
  const vector<double>& weights = frequencies.values();
  vector<Real> counts = vector<Real>::Ones(points.rows());
  if (weights.size() > 0) {
    check_size(function, "weights", weights.size(), points.rows());
    counts = to_vector<Real>(weights);
  }
  const accumulator_t<Real> total = check_masses(function, "weights", counts);
  const bool scalar = points.cols() == 1;
  if (scalar) {
    const std::vector<index_t> order = sorted_order(as_span(points));
    points = take_rows(points, order);
    counts = take_rows(counts, order);
  }
  std::vector<index_t> kept;
  for (index_t i = 0; i < points.rows(); ++i) {
    if (scalar && !kept.empty() && points(i, 0) == points(kept.back(), 0)) {
      counts[kept.back()] += counts[i];
    } else if (counts[i] > 0) {
      kept.push_back(i);
    }
  }
  return {take_rows(points, kept), take_rows(counts, kept), total};
}

/// Calls `body(first, size)` on consecutive blocks that cover the rows [begin, end).
template <class Body>
void for_each_block(index_t begin, index_t end, Body body) {
  for (index_t first = begin; first < end; first += mixture_block) {
    body(first, std::min(mixture_block, end - first));
  }
}

/// Cuts rows into the tasks of a parallel sum. The cuts depend on the sizes alone, so the
/// sum does not depend on the number of threads.
class row_chunks {
 public:
  explicit row_chunks(index_t rows, index_t most = 32)
      : rows_(rows), count_(std::max<index_t>(std::min(rows / 4096, most), 1)) {}

  [[nodiscard]] index_t size() const { return count_; }

  template <class Body>
  void for_each_block(index_t chunk, Body body) const {
    detail::for_each_block(rows_ * chunk / count_, rows_ * (chunk + 1) / count_, body);
  }

 private:
  index_t rows_;
  index_t count_;
};

}  // namespace detail
}  // namespace monge
