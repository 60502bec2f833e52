// Changes, differences and their p-values, as every report puts them.
#pragma once

#include <monge/inference/change.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "plot/plot.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {

/// Nothing is stated unless its p-value, which allows for all the others, is at most this.
inline constexpr double significance = 0.05;

/// Rounded up, so that a p-value never seems to pass a limit that it misses.
[[nodiscard]] std::string p_digits(double p);
[[nodiscard]] std::string p_phrase(double p);

/// A difference as it is told: one of logarithms becomes a percentage.
[[nodiscard]] double as_told(const study& about, double difference);
[[nodiscard]] vector<double> as_told(const study& about, const vector<double>& differences);

/// Writes a change, and others of its size, with the digits that its interval warrants.
class change_digits {
 public:
  change_digits(const study& about, const summary_change<double>& typical);

  [[nodiscard]] std::string size(double change) const;
  [[nodiscard]] std::string with_sign(double change) const;
  [[nodiscard]] std::string range(const interval<double>& band) const;

 private:
  const study* about_;
  std::string_view unit_;
  rounding digits_;
};

/// "+2.1 (+1.5 to +2.7)".
[[nodiscard]] std::string with_interval(const study& about, const summary_change<double>& at);

/// "higher by 2.1 (95% interval +1.5 to +2.7)", with `up` or `down` for the first word.
[[nodiscard]] std::string by_how_much(const study& about, const summary_change<double>& at,
                                      std::string_view up, std::string_view down);

[[nodiscard]] std::string_view mean_name(const study& about);

/// "at percentiles 3 to 80": those that clearly moved up (1) or down (-1). It may be empty.
[[nodiscard]] std::string percentiles_that_moved(const change_estimate<double>& change,
                                                 double direction);

/// What clearly differs, as clauses to end a sentence: "the mean is higher by ...; values are
/// lower at ...". `of` is put before each subject, as "the change in ".
[[nodiscard]] std::string clear_differences(const study& about,
                                            const change_estimate<double>& difference,
                                            std::string_view of = {});

/// The change at the `table_percentiles` and in the mean, under their names.
struct change_row {
  std::string name;
  summary_change<double> at;
};
[[nodiscard]] std::vector<change_row> change_rows(const study& about,
                                                  const change_estimate<double>& change);

[[nodiscard]] inline plot::axis percentile_axis() {
  return {.label = "Percentile", .lower = 0, .upper = 100};
}

/// A panel of differences with both bands, and a line at zero.
plot::panel& add_difference_panel(plot::figure& figure, plot::panel_options options,
                                  const study& about, const vector<double>& x,
                                  const curve_bands<double>& bands, std::string label,
                                  std::string zero_label);

[[nodiscard]] std::string thinning_note(index_t pairs);

inline constexpr std::string_view no_change_estimated =
    "No change is estimated, as the two sides may be in different units.";

/// What took no part in the results, beyond what the reader of the input noted.
[[nodiscard]] std::vector<std::string> omissions(const study& about);

}  // namespace monge::program
