// K-means in W_2 on point clouds: the upper level of multilevel Wasserstein means.
#pragma once

#include <monge/core/parallel.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/kmeans.hpp>
#include <monge/transport/barycenter.hpp>
#include <monge/transport/exact.hpp>
#include <monge/transport/point_cloud.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace monge::detail {

template <class Real>
[[nodiscard]] Real squared_w2(const point_cloud<Real>& a, const point_cloud<Real>& b,
                              transport_solver<Real>& solver, const progress_watch& watch) {
  return solver
      .solve(a.weights(), b.weights(), power_cost<Real>(a.points(), b.points(), 2),
             {.progress = watch.inner()})
      .cost;
}

/// For each cloud, a row with its mean and its root mean square distance from that mean. Two rows
/// are no farther apart than their clouds are in W_2.
template <class Real>
[[nodiscard]] matrix<Real> means_and_spreads(const std::vector<point_cloud<Real>>& clouds) {
  using std::sqrt;
  const index_t d = clouds.front().dimension();
  matrix<Real> rows(std::ssize(clouds), d + 1);
  for (index_t j = 0; j < rows.rows(); ++j) {
    const vector<Real> mean = clouds[j].points().transpose() * clouds[j].weights();
    const vector<Real> squares =
        (clouds[j].points().rowwise() - mean.transpose()).rowwise().squaredNorm();
    rows.row(j) << mean.transpose(), sqrt(squares.dot(clouds[j].weights()));
  }
  return rows;
}

/// Centres with at most `atoms` atoms each, and the nearest centre of each cloud. Neither `assign`
/// nor `move_centers` raises the sum of squared distances.
template <class Real>
class wasserstein_kmeans {
  using clouds_type = std::vector<point_cloud<Real>>;

 public:
  /// Even starts split the clouds by their means and spreads. Odd starts are k-means++ in W_2
  /// itself, which also tells shapes apart.
  wasserstein_kmeans(const clouds_type& clouds, index_t clusters, index_t atoms, index_t start,
                     std::uint64_t seed, int threads, progress_watch watch)
      : atoms_(atoms),
        threads_(threads),
        watch_(std::move(watch)),
        rng_(seed, static_cast<std::uint64_t>(start)),
        labels_(clouds.size(), 0),
        costs_(vector<Real>::Ones(std::ssize(clouds))) {
    if (start % 2 == 0) {
      labels_ = kmeans(means_and_spreads(clouds), costs_, clusters, 50, rng_, watch_).labels;
    } else {
      for (index_t i = 0; i < clusters && costs_.sum() > 0; ++i) {
        centers_.push_back(clouds[draw_categorical(rng_, costs_)]);
        assign(clouds);
      }
    }
    centers_.clear();
    for (index_t i = 0; i < clusters; ++i) {
      const clouds_type own = members(clouds, i);
      centers_.push_back(
          pooled_centers(own.empty() ? clouds_type{clouds[i]} : own, atoms, rng_, watch_));
    }
    assign(clouds);
  }

  [[nodiscard]] const clouds_type& centers() const { return centers_; }
  [[nodiscard]] const std::vector<index_t>& labels() const { return labels_; }
  [[nodiscard]] accumulator_t<Real> cost() const {
    return costs_.template cast<accumulator_t<Real>>().sum();
  }

  /// Solves a transport problem only for the centres that the lower bound cannot rule out.
  void assign(const clouds_type& clouds) {
    const matrix<Real> cloud_rows = means_and_spreads(clouds);
    const matrix<Real> center_rows = means_and_spreads(centers_);
    std::vector<transport_solver<Real>> solvers(worker_count(costs_.size(), threads_));
    parallel_for(costs_.size(), threads_, [&](index_t j, int worker) {
      const index_t previous = labels_[j];
      Real least = squared_w2(clouds[j], centers_[previous], solvers[worker], watch_);
      for (index_t i = 0; i < center_rows.rows(); ++i) {
        if (i == previous || (center_rows.row(i) - cloud_rows.row(j)).squaredNorm() >= least)
          continue;
        const Real cost = squared_w2(clouds[j], centers_[i], solvers[worker], watch_);
        if (cost < least) {
          least = cost;
          labels_[j] = i;
        }
      }
      costs_[j] = least;
    });
  }

  /// Moves each centre towards the barycentre of its members. A centre without members goes to the
  /// cloud that is served worst. `assign` must follow.
  void move_centers(const clouds_type& clouds, bool free_masses) {
    for (index_t i = 0; i < std::ssize(centers_); ++i) {
      const clouds_type own = members(clouds, i);
      if (own.empty()) {
        index_t worst = 0;
        costs_.maxCoeff(&worst);
        costs_[worst] = 0;
        centers_[i] = pooled_centers(clouds_type{clouds[worst]}, atoms_, rng_);
      } else {
        centers_[i] = free_support_barycenter(own, centers_[i],
                                              {.free_masses = free_masses,
                                               .tolerance = 1e-2,
                                               .threads = threads_,
                                               .progress = watch_.inner()})
                          .barycenter;
      }
    }
  }

 private:
  [[nodiscard]] clouds_type members(const clouds_type& clouds, index_t cluster) const {
    clouds_type own;
    for (std::size_t j = 0; j < clouds.size(); ++j) {
      if (labels_[j] == cluster) own.push_back(clouds[j]);
    }
    return own;
  }

  index_t atoms_;
  int threads_;
  progress_watch watch_;
  random_engine rng_;
  clouds_type centers_;
  std::vector<index_t> labels_;
  vector<Real> costs_;
};

}  // namespace monge::detail
