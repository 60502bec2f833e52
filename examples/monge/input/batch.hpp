// From a block of text to the numbers in it. Blocks do not depend on each other, so that threads
// can share a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "input/entry_store.hpp"
#include "input/header.hpp"
#include "input/labels.hpp"
#include "input/numbers.hpp"
#include "input/options.hpp"
#include "input/row_filter.hpp"
#include "input/text_source.hpp"

namespace monge::program {

/// The cells that say which distribution a row belongs to, as written.
struct row_owner {
  std::string_view unit{};
  std::string_view group{};
  double weight = 1;
  std::size_t side = 0;  ///< 0 for the covariate, 1 for the response.

  /// Appends a text that differs wherever the owners do.
  void append_key(std::string& keys) const;

  /// The owner of that text, into which it points.
  [[nodiscard]] static row_owner of_key(std::string_view key);

  friend bool operator==(const row_owner& a, const row_owner& b) {
    return is_same(a.unit, b.unit) && a.side == b.side && is_same(a.group, b.group) &&
           a.weight == b.weight;
  }
};

/// Neighbouring rows of one owner.
struct run {
  std::size_t key_start = 0;  ///< In `batch::keys`.
  std::uint32_t key_length = 0;
  std::uint32_t key_hash = 0;
  run_shape shape{};
};

/// What happened to the rows, for the summary.
struct row_tally {
  std::size_t used = 0;
  std::size_t missing = 0;             ///< Sample values that were skipped.
  std::string first_missing{};         ///< The place of the first.
  std::vector<passed_over> filters{};  ///< For each --select, then for --pair.
  std::set<bin_label> labels{};        ///< Those with two ends.

  void merge(const row_tally& later);
};

struct batch {
  decimal_mark mark = decimal_mark::point;  ///< The one that was assumed.
  std::vector<run> runs{};
  std::vector<double> numbers{};  ///< Of one run after another.
  std::string keys{};
  row_tally tally{};
  decimal_evidence evidence{};
  text_block unfinished{};     ///< A last row whose quoted cell goes on in the next block.
  std::exception_ptr error{};  ///< The first. It stands only if the assumptions hold.

  [[nodiscard]] std::string_view key_of(const run& rows) const {
    return {keys.data() + rows.key_start, rows.key_length};
  }
};

/// Assumes that `block` starts at the start of a row, and that numbers use `mark`.
[[nodiscard]] batch parse_block(const text_block& block, const table_header& header,
                                const input_options& options, decimal_mark mark, bool is_proven);

}  // namespace monge::program
