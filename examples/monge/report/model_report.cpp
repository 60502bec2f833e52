// The report of `monge fit --model NAME` for a model other than the map.
#include <monge/core/sort.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "model/covariates.hpp"
#include "report/agreement.hpp"
#include "report/covariate_mass.hpp"
#include "report/drawing.hpp"
#include "report/in_sample.hpp"
#include "report/page.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {

namespace {

/// What each covariate explains, the most first.
class relevance_ranking {
 public:
  relevance_ranking(const study& about, const vector<double>& relevance)
      : about_(&about), total_(relevance.sum()) {
    const std::vector<std::string> names = covariate_names(*about.data);
    const vector<double> negated = -relevance;
    for (const index_t k : sorted_order(detail::as_span(negated))) {
      names_.push_back(short_name(display_name(names[k])));
      shares_.push_back(relevance[k]);
    }
  }

  /// Where nothing is going on, the held-out R^2 of n groups seldom passes 6 / n.
  [[nodiscard]] bool is_evident() const {
    const data_set& data = *about_->data;
    const vector<double> shares = unit_shares(data);
    vector<double> of_groups = data.groups.empty() ? shares : vector<double>::Zero(shares.size());
    for (index_t i = 0; i < std::ssize(data.groups); ++i) of_groups[data.groups[i]] += shares[i];
    return total_ > std::clamp(6 * of_groups.squaredNorm(), 0.005, 0.9);
  }

  [[nodiscard]] std::string sentence() const {
    const bool is_alone = names_.size() == 1;
    const std::string text =
        fmt::format("In units that were held out, {} {} of the variation in {}",
                    is_alone ? names_[0] + " explains" : "the covariates explain", percent(total_),
                    about_->response);
    if (!is_evident()) return text + (total_ > 0 ? ", which could be chance." : ".");
    if (is_alone) return text + ".";
    // The trees divide the credit only roughly, so close rivals are named together.
    std::vector<std::string> leaders;
    for (std::size_t k = 0; k < names_.size() && 2 * shares_[k] > shares_[0]; ++k)
      leaders.push_back(names_[k]);
    return fmt::format("{}. The model leans most on {}.", text, covariate_phrase(leaders));
  }

  [[nodiscard]] page_table table() const {
    page_table rows{.header = {"Covariate", "Relevance"}};
    for (std::size_t k = 0; k < std::min(names_.size(), most_shown); ++k)
      rows.rows.push_back({names_[k], share(k)});
    return rows;
  }

  [[nodiscard]] bool is_worth_listing() const { return is_evident() && names_.size() > 1; }

  void add_section(page& report) const {
    const std::size_t count = std::min(names_.size(), most_shown);
    plot::figure figure = wide_figure("Relevance of each covariate", 80 + 22 * double(count));
    plot::panel& panel = figure.add(
        {.x = {.label = "Per cent of the variation explained",
               .lower = 0,
               .upper = 118 * shares_[0]},
         .y = {.categories = {names_.begin(), names_.begin() + static_cast<index_t>(count)}}});
    for (std::size_t k = 0; k < count; ++k) {
      const auto row = static_cast<double>(k);
      panel.horizontal_bars({row}, {100 * shares_[k]},
                            {.color = model_color, .width = 0.6, .opacity = 1});
      panel.text(100 * shares_[k], row, share(k));
    }
    report.section("Which covariates matter");
    report.figure(
        figure,
        {.file = "relevance",
         .caption =
             "What the model explains is divided among the covariates by how much worse its "
             "trees predict when one is shuffled. Covariates that go together share their "
             "credit, and none of this shows a cause. For effects and tests, run monge effects." +
             std::string(count < names_.size() ? " The rest are in summary.json." : "")});
  }

 private:
  static constexpr std::size_t most_shown = 20;

  [[nodiscard]] std::string share(std::size_t k) const {
    return fmt::format("{:.1f}%", 100 * shares_[k]);
  }

  const study* about_;
  double total_;
  std::vector<std::string> names_;
  std::vector<double> shares_;
};

}  // namespace

run_digest add_model_report(output_folder& out, const fit_command& command, const data_set& data,
                            const fitted_model<double>& fitted, const unit_model& model) {
  const study about(data, compare_units(command.input), command.input.threads);
  const std::string name(to_string(fitted.kind));
  const in_sample_check check(about, name, model);
  const relevance_ranking relevance(about, fitted.relevance);
  const bool has_relevance = fitted.relevance.size() > 0;

  const std::string covariates = display_name(covariate_phrase(covariate_names(data)));
  page_table weights{.header = {"Part of the model", "Weight"}};
  if (const auto members = fitted.members(); members.size() > 1) {
    for (const auto& [part, weight] : members) weights.rows.push_back({part, percent(weight)});
  }
  run_digest digest{
      .work = fmt::format("Fitted {} from {} to {} on {}.", model_phrase(name), covariates,
                          about.response, count_of_cases(data.units.size(), has_main(data))),
      .passages = {{{has_relevance ? relevance.sentence() : check.sentence()},
                    relevance.is_worth_listing() ? relevance.table() : page_table{}},
                   {.table = weights}},
      .verdicts = {direct_verdict(fitted.converged())}};
  if (has_relevance && !relevance.is_evident()) {  // In sample, trees fit even noise.
    digest.verdicts.push_back(
        {tone::warning, "The model may predict no better than the average response.",
         "Compare the models with monge validate before predicting with it."});
  } else if (const auto poor = check.warning()) {
    digest.verdicts.push_back(*poor);
  }

  page report(out, "Distribution regression: " + model_title(name),
              fmt::format("From {} to {}", covariates, about.response), about.subtitle());
  open_report(
      report, digest,
      {model_meaning(name), has_relevance ? check.sentence() : "",
       "A fitted model tends to err more on new units. To measure by how much, run monge validate.",
       "The model is saved in model.json, which monge predict applies to new units."});
  if (!weights.rows.empty()) report.table(weights);
  if (relevance.is_worth_listing()) relevance.add_section(report);
  check.add_sections(report);
  add_data_section(report, about);
  add_settings(report, data, command.invocation, {.rows = {{"Model", name}}});
  report.finish();
  return digest;
}

}  // namespace monge::program
