// What is kept of the data: Chebyshev moments of the covariate on each cell of a mesh, plain and
// weighted by the response, summed over the pairs of each group. O(degree) a point.
#pragma once

#include <monge/core/types.hpp>
#include <monge/loss/node_masses.hpp>
#include <monge/loss/pair_nodes.hpp>
#include <monge/loss/polynomial_mesh.hpp>
#include <monge/loss/quadratic_loss.hpp>

#include <algorithm>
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
  void add(index_t group, std::span<const pair_node<Real>> nodes) {
    for (std::size_t first = 0, last = 1; first < nodes.size(); first = last++) {
      const index_t cell = mesh_.cell_of(nodes[first].x);
      const interval<Real> range = mesh_.cell(cell);
      const std::size_t end = std::min<std::size_t>(nodes.size(), first + long_run);
      while (last < end && range.contains(nodes[last].x)) ++last;
      const auto run = nodes.subspan(first, last - first);
      run.size() > short_run ? add_run<long_run>(group, cell, run)
                             : add_run<short_run>(group, cell, run);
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
  /// Neighbouring nodes that share a cell go through the recurrence together, in vector registers.
  /// As a matrix product, the same sums take three times as long.
  static constexpr int long_run = 32;
  static constexpr int short_run = 4;

  [[nodiscard]] index_t covariate_rows() const { return mesh_.cells() * mesh_.orders(); }
  [[nodiscard]] index_t response_rows() const { return mesh_.cells() * (mesh_.degree() + 1); }
  [[nodiscard]] index_t first_row(index_t response) const {
    return totals + covariate_rows() + response * response_rows();
  }

  /// With t the place in the cell from -1 to 1, adds the sums of w T_j(t), and of that times y, D y
  /// and D^2 y. The Chebyshev polynomials are T_0 = 1, T_1 = t and T_(j+1) = 2 t T_j - T_(j-1).
  template <int Size>
  void add_run(index_t group, index_t cell, std::span<const pair_node<Real>> nodes) {
    using lanes = Eigen::Array<Real, Size, 1>;
    Real* const sums = &sums_(0, group);
    const interval<Real> range = mesh_.cell(cell);
    const Real scale = 2 / range.width();
    // A short run is filled up with copies of its last node that have no weight.
    lanes w, t, y, first_blur, second_blur, noise;
    for (std::size_t i = 0; i < Size; ++i) {
      const pair_node<Real>& node = nodes[std::min(i, nodes.size() - 1)];
      w.data()[i] = i < nodes.size() ? node.weight : Real(0);
      t.data()[i] = (node.x - range.lower) * scale - 1;
      y.data()[i] = node.y;
      first_blur.data()[i] = node.first_blur;
      second_blur.data()[i] = node.second_blur;
      noise.data()[i] = node.noise;
    }

    run_inlined<Real>([&] {
      const index_t degree = mesh_.degree();
      Real* const plain = sums + totals + cell * mesh_.orders();
      Real* const cross = sums + first_row(0) + cell * (degree + 1);
      const index_t apart = response_rows();
      const bool blurred = responses_ > 1;
      const auto dot = [](const lanes& a, const lanes& b) -> Real { return (a * b).sum(); };
      sums[squares] += dot(w * y, y);
      sums[sampling_noise] += dot(w, noise);
      sums[roughness] += 2 * dot(w * first_blur, first_blur);

      lanes now = w;  // w T_j.
      lanes next = w * t;
      for (index_t j = 0; j <= 2 * degree; ++j) {
        plain[j] += now.sum();
        if (j <= degree) cross[j] += dot(now, y);
        if (j <= degree && blurred) {
          cross[apart + j] += dot(now, first_blur);
          cross[2 * apart + j] += dot(now, second_blur);
        }
        const lanes after = 2 * t * next - now;
        now = next;
        next = after;
      }
    });
  }

  polynomial_mesh<Real> mesh_;
  index_t responses_;
  index_t bins_;  ///< Of each pooled histogram. Those are the last rows.
  matrix<Real> sums_;
};

}  // namespace monge::detail
