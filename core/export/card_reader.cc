// ReadCard.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/export/card_cells.h"
#include "core/export/card_file.h"
#include "core/model/monotone.h"
#include "core/read/feed.h"

namespace nsnt {
namespace {

constexpr size_t kMostCardLines = 100'000;
constexpr size_t kMostCardRules = 1'000;
constexpr size_t kMostRuleConditions = 64;

// The cells of one line that are read.
struct CardRecord {
  int64_t place = 0;
  std::string kind, column, level, points, rule, label, hold;
};

class CardRecords final : public TableSink {
 public:
  absl::Status Bind(Header& header, const Origin& origin) override {
    NSNT_RETURN_IF_ERROR(header.CheckDistinct());
    for (const char* name : {"kind", "column", "level", "points", "rule"}) {
      NSNT_ASSIGN_OR_RETURN(columns_.emplace_back(), header.Require(name));
    }
    for (const char* name : {"class", "hold"}) columns_.push_back(header.Find(name));
    implies_point = origin.ImpliesDecimalPoint();
    return absl::OkStatus();
  }

  absl::Status AddRow(std::span<const Cell> cells, int64_t place) override {
    if (IsBlank(cells)) return absl::OkStatus();
    if (records.size() == kMostCardLines) {
      return InvalidArgument("a card has at most ", kMostCardLines, " lines");
    }
    const auto cell = [&](size_t index) {
      return std::string(columns_[index] ? Trim(cells[*columns_[index]].text) : "");
    };
    records.push_back(
        {place, FoldText(cell(0)), cell(1), cell(2), cell(3), cell(4), cell(5), FoldText(cell(6))});
    return absl::OkStatus();
  }

  absl::Status AddColumns(std::span<const PackedColumn> /*columns*/, size_t /*rows*/,
                          int64_t /*first_place*/) override {
    return absl::InvalidArgumentError("a card must be CSV");
  }

  absl::Status AddBadRow(std::span<const Cell> cells, int64_t /*place*/,
                         const Advice& message) override {
    return IsBlank(cells) ? absl::OkStatus() : InvalidArgument(message);
  }

  // The decimal mark that the points prove, if they prove just one.
  std::optional<char> DecimalMark() const {
    std::set<Way> proofs;
    for (const CardRecord& record : records) {
      if (const auto proof = ReadNumber(record.points).Proof()) proofs.insert(*proof);
    }
    if (proofs.size() == 1) return *proofs.begin() == kDecimalPoint ? '.' : ',';
    return proofs.empty() && implies_point ? std::optional('.') : std::nullopt;
  }

  std::vector<CardRecord> records;
  bool implies_point = false;

 private:
  std::vector<std::optional<size_t>> columns_;
};

class SheetMaker {
 public:
  SheetMaker(const Model& model, CellReader cells, bool for_refit)
      : model_(model),
        schema_(model.schema),
        cells_(cells),
        for_refit_(for_refit),
        labels_(IndexLabels(schema_.features)) {}

  absl::StatusOr<CardSheet> Make(const std::vector<CardRecord>& records) && {
    NSNT_RETURN_IF_ERROR(CheckHeading(records, "format", kCardFormat));
    NSNT_RETURN_IF_ERROR(CheckHeading(records, "unit", CardUnit(model_)));
    for (const CardRecord& record : records) {
      if (record.kind != "rule" || !rule_index_.emplace(record.rule, rules_.size()).second)
        continue;
      rules_.push_back({.id = record.rule, .place = record.place});
    }
    if (rules_.empty() || rules_.size() > kMostCardRules) {
      return InvalidArgument("a card needs from 1 to ", kMostCardRules, " rules");
    }
    for (const CardRecord& record : records) {
      const absl::Status status = Add(record);
      if (!status.ok()) return InvalidArgument("line ", record.place, ": ", status);
    }
    for (const Rule& rule : rules_) {
      if (rule.scores == model_.predictor.objective.ScoreCount()) continue;
      return InvalidArgument("line ", rule.place, ": the rule needs a line for each class");
    }
    std::vector<int> all(rules_.size());
    std::iota(all.begin(), all.end(), 0);
    sheet_.tree.leaves.resize(rules_.size());
    NSNT_RETURN_IF_ERROR(Grow(all, 0).status());
    NSNT_RETURN_IF_ERROR(sheet_.IndexCurves(schema_).status());
    return std::move(sheet_);
  }

 private:
  using Kind = SheetLine::Kind;
  struct When {
    Split split;
    bool right = false;
    int64_t place = 0;
  };
  struct Rule {
    std::string id;
    int64_t place = 0;
    int scores = 0;
    std::vector<When> conditions;
  };

  static absl::Status CheckHeading(const std::vector<CardRecord>& records, const std::string& kind,
                                   const std::string& wanted) {
    const auto found = std::ranges::find(records, kind, &CardRecord::kind);
    if (found == records.end()) {
      return InvalidArgument("it lacks the line of the kind \"", kind, "\" that an export has");
    }
    if (found->level == wanted) return absl::OkStatus();
    return InvalidArgument(
        "line ", found->place, ": the ", kind, " is ", QuoteText(found->level), ", not ", wanted,
        kind == "unit" ? "; export the card of the version to revise" : "; upgrade nsnt");
  }

  static absl::StatusOr<int> FindOne(const std::string& text, const LabelIndex& index,
                                     const std::string& what) {
    NSNT_ASSIGN_OR_RETURN(const std::vector<int> found, ReadLabelsCell(text, index, what));
    if (found.size() != 1) return InvalidArgument(QuoteText(text), " must name one ", what);
    return found.front();
  }

  absl::StatusOr<int> FindRule(const CardRecord& record) const {
    const auto found = rule_index_.find(record.rule);
    if (found != rule_index_.end()) return found->second;
    return InvalidArgument("the card has no rule ", QuoteText(record.rule));
  }

  absl::Status Add(const CardRecord& record) {
    if (record.kind == "format" || record.kind == "unit" || record.kind == "note") {
      if (record.points.empty()) return absl::OkStatus();
      return InvalidArgument("a line of the kind ", record.kind, " takes no points");
    }
    SheetLine line{.place = record.place};
    if (record.kind != "rule") {
      NSNT_ASSIGN_OR_RETURN(line.feature, FindOne(record.column, columns_, "column of the model"));
    }
    if (record.kind == "when") return AddCondition(record, line.feature);
    const auto* const word = std::ranges::find(SheetLine::kWords, record.kind);
    if (word == SheetLine::kWords.end()) {
      return InvalidArgument("the kind must be band, knot, group, code, unseen, gap, rule, when, ",
                             "weight or note, not ", QuoteText(record.kind));
    }
    line.kind = static_cast<Kind>(word - SheetLine::kWords.begin());
    if (line.kind != Kind::kWeight && model_.predictor.objective.ScoreCount() > 1) {
      NSNT_ASSIGN_OR_RETURN(line.score, FindOne(record.label, classes_, "class"));
    }
    NSNT_RETURN_IF_ERROR(line.kind >= Kind::kRule ? PlaceInRule(record, line)
                                                  : ReadLevel(record, line));
    NSNT_RETURN_IF_ERROR(ReadPoints(record, line));
    sheet_.lines.push_back(std::move(line));
    return absl::OkStatus();
  }

  absl::Status PlaceInRule(const CardRecord& record, SheetLine& line) {
    NSNT_ASSIGN_OR_RETURN(line.rule, FindRule(record));
    if (!record.level.empty()) {
      return absl::InvalidArgumentError("a rule's conditions go in lines of the kind when");
    }
    const auto [earlier, fresh] =
        rule_lines_.try_emplace({line.rule, line.feature, line.score}, line.place);
    if (!fresh) return InvalidArgument("it repeats line ", earlier->second);
    if (line.kind == Kind::kRule) ++rules_[line.rule].scores;
    return absl::OkStatus();
  }

  absl::Status ReadLevel(const CardRecord& record, SheetLine& line) const {
    const Feature& feature = schema_.features[line.feature];
    const std::string name = QuoteText(feature.name);
    if (!record.rule.empty()) return InvalidArgument("all the rules share a ", line.Word());
    if (line.kind == Kind::kGap) return absl::OkStatus();
    if (feature.IsCategorical() != (line.kind == Kind::kGroup || line.kind == Kind::kUnseen)) {
      return InvalidArgument(name, " holds ", feature.IsCategorical() ? "labels" : "no labels",
                             ", so it takes no line of the kind ", line.Word());
    }
    if (line.kind == Kind::kGroup) {
      NSNT_ASSIGN_OR_RETURN(
          line.categories, ReadLabelsCell(record.level, labels_[line.feature], "label of " + name));
    } else if (record.level.starts_with("below ")) {
      return absl::InvalidArgumentError("a level says where its line starts; the first is lowest");
    } else if (!feature.IsCategorical() &&
               !(line.kind == Kind::kBand && record.level == "lowest")) {
      NSNT_ASSIGN_OR_RETURN(line.at, cells_.Value(record.level, feature));
    }
    if (line.kind != Kind::kCode || feature.IsSpecial(line.at)) return absl::OkStatus();
    return InvalidArgument(FormatNumber(line.at), " is no special code of ", name);
  }

  absl::Status ReadPoints(const CardRecord& record, SheetLine& line) const {
    const std::string& hold = record.hold;
    line.hold = hold == "hold" || hold == "x" || ParseBoolean(hold).value_or(false);
    if (!line.hold && !hold.empty() && !ParseBoolean(hold).has_value()) {
      return InvalidArgument("hold must be yes, no or empty, not ", QuoteText(hold));
    }
    const bool weight = line.kind == Kind::kWeight;
    if (record.points.empty()) {
      if (for_refit_ && !line.hold && !weight) return absl::OkStatus();
      return absl::InvalidArgumentError("the line has no points");
    }
    const Predictor& predictor = model_.predictor;
    const bool large = !weight && (predictor.scale || predictor.objective.link == Link::kIdentity);
    NSNT_ASSIGN_OR_RETURN(line.points, cells_.Number(record.points, large));
    if (weight)
      return line.points >= 0 ? absl::OkStatus() : InvalidArgument("a weight is negative");
    if (predictor.scale && line.points != std::floor(line.points)) {
      return InvalidArgument("the card is in whole points, but this line has ", record.points);
    }
    line.points = CardSign(model_) * line.points + 0;
    return absl::OkStatus();
  }

  absl::Status AddCondition(const CardRecord& record, int feature) {
    NSNT_ASSIGN_OR_RETURN(const int rule, FindRule(record));
    if (!record.points.empty()) return absl::InvalidArgumentError("a condition takes no points");
    When when{.split = {.feature = feature}, .place = record.place};
    NSNT_ASSIGN_OR_RETURN(when.right, cells_.Side(record.level, schema_.features[feature],
                                                  labels_[feature], when.split));
    if (AsksHowGreat(when.split) && model_.trends[feature] != Trend::kFree) {
      return InvalidArgument("the model is monotone in ", QuoteText(names_[feature]),
                             ", so no rule may ask how great that is");
    }
    rules_[rule].conditions.push_back(std::move(when));
    if (rules_[rule].conditions.size() <= kMostRuleConditions) return absl::OkStatus();
    return InvalidArgument("a rule has at most ", kMostRuleConditions, " conditions");
  }

  // The subtree of `members`, which agree in their first `depth` conditions.
  absl::StatusOr<NodeId> Grow(const std::vector<int>& members, size_t depth) {
    for (const int member : members) {
      if (rules_[member].conditions.size() > depth) continue;
      if (members.size() == 1) return LeafNode(member);
      const Rule& other = rules_[members[members[0] == member ? 1 : 0]];
      return InvalidArgument("line ", rules_[member].place, ": some rows meet both rule ",
                             QuoteText(rules_[member].id), " and rule ", QuoteText(other.id));
    }
    const When& first = rules_[members.front()].conditions[depth];
    const std::string opposite = QuoteText(names_[first.split.feature]) + " is " +
                                 SideCell(first.split, !first.right, schema_);
    const std::string question = SideCell(first.split, true, schema_);
    std::array<std::vector<int>, 2> sides;
    for (const int member : members) {
      const When& when = rules_[member].conditions[depth];
      if (when.split.feature != first.split.feature ||
          SideCell(when.split, true, schema_) != question) {
        return InvalidArgument("line ", when.place, ": for every row to meet exactly one rule, ",
                               "this must be the condition of line ", first.place,
                               " or its opposite, that ", opposite);
      }
      sides[when.right ? 1 : 0].push_back(member);
    }
    if (sides[0].empty() || sides[1].empty()) {
      return InvalidArgument("line ", first.place, ": rows are left without a rule where ",
                             opposite, "; add one, or remove this condition");
    }
    Tree& tree = sheet_.tree;
    const NodeId node = tree.SplitCount();
    tree.splits.push_back(first.split);
    tree.children.emplace_back();
    NSNT_ASSIGN_OR_RETURN(const NodeId left, Grow(sides[0], depth + 1));
    NSNT_ASSIGN_OR_RETURN(const NodeId right, Grow(sides[1], depth + 1));
    tree.children[node] = {left, right};
    return node;
  }

  static std::vector<std::string> NamesOf(const Schema& schema) {
    std::vector<std::string> names(schema.features.size());
    std::ranges::transform(schema.features, names.begin(), &Feature::name);
    return names;
  }

  const Model& model_;
  const Schema& schema_;
  const CellReader cells_;
  const bool for_refit_;
  const LabelIndexes labels_;
  const std::vector<std::string> names_ = NamesOf(schema_);
  const LabelIndex columns_{names_};
  const LabelIndex classes_{schema_.classes};
  std::vector<Rule> rules_;
  std::map<std::string, int> rule_index_;
  std::map<std::tuple<int, int, int>, int64_t> rule_lines_;  // By rule, feature and score.
  CardSheet sheet_;
};

}  // namespace

absl::StatusOr<CardSheet> ReadCard(std::string bytes, const Model& model, bool for_refit,
                                   const v1::ReadOptions& read, const TableLimits& limits) {
  NSNT_RETURN_IF_ERROR(SheetOf(model).status());
  const std::vector<Feature> wanted = {
      {.name = "kind"}, {.name = "column"}, {.name = "level"}, {.name = "points"}};
  v1::ReadOptions options;
  options.set_encoding(read.encoding());
  v1::Table table;
  table.set_csv(std::move(bytes));
  CardRecords sink;
  TableFeed feed(options, limits, wanted,
                 {.answers = true, .answers_blank_rows = true, .answers_every_line = true});
  NSNT_RETURN_IF_ERROR(feed.Read(table, true, sink));
  const CellReader cells{read.decimal().empty() ? sink.DecimalMark() : read.decimal().front()};
  return SheetMaker(model, cells, for_refit).Make(sink.records);
}

}  // namespace nsnt
