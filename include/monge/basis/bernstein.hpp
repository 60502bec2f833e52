// The paper's basis, equation (7): the constant 1 and the Beta(k, K - k + 1) distribution
// functions.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/core/check.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace monge {

/// G_k(x) = P(Binomial(K, x) >= k) for k = 0, ..., K. Refuses a degree outside 1 to `max_degree`,
/// an x outside [0, 1], and an `out` of another size than `size()`.
template <RealNumber Real = double>
class bernstein_basis {
 public:
  using value_type = Real;

  explicit bernstein_basis(index_t degree) : degree_(degree) {
    detail::check_between("bernstein_basis", "degree", degree, 1, max_degree);
  }

  [[nodiscard]] index_t size() const { return degree_ + 1; }
  [[nodiscard]] index_t degree() const { return degree_; }
  [[nodiscard]] std::vector<Real> knots() const { return {}; }

  /// All K + 1 values in O(K), in the precision of `out`.
  template <RealNumber T = Real>
  void evaluate(const std::type_identity_t<T>& x, std::span<T> out) const {
    check(x, out.size());
    binomial_shape(x, out);
    detail::to_tail_sums(out);
  }

  /// G_k'(x) = K P(Binomial(K - 1, x) = k - 1).
  template <RealNumber T = Real>
  void derivative(const std::type_identity_t<T>& x, std::span<T> out) const {
    check(x, out.size());
    out[0] = 0;
    binomial_shape(x, out.subspan(1));
    Eigen::Map<vector<T>> slopes(out.data(), size());
    slopes *= T(degree_) / slopes.sum();
  }

 private:
  template <class T>
  void check(const T& x, std::size_t outputs) const {
    detail::check_between("bernstein_basis", "x", x, 0, 1);
    detail::check_size("bernstein_basis", "out", outputs, size());
  }

  /// Binomial(out.size() - 1, x) probabilities over the largest of them. Working outwards from the
  /// mode, no term overflows, whatever the degree, and one underflows only if it is negligible.
  template <class T>
  static void binomial_shape(const T& x, std::span<T> out) {
    const auto trials = static_cast<index_t>(out.size()) - 1;
    const index_t mode = std::min(trials, static_cast<index_t>(x * T(trials + 1)));
    out[mode] = 1;
    for (index_t j = mode; j < trials; ++j) {
      out[j + 1] = out[j] * (x * T(trials - j) / ((1 - x) * T(j + 1)));
    }
    for (index_t j = mode; j > 0; --j) {
      out[j - 1] = out[j] * ((1 - x) * T(j) / (x * T(trials - j + 1)));
    }
  }

  index_t degree_;
};

}  // namespace monge
