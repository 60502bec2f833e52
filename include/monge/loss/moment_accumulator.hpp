// The one pass over the data: Chebyshev moments of the covariate, plain and weighted by the
// response, under the monotone coupling of a pair. O(degree) a point, in vector registers.
#pragma once

#include <monge/core/dense.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/packet.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/polynomial_mesh.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/coupling.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace monge::detail {

/// Where the sums go. With t the covariate's position in its cell, from -1 to 1, and y the response
/// on the unit interval, each is an integral over the levels p.
template <class Real>
struct moment_sums {
  Real* covariate;  ///< T_j(t) for j <= 2d, cell after cell. Null if not wanted.
  Real* cross;      ///< y T_j(t) for j <= d.
  Real* response;   ///< y^2.
};

/// Gauss rules of up to 16 nodes, and how fast an oscillation each integrates to full precision.
template <class Real>
struct gauss_ladder {
  static constexpr index_t most = 16;
  std::array<quadrature_rule<Real>, most + 1> rules;
  std::array<double, most + 1> reach{};

  /// n nodes integrate cos(phase t) over [0, 1] with an error near (phase / 4)^2n / (2n)!.
  gauss_ladder() {
    double bound = static_cast<double>(epsilon<Real>());
    for (index_t n = 1; n <= most; ++n) {
      bound *= double(2 * n * (2 * n - 1));
      rules[n] = gauss_legendre<Real>(n);
      reach[n] = 4 * std::pow(bound, 0.5 / double(n));
    }
  }
};

template <class Real>
class moment_accumulator {
 public:
  moment_accumulator(const polynomial_mesh<Real>& mesh, interval<Real> domain,
                     interval<Real> response_domain, moment_sums<Real> sums)
      : mesh_(&mesh),
        x_{domain.lower, 1 / domain.width()},
        y_{response_domain.lower, 1 / response_domain.width()},
        sums_(sums),
        partial_(zeros<Real>(lanes<Real>, mesh.orders() + mesh.degree() + 1)) {
    enter(0);
  }

  /// Adds a pair that lies within the domains. Call `finish` after the last.
  template <Measure X, Measure Y>
  void add(const X& covariate, const Y& response, const Real& weight) {
    if constexpr (is_empirical<X> && is_empirical<Y>) {
      if (covariate.size() == response.size() && covariate.has_equal_weights() &&
          response.has_equal_weights()) {
        return add_matched(weight / Real(covariate.size()), as_span(covariate.values()),
                           as_span(response.values()));
      }
    }
    if constexpr (PiecewiseLinearMeasure<X> && PiecewiseLinearMeasure<Y>) {
      for_each_coupled_piece(covariate, response, [&](const auto& piece) {
        if constexpr (is_empirical<X> && is_empirical<Y>) {
          add_node(weight * Real(piece.mass), x_(piece.x.lower), y_(piece.y.lower));
        } else {
          add_piece(weight * Real(piece.mass), {x_(piece.x.lower), x_(piece.x.upper)},
                    {y_(piece.y.lower), y_(piece.y.upper)});
        }
      });
    } else {
      // A wave as fast as the basis keeps the quadrature's cells narrow enough for it.
      const double frequency = double(mesh_->degree() + 2 * (mesh_->cells() - 1));
      const auto gauges = [&](const auto& x, const auto& y) {
        using Wide = accumulator_t<scalar_t<X>>;
        const double wave = std::sin(frequency * static_cast<double>(x_(x)));
        return std::array<Wide, 3>{Wide(x_(x)), Wide(y_(y)), Wide(wave)};
      };
      for_each_coupled_node("loss_summary", covariate, response, gauges,
                            [&](const auto& mass, const auto& x, const auto& y) {
                              add_node(weight * Real(mass), x_(x), y_(y));
                            });
    }
  }

  /// Moves what is held in the vector lanes to the sums.
  [[gnu::noinline]] void finish() {
    if (!pending_) return;
    run_block();
    const index_t orders = mesh_->orders();
    const index_t cross = mesh_->degree() + 1;
    for (index_t j = 0; j < cross; ++j)
      sums_.cross[cell_ * cross + j] += lane_total<Real>(load(column(partial_, orders + j).data()));
    if (sums_.covariate != nullptr) {
      for (index_t j = 0; j < orders; ++j)
        sums_.covariate[cell_ * orders + j] += lane_total<Real>(load(column(partial_, j).data()));
    }
    *sums_.response += squares_;
    std::fill_n(partial_.data(), partial_.size(), Real(0));
    squares_ = 0;
    pending_ = false;
  }

 private:
  static constexpr int block_size = 4 * lanes<Real>;

  /// A number for each node of a block. Four independent recurrences hide each other's latency.
  struct block {
    packet<Real> a;
    packet<Real> b;
    packet<Real> c;
    packet<Real> d;

    static block of(const std::array<Real, block_size>& x) {
      return {load(&x[0]), load(&x[lanes<Real>]), load(&x[2 * lanes<Real>]),
              load(&x[3 * lanes<Real>])};
    }
    block operator+(const block& x) const { return {a + x.a, b + x.b, c + x.c, d + x.d}; }
    block operator-(const block& x) const { return {a - x.a, b - x.b, c - x.c, d - x.d}; }
    block operator*(const block& x) const { return {a * x.a, b * x.b, c * x.c, d * x.d}; }
    [[nodiscard]] packet<Real> folded() const { return (a + b) + (c + d); }
  };

  /// From the data's units to [0, 1].
  struct scaling {
    Real origin;
    Real factor;
    template <class T>
    Real operator()(const T& x) const {
      return (static_cast<Real>(x) - origin) * factor;
    }
  };

  void enter(index_t cell) {
    cell_ = cell;
    const interval<Real> range = mesh_->cell(cell);
    to_cell_ = {(range.lower + range.upper) / 2, 2 / range.width()};
    accepted_ = {cell == 0 ? -infinity<Real>() : range.lower,
                 cell + 1 == mesh_->cells() ? infinity<Real>() : range.upper};
  }

  void add_node(const Real& mass, const Real& x, const Real& y) {
    if (!accepted_.contains(x)) {
      finish();
      enter(mesh_->cell_of(x));
    }
    pending_ = true;
    masses_[filled_] = mass;
    positions_[filled_] = to_cell_(x);
    responses_[filled_] = y;
    if (++filled_ == block_size) run_block();
  }

  /// Sorted values that pair off one to one. Those that fit the block and the cell go in together.
  template <class X, class Y>
  void add_matched(const Real& mass, std::span<const X> x, std::span<const Y> y) {
    for (std::size_t i = 0; i < x.size();) {
      if (filled_ > 0 || i + block_size > x.size() || !accepted_.contains(x_(x[i])) ||
          !accepted_.contains(x_(x[i + block_size - 1]))) {
        add_node(mass, x_(x[i]), y_(y[i]));
        ++i;
        continue;
      }
      const scaling to_x = x_;
      const scaling to_t = to_cell_;
      const scaling to_y = y_;
      std::array<Real, block_size> t;
      std::array<Real, block_size> v;
      for (int j = 0; j < block_size; ++j) t[j] = to_t(to_x(x[i + j]));
      for (int j = 0; j < block_size; ++j) v[j] = to_y(y[i + j]);
      positions_ = t;
      responses_ = v;
      masses_.fill(mass);
      filled_ = block_size;
      pending_ = true;
      run_block();
      i += block_size;
    }
  }

  /// A straight piece, cut at the knots, with enough Gauss nodes to be exact to rounding.
  void add_piece(const Real& mass, const interval<Real>& x, const interval<Real>& y) {
    static const gauss_ladder<Real> ladder;
    const auto split = [&](const Real& at) {
      const Real share = x.to_unit(at);
      add_piece(mass * share, {x.lower, at}, {y.lower, y.from_unit(share)});
      add_piece(mass * (1 - share), {at, x.upper}, {y.from_unit(share), y.upper});
    };
    const interval<Real> cell = mesh_->cell(mesh_->cell_of(x.lower));
    if (x.upper > cell.upper && cell.upper < 1) return split(cell.upper);

    // T_2d oscillates as cos(2d arccos t), and this bounds how far its phase turns over the piece.
    const auto middle = static_cast<double>(cell.to_unit((x.lower + x.upper) / 2));
    const double phase = 3 * double(mesh_->degree()) *
                         static_cast<double>(x.width() / cell.width()) /
                         std::sqrt(std::max(middle * (1 - middle), 1e-16));
    index_t nodes = 2;
    while (nodes <= mesh_->degree() && phase > ladder.reach[nodes]) {
      if (nodes == ladder.most) return split((x.lower + x.upper) / 2);
      ++nodes;
    }
    const quadrature_rule<Real>& rule = ladder.rules[nodes];
    for (index_t i = 0; i < nodes; ++i) {
      add_node(mass * rule.weights[i], x.lower + rule.nodes[i] * x.width(),
               y.lower + rule.nodes[i] * y.width());
    }
  }

  [[gnu::noinline]] void run_block() {
    run_inlined<Real>([this] { recur(); });
  }

  /// Runs mass T_(j+1) = 2t mass T_j - mass T_(j-1) on a block of nodes.
  void recur() {
    if (filled_ == 0) return;
    for (; filled_ < block_size; ++filled_) masses_[filled_] = 0;
    filled_ = 0;
    const index_t orders = mesh_->orders();
    const index_t degree = mesh_->degree();
    const block t = block::of(positions_);
    const block y = block::of(responses_);
    const block twice = t + t;
    block even = block::of(masses_);
    block odd = even * t;
    squares_ += lane_total<Real>((even * y * y).folded());
    const auto add_to = [data = partial_.data()](index_t j, const block& terms) {
      store<Real>(data + j * lanes<Real>, load(data + j * lanes<Real>) + terms.folded());
    };
    index_t j = 0;
    for (; j < degree; j += 2) {
      add_to(j, even);
      add_to(j + 1, odd);
      add_to(orders + j, even * y);
      add_to(orders + j + 1, odd * y);
      even = twice * odd - even;
      odd = twice * even - odd;
    }
    if (j == degree) add_to(orders + j, even * y);
    if (sums_.covariate == nullptr) return;
    for (; j < 2 * degree; j += 2) {
      add_to(j, even);
      add_to(j + 1, odd);
      even = twice * odd - even;
      odd = twice * even - odd;
    }
    add_to(j, even);
  }

  std::array<Real, block_size> masses_{};
  std::array<Real, block_size> positions_{};
  std::array<Real, block_size> responses_{};
  const polynomial_mesh<Real>* mesh_;
  scaling x_;
  scaling y_;
  moment_sums<Real> sums_;
  matrix<Real> partial_;  ///< The current cell's sums, by lane.
  Real squares_ = 0;
  scaling to_cell_{};
  interval<Real> accepted_;
  index_t cell_ = 0;
  index_t filled_ = 0;
  bool pending_ = false;
};

}  // namespace monge::detail
