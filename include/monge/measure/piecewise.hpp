// Histograms and quantile tables: the laws whose quantile functions are piecewise linear.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/concepts.hpp>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// A law that is uniform on each of a sequence of bins. Made by `histogram` and `quantile_table`.
template <RealNumber Real = double>
class piecewise_measure {
 public:
  using value_type = Real;

  struct piece {
    Real lower;
    Real upper;
    accumulator_t<Real> level;  ///< The mass of this piece and of all before it.
  };

  /// Takes pieces in increasing order that do not overlap, and whose levels rise to 1. Throws
  /// `std::invalid_argument` if they are otherwise, or are not finite.
  explicit piecewise_measure(std::vector<piece> pieces) : pieces_(std::move(pieces)) {
    if (pieces_.empty() || pieces_.back().level != 1) {
      detail::reject("piecewise_measure", "pieces must end at level 1");
    }
    for (index_t i = 0; i < size(); ++i) {
      if (!(detail::is_finite(upper(i) - lower(i)) && lower(i) <= upper(i) &&
            level(i) >= detail::start_level(*this, i) && (i == 0 || lower(i) >= upper(i - 1)))) {
        detail::reject("piecewise_measure", "pieces[", i, "] is out of order or not finite");
      }
    }
  }

  [[nodiscard]] index_t size() const { return static_cast<index_t>(pieces_.size()); }
  [[nodiscard]] const Real& lower(index_t i) const { return pieces_[i].lower; }
  [[nodiscard]] const Real& upper(index_t i) const { return pieces_[i].upper; }
  [[nodiscard]] const accumulator_t<Real>& level(index_t i) const { return pieces_[i].level; }

 private:
  std::vector<piece> pieces_;
};

/// The smallest value x with P(X <= x) >= p, in O(log n) time for n pieces. Throws
/// `std::invalid_argument` unless p is in [0, 1].
template <class Real, class Level>
[[nodiscard]] Real quantile(const piecewise_measure<Real>& m, const Level& p) {
  const auto at = detail::locate(m, p);
  return detail::interpolate(m.lower(at.piece), m.upper(at.piece), at.fraction);
}

namespace detail {

/// Binned data as a user gave them, empty bins included.
template <class Real>
struct bins {
  vector<Real> lower;
  vector<Real> upper;
  vector<Real> masses;

  [[nodiscard]] static bins from_edges(std::string_view function, const vector<Real>& edges,
                                       vector<Real> masses) {
    const index_t count = masses.size();
    if (count == 0) reject(function, "masses is empty");
    check_size(function, "edges", edges.size(), count + 1);
    check_all_finite(function, "edges", edges);
    return {edges.head(count), edges.tail(count), std::move(masses)};
  }

  /// Checks the bins, and keeps those that hold mass.
  [[nodiscard]] piecewise_measure<Real> to_measure(std::string_view function) const {
    check_size(function, "lower", lower.size(), masses.size());
    check_size(function, "upper", upper.size(), masses.size());
    check_masses(function, "masses", masses);
    check_all_finite(function, "lower", lower);
    check_all_finite(function, "upper", upper);
    const auto levels = cumulative_levels(masses);
    std::vector<typename piecewise_measure<Real>::piece> pieces;
    pieces.reserve(static_cast<std::size_t>(masses.size()));
    for (index_t i = 0; i < masses.size(); ++i) {
      if (upper[i] < lower[i]) {
        reject(function, "bin ", i, " runs from ", lower[i], " down to ", upper[i]);
      }
      if (i > 0 && lower[i] < upper[i - 1]) {
        reject(function, "bin ", i, " starts at ", lower[i], ", before bin ", i - 1, " ends at ",
               upper[i - 1]);
      }
      if (masses[i] > 0) pieces.push_back({lower[i], upper[i], levels[i]});
    }
    pieces.back().level = 1;
    return piecewise_measure<Real>(std::move(pieces));
  }
};

/// The scalar type for numbers that may be integers, such as ages.
template <class Numbers>
using real_element_t =
    std::conditional_t<RealNumber<element_t<Numbers>>, element_t<Numbers>, double>;

}  // namespace detail

/// The `piecewise_measure` with `masses[i]` spread evenly from `edges[i]` to `edges[i + 1]`, in
/// linear time. Bins may be unequal or empty, and one of zero width is a point mass. Masses are
/// scaled to total 1. Throws `std::invalid_argument` unless there is one more edge than masses, the
/// edges are finite and never fall, and the masses are finite, not negative and not all zero.
template <ContiguousNumbers Edges = detail::braced<>, ContiguousNumbers Masses = detail::braced<>>
[[nodiscard]] auto histogram(const Edges& edges, const Masses& masses) {
  using Real = detail::real_element_t<Edges>;
  return detail::bins<Real>::from_edges("histogram", detail::to_vector<Real>(edges),
                                        detail::to_vector<Real>(masses))
      .to_measure("histogram");
}

/// The same, for bins in increasing order that may have gaps between them. Bins that overlap are
/// refused.
template <ContiguousNumbers Lower = detail::braced<>, ContiguousNumbers Upper = detail::braced<>,
          ContiguousNumbers Masses = detail::braced<>>
[[nodiscard]] auto histogram(const Lower& lower, const Upper& upper, const Masses& masses) {
  using Real = detail::real_element_t<Lower>;
  return detail::bins<Real>{detail::to_vector<Real>(lower), detail::to_vector<Real>(upper),
                            detail::to_vector<Real>(masses)}
      .to_measure("histogram");
}

/// The edges of bins of which only the lower ends are known, as in "110+". The open last bin ends
/// at `top`, or else is as wide as the one before it. Throws `std::invalid_argument` if an edge is
/// not finite, if `top` is below the last bin's start, or if a single bin has no `top`.
template <ContiguousNumbers Lower = detail::braced<>, class Real = detail::real_element_t<Lower>>
[[nodiscard]] vector<Real> close_last_bin(const Lower& lower,
                                          std::optional<std::type_identity_t<Real>> top = {}) {
  const auto count = static_cast<index_t>(std::size(lower));
  if (count < (top ? 1 : 2)) {
    detail::reject("close_last_bin", "lower has ", count,
                   " edges, too few to give the last bin a width");
  }
  vector<Real> edges(count + 1);
  edges.head(count) = detail::to_vector<Real>(lower);
  edges[count] = top ? *top : Real(2 * edges[count - 1] - edges[count - 2]);
  detail::check_all_finite("close_last_bin", "edges", edges);
  if (edges[count] < edges[count - 1]) {
    detail::reject("close_last_bin", "top is ", edges[count], ", but the last bin starts at ",
                   edges[count - 1]);
  }
  return edges;
}

/// The law whose quantile function joins the points (levels[i], values[i]) by straight lines. Mass
/// beyond the first or last level lies on the first or last value: no tail is invented. A
/// level or value that falls by rounding alone is tied with the one before.
///
/// It takes linear time. Throws `std::invalid_argument` unless there is a level in [0, 1] for each
/// value, the values are finite, and neither falls by more than rounding.
template <ContiguousNumbers Levels = detail::braced<>, ContiguousNumbers Values = detail::braced<>>
[[nodiscard]] auto quantile_table(const Levels& levels, const Values& values) {
  using Real = detail::real_element_t<Values>;
  auto p = detail::to_vector<accumulator_t<Real>>(levels);
  auto x = detail::to_vector<Real>(values);
  if (x.size() == 0) detail::reject("quantile_table", "values is empty");
  detail::check_size("quantile_table", "levels", p.size(), x.size());
  detail::check_all_finite("quantile_table", "values", x);
  const Real rounding = 4 * detail::epsilon<Real>() * x.cwiseAbs().maxCoeff();
  const auto level_rounding =
      accumulator_t<Real>(4 * detail::epsilon<detail::real_element_t<Levels>>());
  std::vector<typename piecewise_measure<Real>::piece> pieces;
  pieces.reserve(static_cast<std::size_t>(x.size() + 1));
  for (index_t i = 0; i < x.size(); ++i) {
    if (!(p[i] >= 0 && p[i] <= 1 + level_rounding)) {
      detail::reject("quantile_table", "levels[", i, "] is ", p[i], ", outside [0, 1]");
    }
    const index_t before = i == 0 ? 0 : i - 1;
    if (p[i] < p[before] - level_rounding)
      detail::reject("quantile_table", "levels[", i, "] falls to ", p[i]);
    if (x[i] < x[before] - rounding)
      detail::reject("quantile_table", "values[", i, "] falls to ", x[i]);
    p[i] = std::min<accumulator_t<Real>>(std::max(p[i], p[before]), 1);
    x[i] = std::max(x[i], x[before]);
    if (p[i] > (i == 0 ? 0 : p[before])) pieces.push_back({x[before], x[i], p[i]});
  }
  const Real& last = x[x.size() - 1];
  if (p[p.size() - 1] < 1) pieces.push_back({last, last, 1});
  return piecewise_measure<Real>(std::move(pieces));
}

}  // namespace monge
