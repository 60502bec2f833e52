#include "output/folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>
#include <utility>

#include "errors.hpp"
#include "input/text.hpp"
#include "output/transaction.hpp"

namespace monge::program {
namespace {

namespace fs = std::filesystem;

/// Has a line "name, tab, fingerprint" for each result, and an empty line after each run's.
constexpr const char* list_of_results = ".monge-results";

/// The fingerprints of one run's results, by their names.
using run_results = std::map<fs::path, std::string>;

/// The size and checksum of a text that comes in pieces.
class fingerprint {
 public:
  void add(std::string_view piece) {
    size_ += piece.size();
    sum_ = crc32_z(sum_, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  [[nodiscard]] std::string text() const { return fmt::format("{} {:08x}", size_, sum_); }

 private:
  std::size_t size_ = 0;
  uLong sum_ = 0;
};

bool has_fingerprint(const fs::path& file, const std::string& expected) {
  if (!expected.starts_with(fmt::format("{} ", fs::file_size(file)))) return false;
  fingerprint found;
  std::string block(1 << 16, '\0');
  for (std::ifstream stream(file, std::ios::binary); stream;) {
    stream.read(block.data(), std::ssize(block));
    found.add({block.data(), static_cast<std::size_t>(stream.gcount())});
  }
  return found.text() == expected;
}

std::vector<run_results> read_list(const fs::path& folder) {
  std::vector<run_results> runs(1);
  std::ifstream list(folder / list_of_results);
  for (std::string line; std::getline(list, line);) {
    const std::size_t tab = line.find('\t');
    const fs::path name = fs::path(line.substr(0, tab)).lexically_normal();
    if (name.empty()) {
      runs.emplace_back();
    } else if (name.is_relative() && !name.string().starts_with('.')) {
      runs.back()[name] = line.substr(tab + 1);
    }
  }
  return runs;
}

std::string list_text(const run_results& run) {
  std::string text;
  for (const auto& [name, print] : run) text += fmt::format("{}\t{}\n", name.string(), print);
  return run.empty() ? text : text + '\n';
}

/// The file that a result describes, and is true of for as long as that file stays.
fs::path subject_of(const fs::path& name, const run_results& run) {
  if (name == "truth.csv" || name == "pairs.csv") return "pairs.csv";
  return run.contains("model.json") ? "model.json" : name;
}

/// What stands in the way of writing `name`: itself, a link or file in the place of a subfolder, or
/// nothing.
fs::path obstacle_to(const fs::path& folder, const fs::path& name) {
  fs::path reached;
  for (const fs::path& part : name) {
    const fs::file_status status = fs::symlink_status(folder / (reached /= part));
    if (!fs::exists(status)) return {};
    if (!fs::is_directory(status)) break;
  }
  return reached;
}

/// Moves `names` to the first free subfolder of the form stem-N, and returns its path.
std::string set_aside(folder_transaction& change, const fs::path& folder,
                      const std::set<fs::path>& names, std::string_view stem) {
  fs::path aside;
  for (int n = 1; aside.empty() || fs::exists(fs::symlink_status(folder / aside)); ++n) {
    aside = fmt::format("{}-{}", stem, n);
  }
  for (const fs::path& name : names) change.move(name, aside / name);
  return clean((folder / aside).string());
}

}  // namespace

/// What becomes of the files that are in the folder.
struct output_folder::plan {
  std::set<fs::path> replaced;
  std::set<fs::path> stale;
  std::set<fs::path> in_the_way;
  std::string list;  ///< Of the results that stay.
};

output_folder::output_folder(fs::path path, std::vector<std::string> inputs)
    : path_(std::move(path)), inputs_(std::move(inputs)) {
  if (path_.empty()) refuse("--out is empty");
  std::replace(inputs_.begin(), inputs_.end(), std::string("-"), std::string("/dev/stdin"));
  std::error_code error;
  fs::path existing = fs::absolute(path_);
  while (!fs::exists(existing, error)) existing = existing.parent_path();
  if (!fs::is_directory(existing, error)) {
    refuse("--out: {} is not a folder", clean(existing.string()));
  }
  if (access(existing.c_str(), W_OK | X_OK) != 0) {
    const std::string reason = std::generic_category().message(errno);
    refuse("--out: cannot write in {}: {}", clean(existing.string()), reason);
  }
  existing_ = std::move(existing);
}

void output_folder::add(const fs::path& name, result_text content) {
  const fs::path file = path_ / name;
  std::error_code error;
  if (fs::is_directory(file, error)) refuse("--out: {} is a folder", clean(file.string()));
  if (is_input(name)) {
    refuse("the results would replace the input {}; choose another --out", clean(file.string()));
  }
  files_.insert_or_assign(name, std::move(content));
}

bool output_folder::is_input(const fs::path& name) const {
  std::error_code error;
  return std::any_of(inputs_.begin(), inputs_.end(), [&](const fs::path& input) {
    return fs::equivalent(input, path_ / name, error) ||
           fs::equivalent(input / name.filename(), path_ / name, error);
  });
}

std::string output_folder::describe() const {
  std::set<std::string> names;
  for (const auto& file : files_) names.insert(file.first.begin()->string());
  return fmt::format("Results are in {}: {}.{}", clean(path_.string()), fmt::join(names, ", "),
                     moved_);
}

output_folder::plan output_folder::make_plan() const {
  plan result;
  for (const run_results& run : read_list(path_)) {
    const bool is_repeated =
        std::equal(run.begin(), run.end(), files_.begin(), files_.end(),
                   [](const auto& a, const auto& b) { return a.first == b.first; });
    run_results staying;
    for (const auto& [name, print] : run) {
      const fs::path file = path_ / name;
      if (obstacle_to(path_, name) != name || !fs::is_regular_file(fs::symlink_status(file))) {
        continue;
      }
      if (is_input(name) || is_input(subject_of(name, run))) {
        if (!files_.contains(name)) staying[name] = print;
      } else if (!has_fingerprint(file, print)) {
        result.in_the_way.insert(name);
      } else {
        (is_repeated ? result.replaced : result.stale).insert(name);
      }
    }
    result.list += list_text(staying);
  }
  for (const auto& file : files_) {
    const fs::path obstacle = obstacle_to(path_, file.first);
    if (!obstacle.empty() && !result.replaced.contains(obstacle) &&
        !result.stale.contains(obstacle)) {
      result.in_the_way.insert(obstacle);
    }
  }
  return result;
}

void output_folder::commit() {
  folder_transaction change(path_);
  const plan earlier = make_plan();
  run_results written;
  for (const auto& [name, content] : files_) {
    change.draft(name, content);
    fingerprint print;
    read_result(content, [&print](std::string_view piece) { print.add(piece); });
    written[name] = print.text();
  }
  change.draft(list_of_results, earlier.list + list_text(written));

  // The old all go before the new come, so that not even a killed run leaves a mixture.
  std::string moved;
  if (!earlier.stale.empty()) {
    moved = fmt::format(" Earlier ones were moved to {}.",
                        set_aside(change, path_, earlier.stale, "earlier"));
  }
  if (!earlier.in_the_way.empty()) {
    std::vector<std::string> names;
    for (const fs::path& name : earlier.in_the_way) names.push_back(name.string());
    moved += fmt::format(" What was in the way is kept in {}: {}.",
                         set_aside(change, path_, earlier.in_the_way, "kept"), quote_list(names));
  }
  for (const fs::path& name : earlier.replaced) change.remove(name);
  if (!obstacle_to(path_, list_of_results).empty()) change.remove(list_of_results);
  change.publish(list_of_results);
  for (const auto& file : files_) change.publish(file.first);
  change.keep();
  moved_ = std::move(moved);
}

}  // namespace monge::program
