// The one way in which the library uses threads.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace monge {

/// The number of threads that `tasks` tasks get; `threads` = 0 asks for one per processor.
[[nodiscard]] inline int worker_count(index_t tasks, int threads) {
  detail::check_non_negative("parallel_for", "threads", threads);
  static const auto processors = static_cast<int>(std::thread::hardware_concurrency());
  return static_cast<int>(
      std::max<index_t>(1, std::min<index_t>(tasks, threads > 0 ? threads : processors)));
}

namespace detail {

/// Calls `work(worker)`, which must not throw, for each worker at once. Worker 0 is this thread.
template <class Work>
void run_workers(int workers, const Work& work) {
  if (workers == 1) return work(0);
  struct joined {
    std::thread thread;
    ~joined() { thread.join(); }
  } last{std::thread([&work, workers] { work(workers - 1); })};
  run_workers(workers - 1, work);
}

}  // namespace detail

/// Calls `body(task, worker)` for each task in [0, tasks), where `worker`, below
/// `worker_count(tasks, threads)`, can index a workspace. Results do not depend on the number of
/// threads provided that each task writes only its own output. If tasks throw, the exception of the
/// earliest is rethrown. A call costs the start of its threads, which are not kept. Refuses a
/// negative `threads`.
inline void parallel_for(index_t tasks, int threads,
                         const std::function<void(index_t task, int worker)>& body) {
  std::atomic<index_t> next = 0;
  std::mutex guard;
  std::exception_ptr failure;
  index_t failed_task = tasks;
  const auto work = [&](int worker) {
    for (index_t task = next++; task < tasks; task = next++) {
      try {
        body(task, worker);
      } catch (...) {
        next = tasks;
        const std::lock_guard lock(guard);
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  };
  detail::run_workers(worker_count(tasks, threads), work);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace monge
