// An axis: its range, its ticks and their labels.
#pragma once

#include "plot/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace monge::plot {

struct axis {
  std::string label{};
  bool log = false;               ///< Points that are not positive are then left out.
  std::optional<double> lower{};  ///< By default, a little beyond the data.
  std::optional<double> upper{};
  std::vector<std::string> categories{};  ///< Name i stands at coordinate i; top down on y.
  /// If positive, the axis is asinh(x / knee): logarithmic beyond the knee and linear within it, so
  /// that it can show skewed values that reach zero. A power of ten suits the ticks.
  double knee = 0;

  /// Equal steps of this are equally long. The clamp keeps differences finite.
  [[nodiscard]] double place_of(double value) const {
    if (log) return std::log10(value);
    return knee > 0 ? std::asinh(value / knee) : std::clamp(value, -1e305, 1e305);
  }

  /// The inverse of `place_of`.
  [[nodiscard]] double value_at(double place) const {
    if (log) return std::pow(10.0, std::clamp(place, -305.0, 305.0));
    return knee > 0 ? knee * std::sinh(place) : place;
  }
};

namespace detail {

inline constexpr double tick_font = 11;

struct tick {
  double value = 0;
  std::string label{};
};

[[nodiscard]] inline int decade(double x) {
  return static_cast<int>(std::floor(std::log10(std::abs(x)) + 1e-9));
}

[[nodiscard]] inline std::string fixed_label(double value, int places) {
  std::array<char, 48> digits{};
  char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), std::abs(value),
                                  std::chars_format::fixed, std::max(places, 0))
                        .ptr;
  return std::string(value < 0 ? "−" : "").append(digits.data(), end);
}

[[nodiscard]] inline std::string power_label(int exponent) {
  constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string label = "10";
  for (const char c : std::to_string(exponent)) label += c == '-' ? "⁻" : raised[c - '0'];
  return label;
}

/// Multiples of 1, 2 or 5 times a power of ten, at most about `most` of them.
[[nodiscard]] inline std::vector<tick> linear_ticks(double lower, double upper, double most) {
  const double least_step = (upper - lower) / most;
  const double unit = std::pow(10.0, decade(least_step));
  double step = 10 * unit;
  for (const double multiple : {5, 2, 1}) {
    if (multiple * unit >= least_step) step = multiple * unit;
  }
  const int size = decade(std::max(std::abs(lower), std::abs(upper)));
  const int exponent = size > 5 || size < -4 ? size : 0;
  std::vector<tick> ticks;
  for (auto k = std::llround(std::ceil(lower / step - 1e-9));; ++k) {
    const double value = static_cast<double>(k) * step;
    if (value > upper + 1e-9 * step) return ticks;
    std::string label = fixed_label(value / std::pow(10.0, exponent), exponent - decade(step));
    if (exponent != 0) label.append("×").append(power_label(exponent));
    ticks.push_back({value, k == 0 ? "0" : label});
  }
}

/// Powers of ten, thinned out over a long range and joined over a short one by 2 and 5, or by 3
/// where there is less room.
[[nodiscard]] inline std::vector<tick> log_ticks(double lower, double upper, double most) {
  const double decades = std::log10(upper) - std::log10(lower);
  if (decades < 1) return linear_ticks(lower, upper, most);
  const int stride = decades < 2 ? 1 : static_cast<int>(std::ceil(decades / most));
  const bool plain = lower > 2e-5 && upper < 1e6;
  const bool roomy = decades < most / 3;
  std::vector<tick> ticks;
  for (int exponent = decade(lower); exponent <= decade(upper); ++exponent) {
    for (const int multiple : {1, 2, 3, 5}) {
      const double value = multiple * std::pow(10.0, exponent);
      const bool shown = multiple == 1   ? exponent % stride == 0
                         : multiple == 3 ? !roomy && decades < 2
                                         : roomy;
      if (!shown || value < lower * (1 - 1e-9) || value > upper * (1 + 1e-9)) continue;
      std::string label = multiple == 1 ? "" : fixed_label(multiple, 0).append("×");
      ticks.push_back(
          {value, plain ? fixed_label(value, -exponent) : label += power_label(exponent)});
    }
  }
  return ticks;
}

/// Zero, and the ticks of a log axis from the knee outwards.
[[nodiscard]] inline std::vector<tick> knee_ticks(double lower, double upper, double most,
                                                  double knee) {
  if (lower >= knee) return log_ticks(lower, upper, most);
  if (upper < 10 * knee) return linear_ticks(lower, upper, most / 2);
  const double per_place = most / (std::asinh(upper / knee) - std::asinh(lower / knee));
  const auto outwards = [&](double end) {
    // Over fewer decades, `log_ticks` would add ticks between them whatever the room.
    const double outer = std::max(end, 101 * knee);
    std::vector<tick> found = log_ticks(knee, outer, per_place * std::log(outer / knee));
    std::erase_if(found, [&](const tick& each) {
      const bool crowds_zero = lower <= 0 && per_place * std::asinh(each.value / knee) < 0.7;
      return each.value > end || crowds_zero;
    });
    return found;
  };
  std::vector<tick> ticks;
  for (const tick& each : outwards(-lower))
    ticks.insert(ticks.begin(), {-each.value, "−" + each.label});
  if (lower <= 0) ticks.push_back({0, "0"});
  for (const tick& each : outwards(upper)) ticks.push_back(each);
  return ticks;
}

/// Places values along an axis. Give it the data with `include`, then call `settle`.
class scale {
 public:
  explicit scale(const axis& options) : axis_(&options) {}

  [[nodiscard]] const axis& options() const { return *axis_; }

  [[nodiscard]] bool can_show(double value) const {
    return std::isfinite(value) && (!axis_->log || value > 0);
  }

  void include(double value) {
    if (!can_show(value)) return;
    lower_ = std::min(lower_, axis_->place_of(value));
    upper_ = std::max(upper_, axis_->place_of(value));
  }

  /// Fixes the range. If `from_zero`, as for bars, an end at zero gets no margin.
  void settle(bool from_zero) {
    for (const auto& limit : {axis_->lower, axis_->upper}) {
      if (limit) include(*limit);
    }
    if (lower_ > upper_) {
      lower_ = 0;
      upper_ = 1;
    }
    const bool fixed_lower = axis_->lower && can_show(*axis_->lower);
    const bool fixed_upper = axis_->upper && can_show(*axis_->upper);
    if (fixed_lower) lower_ = axis_->place_of(*axis_->lower);
    if (fixed_upper) upper_ = axis_->place_of(*axis_->upper);
    if (lower_ > upper_) throw std::invalid_argument("plot: an axis has lower above upper");

    const double size = std::max(std::abs(lower_), std::abs(upper_));
    if (!axis_->categories.empty()) {
      lower_ = -0.6;
      upper_ = static_cast<double>(axis_->categories.size()) - 0.4;
    } else if (upper_ - lower_ <= std::max(1e-12 * size, axis_->log ? 1e-12 : 1e-300)) {
      const double margin = size > 1e-290 && !axis_->log ? size / 10 : 1;
      if (!fixed_lower || fixed_upper) lower_ -= margin;
      if (!fixed_upper || fixed_lower) upper_ += margin;
    } else {
      const double margin = 0.035 * (upper_ - lower_);
      const bool keep_zero = from_zero && !axis_->log;
      if (!fixed_lower && !(keep_zero && lower_ == 0)) lower_ -= margin;
      if (!fixed_upper && !(keep_zero && upper_ == 0)) upper_ += margin;
    }
  }

  /// Then sets aside a share of the axis, without ticks, unless the lower end was given.
  void leave_room_below(double share) {
    if (axis_->lower || !axis_->categories.empty()) return;
    lower_ -= extent() * share / (1 - share);
    blank_share_ = share;
  }

  [[nodiscard]] double extent() const { return upper_ - lower_; }

  /// 0 at the lower end and 1 at the upper. On a log axis, zero lies just beyond the lower end.
  [[nodiscard]] double fraction(double value) const {
    return axis_->log && value <= 0 ? -0.1 : (axis_->place_of(value) - lower_) / extent();
  }

  /// The inverse of `fraction`.
  [[nodiscard]] double value_at(double share) const {
    return axis_->value_at(lower_ + share * extent());
  }

  /// Ticks at least about `spacing` apart on an axis of `length` pixels.
  [[nodiscard]] std::vector<tick> ticks(double length, double spacing) const {
    const double most = std::max((1 - blank_share_) * length / spacing, 1.0);
    const std::vector<std::string>& names = axis_->categories;
    if (names.empty()) {
      // The ends of a log axis meet if both are beyond the range of value_at.
      if (!(value_at(1) - value_at(0) > 1e-13 * std::abs(value_at(1)))) return {};
      // Room for fewer than five could leave a single tick, and one tick shows no scale.
      const auto choose = [&](double count) {
        const double from = value_at(blank_share_);
        if (axis_->log) return log_ticks(from, value_at(1), count);
        return axis_->knee > 0 ? knee_ticks(from, value_at(1), count, axis_->knee)
                               : linear_ticks(from, value_at(1), count);
      };
      std::vector<tick> chosen = choose(most);
      return chosen.size() >= 2 ? chosen : choose(5);
    }
    std::vector<tick> named;
    const auto stride = static_cast<std::size_t>(std::ceil(double(names.size()) / most));
    for (std::size_t i = 0; i < names.size(); i += stride) {
      named.push_back({static_cast<double>(i), shorten(names[i], tick_font, 140)});
    }
    return named;
  }

 private:
  const axis* axis_;
  double lower_ = std::numeric_limits<double>::infinity();
  double upper_ = -std::numeric_limits<double>::infinity();
  double blank_share_ = 0;
};

[[nodiscard]] inline double widest_label(const std::vector<tick>& ticks) {
  double widest = 0;
  for (const tick& each : ticks) widest = std::max(widest, text_width(each.label, tick_font));
  return widest;
}

}  // namespace detail
}  // namespace monge::plot
