// The monge program. docs/program.md describes its commands and files.
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "command_line.hpp"

int main(int argc, char** argv) {
  // A limit on file size is then reported as a full disk is, and a closed pipe costs only messages.
  for (const int signal : {SIGXFSZ, SIGPIPE}) static_cast<void>(std::signal(signal, SIG_IGN));
  monge::program::console messages(std::cerr, isatty(STDERR_FILENO) != 0);
  return static_cast<int>(
      monge::program::run_command_line({argv + 1, argv + argc}, std::cout, messages));
}
