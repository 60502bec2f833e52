#include "commands/change.hpp"

#include <array>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "output/csv.hpp"

namespace monge::program {
namespace {

empirical_measure<double> exponential_of(const empirical_measure<double>& law) {
  const vector<double> values = law.values().unaryExpr([](double x) { return std::exp(x); });
  return law.has_equal_weights() ? empirical_measure<double>(values)
                                 : empirical_measure<double>(values, law.weights());
}

piecewise_measure<double> exponential_of(const piecewise_measure<double>& law) {
  std::vector<piecewise_measure<double>::piece> pieces;
  pieces.reserve(static_cast<std::size_t>(law.size()));
  for (index_t i = 0; i < law.size(); ++i)
    pieces.push_back({std::exp(law.lower(i)), std::exp(law.upper(i)), law.level(i)});
  return piecewise_measure<double>(std::move(pieces));
}

data_set without_logarithms(data_set data) {
  for (variable* side : {&data.before, &data.after}) {
    std::visit(
        [](auto& laws) {
          for (auto& law : laws) law = exponential_of(law);
        },
        side->measures);
  }
  return data;
}

/// The ends of the bands are infinite where one group gives no error to go by.
void add_bands(csv_writer& csv, const curve_bands<double>& bands, index_t j, bool as_ratios) {
  for (const double value : {bands.mean[j], bands.lower[j], bands.upper[j],
                             bands.simultaneous_lower[j], bands.simultaneous_upper[j]}) {
    if (std::isfinite(value)) {
      csv.number(as_ratios ? std::exp(value) : value);
    } else {
      csv.empty();
    }
  }
}

}  // namespace

change_estimate<double> change_of(const data_set& data, const fit_options& options) {
  return visit_pairs(data, [&](const auto& before, const auto& after) {
    return estimate_change(before, after,
                           {.known_levels = data.known_levels,
                            .weights = data.weights,
                            .groups = data.groups,
                            .before_counts = data.before.counts,
                            .after_counts = data.after.counts,
                            .seed = options.seed,
                            .threads = options.threads,
                            .progress = options.progress});
  });
}

map_points<double> unchanged_map_of(const data_set& data, bool correct_for_sampling,
                                    std::uint64_t seed) {
  return visit_pairs(data, [&](const auto& before, const auto& after) {
    return no_change_map(before, after,
                         {.known_levels = data.known_levels,
                          .weights = data.weights,
                          .correct_for_sampling = correct_for_sampling,
                          .seed = seed});
  });
}

std::string change_table(const data_set& data, const fit_options& options,
                         const change_estimate<double>& change) {
  const curve_bands<double> differences =
      data.logarithmic ? change_of(without_logarithms(data), options).bands : change.bands;
  constexpr std::array ends{"lower", "upper", "simultaneous_lower", "simultaneous_upper"};
  csv_writer csv;
  csv.text("level").text("mean");
  for (const char* name : ends) csv.text(name);
  if (data.logarithmic) {
    csv.text("ratio");
    for (const char* name : ends) csv.text(std::string("ratio_") + name);
  }
  csv.text("p_value").end_row();
  for (index_t j = 0; j < change.levels.size(); ++j) {
    csv.number(change.levels[j]);
    add_bands(csv, differences, j, false);
    if (data.logarithmic) add_bands(csv, change.bands, j, true);
    csv.number(change.p_values[j]).end_row();
  }
  return std::move(csv).finish();
}

}  // namespace monge::program
