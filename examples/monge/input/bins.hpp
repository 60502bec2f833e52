// From the bins as they were written to bins in order, each of which ends where it should.
#pragma once

#include <numeric>
#include <tuple>

#include "input/gather.hpp"

namespace monge::program {

/// Orders the bins of one distribution after another, and remembers what it assumed.
class bin_arranger {
 public:
  bin_arranger(gathered_rows& rows, const input_options& options)
      : rows_(rows),
        has_uppers_(options.bins.size() > 1),
        style_(has_uppers_ ? decltype(rows.labels)() : rows.labels) {}

  /// Puts the bins in order, without totals. Each but the last gets its upper end, and the first
  /// may be open. Refuses bins that are repeated or overlap.
  void arrange(series& law, bool are_rates) {
    law_ = &law;
    std::vector<bin>& bins = law.bins;
    sort_bins(bins);
    read_by_context(bins);
    drop_subtotals(bins, are_rates);
    drop_totals(bins, are_rates);
    if (!has_uppers_) compare_edges(bins);
    for (std::size_t i = 0; i + 1 < bins.size(); ++i) end_bin(bins[i], bins[i + 1]);
    bins.back().upper += style_.overhang;
  }

  void add_notes(std::vector<std::string>& notes) const {
    if (!first_gap_.empty()) {
      notes.push_back(fmt::format("Gaps between bins hold no mass (first at {}).", first_gap_));
    }
    if (!first_unusual_.empty()) {
      notes.push_back(
          fmt::format("The distributions do not all have the same bins ({}). A bin without "
                      "an upper end reaches the next, so list empty bins with mass 0.",
                      first_unusual_));
    }
  }

 private:
  static void sort_bins(std::vector<bin>& bins) {
    // NaN, for an end or a rate that is not known, must not upset the order.
    const auto key = [](const bin& x) {
      return std::tuple(x.lower, std::fmin(x.upper, infinity), std::fmin(x.mass, infinity), x.line);
    };
    std::sort(bins.begin(), bins.end(), [&](const bin& a, const bin& b) {
      return a.lower == b.lower ? key(a) < key(b) : a.lower < b.lower;
    });
  }

  /// The last number that a bin is known to hold.
  static double written_end(const bin& each) {
    return std::isnan(each.upper) ? each.lower : each.upper;
  }

  static std::string describe(const bin& written) {
    if (std::isnan(written.upper)) return fmt::format("at {}", written.lower);
    if (std::isinf(written.upper)) return fmt::format("{}+", written.lower);
    if (std::isinf(written.lower)) return fmt::format("<{}", written.upper);
    return fmt::format("from {} to {}", written.lower, written.upper);
  }

  /// 99, 998, 9999 and the like.
  static bool is_nines(double x) {
    return x > 90 && std::pow(10.0, std::ceil(std::log10(x + 1))) - x <= 3;
  }

  [[nodiscard]] std::string at(const bin& each) const { return rows_.place(each.line, *law_); }

  /// Settles the labels whose meaning depends on their neighbors.
  void read_by_context(std::vector<bin>& bins) const {
    // Before 20-24, or before 20, 21, 22, "-19" is "19 and under".
    if (bin& first = bins.front(); bins.size() > 1 && std::isnan(first.upper) && first.lower < 0) {
      const double end = -first.lower;
      const bool is_range = !std::isnan(bins[1].upper);
      const bool is_narrow = bins.size() > 2 && end > 2 * (bins[2].lower - bins[1].lower);
      if (bins[1].lower >= end && bins[1].lower <= end + 1 && (is_range || is_narrow)) {
        first = {-infinity, bins[1].lower, first.mass, first.line};
      } else if (is_range && bins[1].lower >= 0) {
        refuse(
            "{} the bin {} may be a code or an open bin; rewrite it with --replace, or leave it "
            "out with --skip",
            at(first), first.lower);
      }
    }
    bin& last = bins.back();
    if (last.upper == infinity && style_.excluded_starts.contains(last.lower))
      last.lower += style_.overhang;
    if (last.lower == infinity) {  // "Open".
      const bin& before = bins.size() > 1 ? bins[bins.size() - 2] : last;
      last.lower = written_end(before) + (std::isnan(before.upper) ? 1 : style_.overhang);
      if (std::isinf(last.lower)) refuse("{} nothing says where the open bin starts", at(last));
    }
  }

  /// Drops each bin, such as 0-14 or 65+, that is two or more others together.
  void drop_subtotals(std::vector<bin>& bins, bool are_rates) {
    const auto overlap = [](const bin& a, const bin& b) {
      return a.lower == b.lower || a.upper > b.lower;
    };
    if (std::adjacent_find(bins.begin(), bins.end(), overlap) == bins.end()) return;

    // Each bin comes after those that it could hold, and <1 starts where 0-4 does.
    double bottom = 0;
    for (const bin& each : bins) bottom = std::min(bottom, std::isinf(each.lower) ? 0 : each.lower);
    const auto start = [&](const bin& each) {
      return std::min(std::max(each.lower, bottom), written_end(each));
    };
    std::stable_sort(bins.begin(), bins.end(), [&](const bin& a, const bin& b) {
      return std::pair(-start(a), written_end(a)) < std::pair(-start(b), written_end(b));
    });
    std::vector<bin> kept;
    for (const bin& each : bins) {
      double sum = 0;
      bool is_subtotal = false;
      const bool holds_next = !kept.empty() && each.upper > each.lower &&
                              start(kept.back()) == start(each) &&
                              written_end(kept.back()) < each.upper;
      for (auto inner = kept.rbegin();
           holds_next && !is_subtotal && inner != kept.rend() && written_end(*inner) <= each.upper;
           ++inner) {
        sum += inner->mass;
        is_subtotal = inner != kept.rbegin() && (are_rates || is_sum(each.mass, sum));
      }
      if (is_subtotal) {
        rows_.leave_out(each.line);
      } else {
        kept.push_back(each);
      }
    }
    bins = std::move(kept);
    sort_bins(bins);
  }

  /// Drops a total that has a word in place of a bin, or a code such as 999.
  void drop_totals(std::vector<bin>& bins, bool are_rates) {
    const auto total = [&] {
      return std::transform_reduce(bins.begin(), bins.end(), 0.0, std::plus(),
                                   std::mem_fn(&bin::mass));
    };
    if (const bin last = bins.back(); bins.size() > 2 && !(last.upper > last.lower)) {
      const double before = bins[bins.size() - 2].lower;
      const double gap = last.lower - before;
      const bool is_code = is_nines(last.lower) && gap > 2 * (before - bins[bins.size() - 3].lower);
      const bool is_apart = gap > 4 * (before - bins[std::isinf(bins[0].lower) ? 1 : 0].lower);
      const bool is_total = !are_rates && (is_code || (is_apart && bins.size() > 3)) &&
                            is_sum(last.mass, total() - last.mass);
      if (!is_total && is_code && is_apart && last.mass > 0) {
        refuse(
            "{0} the bin at {1} looks like a code; leave it out with --missing {1}, or write it as "
            "{1}+",
            at(last), last.lower);
      }
      if (is_total || (is_code && is_apart)) {
        rows_.leave_out(last.line);
        bins.pop_back();
      }
    }
    const double sum = total();
    for (const unlabeled_row& row : law_->unlabeled) {
      if (row.mass > 0 && !is_sum(row.mass, sum)) refuse("{}", row.error);
      rows_.leave_out(row.line);
    }
  }

  void end_bin(bin& current, const bin& next) {
    // Point masses may share a place, with each other and with the start of a bin.
    const bool is_point = current.lower == current.upper && style_.overhang == 0;
    if (current.lower == next.lower && !is_point) {
      const bool is_same = !(current.upper < next.upper || current.upper > next.upper);
      const bin& later = current.line > next.line ? current : next;
      refuse("{} the bin {} {} the one at {}{}", at(later), describe(later),
             is_same ? "is a duplicate of" : "overlaps",
             rows_.place(std::min(current.line, next.line)),
             is_same ? "; if another column tells them apart, give it to --unit or --select" : "");
    }
    // Edges that were computed, such as 0.1 + 0.2 and 0.3, may differ by this much and still meet.
    const double slack = 1e-12 * std::abs(next.lower);
    if (current.upper > next.lower + slack) {
      refuse("{} the bin {} overlaps the bin {} at {}", at(current), describe(current),
             describe(next), rows_.place(next.line));
    }
    if (current.upper + (is_point ? 0 : style_.step) < next.lower - slack) {
      current.upper += style_.overhang;
      if (std::isnan(next.upper) && !is_point &&
          next.lower - current.upper > 20 * (current.upper - current.lower)) {
        refuse(
            "{} {} lies far beyond the ranges; it may be a code, or a range that a spreadsheet "
            "made a date",
            at(next), next.lower);
      }
      if (first_gap_.empty() && !is_point) {
        first_gap_ = fmt::format("{} from {} to {}", at(current), current.upper, next.lower);
      }
    } else {
      current.upper = next.lower;
    }
  }

  /// Where a bin ends at the next, a row that was left out widens the bin before it unseen.
  void compare_edges(const std::vector<bin>& bins) {
    const auto starts_at = [](const bin& each, double edge) { return each.lower == edge; };
    if (usual_edges_.empty()) {
      for (const bin& each : bins) usual_edges_.push_back(each.lower);
    } else if (first_unusual_.empty() && !std::equal(bins.begin(), bins.end(), usual_edges_.begin(),
                                                     usual_edges_.end(), starts_at)) {
      first_unusual_ = fmt::format("{} there are {} where the first has {}", at(bins[0]),
                                   count_of(bins.size(), "bin"), usual_edges_.size());
    }
  }

  gathered_rows& rows_;
  bool has_uppers_;
  label_style style_;
  const series* law_ = nullptr;
  std::string first_gap_;
  std::vector<double> usual_edges_;
  std::string first_unusual_;
};

}  // namespace monge::program
