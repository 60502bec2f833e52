// The report of `monge fit --model NAME` for a model other than the map.
#include <fmt/format.h>

#include <string>

#include "report/agreement.hpp"
#include "report/in_sample.hpp"
#include "report/page.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {

void add_model_report(output_folder& out, const fit_command& command, const data_set& data,
                      const fitted_model<double>& fitted, const response_model& model) {
  const study about(data, compare_units(command.input), command.input.threads);
  const std::string name(to_string(fitted.kind));
  const in_sample_check check(about, name, model);

  page report(out, "Distribution regression: " + model_title(name),
              fmt::format("From {} to {}", about.covariate, about.response), about.subtitle());
  report.opening(check.sentence(), direct_verdict(fitted.converged()));
  check.add_warning(report);
  report.list(
      {model_meaning(name),
       "A fitted model tends to err more on new units. To measure by how much, run monge validate.",
       "The model is saved in model.json, which monge predict applies to new units."});
  if (const auto members = fitted.members(); members.size() > 1) {
    page_table weights{.header = {"Part of the model", "Weight"}};
    for (const auto& [part, weight] : members) weights.rows.push_back({part, percent(weight)});
    report.table(weights);
  }
  check.add_sections(report);
  add_data_section(report, about);
  add_settings(report, data, command.invocation, {.rows = {{"Model", name}}});
  report.finish();
}

}  // namespace monge::program
