// The measures whose rows hold bins: histograms and life tables.
#include <monge/measure/life_table.hpp>
#include <monge/measure/smooth_histogram.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "errors.hpp"
#include "input/bins.hpp"
#include "input/measures.hpp"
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

/// The shares of the laws that lie in their open bins at one end.
class open_shares {
 public:
  /// A bin that is not said to be open may be just the last of a row of equal ones.
  void add(double share, double neighbor_share, bool is_said_open) {
    largest_ = std::max(largest_, share);
    excess_ += share - 1.25 * neighbor_share;
    is_said_open_ = is_said_open_ || is_said_open;
  }

  /// The largest share, if the bin is open or mass piles up in it, and if it is not negligible.
  [[nodiscard]] double censored() const {
    return largest_ > negligible_share && (is_said_open_ || excess_ > 0) ? largest_ : 0;
  }

 private:
  double largest_ = 0;
  double excess_ = 0;
  bool is_said_open_ = false;
};

class histogram_builder {
 public:
  histogram_builder(gathered_rows& rows, const input_options& options)
      : rows_(&rows), options_(&options), arranger_(rows, options) {}

  /// `domain` is that of the data set, in logarithms if the measure is.
  piecewise_measure<double> build(const unit_rows& unit, std::size_t side,
                                  const std::optional<interval<double>>& domain) {
    std::vector<bin> bins = arranger_.arrange(unit, side);
    const auto ends = domain ? std::array{domain->lower, domain->upper} : options_->open_ends;
    if (form_of(*options_, side) == table_form::rates) {
      bins = deaths_from_rates(bins, unit, side, domain);
    } else {
      if (options_->logarithmic) take_logarithms(bins, unit, side);
      close_open_ends(bins, ends);
    }

    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<double> masses;
    for (const bin& each : bins) {
      if (domain && each.mass > 0 && (each.lower < domain->lower || each.upper > domain->upper)) {
        const auto given = domain_of(*options_, side).value_or(std::array{0.0, 0.0});
        refuse("{} the bin has mass outside the given domain, {} to {}",
               rows_->place(each.line, unit, side), given[0], given[1]);
      }
      if (!std::isfinite(each.upper - each.lower))
        refuse("{} the bin is too wide", rows_->place(each.line, unit, side));
      lower.push_back(each.lower);
      upper.push_back(each.upper);
      masses.push_back(each.mass);
    }
    check_total(total_mass(bins), *rows_, unit, side);
    return options_->smooth ? refine(smooth_histogram<double>(lower, upper, masses))
                            : histogram(lower, upper, masses);
  }

  void finish(data_set& data) const {
    arranger_.add_notes(data.notes);
    if (cut_life_tables_ > 0) {
      data.notes.push_back(
          fmt::format("Rates are missing at the oldest ages of {}; the few survivors die at the "
                      "first of those ages.",
                      count_of(cut_life_tables_, "life table")));
    }
    if (rows_->sides == 2) data.known_levels = {below_.censored(), 1 - above_.censored()};
    for (const auto& [which, share] :
         {std::pair{"first", below_.censored()}, {"last", above_.censored()}}) {
      if (share == 0) continue;
      data.notes.push_back(
          fmt::format("Up to {:.3g}% of a distribution lies in its open {} bin, where its values "
                      "are not known.",
                      100 * share, which));
    }
  }

 private:
  static double total_mass(const std::vector<bin>& bins) {
    double total = 0;
    for (const bin& each : bins) total += each.mass;
    return total;
  }

  /// A bin from zero becomes open below.
  void take_logarithms(std::vector<bin>& bins, const unit_rows& unit, std::size_t side) const {
    while (bins.size() > 1 && bins[0].upper <= 0 && bins[0].mass == 0) bins.erase(bins.begin());
    if (bins[0].upper <= 0 || (bins[0].lower < 0 && std::isfinite(bins[0].lower))) {
      refuse("{} the bin holds values that have no logarithm; leave out --log",
             rows_->place(bins[0].line, unit, side));
    }
    for (bin& each : bins) {
      each.lower = std::log(std::max(each.lower, 0.0));
      each.upper = std::log(each.upper);
    }
  }

  void close_open_ends(std::vector<bin>& bins, const bin_arranger::ends& ends) {
    const bin first = bins.front();
    const bin last = bins.back();
    const bin& second = bins[std::min<std::size_t>(1, bins.size() - 1)];
    const double total = total_mass(bins);
    arranger_.close(bins, ends, !options_->logarithmic);
    // Where zero closes a first bin about as near as other bins end, as it does <1, nothing is
    // lost.
    const bool is_bounded = !options_->logarithmic && first.upper > 0 &&
                            first.upper <= 2 * (second.upper - second.lower);
    if (std::isinf(first.lower) && !is_bounded) below_.add(first.mass / total, 0, true);
    if (!std::isfinite(last.upper)) {
      above_.add(last.mass / total, bins.size() > 1 ? bins[bins.size() - 2].mass / total : 0,
                 std::isinf(last.upper));
    }
  }

  std::vector<bin> deaths_from_rates(const std::vector<bin>& bins, const unit_rows& unit,
                                     std::size_t side,
                                     const std::optional<interval<double>>& domain) {
    std::vector<double> ages;
    std::vector<double> rates;
    for (std::size_t i = 0; i < bins.size(); ++i) {
      if (i > 0 && bins[i - 1].upper < bins[i].lower) {
        refuse("{} there is no rate for the ages from {} to {}",
               rows_->place(bins[i].line, unit, side), bins[i - 1].upper, bins[i].lower);
      }
      ages.push_back(std::isinf(bins[i].lower) ? 0 : bins[i].lower);
      rates.push_back(bins[i].mass / options_->rates_per);
    }
    if (!std::isnan(bins.back().upper)) ages.push_back(bins.back().upper);
    if (std::any_of(rates.begin(), rates.end(), [](double m) { return std::isnan(m); }))
      ++cut_life_tables_;

    std::vector<bin> deaths;
    try {
      const auto law =
          life_table(ages, rates, {.top = domain ? std::optional(domain->upper) : std::nullopt});
      for (index_t i = 0; i < law.size(); ++i) {
        deaths.push_back({law.lower(i), law.upper(i),
                          law.level(i) - (i == 0 ? 0 : law.level(i - 1)), bins[0].line});
      }
    } catch (const std::invalid_argument& error) {
      refuse_rates(error.what(), bins, unit, side);
    }
    return deaths;
  }

  /// Gives the library's reason, at the line of the age that it names.
  [[noreturn]] void refuse_rates(std::string_view reason, const std::vector<bin>& bins,
                                 const unit_rows& unit, std::size_t side) const {
    reason.remove_prefix(reason.find(": ") + 2);
    const std::string_view rest = reason.substr(
        std::min(reason.find_first_of("0123456789", reason.find("age")), reason.size()));
    const double age = parse_plain(rest.substr(0, rest.find_first_of(" ,;")));
    const auto named = std::find_if(bins.begin(), bins.end() - 1,
                                    [&](const bin& each) { return each.upper > age; });
    refuse("{} {}{}", rows_->place(named->line, unit, side), reason,
           reason.ends_with("100,000") ? "; say which with --rates-per" : "");
  }

  gathered_rows* rows_;
  const input_options* options_;
  bin_arranger arranger_;
  open_shares below_;
  open_shares above_;
  std::size_t cut_life_tables_ = 0;
};

}  // namespace

void build_histograms(gathered_rows& rows, const input_options& options, data_set& data) {
  histogram_builder builder(rows, options);
  std::array<std::vector<piecewise_measure<double>>, 2> laws;
  for (unit_rows& unit : rows.units) {
    for (std::size_t side = 0; side < rows.sides; ++side) {
      laws[side].push_back(
          builder.build(unit, side, (side == 0 ? data.before : data.after).domain));
      unit.sides[side] = {};
    }
  }
  data.before.measures = std::move(laws[0]);
  data.after.measures = std::move(laws[1]);
  builder.finish(data);
}

}  // namespace monge::program
