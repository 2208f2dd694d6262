// Two-sided 95% confidence intervals.
#ifndef NSNT_CORE_ASSESS_INTERVALS_H_
#define NSNT_CORE_ASSESS_INTERVALS_H_

namespace nsnt {

inline constexpr double kNormal975 = 1.959963984540054;

struct Bounds {
  double lower = 0;
  double upper = 0;
};

// The 97.5% point of Student's t, for 1 or more degrees of freedom, which need not be whole.
double StudentT975(double degrees_of_freedom);

// Wilson's interval for a `share` seen among `rows`, which is above zero.
Bounds WilsonInterval(double share, double rows);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_INTERVALS_H_
