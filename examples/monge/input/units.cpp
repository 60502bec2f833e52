// Which units take part.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "input/gather.hpp"

namespace monge::program {
namespace {

constexpr std::size_t listed_units = 30;

/// A name without its case, accents and punctuation, and without the zeros that lead its numbers.
std::string bare_name(std::string_view name) {
  const std::string text = without_accents(loose_form(name));
  std::string bare;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool follows_digit = !bare.empty() && is_digit(bare.back());
    const bool precedes_digit = i + 1 < text.size() && is_digit(text[i + 1]);
    if (is_letter(text[i]) || is_digit(text[i])) {
      if (text[i] != '0' || follows_digit || !precedes_digit) bare += text[i];
    } else if (follows_digit && precedes_digit) {
      bare += ' ';  // 1-11 is not 11-1.
    }
  }
  return bare;
}

/// Two names share one of these if they differ by one letter of a word of five or more, or by the
/// order of two. Short names and numbers differ by design.
std::vector<std::string> slip_forms(std::string_view name) {
  const std::string bare = bare_name(name);
  std::vector<std::string> forms{bare};
  const bool is_numbered =
      has_digit(bare) || name.find_last_of(" _-") == name.size() - 2;  // "site b"
  if (bare.size() < 5 || bare.size() > 40 || is_numbered) return forms;
  for (std::size_t i = 0; i < bare.size(); ++i) forms.push_back(std::string(bare).erase(i, 1));
  return forms;
}

bool has_numbers(const series& law) {
  const auto is_known = [](const bin& each) { return !std::isnan(each.mass); };
  return !law.values.empty() || any_of(law.bins, is_known);
}

/// The first side that the unit lacks, or the number of sides.
std::size_t lacked_side(const unit_rows& unit) {
  return std::find_if_not(unit.sides.begin(), unit.sides.end(), has_numbers) - unit.sides.begin();
}

bool is_whole(const unit_rows& unit) { return lacked_side(unit) == unit.sides.size(); }

std::string side_word(const gathered_rows& rows, std::size_t i) {
  if (rows.sides.size() == 1) return "values";
  const std::array roles{"covariate", "response", "predictor"};
  return fmt::format("{} ({})", roles.at(std::size_t(rows.sides[i].role)),
                     quote(rows.sides[i].title()));
}

/// Refuses a lone unit whose name is another's but for its punctuation or, if that one lacks
/// another side, but for one letter.
void check_names(const gathered_rows& rows) {
  const auto is_lone = [](const unit_rows& unit) {
    return !is_whole(unit) && any_of(unit.sides, has_numbers);
  };
  const auto refuse_slip = [&](const unit_rows& lone, const unit_rows& other) {
    refuse(
        "{}: {} has no {}, and its name is nearly that of {} at {}. If they are one unit, mend it "
        "with --replace; if not, leave it out with --skip",
        rows.place(lone.first_line), quote(lone.title), side_word(rows, lacked_side(lone)),
        quote(other.title), rows.place(other.first_line));
  };
  std::unordered_map<std::string, const unit_rows*> by_bare_name;
  std::unordered_map<std::string, const unit_rows*> lone_by_form;
  for (const unit_rows& unit : rows.units) {
    const auto [entry, is_new] = by_bare_name.try_emplace(bare_name(unit.title), &unit);
    if (!is_new && is_lone(unit)) refuse_slip(unit, *entry->second);
    if (!is_new && is_lone(*entry->second)) refuse_slip(*entry->second, unit);
    if (!is_lone(unit)) continue;
    for (const std::string& form : slip_forms(unit.name)) {
      const unit_rows& other = *lone_by_form.try_emplace(form, &unit).first->second;
      if (other.name != unit.name && lacked_side(other) != lacked_side(unit))
        refuse_slip(unit, other);
    }
  }
}

/// Refuses the lack of a side whose value in the column of --pair also occurs misspelled.
void check_pair_values(const gathered_rows& rows, const input_options& options,
                       const unit_rows& lone, std::size_t i) {
  const std::vector<std::string> wanted = slip_forms(rows.sides[i].name);
  for (const std::string& value : rows.filter.unpaired_values()) {
    const std::vector<std::string> found = slip_forms(value);
    const auto shared =
        std::find_first_of(found.begin(), found.end(), wanted.begin(), wanted.end());
    if (wanted[0].empty() || shared == found.end()) continue;
    refuse(
        "{}: {} has no {}, and column {} also holds {}; mend that with --replace, or leave it out "
        "with --skip{}",
        rows.place(lone.first_line), quote(lone.title), side_word(rows, i), quote(options.pair[0]),
        quote(value), encoding_hint(value));
  }
}

/// Refuses data in which no unit has every side, or in which most of each side has no partner.
void check_enough_pairs(const gathered_rows& rows,
                        const std::vector<std::vector<std::string>>& lacking) {
  const std::size_t whole = std::count_if(rows.units.begin(), rows.units.end(), is_whole);
  const bool has_pairs = lacking.size() > 1;
  if (whole > 0 && (!has_pairs || whole >= std::min(lacking[0].size(), lacking[1].size()))) return;
  std::string details;
  for (std::size_t i = 0; i < lacking.size(); ++i) {
    if (lacking[i].empty()) continue;
    details += fmt::format(" With no {}: {}.", side_word(rows, i), quote_list(lacking[i], 5));
  }
  if (const auto values = rows.filter.unpaired_values(); !values.empty()) {
    details += fmt::format(" The column of --pair also holds {}{}", quote_list(values, 8),
                           encoding_hint(fmt::to_string(fmt::join(values, " "))));
  }
  if (rows.missing.count > 0) {
    details += fmt::format(" Skipped {} (first at {}).",
                           count_of(rows.missing.count, "missing value"), rows.missing.first);
  }
  refuse("{}: {} of the units has {}.{}", rows.place(rows.units[0].first_line),
         whole == 0 ? "none" : "only a minority",
         !has_pairs            ? "any values"
         : lacking.size() == 2 ? "both sides"
                               : "every side",
         details);
}

/// A unit named "Total" beside others is their sum.
void leave_out_totals(std::vector<unit_rows>& units, std::vector<std::string>& notes) {
  const auto totals = std::stable_partition(units.begin(), units.end(), [](const unit_rows& unit) {
    return !names_total(unit.name) && !names_total(unit.title);
  });
  if (totals == units.begin() || totals == units.end()) return;
  std::vector<std::string> names;
  for (auto unit = totals; unit != units.end(); ++unit) names.push_back(unit->title);
  notes.push_back(
      fmt::format("Left out as totals of other units: {}. To keep one, rename it with --replace.",
                  quote_list(names, listed_units)));
  units.erase(totals, units.end());
}

}  // namespace

void choose_units(gathered_rows& rows, const input_options& options, data_set& data) {
  std::vector<unit_rows>& units = rows.units;
  std::sort(units.begin(), units.end(), [](const auto& a, const auto& b) {
    return a.name == b.name ? natural_less(a.title, b.title) : natural_less(a.name, b.name);
  });
  if (!options.unit.empty() || !options.by.empty()) leave_out_totals(units, data.notes);

  std::vector<std::vector<std::string>> lacking(rows.sides.size());
  for (unit_rows& unit : units) {
    for (std::size_t i = 0; i < lacking.size(); ++i) {
      series& law = unit.sides[i];
      law.title =
          quote(unit.title) + (lacking.size() == 1 ? "" : " (" + rows.sides[i].title() + ")");
      if (!law.hole.empty() && (has_numbers(law) || units.size() == 1)) refuse("{}", law.hole);
      if (has_numbers(law)) continue;
      for (const unlabeled_row& row : law.unlabeled) {
        if (row.mass > 0) refuse("{}", row.error);
      }
      if (lacking[i].empty()) check_pair_values(rows, options, unit, i);
      lacking[i].push_back(unit.title);
    }
  }
  if (!all_of(units, is_whole)) check_names(rows);
  check_enough_pairs(rows, lacking);
  for (std::size_t i = 0; i < lacking.size(); ++i) {
    if (lacking[i].empty()) continue;
    data.notes.push_back(fmt::format("Left out {} with no {}: {}.",
                                     count_of(lacking[i].size(), "unit"), side_word(rows, i),
                                     quote_list(lacking[i], listed_units)));
  }
  std::erase_if(units, std::not_fn(is_whole));
  for (const unit_rows& unit : units) {
    data.units.push_back(unit.name);
    data.rows += unit.rows;
  }
}

}  // namespace monge::program
