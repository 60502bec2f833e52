// A table with rows for each unit, which may be too long for memory.
#pragma once

#include <monge/core/parallel.hpp>
#include <monge/core/types.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "output/console.hpp"
#include "output/csv.hpp"
#include "output/folder.hpp"

namespace monge::program {

/// Adds tables to a folder of results. Each thread writes the rows of a few units at a time, which
/// then go to the disk in the order of the units.
struct unit_tables {
  output_folder* out;
  console* messages;
  index_t units;
  int threads;

  /// `write_rows(csv, unit)` is called once for each unit, from several threads.
  void add(const std::string& name, csv_writer header,
           const std::function<void(csv_writer&, index_t)>& write_rows) const {
    constexpr index_t each = 128;
    spool text = out->start_spool();
    text.append(std::move(header).finish());
    std::vector<std::string> parts(static_cast<std::size_t>(worker_count(units / each, threads)));
    for (index_t first = 0; first < units; first += each * std::ssize(parts)) {
      messages->progress("Writing " + name, double(first) / double(units));
      parallel_for(std::ssize(parts), threads, [&](index_t k, int /*worker*/) {
        csv_writer csv;
        csv.reserve(parts[k].size() + parts[k].size() / 8);
        for (index_t i = first + k * each; i < std::min(units, first + (k + 1) * each); ++i)
          write_rows(csv, i);
        parts[k] = std::move(csv).finish();
      });
      for (const std::string& part : parts) text.append(part);
    }
    out->add(name, std::move(text));
  }
};

}  // namespace monge::program
