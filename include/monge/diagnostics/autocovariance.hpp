// Autocovariances at every lag in O(N log N), by the Wiener-Khinchin theorem. The transform is
// written out because Eigen's would add half a second to the compile time of every fit.
#pragma once

#include <monge/core/types.hpp>

#include <bit>
#include <cmath>
#include <concepts>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace monge::detail {

/// The discrete Fourier transform of re + i im, in place, for a length that is a power of 2.
template <std::floating_point Real>
void fourier_transform(std::span<Real> re, std::span<Real> im) {
  const std::size_t size = re.size();
  for (std::size_t i = 1, reversed = 0; i < size; ++i) {
    std::size_t bit = size / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (i >= reversed) continue;
    std::swap(re[i], re[reversed]);
    std::swap(im[i], im[reversed]);
  }
  std::vector<Real> roots(size);  // A stage's cosines, and after them its sines.
  for (std::size_t half = 1; half < size; half *= 2) {
    const Real angle = -std::numbers::pi_v<Real> / Real(half);
    const Real cosine = std::cos(angle);
    const Real sine = std::sin(angle);
    Real* const c = roots.data();
    Real* const s = c + size / 2;
    c[0] = 1;
    // The even roots are the last stage's, and each odd one is a step further.
    for (std::size_t k = half / 2; k-- > 0;) {
      c[2 * k + 1] = c[k] * cosine - s[k] * sine;
      s[2 * k + 1] = c[k] * sine + s[k] * cosine;
      c[2 * k] = c[k];
      s[2 * k] = s[k];
    }
    for (std::size_t first = 0; first < size; first += 2 * half) {
      for (std::size_t k = 0, i = first, j = first + half; k < half; ++k, ++i, ++j) {
        const Real x = c[k] * re[j] - s[k] * im[j];
        const Real y = c[k] * im[j] + s[k] * re[j];
        re[j] = re[i] - x;
        im[j] = im[i] - y;
        re[i] += x;
        im[i] += y;
      }
    }
  }
}

/// The autocovariances with divisor `length`, averaged over an even number of centred series that
/// are laid end to end. They are the first `length` elements of the result.
template <std::floating_point Real>
[[nodiscard]] std::vector<Real> mean_autocovariances(std::span<const Real> series, index_t length) {
  const std::size_t padded = std::bit_ceil(static_cast<std::size_t>(2 * length));
  const Real scale = 1 / (Real(padded) * Real(series.size()));
  std::vector<Real> power(padded);
  std::vector<Real> signal(2 * padded);
  const std::span<Real> re = as_span(signal).first(padded);
  const std::span<Real> im = as_span(signal).last(padded);
  // The real part of the autocovariance of a + ib is that of a plus that of b, so they go in pairs.
  for (index_t first = 0; first < std::ssize(series); first += 2 * length) {
    for (index_t i = 0; i < std::ssize(re); ++i) {
      re[i] = i < length ? series[first + i] : 0;
      im[i] = i < length ? series[first + length + i] : 0;
    }
    fourier_transform(re, im);
    for (std::size_t k = 0; k < padded; ++k) power[k] += scale * (square(re[k]) + square(im[k]));
  }
  for (Real& zero : im) zero = 0;
  fourier_transform(as_span(power), im);
  return power;
}

}  // namespace monge::detail
