#include "server/api/threshold.h"

#include "core/assess/cutoff.h"
#include "core/base/status_macros.h"

namespace nsnt::server {

absl::StatusOr<v1::SetThresholdResponse> SetThreshold(Backend& backend,
                                                      const v1::SetThresholdRequest& request,
                                                      const Caller& caller) {
  NSNT_ASSIGN_OR_RETURN(const ServedPtr served, backend.store->Fetch(request.model()));
  NSNT_ASSIGN_OR_RETURN(const Model model, WithThreshold(*served->model, request.threshold()));
  NSNT_ASSIGN_OR_RETURN(const ServedPtr saved,
                        backend.store->Save(served->name, model, "", caller));
  v1::SetThresholdResponse response;
  Identify(*saved, *response.mutable_model());
  return response;
}

}  // namespace nsnt::server
