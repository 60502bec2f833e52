#include "input/files.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>

#include "errors.hpp"
#include "input/text.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

namespace fs = std::filesystem;

fs::path unpacked(fs::path path) {
  return fold(path.extension().string()) == ".gz" ? path.replace_extension() : path;
}

std::vector<std::string> tables_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string extension = fold(unpacked(entry.path()).extension().string());
    if (!entry.is_directory() && !entry.path().filename().string().starts_with('.') &&
        (extension == ".csv" || extension == ".tsv" || extension == ".txt")) {
      paths.push_back(entry.path().string());
    }
  }
  if (error) refuse("{}: {}", clean(folder), error.message());
  if (paths.empty()) refuse("{}: the folder has no .csv, .tsv or .txt file", clean(folder));
  std::sort(paths.begin(), paths.end());
  return paths;
}

void check_files(const std::vector<input_file>& files) {
  std::set<fs::path> seen;
  for (const input_file& file : files) {
    std::error_code error;
    const fs::path canonical = fs::canonical(file.path, error);  // A pipe has none.
    if (!seen.insert(error ? fs::path(file.path) : canonical).second) {
      refuse("{} is given twice", file.name);
    }
    const auto bytes = fs::file_size(file.path, error);
    if (!error && bytes > limits::file_bytes) {
      refuse("{}: larger than the limit of {} bytes", file.name, limits::file_bytes);
    }
  }
}

template <class Naming>
bool name_units(std::vector<input_file>& files, Naming naming) {
  std::set<std::string> names;
  for (input_file& file : files) {
    file.unit = clean(naming(fs::path(file.name)));
    if (file.unit.empty() || !names.insert(file.unit).second) return false;
  }
  return true;
}

}  // namespace

std::vector<input_file> list_files(const std::vector<std::string>& arguments) {
  std::vector<input_file> files;
  for (const std::string& argument : arguments) {
    std::error_code error;
    const bool is_folder = argument != "-" && fs::is_directory(argument, error);
    for (const std::string& path : is_folder ? tables_in(argument) : std::vector{argument}) {
      files.push_back({path, path == "-" ? "standard input" : clean(path), {}});
    }
  }
  check_files(files);

  const auto stem = [](const fs::path& path) { return unpacked(path).stem().string(); };
  const auto first_word = [&](const fs::path& path) {
    return stem(path).substr(0, stem(path).find('.'));
  };
  const auto whole = [](const fs::path& path) { return path.string(); };
  if (!name_units(files, first_word) && !name_units(files, stem) && !name_units(files, whole)) {
    refuse("the files' names differ only in blanks or in bytes that are not text");
  }
  return files;
}

}  // namespace monge::program
