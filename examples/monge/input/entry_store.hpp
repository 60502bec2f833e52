// Where the numbers wait between their rows and their distributions.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "input/numbers.hpp"

namespace monge::program {

/// A bin, a sample value or a quantile, as it was written.
struct entry {
  double lower;  ///< Or the value.
  double upper;  ///< As in `bin_label`.
  double mass;   ///< Or the rate, which is NaN if missing, or the level.
  std::size_t line;
};

/// How a run of entries, all of one distribution, is laid out as numbers.
struct run_shape {
  std::uint32_t line = 0;  ///< Of the first entry.
  std::uint32_t size = 0;
  std::uint8_t width = 0;  ///< Each entry has this many of `lower`, `mass` and `upper`.
  std::uint8_t step = 0;   ///< Lines from one entry to the next: 1, or 0 in a wide table.
};

/// Groups entries by series, a number from 0 for each distribution, in two passes that both stay in
/// the cache whatever the order of the rows: first onto one of a few shelves, then shelf by shelf.
/// Pages of fixed size waste little room, and are freed as they are read.
class entry_store {
  using word = std::uint64_t;

  /// The word before the numbers of a run.
  struct heading {
    word line : 32;
    word place : 22;  ///< Of the series on its shelf.
    word size : 7;
    word width : 2;
    word step : 1;
  };

 public:
  class series {
   public:
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Calls `visit` with each entry, in the order of the rows.
    template <class Visit>
    void for_each(Visit visit) const {
      for (const word* at : runs_) {
        const auto run = std::bit_cast<heading>(*at++);
        for (std::size_t i = 0; i < run.size; ++i, at += run.width) {
          visit(entry{std::bit_cast<double>(at[0]),
                      run.width > 2 ? std::bit_cast<double>(at[2]) : not_a_number,
                      run.width > 1 ? std::bit_cast<double>(at[1]) : 1, run.line + i * run.step});
        }
      }
    }

    [[nodiscard]] std::vector<entry> entries() const;

   private:
    friend entry_store;
    std::vector<const word*> runs_;
    std::size_t size_ = 0;
  };

  /// Adds a run to series `number`. Its lines count on from `lines_before`.
  void add(std::size_t number, const run_shape& shape, const double* numbers,
           std::size_t lines_before);

  /// Calls `visit` once for each series below `count`, and leaves the store empty.
  void drain(std::size_t count, const std::function<void(std::size_t, const series&)>& visit);

 private:
  static constexpr std::size_t shelf_count = 512;
  static constexpr std::size_t page_words = 2048;
  static constexpr std::size_t longest_run = 127;

  struct shelf {
    word* next = nullptr;  ///< It holds a zero, as does the word after each page's last run.
    std::size_t room = 0;  ///< The free words after `next`.
    std::vector<std::unique_ptr<word[]>> pages{};
  };

  std::vector<shelf> shelves_{shelf_count};
};

}  // namespace monge::program
