#include "input/units.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "errors.hpp"
#include "input/files.hpp"
#include "input/series_index.hpp"
#include "input/table.hpp"
#include "input/text.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

class gatherer {
 public:
  explicit gatherer(const input_options& options) : options_(&options) {
    rows_.sides = options.pair.empty() ? 1 : 2;
  }

  void read(const input_file& file, std::istream& stream) {
    if (options_->unit.empty()) index_ = {};  // The same cells now mean another unit.
    rows_.files[lines_ + 1] = file.name;
    row_tally tally;
    lines_ += read_table(stream, file.name, *options_, limits::lines - lines_,
                         [&](const table_header& header, const batch& parsed) {
                           add(file, header, parsed);
                           tally.merge(parsed.tally);
                         });
    rows_.tally.merge(tally);
    if (tally.used + tally.missing == 0 && options_->unit.empty()) refuse_empty(file.name, tally);
  }

  gathered_rows finish() && {
    if (rows_.units.empty()) {
      refuse_empty(rows_.files.size() == 1 ? rows_.files.begin()->second : "the files",
                   rows_.tally);
    }
    return std::move(rows_);
  }

 private:
  void add(const input_file& file, const table_header& header, const batch& parsed) {
    if (rows_.position_name.empty() && header.position) {
      rows_.position_name = clean(header.names[*header.position]);
    }
    rows_.ignored_columns.insert(header.ignored.begin(), header.ignored.end());

    const std::vector<run>& runs = parsed.runs;
    const double* numbers = parsed.numbers.data();
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (constexpr std::size_t ahead = 12; i + 2 * ahead < runs.size()) {
        index_.prefetch(runs[i + 2 * ahead].key_hash, runs[i + ahead].key_hash);
      }
      const run_shape& shape = runs[i].shape;
      const std::string_view key = parsed.key_of(runs[i]);
      const std::uint32_t series = index_.find(key, runs[i].key_hash, [&] {
        return number_series(file, header, row_owner::of_key(key), shape.line);
      });
      rows_.numbers.add(series, shape, numbers, lines_);
      numbers += std::size_t{shape.size} * shape.width;
    }
  }

  /// The series of an owner that is new as it is written, though its cleaned name may not be.
  std::uint32_t number_series(const input_file& file, const table_header& header,
                              const row_owner& owner, std::size_t line) {
    for (const std::string_view text : {owner.unit, owner.group}) {
      if (is_utf8(text)) continue;
      refuse("{}, line {}: {} is not UTF-8; name the encoding, as in --encoding windows-1252",
             header.file, line, quote(text));
    }
    const std::string name = header.unit.empty() ? file.unit : clean(owner.unit);
    if (name.empty()) refuse("{}: the name is missing", header.place(line, header.unit[0]));
    const std::string group = clean(owner.group);
    const auto [entry, is_new] = by_name_.try_emplace(name, rows_.units.size());
    if (is_new) rows_.units.push_back({name, group, owner.weight});

    unit_rows& unit = rows_.units[entry->second];
    if (header.group && group != unit.group) {
      refuse("{}: {} is in group {} here, but in {} above", header.place(line, *header.group),
             quote(name), quote(group), quote(unit.group));
    }
    if (header.weight && owner.weight != unit.weight) {
      refuse("{}: {} has weight {} here, but {} above", header.place(line, *header.weight),
             quote(name), owner.weight, unit.weight);
    }
    if (unit.first_line[owner.side] == 0) unit.first_line[owner.side] = lines_ + line;
    return static_cast<std::uint32_t>(rows_.sides * entry->second + owner.side);
  }

  /// Blames the last filter that turned rows away, which is the one that no row got past.
  [[noreturn]] void refuse_empty(const std::string& where, const row_tally& tally) const {
    const input_options& options = *options_;
    for (std::size_t i = tally.filters.size(); i-- > 0;) {
      if (tally.filters[i].rows == 0) continue;
      const bool is_pair = i == options.select.size();
      refuse("{}: no row has {} in column {}, which holds {}", where,
             is_pair ? quote(options.pair[1]) + " or " + quote(options.pair[2])
                     : quote(options.select[i].value),
             quote(is_pair ? options.pair[0] : options.select[i].column), tally.filters[i].list());
    }
    refuse("{}: there are no rows below the header", where);
  }

  const input_options* options_;
  gathered_rows rows_;
  series_index index_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::size_t lines_ = 0;  ///< In the files before this one.
};

}  // namespace

std::string gathered_rows::place(std::size_t line) const {
  const auto file = std::prev(files.upper_bound(line));
  return fmt::format("{}, line {}", file->second, line - file->first + 1);
}

gathered_rows gather_rows(const input_options& options, std::istream& standard_input) {
  gatherer rows(options);
  for (const input_file& file : list_files(options.files)) {
    if (file.path == "-") {
      rows.read(file, standard_input);
      continue;
    }
    std::ifstream stream(file.path, std::ios::binary);
    if (!stream) refuse("{}: {}", file.name, std::generic_category().message(errno));
    rows.read(file, stream);
  }
  return std::move(rows).finish();
}

}  // namespace monge::program
