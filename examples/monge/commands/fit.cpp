// monge fit: from tables to the change and the posterior of the map.
#include <monge/inference.hpp>

#include <string>
#include <utility>

#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/comparison.hpp"
#include "commands/fitting.hpp"
#include "commands/map_files.hpp"
#include "output/csv.hpp"
#include "report/covariate_mass.hpp"
#include "report/digest.hpp"
#include "report/report.hpp"

namespace monge::program {
namespace {

std::string truth_table(const vector<double>& x, const vector<double>& truth) {
  csv_writer csv{"x", "truth"};
  for (index_t j = 0; j < x.size(); ++j) csv.number(x[j]).number(truth[j]).end_row();
  return std::move(csv).finish();
}

}  // namespace

exit_status publish_map(const fit_command& command, const data_set& data, output_folder& out,
                        console& messages, const std::function<double(double)>& truth) {
  const model_settings& model = command.model;
  const fit_options options = to_fit_options(model, command.input.threads, data, messages);
  const map_posterior posterior = fit_map(data, options, model.calibration);
  fit_results results{&posterior, known_bands(posterior, known_covariates(data))};
  if (truth) results.truth = results.bands.x.unaryExpr(truth);
  if (data.same_units && !known_percents(data.known_levels).empty()) {
    results.change = change_of(data, options);
    results.unchanged_map =
        unchanged_map_of(data, posterior.info().corrected_for_sampling, model.seed);
    out.add("change.csv", change_table(data, options, *results.change));
  }

  out.add("map.csv", map_table({&results.bands, 1}, data));
  add_map_files(out, {}, command, data, results);
  if (truth) out.add("truth.csv", truth_table(results.bands.x, results.truth));
  const run_digest digest = add_fit_report(out, command, data, results);
  return finish_run(out, digest, posterior.converged(), messages);
}

exit_status run_fit(const fit_command& command, console& messages) {
  output_folder out(command.out, input_paths(command.input));
  data_set data = read_data_set(command.input);
  describe_series(command, data);
  messages.notes(data.notes);
  return data.by ? publish_comparison(command, data, out, messages)
                 : publish_map(command, data, out, messages);
}

}  // namespace monge::program
