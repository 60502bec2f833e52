#include "input/measures.hpp"

#include <monge/measure/smooth_histogram.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "errors.hpp"
#include "input/life_table.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

/// The smooth law, exact at 16 even steps in each bin and uniform between them. Every command then
/// works on one kind of measure, whose integrals have closed forms.
piecewise_measure<double> refine(const smooth_histogram<double>& smooth) {
  constexpr int steps = 16;
  const piecewise_measure<double>& bins = smooth.bins();
  std::vector<piecewise_measure<double>::piece> pieces;
  double start = 0;
  for (index_t i = 0; i < bins.size(); start = bins.level(i++)) {
    double lower = bins.lower(i);
    double level = start;
    for (int step = 1; step < steps && bins.lower(i) < bins.upper(i); ++step) {
      const double t = static_cast<double>(step) / steps;
      const double upper = std::lerp(bins.lower(i), bins.upper(i), t);
      level = std::clamp(std::lerp(start, bins.level(i), smooth.share(i, t)), level, bins.level(i));
      pieces.push_back({std::exchange(lower, upper), upper, level});
    }
    pieces.push_back({lower, bins.upper(i), bins.level(i)});
  }
  return piecewise_measure<double>(std::move(pieces));
}

vector<double> column_of(const entry_store::series& written, double entry::*member) {
  vector<double> numbers(static_cast<index_t>(written.size()));
  written.for_each(
      [&, next = numbers.data()](const entry& each) mutable { *next++ = each.*member; });
  return numbers;
}

}  // namespace

measure_builder::measure_builder(const gathered_rows& rows, const input_options& options)
    : rows_(&rows),
      options_(&options),
      arranger_(options.bins.size() == 2,
                options.bins.size() == 2 ? 0 : label_overhang(rows.tally.labels)) {
  for (std::size_t side = 0; side < 2 && !options.pair.empty(); ++side) {
    side_names_[side] = clean(options.pair[0] + " " + options.pair[1 + side]);
  }
}

distribution_name measure_builder::name_of(const unit_rows& unit, std::size_t side) const {
  return {rows_, &unit, &side_names_[side]};
}

void measure_builder::check_total(double total, const unit_rows& unit, std::size_t side) const {
  if (total > 0 && std::isfinite(total)) return;
  refuse("{} the masses {}", name_of(unit, side).at(unit.first_line[side]),
         total == 0 ? "are all zero" : "are too large to add up");
}

empirical_measure<double> measure_builder::samples(const entry_store::series& written,
                                                   const unit_rows& unit, std::size_t side) const {
  if (written.size() == 0) {
    refuse("{} every value is missing", name_of(unit, side).at(unit.first_line[side]));
  }
  vector<double> values = column_of(written, &entry::lower);
  if (options_->mass.empty()) return empirical_measure<double>(std::move(values));
  const vector<double> masses = column_of(written, &entry::mass);
  check_total(masses.sum(), unit, side);

  // Equal values keep their order, so ordering by mass first makes sums round in one way only.
  const std::vector<index_t> order = sorted_order(std::span(masses.data(), written.size()));
  std::vector<double> by_mass(order.size());
  std::vector<double> rising(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    by_mass[i] = values[order[i]];
    rising[i] = masses[order[i]];
  }
  return {by_mass, rising};
}

piecewise_measure<double> measure_builder::piecewise(const entry_store::series& written,
                                                     const unit_rows& unit, std::size_t side) {
  return form_of(*options_) == table_form::quantiles ? from_quantiles(written, unit, side)
                                                     : from_bins(written, unit, side);
}

piecewise_measure<double> measure_builder::from_bins(const entry_store::series& written,
                                                     const unit_rows& unit, std::size_t side) {
  const distribution_name name = name_of(unit, side);
  const auto domain = domain_of(*options_, side);
  std::vector<bin> bins =
      arranger_.arrange(written.entries(), name, domain ? domain : options_->open_ends);
  if (form_of(*options_) == table_form::rates && rates_to_deaths(bins, name)) ++closed_life_tables_;

  std::vector<double> lower(bins.size());
  std::vector<double> upper(bins.size());
  std::vector<double> masses(bins.size());
  double total = 0;
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const bin& each = bins[i];
    if (domain && each.mass > 0 && (each.lower < (*domain)[0] || each.upper > (*domain)[1])) {
      refuse("{} the bin from {} to {} has mass outside the given domain, {} to {}",
             name.at(each.line), each.lower, each.upper, (*domain)[0], (*domain)[1]);
    }
    if (!std::isfinite(each.upper - each.lower))
      refuse("{} the bin is too wide", name.at(each.line));
    lower[i] = each.lower;
    upper[i] = each.upper;
    masses[i] = each.mass;
    total += each.mass;
  }
  check_total(total, unit, side);
  return options_->smooth ? refine(smooth_histogram<double>(lower, upper, masses))
                          : histogram(lower, upper, masses);
}

piecewise_measure<double> measure_builder::from_quantiles(const entry_store::series& written,
                                                          const unit_rows& unit, std::size_t side) {
  const distribution_name name = name_of(unit, side);
  const auto domain = domain_of(*options_, side);
  std::vector<double> levels;
  std::vector<double> values;
  std::size_t previous_line = 0;
  std::vector<entry> rows = written.entries();
  std::ranges::sort(rows, {}, [](const entry& row) { return std::pair(row.mass, row.line); });
  for (const auto& [value, no_upper, level, line] : rows) {
    if (!(level >= 0 && level <= 1)) {
      refuse("{} the level {} is outside 0 to 1; write a percentage with its sign, as in 25%",
             name.at(line), level);
    }
    if (!levels.empty() && level == levels.back()) {
      refuse("{} the level {} is a duplicate of the one at {}", name.at(line), level,
             rows_->place(previous_line));
    }
    if (!values.empty() && value < values.back()) {
      refuse("{} the quantile falls from {} at level {} to {} at level {}", name.at(line),
             values.back(), levels.back(), value, level);
    }
    if (domain && (value < (*domain)[0] || value > (*domain)[1])) {
      refuse("{} {} is outside the given domain, {} to {}", name.at(line), value, (*domain)[0],
             (*domain)[1]);
    }
    levels.push_back(level);
    values.push_back(value);
    previous_line = line;
  }
  lacks_tails_ = lacks_tails_ || levels.front() > 0 || levels.back() < 1;
  return quantile_table(levels, values);
}

void measure_builder::add_notes(std::vector<std::string>& notes) const {
  arranger_.add_notes(notes);
  if (closed_life_tables_ > 0) {
    notes.push_back(
        fmt::format("Rates are missing at the oldest ages of {}; the last age with a "
                    "rate takes the survivors.",
                    count_of(closed_life_tables_, "life table")));
  }
  if (lacks_tails_) {
    notes.emplace_back(
        "The levels do not reach from 0 to 1; the mass beyond the outermost "
        "quantiles lies on them.");
  }
}

}  // namespace monge::program
