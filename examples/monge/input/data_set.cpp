#include "input/data_set.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "errors.hpp"
#include "input/gather.hpp"
#include "input/measures.hpp"
#include "input/pairing.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

/// Two labels share their units if they end in the same brackets.
bool have_same_units(std::string_view label, std::string_view response_label) {
  if (response_label.empty() || response_label == label) return true;
  const std::size_t open = label.rfind('(');
  return label.ends_with(')') && open != std::string::npos &&
         response_label.ends_with(label.substr(open));
}

variable describe_side(const gathered_rows& rows, const input_options& options, std::size_t side) {
  variable result;
  const std::string& label =
      side == 1 && !options.response_label.empty() ? options.response_label : options.label;
  result.name = label.empty() ? rows.quantities[side] : clean(label);
  // A column called "lower" names an edge, not the quantity.
  if (result.name.empty() || (label.empty() && result.name == "lower")) result.name = "value";
  // A label for each side tells them apart already, and so do two columns that have no label.
  const bool by_column = rows.side_names[side].empty();
  if (rows.sides == 2 && (label.empty() ? !by_column : options.response_label.empty())) {
    result.name += " (" + (by_column ? rows.quantities[side] : rows.side_names[side]) + ")";
  }
  if (const auto domain = domain_of(options, side)) {
    const auto scaled = [&](double end) { return options.logarithmic ? std::log(end) : end; };
    result.domain = {scaled((*domain)[0]), scaled((*domain)[1])};
  }
  return result;
}

void list_units(const gathered_rows& rows, const input_options& options, data_set& data) {
  // Two columns of the same rows are two sides, but the rows count once.
  const bool shares_rows = options.pair.empty() && options.response_files.empty();
  std::map<std::string, index_t> groups;
  for (const unit_rows& unit : rows.units) {
    data.units.push_back(unit.name);
    data.rows += shares_rows ? std::max(unit.sides[0].rows, unit.sides[1].rows)
                             : unit.sides[0].rows + unit.sides[1].rows;
    if (!options.weight.empty()) data.weights.push_back(unit.weight);
    if (!options.group.empty()) {
      data.groups.push_back(groups.try_emplace(unit.group, std::ssize(groups)).first->second);
    }
  }
}

std::vector<std::string> row_notes(const gathered_rows& rows) {
  std::vector<std::string> notes;
  if (rows.missing.count > 0) {
    notes.push_back(fmt::format("Skipped {} (first at {}).",
                                count_of(rows.missing.count, "missing value"), rows.missing.first));
  }
  rows.filter.add_notes(notes);
  if (!rows.ignored_columns.empty()) {
    const std::vector ignored(rows.ignored_columns.begin(), rows.ignored_columns.end());
    notes.push_back(
        fmt::format("Left out the columns that name no bin or level: {}.", quote_list(ignored)));
  }
  return notes;
}

}  // namespace

data_set read_data_set(const input_options& options, std::istream& standard_input) {
  check_options(options);
  gathered_rows rows = gather_rows(options, standard_input);

  data_set data;
  choose_units(rows, options, data.notes);
  list_units(rows, options, data);
  data.before = describe_side(rows, options, 0);
  if (rows.sides == 2) data.after = describe_side(rows, options, 1);
  data.smooth = options.smooth;
  data.logarithmic = options.logarithmic;
  data.same_units = have_same_units(options.label, options.response_label);
  data.missing_values = rows.missing.count;

  const table_form form = form_of(options);
  if (form == table_form::samples) {
    build_samples(rows, options, data);
  } else if (form == table_form::quantiles) {
    build_quantile_tables(rows, options, data);
  } else {
    build_histograms(rows, options, data);
  }
  if (!(data.known_levels.width() > 0)) {
    refuse("{}: no level is known for all the distributions. {} Leave those out with --skip",
           rows.files.begin()->second, data.notes.back());
  }
  const std::vector<std::string> first_notes = row_notes(rows);
  data.notes.insert(data.notes.begin(), first_notes.begin(), first_notes.end());
  return data;
}

}  // namespace monge::program
