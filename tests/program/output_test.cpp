// Safe text, and files that are whole or absent.
#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "output/csv.hpp"
#include "output/folder.hpp"
#include "output/transaction.hpp"
#include "program/support.hpp"
#include "support/catch.hpp"

namespace program_test {
namespace {

using monge::program::csv_writer;
using monge::program::output_folder;

std::ptrdiff_t count_entries(const std::string& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

TEST_CASE("text in a CSV file is no formula") {
  for (const auto& [text, cell] : {std::pair{"plain", "plain"},
                                   {"=1+1", "'=1+1"},
                                   {" @SUM(A1)", "' @SUM(A1)"},
                                   {"+44", "'+44"},
                                   {"-1+1", "'-1+1"},
                                   {"-1.5", "-1.5"},
                                   {"a, \"b\"", R"("a, ""b""")"},
                                   {"a;=1", "\"a;=1\""}}) {
    CHECK(csv_writer{text}.finish() == std::string(cell) + "\n");
  }
}

TEST_CASE("a fraction is written to nine decimals, and only zero as zero") {
  for (const double value :
       {0.0, 1.0, 0.5, 1e-300, 1e-6, 1.0000004e-6, 0.0123456789, 0.9989999999, 0.9999999999}) {
    csv_writer csv;
    csv.fraction(value).end_row();
    const double written = std::stod(std::move(csv).finish());
    CHECK_THAT(written, WithinAbs(value, 5.0001e-10));
    CHECK((written == 0) == (value == 0));
  }
}

TEST_CASE("a number that is not known is an empty cell") {
  csv_writer csv;
  csv.number(1).empty().number(std::nan("")).end_row();
  const std::string text = std::move(csv).finish();
  CHECK(text == "1,,\n");
}

TEST_CASE("files appear only when they are committed") {
  const scratch_folder folder;
  output_folder out(folder / "new/out");
  out.add("a.txt", "a");
  out.add("figures/b.svg", "b");
  CHECK(count_entries(folder / "") == 0);
  out.commit();
  CHECK(folder.read("new/out/figures/b.svg") == "b");
  CHECK(count_entries(folder / "new/out") == 3);  // With the list of results.
}

TEST_CASE("a failed write leaves the earlier results as they were") {
  const scratch_folder folder;
  folder.write("small.txt", "old");
  output_folder out(folder / "");
  out.add("small.txt", "new");
  out.add("large.txt", std::string(2000, 'x'));

  // A limit on the size of files stands in for a full disk.
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string message;
  try {
    out.commit();
  } catch (const std::system_error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  static_cast<void>(std::signal(SIGXFSZ, handler));

  CHECK_THAT(message, mentions("large.txt"));
  CHECK(folder.read("small.txt") == "old");
  CHECK(count_entries(folder / "") == 1);
}

void write_results(const std::string& path, std::initializer_list<const char*> names,
                   const std::vector<std::string>& inputs = {}) {
  output_folder out(path, inputs);
  for (const char* name : names) out.add(name, name);
  out.commit();
}

/// The files in a folder and below it that are not hidden.
std::set<std::string> files_in(const std::string& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_directory() || entry.path().filename().string().starts_with('.')) continue;
    names.insert(entry.path().lexically_relative(folder).string());
  }
  return names;
}

TEST_CASE("earlier results are moved aside, and the user's files are not") {
  const scratch_folder folder;
  const std::string out = folder / "out";
  folder.write("out/scores.csv", "the user's");
  write_results(out, {"map.csv", "model.json", "figures/map.svg"});
  write_results(out, {"map.csv", "model.json", "figures/map.svg"});
  write_results(out, {"model.json"});
  write_results(out, {"validation.json"});
  CHECK(files_in(out) == std::set<std::string>{"scores.csv", "validation.json", "earlier-1/map.csv",
                                               "earlier-1/figures/map.svg", "earlier-1/model.json",
                                               "earlier-2/model.json"});
}

TEST_CASE("an input stays, with the results that describe it, until it is no longer one") {
  const scratch_folder folder;
  const std::string out = folder / "out";
  write_results(out, {"map.csv", "model.json", "pairs.csv", "truth.csv"});
  write_results(out, {"cdf.csv"}, {out + "/../out/model.json", out + "/pairs.csv"});
  CHECK(files_in(out).size() == 5);
  write_results(out, {"model.json"}, {out + "/pairs.csv"});
  CHECK(files_in(out) == std::set<std::string>{"model.json", "pairs.csv", "truth.csv",
                                               "earlier-1/map.csv", "earlier-1/model.json",
                                               "earlier-1/cdf.csv"});
}

TEST_CASE("a file of the user's that is in the way is kept, as is an edited result") {
  const scratch_folder folder;
  folder.write("figures/map.svg", "drawn");
  write_results(folder / "", {"map.csv", "figures/map.svg"});
  folder.write("map.csv", "MAP.CSV");  // As long as it was.
  output_folder out(folder / "");
  out.add("map.csv", "new");
  out.add("figures/map.svg", "new");
  out.commit();
  CHECK(folder.read("kept-1/figures/map.svg") == "drawn");
  CHECK(folder.read("kept-2/map.csv") == "MAP.CSV");
  CHECK(files_in(folder / "").size() == 4);
  CHECK_THAT(out.describe(), mentions("kept-2: \"map.csv\""));
}

TEST_CASE("a prediction beside its fit keeps the fit's report") {
  const scratch_folder folder;
  write_results(folder / "", {"model.json", "change.csv", "report.html"});
  for (int i = 0; i < 2; ++i) {
    write_results(folder / "", {"means.csv", "report.html"}, {folder / "model.json"});
  }
  CHECK(files_in(folder / "") == std::set<std::string>{"model.json", "change.csv", "means.csv",
                                                       "report.html", "kept-1/report.html"});
}

TEST_CASE("nothing is written or moved through a symbolic link") {
  const scratch_folder folder;
  write_results(folder / "out", {"figures/old.svg"});
  std::filesystem::rename(folder / "out/figures", folder / "paper");
  folder.write("paper/map.svg", "mine");
  std::filesystem::create_symlink(folder / "paper", folder / "out/figures");
  std::filesystem::create_symlink(folder / "paper/map.svg", folder / "out/map.csv");
  write_results(folder / "out", {"map.csv", "figures/map.svg"});
  CHECK(files_in(folder / "paper") == std::set<std::string>{"map.svg", "old.svg"});
  CHECK(folder.read("paper/map.svg") == "mine");
  CHECK(folder.read("out/kept-1/map.csv") == "mine");
  CHECK(folder.read("out/figures/map.svg") == "figures/map.svg");
}

TEST_CASE("a move that fails undoes those before it") {
  const scratch_folder folder;
  folder.write("a.txt", "old");
  folder.write("b.txt", "mine");
  const auto fail_midway = [&] {
    monge::program::folder_transaction change(folder / "");
    change.draft("a.txt", "new");
    change.move("b.txt", "kept-1/b.txt");
    change.remove("a.txt");
    change.publish("a.txt");
    change.publish("absent.txt");
  };
  CHECK_THROWS_AS(fail_midway(), std::filesystem::filesystem_error);
  CHECK(folder.read("a.txt") == "old");
  CHECK(folder.read("b.txt") == "mine");
  CHECK(count_entries(folder / "") == 2);
}

TEST_CASE("runs into one folder take turns, and clear what a killed one left") {
  const scratch_folder folder;
  folder.write(".monge-unfinished/new/half.csv", "ha");
  const auto write_all = [&](const std::string& content) {
    output_folder out(folder / "");
    for (const char* name : {"a", "b", "c", "d/e"}) out.add(name, content);
    out.commit();
  };
  for (int trial = 0; trial < 60; ++trial) {
    std::thread other(write_all, "one");
    write_all("two");
    other.join();
    for (const char* name : {"b", "c", "d/e"}) CHECK(folder.read(name) == folder.read("a"));
  }
  CHECK(count_entries(folder / "") == 5);
}

TEST_CASE("a damaged list of results moves nothing from outside the folder") {
  const scratch_folder folder;
  const std::string other = folder.write("other.csv", "kept");
  folder.write("out/.monge-results", "../other.csv\n" + other + "\n\n.\nabsent.csv\n");
  write_results(folder / "out", {"map.csv"});
  CHECK(files_in(folder / "") == std::set<std::string>{"other.csv", "out/map.csv"});
}

TEST_CASE("results never replace the input") {
  const scratch_folder folder;
  const std::string input = folder.write("map.csv", "data");
  CHECK_THROWS_WITH(output_folder(folder / ".", {input}).add("map.csv", ""),
                    mentions("would replace the input"));
  CHECK_THROWS_WITH(output_folder(input + "/below"), mentions("is not a folder"));
}

}  // namespace
}  // namespace program_test
