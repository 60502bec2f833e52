// From rows to histograms, life tables and quantile tables.
#include <monge/measure/smooth_histogram.hpp>

#include <string>
#include <utility>
#include <vector>

#include "program/support.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace program_test {
namespace {

using monge::program::input_options;
using monge::program::wide_columns;

input_options labeled_bins() { return {.bins = {"age"}, .mass = "n"}; }

/// The ends of the bins with these labels, each of which gets some mass.
std::vector<double> ends_of(const std::vector<std::string>& labels,
                            const input_options& options = labeled_bins()) {
  std::string text = "age,n\n";
  for (const std::string& label : labels) text += '"' + label + "\",1\n";
  const std::vector<double> pieces = pieces_of(read_text(text, options).before);
  std::vector<double> ends;
  for (std::size_t i = 0; i < pieces.size(); i += 3)
    ends.insert(ends.end(), {pieces[i], pieces[i + 1]});
  return ends;
}

TEST_CASE("an open last bin ends at the top of the domain, or is as wide as the one before") {
  const std::string text = "age,n\n110+,2\n108,5\n109,3\n";
  input_options options = labeled_bins();
  CHECK_THAT(mean_of(read_text(text, options).before), WithinAbs(109.2, 1e-12));
  CHECK_THAT(notes_of(read_text(text, options)),
             mentions("as wide as the one before") && mentions("110 to 111"));
  options.domain = {0, 112};
  CHECK_THAT(mean_of(read_text(text, options).before), WithinAbs(109.3, 1e-12));
  CHECK_THAT(notes_of(read_text(text, options)), mentions("top of the domain"));

  options.pair = {"year", "1", "2"};
  options.response_domain = {0, 120};
  const auto data = read_text("year,age,n\n1,110+,1\n2,110+,1\n", options);
  CHECK(mean_of(data.before) == 111);
  CHECK(mean_of(data.after) == 115);
}

TEST_CASE("bin labels are read as their authors meant them") {
  using ends = std::vector<double>;
  const ends abridged{0, 1, 1, 5, 5, 10, 10, 15};
  CHECK(ends_of({"0", "1", "5", "10"}) == abridged);
  CHECK(ends_of({"<1", "1-4", "5-9", "10+"}) == abridged);
  CHECK(ends_of({"10-14", "5-9", "1-4", "0"}) == abridged);
  CHECK(ends_of({"0-1", "1-5", "5-10", "10-15"}) == abridged);
  CHECK(ends_of({"[0,1)", "[1, 5)", "(5,10]", "[10,Inf)"}) == abridged);
  CHECK(ends_of({"Under 1 year", "1 to 4 years", "5\u20139", "10 years and over"}) == abridged);
  CHECK(ends_of({"\u22640", "Age 1 - 4", "5_9", ">=10"},
                {.bins = {"age"}, .mass = "n", .domain = {{0, 15}}}) == abridged);
  CHECK(ends_of({"0-4", "5-9", "20-24"}) == ends{0, 5, 5, 10, 20, 25});
  CHECK(ends_of({"0-9.9", "10-19.9"}) == ends{0, 10, 10, 20});
  CHECK(ends_of({"<-10", "-10--5", "-5-0"}) == ends{-15, -10, -10, -5, -5, 0});
}

TEST_CASE("bins with two edges may be points, be empty, or leave gaps") {
  const auto data =
      read_text("lo,hi,n\n4,,1\n0,0,1\n0,0,1\n0,0.30000000000000004,0\n0.3,1,1e-300\n2,4,1\n",
                {.bins = {"lo", "hi"}, .mass = "n"});
  CHECK_THAT(mean_of(data.before), WithinAbs((0 + 0 + 3 + 5) / 4.0, 1e-15));
  CHECK_THAT(notes_of(data), mentions("from 1 to 2") && mentions("4 to 6"));
}

TEST_CASE("bad bins are refused with their lines") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0,1\n1,2\n0,3\n",
       "line 4: in \"standard input\", the bin at 0 is a duplicate of the one at standard input, "
       "line 2"},
      {"0-5,1\n3-8,1\n", "from 0 to 5 overlaps the bin from 3 to 8"},
      {"80+,1\n85,1\n", "80+ overlaps"},
      {"0,1\n1,.\n", "line 3, column \"n\": the mass is missing"},
      {"0,1\n1,-2\n", "line 3, column \"n\": \"-2\" is negative"},
      {"0,1\n1,NaN\n", "not a finite number"},
      {"0,0\n1,0\n", "the masses are all zero"},
      {"0,1e308\n1,1e308\n", "too large"},
      {"0,1\n04-Jan,1\n", "\"04-Jan\" is not a bin"},
      {"0,1\n1-11 months,1\n", "is not a bin"},
      {"0,1\n9-5,1\n", "is not a bin"},
      {"5,1\n", "give --domain"}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    CHECK_THROWS_WITH(read_text("age,n\n" + each.first, labeled_bins()), mentions(each.second));
  }
  CHECK_THROWS_WITH(read_text("lo,hi,n\n2,1,1\n", {.bins = {"lo", "hi"}, .mass = "n"}),
                    mentions("from 2 to 1"));
}

TEST_CASE("a row that one distribution lacks is pointed out") {
  input_options options = labeled_bins();
  options.unit = {"id"};
  const auto data = read_text("id,age,n\na,0,1\na,1,1\na,2,1\nb,0,1\nb,2,1\n", options);
  CHECK_THAT(notes_of(data), mentions("do not all have the same bins") && mentions("\"b\""));
}

TEST_CASE("mass outside a given domain is refused, and empty bins there are not") {
  const input_options bins{.bins = {"age"}, .mass = "n", .domain = {{0, 2}}};
  CHECK(mean_of(read_text("age,n\n0,1\n1,1\n2,0\n3,0\n", bins).before) == 1);
  CHECK_THROWS_WITH(read_text("age,n\n0,1\n3+,1\n1,0\n", bins),
                    mentions("line 3") && mentions("outside the given domain"));
  CHECK_THROWS_WITH(read_text("v\n1\n-1\n", {.values = "v", .domain = {{0, 2}}}),
                    mentions("line 3, column \"v\": -1 is outside"));
  CHECK_THROWS_WITH(
      read_text("p,v\n0,1\n1,3\n", {.values = "v", .levels = "p", .domain = {{0, 2}}}),
      mentions("3 is outside"));
}

TEST_CASE("samples may be weighted") {
  const auto data =
      read_text("v,w\n3,50%\n0,20%\n1,30%\n9,0\nNA,NA\n", {.values = "v", .mass = "w"});
  CHECK_THAT(mean_of(data.before), WithinAbs(1.8, 1e-15));
  CHECK_THROWS_WITH(read_text("v,w\n3,\n", {.values = "v", .mass = "w"}),
                    mentions("mass is missing"));
}

TEST_CASE("a quantile table is joined by straight lines") {
  const input_options options{.values = "v", .levels = "p"};
  CHECK(pieces_of(read_text("p,v\n100%,6\nmin,0\n0.25,2\n", options).before) ==
        std::vector<double>{0, 2, 0.25, 2, 6, 1});
  CHECK_THAT(notes_of(read_text("p,v\n0.25,2\n0.75,3\n", options)), mentions("do not reach"));
  CHECK_THROWS_WITH(read_text("p,v\n25,2\n75,3\n", options), mentions("as in 25%"));
  CHECK_THROWS_WITH(read_text("p,v\n0.5,2\nmedian,3\n", options), mentions("duplicate"));
  CHECK_THROWS_WITH(read_text("p,v\n0.1,2\n0.2,1\n", options),
                    mentions("line 3") && mentions("falls"));
  CHECK_THROWS_WITH(read_text("p,v\n0.1,\n", options), mentions("missing"));
}

TEST_CASE("a wide table is its long form") {
  const auto bins =
      read_text("id,age,n\na,0,1\na,5,2\na,10,3\n", {.unit = {"id"}, .bins = {"age"}, .mass = "n"});
  const input_options wide_bins{.unit = {"id"}, .wide = wide_columns::bins};
  for (const char* text : {"Title\nid,0-4,5-9,10+,total\na,1,2,3,6\n", "10,id,5,0\n3,a,2,1\n",
                           "iso3,id,age_0_4,age_5_9,age_10_plus\nx,a,1,2,3\n",
                           "id,age-0,age-5,age-10\na,1,2,3\n", "id,X0,X5,X10.\na,1,2,3\n"}) {
    CAPTURE(text);
    CHECK(same_data(read_text(text, wide_bins), bins));
  }
  CHECK_THAT(notes_of(read_text("id,0,5,total\na,1,2,3\n", wide_bins)), mentions("\"total\""));
  CHECK_THROWS_WITH(read_text("id,0-4,May-09,10-14\na,1,2,3\n", wide_bins),
                    mentions("column \"May-09\""));
  CHECK_THROWS_WITH(read_text("id,X0.4,X5.9\na,1,2\n", wide_bins), mentions("ambiguous"));
  CHECK_THROWS_WITH(read_text("id,0,5\na,1,\n", wide_bins),
                    mentions("line 2, column \"5\": the mass is missing"));
  CHECK_THROWS_WITH(read_text("id,0,5\na,1,2\na,3,4\n", wide_bins), mentions("duplicate"));
  CHECK_THROWS_WITH(read_text("id,age,n\na,1,2\n", wide_bins), mentions("--wide"));

  const auto levels = read_text("p,v\n0,1\n0.25,2\n0.5,4\n1,8\n", {.values = "v", .levels = "p"});
  for (const char* text :
       {"0,0.25,0.5,1\n1,2,4,8\n", "0%;25%;50%;100%\n1;2;4;8\n", "min,p25,p50,max\n1,2,4,8\n",
        "q0;q0,25;q0,5;q1\n1;2;4;8\n", "Min,Q1,Q2,Max\n1,2,4,8\n"}) {
    CAPTURE(text);
    CHECK(same_data(read_text(text, {.wide = wide_columns::levels}), levels));
  }
}

TEST_CASE("a constant death rate gives a life expectancy of its inverse") {
  std::string text = "age,m\n";
  for (int age = 20; age < 420; age += 2) text += std::to_string(age) + ",0.1\n";
  CHECK_THAT(mean_of(read_text(text, {.bins = {"age"}, .rates = "m"}).before), WithinAbs(30, 1e-9));
}

TEST_CASE("missing rates close a life table only where few are left") {
  const input_options options{.bins = {"age"}, .rates = "m"};
  // Over ten years a rate of 0.18 kills 1.8 / 1.9 of those alive.
  const auto data = read_text("age,m\n80,0.18\n90,0\n100,.\n110+,.\n", options);
  CHECK_THAT(mean_of(data.before), WithinAbs((18 * 85 + 95) / 19.0, 1e-12));
  CHECK_THAT(notes_of(data), mentions("1 life table"));
  CHECK(same_data(read_text("80,90,100,110+\n0.18,0,.,.\n", {.wide = wide_columns::rates}), data));

  CHECK_THROWS_WITH(read_text("age,m\n0,0.01\n1,.\n2,0.5\n", options),
                    mentions("line 3") && mentions("still alive"));
  CHECK_THROWS_WITH(read_text("age,m\n0,.\n1,.\n", options), mentions("100% of the cohort"));
  CHECK_THROWS_WITH(read_text("age,m\n0,7\n1,0.4\n", options), mentions("per person-year"));
  CHECK_THROWS_WITH(read_text("age,m\n0-4,0.1\n5-9,0.1\n20-24,0.1\n", options),
                    mentions("from 10 to 20"));
}

TEST_CASE("smoothed bins follow the monotone cubic") {
  const auto data =
      read_text("age,n\n0,1\n1,4\n2,5\n", {.bins = {"age"}, .mass = "n", .smooth = true});
  const monge::smooth_histogram<double> exact(std::vector{0, 1, 2, 3}, std::vector{1, 4, 5});
  for (int i = 0; i <= 300; ++i) {
    // A chord of width 1/16 is within max |F''| / (8 * 16^2) of the curve, and |F''| < 1.
    CHECK_THAT(cdf(std::get<1>(data.before.measures)[0], i / 100.0),
               WithinAbs(cdf(exact, i / 100.0), 1.0 / 2048));
  }
}

TEST_CASE("the mortality database's files give its life expectancies", "[.data]") {
  const auto read_file = [](const char* name, input_options options) {
    options.files = {(data_file("hmd-layout") / name).string()};
    options.pair = {"year", "1983", "2013"};
    options.bins = {"age"};
    return read_data_set(options);
  };
  // The published tables have 79.64 for Swedish women and 70.97 for American men.
  CHECK_THAT(mean_of(read_file("SWE.Mx_1x1.txt", {.rates = "female"}).before),
             WithinAbs(79.64, 0.02));
  CHECK_THAT(mean_of(read_file("SWE.fltper_1x1.txt", {.mass = "dx"}).before),
             WithinAbs(79.64, 0.02));
  CHECK_THAT(mean_of(read_file("USA.mltper_1x1.txt", {.rates = "mx"}).before),
             WithinAbs(70.97, 0.02));
  const auto belgium = read_file("BEL.Deaths_1x1.txt", {.mass = "total"});
  CHECK(belgium.units == std::vector<std::string>{"BEL"});
  CHECK(belgium.rows == 222);
}

TEST_CASE("an error names its line however far into a distribution, in any order of rows") {
  const bool interleaved = GENERATE(false, true);
  std::string text = "id,age,n\n";
  for (int row = 0; row < 6000; ++row) {
    const int unit = interleaved ? row % 2 : row / 3000;
    const int age = interleaved ? 2999 - row / 2 : row % 3000;
    text += std::to_string(unit) + "," + std::to_string(row == 5500 ? 1 : age) + ",1\n";
  }
  CHECK_THROWS_WITH(read_text(text, {.unit = {"id"}, .bins = {"age"}, .mass = "n"}),
                    mentions("line 5502") && mentions(interleaved ? "line 5998" : "line 3003"));
}

}  // namespace
}  // namespace program_test
