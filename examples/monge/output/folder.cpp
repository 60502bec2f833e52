#include "output/folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <set>
#include <system_error>
#include <utility>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

namespace fs = std::filesystem;

constexpr const char* list_of_results = ".monge-results";

/// The file that a result describes, and is true of for as long as that file stays.
fs::path subject_of(const fs::path& name) {
  for (const char* of_model :
       {"summary.json", "map.csv", "draws.csv", "figures/map.svg", "figures/chains.svg",
        "figures/comparison.svg", "figures/data.svg", "figures/residuals.svg"}) {
    if (name == of_model) return "model.json";
  }
  return name == "truth.csv" ? "pairs.csv" : name;
}

/// Holds back the signals that end a program, for as long as it lives. No other thread is running.
class signal_delay {
 public:
  signal_delay() {
    sigset_t held{};
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  signal_delay(const signal_delay&) = delete;
  signal_delay& operator=(const signal_delay&) = delete;
  ~signal_delay() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

fs::path draft_of(const fs::path& file) {
  return file.parent_path() / fmt::format(".{}.{}.part", file.filename().string(), getpid());
}

void write_draft(const fs::path& file, const std::string& content) {
  fs::create_directories(file.parent_path());
  std::ofstream stream(draft_of(file), std::ios::binary);
  stream.write(content.data(), static_cast<std::streamsize>(content.size()));
  stream.close();
  if (stream) return;
  throw std::system_error(errno, std::generic_category(), "cannot write " + clean(file.string()));
}

}  // namespace

output_folder::output_folder(fs::path path, std::vector<std::string> inputs)
    : path_(std::move(path)), inputs_(std::move(inputs)) {
  if (path_.empty()) refuse("--out is empty");
  std::error_code error;
  fs::path existing = fs::absolute(path_);
  while (!fs::exists(existing, error)) existing = existing.parent_path();
  if (!fs::is_directory(existing, error))
    refuse("--out: {} is not a folder", clean(existing.string()));
  if (access(existing.c_str(), W_OK | X_OK) != 0) {
    const std::string reason = std::generic_category().message(errno);
    refuse("--out: cannot write in {}: {}", clean(existing.string()), reason);
  }
}

void output_folder::add(const fs::path& name, std::string content) {
  const fs::path file = path_ / name;
  std::error_code error;
  if (fs::is_directory(file, error)) refuse("--out: {} is a folder", clean(file.string()));
  if (is_input(name)) {
    refuse("the results would replace the input {}; choose another --out", clean(file.string()));
  }
  files_[name] = std::move(content);
}

bool output_folder::is_input(const fs::path& name) const {
  std::error_code error;
  return std::ranges::any_of(inputs_, [&](const fs::path& input) {
    return fs::equivalent(input, path_ / name, error) ||
           fs::equivalent(input / name.filename(), path_ / name, error);
  });
}

std::string output_folder::describe() const {
  std::set<std::string> names;
  for (const auto& file : files_) names.insert(file.first.begin()->string());
  names.erase(list_of_results);
  return fmt::format(
      "Results are in {}: {}.{}", clean(path_.string()), fmt::join(names, ", "),
      aside_.empty() ? "" : fmt::format(" Earlier ones were moved to {}.", clean(aside_.string())));
}

/// Those that are still there, and that no new file replaces.
std::vector<fs::path> output_folder::earlier_results() const {
  std::set<fs::path> names;
  std::ifstream list(path_ / list_of_results);
  for (std::string line; std::getline(list, line);) {
    const fs::path name = fs::path(line).lexically_normal();
    std::error_code error;
    const bool is_inside = !name.empty() && name.is_relative() && *name.begin() != "..";
    if (is_inside && fs::is_regular_file(path_ / name, error) && !files_.contains(name)) {
      names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

void output_folder::set_aside(const std::vector<fs::path>& names) {
  if (names.empty()) return;
  for (int number = 1; aside_.empty() || fs::exists(fs::symlink_status(aside_)); ++number) {
    aside_ = path_ / fmt::format("earlier-{}", number);
  }
  for (const fs::path& name : names) {
    fs::create_directories((aside_ / name).parent_path());
    fs::rename(path_ / name, aside_ / name);
  }
}

void output_folder::commit() {
  std::string list;
  std::vector<fs::path> stale;
  for (const fs::path& name : earlier_results()) {
    if (is_input(name) || is_input(subject_of(name))) {
      list += name.string() + '\n';
    } else {
      stale.push_back(name);
    }
  }
  for (const auto& file : files_) list += file.first.string() + '\n';
  files_[list_of_results] = list;

  const signal_delay delay;
  try {
    for (const auto& [name, content] : files_) write_draft(path_ / name, content);
    set_aside(stale);
    for (const auto& file : files_) fs::rename(draft_of(path_ / file.first), path_ / file.first);
  } catch (...) {
    std::error_code ignored;
    for (const auto& file : files_) fs::remove(draft_of(path_ / file.first), ignored);
    throw;
  }
}

}  // namespace monge::program
