// The inner loop of exact transport: the least values of cost[j] - price[j] along a row.
#pragma once

#include <monge/core/types.hpp>
#include <monge/transport/lanes.hpp>

#include <algorithm>
#include <array>

namespace monge::detail {

/// Deals the columns into lanes and finds the best of each lane, in one pass. The winners include
/// the best column of all and most of the next few, at far less cost than selecting those exactly.
template <RealNumber Real>
class row_scan {
 public:
  static constexpr int max_lanes = 24;

  row_scan(const Real* costs, const Real* prices, int count)
      : costs_(costs), lanes_(std::min(count, max_lanes)) {
    if (lanes_ == max_lanes) {
      scan_lanes<native_width>(costs, prices, count - max_lanes);
      minimum_ = values_.minCoeff();
      return;
    }
    values_.setConstant(infinity<Real>());
    for (int j = 0; j < count; ++j) {
      const Real value = costs[j] - prices[j];
      values_[j] = value;
      minimum_ = std::min(minimum_, value);
    }
  }

  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] const Real& value(int lane) const { return values_[lane]; }
  [[nodiscard]] const Real& cost(int lane) const { return costs_[column(lane)]; }
  [[nodiscard]] int column(int lane) const {
    return lanes_ == max_lanes ? static_cast<int>(offsets_[lane]) + lane : lane;
  }

  [[nodiscard]] const Real& minimum() const { return minimum_; }
  [[nodiscard]] int best_column() const { return column(lane_of(values_, minimum_)); }

  /// How far the finite winners lie above the minimum, on average.
  [[nodiscard]] Real spread() const {
    if (lanes_ == max_lanes) {
      const Real mean = (values_ - minimum_).mean();
      if (mean < infinity<Real>()) return mean;
    }
    Real sum = 0;
    for (int lane = 0; lane < lanes_; ++lane) {
      if (values_[lane] < infinity<Real>()) sum += (values_[lane] - minimum_) / Real(lanes_);
    }
    return sum;
  }

 private:
  /// The stride is prime, so that neighbouring pixels of an image fall in different lanes.
  template <int Width>
  void scan_lanes(const Real* costs, const Real* prices, int last_offset) {
    using lanes = lane_group<Real, Width>;
    using packet = typename lanes::type;
    constexpr int width = lanes::width;
    constexpr int group = max_lanes % (4 * width) == 0 ? 4 : 3;  // Packets held in registers.
    static_assert(max_lanes % (group * width) == 0);
    constexpr int stride = max_lanes - 1;
    for (int lane = 0; lane < max_lanes; lane += group * width) {
      std::array<packet, group> least, where{};
      least.fill(packet{} + infinity<Real>());
      const auto compare = [&](int offset, const packet& position) {
#pragma GCC unroll 4
        for (int k = 0; k < group; ++k) {
          const int j = lane + offset + k * width;
          const packet value = lanes::load(costs + j) - lanes::load(prices + j);
          lanes::keep_least(least[k], where[k], value, position);
        }
      };
      packet position{};
      for (int offset = 0; offset < last_offset; offset += stride, position += Real(stride)) {
        compare(offset, position);
      }
      compare(last_offset, packet{} + Real(last_offset));
#pragma GCC unroll 4
      for (int k = 0; k < group; ++k) {
        lanes::store(values_.data() + lane + k * width, least[k]);
        lanes::store(offsets_.data() + lane + k * width, where[k]);
      }
    }
  }

  const Real* costs_;
  int lanes_;
  Real minimum_ = infinity<Real>();
  Eigen::Array<Real, max_lanes, 1> values_, offsets_;
};

template <class Real>
[[nodiscard]] int best_column(const Real* costs, const Real* prices, int count) {
  if (count >= row_scan<Real>::max_lanes) return row_scan<Real>(costs, prices, count).best_column();
  Real least = infinity<Real>();
  int best = 0;
  for (int j = 0; j < count; ++j) keep_least<Real>(least, best, costs[j] - prices[j], j);
  return best;
}

}  // namespace monge::detail
