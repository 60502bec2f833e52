// Making a plan right at its lightest points.
#pragma once

#include <monge/core/cancellation.hpp>
#include <monge/core/sort.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/plan.hpp>
#include <monge/transport/row_scan.hpp>
#include <monge/transport/working_plan.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace monge::detail {

/// The simplex method meets each mass up to a rounding of the total. That can be all of a light
/// point's mass, and if the point lies far away, most of the cost. So each such shortfall goes
/// along a shortest path in reduced costs, to a point that has the opposite one or is too heavy to
/// notice. As in the method of successive shortest paths, the potentials stay feasible and the arcs
/// tight.
///
/// The n sources and then the targets are numbered as one list. A path takes O(n + m) time for each
/// point that its search passes.
template <RealNumber Real>
class plan_mender {
 public:
  plan_mender(working_plan<Real>& plan, const cost_view<Real>& costs)
      : plan_(plan),
        costs_(costs),
        n_(static_cast<int>(plan.sides[0].masses.size())),
        count_(n_ + static_cast<int>(plan.sides[1].masses.size())),
        points_(count_),
        indices_(count_),
        buffer_(count_) {
    std::iota(indices_.begin(), indices_.end(), 0);
    for (int k = 0; k < count_; ++k) points_[k].allowance = plan.allowance(mass(k));
    for (int a = 0; a < std::ssize(plan.arcs); ++a) link(a);
    for (const int s : {0, 1}) {
      const vector<Real>& masses = plan.sides[s].masses;
      heaviest_[s] = first_of(s) + static_cast<int>(std::max_element(masses.begin(), masses.end()) -
                                                    masses.begin());
      const Real* from = line(heaviest_[s]);
      for (int j = 0; j < size_of(1 - s); ++j) points_[first_of(1 - s) + j].to_heaviest = from[j];
    }
  }

  /// Mends the shortfalls of a tallied plan that could change its cost. Returns false if it reaches
  /// its limit first.
  [[nodiscard]] bool run(const progress_watch& watch) {
    using std::abs;
    constexpr index_t paths_per_point = 64;  // Only against rounding going round in circles.
    for (index_t paths_left = paths_per_point * count_;; adopt_orphans()) {
      const std::vector<task> tasks = harmful_shortfalls();
      if (tasks.empty()) break;
      for (const auto& [k, harmless] : tasks) {
        for (; abs(shortfall(k)) > std::max(points_[k].allowance, harmless); recount(k)) {
          watch.poll();
          if (paths_left-- == 0) return false;
          if (mend(k)) continue;
          // Only forbidden pairs lead on, and rounding is not forced across those.
          points_[k].allowance = 2 * abs(shortfall(k));
          plan_.excused_gap += abs(shortfall(k) * potential(k));
        }
      }
    }
    std::erase_if(plan_.arcs, [](const auto& arc) { return arc.mass == 0; });
    for (int k = 0; k < count_; ++k) {
      if (points_[k].cancelled) take_c_transform(k);
    }
    return true;
  }

 private:
  static constexpr int none = -1;

  struct point {
    std::vector<int> arcs;
    Real allowance = 0;
    Real to_heaviest = 0;    ///< The cost to the heaviest point of the other side.
    bool cancelled = false;  ///< Whether its potential is what is left of much larger terms.
  };

  /// A point to be mended until its shortfall is harmless.
  struct task {
    int point;
    Real harmless;
  };

  /// How a search came to a point: from another, by an arc of the plan or else a new one.
  struct step {
    Real distance = infinity<Real>(), cost = 0;
    int from = none, arc = none;
    bool done = false;
  };

  [[nodiscard]] int side_of(int k) const { return k < n_ ? 0 : 1; }
  [[nodiscard]] int place(int k) const { return k < n_ ? k : k - n_; }
  [[nodiscard]] int first_of(int side) const { return side == 0 ? 0 : n_; }
  [[nodiscard]] int size_of(int side) const { return side == 0 ? n_ : count_ - n_; }
  [[nodiscard]] const Real& mass(int k) const { return plan_.sides[side_of(k)].masses[place(k)]; }
  [[nodiscard]] Real& potential(int k) { return plan_.sides[side_of(k)].potential[place(k)]; }
  [[nodiscard]] Real& shortfall(int k) { return plan_.sides[side_of(k)].shortfall[place(k)]; }

  /// The costs from a point to all of the other side.
  [[nodiscard]] const Real* line(int k) {
    const std::span<const int> others(indices_.data(), size_of(1 - side_of(k)));
    return (k < n_ ? costs_.row : costs_.column)(place(k), others, buffer_.data());
  }

  /// Gives a point the largest feasible potential, and returns the pair that is then tight.
  step take_c_transform(int k) {
    const int other = 1 - side_of(k);
    const vector<Real>& others = plan_.sides[other].potential;
    const Real* costs = line(k);
    const int j = best_column(costs, others.data(), size_of(other));
    if (!is_finite(costs[j])) return {};
    potential(k) = costs[j] - others[j];
    return {0, costs[j], first_of(other) + j};
  }

  /// The other end of an arc at k.
  [[nodiscard]] int partner(int k, int a) const {
    return k < n_ ? n_ + plan_.arcs[a].ends[1] : plan_.arcs[a].ends[0];
  }

  void link(int a) {
    for (const int s : {0, 1}) points_[first_of(s) + plan_.arcs[a].ends[s]].arcs.push_back(a);
  }

  /// Adds the arc of a step to k, and returns its index.
  int add_arc(int k, const step& to, const Real& flow) {
    const auto a = static_cast<int>(plan_.arcs.size());
    plan_.arcs.push_back({{std::min(k, to.from), std::max(k, to.from) - n_}, flow, to.cost});
    link(a);
    return a;
  }

  void drop_arc(int a) {
    auto& arc = plan_.arcs[a];
    for (const int s : {0, 1}) plan_.sides[s].shortfall[arc.ends[s]] += arc.mass;
    arc.mass = 0;
  }

  /// Gives each point that has lost all its arcs a new one, and tallies the plan.
  void adopt_orphans() {
    const auto empty = [this](int a) { return plan_.arcs[a].mass == 0; };
    for (int k = 0; k < count_; ++k) {
      if (std::erase_if(points_[k].arcs, empty) == 0 || !points_[k].arcs.empty()) continue;
      if (const step best = take_c_transform(k); best.from != none) add_arc(k, best, mass(k));
    }
    plan_.tally();
  }

  void recount(int k) {
    shortfall(k) = mass(k);
    for (const int a : points_[k].arcs) shortfall(k) -= plan_.arcs[a].mass;
  }

  /// A bound on what a unit of a point's shortfall can change: the heaviest point of the other side
  /// could make it up. A surplus could be passed on to the point's partners as their shortfall.
  [[nodiscard]] Real detour(int k) {
    using std::abs;
    const auto direct = [&](int l) -> Real {
      return abs(points_[l].to_heaviest) + abs(potential(l)) +
             abs(potential(heaviest_[1 - side_of(l)]));
    };
    Real bound = direct(k);
    if (shortfall(k) > 0) return bound;
    for (const int a : points_[k].arcs) bound = std::max(bound, direct(partner(k, a)));
    return bound;
  }

  /// All shortfalls beyond rounding, from the most harmful down, but for those that together could
  /// change the cost by no more than is tolerated.
  [[nodiscard]] std::vector<task> harmful_shortfalls() {
    using std::abs;
    std::vector<int> open;
    std::vector<Real> harm;
    for (int k = 0; k < count_; ++k) {
      if (abs(shortfall(k)) <= points_[k].allowance) continue;
      open.push_back(k);
      harm.push_back(abs(shortfall(k)) * detour(k));
    }
    std::vector<task> tasks;
    Real total = 0;
    for (const index_t q : sorted_order(as_span(harm))) {
      total += harm[q];
      if (total <= plan_.tolerated_cost()) continue;
      // So small a share that the points which are mended cannot add up to the whole.
      tasks.push_back({open[q], plan_.tolerated_cost() / Real(2 * open.size()) / detour(open[q])});
    }
    std::reverse(tasks.begin(), tasks.end());
    return tasks;
  }

  /// Moves some of a point's shortfall, and returns false if no path is allowed. Along the path,
  /// arcs that leave the side `adding` gain mass, and the arcs between them lose it.
  bool mend(int start) {
    using std::abs;
    const int adding = shortfall(start) > 0 ? side_of(start) : 1 - side_of(start);
    // A path through a far lighter arc would carry next to nothing. The arcs that the search meets
    // below this are dropped, and any harm in that is mended at their own scale.
    const Real need = abs(shortfall(start)), slight = need / Real(8 * index_t{count_});
    steps_.assign(count_, {});
    steps_[start] = {0, 0, none, none, true};
    std::vector<int> reached{start};
    for (std::size_t next = 0, priced = 0;;) {
      // Arcs of the plan have length zero. Following them first keeps the plan free of cycles.
      for (; next < reached.size(); ++next) {
        const int k = reached[next];
        const Real wanted = side_of(k) == adding ? -shortfall(k) : shortfall(k);
        const Real taken = wanted + points_[k].allowance >= need ? need : wanted;
        if (k != start && 2 * count_ * taken >= need) {
          augment(k, adding, taken);
          return true;
        }
        for (const int a : points_[k].arcs) {
          const int l = partner(k, a);
          if (plan_.arcs[a].mass <= slight) drop_arc(a);
          if (steps_[l].done || plan_.arcs[a].mass == 0) continue;
          steps_[l] = {steps_[k].distance, 0, k, a, true};
          reached.push_back(l);
        }
      }
      for (; priced < reached.size(); ++priced) {
        if (side_of(reached[priced]) == adding) relax(reached[priced]);
      }
      const int k = nearest(1 - adding, slight);
      if (k == none) return false;
      steps_[k].done = true;
      reached.push_back(k);
    }
  }

  /// Offers each point of the other side a new arc from k.
  void relax(int k) {
    const int other = 1 - side_of(k);
    const Real* costs = line(k);
    const Real own = potential(k), so_far = steps_[k].distance;
    for (int j = 0; j < size_of(other); ++j) {
      const Real reduced_cost = costs[j] - own - plan_.sides[other].potential[j];
      const Real distance = so_far + std::max<Real>(reduced_cost, 0);
      step& to = steps_[first_of(other) + j];
      if (distance < to.distance) to = {distance, costs[j], k, none, false};
    }
  }

  [[nodiscard]] int nearest(int side, const Real& slight) const {
    int found = none;
    Real least = infinity<Real>();
    for (int k = first_of(side); k < first_of(side) + size_of(side); ++k) {
      if (!(steps_[k].distance < least) || steps_[k].done || mass(k) <= slight) continue;
      least = steps_[k].distance;
      found = k;
    }
    return found;
  }

  /// Makes the path to `end` tight, and sends `amount` along it, or as much as its arcs can lose.
  void augment(int end, int adding, Real amount) {
    using std::abs;
    for (int k = 0; k < count_; ++k) {
      const Real lead = steps_[end].distance - steps_[k].distance;
      if (!(lead > 0)) continue;
      if (!steps_[k].done) {
        for (const int a : points_[k].arcs) drop_arc(a);
      }
      potential(k) += side_of(k) == adding ? lead : -lead;
      if (steps_[end].distance > 64 * abs(potential(k))) points_[k].cancelled = true;
    }
    for (int k = end; steps_[k].from != none; k = steps_[k].from) {
      if (side_of(k) == adding) amount = std::min(amount, plan_.arcs[steps_[k].arc].mass);
    }
    for (int k = end; steps_[k].from != none; k = steps_[k].from) {
      step& at = steps_[k];
      if (at.arc == none) at.arc = add_arc(k, at, 0);
      plan_.arcs[at.arc].mass += side_of(k) == adding ? -amount : amount;
    }
    shortfall(end) += side_of(end) == adding ? amount : -amount;
  }

  working_plan<Real>& plan_;
  const cost_view<Real>& costs_;
  int n_, count_;
  std::vector<point> points_;
  std::vector<step> steps_;
  std::vector<int> indices_;
  std::vector<Real> buffer_;
  std::array<int, 2> heaviest_{};
};

}  // namespace monge::detail
