#include "input/bins.hpp"

#include <monge/core/sort.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {
namespace {

/// Edges that were computed, such as 0.1 + 0.2 and 0.3, may differ by this much and still meet.
double edge_slack(double edge) { return 1e-12 * std::abs(edge); }

/// NaN, for an end or a rate that is not known, must not upset the order.
bool wins_tie(const bin& a, const bin& b) {
  const auto key = [](const bin& c) {
    return std::tuple(std::fmin(c.upper, infinity), std::fmin(c.mass, infinity), c.line);
  };
  return key(a) < key(b);
}

constexpr auto comes_before = [](const bin& a, const bin& b) {
  return a.lower == b.lower ? wins_tie(a, b) : a.lower < b.lower;
};

void sort_bins(std::vector<bin>& bins) {
  if (std::ranges::is_sorted(bins, comes_before)) return;
  // Sorting by one number takes vector instructions, and ties are rare.
  std::vector<double> lower(bins.size());
  std::ranges::transform(bins, lower.begin(), &bin::lower);
  std::ranges::transform(sorted_order(std::span(lower)), bins.begin(),
                         [written = bins](index_t i) { return written[i]; });
  if (!std::ranges::is_sorted(bins, comes_before)) std::ranges::sort(bins, comes_before);
}

std::string describe(const bin& written) {
  if (std::isnan(written.upper)) return fmt::format("at {}", written.lower);
  if (std::isinf(written.upper)) return fmt::format("{}+", written.lower);
  if (std::isinf(written.lower)) return fmt::format("<{}", written.upper);
  return fmt::format("from {} to {}", written.lower, written.upper);
}

}  // namespace

std::string distribution_name::at(std::size_t line) const {
  return fmt::format("{}: in {}{},", rows->place(line), quote(unit->name),
                     side->empty() ? "" : " (" + *side + ")");
}

std::vector<bin> bin_arranger::arrange(std::vector<bin> bins, const distribution_name& name,
                                       const std::optional<std::array<double, 2>>& domain) {
  sort_bins(bins);
  if (!has_upper_column_) compare_edges(bins, name);

  for (std::size_t i = 0; i + 1 < bins.size(); ++i) end_bin(bins[i], bins[i + 1], name);
  if (!has_upper_column_) bins.back().upper += overhang_;
  if (std::isinf(bins.front().lower)) close_first(bins, name, domain);
  if (!std::isfinite(bins.back().upper)) close_last(bins, name, domain);
  return bins;
}

void bin_arranger::end_bin(bin& current, const bin& next, const distribution_name& name) {
  // Point masses may share a place, with each other and with the start of a bin.
  const bool is_point = current.lower == current.upper && overhang_ == 0;
  if (current.lower == next.lower && !is_point) {
    const bool is_same = !(current.upper < next.upper || current.upper > next.upper);
    refuse("{} the bin {} {} the one at {}{}", name.at(std::max(current.line, next.line)),
           describe(current.line > next.line ? current : next),
           is_same ? "is a duplicate of" : "overlaps",
           name.rows->place(std::min(current.line, next.line)),
           is_same ? "; if another column tells them apart, give it to --unit or --select" : "");
  }
  if (current.upper > next.lower + edge_slack(next.lower)) {
    refuse("{} the bin {} overlaps the bin {} at {}", name.at(current.line), describe(current),
           describe(next), name.rows->place(next.line));
  }
  const double end = current.upper + (has_upper_column_ ? 0 : overhang_);
  if (end < next.lower - edge_slack(next.lower)) {
    if (first_gap_.empty() && !is_point) {
      first_gap_ = fmt::format("{} from {} to {}", name.at(current.line), end, next.lower);
    }
    current.upper = end;
  } else {
    current.upper = next.lower;
  }
}

void bin_arranger::close_first(std::vector<bin>& bins, const distribution_name& name,
                               const std::optional<std::array<double, 2>>& domain) {
  bin& first = bins.front();
  const char* rule = "at the bottom of the domain";
  if (domain) {
    first.lower = std::min((*domain)[0], first.upper);
  } else if (first.upper > 0) {
    first.lower = 0;
    rule = "at zero (--domain sets another start)";
  } else if (bins.size() > 1 && std::isfinite(bins[1].upper)) {
    first.lower = first.upper - (bins[1].upper - bins[1].lower);
    rule = "to be as wide as the one after (--domain sets another start)";
  } else {
    refuse("{} the open first bin has no width; give --domain", name.at(first.line));
  }
  first_.add(first, rule);
}

void bin_arranger::close_last(std::vector<bin>& bins, const distribution_name& name,
                              const std::optional<std::array<double, 2>>& domain) {
  bin& last = bins.back();
  const char* rule = "at the top of the domain";
  if (domain) {
    last.upper = std::max((*domain)[1], last.lower);
  } else if (bins.size() > 1) {
    const bin& before = bins[bins.size() - 2];
    last.upper = last.lower + (before.upper - before.lower);
    rule = "to be as wide as the one before (--domain sets another end)";
  } else {
    refuse("{} the only bin is open and has no width; give --domain", name.at(last.line));
  }
  last_.add(last, rule);
}

/// Where a bin ends at the next, a row that was left out widens the bin before it unseen.
void bin_arranger::compare_edges(const std::vector<bin>& bins, const distribution_name& name) {
  if (usual_edges_.empty()) {
    for (const bin& each : bins) usual_edges_.push_back(each.lower);
  } else if (first_unusual_.empty() && !std::ranges::equal(bins, usual_edges_, {}, &bin::lower)) {
    first_unusual_ = fmt::format("{} there are {} where the first has {}", name.at(bins[0].line),
                                 count_of(bins.size(), "bin"), usual_edges_.size());
  }
}

void bin_arranger::closures::add(const bin& closed, const char* rule) {
  if (bins.size() < 2) bins.insert({closed.lower, closed.upper});
  if (rules.empty() || *rules.begin() != rule) rules.emplace(rule);
}

std::string bin_arranger::closures::note(std::string_view which) const {
  std::string text = fmt::format("The open {} bin was closed ", which);
  for (const std::string& rule : rules) text += (rule == *rules.begin() ? "" : " or ") + rule;
  const auto [lower, upper] = *bins.begin();
  return text + fmt::format(": it runs{} from {:.12g} to {:.12g}.",
                            bins.size() > 1 ? ", for example," : "", lower, upper);
}

void bin_arranger::add_notes(std::vector<std::string>& notes) const {
  if (!first_.bins.empty()) notes.push_back(first_.note("first"));
  if (!last_.bins.empty()) notes.push_back(last_.note("last"));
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

}  // namespace monge::program
