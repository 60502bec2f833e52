// The measures whose rows hold values: samples and quantile tables.
#include <monge/measure/far_values.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "errors.hpp"
#include "input/measures.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

using sample_laws = std::vector<empirical_measure<double>>;

/// The values of one side of every unit, while they are checked.
class side_values {
 public:
  side_values(gathered_rows& rows, const input_options& options, std::size_t side)
      : rows_(&rows),
        options_(&options),
        side_(side),
        are_samples_(form_of(options) == table_form::samples) {}

  /// Checks the values against the domain or, where none was given, against each other, and takes
  /// their logarithms if that was asked for. Returns them as samples.
  sample_laws screen(std::vector<std::string>& notes) {
    check_range();
    sample_laws laws = screened_laws();
    if (options_->logarithmic) {
      for (unit_rows& unit : rows_->units) {
        for (double& value : unit.sides[side_].positions) value = value > 0 ? std::log(value) : 0;
      }
      in_logarithms_ = true;
      laws = screened_laws();
    }
    notes.insert(notes.end(), notes_.begin(), notes_.end());
    return laws;
  }

 private:
  [[nodiscard]] bool is_weighted(const series& numbers) const {
    return are_samples_ && !numbers.masses.empty();
  }

  void check_range() const {
    const auto domain = domain_of(*options_, side_);
    if (!domain && !options_->logarithmic) return;
    for (const unit_rows& unit : rows_->units) {
      const series& numbers = unit.sides[side_];
      for (std::size_t i = 0; i < numbers.positions.size(); ++i) {
        const double value = numbers.positions[i];
        if (is_weighted(numbers) && numbers.masses[i] == 0) continue;
        if (domain && (value < (*domain)[0] || value > (*domain)[1])) {
          refuse("{} {} is outside the given domain, {} to {}",
                 rows_->place(numbers.lines[i], unit, side_), value, (*domain)[0], (*domain)[1]);
        }
        if (options_->logarithmic && value <= 0) {
          refuse(
              "{} {} has no logarithm; leave out --log, or name the value with --missing or "
              "--replace",
              rows_->place(numbers.lines[i], unit, side_), value);
        }
      }
    }
  }

  [[nodiscard]] empirical_measure<double> law_of(const unit_rows& unit) const {
    const series& numbers = unit.sides[side_];
    if (!is_weighted(numbers)) return empirical_measure<double>(numbers.positions);
    check_total(std::accumulate(numbers.masses.begin(), numbers.masses.end(), 0.0), *rows_, unit,
                side_);

    // Equal values keep their order, so ordering by mass first makes sums round in one way only.
    std::vector<double> values;
    std::vector<double> masses;
    for (const index_t i : sorted_order(std::span(numbers.masses))) {
      values.push_back(numbers.positions[i]);
      masses.push_back(numbers.masses[i]);
    }
    return {values, masses};
  }

  sample_laws screened_laws() {
    sample_laws laws;
    laws.reserve(rows_->units.size());
    for (const unit_rows& unit : rows_->units) laws.push_back(law_of(unit));
    if (domain_of(*options_, side_)) return laws;
    for (auto found = far_values(laws); !found.empty(); found = far_values(laws)) {
      for (const far_value<double>& stray : found) {
        leave_out_or_refuse(stray);
        laws[stray.law] = law_of(rows_->units[stray.law]);
      }
    }
    return laws;
  }

  /// One far covariate says nothing of the map where the data are. Any other far value would move
  /// it.
  void leave_out_or_refuse(const far_value<double>& stray) {
    unit_rows& unit = rows_->units[stray.law];
    series& numbers = unit.sides[side_];
    std::size_t i = 0;
    while (numbers.positions[i] != stray.value || (is_weighted(numbers) && numbers.masses[i] == 0))
      ++i;
    const std::string place = rows_->place(numbers.lines[i], unit, side_);
    const std::string value = in_logarithms_ ? fmt::format("{:.12g}", std::exp(stray.value))
                                             : fmt::format("{}", stray.value);

    // In a table of frequencies, one row may stand for many values.
    const bool is_one =
        !is_weighted(numbers) ||
        numbers.masses[i] <=
            negligible_share * std::accumulate(numbers.masses.begin(), numbers.masses.end(), 0.0);
    if (side_ == 1 || !are_samples_ || stray.count > 1 || !is_one ||
        numbers.positions.size() == 1) {
      refuse(
          "{} {}{} is far from all the other values, and would decide the results. If it is a "
          "code or a slip, leave it out with --missing {}; if it is real, give a --domain {}that "
          "holds it",
          place, value, stray.count > 1 ? fmt::format(", which occurs {} times,", stray.count) : "",
          value, side_ == 1 ? "or --response-domain " : "");
    }
    notes_.push_back(
        fmt::format("At {} left out {}, which is far from all the other values. A --domain that "
                    "holds it keeps it.",
                    place, value));
    const auto index = static_cast<std::ptrdiff_t>(i);
    numbers.positions.erase(numbers.positions.begin() + index);
    numbers.lines.erase(numbers.lines.begin() + index);
    if (is_weighted(numbers)) numbers.masses.erase(numbers.masses.begin() + index);
  }

  gathered_rows* rows_;
  const input_options* options_;
  std::size_t side_;
  bool are_samples_;
  bool in_logarithms_ = false;
  std::vector<std::string> notes_;
};

/// Values that pile up at the top are censored, unless the user says that the domain ends there.
/// At the bottom they are mostly real, like dry days, unless --replace put them there.
void find_censoring(const sample_laws& laws, const variable& side, const input_options& options,
                    data_set& data) {
  for (const int sign : {-1, 1}) {
    const std::optional<double> end = piled_end(laws, sign);
    if (!end) continue;
    const bool was_replaced =
        std::any_of(options.replace.begin(), options.replace.end(), [&](const replacement& each) {
          return (options.logarithmic ? std::log(parse_plain(each.by)) : parse_plain(each.by)) ==
                 *end;
        });
    if (!was_replaced && (sign < 0 || (side.domain && side.domain->upper == *end))) continue;
    double share = 0;  // The largest that a law has at that end.
    for (const auto& law : laws) {
      share = std::max(share,
                       sign < 0 ? cdf(law, *end) : 1 - cdf(law, std::nextafter(*end, -infinity)));
    }
    // Where a unit has little else, the value is an outcome, like a perfect score.
    if (share <= negligible_share || share > 0.9) continue;
    interval<double>& known = data.known_levels;
    if (sign < 0) known.lower = std::max(known.lower, share);
    if (sign > 0) known.upper = std::min(known.upper, 1 - share);
    data.notes.push_back(fmt::format(
        "Up to {:.3g}% of a unit's {} is {:.12g}, which was taken to stand for that or {}{}.",
        100 * share, side.name, options.logarithmic ? std::exp(*end) : *end,
        sign < 0 ? "less" : "more",
        was_replaced ? "" : " (a --domain that ends there says that it is exact)"));
  }
}

piecewise_measure<double> join_quantiles(const gathered_rows& rows, const unit_rows& unit,
                                         std::size_t side) {
  const series& numbers = unit.sides[side];
  std::vector<double> levels;
  std::vector<double> values;
  std::size_t previous_line = 0;
  for (const index_t i : sorted_order(std::span(numbers.masses))) {
    const double level = numbers.masses[i];
    const double value = numbers.positions[i];
    const auto place = [&] { return rows.place(numbers.lines[i], unit, side); };
    if (!(level >= 0 && level <= 1)) {
      refuse("{} the level {} is outside 0 to 1; write a percentage with its sign, as in 25%",
             place(), level);
    }
    if (!levels.empty() && level == levels.back()) {
      refuse("{} the level {} is a duplicate of the one at {}", place(), level,
             rows.place(previous_line));
    }
    // Equal quantiles that were computed may differ in their last digits.
    if (!values.empty() && value < values.back() - 1e-12 * std::abs(value)) {
      refuse("{} the quantile falls from level {} to level {}", place(), levels.back(), level);
    }
    levels.push_back(level);
    values.push_back(values.empty() ? value : std::max(value, values.back()));
    previous_line = numbers.lines[i];
  }
  return quantile_table(levels, values);
}

}  // namespace

void check_total(double total, const gathered_rows& rows, const unit_rows& unit, std::size_t side) {
  if (total > 0 && std::isfinite(total)) return;
  refuse("{} the masses {}", rows.place(unit.sides[side].lines[0], unit, side),
         total == 0 ? "are all zero" : "are too large to add up");
}

void build_samples(gathered_rows& rows, const input_options& options, data_set& data) {
  for (std::size_t side = 0; side < rows.sides; ++side) {
    variable& result = side == 0 ? data.before : data.after;
    sample_laws laws = side_values(rows, options, side).screen(data.notes);
    for (unit_rows& unit : rows.units) unit.sides[side] = {};
    if (rows.sides == 2) find_censoring(laws, result, options, data);
    result.measures = std::move(laws);
  }
}

void build_quantile_tables(gathered_rows& rows, const input_options& options, data_set& data) {
  bool lacks_tails = false;
  data.after.measures = std::vector<piecewise_measure<double>>();
  for (std::size_t side = 0; side < rows.sides; ++side) {
    side_values(rows, options, side).screen(data.notes);
    std::vector<piecewise_measure<double>> laws;
    for (unit_rows& unit : rows.units) {
      laws.push_back(join_quantiles(rows, unit, side));
      const std::vector<double>& levels = unit.sides[side].masses;
      const auto [lowest, highest] = std::minmax_element(levels.begin(), levels.end());
      lacks_tails = lacks_tails || *lowest > 0 || *highest < 1;
      unit.sides[side] = {};
    }
    (side == 0 ? data.before : data.after).measures = std::move(laws);
  }
  if (!lacks_tails) return;
  data.notes.emplace_back(
      "The levels do not reach from 0 to 1; the mass beyond the outermost quantiles lies on them.");
}

}  // namespace monge::program
