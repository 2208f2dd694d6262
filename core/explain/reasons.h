// Reasons: the features that pushed a row furthest toward the explained class, or a higher number.
#ifndef NSNT_CORE_EXPLAIN_REASONS_H_
#define NSNT_CORE_EXPLAIN_REASONS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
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

struct RankedReason {
  size_t reason = 0;  // Its place in ReasonBook::Names.
  double value = 0;
};

// All the reasons that a model can give.
class ReasonBook {
 public:
  // The features that are given under one name: a reason code, or a feature's own. Its reasons are
  // from `first` up to `end`: that of ordinary values, that of gaps, and one for each special code.
  struct Group {
    std::vector<int> features;  // Ascending.
    size_t first = 0;
    size_t end = 0;
  };

  // A gap or special code, which is a reason of its own.
  struct Apart {
    double cell = 0;
    size_t reason = 0;
  };

  explicit ReasonBook(const Model& model);

  const std::vector<std::string>& Names() const { return names_; }

  // For each name, its sentence or else itself. Empty where the model has no sentences.
  const std::vector<std::string>& Texts() const { return texts_; }

  // In the order of their first features.
  const std::vector<Group>& Groups() const { return groups_; }
  const Group& GroupOf(int feature) const { return groups_[group_of_[feature]]; }
  const std::vector<Apart>& CellsApart(int feature) const { return apart_[feature]; }

  // The reason that `cell` of `feature` counts toward.
  size_t ReasonOf(int feature, double cell) const;

  // Fills `top` with the reasons whose `pushes` add up to the most, in descending order, and
  // returns the part of it that they take: only material sums count. Of equals the earlier comes
  // first.
  std::span<RankedReason> Top(absl::FunctionRef<double(int feature)> cell_of,
                              std::span<const double> pushes, std::span<RankedReason> top) const;

 private:
  double material_;
  std::vector<std::string> names_;
  std::vector<std::string> texts_;
  std::vector<Group> groups_;
  // Both by feature.
  std::vector<size_t> group_of_;
  std::vector<std::vector<Apart>> apart_;
};

// The name of the output that says which class a row's reasons point to.
inline constexpr char kExplainedClassName[] = "explained_class";

// The name of the output that holds the reasons of `rank`, from 0.
std::string ReasonColumnName(int rank);

// The name of the output that holds their sentences.
inline std::string ReasonTextColumnName(int rank) { return ReasonColumnName(rank) + "_text"; }

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_REASONS_H_
