// Exit statuses, and the error for input that the program refuses.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace monge::program {

enum class exit_status { success = 0, failure = 1, bad_input = 2, not_converged = 3 };

/// Throws std::invalid_argument, as the library does; the program then exits with `bad_input`.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw std::invalid_argument(fmt::format(message, std::forward<Args>(args)...));
}

/// A refusal of the library's, less the name of the function that made it.
[[nodiscard]] inline std::string_view without_function(const std::invalid_argument& error) {
  const std::string_view text = error.what();
  return text.starts_with("monge::") ? text.substr(text.find(": ") + 2) : text;
}

/// Returns `call()`, for a call whose refusals mean something to the user as they are.
template <class Call>
auto in_users_words(const Call& call) {
  try {
    return call();
  } catch (const std::invalid_argument& error) {
    refuse("{}", without_function(error));
  }
}

}  // namespace monge::program
