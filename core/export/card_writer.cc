// ExportCard.
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "core/export/card_cells.h"
#include "core/export/card_file.h"
#include "core/export/limit.h"

namespace nsnt {
namespace {

class CardWriter {
 public:
  CardWriter(const Model& model, const CardSheet& sheet) : model_(model), sheet_(sheet) {
    const bool log_link = model.schema.HasLogLink();
    columns_ = {"kind", "rule", "column", "level"};
    if (model.predictor.objective.ScoreCount() > 1) columns_.emplace_back("class");
    columns_.insert(columns_.end(), {"points", "hold"});
    if (log_link) columns_.emplace_back("relativity");
    columns_.emplace_back("rows");
    if (!model.schema.exposure.empty()) columns_.emplace_back("exposure");
    columns_.insert(columns_.end(), {"events", "actual", "lower", "upper", "expected"});
    if (log_link) ChooseBases();
  }

  absl::StatusOr<std::string> Write() && {
    const Schema& schema = model_.schema;
    text_ = absl::StrJoin(columns_, ",") + "\n";
    Add({{"kind", "format"}, {"level", kCardFormat}});
    Add({{"kind", "unit"}, {"level", CardUnit(model_)}});
    const std::vector<Path> paths = sheet_.tree.Paths();
    for (size_t index = 0; index < sheet_.lines.size(); ++index) {
      const SheetLine& line = sheet_.lines[index];
      const bool starts_curve = index == 0 || !sheet_.lines[index - 1].IsRange();
      if (line.kind == SheetLine::Kind::kKnot && starts_curve) AddRowsBelow(index);
      Add(CellsOf(line));
      NSNT_RETURN_IF_ERROR(CheckExportSize(text_.size()));
      if (line.kind != SheetLine::Kind::kRule ||
          line.score + 1 < model_.predictor.objective.ScoreCount()) {
        continue;
      }
      for (const auto [step, right] : paths[line.rule]) {
        const Split& split = sheet_.tree.splits[step];
        Add({{"kind", "when"},
             {"rule", RuleId(line.rule)},
             {"column", NameCell(schema.features[split.feature].name)},
             {"level", SideCell(split, right, schema)}});
      }
    }
    return std::move(text_);
  }

 private:
  using Cells = std::map<std::string, std::string>;

  static std::string Figure(double value) {
    constexpr int kDigits = 6;
    return std::isfinite(value) ? NumberCell(RoundToDigits(value, kDigits)) : "";
  }

  const v1::LineEvidence* EvidenceAt(int index) const {
    const auto& statistics = model_.card_statistics;
    if (!statistics || index < 0 || index >= statistics->lines_size()) return nullptr;
    return &statistics->lines(index);
  }

  // A column's base is its level with the most exposure or rows, or else its first.
  void ChooseBases() {
    std::map<int, double> sizes;
    for (const SheetLine& line : sheet_.lines) {
      if (!line.IsOrdinary()) continue;
      double size = 0;
      if (const v1::LineEvidence* seen = EvidenceAt(line.evidence)) {
        size =
            model_.schema.exposure.empty() ? static_cast<double>(seen->rows()) : seen->exposure();
      }
      if (sizes.contains(line.feature) && size <= sizes[line.feature]) continue;
      sizes[line.feature] = size;
      bases_[line.feature] = line.points;
    }
  }

  // That of a rule is the prediction where every column is at its base.
  double Relativity(const SheetLine& line) const {
    if (line.rule < 0) return std::exp(line.points - bases_.at(line.feature));
    const Scorecard& card = model_.predictor.shape->Curves();
    double score = line.points;
    for (size_t item = 0; item < card.items.size(); ++item) {
      const auto base = bases_.find(card.items[item].feature);
      if (base != bases_.end()) score += card.weights[line.rule][item] * base->second;
    }
    return std::exp(score);
  }

  void AddEvidence(int index, Cells& cells) const {
    const v1::LineEvidence* seen = EvidenceAt(index);
    if (seen == nullptr) return;
    cells["rows"] = absl::StrCat(seen->rows());
    if (seen->rows() == 0) return;
    // Of two classes, the stored evidence speaks of the second.
    const bool turned = model_.schema.ClassCount() == 2 && model_.decision.positive_class == 0;
    const auto share = [&](double value) { return Figure(turned ? 1 - value : value); };
    cells["exposure"] = Figure(seen->exposure());
    if (seen->has_events()) {
      const auto rows = static_cast<double>(seen->rows());
      cells["events"] = NumberCell(turned ? rows - seen->events() : seen->events());
    }
    cells["actual"] = share(seen->actual());
    cells["expected"] = share(seen->expected());
    if (!seen->has_interval()) return;
    cells[turned ? "upper" : "lower"] = share(seen->interval().lower());
    cells[turned ? "lower" : "upper"] = share(seen->interval().upper());
  }

  Cells CellsOf(const SheetLine& line) const {
    const Schema& schema = model_.schema;
    Cells cells = {{"kind", line.Word()}, {"level", LevelCell(line, schema)}};
    if (line.rule >= 0) cells["rule"] = RuleId(line.rule);
    if (line.feature >= 0) cells["column"] = NameCell(schema.features[line.feature].name);
    if (line.kind == SheetLine::Kind::kWeight) {
      cells["points"] = NumberCell(line.points);
      return cells;
    }
    cells["points"] = NumberCell(CardSign(model_) * line.points);
    if (schema.IsClassification()) cells["class"] = LabelsCell(schema.classes, {line.score});
    if (schema.HasLogLink()) cells["relativity"] = Figure(Relativity(line));
    AddEvidence(line.evidence, cells);
    return cells;
  }

  // A knot shows the rows from it to the next, so those below a curve's first need a line.
  void AddRowsBelow(size_t index) {
    const SheetLine& first = sheet_.lines[index];
    const int next = first.evidence >= 0 ? first.evidence : sheet_.lines[index + 1].evidence;
    if (EvidenceAt(next - 1) == nullptr || EvidenceAt(next - 1)->rows() == 0) return;
    Cells knot = CellsOf(first);
    Cells cells = {{"kind", "note"},
                   {"column", knot["column"]},
                   {"class", knot["class"]},
                   {"level", "below the first knot"}};
    AddEvidence(next - 1, cells);
    Add(std::move(cells));
  }

  void Add(Cells cells) {
    const auto append = [&](std::string* text, const std::string& column) {
      const std::string& cell = cells[column];
      const bool bare = cell.find_first_of(",;\" ") == std::string::npos;
      *text += bare ? cell : "\"" + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + "\"";
    };
    absl::StrAppend(&text_, absl::StrJoin(columns_, ",", append), "\n");
  }

  const Model& model_;
  const CardSheet& sheet_;
  std::vector<std::string> columns_;
  std::map<int, double> bases_;  // The points of each feature's base level.
  std::string text_;
};

}  // namespace

absl::StatusOr<std::string> ExportCard(const Model& model) {
  NSNT_ASSIGN_OR_RETURN(const CardSheet sheet, SheetOf(model));
  return CardWriter(model, sheet).Write();
}

}  // namespace nsnt
