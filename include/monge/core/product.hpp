// The product of two matrices. Eigen's takes a second to compile for each pair of operand types.
// This one takes a tenth of that, and runs about as fast at the sizes that the library meets.
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/packet.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <array>
#include <cassert>

namespace monge::detail {

/// The part of a product that is held in registers: three packets by four columns.
template <class Real>
struct product_tile {
  static constexpr index_t rows = 3 * lanes<Real>;
  static constexpr index_t columns = 4;

  struct strip {
    packet<Real> top{};
    packet<Real> middle{};
    packet<Real> bottom{};

    void add(const Real* from, const Real& factor) {
      top += factor * load(from);
      middle += factor * load(from + lanes<Real>);
      bottom += factor * load(from + 2 * lanes<Real>);
    }

    void write(Real* to, bool accumulate) {
      if (accumulate) add(to, 1);
      store(to, top);
      store(to + lanes<Real>, middle);
      store(to + 2 * lanes<Real>, bottom);
    }
  };

  /// Column j of `to` becomes, or gains, the `depth` adjacent columns of `panel` times `by[j]`.
  [[gnu::noinline]] static void multiply(const Real* panel, index_t depth,
                                         const std::array<const Real*, columns>& by,
                                         const std::array<Real*, columns>& to, bool accumulate) {
    run_inlined<Real>([&] {
      std::array<strip, columns> strips;
      for (index_t k = 0; k < depth; ++k) {
        strips[0].add(panel + k * rows, by[0][k]);
        strips[1].add(panel + k * rows, by[1][k]);
        strips[2].add(panel + k * rows, by[2][k]);
        strips[3].add(panel + k * rows, by[3][k]);
      }
      strips[0].write(to[0], accumulate);
      strips[1].write(to[1], accumulate);
      strips[2].write(to[2], accumulate);
      strips[3].write(to[3], accumulate);
    });
  }

  /// A tall matrix is walked down many columns at once, more than a processor follows by itself.
  static void prefetch_column(const Real* from) {
    for (std::size_t i = 0; i < rows; i += std::max<std::size_t>(1, 64 / sizeof(Real)))
      prefetch(from + i);
  }

  static void copy_column(const Real* from, index_t height, Real* to) {
    if (height < rows) return static_cast<void>(std::copy_n(from, height, to));
    for (index_t i = 0; i < rows; i += lanes<Real>) store(to + i, load(from + i));
  }
};

/// a b, in blocks that stay in the cache.
template <class Real>
[[nodiscard, gnu::noinline]] matrix<Real> product(const matrix<Real>& a, const matrix<Real>& b) {
  assert(a.cols() == b.rows());
  using tile = product_tile<Real>;
  constexpr index_t deepest = 128;
  constexpr index_t widest = 512;
  if (b.cols() < 3 || a.cols() == 0) {
    matrix<Real> result = zeros<Real>(a.rows(), b.cols());
    for (index_t j = 0; j < b.cols(); ++j) add_times(column(result, j), a, column(b, j));
    return result;
  }
  matrix<Real> result(a.rows(), b.cols());
  // A panel of a, and after it room for a tile that overhangs the result.
  matrix<Real> room = zeros<Real>(tile::rows, std::min(deepest, a.cols()) + tile::columns);
  for (index_t left = 0; left < b.cols(); left += widest) {
    const index_t right = std::min(left + widest, b.cols());
    for (index_t k = 0; k < a.cols(); k += deepest) {
      const index_t depth = std::min(deepest, a.cols() - k);
      for (index_t i = 0; i < a.rows(); i += tile::rows) {
        const index_t height = std::min(tile::rows, a.rows() - i);
        const index_t next = i + tile::rows;
        const bool looks_ahead = a.rows() > 1000 && next + tile::rows <= a.rows();
        for (index_t d = 0; d < depth; ++d) {
          tile::copy_column(&column(a, k + d)[i], height, column(room, d).data());
          if (looks_ahead) tile::prefetch_column(&column(a, k + d)[next]);
        }
        for (index_t j = left; j < right; j += tile::columns) {
          const index_t width = std::min(tile::columns, right - j);
          const bool overhangs = height < tile::rows || width < tile::columns;
          std::array<const Real*, tile::columns> by;
          std::array<Real*, tile::columns> to;
          for (index_t c = 0; c < tile::columns; ++c) {
            by[c] = &column(b, j + std::min(c, width - 1))[k];
            to[c] = overhangs ? column(room, depth + c).data() : &column(result, j + c)[i];
            if (looks_ahead && !overhangs) tile::prefetch_column(&column(result, j + c)[next]);
          }
          tile::multiply(room.data(), depth, by, to, k > 0 && !overhangs);
          for (index_t c = 0; overhangs && c < width; ++c) {
            Real* const out = &column(result, j + c)[i];
            if (k == 0) tile::copy_column(to[c], height, out);
            if (k > 0) kernels::add_scaled<Real>(out, 1, to[c], height);
          }
        }
      }
    }
  }
  return result;
}

}  // namespace monge::detail
