// The minimiser of a quadratic loss over the simplex.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/dense.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace monge {

template <RealNumber Real>
struct least_squares_result {
  vector<Real> coefficients;
  Real gap;  ///< The loss is at most this much above its minimum.
  index_t iterations;
  solver_status status;
};

namespace detail {

/// A face of the simplex, with the Cholesky factor R of A + constant + ridge I on its vertices. The
/// constant changes nothing along a face, and conditions the matrix. A vertex enters or leaves in
/// O(size^2), where factoring afresh would take O(size^3).
template <class Real>
class factored_face {
 public:
  factored_face(const matrix<Real>& gram, Real constant, Real ridge)
      : gram_(&gram),
        constant_(std::move(constant)),
        ridge_(std::move(ridge)),
        factor_(gram.rows(), gram.rows()) {}

  [[nodiscard]] const std::vector<index_t>& vertices() const { return vertices_; }

  void add(index_t k) {
    using std::sqrt;
    const index_t last = std::ssize(vertices_);
    const std::span<Real> above = column(factor_, last).first(last);
    for (index_t i = 0; i < last; ++i) above[i] = (*gram_)(vertices_[i], k) + constant_;
    solve_lower(above);
    const Real rest = (*gram_)(k, k) + constant_ + ridge_ - dot(above, above);
    factor_(last, last) = sqrt(std::max(rest, ridge_));
    vertices_.push_back(k);
  }

  /// The later columns move left, and Givens rotations make the factor triangular again.
  void remove(index_t place) {
    using std::sqrt;
    vertices_.erase(vertices_.begin() + place);
    const index_t size = std::ssize(vertices_);
    for (index_t j = place; j < size; ++j) {
      std::copy_n(column(factor_, j + 1).data(), j + 2, column(factor_, j).data());
    }
    for (index_t i = place; i < size; ++i) {
      const Real length = sqrt(square(factor_(i, i)) + square(factor_(i + 1, i)));
      const Real cosine = factor_(i, i) / length;
      const Real sine = factor_(i + 1, i) / length;
      for (index_t j = i; j < size; ++j) {
        const Real upper = factor_(i, j);
        factor_(i, j) = cosine * upper + sine * factor_(i + 1, j);
        factor_(i + 1, j) = cosine * factor_(i + 1, j) - sine * upper;
      }
    }
  }

  /// Newton's step along the face, which sums to zero, from the gradient g at its vertices:
  /// H^-1 (lambda 1 - g), with H = R'R and lambda = 1'H^-1 g / 1'H^-1 1.
  [[nodiscard]] vector<Real> step(vector<Real> gradient) const {
    vector<Real> result = filled<Real>(gradient.size(), 1);
    const std::span<Real> x = as_span(result);
    solve_lower(x);
    solve_lower(as_span(gradient));
    multiply(x, dot(x, gradient) / dot(x, x));
    add_scaled(x, -1, gradient);
    for (index_t i = std::ssize(x) - 1; i >= 0; --i) {
      x[i] /= factor_(i, i);
      add_scaled(x.first(i), -x[i], column(factor_, i).first(i));
    }
    return result;
  }

 private:
  /// Solves R' x = b in place.
  void solve_lower(std::span<Real> x) const {
    for (index_t i = 0; i < std::ssize(x); ++i) {
      x[i] = (x[i] - dot(x.first(i), column(factor_, i))) / factor_(i, i);
    }
  }

  const matrix<Real>* gram_;
  Real constant_;
  Real ridge_;
  matrix<Real> factor_;
  std::vector<index_t> vertices_;
};

}  // namespace detail

/// Lawson and Hanson's active-set method, with the sum held at 1. A may be singular. `start`, a
/// point of the simplex such as the answer to a similar problem, saves most of the iterations.
template <QuadraticLoss L, class Real = scalar_t<L>>
[[nodiscard]] least_squares_result<Real> simplex_least_squares(
    const L& loss, const std::type_identity_t<vector<Real>>& start = {}) {
  using std::abs;
  const matrix<Real>& gram = loss.gram();
  const vector<Real>& linear = loss.linear();
  const index_t size = loss.size();
  detail::check_positive("simplex_least_squares", "the size of loss", size);
  Real scale = (std::numeric_limits<Real>::min)() / detail::epsilon<Real>();
  index_t best = 0;  // Of the vertices.
  for (index_t k = 0; k < size; ++k) {
    scale = std::max<Real>({scale, gram(k, k), abs(linear[k])});
    if (gram(k, k) / 2 - linear[k] < gram(best, best) / 2 - linear[best]) best = k;
  }
  // The ridge makes every face's problem definite, at a cost in loss below the tolerance.
  const Real ridge = 16 * Real(size) * detail::epsilon<Real>() * scale;

  vector<Real> theta = start;
  if (start.size() == 0) {
    theta = detail::filled<Real>(size, 0);
    theta[best] = 1;
  }
  detail::check_size("simplex_least_squares", "start", theta.size(), size);
  theta /= detail::check_masses("simplex_least_squares", "start", theta);
  detail::factored_face<Real> face(gram, scale, ridge);
  const std::vector<index_t>& vertices = face.vertices();
  for (index_t k = 0; k < size; ++k) {
    if (theta[k] > 0) face.add(k);
  }
  vector<Real> gradient(size);
  const auto find_gradient = [&] {
    gradient = -linear;
    for (const index_t k : vertices)
      detail::add_scaled(gradient, theta[k], detail::column(gram, k));
  };
  find_gradient();

  Real gap = detail::infinity<Real>();
  index_t iteration = 0;
  for (; iteration < 50 * size; ++iteration) {
    vector<Real> slopes(std::ssize(vertices));
    const Real level = detail::dot(gradient, theta);
    for (index_t i = 0; i < slopes.size(); ++i) {
      slopes[i] = gradient[vertices[i]] - level + ridge * theta[vertices[i]];
    }
    const vector<Real> step = face.step(std::move(slopes));

    Real length = 1;
    index_t blocking = -1;
    for (index_t i = 0; i < step.size(); ++i) {
      if (theta[vertices[i]] + length * step[i] < 0) {
        length = -theta[vertices[i]] / step[i];
        blocking = i;
      }
    }
    for (index_t i = 0; i < step.size(); ++i) {
      Real& moved = theta[vertices[i]];
      moved = i == blocking ? Real(0) : std::max<Real>(0, moved + length * step[i]);
    }
    if (blocking >= 0) face.remove(blocking);
    theta /= detail::sum(theta);
    find_gradient();
    if (blocking >= 0) continue;

    // At the face's minimum: stop, or let in the vertex towards which the loss falls fastest.
    const index_t steepest =
        std::min_element(gradient.data(), gradient.data() + size) - gradient.data();
    gap = detail::dot(gradient, theta) - gradient[steepest];
    if (gap <= 2 * ridge) return {theta, gap, iteration + 1, solver_status::converged};
    if (std::find(vertices.begin(), vertices.end(), steepest) == vertices.end()) face.add(steepest);
  }
  return {theta, gap, iteration, solver_status::iteration_limit};
}

}  // namespace monge
