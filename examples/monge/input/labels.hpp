// The names of bins, such as 1-4, Y_LT1 and "$35,000 and over", and of levels, such as median.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "input/numbers.hpp"

namespace monge::program {

/// A label is one or two numbers among words and signs. Two numbers are a range. One is a lower
/// edge, unless a word or sign makes the bin open below or above.
struct bin_label {
  /// The ends as they were written. An open end is infinite, `upper` is NaN for a lower edge, and
  /// both are infinite for "open", which starts where the other bins end.
  double lower = 0;
  double upper = not_a_number;
  double step = 1;                ///< The last place of the last number: 0.1 in 0-9.9.
  bool excludes_lower = false;    ///< As in "over 64".
  std::string prefix{};           ///< The other words before the first number.
  std::set<std::string> stems{};  ///< The first two letters of those, and of those after the last.
  std::set<std::string> units{};  ///< The stems of the words that measure, such as "months".
  std::string place{};            ///< Where it first stands.
};

/// Splits a label into its numbers, and the words and signs before, between and after them.
class label_reader {
 public:
  /// Reads one number of a label, or returns NaN.
  using number_parser = std::function<double(std::string_view)>;

  /// Nothing for text that is no label.
  [[nodiscard]] static std::optional<bin_label> read(std::string_view text,
                                                     const number_parser& parse = parse_any) {
    if (constexpr std::size_t longest = 300; text.size() > longest || !is_utf8(text)) return {};
    return label_reader(text).to_label(parse);
  }

 private:
  using word_list = std::vector<std::string>;

  enum class meaning : std::uint8_t { none, below, beyond, above, filler, years, time, month };

  static meaning meaning_of(const std::string& word) {
    constexpr std::array<std::pair<meaning, std::string_view>, 6> lexicon{
        {{meaning::below,
          " < lt le u under below less fewer lower younger most max unter weniger moins menos "},
         {meaning::beyond, " > gt over above more greater higher older über "},
         {meaning::above, " + ge plus up least from mehr älter más "},
         {meaning::filler, " - = to t bis age ages aged y old of and or but than at no not equal "},
         {meaning::years, " year years yr yrs "},
         {meaning::month, " jan feb mar apr may jun jul aug sep sept oct nov dec "}}};
    for (const auto& [meant, words] : lexicon) {
      if (words.find(' ' + word + ' ') != std::string::npos) return meant;
    }
    const auto starts = [&](const char* unit) { return word.starts_with(unit); };
    const std::array times{"month", "week", "day", "hour", "minute"};
    return any_of(times, starts) ? meaning::time : meaning::none;
  }

  static bool says(const word_list& words, meaning wanted) {
    return any_of(words, [&](const std::string& word) { return meaning_of(word) == wanted; });
  }

  explicit label_reader(std::string_view label) : text_(fold(label)) {
    for (const char* dash : {"\u2010", "\u2012", "\u2013", "\u2014", "\u2212", "~", ".."}) {
      boost::replace_all(text_, dash, "-");
    }
    for (const auto& [sign, ascii] :
         {std::pair{"≤", "<="}, {"≥", ">="}, {"∞", "inf"}, {"’", "'"}}) {
      boost::replace_all(text_, sign, ascii);
    }
    const std::size_t size = text_.size();
    for (const char* sign : {"$", "€", "£", "¥", "₹"}) boost::replace_all(text_, sign, "");
    is_money_ = text_.size() < size;
    if (!is_money_ && label.find(" K") != std::string::npos)
      boost::replace_all(text_, " k", " kelvin");
    // In (0,5] a lone comma stands between the ends.
    if (is_at(0, "([") && !contains(text_, ';') &&
        std::count(text_.begin(), text_.end(), ',') == 1) {
      boost::replace_first(text_, ",", ";");
    }
    for (std::size_t i = 0; i < text_.size();) i = take_token(i);
  }

  [[nodiscard]] char at(std::size_t i) const { return i < text_.size() ? text_[i] : '\0'; }
  [[nodiscard]] bool is_at(std::size_t i, std::string_view any) const {
    return contains(any, at(i));
  }

  [[nodiscard]] bool is_infinity(std::size_t i) const {
    return text_.compare(i, 3, "inf") == 0 && !is_letter(at(i + 3));
  }

  /// A dash is a minus sign unless it follows a number or hangs on a word.
  [[nodiscard]] bool is_minus(std::size_t i) const {
    if (at(i) != '-' || !(is_digit(at(i + 1)) || is_infinity(i + 1))) return false;
    if (i == 0 || is_at(i - 1, "([<>=,;:_-")) return true;
    return at(i - 1) == ' ' && (numbers_.empty() || !words_.back().empty() || is_at(i - 2, ",;"));
  }

  [[nodiscard]] std::size_t number_end(std::size_t i) const {
    if (is_infinity(i)) return i + 3;
    for (i += count_digits(text_, i);; i += 1 + count_digits(text_, i + 1)) {
      const bool is_exponent = at(i) == 'e' && is_at(i + 1, "+-") && is_digit(at(i + 2));
      if (is_exponent) return i + 2 + count_digits(text_, i + 2);
      const bool is_mark = is_at(i, ".,") && is_digit(at(i + 1));
      if (!is_mark && !(is_at(i, " '") && count_digits(text_, i + 1) == 3)) return i;
    }
  }

  std::size_t take_token(std::size_t start) {
    std::size_t end = start + 1;
    const bool is_fraction =
        at(start) == '.' && is_digit(at(end)) && !is_letter(at(start - 1)) && at(start - 1) != '.';
    if (is_minus(start) || is_digit(at(start)) || is_fraction || is_infinity(start)) {
      end = number_end(is_minus(start) ? end : start);
      numbers_.push_back(text_.substr(start, end - start));
      words_.emplace_back();
    } else if (is_letter(at(start))) {
      while (is_letter(at(end))) ++end;
      if (end == start + 5 && text_.compare(start, 3, "age") == 0) start += 3;  // As in AGELT1.
      words_.back().push_back(text_.substr(start, end - start));
    } else if (is_at(start, "<>=+-/")) {
      words_.back().emplace_back(1, at(start));
    }
    return end;
  }

  std::optional<bin_label> to_label(const number_parser& parse) {
    const bool says_open = numbers_.empty() && !words_[0].empty() && words_[0].back() == "open";
    if (says_open) return bin_label{.lower = infinity, .upper = infinity};
    // A spreadsheet turns 1-4 into 04-Jan.
    const auto is_date = [](const word_list& words) { return says(words, meaning::month); };
    if (numbers_.empty() || numbers_.size() > 2 || any_of(words_, is_date)) return {};
    bin_label label;
    for (std::size_t i = 0; i < numbers_.size(); ++i) read_end(i, parse, label);
    if (numbers_.size() == 1) {
      open_end(label);
    } else if (!(label.lower <= label.upper) || words_[1] == word_list{"/"}) {
      return {};
    }
    if (std::isnan(label.lower) || (std::isinf(label.lower) && !std::isfinite(label.upper)))
      return {};
    keep_other_words(label);
    return label;
  }

  [[nodiscard]] double multiplier_of(std::string_view word) const {
    if (is_one_of(word, {"k", "thousand"})) return 1e3;
    if (is_one_of(word, {"mn", "mio", "million", "millions"}) || (is_money_ && word == "m"))
      return 1e6;
    return is_one_of(word, {"bn", "billion", "billions"}) ? 1e9 : 1;
  }

  /// Sets an end to its number, times any "thousand" or "k" behind it.
  void read_end(std::size_t i, const number_parser& parse, bin_label& label) {
    std::string& number = numbers_[i];
    word_list& after = words_[i + 1];
    const double factor = after.empty() ? 1 : multiplier_of(after.front());
    if (factor > 1) after.erase(after.begin());
    if (is_money_ && is_ambiguous(number)) number.erase(number.size() - 4, 1);
    const bool is_code = number.size() > 2 && number[0] == '0' && is_digit(number[1]);  // 001, 0509
    const double value = is_code ? not_a_number : parse(number);
    if (i == 1 && label.lower <= value && label.step < factor) label.lower *= factor;  // 5-10k
    (i == 0 ? label.lower : label.upper) = value * factor;
    const std::size_t mark = number.find_last_of(".,");
    const double places = mark == std::string::npos ? 0 : double(number.size() - mark - 1);
    const bool is_thousands = places == 3 && value == std::round(value);
    if (!std::isinf(value)) label.step = factor * (is_thousands ? 1 : std::pow(10.0, -places));
  }

  /// Opens the bin of one number at the end that its words name.
  void open_end(bin_label& label) const {
    const word_list& before = words_[0];
    const word_list& after = words_[1];
    const auto is_said = [&](meaning wanted) {
      return says(before, wanted) || says(after, wanted);
    };
    // In "up to 19" and "- 19" the other end is left out, as it is in "85-".
    const bool lacks_start = !before.empty() && !contains(before, "equal") &&
                             (is_one_of(before.back(), {"to", "bis"}) || before == word_list{"-"});
    const bool lacks_end = !after.empty() && after.back() == "-";
    bool below = lacks_start || is_said(meaning::below);
    bool above = !lacks_start && (lacks_end || is_said(meaning::above) || is_said(meaning::beyond));
    if (contains(before, "no") || contains(before, "not")) std::swap(below, above);
    if (below) {
      label.upper = std::exchange(label.lower, above ? not_a_number : -infinity);
    } else if (above) {
      label.upper = infinity;
      label.excludes_lower =
          says(before, meaning::beyond) && !contains(before, "=") && !contains(before, "equal");
    }
  }

  /// Keeps the words that say nothing of the ends.
  void keep_other_words(bin_label& label) const {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      for (const std::string& word : words_[i]) {
        const meaning meant = meaning_of(word);
        if (meant == meaning::years) label.units.insert("ye");
        if (meant != meaning::none && meant != meaning::time) continue;
        const bool follows_range = i == 2 && word == words_[i].front();
        if (meant == meaning::time || follows_range) label.units.insert(word.substr(0, 2));
        if (i == 0) label.prefix += word + ' ';
        if (i == 0 || i + 1 == words_.size()) label.stems.insert(word.substr(0, 2));
      }
    }
  }

  std::string text_;
  word_list numbers_;
  std::vector<word_list> words_{{}};  ///< One list more than there are numbers.
  bool is_money_ = false;
};

/// The level of "min", "median" or "max", or else NaN.
[[nodiscard]] inline double named_level(std::string_view text) {
  const std::string word = fold(text);
  if (is_one_of(word, {"min", "minimum"})) return 0;
  if (is_one_of(word, {"max", "maximum"})) return 1;
  return word == "median" ? 0.5 : not_a_number;
}

/// What only all the labels together show.
struct label_style {
  /// Refuses labels in different units, and words that may hide an open end.
  explicit label_style(const std::map<std::string, bin_label>& labels) {
    std::map<std::string, int> stems;
    std::set<std::string> units;
    std::set<double> starts;
    std::set<double> ends;
    for (const auto& [text, label] : labels) {
      for (const std::string& stem : label.stems) ++stems[stem];
      units.insert(label.units.begin(), label.units.end());
      if (units.size() > 1) {
        refuse("{}: {} is not in the units of the other labels; write it in those with --replace",
               label.place, quote(text));
      }
      starts.insert(label.lower);
      if (!std::isfinite(label.upper)) continue;
      ends.insert(label.upper);
      step = step == 0 ? label.step : std::min(step, label.step);
    }

    const auto is_start = [&](double x) {
      return starts.lower_bound(x - step / 4) != starts.upper_bound(x + step / 4);
    };
    const auto is_own = [&](const std::string& stem) { return stems[stem] == 1; };
    int reach_next = 0;
    int fall_short = 0;
    for (const auto& [text, label] : labels) {
      // "hasta 19" is not 19. Words of its own are harmless only on a bin at zero, or on the last.
      if (std::isnan(label.upper) && any_of(label.stems, is_own) && label.lower != 0 &&
          (label.lower < *starts.rbegin() || labels.size() == 1)) {
        refuse("{}: the words of {} are not known; write it as 5-9, <1 or 110+ with --replace",
               label.place, quote(text));
      }
      if (label.excludes_lower && ends.contains(label.lower)) excluded_starts.insert(label.lower);
      if (!std::isfinite(label.upper)) continue;
      if (label.lower < label.upper && is_start(label.upper)) {
        reach_next += std::isfinite(label.lower) ? 1 : 0;
      } else if (is_start(label.upper + step) ||
                 std::fmod(std::round(label.upper / step), 5) == 4) {
        ++fall_short;
      }
    }
    if (fall_short > 0 && fall_short >= reach_next) overhang = step;
  }

  double step = 0;  ///< Bins that are no further apart than this meet.
  /// How far past its written end a bin reaches: 1 among 1-4, 5-9; 0.1 among 0-9.9, 10-19.9; and 0
  /// among 0-5, 5-10.
  double overhang = 0;
  std::set<double> excluded_starts;  ///< The 64 of "over 64", where 60-64 comes before it.
};

}  // namespace monge::program
