// A scorecard of two classes in whole points. docs/scorecard.md gives the arithmetic.
#ifndef NSNT_CORE_MODEL_POINT_SCALE_H_
#define NSNT_CORE_MODEL_POINT_SCALE_H_

#include <cmath>
#include <numbers>

namespace nsnt {

// Engines differ in the last bit of a slope, and halves are common. So what falls short of a half
// by less than this counts as one.
inline constexpr double kHalfSlack = 1e-9;

// The nearest whole number; a half goes up. It never reverses an order.
inline double WholePoints(double points) { return std::floor(points + (0.5 + kHalfSlack)); }

// score = points + pdo * log2(the odds against the positive class / odds).
struct PointScale {
  double points = 0;
  double odds = 1;
  double pdo = 1;
  int positive_class = 1;

  bool operator==(const PointScale&) const = default;

  // 1 if more points favour the class `label`, else -1.
  double Toward(int label) const { return label == positive_class ? -1 : 1; }

  // How far one point moves the log-odds.
  double Unit() const { return std::numbers::ln2 / pdo; }

  // The log-odds of the second class at `score`, and the way back, which does not round.
  double LogOdds(double score) const {
    return Toward(1) * ((score - points) * Unit() + std::log(odds));
  }
  double Unrounded(double log_odds) const {
    return points + (Toward(1) * log_odds - std::log(odds)) / Unit();
  }

  double Score(double log_odds) const { return WholePoints(Unrounded(log_odds)); }
};

}  // namespace nsnt

#endif  // NSNT_CORE_MODEL_POINT_SCALE_H_
