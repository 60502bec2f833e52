// The columns of a wide table, in which a row is a whole distribution.
#pragma once

#include "input/header.hpp"
#include "input/labels.hpp"

namespace monge::program {

/// The columns named as bins or levels, plainly (0-4, 25%) or among shared words (age_0, p25).
class wide_header {
 public:
  struct column {
    std::size_t index;
    std::string label;  ///< Its name as a long table would have it: 95% for p95.
  };

  /// The columns that options name may be empty in `names`.
  wide_header(std::vector<std::string> names, const input_options& options)
      : names_(std::move(names)), has_levels_(options.wide == wide_columns::levels) {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (!names_[i].empty()) names_[i] = std::string(replaced(names_[i], options));
      if (is_utf8(names_[i])) add_to_family(i, fold(names_[i]));
    }
    // Words such as min and max go with the levels of any family.
    const auto size = [&](const std::string& prefix) {
      const std::size_t count = families_[prefix].size();
      return std::pair(has_levels_ && !prefix.empty() && count >= 2, count);
    };
    columns_ = families_[""];
    for (const auto& family : families_) {
      if (size(family.first) > size(prefix_)) prefix_ = family.first;
    }
    if (prefix_.empty()) return;
    columns_.insert(columns_.end(), families_[prefix_].begin(), families_[prefix_].end());
    std::sort(columns_.begin(), columns_.end(), [](auto& a, auto& b) { return a.index < b.index; });
  }

  [[nodiscard]] std::size_t size() const { return columns_.size(); }

  /// Refuses names that could be misread, and adds those of the other columns to `ignored`.
  [[nodiscard]] std::vector<column> take(const table_header& header,
                                         std::set<std::string>& ignored) {
    header_ = &header;
    if (columns_.empty())
      refuse("{}, line {}: no column is left for --wide", header.file, header.line);
    const std::vector<column>& largest = families_[prefix_];
    for (const auto& [prefix, family] : families_) {
      if (prefix.empty() || prefix == prefix_ || family.size() < largest.size()) continue;
      refuse("{}: this starts a second set of --wide columns, beside that of {}; keep only one",
             place(family[0].index), quote(names_[largest[0].index]));
    }
    if (has_levels_) rewrite_levels();
    if (!has_levels_) undo_dots();
    if (!has_levels_) check_not_codes();
    for (const column& used : columns_) names_[used.index].clear();

    // Leaving out a bin whose name is mistyped, or was turned into a date, would lose its mass.
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (!names_[i].empty()) ignored.insert(names_[i]);
      const std::string name = fold(names_[i]);
      const bool is_among = i + 1 >= columns_.front().index && i <= columns_.back().index + 1;
      if (!has_digit(name) || !(is_among || is_digit(name.front())) || is_side_note(name)) continue;
      refuse(
          "{}: this looks like one of the --wide columns, but is not named as they are; rename it "
          "with --replace, without digits if it is not one of them{}",
          place(i), encoding_hint(names_[i]));
    }
    return columns_;
  }

 private:
  /// The margins of error that stand beside a survey's counts are no bins.
  static bool is_side_note(std::string_view name) {
    return name.find("margin of error") != std::string::npos || name.starts_with("annotation");
  }

  [[nodiscard]] std::string place(std::size_t i) const { return header_->place(header_->line, i); }

  void add_to_family(std::size_t index, const std::string& name) {
    std::size_t start = has_digit(name) ? name.find_first_of(digit_signs) : 0;
    if (has_levels_) {
      const double level = has_digit(name) ? parse_any(name.substr(start)) : named_level(name);
      if (std::isfinite(level))
        families_[name.substr(0, start)].push_back({index, name.substr(start)});
      return;
    }
    // The prefix may hold a number too, as in pop2020_0_4.
    const bool skips_number = start > 0 && is_letter(name.front()) && !label_reader::read(name);
    start = skips_number ? start + count_digits(name, start) : 0;
    if (skips_number && name[start] == '-') ++start;
    const std::optional<bin_label> label = label_reader::read(name.substr(start));
    if (!label || is_side_note(name)) return;
    families_[name.substr(0, start) + label->prefix].push_back({index, name.substr(start)});
  }

  /// Reads p5, ..., p95 as percentages and q1, q2, q3 as quartiles, and leaves q0.05, ..., q0.95.
  void rewrite_levels() {
    const auto is_bare = [](const column& each) { return is_digit(each.label.back()); };
    const bool are_quartiles = all_of(columns_, [&](const column& each) {
      return !is_bare(each) || is_one_of(fold(names_[each.index]), {"q1", "q2", "q3"});
    });
    const auto is_large = [&](const column& each) {
      return is_bare(each) && parse_any(each.label) > 10;
    };
    if (!are_quartiles && !any_of(columns_, is_large)) return;
    for (column& each : columns_) {
      if (is_bare(each) && are_quartiles) each.label = std::to_string(25 * (each.label[0] - '0'));
      if (is_bare(each)) each.label += '%';
    }
  }

  /// R turns 20-39 into X20.39 or age.20.39. Those are ranges if one begins where another ends.
  void undo_dots() {
    std::set<double> starts;
    std::vector<std::pair<column*, double>> dotted;  // With the number after the dot.
    for (column& each : columns_) {
      const std::size_t start = std::min(each.label.find_first_of(digit_signs), each.label.size());
      const std::string numbers =
          each.label.substr(start, each.label.find_last_of(digit_signs) + 1 - start);
      const std::size_t dot = numbers.find('.');
      starts.insert(std::fmax(parse_plain(numbers.substr(0, dot)), -1));
      if (dot == std::string::npos || is_ambiguous(numbers)) continue;
      const double upper = parse_plain(numbers.substr(dot + 1));
      if (!(upper > parse_plain(numbers.substr(0, dot))) || numbers[dot + 1] == '0')
        return;  // Decimals.
      dotted.emplace_back(&each, upper);
    }
    const auto meeting = std::count_if(dotted.begin(), dotted.end(), [&](const auto& each) {
      return starts.contains(each.second) || starts.contains(each.second + 1);
    });
    for (const auto& [each, upper] : dotted) {
      std::string& label = each->label;
      const std::size_t start = label.find_first_of(digit_signs);
      if (start == 0) continue;  // R leaves no name that starts with a digit.
      if (meeting > 0 && meeting + 1 >= std::ssize(dotted)) {
        label[label.find('.', start)] = '-';
      } else if (label[start - 1] == '.' || names_[each->index].starts_with('X')) {
        refuse(
            "{}: the name is ambiguous, as R writes both 5-9 and 5.9 as X5.9; read the table into "
            "R "
            "with check.names = FALSE",
            place(each->index));
      }
    }
  }

  /// V2, V3, V4 and B19001e1, B19001e2 count the columns, and say nothing of their bins.
  void check_not_codes() const {
    const double first = label_reader::read(columns_[0].label).value_or(bin_label{}).lower;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const bin_label label = label_reader::read(columns_[i].label).value_or(bin_label{});
      if (!std::isnan(label.upper) || label.lower != first + static_cast<double>(i)) return;
    }
    const bool is_code =
        has_digit(prefix_) ||
        is_one_of(trim(prefix_), {"v", "var", "col", "column", "field", "unnamed", "bin"});
    if (prefix_.empty() || !(is_code || first == 1 || first >= 1000)) return;
    refuse("{}: the names look like codes that count the columns; give each its bin with --replace",
           place(columns_[0].index));
  }

  std::vector<std::string> names_;
  bool has_levels_;
  std::map<std::string, std::vector<column>> families_;  ///< By the words before their numbers.
  std::string prefix_;                                   ///< That of the largest family.
  std::vector<column> columns_;  ///< That family, and the names without a prefix.
  const table_header* header_ = nullptr;
};

}  // namespace monge::program
