// From rows to histograms, life tables and quantile tables.
#include <monge/measure/life_table.hpp>
#include <monge/measure/smooth_histogram.hpp>

#include <cmath>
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
  const auto data = read_text("year,age,n\n1,108,1\n1,110+,1\n2,108,1\n2,110+,1\n", options);
  CHECK(mean_of(data.before) == 110);
  CHECK(mean_of(data.after) == 112);
  CHECK_THROWS_WITH(read_text("year,age,n\n1,110+,1\n2,110+,1\n", options),
                    mentions("no level is known"));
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

TEST_CASE("one grammar reads the labels of statistical offices") {
  using labels = std::vector<std::string>;
  for (const labels& ages :
       {labels{"<1", "1-4", "5+"}, labels{"Y_LT1", "Y1-4", "Y_GE5"}, labels{"Y0", "Y1T4", "Y_OPEN"},
        labels{"AGELT1", "AGE1-4", "AGE5PLUS"},
        labels{"0 to under 1", "1 to less than 5", "5 or more"},
        labels{"unter 1 Jahr", "1 bis unter 5 Jahre", "5 Jahre und mehr"},
        labels{"Moins de 1 an", "De 1 \u00e0 4 ans", "5 ans ou plus"},
        labels{"00", "01..04", "05-"}, labels{"0 and under", "1 through 4", "over 4"},
        labels{"no more than 0", "between 1 and 4", "at least 5"}}) {
    CAPTURE(ages);
    CHECK(ends_of(ages) == std::vector<double>{0, 1, 1, 5, 5, 9});
  }
  for (const labels& incomes :
       {labels{"Less than $10,000", "$10,000 to $24,999", "$25,000 and over"},
        labels{"Up to 9,999", "10,000 - 24,999", "25,000+"},
        labels{"< 10.000 \u20ac", "10.000 \u20ac \u2013 24.999 \u20ac", "\u2265 25.000 \u20ac"},
        labels{"0-9 999 kr", "10 000-24 999 kr", "25 000 kr or more"},
        labels{"under \u00a310k", "\u00a310-25k", "more than \u00a325k"},
        labels{"$0.00-$9,999.99", "$10,000.00-$24,999.99", "$25,000.00+"},
        labels{"(0,1e+04]", "(1e+04,2.5e+04]", "(2.5e+04,Inf]"}}) {
    CAPTURE(incomes);
    CHECK(ends_of(incomes) == std::vector<double>{0, 1e4, 1e4, 25e3, 25e3, 4e4});
  }
  CHECK(ends_of({"-19", "20-24"}) == std::vector<double>{0, 20, 20, 25});
  CHECK(ends_of({"-14", "15", "16"}) == std::vector<double>{0, 15, 15, 16, 16, 17});
  CHECK(ends_of({"$500K-$1M"}) == std::vector{5e5, 1e6});
  CHECK(ends_of({"280-290 K"}) == std::vector{280.0, 290.0});
  CHECK(ends_of({"-5", "5", "15"}) == std::vector<double>{-5, 5, 5, 15, 15, 25});
  CHECK(ends_of({"below -5 \u00b0C", "\u22125 to \u22121 \u00b0C", "0 to 4 \u00b0C"}) ==
        std::vector<double>{-10, -5, -5, 0, 0, 5});
}

TEST_CASE("totals and subtotals among bins are left out with a note") {
  const std::string bins = "age,n\n<1,1\n1-4,2\n5-9,4\n10-14,8\n15+,5\n";
  for (const char* rows : {"Total,\n", "All ages,20\n", "Insgesamt,20\n", ",20\n", "999,20\n",
                           "UNK,0\n", "0-4,3\n0-14,15\n", "<5,3\n5+,17\n10+,13\n"}) {
    CAPTURE(rows);
    const auto data = read_text(bins + rows, labeled_bins());
    CHECK(same_data(data, read_text(bins, labeled_bins())));
    CHECK_THAT(notes_of(data), mentions("of totals"));
  }
  for (const char* rows : {"Unknown,3\n", "999,3\n", "0-14,12\n"}) {
    CHECK_THROWS_WITH(read_text(bins + rows, labeled_bins()), mentions("line 7"));
  }
  input_options options = labeled_bins();
  options.missing = {"999", "Unknown"};
  CHECK(read_text(bins + "999,3\nUnknown,1\n", options).missing_values == 2);
}

TEST_CASE("an open bin that holds real mass is censored, at one level for all") {
  const auto known = [](const std::string& rows) {
    return read_text("age,a,b\n" + rows, {.bins = {"age"}, .mass = "a", .response_mass = "b"})
        .known_levels;
  };
  using levels = monge::interval<double>;
  CHECK(known("<1,1,1\n1-84,5,3\n85+,2,4\n") == levels{0, 0.5});
  CHECK(known("75,1,1\n80,1,1\n85,2,6\n") == levels{0, 0.25});
  CHECK(known("<20,1,2\n20-24,3,2\n") == levels{0.5, 1});
  CHECK(known("0-109,999,999\n110+,1,2\n") == levels{0, 1});
  CHECK(read_text("age,n\n0-84,1\n85+,1\n", labeled_bins()).known_levels == levels{0, 1});
  CHECK(known("0,3,3\n10,2,3\n20,1,2\n") == levels{0, 1});
}

/// Four pairs of 50 values from 80 to 120, on lines 2 to 201, and then `more`.
monge::program::data_set read_near_100(const std::string& more, input_options options = {}) {
  std::string text = "id,x,y\n";
  for (int i = 0; i < 200; ++i) {
    const std::string value = std::to_string(80 + i / 5.0);
    text.append(std::to_string(i % 4)).append(",").append(value).append(",").append(value) += '\n';
  }
  options.unit = {"id"};
  options.values = {"x"};
  options.response_values = {"y"};
  return read_text(text + more, options);
}

TEST_CASE("one far covariate is left out, and other far values are refused by their lines") {
  const auto data = read_near_100("1,999999,\n");
  CHECK(same_data(data, read_near_100("")));
  CHECK_THAT(notes_of(data), mentions("line 202") && mentions("999999"));
  for (const char* rows : {"1,,-9999\n", "1,999,\n2,999,\n"}) {
    CHECK_THROWS_WITH(read_near_100(rows),
                      mentions("line 202") && mentions("--missing") && mentions("--domain"));
  }
  CHECK(same_data(read_near_100("1,,-9999\n", {.missing = {"-9999"}}), data));
  CHECK(mean_of(read_near_100("1,,9999\n", {.domain = {{0, 1e4}}}).after, 1) > 200);
  CHECK_THROWS_WITH(read_near_100("1,,1e-30\n", {.logarithmic = true}), mentions("1e-30 is far"));
}

TEST_CASE("a top code is censoring, and so is a limit that was written as a word") {
  std::string top;
  std::string bottom;
  for (int i = 0; i < 50; ++i) {
    top += "1,,120\n";
    bottom += "1,Low,\n";
  }
  using levels = monge::interval<double>;
  CHECK(read_near_100("").known_levels == levels{0, 1});
  CHECK(read_near_100(top).known_levels == levels{0, 0.5});
  CHECK(read_near_100(top, {.domain = {{0, 120}}}).known_levels == levels{0, 1});
  CHECK(read_near_100(bottom, {.replace = {{"Low", "79"}}}).known_levels == levels{0.5, 1});
}

TEST_CASE("logarithms are taken of values, edges and domains") {
  const auto samples =
      read_text("v\n1\n100\n", {.values = {"v"}, .logarithmic = true, .domain = {{1, 1000}}});
  CHECK(samples.logarithmic);
  CHECK_THAT(mean_of(samples.before), WithinAbs(std::log(10), 1e-12));
  CHECK(samples.before.domain == monge::interval<double>{0, std::log(1000)});
  const auto bins =
      read_text("age,n\n0,1\n10,1\n100+,1\n", {.bins = {"age"}, .mass = "n", .logarithmic = true});
  CHECK_THAT(mean_of(bins.before), WithinAbs(std::log(1000) / 2, 1e-12));
  CHECK_THROWS_WITH(read_text("v\n1\n0\n", {.values = {"v"}, .logarithmic = true}),
                    mentions("line 3") && mentions("no logarithm"));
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
      {"0,1\n1,NaN\n", "the mass is missing"},
      {"0,1\n1,inf\n", "not a finite number"},
      {"hasta 19,1\n20-24,1\n", "the words of \"hasta 19\" are not known"},
      {"-1,1\n0-4,1\n", "may be a code"},
      {"0-4,1\n44325,1\n", "a spreadsheet made a date"},
      {"0,1\n2021-05-09,1\n", "is not a bin"},
      {"0,0\n1,0\n", "the masses are all zero"},
      {"0,1e308\n1,1e308\n", "too large"},
      {"0,1\n04-Jan,1\n", "\"04-Jan\" is not a bin"},
      {"<1 month,1\n1-4 years,1\n", "not in the units of the other labels"},
      {"500-999 g,1\n1-2 kg,1\n", "not in the units of the other labels"},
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
  CHECK_THROWS_WITH(read_text("v\n1\n-1\n", {.values = {"v"}, .domain = {{0, 2}}}),
                    mentions("line 3") && mentions("-1 is outside"));
  CHECK_THROWS_WITH(
      read_text("p,v\n0,1\n1,3\n", {.values = {"v"}, .levels = "p", .domain = {{0, 2}}}),
      mentions("3 is outside"));
}

TEST_CASE("samples may be weighted") {
  const auto data =
      read_text("v,w\n3,50%\n0,20%\n1,30%\n9,0\nNA,NA\n", {.values = {"v"}, .mass = "w"});
  CHECK_THAT(mean_of(data.before), WithinAbs(1.8, 1e-15));
  CHECK_THROWS_WITH(read_text("v,w\n3,\n", {.values = {"v"}, .mass = "w"}),
                    mentions("mass is missing"));
}

TEST_CASE("a quantile table is joined by straight lines") {
  const input_options options{.values = {"v"}, .levels = "p"};
  CHECK(pieces_of(read_text("p,v\n100%,6\nmin,0\n0.25,2\n", options).before) ==
        std::vector<double>{0, 2, 0.25, 2, 6, 1});
  CHECK_THAT(notes_of(read_text("p,v\n0.25,2\n0.75,3\n", options)), mentions("do not reach"));
  CHECK_THROWS_WITH(read_text("p,v\n25,2\n75,3\n", options), mentions("as in 25%"));
  CHECK_THROWS_WITH(read_text("p,v\n0.5,2\nmedian,3\n", options), mentions("duplicate"));
  CHECK_THROWS_WITH(read_text("p,v\n0.1,2\n0.2,1\n", options),
                    mentions("line 3") && mentions("falls"));
  CHECK(mean_of(read_text("p,v\n0,0.30000000000000004\n1,0.3\n", options).before) == 0.1 + 0.2);
  CHECK_THROWS_WITH(read_text("p,v\n0.1,\n", options), mentions("missing"));
}

TEST_CASE("a wide table is its long form") {
  const auto bins =
      read_text("id,age,n\na,0,1\na,5,2\na,10,3\n", {.unit = {"id"}, .bins = {"age"}, .mass = "n"});
  const input_options wide_bins{.unit = {"id"}, .wide = wide_columns::bins};
  for (const char* text :
       {"Title\nid,0-4,5-9,10+,total\na,1,2,3,6\n", "10,id,5,0\n3,a,2,1\n",
        "iso3,id,age_0_4,age_5_9,age_10_plus\nx,a,1,2,3\n", "id,age-0,age-5,age-10\na,1,2,3\n",
        "id,X0,X5,X10.\na,1,2,3\n", "id,age.0.4,age.5.9,age.10.14\na,1,2,3\n",
        "id,pop2020_0_4,pop2020_5_9,pop2020_10p\na,1,2,3\n",
        "id,Y_LT5,Y5-9,Y0-9,Y_GE10\na,1,2,3,3\n",
        ("id,Count!!Total:,Count!!Under 5 years,Margin of Error!!Under 5 years,Count!!5 to 9 years,"
         "Count!!10 years and over\na,6,1,9,2,3\n")}) {
    CAPTURE(text);
    CHECK(same_data(read_text(text, wide_bins), bins));
  }
  CHECK_THAT(notes_of(read_text("id,0,5,total\na,1,2,3\n", wide_bins)), mentions("\"total\""));
  CHECK_THROWS_WITH(read_text("id,0-4,May-09,10-14\na,1,2,3\n", wide_bins),
                    mentions("column \"May-09\""));
  CHECK_THROWS_WITH(read_text("id,X0.4,X15.19\na,1,2\n", wide_bins), mentions("ambiguous"));
  for (const std::string codes :
       {"V2,V3,V4", "T07e2,T07e3,T07e4", "P12003,P12004,P12005", "n1,n2,n3"}) {
    CHECK_THROWS_WITH(read_text("id," + codes + "\na,1,2,3\n", wide_bins),
                      mentions("look like codes"));
  }
  CHECK_THROWS_WITH(read_text("id,m0_4,m5_9,f0_4,f5_9\na,1,2,3,4\n", wide_bins),
                    mentions("second set"));
  CHECK(same_data(
      read_text("id,V2,V3,V4\na,1,2,3\n", {.replace = {{"V2", "0"}, {"V3", "5"}, {"V4", "10"}},
                                           .unit = {"id"},
                                           .wide = wide_columns::bins}),
      bins));
  CHECK_THROWS_WITH(read_text("id,0,5\na,1,\n", wide_bins),
                    mentions("line 2, column \"5\": the mass is missing"));
  CHECK_THROWS_WITH(read_text("id,0,5\na,1,2\na,3,4\n", wide_bins), mentions("duplicate"));
  CHECK_THROWS_WITH(read_text("id,age,n\na,1,2\n", wide_bins), mentions("--wide"));

  const auto levels = read_text("p,v\n0,1\n0.25,2\n0.5,4\n1,8\n", {.values = {"v"}, .levels = "p"});
  for (const char* text :
       {"0,0.25,0.5,1\n1,2,4,8\n", "0%;25%;50%;100%\n1;2;4;8\n", "min,p25,p50,max\n1,2,4,8\n",
        "q0;q0,25;q0,5;q1\n1;2;4;8\n", "Min,Q1,Q2,Max\n1,2,4,8\n"}) {
    CAPTURE(text);
    CHECK(same_data(read_text(text, {.wide = wide_columns::levels}), levels));
  }
}

TEST_CASE("death rates give the library's life table, or an error with its line") {
  input_options options{.bins = {"age"}, .rates = "m"};
  const auto data = read_text("age,m\n<1,0.004\n1-64,0.003\n65+,0.05\n", options);
  const auto law =
      monge::life_table(std::vector{0.0, 1.0, 65.0, HUGE_VAL}, std::vector{0.004, 0.003, 0.05});
  CHECK_THAT(mean_of(data.before), WithinAbs(mean(law), 1e-9));
  CHECK(data.known_levels == monge::interval<double>{0, 1});
  CHECK(
      same_data(read_text("0,1-64,65+\n0.004,0.003,0.05\n", {.wide = wide_columns::rates}), data));
  CHECK_THAT(notes_of(read_text("age,m\n80,0.4\n90,0\n100,.\n110+,.\n", options)),
             mentions("1 life table"));

  CHECK_THROWS_WITH(read_text("age,m\n0,0.01\n1,.\n2,0.5\n", options),
                    mentions("line 3") && mentions("still alive"));
  CHECK_THROWS_WITH(read_text("age,m\n0-14,0.001\n15-24,0.001\n", options),
                    mentions("stop at age 25"));
  CHECK_THROWS_WITH(read_text("age,m\n0-4,0.1\n5-9,0.1\n20-24,0.1\n", options),
                    mentions("from 10 to 20"));
  const std::string per_1000 = "age,m\n<1,4\n1-64,3\n65+,50\n";
  CHECK_THROWS_WITH(read_text(per_1000, options), mentions("line 3") && mentions("--rates-per"));
  options.rates_per = 1000;
  CHECK(same_data(read_text(per_1000, options), data));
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
