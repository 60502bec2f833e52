// From death rates by age to the law of the age at death.
#pragma once

#include <monge/core/check.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/measure/piecewise.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace monge {

/// Whose death rates a life table is made from.
enum class population_sex : std::uint8_t { both, female, male };

struct life_table_options {
  population_sex sex = population_sex::both;  ///< It matters only for the ages at death below 5.
  /// The oldest age. The few who would outlive it, at most 1% of the cohort, die at the last age.
  std::optional<double> top{};
};

namespace detail {

/// The share a of a closed age group that those who die in it have lived, where m0 is the infant
/// death rate: Andreev and Kingkade (2015) for infants, Coale and Demeny (1983) for ages 1 to 4.
[[nodiscard]] inline double share_lived(double start, double end, double m0, population_sex sex) {
  const auto by_sex = [&](double female, double male) {
    if (sex == population_sex::both) return (female + male) / 2;
    return sex == population_sex::female ? female : male;
  };
  if (start == 0 && end == 1) {
    return by_sex(m0 < 0.01724   ? 0.14903 - 2.05527 * m0
                  : m0 < 0.06891 ? 0.04667 + 3.88089 * m0
                                 : 0.31411,
                  m0 < 0.02300   ? 0.14929 - 1.99545 * m0
                  : m0 < 0.08307 ? 0.02832 + 3.26021 * m0
                                 : 0.29915);
  }
  if (start == 1 && end == 5) {
    return (m0 < 0.107 ? by_sex(1.522 - 1.518 * m0, 1.651 - 2.816 * m0) : by_sex(1.361, 1.352)) / 4;
  }
  // Two thirds to four fifths of deaths under five are in infancy, so by the two rules above the
  // share is between 0.13 and 0.23.
  if (start == 0 && end == 5) return 0.18;
  return 0.5;
}

/// How fast death rates rise at old ages, per year. Fitted to the open groups 65+ to 90+ of eight
/// populations since 1950, it had medians of 0.10 to 0.11, and was never below 0.05.
inline constexpr double usual_aging = 0.1;
inline constexpr interval<double> likely_aging{0.08, 0.12};
inline constexpr double least_aging = 0.05;

/// Gompertz's law: a death rate of h exp(b t), at t years into the open age group.
struct gompertz_tail {
  double h;
  double b;

  /// The survivors S(t) = exp(-h (exp(b t) - 1) / b) at even steps. Those left at one in 10,000 die
  /// in the next step.
  [[nodiscard]] std::vector<double> survivors(double step) const {
    std::vector<double> alive{1};
    while (alive.back() > 1e-4) {
      alive.push_back(std::exp(-h / b * std::expm1(b * step * double(alive.size()))));
    }
    alive.back() = 0;
    return alive;
  }

  [[nodiscard]] double mean_length(double step) const {
    double sum = -0.5;
    for (const double alive : survivors(step)) sum += alive;
    return step * sum;
  }

  /// Sets one parameter, within `range`, so that the mean length is as near to `length` as can be.
  void solve(double gompertz_tail::*parameter, interval<double> range, double length, double step) {
    for (int halving = 0; halving < 16; ++halving) {
      this->*parameter = std::sqrt(range.lower * range.upper);
      (mean_length(step) > length ? range.lower : range.upper) = this->*parameter;
    }
  }
};

/// A cohort that is followed from one age group to the next.
class cohort {
 public:
  explicit cohort(const life_table_options& options) : options_(options) {}

  [[nodiscard]] double alive() const { return alive_; }

  /// A share q = n m / (1 + (1 - a) n m) die in a closed group of width n and rate m.
  void pass(double start, double end, double m) {
    const double n = end - start;
    if (start == 0 && end == 1) infant_rate_ = m;
    double a = share_lived(start, end, infant_rate_, options_.sex);
    // In a wide group of the oldest ages deaths thin out, like exp(-(m - b) t).
    if (const double x = n * (m - usual_aging); n > 1 && x > 1e-3) a = 1 / x - 1 / std::expm1(x);
    const double deaths = alive_ * std::min(1.0, n * m / (1 + (1 - a) * n * m));
    if (a == 0.5) {
      die(start, end, deaths);
    } else {  // Two even stretches, whose mean is start + a n.
      die(start, start + a * n, (1 - a) * deaths);
      die(start + a * n, end, a * deaths);
    }
    next_rate_ = m * std::exp(usual_aging * n / 2);
  }

  /// How fast the rates must rise from the last closed group's, for an open group to have rate m.
  [[nodiscard]] double implied_aging(double m) const {
    if (!(next_rate_ > 0)) return usual_aging;
    gompertz_tail tail{next_rate_, usual_aging};
    tail.solve(&gompertz_tail::b, {least_aging / 2, likely_aging.upper}, 1 / m, step_for(m) / 4);
    return tail.b;
  }

  /// All die in an open group, after 1 / m years on average.
  void end_open(double start, double m) {
    double step = step_for(m);
    gompertz_tail tail{m, std::max(implied_aging(m), likely_aging.lower)};
    tail.solve(&gompertz_tail::h, {1e-4 * m, 2 * m}, 1 / m, step);
    const std::vector<double> survivors = tail.survivors(step);
    step /= m * tail.mean_length(step);  // This makes the mean exact.
    const double entrants = alive_;
    for (std::size_t i = 1; i < survivors.size(); ++i) {
      die(start + double(i - 1) * step, start + double(i) * step,
          entrants * (survivors[i - 1] - survivors[i]));
    }
  }

  /// The share `deaths` of the cohort dies evenly between two ages.
  void die(double start, double end, double deaths) {
    if (!(deaths > 0) || (options_.top && start >= *options_.top)) return;
    alive_ = std::max(0.0, alive_ - deaths);
    pieces_.push_back({start, std::min(end, options_.top.value_or(end)), 1 - alive_});
  }

  [[nodiscard]] piecewise_measure<double> ages_at_death() && {
    if (options_.top && alive_ > 0.01) {
      reject("life_table", std::round(100 * alive_), "% of the cohort outlives the top age, ",
             *options_.top);
    }
    pieces_.back().level = 1;
    return piecewise_measure<double>(std::move(pieces_));
  }

 private:
  /// A year, or less where the group's mean length is under two.
  static double step_for(double m) { return std::min(1.0, 0.5 / m); }

  life_table_options options_;
  std::vector<piecewise_measure<double>::piece> pieces_;
  double alive_ = 1;
  double infant_rate_ = 0;
  double next_rate_ = 0;  ///< At the end of the last closed group.
};

/// A rate above 1 is a life of under a year on average, which only infants and the very old have.
inline void check_death_rate(double age, double m) {
  if (m < 0 || std::isinf(m)) reject("life_table", "the rate at age ", age, " is ", m);
  if ((m > 1 && age >= 1 && age < 80) || (m > 10 && age < 100)) {
    reject("life_table", "the rate at age ", age, " is ", m,
           ", but rates must be per person-year, not per 1,000 or 100,000");
  }
}

}  // namespace detail

/// The age at death, in years, of people who meet these death `rates` per person-year. `ages` holds
/// the start of each age group, and may also hold the end of the last: infinity if it is open.
///
/// This is the period life table of the Human Mortality Database's Methods Protocol, version 6,
/// with the rates as they are given, unsmoothed. Those who reach the open group live 1 / m years
/// more on average, along a Gompertz tail that continues the closed rates. A rate of NaN means that
/// nobody reached that age. Rates that are too high to be per person-year are rejected, as are
/// those that stop while more than a tenth of the cohort is alive.
///
/// The time is linear in the number of groups. The rejections are by `std::invalid_argument`, as
/// are those of a negative or infinite rate and of ages that do not rise.
template <ContiguousNumbers Ages, ContiguousNumbers Rates>
[[nodiscard]] piecewise_measure<double> life_table(const Ages& ages, const Rates& rates,
                                                   const life_table_options& options = {}) {
  const vector<double> x = detail::to_vector<double>(ages);
  const vector<double> m = detail::to_vector<double>(rates);
  if (m.size() == 0) detail::reject("life_table", "rates is empty");
  if (x.size() != m.size()) detail::check_size("life_table", "ages", x.size(), m.size() + 1);
  for (index_t i = 0; i < x.size(); ++i) {
    if (!(i == 0 ? x[i] >= 0 : x[i] > x[i - 1]) || (i < m.size() && std::isinf(x[i]))) {
      detail::reject("life_table", "ages must rise from 0 or more, but ages[", i, "] is ", x[i]);
    }
    if (i < m.size()) detail::check_death_rate(x[i], m[i]);
  }

  constexpr double few = 0.1;
  constexpr double oldest = 130;
  const index_t known =
      std::find_if(m.begin(), m.end(), [](double r) { return std::isnan(r); }) - m.begin();
  const index_t last = m.size() - 1;
  const bool is_closed = x.size() > m.size() && std::isfinite(x[m.size()]);
  const index_t closed = std::min(known, is_closed ? m.size() : last);
  detail::cohort people(options);
  for (index_t i = 0; i < closed; ++i) {
    people.pass(x[i], x[i + 1], m[i]);
    if (x[i + 1] <= 50 && people.alive() < 1e-3) {
      detail::reject("life_table", "hardly anyone reaches age ", x[i + 1],
                     "; rates must be per person-year, not per 1,000 or 100,000");
    }
  }

  // A group that is not said to be open is so only if its rate is a clear step above the last.
  const bool has_rate = !is_closed && known == m.size();
  if (has_rate && m[last] * (oldest - x[last]) > 1 &&
      (x.size() > m.size() || people.alive() <= few ||
       people.implied_aging(m[last]) > detail::least_aging)) {
    people.end_open(x[last], m[last]);
    return std::move(people).ages_at_death();
  }

  // In a small population a few may outlive an age at which nobody was observed.
  const bool resumes = !m.tail(m.size() - known).array().isNaN().all();
  if (people.alive() > (resumes ? few / 10 : few)) {
    detail::reject("life_table", known < m.size() ? "a rate is missing" : "the rates stop",
                   " at age ", x[closed], ", where ", std::round(100 * people.alive()),
                   "% of the cohort is still alive",
                   resumes ? "" : "; the last rate must be that of an open group, such as 85+");
  }
  people.die(x[closed], 2 * x[closed] - x[closed - 1], people.alive());
  return std::move(people).ages_at_death();
}

}  // namespace monge
