#ifndef NSNT_CORE_EXPLAIN_EXPLAINER_H_
#define NSNT_CORE_EXPLAIN_EXPLAINER_H_

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/data/batch.h"
#include "core/explain/reasons.h"
#include "core/model/condition.h"
#include "core/model/model.h"
#include "core/model/predict.h"
#include "nsnt/v1/explanation.pb.h"

namespace nsnt {

using Explanations = google::protobuf::RepeatedPtrField<v1::Explanation>;

// Writes the `sql` of one model's rules; core/export has one. Thread-safe.
class RuleTranslator {
 public:
  virtual ~RuleTranslator() = default;
  virtual absl::Status Check(v1::SqlDialect dialect) const = 0;
  virtual std::string Translate(v1::SqlDialect dialect,
                                std::span<const Condition> conditions) const = 0;
};

// The rules of one model, and the explanations of its predictions. Build one for each loaded model
// and share it: it is thread-safe, and renders a rule once, when it is first needed.
class Explainer {
 public:
  // Without a `translator`, rules have no `sql`.
  explicit Explainer(std::shared_ptr<const Model> model,
                     std::unique_ptr<const RuleTranslator> translator = nullptr);
  ~Explainer();

  int RuleCount() const;

  // The rule of `leaf`, from 0 to RuleCount() - 1. It lives as long as this object.
  const v1::Rule& RuleAt(int leaf) const;

  // A copy of that rule with its `sql` in `dialect`, which must have passed CheckDialect.
  v1::Rule RuleIn(v1::SqlDialect dialect, int leaf) const;

  // The leaf whose rule is named `id`, or NOT_FOUND.
  absl::StatusOr<int> FindRule(std::string_view id) const;

  // INVALID_ARGUMENT for options that do not fit the model. Explain checks them too; this lets a
  // stream refuse them before its first row.
  absl::Status CheckOptions(const v1::ExplainOptions& options) const;

  // An explanation for each row of `batch`, which was read by the model's schema. A row takes from
  // microseconds to, with a counterfactual, many milliseconds; `job` can cancel between rows.
  absl::StatusOr<Explanations> Explain(const Batch& batch, const v1::ExplainOptions& options,
                                       const Job& job) const;

  // Adds the columns of reasons that `plan` asks for to what Predict made of `batch`.
  absl::Status AddReasons(const Batch& batch, const ReasonPlan& plan, const Job& job,
                          PredictedBatch& predicted) const;

 private:
  struct State;
  std::unique_ptr<const State> state_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_EXPLAINER_H_
