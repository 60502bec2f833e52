// monge apply: a saved map, or its inverse, on a column of any length.
#include <monge/prediction/correction/value_map.hpp>

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "commands/row_copier.hpp"
#include "commands/series.hpp"
#include "input/row_filter.hpp"
#include "input/text.hpp"
#include "model/known_part.hpp"
#include "model/model_file.hpp"
#include "output/csv.hpp"
#include "output/folder.hpp"
#include "report/report.hpp"

namespace monge::program {
namespace {

struct applied_counts {
  std::size_t rows = 0;
  std::size_t mapped = 0;
  std::size_t missing = 0;
  occurrences extrapolated{};
};

/// Writes each row with its results to `text`, a batch at a time.
applied_counts map_rows(const apply_command& command, const value_map<double>& map,
                        bool logarithmic, spool& text) {
  constexpr std::size_t batch_bytes = 1 << 20;
  const input_options& input = command.input;
  std::vector<std::string> names = input.values;
  row_filter::add_columns(input, names);
  row_copier copier(input.files[0], names, input);
  table& rows = copier.rows();
  const table_column column = rows.number_column(input.values[0]);
  row_filter filter(input);
  filter.start(rows, column);

  csv_writer csv;
  copier.write_header(csv, column, {"_mapped", "_lower", "_upper", "_extrapolated"});
  applied_counts counts;
  for (; copier.next(); ++counts.rows) {
    copier.write_cells(csv);
    const bool is_wanted = copier.is_empty() || filter.admit(rows);
    const double value = is_wanted && !copier.is_empty() ? rows.number(column) : not_a_number;
    if (logarithmic && value <= 0) {
      rows.refuse_cell(column, fmt::format("{} has no logarithm, and the model was fitted with "
                                           "--log; name it with --missing or --replace",
                                           value));
    }
    const mapped_value<double> result = command.inverse ? map.inverse(value) : map(value);
    csv.number(result.value).number(result.lower).number(result.upper);
    if (std::isnan(value)) {
      counts.missing += is_wanted ? 1 : 0;
      csv.empty();
    } else {
      ++counts.mapped;
      csv.integer(result.extrapolated ? 1 : 0);
      if (result.extrapolated) counts.extrapolated.add([&] { return rows.place(column); });
    }
    csv.end_row();
    if (csv.size() > batch_bytes) text.append(std::exchange(csv, {}).finish());
  }
  text.append(std::move(csv).finish());
  filter.finish();
  if (counts.rows > 0 && counts.mapped + counts.missing == 0)
    refuse("{}: {}", rows.header().file, filter.why_no_rows());
  return counts;
}

}  // namespace

exit_status run_apply(const apply_command& command, console& messages) {
  if (command.input.files.size() != 1) refuse("apply takes one table after the model");
  output_folder out(command.out, {command.input.files[0], command.model_file});
  const saved_model saved = read_model(command.model_file);
  if (!std::holds_alternative<map_model<double>>(saved.fitted.model)) {
    refuse(
        "{} holds the {} model, which predicts whole distributions and has no map of single "
        "values; use monge predict, or fit with --model map or --model isotonic",
        clean(command.model_file), to_string(saved.fitted.kind));
  }
  const value_map<double> map(saved.fitted, command.level);
  spool text = out.start_spool();
  const applied_counts counts = map_rows(command, map, saved.fitted.logarithmic, text);
  out.add("applied.csv", std::move(text));
  out.commit();

  messages.line(fmt::format("Mapped {} from {} to {}.", count_of(counts.mapped, "value"),
                            command.inverse ? saved.response : saved.covariate,
                            command.inverse ? saved.covariate : saved.response));
  if (counts.mapped < counts.rows) {
    messages.line(fmt::format("The results are empty for {} with a missing value and {} left out.",
                              count_of(counts.missing, "row"),
                              count_of(counts.rows - counts.mapped - counts.missing, "row")));
  }
  if (!map.has_bands()) messages.line("The model has no draws, so the bands are empty.");
  if (counts.extrapolated.count > 0) {
    const interval<double> known = command.inverse ? interval<double>{map(map.domain().lower).value,
                                                                      map(map.domain().upper).value}
                                                   : map.domain();
    messages.warning(
        fmt::format("the map is extrapolated for {} outside {:g} to {:g}, marked in the last "
                    "column (first at {})",
                    count_of(counts.extrapolated.count, "value"), known.lower, known.upper,
                    counts.extrapolated.first));
  }
  if (const known_part known(saved, {}); !known.is_whole()) {
    messages.warning(fmt::format(
        "the training data were censored, so the map is known only between their percentiles "
        "{:.3g} and {:.3g}",
        100 * known.levels.lower, 100 * known.levels.upper));
  }
  if (!saved.fitted.converged()) messages.warning(saved_verdict(saved).sentences());
  messages.line(out.describe());
  return saved.fitted.converged() ? exit_status::success : exit_status::not_converged;
}

}  // namespace monge::program
