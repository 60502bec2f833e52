#include "input/timeline.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <map>
#include <optional>

#include "errors.hpp"
#include "input/numbers.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

namespace calendar = std::chrono;

constexpr int last_day = 31;

/// One time, as the start of a timeline, and the law that has it.
struct dated_law {
  timeline time;
  index_t law;
};

calendar::year_month_day date_of(double days) {
  return calendar::sys_days(calendar::days(static_cast<int>(days)));
}

std::optional<timeline> read_date(const std::string& text, const std::string& format) {
  std::tm parts{};
  parts.tm_mday = 1;
  const char* const rest = strptime(text.c_str(), format.c_str(), &parts);
  const calendar::year_month_day date =
      calendar::year(1900 + parts.tm_year) / (parts.tm_mon + 1) / parts.tm_mday;
  const bool is_whole = rest != nullptr && is_one_of(rest, {"", " 00:00:00", "T00:00:00"});
  if (!is_whole || !date.ok() || date.year() < calendar::year(1000)) return std::nullopt;
  return timeline{time_kind::day,
                  static_cast<double>(calendar::sys_days(date).time_since_epoch().count())};
}

/// A year of four digits, and then a month, a quarter or a last year.
std::optional<timeline> read_year_and_part(const std::string& text) {
  const std::size_t part_at = text.find_first_of("0123456789", 4);
  if (part_at == std::string::npos || text.size() > part_at + 4) return std::nullopt;
  const double year = parse_plain(text.substr(0, 4));
  const double part = parse_plain(text.substr(part_at));
  if (!(year >= 1000) || year != std::floor(year) || part != std::floor(part)) return std::nullopt;
  const std::string mark = fold(text.substr(4, part_at - 4));
  if (is_one_of(mark, {"q", "-q", "/q"}) && part >= 1 && part <= 4)
    return timeline{time_kind::quarter, 4 * year + part - 1};
  if (is_one_of(mark, {"-", "/", "m", "-m", ""}) && part >= 1 && part <= 12)
    return timeline{time_kind::month, 12 * year + part - 1};
  if (is_one_of(mark, {"-", "–", "/"}) && part > year)
    return timeline{time_kind::span, year, 1, static_cast<int>(part - year)};
  return std::nullopt;
}

/// `numbers_are_months` reads 202012 as December 2020.
std::optional<timeline> read_time(const std::string& text, const input_options& options,
                                  bool numbers_are_months) {
  if (const auto date = read_date(text, options.date_format)) return date;
  const double number = parse_any(text);
  if (std::isfinite(number) && !numbers_are_months) return timeline{time_kind::number, number};
  return read_year_and_part(text);
}

/// Dates that all fall on one day of the month, or all on its last, become months.
void count_months(std::vector<dated_law>& laws) {
  const auto day = [](const dated_law& each) {
    return static_cast<int>(unsigned{date_of(each.time.first).day()});
  };
  const bool end_months = std::all_of(laws.begin(), laws.end(), [](const dated_law& each) {
    return date_of(each.time.first + 1).day() == calendar::day(1);
  });
  const int shared = end_months ? last_day : day(laws[0]);
  if (!end_months && std::any_of(laws.begin(), laws.end(),
                                 [&](const dated_law& each) { return day(each) != shared; }))
    return;
  for (dated_law& each : laws) {
    const calendar::year_month_day date = date_of(each.time.first);
    each.time = {.kind = time_kind::month,
                 .first = 12.0 * int{date.year()} + unsigned{date.month()} - 1,
                 .day_of_month = shared};
  }
}

time_series arrange_in_time(const std::string& name, std::vector<dated_law> laws,
                            const data_set& data) {
  const auto at = [&](std::size_t k) -> const unit_time& { return data.times[laws[k].law]; };
  const auto refuse_at = [&](std::size_t k, std::size_t other, std::string_view fault) {
    refuse("{}: in {}, the times {} and {} {}", at(k).place, quote(name), quote(at(other).text),
           quote(at(k).text), fault);
  };
  for (std::size_t k = 1; k < laws.size(); ++k) {
    if (laws[k].time.kind != laws[0].time.kind) refuse_at(k, 0, "are of different kinds");
  }
  if (laws[0].time.kind == time_kind::day) count_months(laws);
  std::stable_sort(laws.begin(), laws.end(), [](const dated_law& a, const dated_law& b) {
    return a.time.first < b.time.first;
  });

  time_series series{name, {}, laws[0].time};
  std::vector<double> strides;
  for (std::size_t k = 0; k < laws.size(); ++k) {
    series.laws.push_back(laws[k].law);
    if (k == 0) continue;
    strides.push_back(laws[k].time.first - laws[k - 1].time.first);
    if (strides.back() == 0) refuse_at(k, k - 1, "are the same time, repeated");
  }
  if (strides.empty()) return series;

  std::vector<double> sorted = strides;
  std::sort(sorted.begin(), sorted.end());
  const double usual = series.times.stride = sorted[(sorted.size() - 1) / 2];
  // Months that are written as years to two decimals lie 0.08 or 0.09 apart.
  const double slack = usual < 1 ? 0.15 : 1e-6;
  for (std::size_t k = 1; k < laws.size(); ++k) {
    const double steps = strides[k - 1] / usual;
    if (std::abs(steps - 1) <= slack) continue;
    refuse_at(k, k - 1,
              steps > 1.5 && std::abs(steps - std::round(steps)) <= slack
                  ? fmt::format("have a gap between them: there are no data for {}. A series must "
                                "have every time; fill the gap, leave out one side of it, or "
                                "number the times in a column of their own",
                                series.times.label(static_cast<index_t>(k)))
                  : "are not as far apart as the others; a series must be evenly spaced");
  }
  series.times.stride = (laws.back().time.first - series.times.first) / double(strides.size());
  return series;
}

}  // namespace

std::string timeline::label(index_t step) const {
  const double count = first + stride * static_cast<double>(step);
  if (kind == time_kind::number)
    return fmt::format("{:.15g}", std::abs(count) < 1e-9 * stride ? 0 : count);
  const auto whole = std::llround(count);
  if (kind == time_kind::span) return fmt::format("{}-{}", whole, whole + span_years);
  if (kind == time_kind::quarter) return fmt::format("{}-Q{}", whole / 4, whole % 4 + 1);
  if (kind == time_kind::day) {
    const calendar::year_month_day date = date_of(count);
    return fmt::format("{}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                       unsigned{date.day()});
  }
  std::string month = fmt::format("{}-{:02}", whole / 12, whole % 12 + 1);
  if (day_of_month == 0) return month;
  const calendar::day end = (calendar::year(static_cast<int>(whole / 12)) /
                             static_cast<int>(whole % 12 + 1) / calendar::last)
                                .day();
  return fmt::format("{}-{:02}", month, std::min(day_of_month, static_cast<int>(unsigned{end})));
}

double timeline::position(index_t step) const {
  const double count = first + stride * static_cast<double>(step);
  if (kind == time_kind::day) return 1970 + count / 365.2425;
  return count / (kind == time_kind::quarter ? 4 : kind == time_kind::month ? 12 : 1);
}

std::vector<time_series> split_into_series(const data_set& data, const input_options& options) {
  const bool numbers_are_months =
      std::all_of(data.times.begin(), data.times.end(), [](const unit_time& time) {
        return time.text.size() == 6 && std::all_of(time.text.begin(), time.text.end(), is_digit) &&
               is_one_of(time.text.substr(0, 2), {"18", "19", "20"}) &&
               read_year_and_part(time.text);
      });
  std::map<std::string, std::vector<dated_law>> by_name;
  for (index_t law = 0; law < std::ssize(data.times); ++law) {
    const unit_time& time = data.times[law];
    const std::optional<timeline> read = read_time(time.text, options, numbers_are_months);
    if (!read) {
      refuse(
          "{}: {} is not a time such as 7, 1990, 1990-1994, 1990-Q2, 1990-06 or "
          "1990-06-30; give a date's form with --date-format, or rewrite it with --replace",
          time.place, quote(time.text));
    }
    by_name[data.units[law]].push_back({*read, law});
  }
  std::vector<time_series> all;
  all.reserve(by_name.size());
  for (auto& [name, laws] : by_name) all.push_back(arrange_in_time(name, std::move(laws), data));
  std::sort(all.begin(), all.end(), [](const time_series& a, const time_series& b) {
    return natural_less(a.name, b.name);
  });
  return all;
}

}  // namespace monge::program
