#include "output/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <utility>

namespace monge::program {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

}  // namespace

void console::line(std::string_view text) {
  if (!is_quiet_) print("", text);
}

void console::notes(const std::vector<std::string>& sentences) {
  for (const std::string& sentence : sentences) line("Note: " + sentence);
}

void console::warning(std::string_view text) { print("Warning: ", text); }

void console::error(std::string_view text) { print("monge: ", text); }

void console::progress(std::string_view task, double fraction) {
  if (!shows_progress()) return;
  const std::lock_guard lock(guard_);
  const auto now = std::chrono::steady_clock::now();
  if (has_bar_ && now - last_drawn_ < std::chrono::milliseconds(100)) return;
  last_drawn_ = now;
  has_bar_ = true;
  constexpr std::size_t width = 30;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(fraction * width), '#');
  *stream_ << fmt::format("{}{:<12} [{:<{}}] {:3.0f}%", erase_line, task, bar, width,
                          100 * fraction)
           << std::flush;
}

void console::print(std::string_view prefix, std::string_view text) {
  const std::lock_guard lock(guard_);
  *stream_ << fmt::format("{}{}{}\n", std::exchange(has_bar_, false) ? erase_line : "", prefix,
                          text);
}

}  // namespace monge::program
