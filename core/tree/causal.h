// Trees of treatment effects, for a randomised trial.
#ifndef NSNT_CORE_TREE_CAUSAL_H_
#define NSNT_CORE_TREE_CAUSAL_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/table.h"
#include "core/tree/growth.h"
#include "core/tree/tree.h"

namespace nsnt {

struct EffectEstimator {
  enum class Kind : uint8_t {
    kReg,  // The difference of the arms' means.
    kIpw,  // The mean of y (d - xi) / (xi (1 - xi)), for outcome y and treatment d.
  };

  Kind kind = Kind::kReg;
  // The probability of treatment, xi. Default: the treated share of the rows at hand.
  std::optional<double> treatment_share;
};

struct EffectEstimate {
  double effect = 0;
  double standard_error = 0;
  double degrees_of_freedom = 1;
  size_t treated_rows = 0;
  size_t control_rows = 0;
};

// A standard error needs this many rows of each arm.
inline constexpr size_t kFewestArmRows = 2;

// The number of `rows` in the arm that has fewer.
size_t SmallerArmRows(const Dataset& data, RowSpan rows);

// Grows the tree whose splits maximise nL nR / n (effectL - effectR)^2, which for IPW is the drop
// in the squared error of the transformed outcome. `limits.min_leaf_rows` holds for each arm.
// Leaves are empty. Fails only when cancelled.
absl::StatusOr<Tree> GrowCausal(const Dataset& data, RowSpan rows, const GrowthLimits& limits,
                                const EffectEstimator& estimator, const Job& job);

// That gain for each split of a tree that was grown on `rows`.
std::vector<double> EffectGains(const Tree& tree, const Dataset& data, RowSpan rows,
                                const EffectEstimator& estimator);

// A cautious estimate, from the rows `scored`, of what each split saves in the squared error of the
// effects estimated on `fitted`. Caution keeps noise from passing for a subgroup.
std::vector<double> HeldOutEffectGains(const Tree& tree, const Dataset& data, RowSpan fitted,
                                       RowSpan scored, const EffectEstimator& estimator);

// The effect in each leaf, which must hold kFewestArmRows of each arm among `rows`.
std::vector<EffectEstimate> EstimateEffects(const Tree& tree, const Dataset& data, RowSpan rows,
                                            const EffectEstimator& estimator);

}  // namespace nsnt

#endif  // NSNT_CORE_TREE_CAUSAL_H_
