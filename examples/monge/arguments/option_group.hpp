// Options of each type, on CLI11, with errors that say what was expected.
#pragma once

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {

inline constexpr double smallest_positive = std::numeric_limits<double>::min();

using words = std::vector<std::string>;

/// A number in decimal notation from `least` to `most`. CLI11 by itself takes NaN to be in any
/// range, 010 for 8 and -1 for a large seed.
template <class Number>
Number to_number(std::string_view option, const std::string& text, Number least, Number most,
                 std::string_view expected = {}) {
  Number value{};
  const char* const end = text.data() + text.size();
  const auto result = [&] {
    if constexpr (std::floating_point<Number>) {
      return fast_float::from_chars(text.data(), end,
                                    value);  // Older libraries lack the standard's.
    } else {
      return std::from_chars(text.data(), end, value);
    }
  }();
  if (result.ec == std::errc() && result.ptr == end && value >= least && value <= most)
    return value;
  refuse("{} is {}, but must be {}", option, quote(text),
         expected.empty() ? fmt::format("a whole number from {} to {}", least, most) : expected);
}

/// Adds options to one section of a command's help.
class option_group {
 public:
  option_group(CLI::App& command, std::string title)
      : command_(&command), title_(std::move(title)) {}

  /// An option with `count` words, or up to `most`, that is given at most once.
  CLI::Option* add(const std::string& name, const std::string& meta, const std::string& help,
                   const std::function<void(const words&)>& take, int count = 1, int most = 0) {
    const auto callback = [take](const words& given) {
      take(given);
      return true;
    };
    CLI::Option* option = command_->add_option(name, callback, help);
    return option->type_size(count, std::max(count, most))->option_text(meta)->group(title_);
  }

  CLI::Option* text(const std::string& name, const std::string& meta, const std::string& help,
                    std::string& target) {
    return add(name, meta, help, [&target](const words& given) { target = given[0]; });
  }

  /// An option that may be repeated.
  CLI::Option* texts(const std::string& name, const std::string& meta, const std::string& help,
                     words& target) {
    return add(name, meta, help, [&target](const words& given) { target = given; })->take_all();
  }

  /// An option of two words that may be repeated.
  template <class Pair>
  void text_pairs(const std::string& name, const std::string& meta, const std::string& help,
                  std::vector<Pair>& target) {
    const auto take = [&target](const words& given) {
      for (std::size_t i = 0; i + 1 < given.size(); i += 2)
        target.push_back({given[i], given[i + 1]});
    };
    add(name, meta, help, take, 2)->take_all();
  }

  void flag(const std::string& name, const std::string& help, bool& target) {
    command_
        ->add_flag_callback(
            name, [&target] { target = true; }, help)
        ->group(title_);
  }

  /// Calls `take` with the index of the word among `choices`.
  void choice(const std::string& name, const words& choices, const std::string& help,
              const std::function<void(std::size_t)>& take) {
    add(name, fmt::to_string(fmt::join(choices, "|")), help, [=](const words& given) {
      const auto found = std::find(choices.begin(), choices.end(), fold(given[0]));
      if (found == choices.end()) {
        refuse("{} is {}, but must be one of {}", name, quote(given[0]), quote_list(choices));
      }
      take(static_cast<std::size_t>(found - choices.begin()));
    });
  }

  void choice(const std::string& name, const words& choices, const std::string& help,
              std::string& target) {
    choice(name, choices, help, [choices, &target](std::size_t i) { target = choices[i]; });
  }

  template <class Target, class Number>
  CLI::Option* whole(const std::string& name, const std::string& help, Target& target, Number least,
                     Number most) {
    return add(name, "N", help, [=, &target](const words& given) {
      target = to_number(name, given[0], least, most);
    });
  }

  template <class Target>
  void probability(const std::string& name, const std::string& help, Target& target) {
    add(name, "P", help, [name, &target](const words& given) {
      target = to_number(name, given[0], smallest_positive, 1.0, "above 0 and at most 1");
    });
  }

  void band_level(const std::string& name, const std::string& help, double& target) {
    add(name, "P", help, [name, &target](const words& given) {
      target = to_number(name, given[0], 0.001, 0.9999, "from 0.001 to 0.9999");
    });
  }

  /// Numbers with commas between them.
  void list(const std::string& name, const std::string& meta, const std::string& help,
            std::vector<double>& target, double least, double most, const std::string& expected) {
    const auto take = [=, &target](const words& given) {
      for (const std::string& word : given) {
        target.push_back(to_number(name, word, least, most, expected));
      }
    };
    add(name, meta, help, take)->delimiter(',')->take_all();
  }

  void range(const std::string& name, const std::string& help,
             std::optional<std::array<double, 2>>& target) {
    const auto end = [name](const std::string& text) {
      constexpr double largest = std::numeric_limits<double>::max();
      return to_number(name, text, -largest, largest, "a finite number");
    };
    add(
        name, "LO HI", help,
        [end, &target](const words& given) {
          target = {end(given[0]), end(given[1])};
        },
        2);
  }

 private:
  CLI::App* command_;
  std::string title_;
};

}  // namespace monge::program
