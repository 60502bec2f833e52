// What is kept of the data: Chebyshev moments of the covariate on each cell of a mesh, plain and
// weighted by the response, summed over the pairs of each group. O(degree) a point.
#pragma once

#include <monge/core/types.hpp>
#include <monge/loss/node_masses.hpp>
#include <monge/loss/pair_nodes.hpp>
#include <monge/loss/polynomial_mesh.hpp>
#include <monge/loss/quadratic_loss.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace monge::detail {

template <class Real>
class group_sums {
 public:
  /// The first rows of `all()`, which has a column for each group. The moments follow them.
  enum total : index_t { pairs, weight, squares, sampling_noise, roughness, single_draws, totals };

  /// `blurred` makes room for the sums of loss/sampling_blur.hpp.
  group_sums(polynomial_mesh<Real> mesh, index_t groups, bool blurred)
      : mesh_(std::move(mesh)),
        responses_(blurred ? 3 : 1),
        bins_(blurred ? 512 : 0),
        sums_(matrix<Real>::Zero(first_row(responses_) + 2 * bins_, groups)) {}

  [[nodiscard]] const polynomial_mesh<Real>& mesh() const { return mesh_; }
  [[nodiscard]] matrix<Real>& all() { return sums_; }
  [[nodiscard]] const matrix<Real>& all() const { return sums_; }

  /// Adds the nodes of a pair. Different groups may be added to from different threads.
  /// `chebyshev` is a workspace.
  void add(index_t group, std::span<const pair_node<Real>> nodes, matrix<Real>& chebyshev) {
    chebyshev.resize(batch, mesh_.orders());
    for (std::size_t first = 0; first < nodes.size(); first += batch) {
      add_batch(group, nodes.subspan(first, std::min<std::size_t>(batch, nodes.size() - first)),
                chebyshev);
    }
  }

  /// Adds the nodes of a pair of samples to the pooled histograms.
  void pool(index_t group, std::span<const pair_node<Real>> nodes) {
    const auto bin = [&](const Real& t) {
      return std::min(bins_ - 1, static_cast<index_t>(t * Real(bins_)));
    };
    Real* const histograms = &sums_(first_row(responses_), group);
    for (const pair_node<Real>& node : nodes) {
      histograms[bin(node.x)] += node.weight;
      histograms[bins_ + bin(node.y)] += node.weight;
    }
  }

  /// The loss with group g counted `multiples[g]` times.
  [[nodiscard]] quadratic_loss<Real> loss(const vector<Real>& multiples) const {
    const vector<Real> sums = sums_ * multiples;
    return loss_from_masses<Real>(mesh_, mesh_.node_masses(sums.segment(totals, covariate_rows())),
                                  mesh_.node_masses(sums.segment(first_row(0), response_rows())),
                                  sums[squares]);
  }

  [[nodiscard]] node_masses<Real> masses() const {
    const auto response = [&](index_t r) -> matrix<Real> {
      if (r >= responses_) return matrix<Real>::Zero(covariate_rows(), sums_.cols());
      return mesh_.node_masses(sums_.middleRows(first_row(r), response_rows()));
    };
    return {mesh_.node_masses(sums_.middleRows(totals, covariate_rows())),
            response(0),
            response(1),
            response(2),
            sums_.row(weight),
            sums_.row(sampling_noise).sum(),
            sums_.row(roughness).sum(),
            sums_.row(single_draws).sum(),
            sums_.middleRows(first_row(responses_), bins_),
            sums_.middleRows(first_row(responses_) + bins_, bins_)};
  }

 private:
  static constexpr int batch = 32;  ///< So many nodes' polynomials stay in the fastest cache.
  using lanes = Eigen::Array<Real, batch, 1>;

  [[nodiscard]] index_t covariate_rows() const { return mesh_.cells() * mesh_.orders(); }
  [[nodiscard]] index_t response_rows() const { return mesh_.cells() * (mesh_.degree() + 1); }
  [[nodiscard]] index_t first_row(index_t response) const {
    return totals + covariate_rows() + response * response_rows();
  }

  void add_batch(index_t group, std::span<const pair_node<Real>> nodes, matrix<Real>& chebyshev) {
    const index_t count = std::ssize(nodes);
    std::array<index_t, batch> cells;
    lanes t = lanes::Zero();                 // The place in the cell, from -1 to 1.
    Eigen::Matrix<Real, batch, 4> weighted;  // w, w y, w D y and w D^2 y.
    Real y_squares = 0;
    Real noise = 0;
    Real rough = 0;
    interval<Real> cell{1, 0};
    for (index_t i = 0, at = 0; i < count; ++i) {
      const pair_node<Real>& node = nodes[i];
      if (!cell.contains(node.x)) cell = mesh_.cell(at = mesh_.cell_of(node.x));
      cells[i] = at;
      t[i] = 2 * cell.to_unit(node.x) - 1;
      weighted(i, 0) = node.weight;
      weighted(i, 1) = node.weight * node.y;
      weighted(i, 2) = node.weight * node.first_blur;
      weighted(i, 3) = node.weight * node.second_blur;
      y_squares += weighted(i, 1) * node.y;
      noise += node.weight * node.noise;
      rough += 2 * weighted(i, 2) * node.first_blur;
    }
    sums_(squares, group) += y_squares;
    sums_(sampling_noise, group) += noise;
    sums_(roughness, group) += rough;

    // T_0 = 1, T_1 = t and T_(j+1) = 2 t T_j - T_(j-1).
    lanes even = lanes::Ones();
    lanes odd = t;
    for (index_t j = 0; j < mesh_.orders(); j += 2) {
      lanes::Map(&chebyshev(0, j)) = even;
      if (j + 1 < mesh_.orders()) lanes::Map(&chebyshev(0, j + 1)) = odd;
      even = 2 * t * odd - even;
      odd = 2 * t * even - odd;
    }

    // The moments of each run of nodes that share a cell.
    for (index_t first = 0, last = 0; first < count; first = last) {
      while (last < count && cells[last] == cells[first]) ++last;
      for (index_t r = 0; r <= responses_; ++r) {
        const index_t orders = r == 0 ? mesh_.orders() : mesh_.degree() + 1;
        const index_t row = (r == 0 ? totals : first_row(r - 1)) + cells[first] * orders;
        sums_.col(group).segment(row, orders).noalias() +=
            chebyshev.block(first, 0, last - first, orders).transpose() *
            weighted.col(r).segment(first, last - first);
      }
    }
  }

  polynomial_mesh<Real> mesh_;
  index_t responses_;
  index_t bins_;  ///< Of each pooled histogram. Those are the last rows.
  matrix<Real> sums_;
};

}  // namespace monge::detail
