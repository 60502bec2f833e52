// Running the program's commands, and its reader, inside a test.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "input/data_set.hpp"
#include "output/console.hpp"

namespace program_test {

/// A new folder, which is removed with all that it holds.
class scratch_folder {
 public:
  scratch_folder() {
    static int made = 0;
    path_ = std::filesystem::temp_directory_path() /
            ("monge-test-" + std::to_string(getpid()) + "-" + std::to_string(++made));
    std::filesystem::create_directories(path_);
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(const std::string& name) const { return (path_ / name).string(); }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << content;
    return *this / name;
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream content;
    content << std::ifstream(path_ / name, std::ios::binary).rdbuf();
    return content.str();
  }

  /// The cells of a CSV file that has no quotation marks, header first.
  [[nodiscard]] std::vector<std::vector<std::string>> table(const std::string& name) const {
    std::vector<std::vector<std::string>> rows;
    std::istringstream lines(read(name));
    for (std::string line; std::getline(lines, line);) {
      std::istringstream cells(line);
      rows.emplace_back();
      for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
    }
    return rows;
  }

 private:
  std::filesystem::path path_;
};

struct outcome {
  int status;
  std::string output;
  std::string messages;
};

/// Runs `monge` with the words of `line`, which may be in double quotes.
inline outcome run(const std::string& line, bool on_terminal = false) {
  std::vector<std::string> arguments;
  std::istringstream words(line);
  for (std::string word; words >> std::quoted(word);) arguments.push_back(word);
  std::ostringstream output;
  std::ostringstream errors;
  monge::program::console messages(errors, on_terminal);
  const auto status = monge::program::run_command_line(arguments, output, messages);
  return {static_cast<int>(status), output.str(), errors.str()};
}

/// Reads `text` as standard input.
inline monge::program::data_set read_text(const std::string& text,
                                          monge::program::input_options options) {
  options.files = {"-"};
  std::istringstream stream(text);
  return monge::program::read_data_set(options, stream);
}

/// The lower end, upper end and level of every piece of every distribution.
inline std::vector<double> pieces_of(const monge::program::variable& side) {
  std::vector<double> numbers;
  std::visit(
      [&](const auto& measures) {
        for (const auto& law : measures) {
          for (monge::index_t i = 0; i < law.size(); ++i) {
            numbers.insert(numbers.end(), {law.lower(i), law.upper(i), law.level(i)});
          }
        }
      },
      side.measures);
  return numbers;
}

inline bool same_data(const monge::program::data_set& a, const monge::program::data_set& b) {
  return a.units == b.units && pieces_of(a.before) == pieces_of(b.before) &&
         pieces_of(a.after) == pieces_of(b.after);
}

inline double mean_of(const monge::program::variable& side, std::size_t unit = 0) {
  return std::visit([&](const auto& measures) { return mean(measures.at(unit)); }, side.measures);
}

inline std::string notes_of(const monge::program::data_set& data) {
  std::string all;
  for (const std::string& note : data.notes) all += note + "\n";
  return all;
}

}  // namespace program_test
