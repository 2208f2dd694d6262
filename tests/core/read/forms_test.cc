// Each way of saving a table gives what its clean twin gives, or an error that names the cause.
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "core/base/random.h"
#include "core/data/date.h"
#include "core/read/notation.h"
#include "tests/core/read/reading.h"

namespace nsnt {
namespace {

using std::to_string;
using Edits = std::vector<std::pair<absl::string_view, absl::string_view>>;

constexpr char kClean[] =
    "income,rate,city,opened,owner,y\n"
    "1234.5,0.07,Köln,2024-01-02,true,good\n"
    "-48250,0.125,New York,2023-12-31,false,bad\n"
    "1200300,0.5,Köln,2024-03-04,false,good\n"
    ",0.29,,,,bad\n"
    "7.25,1,New York,2024-02-29,true,good\n"
    "18,0.3,Köln,2024-11-05,true,bad\n";

std::string Edited(const Edits& edits, const std::string& text = kClean) {
  return absl::StrReplaceAll(text, edits);
}

std::string Utf16(const std::string& latin1) {
  std::string bytes = "\xff\xfe";
  for (const char byte : latin1) bytes += {byte, '\0'};
  return bytes;
}

struct Form {
  std::string name;
  std::string csv;
  std::string read;
};

std::vector<Form> LayoutForms() {
  const std::string clean = kClean;
  const std::string latin1 = Edited({{"ö", "\xf6"}});
  return {
      {"semicolons", Edited({{",", ";"}})},
      {"tabs", Edited({{",", "\t"}})},
      {"pipes", Edited({{",", "|"}})},
      {"another delimiter", Edited({{",", "~"}}), "delimiter: '~'"},
      {"byte-order mark", "\ufeff" + clean},
      {"CRLF", Edited({{"\n", "\r\n"}})},
      {"CR", Edited({{"\n", "\r"}})},
      {"no last line break", clean.substr(0, clean.size() - 1)},
      {"sep line", "\ufeffsep=;\r\n" + Edited({{",", ";"}})},
      {"blank rows", "\n" + Edited({{"bad\n", "bad\n\n  \n"}}) + ",,,,,\n"},
      {"empty columns", Edited({{"\n", ",,\n"}})},
      {"a delimiter after each row", Edited({{"d\n", "d,\n"}})},
      {"a delimiter after the header", Edited({{"y\n", "y,\n"}})},
      {"title", "Loans; 12\" of \"them\", 2024\n\n" + clean},
      {"padded title", "y,,,,,\nExported,2024-05-01,,,,\n,,,,,\n" + clean},
      {"group names", "Money,,Person,,,\n" + clean},
      {"index", "," + Edited({{"y\n", "y\n0,"},
                              {"good\n", "good\n1,"},
                              {"bad\n1", "bad\n2,1"},
                              {"bad\n7", "bad\n3,7"}})},
      {"quotes", "\"" + Edited({{",", "\",\""}, {"\n", "\"\n\""}}) + "\""},
      {"stray spaces", Edited({{",", " ,\u00a0"}, {"\n", " \n "}})},
      {"notes", Edited({{"\n7.25", "\n# later\n7.25"}}) + "\nSource: \"Loans\" desk, 2024\n"},
      {"totals", clean + "Total,2.335,,,,\n"},
      {"joined files", Edited({{"\n7.25", "\n\ufeffincome,rate,city,opened,owner,y\n7.25"}})},
      {"row names", Edited({{"\n1234", "\n1,1234"},
                            {"\n-", "\n2,-"},
                            {"\n1200", "\n3,1200"},
                            {"\n,", "\n4,,"},
                            {"\n7", "\n5,7"},
                            {"\n18", "\n6,18"}})},
      {"whitespace",
       Edited({{",0.29,,,,", "NA 0.29 \"\" NA NA "},
               {",", " \t "},
               {"New York", "\"New York\""},
               {"\n", " \n  "}}),
       "delimiter: 'whitespace'"},
      {"Windows-1252", latin1, "encoding: 'windows-1252'"},
      {"UTF-16", Utf16(latin1), "encoding: 'UTF-16'"},
  };
}

std::vector<Form> CellForms() {
  const std::string european = Edited({{",", ";"}, {".", ","}});
  const auto dates = [](absl::string_view a, absl::string_view b, absl::string_view c) {
    return Edited({{"2024-01-02", a}, {"2023-12-31", b}, {"2024-03-04", c}});
  };
  return {
      {"decimal commas", european},
      {"quoted decimal commas", Edited({{"1234.5", "\"1234,5\""},
                                        {"0.07", "\"0,07\""},
                                        {"0.125", "\"0,125\""},
                                        {"0.5", "\"0,5\""},
                                        {"0.29", "\"0,29\""},
                                        {"7.25", "\"7,250\""},
                                        {"0.3", "\"0,3\""}})},
      {"thousands commas", Edited({{"1234", "\"1,234"},
                                   {".5,0.07", ".5\",0.07"},
                                   {"-48250", "\"-48,250\""},
                                   {"1200300", "\"12,00,300\""}})},
      {"thousands points",
       Edited({{"1234", "1.234"}, {"48250", "48.250"}, {"1200300", "1.200.300"}}, european)},
      {"thousands spaces",
       Edited({{"1234", "1\u202f234"}, {"48250", "48 250"}, {"1200300", "1'200'300"}}, european)},
      {"currency",
       Edited({{"1234.5", "$1234.50"}, {"-48250", "\"($48,250.00)\""}, {"7.25", "$ 7.25"}})},
      {"currency after",
       Edited({{"1234,5", "1.234,50 €"}, {"-48250", "\u221248250\u00a0€"}}, european)},
      {"percent",
       Edited({{"0.07", "7%"}, {"0.125", "12.5 %"}, {"0.29", "29%"}, {",1,", ",100%,"}})},
      {"exponents and signs",
       Edited({{"1234.5", "1.2345E+03"}, {"-48250", "48250-"}, {"\n18", "\n+18.0"}})},
      {"missing words", Edited({{",0.29,,,,", "NA,0.29,N/A,NaN,null,"}})},
      {"more missing words", Edited({{",0.29,,,,", "?,0.29,#N/A,nan,NULL,"}})},
      {"own missing list", Edited({{",0.29,,,,", "-99.0,0.29,none,-,-99,"}}),
       "missing_values: ['-99', 'none', '-']"},
      {"booleans", Edited({{"02,true", "02,TRUE"}, {"04,false", "04,no"}})},
      {"booleans as digits", Edited({{"02,true", "02,1"}})},
      {"case of labels", Edited({{"0.5,Köln", "0.5,KÖLN"}, {"02,true,good", "02,true,Good"}})},
      {"decomposed accents", Edited({{"0.5,Köln", "0.5,Ko\u0308ln"}})},
      {"line break in a label", Edited({{"1,New York", "1,\"new\r\nYork\""}})},
      {"day first", dates("02/01/2024", "31/12/2023", "4.3.2024")},
      {"month first", dates("1/2/2024", "12/31/23", "3/4/2024")},
      {"stated order", dates("1/2/2024", "2023/12/31", "3/4/2024"),
       "date_order: DATE_ORDER_MONTH_FIRST"},
      {"month names", dates("2 Jan 2024", "\"December 31, 2023\"", "04-MAR-24")},
      {"SAS dates", dates("02JAN2024", "31dec2023:00:00:00", "04MAR24")},
      {"midnight", dates("2024-01-02 00:00:00", "2023-12-31T01:00+01:00", "2024-03-04 12:00 AM")},
  };
}

// A schema stores the missing codes that it was read with, which the clean twin has no need of.
Dataset WithoutCodes(Dataset data) {
  for (Feature& feature : data.schema.features) feature.missing_codes.clear();
  data.schema.target_missing_codes.clear();
  return data;
}

void ExpectSameAsClean(const std::vector<Form>& forms) {
  const Dataset clean = ReadTraining(kClean)->data;
  for (const Form& form : forms) {
    for (const size_t piece_bytes : {1, 7, 1000}) {
      SCOPED_TRACE(form.name + " in pieces of " + to_string(piece_bytes));
      const Flags flags{.read = form.read, .piece_bytes = piece_bytes};
      const auto trained = ReadTraining(form.csv, flags);
      EXPECT_EQ(trained.ok() ? Dump(WithoutCodes(trained->data)) : trained.status().ToString(),
                Dump(clean));
      const auto batch = ReadBatch(clean.schema, form.csv, flags);
      EXPECT_EQ(batch.ok() ? Dump(batch->table) : batch.status().ToString(), Dump(clean.table));
    }
  }
}

TEST(Forms, TheCleanTwinIsReadAsWritten) {
  const Dataset data = ReadTraining(kClean)->data;
  EXPECT_EQ(Dump(data.table),
            "1234.5 -48250 1200300 _ 7.25 18\n0.07 0.125 0.5 0.29 1 0.3\n0 1 0 _ 1 0\n"
            "19724 19722 19786 _ 19782 20032\n1 0 0 _ 1 1\n");
  EXPECT_EQ(data.schema.features[3].type, FeatureType::kDate);
  EXPECT_THAT(data.schema.classes, testing::ElementsAre("bad", "good"));
  EXPECT_THAT(data.target, testing::ElementsAre(1, 0, 1, 0, 1, 0));
}

TEST(Forms, LayoutChangesNothing) { ExpectSameAsClean(LayoutForms()); }

TEST(Forms, SpellingOfCellsChangesNothing) { ExpectSameAsClean(CellForms()); }

TEST(Forms, OtherNamesAndWordsGiveTheSameCells) {
  const Dataset clean = ReadTraining(kClean)->data;
  const std::string csv =
      Edited({{"income", " INCOME"}, {",y\n", ",Y\n"}, {"true", "Yes"}, {"false", "No"}});
  EXPECT_EQ(Dump(ReadTraining(csv)->data.table), Dump(clean.table));
  EXPECT_EQ(Dump(ReadBatch(clean.schema, csv)->table), Dump(clean.table));
}

TEST(Forms, WithoutAHeaderTheFirstLineIsData) {
  const std::string csv = Edited({{"income,rate,city,opened,owner,y\n", ""}});
  const Flags flags{.read = "no_header: true", .train = "target: 'column6'"};
  const Dataset data = ReadTraining(csv, flags)->data;
  EXPECT_EQ(Dump(data.table), Dump(ReadTraining(kClean)->data.table));
  EXPECT_EQ(Dump(ReadBatch(data.schema, csv, flags)->table), Dump(data.table));
  ExpectError(ReadTraining(csv).status(), {"read.no_header"});
}

TEST(Forms, TwoDifferentColumnsOfOneNameAreRefused) {
  const std::string twice = "a,a,y\n1,2,u\n3,4,v\n";
  const Schema schema = ReadTraining("a,y\n1,u\n3,v\n")->data.schema;
  ExpectError(ReadTraining(twice).status(), {"\"a\" appears twice"});
  ExpectError(ReadBatch(schema, twice).status(), {"\"a\" appears twice"});
}

TEST(Forms, WhatCannotBeReadNamesItsPlaceAndRemedy) {
  const Schema schema = ReadTraining(kClean)->data.schema;
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {Edited({{"7.25", "12k"}}), {"line 6, column \"income\": \"12k\" is not a number"}},
      {Edited({{"7.25", "-inf"}}), {"line 6", "not a finite number"}},
      {Edited({{"7.25", "\"7,25\""}}), {"line 6", "read.decimal"}},
      {Edited({{"7.25", "7,25"}}), {"line 6 has 7 cells"}},
      {Edited({{"7.25", "7,25"}, {"29,true,good", "29,true,"}}), {"line 6 has 7 cells"}},
      {Edited({{"1234.5", "EUR"}}), {"line 2", "holds units"}},
      {Edited({{"7.25,", ""}}), {"line 6 has 5 cells"}},
      {Edited({{"2024-02-29", "2023-02-29"}}), {"line 6, column \"opened\"", "not a date"}},
      {Edited({{"2024-02-29", "45351"}}), {"line 6, column \"opened\"", "not a date"}},
      {Edited({{"2024-01-02", "01/02/2024"}}), {"line 2, column \"opened\"", "read.date_order"}},
      {Edited({{"2023-12-31", "31/12/2023"}, {"2024-02-29", "2/29/2024"}}),
       {"line 6", "read.date_order"}},
      {Edited({{"ö", "\xf6"}}), {"line 2", "UTF-8", "read.encoding"}},
      {Utf16(kClean), {"line 1", "UTF-8", "read.encoding"}},
      {Edited({{"1,New York", "1,\"New York"}}), {"line 6, column 3", "never closed"}},
      {Edited({{"0.07,", "0.07,\""}, {"0.5,Köln", "0.5,\"Köln\""}}), {"line 2, column 3", "quote"}},
      {Edited({{"0.07,", "0.07,\""}, {"0.5,Köln", "0.5,\" \""}}), {"line 2, column 3", "quote"}},
      {Edited({{",", "~"}}), {"read.delimiter"}},
      {Edited({{"0.5,Köln", "0.5,\"a\r\nb\nc\""}, {"bad\n", "bad\r\n\r\n"}, {"7.25", "x"}}),
       {"line 10,"}},
      {"\ufeff\n\n", {"empty"}},
  };
  for (const auto& [csv, parts] : cases) {
    for (const size_t piece_bytes : {1, 1000}) {
      ExpectError(ReadTraining(csv, {.piece_bytes = piece_bytes}).status(), parts);
      ExpectError(ReadBatch(schema, csv, {.piece_bytes = piece_bytes}).status(), parts);
    }
  }
}

TEST(Forms, AMarkThatCouldMeanEitherIsAskedAbout) {
  const std::string csv = "a;b;y\n1.250;1;u\n2.500;2;v\n";
  ExpectError(ReadTraining(csv).status(), {"line 2, column \"a\"", "read.decimal"});
  const Dataset data = ReadTraining(csv, {.read = "decimal: ','"})->data;
  EXPECT_EQ(Dump(data.table), "1250 2500\n1 2\n");
  ExpectError(ReadBatch(data.schema, csv).status(), {"line 2, column \"a\"", "read.decimal"});
  EXPECT_EQ(Dump(ReadBatch(data.schema, csv, {.read = "decimal: '.'"})->table), "1.25 2.5\n1 2\n");

  const std::string settled = csv + "3;0,5;u\n";
  EXPECT_EQ(Dump(ReadTraining(settled)->data.table), "1250 2500 3\n1 2 0.5\n");
  EXPECT_EQ(Dump(ReadBatch(data.schema, settled, {.piece_bytes = 3})->table),
            "1250 2500 3\n1 2 0.5\n");
}

TEST(Forms, BadOptionsNameTheirFlag) {
  ExpectError(ReadTraining(kClean, {.read = "delimiter: ';;'"}).status(), {"read.delimiter"});
  ExpectError(ReadTraining(kClean, {.read = "decimal: 'x'"}).status(), {"read.decimal"});
  ExpectError(ReadTraining(kClean, {.read = "encoding: 'martian'"}).status(), {"read.encoding"});
  ExpectError(ReadTraining(kClean, {.read = "encoding: 'ASCII'"}).status(),
              {"line 2", "read.encoding"});
}

TEST(Forms, InputPastALimitIsRefusedBeforeItsEnd) {
  const auto expect_refused = [](const std::string& start, const std::string& repeated,
                                 const std::string& message, const TableLimits& limits) {
    v1::TrainOptions options;
    options.set_target("y");
    TrainingReader reader(options, {}, limits);
    absl::Status status = reader.Add(CsvTable(start));
    for (int i = 0; i < 5'000 && status.ok(); ++i) {
      status = reader.Add(
          CsvTable(absl::StrReplaceAll(repeated, {{"#", to_string(i % 300 * (i % 2))}})));
    }
    ExpectError(status, {message}, absl::StatusCode::kResourceExhausted);
  };
  expect_refused("", "xxxx", "line 1 is longer", {.max_line_bytes = 1000});
  expect_refused("a,y\n1,\"", "2,3\n", "line 2 is longer", {.max_line_bytes = 1000});
  expect_refused("y", ",c#", "limit of 50 columns", {.max_columns = 50, .max_line_bytes = 1000});
  expect_refused("a,y\n", "1,2\n", "limit of 100 rows", {.max_rows = 100});
  expect_refused("a,y\n", "1,2\n", "limit of 100 cells", {.max_cells = 100});
  expect_refused("a,y\n", "c#,2\n", "limit of 30 different labels", {.max_categories = 30});
}

TEST(Notation, TextThatOnlyResemblesANumberIsNotOne) {
  for (const char* text : {"1,23,4", "1 2", "12 34", "--1", "(5", "5)", "-(5)", "$5%", "1e", "0x10",
                           "1e999", "1-2", "12:30", "1.2.3", "5+", "1,234 567.5", "."}) {
    EXPECT_FALSE(ReadNumber(text).Any()) << text;
  }
  for (const char* text :
       {"1.2.10", "2024-13-01", "2024-01-01 25:00", "1/2", "1 2 2024", "2024-01-01x", "1/2-2024",
        "May", "Jan 21", "2024-1", "4711-03", "2024Q5", "12 2024"}) {
    EXPECT_FALSE(ReadDate(text).Any()) << text;
  }
}

TEST(Notation, APrintedDateParsesBackToTheStoredValue) {
  EXPECT_EQ(FormatDate(19753), "2024-01-31");
  EXPECT_EQ(FormatDate(-0.25), "1969-12-31T18:00:00");
  EXPECT_EQ(FormatDate(1e300), "1e+300");
  Random random(1);
  for (int i = 0; i < 2'000; ++i) {
    const double days = std::round((random.Uniform() - 0.3) * 1e13) / 1e8;
    ASSERT_EQ(ParseDate(FormatDate(days), DateOrder::kDayFirst), days) << FormatDate(days);
  }
}

}  // namespace
}  // namespace nsnt
