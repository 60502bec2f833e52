// The summary of one pair of long samples, with parts of the samples in the place of groups.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/basis/map_space.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/types.hpp>
#include <monge/loss/group_sums.hpp>
#include <monge/loss/summary.hpp>
#include <monge/loss/wasserstein_loss.hpp>
#include <monge/measure/empirical.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace monge::detail {

/// A sample in increasing order, each of whose values remembers its part.
template <class Real>
class parted_sample {
 public:
  parted_sample(const vector<Real>& values, const std::vector<index_t>& parts)
      : values_(values.size()), parts_(sorted_order(as_span(values))) {
    for (index_t k = 0; k < values.size(); ++k) {
      values_[k] = values[parts_[k]];
      parts_[k] = parts[parts_[k]];
    }
  }

  /// The values of the parts for which `keeps(part)` holds, in increasing order.
  template <class Predicate>
  [[nodiscard]] vector<Real> where(const Predicate& keeps) const {
    vector<Real> kept(std::count_if(parts_.begin(), parts_.end(), keeps));
    for (index_t i = 0, next = 0; next < kept.size(); ++i) {
      kept[next] = values_[i];  // A branch here would be mispredicted often.
      next += keeps(parts_[i]) ? 1 : 0;
    }
    return kept;
  }

  [[nodiscard]] const vector<Real>& all() const { return values_; }
  [[nodiscard]] vector<Real> only(index_t part) const {
    return where([part](index_t each) { return each == part; });
  }
  [[nodiscard]] vector<Real> without(index_t part) const {
    return where([part](index_t each) { return each != part; });
  }

  [[nodiscard]] double share(index_t part) const {
    return double(std::count(parts_.begin(), parts_.end(), part)) / double(parts_.size());
  }

 private:
  vector<Real> values_;
  std::vector<index_t> parts_;
};

/// With S the sums of the whole pair, S_(g) those without part g of either side, and w_g that
/// part's share of the covariate, group g gets the pseudo-value S - (1 - w_g) S_(g), less w_g of
/// what these have above S in all. So the groups total S, a group's covariates are just those of
/// its part, and leaving a group out is leaving its part out of both samples before they are paired
/// by rank. It costs as much as `parts` + 1 pairs.
template <MonotoneBasis Basis, class Real>
[[nodiscard]] loss_summary<Basis> jackknife_summary(const map_space<Basis>& space,
                                                    const parted_sample<Real>& before,
                                                    const parted_sample<Real>& after, index_t parts,
                                                    const loss_options<scalar_t<Basis>>& options) {
  using Wide = scalar_t<loss_summary<Basis>>;
  using samples = std::vector<empirical_measure<Real>>;
  // The bias of finite samples is of order 1 / n, which for one pair is far below its error.
  const auto empty = [&](index_t groups) {
    return loss_summary<Basis>(space, {groups, options.levels, /*finite_samples=*/false});
  };
  loss_summary<Basis> summary = empty(parts);
  const index_t rows = summary.by_group().all().rows();

  matrix<Wide> without(rows, parts + 1);  // No value is in the last part, so that column is S.
  vector<Wide> shares(parts + 1);
  const loss_summary<Basis> blank = empty(1);
  progress_meter meter(options.progress, "summarizing", parts + 1);
  parallel_for(parts + 1, options.threads, [&](index_t g, int /*worker*/) {
    meter.advance_or_throw();
    loss_summary<Basis> rest = blank;
    rest.add(samples{empirical_measure<Real>(before.without(g))},
             samples{empirical_measure<Real>(after.without(g))},
             {.weights = options.weights, .threads = 1});
    without.col(g) = rest.by_group().all();
    shares[g] = Wide(before.share(g));
  });

  const vector<Wide> whole = without.col(parts);
  matrix<Wide> pseudo(rows, parts);
  for (index_t g = 0; g < parts; ++g) pseudo.col(g) = whole - (1 - shares[g]) * without.col(g);
  const vector<Wide> excess = pseudo.rowwise().sum() - whole;
  for (index_t g = 0; g < parts; ++g) pseudo.col(g) -= shares[g] * excess;
  pseudo.row(group_sums<Wide>::pairs) = vector<Wide>::Unit(parts, 0);
  std::copy_n(pseudo.data(), pseudo.size(), summary.sums().begin());
  return summary;
}

}  // namespace monge::detail
