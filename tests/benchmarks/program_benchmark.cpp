// The program, from a file to its results. A size is a number of rows, or for `simulate` of pairs.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <monge/core/random.hpp>

#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "program/support.hpp"

namespace {

struct table_kind {
  bool has_bins;  ///< Distributions of 100 bins each, or else of 500 sample values.
  bool shuffled;
};

std::string table_text(table_kind kind, std::int64_t rows) {
  monge::random_engine rng(1);
  std::vector<int> order(static_cast<std::size_t>(rows));
  std::iota(order.begin(), order.end(), 0);
  if (kind.shuffled) shuffle(rng, order);
  const int size = kind.has_bins ? 100 : 500;
  std::string text = kind.has_bins ? "id,role,age,deaths\n" : "id,role,value\n";
  for (const int i : order) {
    const int unit = i / size / 2;
    const int side = i / size % 2;
    const double noise = monge::draw_uniform(rng);
    text +=
        kind.has_bins
            ? fmt::format("u{},{},{},{:.2f}\n", unit, "xy"[side], i % size, 1000 * noise)
            : fmt::format("u{},{},{:.6f}\n", unit, "xy"[side], std::sin(unit) + side + 4 * noise);
  }
  return text;
}

void read_file(benchmark::State& state, table_kind kind) {
  const program_test::scratch_folder folder;
  monge::program::input_options options{
      .files = {folder.write("table.csv", table_text(kind, state.range(0)))},
      .unit = {"id"},
      .pair = {"role", "x", "y"}};
  if (kind.has_bins) {
    options.bins = {"age"};
    options.mass = "deaths";
  } else {
    options.values = {"value"};
  }
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(read_data_set(options));
}

void run_command(benchmark::State& state, const std::string& line) {
  const program_test::scratch_folder folder;
  for ([[maybe_unused]] auto _ : state) {
    const auto done = program_test::run(fmt::format("{} --out \"{}\"", line, folder / "out"));
    if (done.status != 0) {
      state.SkipWithError(done.messages.c_str());
      break;
    }
  }
}

/// Writes a table, and returns the words that read it.
std::string table_words(const program_test::scratch_folder& folder, bool has_bins,
                        std::int64_t rows) {
  return fmt::format(" \"{}\" --unit id {} --threads 1",
                     folder.write(fmt::format("{}.csv", rows), table_text({has_bins, false}, rows)),
                     has_bins ? "--bins age --mass deaths" : "--values value");
}

void on_pairs(benchmark::State& state, const std::string& command, bool has_bins) {
  const program_test::scratch_folder folder;
  run_command(state, command + table_words(folder, has_bins, state.range(0)) + " --pair role x y");
}

/// Half of the rows are covariates. The model is of 50 pairs.
void predict_file(benchmark::State& state, const std::string& model) {
  const program_test::scratch_folder folder;
  program_test::run(fmt::format("fit {} --pair role x y --model {} --out \"{}\"",
                                table_words(folder, true, 10'000), model, folder / "fit"));
  run_command(state, fmt::format("predict \"{}\" {} --select role x", folder / "fit/model.json",
                                 table_words(folder, true, state.range(0))));
}

void simulate_and_fit(benchmark::State& state) {
  run_command(state, fmt::format("simulate --pairs {} --threads 1", state.range(0)));
}

template <class... Arguments>
void add_case(const char* name, std::int64_t large, Arguments... arguments) {
  benchmark::RegisterBenchmark(name, arguments...)->Arg(10'000)->Arg(large);
}

[[maybe_unused]] const bool registered = [] {
  add_case("program/read_samples", 1'000'000, read_file, table_kind{false, false});
  add_case("program/read_samples_shuffled", 1'000'000, read_file, table_kind{false, true});
  add_case("program/read_bins", 1'000'000, read_file, table_kind{true, false});
  add_case("program/read_bins_shuffled", 1'000'000, read_file, table_kind{true, true});
  add_case("program/fit_samples", 1'000'000, on_pairs, "fit", false);
  add_case("program/fit_bins", 1'000'000, on_pairs, "fit", true);
  add_case("program/fit_auto", 200'000, on_pairs, "fit --model auto", true);
  add_case("program/validate", 100'000, on_pairs, "validate --folds 5", true);
  add_case("program/predict_map", 200'000, predict_file, "map");
  add_case("program/predict_auto", 200'000, predict_file, "auto");
  return true;
}();

BENCHMARK(simulate_and_fit)->Name("program/simulate")->Arg(20)->Arg(1000);

}  // namespace
