// How every long call reports its progress, and is cancelled.
#pragma once

#include <monge/core/types.hpp>

#include <atomic>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string_view>

namespace monge {

/// How far a stage of the work has come. A call may run several stages, each from 0 to `total`. An
/// iterative stage gives its limit as the total, and may end before that.
struct progress_report {
  std::string_view stage;
  index_t done;
  index_t total;
};

/// Called from the working threads, one call at a time. Returning false cancels the call, whose
/// result then has the status `cancelled`.
using progress_callback = std::function<bool(const progress_report&)>;

/// Thrown when a call that has no status to return, such as a constructor, is cancelled.
class cancelled_error : public std::runtime_error {
 public:
  cancelled_error() : std::runtime_error("monge: the call was cancelled") {}
};

namespace detail {

/// Counts the work of one stage, from any number of threads. It must not outlive the callback.
class progress_meter {
 public:
  progress_meter(const progress_callback& callback, std::string_view stage, index_t total)
      : callback_(&callback), report_{stage, 0, total} {}

  /// Reports `more` work as done. Returns false once the call is cancelled.
  bool advance(index_t more = 1) {
    if (!*callback_) return true;
    const std::lock_guard lock(guard_);
    report_.done += more;
    if (!cancelled_ && !(*callback_)(report_)) cancelled_ = true;
    return !cancelled_;
  }

  void advance_or_throw(index_t more = 1) {
    if (!advance(more)) throw cancelled_error();
  }

  [[nodiscard]] bool cancelled() const { return cancelled_; }

 private:
  const progress_callback* callback_;
  progress_report report_;
  std::mutex guard_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace detail
}  // namespace monge
