#include "input/pairing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "errors.hpp"
#include "input/text.hpp"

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

bool has_side(const unit_rows& unit, std::size_t side) {
  const series& numbers = unit.sides[side];
  const auto is_rate = [](double mass) { return !std::isnan(mass); };
  return !numbers.positions.empty() &&
         (numbers.masses.empty() ||
          std::any_of(numbers.masses.begin(), numbers.masses.end(), is_rate));
}

std::string side_word(const gathered_rows& rows, std::size_t side) {
  const std::string& name =
      rows.side_names[side].empty() ? rows.quantities[side] : rows.side_names[side];
  return rows.sides == 1
             ? "values"
             : fmt::format("{} ({})", side == 0 ? "covariate" : "response", quote(name));
}

/// Refuses a lone unit whose name is another's but for its punctuation or, if that one has just the
/// side which it lacks, but for one letter.
void check_names(const gathered_rows& rows) {
  std::unordered_map<std::string, const unit_rows*> by_bare_name;
  std::array<std::unordered_map<std::string, const unit_rows*>, 2> lone_by_form;
  const auto is_lone = [](const unit_rows& unit) { return has_side(unit, 0) != has_side(unit, 1); };
  const auto refuse_slip = [&](const unit_rows& lone, const unit_rows& other) {
    refuse(
        "{}: {} has no {}, and its name is nearly that of {} at {}. If they are one unit, mend it "
        "with --replace; if not, leave it out with --skip",
        rows.place(lone.first_line), quote(lone.name), side_word(rows, has_side(lone, 0) ? 1 : 0),
        quote(other.name), rows.place(other.first_line));
  };
  for (const unit_rows& unit : rows.units) {
    const auto [entry, is_new] = by_bare_name.try_emplace(bare_name(unit.name), &unit);
    if (!is_new && is_lone(unit)) refuse_slip(unit, *entry->second);
    if (!is_new && is_lone(*entry->second)) refuse_slip(*entry->second, unit);
    if (!is_lone(unit)) continue;
    const std::size_t side = has_side(unit, 0) ? 0 : 1;
    for (const std::string& form : slip_forms(unit.name)) {
      const auto other = lone_by_form[1 - side].find(form);
      if (other != lone_by_form[1 - side].end()) refuse_slip(unit, *other->second);
      lone_by_form[side].try_emplace(form, &unit);
    }
  }
}

/// Refuses the lack of a side whose value in the column of --pair also occurs misspelled.
void check_pair_values(const gathered_rows& rows, const input_options& options,
                       const unit_rows& lone, std::size_t side) {
  for (const std::string& value : rows.filter.unpaired_values()) {
    const std::vector<std::string> wanted = slip_forms(options.pair[1 + side]);
    const std::vector<std::string> found = slip_forms(value);
    if (wanted[0].empty() || std::find_first_of(found.begin(), found.end(), wanted.begin(),
                                                wanted.end()) == found.end()) {
      continue;
    }
    refuse(
        "{}: {} has no {}, and column {} also holds {}; mend that with --replace, or leave it out "
        "with --skip{}",
        rows.place(lone.first_line), quote(lone.name), side_word(rows, side),
        quote(options.pair[0]), quote(value), encoding_hint(value));
  }
}

/// Refuses data in which no unit has both sides, or in which most of each side has no partner.
void check_enough_pairs(const gathered_rows& rows,
                        const std::array<std::vector<std::string>, 2>& lacking, std::size_t whole) {
  if (whole > 0 && whole >= std::min(lacking[0].size(), lacking[1].size())) return;
  const auto without = [&](std::size_t side) {
    return lacking[side].empty() ? ""
                                 : fmt::format(" With no {}: {}.", side_word(rows, side),
                                               quote_list(lacking[side], 5));
  };
  std::string others;
  if (const auto values = rows.filter.unpaired_values(); !values.empty()) {
    others = fmt::format(" The column of --pair also holds {}{}", quote_list(values, 8),
                         encoding_hint(fmt::to_string(fmt::join(values, " "))));
  }
  refuse("{}: {} of the units has {}.{}{}{}", rows.place(rows.units[0].first_line),
         whole == 0 ? "none" : "only a minority", rows.sides == 1 ? "any values" : "both sides",
         without(0), without(1), others);
}

/// A unit named "Total" beside others is their sum.
void leave_out_totals(std::vector<unit_rows>& units, std::vector<std::string>& notes) {
  const auto totals = std::stable_partition(
      units.begin(), units.end(), [](const unit_rows& unit) { return !names_total(unit.name); });
  if (totals == units.begin() || totals == units.end()) return;
  std::vector<std::string> names;
  for (auto unit = totals; unit != units.end(); ++unit) names.push_back(unit->name);
  notes.push_back(
      fmt::format("Left out as totals of other units: {}. To keep one, rename it with --replace.",
                  quote_list(names, listed_units)));
  units.erase(totals, units.end());
}

}  // namespace

void choose_units(gathered_rows& rows, const input_options& options,
                  std::vector<std::string>& notes) {
  std::vector<unit_rows>& units = rows.units;
  std::sort(units.begin(), units.end(),
            [](const auto& a, const auto& b) { return natural_less(a.name, b.name); });
  if (!options.unit.empty()) leave_out_totals(units, notes);

  const auto is_whole = [&](const unit_rows& unit) {
    return has_side(unit, 0) && has_side(unit, rows.sides - 1);
  };
  std::array<std::vector<std::string>, 2> lacking;
  std::size_t whole = 0;
  for (const unit_rows& unit : units) {
    whole += is_whole(unit) ? 1 : 0;
    for (std::size_t side = 0; side < rows.sides; ++side) {
      const series& numbers = unit.sides[side];
      if (has_side(unit, side)) {
        if (!numbers.hole.empty()) refuse("{}", numbers.hole);
        continue;
      }
      if (!numbers.hole.empty() && units.size() == 1) refuse("{}", numbers.hole);
      for (const unlabeled_row& row : numbers.unlabeled) {
        if (row.mass > 0) refuse("{}", row.error);
      }
      if (lacking[side].empty()) check_pair_values(rows, options, unit, side);
      lacking[side].push_back(unit.name);
    }
  }
  if (whole == units.size()) return;

  if (rows.sides == 2) check_names(rows);
  check_enough_pairs(rows, lacking, whole);
  for (std::size_t side = 0; side < rows.sides; ++side) {
    if (lacking[side].empty()) continue;
    notes.push_back(fmt::format("Left out {} with no {}: {}.",
                                count_of(lacking[side].size(), "unit"), side_word(rows, side),
                                quote_list(lacking[side], listed_units)));
  }
  std::erase_if(units, [&](const unit_rows& unit) { return !is_whole(unit); });
}

}  // namespace monge::program
