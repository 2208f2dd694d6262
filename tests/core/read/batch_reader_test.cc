#include "tests/core/read/reading.h"

namespace nsnt {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Schema Loans() {
  return {.features = {{.name = "age", .min = 18, .max = 90, .typical = 40},
                       {.name = "zip",
                        .type = FeatureType::kCategorical,
                        .categories = {"75", "01234"}},
                       {.name = "opened", .type = FeatureType::kDate}},
          .target = "y",
          .classes = {"yes", "no"}};
}

std::vector<int64_t> Rows(const std::vector<v1::RowNote>& notes) {
  std::vector<int64_t> rows;
  rows.reserve(notes.size());
  for (const v1::RowNote& note : notes) rows.push_back(note.row());
  return rows;
}

TEST(BatchReader, ColumnsBindByNameAndTheSchemaDecidesTypes) {
  for (const v1::Table& table :
       {CsvTable("opened,extra,ZIP,age\n1970-01-03,12:30,75.0,30\n,,01234,\n"),
        JsonRows(R"([{"opened":"1970-01-03","zip":75,"age":30,"extra":[1]},
                     {"opened":null,"Zip":"01234","age":null}])"),
        TableOf(
            R"(columns {name: "zip" texts: ["75", "01234"]} columns {name: "age" numbers: [30, nan]}
                   columns {name: "opened" numbers: [2, nan]})")}) {
    const Batch batch = *ReadBatch(Loans(), table);
    EXPECT_EQ(Dump(batch.table), "30 _\n0 1\n2 _\n");
    EXPECT_TRUE(batch.warnings.empty());
  }
}

TEST(BatchReader, ARowFaresTheSameWhateverOrderTheLastOneHad) {
  const Schema schema{.features = {{.name = "a", .max = 9}, {.name = "b", .max = 9}}};
  const auto read = [&](std::string_view names, const char* options) {
    v1::Table table;
    for (const char name : names) {
      v1::Column& column = *table.add_columns();
      column.set_name(std::string(1, name));
      column.add_numbers(name - 'a');
    }
    return ReadBatch(schema, table, {.rows = options});
  };
  for (const char* names : {"ba", "ba", "ab", "bac", "ba"})
    EXPECT_EQ(Dump(read(names, "")->table), "0\n1\n") << names;
  for (const char* names : {"cba", "cba", "bca", "abc"}) {
    const Batch batch = *read(names, "keep: 'c'");
    EXPECT_EQ(Dump(batch.table) + batch.kept[0].texts(0), "0\n1\n2") << names;
  }
  ExpectError(read("ab ", "keep: ''").status(), {"no column"});
  ExpectError(read("bba", "keep: 'b'").status(), {"appears twice"});
}

TEST(BatchReader, AnAbsentColumnIsNotAMissingValue) {
  ExpectError(ReadBatch(Loans(), "age,opened\n1,\n").status(), {"no column \"zip\""});
  ExpectError(ReadBatch(Loans(), "age,zip,opened\n", {.rows = "keep: 'id'"}).status(),
              {"no column \"id\""});
  const v1::Table rows = JsonRows(R"([{"age":1,"zip":75,"opened":null}, {"age":1,"zip":75}])");
  ExpectError(ReadBatch(Loans(), rows).status(), {"row 2", "no column \"opened\""});
  EXPECT_THAT(Rows(ReadBatch(Loans(), rows, {.rows = "skip_bad_rows: true"})->errors),
              ElementsAre(1));
  ExpectError(ReadBatch({.features = {{.name = "x"}, {.name = "X"}}}, "x,b\n1,2\n").status(),
              {"both"});
}

TEST(BatchReader, AnUnseenCategoryWarnsOrInStrictModeFails) {
  const std::string csv = "age,zip,opened\n1,75,\n2,1234,\n";
  const Batch batch = *ReadBatch(Loans(), csv);
  EXPECT_EQ(batch.table.columns[1][1], kUnseenCategory);
  ASSERT_THAT(Rows(batch.warnings), ElementsAre(1));
  EXPECT_EQ(batch.warnings[0].column(), "zip");
  ExpectError(ReadBatch(Loans(), csv, {.rows = "strict: true"}).status(),
              {"line 3, column \"zip\""});
}

TEST(BatchReader, APercentageWhereTrainingHadPointsIsABadRow) {
  const std::string csv = "age,zip,opened\n35%,75,\n";
  ExpectError(ReadBatch(Loans(), csv).status(), {"\"35%\" is 0.35", "allow_out_of_range"});
  EXPECT_EQ(ReadBatch(Loans(), csv, {.rows = "allow_out_of_range: true"})->table.columns[0][0],
            0.35);
}

TEST(BatchReader, SkippedRowsKeepTheirPlaceWhereverTheStreamIsCut) {
  const std::string csv =
      "id,age,zip,opened\na,1,75,\nb,old,new,never\nc,3\nd,4,new,\ne,5,75,1/2/2024\n";
  for (size_t piece_bytes = 1; piece_bytes <= csv.size(); ++piece_bytes) {
    const Batch batch = *ReadBatch(
        Loans(), csv, {.rows = "skip_bad_rows: true keep: 'id'", .piece_bytes = piece_bytes});
    EXPECT_EQ(Dump(batch.table), "1 _ _ 4 _\n0 _ _ -1 _\n_ _ _ _ _\n");
    EXPECT_THAT(Rows(batch.errors), ElementsAre(1, 2, 4));
    EXPECT_THAT(Rows(batch.warnings), ElementsAre(3));
    EXPECT_THAT(batch.kept[0].texts(), ElementsAre("a", "b", "c", "d", "e"));
  }
}

TEST(BatchReader, PackedColumnsFailAtTheirFirstBadRow) {
  const v1::Table table = TableOf(
      R"(columns {name: "age" numbers: [1, 2, inf]} columns {name: "zip" numbers: [75, 75, 75]}
                                     columns {name: "opened" texts: ["13/1/2024", "1/2/2024", ""]})");
  ExpectError(ReadBatch(Loans(), table).status(), {"row 2, column \"opened\"", "read.date_order"});
  EXPECT_THAT(Rows(ReadBatch(Loans(), table, {.rows = "skip_bad_rows: true"})->errors),
              ElementsAre(1, 2));
}

TEST(BatchReader, AStreamIsAnsweredAtOnceAndNeverHeldForLong) {
  const Schema schema = Loans();
  BatchReader reader(schema, {}, {}, {});
  EXPECT_EQ(reader.Read(CsvTable("age,zip,opened\n1.234,75,\n2,7"), false)->table.RowCount(), 1);
  EXPECT_EQ(reader.Read(CsvTable("5,1/2/2024\n"), false)->table.RowCount(), 0);
  ExpectError(reader.Read(CsvTable(Lines("", 10'001, [](int) { return "1,75,"; })), false).status(),
              {"line 3", "read.date_order"});
}

TEST(BatchReader, ABlankRowBetweenOthersIsABadRow) {
  const std::string csv = "age,zip,opened\n1,75,\n,,\n,,\nNA,,\n,,\n";
  ExpectError(ReadBatch(Loans(), csv).status(), {"line 3 is blank", "skip_bad_rows"});
  const Batch batch = *ReadBatch(Loans(), csv, {.rows = "skip_bad_rows: true"});
  EXPECT_EQ(batch.table.RowCount(), 4);
  EXPECT_THAT(Rows(batch.errors), ElementsAre(1, 2));
  EXPECT_EQ(ReadTraining("a,y\n1,u\n,\n2,v\n")->rows_without_target, 0);
}

TEST(BatchReader, BareDelimitersAreARowWhereEveryFeatureHadGaps) {
  const Schema schema{
      .features = {{.name = "a", .missing_rows = 3}, {.name = "b", .missing_rows = 1}}};
  const Batch batch = *ReadBatch(schema, "a,b\n1,2\n,\n\n3,4\n,\n");
  EXPECT_EQ(Dump(batch.table), "1 _ 3 _\n2 _ 4 _\n");
  EXPECT_TRUE(batch.warnings.empty());
}

TEST(BatchReader, AQuotedEmptyCellIsARowOfAOneColumnTable) {
  const Schema schema{.features = {{.name = "x"}}};
  EXPECT_EQ(Dump(ReadBatch(schema, "x\n1\n\"\"\n2\n\n")->table), "1 _ 2\n");
  ExpectError(ReadBatch(schema, "x\n1,5\n2,5\n").status(), {"line 2 has 2 cells"});
}

TEST(BatchReader, AnEmptyLineIsARowOnlyInATableOfOneColumn) {
  ExpectError(ReadBatch({.features = {{.name = "x"}}}, "x\r\n1\r\n\r\n2\r\n").status(),
              {"line 3 is blank"});
  EXPECT_TRUE(ReadBatch(Loans(), "age,zip,opened\n1,75,\n\n2,75,\n")->warnings.empty());
}

TEST(BatchReader, ADecimalCommaInAFileOfCommasWarnsOnce) {
  const std::string csv = "age,zip,opened\n\"1,234\",75,\n\"2,5\",75,\n\"3,5\",75,\n";
  const Batch batch = *ReadBatch(Loans(), csv);
  EXPECT_THAT(batch.table.columns[0], ElementsAre(1.234, 2.5, 3.5));
  ASSERT_THAT(Rows(batch.warnings), ElementsAre(1));
  EXPECT_THAT(batch.warnings[0].message(), HasSubstr("read.decimal"));
  EXPECT_TRUE(ReadBatch(Loans(), csv, {.read = "decimal: ','"})->warnings.empty());
  EXPECT_TRUE(ReadBatch(Loans(), "age;zip;opened\n2,5;75;\n")->warnings.empty());
}

TEST(LabelledReader, KeepsRowsWithATargetFromTheTwoArms) {
  const Schema schema{.features = {{.name = "a"}},
                      .target = "y",
                      .treatment = "t",
                      .control_arm = "none",
                      .treated_arm = "mail"};
  LabelledReader reader(schema, {}, {});
  ASSERT_TRUE(reader.Add(CsvTable("y,t,a\n5,mail,1\n6,call,2\n,none,3\n8,none,4")).ok());
  const Dataset data = reader.Finish()->data;
  EXPECT_EQ(Dump(data.table), "1 4\n");
  EXPECT_THAT(data.target, ElementsAre(5, 8));
  EXPECT_THAT(data.treated, ElementsAre(1, 0));
  ExpectError(LabelledReader(schema, {}, {}).Finish().status(), {"no rows"});
}

}  // namespace
}  // namespace nsnt
