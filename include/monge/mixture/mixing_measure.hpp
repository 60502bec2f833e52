// The mixing measure G = sum p_j delta(theta_j), and its mixture density sum p_j f(x | theta_j).
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/exponential.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/kernel.hpp>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>
#include <vector>

namespace monge {

/// Finitely many atoms of a kernel, with weights that sum to 1. A weight may be zero.
template <MixtureKernel Kernel>
class mixing_measure {
 public:
  using value_type = scalar_t<Kernel>;
  using atom_type = atom_t<Kernel>;

  /// The weights are normalised.
  template <ContiguousNumbers Weights>
  mixing_measure(Kernel kernel, std::vector<atom_type> atoms, const Weights& weights)
      : kernel_(std::move(kernel)),
        atoms_(std::move(atoms)),
        weights_(detail::to_vector<value_type>(weights)) {
    if (atoms_.empty()) detail::reject("mixing_measure", "atoms is empty");
    detail::check_size("mixing_measure", "weights", weights_.size(), atoms_.size());
    weights_ /=
        static_cast<value_type>(detail::check_masses("mixing_measure", "weights", weights_));
    for (const atom_type& atom : atoms_) kernel_.check("mixing_measure", atom);
  }

  mixing_measure(Kernel kernel, std::vector<atom_type> atoms,
                 std::initializer_list<value_type> weights)
      : mixing_measure(std::move(kernel), std::move(atoms), std::vector<value_type>(weights)) {}

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const std::vector<atom_type>& atoms() const { return atoms_; }
  [[nodiscard]] const vector<value_type>& weights() const { return weights_; }
  [[nodiscard]] index_t size() const { return weights_.size(); }

 private:
  Kernel kernel_;
  std::vector<atom_type> atoms_;
  vector<value_type> weights_;
};

namespace detail {

/// The coordinates of atoms, one a row.
template <MixtureKernel Kernel>
[[nodiscard]] matrix<scalar_t<Kernel>> atom_coordinates(const Kernel& kernel,
                                                        const std::vector<atom_t<Kernel>>& atoms) {
  matrix<scalar_t<Kernel>> rows(std::ssize(atoms), kernel.coordinates(atoms[0]).size());
  for (index_t j = 0; j < rows.rows(); ++j) rows.row(j) = kernel.coordinates(atoms[j]);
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
/// row i. Where no component can produce a row, its total is 0. This part needs no kernel, and so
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

  /// The logarithm of the mixture density, without the kernel's carrier.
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
template <MixtureKernel Kernel>
class component_odds {
  using Real = scalar_t<Kernel>;
  using density =
      decltype(std::declval<const Kernel&>().log_density(std::declval<atom_t<Kernel>>()));

 public:
  component_odds(const Kernel& kernel, const std::vector<atom_t<Kernel>>& atoms) {
    densities_.reserve(atoms.size());
    for (const auto& atom : atoms) densities_.push_back(kernel.log_density(atom));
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
template <MixtureKernel Kernel, class Body>
void for_each_odds(const mixing_measure<Kernel>& measure, const matrix<scalar_t<Kernel>>& points,
                   Body body) {
  const component_odds<Kernel> components(measure.kernel(), measure.atoms());
  odds_block<scalar_t<Kernel>> block;
  for_each_block(0, points.rows(), [&](index_t first, index_t size) {
    components.evaluate(points.middleRows(first, size), measure.weights(), block);
    body(first, block);
  });
}

/// The same for a probability given each point, which needs a component that can produce it.
template <MixtureKernel Kernel, class Body>
void for_each_chance(std::string_view function, const mixing_measure<Kernel>& measure,
                     const matrix<scalar_t<Kernel>>& points, Body body) {
  for_each_odds(measure, points, [&](index_t first, auto& block) {
    if (index_t row = 0; !(block.total.minCoeff(&row) > 0)) {
      reject(function, "no component can produce row ", first + row, " of points");
    }
    block.share_out(vector<scalar_t<Kernel>>::Ones(block.total.size()));
    body(first, block.odds);
  });
}

/// A function of the engine that draws an observation from the atom.
template <MixtureKernel Kernel>
[[nodiscard]] auto sampler_of(const Kernel& kernel, const atom_t<Kernel>& atom) {
  if constexpr (requires { kernel.sampler(atom); }) {
    return kernel.sampler(atom);
  } else {
    return [&kernel, &atom](random_engine& rng) { return kernel.draw(atom, rng); };
  }
}

}  // namespace detail

/// log sum_j p_j f(x | theta_j) at each point.
template <MixtureKernel Kernel, Observations Points>
[[nodiscard]] vector<scalar_t<Kernel>> log_density(const mixing_measure<Kernel>& measure,
                                                   const Points& observations) {
  const auto points = detail::to_points("log_density", measure.kernel(), observations);
  vector<scalar_t<Kernel>> values = detail::log_carrier(measure.kernel(), points);
  detail::for_each_odds(measure, points, [&](index_t first, const auto& block) {
    values.segment(first, block.total.size()) += block.log_density();
  });
  return values;
}

/// The probability that each point (a row) came from each atom (a column).
template <MixtureKernel Kernel, Observations Points>
[[nodiscard]] matrix<scalar_t<Kernel>> responsibilities(const mixing_measure<Kernel>& measure,
                                                        const Points& observations) {
  const auto points = detail::to_points("responsibilities", measure.kernel(), observations);
  matrix<scalar_t<Kernel>> all(points.rows(), measure.size());
  detail::for_each_chance("responsibilities", measure, points, [&](index_t first, auto& chances) {
    all.middleRows(first, chances.rows()) = chances;
  });
  return all;
}

/// The most probable atom of each point.
template <MixtureKernel Kernel, Observations Points>
[[nodiscard]] std::vector<index_t> classify(const mixing_measure<Kernel>& measure,
                                            const Points& observations) {
  const auto points = detail::to_points("classify", measure.kernel(), observations);
  std::vector<index_t> labels(points.rows(), 0);
  detail::for_each_chance("classify", measure, points, [&](index_t first, auto& chances) {
    for (index_t i = 0; i < chances.rows(); ++i) chances.row(i).maxCoeff(&labels[first + i]);
  });
  return labels;
}

/// E[theta | x] for each point, in the kernel's coordinates. With a measure estimated from the same
/// points, this is empirical Bayes denoising.
template <MixtureKernel Kernel, Observations Points>
[[nodiscard]] matrix<scalar_t<Kernel>> posterior_means(const mixing_measure<Kernel>& measure,
                                                       const Points& observations) {
  const auto points = detail::to_points("posterior_means", measure.kernel(), observations);
  const auto atoms = detail::atom_coordinates(measure.kernel(), measure.atoms());
  matrix<scalar_t<Kernel>> means(points.rows(), atoms.cols());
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

/// `count` independent observations from the mixture.
template <MixtureKernel Kernel>
[[nodiscard]] mixture_sample<scalar_t<Kernel>> draw_sample(random_engine& rng,
                                                           const mixing_measure<Kernel>& measure,
                                                           index_t count) {
  detail::check_non_negative("draw_sample", "count", count);
  mixture_sample<scalar_t<Kernel>> sample{
      matrix<scalar_t<Kernel>>(count, measure.kernel().dimension()), std::vector<index_t>(count)};
  std::vector<decltype(detail::sampler_of(measure.kernel(), measure.atoms()[0]))> samplers;
  std::vector<double> totals;
  for (index_t j = 0; j < measure.size(); ++j) {
    samplers.push_back(detail::sampler_of(measure.kernel(), measure.atoms()[j]));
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
