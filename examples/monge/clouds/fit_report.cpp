// The report of `monge fit` on clouds.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "clouds/data.hpp"
#include "clouds/figures.hpp"
#include "clouds/report.hpp"
#include "report/covariate_mass.hpp"
#include "report/drawing.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

/// The map at the covariate point that is nearest to their mean, which itself may lie in a gap.
page_table central_point_table(const data_set& data, const cloud_posterior<double>& posterior) {
  const matrix<double> points = pooled_points(data.before, unit_shares(data), 10'000);
  index_t nearest = 0;
  posterior.space().before().to_scaled(points).rowwise().squaredNorm().minCoeff(&nearest);
  const matrix<double> center = points.row(nearest);
  const matrix<double> x = in_own_units(center, data.logarithmic);
  const matrix<double> bands = band_columns(posterior.band(center), data.logarithmic);

  page_table table{.header = {"Coordinate", "Covariate", "Expected response", "95% interval"}};
  for (index_t k = 0; k < x.cols(); ++k) {
    const double expected = bands(0, 3 * k);
    const interval<double> ends{bands(0, 3 * k + 1), bands(0, 3 * k + 2)};
    // A step in the logarithm is a share of the value.
    const rounding given(posterior.space().before().scale[k] / 100 *
                         (data.logarithmic ? x(0, k) : 1));
    const rounding found = rounding::for_estimate(
        posterior.space().after().scale[k] * (data.logarithmic ? expected : 1), ends.width());
    std::string name = short_name(data.before.coordinates[k]);
    if (data.after.coordinates[k] != data.before.coordinates[k])
      name += " to " + short_name(data.after.coordinates[k]);
    table.rows.push_back({name, given(x(0, k)), found(expected), found.range(ends)});
  }
  return table;
}

/// The first two rows of the `central_point_table` in words.
std::string central_point_sentence(const data_set& data, const page_table& table) {
  std::vector<std::string> where;
  std::vector<std::string> expected;
  for (std::size_t k = 0; k < 2; ++k) {
    const std::vector<std::string>& row = table.rows[k];
    where.push_back(fmt::format("{} {}", short_name(data.before.coordinates[k]), row[1]));
    expected.push_back(fmt::format("{} {} ({}{})", short_name(data.after.coordinates[k]), row[2],
                                   k == 0 ? "95% interval " : "", row[3]));
  }
  return fmt::format("The map takes a central point of the covariates, with {}, to one with {}.",
                     joined(where, "and"), joined(expected, "and"));
}

/// The map keeps only to limits at which the responses pile up, so it can make an amount negative.
std::string negative_images_sentence(const data_set& data,
                                     const cloud_posterior<double>& posterior) {
  if (data.logarithmic) return "";
  const matrix<double> images =
      posterior.mean(pooled_points(data.before, unit_shares(data), 10'000));
  std::vector<std::string> found;
  for (index_t k = 0; k < images.cols(); ++k) {
    const double share = (images.col(k).array() < 0).cast<double>().mean();
    const auto has_negative = [k](const point_rows& cloud) {
      return cloud.points.col(k).minCoeff() < 0;
    };
    if (share < 0.001 || any_of(data.after.clouds, has_negative)) continue;
    found.push_back(fmt::format("{} for {} of the points", short_name(data.after.coordinates[k]),
                                percent(share)));
  }
  if (found.empty()) return "";
  return fmt::format("The map gives a negative {}, which no response has.", joined(found, "and"));
}

/// Such as "temp − 0.41 humid": the three largest components, as multiples of the largest.
std::string direction_name(const vector<double>& direction, const std::vector<std::string>& names) {
  constexpr index_t most_terms = 3;
  const vector<double> negated_sizes = -direction.cwiseAbs();
  const std::vector<index_t> order = spread_by_rank(negated_sizes, direction.size());
  std::string text = plot::shorten(names[order[0]], 16);
  for (index_t term = 1; term < direction.size(); ++term) {
    const double ratio = direction[order[term]] / direction[order[0]];
    if (std::abs(ratio) < 0.005) break;
    if (term == most_terms) return text + " …";
    const std::string size = rounding(0.01)(std::abs(ratio));
    text += fmt::format(" {} {}{}", ratio < 0 ? "−" : "+", size == "1.00" ? "" : size + " ",
                        plot::shorten(names[order[term]], 16));
  }
  return text;
}

void add_directions_section(page& report, const data_set& data,
                            const cloud_posterior<double>& posterior, bool shares_unit) {
  constexpr index_t most_rows = 20;
  const vector<double>& inclusion = posterior.inclusion();
  std::vector<index_t> shown = spread_by_rank(-inclusion, inclusion.size());
  shown.resize(static_cast<std::size_t>(std::min(most_rows, inclusion.size())));
  page_table table{.header = {"Direction", "Inclusion probability"}};
  for (const index_t r : shown) {
    table.rows.push_back({direction_name(posterior.directions().row(r), data.before.coordinates),
                          rounding(0.01)(inclusion[r])});
  }
  report.section("The directions");
  report.paragraph(
      "T is a sum of rising functions, each of which moves points along one direction. The "
      "inclusion probability is the probability that the function of a direction is curved, and "
      "is known to about 0.1. A shift, a stretch or a shear needs no curve. Directions that can "
      "stand in for each other share their probability, so it is no test of any one of them.");
  report.table(table);
  report.note(
      fmt::format("{}directions.csv has all {}.",
                  shares_unit ? "" : "Each coordinate is counted in its own standard deviations. ",
                  count_of(static_cast<std::size_t>(inclusion.size()), "direction")));
}

page_table cloud_settings(const model_settings& model, const posterior_info& info) {
  page_table table{.rows = {{"Basis", fmt::format("at most {} along a direction",
                                                  count_of(static_cast<std::size_t>(model.degree),
                                                           "rising function"))},
                            {"Scaling", model.scaling}}};
  add_calibration_settings(table, model, info);
  table.rows.push_back({"Seed", std::to_string(model.seed)});
  return table;
}

}  // namespace

run_digest add_cloud_fit_report(output_folder& out, const fit_command& command,
                                const data_set& data, const cloud_posterior<double>& posterior) {
  const study about(data, common_units::presumably, command.input.threads);
  const convergence_report& found = posterior.info().convergence;
  const bool shares_unit = scaling_of(command.model) == scaling_kind::common;
  const page_table center = central_point_table(data, posterior);
  run_digest digest{
      .work = fmt::format("Fitted the map T from {} to {} on {} of clouds.", about.covariate,
                          about.response, count_of(data.units.size(), "pair")),
      .passages =
          {{{central_point_sentence(data, center), negative_images_sentence(data, posterior),
             "The map is not a test of change. For that, run monge fit with one column of "
             "--values at a time.",
             "To see whether the map predicts better than simpler ones, run monge validate."},
            center}},
      .verdicts = {chains_verdict(posterior.converged(), found.rhat_max, found.ess_min)}};
  if (command.model.learning_rate) digest.verdicts.push_back(uncalibrated_verdict());

  page report(out, fmt::format("Distribution regression in {} dimensions", posterior.dimension()),
              fmt::format("From {} to {}", about.covariate, about.response), about.subtitle());
  open_report(report, digest);

  const cloud_figures figures(data, posterior);
  report.section("The map");
  report.paragraph(fmt::format(
      "The model has one map T for all units, which carries each point of a unit's covariate cloud "
      "to a point of its response cloud. {}, T is an optimal transport map: no other way to turn a "
      "cloud into its image moves the points less. It does not follow individuals, or show cause.",
      shares_unit ? "With all the coordinates in their common unit"
                  : "Once each coordinate of each side is divided by its standard deviation"));
  report.paragraph(
      "T(x) − x is not a change. A unit that is extreme on one side tends to be less so on the "
      "other, so the arrows can point inwards even where the two sides are alike on average. This "
      "is regression to the mean.");
  figures.add_displacements(report);
  report.table(center);
  report.note(
      "The map at a covariate point that is near the mean of them all. Each interval stands alone, "
      "and concerns the map that the units share, not a single unit.");

  report.section("How well the clouds are fitted");
  report.paragraph(
      "A fitted cloud is a unit's covariate cloud after the map. Every unit here also helped to "
      "fit the map.");
  figures.add_pooled_clouds(report);
  figures.add_unit_clouds(report);
  add_directions_section(report, data, posterior, shares_unit);
  add_settings(report, data, command.invocation, cloud_settings(command.model, posterior.info()));
  report.finish();
  return digest;
}

}  // namespace monge::program
