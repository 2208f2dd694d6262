// Reasons: the features that pushed a row furthest toward the explained class, or a higher number.
#ifndef NSNT_CORE_EXPLAIN_REASONS_H_
#define NSNT_CORE_EXPLAIN_REASONS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/model.h"

namespace nsnt {

inline constexpr int kMostReasons = 20;

// A request for reasons, bound to a model.
struct ReasonPlan {
  int count = 0;
  std::optional<int> label;  // Unset for each row's predicted class.
};

// INVALID_ARGUMENT for a count out of range, a class that is unknown or has no use, or no class
// where the positive one of two is not known. `for_decision` asks for each row's predicted class.
absl::StatusOr<ReasonPlan> BindReasons(const Model& model, int count,
                                       const std::string& explained_class,
                                       bool for_decision = false);

// The features that are given under one name: a reason code, or a feature's own.
struct ReasonGroup {
  std::string name;
  std::vector<int> features;  // Ascending.
};

// In the order of their first features.
std::vector<ReasonGroup> ReasonGroups(const Model& model);

struct RankedReason {
  size_t group = 0;
  double value = 0;
};

// Fills `top` with the groups whose `contributions` add up to the most, in descending order, and
// returns the part of it that they take: only sums above zero count. Of equals the earlier group
// comes first.
std::span<RankedReason> TopReasons(std::span<const ReasonGroup> groups,
                                   std::span<const double> contributions,
                                   std::span<RankedReason> top);

// The name of the output that says which class a row's reasons point to.
inline constexpr char kExplainedClassName[] = "explained_class";

// The name of the output that holds the reasons of `rank`, from 0.
std::string ReasonColumnName(int rank);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_REASONS_H_
