#include "output/transaction.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "input/text.hpp"

namespace monge::program {
namespace {

namespace fs = std::filesystem;

/// Holds only drafts and replaced results, so that it can always be deleted.
constexpr const char* workspace = ".monge-unfinished";

}  // namespace

folder_transaction::folder_transaction(fs::path folder) : folder_(std::move(folder)) {
  fs::create_directories(folder_);
  // The system releases the lock if this process is killed. Some network disks have no locks, which
  // is no reason to withhold the results.
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  flock(lock_, LOCK_EX);

  sigset_t held{};
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &signals_before_);  // No other thread is running.

  std::error_code ignored;
  fs::remove_all(folder_ / workspace, ignored);
}

folder_transaction::~folder_transaction() {
  std::error_code error;
  const auto remove_empty_folders = [&] {
    for (auto made = made_.rbegin(); made != made_.rend(); ++made) rmdir(made->c_str());
  };
  for (auto move = moves_.rbegin(); move != moves_.rend() && !error; ++move) {
    remove_empty_folders();  // One may stand where a link stood.
    fs::create_directories(move->first.parent_path(), error);
    fs::rename(move->second, move->first, error);
  }
  remove_empty_folders();
  if (!error) fs::remove_all(folder_ / workspace, error);
  close(lock_);
  pthread_sigmask(SIG_SETMASK, &signals_before_, nullptr);
}

void folder_transaction::draft(const fs::path& name, const result_text& content) {
  const fs::path file = folder_ / workspace / "new" / name;
  fs::create_directories(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  read_result(content, [&](std::string_view piece) { stream << piece; });
  stream.close();
  if (stream) return;
  const int reason = errno;
  throw std::system_error(reason, std::generic_category(),
                          "cannot write " + clean((folder_ / name).string()));
}

void folder_transaction::publish(const fs::path& name) {
  move(fs::path(workspace) / "new" / name, name);
}

void folder_transaction::remove(const fs::path& name) {
  move(name, fs::path(workspace) / "old" / name);
}

void folder_transaction::move(const fs::path& from, const fs::path& to) {
  fs::path parent = folder_;
  for (const fs::path& part : to.parent_path()) {
    if (fs::create_directory(parent /= part)) made_.push_back(parent);
  }
  fs::rename(folder_ / from, folder_ / to);
  moves_.emplace_back(folder_ / from, folder_ / to);
}

}  // namespace monge::program
