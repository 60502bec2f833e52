// Exit statuses, and the error for input that the program refuses.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace monge::program {

enum class exit_status { success = 0, failure = 1, bad_input = 2, not_converged = 3 };

/// Throws std::invalid_argument, as the library does; the program then exits with `bad_input`.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw std::invalid_argument(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace monge::program
