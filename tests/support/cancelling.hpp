// A check that a call reports its progress, and stops wherever it is cancelled.
#pragma once

#include <monge/core/cancellation.hpp>

#include <algorithm>

#include "support/catch.hpp"

/// `call(progress)` returns the status of a call that converges if it is left alone.
template <class Call>
void check_cancels(const Call& call) {
  using monge::solver_status;
  int reports = 0;
  bool in_range = true;
  CHECK(call([&](const monge::progress_report& report) {
          in_range =
              in_range && !report.stage.empty() && report.done >= 0 && report.done <= report.total;
          ++reports;
          return true;
        }) == solver_status::converged);
  CHECK(in_range);
  REQUIRE(reports > 0);

  // Some reports come by the clock, so a later run may make fewer.
  for (const int last : {1, 2, 3, 5, reports / 8, reports / 2, reports}) {
    int seen = 0;
    const int limit = std::max(last, 1);
    const solver_status status =
        call([&](const monge::progress_report&) { return ++seen < limit; });
    CHECK(seen <= limit);
    CHECK(status == (seen == limit ? solver_status::cancelled : solver_status::converged));
  }
}

/// The same for a call that returns no status, and throws if it is cancelled.
template <class Call>
void check_cancels_by_throwing(const Call& call) {
  check_cancels([&](const monge::progress_callback& progress) {
    try {
      static_cast<void>(call(progress));
      return monge::solver_status::converged;
    } catch (const monge::cancelled_error&) {
      return monge::solver_status::cancelled;
    }
  });
}
