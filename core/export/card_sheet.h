// A scorecard as the lines that a person edits. Its score is linear in their points.
#ifndef NSNT_CORE_EXPORT_CARD_SHEET_H_
#define NSNT_CORE_EXPORT_CARD_SHEET_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/model.h"

namespace nsnt {

struct SheetLine {
  enum class Kind : uint8_t {
    kBand,  // Flat from `at` to the next band or knot.
    kKnot,  // Straight from `at` to the next band or knot.
    kGroup,
    kCode,
    kUnseen,
    kGap,
    kRule,
    kWeight,
  };
  static constexpr std::array<const char*, 8> kWords = {"band",   "knot", "group", "code",
                                                        "unseen", "gap",  "rule",  "weight"};

  Kind kind = Kind::kBand;
  int feature = -1;  // Not for a rule.
  int score = 0;
  int rule = -1;  // For a rule or a weight.
  double at = -HUGE_VAL;
  std::vector<int> categories;
  double points = 0;  // As stored; for a weight, the weight.
  bool hold = false;
  int64_t place = 0;  // Its line in the file that it came from.
  int evidence = -1;  // Which of CardLines has its rows, if any does.

  bool IsRange() const { return kind == Kind::kBand || kind == Kind::kKnot; }
  bool IsOrdinary() const { return IsRange() || kind == Kind::kGroup; }
  const char* Word() const { return kWords[static_cast<size_t>(kind)]; }
};

// The lines of one curve, by their indexes in the sheet.
struct SheetCurve {
  std::vector<int> ranges;  // Ascending.
  std::vector<int> of_category;
  std::map<double, int> of_code;
  int unseen = -1;
  int gap = -1;
};

// In a sound sheet each cell of a curve, and each score of a rule, has exactly one line.
struct CardSheet {
  Tree tree;  // The points in its leaves are not read.
  std::vector<SheetLine> lines;

  // By feature and score. INVALID_ARGUMENT, naming a line, if a curve is not sound.
  using Curves = std::map<std::pair<int, int>, SheetCurve>;
  absl::StatusOr<Curves> IndexCurves(const Schema& schema) const;
};

// FAILED_PRECONDITION unless `model` is a scorecard whose rules test one column at a time.
absl::StatusOr<CardSheet> SheetOf(const Model& model);

// The lines of a curve that has a trend, from the one that may have the fewest stored points to the
// one that may have the most. Empty for a curve without one.
std::vector<int> LinesByTrend(const SheetCurve& curve, int feature, const Model& model);

// The model's predictor with the lines of `sheet`. INVALID_ARGUMENT names a line that breaks one of
// the model's promises.
absl::StatusOr<Predictor> BuildCard(const CardSheet& sheet, const Model& model);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPORT_CARD_SHEET_H_
