// monge fit --model NAME, for the models other than the Bayesian map.
#include <nlohmann/json.hpp>

#include <array>
#include <string>
#include <vector>

#include "commands/commands.hpp"
#include "commands/models.hpp"
#include "input/data_set.hpp"
#include "input/text.hpp"
#include "model/covariates.hpp"
#include "model/model_file.hpp"
#include "output/folder.hpp"
#include "output/provenance.hpp"
#include "report/report.hpp"

namespace monge::program {

exit_status run_fit_model(const fit_command& command, console& messages) {
  const model_settings defaults{.seed = command.model.seed};
  if (command.model != defaults) {
    refuse("--model {} has no basis, prior or sampler; their options go with --model map",
           command.kind);
  }
  const model_kind kind = to_model_kind(command.kind);
  if (!takes_others(kind) &&
      !(command.input.covariates.empty() && command.input.predictors.empty())) {
    refuse("--model {} takes no --covariate or --predictor; use auto, linear or frechet",
           command.kind);
  }
  output_folder out(command.out, input_paths(command.input));
  const data_set data = read_training_data(command.input, command.outcome);
  messages.notes(data.notes);
  saved_model saved = fit_closed_form(command, data, messages);
  if (!command.input.predictors.empty()) {
    saved.selected = {clean(command.input.pair[1])};
    for (const std::string& value : command.input.predictors)
      saved.selected.push_back(clean(value));
  }
  const std::vector<std::string> names = covariate_names(data);

  const interval<double> domain = in_own_units(saved, saved.fitted.domain);
  nlohmann::ordered_json summary{
      {"model", command.kind},
      {"pairs", data.units.size()},
      {"rows", data.rows},
      {"converged", saved.fitted.converged()},
      {"covariates", names},
      {"response", data.after.name},
      {"logarithmic", data.logarithmic},
      {"known_levels", std::array{data.known_levels.lower, data.known_levels.upper}}};
  if (has_main(data)) {
    summary["covariate"] = data.before.name;
    summary["domain"] = {domain.lower, domain.upper};
  }
  for (index_t k = 0; k < saved.fitted.relevance.size(); ++k)
    summary["relevance"][names[k]] = saved.fitted.relevance[k];
  for (const auto& [name, weight] : saved.fitted.members()) summary["weights"][name] = weight;

  out.add("model.json", write_model(saved));
  out.add("summary.json", with_provenance(summary, data.notes, command.invocation));
  const predictor<double> model(saved.fitted, {.draws = 0});
  const covariate_table<double> others = other_covariates(data);
  const run_digest digest = add_model_report(
      out, command, data, saved.fitted, [&](index_t unit, const vector<double>& x) {
        return model.curves().at({x, others.unit(unit)}).center;
      });
  return finish_run(out, digest, saved.fitted.converged(), messages);
}

}  // namespace monge::program
