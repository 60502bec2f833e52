// monge fit --model NAME, for the models other than the Bayesian map.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>

#include "commands/commands.hpp"
#include "commands/models.hpp"
#include "input/data_set.hpp"
#include "input/text.hpp"
#include "model/model_file.hpp"
#include "output/folder.hpp"
#include "report/report.hpp"

namespace monge::program {

exit_status run_fit_model(const fit_command& command, console& messages) {
  const model_settings defaults{.seed = command.model.seed, .threads = command.model.threads};
  if (command.model != defaults) {
    refuse("--model {} has no basis, prior or sampler; their options go with --model map",
           command.kind);
  }
  output_folder out(command.out, input_paths(command.input));
  const data_set data = read_data_set(command.input);
  messages.notes(data.notes);
  const saved_model saved = fit_closed_form(to_model_kind(command.kind), data);

  const interval<double> domain = in_own_units(saved, saved.fitted.domain);
  nlohmann::ordered_json summary{
      {"model", command.kind},
      {"pairs", data.units.size()},
      {"rows", data.rows},
      {"converged", saved.fitted.converged()},
      {"covariate", data.before.name},
      {"response", data.after.name},
      {"domain", std::array{domain.lower, domain.upper}},
      {"logarithmic", data.logarithmic},
      {"known_levels", std::array{data.known_levels.lower, data.known_levels.upper}}};
  std::string weights;
  const auto members = saved.fitted.members();
  for (const auto& [name, weight] : members) {
    summary["weights"][name] = weight;
    if (members.size() > 1) weights += fmt::format("\n{:>8.1f}%  {}", 100 * weight, name);
  }
  summary["notes"] = data.notes;
  summary["command"] = command.invocation;
  summary["version"] = MONGE_VERSION;

  out.add("model.json", write_model(saved));
  out.add("summary.json", summary.dump(2) + '\n');
  const predictor<double> model(saved.fitted, {.draws = 0});
  add_model_report(out, command, data, saved.fitted, [&](const vector<double>& x) {
    return model.curves().at({x, {}}).center;
  });
  out.commit();
  messages.line(fmt::format("Fitted the {} model from {} to {} on {}.", command.kind,
                            data.before.name, data.after.name,
                            count_of(data.units.size(), "pair")));
  if (!weights.empty()) messages.line(weights + '\n');
  if (!saved.fitted.converged()) messages.warning(direct_verdict(false).sentences());
  messages.line(out.describe());
  return saved.fitted.converged() ? exit_status::success : exit_status::not_converged;
}

}  // namespace monge::program
