#include "server/api/threshold.h"

#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/explain/classes.h"

namespace nsnt::server {

absl::StatusOr<v1::SetThresholdResponse> SetThreshold(Backend& backend,
                                                      const v1::SetThresholdRequest& request,
                                                      const Caller& caller) {
  NSNT_ASSIGN_OR_RETURN(const ServedPtr served, backend.store->Fetch(request.model()));
  if (PredictedClasses(*served->model).size() != 2) {
    return absl::FailedPreconditionError("only a model of two classes has a threshold");
  }
  if (!(request.threshold() > 0 && request.threshold() < 1)) {
    return InvalidArgument(Option("threshold"), " must be between 0 and 1");
  }
  Model model = *served->model;
  model.decision.threshold = request.threshold();
  NSNT_ASSIGN_OR_RETURN(const ServedPtr saved,
                        backend.store->Save(served->name, model, "", caller));
  v1::SetThresholdResponse response;
  Identify(*saved, *response.mutable_model());
  return response;
}

}  // namespace nsnt::server
