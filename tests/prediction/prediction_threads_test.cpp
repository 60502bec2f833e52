#include <monge/prediction/validation.hpp>

#include "support/catch.hpp"
#include "support/shifted_laws.hpp"

namespace {

TEST_CASE("validation does not depend on the number of threads", "[threads]") {
  const auto drawn = shifted_laws::draw_pairs(6, 0.5, 16);
  monge::index_t reported = 0;
  monge::validation_options<double> options{.map = {.degree = 5}, .threads = 1};
  const auto alone = monge::validate(drawn.before, drawn.after, options);
  options.threads = 3;
  options.progress = [&](const monge::progress_report& report) {
    reported = report.done;
    return true;
  };
  const auto together = monge::validate(drawn.before, drawn.after, options);
  CHECK(reported == 6);
  for (const auto& score : alone.models) CHECK(score.distances == together[score.name].distances);
}

}  // namespace
