// What each unit has beside its distributions: a group, a weight, covariates, a category of --by.
#include <algorithm>
#include <cmath>
#include <map>

#include "input/gather.hpp"

namespace monge::program {
namespace {

/// The cells of one trait, for each unit.
class trait_column {
 public:
  trait_column(const gathered_rows& rows, const input_options& options, std::size_t i)
      : rows_(rows), trait_(rows.traits[i]) {
    for (const unit_rows& unit : rows.units) {
      const auto listed = rows.listed.find(unit.name);
      if (trait_.is_listed && listed == rows.listed.end()) {
        refuse("{}: {} is not in {}; add it there, or leave it out with --skip",
               rows.place(unit.first_line), quote(unit.name), clean(options.units_file));
      }
      const trait_cell& cell =
          cells_.emplace_back((trait_.is_listed ? listed->second : unit).traits[i]);
      if (!is_utf8(cell.text)) refuse_cell(cell, "cannot be read");
      if (!cell.is_missing) continue;
      refuse("{}: the {} is missing for {}; fill it in, or leave the unit out with --skip",
             place(cell), trait_.noun(), quote(unit.name));
    }
  }

  /// Without a model to say which, a column is one of numbers if most of its cells are. A slip
  /// among them then does not make each number a category.
  [[nodiscard]] bool holds_numbers() const {
    const auto is_number = [](const trait_cell& cell) { return !std::isnan(cell.number); };
    return 2 * std::count_if(cells_.begin(), cells_.end(), is_number) >= std::ssize(cells_);
  }

  [[nodiscard]] unit_column numbers(std::string_view advice) const {
    unit_column result{clean(trait_.column), {}, {}};
    for (const trait_cell& cell : cells_) {
      if (!std::isfinite(cell.number)) {
        refuse_cell(cell, fmt::format("is not a finite number; mend it with --replace{}", advice));
      }
      if (trait_.use == trait_use::weight && cell.number < 0) refuse_cell(cell, "is negative");
      result.values.push_back(cell.number);
    }
    return result;
  }

  [[nodiscard]] unit_column categories() const {
    std::map<std::string, const trait_cell*> spellings;
    unit_column result{clean(trait_.column), {}, {}};
    std::vector<std::string>& names = result.categories;
    for (const trait_cell& cell : cells_) {
      const auto [first, is_new] = spellings.try_emplace(loose_form(cell.text), &cell);
      if (is_new) names.push_back(clean(cell.text));
      if (clean(first->second->text) == clean(cell.text)) continue;
      refuse_cell(cell, fmt::format("is nearly {} at {}; make them one, or tell them apart, with "
                                    "--replace",
                                    quote(first->second->text), rows_.place(first->second->line)));
    }
    std::sort(names.begin(), names.end(), natural_less);
    for (const trait_cell& cell : cells_) {
      const auto at = std::lower_bound(names.begin(), names.end(), clean(cell.text), natural_less);
      result.values.push_back(static_cast<double>(at - names.begin()));
    }
    return result;
  }

  [[nodiscard]] std::vector<unit_time> times() const {
    std::vector<unit_time> all;
    all.reserve(cells_.size());
    for (const trait_cell& cell : cells_) all.push_back({clean(cell.text), place(cell)});
    return all;
  }

  [[nodiscard]] std::vector<std::string> groups() const {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      names.push_back(clean(cells_[i].text));
      if (i == 0 || rows_.units[i].name != rows_.units[i - 1].name || names[i] == names[i - 1])
        continue;
      refuse_cell(cells_[i], fmt::format("is a second group for {}, beside {}",
                                         quote(rows_.units[i].name), quote(names[i - 1])));
    }
    return names;
  }

 private:
  [[nodiscard]] std::string place(const trait_cell& cell) const {
    return fmt::format("{}, column {}", rows_.place(cell.line), quote(trait_.column));
  }

  [[noreturn]] void refuse_cell(const trait_cell& cell, std::string_view problem) const {
    refuse("{}: {} {}{}", place(cell), quote(cell.text), problem, encoding_hint(cell.text));
  }

  const gathered_rows& rows_;
  const trait& trait_;
  std::vector<trait_cell> cells_;
};

}  // namespace

void build_traits(const gathered_rows& rows, const input_options& options, data_set& data) {
  std::vector<std::string> groups = options.by.empty() ? std::vector<std::string>() : data.units;
  for (std::size_t i = 0; i < rows.traits.size(); ++i) {
    const trait_column cells(rows, options, i);
    const trait& each = rows.traits[i];
    if (each.use == trait_use::group) {
      groups = cells.groups();
    } else if (each.use == trait_use::weight) {
      data.weights = cells.numbers("").values;
    } else if (each.use == trait_use::by && options.by_is_time) {
      data.times = cells.times();
    } else if (each.use == trait_use::by) {
      data.by = cells.categories();
    } else if (each.is_text || (!options.prediction && !cells.holds_numbers())) {
      data.covariates.push_back(cells.categories());
    } else {
      const std::string advice = ", or give --covariate " + clean(each.column) + ":category";
      data.covariates.push_back(cells.numbers(options.prediction ? "" : advice));
    }
  }
  std::map<std::string, index_t> numbers;
  for (const std::string& name : groups) {
    data.groups.push_back(numbers.try_emplace(name, std::ssize(numbers)).first->second);
  }
}

}  // namespace monge::program
