// Geweke's test. The model's joint law of parameters and data is simulated in two ways: by urns,
// which share no code with the sampler's weights and labels, and by alternating a sweep with fresh
// data. An error in any conditional makes the two disagree.
#include <monge/diagnostics.hpp>
#include <monge/mixture.hpp>

#include <cmath>
#include <set>
#include <vector>

#include "support/catch.hpp"

using namespace monge;

namespace {

constexpr index_t urn_points = 6;

/// Labels, and the concentrations that they were drawn with.
struct urn_draw {
  std::vector<index_t> labels;
  double concentration = 1;
  double group_concentration = 1;
};

double draw_concentration(const dirichlet_process& law, random_engine& rng) {
  const auto& prior = law.concentration_prior;
  return prior ? draw_gamma(rng, prior->shape) / prior->rate : law.concentration;
}

/// Adds to `earlier` one of its entries or, with odds `concentration`, the value of `fresh()`.
template <class Fresh>
index_t draw_from_urn(std::vector<index_t>& earlier, double concentration, random_engine& rng,
                      Fresh fresh) {
  const auto size = static_cast<double>(earlier.size());
  const bool old = draw_uniform(rng) * (size + concentration) < size;
  return earlier.emplace_back(old ? index_t{earlier[draw_index(rng, std::ssize(earlier))]}
                                  : fresh());
}

urn_draw draw_urn(const finite_mixture& law, random_engine& rng) {
  urn_draw draw{.labels = {}, .concentration = law.concentration};
  for (index_t i = 0; i < urn_points; ++i) {
    draw_from_urn(draw.labels, law.concentration, rng,
                  [&] { return draw_index(rng, law.components); });
  }
  return draw;
}

urn_draw draw_urn(const dirichlet_process& law, random_engine& rng) {
  urn_draw draw{.labels = {}, .concentration = draw_concentration(law, rng)};
  for (index_t i = 0; i < urn_points; ++i)
    draw_from_urn(draw.labels, draw.concentration, rng, [&] { return i; });
  return draw;
}

/// Groups of 4 and 2 points, whose fresh values come from one shared urn.
urn_draw draw_urn(const hierarchical_dirichlet_process& law, random_engine& rng) {
  urn_draw draw{{}, draw_concentration(law.base, rng), draw_concentration(law.group, rng)};
  std::vector<index_t> shared;
  std::vector<index_t> group;
  for (index_t i = 0; i < urn_points; ++i) {
    if (i == 4) group.clear();
    draw.labels.push_back(draw_from_urn(group, draw.group_concentration, rng, [&] {
      return draw_from_urn(shared, draw.concentration, rng, [&] { return i; });
    }));
  }
  return draw;
}

constexpr index_t joint_quantities = 13;

/// Bounded functions of the labels, the first point's atom and the data. `own_weight` is the chance
/// that another point of the first group joins the first point.
Eigen::RowVectorXd describe_joint(const urn_draw& draw, const Eigen::VectorXd& atom,
                                  const Eigen::MatrixXd& x, double own_weight) {
  const auto& z = draw.labels;
  const auto squash = [](double value) { return value / (1 + std::abs(value)); };
  Eigen::RowVectorXd row(joint_quantities);
  row << static_cast<double>(std::set(z.begin(), z.end()).size()), z[0] == z[1] ? 1.0 : 0.0,
      z[0] == z[5] ? 1.0 : 0.0, own_weight, squash(draw.concentration),
      squash(draw.group_concentration), squash(atom[0]), squash(atom[0] * atom[0]),
      squash(atom[atom.size() - 1]), squash(atom[std::max<index_t>(atom.size() - 2, 0)]),
      squash(std::abs(x(0, 0) - atom[0])), squash(std::abs(x(1, 0) - atom[0])),
      squash(std::abs(x(0, 0) - x(5, 0)));
  return row;
}

template <class Family, class Prior, class Law>
void check_joint_distribution(const Family& family, const Prior& prior, const Law& law,
                              index_t sweeps = 10000) {
  random_engine rng(1);
  detail::grouped_points<double> data{Eigen::MatrixXd(urn_points, family.dimension()),
                                      {0, urn_points}};
  if (detail::weight_prior(law).hierarchical()) data.starts = {0, 4, urn_points};
  const auto redraw_data = [&](const std::vector<atom_t<Family>>& atoms,
                               const std::vector<index_t>& labels) {
    for (index_t i = 0; i < urn_points; ++i)
      data.points.row(i) = family.draw(atoms[labels[i]], rng);
  };

  Eigen::MatrixXd direct(sweeps, joint_quantities);
  urn_draw draw;
  for (index_t s = 0; s < sweeps; ++s) {
    draw = draw_urn(law, rng);
    std::vector<atom_t<Family>> atoms(urn_points);
    for (auto& atom : atoms) atom = prior.draw(family, family.statistics(), rng);
    redraw_data(atoms, draw.labels);
    direct.row(s) = describe_joint(draw, family.coordinates(atoms[draw.labels[0]]), data.points,
                                   draw.labels[0] == draw.labels[2] ? 1 : 0);
  }

  Eigen::MatrixXd chain(sweeps, joint_quantities);
  const detail::mixture_gibbs sampler(family, prior, law);
  auto state = sampler.init(draw.labels);
  for (index_t s = 0; s < sweeps; ++s) {
    sampler.step(state, data, rng);
    const index_t first = state.labels[0];
    chain.row(s) = describe_joint(
        {state.labels, state.weights.concentration, state.weights.group_concentration},
        family.coordinates(state.atoms[first]), data.points, state.weights.groups(first, 0));
    redraw_data(state.atoms, state.labels);
  }

  // About 100 comparisons in all, so four standard errors give a false alarm once in 150 seeds.
  for (index_t q = 0; q < joint_quantities; ++q) {
    const double mean = direct.col(q).mean();
    const double direct_error =
        (direct.col(q).array() - mean).matrix().norm() / static_cast<double>(sweeps);
    const double error =
        std::hypot(direct_error, diagnose(Eigen::MatrixXd(chain.col(q))).mcse_mean);
    INFO("quantity " << q);
    CHECK(error < 0.05);
    CHECK_THAT(chain.col(q).mean(), WithinAbs(mean, 4 * error + 1e-12));
  }
}

const normal_inverse_gamma<> joint_scale_prior{
    .mean = 0.5, .strength = 0.7, .shape = 2.5, .scale = 1.5};
const dirichlet_process learnt_process{.concentration_prior =
                                           gamma_prior<>{.shape = 3, .rate = 1.5}};

}  // namespace

TEST_CASE("the finite-mixture sampler passes the joint-distribution test") {
  check_joint_distribution(gaussian_location(1.3), normal_prior<>{0.5, 1.5}, finite_mixture{3, 2});
  const normal_inverse_wishart<> prior{Eigen::Vector2d(0.5, -1), 0.8, 4.5,
                                       Eigen::MatrixXd{{2, 0.8}, {0.8, 1}}};
  check_joint_distribution(multivariate_gaussian<>(2), prior, finite_mixture{2, 1});
}

TEST_CASE("the Dirichlet-process sampler passes the joint-distribution test") {
  check_joint_distribution(poisson_kernel<>(), gamma_prior<>{2, 0.7}, dirichlet_process{0.8});
  check_joint_distribution(gaussian_location_scale<>(), joint_scale_prior, learnt_process);
  // Most weights are now below the cap on the slices.
  check_joint_distribution(gaussian_location<>(), normal_prior<>{}, dirichlet_process{40}, 1500);
}

TEST_CASE("the hierarchical sampler passes the joint-distribution test") {
  check_joint_distribution(gaussian_location<>(), normal_prior<>{},
                           hierarchical_dirichlet_process{{1.5}, {0.7}});
  check_joint_distribution(gaussian_location_scale<>(), joint_scale_prior,
                           hierarchical_dirichlet_process{learnt_process, learnt_process});
}

TEST_CASE("inverse Wishart draws have the right mean") {
  random_engine rng(2);
  const multivariate_gaussian<> family(3);
  const normal_inverse_wishart<> prior{Eigen::Vector3d::Zero(), 1, 12,
                                       Eigen::MatrixXd{{4, 1, -1}, {1, 2, 0}, {-1, 0, 1}}};
  Eigen::MatrixXd total = Eigen::MatrixXd::Zero(3, 3);
  for (int s = 0; s < 10000; ++s) total += prior.draw(family, family.statistics(), rng).covariance;
  CHECK((total / 10000).isApprox(prior.scale / (12 - 3 - 1), 0.02));
}
