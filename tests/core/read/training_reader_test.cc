#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "absl/strings/str_split.h"
#include "core/data/schema_proto.h"
#include "tests/core/read/reading.h"

namespace nsnt {
namespace {

using std::to_string;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> Names(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.features.size());
  for (const Feature& feature : schema.features) names.push_back(feature.name);
  return names;
}

TEST(TrainingReader, TheThreeFormsGiveOneTable) {
  const std::string expected = Dump(ReadTraining("a,b,y\n1.5,true,u\n,false,v\n3,,u\n")->data);
  EXPECT_EQ(Dump(ReadTraining(JsonRows(R"([{"y":"u","b":true,"a":1.5}, {"a":null,"b":false,"y":"v"},
                                           {"a":"3","b":null,"y":"u"}])"))
                     ->data),
            expected);
  EXPECT_EQ(Dump(ReadTraining(TableOf(R"(columns {name: "a" numbers: [1.5, nan, 3]}
                                         columns {name: "b" texts: ["true", "false", ""]}
                                         columns {name: "y" texts: ["u", "v", "u"]})"))
                     ->data),
            expected);
}

TEST(TrainingReader, MalformedMessagesAreRefused) {
  const auto packed = [](const std::string& a) {
    return ReadTraining(TableOf("columns {name: 'y' texts: ['u', 'v']} " + a)).status();
  };
  ExpectError(packed("columns {name: 'a' numbers: [1]}"), {"\"a\" has 1 rows"});
  ExpectError(packed("columns {name: 'a' numbers: [1] texts: ['x']}"), {"both"});
  ExpectError(packed("columns {name: 'a' numbers: [1, inf]}"), {"row 2, column \"a\"", "finite"});
  ExpectError(packed("columns {name: 'y' numbers: [1, 2]}"), {"appears twice"});
  ExpectError(packed("csv: 'a'"), {"one form"});
  ExpectError(packed(""), {"no column to learn from"});
  ExpectError(ReadTraining(v1::Table()).status(), {"empty"});
  ExpectError(ReadTraining(JsonRows(R"([{"a":1,"y":1}, {"y":2}])")).status(),
              {"row 2", "no column \"a\""});
  ExpectError(ReadTraining(JsonRows(R"([{"y":1}, {"a":1,"y":2}])")).status(), {"row 2", "\"a\""});
  ExpectError(ReadTraining(JsonRows(R"([{"a":[1],"y":1}])")).status(),
              {"row 1, column \"a\"", "list"});
}

TEST(TrainingReader, TheTargetDecidesTheTask) {
  const auto classes = [](const std::string& rows, const std::string& train = "") {
    return ReadTraining("a,y\n" + rows, {.train = train})->data.schema.classes;
  };
  EXPECT_THAT(classes("1,b\n2,c\n3,a\n"), ElementsAre("a", "b", "c"));
  EXPECT_THAT(classes("1,10\n2,2.0\n3,2\n"), ElementsAre("2", "10"));
  EXPECT_THAT(classes("1,1\n2,2\n3,2.5\n"), IsEmpty());
  EXPECT_THAT(classes("1,10\n2,9.0\n3,1\n", "task: TASK_CLASSIFICATION"),
              ElementsAre("1", "9", "10"));
  EXPECT_THAT(classes("1,yes\n2,no\n", "task: TASK_REGRESSION"), IsEmpty());
  const auto counting = [](int values) {
    return ReadTraining(Lines("a,y", values, [](int i) { return "1," + to_string(i); }));
  };
  ExpectError(counting(20).status(), {"20 whole values", "options.task"});
  EXPECT_THAT(counting(21)->data.schema.classes, IsEmpty());
  ExpectError(ReadTraining("a,y\n1,u\n2,U\n").status(), {"only one class"});
  ExpectError(ReadTraining("a,y\n1,\n").status(), {"has no values"});
  ExpectError(ReadTraining("a,y\n").status(), {"no rows"});
  ExpectError(ReadTraining("a,b\n1,y\n2,n\n").status(),
              {"no column \"y\"", "\"a\", \"b\"", "options.target"});
  ExpectError(ReadTraining("a,y\n1,u\n2,v\n3,w\n", {.limits = {.max_classes = 2}}).status(),
              {"limit of 2 classes"}, absl::StatusCode::kResourceExhausted);
}

TEST(TrainingReader, FlagsOverrideTypesAndMayNotClash) {
  const std::string csv = "zip,flag,note,y\n01234,yes,a,u\n1234,no,b,v\n";
  EXPECT_THAT(ReadTraining(csv)->notices,
              Contains(AllOf(HasSubstr("as labels"), HasSubstr("options.numeric"))));
  const TrainingTable table =
      *ReadTraining(csv, {.train = "categorical: 'zip' numeric: 'flag' ignore: 'note'"});
  EXPECT_THAT(table.data.schema.features[0].categories, ElementsAre("01234", "1234"));
  EXPECT_EQ(Dump(table.data.table), "0 1\n1 0\n");
  EXPECT_THAT(table.warnings, IsEmpty());
  ExpectError(ReadTraining(csv, {.train = "numeric: 'note'"}).status(),
              {"line 2, column \"note\""});
  ExpectError(ReadTraining(csv, {.train = "ignore: 'nope'"}).status(),
              {"\"nope\"", "options.ignore"});
  ExpectError(ReadTraining(csv, {.train = "ignore: 'y'"}).status(),
              {"options.target", "options.ignore"});
  ExpectError(ReadTraining(csv, {.train = "numeric: 'zip' categorical: 'zip'"}).status(),
              {"another type"});
}

TEST(TrainingReader, WordsNeverChangeAColumnsTypeSilently) {
  const auto with_words = [](int every, int values) {
    return ReadTraining(Lines("a,y", 100, [&](int i) {
      return (i % every == 0 ? to_string(i % values) : "unknown") + (i % 7 < 3 ? ",u" : ",v");
    }));
  };
  ExpectError(with_words(3, 100).status(),
              {"line 3", "options.categorical", "read.missing_values"});
  EXPECT_THAT(with_words(3, 4)->warnings, Contains(HasSubstr("mostly words")));
}

TEST(TrainingReader, AReadingThatCouldSurpriseIsShown) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"31/1/15,u\n1/1/20,v", "read \"31/1/15\" as 2015-01-31"},
      {"5%,u\n6%,v", "read \"5%\" as 0.05"},
      {"\"1,250\",u\n6,v", "read \"1,250\" as 1250"},
      {"\"1,2\",u\n6,v", "read \"1,2\" as 1.2"}};
  for (const auto& [rows, note] : cases) {
    TrainingTable table = *ReadTraining("a,y\n" + rows);
    table.notices.insert(table.notices.end(), table.warnings.begin(), table.warnings.end());
    EXPECT_THAT(table.notices, Contains(HasSubstr(note)).Times(1));
  }
}

TEST(TrainingReader, LabelsThatLookMissingOrAlikeCanBeKept) {
  const std::string csv = "a,y\nNA,u\nAa,v\nAA,u\nAA,v\n";
  const TrainingTable merged = *ReadTraining(csv);
  EXPECT_THAT(merged.data.schema.features[0].categories, ElementsAre("AA"));
  EXPECT_THAT(merged.notices, Contains(HasSubstr("read.missing_values")));
  EXPECT_THAT(merged.warnings, Contains(HasSubstr("read.exact_labels")));
  const Dataset kept = ReadTraining(csv, {.read = "missing_values: '' exact_labels: true"})->data;
  EXPECT_THAT(kept.schema.features[0].categories, ElementsAre("AA", "Aa", "NA"));
  EXPECT_EQ(Dump(ReadBatch(kept.schema, csv + "aa,u\n")->table), "2 1 0 0 -1\n");
}

TEST(TrainingReader, MissingCodesHoldForEveryLaterTable) {
  const Dataset data = ReadTraining("a,b,c,y\n1,-9,p,u\n-9,2,-,v\n-8,-8,q,u\n",
                                    {.read = "missing_values: '-8' missing_in: ['A=-9', 'c=-']"})
                           ->data;
  EXPECT_EQ(Dump(data.table), "1 _ _\n-9 2 _\n0 _ 1\n");
  for (const v1::Table& table :
       {CsvTable("c,b,a\n-,-9,-9.0\n-8,-8,NA\n"),
        JsonRows(R"([{"a":-9,"b":-9,"c":"-"}, {"a":null,"b":-8,"c":-8}])"),
        TableOf(R"(columns {name: "a" numbers: [-9, -8]} columns {name: "b" numbers: [-9, -8]}
                   columns {name: "c" texts: ["-", "-8"]})")}) {
    EXPECT_EQ(Dump(ReadBatch(*FromProto(ToProto(data.schema)), table)->table), "_ _\n-9 _\n_ _\n");
  }
}

TEST(TrainingReader, ALabelKeepsItsSpellingAndIsStillFoundAsANumber) {
  const Schema schema = ReadTraining("a,y\n4.10,u\nK2,v\nK3,v\n")->data.schema;
  EXPECT_THAT(schema.features[0].categories, ElementsAre("4.10", "K2", "K3"));
  EXPECT_EQ(Dump(ReadBatch(schema, JsonRows(R"([{"a":4.1}])"))->table), "0\n");
}

TEST(TrainingReader, SpellingsThatTheTargetDoesNotTellApartAreOneLabel) {
  const std::string csv = Lines("a,y", 200, [](int i) {
    return std::string(i % 2 == 0 ? "North," : "north,") + (i % 7 < 3 ? "u" : "v");
  });
  EXPECT_THAT(ReadTraining(csv)->data.schema.features[0].categories, ElementsAre("North"));
}

TEST(TrainingReader, DroppedRowsLeaveNoTraceInTheSchema) {
  const TrainingTable table =
      *ReadTraining("a,b,w,y\n1,p,2,u\nTotal,q,,\n99,r,0,z\n3,s,0.5,v\n", {.train = "weight: 'w'"});
  EXPECT_EQ(table.rows_without_target, 1);
  EXPECT_EQ(Dump(table.data),
            Dump(ReadTraining("a,b,w,y\n1,p,2,u\n3,s,0.5,v\n", {.train = "weight: 'w'"})->data));
  EXPECT_THAT(table.data.weights, ElementsAre(2, 0.5));
  for (const std::string weight : {"-1", "", "heavy"}) {
    ExpectError(
        ReadTraining("a,w,y\n1,1,\n1,1,u\n2," + weight + ",v\n", {.train = "weight: 'w'"}).status(),
        {"line 4, column \"w\""});
  }
}

TEST(TrainingReader, ArmsAreChosenOrAskedFor) {
  const auto read = [](const std::string& third_arm, const std::string& arms) {
    return ReadTraining("a,t,y\n1,mail,0.5\n2,call,1.5\n3,,2\n4," + third_arm + ",3\n5,call,4\n",
                        {.train = "causal {treatment: 't' " + arms + "}"});
  };
  ExpectError(read("mail", "").status(), {"options.causal.control_arm"});
  ExpectError(read("mail", "control_arm: 'fax'").status(), {"\"call\", \"mail\""});
  EXPECT_THAT(read("mail", "control_arm: 'call'")->data.treated, ElementsAre(1, 0, 1, 0));
  ExpectError(read("Control", "").status(), {"options.causal.treated_arm"});
  const Dataset data = read("Control", "treated_arm: 'call'")->data;
  EXPECT_EQ(data.schema.control_arm, "Control");
  EXPECT_EQ(Dump(data.table), "2 4 5\n");
  EXPECT_THAT(data.treated, ElementsAre(1, 0, 1));
  ExpectError(ReadTraining("a,t,y\n1,0,1\n2,0,2\n", {.train = "causal {treatment: 't'}"}).status(),
              {"only the arm"});
}

TEST(TrainingReader, IdentifiersAreLeftOutAndMeasuresAreNot) {
  const std::string csv = Lines("customerID,name,index,price,crime_index,gone,y", 60, [](int i) {
    return to_string(i * 37) + ",n" + to_string(i) + "," + to_string(i) + "," +
           to_string(i * 7 % 61) + "," + to_string(i * 13 % 61 * 9) + ",," +
           (i % 7 < 3 ? "u" : "v");
  });
  for (const int max_categories : {30, 1000}) {
    const TrainingTable table = *ReadTraining(csv, {.limits = {.max_categories = max_categories}});
    EXPECT_THAT(Names(table.data.schema), ElementsAre("price", "crime_index"));
    EXPECT_THAT(table.notices, Contains(HasSubstr("identifier")).Times(3));
  }
  EXPECT_THAT(
      Names(ReadTraining(csv, {.train = "numeric: 'customerID' categorical: 'name'"})->data.schema),
      ElementsAre("customerID", "name", "price", "crime_index"));
}

TEST(TrainingReader, OnlyAColumnThatGivesTheTargetAwayIsFlagged) {
  for (const std::string task : {"TASK_CLASSIFICATION", "TASK_REGRESSION"}) {
    // Sorted by the target, which must not make a column of ties look perfect.
    const std::string csv = Lines("ties,noisy,leak,y", 200, [&](int i) {
      const int y = task == "TASK_REGRESSION" ? i : i / 100;
      return "5," + to_string(i + i * 37 % 90) + "," + to_string(-y * y) + ".5," + to_string(y);
    });
    EXPECT_THAT(ReadTraining(csv, {.train = "task: " + task})->warnings,
                ElementsAre(HasSubstr("\"leak\" gives the target away")));
  }
}

TEST(TrainingReader, ColumnsWithManySpellingsAreConvertedAsTheyArrive) {
  const std::string csv = Lines("a;d;y", 84, [](int i) {
    return to_string(i) + ",5 €;" + to_string(28 - i % 28) + "." + to_string(1 + i / 28) +
           ".2024;" + (i % 9 == 0 ? "" : to_string(i % 2));
  });
  const Flags small{.limits = {.max_categories = 10}};
  EXPECT_EQ(Dump(ReadTraining(csv, small)->data), Dump(ReadTraining(csv)->data));
  ExpectError(ReadTraining(csv + "oops;1.1.2024;1\n", small).status(), {"line 86, column \"a\""});
}

TEST(TrainingReader, ValidationRowsFollowAndDoNotShapeTheSchema) {
  const auto read = [](const std::string& validation) {
    v1::TrainOptions options;
    ParseText("target: 'y' weight: 'w'", options);
    TrainingReader reader(options, {}, {});
    EXPECT_TRUE(reader.AddValidation(CsvTable(validation)).ok());
    EXPECT_TRUE(reader.Add(CsvTable("a,b,w,y\n1,p,1,u\n2,q,1,v\n")).ok());
    return reader.Finish();
  };
  const TrainingTable table = *read("y;w;b;a\nv;3;new;50\n;1;p;1\nu;0;p;1");
  EXPECT_EQ(table.training_rows, 2);
  EXPECT_EQ(table.data.schema.features[0].max, 2);
  EXPECT_EQ(Dump(table.data.table), "1 2 50\n0 1 -1\n");
  EXPECT_THAT(table.data.weights, ElementsAre(1, 1, 3));
  ExpectError(read("a,b,w,y\n1,p,1,z\n").status(), {"validation table", "line 2", "classes"});
}

TEST(TrainingReader, GivenFeaturesKeepTheirOrderAndCategories) {
  const std::vector<Feature> features = {
      {.name = "b", .type = FeatureType::kCategorical, .categories = {"q", "p"}}, {.name = "a"}};
  v1::TrainOptions options;
  options.set_target("y");
  TrainingReader reader(options, {}, {}, &features);
  ASSERT_TRUE(reader.Add(CsvTable("A,extra,b,y\n1,x,p,u\n2,x,Q,v\n3,x,r,u\n")).ok());
  const Dataset data = reader.Finish()->data;
  EXPECT_THAT(Names(data.schema), ElementsAre("b", "a"));
  EXPECT_EQ(Dump(data.table), "1 0 -1\n1 2 3\n");
}

TEST(SchemaProto, ASchemaSurvivesAndDamageIsRefused) {
  const v1::Schema good = ToProto(ReadTraining("a,b,c,y\n1,p,2024-01-01,u\n2,q,,v\n")->data.schema);
  EXPECT_EQ(ToProto(*FromProto(good)).DebugString(), good.DebugString());
  for (const char* damage :
       {"classes: 'u'", "task: TASK_REGRESSION", "treatment: 't'", "features {name: 'z' spread: 1}",
        "features {name: 'a' type: 1 spread: 1}", "features {name: 'z' type: 1 spread: nan}",
        "features {name: 'z' type: 2 spread: 1 categories: 'p' typical: 1}"}) {
    v1::Schema damaged = good;
    v1::Schema change;
    ParseText(damage, change);
    damaged.MergeFrom(change);
    EXPECT_FALSE(FromProto(damaged).ok()) << damage;
  }
}

std::string FileText(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

TEST(TrainingReader, RealTablesLoseNoFeatureAndRaiseNoFalseAlarm) {
  const char* variable = std::getenv("NSNT_DATA");
  const std::filesystem::path folder = variable != nullptr ? variable : "../shared/data";
  if (!exists(folder / "manifest.csv")) GTEST_SKIP() << "set NSNT_DATA to the real tables";
  const Batch manifest = *ReadBatch({.features = {{.name = "rows"}, {.name = "features"}}},
                                    FileText(folder / "manifest.csv"),
                                    {.rows = "keep: ['name', 'target', 'categorical_columns']"});
  int tables = 0;
  for (const std::string task : {"regression", "classification", "oblique"}) {
    for (int row = 0; row < manifest.kept[0].texts_size(); ++row) {
      const auto path = folder / task / (manifest.kept[0].texts(row) + ".csv");
      if (!exists(path)) continue;
      SCOPED_TRACE(path);
      const std::string bare = "target: '" + manifest.kept[1].texts(row) + "' task: " +
                               (task == "regression" ? "TASK_REGRESSION" : "TASK_CLASSIFICATION");
      std::string listed = bare;
      for (const auto name : absl::StrSplit(manifest.kept[2].texts(row), '|', absl::SkipEmpty())) {
        listed += " categorical: '" + std::string(name) + "'";
      }
      for (const std::string& train : std::set{bare, listed}) {
        const auto table = ReadTraining(FileText(path), {.train = train});
        ASSERT_TRUE(table.ok()) << table.status();
        EXPECT_EQ(table->training_rows + table->rows_without_target,
                  manifest.table.columns[0][row]);
        EXPECT_EQ(table->data.schema.FeatureCount(), manifest.table.columns[1][row]);
        EXPECT_THAT(table->warnings, testing::Each(HasSubstr("leading zeros")));
      }
      ++tables;
    }
  }
  EXPECT_GT(tables, 0);
}

}  // namespace
}  // namespace nsnt
