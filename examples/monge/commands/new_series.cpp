#include "commands/new_series.hpp"

#include <monge/measure/far_values.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "commands/row_copier.hpp"
#include "input/row_filter.hpp"
#include "input/text.hpp"
#include "input/time_labels.hpp"
#include "output/csv.hpp"

namespace monge::program {
namespace {

/// The rows of the new table, held until all are known, since each is ranked among the others.
class new_rows {
 public:
  new_rows(const correct_command& command, const data_set& data)
      : data_(&data), input_(&command.input), copier_(command.new_file, needed(), command.input) {
    table& rows = copier_.rows();
    column_ = rows.number_column(input_->values[0]);
    const std::string& name = rows.header().names[column_.index];
    header_ = copier_.header({name + "_corrected", name + "_extrapolated"});
    find_choices();
    while (copier_.next()) {
      csv_writer cells;
      copier_.write_cells(cells);
      row& added =
          rows_.emplace_back(row{.cells = std::move(cells).finish(), .line = rows.row().line()});
      if (!copier_.is_empty() && !is_remark(rows, column_)) read(added);
    }
  }

  [[nodiscard]] corrected_table correct(const std::vector<series_correction<double>>& fitted) {
    corrected_table result{.rows = rows_.size()};
    std::vector<std::vector<row*>> by_unit(fitted.size());
    std::vector<empty_rows> causes;
    std::size_t missing = 0;
    for (row* each : chosen_rows(causes)) {
      if (!each->error.empty()) refuse("{}", each->error);
      if (std::isnan(each->value)) {
        ++missing;
      } else {
        by_unit[each->unit].push_back(each);
      }
    }
    causes.push_back({missing, "with a missing value"});
    result.empty_rows = empty_rows_sentence(causes);
    for (std::size_t unit = 0; unit < fitted.size(); ++unit)
      correct_unit(by_unit[unit], fitted[unit], result);

    result.csv = header_;
    for (const row& each : rows_) {
      csv_writer csv;
      csv.number(each.corrected);
      (std::isnan(each.corrected) ? csv.empty() : csv.integer(each.extrapolated ? 1 : 0)).end_row();
      (result.csv += each.cells) += std::move(csv).finish();
    }
    return result;
  }

 private:
  struct row {
    std::string cells{};
    std::size_t line = 0;
    std::vector<bool> passes{};  ///< Each of `choices_`.
    std::string error{};         ///< It counts only if the row is chosen.
    double value = not_a_number;
    std::size_t unit = 0;
    index_t season = 0;
    double corrected = not_a_number;
    bool extrapolated = false;
    bool is_data = false;
  };

  struct row_choice {
    row_filter filter;
    bool skips;
    std::string cause;  ///< Of the rows that it turns away.
  };

  [[nodiscard]] std::vector<std::string> needed() const {
    if (data_->units.size() > 1 && input_->unit.empty())
      refuse("the training files are {} units, so --apply needs a --unit column",
             data_->units.size());
    std::vector<std::string> names = input_->unit;
    names.push_back(input_->values[0]);
    if (!input_->season.empty()) names.push_back(input_->season);
    return names;
  }

  /// The choices of rows that were made in training, as far as this table has their columns. Rows
  /// of observations are not corrected.
  void find_choices() {
    const table& rows = copier_.rows();
    const auto add = [&](const selection& choice, bool skips, std::string cause) {
      if (!rows.header().has(choice.column)) return;
      input_options only;
      (skips ? only.skip : only.select) = {choice};
      choices_.push_back({row_filter(only), skips, std::move(cause)});
      choices_.back().filter.start(rows, column_);
    };
    const auto left_out_by = [](std::string_view option, const selection& choice) {
      return fmt::format("that {} {} {} leaves out", option, clean(choice.column),
                         quote(choice.value));
    };
    if (const auto& pair = input_->pair; !pair.empty()) {
      add({pair[0], pair[2]}, /*skips=*/true,
          fmt::format("of observations ({} in column {})", quote(pair[2]), quote(pair[0])));
    }
    for (const selection& each : input_->select)
      add(each, /*skips=*/false, left_out_by("--select", each));
    for (const selection& each : input_->skip)
      add(each, /*skips=*/true, left_out_by("--skip", each));

    for (const std::string& name : input_->unit) unit_columns_.push_back(rows.header().find(name));
    if (!input_->season.empty()) season_column_ = season_column(rows.header(), input_->season);
    for (std::size_t i = 0; i < data_->units.size(); ++i) units_[data_->units[i]] = i;
    for (index_t s = 0; s < std::ssize(data_->seasons); ++s)
      seasons_[label_key(data_->seasons[s])] = s;
  }

  void read(row& to) {
    table& rows = copier_.rows();
    to.is_data = true;
    for (row_choice& choice : choices_) to.passes.push_back(choice.filter.admit(rows).has_value());
    try {
      to.value = rows.number(column_);
      if (std::isnan(to.value)) return;
      check_value(to.value);
      if (!unit_columns_.empty()) to.unit = read_unit();
      if (season_column_) to.season = read_season(*season_column_);
    } catch (const std::invalid_argument& error) {
      to.error = error.what();
    }
  }

  void check_value(double value) {
    const table& rows = copier_.rows();
    if (data_->logarithmic && value <= 0)
      rows.refuse_cell(column_, fmt::format("{} has no logarithm; leave out --log", value));
    if (const auto& domain = input_->domain;
        domain && (value < (*domain)[0] || value > (*domain)[1])) {
      rows.refuse_cell(column_, fmt::format("{} is outside the given domain, {} to {}", value,
                                            (*domain)[0], (*domain)[1]));
    }
  }

  std::size_t read_unit() {
    table& rows = copier_.rows();
    std::string name;
    for (const table_column column : unit_columns_)
      (name += name.empty() ? "" : " / ") += rows.text(column);
    auto found = units_.find(name);
    if (found == units_.end()) found = units_.find(clean(name));
    if (found == units_.end())
      rows.refuse_cell(unit_columns_[0],
                       fmt::format("the unit {} has no training data", quote(name)));
    return found->second;
  }

  index_t read_season(table_column column) {
    table& rows = copier_.rows();
    const std::string text(rows.text(column));
    if (const auto known = season_texts_.find(text); known != season_texts_.end())
      return known->second;
    if (rows.is_missing(column)) rows.refuse_cell(column, "the season is missing");
    const auto found = seasons_.find(label_key(text));
    if (found == seasons_.end()) {
      rows.refuse_cell(column, fmt::format("the season {} has no training data, which are for {}",
                                           quote(text), quote_list(data_->seasons)));
    }
    return season_texts_[text] = found->second;
  }

  /// A --select that no row passes, such as that of the training period, says nothing of this
  /// table. A row that is not chosen is counted under the first of its `causes`.
  [[nodiscard]] std::vector<row*> chosen_rows(std::vector<empty_rows>& causes) {
    std::vector<row*> chosen;
    for (row& each : rows_) {
      if (each.is_data) chosen.push_back(&each);
    }
    const std::size_t without_data = rows_.size() - chosen.size();
    for (std::size_t k = 0; k < choices_.size(); ++k) {
      const auto fails = [k](const row* each) { return !each->passes[k]; };
      if (choices_[k].skips || !std::all_of(chosen.begin(), chosen.end(), fails))
        causes.push_back({std::erase_if(chosen, fails), choices_[k].cause});
    }
    if (chosen.empty())
      refuse("{} has no rows of the model to correct", copier_.rows().header().file);
    causes.push_back({without_data, "without data"});
    return chosen;
  }

  /// A code such as -9999 would pass for a value, or for a dry day.
  void check_far_values(const std::vector<row*>& own, const std::vector<double>& values) {
    if (input_->domain || values.empty()) return;
    for (const auto& stray : far_values(std::array{empirical_measure<double>(values)})) {
      const row& at = *own[std::find(values.begin(), values.end(), stray.value) - values.begin()];
      refuse(
          "{}: {} is far from all the other values. If it is a code or a slip, name it with "
          "--missing {}; if it is real, give a --domain that holds it",
          copier_.rows().header().place(at.line, column_.index), at.value, at.value);
    }
  }

  void correct_unit(const std::vector<row*>& own, const series_correction<double>& fitted,
                    corrected_table& result) {
    std::vector<double> values;
    std::vector<index_t> seasons;
    for (const row* each : own) {
      if (season_column_ && !fitted.find_season(each->season)) {
        refuse(
            "{}: the season {} has no training data; the model and the observations each need {} "
            "values in it",
            copier_.rows().header().place(each->line, season_column_->index),
            quote(data_->seasons[each->season]), min_season_length);
      }
      values.push_back(data_->logarithmic ? std::log(each->value) : each->value);
      seasons.push_back(each->season);
    }
    check_far_values(own, values);
    const corrected_series<double> found = fitted(values, seasons);
    std::vector<double>& before = result.before.emplace_back();
    std::vector<double>& after = result.after.emplace_back();
    for (index_t i = 0; i < std::ssize(own); ++i) {
      own[i]->corrected = data_->logarithmic ? std::exp(found.values[i]) : found.values[i];
      own[i]->extrapolated = found.extrapolated[i];
      result.extrapolated += found.extrapolated[i] ? 1 : 0;
      before.push_back(own[i]->value);
      after.push_back(own[i]->corrected);
    }
    result.corrected += own.size();
    result.unranked += static_cast<std::size_t>(found.unranked);
  }

  const data_set* data_;
  const input_options* input_;
  row_copier copier_;
  std::string header_;
  table_column column_;
  std::vector<table_column> unit_columns_;
  std::optional<table_column> season_column_;
  std::vector<row_choice> choices_;
  std::map<std::string, std::size_t> units_;
  std::map<std::string, index_t> seasons_;       ///< By their keys,
  std::map<std::string, index_t> season_texts_;  ///< and as they are written here.
  std::vector<row> rows_;
};

}  // namespace

corrected_table correct_table(const correct_command& command, const data_set& data,
                              const std::vector<series_correction<double>>& fitted) {
  return new_rows(command, data).correct(fitted);
}

}  // namespace monge::program
