// report.html and its figures: what they claim, that names stay text, and their size.
#include <monge/core/random.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "program/support.hpp"
#include "report/skewness.hpp"
#include "report/wording.hpp"
#include "support/catch.hpp"

namespace program_test {
namespace {

constexpr std::string_view uniform_columns = " --unit id --bins lo hi --mass n --threads 1";

/// Two rows for a unit whose covariate and response are uniform laws.
std::string uniform_pair(const std::string& name, double from, double to, double response_from,
                         double response_to) {
  return fmt::format("{0},x,{1},{2},1\n{0},y,{3},{4},1\n", name, from, to, response_from,
                     response_to);
}

/// Runs a command on `rows`, and returns the report that it wrote to the folder `out`.
std::string report_on(const scratch_folder& folder, const std::string& command,
                      const std::string& rows, const std::string& options,
                      const std::string& out = "out", int status = 0) {
  const std::string file = folder.write("pairs.csv", "id,role,lo,hi,n\n" + rows);
  const char* const sides = command.starts_with("predict") ? "--select role x" : "--pair role x y";
  const outcome done = run(fmt::format("{} {}{} {} {} --out {}", command, file, uniform_columns,
                                       sides, options, folder / out));
  CAPTURE(command, done.messages);
  REQUIRE(done.status == status);
  return folder.read(out + "/report.html");
}

const std::string sharp_line =
    " --degree 1 --inclusion 1 --learning-rate 1e9 --chains 2 --draws 500";

/// The pooled covariate is uniform on [0, 100], and T(x) = 20 + x / 2.
std::string halving_pairs() {
  return uniform_pair("a", 0, 50, 20, 45) + uniform_pair("b", 50, 100, 45, 70);
}

std::size_t occurrences(const std::string& text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::vector<std::string> figure_files(const scratch_folder& folder, const std::string& out) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder / (out + "/figures"))) {
    names.push_back(out + "/figures/" + entry.path().filename().string());
  }
  return names;
}

/// Six units whose names, and whose label, would be markup if they were not escaped.
std::string markup_pairs() {
  std::string rows;
  double start = 0;
  for (const char* name : {"<script>alert(1)</script>", "</svg><img src=a>", R"("a"" onload=""b")",
                           "]]><!--", "&lt;i&gt;", "{0} %s"}) {
    rows +=
        uniform_pair(name, start, start + 10, 2 * start + 5, start * start / 9 + 2 * start + 25);
    start += 2;
  }
  return rows;
}

const std::string markup_label = R"( --label "</title><img src=a>'")";

bool claims_change(const std::string& page) {
  std::size_t claims = 0;
  for (const char* words : {"distributions changed", " rose ", " fell ", " grew ", " shrank "})
    claims += occurrences(page, words);
  return claims > 0;
}

TEST_CASE("regression to the mean is not reported as change") {
  const scratch_folder folder;
  monge::random_engine rng(1);
  int claims = 0;
  for (int study = 0; study < 20; ++study) {
    // A patient's level varies as much between visits as it does between patients.
    std::string rows;
    for (int patient = 0; patient < 30; ++patient) {
      const double level = 150 + 15 * monge::draw_normal(rng);
      const double first = level + 15 * monge::draw_normal(rng);
      const double second = level + 15 * monge::draw_normal(rng);
      rows += uniform_pair(std::to_string(patient), first, first + 30, second, second + 30);
    }
    const std::string page = report_on(folder, "fit", rows, sharp_line);
    CHECK_THAT(page, mentions("The map under no change"));
    CHECK(claims_change(page) == (occurrences(page, "There is no clear change") == 0));
    claims += claims_change(page);
  }
  CHECK(claims <= 3);
}

TEST_CASE("the report states a known change in words") {
  const scratch_folder folder;
  // D(p) = 20.2 - 40 p, give or take 0.05. The mean distance from the median goes from 25 to 15.
  std::string rows;
  for (int i = 0; i < 12; ++i) {
    const double moved = i + (i % 2 == 0 ? 20.15 : 20.25);
    rows += uniform_pair(std::to_string(i), i, i + 100, moved, moved + 60);
  }
  CHECK_THAT(report_on(folder, "fit", rows, sharp_line),
             mentions("The distributions changed") && mentions("The mean rose by 0.200 (") &&
                 mentions("shrank by 10.0 (") &&
                 mentions("rose at percentiles 1 to 50, and fell at percentiles 51 to 99."));
}

TEST_CASE("the report states a known map in words") {
  const scratch_folder folder;
  const std::string page =
      report_on(folder, "fit", halving_pairs(), sharp_line + " --domain 0 100 --label dose");
  CHECK_THAT(page,
             mentions("Where dose (x) is 50, near its median, the expected dose (y) is 45.00"));
  // Two pairs show no change, however sharp the map is.
  CHECK_THAT(page, mentions("too few pairs to test"));
  CHECK_FALSE(claims_change(page));
  // The root-mean-square of T(x) - x is 10.41 on [0, 50] and 18.93 on [50, 100].
  CHECK_THAT(page, mentions("Taking the covariate for the response misses by 14.67.") &&
                       mentions("Ignoring the covariate misses by 12.50."));
  CHECK_THAT(page, mentions("The chains converged.") && mentions("not calibrated") &&
                       mentions("in sample"));
  CHECK_THAT(page,
             !mentions("no data") && !mentions("fits poorly") && mentions("--learning-rate 1e9"));
  CHECK(page.find("too few pairs") < page.find("The chains converged."));
  CHECK(figure_files(folder, "out").size() == occurrences(page, "<figure>"));
}

TEST_CASE("the report gives a change only where the two sides can share their units") {
  const scratch_folder folder;
  const auto with = [&](const std::string& labels) {
    return report_on(folder, "fit", halving_pairs(), sharp_line + " --domain 0 100 " + labels);
  };
  CHECK_THAT(with(""), mentions("<h2>The change") && mentions("presumes"));
  CHECK_THAT(with(R"x(--label "A (m)" --response-label "B (m)")x"),
             mentions("<h2>The change") && !mentions("presumes"));
  CHECK_THAT(with(R"x(--label "A [m]" --response-label "B [m]")x"),
             mentions("<h2>The change") && !mentions("presumes"));
  CHECK_THAT(with(R"x(--label "A (m)" --response-label "B (s)")x"),
             mentions("expected B (s) is 45.00") && !mentions("<h2>The change") &&
                 !mentions("(no change)") && !mentions("under no change"));
}

TEST_CASE("the report claims nothing where there are no data") {
  const scratch_folder folder;
  const std::string page =
      report_on(folder, "fit", uniform_pair("a", 0, 20, 10, 30) + uniform_pair("b", 60, 80, 70, 90),
                sharp_line + " --domain 0 100 --response-domain 0 120 --label dose");
  CHECK_THAT(page, mentions("few or no data from 20 to 60 and from 80 to 100 (none of"));
}

TEST_CASE("only skewed values that are never negative get a logarithmic axis") {
  const auto knee = [](const auto& quantile) {
    std::vector<double> values(1000);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = quantile(double(i) / 1000);
    return monge::program::knee_of(values);
  };
  const auto rain = [](double p) { return p < 0.5 ? 0 : 3 * std::pow(std::log(2 - 2 * p), 2); };
  CHECK_THAT(knee(rain), WithinRel(0.1, 1e-12));
  CHECK(knee([&](double p) { return rain(p) - 1; }) == 0);
  CHECK(knee([](double p) { return -std::log(1 - p); }) == 0);
  CHECK(knee([](double) { return 0.0; }) == 0);
}

TEST_CASE("the report warns of failed chains before its finding, and of a map that does not help") {
  const scratch_folder folder;
  // The larger covariate has the smaller response, which no rising map can follow.
  const std::string page =
      report_on(folder, "fit", uniform_pair("a", 0, 1, 1, 11) + uniform_pair("b", 9, 10, 0, 10),
                "--degree 1 --learning-rate 1e4 --draws 10", "out", 3);
  CHECK(page.find("The chains did not converge.") < page.find("class=\"finding\""));
  CHECK_THAT(page, mentions("The model fits poorly.") && !mentions("The chains converged."));
  const outcome quiet =
      run(fmt::format("fit {}{} --pair role x y{} --quiet --out {}", folder / "pairs.csv",
                      uniform_columns, sharp_line, folder / "out"));
  CHECK_THAT(quiet.messages, mentions("Warning: The model fits poorly."));
}

TEST_CASE("names stay text in every report and figure") {
  const scratch_folder folder;
  const std::vector<std::string> commands{"fit", "fit", "validate",
                                          "predict " + folder / "out1/model.json"};
  const std::vector<std::string> options{sharp_line, "--model linear", "--degree 2 --folds 2", ""};
  for (std::size_t k = 0; k < commands.size(); ++k) {
    CAPTURE(commands[k], options[k]);
    const std::string out = fmt::format("out{}", k);
    const std::string page =
        report_on(folder, commands[k], markup_pairs(), options[k] + markup_label, out);
    CHECK_THAT(page, mentions("&lt;script&gt;alert(1)&lt;/script&gt;") &&
                         mentions("a&quot; onload=&quot;b") && mentions("&amp;lt;i&amp;gt;") &&
                         mentions("{0} %s") && mentions("&lt;/title&gt;&lt;img src=a&gt;&#39;"));
    CHECK_THAT(page, !mentions("://") && !mentions("href") && !mentions("url("));

    std::vector<std::string> files = figure_files(folder, out);
    CHECK(files.size() == occurrences(page, "<figure>"));
    files.push_back(out + "/report.html");
    for (const std::string& file : files) {
      const std::string text = folder.read(file);
      CAPTURE(file);
      for (const char* markup : {"<script", "<img", "onload=\"", "]]>", "<!--"})
        CHECK(occurrences(text, markup) == 0);
      CHECK(occurrences(text, "<svg") == occurrences(text, "</svg>"));
    }
  }
}

TEST_CASE("reports on 5000 units are small, and show a readable few of them") {
  const scratch_folder folder;
  std::string rows;
  for (int i = 0; i < 5000; ++i) {
    rows += uniform_pair(std::string(200, '&') + std::to_string(i), i % 70, 30 + i % 70,
                         i % 70 + i % 7, 40 + i % 70);
  }
  const std::string fitted =
      report_on(folder, "fit", rows, "--degree 2 --learning-rate 10 --chains 2", "fit");
  const std::string predicted =
      report_on(folder, "predict " + folder / "fit/model.json", rows, "--quantiles 0.5");
  for (const std::string* page : {&fitted, &predicted}) {
    CHECK(page->size() < 2'000'000);
    CHECK(occurrences(*page, "spread over all 5,000") == 1);
    CHECK(occurrences(*page, ">Cumulative share<") <= 50);
    CHECK(occurrences(*page, "<tr>") <= 330);
  }
  CHECK(occurrences(fitted, "Shown are 60 of the 5,000 units") == 2);
}

TEST_CASE("numbers in a report are rounded to a stated place, at any scale") {
  using monge::program::percent;
  using monge::program::rounding;
  CHECK(rounding(0.3)(-12.345) == "−12.3");
  CHECK(rounding(0.01).with_sign(-0.001) == "0.00");
  CHECK(rounding(250).with_sign(123456) == "+123500");
  CHECK(rounding(1e-12)(2.5e-10) == "2.50e-10");
  CHECK(rounding(1e298)(1.234e300) == "1.23e+300");
  CHECK(rounding(0).range({-HUGE_VAL, 1}) == "−∞ to 1.00");
  CHECK(rounding::to_tell_apart({0.02, 0.03, 500})(0.03) == "0.030");
  CHECK(percent(1e-5) == "under 0.1%");
  CHECK(percent(0.996) == "99.6%");
  CHECK(percent(1) == "100%");
}

std::filesystem::path find_chromium() {
  const char* const path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    for (const char* name : {"chromium", "chromium-browser", "google-chrome"}) {
      std::filesystem::path file = std::filesystem::path(folder) / name;
      if (access(file.c_str(), X_OK) == 0) return file;
    }
  }
  return {};
}

TEST_CASE("Chromium lays a report out on a phone, and parses its figures", "[browser]") {
  const std::filesystem::path browser = find_chromium();
  if (browser.empty()) {
    WARN("skipped: Chromium is not on the PATH");
    return;
  }
  const scratch_folder folder;
  const std::size_t figures =
      occurrences(report_on(folder, "fit", markup_pairs(), sharp_line + markup_label), "<figure>");
  // The report allows no script, so a page around it does the measuring.
  std::string frames = "<iframe src='out/report.html' width=360></iframe>";
  for (const std::string& file : figure_files(folder, "out"))
    frames += "<iframe src='" + file + "'></iframe>";
  folder.write("probe.html", frames + R"(<script>onload = () => {
    const [page, ...files] = [...document.querySelectorAll('iframe')].map(f => f.contentDocument);
    const all = selector => [...page.querySelectorAll(selector)];
    all('details').forEach(folded => folded.open = true);
    const root = page.documentElement;
    document.body.textContent = JSON.stringify({
      drawn: all('figure').filter(f => f.querySelector('.panels > svg').clientWidth > 100).length,
      parsed: files.filter(f => f.querySelector('path') && !f.querySelector('parsererror')).length,
      overflows: [root, ...all('.table')].some(box => box.scrollWidth > box.clientWidth),
      injected: all('script, img, [onload]').length,
      named: all('th').some(cell => cell.textContent == '<script>alert(1)<' + '/script>')});
  }</script>)");

  // Chromium refuses to start as root with its sandbox.
  const std::string line = fmt::format(
      "'{}' --headless{} --disable-gpu --disable-background-networking "
      "--allow-file-access-from-files "
      "--user-data-dir='{}' --dump-dom 'file://{}' > '{}' 2> '{}'",
      browser.string(), geteuid() == 0 ? " --no-sandbox" : "", folder / "profile",
      folder / "probe.html", folder / "dom.html", folder / "log.txt");
  const int status = std::system(line.c_str());
  CAPTURE(folder.read("log.txt"));
  REQUIRE(status == 0);
  CHECK(figures == 7);
  CHECK_THAT(folder.read("dom.html"),
             mentions(R"({"drawn":7,"parsed":7,"overflows":false,"injected":0,"named":true})"));
}

}  // namespace
}  // namespace program_test
