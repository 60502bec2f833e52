#include "input/wide.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "errors.hpp"
#include "input/labels.hpp"
#include "input/numbers.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

using column_list = std::vector<wide_column>;

/// Columns by the words that stand before their numbers.
using column_families = std::map<std::string, column_list>;

double level_of(std::string_view label) {
  return has_digit(label) ? parse_any(label) : named_level(label);
}

/// Reads p5, ..., p95 as percentages and q1, q2, q3 as quartiles, and leaves q0.05, ..., q0.95.
void rewrite_levels(column_list& columns, std::span<const std::string> names) {
  bool are_quartiles = true;
  bool are_percentages = false;
  for (const wide_column& each : columns) {
    if (!is_digit(each.label.back())) continue;
    are_quartiles = are_quartiles && is_one_of(fold(names[each.index]), {"q1", "q2", "q3"});
    are_percentages = are_percentages || level_of(each.label) > 10;
  }
  for (wide_column& each : columns) {
    if (!is_digit(each.label.back())) continue;
    if (are_quartiles) each.label = std::to_string(25 * (each.label[0] - '0'));
    if (are_quartiles || are_percentages) each.label += '%';
  }
}

/// The margins of error that stand beside a survey's counts are no bins.
bool is_side_note(std::string_view name) {
  return name.find("margin of error") != std::string::npos || name.starts_with("annotation");
}

void add_level(column_families& families, std::size_t index, const std::string& name) {
  const std::size_t start = has_digit(name) ? name.find_first_of("0123456789") : 0;
  if (std::isfinite(level_of(name.substr(start)))) {
    families[name.substr(0, start)].push_back({index, name.substr(start)});
  }
}

void add_bin(column_families& families, std::size_t index, const std::string& name) {
  if (is_side_note(name)) return;
  std::size_t start = 0;
  std::optional<bin_label> label = read_bin_label(name);
  if (!label && has_digit(name) && is_letter(name.front())) {  // As in pop2020_0_4.
    start = std::min(name.find_first_not_of("0123456789", name.find_first_of("0123456789")),
                     name.size());
    start += start < name.size() && name[start] == '-' ? 1 : 0;
    label = read_bin_label(name.substr(start));
  }
  if (label) families[name.substr(0, start) + label->prefix].push_back({index, name.substr(start)});
}

column_families find_families(std::span<const std::string> names, wide_columns kind) {
  column_families families;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() || !is_utf8(names[i])) continue;
    (kind == wide_columns::levels ? add_level : add_bin)(families, i, fold(names[i]));
  }
  return families;
}

/// R turns 20-39 into X20.39 or age.20.39. Those are ranges if one begins where another ends.
void undo_dots(const table_header& header, column_list& columns) {
  std::set<double> starts;
  std::vector<std::pair<wide_column*, double>> dotted;  // With the number after the dot.
  for (wide_column& each : columns) {
    const std::size_t start = std::min(each.label.find_first_of("0123456789"), each.label.size());
    const std::string numbers =
        each.label.substr(start, each.label.find_last_of("0123456789") + 1 - start);
    const std::size_t dot = numbers.find('.');
    const double lower = parse_plain(numbers.substr(0, dot));
    starts.insert(std::isnan(lower) ? -1 : lower);
    if (dot == std::string::npos || is_ambiguous(numbers)) continue;
    const double upper = parse_plain(numbers.substr(dot + 1));
    if (!(upper > lower) || numbers[dot + 1] == '0') return;  // They are decimals.
    dotted.emplace_back(&each, upper);
  }
  const auto meeting = std::count_if(dotted.begin(), dotted.end(), [&](const auto& each) {
    return starts.contains(each.second) || starts.contains(each.second + 1);
  });
  const bool are_ranges = meeting > 0 && meeting + 1 >= std::ssize(dotted);
  for (const auto& [each, upper] : dotted) {
    std::string& label = each->label;
    const std::size_t start = label.find_first_of("0123456789");
    if (start == 0) continue;  // R leaves no name that starts with a digit.
    if (are_ranges) {
      label[label.find('.', start)] = '-';
    } else if (label[start - 1] == '.' || header.names[each->index].starts_with('X')) {
      refuse(
          "{}: the name is ambiguous, as R writes both 5-9 and 5.9 as X5.9; read the table into R "
          "with check.names = FALSE",
          header.place(header.line, each->index));
    }
  }
}

/// V2, V3, V4 and B19001e1, B19001e2 count the columns, and say nothing of their bins.
void check_not_codes(const table_header& header, const std::string& prefix,
                     const column_list& columns) {
  const double first = read_bin_label(columns[0].label).value_or(bin_label{}).lower;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bin_label label = read_bin_label(columns[i].label).value_or(bin_label{});
    if (!std::isnan(label.upper) || label.lower != first + static_cast<double>(i)) return;
  }
  const bool names_columns =
      is_one_of(trim(prefix), {"v", "var", "col", "column", "field", "unnamed", "bin"});
  if (prefix.empty() || !(names_columns || has_digit(prefix) || first == 1 || first >= 1000))
    return;
  refuse("{}: the names look like codes that count the columns; give each its bin with --replace",
         header.place(header.line, columns[0].index));
}

column_families::const_iterator largest_family(const column_families& families, wide_columns kind) {
  // Words such as min and max go with the levels of any family.
  const auto size = [&](const auto& family) {
    const bool is_prefixed = kind == wide_columns::levels && !family.first.empty();
    return std::pair(is_prefixed && family.second.size() >= 2, family.second.size());
  };
  return std::max_element(families.begin(), families.end(),
                          [&](const auto& a, const auto& b) { return size(a) < size(b); });
}

}  // namespace

column_list find_wide_columns(std::span<const std::string> names, wide_columns kind) {
  const column_families families = find_families(names, kind);
  if (families.empty()) return {};
  const auto largest = largest_family(families, kind);
  column_list columns = largest->second;
  if (const auto plain = families.find(""); plain != families.end() && plain != largest) {
    columns.insert(columns.end(), plain->second.begin(), plain->second.end());
    std::sort(columns.begin(), columns.end(), [](auto& a, auto& b) { return a.index < b.index; });
  }
  if (kind == wide_columns::levels) rewrite_levels(columns, names);
  return columns;
}

column_list take_wide_columns(const table_header& header, std::vector<std::string>& names,
                              wide_columns kind) {
  column_list columns = find_wide_columns(names, kind);
  if (columns.empty())
    refuse("{}, line {}: no column is left for --wide", header.file, header.line);
  const column_families families = find_families(names, kind);
  const auto largest = largest_family(families, kind);
  for (const auto& [prefix, family] : families) {
    if (prefix.empty() || prefix == largest->first || family.size() < largest->second.size())
      continue;
    refuse("{}: this starts a second set of --wide columns, beside that of {}; keep only one",
           header.place(header.line, family[0].index), quote(names[largest->second[0].index]));
  }
  if (kind != wide_columns::levels) {
    undo_dots(header, columns);
    check_not_codes(header, largest->first, columns);
  }
  for (const wide_column& used : columns) names[used.index].clear();

  // Leaving out a bin whose name is mistyped, or was turned into a date, would lose its mass.
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = fold(names[i]);
    const bool is_among = i + 1 >= columns.front().index && i <= columns.back().index + 1;
    if (!has_digit(name) || !(is_among || is_digit(name.front()))) continue;
    if (is_side_note(name)) continue;
    refuse(
        "{}: this looks like one of the --wide columns, but is not named as they are; rename it "
        "with --replace, without digits if it is not one of them{}",
        header.place(header.line, i), encoding_hint(names[i]));
  }
  return columns;
}

}  // namespace monge::program
