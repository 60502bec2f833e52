#include "input/gather.hpp"

#include <numeric>

#include "input/wide.hpp"

namespace monge::program {
namespace {

constexpr std::string_view missing_cell = "missing; if cells were merged, repeat it on each row";

/// Adds the rows of one file to those gathered.
class file_gatherer {
 public:
  /// Each row holds numbers of all these `sides`; with --pair, side 0 stands for any. The --units
  /// file is a list, and the traits that it has are not looked for in the files after it.
  file_gatherer(const input_file& file, std::istream& standard_input, const input_options& options,
                gathered_rows& gathered, const std::vector<std::size_t>& sides, bool is_list)
      : options_(options),
        gathered_(gathered),
        file_(file),
        wanted_(is_list ? wanted_header{options.unit} : header_for(sides)),
        table_(file, standard_input, wanted_, options) {
    const table_header& header = table_.header();
    gathered.files[gathered.lines + 1] = file.name;
    for (const std::string& name : options.unit) unit_.push_back(header.find(name));
    for (std::size_t i = 0; i < gathered.traits.size(); ++i) {
      trait& each = gathered.traits[i];
      if (is_list) each.is_listed = header.has(each.column);
      if (each.is_listed != is_list) continue;
      const table_column column = header.find(each.column);
      traits_.emplace_back(i, each.is_text ? column : table_.number_column(column));
      if (each.use == trait_use::by && !is_list) by_ = column;
    }
    if (!is_list && !options.block.empty()) block_ = header.find(options.block);
    if (!is_list && !options.season.empty()) season_ = season_column(header, options.season);
    for (const std::size_t i : sides) options.wide ? add_wide_slots(i) : add_slot(i);
  }

  void read_data() {
    row_filter& filter = gathered_.filter;
    filter.start(table_, slots_.empty() ? table_column{} : slots_[0].numbers());
    bool has_rows = false;
    while (table_.next()) {
      const std::optional<std::size_t> paired = filter.admit(table_);
      if (!paired || !read_key()) continue;
      has_rows = true;
      unit_rows& unit = find_unit();
      read_traits(unit);
      is_used_ = slots_.empty();
      for (const slot& each : slots_) read_slot(each, unit.sides[each.side + *paired]);
      unit.rows += is_used_ ? 1 : 0;
    }
    filter.finish();
    if (!has_rows && unit_.empty()) refuse("{}: {}", file_.name, filter.why_no_rows());
    if (line() > limits::lines) refuse("{}: past the limit of {} lines", file_.name, limits::lines);
    gathered_.lines = line();
  }

  void read_list() {
    const std::string columns = quote_list(table_.header().names, 40);
    if (traits_.empty()) {
      refuse("{}: it has no column that --covariate, --by, --group or --weight names, but {}",
             file_.name, columns);
    }
    gathered_.listed_columns = fmt::format(". Those of {} are {}", file_.name, columns);
    row_filter remarks({});
    remarks.start(table_, {});
    while (table_.next()) {
      if (!remarks.admit(table_) || !read_key()) continue;
      const auto [entry, is_new] = gathered_.listed.try_emplace(clean(key_), new_unit());
      if (!is_new) {
        table_.refuse_cell(unit_[0], quote(key_) + " is listed already, at " +
                                         gathered_.place(entry->second.first_line));
      }
      read_traits(entry->second);
    }
    gathered_.lines = line();
  }

 private:
  /// Where a row has one value, bin or quantile. A wide table has many, each with one column.
  struct slot {
    std::size_t side;
    table_form form;
    table_column position;
    std::optional<table_column> upper{};
    std::optional<table_column> mass{};
    std::optional<std::array<double, 2>> fixed{};  ///< A wide column's bin, or its level twice.
    std::vector<table_column> further{};           ///< The coordinates of a point after the first.

    /// A column in which every row of data has a number.
    [[nodiscard]] table_column numbers() const {
      return has_bins(form) ? mass.value_or(position) : position;
    }
  };

  [[nodiscard]] line_number line() const {
    return line_number(gathered_.lines + table_.row().line());
  }

  [[nodiscard]] wanted_header header_for(const std::vector<std::size_t>& sides) const {
    std::vector<std::string> names = options_.unit;
    row_filter::add_columns(options_, names);
    names.insert(names.end(), {options_.block, options_.season});
    for (const std::size_t i : sides) {
      const side& each = gathered_.sides[i];
      names.insert(names.end(), each.positions.begin(), each.positions.end());
      names.insert(names.end(), {each.upper, each.mass});
    }
    for (const trait& each : gathered_.traits) names.push_back(each.is_listed ? "" : each.column);
    wanted_header wanted{.hint = gathered_.listed_columns};
    for (const std::string& name : names) {
      if (!name.empty() && !contains(wanted.columns, name)) wanted.columns.push_back(name);
    }
    if (!options_.wide || sides.empty()) return wanted;
    wanted.is_wide_enough = [this](const auto& row) {
      return wide_header(row, options_).size() > 1;
    };
    return wanted;
  }

  void add_slot(std::size_t i) {
    const auto column = [&](const std::string& name) {
      return name.empty() ? std::nullopt : std::optional(table_.number_column(name));
    };
    side& each = gathered_.sides[i];
    const std::vector<table_column> positions = table_.number_columns(each.positions);
    slots_.push_back({i, each.form, positions[0], column(each.upper), column(each.mass)});
    slots_.back().further.assign(positions.begin() + 1, positions.end());
    if (!each.columns.empty()) return;
    for (const table_column position : positions)
      each.columns.push_back(clean(table_.header().names[position.index]));
  }

  void add_wide_slots(std::size_t i) {
    const table_header& header = table_.header();
    std::vector<std::string> names = header.names;
    for (const std::string& name : wanted_.columns) names[header.find(name).index].clear();
    for (const trait& each : gathered_.traits) {
      for (const table_column column : header.named(each.column)) names[column.index].clear();
    }
    for (const auto& [index, text] :
         wide_header(names, options_).take(header, gathered_.ignored_columns)) {
      slot& added = slots_.emplace_back(
          slot{i, form_of(options_), table_.number_column(table_column{index})});
      if (!has_bins(added.form)) {
        added.fixed.emplace().fill(read_level(text, header.line, index));
      } else if (const bin_label* label = add_label(text, header.line, index)) {
        added.fixed = {label->lower, label->upper};
      } else {
        refuse("{}: the name is not a bin", header.place(header.line, index));
      }
    }
  }

  /// Sets `key_` to the row's unit and value of --by, as they are written. False for a total that
  /// belongs to no unit.
  bool read_key() {
    const auto append = [&](table_column column) {
      const std::string_view name = table_.text(column);
      if (name.empty() && !says_total(table_))
        table_.refuse_cell(column, fmt::format("the name is {}", missing_cell));
      if (name.empty()) gathered_.leave_out(line());
      if (!key_.empty()) key_ += " / ";
      key_ += name;
      return !name.empty();
    };
    key_.clear();
    // With no distribution to read, a unit is a row rather than a file.
    if (unit_.empty())
      key_ = slots_.empty() ? std::to_string(gathered_.units.size() + 1) : file_.unit;
    if (!all_of(unit_, append)) return false;
    name_size_ = key_.size();
    return !by_ || append(*by_);
  }

  [[nodiscard]] unit_rows new_unit() const {
    if (!is_utf8(key_)) table_.refuse_row(quote(key_) + " cannot be read");
    unit_rows unit{clean(key_.substr(0, name_size_)), clean(key_), line()};
    if (unit.name.empty()) table_.refuse_cell(unit_[0], "the name is missing");
    unit.traits.resize(gathered_.traits.size());
    return unit;
  }

  unit_rows& find_unit() {
    std::vector<unit_rows>& units = gathered_.units;
    std::unordered_map<std::string, std::size_t>& index = gathered_.index;
    if (const auto known = index.find(key_); known != index.end()) return units[known->second];
    // A name that is new as it is written may not be once it is cleaned.
    unit_rows unit = new_unit();
    const std::size_t i = index.try_emplace(unit.title, units.size()).first->second;
    if (i == units.size()) units.emplace_back(std::move(unit)).sides.resize(gathered_.sides.size());
    return units[index[key_] = i];
  }

  void read_traits(unit_rows& unit) {
    for (const auto& [i, column] : traits_) {
      const trait& each = gathered_.traits[i];
      const bool is_group = each.use == trait_use::group;  // NA may be a country.
      trait_cell& known = unit.traits[i];
      if (known.line > 0 && table_.text(column) == known.text) continue;
      trait_cell cell{.text = std::string(table_.text(column)), .line = line()};
      if (!each.is_text) cell.number = table_.try_number(column, field::trait);
      cell.is_missing =
          is_group ? cell.text.empty() : std::isnan(cell.number) && table_.is_missing(column);
      if (known.line == 0) known = cell;
      if (cell.shown() == known.shown() || (cell.is_missing && known.is_missing)) continue;
      if (cell.is_missing)
        table_.refuse_cell(column, fmt::format("the {} is {}", each.noun(), missing_cell));
      table_.refuse_cell(column,
                         fmt::format("{} {} {} {} here, but {} at {}; a unit has only one",
                                     quote(unit.title), is_group ? "is in" : "has", each.noun(),
                                     cell.shown(), known.shown(), gathered_.place(known.line)));
    }
  }

  /// A mass or rate, or NaN where it is missing.
  double amount(table_column column) {
    const double value = table_.number(column, field::mass);
    if (value < 0) table_.refuse_cell(column, quote(table_.text(column)) + " is negative");
    return value;
  }

  double read_level(std::string_view text, std::size_t at_line, std::size_t column) {
    const cell_place place{at_line, column, field::mass};
    const double level = has_digit(text) ? table_.numbers().read(text, place) : named_level(text);
    if (!std::isnan(level)) return level;
    refuse("{}: {} is not a level", table_.header().place(at_line, column), quote(text));
  }

  /// Null for text that is no label.
  const bin_label* add_label(std::string_view text, std::size_t at_line, std::size_t column) {
    auto label = label_reader::read(text, [&](std::string_view number) {
      return table_.numbers().read(number, {at_line, column, field::label});
    });
    if (!label) return nullptr;
    label->place = table_.header().place(at_line, column);
    gathered_.labels.emplace(text, *label);
    return &labels_.emplace(text, *label).first->second;
  }

  void read_slot(const slot& from, series& to) {
    if (from.form == table_form::samples) return read_sample(from, to);
    if (has_bins(from.form)) {
      return from.fixed ? add_bin(from, (*from.fixed)[0], (*from.fixed)[1], to)
                        : read_bin(from, to);
    }
    const table_column levels = from.mass.value_or(table_column{});
    const double level = from.fixed
                             ? (*from.fixed)[0]
                             : read_level(table_.text(levels), table_.row().line(), levels.index);
    const double value = table_.number(from.position);
    if (std::isnan(value)) return note_hole(to, from.position, "the number is missing");
    to.masses.push_back(level);
    add_value(value, to);
  }

  void read_sample(const slot& from, series& to) {
    if (from.mass && names_total(table_.text(from.position))) return gathered_.leave_out(line());
    const double value = table_.number(from.position);
    further_.clear();
    for (const table_column column : from.further) further_.push_back(table_.number(column));
    if (std::isnan(value)) return skip_missing(from.position);
    for (std::size_t k = 0; k < further_.size(); ++k) {
      if (std::isnan(further_[k])) return skip_missing(from.further[k]);
    }
    // The word alone proves nothing where it stands on every row, as in a column of sexes.
    if (to.values.empty()) to.is_called_total = says_total(table_);
    const bool may_be_total = to.values.size() > 1 && !to.is_called_total && value != 0;
    if (may_be_total && is_sum(value, to.sum) && says_total(table_))
      return gathered_.leave_out(line());
    if (from.mass) {
      const double mass = amount(*from.mass);
      if (std::isnan(mass)) return note_hole(to, *from.mass);
      to.masses.push_back(mass);
    }
    if (block_) to.blocks.push_back(gathered_.blocks.read(table_, *block_));
    if (season_) to.seasons.push_back(gathered_.seasons.read(table_, *season_));
    to.further.resize(further_.size());
    for (std::size_t k = 0; k < further_.size(); ++k) to.further[k].push_back(further_[k]);
    add_value(value, to);
  }

  void read_bin(const slot& from, series& to) {
    const std::string_view text = table_.text(from.position);
    const auto known = labels_.find(text);
    const bin_label* label = known == labels_.end() ? nullptr : &known->second;
    double lower = label == nullptr ? table_.try_number(from.position) : label->lower;
    if (std::isnan(lower) && !table_.is_missing(from.position)) {
      label = add_label(text, table_.row().line(), from.position.index);
      if (label != nullptr) lower = label->lower;
    }
    if (std::isnan(lower)) return read_unlabeled(from, std::string(text), to);

    double upper = label == nullptr ? not_a_number : label->upper;
    if (from.upper) upper = table_.try_number(*from.upper);
    if (from.upper && std::isnan(upper) && std::isnan(table_.number(*from.upper))) upper = infinity;
    if (upper < lower || (std::isinf(lower) && !std::isfinite(upper) && label == nullptr)) {
      table_.refuse_cell(from.upper.value_or(from.position),
                         fmt::format("a bin cannot run from {} to {}", lower, upper));
    }
    add_bin(from, lower, upper, to);
  }

  void read_unlabeled(const slot& from, const std::string& text, series& to) {
    if (names_total(text) || (text.empty() && says_total(table_)))
      return gathered_.leave_out(line());
    if (table_.is_missing(from.position) && !is_missing(text)) return skip_missing(from.position);
    const std::string error = fmt::format(
        "{}: {} is not a bin such as 5, 5-9, <1 or 110+; rewrite it with --replace, or leave it "
        "out with --skip{}",
        table_.place(from.position), quote(text), encoding_hint(text));
    if (has_digit(text) || from.form == table_form::rates) refuse("{}", error);
    to.unlabeled.push_back({amount(from.numbers()), line(), error});
  }

  void add_bin(const slot& from, double lower, double upper, series& to) {
    const double mass = amount(from.numbers());
    if (std::isnan(mass) && from.form != table_form::rates) return note_hole(to, from.numbers());
    to.bins.push_back({lower, upper, mass, line()});
    is_used_ = true;
  }

  void add_value(double value, series& to) {
    to.values.push_back(value);
    to.lines.push_back(line());
    to.sum += value;
    is_used_ = true;
  }

  void skip_missing(table_column column) {
    gathered_.missing.add([&] { return table_.place(column); });
  }

  void note_hole(series& in, table_column column,
                 const char* problem = "the mass is missing; write 0 if there is none") const {
    if (in.hole.empty()) in.hole = table_.place(column) + ": " + problem;
  }

  const input_options& options_;
  gathered_rows& gathered_;
  const input_file& file_;
  wanted_header wanted_;
  table table_;
  std::vector<table_column> unit_;
  std::optional<table_column> by_;
  std::optional<table_column> block_;
  std::optional<table_column> season_;
  std::vector<std::pair<std::size_t, table_column>> traits_;
  std::vector<slot> slots_;
  std::map<std::string, bin_label, std::less<>> labels_;  ///< With this file's decimal mark.
  std::vector<double> further_;  ///< The coordinates of the row's point after the first.
  std::string key_;
  std::size_t name_size_ = 0;  ///< The part of the key that names the unit.
  bool is_used_ = false;       ///< Whether the row gave a number.
};

}  // namespace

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

  const auto open = [&](const input_file& file, const std::vector<std::size_t>& held,
                        bool is_list) {
    return file_gatherer(file, standard_input, options, gathered, held, is_list);
  };
  if (!options.units_file.empty()) open(list_files({options.units_file})[0], {}, true).read_list();
  const bool share_rows = options.pair.empty() && response_files.empty();
  std::vector<std::size_t> in_a_row(share_rows ? sides.size() : 1);
  std::iota(in_a_row.begin(), in_a_row.end(), 0);
  for (const input_file& file : files) open(file, in_a_row, false).read_data();
  for (const input_file& file : response_files) open(file, {1}, false).read_data();
  for (side& each : sides) {
    if (each.columns.empty()) each.columns = sides[0].columns;
  }
  if (!gathered.units.empty()) return gathered;
  const bool is_one = files.size() + response_files.size() == 1;
  refuse("{}: {}", is_one ? files[0].name : "the files", gathered.filter.why_no_rows());
}

}  // namespace monge::program
