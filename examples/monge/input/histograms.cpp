// The measures whose rows hold bins: histograms and life tables.
#include <monge/measure/censoring.hpp>
#include <monge/measure/life_table.hpp>
#include <monge/measure/smooth_histogram.hpp>

#include <fmt/ranges.h>

#include "input/bins.hpp"

namespace monge::program {
namespace {

class histogram_builder {
 public:
  histogram_builder(gathered_rows& rows, const input_options& options)
      : rows_(rows), options_(options), arranger_(rows, options), open_(!options.logarithmic) {}

  void add(series law, const side& read, variable& result) {
    const bool are_rates = read.form == table_form::rates;
    arranger_.arrange(law, are_rates);
    if (are_rates) turn_rates_into_deaths(law, result.domain);
    if (options_.logarithmic) take_logarithms(law);

    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<double> masses;
    for (const bin& each : law.bins) {
      lower.push_back(each.lower);
      upper.push_back(each.upper);
      masses.push_back(each.mass);
    }
    const auto at = [&](std::size_t i) { return rows_.place(law.bins[i].line, law); };
    std::optional<interval<double>> ends = result.domain;
    if (const auto& given = options_.open_ends; given && !ends) ends = {(*given)[0], (*given)[1]};
    if (!open_.close(lower, upper, masses, ends)) {
      refuse("{} the bin is open, and no other gives it a width; give --domain", at(0));
    }
    for (std::size_t i = 0; i < masses.size(); ++i) {
      if (read.domain && masses[i] > 0 && !(ends->contains(lower[i]) && ends->contains(upper[i]))) {
        refuse("{} the bin has mass outside the given domain, {}", at(i),
               fmt::join(*read.domain, " to "));
      }
      if (!std::isfinite(upper[i] - lower[i])) refuse("{} the bin is too wide", at(i));
    }
    ranges_.push_back({lower.front(), upper.back()});
    const index_t count = count_masses(masses, at(0));
    result.counts.push_back(are_rates || options_.smooth ? 0 : count);
    // Every command then works on one kind of measure, whose integrals have closed forms.
    std::get<std::vector<piecewise_measure<double>>>(result.measures)
        .push_back(options_.smooth ? to_piecewise(smooth_histogram<double>(lower, upper, masses))
                                   : histogram(lower, upper, masses));
  }

  void finish(data_set& data) const {
    arranger_.add_notes(data.notes);
    if (cut_life_tables_ > 0) {
      data.notes.push_back(
          fmt::format("Rates are missing at the oldest ages of {}; the few survivors die at the "
                      "first of those ages.",
                      count_of(cut_life_tables_, "life table")));
    }
    if (!first_ages_.empty()) describe_first_ages(data);
    data.known_levels = open_.known_levels();
    if (!ranges_.empty() && std::equal(ranges_.begin() + 1, ranges_.end(), ranges_.begin()))
      data.bin_range = ranges_[0];
    describe_end(open_.first(), "first", data.notes);
    describe_end(open_.last(), "last", data.notes);
  }

 private:
  void describe_first_ages(data_set& data) const {
    const auto [least, most] = std::minmax_element(first_ages_.begin(), first_ages_.end());
    data.life_tables_from_birth = *least == 0 && *most == 0 && first_ages_.size() == ranges_.size();
    if (*least < *most) {
      data.notes.push_back(fmt::format(
          "The life tables start at different ages, from {} to {}. Each leaves out those who die "
          "before its first age, which makes a later start look like a longer life.",
          *least, *most));
    } else if (*least > 0) {
      data.notes.push_back(
          fmt::format("The life tables start at age {0}, so they are of those who reach it. Life "
                      "expectancy at {0} is the mean age at death less {0}.",
                      *least));
    }
  }

  void describe_end(const open_end& end, std::string_view which,
                    std::vector<std::string>& notes) const {
    if (end.rules().empty()) return;
    const bool is_first = which == "first";
    const std::array<std::string, 3> words{
        fmt::format("at the {} of the domain", is_first ? "bottom" : "top"),
        "at zero (--domain sets another start)",
        fmt::format("to be as wide as the one {} (--domain sets another {})",
                    is_first ? "after" : "before", is_first ? "start" : "end")};
    std::vector<std::string> rules;
    for (const bin_closing rule : end.rules()) rules.push_back(words.at(std::size_t(rule)));
    const auto shown = [&](double edge) { return options_.logarithmic ? std::exp(edge) : edge; };
    notes.push_back(fmt::format("The open {} bin was closed {}: it runs{} from {:.12g} to {:.12g}.",
                                which, fmt::join(rules, " or "),
                                end.varies() ? ", for example," : "", shown(end.example().lower),
                                shown(end.example().upper)));
    if (end.censored_share() == 0) return;
    notes.push_back(fmt::format(
        "Up to {:.3g}% of a distribution lies in its open {} bin, where its values are not known.",
        100 * end.censored_share(), which));
  }

  /// A bin from zero becomes open below.
  void take_logarithms(series& law) const {
    std::vector<bin>& bins = law.bins;
    const auto is_needed = [](const bin& each) { return !(each.upper <= 0 && each.mass == 0); };
    bins.erase(bins.begin(), std::find_if(bins.begin(), bins.end() - 1, is_needed));
    if (bins[0].upper <= 0 || (bins[0].lower < 0 && std::isfinite(bins[0].lower))) {
      refuse("{} the bin holds values that have no logarithm; leave out --log",
             rows_.place(bins[0].line, law));
    }
    for (bin& each : bins) {
      each.lower = std::log(std::max(each.lower, 0.0));
      each.upper = std::log(each.upper);
    }
  }

  void turn_rates_into_deaths(series& law, const std::optional<interval<double>>& domain) {
    const std::vector<bin> bins = std::exchange(law.bins, {});
    std::vector<double> ages;
    std::vector<double> rates;
    for (std::size_t i = 0; i < bins.size(); ++i) {
      if (i > 0 && bins[i - 1].upper < bins[i].lower) {
        refuse("{} there is no rate for the ages from {} to {}", rows_.place(bins[i].line, law),
               bins[i - 1].upper, bins[i].lower);
      }
      ages.push_back(std::isinf(bins[i].lower) ? 0 : bins[i].lower);
      rates.push_back(bins[i].mass / options_.rates_per);
    }
    first_ages_.push_back(ages[0]);
    if (!std::isnan(bins.back().upper)) ages.push_back(bins.back().upper);
    cut_life_tables_ += std::isnan(std::accumulate(rates.begin(), rates.end(), 0.0)) ? 1 : 0;
    try {
      const auto deaths =
          life_table(ages, rates, {.top = domain ? std::optional(domain->upper) : std::nullopt});
      for (index_t i = 0; i < deaths.size(); ++i) {
        const double mass = deaths.level(i) - (i == 0 ? 0 : deaths.level(i - 1));
        law.bins.push_back({deaths.lower(i), deaths.upper(i), mass, bins[0].line});
      }
    } catch (const std::invalid_argument& error) {
      // The library's reason is given at the line of the age that it names.
      std::string_view reason = error.what();
      reason.remove_prefix(reason.find(": ") + 2);
      const std::string_view rest = reason.substr(
          std::min(reason.find_first_of(digit_signs, reason.find("age")), reason.size()));
      const double age = parse_plain(rest.substr(0, rest.find_first_of(" ,;")));
      const auto named = std::find_if(bins.begin(), bins.end() - 1,
                                      [&](const bin& each) { return each.upper > age; });
      refuse("{} {}{}", rows_.place(named->line, law), reason,
             reason.ends_with("100,000") ? "; say which with --rates-per" : "");
    }
  }

  const gathered_rows& rows_;
  const input_options& options_;
  bin_arranger arranger_;
  open_bins open_;
  std::vector<interval<double>> ranges_;  ///< Of each law's bins.
  std::vector<double> first_ages_;        ///< Of each life table.
  std::size_t cut_life_tables_ = 0;
};

}  // namespace

void build_from_bins(gathered_rows& rows, const input_options& options, data_set& data) {
  histogram_builder builder(rows, options);
  for (unit_rows& unit : rows.units) {
    for (std::size_t i = 0; i < rows.sides.size(); ++i) {
      builder.add(std::move(unit.sides[i]), rows.sides[i], variable_of(rows, i, data));
    }
  }
  builder.finish(data);
}

}  // namespace monge::program
