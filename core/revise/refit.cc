#include "core/revise/refit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/revise/glm.h"
#include "core/tree/router.h"

namespace nsnt {
namespace {

// How far one stored point moves a score.
double PointWorth(const Predictor& predictor) {
  return predictor.scale ? predictor.scale->Toward(1) * predictor.scale->Unit() : 1;
}

// How far a fitted score may be rounded.
double Leeway(const Predictor& predictor, const Dataset& data) {
  constexpr double kOfLogarithm = 5e-5;
  constexpr double kOfRange = 1e-7;
  if (predictor.objective.link != Link::kIdentity) return kOfLogarithm;
  return kOfRange * (std::ranges::max(data.target) - std::ranges::min(data.target));
}

// Adds the one line, or the two ends of a slope, that give a curve's points at `cell`.
void AddEntries(const std::vector<SheetLine>& lines, const SheetCurve& curve, double cell,
                double weight, std::vector<Glm::Entry>& entries) {
  if (IsMissing(cell)) {
    entries.push_back({curve.gap, weight});
  } else if (curve.ranges.empty()) {
    const bool unseen = cell == kUnseenCategory;
    entries.push_back(
        {unseen ? curve.unseen : curve.of_category[static_cast<size_t>(cell)], weight});
  } else if (const auto code = curve.of_code.find(cell); code != curve.of_code.end()) {
    entries.push_back({code->second, weight});
  } else {
    const auto next =
        std::ranges::upper_bound(curve.ranges, cell, {}, [&](int line) { return lines[line].at; });
    const int own = next == curve.ranges.begin() ? *next : *(next - 1);
    double way = 0;
    if (next != curve.ranges.end() && *next != own && lines[own].kind == SheetLine::Kind::kKnot) {
      way = (cell - lines[own].at) / (lines[*next].at - lines[own].at);
      entries.push_back({*next, weight * way});
    }
    entries.push_back({own, weight * (1 - way)});
  }
}

void AddRows(const CardSheet& sheet, const CardSheet::Curves& curves, const Dataset& data,
             Glm& glm) {
  std::vector<std::vector<int>> rule_lines(sheet.tree.leaves.size());
  std::vector<std::map<int, double>> weights(rule_lines.size());
  for (int index = 0; const SheetLine& line : sheet.lines) {
    if (line.kind == SheetLine::Kind::kRule) rule_lines[line.rule].push_back(index);
    if (line.kind == SheetLine::Kind::kWeight) weights[line.rule][line.feature] = line.points;
    ++index;
  }
  for (size_t row = 0;
       const int rule : FindLeaves(sheet.tree, data.table, AllRows(data.RowCount()))) {
    for (const int line : rule_lines[rule]) glm.entries.push_back({line, 1});
    for (const auto& [key, curve] : curves) {
      const auto weight = weights[rule].find(key.first);
      AddEntries(sheet.lines, curve, data.table.columns[key.first][row],
                 weight == weights[rule].end() ? 1 : weight->second, glm.entries);
    }
    glm.row_ends.push_back(glm.entries.size());
    ++row;
  }
}

// The shares of a curve's rows among its free lines, unless held lines already fix its level.
std::vector<Glm::Entry> CentringOf(const std::vector<SheetLine>& lines, const SheetCurve& curve,
                                   const std::vector<double>& cells, const Dataset& data) {
  const auto is_held = [&](int line) { return lines[line].hold; };
  if (std::ranges::any_of(curve.ranges, is_held) ||
      std::ranges::any_of(curve.of_category, is_held)) {
    return {};
  }
  std::vector<double> masses(lines.size());
  double total = 0;
  std::vector<Glm::Entry> entries;
  for (size_t row = 0; row < cells.size(); ++row) {
    AddEntries(lines, curve, cells[row], data.weights[row], entries);
    for (const auto [line, mass] : entries) {
      if (is_held(line)) continue;
      masses[line] += mass;
      total += mass;
    }
    entries.clear();
  }
  for (int line = 0; line < std::ssize(lines); ++line) {
    if (masses[line] > 0) entries.push_back({line, masses[line] / total});
  }
  return entries;
}

// Closes what the fit and the rounding left of a broken order.
void RestoreOrder(const std::vector<int>& chain, std::vector<SheetLine>& lines) {
  for (size_t i = 1; i < chain.size(); ++i) {
    SheetLine& line = lines[chain[i]];
    if (!line.hold) line.points = std::max(line.points, lines[chain[i - 1]].points);
  }
  for (size_t i = chain.size(); i-- > 1;) {
    SheetLine& line = lines[chain[i - 1]];
    if (!line.hold) line.points = std::min(line.points, lines[chain[i]].points);
  }
}

// Fits the lines that are free, and rounds them.
absl::Status FitLines(const Model& model, const Dataset& data, const Job& job, CardSheet& sheet) {
  const Predictor& predictor = model.predictor;
  std::vector<SheetLine>& lines = sheet.lines;
  NSNT_ASSIGN_OR_RETURN(const CardSheet::Curves curves, sheet.IndexCurves(model.schema));
  const double worth = PointWorth(predictor);
  Glm glm{.offsets = ScoreMatrix(data.RowCount(), predictor.objective.ScoreCount())};
  std::ranges::fill(glm.offsets.values, predictor.ScoreOfSum(0));
  bool level_is_free = true;
  for (const SheetLine& line : lines) {
    const bool held = line.hold || line.kind == SheetLine::Kind::kWeight;
    glm.coefficients.push_back({worth * line.points, line.score, held, worth * line.points});
    level_is_free &= !(held && line.kind == SheetLine::Kind::kRule);
  }
  AddRows(sheet, curves, data, glm);
  for (const auto& [key, curve] : curves) {
    const std::vector<int> chain = LinesByTrend(curve, key.first, model);
    for (size_t i = 1; i < chain.size(); ++i) {
      glm.ordered.emplace_back(chain[worth > 0 ? i - 1 : i], chain[worth > 0 ? i : i - 1]);
    }
    if (!level_is_free) continue;
    glm.zero_sums.push_back(CentringOf(lines, curve, data.table.columns[key.first], data));
    for (const Glm::Entry& entry : glm.zero_sums.back()) {
      glm.coefficients[entry.coefficient].neutral = 0;
    }
  }
  NSNT_ASSIGN_OR_RETURN(const std::vector<double> values,
                        FitGlm(glm, predictor.objective, data, job));
  const double leeway = Leeway(predictor, data);
  for (size_t index = 0; index < lines.size(); ++index) {
    if (glm.coefficients[index].held || values[index] == glm.coefficients[index].value) continue;
    lines[index].points = predictor.scale ? WholePoints(values[index] / worth)
                                          : ShortDecimalNear(values[index], leeway);
  }
  for (const auto& [key, curve] : curves)
    RestoreOrder(LinesByTrend(curve, key.first, model), lines);
  return absl::OkStatus();
}

// The model's predictor, with its one score times `factor`, which is above zero, plus `shift`.
absl::StatusOr<Predictor> Rescaled(const Model& model, double factor, double shift) {
  constexpr int kDigits = 13;  // Drops only the noise of the arithmetic.
  Predictor moved = model.predictor;
  const auto tidy = [&](double value) {
    if (!std::isfinite(value)) return value;
    return moved.scale ? WholePoints(value) : RoundToDigits(value, kDigits);
  };
  const auto on_tree = [&]() -> absl::StatusOr<Predictor> {
    for (Leaf& leaf : moved.tree.leaves) {
      Formula& formula = leaf.scores[0];
      for (double* level : {&formula.intercept, &formula.lower, &formula.upper}) {
        *level = tidy(factor * *level + shift);
      }
      for (Term& term : formula.terms) term.coefficient = tidy(factor * term.coefficient);
    }
    return moved;
  };
  const auto on_network = [&](NetworkSpec spec) -> absl::StatusOr<Predictor> {
    spec.output.center = factor * spec.output.center + shift;
    spec.output.scale *= factor;
    moved.shape = NetworkShape(std::move(spec));
    return moved;
  };
  const auto on_card = [&](const Scorecard& /*card*/) -> absl::StatusOr<Predictor> {
    NSNT_ASSIGN_OR_RETURN(CardSheet sheet, SheetOf(model));
    const double level = ((factor - 1) * moved.ScoreOfSum(0) + shift) / PointWorth(moved);
    for (SheetLine& line : sheet.lines) {
      if (line.kind == SheetLine::Kind::kRule) {
        // On a scale every rule moves by the same whole number, unless the factor parts them.
        line.points = tidy(factor * line.points + level);
      } else if (line.rule < 0 && factor != 1) {
        line.points = tidy(factor * line.points);
      }
    }
    return BuildCard(sheet, model);
  };
  return model.predictor.shape->Visit(on_tree, on_network, on_card);
}

// What to add to the score of `predictor`; and `with_slope`, the multiple of it to add as well.
absl::StatusOr<std::vector<double>> FitLevel(Predictor predictor, const Dataset& data,
                                             bool with_slope, const Job& job) {
  predictor.floor = -HUGE_VAL;
  Glm glm{.coefficients = {{}, {.held = !with_slope}}, .offsets = predictor.Scores(data.table)};
  const auto [least, most] = std::ranges::minmax(glm.offsets.values);
  const double spread = most > least ? most - least : 1;
  for (const double score : glm.offsets.values) {
    glm.entries.insert(glm.entries.end(), {{0, 1}, {1, (score - least) / spread}});
    glm.row_ends.push_back(glm.entries.size());
  }
  NSNT_ASSIGN_OR_RETURN(std::vector<double> values, FitGlm(glm, predictor.objective, data, job));
  values[1] /= spread;
  values[0] -= values[1] * least;
  return values;
}

}  // namespace

absl::Status RefitCard(const Model& model, const Dataset& data, const Job& job, CardSheet& sheet) {
  if (std::ssize(sheet.lines) > kMostRefittedLines) {
    return InvalidArgument(Option("refit"), " takes a card of up to ", kMostRefittedLines,
                           " lines");
  }
  NSNT_RETURN_IF_ERROR(FitLines(model, data, job, sheet));
  if (!model.predictor.scale) return absl::OkStatus();
  // The rules make up for the rounding of the curves.
  for (SheetLine& line : sheet.lines) line.hold |= line.rule < 0;
  return FitLines(model, data, job, sheet);
}

absl::StatusOr<Recalibrated> Recalibrate(const Model& model, const Dataset& data, bool with_slope,
                                         const Job& job) {
  constexpr int kFactorDigits = 5;
  const Objective& objective = model.predictor.objective;
  if (objective.ScoreCount() != 1) {
    return Advice(Option("recalibrate"), " needs a model with one score, but this has one for ",
                  "each class")
        .ToStatus(absl::StatusCode::kFailedPrecondition);
  }
  Recalibrated result{.predictor = model.predictor};
  if (with_slope) {
    NSNT_ASSIGN_OR_RETURN(const auto line, FitLevel(model.predictor, data, true, job));
    result.factor = RoundToDigits(1 + line[1], kFactorDigits);
    if (!(result.factor > 0)) {
      return InvalidArgument("on this table the outcome does not rise with the model's score, so ",
                             Option("slope"), " would reverse its reasons");
    }
    result.shift = ShortDecimalNear(line[0], Leeway(model.predictor, data));
    NSNT_ASSIGN_OR_RETURN(result.predictor, Rescaled(model, result.factor, result.shift));
  }
  NSNT_ASSIGN_OR_RETURN(const auto level, FitLevel(result.predictor, data, false, job));
  result.shift = ShortDecimalNear(result.shift + level[0], Leeway(model.predictor, data));
  NSNT_ASSIGN_OR_RETURN(result.predictor, Rescaled(model, result.factor, result.shift));
  return result;
}

}  // namespace nsnt
