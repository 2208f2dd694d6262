#include "server/api/threshold.h"

#include <utility>

#include "core/assess/cutoff.h"
#include "core/base/status_macros.h"
#include "core/model/positive_class.h"

namespace nsnt::server {

absl::StatusOr<v1::SetThresholdResponse> SetThreshold(Backend& backend,
                                                      const v1::SetThresholdRequest& request,
                                                      const Caller& caller) {
  NSNT_ASSIGN_OR_RETURN(const ServedPtr served, backend.store->Fetch(request.model()));
  Model model = *served->model;
  if (!request.positive_class().empty()) {
    NSNT_ASSIGN_OR_RETURN(model, WithPositiveClass(std::move(model), request.positive_class()));
  }
  NSNT_ASSIGN_OR_RETURN(model, WithThreshold(model, request.threshold()));
  NSNT_ASSIGN_OR_RETURN(const ServedPtr saved,
                        backend.store->Save(served->name, model, {}, caller));
  v1::SetThresholdResponse response;
  Identify(*saved, *response.mutable_model());
  return response;
}

}  // namespace nsnt::server
