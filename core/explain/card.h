// A scorecard as it is printed. docs/explanations.md gives the grammar.
#ifndef NSNT_CORE_EXPLAIN_CARD_H_
#define NSNT_CORE_EXPLAIN_CARD_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/curve/curve.h"
#include "core/model/card_lines.h"
#include "core/model/model.h"
#include "nsnt/v1/explanation.pb.h"

namespace nsnt {

// The class that a printed score speaks of: the positive one of two. Empty for a number.
std::string PrintedClass(const Model& model, size_t score);

// Stored points, or a stored curve, as printed: negated where the first of two classes is the
// positive one. Points on a scale are stored as they are printed.
double Printed(const Model& model, double points);
Curve Printed(const Model& model, Curve curve);

// Unset for another kind of model.
std::optional<v1::Scorecard> RenderScorecard(const Model& model);

// The weights of `rule` that are not 1.
std::vector<v1::CurveWeight> WeightsOf(const Model& model, int rule);

// `-1.2 + curves (weights: age = 0.5), at least 0`.
std::string CardFormulaText(const Model& model, int rule, size_t score);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_CARD_H_
