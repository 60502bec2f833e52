#include "input/batch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "errors.hpp"
#include "input/row_reader.hpp"
#include "input/series_index.hpp"
#include "input/text.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

class block_parser {
 public:
  block_parser(const text_block& block, const table_header& header, const input_options& options,
               number_reader& numbers, batch& result)
      : header_(header),
        form_(form_of(options)),
        step_(options.wide ? 0 : 1),
        domains_{domain_of(options, 0), domain_of(options, 1)},
        row_(block.text, block.first_line, header.separator),
        numbers_(numbers),
        result_(result),
        filter_columns_(header.select) {
    for (const selection& filter : options.select) filters_.emplace_back(std::vector{filter.value});
    if (header.pair) {
      filters_.emplace_back(std::vector{options.pair[1], options.pair[2]});
      filter_columns_.push_back(*header.pair);
    }
    for (const wide_column& column : header.wide) wide_labels_.push_back(read_wide_label(column));
  }

  void parse(std::size_t likely_rows) {
    result_.runs.reserve(likely_rows);
    result_.numbers.reserve(2 * likely_rows);
    while (row_.next()) {
      if (!has_plain_shape()) check_shape();
      if (!is_selected()) continue;
      continue_run();
      if (header_.position) {
        read_long_row(*header_.position);
      } else {
        read_wide_row();
      }
    }
    for (run& rows : result_.runs) rows.key_hash = series_index::hash(result_.key_of(rows));
    for (const row_filter& filter : filters_) result_.tally.filters.push_back(filter.others());
    result_.unfinished = {.text = std::string(row_.rest()), .first_line = row_.rest_line()};
  }

 private:
  [[noreturn]] void refuse_cell(std::size_t column, std::string_view problem) const {
    refuse("{}: {}", header_.place(row_.line(), column), problem);
  }

  [[noreturn]] void refuse_text(std::size_t column, std::string_view problem) const {
    refuse_cell(column, fmt::format("{} is {}", quote(row_[column]), problem));
  }

  [[noreturn]] void refuse_row(std::string_view problem) const {
    refuse("{}, line {}: {}", header_.file, row_.line(), problem);
  }

  [[nodiscard]] bool has_plain_shape() const {
    return row_.size() == header_.cells && !row_.is_misquoted() &&
           row_.text().size() <= limits::row_bytes;
  }

  /// Refuses a row whose cells may have slipped into other columns. One that no filter could pick,
  /// such as a footnote, may have any shape.
  [[gnu::noinline]] void check_shape() {
    if (row_.is_misquoted()) refuse_row("a quotation mark is not closed where its cell ends");
    if (row_.text().size() > limits::row_bytes) {
      refuse_row(fmt::format("longer than the limit of {} bytes", limits::row_bytes));
    }
    const std::size_t expected = header_.names.size();
    const std::size_t found = row_.width();
    if (found == expected) return;

    bool in_place = true;  // Whether the filters' values are in their columns.
    bool anywhere = true;
    for (std::size_t i = 0; i < filters_.size(); ++i) {
      bool is_present = false;
      for (std::size_t j = 0; j < found && !is_present; ++j) {
        is_present = filters_[i].match(row_[j]) != row_filter::none;
      }
      anywhere = anywhere && is_present;
      in_place = in_place && filters_[i].match(row_[filter_columns_[i]]) != row_filter::none;
    }
    if (header_.separator == aligned) {
      row_.split_at_gaps();
      if (row_.width() == expected) return;
    } else if (found < expected && in_place) {
      return;  // The empty cells at the end were left out.
    }
    if (!anywhere) return;
    refuse_row(fmt::format("the row has {}, but the header has {}{}", count_of(found, "cell"),
                           expected,
                           found > expected ? "; a name or number that holds the separator needs "
                                              "quotation marks"
                                            : ""));
  }

  /// Also finds the row's side.
  bool is_selected() {
    for (std::size_t i = 0; i < filters_.size(); ++i) {
      side_ = filters_[i].admit(row_[filter_columns_[i]]);
      if (side_ == row_filter::none) return false;
    }
    return true;
  }

  [[gnu::always_inline]] std::string_view name_in(std::size_t column) const {
    const std::string_view name = row_[column];
    if (name.empty()) refuse_cell(column, "the name is missing");
    return name;
  }

  /// Starts a new run unless the row belongs to the last.
  void continue_run() {
    row_owner owner{.side = side_};
    if (!header_.unit.empty()) owner.unit = name_in(header_.unit[0]);
    if (header_.unit.size() > 1) {
      joined_unit_ = owner.unit;
      for (std::size_t i = 1; i < header_.unit.size(); ++i) {
        joined_unit_.append(" / ").append(name_in(header_.unit[i]));
      }
      owner.unit = joined_unit_;
    }
    if (header_.group) owner.group = name_in(*header_.group);
    if (header_.weight) owner.weight = amount(*header_.weight, field::weight);
    if (!result_.runs.empty() && owner == last_owner_) return;

    const std::size_t start = result_.keys.size();
    owner.append_key(result_.keys);
    const char* const key = result_.keys.data() + start;
    // Its text must outlive the row, so it points into the key.
    last_owner_ = {{key, owner.unit.size()},
                   {key + owner.unit.size(), owner.group.size()},
                   owner.weight,
                   owner.side};
    run& added = result_.runs.emplace_back();
    added.key_start = start;
    added.key_length = static_cast<std::uint32_t>(result_.keys.size() - start);
    added.shape.line = static_cast<std::uint32_t>(row_.line());
    added.shape.step = step_;
  }

  /// A finite number, or NaN where the cell is missing.
  [[gnu::always_inline]] double number_or_missing(std::size_t column, field kind) {
    const double value = numbers_.read(row_[column], {row_.line(), column, kind});
    if (!std::isfinite(value) && !is_missing(row_[column])) {
      refuse_text(column, "not a finite number");
    }
    return value;
  }

  double number(std::size_t column, field kind) {
    const double value = number_or_missing(column, kind);
    if (std::isnan(value)) {
      refuse_cell(column, kind == field::mass ? "the mass is missing; write 0 if there is none"
                                              : "the number is missing");
    }
    return value;
  }

  /// A mass, weight or rate. Only a rate may be missing.
  double amount(std::size_t column, field kind) {
    const bool is_rate = kind == field::mass && form_ == table_form::rates;
    const double value = is_rate ? number_or_missing(column, kind) : number(column, kind);
    if (value < 0) refuse_text(column, "negative");
    return value;
  }

  void read_long_row(std::size_t position) {
    if (form_ == table_form::samples) {
      read_sample(position);
      return;
    }
    const std::size_t mass = header_.mass.value_or(0);
    if (form_ == table_form::quantiles) {
      const double level = read_level(row_[mass], numbers_, {row_.line(), mass, field::mass});
      if (std::isnan(level)) refuse_text(mass, "not a level");
      add(std::array{number(position, field::position), level});
    } else {
      const bin_label bin =
          header_.upper ? read_edges(position, *header_.upper) : read_bin(position);
      add(bin, amount(mass, field::mass));
    }
    ++result_.tally.used;
  }

  void read_sample(std::size_t column) {
    const double value = number_or_missing(column, field::position);
    if (std::isnan(value)) {
      if (result_.tally.missing++ == 0) {
        result_.tally.first_missing = header_.place(row_.line(), column);
      }
      return;
    }
    const double mass = header_.mass ? amount(*header_.mass, field::mass) : 1;
    const auto& domain = domains_[side_];
    if (domain && (value < (*domain)[0] || value > (*domain)[1]) && mass > 0 && !result_.error) {
      // Parsing goes on, since a later number may show that the decimal mark was the wrong one.
      result_.error = std::make_exception_ptr(std::invalid_argument(
          fmt::format("{}: {} is outside the given domain, {} to {}",
                      header_.place(row_.line(), column), value, (*domain)[0], (*domain)[1])));
    }
    if (header_.mass) {
      add(std::array{value, mass});
    } else {
      add(std::array{value});
    }
    ++result_.tally.used;
  }

  [[gnu::always_inline]] bin_label read_bin(std::size_t column) {
    const std::string_view text = row_[column];
    const cell_place place{row_.line(), column, field::position};
    if (const double lower = numbers_.read_plain(text, place); std::isfinite(lower)) {
      return {lower, not_a_number};
    }
    return known_label(text, place);
  }

  [[gnu::noinline]] bin_label known_label(std::string_view text, const cell_place& place) {
    const auto [known, is_new] = known_labels_.try_emplace(std::string(text));
    if (is_new) known->second = read_label(text, place);
    return known->second;
  }

  bin_label read_label(std::string_view text, const cell_place& place) {
    const auto label = read_bin_label(text, numbers_, place);
    if (!label) {
      refuse("{}: {} is not a bin such as 5, 5-9, <1 or 110+",
             header_.place(place.line, place.column), quote(text));
    }
    if (!std::isnan(label->upper)) result_.tally.labels.insert(*label);
    return *label;
  }

  /// Two columns of edges. An edge that is infinite, or an upper one that is missing, is open.
  bin_label read_edges(std::size_t lower_column, std::size_t upper_column) {
    double lower = numbers_.read(row_[lower_column], {row_.line(), lower_column, field::position});
    if (std::isnan(lower)) lower = read_bin(lower_column).lower;
    double upper = numbers_.read(row_[upper_column], {row_.line(), upper_column, field::upper});
    if (std::isnan(upper)) {
      if (!is_missing(row_[upper_column])) {
        refuse_text(upper_column, "not a number");
      }
      upper = infinity;
    }
    if (upper < lower || (std::isinf(lower) && std::isinf(upper))) {
      refuse_cell(upper_column, fmt::format("a bin cannot run from {} to {}", lower, upper));
    }
    return {lower, upper};
  }

  /// The bin, or else the level in `lower`.
  bin_label read_wide_label(const wide_column& column) {
    if (form_ != table_form::quantiles) {
      return read_label(column.label, {header_.line, column.column, field::upper});
    }
    return {read_level(column.label, numbers_, {header_.line, column.column, field::mass}), 0};
  }

  void read_wide_row() {
    for (std::size_t i = 0; i < wide_labels_.size(); ++i) {
      const std::size_t column = header_.wide[i].column;
      if (form_ == table_form::quantiles) {
        add(std::array{number(column, field::position), wide_labels_[i].lower});
      } else {
        add(wide_labels_[i], amount(column, field::mass));
      }
    }
    ++result_.tally.used;
  }

  void add(const bin_label& bin, double mass) {
    if (std::isnan(bin.upper)) {
      add(std::array{bin.lower, mass});
    } else {
      add(std::array{bin.lower, mass, bin.upper});
    }
  }

  /// Adds an entry to the last run, or to a new one of the same owner if it does not fit its shape.
  template <std::size_t Width>
  [[gnu::always_inline]] void add(const std::array<double, Width>& numbers) {
    run_shape* shape = &result_.runs.back().shape;
    const auto line = static_cast<std::uint32_t>(row_.line());
    if (line != shape->line + shape->size * step_ || (shape->size > 0 && shape->width != Width)) {
      shape = &result_.runs.emplace_back(result_.runs.back()).shape;
      *shape = {.line = line, .step = step_};
    }
    shape->width = Width;
    ++shape->size;
    for (const double number : numbers) result_.numbers.emplace_back(number);
  }

  const table_header& header_;
  table_form form_;
  std::uint8_t step_;
  std::array<std::optional<std::array<double, 2>>, 2> domains_;
  row_reader row_;
  number_reader& numbers_;
  batch& result_;
  std::vector<row_filter> filters_;
  std::vector<std::size_t> filter_columns_;
  std::vector<bin_label> wide_labels_;
  std::unordered_map<std::string, bin_label> known_labels_;
  std::string joined_unit_;
  row_owner last_owner_;
  std::size_t side_ = 0;
};

}  // namespace

// A key is the unit; then, unless they are the defaults, the group and a `key_tail`; and a byte
// that is the side, plus 2 if there is a tail.
struct key_tail {
  double weight;
  std::size_t group_length;
};

void row_owner::append_key(std::string& keys) const {
  keys += unit;
  const bool has_tail = !group.empty() || weight != 1;
  if (has_tail) {
    const key_tail tail{weight, group.size()};
    keys.append(group).append(reinterpret_cast<const char*>(&tail), sizeof tail);
  }
  keys += static_cast<char>(side + (has_tail ? 2 : 0));
}

row_owner row_owner::of_key(std::string_view key) {
  const auto last = static_cast<unsigned char>(key.back());
  key.remove_suffix(1);
  key_tail tail{1, 0};
  if (last >= 2) {
    key.remove_suffix(sizeof tail);
    std::memcpy(&tail, key.data() + key.size(), sizeof tail);
  }
  const std::size_t unit_length = key.size() - tail.group_length;
  return {key.substr(0, unit_length), key.substr(unit_length), tail.weight, last % 2U};
}

void row_tally::merge(const row_tally& later) {
  used += later.used;
  if (missing == 0) first_missing = later.first_missing;
  missing += later.missing;
  filters.resize(std::max(filters.size(), later.filters.size()));
  for (std::size_t i = 0; i < later.filters.size(); ++i) filters[i].merge(later.filters[i]);
  labels.insert(later.labels.begin(), later.labels.end());
}

batch parse_block(const text_block& block, const table_header& header, const input_options& options,
                  decimal_mark mark, bool is_proven) {
  batch result{.mark = mark};
  number_reader numbers(mark, is_proven);
  try {
    block_parser(block, header, options, numbers, result).parse(block.text.size() / 12);
  } catch (const std::invalid_argument&) {
    if (!result.error) result.error = std::current_exception();
  }
  result.evidence = numbers.evidence();
  return result;
}

}  // namespace monge::program
