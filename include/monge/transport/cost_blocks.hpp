// Reading a cost of any kind in blocks, in whichever direction entropic transport wants them.
#pragma once

#include <monge/transport/cost.hpp>

#include <functional>
#include <memory>

namespace monge::detail {

/// The side whose points run down the columns of a block.
enum class side { sources, targets };

[[nodiscard]] constexpr side opposite(side one) {
  return one == side::sources ? side::targets : side::sources;
}

template <class Real>
using block_ref = Eigen::Ref<matrix<Real>>;

/// Sets out(p, q) to the cost between point `row` + p of the side `down` and point `column` + q of
/// the other side.
template <class Real>
using block_reader =
    std::function<void(side down, index_t row, index_t column, block_ref<Real> out)>;

/// out = block. One that is stored by rows is transposed in tiles, which is three times as quick.
template <class Real, class Block>
void copy_block(const Block& block, block_ref<Real> out) {
  constexpr int tile = 8;
  const index_t rows = Block::IsRowMajor ? out.rows() / tile * tile : 0;
  const index_t cols = out.cols() / tile * tile;
  for (index_t i = 0; i < rows; i += tile) {
    for (index_t j = 0; j < cols; j += tile) {
      Eigen::Matrix<Real, tile, tile, Eigen::ColMajor> square =
          block.template block<tile, tile>(i, j).transpose().template cast<Real>();
      square.transposeInPlace();
      out.template block<tile, tile>(i, j) = square;
    }
  }
  const auto copy = [&](index_t i, index_t j, index_t height, index_t width) {
    if (height == 0) return;
    out.block(i, j, height, width) = block.block(i, j, height, width).template cast<Real>();
  };
  copy(0, cols, rows, out.cols() - cols);
  copy(rows, 0, out.rows() - rows, out.cols());
}

/// A reader that refers to `cost`. An Eigen expression is evaluated once; a matrix is not copied.
template <class Real, TransportCost Cost>
[[nodiscard]] block_reader<Real> read_blocks(const Cost& cost) {
  if constexpr (EigenDense<Cost>) {
    using Scalar = typename Cost::Scalar;
    using stored = std::conditional_t<Cost::IsRowMajor, row_major_matrix<Scalar>, matrix<Scalar>>;
    return [costs = std::make_shared<Eigen::Ref<const stored>>(cost)](
               side down, index_t row, index_t column, block_ref<Real> out) {
      if (down == side::sources) {
        copy_block<Real>(costs->block(row, column, out.rows(), out.cols()), out);
      } else {
        copy_block<Real>(costs->block(column, row, out.cols(), out.rows()).transpose(), out);
      }
    };
  } else {
    return [&cost](side down, index_t row, index_t column, block_ref<Real> out) {
      const bool sources = down == side::sources;
      for (index_t q = 0; q < out.cols(); ++q) {
        if constexpr (requires(Real * line) { cost.fill(sources, q, line); }) {
          if (out.rows() == (sources ? cost.rows() : cost.cols())) {
            cost.fill(sources, column + q, out.col(q).data());
            continue;
          }
        }
        for (index_t p = 0; p < out.rows(); ++p) {
          const index_t i = row + p, j = column + q;
          out(p, q) = static_cast<Real>(sources ? cost(i, j) : cost(j, i));
        }
      }
    };
  }
}

}  // namespace monge::detail
