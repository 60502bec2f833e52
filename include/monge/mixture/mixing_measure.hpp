// The mixing measure G = sum p_j delta(theta_j), and its mixture density sum p_j f(x | theta_j).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/exponential.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/family.hpp>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>
#include <vector>

namespace monge {

/// Finitely many atoms of a family, with weights that sum to 1. A weight may be zero.
template <MixtureFamily Family>
class mixing_measure {
 public:
  using value_type = scalar_t<Family>;
  using atom_type = atom_t<Family>;

  /// The weights are normalised. Throws std::invalid_argument if there is no atom, the sizes
  /// differ, a weight is negative, or the family does not allow an atom.
  template <ContiguousNumbers Weights>
  mixing_measure(Family family, std::vector<atom_type> atoms, const Weights& weights)
      : family_(std::move(family)),
        atoms_(std::move(atoms)),
        weights_(detail::to_vector<value_type>(weights)) {
    if (atoms_.empty()) detail::reject("mixing_measure", "atoms is empty");
    detail::check_size("mixing_measure", "weights", weights_.size(), atoms_.size());
    weights_ /=
        static_cast<value_type>(detail::check_masses("mixing_measure", "weights", weights_));
    for (const atom_type& atom : atoms_) family_.check("mixing_measure", atom);
  }

  mixing_measure(Family family, std::vector<atom_type> atoms,
                 std::initializer_list<value_type> weights)
      : mixing_measure(std::move(family), std::move(atoms), std::vector<value_type>(weights)) {}

  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] const std::vector<atom_type>& atoms() const { return atoms_; }
  [[nodiscard]] const vector<value_type>& weights() const { return weights_; }
  [[nodiscard]] index_t size() const { return weights_.size(); }

 private:
  Family family_;
  std::vector<atom_type> atoms_;
  vector<value_type> weights_;
};

namespace detail {

/// The coordinates of atoms, one a row.
template <MixtureFamily Family>
[[nodiscard]] matrix<scalar_t<Family>> atom_coordinates(const Family& family,
                                                        const std::vector<atom_t<Family>>& atoms) {
  matrix<scalar_t<Family>> rows(std::ssize(atoms), family.coordinates(atoms[0]).size());
  for (index_t j = 0; j < rows.rows(); ++j) rows.row(j) = family.coordinates(atoms[j]);
  return rows;
}

template <class Real>
[[nodiscard]] Real log_or_minus_infinity(const Real& x) {
  using std::log;
  return x > 0 ? Real(log(x)) : -infinity<Real>();
}

/// Odds below exp(-odds_depth) of the greatest count as zero, which spares later sums the work.
template <class Real>
[[nodiscard]] Real odds_depth() {
  using std::log;
  return -log(epsilon<Real>() / 256);
}

/// p_j f(x_i | theta_j) = odds(i, j) exp(shift[i]) for a block of rows, and total[i] is the sum of
/// row i. Where no component can produce a row, its total is 0. This part needs no family, and so
/// is compiled once for all of them.
template <class Real>
struct odds_block {
  matrix<Real> odds;
  vector<Real> shift;
  vector<Real> total;

  /// Fills all three from the logarithms in `odds`.
  void exponentiate() {
    shift = odds.rowwise().maxCoeff().cwiseMax(std::numeric_limits<Real>::lowest());
    odds.colwise() -= shift;
    for (auto column : odds.colwise()) truncated_exp(as_span(column), odds_depth<Real>());
    total = odds.rowwise().sum();
  }

  /// The logarithm of the mixture density, without the family's carrier.
  [[nodiscard]] vector<Real> log_density() const { return shift.array() + total.array().log(); }

  [[nodiscard]] accumulator_t<Real> log_likelihood(
      const Eigen::Ref<const vector<Real>>& counts) const {
    return log_density().cwiseProduct(counts).template cast<accumulator_t<Real>>().sum();
  }

  /// Shares out counts[i] in proportion to row i of the odds.
  void share_out(const Eigen::Ref<const vector<Real>>& counts) {
    total = counts.cwiseQuotient(total);
    odds.array().colwise() *= total.array();
  }
};

/// Bayes' rule for the component of each row in a block: the E step of EM and the label step of
/// the Gibbs samplers.
template <MixtureFamily Family>
class component_odds {
  using Real = scalar_t<Family>;
  using density =
      decltype(std::declval<const Family&>().log_density(std::declval<atom_t<Family>>()));

 public:
  component_odds(const Family& family, const std::vector<atom_t<Family>>& atoms) {
    densities_.reserve(atoms.size());
    for (const auto& atom : atoms) densities_.push_back(family.log_density(atom));
  }

  /// `add_log_weight(j, column)` adds log p_j, which may differ between rows, to a column.
  template <class AddLogWeight>
  void evaluate(const points_view<Real>& points, AddLogWeight add_log_weight,
                odds_block<Real>& out) const {
    out.odds.resize(points.rows(), std::ssize(densities_));
    for (index_t j = 0; j < out.odds.cols(); ++j) {
      densities_[j](points, out.odds.col(j));
      add_log_weight(j, out.odds.col(j));
    }
    out.exponentiate();
  }

  void evaluate(const points_view<Real>& points, const vector<Real>& weights,
                odds_block<Real>& out) const {
    const auto add = [&](index_t j, Eigen::Ref<vector<Real>> logs) {
      logs.array() += log_or_minus_infinity(weights[j]);
    };
    evaluate(points, add, out);
  }

 private:
  std::vector<density> densities_;
};

/// Calls `body(first row, block)` for each block of the points.
template <MixtureFamily Family, class Body>
void for_each_odds(const mixing_measure<Family>& measure, const matrix<scalar_t<Family>>& points,
                   Body body) {
  const component_odds<Family> components(measure.family(), measure.atoms());
  odds_block<scalar_t<Family>> block;
  for_each_block(0, points.rows(), [&](index_t first, index_t size) {
    components.evaluate(points.middleRows(first, size), measure.weights(), block);
    body(first, block);
  });
}

/// The same for a probability given each point, which needs a component that can produce it.
template <MixtureFamily Family, class Body>
void for_each_chance(std::string_view function, const mixing_measure<Family>& measure,
                     const matrix<scalar_t<Family>>& points, Body body) {
  for_each_odds(measure, points, [&](index_t first, auto& block) {
    if (index_t row = 0; !(block.total.minCoeff(&row) > 0)) {
      reject(function, "no component can produce row ", first + row, " of points");
    }
    block.share_out(vector<scalar_t<Family>>::Ones(block.total.size()));
    body(first, block.odds);
  });
}

/// A function of the engine that draws an observation from the atom.
template <MixtureFamily Family>
[[nodiscard]] auto sampler_of(const Family& family, const atom_t<Family>& atom) {
  if constexpr (requires { family.sampler(atom); }) {
    return family.sampler(atom);
  } else {
    return [&family, &atom](random_engine& rng) { return family.draw(atom, rng); };
  }
}

}  // namespace detail

/// log sum_j p_j f(x | theta_j) at each point. It costs one density for each point and atom. Throws
/// std::invalid_argument for a point that is not finite or does not suit the family.
template <MixtureFamily Family, Observations Points>
[[nodiscard]] vector<scalar_t<Family>> log_density(const mixing_measure<Family>& measure,
                                                   const Points& observations) {
  const auto points = detail::to_points("log_density", measure.family(), observations);
  vector<scalar_t<Family>> values = detail::log_carrier(measure.family(), points);
  detail::for_each_odds(measure, points, [&](index_t first, const auto& block) {
    values.segment(first, block.total.size()) += block.log_density();
  });
  return values;
}

/// The probability that each point (a row) came from each atom (a column). It has the cost and
/// errors of `log_density`. It also refuses a point that no atom can produce, and a table beyond
/// `max_dense_entries`.
template <MixtureFamily Family, Observations Points>
[[nodiscard]] matrix<scalar_t<Family>> responsibilities(const mixing_measure<Family>& measure,
                                                        const Points& observations) {
  const auto points = detail::to_points("responsibilities", measure.family(), observations);
  detail::check_dense("responsibilities", "points and measure", points.rows(), measure.size(),
                      "take the points in parts, or use classify");
  matrix<scalar_t<Family>> all(points.rows(), measure.size());
  detail::for_each_chance("responsibilities", measure, points, [&](index_t first, auto& chances) {
    all.middleRows(first, chances.rows()) = chances;
  });
  return all;
}

/// The most probable atom of each point. This is `responsibilities` without its table and its
/// limit.
template <MixtureFamily Family, Observations Points>
[[nodiscard]] std::vector<index_t> classify(const mixing_measure<Family>& measure,
                                            const Points& observations) {
  const auto points = detail::to_points("classify", measure.family(), observations);
  std::vector<index_t> labels(points.rows(), 0);
  detail::for_each_chance("classify", measure, points, [&](index_t first, auto& chances) {
    for (index_t i = 0; i < chances.rows(); ++i) chances.row(i).maxCoeff(&labels[first + i]);
  });
  return labels;
}

/// E[theta | x] for each point, in the family's coordinates. With a measure estimated from the same
/// points, this is empirical Bayes denoising. The cost and the errors are those of `classify`.
template <MixtureFamily Family, Observations Points>
[[nodiscard]] matrix<scalar_t<Family>> posterior_means(const mixing_measure<Family>& measure,
                                                       const Points& observations) {
  const auto points = detail::to_points("posterior_means", measure.family(), observations);
  const auto atoms = detail::atom_coordinates(measure.family(), measure.atoms());
  matrix<scalar_t<Family>> means(points.rows(), atoms.cols());
  detail::for_each_chance("posterior_means", measure, points, [&](index_t first, auto& chances) {
    means.middleRows(first, chances.rows()) = detail::product(chances, atoms);
  });
  return means;
}

template <RealNumber Real>
struct mixture_sample {
  matrix<Real> points;          ///< One a row.
  std::vector<index_t> labels;  ///< The atom behind each.
};

/// `count` independent observations from the mixture. Each takes a binary search and one draw from
/// an atom. `count` must not be negative.
template <MixtureFamily Family>
[[nodiscard]] mixture_sample<scalar_t<Family>> draw_sample(random_engine& rng,
                                                           const mixing_measure<Family>& measure,
                                                           index_t count) {
  detail::check_non_negative("draw_sample", "count", count);
  mixture_sample<scalar_t<Family>> sample{
      matrix<scalar_t<Family>>(count, measure.family().dimension()), std::vector<index_t>(count)};
  std::vector<decltype(detail::sampler_of(measure.family(), measure.atoms()[0]))> samplers;
  std::vector<double> totals;
  for (index_t j = 0; j < measure.size(); ++j) {
    samplers.push_back(detail::sampler_of(measure.family(), measure.atoms()[j]));
    totals.push_back((j == 0 ? 0 : totals.back()) + static_cast<double>(measure.weights()[j]));
  }
  for (index_t i = 0; i < count; ++i) {
    const double level = draw_uniform(rng) * totals.back();
    sample.labels[i] = std::lower_bound(totals.begin(), totals.end(), level) - totals.begin();
    sample.points.row(i) = samplers[sample.labels[i]](rng);
  }
  return sample;
}

}  // namespace monge
