// monge apply: a saved map, or its inverse, on a column of any length.
#include <monge/prediction/correction/value_map.hpp>

#include <fmt/format.h>

#include <string>
#include <variant>

#include "commands/row_mapper.hpp"
#include "commands/series.hpp"
#include "input/text.hpp"
#include "model/known_part.hpp"
#include "model/model_file.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {
namespace {

mapped_rows map_values(const value_map<double>& map, bool inverse, const matrix<double>& values) {
  mapped_rows rows{matrix<double>(values.rows(), 3), {}};
  for (index_t i = 0; i < values.rows(); ++i) {
    const mapped_value<double> result = inverse ? map.inverse(values(i, 0)) : map(values(i, 0));
    rows.bands.row(i) << result.value, result.lower, result.upper;
    rows.extrapolated.push_back(result.extrapolated);
  }
  return rows;
}

}  // namespace

exit_status run_apply(const apply_command& command, console& messages) {
  output_folder out(command.out, apply_inputs(command));
  const saved_model saved = read_model(command.model_file);
  if (!std::holds_alternative<map_model<double>>(saved.fitted.model)) {
    refuse(
        "{} holds the {} model, which predicts whole distributions and has no map of single "
        "values; use monge predict, or fit with --model map or --model isotonic",
        clean(command.model_file), to_string(saved.fitted.kind));
  }
  const value_map<double> map(saved.fitted, command.level);
  const applied_counts counts = add_applied_table(
      out, command.input, saved.fitted.logarithmic,
      [&](const matrix<double>& values) { return map_values(map, command.inverse, values); });

  const std::string from = display_name(command.inverse ? saved.response : saved.covariate);
  const std::string to = display_name(command.inverse ? saved.covariate : saved.response);
  run_digest digest{
      .work = fmt::format("Mapped {} from {} to {}.", count_of(counts.mapped, "value"), from, to),
      .passages = {{{counts.empty_rows,
                     map.has_bands() ? "" : "The model has no draws, so the bands are empty."}}}};
  if (counts.extrapolated.count > 0) {
    const interval<double> known = command.inverse ? interval<double>{map(map.domain().lower).value,
                                                                      map(map.domain().upper).value}
                                                   : map.domain();
    digest.verdicts.push_back(extrapolation_verdict(
        counts, "value", fmt::format("outside {:g} to {:g}", known.lower, known.upper)));
  }
  if (const known_part known(saved, {}); !known.is_whole()) {
    digest.verdicts.push_back(
        {tone::warning, "The training data were censored.",
         fmt::format("The map is known only between their percentiles {:.3g} and {:.3g}.",
                     100 * known.levels.lower, 100 * known.levels.upper)});
  }
  if (!saved.fitted.converged()) digest.verdicts.push_back(saved_verdict(saved));
  return finish_run(out, digest, saved.fitted.converged(), messages);
}

}  // namespace monge::program
