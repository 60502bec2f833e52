#include "plot/plot.hpp"

#include "support/catch.hpp"

#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

using namespace monge;

namespace {

std::string labels(const std::vector<plot::detail::tick>& ticks) {
  std::string joined;
  for (const auto& tick : ticks) joined += tick.label + " ";
  return joined;
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

}  // namespace

TEST_CASE("an axis with a knee shows zero, and is logarithmic far from it") {
  const plot::axis skewed{.knee = 0.1};
  CHECK(skewed.place_of(0) == 0);
  CHECK_THAT(skewed.place_of(1000) - skewed.place_of(100), WithinRel(std::log(10.0), 1e-6));
  CHECK_THAT(skewed.value_at(skewed.place_of(-3)), WithinRel(-3.0, 1e-12));
  CHECK(labels(plot::detail::knee_ticks(0, 150, 8, 0.1)) == "0 0.1 1 10 100 ");
  CHECK(labels(plot::detail::knee_ticks(-0.01, 150, 4, 0.1)) == "0 1 10 100 ");
  CHECK(labels(plot::detail::knee_ticks(-1.5, 60, 5, 0.1)) == "−1 0 1 10 ");
  CHECK(labels(plot::detail::knee_ticks(-15, 15, 14, 0.1)) == "−10 −1 −0.1 0 0.1 1 10 ");
}

TEST_CASE("ticks are round numbers with no more digits than they need") {
  using plot::detail::linear_ticks, plot::detail::log_ticks;
  CHECK(labels(linear_ticks(0, 110, 6)) == "0 20 40 60 80 100 ");
  CHECK(labels(linear_ticks(-0.1, 0.3, 5)) == "−0.1 0 0.1 0.2 0.3 ");
  CHECK(labels(linear_ticks(1982.9, 1984.1, 3)) == "1983.0 1983.5 1984.0 ");
  CHECK(labels(linear_ticks(0, 4.5e-9, 3)) == "0 2×10⁻⁹ 4×10⁻⁹ ");
  CHECK(labels(log_ticks(0.1, 5, 8)) == "0.1 0.2 0.5 1 2 5 ");
  CHECK(labels(log_ticks(2000, 90000, 2)) == "3000 10000 30000 ");
  CHECK(labels(log_ticks(1e-12, 1, 3)) == "10⁻¹² 10⁻⁸ 10⁻⁴ 10⁰ ");
}

TEST_CASE("any bytes become XML text") {
  CHECK(plot::escape("<a href='x'>&\"") == "&lt;a href=&#39;x&#39;&gt;&amp;&quot;");
  CHECK(plot::escape("Côte 日本 𝛉") == "Côte 日本 𝛉");
  CHECK(plot::escape(std::string("a\0b\x1b", 4)) == "a b ");
  CHECK(plot::escape("\xe9<") == "\ufffd&lt;");
  CHECK(plot::escape("\xc0\xbc") == "\ufffd\ufffd");            // An overlong '<'.
  CHECK(plot::escape("\xed\xa0\x80") == "\ufffd\ufffd\ufffd");  // A surrogate.
  CHECK(plot::escape("\xef\xbf\xbf") == "\ufffd\ufffd\ufffd");  // U+FFFF.
  CHECK(plot::escape("\xff") == "\ufffd");
}

TEST_CASE("users' words stay text wherever a figure shows them") {
  const std::string words = "<b>";
  plot::figure figure({.title = words});
  plot::panel& panel =
      figure.add({.title = words, .x = {.label = words}, .y = {.categories = {words}}});
  panel.points({0}, {0}, {.label = words});
  panel.text(0, 0, words);
  CHECK(occurrences(figure.svg(), words) == 0);
  CHECK(occurrences(figure.svg(), "&lt;b&gt;") == 7);
}

TEST_CASE("a path keeps corners and turns, and drops what lies on a straight") {
  const std::vector<plot::detail::point> points{{0, 0}, {1, 1}, {2, 2}, {1, 1}, {1, 5.26}};
  plot::detail::svg_writer svg;
  svg.polyline(points);
  CHECK(svg.take() == "M0 0l2 2 -1 -1 0 4.3");
}

TEST_CASE("values that cannot be shown are left out") {
  plot::figure figure;
  figure.add({.y = {.log = true}}).points({1, 2, 3, missing, 5}, {1, 0, HUGE_VAL, 4, 5});
  CHECK(occurrences(figure.svg(), "<circle") == 2);
}

TEST_CASE("panels with the same legend show it once") {
  plot::figure figure({.columns = 2});
  for (int i = 0; i < 2; ++i) figure.add().line({0, 1}, {0, 1}, {.label = "Observed"});
  CHECK(occurrences(figure.svg(), "Observed") == 1);
  figure.add();
  CHECK(occurrences(figure.svg(), "Observed") == 2);
}

TEST_CASE("extreme data give a small figure with finite coordinates") {
  const std::vector<double> extremes{0,      1,      1 + 1e-15, 1 + 1e-11, -3,
                                     5e-324, 1e-300, 1.7e308,   -1.7e308,  missing};
  std::minstd_rand rng(1);
  const auto pick = [&] { return extremes[rng() % extremes.size()]; };
  for (int trial = 0; trial < 400; ++trial) {
    const std::vector a{pick(), pick()};
    const std::vector b{pick(), pick()};
    plot::figure figure;
    plot::panel& panel = figure.add({.x = {.log = trial % 3 == 0},
                                     .y = {.log = trial % 5 == 0},
                                     .equal_scales = trial % 2 == 0});
    panel.line(a, b);
    panel.diagonal();
    if (trial % 7 < 3) {
      panel.band(a, a, b);
      panel.segments(a, b, b, a);
      panel.horizontal_error_bars(a, a, b);
      panel.rug(a, {b[0]});
      panel.horizontal_bars(a, b);
    }
    const std::string svg = figure.svg();
    CAPTURE(trial, a, b);
    CHECK(svg.size() < 10000);
    // NaN, once rounded to an integer, would show as a very long number.
    CHECK(occurrences(svg, "nan") + occurrences(svg, "inf") + occurrences(svg, "922337") == 0);
  }
}

TEST_CASE("a figure rejects what it cannot draw or write") {
  CHECK_THROWS_WITH(plot::figure({.columns = 0}), mentions("columns"));
  plot::figure figure;
  CHECK_THROWS_WITH(figure.add().line({1, 2}, {1}), mentions("sizes"));
  CHECK_THROWS_WITH(figure.add().steps({1, 2}, {1, 2}), mentions("sizes"));
  CHECK_THROWS_WITH(figure.save("."), mentions("cannot write"));
  figure.add({.x = {.lower = 2, .upper = 1}});
  CHECK_THROWS_WITH(figure.svg(), mentions("lower above upper"));
}

TEST_CASE("a figure's pieces are its panels and the entries of its legend") {
  plot::figure figure({.columns = 2, .panel_width = 300, .panel_height = 200, .one_legend = true});
  figure.add({.note = "<left>"}).line({0, 1}, {0, 1}, {.label = "shared"});
  plot::panel& right = figure.add();
  right.line({0, 1}, {1, 0}, {.label = "shared"});
  right.span(0.2, 0.4, {.label = "shaded"});

  const plot::rendering pieces = figure.render();
  REQUIRE(pieces.legend.size() == 2);
  REQUIRE(pieces.panels.size() == 2);
  CHECK(occurrences(pieces.whole, ">shared<") == 1);
  CHECK_THAT(pieces.legend[1], mentions(">shaded<") && !mentions("shared"));
  CHECK_THAT(pieces.panels[0], mentions("&lt;left&gt;") && !mentions("shared"));
  CHECK_THAT(pieces.panels[1], mentions("viewBox=\"300 21 300 200\"") && !mentions("left"));
}

TEST_CASE("a long name keeps both of its ends") {
  CHECK(plot::shorten("Côte d'Ivoire", 20) == "Côte d'Ivoire");
  CHECK(plot::shorten("0123456789012345678901234567890123456789", 20) == "0123456789…3456789");
}

TEST_CASE("the room left for a rug has no ticks") {
  const plot::axis options;
  plot::detail::scale scale(options);
  scale.include(0);
  scale.include(100);
  scale.settle(true);
  scale.leave_room_below(0.5);
  CHECK(scale.fraction(0) == 0.5);
  CHECK(labels(scale.ticks(300, 50)) == "0 50 100 ");
}
