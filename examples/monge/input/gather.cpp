#include "input/gather.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <unordered_map>
#include <utility>

#include "errors.hpp"
#include "input/files.hpp"
#include "input/table.hpp"
#include "input/text.hpp"
#include "input/wide.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

using unit_index = std::unordered_map<std::string, std::size_t>;

std::vector<std::string> replaced_names(std::span<const std::string> names,
                                        const input_options& options) {
  std::vector<std::string> result;
  for (const std::string& name : names) result.emplace_back(replaced(name, options));
  return result;
}

wanted_header header_for(const input_options& options, const std::vector<std::size_t>& sides) {
  wanted_header wanted{.columns = options.unit};
  std::vector<std::string>& names = wanted.columns;
  row_filter::add_columns(options, names);
  const auto add = [&](const std::string& name) {
    if (!name.empty() && std::find(names.begin(), names.end(), name) == names.end())
      names.push_back(name);
  };
  for (const std::size_t side : sides) {
    const side_columns columns = columns_of(options, side);
    for (const std::string& name : {columns.position, columns.upper, columns.mass}) add(name);
  }
  add(options.group);
  add(options.weight);
  if (options.wide) {
    wanted.is_wide_enough = [&options, kind = *options.wide](std::span<const std::string> header) {
      return find_wide_columns(replaced_names(header, options), kind).size() >= 2;
    };
  }
  return wanted;
}

/// Adds the rows of one file to those gathered.
class file_gatherer {
 public:
  /// Each row holds numbers of all these `sides`; with --pair, side 0 stands for either.
  file_gatherer(const input_file& file, std::istream& standard_input,
                const std::vector<std::size_t>& sides, const input_options& options,
                gathered_rows& gathered, unit_index& by_name, std::size_t lines_before)
      : options_(options),
        gathered_(gathered),
        by_name_(by_name),
        wanted_(header_for(options, sides)),
        table_(file, standard_input, wanted_, options),
        lines_before_(lines_before),
        file_unit_(file.unit) {
    const table_header& header = table_.header();
    for (const std::string& name : options.unit) unit_.push_back(header.find(name));
    if (!options.group.empty()) group_ = header.find(options.group);
    weight_ = number_column(options.weight);
    if (options.wide) find_wide_layout(*options.wide);
    for (const std::size_t side : sides) {
      const side_columns names = columns_of(options, side);
      const layout& added = layouts_.emplace_back(layout{
          side, form_of(options, side), number_column(names.position).value_or(table_column{}),
          number_column(names.upper), number_column(names.mass)});
      std::string& quantity = gathered.quantities[side];
      if (quantity.empty() && !options.wide) quantity = clean(header.names[added.position.index]);
    }
  }

  /// Returns the number of lines.
  std::size_t read() {
    const layout& first = layouts_.front();
    const bool has_bins = first.form == table_form::histogram || first.form == table_form::rates;
    gathered_.filter.start(table_, !wide_.empty() ? wide_[0].column
                                   : has_bins     ? first.mass.value_or(first.position)
                                                  : first.position);
    bool has_rows = false;
    while (table_.next()) {
      const std::optional<std::size_t> paired = gathered_.filter.admit(table_);
      unit_rows* unit = paired ? find_unit() : nullptr;
      if (unit == nullptr) continue;
      has_rows = true;
      for (const layout& each : layouts_) read_row(each, unit->sides[each.side + *paired]);
    }
    gathered_.filter.finish();
    const std::string& file = table_.header().file;
    if (!has_rows && unit_.empty()) refuse("{}: {}", file, gathered_.filter.why_no_rows());
    if (line() > limits::lines) refuse("{}: past the limit of {} lines", file, limits::lines);
    return table_.row().next_line() - 1;
  }

 private:
  /// Where a row has the numbers of one side.
  struct layout {
    std::size_t side;
    table_form form;
    table_column position;
    std::optional<table_column> upper;
    std::optional<table_column> mass;
  };

  /// A column of a wide table, with its bin, or else its level in `lower`.
  struct wide_cell {
    table_column column;
    double lower;
    double upper;
  };

  std::optional<table_column> number_column(const std::string& name) {
    return name.empty() ? std::nullopt : std::optional(table_.number_column(name));
  }

  [[nodiscard]] std::uint32_t line() const {
    return static_cast<std::uint32_t>(lines_before_ + table_.row().line());
  }

  void leave_out_row() { gathered_.filter.leave_out(gathered_.place(line())); }

  void find_wide_layout(wide_columns kind) {
    const table_header& header = table_.header();
    std::vector<std::string> names = replaced_names(header.names, options_);
    for (const std::string& name : wanted_.columns) names[header.find(name).index].clear();
    for (const wide_column& each : take_wide_columns(header, names, kind)) {
      wide_cell& cell =
          wide_.emplace_back(wide_cell{table_.number_column(table_column{each.index}), 0, 0});
      if (kind == wide_columns::levels) {
        cell.lower = read_level(each.label, {header.line, each.index, field::mass});
      } else if (const bin_label* label = add_label(each.label, header.line, each.index)) {
        cell.lower = label->lower;
        cell.upper = label->upper;
      } else {
        refuse("{}: the name is not a bin", header.place(header.line, each.index));
      }
    }
    for (const std::string& name : names) {
      if (!name.empty()) gathered_.ignored_columns.insert(name);
    }
  }

  std::string_view name_in(table_column column) {
    const std::string_view name = table_.text(column);
    if (name.empty()) {
      table_.refuse_cell(column,
                         "the name is missing; if cells were merged, repeat it on each row");
    }
    return name;
  }

  /// The row's unit, or null for a total that belongs to none.
  unit_rows* find_unit() {
    key_.clear();
    for (const table_column column : unit_) {
      if (table_.text(column).empty() && says_total(table_)) {
        leave_out_row();
        return nullptr;
      }
      if (!key_.empty()) key_ += " / ";
      key_ += name_in(column);
    }
    const double weight = weight_ ? amount(*weight_, field::weight) : 1;
    if (weight_ && std::isnan(weight)) table_.refuse_cell(*weight_, "the weight is missing");

    const auto [known, is_new] = by_key_.try_emplace(key_);
    if (is_new) known->second = add_unit(weight);
    unit_rows& unit = gathered_.units[known->second];
    if (group_ && name_in(*group_) != unit.group && clean(name_in(*group_)) != unit.group) {
      table_.refuse_cell(*group_,
                         fmt::format("{} is in group {} here, but in {} above", quote(unit.name),
                                     quote(name_in(*group_)), quote(unit.group)));
    }
    if (weight_ && weight != unit.weight) {
      table_.refuse_cell(*weight_, fmt::format("{} has weight {} here, but {} above",
                                               quote(unit.name), weight, unit.weight));
    }
    return &unit;
  }

  /// The unit of a name that is new as it is written, though it may not be once it is cleaned.
  std::size_t add_unit(double weight) {
    const std::string group(group_ ? name_in(*group_) : "");
    for (const std::string& text : {key_, group}) {
      if (!is_utf8(text)) table_.refuse_row(quote(text) + " cannot be read");
    }
    const std::string name = unit_.empty() ? file_unit_ : clean(key_);
    if (name.empty()) table_.refuse_cell(unit_[0], "the name is missing");
    const auto [entry, is_new] = by_name_.try_emplace(name, gathered_.units.size());
    if (is_new) gathered_.units.push_back({name, clean(group), weight, line()});
    return entry->second;
  }

  /// A mass, weight or rate, or NaN where it is missing.
  double amount(table_column column, field kind = field::mass) {
    const double value = table_.number(column, kind);
    if (value < 0) table_.refuse_cell(column, quote(table_.text(column)) + " is negative");
    return value;
  }

  double read_level(std::string_view text, const cell_place& place) {
    const double level = has_digit(text) ? table_.numbers().read(text, place) : named_level(text);
    if (!std::isnan(level)) return level;
    refuse("{}: {} is not a level", table_.header().place(place.line, place.column), quote(text));
  }

  /// Null for text that is no label.
  const bin_label* add_label(std::string_view text, std::size_t at_line, std::size_t column) {
    const auto label = read_bin_label(text, [&](std::string_view number) {
      return table_.numbers().read(number, {at_line, column, field::label});
    });
    if (!label) return nullptr;
    gathered_.labels.try_emplace(std::string(text),
                                 placed_label{*label, table_.header().place(at_line, column)});
    return &(labels_[std::string(text)] = *label);
  }

  void read_row(const layout& columns, series& to) {
    const std::size_t before = to.positions.size();
    const table_column mass = columns.mass.value_or(table_column{});
    if (!wide_.empty()) {
      read_wide_row(columns.form, to);
    } else if (columns.form == table_form::samples) {
      read_sample(columns, to);
    } else if (columns.form == table_form::quantiles) {
      const cell_place place{table_.row().line(), mass.index, field::mass};
      add_quantile(to, read_level(table_.text(mass), place), columns.position);
    } else {
      read_bin(columns, mass, to);
    }
    to.lines.resize(to.positions.size(), line());
    if (to.positions.size() > before) ++to.rows;
  }

  void read_wide_row(table_form form, series& to) {
    for (const wide_cell& cell : wide_) {
      if (form == table_form::quantiles) {
        add_quantile(to, cell.lower, cell.column);
      } else {
        add_bin(to, cell.lower, cell.upper, cell.column, form);
      }
    }
  }

  void read_sample(const layout& columns, series& to) {
    if (columns.mass && names_total(table_.text(columns.position))) {
      return leave_out_row();
    }
    const double value = table_.number(columns.position);
    if (std::isnan(value))
      return gathered_.missing.add([&] { return table_.place(columns.position); });
    // The word alone proves nothing where it stands on every row, as in a column of sexes.
    if (to.rows == 0) to.is_called_total = says_total(table_);
    if (to.rows > 1 && !to.is_called_total && value != 0 && is_sum(value, to.sum) &&
        says_total(table_))
      return leave_out_row();
    if (columns.mass) {
      const double mass = amount(*columns.mass);
      if (std::isnan(mass)) return note_hole(to, *columns.mass, no_mass);
      to.masses.push_back(mass);
    }
    to.positions.push_back(value);
    to.sum += value;
  }

  void read_bin(const layout& columns, table_column mass, series& to) {
    const std::string_view text = table_.text(columns.position);
    const auto known = labels_.find(text);
    const bin_label* label = known == labels_.end() ? nullptr : &known->second;
    double lower =
        label == nullptr ? table_.try_number(columns.position, field::position) : label->lower;
    if (std::isnan(lower) && !table_.is_missing(columns.position)) {
      label = add_label(text, table_.row().line(), columns.position.index);
      if (label != nullptr) lower = label->lower;
    }
    if (std::isnan(lower)) return read_unlabeled(columns, mass, to);

    double upper = label == nullptr ? not_a_number : label->upper;
    if (columns.upper) {
      upper = table_.try_number(*columns.upper, field::position);
      if (std::isnan(upper) && std::isnan(table_.number(*columns.upper))) upper = infinity;
    }
    if (upper < lower || (std::isinf(lower) && !std::isfinite(upper) && label == nullptr)) {
      table_.refuse_cell(columns.upper.value_or(columns.position),
                         fmt::format("a bin cannot run from {} to {}", lower, upper));
    }
    add_bin(to, lower, upper, mass, columns.form);
  }

  void read_unlabeled(const layout& columns, table_column mass, series& to) {
    const std::string text(table_.text(columns.position));
    if (names_total(text) || (text.empty() && says_total(table_))) return leave_out_row();
    const bool is_missing = table_.is_missing(columns.position);
    if (is_missing && !program::is_missing(text)) {
      return gathered_.missing.add([&] { return table_.place(columns.position); });
    }
    const std::string error = fmt::format(
        "{}: {} is not a bin such as 5, 5-9, <1 or 110+; rewrite it with --replace, or leave it "
        "out with --skip{}",
        table_.place(columns.position), quote(text), encoding_hint(text));
    if (has_digit(text) || columns.form == table_form::rates) refuse("{}", error);
    to.unlabeled.push_back({amount(mass), line(), error});
  }

  void add_bin(series& to, double lower, double upper, table_column column, table_form form) {
    const double mass = amount(column);
    if (std::isnan(mass) && form != table_form::rates) return note_hole(to, column, no_mass);
    to.positions.push_back(lower);
    to.uppers.push_back(upper);
    to.masses.push_back(mass);
  }

  void add_quantile(series& to, double level, table_column column) {
    const double value = table_.number(column);
    if (std::isnan(value)) return note_hole(to, column, "the number is missing");
    to.positions.push_back(value);
    to.masses.push_back(level);
  }

  void note_hole(series& in, table_column column, std::string_view problem) const {
    if (in.hole.empty()) in.hole = fmt::format("{}: {}", table_.place(column), problem);
  }

  static constexpr std::string_view no_mass = "the mass is missing; write 0 if there is none";

  const input_options& options_;
  gathered_rows& gathered_;
  unit_index& by_name_;
  wanted_header wanted_;
  table table_;
  std::size_t lines_before_;
  std::string file_unit_;
  std::vector<table_column> unit_;
  std::optional<table_column> group_;
  std::optional<table_column> weight_;
  std::vector<layout> layouts_;
  std::vector<wide_cell> wide_;
  std::string key_;  ///< The row's unit as it is written.
  unit_index by_key_;
  std::map<std::string, bin_label, std::less<>> labels_;
};

/// What tells the two sides apart, unless their columns of values do.
std::array<std::string, 2> name_sides(const input_options& options,
                                      const std::array<std::vector<input_file>, 2>& files) {
  if (!options.pair.empty()) return {clean(options.pair[1]), clean(options.pair[2])};
  const side_columns before = columns_of(options, 0);
  const side_columns after = columns_of(options, 1);
  if (!has_responses(options) || before.position != after.position) return {};
  if (before.mass != after.mass) return {clean(before.mass), clean(after.mass)};
  if (files[0].size() == 1 && files[1].size() == 1 && files[0][0].unit != files[1][0].unit) {
    return {files[0][0].unit, files[1][0].unit};
  }
  return {"covariate", "response"};
}

}  // namespace

std::string gathered_rows::place(std::size_t line) const {
  const auto file = std::prev(files.upper_bound(line));
  return fmt::format("{}, line {}", file->second, line - file->first + 1);
}

std::string gathered_rows::place(std::size_t line, const unit_rows& unit, std::size_t side) const {
  const std::string& which = side_names[side].empty() ? quantities[side] : side_names[side];
  return fmt::format("{}: in {}{},", place(line), quote(unit.name),
                     sides == 1 ? "" : " (" + which + ")");
}

gathered_rows gather_rows(const input_options& options, std::istream& standard_input) {
  std::array files{list_files(options.files), list_files(options.response_files)};
  gathered_rows gathered(options);
  gathered.side_names = name_sides(options, files);
  // Without --unit, two single files are the two sides of one unit, whatever their names.
  if (files[0].size() == 1 && files[1].size() == 1) files[1][0].unit = files[0][0].unit;

  const bool has_both = gathered.sides == 2 && options.pair.empty() && files[1].empty();
  unit_index by_name;
  std::size_t lines = 0;
  for (std::size_t side = 0; side < 2; ++side) {
    const auto sides = has_both ? std::vector<std::size_t>{0, 1} : std::vector{side};
    for (const input_file& file : files[side]) {
      gathered.files[lines + 1] = file.name;
      lines += file_gatherer(file, standard_input, sides, options, gathered, by_name, lines).read();
    }
  }
  if (gathered.units.empty()) {
    refuse("{}: {}", gathered.files.size() == 1 ? files[0][0].name : "the files",
           gathered.filter.why_no_rows());
  }
  if (gathered.quantities[1].empty()) gathered.quantities[1] = gathered.quantities[0];
  return gathered;
}

}  // namespace monge::program
