// Running the main function of an example from a test case.
#pragma once

#include <array>
#include <string>

#include "support/catch.hpp"

inline int exit_status(int (*program)()) { return program(); }

/// It gets no arguments.
inline int exit_status(int (*program)(int, char**)) {
  std::string name = "example";
  std::array<char*, 2> arguments{name.data(), nullptr};
  return program(1, arguments.data());
}
