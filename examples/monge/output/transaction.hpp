// A change to a folder that happens wholly or not at all.
#pragma once

#include <csignal>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "output/spool.hpp"

namespace monge::program {

/// While it lives, no other run changes the folder, and the signals that end a program wait. Unless
/// `keep` was called, its end undoes every move. Names are relative to the folder.
class folder_transaction {
 public:
  /// Makes the folder, waits for its turn, and clears what a killed run left behind.
  explicit folder_transaction(std::filesystem::path folder);
  folder_transaction(const folder_transaction&) = delete;
  folder_transaction& operator=(const folder_transaction&) = delete;
  ~folder_transaction();

  /// Writes a file out of sight, until `publish` moves it into place.
  void draft(const std::filesystem::path& name, const result_text& content);
  void publish(const std::filesystem::path& name);

  void move(const std::filesystem::path& from, const std::filesystem::path& to);
  void remove(const std::filesystem::path& name);

  void keep() { moves_.clear(); }

 private:
  std::filesystem::path folder_;
  int lock_ = -1;
  sigset_t signals_before_{};
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> moves_;
  std::vector<std::filesystem::path> made_;  ///< Subfolders, which go again if they end up empty.
};

}  // namespace monge::program
