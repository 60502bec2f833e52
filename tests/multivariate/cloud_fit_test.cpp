#include <monge/multivariate.hpp>
#include <monge/regression.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/cloud_designs.hpp"

using namespace cloud_designs;

namespace {

const monge::cloud_fit_options quick{.degree = 4, .chains = 2, .draws = 100, .max_steps = 100};

double rms(const points& errors) { return errors.norm() / std::sqrt(double(errors.size())); }

/// The share by which `fitted` is spread wider than `truth`.
double stretch_error(const points& fitted, const points& truth) {
  const points centered = truth.rowwise() - truth.colwise().mean();
  return (fitted - truth).cwiseProduct(centered).sum() / centered.squaredNorm();
}

clouds transformed(const clouds& all, const map& change) {
  clouds result;
  for (const auto& cloud : all) result.emplace_back(change(cloud.points()), cloud.weights());
  return result;
}

}  // namespace

TEST_CASE("on the line, clouds give the paper's loss and its posterior") {
  monge::random_engine rng(1);
  const sample data = simulate({.truth = bent, .dimension = 1, .pairs = 6, .size = 40}, rng);
  std::vector<monge::empirical_measure<double>> x, y;
  for (std::size_t i = 0; i < data.before.size(); ++i) {
    x.emplace_back(monge::vector<double>(data.before[i].points()));
    y.emplace_back(monge::vector<double>(data.after[i].points()));
  }
  const monge::bernstein_basis<double> basis(5);
  const monge::cloud_fit_options options{.learning_rate = 3000, .draws = 300};
  const auto cloud = monge::fit(basis, data.before, data.after, options);

  // Both losses are known up to a constant, so their differences between two maps are compared.
  const auto pairs = monge::detail::read_pairs<double>(data.before, data.after, options);
  const monge::detail::cloud_loss loss(cloud.space(), pairs, options, true);
  const auto from_plans = [&](index_t draw) {
    const monge::vector<double> c = cloud.draw(draw).coefficients;
    double value = c.dot(loss.gram() * c) / 2;
    for (const auto& group : loss.groups()) value -= group.linear.dot(c);
    return value * std::pow(pairs.after.scaling.scale[0], 2);
  };
  const auto from_quantiles = [&](index_t draw) {
    double value = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const monge::vector<double> images = cloud.draw(draw)(x[i].values());
      value +=
          std::pow(wasserstein_distance(monge::empirical_measure<double>(images), y[i]), 2) / 2;
    }
    return value;
  };
  CHECK_THAT(from_plans(0) - from_plans(99),
             WithinRel(from_quantiles(0) - from_quantiles(99), 1e-6));

  // The priors differ, which at this rate moves the mean by a small part of the band.
  const auto line = monge::fit(x, y,
                               {.degree = 5,
                                .basis = monge::basis_kind::bernstein,
                                .inclusion = 1,
                                .learning_rate = 3000,
                                .draws = 300});
  for (const double at : {-1.0, 0.0, 1.0}) {
    const auto band = cloud.band(std::array{at});
    const double width = line.band(at).width();
    CHECK_THAT(band.mean(0, 0), WithinAbs(line.mean(at), width / 3));
    CHECK_THAT(band.upper(0, 0) - band.lower(0, 0), WithinRel(width, 0.25));
  }
}

TEST_CASE("Gaussian clouds give the closed-form affine map, without the blur of their plans") {
  monge::gaussian<double> from{monge::vector<double>::Zero(3), points(3, 3)}, to = from;
  from.covariance << 1, 0.5, 0, 0.5, 2, -0.3, 0, -0.3, 1;
  to.covariance << 2, -0.6, 0.4, -0.6, 1, 0.2, 0.4, 0.2, 1.5;
  to.mean << 1, -2, 3;
  monge::random_engine rng(2);
  const auto draw = [&](const monge::gaussian<double>& law, index_t count) -> points {
    const points factor = law.covariance.llt().matrixU();
    return monge::detail::product(normal_points(count, 3, rng), factor).rowwise() +
           law.mean.transpose();
  };
  clouds before, after;
  for (int i = 0; i < 60; ++i) {
    before.emplace_back(draw(from, 40));
    after.emplace_back(draw(to, 40));
  }
  monge::cloud_fit_options options = quick;
  options.degree = 1;
  options.scaling = monge::scaling_kind::common;
  const auto posterior = monge::fit(before, after, options);
  const points x = draw(from, 200);
  const points truth = monge::gaussian_map(from, to)(x);
  // The pooled moments of 2,400 points are good to about 0.04.
  CHECK(rms(posterior.mean(x) - truth) < 0.08);
  CHECK(std::abs(stretch_error(posterior.mean(x), truth)) < 0.04);
  CHECK(posterior.parts().shrinkage > 0.12);
  CHECK(posterior.info().corrected_for_sampling);

  options.learning_rate = 1e5;
  CHECK(stretch_error(monge::fit(before, after, options).mean(x), truth) < -0.1);
}

TEST_CASE("every draw of a map between clouds is cyclically monotone") {
  monge::random_engine rng(3);
  const index_t dimension = GENERATE(2, 3);
  const sample data = simulate({radial, dimension, 6, 40}, rng);
  const auto posterior = monge::fit(data.before, data.after, quick);
  // The points reach far beyond the data. The identity must be an optimal assignment to the images.
  const points x = 3 * normal_points(12, dimension, rng);
  const points u = posterior.space().before().to_scaled(x);
  for (index_t i = 0; i < posterior.size(); ++i) {
    const points w = posterior.space().after().to_scaled(posterior.draw(i)(x));
    const double best = optimal_transport(monge::point_cloud(u), monge::point_cloud(w)).cost;
    CHECK_THAT((u - w).squaredNorm() / 12, WithinRel(best, 1e-9));
  }
}

TEST_CASE("the spike finds the direction along which a map bends, and none in an affine map") {
  monge::random_engine rng(4);
  const map along_first_axis = [](points x) {
    x.col(0) = x.col(0).array().max(0.2 * x.col(0).array());
    return x;
  };
  const sample kinked = simulate({along_first_axis, 2, 30, 100, 0.05}, rng);
  const auto inclusion =
      monge::fit(kinked.before, kinked.after, {.chains = 2, .draws = 100, .max_steps = 100})
          .inclusion();
  CHECK(inclusion[0] > 0.9);
  CHECK(inclusion.tail(7).maxCoeff() < 0.5);
  const sample straight = simulate({affine, 2, 30, 60}, rng);
  CHECK(monge::fit(straight.before, straight.after, quick).inclusion().maxCoeff() < 0.5);
  CHECK(monge::fit(straight.before, straight.before, quick).inclusion().maxCoeff() < 0.1);
}

TEST_CASE("a map between clouds does not depend on units, threads or pairs of weight zero",
          "[threads]") {
  monge::random_engine rng(5);
  sample data = simulate({bent, 2, 8, 30}, rng);
  const points x = typical_points(5, 2, rng);
  monge::cloud_fit_options options = quick;
  options.threads = 1;
  const auto plain = monge::fit(data.before, data.after, options).band(x);

  // Rounding may send the chains elsewhere, so this holds to their Monte Carlo error.
  const map units = [](const points& p) -> points {
    return (p * Eigen::Vector2d(1e-6, 1e4).asDiagonal()).rowwise() + Eigen::RowVector2d(0, 1e9);
  };
  const points moved =
      monge::fit(transformed(data.before, units), transformed(data.after, units), options)
          .mean(units(x));
  const points widths = units(plain.upper) - units(plain.lower);
  CHECK((moved - units(plain.mean)).cwiseQuotient(widths).cwiseAbs().maxCoeff() < 0.1);

  options.threads = 3;
  options.weights.assign(8, 1);
  options.weights.push_back(0);
  data.before.emplace_back(points::Constant(3, 2, 1e6));
  data.after.emplace_back(points::Constant(3, 5, -1e6));
  CHECK(monge::fit(data.before, data.after, options).band(x).upper == plain.upper);
}

TEST_CASE("bands between clouds hold the truth, whatever form the clouds take") {
  monge::random_engine rng(6);
  sample data;
  map truth = bent;
  monge::cloud_fit_options options{.chains = 2, .draws = 100, .max_steps = 100};
  SECTION("rows that belong together") {
    data.before = simulate({.pairs = 10, .size = 60}, rng).before;
    data.after = transformed(data.before, truth);
  }
  SECTION("the same clouds twice") {
    data.after = data.before = simulate({.pairs = 10, .size = 60}, rng).before;
    truth = [](const points& x) { return x; };
  }
  SECTION("one pair") { data = simulate({truth, 2, 1, 600, 0}, rng); }
  SECTION("large clouds, of which a share is used") {
    data = simulate({truth, 2, 6, 3000, 0}, rng);
    options.max_points = 1000;
  }
  SECTION("sides of different sizes, one of them weighted") {
    // Draws that are 1.5 times too wide, with the weights that make up for it.
    for (int i = 0; i < 12; ++i) {
      data.before.emplace_back(normal_points(45, 2, rng));
      const points wide = 1.5 * normal_points(170, 2, rng);
      const monge::vector<double> weights =
          (wide.rowwise().squaredNorm() * (1 / 2.25 - 1) / 2).array().exp();
      data.after.emplace_back(truth(wide), weights);
    }
  }
  const auto posterior = monge::fit(data.before, data.after, options);
  const points x = 0.8 * normal_points(200, 2, rng);
  const auto band = posterior.band(x);
  const points y = truth(x);
  CHECK(((band.lower.array() <= y.array()) && (y.array() <= band.upper.array())).count() >= 320);
  CHECK(rms(band.mean - y) < 0.15);
  CHECK((band.upper - band.lower).mean() < 0.8);

  const auto far = posterior.band(points::Constant(1, 2, 30));
  CHECK((far.upper - far.lower).minCoeff() > 10);
}

TEST_CASE("clouds of five points give a map that is not shrunk, with wide bands") {
  monge::random_engine rng(11);
  const sample data = simulate({affine, 2, 300, 5, 0}, rng);
  const auto posterior = monge::fit(data.before, data.after, quick);
  const points x = typical_points(100, 2, rng);
  const auto band = posterior.band(x);
  CHECK(posterior.parts().shrinkage > 0.4);
  CHECK(std::abs(stretch_error(band.mean, affine(x))) < 0.25);  // Its standard error is 0.1.
  CHECK((2 * (band.mean - affine(x)).array().abs() < (band.upper - band.lower).array()).count() >=
        180);
}

TEST_CASE("a mean and its band keep to a floor at which the responses pile up") {
  monge::random_engine rng(12);
  const map rain = [](points x) { return x.col(0) = x.col(0).cwiseMax(0).array() + 5, x; };
  const sample data = simulate({rain, 2, 6, 40, 0}, rng);
  const auto posterior = monge::fit(data.before, data.after, quick);
  const points x = 5 * normal_points(100, 2, rng);
  CHECK(posterior.band(x).lower.col(0).minCoeff() == 5);
  CHECK(posterior.mean(x).col(0).minCoeff() == 5);
  CHECK(posterior.mean(x).col(1) == posterior.mean_map()(x).col(1));
}

TEST_CASE("the band of one pair is that of its smaller cloud, weighted or not") {
  monge::random_engine rng(13);
  const bool first_is_small = GENERATE(true, false);
  monge::vector<double> weights = monge::vector<double>::Ones(100);
  weights[0] = GENERATE(1.0, 1.01);
  const clouds small{monge::point_cloud(normal_points(100, 1, rng), weights)};
  const clouds large{monge::point_cloud(normal_points(2000, 1, rng))};
  monge::cloud_fit_options options = quick;
  options.degree = 1;
  const auto band =
      monge::fit(first_is_small ? small : large, first_is_small ? large : small, options)
          .band(std::array{0.0});
  // A mean of 100 draws has an interval 0.39 wide, and twelve groups misjudge that by a fifth.
  CHECK(band.upper(0, 0) - band.lower(0, 0) > 0.25);
}

TEST_CASE("the batches of a weighted cloud keep its mean") {
  monge::random_engine rng(14);
  const points x = normal_points(40, 1, rng);
  const monge::point_cloud cloud(x, monge::vector<double>((0.7 * x).array().exp()));
  const monge::detail::cloud_circle<double> circle(cloud, rng);
  double mean = 0;
  for (int a = 0; a < 4; ++a) {
    const auto arc = circle.arc(0.1 + a / 4.0, circle.size() / 4);
    mean += arc.weights().dot(arc.points().col(0)) / 4;
  }
  CHECK_THAT(mean, WithinAbs(cloud.weights().dot(x.col(0)), 1e-7));
}

TEST_CASE("a steep stretch between two of the directions gets its own") {
  monge::random_engine rng(15);
  const Eigen::Vector2d axis(std::cos(0.2), std::sin(0.2));
  const map squeeze = [&](const points& x) -> points {
    return 0.01 * x + x * axis * axis.transpose();
  };
  const clouds before = simulate({.pairs = 6, .size = 40}, rng).before;
  monge::cloud_fit_options options = quick;
  options.scaling = monge::scaling_kind::common;
  const points x = normal_points(20, 2, rng);
  CHECK(rms(monge::fit(before, transformed(before, squeeze), options).mean(x) - squeeze(x)) <
        0.005);
}

TEST_CASE("a table of counts gives the map of the rows that it stands for") {
  // Two answers of yes or no. The first turns from no to yes for half of those who said no.
  points cells(4, 2);
  cells << 0, 0, 0, 1, 1, 0, 1, 1;
  const clouds before(5, monge::point_cloud(cells, {40, 40, 10, 10}));
  const clouds after(5, monge::point_cloud(cells, {20, 20, 30, 30}));
  monge::cloud_fit_options options = quick;
  options.degree = 1;
  points expected = cells;
  expected.col(0) << 0.5, 0.5, 1, 1;
  CHECK(rms(monge::fit(before, after, options).mean(cells) - expected) < 0.06);
}

TEST_CASE("clouds may be of float, lie on a line, and use a basis of one's own") {
  monge::random_engine rng(7);
  const sample data = simulate({affine, 1, 10, 40, 0}, rng);
  const auto doubled = [](const clouds& all) {
    std::vector<monge::point_cloud<float>> result;
    for (const auto& cloud : all) result.emplace_back(points(cloud.points().replicate(1, 2)));
    return result;
  };
  const monge::cloud_fit_options options{.chains = 2, .draws = 100, .max_steps = 100};
  const auto posterior = monge::fit(monge::bernstein_basis<float>(3), doubled(data.before),
                                    doubled(data.after), options);
  const monge::matrix<float> image = posterior.mean(points::Constant(1, 2, 0.5));
  CHECK_THAT(image(0, 0), WithinAbs(1.75, 0.2));
  CHECK_THAT(image(0, 1), WithinAbs(1.75, 0.2));
}

TEST_CASE("a fit between clouds converges by default, and says so when it cannot") {
  monge::random_engine rng(8);
  const sample data = simulate({affine, 2, 10, 40}, rng);
  CHECK(monge::fit(data.before, data.after, {.seed = 1}).converged());
  CHECK(monge::fit(data.before, data.after, quick).status() ==
        monge::solver_status::iteration_limit);

  monge::cloud_fit_options options = quick;
  for (const std::string_view stage : {"solving plans", "choosing directions", "sampling"}) {
    options.progress = [&](const monge::progress_report& report) { return report.stage != stage; };
    const auto stopped = monge::fit(data.before, data.after, options);
    CHECK(stopped.status() == monge::solver_status::cancelled);
    CHECK_THROWS_WITH(stopped.mean(points::Zero(1, 2)), mentions("cancelled"));
  }
}

TEST_CASE("a fit between clouds names what is wrong with its input") {
  monge::random_engine rng(9);
  sample data = simulate({affine, 2, 6, 30}, rng);
  monge::cloud_fit_options options = quick;
  std::string cause;
  SECTION("dimensions") {
    data.after[2] = monge::point_cloud(normal_points(30, 3, rng));
    cause = "after[2] has dimension 3, but before[0] has dimension 2";
  }
  SECTION("limit") {
    data = simulate({affine, 13, 6, 30}, rng);
    cause = "dimension 13, but the limit is 12";
  }
  SECTION("constant") {
    data.after = transformed(data.after, [](points p) { return p.col(1).setConstant(7), p; });
    cause = "coordinate 1 of after is constant, at 7";
  }
  SECTION("code") {
    points stray = data.before[3].points();
    stray(4, 1) = -9999;
    data.before[3] = monge::point_cloud(stray);
    cause = "coordinate 1 of before[3] holds -9999";
  }
  SECTION("tiny clouds") {
    data = simulate({affine, 2, 20, 3}, rng);
    cause = "a cloud of fewer than 4 points";
  }
  SECTION("one small pair") {
    data = simulate({affine, 2, 1, 11}, rng);
    cause = "a sample of at least 12 points";
  }
  SECTION("counts") {
    data.after.pop_back();
    cause = "after has size 5";
  }
  SECTION("groups") {
    options.groups = {7, 7, 8, 8, 9, 9};
    cause = "at least 5 independent pairs or groups, but there are 3";
  }
  SECTION("weights") {
    options.weights = {1, 1, 1, 1, 1, -1};
    cause = "weights[5]";
  }
  SECTION("directions") {
    options.directions = points::Zero(1, 2);
    cause = "directions";
  }
  SECTION("degree") {
    options.degree = 0;
    cause = "degree";
  }
  CHECK_THROWS_WITH(monge::fit(data.before, data.after, options), mentions(cause));
}

TEST_CASE("validation between clouds ranks the models, and sees no held-out pair") {
  monge::random_engine rng(10);
  const map twisted = [](const points& x) -> points {
    return 0.3 * x + x.rowwise().sum().cwiseMax(0).replicate(1, 2);
  };
  sample data = simulate({twisted, 2, 9, 100, 0.05}, rng);
  monge::cloud_validation_options options{.map = quick, .folds = 3};
  const auto scores = monge::validate(data.before, data.after, options);
  REQUIRE(scores.status == monge::solver_status::converged);
  for (const char* other : {"identity", "marginal", "gaussian"}) {
    CAPTURE(other, scores[other].mean_w2.value, scores["map"].mean_w2.value);
    CHECK(scores[other].excess.value > 2 * scores[other].excess.standard_error);
  }
  CHECK(scores["map"].excess.value == 0);

  // Swapping two responses of one fold keeps the scaling, and must keep that fold's maps.
  std::vector<index_t> same;
  for (index_t i = 0; i < 9; ++i) {
    if (scores.fold[i] == 0) same.push_back(i);
  }
  std::swap(data.after[same[0]], data.after[same[1]]);
  CHECK_THAT(monge::validate(data.before, data.after, options)["map"].distances[same[2]],
             WithinRel(scores["map"].distances[same[2]], 1e-9));

  options.max_exact_points = 50;
  const auto sliced = monge::validate(data.before, data.after, options);
  CHECK(sliced.sliced);
  CHECK(sliced["map"].distances[same[2]] < scores["map"].distances[same[2]]);
  options.folds = 1;
  CHECK_THROWS_WITH(monge::validate(data.before, data.after, options), mentions("folds"));
}
