// A fitted transport as a function of new points.
#pragma once

#include <monge/core/distinct_rows.hpp>
#include <monge/transport/cloud_search.hpp>
#include <monge/transport/point_cloud.hpp>

#include <string_view>
#include <utility>
#include <vector>

namespace monge {

/// A result that `barycentric_map` takes.
template <class T, class Real>
concept BarycentricPlan = requires(const T& transport, const matrix<Real>& targets) {
  barycentric_map(transport, targets);
};

/// The barycentric map of a plan, extended to all points:
///
///     T(z) = T(x) + s (z - x),   for the source x that is nearest to z,
///
/// where s is the least-squares slope of the sources' images on the sources, one number for all
/// coordinates. So T agrees with the plan at the sources, and is exact everywhere if the plan
/// shifts and rescales them. Equal sources share the mean of their images; those without mass are
/// ignored.
template <RealNumber Real = double>
class transport_map {
 public:
  /// From a plan between the clouds, exact or entropic. O(d n log n). Throws
  /// `std::invalid_argument` if there is no plan or it does not fit the clouds.
  template <BarycentricPlan<Real> Transport>
  transport_map(const point_cloud<Real>& from, const point_cloud<Real>& to,
                const Transport& transport)
      : transport_map(from, barycentric_map(transport, to.points())) {}

  /// From the image of each source, as `barycentric_map` gives them.
  transport_map(const point_cloud<Real>& from, const std::type_identity_t<matrix<Real>>& images)
      : fitted_(fit(from, images)), search_(fitted_.sources, 2, fitted_.scale) {
    const vector<Work> free = vector<Work>::Zero(fitted_.sources.rows());
    search_.set_prices(free.data());
  }

  [[nodiscard]] index_t dimension() const { return fitted_.sources.cols(); }

  /// The image of each row of `points`, at about O(log n) each in few dimensions and O(d n) in
  /// many. Safe to call from several threads. Throws `std::invalid_argument` if the points are not
  /// finite or have another dimension.
  template <Observations Points>
  [[nodiscard]] matrix<Real> operator()(const Points& points) const {
    // Rounded as the sources were, so that a source is recognised.
    matrix<Work> z = detail::read_points<Real>(name, "points", points).template cast<Work>();
    if (z.cols() != dimension()) {
      detail::reject(name, "points has dimension ", z.cols(), ", but the map has ", dimension());
    }
    for (index_t i = 0; i < z.rows(); ++i) {
      const int nearest = search_.scan(z, i, search_.hint_for(z, i)).best_column();
      z.row(i) =
          fitted_.images.row(nearest) + fitted_.slope * (z.row(i) - fitted_.sources.row(nearest));
    }
    return z.template cast<Real>();
  }

 private:
  using Work = accumulator_t<Real>;
  static constexpr std::string_view name = "transport_map";

  struct fitted {
    matrix<Work> sources, images;
    Work slope = 1;
    Work scale = 1;  ///< Brings distances near 1, so that their squares stay in range.
  };

  [[nodiscard]] static fitted fit(const point_cloud<Real>& from, const matrix<Real>& images) {
    detail::check_size(name, "from", from.size(), images.rows());
    if (from.dimension() != images.cols()) {
      detail::reject(name, "the clouds have dimensions ", from.dimension(), " and ", images.cols());
    }
    std::vector<index_t> sent;
    for (index_t i = 0; i < from.size(); ++i) {
      if (from.weights()[i] > 0 && images.row(i).allFinite()) sent.push_back(i);
    }
    if (sent.empty()) detail::reject(name, "transport moves no point that has weight in from");
    const detail::distinct_rows<Work> distinct(
        detail::take_rows(from.points(), sent).template cast<Work>());
    fitted map{distinct.points, matrix<Work>::Zero(distinct.size(), images.cols())};
    vector<Work> masses = vector<Work>::Zero(distinct.size());
    for (std::size_t k = 0; k < sent.size(); ++k)
      masses[distinct.label[k]] += from.weights()[sent[k]];
    for (std::size_t k = 0; k < sent.size(); ++k) {
      const index_t atom = distinct.label[k];
      map.images.row(atom) +=
          from.weights()[sent[k]] / masses[atom] * images.row(sent[k]).template cast<Work>();
    }
    const Work scale = 1 / detail::distance_bound(map.sources, map.sources);
    if (!detail::is_finite(scale) || scale == 0) return map;

    masses /= masses.sum();
    Work covariance = 0, variance = 0;
    for (index_t k = 0; k < images.cols(); ++k) {
      const detail::array<Work> x =
          (map.sources.col(k).array() - masses.dot(map.sources.col(k))) * scale;
      const detail::array<Work> y =
          (map.images.col(k).array() - masses.dot(map.images.col(k))) * scale;
      covariance += (masses.array() * x * y).sum();
      variance += (masses.array() * x * x).sum();
    }
    if (variance > 0) map.slope = covariance / variance;
    map.scale = scale;
    return map;
  }

  fitted fitted_;
  detail::cloud_search<Work> search_;
};

}  // namespace monge
