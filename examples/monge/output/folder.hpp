// The folder of results, whose files appear whole or not at all.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace monge::program {

/// Holds files in memory until `commit`, so that an error or Ctrl-C before then changes nothing.
/// A hidden list in the folder tells the program's results from all other files.
class output_folder {
 public:
  /// Refuses at once a `path` that could not be written. The `inputs` will never be replaced.
  explicit output_folder(std::filesystem::path path, std::vector<std::string> inputs = {});

  /// `name` is relative to the folder, and may lie in a subfolder: "figures/map.svg".
  void add(const std::filesystem::path& name, std::string content);

  /// Writes every file under a temporary name, then renames them all. If a write fails, as on a
  /// full disk, earlier results stay as they were. Ctrl-C takes effect afterwards.
  ///
  /// Earlier results that these do not replace would be stale beside them, and move to a new
  /// subfolder. An input stays where it is, and so do the results that describe it.
  void commit();

  /// Names the folder, the files and subfolders added to it, and where earlier results went.
  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] bool is_input(const std::filesystem::path& name) const;
  [[nodiscard]] std::vector<std::filesystem::path> earlier_results() const;
  void set_aside(const std::vector<std::filesystem::path>& names);

  std::filesystem::path path_;
  std::filesystem::path aside_;  ///< Where earlier results went, if any did.
  std::vector<std::string> inputs_;
  std::map<std::filesystem::path, std::string> files_;  ///< By their names within the folder.
};

}  // namespace monge::program
