// Cancelling a call from deep inside it.
#pragma once

#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

namespace monge {

namespace detail {

/// The progress of one call through its stages. Once the call is cancelled, reporting throws
/// `cancelled_error`, which `completes` catches. Copies share their state, and must not outlive the
/// callback. Without a callback, nothing happens.
class progress_watch {
 public:
  progress_watch() = default;

  progress_watch(const progress_callback& callback, std::string_view stage, index_t total) {
    if (!callback) return;
    state_ = std::make_shared<state>();
    state_->callback = &callback;
    state_->meter.emplace(callback, stage, total);
  }

  /// Starts another stage, while no other thread reports.
  void begin(std::string_view stage, index_t total) const {
    if (state_) state_->meter.emplace(*state_->callback, stage, total);
    advance(0);
  }

  void advance(index_t more = 1) const {
    if (state_) state_->meter->advance_or_throw(more);
  }

  /// For inner loops: gives the user a chance to cancel, if the last one is a while ago.
  void poll() const {
    if (!state_) return;
    const clock::time_point now = clock::now();
    if (now < state_->next_poll.load()) return;
    state_->next_poll = now + std::chrono::milliseconds(10);
    advance(0);
  }

  /// The callback for a call made on the way: it polls, and reports nothing of its own.
  [[nodiscard]] progress_callback inner() const {
    if (!state_) return {};
    return [watch = *this](const progress_report&) {
      watch.poll();
      return true;
    };
  }

  /// Runs `work`, and returns false if this call was cancelled. An outer call's cancellation
  /// passes.
  template <class Work>
  [[nodiscard]] bool completes(const Work& work) const {
    try {
      advance(0);
      work();
      return true;
    } catch (const cancelled_error&) {
      if (!state_ || !state_->meter->cancelled()) throw;
      return false;
    }
  }

 private:
  using clock = std::chrono::steady_clock;

  struct state {
    const progress_callback* callback = nullptr;
    std::optional<progress_meter> meter;
    std::atomic<clock::time_point> next_poll{};
  };

  std::shared_ptr<state> state_;
};

/// The value of a figure that a cancelled call did not reach.
template <class Real>
[[nodiscard]] Real not_reached() {
  return std::numeric_limits<Real>::quiet_NaN();
}

}  // namespace detail
}  // namespace monge
