// The forms in which one table may be saved, and the numbers in it.
#include <monge/core/random.hpp>

#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include <string>
#include <utility>
#include <vector>

#include "input/text_source.hpp"
#include "limits.hpp"
#include "program/support.hpp"
#include "support/catch.hpp"

namespace program_test {
namespace {

using monge::program::decimal_mark;
using monge::program::input_options;

input_options sample_columns() {
  return {.unit = {"id"}, .pair = {"role", "x", "y"}, .values = {"value"}};
}

constexpr const char* clean_samples =
    "id,role,value\nSan José,x,1.5\nSan José,y,-2\nb,x,1234.5\nb,y,4\n";

std::string as_utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 255);
    bytes += static_cast<char>(big_endian ? unit & 255 : unit >> 8);
  }
  return bytes;
}

std::string gzipped(const std::string& text) {
  std::string packed;
  boost::iostreams::filtering_ostream stream;
  stream.push(boost::iostreams::gzip_compressor());
  stream.push(boost::iostreams::back_inserter(packed));
  stream << text;
  stream.reset();
  return packed;
}

/// The values of a table with one distribution, which has the `cells` in a column beside another.
std::vector<double> read_cells(const std::vector<std::string>& cells, char separator,
                               input_options options = {}) {
  std::string text = std::string("other") + separator + "value\n";
  for (const std::string& cell : cells) text += std::string("a") + separator + '"' + cell + "\"\n";
  options.values = {"value"};
  const auto values = std::get<0>(read_text(text, options).before.measures)[0].values();
  return {values.begin(), values.end()};
}

TEST_CASE("a table reads the same however it was saved") {
  const auto expected = read_text(clean_samples, sample_columns());
  REQUIRE(expected.units == std::vector<std::string>{"San José", "b"});
  REQUIRE(pieces_of(expected.before) == std::vector{1.5, 1.5, 1.0, 1234.5, 1234.5, 1.0});
  REQUIRE(pieces_of(expected.after) == std::vector{-2.0, -2.0, 1.0, 4.0, 4.0, 1.0});

  const std::u16string tabbed =
      u"\ufeffid\trole\tvalue\r\nSan José\tx\t1.5\r\nSan "
      u"José\ty\t-2\r\nb\tx\t1234.5\r\nb\ty\t4\r\n";
  const std::vector<std::string> forms{
      "id;role;value\nSan José;x;1,5\nSan José;y;-2\nb;x;1.234,5\nb;y;4\n",
      "id;role;value\nSan José;x;1.5\nSan José;y;-2\nb;x;1234.5\nb;y;4\n",
      "id\trole\tvalue\nSan José\tx\t1,5\nSan José\ty\t\u22122\nb\tx\t1\u00a0234,5\nb\ty\t4\n",
      "id|role|value\nSan José|x.|1.5\nSan José|y|-2\nb|x|1'234.5\nb|y|+4\n",
      ("value by id and role\n\n  id        role   value\n  San José  x        1.5\n"
       "  San José  y         -2\n  b         x     1234.5\n  b         y          4\nSource: "
       "us\n"),
      "id role value\n\"San José\" x 1.5\n\"San José\" y -2\nb x 1234.5\nb y 4",
      "\ufeffid,role,value\r\nSan José,x,1.5\rSan José,y,-2\nb,x,1234.5\r\nb,y,4",
      ("\"id\",\"role\",\"value\"\n\"San José\",\"x\",\"1.5\"\n\"San "
       "José\",\"y\",-2\n\"b\",\"x\",\"1,234.5\"\n\"b\",\"y\",4\n"),
      ("sep=,\nA \"title,,\n,,\n ID , Role ,VALUE ,\n,,(mg),\n\nSan José , X, 15e-1,\n"
       "San Jose\u0301,y,-2,see below\n,,,\nb,x,1234.5,\nb,y,\uff14,\nTotal,,1238,\n"),
      ("value,\"a\nnote\",role,id\n4,\"two\nlines, \"\"quoted\"\"\",y,b\n-2,5\" pipe,y,San José\n"
       "NA,,z,\n1234.5,,x,b\n1.5,,x,San José\n"),
      as_utf16(tabbed, false),
      as_utf16(tabbed, true)};
  for (const std::string& form : forms) {
    CAPTURE(form);
    CHECK(same_data(read_text(form, sample_columns()), expected));
    CHECK(same_data(read_text(gzipped(form), sample_columns()), expected));
  }
}

TEST_CASE("a block may end within a character, a line end or a quoted cell") {
  const auto expected = read_text(clean_samples, sample_columns());
  const std::u16string rows =
      u"San José,x,1.5,\"\U0001F600\r\nb\"\r\nSan José,y,-2,\r\nb,x,1234.5,\r\nb,y,4,\r\n";
  for (std::size_t shift = 0; shift < 60; ++shift) {
    const std::u16string blank(monge::program::text_source::block_bytes / 2 - 19 - shift, u'\n');
    std::u16string whole = u"\ufeffid,role,value,note\n";
    const std::string text = as_utf16(whole.append(blank).append(rows), false);
    CHECK(same_data(read_text(text, sample_columns()), expected));
  }
}

TEST_CASE("gzip data may come in several parts, but not cut short") {
  const std::string packed = gzipped(clean_samples);
  CHECK(read_text(packed + gzipped("c,x,1\nc,y,1\n"), sample_columns()).units.size() == 3);
  for (std::size_t size = 1; size < packed.size(); ++size) {
    CHECK_THROWS_WITH(read_text(packed.substr(0, size), sample_columns()), mentions("cut short"));
  }
}

TEST_CASE("other encodings are named, not guessed") {
  const std::string latin =
      "id,role,value\nSan Jos\xe9,x,1.5\nSan Jos\xe9,y,-2\nb,x,1234.5\nb,y,4\n";
  input_options options = sample_columns();
  CHECK_THROWS_WITH(read_text(latin, options), mentions("line 2") && mentions("--encoding"));
  CHECK_THROWS_WITH(read_text(as_utf16(u"id,role,value\nb,x,1\n", false), options),
                    mentions("--encoding utf-16le"));
  options.encoding = "windows-1252";
  CHECK(same_data(read_text(latin, options), read_text(clean_samples, sample_columns())));
  options.encoding = "ascii";
  CHECK_THROWS_WITH(read_text(latin, options), mentions("line 2"));
  options.encoding = "no such thing";
  CHECK_THROWS_WITH(read_text(latin, options), mentions("is not known"));
}

TEST_CASE("the order of rows does not change what is read") {
  std::vector<std::string> rows;
  rows.reserve(3000);
  for (int i = 0; i < 3000; ++i) {
    rows.push_back("u" + std::to_string(i % 150) + (i / 150 % 2 == 0 ? ";x;" : ";y;") +
                   std::to_string(i % 7) + (i > 2000 ? ".25;" : ";") + std::to_string(1 + i % 11) +
                   (i % 13 == 0 ? ";\"seen; twice\nby u1; 2\"\n" : ";\n"));
  }
  const auto read_rows = [&] {
    std::string text = "id;role;value;mass;comment\n";
    for (const std::string& row : rows) text += row;
    input_options options = sample_columns();
    options.mass = "mass";
    return read_text(text, options);
  };
  const auto expected = read_rows();
  CHECK(expected.rows == 3000);
  CHECK(expected.units[10] == "u10");
  monge::random_engine rng(1);
  for (std::size_t i = 1; i < rows.size(); ++i) std::swap(rows[i], rows[rng() % (i + 1)]);
  CHECK(same_data(read_rows(), expected));

  rows.emplace_back("u1;x;oops;1;\n");
  CHECK_THROWS_WITH(read_rows(), mentions("line 3233, column \"value\": \"oops\""));
}

TEST_CASE("the decimal mark follows from the numbers, and is asked for where it does not") {
  CHECK(read_cells({"1,234", "0,5"}, ',') == std::vector{0.5, 1.234});
  CHECK(read_cells({"1,234", "0.5"}, ';') == std::vector{0.5, 1234.0});
  CHECK(read_cells({"1.234", "1.234.567"}, '\t') == std::vector{1234.0, 1234567.0});
  CHECK(read_cells({"1.234", "987"}, ',') == std::vector{1.234, 987.0});
  CHECK(read_cells({"1,234", "2,500"}, ';') == std::vector{1.234, 2.5});
  CHECK(read_cells({"1e-300", "4.9e-324", "1e-999"}, ',') == std::vector{0.0, 4.9e-324, 1e-300});

  for (const auto& [cell, separator] : {std::pair{"1,083", ','},
                                        {"1.083", ';'},
                                        {"1,083", ';'},
                                        {"1.083", '\t'},
                                        {"1,083", '\t'}}) {
    CHECK_THROWS_WITH(read_cells({"987", cell}, separator),
                      mentions("line 3") && mentions("ambiguous"));
  }
  CHECK(read_cells({"1.083"}, ';', {.decimal = decimal_mark::comma}) == std::vector{1083.0});
  CHECK(read_cells({"1.083"}, ';', {.decimal = decimal_mark::point}) == std::vector{1.083});
  CHECK_THROWS_WITH(read_cells({"0,5", "0.5"}, ';'), mentions("\"0,5\" on line 2"));
  CHECK_THROWS_WITH(read_cells({"0,5"}, ';', {.decimal = decimal_mark::point}),
                    mentions("--decimal"));
  // 1,234 is outside the domain only while it is taken for thousands.
  CHECK(read_cells({"1,234", "0,5"}, '\t', {.domain = {{0, 2}}}) == std::vector{0.5, 1.234});
}

TEST_CASE("what is not quite a number is refused") {
  for (const char* cell : {"inf", "1e999", "12 kg", "<5", "1,23,456", "12 34", "1..2", "--1", "+-1",
                           "(5)", "5%", "0x10", "10\u00b2", "#DIV/0!", "-", "1e"}) {
    CAPTURE(cell);
    CHECK_THROWS_WITH(read_cells({"1", cell}, ','),
                      mentions("standard input, line 3, column \"value\""));
  }
}

TEST_CASE("missing sample values are skipped and counted") {
  const auto data =
      read_text("id,role,value\na,x,1\na,x,NaN\na,x,.\na,x,\na,x\na,y,n/a\na,y,3\na,z,what\n",
                sample_columns());
  CHECK(data.rows == 2);
  CHECK(data.missing_values == 5);
  CHECK_THAT(notes_of(data), mentions("5 missing values (first at standard input, line 3") &&
                                 mentions("1 row with other values in column \"role\": \"z\""));
}

TEST_CASE("a table that cannot be read is refused with the cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "no table"},
      {"id,role,value\n", "no rows below the header"},
      {"Title\nid,role,Wert\na,x,1\n",
       R"(line 2: there is no column "value". The columns are "id", "role", "Wert")"},
      {"id,role,value,value\n", "more than one column is named \"value\""},
      {"id,role,value\na,pre,1\na,post,2\n",
       R"(no row has "x" or "y" in column "role", which holds "post", "pre")"},
      {"id,role,value\na,x,1\na,y,NA\n", "line 2: none of the units has both sides"},
      {"id,role,value\na,x,1\na,,2\na,y,3\na,,4\n",
       "line 3, column \"role\": the cell is empty below a label"},
      {"id,role,value\na,x,1\n,x,2\n",
       "line 3, column \"id\": the name is missing; if cells were merged"},
      {"id,role,value,note\na,x,1,\"\na,x,2,\na,x,3,\"\na,y,1,\n",
       "line 2: a quotation mark here and one on line 4"},
      {"note,id,role,value\n\",a,x,1\n\",a,x,3\n,a,y,1\n",
       "line 2: a quotation mark here and one on line 3"},
      {"id,role,value\na,x,1\xa0"
       "000\n",
       "--encoding"},
      {"id,role,value\n,x,1\n", "line 2, column \"id\": the name is missing"},
      {"id,role,value\na,x,12,5\n", "line 2: the row has 4 cells"},
      {"id,role,value\na,x,1\na,y,1\nKorea, Rep.,x,1\n", "line 4: the row has 4 cells"},
      {"id,role,value\na,x,1\na,y,1\nx,1\n", "line 4: the row has 2 cells"},
      {"id role value\na x 1\na y 1\nSan José x 1\n", "line 4: the row has 4 cells"},
      {"id,role,value\n\"a,x,1\na,y,2\n", "line 2: a quotation mark is not closed"},
      {"id,role,value,note\na,x,1,\"one\na,x,2,\na,y,2,\"two\"\n",
       "line 2: a quotation mark is not closed"},
      {std::string("PK\3\4\0\0", 6), "save a spreadsheet as CSV"}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    CHECK_THROWS_WITH(read_text(each.first, sample_columns()), mentions(each.second));
  }
}

TEST_CASE("input past the limits is refused") {
  namespace limits = monge::program::limits;
  const std::string header = "id,role,value\n";
  CHECK_THROWS_WITH(read_text(header + std::string(limits::row_bytes + 1, '1'), sample_columns()),
                    mentions("line 2: longer than the limit"));
  CHECK_THROWS_WITH(read_text("a" + std::string(limits::columns, ','), sample_columns()),
                    mentions("limit of 100000 columns"));

  const scratch_folder folder;
  input_options options = sample_columns();
  options.files = {folder.write("sparse.csv", header)};
  std::filesystem::resize_file(options.files[0], limits::file_bytes + 1);
  CHECK_THROWS_WITH(read_data_set(options), mentions("larger than the limit"));
}

TEST_CASE("columns and values that differ only in case are told apart") {
  const std::string text = "sex,lx,Lx\na,1,2\nA,3,4\n";
  const auto data = read_text(text, {.pair = {"SEX", "a", "A"}, .values = {"Lx"}});
  CHECK(mean_of(data.before) == 2);
  CHECK(mean_of(data.after) == 4);
  CHECK_THROWS_WITH(read_text(text, {.values = {"LX"}}), mentions("more than one column"));
}

TEST_CASE("units may span columns, and carry a group and a weight") {
  const std::string text =
      "land,sex,year,w,v\nb,m,1983.0,2,1\nb,m,2013,2,2\na,f,1983,0.5,3\na,f,2013,0.5,4\nb,f,1983,1,"
      "5\nb,f,2013,1,6\n";
  input_options options{.unit = {"land", "sex"},
                        .pair = {"year", "1983", "2013"},
                        .group = "land",
                        .weight = "w",
                        .values = {"v"}};
  const auto data = read_text(text, options);
  CHECK(data.units == std::vector<std::string>{"a / f", "b / f", "b / m"});
  CHECK(data.groups == std::vector<monge::index_t>{0, 1, 1});
  CHECK(data.weights == std::vector{0.5, 1.0, 2.0});
  CHECK(data.after.name == "v (2013)");

  options.unit = {"land"};
  CHECK_THROWS_WITH(read_text(text, options),
                    mentions("line 6, column \"w\": \"b\" has weight 1 here, but 2"));
  options.select = {{"sex", "F"}};
  CHECK(mean_of(read_text(text, options).before, 1) == 5);
  options.select = {{"sex", "both"}};
  CHECK_THROWS_WITH(read_text(text, options), mentions("no row has \"both\" in column \"sex\""));
  CHECK_THROWS_WITH(read_text(text, {.unit = {"land"}, .group = "sex", .values = {"v"}}),
                    mentions("is in group \"f\" here"));
}

TEST_CASE("without a column of units, each file is one") {
  const scratch_folder folder;
  const std::string first = folder.write("in/SWE.Deaths_1x1.txt", "role value\nx 1\ny 2\n");
  folder.write("in/BEL.Deaths_1x1.TXT", "value;role\n3,5;x\n4;y\n");
  folder.write("in/notes.pdf", "not a table");
  input_options options{.files = {folder / "in"}, .pair = {"role", "x", "y"}, .values = {"value"}};
  const auto data = read_data_set(options);
  CHECK(data.units == std::vector<std::string>{"BEL", "SWE"});
  CHECK(mean_of(data.before, 0) == 3.5);
  CHECK(mean_of(data.after, 1) == 2);

  options.files = {first, folder.write("SWE.other.txt.gz", gzipped("role value\n\nx 1\n"))};
  CHECK_THAT(notes_of(read_data_set(options)), mentions("no response (\"y\"): \"SWE.other\""));
  options.files = {first, folder.write("empty.txt", "role value\nz 1\n")};
  CHECK_THROWS_WITH(read_data_set(options), mentions("empty.txt: no row has"));
  options.files = {first, folder / "in"};
  CHECK_THROWS_WITH(read_data_set(options), mentions("given twice"));
  options.files = {folder / "absent.csv"};
  CHECK_THROWS_WITH(read_data_set(options), mentions("absent.csv: No such file"));
}

TEST_CASE("the two sides may be two columns or two files") {
  const auto expected =
      read_text("id,role,value\na,x,1\na,x,2\na,y,5\nb,x,3\nb,y,6\nb,y,7\n", sample_columns());
  const auto columns = read_text("id,pre,post\na,1,5\na,2,\nb,3,6\nb,NA,7\nc,4,\n",
                                 {.unit = {"id"}, .values = {"pre"}, .response_values = {"post"}});
  CHECK(same_data(columns, expected));
  CHECK(columns.after.name == "post");
  CHECK_THAT(notes_of(columns), mentions("1 unit with no response (\"post\"): \"c\""));

  const scratch_folder folder;
  input_options options{.files = {folder.write("pre.csv", "id,v\na,1\na,2\nb,3\n")},
                        .response_files = {folder.write("post.csv", "v;id\n6;b\n5,0;a\n7;b\n")},
                        .unit = {"id"},
                        .values = {"v"}};
  CHECK(same_data(read_data_set(options), expected));
  CHECK(read_data_set(options).after.name == "v (post)");
  options.unit = {};
  CHECK(mean_of(read_data_set(options).after) == 6);

  const auto bins = read_text("id,age,m,f\na,0-4,1,0\na,5-9,1,1\nb,0-4,1,\nb,5-9,1,\n",
                              {.unit = {"id"}, .bins = {"age"}, .mass = "m", .response_mass = "f"});
  CHECK(bins.units == std::vector<std::string>{"a"});
  CHECK(mean_of(bins.before) == 5);
  CHECK(mean_of(bins.after) == 7.5);
}

TEST_CASE("a unit that lacks a side is left out, unless that looks like a slip") {
  const auto read_with = [](const std::string& rows) {
    return read_text(
        "id,role,value\nSt. Jérôme,before,1\nSt. Jérôme,after,1\n7,before,1\n7,after,1\n" + rows,
        {.unit = {"id"}, .pair = {"role", "before", "after"}, .values = {"value"}});
  };
  const auto data =
      read_with("p1,before,1\np2,after,1\np1,withdrawn,\nsite a,before,1\nsite b,after,1\n");
  CHECK(data.units.size() == 2);
  CHECK(data.rows == 4);
  CHECK_THAT(notes_of(data),
             mentions(R"(no response ("after"): "p1", "site a")") && mentions("\"p2\""));
  for (const char* rows : {"st jerome,after,1\n", "007,before,1\n",
                           "Sweden,before,1\nSwedne,after,1\n", "p-1,before,1\nP1,after,1\n"}) {
    CHECK_THROWS_WITH(read_with(rows), mentions("its name is nearly that of"));
  }
  CHECK_THROWS_WITH(read_with("p,before,1\np,aftr,1\n"), mentions("also holds \"aftr\""));
  CHECK_THROWS_WITH(
      read_with("1,before,1\n2,before,1\n3,before,1\n4,after,1\n5,after,1\n6,after,1\n"),
      mentions("only a minority"));
}

TEST_CASE("cells may be skipped, replaced or named as missing") {
  const auto data =
      read_text("kind;v\nEGV;Low\nEGV;99,5\nalert;1\nEGV;-999,0\nEGV;error\nEGV;High\n",
                {.missing = {"-999", "error"},
                 .replace = {{"Low", "39.5"}, {"High", "401"}},
                 .skip = {{"kind", "Alert"}},
                 .values = {"v"}});
  CHECK_THAT(mean_of(data.before), WithinAbs(180, 1e-12));
  CHECK(data.missing_values == 2);
  CHECK_THAT(notes_of(data), mentions("1 row with \"Alert\""));
}

TEST_CASE("a column that marks some rows is not one of merged cells") {
  input_options options{.select = {{"site", "A"}}, .values = {"v"}};
  CHECK(mean_of(read_text("site,v\n,9\nA,1\n,9\nA,3\n,9\n", options).before) == 2);
  const std::string merged = "site,v\nA,1\n,3\nB,9\n,9\n";
  CHECK_THROWS_WITH(read_text(merged, options), mentions("line 3") && mentions("merged"));
  options.skip = {{"site", ""}};
  CHECK(mean_of(read_text(merged, options).before) == 1);
}

TEST_CASE("totals and remarks among samples are left out with a note") {
  const auto data =
      read_text("day,v\n,(mm)\n1,1\nday,v\n2,3\nTotal,4\nSource: our gauge\n", {.values = {"v"}});
  CHECK(mean_of(data.before) == 2);
  CHECK_THAT(notes_of(data), mentions("4 rows of totals or remarks"));
  CHECK(read_text("sex,v\nTotal,1\nTotal,2\nTotal,3\n", {.values = {"v"}}).rows == 3);
  const input_options by_id{.unit = {"id"}, .values = {"v"}};
  CHECK(read_text("id,v\n,mm\na,1\n", by_id).rows == 1);
  CHECK(read_text("id,v\na,1\na Total,1\nGrand total,1\n", by_id).units ==
        std::vector<std::string>{"a"});
  CHECK(read_text("id,v\nTotal,1\n", by_id).units.size() == 1);
}

TEST_CASE("dates give units by year or month") {
  const std::string text = "day,v\n2020-01-31 23:00,1\n2020-02-01,2\n2021-01-05T10:00:00Z,4\n";
  using names = std::vector<std::string>;
  CHECK(read_text(text, {.unit = {"day:month"}, .values = {"v"}}).units ==
        names{"2020-01", "2020-02", "2021-01"});
  CHECK(mean_of(read_text(text, {.unit = {"day:year"}, .values = {"v"}}).before) == 1.5);
  const auto years = read_text(
      text, {.unit = {"day:month-of-year"}, .pair = {"day:year", "2020", "2021"}, .values = {"v"}});
  CHECK(mean_of(years.after) == 4);

  input_options options{.unit = {"day:month"}, .values = {"v"}};
  for (const std::string date : {"01/02/2024", "01-02-24", "2024-13-01"}) {
    CHECK_THROWS_WITH(read_text("day,v\n" + date + ",1\n", options), mentions("--date-format"));
  }
  options.date_format = "%d/%m/%Y";
  CHECK(read_text("day,v\n01/02/2024,1\n", options).units == names{"2024-02"});
}

TEST_CASE("the recorded command has every byte of the one that was run") {
  const scratch_folder folder;
  const std::string file = folder.write("a.csv", "x,y\n1,2\n2,3\n");
  run("fit " + file +
      " --values x --response-values y --degree 2 --learning-rate 9 --draws 8 --missing -9 " +
      "--label \"it's  far\" --response-label \"a\tb\" --out " + folder / "out");
  CHECK_THAT(folder.read("out/summary.json"),
             mentions(R"(--label 'it'\\''s  far' --response-label $'a\\x09b')"));
}

}  // namespace
}  // namespace program_test
