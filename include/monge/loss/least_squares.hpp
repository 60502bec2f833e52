// The minimiser of a quadratic loss over the simplex.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/types.hpp>

#include <Eigen/Jacobi>

#include <algorithm>
#include <cmath>
#include <vector>

namespace monge {

/// The point of the simplex at which a quadratic loss is least.
template <RealNumber Real>
struct least_squares_result {
  vector<Real> coefficients;
  Real gap;  ///< The loss is at most this much above its minimum.
  index_t iterations;
  solver_status status = solver_status::unchecked;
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
        factor_(matrix<Real>::Zero(gram.rows(), gram.rows())) {}

  [[nodiscard]] const std::vector<index_t>& vertices() const { return vertices_; }

  void add(index_t k) {
    using std::sqrt;
    const index_t last = std::ssize(vertices_);
    vector<Real> above(last);
    for (index_t i = 0; i < last; ++i) above[i] = (*gram_)(vertices_[i], k) + constant_;
    solve_transposed(above);
    const Real rest = (*gram_)(k, k) + constant_ + ridge_ - above.squaredNorm();
    factor_.col(last).head(last) = above;
    factor_(last, last) = sqrt(std::max(rest, ridge_));
    vertices_.push_back(k);
  }

  /// The later columns move left, and Givens rotations make the factor triangular again.
  void remove(index_t place) {
    vertices_.erase(vertices_.begin() + place);
    const index_t size = std::ssize(vertices_);
    for (index_t j = place; j < size; ++j) factor_.col(j) = factor_.col(j + 1);
    for (index_t i = place; i < size; ++i) {
      Eigen::JacobiRotation<Real> rotation;
      rotation.makeGivens(factor_(i, i), factor_(i + 1, i));
      factor_.middleCols(i, size - i).applyOnTheLeft(i, i + 1, rotation.adjoint());
    }
  }

  /// Newton's step along the face, which sums to zero, from the gradient g at its vertices:
  /// H^-1 (lambda 1 - g), with H = R'R and lambda = 1'H^-1 g / 1'H^-1 1.
  [[nodiscard]] vector<Real> step(vector<Real> gradient) const {
    vector<Real> ones = vector<Real>::Ones(gradient.size());
    solve_transposed(ones);
    solve_transposed(gradient);
    vector<Real> step = ones.dot(gradient) / ones.squaredNorm() * ones - gradient;
    factor_.topLeftCorner(step.size(), step.size())
        .template triangularView<Eigen::Upper>()
        .solveInPlace(step);
    return step;
  }

 private:
  /// Replaces x by R'^-1 x.
  void solve_transposed(vector<Real>& x) const {
    factor_.topLeftCorner(x.size(), x.size())
        .transpose()
        .template triangularView<Eigen::Lower>()
        .solveInPlace(x);
  }

  const matrix<Real>* gram_;
  Real constant_;
  Real ridge_;
  matrix<Real> factor_;
  std::vector<index_t> vertices_;
};

}  // namespace detail

/// Minimises a quadratic loss over the coefficients that are not negative and sum to 1, by Lawson
/// and Hanson's active-set method. A may be singular. `start`, a point of the simplex such as the
/// answer to a similar problem, saves most of the iterations. An iteration costs O(size) for each
/// positive coefficient. Refuses a `start` of another size or with a negative entry. Check `status`
/// on the result.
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
  if (start.size() == 0) theta = vector<Real>::Unit(size, best);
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
    for (const index_t k : vertices) gradient += theta[k] * gram.col(k);
  };
  find_gradient();

  Real gap = detail::infinity<Real>();
  index_t iteration = 0;
  for (; iteration < 50 * size; ++iteration) {
    vector<Real> slopes(std::ssize(vertices));
    const Real level = gradient.dot(theta);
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
    theta /= theta.sum();
    find_gradient();
    if (blocking >= 0) continue;

    // At the face's minimum: stop, or let in the vertex towards which the loss falls fastest.
    index_t steepest = 0;
    gap = gradient.dot(theta) - gradient.minCoeff(&steepest);
    if (gap <= 2 * ridge) return {theta, gap, iteration + 1, solver_status::converged};
    if (std::find(vertices.begin(), vertices.end(), steepest) == vertices.end()) face.add(steepest);
  }
  return {theta, gap, iteration, solver_status::iteration_limit};
}

}  // namespace monge
