#include "input/data_set.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "errors.hpp"
#include "input/measures.hpp"
#include "input/text.hpp"
#include "input/units.hpp"

namespace monge::program {
namespace {

void check_both_sides(const gathered_rows& rows, const input_options& options) {
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<std::string> lacking;
    std::size_t line = 0;
    for (const unit_rows& unit : rows.units) {
      if (unit.first_line[side] > 0) continue;
      if (lacking.empty()) line = unit.first_line[1 - side];
      lacking.push_back(unit.name);
    }
    if (lacking.empty()) continue;
    const passed_over& others = rows.tally.filters.back();
    refuse("{}: {} {} rows with {} in column {}, but none with {}{}", rows.place(line),
           quote_list(lacking), lacking.size() == 1 ? "has" : "have", quote(options.pair[2 - side]),
           quote(options.pair[0]), quote(options.pair[1 + side]),
           others.rows > 0 ? ". The column also holds " + others.list() : "");
  }
}

std::vector<std::string> row_notes(const gathered_rows& rows, const input_options& options) {
  std::vector<std::string> notes;
  const row_tally& tally = rows.tally;
  if (tally.missing > 0) {
    notes.push_back(fmt::format("Skipped {} (first at {}).",
                                count_of(tally.missing, "missing value"), tally.first_missing));
  }
  for (std::size_t i = 0; i < tally.filters.size(); ++i) {
    if (tally.filters[i].rows == 0) continue;
    notes.push_back(fmt::format(
        "Left out {} with other values in column {}: {}.", count_of(tally.filters[i].rows, "row"),
        quote(i < options.select.size() ? options.select[i].column : options.pair[0]),
        tally.filters[i].list()));
  }
  if (!rows.ignored_columns.empty()) {
    const std::vector ignored(rows.ignored_columns.begin(), rows.ignored_columns.end());
    notes.push_back(
        fmt::format("Left out the columns that name no bin or level: {}.", quote_list(ignored)));
  }
  return notes;
}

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
  result.name = label.empty() ? rows.position_name : clean(label);
  // A column called "lower" names an edge, not the quantity.
  if (result.name.empty() || (label.empty() && result.name == "lower")) result.name = "value";
  // A label for each side tells them apart already.
  if (!options.pair.empty() && (options.response_label.empty() || label.empty())) {
    result.name += " (" + clean(options.pair[1 + side]) + ")";
  }
  if (const auto domain = domain_of(options, side)) result.domain = {(*domain)[0], (*domain)[1]};
  return result;
}

/// Empties `rows.numbers` into measures, which end up in `order`.
template <class Build>
void build_measures(gathered_rows& rows, const std::vector<std::size_t>& order, Build build,
                    data_set& data) {
  using measure =
      std::invoke_result_t<Build, const entry_store::series&, const unit_rows&, std::size_t>;
  std::vector<std::optional<measure>> built(rows.sides * rows.units.size());
  rows.numbers.drain(built.size(), [&](std::size_t series, const entry_store::series& written) {
    built[series] = build(written, rows.units[series / rows.sides], series % rows.sides);
  });
  std::array<std::vector<measure>, 2> ordered;
  for (std::size_t side = 0; side < rows.sides; ++side) {
    ordered[side].reserve(order.size());
    for (const std::size_t i : order)
      ordered[side].push_back(std::move(built[rows.sides * i + side].value()));
  }
  data.before.measures = std::move(ordered[0]);
  data.after.measures = std::move(ordered[1]);
}

void list_units(const gathered_rows& rows, const std::vector<std::size_t>& order,
                const input_options& options, data_set& data) {
  std::map<std::string, index_t> groups;
  for (const std::size_t i : order) {
    const unit_rows& unit = rows.units[i];
    data.units.push_back(unit.name);
    if (!options.weight.empty()) data.weights.push_back(unit.weight);
    if (!options.group.empty()) {
      data.groups.push_back(
          groups.try_emplace(clean(unit.group), std::ssize(groups)).first->second);
    }
  }
}

}  // namespace

data_set read_data_set(const input_options& options, std::istream& standard_input) {
  check_options(options);
  gathered_rows rows = gather_rows(options, standard_input);

  if (rows.sides == 2) check_both_sides(rows, options);

  data_set data;
  data.before = describe_side(rows, options, 0);
  if (rows.sides == 2) data.after = describe_side(rows, options, 1);
  data.smooth = options.smooth;
  data.same_units = have_same_units(options.label, options.response_label);
  data.rows = rows.tally.used;
  data.missing_values = rows.tally.missing;
  data.notes = row_notes(rows, options);

  std::vector<std::size_t> order(rows.units.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, natural_less,
                    [&](std::size_t i) -> std::string_view { return rows.units[i].name; });
  list_units(rows, order, options, data);

  measure_builder builder(rows, options);
  if (form_of(options) == table_form::samples) {
    build_measures(rows, order, std::bind_front(&measure_builder::samples, &builder), data);
  } else {
    build_measures(rows, order, std::bind_front(&measure_builder::piecewise, &builder), data);
  }
  builder.add_notes(data.notes);
  return data;
}

}  // namespace monge::program
