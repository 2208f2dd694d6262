// Operations on stored models; service.proto documents each.
#ifndef NSNT_SERVER_API_MODELS_H_
#define NSNT_SERVER_API_MODELS_H_

#include "absl/status/statusor.h"
#include "server/api/backend.h"

namespace nsnt::server {

absl::StatusOr<v1::ListModelsResponse> ListModels(Backend& backend,
                                                  const v1::ListModelsRequest& request);
absl::StatusOr<v1::GetModelResponse> GetModel(Backend& backend, const v1::GetModelRequest& request);
absl::StatusOr<v1::ListRulesResponse> ListRules(Backend& backend,
                                                const v1::ListRulesRequest& request);
absl::StatusOr<v1::GetRuleResponse> GetRule(Backend& backend, const v1::GetRuleRequest& request);

// These wait for the disk.
absl::StatusOr<v1::GetHistoryResponse> GetHistory(Backend& backend,
                                                  const v1::GetHistoryRequest& request);
absl::StatusOr<v1::SetAliasResponse> SetAlias(Backend& backend, const v1::SetAliasRequest& request,
                                              const Caller& caller);
absl::StatusOr<v1::DeleteAliasResponse> DeleteAlias(Backend& backend,
                                                    const v1::DeleteAliasRequest& request,
                                                    const Caller& caller);
absl::StatusOr<v1::DeleteModelResponse> DeleteModel(Backend& backend,
                                                    const v1::DeleteModelRequest& request,
                                                    const Caller& caller);

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_MODELS_H_
