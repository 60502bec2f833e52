// Numbers and names as a report puts them.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/regression/posterior.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "input/data_set.hpp"
#include "input/options.hpp"
#include "input/text.hpp"
#include "report/page.hpp"
#include "settings.hpp"

namespace monge::program {

/// The rows of the tables of the change and of the map.
inline constexpr std::array<long, 5> table_percentiles{10, 25, 50, 75, 90};

/// Writes numbers all to the same decimal place, so that they line up and can be compared.
class rounding {
 public:
  /// The last digit is worth at most `resolution`, and more than a tenth of it.
  explicit rounding(double resolution);

  /// For an estimate among values that differ by about `spread`, with an interval of `width`.
  [[nodiscard]] static rounding for_estimate(double spread, double width);

  /// Enough digits to tell apart the closest two of `values`, and the ends of an interval of
  /// `width`, but no more than about six of their range.
  [[nodiscard]] static rounding to_tell_apart(std::vector<double> values, double width = HUGE_VAL);

  /// Three digits of the smallest, but no more than four of the median.
  [[nodiscard]] static rounding for_distances(std::vector<double> distances);

  /// With one more digit.
  [[nodiscard]] rounding finer() const { return rounding(std::pow(10.0, -decimals_ - 1)); }

  [[nodiscard]] double round(double value) const;
  [[nodiscard]] std::string operator()(double value) const;
  [[nodiscard]] std::string with_sign(double value) const;
  [[nodiscard]] std::string range(const interval<double>& ends) const;

 private:
  int decimals_;
};

/// "45%". Only none is "0%" and only all is "100%".
[[nodiscard]] std::string percent(double share);

/// A sentence to end a caption with if only some units are shown, and otherwise nothing.
[[nodiscard]] std::string selection_note(std::size_t shown, std::size_t all, std::string_view how);

/// Says that only the `known` quantiles are `treated`, such as "scored". Empty if all are known.
[[nodiscard]] std::string censoring_sentence(const interval<double>& known,
                                             std::string_view treated);

/// A variable's name for sentences and axes: "age (1983)" becomes "age in 1983".
[[nodiscard]] std::string display_name(std::string_view name);

/// The same without a year, for a model that may be applied to another time.
[[nodiscard]] std::string timeless_name(std::string_view name);

/// A name, cut to a length that keeps tables small.
[[nodiscard]] std::string short_name(std::string_view name);

/// Whether a response can be compared with its covariate.
enum class common_units : std::uint8_t {
  yes,
  presumably,  ///< Nothing says whether their units are the same.
  no,          ///< Their labels differ, and do not end in the same units.
};

/// What the options say for a comparison. Only the data set can rule one out.
[[nodiscard]] common_units compare_units(const input_options& input);

/// What every part of a report on pairs refers to.
struct study {
  study(const data_set& pairs, common_units relation, int thread_count);

  /// The size of the data, and which side is which.
  [[nodiscard]] std::string subtitle() const;
  /// A name for an axis that carries both sides.
  [[nodiscard]] std::string quantity() const;
  [[nodiscard]] bool comparable() const { return units != common_units::no; }
  [[nodiscard]] bool censored() const { return data->known_levels != interval<double>{0, 1}; }

  /// Values as the user gave them, from the scale of the measures, which may be logarithmic.
  [[nodiscard]] double in_own_units(double x) const { return data->logarithmic ? std::exp(x) : x; }
  [[nodiscard]] interval<double> in_own_units(const interval<double>& ends) const;
  [[nodiscard]] vector<double> in_own_units(const vector<double>& values) const;

  /// An axis for the responses, or for both sides if they can be compared.
  [[nodiscard]] plot::axis axis(std::string label) const;
  [[nodiscard]] plot::axis covariate_axis() const;
  /// An axis for differences, which are ratios if the measures are logarithms.
  [[nodiscard]] plot::axis gap_axis(std::string label) const;
  /// The scale that distances are on, to follow "on".
  [[nodiscard]] std::string_view distance_scale() const;

  const data_set* data;
  common_units units;
  int threads;
  std::string covariate;
  std::string response;
  double covariate_knee = 0;  ///< Of the axes, where the data are skewed.
  double response_knee = 0;
};

/// A model's name, as options and files have it, with a gloss where it needs one.
[[nodiscard]] std::string model_title(std::string_view name);

/// The same within a sentence: "the isotonic map".
[[nodiscard]] std::string model_phrase(std::string_view name);

/// What the model does, as a sentence.
[[nodiscard]] std::string model_meaning(std::string_view name);

/// The rows of the settings that describe the map's basis.
[[nodiscard]] page_table basis_settings(const model_settings& model);

/// Adds the rows that say how the width of the bands was set.
void add_calibration_settings(page_table& table, const model_settings& model,
                              const posterior_info& info);

/// The last section: what the reader of the input noted, the command and the settings.
void add_settings(page& report, const data_set& data, std::string_view invocation,
                  page_table settings);

}  // namespace monge::program
