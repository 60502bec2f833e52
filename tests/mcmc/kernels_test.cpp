#include <monge/basis.hpp>
#include <monge/diagnostics.hpp>
#include <monge/loss.hpp>
#include <monge/mcmc.hpp>
#include <monge/measure.hpp>
#include <monge/prior.hpp>

#include "support/catch.hpp"

#include <boost/math/quadrature/gauss_kronrod.hpp>

#include <vector>

using namespace monge;

namespace {

using prior_type = spike_slab_prior<double>;
using quadratic = quadratic_loss<double>;
using paper_kernel = metropolis_within_gibbs<quadratic, prior_type>;
using line_kernel = line_gibbs<prior_type>;
using default_kernel = mixed_kernel<quadratic, prior_type>;

/// One pair, U(0, 1) and U(0.25, 1), in the paper's model of degree 1.
quadratic one_pair_loss() {
  const std::vector before{histogram(std::array{0.0, 1.0}, std::array{1})};
  const std::vector after{histogram(std::array{0.25, 1.0}, std::array{1})};
  return wasserstein_loss(bernstein_basis<>(1), before, after,
                          {.top = top_end::pinned, .domain = interval<double>{}})
      .summary()
      .loss();
}

/// Checks the mean of a quantity over four chains, to four Monte Carlo standard errors.
void check_mean(const vector<double>& values, double expected, double own_error = 0) {
  const double error =
      std::hypot(diagnose(values.reshaped(values.size() / 4, 4).eval()).mcse_mean, own_error);
  CHECK_THAT(values.mean(), WithinAbs(expected, 4 * error + 1e-12));
  CHECK(error < 0.015);
}

/// Compares draws with the posterior found by weighting draws from the prior.
template <class L>
void check_against_prior_weighting(const matrix<double>& draws, const L& loss,
                                   const prior_type& prior, double rate) {
  const index_t size = loss.size();
  const auto statistics = [size](const vector<double>& theta) {
    vector<double> all(2 * size + 1);
    all << theta, (theta.array() > 0).template cast<double>(), theta.maxCoeff();
    return all;
  };
  random_engine rng(9);
  matrix<double> reference(2 * size + 1, 100000);
  vector<double> weights(reference.cols());
  for (index_t i = 0; i < reference.cols(); ++i) {
    const vector<double> theta = coefficients(prior.draw(size, rng));
    reference.col(i) = statistics(theta);
    weights[i] = std::exp(-rate * loss(theta));
  }
  weights /= weights.sum();
  matrix<double> sampled(draws.rows(), reference.rows());
  for (index_t i = 0; i < draws.rows(); ++i) sampled.row(i) = statistics(draws.row(i));
  for (index_t j = 0; j < reference.rows(); ++j) {
    CAPTURE(j);
    const double expected = reference.row(j).dot(weights);
    check_mean(
        sampled.col(j), expected,
        ((reference.row(j).transpose().array() - expected) * weights.array()).matrix().norm());
  }
}

/// W_1 between T # U(0, 1) and the law of U^2, on 20 levels: a loss that is not quadratic.
struct absolute_loss {
  using value_type = double;
  vector<double> levels = vector<double>::LinSpaced(20, 0.025, 0.975);
  matrix<double> design = map_space(bernstein_basis<>(3)).unit_design(levels);

  [[nodiscard]] index_t size() const { return design.cols(); }
  double operator()(const vector<double>& theta) const {
    return (design.lazyProduct(theta) - levels.cwiseAbs2()).cwiseAbs().mean();
  }
};

}  // namespace

TEMPLATE_TEST_CASE("each kernel gives the exact posterior of degree 1", "", paper_kernel,
                   line_kernel, default_kernel) {
  const auto check = [](const spike_slab_options& options, double mean, double slope_only,
                        double both) {
    const TestType kernel(one_pair_loss(), prior_type(options), {.learning_rate = 60});
    const matrix<double> theta =
        sample(kernel, {.draws = 10000, .thinning = 2, .seed = 1}).coefficients;
    check_mean(theta.col(0), mean);
    check_mean((theta.col(0).array() == 0).cast<double>(), slope_only);
    check_mean((theta.col(0).array() * theta.col(1).array() > 0).cast<double>(), both);
  };
  check({.inclusion = 0.5}, 0.177385643, 0.510358572, 0.486202659);
  check({.inclusion_a = 1, .inclusion_b = 1}, 0.236396104, 0.343397698, 0.654288507);
}

TEMPLATE_TEST_CASE("without data each kernel gives the prior", "", paper_kernel, line_kernel,
                   default_kernel) {
  const TestType uniform(one_pair_loss(), prior_type({.inclusion = 1}), {.learning_rate = 0});
  check_mean(
      (sample(uniform, {.draws = 5000}).coefficients.col(0).array() < 0.25).template cast<double>(),
      1.0 / 6);

  const TestType skewed(one_pair_loss(), prior_type({.inclusion = 0.5, .slabs = {{5, 2}}}),
                        {.learning_rate = 0});
  random_engine rng(2);
  auto state = skewed.init(rng);
  vector<double> active(40000);
  for (double& u : active) {
    const auto weights = [&] {
      skewed.step(state, rng);
      if constexpr (std::same_as<TestType, default_kernel>) {
        return state.position.weights;
      } else {
        return state.weights;
      }
    };
    for (u = 0; u == 0;) u = weights()[0];
  }
  check_mean(active, 5.0 / 7);
}

TEMPLATE_TEST_CASE("each kernel gives the posterior of degree 8", "", paper_kernel, line_kernel,
                   default_kernel) {
  const std::vector before{histogram(std::array{0.0, 0.6, 1.0}, std::array{2, 1})};
  const std::vector after{histogram(std::array{0.1, 0.3, 0.9}, std::array{1, 1})};
  const quadratic loss =
      wasserstein_loss(bernstein_basis<>(8), before, after, {.domain = interval<double>{}})
          .summary()
          .loss();
  std::vector<beta_shapes> slabs(10, {2, 3});
  slabs[1] = slabs[6] = {0.7, 1.5};
  for (const spike_slab_options& options : {spike_slab_options{.inclusion_a = 2, .inclusion_b = 2},
                                            {.inclusion = 1},
                                            {.inclusion = 0.4, .slabs = slabs},
                                            {.inclusion = 0.5, .exponential_slab = true},
                                            {.inclusion = 1, .exponential_slab = true}}) {
    const prior_type prior(options);
    const TestType kernel(loss, prior, {.learning_rate = 300});
    check_against_prior_weighting(
        sample(kernel, {.draws = 3000, .thinning = 6, .seed = 3}).coefficients, loss, prior, 300);
  }
}

TEST_CASE("the paper's kernel takes a user's W1 loss") {
  const prior_type prior({.inclusion = 0.5});
  const metropolis_within_gibbs kernel(absolute_loss(), prior, {.learning_rate = 20});
  check_against_prior_weighting(sample(kernel, {.draws = 4000, .thinning = 5}).coefficients,
                                absolute_loss(), prior, 20);
}

TEST_CASE("moves on a stand-in, good or poor, sample the true loss") {
  const absolute_loss loss;
  const matrix<double> gram = detail::product(loss.design.transpose(), loss.design) / 20;
  const vector<double> linear = loss.design.transpose() * loss.levels.cwiseAbs2() / 20;
  for (const spike_slab_options& options :
       {spike_slab_options{.inclusion = 0.5}, {.inclusion = 1, .exponential_slab = true}}) {
    for (const double curvature : {6.0, 0.5}) {
      const prior_type prior(options);
      const stand_in_kernel kernel(loss, quadratic(curvature * gram, curvature * linear), prior,
                                   {.learning_rate = 30});
      check_against_prior_weighting(sample(kernel, {.draws = 3000, .thinning = 8}).coefficients,
                                    loss, prior, 30);
    }
  }
}

TEST_CASE("the flat prior is Dirichlet's") {
  const quadratic none(matrix<double>::Zero(6, 6), vector<double>::Zero(6));
  const matrix<double> theta =
      sample(line_kernel(none, flat_prior()), {.draws = 5000}).coefficients;
  check_mean((theta.col(2).array() > 0.3).cast<double>(), std::pow(0.7, 5));
}

TEST_CASE("a joint-distribution test holds at a rate where only line moves mix") {
  // If z = theta's levels + N(0, 1 / rate), then redrawing z and stepping theta in turn keeps theta
  // at its prior. Starting afresh from the prior each time makes the replicates independent. The
  // larger size has a factored loss, and skips inactive coefficients.
  const auto check = [](index_t size, const spike_slab_options& options, index_t replicates,
                        double least_move) {
    CAPTURE(size);
    const double rate = 1e4;
    const matrix<double> design = map_space(bernstein_basis<>(size - 2))
                                      .unit_design(vector<double>::LinSpaced(8, 0.05, 0.95));
    const matrix<double> gram = detail::product(design.transpose(), design);
    const prior_type prior(options);
    random_engine rng(5);
    matrix<double> changes(replicates, 7);
    for (index_t i = 0; i < changes.rows(); ++i) {
      auto state = prior.draw(size, rng);
      vector<double> z = design * coefficients(state);
      for (double& value : z) value += draw_normal(rng) / std::sqrt(rate);
      const quadratic loss(gram, design.transpose() * z, z.squaredNorm());
      const auto statistics = [&] {
        const vector<double> theta = coefficients(state);
        return Eigen::Vector<double, 7>(
            double((theta.array() > 0).count()) / double(size), theta.maxCoeff(), state.inclusion,
            state.weights.maxCoeff(), rate * loss(theta) / (replicates < 4000 ? 16 : 8),
            state.weights.mean(), (state.weights.array() > 0.9).template cast<double>().mean());
      };
      const auto start = statistics();
      const line_kernel kernel(loss, prior, {.learning_rate = rate});
      for (int step = 0; step < 20; ++step) kernel.step(state, rng);
      changes.row(i) = statistics() - start;
    }
    for (index_t j = 0; j < changes.cols(); ++j) check_mean(changes.col(j), 0);
    CHECK(changes.col(0).cwiseAbs().mean() > least_move);
  };
  check(16, {.inclusion_a = 2, .inclusion_b = 2}, 4000, 0.05);
  check(60, {}, 1000, 0.03);
}

TEST_CASE("without data the line kernel finds the prior's number of active coefficients") {
  const quadratic none(matrix<double>::Zero(60, 60), vector<double>::Zero(60));
  const matrix<double> theta =
      sample(line_kernel(none, prior_type()), {.draws = 4000}).coefficients;
  const vector<double> share = (theta.array() > 0).cast<double>().rowwise().mean();
  check_mean(share, 0.2 / (1 - 4.0 / 64));  // Beta-binomial, less the 4 / 64 with none active.
}

TEST_CASE("draws on a line have the right atom and mean under every envelope") {
  random_engine rng(6);
  for (const detail::line_conditional law : {detail::line_conditional{0, 0, 0, 1, 0.5},
                                             {40, 3, 0, 1, 0.02},
                                             {1, 400, 0, 1, 0.1},
                                             {-30, 100, 0, 1, 20},
                                             {-9, 0, 0, 1, 500},
                                             {-50, 45, 0.2, 1, 0},
                                             {-1, 2, 0.3, 0.9, 0}}) {
    const auto integral = [&](double power) {
      return boost::math::quadrature::gauss_kronrod<double, 31>::integrate(
          [&](double s) {
            return std::pow(s, power) * std::exp(-s * (law.slope + law.curvature * s / 2));
          },
          law.lower, law.upper);
    };
    vector<double> draws(20000);
    for (double& s : draws) s = detail::draw_on_line(rng, law);
    const double total = law.atom + integral(0);
    check_mean(draws, integral(1) / total);
    check_mean(draws.cwiseAbs2(), integral(2) / total);
    check_mean((draws.array() == 0).cast<double>(), law.atom / total);
  }
}

TEST_CASE("chains depend on the seed and not on the threads, and can be cancelled") {
  const default_kernel kernel(one_pair_loss(), prior_type(), {.learning_rate = 60});
  const auto draws = [&](int threads, std::uint64_t seed) {
    return sample(kernel, {.draws = 200, .seed = seed, .threads = threads}).coefficients;
  };
  CHECK(draws(1, 1) == draws(3, 1));
  CHECK(draws(1, 1) != draws(1, 2));

  progress_report last{};
  const auto record = [&](const progress_report& report) { return (last = report).done > 0; };
  CHECK(sample(kernel, {.draws = 100, .threads = 2, .progress = record}).status ==
        solver_status::unchecked);
  CHECK(last.done == 2400);
  CHECK(last.total == 2400);
  const auto stop = [](const progress_report& /*report*/) { return false; };
  CHECK(sample(kernel, {.draws = 100, .thinning = 100'000'000, .threads = 2, .progress = stop})
            .status == solver_status::cancelled);
}

TEST_CASE("a mirror move keeps a truncated normal law, also a damped one, and crosses its middle") {
  random_engine rng(7);
  for (const detail::line_conditional law : {detail::line_conditional{0, 0, 0, 1, 0},
                                             {40, 3, 0, 1, 0},
                                             {-30, 100, 0, 1, 0},
                                             {-9, 0, 0.1, 0.9, 0}}) {
    for (const detail::damping damped : {detail::damping{}, {0.4, 0.2}}) {
      vector<double> before(20000);
      vector<double> after(before.size());
      for (index_t i = 0; i < before.size(); ++i) {
        do {
          before[i] = detail::draw_on_line(rng, law);
        } while (before[i] < damped.edge && draw_uniform(rng) > damped.factor);
        after[i] = detail::mirror_on_line(rng, law, before[i], damped);
      }
      check_mean(after - before, 0);
      check_mean(after.cwiseAbs2() - before.cwiseAbs2(), 0);
      check_mean((after.array() < 0.4).cast<double>() - (before.array() < 0.4).cast<double>(), 0);
      CHECK((after - before).cwiseAbs().mean() > (before.array() - before.mean()).abs().mean());
    }
  }
}

TEST_CASE("the factor of Bernstein's Gram matrix is short and exact to rounding") {
  const matrix<double> design =
      map_space(bernstein_basis<>(200)).unit_design(vector<double>::LinSpaced(300, 0.2, 0.7));
  const matrix<double> gram = detail::product(design.transpose(), design);
  const matrix<double> factor = detail::gram_factor(gram, 60);
  REQUIRE(factor.rows() > 10);
  CHECK((detail::product(factor.transpose(), factor) - gram).cwiseAbs().maxCoeff() <
        1e-13 * gram.maxCoeff());
  CHECK(detail::gram_factor<double>(matrix<double>::Identity(9, 9), 8).size() == 0);
}

TEMPLATE_TEST_CASE("padded columns add up in every scalar type", "", float, double, long double) {
  matrix<TestType> values(19, 2);
  for (index_t i = 0; i < values.size(); ++i) values(i) = TestType(i);
  const matrix<TestType> columns = detail::padded<TestType>(values);
  vector<TestType> total = vector<TestType>::Ones(columns.rows());
  detail::add_multiple<TestType>(detail::as_span(total), 2, columns.col(1).data());
  for (index_t i = 0; i < values.rows(); ++i) CHECK(total[i] == 1 + 2 * values(i, 1));
}

TEST_CASE("a loss may give its matrix as an expression and its vector as a row") {
  struct lazy_loss {
    using value_type = double;
    [[nodiscard]] static index_t size() { return 4; }
    [[nodiscard]] static auto gram() { return matrix<double>::Identity(4, 4); }
    [[nodiscard]] static Eigen::RowVector4d linear() { return {0.4, 0.3, 0.2, 0.1}; }
    double operator()(const vector<double>& theta) const {
      return theta.squaredNorm() / 2 - linear().dot(theta);
    }
  };
  const line_gibbs kernel(lazy_loss{}, spike_slab_prior<double>(), {.learning_rate = 1e6});
  CHECK_THAT(sample(kernel, {.draws = 100}).coefficients.col(1).mean(), WithinAbs(0.3, 1e-3));
}

TEST_CASE("the mixed kernel can be the paper's alone, draw for draw") {
  const quadratic_loss<double> loss(matrix<double>::Identity(5, 5), vector<double>::Unit(5, 1));
  const spike_slab_prior<double> prior;
  const mixed_kernel alone(loss, prior, {.learning_rate = 3}, sampler_kind::paper);
  const metropolis_within_gibbs paper(loss, prior, {.learning_rate = 3});
  CHECK(sample(alone, {.draws = 50}).coefficients == sample(paper, {.draws = 50}).coefficients);
}

TEST_CASE("bad settings of a chain are refused by name") {
  const paper_kernel kernel(one_pair_loss(), prior_type());
  CHECK_THROWS_WITH(sample(kernel, {.chains = 0}), mentions("chains is 0"));
  CHECK_THROWS_WITH(sample(kernel, {.draws = 10'000'000'000}), mentions("draws is 10000000000"));
  CHECK_THROWS_WITH(default_kernel(one_pair_loss(), prior_type(), {.learning_rate = -1}),
                    mentions("learning_rate is -1"));
  CHECK_THROWS_WITH(paper_kernel(one_pair_loss(), prior_type(), {.flip_probability = 1}),
                    mentions("flip_probability is 1"));
}
