#include "input/time_labels.hpp"

#include <monge/core/random.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "input/numbers.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

/// A label's number or month, or the middle month of its season. NaN for any other.
double time_of(std::string_view text) {
  const std::string name = fold(text);
  constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  for (std::size_t m = 0; m < months.size(); ++m) {
    if (name.size() >= 3 && months.at(m).starts_with(name)) return static_cast<double>(m + 1);
  }
  // The halves keep a season apart from its middle month.
  if (is_one_of(name, {"djf", "winter"})) return 1.5;
  if (is_one_of(name, {"mam", "spring"})) return 4.5;
  if (is_one_of(name, {"jja", "summer"})) return 7.5;
  if (is_one_of(name, {"son", "autumn", "fall"})) return 10.5;
  return parse_any(name);
}

}  // namespace

std::string label_key(std::string_view text) {
  const double time = time_of(text);
  return std::isnan(time) ? fold(text) : fmt::to_string(time);
}

table_column season_column(const table_header& header, const std::string& name) {
  table_column column = header.find(name);
  if (column.part == date_part::month) column.part = date_part::month_of_year;
  return column;
}

index_t time_labels::read(table& rows, table_column column) {
  const std::string_view text = rows.text(column);
  if (const auto known = by_text_.find(text); known != by_text_.end()) return known->second;
  if (rows.is_missing(column)) {
    rows.refuse_cell(column, "the label is missing; if cells were merged, repeat it on each row");
  }
  const auto [entry, is_new] = by_key_.try_emplace(label_key(text), std::ssize(names_));
  if (is_new) names_.push_back(clean(text));
  return by_text_[std::string(text)] = entry->second;
}

std::vector<index_t> time_labels::places() const {
  std::vector<double> times;
  for (const std::string& name : names_) times.push_back(time_of(name));
  const bool by_time = are_ordered();
  std::vector<index_t> order = detail::identity_order(std::ssize(names_));
  std::stable_sort(order.begin(), order.end(), [&](index_t a, index_t b) {
    return by_time ? times[a] < times[b] : natural_less(names_[a], names_[b]);
  });
  std::vector<index_t> result(order.size());
  for (index_t place = 0; place < std::ssize(order); ++place) result[order[place]] = place;
  return result;
}

std::vector<std::string> time_labels::names() const {
  std::vector<std::string> result(names_.size());
  const std::vector<index_t> place = places();
  for (std::size_t i = 0; i < names_.size(); ++i) result[place[i]] = names_[i];
  return result;
}

bool time_labels::are_ordered() const {
  return std::none_of(names_.begin(), names_.end(),
                      [](const std::string& name) { return std::isnan(time_of(name)); });
}

}  // namespace monge::program
