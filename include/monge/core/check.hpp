// Argument checks. Each throws std::invalid_argument that names the function, argument and value.
// The comparisons are written so that NaN fails them.
#pragma once

#include <monge/core/types.hpp>

#include <sstream>
#include <stdexcept>
#include <string_view>

namespace monge {

/// The most numbers in one table whose size is the product of two sizes of the input, such as a
/// dense plan. That is 4 GB of `double`, or a square of side 22,360. A call that would need more
/// throws std::invalid_argument before it allocates.
inline constexpr index_t max_dense_entries = 500'000'000;

}  // namespace monge

namespace monge::detail {

/// Out of line, so that the many uses of `reject` compile to a few calls each.
class rejection {
 public:
  [[gnu::cold, gnu::noinline]] explicit rejection(std::string_view function) {
    text_.precision(12);
    text_ << "monge::" << function << ": ";
  }
  [[gnu::cold, gnu::noinline]] ~rejection() = default;
  rejection(const rejection&) = delete;
  rejection& operator=(const rejection&) = delete;

  template <class Part>
  [[gnu::cold, gnu::noinline]] void add(const Part& part) {
    text_ << part;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void raise() const {
    throw std::invalid_argument(text_.str());
  }

 private:
  std::ostringstream text_;
};

/// Throws "monge::<function>: <parts...>".
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void reject(std::string_view function, Parts... parts) {
  rejection message(function);
  (message.add(parts), ...);
  message.raise();
}

template <class T>
[[nodiscard]] bool is_finite(const T& x) {
  return x >= std::numeric_limits<T>::lowest() && x <= (std::numeric_limits<T>::max)();
}

template <class T>
void check_finite(std::string_view function, std::string_view name, const T& value) {
  if (!is_finite(value)) reject(function, name, " is ", value, ", but must be finite");
}

template <class T>
void check_positive(std::string_view function, std::string_view name, const T& value) {
  if (!(value > 0 && is_finite(value))) {
    reject(function, name, " is ", value, ", but must be positive and finite");
  }
}

template <class T>
void check_non_negative(std::string_view function, std::string_view name, const T& value) {
  if (!(value >= 0 && is_finite(value))) {
    reject(function, name, " is ", value, ", but must be finite and not negative");
  }
}

/// Requires lower <= value <= upper.
template <class T>
void check_between(std::string_view function, std::string_view name, const T& value,
                   const std::type_identity_t<T>& lower, const std::type_identity_t<T>& upper) {
  if (!(value >= lower && value <= upper)) {
    reject(function, name, " is ", value, ", outside [", lower, ", ", upper, "]");
  }
}

/// Requires 0 < value < 1.
template <class T>
void check_fraction(std::string_view function, std::string_view name, const T& value) {
  if (!(value > 0 && value < 1)) reject(function, name, " is ", value, ", outside (0, 1)");
}

/// Requires the order of a Wasserstein distance.
template <class T>
void check_order(std::string_view function, const T& order) {
  if (!(order >= 1 && is_finite(order))) {
    reject(function, "order is ", order, ", but must be finite and at least 1");
  }
}

template <std::integral A, std::integral B>
void check_size(std::string_view function, std::string_view name, A size, B expected) {
  if (static_cast<index_t>(size) != static_cast<index_t>(expected)) {
    reject(function, name, " has size ", static_cast<index_t>(size), ", but must have size ",
           static_cast<index_t>(expected));
  }
}

/// Requires that a table of rows x cols numbers, which the arguments in `name` call for, is within
/// `limit`. `remedy` says what to do instead.
inline void check_dense(std::string_view function, std::string_view name, index_t rows,
                        index_t cols, std::string_view remedy = {},
                        index_t limit = max_dense_entries) {
  if (cols > 0 && rows > limit / cols) {
    reject(function, name, " would need a table of ", rows, " x ", cols,
           " numbers, above the limit of ", limit, remedy.empty() ? "" : "; ", remedy);
  }
}

/// Requires every entry of an Eigen vector or matrix to be finite.
template <class Derived>
void check_all_finite(std::string_view function, std::string_view name,
                      const Eigen::DenseBase<Derived>& values) {
  // A finite sum has no other terms, and a sum vectorises where a search does not.
  if (is_finite(values.sum())) return;
  for (index_t i = 0; i < values.rows(); ++i) {
    for (index_t j = 0; j < values.cols(); ++j) {
      const typename Derived::Scalar& value = values(i, j);
      if (is_finite(value)) continue;
      if (values.cols() == 1)
        reject(function, name, "[", i, "] is ", value, ", but must be finite");
      reject(function, name, "(", i, ", ", j, ") is ", value, ", but must be finite");
    }
  }
}

/// Requires finite, non-negative masses that are not all zero, and returns their total.
template <class Derived>
accumulator_t<typename Derived::Scalar> check_masses(std::string_view function,
                                                     std::string_view name,
                                                     const Eigen::DenseBase<Derived>& masses) {
  if (masses.size() == 0) reject(function, name, " is empty");
  accumulator_t<typename Derived::Scalar> total = 0;
  for (index_t i = 0; i < masses.size(); ++i) {
    const typename Derived::Scalar& mass = masses(i);
    if (!(mass >= 0 && is_finite(mass))) {
      reject(function, name, "[", i, "] is ", mass, ", but must be finite and not negative");
    }
    total += mass;
  }
  if (total == 0) reject(function, name, " are all zero");
  if (!is_finite(total)) reject(function, "the total of ", name, " overflows");
  return total;
}

}  // namespace monge::detail
