// The folder of results, which holds one whole set of them and never loses a file of the user's.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "output/spool.hpp"

namespace monge::program {

/// Holds files in memory until `commit`, so that an error or Ctrl-C before then changes nothing.
/// A hidden list in the folder tells the program's results, by their checksums, from all else.
class output_folder {
 public:
  /// Refuses at once a `path` that could not be written. The `inputs` will stay where they are.
  explicit output_folder(std::filesystem::path path, std::vector<std::string> inputs = {});

  /// `name` is relative to the folder, and may lie in a subfolder: "figures/map.svg".
  void add(const std::filesystem::path& name, result_text content);

  /// For a file that may be too long for memory. Write to it, and then `add` it.
  [[nodiscard]] spool start_spool() const { return spool(existing_); }

  /// Puts all the files in place or, if anything fails, leaves the folder as it was. Runs into one
  /// folder take turns, and Ctrl-C takes effect afterwards.
  ///
  /// Only the unedited results of a run that wrote the same set of files are replaced. Those of
  /// other runs move to a new subfolder earlier-N, unless they are inputs or describe one. Anything
  /// else that is in the way moves to kept-N. Nothing is written through a symbolic link.
  void commit();

  /// Names the folder, the files and subfolders added to it, and what was moved.
  [[nodiscard]] std::string describe() const;

 private:
  struct plan;

  [[nodiscard]] bool is_input(const std::filesystem::path& name) const;
  [[nodiscard]] plan make_plan() const;

  std::filesystem::path path_;
  std::filesystem::path existing_;  ///< The folder, or the nearest above it that exists.
  std::vector<std::string> inputs_;
  std::map<std::filesystem::path, result_text> files_;  ///< By their names within the folder.
  std::string moved_;                                   ///< Sentences on what `commit` moved.
};

}  // namespace monge::program
