// Draws of the map, and what they say about it, in the data's units.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/basis/monotone_map.hpp>
#include <monge/core/bands.hpp>
#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/diagnostics/convergence.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

namespace monge {

/// How a posterior was obtained.
struct posterior_info {
  solver_status status = solver_status::unchecked;
  convergence_report convergence{};  ///< Of T(x) along the chains, at `monitored_points`.
  index_t chains = 1;
  index_t thinning = 1;
  std::optional<double> learning_rate{};  ///< With the response on the unit interval.
  bool calibrated = false;                ///< Whether the draws were spread to cover the truth.
  bool corrected_for_sampling = false;    ///< Whether the bias of finite samples was removed.
  vector<double> monitored_points{};      ///< On the unit interval.
  matrix<double>
      monitored{};  ///< T there for each draw as the chains made it, on the unit interval.
  vector<double> inclusion{};  ///< Default: the share of draws with theta_k > 0.
};

/// The posterior of T at a set of points.
template <RealNumber Real>
struct map_bands {
  vector<Real> x;
  vector<Real> mean;
  vector<Real> lower;  ///< Equal-tailed, at each point by itself.
  vector<Real> upper;
  vector<Real> simultaneous_lower;  ///< These hold T at all the points at once.
  vector<Real> simultaneous_upper;
  vector<Real> above_identity;  ///< P(T(x) > x).
};

/// Draws of T. A band costs O(draws size) a point, and a mean O(size). Each call refuses an x
/// outside the domain and a level outside (0, 1), and throws `std::logic_error` if the run was
/// cancelled.
template <MonotoneBasis Basis>
class posterior {
 public:
  using value_type = scalar_t<Basis>;
  using wide_type = accumulator_t<value_type>;

  /// `coefficients` has a draw of theta in each row, chain after chain. They have not converged
  /// unless `info` says so. If they were adjusted, `chain_coefficients` are those that they came
  /// from.
  posterior(map_space<Basis> space, matrix<wide_type> coefficients, posterior_info info = {},
            matrix<wide_type> chain_coefficients = {})
      : space_(std::move(space)),
        draws_(std::move(coefficients)),
        chain_draws_(std::move(chain_coefficients)),
        info_(std::move(info)) {
    detail::check_size("posterior", "a row of coefficients", draws_.cols(), space_.size());
    if (info_.status == solver_status::cancelled) return;
    if (size() == 0) detail::reject("posterior", "coefficients is empty");
    detail::check_all_finite("posterior", "coefficients", draws_);
    mean_ = draws_.colwise().mean();
    if (info_.inclusion.size() > 0) return;
    info_.inclusion.resize(draws_.cols());
    for (index_t k = 0; k < draws_.cols(); ++k) {
      info_.inclusion[k] = double((draws_.col(k).array() > 0).count()) / double(size());
    }
  }

  /// The result of a cancelled run, which has no draws.
  [[nodiscard]] static posterior cancelled(const map_space<Basis>& space) {
    return {space, matrix<wide_type>(0, space.size()), {.status = solver_status::cancelled}};
  }

  [[nodiscard]] const map_space<Basis>& space() const { return space_; }
  [[nodiscard]] const posterior_info& info() const { return info_; }
  [[nodiscard]] solver_status status() const { return info_.status; }
  [[nodiscard]] bool converged() const { return status() == solver_status::converged; }

  /// The number of draws, over all chains.
  [[nodiscard]] index_t size() const { return draws_.rows(); }
  /// A draw of theta in each row, after any calibration. The mean and the bands come from these.
  [[nodiscard]] const matrix<wide_type>& coefficients() const { return draws_; }

  /// The draws as the chains made them, before any calibration: those to diagnose.
  [[nodiscard]] const matrix<wide_type>& chain_coefficients() const {
    return chain_draws_.size() > 0 ? chain_draws_ : draws_;
  }

  /// For each coefficient, the share of the chains' draws in which it is not zero.
  [[nodiscard]] const vector<double>& inclusion_probabilities() const { return info_.inclusion; }

  /// The map of draw i. Refuses an i outside 0 to `size() - 1`.
  [[nodiscard]] monotone_map<Basis> draw(index_t i) const {
    require_draws();
    detail::check_between("posterior::draw", "i", i, 0, size() - 1);
    return {space_, vector<wide_type>(draws_.row(i))};
  }

  /// The posterior mean of T, which is itself a monotone map.
  [[nodiscard]] monotone_map<Basis> mean_map() const {
    require_draws();
    return {space_, mean_};
  }

  /// The posterior mean of T(x), in the response's units.
  [[nodiscard, gnu::noinline]] value_type mean(const value_type& x) const {
    require_draws();
    return space_.to_response(space_.functions(space_.to_unit(x)).dot(mean_));
  }

  /// The pointwise credible interval of T(x).
  [[nodiscard]] interval<value_type> band(const value_type& x, double level = 0.95) const {
    const auto at = bands(std::array{x}, level);
    return {at.lower[0], at.upper[0]};
  }

  /// P(T(x) > x).
  [[nodiscard]] value_type probability_above_identity(const value_type& x) const {
    return bands(std::array{x}).above_identity[0];
  }

  /// T for every draw (the rows) at every point (the columns).
  template <ContiguousNumbers Points>
  [[nodiscard]] matrix<value_type> values(const Points& points) const {
    require_draws();
    const vector<value_type> x = detail::to_vector<value_type>(points);
    return to_responses<matrix<value_type>>(
        detail::product(draws_, functions_at(detail::as_span(x))));
  }

  /// Everything about T at `points`, in one pass over the draws.
  template <ContiguousNumbers Points>
  [[nodiscard]] map_bands<value_type> bands(const Points& points, double level = 0.95) const {
    require_draws();
    detail::check_fraction("posterior::bands", "level", level);
    const vector<value_type> x = detail::to_vector<value_type>(points);
    vector<value_type> above(x.size());
    // T on the unit interval is found for so many points at once, in the same memory.
    constexpr index_t width = 32;
    matrix<wide_type> block(size(), std::min(width, x.size()));
    const auto draws_at = [&](index_t j) {
      if (j % width == 0) {
        const matrix<wide_type> functions =
            functions_at(detail::as_span(x).subspan(j, std::min(width, x.size() - j)));
        block.noalias() = draws_ * functions;
      }
      vector<value_type> maps = to_responses<vector<value_type>>(block.col(j % width));
      // Where T(x) = x by construction, as at a pinned top, rounding must not decide.
      const value_type rounding =
          16 * detail::epsilon<value_type>() * space_.response_domain().width();
      above[j] = value_type((maps.array() > x[j] + rounding).count()) / value_type(size());
      return maps;
    };
    const curve_bands<value_type> found = central_bands<value_type>(x.size(), draws_at, level);
    return {x,
            found.mean,
            found.lower,
            found.upper,
            found.simultaneous_lower,
            found.simultaneous_upper,
            above};
  }

  /// The same at `count` even points over the domain.
  [[nodiscard]] map_bands<value_type> bands(index_t count = 201, double level = 0.95) const {
    detail::check_between("posterior::bands", "count", count, 2, 1'000'000);
    vector<value_type> x(count);
    for (index_t j = 0; j < count; ++j) {
      x[j] = space_.domain().from_unit(value_type(j) / value_type(count - 1));
    }
    return bands(x, level);
  }

 private:
  /// The space's functions, with a column for each point.
  [[nodiscard]] matrix<wide_type> functions_at(std::span<const value_type> x) const {
    vector<wide_type> points(std::ssize(x));
    for (index_t j = 0; j < points.size(); ++j) points[j] = space_.to_unit(x[j]);
    return space_.unit_design(points).transpose();
  }

  /// `map_space::to_response` of each entry, in vector instructions.
  template <class Result, class Values>
  [[nodiscard]] Result to_responses(const Values& t) const {
    const auto range = space_.response_domain().template cast<wide_type>();
    // Whatever the rounding, t = 1 then reaches the upper end.
    const wide_type width = range.width() * (range.lower + range.width() < range.upper
                                                 ? 1 + 2 * detail::epsilon<wide_type>()
                                                 : wide_type(1));
    return (range.lower + width * t.array().max(wide_type(0)))
        .min(range.upper)
        .template cast<value_type>();
  }

  void require_draws() const {
    if (size() == 0) throw std::logic_error("monge::posterior: the run was cancelled");
  }

  map_space<Basis> space_;
  matrix<wide_type> draws_;
  matrix<wide_type> chain_draws_;
  posterior_info info_;
  vector<wide_type> mean_;
};

}  // namespace monge
