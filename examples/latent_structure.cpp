// Three claims about mixing measures from Nguyen's lecture, by simulation: a superfluous atom slows
// convergence, so does supersmooth noise, and the groups of a hierarchy borrow strength.
#include <monge/mixture.hpp>

#include <cmath>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "plot/plot.hpp"

namespace {

namespace plot = monge::plot;
using monge::index_t;

/// For each size, the mean of `error(size, rng)` over independent repetitions.
template <class Error>
Eigen::ArrayXd mean_errors(const Eigen::ArrayXd& sizes, index_t repetitions, Error error) {
  Eigen::ArrayXXd errors(sizes.size(), repetitions);
  monge::parallel_for(errors.size(), 0, [&](index_t task, int /*worker*/) {
    const index_t size = task % sizes.size();
    const index_t repetition = task / sizes.size();
    monge::random_engine rng(1, static_cast<std::uint64_t>(repetition));
    errors(size, repetition) = error(static_cast<index_t>(sizes[size]), rng);
  });
  return errors.rowwise().mean();
}

/// Draws errors against sizes, and labels them with their least-squares slope in logarithms.
void add_rate(plot::panel& panel, const std::string& name, const Eigen::ArrayXd& sizes,
              const Eigen::ArrayXd& errors, plot::color color) {
  const Eigen::ArrayXd x = sizes.log() - sizes.log().mean();
  const double slope = (x * errors.log()).sum() / x.square().sum();
  const std::string label =
      name + ", slope " + std::to_string(std::round(100 * slope) / 100).substr(0, 5);
  panel.line(sizes, errors, {.label = label, .color = color});
  panel.points(sizes, errors, {.color = color});
  std::cout << label << '\n';
}

/// Theory: slope -1/2 with the right number of atoms, and as slow as -1/4 with too many.
void show_overfitting(plot::figure& figure) {
  const monge::gaussian_location<> family;
  const monge::mixing_measure truth(family, {-2, 2}, {0.4, 0.6});
  const Eigen::ArrayXd sizes{{100, 300, 1000, 3000, 10000}};
  const auto errors = [&](index_t atoms) {
    return mean_errors(sizes, 20, [&](index_t n, monge::random_engine& rng) {
      const Eigen::MatrixXd x = monge::draw_sample(rng, truth, n).points;
      const auto fit =
          monge::fit_mixture(family, x, atoms, {.starts = 2, .tolerance = 1e-7, .threads = 1});
      return monge::wasserstein_distance(fit.measure, truth, 1);
    });
  };
  plot::panel& panel = figure.add({.title = "Too many atoms slow convergence",
                                   .x = {.label = "Observations", .log = true},
                                   .y = {.label = "W1 to the true two atoms", .log = true}});
  add_rate(panel, "2 atoms", sizes, errors(2), plot::blue);
  add_rate(panel, "4 atoms", sizes, errors(4), plot::orange);
}

template <class Family>
void add_cdf(plot::panel& panel, const monge::mixing_measure<Family>& measure,
             const plot::style& style) {
  std::vector<double> x{-2};
  std::vector<double> y{0};
  for (index_t j = 0; j < measure.size(); ++j) {
    x.insert(x.end(), 2, measure.atoms()[j]);
    y.insert(y.end(), {y.back(), y.back() + measure.weights()[j]});
  }
  x.push_back(2);
  y.push_back(1);
  panel.line(x, y, style);
}

/// A uniform signal behind two kinds of noise, both of variance 1. Theory: the error falls like a
/// power of n for Laplace noise, and only like a power of log n for Gaussian noise.
void show_deconvolution(plot::figure& figure) {
  plot::panel& rates = figure.add({.title = "Supersmooth noise hides more",
                                   .x = {.label = "Observations", .log = true},
                                   .y = {.label = "W2 to the true signal", .log = true}});
  plot::panel& laws = figure.add({.title = "The signal as recovered from 20,000 observations",
                                  .x = {.label = "Signal", .lower = -2, .upper = 2},
                                  .y = {.label = "Distribution function"}});
  laws.line({-2.0, -1.5, 1.5, 2.0}, {0.0, 0.0, 1.0, 1.0}, {.label = "Truth", .color = plot::gray});
  const Eigen::ArrayXd sizes{{200, 600, 2000, 6000, 20000}};
  const Eigen::VectorXd signal = Eigen::VectorXd::LinSpaced(200, -1.5, 1.5);
  const Eigen::VectorXd grid = Eigen::VectorXd::LinSpaced(81, -2, 2);
  const auto add = [&](const std::string& name, const auto& noise, plot::color color) {
    const monge::mixing_measure truth(noise, std::vector(signal.begin(), signal.end()),
                                      std::vector(signal.size(), 1.0));
    const auto estimate = [&](index_t n, monge::random_engine& rng) {
      const Eigen::MatrixXd x = monge::draw_sample(rng, truth, n).points;
      return monge::deconvolve_on_grid(noise, x, std::vector(grid.begin(), grid.end()),
                                       {.threads = 1})
          .measure;
    };
    const auto error = [&](index_t n, monge::random_engine& rng) {
      return monge::wasserstein_distance(estimate(n, rng), truth);
    };
    add_rate(rates, name, sizes, mean_errors(sizes, 8, error), color);
    monge::random_engine rng(2);
    add_cdf(laws, estimate(20000, rng), {.label = name, .color = color});
  };
  add("Laplace noise", monge::laplace_location<>(std::sqrt(0.5)), plot::blue);
  add("Gaussian noise", monge::gaussian_location<>(1), plot::orange);
}

/// The first group has 5 observations and the others 20. All draw their mixing measures from one
/// Dirichlet process. The posterior for the first group improves as others join it.
void show_borrowing(plot::figure& figure) {
  const monge::gaussian_location<> family;
  const monge::mixing_measure base(family, {-1.5, 1.5}, {0.4, 0.6});
  const double concentration = 10;
  const Eigen::ArrayXd sizes{{1, 2, 4, 8, 16}};
  const auto errors = [&](bool of_base) {
    return mean_errors(sizes, 20, [&](index_t count, monge::random_engine& rng) {
      const auto first = monge::draw_dirichlet_process(rng, concentration, base);
      std::vector<Eigen::MatrixXd> groups{monge::draw_sample(rng, first, 5).points};
      while (std::ssize(groups) < count) {
        groups.push_back(
            monge::draw_sample(rng, monge::draw_dirichlet_process(rng, concentration, base), 20)
                .points);
      }
      // Short chains will do, as the repetitions average their noise out.
      const auto posterior = monge::sample_mixture(
          family, monge::normal_prior<>{.mean = 0, .sd = 5}, groups,
          monge::hierarchical_dirichlet_process{.group = {concentration}},
          {.chains = 1, .draws = 60, .warmup = 60, .thinning = 2, .seed = rng(), .threads = 1});
      return of_base
                 ? monge::distances_to(posterior.draws, base, 1, {.threads = 1}).mean()
                 : monge::distances_to(monge::group_draws(posterior, 0), first, 1, {.threads = 1})
                       .mean();
    });
  };
  plot::panel& panel =
      figure.add({.title = "Groups borrow strength",
                  .x = {.label = "Groups", .log = true},
                  .y = {.label = "Posterior mean of W1 to the truth", .log = true}});
  add_rate(panel, "First group", sizes, errors(false), plot::blue);
  add_rate(panel, "Base measure", sizes, errors(true), plot::orange);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::filesystem::path file =
      std::filesystem::path(argc > 1 ? argv[1] : "out") / "latent_structure.svg";
  plot::figure figure({.title = "Learning a mixing measure", .columns = 2});
  show_overfitting(figure);
  show_borrowing(figure);
  show_deconvolution(figure);
  figure.save(file);
  std::cout << "Wrote " << file.string() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
