#include "commands/row_mapper.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string_view>
#include <utility>

#include "commands/row_copier.hpp"
#include "input/text.hpp"
#include "output/csv.hpp"

namespace monge::program {
namespace {

/// Rows that wait for their results.
class row_batch {
 public:
  explicit row_batch(std::size_t dimension) : dimension_(static_cast<index_t>(dimension)) {}

  [[nodiscard]] bool is_full() const { return rows_.size() >= 2048 || cells_.size() >= 1 << 20; }

  /// `values` is empty for a row that is not mapped.
  void add(row_copier& copier, const std::vector<double>& values) {
    copier.write_cells(cells_);
    rows_.push_back({cells_.size(), values.empty() ? 0 : copier.rows().row().line()});
    values_.insert(values_.end(), values.begin(), values.end());
  }

  /// The rows with their results. `extrapolated` is told the line of each that is.
  [[nodiscard]] std::string finish(const row_map& map,
                                   const std::function<void(std::size_t)>& extrapolated) && {
    const Eigen::Map<const matrix<double>> columns(values_.data(), dimension_,
                                                   std::ssize(values_) / dimension_);
    const mapped_rows results = values_.empty() ? mapped_rows{} : map(columns.transpose());
    const std::string cells = std::move(cells_).finish();
    csv_writer csv;
    std::size_t start = 0;
    index_t next = 0;
    for (const row& each : rows_) {
      csv.cells(std::string_view(cells).substr(start, each.end - start));
      start = each.end;
      if (each.line == 0) {
        for (index_t k = 0; k <= 3 * dimension_; ++k) csv.empty();
      } else {
        for (const double value : results.bands.row(next))
          std::isfinite(value) ? csv.number(value) : csv.empty();
        csv.integer(results.extrapolated[next] ? 1 : 0);
        if (results.extrapolated[next++]) extrapolated(each.line);
      }
      csv.end_row();
    }
    return std::move(csv).finish();
  }

 private:
  struct row {
    std::size_t end;   ///< Of its cells.
    std::size_t line;  ///< 0 if it is not mapped.
  };

  index_t dimension_;
  csv_writer cells_;
  std::vector<row> rows_;
  std::vector<double> values_;
};

/// Sets `values` to the row's numbers, or to none if any is missing.
void read_values(table& rows, const std::vector<table_column>& columns, bool logarithmic,
                 std::vector<double>& values) {
  for (const table_column column : columns) {
    const double value = values.emplace_back(rows.number(column));
    if (!logarithmic || !(value <= 0)) continue;
    rows.refuse_cell(column, fmt::format("{} has no logarithm, and the model was fitted with "
                                         "--log; name it with --missing or --replace",
                                         value));
  }
  if (any_of(values, [](double value) { return std::isnan(value); })) values.clear();
}

}  // namespace

verdict extrapolation_verdict(const applied_counts& counts, std::string_view noun,
                              std::string_view where) {
  return {tone::warning,
          fmt::format("The map is extrapolated for {} {}.",
                      count_of(counts.extrapolated.count, noun), where),
          fmt::format("The last column marks each, first at {}.", counts.extrapolated.first)};
}

std::vector<std::string> band_names(const std::vector<std::string>& columns) {
  std::vector<std::string> names;
  for (const std::string& column : columns)
    names.insert(names.end(), {column + "_mapped", column + "_lower", column + "_upper"});
  return names;
}

std::vector<std::string> apply_inputs(const apply_command& command) {
  if (command.input.files.size() != 1) refuse("apply takes one table after the model");
  return {command.input.files[0], command.model_file};
}

applied_counts add_applied_table(output_folder& out, const input_options& input, bool logarithmic,
                                 const row_map& map) {
  std::vector<std::string> wanted = input.values;
  row_filter::add_columns(input, wanted);
  row_copier copier(input.files[0], wanted, input);
  table& rows = copier.rows();
  const std::vector<table_column> columns = rows.number_columns(input.values);
  row_filter filter(input);
  filter.start(rows, columns[0]);

  std::vector<std::string> stems(columns.size());
  for (std::size_t k = 0; k < stems.size(); ++k) stems[k] = rows.header().names[columns[k].index];
  std::vector<std::string> added = band_names(stems);
  added.push_back((has_points(input) ? "point" : stems[0]) + "_extrapolated");
  spool text = out.start_spool();
  text.append(copier.header(added));

  applied_counts counts;
  std::size_t missing = 0;
  std::size_t left_out = 0;
  row_batch batch(columns.size());
  const auto write_batch = [&] {
    text.append(std::exchange(batch, row_batch(columns.size())).finish(map, [&](std::size_t line) {
      counts.extrapolated.add([&] {
        return has_points(input) ? fmt::format("{}, line {}", rows.header().file, line)
                                 : rows.header().place(line, columns[0].index);
      });
    }));
  };
  for (std::vector<double> values; copier.next(); values.clear()) {
    const bool is_wanted = copier.is_empty() || filter.admit(rows);
    if (is_wanted && !copier.is_empty()) read_values(rows, columns, logarithmic, values);
    ++(!is_wanted ? left_out : values.empty() ? missing : counts.mapped);
    batch.add(copier, values);
    if (batch.is_full()) write_batch();
  }
  write_batch();
  filter.finish();
  if (left_out > 0 && counts.mapped + missing == 0)
    refuse("{}: {}", rows.header().file, filter.why_no_rows());
  out.add("applied.csv", std::move(text));
  const std::size_t remarks = filter.not_data.count;
  const std::string choices = input.skip.empty()     ? "--select"
                              : input.select.empty() ? "--skip"
                                                     : "--select or --skip";
  counts.empty_rows = empty_rows_sentence({{left_out - remarks, "that " + choices + " leaves out"},
                                           {missing, "with a missing value"},
                                           {remarks, "of remarks"}});
  return counts;
}

}  // namespace monge::program
