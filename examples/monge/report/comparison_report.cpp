// The report of `monge fit --by`.
#include "report/comparison_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "report/agreement.hpp"
#include "report/change_wording.hpp"
#include "report/drawing.hpp"

namespace monge::program {
namespace {

/// So many differences get a sentence each. The tables have them all.
constexpr std::size_t most_told_differences = 6;

/// Blue is kept for differences.
plot::style category_style(index_t category, std::string label = {}) {
  constexpr index_t colors = 6;
  return {.label = std::move(label),
          .color = plot::palette(1 + category % colors),
          .dash = category / colors % 2 == 0 ? plot::stroke::solid : plot::stroke::dashed};
}

class comparison {
 public:
  comparison(const study& about, const comparison_results& results)
      : about_(&about), results_(&results), by_(&*about.data->by) {}

  [[nodiscard]] std::vector<std::string> map_sentences() const {
    std::vector<std::string> sentences;
    std::vector<std::string> apart;
    for (const map_difference<double>& each : results_->maps.differences) {
      if (each.x.size() == 0) {
        apart.push_back(fmt::format("{} with {}", name(each.value), name(each.against)));
      } else if (each.p_value <= significance) {
        sentences.push_back(fmt::format("For the same {}, {} in {} is {}.", about_->covariate,
                                        about_->response, name(each.value), map_clauses(each)));
      } else if (by_->categories.size() == 2) {
        sentences.push_back(fmt::format("On average the map of {} less that of {} is {}.",
                                        name(each.value), name(each.against), estimate(each.mean)));
      }
    }
    cut_short(sentences);
    const double p = results_->maps.p_value;
    sentences.insert(sentences.begin(),
                     fmt::format("The maps {} between {} ({}).",
                                 p <= significance ? "differ" : "show no clear difference",
                                 all_categories(), p_phrase(p)));
    if (!apart.empty()) {
      sentences.push_back(fmt::format("Not compared, as their covariates do not overlap: {}.",
                                      joined(apart, "and")));
    }
    return sentences;
  }

  [[nodiscard]] std::vector<std::string> change_sentences() const {
    const change_comparison<double>& found = *results_->changes;
    std::vector<std::string> changed;
    std::vector<std::string> unclear;
    std::vector<std::string> untestable;
    for (index_t k = 0; k < std::ssize(found.changes); ++k) {
      const double p = found.changes[k].p_value;
      const double least_p = std::pow(0.5, double(found.changes[k].groups - 1));
      if (p > significance && least_p * double(found.changes.size()) > significance) {
        untestable.push_back(name(k));
      } else {
        (p <= significance ? changed : unclear)
            .push_back(fmt::format("{} ({})", name(k), p_phrase(p)));
      }
    }
    std::vector<std::string> sentences;
    for (const change_difference<double>& each : found.differences) {
      if (each.difference.p_value > significance) continue;
      sentences.push_back(
          fmt::format("In {}, against {}, {}.", name(each.value), name(each.against),
                      clear_differences(*about_, each.difference, "the change in ")));
    }
    cut_short(sentences);
    sentences.insert(
        sentences.begin(),
        fmt::format("The change {} between {} ({}).",
                    found.p_value <= significance ? "differs" : "shows no clear difference",
                    all_categories(), p_phrase(found.p_value)));
    const std::string sides = fmt::format("from {} to {}", about_->covariate, about_->response);
    if (!changed.empty()) {
      sentences.push_back(
          fmt::format("The distributions changed {} in {}.", sides, joined(changed, "and")));
    }
    if (!unclear.empty()) {
      sentences.push_back(fmt::format("There is no clear change {}in {}.",
                                      changed.empty() ? sides + " " : "", joined(unclear, "or")));
    }
    if (!untestable.empty()) {
      sentences.push_back(
          fmt::format("There are too few independent units in {} to test for a change there.",
                      joined(untestable, "and")));
    }
    if (about_->units == common_units::presumably)
      sentences.emplace_back("The changes presume that both sides are in the same units.");
    return sentences;
  }

  [[nodiscard]] std::string design_sentence() const {
    std::map<std::string_view, int> listings;
    std::size_t repeated = 0;
    for (const std::string& unit : about_->data->units) repeated += ++listings[unit] == 2 ? 1 : 0;
    if (repeated == 0) return "Each unit is in one category.";
    if (repeated == listings.size())
      return "Each unit is in more than one category, as in a crossover. The comparison allows for "
             "that.";
    return fmt::format(
        "Of the {}, {} {} in more than one category, as in a crossover. The comparison allows for "
        "that.",
        count_of(listings.size(), "unit"), with_commas(repeated), repeated == 1 ? "is" : "are");
  }

  [[nodiscard]] page_table map_table() const {
    page_table table{.header = {"Maps", "Mean difference (95% interval)", "p, whole map"}};
    for (const map_difference<double>& each : results_->maps.differences) {
      if (each.x.size() == 0) continue;
      table.rows.push_back({title(each.value, each.against), with_interval(*about_, each.mean),
                            p_digits(each.p_value)});
    }
    return table;
  }

  /// The change in the mean, or in the middle of what is known.
  [[nodiscard]] page_table change_table() const {
    page_table table;
    const auto add = [&](const std::string& label, const change_estimate<double>& change) {
      const std::vector<change_row> rows = change_rows(*about_, change);
      if (rows.empty()) return;
      const change_row& row = about_->censored() ? rows[rows.size() / 2] : rows.back();
      table.header = {"Change",
                      fmt::format("In the {} (95% interval)",
                                  about_->censored() ? row.name + " percentile" : fold(row.name)),
                      "p, all percentiles"};
      table.rows.push_back({label, with_interval(*about_, row.at), p_digits(change.p_value)});
    };
    for (index_t k = 0; k < std::ssize(by_->categories); ++k)
      add(label(k), results_->changes->changes[k]);
    for (const auto& each : results_->changes->differences)
      add(title(each.value, each.against), each.difference);
    return table;
  }

  void add_map_section(page& report) const {
    report.section("The maps");
    report.paragraph(
        "Each category has its own map. Given a value of a unit's covariate, it is the value to "
        "expect "
        "at the same rank in its response. Two maps are compared only where both categories have "
        "data. "
        "Categories that start from different distributions can have different maps by regression "
        "to "
        "the mean alone, so a difference shows cause only if units were assigned at random.");
    plot::figure figure = wide_figure("The maps and their differences", 320);
    plot::panel& maps = figure.add({.title = "The map of each category",
                                    .x = about_->covariate_axis(),
                                    .y = about_->axis(about_->response)});
    for (index_t k = 0; k < std::ssize(results_->bulk); ++k) {
      const interval<double>& bulk = results_->bulk[k];
      const vector<double> points =
          vector<double>::LinSpaced(81, bulk.lower, std::max(bulk.lower, bulk.upper));
      const map_bands<double> bands = results_->maps.maps[k].bands(points);
      draw_category(maps, k, about_->in_own_units(points), about_->in_own_units(bands.mean),
                    about_->in_own_units(bands.lower), about_->in_own_units(bands.upper));
    }
    for (const map_difference<double>& each : results_->maps.differences) {
      if (each.x.size() == 0) continue;
      add_difference_panel(figure,
                           {.title = title(each.value, each.against),
                            .x = about_->covariate_axis(),
                            .y = {.label = "Difference in " + about_->response}},
                           *about_, about_->in_own_units(each.x), each.bands, "Difference",
                           "No difference");
    }
    report.figure(figure,
                  place("map",
                        "Each map is drawn with its pointwise band, over the central 99% of "
                        "its covariates. The simultaneous band holds a whole difference at "
                        "once."));
    report.table(map_table());
    report.note(
        "The mean is over the covariates that both categories have. Each p-value tests a whole "
        "difference, and allows for all the others. differences.csv has the curves.");
  }

  void add_change_section(page& report) const {
    const change_comparison<double>& found = *results_->changes;
    report.section("The changes");
    report.paragraph(fmt::format(
        "At each percentile, a category's change is the {} over its units of the response {} the "
        "covariate. It is computed from the data directly, without the map.",
        mean_name(*about_), about_->data->logarithmic ? "divided by" : "less"));
    plot::figure figure = wide_figure("The changes and their differences", 320);
    const std::string quantity = "Change in " + about_->quantity();
    plot::panel& changes =
        figure.add({.title = "The change in each category",
                    .x = percentile_axis(),
                    .y = {.label = quantity + (about_->data->logarithmic ? ", %" : "")}});
    const vector<double> percentiles = 100 * found.changes[0].levels;
    index_t thinned = 0;
    for (index_t k = 0; k < std::ssize(found.changes); ++k) {
      const curve_bands<double>& bands = found.changes[k].bands;
      draw_category(changes, k, percentiles, as_told(*about_, bands.mean),
                    as_told(*about_, bands.lower), as_told(*about_, bands.upper));
      thinned += found.changes[k].thinned_pairs;
    }
    changes.horizontal_line(0, {.color = plot::black, .width = 1});
    for (const change_difference<double>& each : found.differences) {
      add_difference_panel(figure,
                           {.title = title(each.value, each.against),
                            .x = percentile_axis(),
                            .y = {.label = "Difference in the change"}},
                           *about_, percentiles, each.difference.bands, "Difference", "Zero");
    }
    report.figure(figure,
                  place("change", "Each category's change is drawn with its pointwise band."));
    report.table(change_table());
    report.note(
        "Each p-value tests a whole curve, and allows for the other categories or the other "
        "differences. change.csv and change_differences.csv have the curves.");
    if (thinned > 0) report.note(thinning_note(thinned));
  }

 private:
  [[nodiscard]] std::string label(index_t category) const {
    return plot::shorten(by_->categories[category], 20);
  }
  [[nodiscard]] std::string name(index_t category) const {
    return fmt::format("“{}”", short_name(by_->categories[category]));
  }
  [[nodiscard]] std::string title(index_t category, index_t against) const {
    return fmt::format("{} {} {}", label(category), about_->data->logarithmic ? "over" : "less",
                       label(against));
  }
  [[nodiscard]] std::string all_categories() const {
    return by_->categories.size() == 2 ? fmt::format("{} and {}", name(0), name(1))
                                       : fmt::format("the {} categories of {}",
                                                     by_->categories.size(), short_name(by_->name));
  }

  [[nodiscard]] std::string estimate(const summary_change<double>& at) const {
    const change_digits digits(*about_, at);
    return fmt::format("{} (95% interval {})", digits.with_sign(at.change), digits.range(at.band));
  }

  /// "from 3 to 8": the covariates at which a map is clearly higher (1) or lower (-1).
  [[nodiscard]] std::string where(const map_difference<double>& each, double direction) const {
    std::vector<index_t> clear;
    for (index_t j = 0; j < each.x.size(); ++j) {
      if (each.p_values[j] <= significance && direction * each.bands.mean[j] > 0)
        clear.push_back(j);
    }
    if (clear.empty()) return "";
    const vector<double> x = about_->in_own_units(each.x);
    const interval<double> ends{x[clear.front()], x[clear.back()]};
    const rounding digits =
        rounding::to_tell_apart({x.minCoeff(), ends.lower, ends.upper, x.maxCoeff()});
    if (clear.size() == 1) return "at " + digits(ends.lower);
    const bool unbroken = clear.back() - clear.front() + 1 == std::ssize(clear);
    return fmt::format("at {}values from {}", unbroken ? "" : "some ", digits.range(ends));
  }

  [[nodiscard]] std::string map_clauses(const map_difference<double>& each) const {
    std::vector<std::string> places;
    for (const double direction : {1, -1}) {
      const std::string at = where(each, direction);
      if (!at.empty()) places.push_back((direction > 0 ? "higher " : "lower ") + at);
    }
    if (each.mean.p_value <= significance) {
      return fmt::format("{} on average than in {}{}{}",
                         by_how_much(*about_, each.mean, "higher", "lower"), name(each.against),
                         places.empty() ? "" : ". It is clearly ", joined(places, "and"));
    }
    if (!places.empty())
      return fmt::format("{}, against {}", joined(places, "and"), name(each.against));
    return fmt::format(
        "shaped otherwise than in {}, although it clearly differs at no single value",
        name(each.against));
  }

  static void cut_short(std::vector<std::string>& sentences) {
    if (sentences.size() <= most_told_differences) return;
    const std::size_t more = sentences.size() - most_told_differences;
    sentences.resize(most_told_differences);
    sentences.push_back(fmt::format("The table has {}.", count_of(more, "more clear difference")));
  }

  void draw_category(plot::panel& panel, index_t category, const vector<double>& x,
                     const vector<double>& mean, const vector<double>& lower,
                     const vector<double>& upper) const {
    panel.band(x, lower, upper, {.color = category_style(category).color, .opacity = 0.2});
    panel.line(x, mean, category_style(category, label(category)));
  }

  [[nodiscard]] static page_figure place(std::string file, std::string caption) {
    return {std::move(file), std::move(caption), 4, "Show the other differences"};
  }

  const study* about_;
  const comparison_results* results_;
  const unit_column* by_;
};

}  // namespace

double comparison_results::least_change_p_value() const {
  double least = 1;
  if (!changes) return least;
  for (const auto& change : changes->changes) least = std::min(least, change.p_value);
  return least;
}

convergence_report comparison_results::worst_convergence() const {
  convergence_report worst = maps.maps.at(0).info().convergence;
  for (const auto& map : maps.maps) {
    const convergence_report& each = map.info().convergence;
    if (std::isnan(each.rhat_max + each.ess_min)) return each;
    worst.rhat_max = std::max(worst.rhat_max, each.rhat_max);
    worst.ess_min = std::min(worst.ess_min, each.ess_min);
  }
  return worst;
}

run_digest add_comparison_report(output_folder& out, const fit_command& command,
                                 const data_set& data, const comparison_results& results) {
  const study about(data, compare_units(command.input), command.input.threads);
  const comparison found(about, results);
  const convergence_report chains = results.worst_convergence();
  run_digest digest{
      .work = fmt::format("Fitted a map from {} to {} for each of the {} categories of {}.",
                          about.covariate, about.response, data.by->categories.size(),
                          short_name(data.by->name)),
      .verdicts = {chains_verdict(results.maps.status == solver_status::converged, chains.rhat_max,
                                  chains.ess_min)}};
  if (results.changes) digest.passages.push_back({found.change_sentences(), found.change_table()});
  std::vector<std::string> mapped = found.map_sentences();
  if (!about.comparable()) mapped.emplace_back(no_change_estimated);
  mapped.push_back(found.design_sentence());
  for (const std::string& sentence : omissions(about)) mapped.push_back(sentence);
  digest.passages.push_back({mapped, found.map_table()});

  page report(out, "Comparison of categories",
              fmt::format("From {} to {}, by {}", about.covariate, about.response,
                          short_name(data.by->name)),
              about.subtitle());
  open_report(report, digest);
  if (results.changes) found.add_change_section(report);
  found.add_map_section(report);
  add_data_section(report, about);
  page_table settings = basis_settings(command.model);
  for (std::size_t k = 0; k < data.by->categories.size(); ++k) {
    const auto pairs = std::count(data.by->values.begin(), data.by->values.end(), double(k));
    settings.rows.push_back(
        {short_name(data.by->categories[k]),
         fmt::format("{}; the model and its draws are in {}", count_of(std::size_t(pairs), "pair"),
                     category_folder(k))});
  }
  settings.rows.push_back({"Seed", std::to_string(command.model.seed)});
  add_settings(report, data, command.invocation, settings);
  report.finish();
  return digest;
}

}  // namespace monge::program
