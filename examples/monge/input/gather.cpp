#include "input/gather.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>

#include "errors.hpp"
#include "input/table.hpp"
#include "input/wide.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

/// Adds the rows of one file after another to those gathered.
class gatherer {
 public:
  gatherer(const input_options& options, std::istream& standard_input, gathered_rows& gathered)
      : options_(options), standard_input_(standard_input), gathered_(gathered) {}

  /// Each row holds numbers of all these `sides`; with --pair, side 0 stands for any.
  void read_data(const input_file& file, const std::vector<std::size_t>& sides) {
    open(file, header_for(sides));
    find_traits(/*is_list=*/false);
    const table_column numbers = find_layouts(sides);
    gathered_.filter.start(*table_, numbers);
    bool has_rows = false;
    while (table_->next()) {
      const std::optional<std::size_t> paired = gathered_.filter.admit(*table_);
      if (!paired || !read_key(file)) continue;
      has_rows = true;
      unit_rows& unit = find_unit();
      read_traits(unit);
      bool is_used = sides.empty();
      for (const layout& each : layouts_)
        is_used |= read_row(each, unit.sides[each.side + *paired]);
      unit.rows += is_used ? 1 : 0;
    }
    gathered_.filter.finish();
    if (!has_rows && unit_.empty()) refuse("{}: {}", file.name, gathered_.filter.why_no_rows());
  }

  /// Reads the --units file. The traits that it has are then not looked for in the data.
  void read_list(const input_file& file) {
    open(file, {.columns = options_.unit});
    find_traits(/*is_list=*/true);
    if (traits_.empty()) {
      refuse("{}: it has no column that --covariate, --by, --group or --weight names, but {}",
             file.name, quote_list(table_->header().names, 40));
    }
    hint_ = fmt::format(". Those of {} are {}", file.name, quote_list(table_->header().names, 40));
    row_filter remarks({});
    remarks.start(*table_, traits_[0].second);
    while (table_->next()) {
      if (!remarks.admit(*table_) || !read_key(file)) continue;
      const auto [entry, is_new] = gathered_.listed.try_emplace(clean(key_), new_unit());
      if (!is_new) {
        table_->refuse_cell(unit_[0], fmt::format("{} is listed already, at {}", quote(key_),
                                                  gathered_.place(entry->second.first_line)));
      }
      read_traits(entry->second);
    }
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

  [[nodiscard]] line_number line() const {
    return static_cast<line_number>(lines_before_ + table_->row().line());
  }

  [[nodiscard]] std::vector<std::string> replaced_names(std::span<const std::string> names) const {
    std::vector<std::string> result;
    for (const std::string& name : names) result.emplace_back(replaced(name, options_));
    return result;
  }

  [[nodiscard]] wanted_header header_for(const std::vector<std::size_t>& sides) const {
    wanted_header wanted{.columns = options_.unit, .hint = hint_};
    std::vector<std::string>& names = wanted.columns;
    const auto add = [&](const std::string& name) {
      if (!name.empty() && std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
    };
    row_filter::add_columns(options_, names);
    for (const std::size_t i : sides) {
      const side& each = gathered_.sides[i];
      for (const std::string& name : {each.position, each.upper, each.mass}) add(name);
    }
    for (const trait& each : gathered_.traits) add(each.is_listed ? "" : each.column);
    if (!options_.wide || sides.empty()) return wanted;
    wanted.is_wide_enough = [this, kind = *options_.wide](std::span<const std::string> header) {
      return find_wide_columns(replaced_names(header), kind).size() >= 2;
    };
    return wanted;
  }

  void open(const input_file& file, const wanted_header& wanted) {
    if (table_) lines_before_ += table_->row().next_line() - 1;
    if (lines_before_ > limits::lines) {
      refuse("{}: past the limit of {} lines", file.name, limits::lines);
    }
    gathered_.files[lines_before_ + 1] = file.name;
    table_ = std::make_unique<table>(file, standard_input_, wanted, options_);
    named_ = wanted.columns;
    labels_.clear();
    unit_.clear();
    for (const std::string& name : options_.unit) unit_.push_back(table_->header().find(name));
  }

  void find_traits(bool is_list) {
    traits_.clear();
    by_.reset();
    for (std::size_t i = 0; i < gathered_.traits.size(); ++i) {
      trait& each = gathered_.traits[i];
      if (is_list) each.is_listed = table_->header().has(each.column);
      if (each.is_listed != is_list) continue;
      const table_column column = table_->header().find(each.column);
      traits_.emplace_back(i, each.is_text ? column : table_->number_column(column));
      if (each.use == trait_use::by && !is_list) by_ = column;
    }
  }

  /// Returns a column in which every row of data has a number, if there is one.
  table_column find_layouts(const std::vector<std::size_t>& sides) {
    layouts_.clear();
    wide_.clear();
    if (sides.empty()) return traits_.empty() ? table_column{} : traits_[0].second;
    const auto column = [&](const std::string& name) {
      return name.empty() ? std::nullopt : std::optional(table_->number_column(name));
    };
    for (const std::size_t i : sides) {
      side& each = gathered_.sides[i];
      const table_column position = column(each.position).value_or(table_column{});
      layouts_.push_back({i, each.form, position, column(each.upper), column(each.mass)});
      if (each.quantity.empty() && !options_.wide) {
        each.quantity = clean(table_->header().names[position.index]);
      }
    }
    const layout& first = layouts_.front();
    if (!options_.wide) return has_bins(first.form) ? first.mass.value() : first.position;
    find_wide_layout(*options_.wide);
    return wide_[0].column;
  }

  void find_wide_layout(wide_columns kind) {
    const table_header& header = table_->header();
    std::vector<std::string> names = replaced_names(header.names);
    for (const std::string& name : named_) names[header.find(name).index].clear();
    for (const trait& each : gathered_.traits) {
      if (header.has(each.column)) names[header.find(each.column).index].clear();
    }
    for (const auto& [index, label] : take_wide_columns(header, names, kind)) {
      const table_column column = table_->number_column(table_column{index});
      if (kind == wide_columns::levels) {
        wide_.push_back({column, read_level(label, header.line, index), 0});
      } else if (const bin_label* found = add_label(label, header.line, index)) {
        wide_.push_back({column, found->lower, found->upper});
      } else {
        refuse("{}: the name is not a bin", header.place(header.line, index));
      }
    }
    std::erase(names, "");
    gathered_.ignored_columns.insert(gathered_.ignored_columns.end(), names.begin(), names.end());
  }

  /// Sets `key_` to the row's unit and value of --by, as they are written. False for a total that
  /// belongs to no unit.
  bool read_key(const input_file& file) {
    const auto append = [&](table_column column) {
      const std::string_view name = table_->text(column);
      if (name.empty() && says_total(*table_)) return leave_out_row();
      if (name.empty()) table_->refuse_cell(column, fmt::format("the name is {}", missing_cell));
      key_.append(key_.empty() ? "" : " / ").append(name);
      return true;
    };
    key_.clear();
    if (unit_.empty()) {
      key_ = gathered_.sides.empty() ? std::to_string(gathered_.units.size() + 1) : file.unit;
    }
    if (!std::all_of(unit_.begin(), unit_.end(), append)) return false;
    name_size_ = key_.size();
    return !by_ || append(*by_);
  }

  [[nodiscard]] unit_rows new_unit() const {
    if (!is_utf8(key_)) table_->refuse_row(quote(key_) + " cannot be read");
    unit_rows unit{clean(key_.substr(0, name_size_)), clean(key_), line()};
    if (unit.name.empty()) table_->refuse_cell(unit_[0], "the name is missing");
    unit.traits.resize(gathered_.traits.size());
    return unit;
  }

  unit_rows& find_unit() {
    if (const auto known = index_.find(key_); known != index_.end()) {
      return gathered_.units[known->second];
    }
    // A name that is new as it is written may not be once it is cleaned.
    unit_rows unit = new_unit();
    unit.sides.resize(gathered_.sides.size());
    const auto [entry, is_new] = index_.try_emplace(unit.title, gathered_.units.size());
    const std::size_t at = entry->second;
    if (is_new) gathered_.units.push_back(std::move(unit));
    return gathered_.units[index_[key_] = at];
  }

  void read_traits(unit_rows& unit) {
    for (const auto& [i, column] : traits_) {
      const trait& each = gathered_.traits[i];
      trait_cell& known = unit.traits[i];
      if (known.line > 0 && table_->text(column) == known.text) continue;
      trait_cell cell{.text = std::string(table_->text(column)), .line = line()};
      if (!each.is_text) cell.number = table_->try_number(column, field::trait);
      cell.is_missing = each.use == trait_use::group
                            ? cell.text.empty()
                            : std::isnan(cell.number) && table_->is_missing(column);
      if (known.line == 0) known = cell;
      if (cell.number == known.number || clean(cell.text) == clean(known.text)) continue;
      if (cell.is_missing && known.is_missing) continue;
      if (cell.is_missing) {
        table_->refuse_cell(column, fmt::format("the {} is {}", each.noun(), missing_cell));
      }
      const auto shown = [](const trait_cell& x) {
        return std::isnan(x.number) ? quote(x.text) : fmt::to_string(x.number);
      };
      table_->refuse_cell(
          column, fmt::format("{} {} {} {} here, but {} at {}; a unit has only one",
                              quote(unit.title), each.use == trait_use::group ? "is in" : "has",
                              each.noun(), shown(cell), shown(known), gathered_.place(known.line)));
    }
  }

  /// A mass or rate, or NaN where it is missing.
  double amount(table_column column) {
    const double value = table_->number(column, field::mass);
    if (value < 0) table_->refuse_cell(column, quote(table_->text(column)) + " is negative");
    return value;
  }

  double read_level(std::string_view text, std::size_t at_line, std::size_t column) {
    const double level = has_digit(text)
                             ? table_->numbers().read(text, {at_line, column, field::mass})
                             : named_level(text);
    if (!std::isnan(level)) return level;
    refuse("{}: {} is not a level", table_->header().place(at_line, column), quote(text));
  }

  /// Null for text that is no label.
  const bin_label* add_label(std::string_view text, std::size_t at_line, std::size_t column) {
    const auto label = read_bin_label(text, [&](std::string_view number) {
      return table_->numbers().read(number, {at_line, column, field::label});
    });
    if (!label) return nullptr;
    gathered_.labels.try_emplace(std::string(text),
                                 placed_label{*label, table_->header().place(at_line, column)});
    return &(labels_[std::string(text)] = *label);
  }

  /// This and the functions below return whether the row gave a number.
  bool read_row(const layout& columns, series& to) {
    if (!wide_.empty()) {
      bool is_used = false;
      for (const auto& [column, lower, upper] : wide_) {
        is_used |= has_bins(columns.form) ? add_bin(to, lower, upper, column, columns.form)
                                          : add_quantile(to, lower, column);
      }
      return is_used;
    }
    if (columns.form == table_form::samples) return read_sample(columns, to);
    const table_column mass = columns.mass.value();
    if (has_bins(columns.form)) return read_bin(columns, mass, to);
    const double level = read_level(table_->text(mass), table_->row().line(), mass.index);
    return add_quantile(to, level, columns.position);
  }

  bool read_sample(const layout& columns, series& to) {
    if (columns.mass && names_total(table_->text(columns.position))) return leave_out_row();
    const double value = table_->number(columns.position);
    if (std::isnan(value)) return skip_missing(columns.position);
    // The word alone proves nothing where it stands on every row, as in a column of sexes.
    if (to.values.empty()) to.is_called_total = says_total(*table_);
    if (to.values.size() > 1 && !to.is_called_total && value != 0 && is_sum(value, to.sum) &&
        says_total(*table_)) {
      return leave_out_row();
    }
    if (columns.mass) {
      const double mass = amount(*columns.mass);
      if (std::isnan(mass)) return note_hole(to, *columns.mass, no_mass);
      to.masses.push_back(mass);
    }
    to.values.push_back(value);
    to.lines.push_back(line());
    to.sum += value;
    return true;
  }

  bool read_bin(const layout& columns, table_column mass, series& to) {
    const std::string_view text = table_->text(columns.position);
    const auto known = labels_.find(text);
    const bin_label* label = known == labels_.end() ? nullptr : &known->second;
    double lower =
        label == nullptr ? table_->try_number(columns.position, field::position) : label->lower;
    if (std::isnan(lower) && !table_->is_missing(columns.position)) {
      label = add_label(text, table_->row().line(), columns.position.index);
      if (label != nullptr) lower = label->lower;
    }
    if (std::isnan(lower)) return read_unlabeled(columns, mass, to);

    double upper = label == nullptr ? not_a_number : label->upper;
    if (columns.upper) {
      upper = table_->try_number(*columns.upper, field::position);
      if (std::isnan(upper) && std::isnan(table_->number(*columns.upper))) upper = infinity;
    }
    if (upper < lower || (std::isinf(lower) && !std::isfinite(upper) && label == nullptr)) {
      table_->refuse_cell(columns.upper.value_or(columns.position),
                          fmt::format("a bin cannot run from {} to {}", lower, upper));
    }
    return add_bin(to, lower, upper, mass, columns.form);
  }

  bool read_unlabeled(const layout& columns, table_column mass, series& to) {
    const std::string text(table_->text(columns.position));
    if (names_total(text) || (text.empty() && says_total(*table_))) return leave_out_row();
    if (table_->is_missing(columns.position) && !is_missing(text)) {
      return skip_missing(columns.position);
    }
    const std::string error = fmt::format(
        "{}: {} is not a bin such as 5, 5-9, <1 or 110+; rewrite it with --replace, or leave it "
        "out with --skip{}",
        table_->place(columns.position), quote(text), encoding_hint(text));
    if (has_digit(text) || columns.form == table_form::rates) refuse("{}", error);
    to.unlabeled.push_back({amount(mass), line(), error});
    return false;
  }

  bool add_bin(series& to, double lower, double upper, table_column column, table_form form) {
    const double mass = amount(column);
    if (std::isnan(mass) && form != table_form::rates) return note_hole(to, column, no_mass);
    to.bins.push_back({lower, upper, mass, line()});
    return true;
  }

  bool add_quantile(series& to, double level, table_column column) {
    const double value = table_->number(column);
    if (std::isnan(value)) return note_hole(to, column, "the number is missing");
    to.values.push_back(value);
    to.masses.push_back(level);
    to.lines.push_back(line());
    return true;
  }

  bool leave_out_row() {
    gathered_.filter.leave_out(gathered_.place(line()));
    return false;
  }

  bool skip_missing(table_column column) {
    gathered_.missing.add([&] { return table_->place(column); });
    return false;
  }

  bool note_hole(series& in, table_column column, std::string_view problem) const {
    if (in.hole.empty()) in.hole = fmt::format("{}: {}", table_->place(column), problem);
    return false;
  }

  static constexpr std::string_view no_mass = "the mass is missing; write 0 if there is none";
  static constexpr std::string_view missing_cell =
      "missing; if cells were merged, repeat it on each row";

  const input_options& options_;
  std::istream& standard_input_;
  gathered_rows& gathered_;
  std::unordered_map<std::string, std::size_t> index_;  ///< Of units, by title and by key.
  std::size_t lines_before_ = 0;
  std::string hint_;

  // The file that is being read.
  std::unique_ptr<table> table_;
  std::vector<std::string> named_;  ///< The columns that options name.
  std::vector<table_column> unit_;
  std::optional<table_column> by_;
  std::vector<std::pair<std::size_t, table_column>> traits_;
  std::vector<layout> layouts_;
  std::vector<wide_cell> wide_;
  std::map<std::string, bin_label, std::less<>> labels_;
  std::string key_;
  std::size_t name_size_ = 0;  ///< The part of the key that names the unit.
};

}  // namespace

std::string gathered_rows::place(std::size_t line) const {
  const auto file = std::prev(files.upper_bound(line));
  return fmt::format("{}, line {}", file->second, line - file->first + 1);
}

gathered_rows gather_rows(const input_options& options, std::istream& standard_input) {
  const std::vector<input_file> files = list_files(options.files);
  std::vector<input_file> response_files = list_files(options.response_files);
  gathered_rows gathered{sides_of(options), traits_of(options), row_filter(options)};
  std::vector<side>& sides = gathered.sides;
  if (files.size() == 1 && response_files.size() == 1) {
    // Without --unit, two single files are the two sides of one unit, whatever their names.
    const std::string name = std::exchange(response_files[0].unit, files[0].unit);
    if (sides[0].name == "covariate" && name != files[0].unit) {
      sides[0].name = files[0].unit;
      sides[1].name = name;
    }
  }

  gatherer reader(options, standard_input, gathered);
  if (!options.units_file.empty()) reader.read_list(list_files({options.units_file})[0]);
  const bool share_rows = options.pair.empty() && response_files.empty();
  std::vector<std::size_t> in_a_row(share_rows ? sides.size() : 1);
  std::iota(in_a_row.begin(), in_a_row.end(), 0);
  for (const input_file& file : files) reader.read_data(file, in_a_row);
  for (const input_file& file : response_files) reader.read_data(file, {1});
  if (gathered.units.empty()) {
    refuse("{}: {}", files.size() + response_files.size() == 1 ? files[0].name : "the files",
           gathered.filter.why_no_rows());
  }
  for (side& each : sides) {
    if (each.quantity.empty()) each.quantity = sides[0].quantity;
  }
  return gathered;
}

}  // namespace monge::program
