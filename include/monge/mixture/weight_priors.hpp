// Priors for the weights of a mixture, and their draws given how many points each atom holds.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/random.hpp>
#include <monge/core/types.hpp>
#include <monge/mixture/conjugate_priors.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace monge {

/// weights ~ Dirichlet(concentration / components, ...).
struct finite_mixture {
  index_t components = 0;
  double concentration = 1;
};

/// G ~ DP(concentration, the atoms' prior).
struct dirichlet_process {
  double concentration = 1;  ///< Fixed, or the starting value if it has a prior.
  std::optional<gamma_prior<double>> concentration_prior{};
};

/// G ~ DP(base.concentration, the atoms' prior),
/// and in each group Q_j ~ DP(group.concentration, G).
struct hierarchical_dirichlet_process {
  dirichlet_process base{};
  dirichlet_process group{};
};

/// Any of the three laws of the weights.
template <class Law>
concept WeightLaw = std::same_as<Law, finite_mixture> || std::same_as<Law, dirichlet_process> ||
    std::same_as<Law, hierarchical_dirichlet_process>;

namespace detail {

/// The weights in one state of a chain.
struct mixture_weights {
  vector<double> base{};    ///< Of G.
  matrix<double> groups{};  ///< A column for each group. Without a hierarchy, G's again.
  double concentration = 1;
  double group_concentration = 1;
};

/// Any of the three priors. Given the labels, a Dirichlet process is a Dirichlet vector on the
/// occupied atoms and one more weight for the rest, which is again a Dirichlet process.
class weight_prior {
 public:
  weight_prior(const finite_mixture& law)  // NOLINT(*-explicit-*)
      : components_(law.components), base_{law.concentration} {
    check_between("finite_mixture", "components", law.components, 1, most_atoms);
    check_between("finite_mixture", "concentration", law.concentration, 1e-100, 1e100);
  }

  weight_prior(const dirichlet_process& law) : base_(checked(law)) {}  // NOLINT(*-explicit-*)

  weight_prior(const hierarchical_dirichlet_process& law)  // NOLINT(*-explicit-*)
      : base_(checked(law.base)), group_(checked(law.group)) {}

  [[nodiscard]] bool finite() const { return components_ > 0; }
  [[nodiscard]] bool hierarchical() const { return group_.has_value(); }
  [[nodiscard]] index_t max_atoms() const { return finite() ? components_ : most_atoms; }

  [[nodiscard]] mixture_weights init(index_t atoms) const {
    return {.base = vector<double>::Constant(atoms, 1 / static_cast<double>(atoms)),
            .concentration = base_.concentration,
            .group_concentration = group_ ? group_->concentration : 1};
  }

  /// Draws all weights and concentrations given `counts` (an atom a row, a group a column). Unless
  /// the mixture is finite, each atom must be occupied, and a last weight is added for the rest.
  void redraw(mixture_weights& weights, const matrix<double>& counts, random_engine& rng) const {
    const index_t atoms = counts.rows();
    if (finite()) {
      const double shape = base_.concentration / static_cast<double>(components_);
      weights.groups = weights.base = draw_dirichlet(rng, (counts.col(0).array() + shape).eval());
      return;
    }
    // The draws from G itself: the points or, in a hierarchy, the groups' "tables".
    vector<double> shapes(atoms + 1);
    shapes.head(atoms) = group_ ? draw_tables(weights, counts, rng) : vector<double>(counts.col(0));
    const double draws = shapes.head(atoms).sum();
    if (group_) {
      redraw_concentration(*group_, draws, counts.colwise().sum().transpose(),
                           weights.group_concentration, rng);
    }
    redraw_concentration(base_, static_cast<double>(atoms), vector<double>::Constant(1, draws),
                         weights.concentration, rng);
    shapes[atoms] = weights.concentration;
    weights.groups = weights.base = draw_dirichlet(rng, shapes);
    if (!group_) return;
    weights.groups.resize(atoms + 1, counts.cols());
    for (index_t j = 0; j < counts.cols(); ++j) {
      shapes = (weights.group_concentration * weights.base).cwiseMax(least_shape);
      shapes.head(atoms) += counts.col(j);
      weights.groups.col(j) = draw_dirichlet(rng, shapes);
    }
  }

  /// Breaks one more stick off the last weight.
  void split_rest(mixture_weights& weights, random_engine& rng) const {
    const index_t last = weights.base.size() - 1;
    // A stick takes about 1 / concentration of the rest, so a large one is sure to reach the limit.
    if (last >= most_atoms || 4 * weights.concentration > most_atoms) {
      reject("sample_mixture", "a concentration of ", weights.concentration, " needs more than ",
             most_atoms, " atoms");
    }
    weights.base.conservativeResize(last + 2);
    weights.groups.conservativeResize(last + 2, Eigen::NoChange);
    const auto split = [last](auto&& column, double kept) {
      column[last + 1] = column[last] * kept;
      column[last] *= 1 - kept;
    };
    const double kept = std::exp(-draw_exponential(rng) / weights.concentration);
    split(weights.base, kept);
    const double a = std::max(weights.group_concentration * weights.base[last + 1], least_shape);
    const double b = std::max(weights.group_concentration * weights.base[last], least_shape);
    for (index_t j = 0; j < weights.groups.cols(); ++j) {
      const bool own_stick = group_ && weights.groups(last, j) > 0;
      split(weights.groups.col(j), own_stick ? draw_beta(rng, a, b) : kept);
    }
  }

 private:
  static constexpr index_t most_atoms = 20000;
  static constexpr double least_shape = 1e-200;

  static dirichlet_process checked(const dirichlet_process& law) {
    check_between("dirichlet_process", "concentration", law.concentration, 1e-100, 1e100);
    if (law.concentration_prior) law.concentration_prior->check();
    return law;
  }

  /// For each atom, how many of its points were fresh draws from G. After i points of a group on an
  /// atom, the next is fresh with probability a / (a + i), where a = concentration x G's weight.
  static vector<double> draw_tables(const mixture_weights& weights, const matrix<double>& counts,
                                    random_engine& rng) {
    vector<double> tables = vector<double>::Zero(counts.rows());
    for (index_t k = 0; k < counts.rows(); ++k) {
      const double a = weights.group_concentration * weights.base[k];
      for (const double count : counts.row(k)) {
        for (index_t i = 0; i < static_cast<index_t>(count); ++i) {
          if (i == 0 || draw_uniform(rng) * (a + static_cast<double>(i)) < a) ++tables[k];
        }
      }
    }
    return tables;
  }

  /// Samples of the given sizes n show `distinct` values in all, so the likelihood of a is
  /// a^distinct prod Gamma(a) / Gamma(a + n). Each ratio is proportional to (1 + n / a) times the
  /// integral of w^a (1 - w)^(n - 1); given w and one of the two terms, a is gamma distributed.
  static void redraw_concentration(const dirichlet_process& law, double distinct,
                                   const vector<double>& sizes, double& concentration,
                                   random_engine& rng) {
    if (!law.concentration_prior) return;
    double rate = law.concentration_prior->rate;
    for (const double n : sizes) {
      rate -= std::log(draw_beta(rng, concentration + 1, n));
      if (draw_uniform(rng) * (n + concentration) < n) --distinct;
    }
    concentration =
        std::max(draw_gamma(rng, law.concentration_prior->shape + distinct) / rate, 1e-100);
  }

  index_t components_ = 0;
  dirichlet_process base_;
  std::optional<dirichlet_process> group_;
};

}  // namespace detail
}  // namespace monge
