// The loss between clouds. Each pair's optimal plan P_i is solved once, and
//
//     loss = 1/2 sum over pairs of the integral of |T(x) - y|^2 dP_i(x, y).
//
// That is quadratic in T's coefficients, and bounds half the summed W_2^2 between T # before and
// after from above. On the line it is the paper's loss.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/calibration/constants.hpp>
#include <monge/core/check.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/multivariate/batches.hpp>
#include <monge/multivariate/options.hpp>
#include <monge/multivariate/pairs.hpp>
#include <monge/multivariate/ridge_space.hpp>
#include <monge/multivariate/simplex_form.hpp>
#include <monge/transport/point_cloud.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace monge::detail {

/// Groups beyond this many share their sums, which bounds the memory.
inline constexpr index_t most_cloud_groups = 64;

/// The rounds that remove the blur end once this share of the map's spread is left of it.
inline constexpr double blur_left = 0.002;

/// More rounds than this add more noise than they remove bias.
inline constexpr int most_blur_rounds = 4;

/// A few far points would decide the outermost curves, and each round would add their noise again.
/// So every curve is pulled towards 0 as hard as this many points would pull it: firmly in the map
/// whose blur is measured, and lightly in the corrected loss. The study of coverage set both.
inline constexpr double restraint_in_rounds = 30;
inline constexpr double restraint_in_loss = 2;

/// The mean of the points to which an optimal plan sends each point of `from`.
template <class Real>
[[nodiscard]] matrix<Real> coupled_means(const point_cloud<Real>& from,
                                         const point_cloud<Real>& to) {
  return barycentric_map(optimal_transport(from, to), to.points());
}

template <MonotoneBasis Basis>
class cloud_loss {
 public:
  using Real = accumulator_t<scalar_t<Basis>>;

  /// A batch as the loss sees it: half the sum of masses |T(from) - (targets - blur)|^2.
  struct term {
    cloud_batch<Real> batch;
    matrix<Real> targets{};
    matrix<Real> blur{};

    [[nodiscard]] vector<Real> masses() const { return batch.weight * batch.from.weights(); }
  };

  /// Independent of the other groups. Its loss has the matrix A_g and the vector b_g.
  struct group {
    std::vector<term> terms;
    matrix<Real> gram;
    vector<Real> linear;
  };

  /// Solves the plans, of `whole` clouds or of batches, and finds the least-squares map.
  cloud_loss(ridge_space<Basis> space, const cloud_pairs<Real>& pairs,
             const cloud_fit_options& options, bool whole)
      : space_(std::move(space)),
        // The rises of the g_r add up to about the sum of the ranges, so this sets no limit.
        reach_(2 * (pairs.before.ranges.sum() + pairs.after.ranges.sum())),
        threads_(options.threads),
        progress_(options.progress) {
    check_positive("fit", "max_points", options.max_points);
    bool has_twins = false;
    for (index_t i = 0; i < pairs.size(); ++i) {
      for (auto& batch : batches_of(pairs, i, options, whole)) {
        const index_t g = batch.group % most_cloud_groups;
        if (g >= std::ssize(groups_)) groups_.resize(g + 1);
        points_ += batch.from.size();
        has_twins = has_twins || batch.twin;
        if (!batch.twin) unmeasured_ += batch.weight;
        groups_[g].terms.push_back({std::move(batch)});
        ++terms_;
      }
    }
    // Phi(x) has the column v_r G_rk(v_r . x), so Phi' Phi is (v_r . v_s) G_rk G_sl.
    const matrix<Real> cosines = column_gram(matrix<Real>(space_.headings().transpose()));
    for (group& each : groups_) each.gram.setZero(space_.size(), space_.size());
    sum_terms("solving plans", [&](index_t g, term& each, const matrix<Real>& values) {
      each.targets = coupled_means(each.batch.from, each.batch.to);
      each.blur.setZero(each.targets.rows(), each.targets.cols());
      groups_[g].gram += column_gram(matrix<Real>(each.masses().cwiseSqrt().asDiagonal() * values));
    });
    gram_.setZero(space_.size(), space_.size());
    for (group& each : groups_) gram_ += each.gram = each.gram.cwiseProduct(cosines);
    const Real one_point = has_twins ? Real(total_weight() / Real(points_)) : Real(0);
    restraint_ = Real(restraint_in_rounds) * one_point;
    solve();
    correction_.setZero(space_.size());
    if (has_twins) remove_blur(pooled_gaussian_map(pairs));
    restraint_ = Real(restraint_in_loss) * one_point;
    solve();
  }

  [[nodiscard]] const ridge_space<Basis>& space() const { return space_; }
  [[nodiscard]] const std::vector<group>& groups() const { return groups_; }
  [[nodiscard]] const matrix<Real>& gram() const { return gram_; }
  [[nodiscard]] const Real& total_weight() const { return *(gram_.data() + gram_.size() - 1); }
  [[nodiscard]] const simplex_form<Real>& form() const { return *form_; }
  [[nodiscard]] const least_squares_result<Real>& least_squares() const { return best_; }

  /// The share of the map's spread that the blur would have taken.
  [[nodiscard]] const Real& shrinkage() const { return shrinkage_; }

  /// Whether nearly all the weight lies in batches whose blur could be measured.
  [[nodiscard]] bool is_corrected() const {
    return unmeasured_ <= Real(calibration::most_single_draws) * total_weight();
  }

  /// How the coefficients moved in removing the blur.
  [[nodiscard]] const vector<Real>& correction() const { return correction_; }

  /// The variance of a coordinate that further rounds would remove, taken as that of half of the
  /// last round's move.
  [[nodiscard]] const Real& unsettled() const { return unsettled_; }

 private:
  /// A plan between finite clouds matches each point a little off its true image, and more often
  /// inwards, which shrinks the map. That blur is measured where the map is known: between a batch
  /// and the image of its twin, under the `first` map and then under the current fit. It is taken
  /// from the targets, and the map is fitted again. Each round leaves about `shrinkage` of the
  /// bias.
  void remove_blur(const affine_map<Real>& first) {
    const vector<Real> blurred = form_->coefficients(best_.coefficients);
    for (int round = 1; round <= most_blur_rounds; ++round) {
      const vector<Real> map = form_->coefficients(best_.coefficients);
      matrix<Real> sums = matrix<Real>::Zero(2, std::ssize(groups_));
      sum_terms("measuring the blur", [&](index_t g, term& each, const matrix<Real>& values) {
        const point_cloud<Real>& from = each.batch.from;
        const matrix<Real> images = round == 1 ? first(from.points()) : space_.images(values, map);
        if (const auto& twin = each.batch.twin) {
          const matrix<Real>& x = twin->points();
          const point_cloud<Real> mapped(
              round == 1 ? first(x) : space_.images(space_.functions(x), map), twin->weights());
          each.blur = coupled_means(from, mapped) - images;
        }
        sums(0, g) -= each.masses().dot(each.blur.cwiseProduct(images).rowwise().sum());
        sums(1, g) += each.masses().dot(images.rowwise().squaredNorm());
      });
      constexpr double most_shrinkage = 0.8;  // Keeps 1 / (1 - shrinkage) within reason.
      shrinkage_ = std::clamp<Real>(sums.row(0).sum() / (sums.row(1).sum() + Real(1e-30)), 0,
                                    most_shrinkage);
      solve();
      const vector<Real> step = form_->coefficients(best_.coefficients) - map;
      unsettled_ = step.dot(gram_ * step) / (4 * total_weight() * Real(space_.dimension()));
      if (round > 1 && std::pow(static_cast<double>(shrinkage_), round + 1) < blur_left) break;
    }
    correction_ = form_->coefficients(best_.coefficients) - blurred;
  }

  /// Lets `update(g, term, functions)` change each term, on threads, and sums the b_g afresh.
  template <class Update>
  void sum_terms(std::string_view stage, const Update& update) {
    progress_meter meter(progress_, stage, terms_);
    parallel_for(std::ssize(groups_), threads_, [&](index_t g, int /*worker*/) {
      vector<Real>& linear = groups_[g].linear.setZero(space_.size());
      for (term& each : groups_[g].terms) {
        const matrix<Real> values = space_.functions(each.batch.from.points());
        update(g, each, values);
        const matrix<Real> pulls = each.masses().asDiagonal() * (each.targets - each.blur);
        linear +=
            product(values.transpose(), pulls).cwiseProduct(space_.headings()).rowwise().sum();
        meter.advance_or_throw();
      }
    });
  }

  void solve() {
    vector<Real> linear = vector<Real>::Zero(space_.size());
    for (const group& each : groups_) linear += each.linear;
    matrix<Real> gram = gram_;
    for (index_t r = 0; r < space_.directions().rows(); ++r) {
      const index_t curves = space_.size_along(r) - 1;
      gram.diagonal().segment(space_.first_along(r) + 1, curves).array() += restraint_;
    }
    form_ = simplex_form<Real>::of({gram, linear}, space_.dimension(), reach_);
    best_ = simplex_least_squares(form_->loss, best_.coefficients);
  }

  ridge_space<Basis> space_;
  Real reach_;
  int threads_;
  progress_callback progress_;
  std::vector<group> groups_;
  index_t terms_ = 0;
  index_t points_ = 0;
  Real restraint_ = 0;
  Real unmeasured_ = 0;
  matrix<Real> gram_;
  std::optional<simplex_form<Real>> form_;
  least_squares_result<Real> best_{};
  Real shrinkage_ = 0;
  Real unsettled_ = 0;
  vector<Real> correction_;
};

}  // namespace monge::detail
