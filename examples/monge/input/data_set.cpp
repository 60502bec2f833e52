#include "input/data_set.hpp"

#include <numeric>

#include "input/gather.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

/// Two labels share their units if they end in the same brackets.
bool have_same_units(std::string_view label, std::string_view response_label) {
  if (response_label.empty() || response_label == label) return true;
  const std::string_view units = closing_bracket(label);
  return !units.empty() && units == closing_bracket(response_label);
}

void describe(const side& read, bool is_alone, const input_options& options, variable& result) {
  const bool has_own_label = read.role == side_role::response && !options.response_label.empty();
  const std::string& label = has_own_label ? options.response_label : options.label;
  result.name = label.empty() ? read.quantity() : clean(label);
  // A column called "lower" names an edge, not the quantity.
  if (result.name.empty() || (label.empty() && result.name == "lower")) result.name = "value";
  // A label for each side tells them apart already, and so do two columns that have no label.
  const bool is_told_apart =
      label.empty() ? read.name.empty()
                    : !options.response_label.empty() && read.role != side_role::predictor;
  if (!is_alone && !is_told_apart) result.name += " (" + read.title() + ")";
  if (read.domain) {
    const auto scaled = [&](double end) { return options.logarithmic ? std::log(end) : end; };
    result.domain = {scaled((*read.domain)[0]), scaled((*read.domain)[1])};
  }
}

std::vector<std::string> row_notes(const gathered_rows& rows, const input_options& options) {
  std::vector<std::string> notes;
  if (rows.missing.count > 0) {
    const std::string skipped =
        has_points(options) ? count_of(rows.missing.count, "point") + " with a missing coordinate"
                            : count_of(rows.missing.count, "missing value");
    notes.push_back(fmt::format("Skipped {} (first at {}).", skipped, rows.missing.first));
  }
  rows.filter.add_notes(notes);
  if (const std::set<std::string>& names = rows.ignored_columns; !names.empty()) {
    notes.push_back(fmt::format("Left out the columns that name no bin or level: {}.",
                                quote_list(std::vector(names.begin(), names.end()))));
  }
  return notes;
}

}  // namespace

variable& variable_of(const gathered_rows& rows, std::size_t i, data_set& data) {
  if (rows.sides[i].role == side_role::covariate) return data.before;
  if (rows.sides[i].role == side_role::response) return data.after;
  return data.predictors[i + data.predictors.size() - rows.sides.size()];
}

index_t count_masses(const std::vector<double>& masses, const std::string& place) {
  const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
  if (total == 0) refuse("{} the masses are all zero", place);
  if (!std::isfinite(total)) refuse("{} the masses are too large to add up", place);
  constexpr double exact = 0x1p53;  // From here on every double is whole.
  const auto is_whole = [](double mass) { return mass == std::floor(mass); };
  return total < exact && all_of(masses, is_whole) ? index_t(total) : 0;
}

data_set read_data_set(const input_options& given, std::istream& standard_input) {
  const input_options options = checked(given);
  gathered_rows rows = gather_rows(options, standard_input);

  data_set data;
  data.smooth = options.smooth;
  data.logarithmic = options.logarithmic;
  data.same_units = have_same_units(options.label, options.response_label);
  data.missing_values = rows.missing.count;
  data.seasons = rows.seasons.names();
  data.seasons_are_ordered = rows.seasons.are_ordered();
  choose_units(rows, options, data);
  build_traits(rows, options, data);

  if (form_of(options) != table_form::samples) {
    data.before.measures = data.after.measures = std::vector<piecewise_measure<double>>();
  }
  data.predictors.assign(options.predictors.size(), data.before);
  for (std::size_t i = 0; i < rows.sides.size(); ++i) {
    describe(rows.sides[i], rows.sides.size() == 1, options, variable_of(rows, i, data));
  }
  (has_bins(form_of(options)) ? build_from_bins : build_from_values)(rows, options, data);
  // Laws from which a response is to be predicted are taken as they were closed.
  if (data.after.name.empty() && !options.by_is_time) data.known_levels = {0, 1};
  if (!(data.known_levels.width() > 0)) {
    std::erase_if(data.notes, [](const std::string& note) { return !note.starts_with("Up to"); });
    refuse("{}: no level is known for all the distributions. {} Leave those out with --skip",
           rows.files.rbegin()->second, fmt::join(data.notes, " "));
  }
  const std::vector<std::string> first_notes = row_notes(rows, options);
  data.notes.insert(data.notes.begin(), first_notes.begin(), first_notes.end());
  return data;
}

}  // namespace monge::program
