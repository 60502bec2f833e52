// The files that the command line names.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {

struct input_file {
  std::string path;  ///< "-" is standard input.
  std::string name;  ///< For messages.
  std::string unit;  ///< The shortest of "SWE", "SWE.Mx_1x1" and the path that tells all apart.
};

[[nodiscard]] inline std::filesystem::path without_gz(std::filesystem::path path) {
  return fold(path.extension().string()) == ".gz" ? path.replace_extension() : path;
}

/// A folder stands for the .csv, .tsv and .txt files in it, which may end in .gz.
[[nodiscard]] inline std::vector<std::string> tables_at(const std::string& path) {
  std::error_code error;
  if (path == "-" || !std::filesystem::is_directory(path, error)) return {path};
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (entry.is_directory() || entry.path().filename().string().starts_with('.')) continue;
    const std::string extension = fold(without_gz(entry.path()).extension().string());
    if (is_one_of(extension, {".csv", ".tsv", ".txt"})) paths.insert(entry.path().string());
  }
  if (error) refuse("{}: {}", clean(path), error.message());
  if (paths.empty()) refuse("{}: the folder has no .csv, .tsv or .txt file", clean(path));
  return {paths.begin(), paths.end()};
}

/// Refuses a file that is given twice.
[[nodiscard]] inline std::vector<input_file> list_files(const std::vector<std::string>& arguments) {
  std::vector<input_file> files;
  std::set<std::string> seen;
  for (const std::string& argument : arguments) {
    for (const std::string& path : tables_at(argument)) {
      files.push_back({path, path == "-" ? "standard input" : clean(path), {}});
      std::error_code error;
      const std::string canonical = std::filesystem::canonical(path, error);  // A pipe has none.
      if (!seen.insert(error ? path : canonical).second)
        refuse("{} is given twice", files.back().name);
    }
  }
  for (std::size_t length = 0; length < 3; ++length) {
    std::set<std::string> names{""};
    for (input_file& file : files) {
      const std::string stem = without_gz(file.name).stem().string();
      file.unit = clean(std::array{stem.substr(0, stem.find('.')), stem, file.name}.at(length));
      names.insert(file.unit);
    }
    if (names.size() > files.size()) return files;
  }
  refuse("the files' names differ only in blanks or in bytes that are not text");
}

}  // namespace monge::program
