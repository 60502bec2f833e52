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

change_options change_options_of(const data_set& data, const fit_options& options) {
  return {.known_levels = data.known_levels,
          .weights = data.weights,
          .groups = data.groups,
          .before_counts = data.before.counts,
          .after_counts = data.after.counts,
          .seed = options.seed,
          .threads = options.threads,
          .progress = options.progress};
}

change_estimate<double> change_of(const data_set& data, const fit_options& options) {
  return visit_pairs(data, [&](const auto& before, const auto& after) {
    return estimate_change(before, after, change_options_of(data, options));
  });
}

unit_variable to_unit_variable(const unit_column& column) {
  return {column.name, column.values, column.categories};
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

bands_table::bands_table(std::initializer_list<std::string_view> leading, bool logarithmic)
    : logarithmic_(logarithmic) {
  constexpr std::array ends{"lower", "upper", "simultaneous_lower", "simultaneous_upper"};
  for (const std::string_view name : leading) csv_.text(name);
  csv_.text("mean");
  for (const char* name : ends) csv_.text(name);
  if (logarithmic) {
    csv_.text("ratio");
    for (const char* name : ends) csv_.text(std::string("ratio_") + name);
  }
  csv_.text("p_value").end_row();
}

void bands_table::add(std::initializer_list<std::string_view> keys, const vector<double>& places,
                      const curve_bands<double>& in_own_units,
                      const curve_bands<double>& as_measured, const vector<double>& p_values) {
  for (index_t j = 0; j < places.size(); ++j) {
    for (const std::string_view key : keys) csv_.text(key);
    csv_.number(places[j]);
    add_bands(csv_, in_own_units, j, false);
    if (logarithmic_) add_bands(csv_, as_measured, j, true);
    csv_.number(p_values[j]).end_row();
  }
}

std::string change_table(const data_set& data, const fit_options& options,
                         const change_estimate<double>& change) {
  bands_table table({"level"}, data.logarithmic);
  table.add({}, data.logarithmic ? change_of(without_logarithms(data), options) : change, change);
  return std::move(table).finish();
}

}  // namespace monge::program
