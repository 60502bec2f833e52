// Each kind of part that a user may write reaches converged and calibrated bands, then prediction
// with both bands, then validation.
#include <monge/prediction.hpp>
#include <monge/regression.hpp>

#include "support/catch.hpp"
#include "support/huber.hpp"
#include "support/sorted_view.hpp"

#include <array>
#include <cmath>
#include <span>
#include <vector>

using namespace monge;

namespace {

/// `own_fit(x, y, options)` gives a posterior for `curved_pairs` of 20 units.
template <class Laws, class Fit>
void check_whole_pipeline(const Laws& before, const Laws& after, const Fit& own_fit,
                          const fit_options& options = {.degree = 8}) {
  const auto fitted = own_fit(before, after, options);
  CHECK(fitted.converged());
  CHECK(fitted.info().calibrated);
  // The noise at x = 5 has a standard deviation of 0.3, so Student's interval is about 0.28 wide.
  CHECK(fitted.band(5).contains(curved_pairs::truth(5)));
  CHECK_THAT(fitted.band(5).width(), WithinAbs(0.3, 0.15));

  const auto median =
      predictor(fit_model(fitted, before, after)).predict(before[0], std::array{0.5});
  const double truth = curved_pairs::truth(quantile(before[0], 0.5));
  CHECK(interval<double>{median.lower[0], median.upper[0]}.contains(truth));
  CHECK_THAT(median.predictive_upper[0] - median.predictive_lower[0], WithinAbs(1.15, 0.55));

  const auto scores = validate(before, after, own_fit,
                               {.models = {model_kind::identity}, .map = options, .folds = 2});
  CHECK(scores.status == solver_status::converged);
  CHECK(scores["map"].mean_w2.value < 0.45);
}

/// 1, x, x^2 and x^3.
struct monomials {
  using value_type = double;
  [[nodiscard]] static index_t size() { return 4; }
  static void evaluate(double x, std::span<double> out) {
    for (std::size_t k = 0; k < 4; ++k) out[k] = std::pow(x, double(k));
  }
};

/// Every weight is active with odds 4, and Beta(2, 1). Its density is not guarded above 1.
struct rising_slab_prior {
  using value_type = double;
  struct state {
    vector<double> weights;
  };

  static state draw(index_t size, random_engine& rng) {
    state start{vector<double>(size)};
    for (double& u : start.weights) u = draw_slab(0, rng);
    return start;
  }
  static double inclusion_odds(index_t /*k*/, const state& /*s*/) { return 4; }
  static double draw_slab(index_t /*k*/, random_engine& rng) {
    return std::sqrt(draw_uniform(rng));
  }
  static bool has_uniform_slab() { return false; }
  static double log_slab_density(index_t /*k*/, double u) { return std::log(2 * u); }
  static void update(state& /*s*/, random_engine& /*rng*/) {}
};

/// Gibbs moves of mass between two coefficients, by slice sampling, under a flat prior.
template <class Target>
struct slice_kernel {
  using value_type = double;
  using state = vector<double>;
  Target target;
  double rate;

  state init(random_engine& rng) const {
    return draw_dirichlet(rng, vector<double>::Ones(target.size()));
  }
  static vector<double> coefficients(const state& theta) { return theta; }
  void step(state& theta, random_engine& rng) const {
    for (index_t j = 0; j + 1 < theta.size(); ++j) {
      const double height = rate * target(theta) + draw_exponential(rng);
      const double start = theta[j];
      const double total = start + theta[j + 1];
      for (interval<double> range{0, total};;
           (theta[j] < start ? range.lower : range.upper) = theta[j]) {
        theta[j] = range.from_unit(draw_uniform(rng));
        theta[j + 1] = total - theta[j];
        if (rate * target(theta) <= height) break;
      }
    }
  }
};

const auto fit_huber = [](const auto& x, const auto& y, const fit_options& options) {
  const summed_loss loss(make_basis(x, y, options), x, y, huber_loss{0.4}, options.for_loss());
  return fit(loss, make_prior(options), options.for_posterior());
};

}  // namespace

TEST_CASE("an own sample type goes through the whole pipeline") {
  const curved_pairs data(20, 0, 1);
  const vector<double> levels = midpoint_levels<double>(200);
  std::vector<vector<double>> storage(40);
  std::vector<sorted_view> before;
  std::vector<sorted_view> after;
  for (std::size_t i = 0; i < 20; ++i) {
    storage[i] = quantiles(data.before[i], levels);
    storage[20 + i] = quantiles(data.after[i], levels);
    before.push_back({{storage[i].data(), 200}});
    after.push_back({{storage[20 + i].data(), 200}});
  }
  check_whole_pipeline(before, after, [](const auto& x, const auto& y, const fit_options& options) {
    return fit(x, y, options);
  });
}

TEST_CASE("the bias of finite samples is removed for an own sample type, and for rows of numbers") {
  random_engine rng(2);
  row_major_matrix<double> draws(2000, 20);
  for (double& x : draws.reshaped()) x = draw_uniform(rng);
  std::array<std::vector<sorted_view>, 2> views;
  std::array<std::vector<std::vector<double>>, 2> lists;
  for (index_t i = 0; i < draws.rows(); ++i) {
    std::sort(draws.row(i).begin(), draws.row(i).end());
    views[i / 1000].push_back({{&draws(i, 0), 20}});
    lists[i / 1000].emplace_back(draws.row(i).begin(), draws.row(i).end());
  }
  const auto fitted = fit(views[0], views[1], {.degree = 8});
  CHECK(fitted.info().corrected_for_sampling);
  CHECK(fitted.band(0.1).contains(0.1));
  CHECK(fitted.band(0.1).width() < 0.03);  // Uncorrected, the map is at 0.138 there.
  const auto of_matrices = fit(draws.topRows(1000), draws.bottomRows(1000), {.degree = 8});
  CHECK(of_matrices.coefficients() == fit(lists[0], lists[1], {.degree = 8}).coefficients());
  CHECK_THAT(of_matrices.mean(0.1), WithinAbs(fitted.mean(0.1), 1e-3));
}

TEST_CASE("an own basis goes through the whole pipeline") {
  const curved_pairs data(20, 0, 1);
  const auto own_fit = [](const auto& x, const auto& y, const fit_options& options) {
    return fit(monomials(), x, y, options);
  };
  check_whole_pipeline(data.before, data.after, own_fit, {});
  CHECK_THROWS_WITH(own_fit(data.before, data.after, {.degree = 8}), mentions("a basis is given"));
}

TEST_CASE("an own loss goes through the whole pipeline") {
  const curved_pairs data(20, 0, 1);
  check_whole_pipeline(data.before, data.after, fit_huber);
}

TEST_CASE("three outlying pairs of thirty drag the squared loss, and hardly Huber's") {
  const curved_pairs data(30, 3, 3);
  const auto robust = fit_huber(data.before, data.after, {.degree = 12});
  CHECK(robust.converged());
  CHECK(robust.band(5).contains(curved_pairs::truth(5)));
  CHECK(robust.band(5).width() < 0.5);
  CHECK(fit(data.before, data.after, {.degree = 12}).mean(5) > curved_pairs::truth(5) + 0.45);
}

TEST_CASE("the squared loss, given pair by pair in other units, has the built-in loss's bands") {
  const curved_pairs data(30, 0, 4);
  const auto squared = [](const vector<double>& fitted, const vector<double>& observed) {
    return 1e6 * (fitted - observed).squaredNorm();
  };
  const auto basis = ispline_basis<double>::even(8);
  const auto own = fit(summed_loss(basis, data.before, data.after, squared), flat_prior());
  const auto built_in = fit(wasserstein_loss(basis, data.before, data.after), flat_prior());
  CHECK(own.converged());
  for (const double x : {2.0, 5.0, 8.0}) {
    CHECK_THAT(own.mean(x), WithinAbs(built_in.mean(x), built_in.band(x).width() / 20));
    // Its rate is lower, by a share that widens the band by sqrt(1.24 / 1.07).
    CHECK_THAT(own.band(x).width(), WithinRel(1.077 * built_in.band(x).width(), 0.12));
  }
}

TEST_CASE("an own prior goes through the whole pipeline") {
  const curved_pairs data(20, 0, 1);
  check_whole_pipeline(data.before, data.after,
                       [](const auto& x, const auto& y, const fit_options& options) {
                         return fit(make_loss(make_basis(x, y, options), x, y, options),
                                    rising_slab_prior(), options.for_posterior());
                       });
}

TEST_CASE("a prior that the line kernel would sample wrongly is refused by its rule") {
  struct gamma_prior : rising_slab_prior {
    static double draw_slab(index_t /*k*/, random_engine& rng) { return draw_gamma(rng, 5); }
  };
  struct mistaken_prior : rising_slab_prior {
    static bool has_uniform_slab() { return true; }
  };
  const quadratic_loss<double> loss(matrix<double>::Identity(10, 10), vector<double>::Zero(10));
  CHECK_THROWS_WITH(line_gibbs(loss, gamma_prior()), mentions("a slab must lie on (0, 1)"));
  CHECK_THROWS_WITH(line_gibbs(loss, mistaken_prior()), mentions("draw_slab is not uniform"));
}

TEST_CASE("an own kernel goes through the whole pipeline") {
  const curved_pairs data(20, 0, 1);
  const auto make_kernel = []<class Target>(const Target& target, const auto& /*prior*/,
                                            const kernel_options& options) {
    return slice_kernel<Target>{target, options.learning_rate};
  };
  check_whole_pipeline(data.before, data.after,
                       [&](const auto& x, const auto& y, const fit_options& options) {
                         return fit(make_loss(make_basis(x, y, options), x, y, options),
                                    flat_prior(), make_kernel, options.for_posterior());
                       });
}

TEST_CASE("an own prediction model gets both bands, and is validated") {
  struct shift_model {
    vector<double> shift;
    [[nodiscard]] vector<double> quantiles(const covariate<double>& x) const {
      return x.quantiles + shift;
    }
  };
  const auto learn = [](const training_set<double>& data) {
    return shift_model{(data.after() - data.before()).colwise().mean()};
  };
  const curved_pairs data(20, 0, 1);
  const auto median =
      predictor(fit_model(data.before, data.after, learn)).predict(data.before[0], std::array{0.5});
  CHECK_THAT(median.upper[0] - median.lower[0], WithinAbs(0.35, 0.2));
  CHECK_THAT(median.predictive_upper[0] - median.predictive_lower[0], WithinAbs(1.4, 0.7));
  const auto scores = validate(data.before, data.after,
                               {.models = {model_kind::identity}, .custom = {{"shift", learn}}});
  CHECK(scores["shift"].mean_w2.value < scores["identity"].mean_w2.value / 4);
}

TEST_CASE("the stages, called one by one, are the calibrated fit") {
  const curved_pairs data(20, 0, 1);
  const wasserstein_loss loss(ispline_basis<double>::even(6), data.before, data.after);
  const error_model errors(loss);
  const double rate = choose_learning_rate(errors, flat_prior(), {.seed = 7});
  const mixed_kernel kernel(errors.target(), flat_prior(), {.learning_rate = rate});
  const auto paper = sample_posterior(kernel, loss.space(), {.seed = 7});
  const auto whole = fit(loss, flat_prior(), {.seed = 7});
  CHECK(calibrate(paper, rate, errors, {.seed = 7}).coefficients() == whole.coefficients());
  CHECK(whole.chain_coefficients() == paper.coefficients());
  CHECK(whole.chain_coefficients() != whole.coefficients());
  CHECK(posterior(loss.space(), paper.coefficients()).status() == solver_status::unchecked);
}
