#include "input/labels.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

using word_list = std::vector<std::string>;

bool means_below(std::string_view word) {
  return is_one_of(word, {"<", "lt", "le", "u", "under", "below", "less", "fewer", "lower",
                          "younger", "most", "max", "unter", "weniger", "moins", "menos"});
}

bool means_strictly_above(std::string_view word) {
  return is_one_of(word,
                   {">", "gt", "over", "above", "more", "greater", "higher", "older", "\u00fcber"});
}

bool means_above(std::string_view word) {
  return means_strictly_above(word) || is_one_of(word, {"+", "ge", "plus", "up", "least", "from",
                                                        "mehr", "\u00e4lter", "m\u00e1s"});
}

bool joins_ends(std::string_view word) { return is_one_of(word, {"-", "to", "t", "bis"}); }

bool is_filler(std::string_view word) {
  return is_one_of(word, {"=", "age", "ages", "aged", "y", "old", "of", "and", "or", "but", "than",
                          "at", "no", "not", "equal"});
}

bool is_year_word(std::string_view word) { return is_one_of(word, {"year", "years", "yr", "yrs"}); }

bool is_short_time(std::string_view word) {
  return word.starts_with("month") || word.starts_with("week") || word.starts_with("day") ||
         word.starts_with("hour") || word.starts_with("minute");
}

/// A spreadsheet turns 1-4 into 04-Jan.
bool is_month_name(std::string_view word) {
  return is_one_of(word, {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "sept",
                          "oct", "nov", "dec"});
}

double multiplier_of(std::string_view word, bool is_money) {
  if (is_one_of(word, {"k", "thousand"})) return 1e3;
  if (is_one_of(word, {"mn", "mio", "million", "millions"}) || (is_money && word == "m"))
    return 1e6;
  return is_one_of(word, {"bn", "billion", "billions"}) ? 1e9 : 1;
}

/// A label as its numbers, and the words and signs before, between and after them.
class label_tokens {
 public:
  explicit label_tokens(std::string_view label) : text_(fold(label)) {
    for (const char* dash : {"\u2010", "\u2012", "\u2013", "\u2014", "\u2212", "~", ".."}) {
      boost::replace_all(text_, dash, "-");
    }
    boost::replace_all(text_, "\u2264", "<=");
    boost::replace_all(text_, "\u2265", ">=");
    boost::replace_all(text_, "\u221e", "inf");
    boost::replace_all(text_, "\u2019", "'");
    for (const char* sign : {"$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"}) {
      is_money = is_money || text_.find(sign) != std::string::npos;
      boost::replace_all(text_, sign, "");
    }
    if (!is_money && label.find(" K") != std::string::npos)
      boost::replace_all(text_, " k", " kelvin");
    // In (0,5] a lone comma stands between the ends.
    if ((text_.starts_with('(') || text_.starts_with('[')) &&
        text_.find(';') == std::string::npos && std::count(text_.begin(), text_.end(), ',') == 1) {
      boost::replace_first(text_, ",", ";");
    }
    for (std::size_t at = 0; at < text_.size();) at = take_token(at);
  }

  word_list numbers;
  std::vector<word_list> words{{}};  ///< One list more than there are numbers.
  bool is_money = false;

 private:
  [[nodiscard]] char at(std::size_t i) const { return i < text_.size() ? text_[i] : '\0'; }

  [[nodiscard]] bool is_infinity(std::size_t i) const {
    return text_.compare(i, 3, "inf") == 0 && !is_letter(at(i + 3));
  }

  /// A dash is a minus sign unless it follows a number or hangs on a word.
  [[nodiscard]] bool is_minus(std::size_t i) const {
    if (at(i) != '-' || !(is_digit(at(i + 1)) || is_infinity(i + 1))) return false;
    if (i == 0 || std::string_view("([<>=,;:_-").find(at(i - 1)) != std::string::npos) return true;
    return at(i - 1) == ' ' && (numbers.empty() || !words.back().empty() ||
                                std::string_view(",;").find(at(i - 2)) != std::string::npos);
  }

  [[nodiscard]] std::size_t number_end(std::size_t i) const {
    const auto digits_from = [&](std::size_t from) {
      return std::min(text_.find_first_not_of("0123456789", from), text_.size()) - from;
    };
    if (is_infinity(i)) return i + 3;
    for (i += digits_from(i);; i += 1 + digits_from(i + 1)) {
      if (at(i) == 'e' && (at(i + 1) == '+' || at(i + 1) == '-') && is_digit(at(i + 2))) {
        return i + 2 + digits_from(i + 2);
      }
      const bool is_mark = (at(i) == '.' || at(i) == ',') && is_digit(at(i + 1));
      const bool is_group = (at(i) == ' ' || at(i) == '\'') && digits_from(i + 1) == 3;
      if (!is_mark && !is_group) return i;
    }
  }

  std::size_t take_token(std::size_t start) {
    std::size_t end = start + 1;
    const bool is_fraction = at(start) == '.' && is_digit(at(end)) &&
                             (start == 0 || !(is_letter(at(start - 1)) || at(start - 1) == '.'));
    if (is_minus(start) || is_digit(at(start)) || is_fraction || is_infinity(start)) {
      end = number_end(is_minus(start) ? end : start);
      numbers.push_back(text_.substr(start, end - start));
      words.emplace_back();
    } else if (is_letter(at(start))) {
      while (is_letter(at(end))) ++end;
      const std::string word = text_.substr(start, end - start);
      // As in AGELT1.
      words.back().push_back(word.starts_with("age") && word.size() == 5 ? word.substr(3) : word);
    } else if (std::string_view("<>=+-/").find(at(start)) != std::string::npos) {
      words.back().emplace_back(1, at(start));
    }
    return end;
  }

  std::string text_;
};

bool contains(const word_list& words, bool (*is_wanted)(std::string_view)) {
  return std::any_of(words.begin(), words.end(), is_wanted);
}

/// The numbers of a label, times any "thousand" or "k" behind them. Sets `step`.
std::vector<double> read_ends(label_tokens& tokens, const number_parser& parse, double& step) {
  std::vector<double> ends;
  for (std::size_t i = 0; i < tokens.numbers.size(); ++i) {
    std::string& number = tokens.numbers[i];
    word_list& after = tokens.words[i + 1];
    const double factor = after.empty() ? 1 : multiplier_of(after.front(), tokens.is_money);
    if (factor > 1) after.erase(after.begin());
    if (tokens.is_money && is_ambiguous(number)) number.erase(number.size() - 4, 1);
    // 001 and 0509 are codes.
    const bool is_code = number.size() > 2 && number[0] == '0' && is_digit(number[1]);
    const double value = is_code ? not_a_number : parse(number);
    if (i == 1 && ends[0] <= value && step < factor) ends[0] *= factor;  // 5-10k
    ends.push_back(value * factor);
    if (std::isinf(value)) continue;
    const std::size_t mark = number.find_last_of(".,");
    const bool is_whole =
        mark == std::string::npos || (number.size() == mark + 4 && value == std::round(value));
    step = factor * (is_whole ? 1
                              : std::pow(10.0, static_cast<double>(mark + 1) -
                                                   static_cast<double>(number.size())));
  }
  return ends;
}

/// Opens the bin of one number at the end that its words name.
void open_end(bin_label& label, const word_list& before, const word_list& after) {
  const auto has = [&](std::string_view word) {
    return std::find(before.begin(), before.end(), word) != before.end();
  };
  // In "up to 19" and "- 19" the other end is left out, as it is in "85-".
  const bool lacks_start = !before.empty() && (before.back() == "to" || before.back() == "bis" ||
                                               before == word_list{"-"});
  bool below = contains(before, means_below) || contains(after, means_below);
  bool above = contains(before, means_above) || contains(after, means_above) ||
               (!after.empty() && after.back() == "-");
  if (lacks_start && !has("equal")) {
    below = true;
    above = false;
  }
  const bool is_negated = has("no") || has("not");
  if (is_negated) std::swap(below, above);
  if (below) {
    label.upper = std::exchange(label.lower, above ? not_a_number : -infinity);
  } else if (above) {
    label.upper = infinity;
    label.excludes_lower = contains(before, means_strictly_above) && !has("=") && !has("equal");
  }
}

/// Keeps the words that say nothing of the ends.
void keep_other_words(bin_label& label, const std::vector<word_list>& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const std::string& word : words[i]) {
      const std::string stem = is_year_word(word) ? "ye" : word.substr(0, 2);
      const bool is_known = means_below(word) || means_above(word) || joins_ends(word) ||
                            is_filler(word) || is_year_word(word);
      const bool follows_range = i == 2 && word == words[i].front() && !is_known;
      if (is_year_word(word) || is_short_time(word) || follows_range) label.units.insert(stem);
      if (is_known || (i > 0 && i + 1 < words.size())) continue;
      (i == 0 ? label.prefix : label.suffix) += word + ' ';
      label.stems.insert(stem);
    }
  }
}

}  // namespace

std::optional<bin_label> read_bin_label(std::string_view text, const number_parser& parse) {
  if (constexpr std::size_t longest = 300; text.size() > longest || !is_utf8(text))
    return std::nullopt;
  label_tokens tokens(text);
  const word_list& first_words = tokens.words.front();
  if (tokens.numbers.empty() && !first_words.empty() && first_words.back() == "open") {
    return bin_label{.lower = infinity, .upper = infinity};
  }
  if (tokens.numbers.empty() || tokens.numbers.size() > 2) return std::nullopt;
  for (const word_list& words : tokens.words) {
    if (contains(words, is_month_name)) return std::nullopt;
  }

  bin_label label;
  const std::vector<double> ends = read_ends(tokens, parse, label.step);
  label.lower = ends[0];
  if (ends.size() == 1) {
    open_end(label, tokens.words[0], tokens.words[1]);
  } else if (ends[0] <= ends[1] && tokens.words[1] != word_list{"/"}) {
    label.upper = ends[1];
  } else {
    return std::nullopt;
  }
  if (std::isnan(label.lower) || !(std::isfinite(label.lower) || std::isfinite(label.upper))) {
    return std::nullopt;
  }
  keep_other_words(label, tokens.words);
  return label;
}

double named_level(std::string_view text) {
  const std::string word = fold(text);
  if (is_one_of(word, {"min", "minimum"})) return 0;
  if (is_one_of(word, {"max", "maximum"})) return 1;
  return word == "median" ? 0.5 : not_a_number;
}

label_style::label_style(const std::map<std::string, placed_label>& labels) {
  std::map<std::string, int> stems;
  std::set<std::string> units;
  std::set<double> starts;
  for (const auto& [text, each] : labels) {
    const bin_label& label = each.label;
    for (const std::string& stem : label.stems) ++stems[stem];
    units.insert(label.units.begin(), label.units.end());
    if (units.size() > 1) {
      refuse("{}: {} is not in the units of the other labels; write it in those with --replace",
             each.place, quote(text));
    }
    starts.insert(label.lower);
    if (std::isfinite(label.upper)) step = step == 0 ? label.step : std::min(step, label.step);
  }

  const auto is_start = [&](double x) {
    const auto next = starts.lower_bound(x - step / 4);
    return next != starts.end() && *next <= x + step / 4;
  };
  int reach_next = 0;
  int fall_short = 0;
  for (const auto& [text, each] : labels) {
    const bin_label& label = each.label;
    // "hasta 19" is not 19. Words of its own are harmless only on a bin at zero, or on the last.
    const bool has_own_word =
        std::any_of(label.stems.begin(), label.stems.end(),
                    [&](const std::string& stem) { return stems[stem] == 1; });
    if (std::isnan(label.upper) && has_own_word && label.lower != 0 &&
        (label.lower < *starts.rbegin() || labels.size() == 1)) {
      refuse("{}: the words of {} are not known; write it as 5-9, <1 or 110+ with --replace",
             each.place, quote(text));
    }
    if (!std::isfinite(label.upper)) continue;
    if (label.lower < label.upper && is_start(label.upper)) {
      reach_next += std::isfinite(label.lower) ? 1 : 0;
    } else if (is_start(label.upper + step) || std::fmod(std::round(label.upper / step), 5) == 4) {
      ++fall_short;
    }
  }
  if (fall_short > 0 && fall_short >= reach_next) overhang = step;

  std::set<double> ends;
  for (const auto& entry : labels) {
    if (std::isfinite(entry.second.label.upper)) ends.insert(entry.second.label.upper);
  }
  for (const auto& entry : labels) {
    const bin_label& label = entry.second.label;
    if (label.excludes_lower && ends.contains(label.lower)) excluded_starts.insert(label.lower);
  }
}

}  // namespace monge::program
