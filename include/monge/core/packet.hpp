// As many numbers as fill a vector register, with the usual arithmetic. For any other scalar than
// float and double, and for a compiler without vector types, a packet is one number.
#pragma once

#include <monge/core/types.hpp>

namespace monge::detail {

template <class Real>
struct packet_of {
  using type = Real;
};

#ifdef __GNUC__
#if defined(EIGEN_VECTORIZE_AVX512)
inline constexpr int packet_bytes = 64;
#elif defined(EIGEN_VECTORIZE_AVX)
inline constexpr int packet_bytes = 32;
#else
inline constexpr int packet_bytes = 16;
#endif

template <>
struct packet_of<double> {
  using type [[gnu::vector_size(packet_bytes)]] = double;
};

template <>
struct packet_of<float> {
  using type [[gnu::vector_size(packet_bytes)]] = float;
};
#endif

template <class Real>
using packet = typename packet_of<Real>::type;

template <class Real>
inline constexpr index_t lanes = sizeof(packet<Real>) / sizeof(Real);  // NOLINT(*-sizeof-*)

/// A packet at any address. With `memcpy`, GCC 12 would move the widest packets through the stack.
template <class Real>
struct [[gnu::packed, gnu::may_alias]] unaligned_packet {
  packet<Real> values;
};

template <class Real>
[[nodiscard]] packet<Real> load(const Real* from) {
  if constexpr (lanes<Real> == 1) {
    return *from;
  } else {
    return reinterpret_cast<const unaligned_packet<Real>*>(from)->values;
  }
}

template <class Real>
void store(Real* to, const packet<Real>& values) {
  if constexpr (lanes<Real> == 1) {
    *to = values;
  } else {
    reinterpret_cast<unaligned_packet<Real>*>(to)->values = values;
  }
}

/// Asks for the cache line of an element that is soon to be used.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

template <class Real>
[[nodiscard]] Real lane_total(const packet<Real>& values) {
  if constexpr (lanes<Real> == 1) {
    return values;
  } else {
    Real total = 0;
    for (index_t i = 0; i < lanes<Real>; ++i) total += values[i];
    return total;
  }
}

}  // namespace monge::detail
