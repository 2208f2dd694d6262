#include "server/api/models.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"
#include "core/data/schema_proto.h"
#include "core/explain/card.h"
#include "core/explain/classes.h"
#include "core/export/sql_dialect.h"
#include "server/api/decisions.h"

namespace nsnt::server {
namespace {

constexpr int kLargestPage = 1000;

absl::StatusOr<int> PageSize(int asked) {
  if (asked < 0) return absl::InvalidArgumentError("page_size cannot be negative");
  return asked == 0 ? kLargestPage : std::min(asked, kLargestPage);
}

absl::Status BadPageToken() {
  return absl::InvalidArgumentError("page_token is not one that this listing gave; start again");
}

void Summarize(const VersionFacts& facts, v1::ModelSummary& summary) {
  Identify(facts, *summary.mutable_model());
  summary.mutable_create_time()->set_seconds(absl::ToUnixSeconds(facts.stamp.created));
  summary.set_kind(facts.kind);
  summary.set_exact(facts.exact);
  summary.set_task(facts.classifies ? v1::TASK_CLASSIFICATION : v1::TASK_REGRESSION);
  summary.set_target(facts.target);
  *summary.mutable_size() = facts.size;
}

void AddDecisionRule(const Model& model, v1::GetModelResponse& response) {
  const std::span<const std::string> classes = PredictedClasses(model);
  if (classes.empty()) return;
  const DecisionRule& rule = model.decision;
  v1::DecisionRule& message = *response.mutable_decision();
  if (classes.size() == 2) {
    message.set_positive_class(classes[rule.positive_class]);
    message.set_threshold(rule.threshold);
  } else {
    message.mutable_class_factors()->Add(rule.class_factors.begin(), rule.class_factors.end());
  }
}

// A stored trend speaks of the second of two classes, and the reply of the positive one.
void AddTrendsAndCodes(const Model& model, v1::GetModelResponse& response) {
  const bool reversed = PredictedClasses(model).size() == 2 && model.decision.positive_class == 0;
  for (int index = 0; index < model.schema.FeatureCount(); ++index) {
    const std::string& name = model.schema.features[index].name;
    if (const Trend trend = model.trends[index]; trend != Trend::kFree) {
      (*response.mutable_monotone())[name] =
          (trend == Trend::kRising) != reversed ? v1::MONOTONE_INCREASE : v1::MONOTONE_DECREASE;
    }
    if (!model.reason_codes.empty() && !model.reason_codes[index].empty()) {
      (*response.mutable_reason_codes())[name] = model.reason_codes[index];
    }
  }
}

void AddAliases(const ModelVersions& stored, v1::ModelSummary& summary) {
  for (const std::string& alias : stored.AliasesOf(summary.model().version())) {
    summary.add_aliases(alias);
  }
}

void IdentifyFormer(const std::string& name, const FormerVersion& former,
                    v1::ModelVersion& version) {
  version.set_name(name);
  version.set_version(former.version);
  version.set_hash(former.hash);
}

// Where a page of rules starts. Its token is VERSION:LEAF.
struct RulePlace {
  ServedPtr served;
  int leaf = 0;
};

absl::StatusOr<RulePlace> FindRulePlace(Store& store, const v1::ListRulesRequest& request) {
  NSNT_ASSIGN_OR_RETURN(Reference reference, Reference::Parse(request.model()));
  RulePlace place;
  if (!request.page_token().empty()) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(request.page_token(), ':');
    reference.version = ParseVersion(parts.first).value_or(0);
    place.leaf = ParseVersion(parts.second).value_or(0);
    if (reference.version == 0 || place.leaf == 0) return BadPageToken();
  }
  NSNT_ASSIGN_OR_RETURN(place.served, store.Fetch(reference));
  if (place.leaf >= place.served->explainer.RuleCount()) return BadPageToken();
  return place;
}

}  // namespace

absl::StatusOr<v1::ListModelsResponse> ListModels(Backend& backend,
                                                  const v1::ListModelsRequest& request) {
  NSNT_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  if (!request.name().empty()) NSNT_RETURN_IF_ERROR(CheckName(request.name()));
  // The token is the page's first version, as NAME@3.
  const absl::StatusOr<Reference> start =
      request.page_token().empty() ? Reference{} : Reference::Parse(request.page_token());
  if (!start.ok() || (!start->name.empty() && start->version == 0)) return BadPageToken();

  v1::ListModelsResponse response;
  for (const auto& [name, stored] : backend.store->List()) {
    if (!request.name().empty() && name != request.name()) continue;
    for (const auto& [number, version] : stored->versions) {
      if (std::tie(name, number) < std::tie(start->name, start->version)) continue;
      if (response.models_size() == page_size) {
        response.set_next_page_token(absl::StrCat(name, "@", number));
        return response;
      }
      v1::ModelSummary& summary = *response.add_models();
      if (version.facts) {
        Summarize(*version.facts, summary);
      } else {
        IdentifyFormer(name, {.version = number}, *summary.mutable_model());
        summary.set_error(std::string(version.error.message()));
      }
      AddAliases(*stored, summary);
    }
  }
  return response;
}

absl::StatusOr<v1::GetModelResponse> GetModel(Backend& backend,
                                              const v1::GetModelRequest& request) {
  NSNT_ASSIGN_OR_RETURN(const ServedPtr served, backend.store->Fetch(request.model()));
  v1::GetModelResponse response;
  Summarize(*served, *response.mutable_summary());
  AddAliases(*backend.store->VersionsOf(served->name), *response.mutable_summary());
  const Model& model = *served->model;
  *response.mutable_schema() = ToProto(model.schema);
  *response.mutable_options() = model.options;
  *response.mutable_report() = model.report;
  if (auto card = RenderScorecard(model)) *response.mutable_scorecard() = *std::move(card);
  if (std::isfinite(model.predictor.floor)) response.set_floor(model.predictor.floor);
  AddDecisionRule(model, response);
  AddTrendsAndCodes(model, response);
  if (model.policy.ByteSizeLong() > 0) *response.mutable_policy() = model.policy;
  if (!model.revisions.empty()) *response.mutable_revision() = model.revisions.back();
  return response;
}

absl::StatusOr<v1::ListRulesResponse> ListRules(Backend& backend,
                                                const v1::ListRulesRequest& request) {
  NSNT_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  NSNT_RETURN_IF_ERROR(CheckDialect(request.dialect(), "dialect"));
  NSNT_ASSIGN_OR_RETURN(const RulePlace start, FindRulePlace(*backend.store, request));
  const Explainer& explainer = start.served->explainer;
  v1::ListRulesResponse response;
  Identify(*start.served, *response.mutable_model());
  response.set_total_rules(explainer.RuleCount());
  size_t bytes = 0;
  for (int leaf = start.leaf; leaf < explainer.RuleCount(); ++leaf) {
    v1::Rule rule = explainer.RuleIn(request.dialect(), leaf);
    bytes += rule.ByteSizeLong();
    if (response.rules_size() == page_size || (bytes > kReplyBytes && leaf > start.leaf)) {
      response.set_next_page_token(absl::StrCat(start.served->version, ":", leaf));
      break;
    }
    *response.add_rules() = std::move(rule);
  }
  return response;
}

absl::StatusOr<v1::GetRuleResponse> GetRule(Backend& backend, const v1::GetRuleRequest& request) {
  NSNT_ASSIGN_OR_RETURN(const ServedPtr served, backend.store->Fetch(request.model()));
  NSNT_RETURN_IF_ERROR(CheckDialect(request.dialect(), "dialect"));
  NSNT_ASSIGN_OR_RETURN(const int leaf, served->explainer.FindRule(request.rule_id()));
  v1::GetRuleResponse response;
  Identify(*served, *response.mutable_model());
  *response.mutable_rule() = served->explainer.RuleIn(request.dialect(), leaf);
  return response;
}

absl::StatusOr<v1::GetHistoryResponse> GetHistory(Backend& backend,
                                                  const v1::GetHistoryRequest& request) {
  NSNT_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  // The token is the number of events before the page.
  const std::optional<int> first =
      request.page_token().empty() ? 0 : ParseVersion(request.page_token());
  NSNT_ASSIGN_OR_RETURN(const History history, backend.store->HistoryOf(request.name()));
  if (!first || *first > std::ssize(history)) return BadPageToken();
  constexpr size_t kEnoughBytes = 2 << 20;  // Revisions make events long.
  v1::GetHistoryResponse response;
  int end = *first;
  for (size_t bytes = 0;
       end < std::ssize(history) && end - *first < page_size && bytes < kEnoughBytes; ++end) {
    *response.add_events() = history[end];
    bytes += history[end].ByteSizeLong();
  }
  if (end < std::ssize(history)) response.set_next_page_token(absl::StrCat(end));
  return response;
}

absl::StatusOr<v1::SetAliasResponse> SetAlias(Backend& backend, const v1::SetAliasRequest& request,
                                              const Caller& caller) {
  NSNT_ASSIGN_OR_RETURN(const Store::AliasMove move,
                        backend.store->SetAlias(request.model(), request.alias(), caller));
  v1::SetAliasResponse response;
  Identify(*move.target, *response.mutable_model());
  response.set_previous_version(move.previous_version);
  return response;
}

absl::StatusOr<v1::DeleteAliasResponse> DeleteAlias(Backend& backend,
                                                    const v1::DeleteAliasRequest& request,
                                                    const Caller& caller) {
  NSNT_ASSIGN_OR_RETURN(const FormerVersion former,
                        backend.store->DeleteAlias(request.name(), request.alias(), caller));
  v1::DeleteAliasResponse response;
  IdentifyFormer(request.name(), former, *response.mutable_model());
  return response;
}

absl::StatusOr<v1::DeleteModelResponse> DeleteModel(Backend& backend,
                                                    const v1::DeleteModelRequest& request,
                                                    const Caller& caller) {
  NSNT_ASSIGN_OR_RETURN(const Reference reference, Reference::Parse(request.model()));
  if (request.all_versions() ? !reference.IsBare() : reference.version == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("name one version by its number, such as ", reference.name,
                     "@1, or give the bare name and ask for all versions"));
  }
  NSNT_RETURN_IF_ERROR(backend.store->CheckWritable());
  const auto check_log = [&](absl::Time since) {
    return request.force() ? absl::OkStatus()
                           : CheckNotInDecisionLog(backend, reference, since, caller);
  };
  // The long search is made without the store's lock. What was logged meanwhile is searched with
  // it.
  const absl::Time started = absl::Now();
  NSNT_RETURN_IF_ERROR(check_log(absl::InfinitePast()));
  NSNT_ASSIGN_OR_RETURN(const std::vector<FormerVersion> deleted,
                        backend.store->Delete(reference.name, reference.version, caller,
                                              [&] { return check_log(started); }));
  v1::DeleteModelResponse response;
  for (const FormerVersion& former : deleted) {
    IdentifyFormer(reference.name, former, *response.add_deleted());
  }
  return response;
}

}  // namespace nsnt::server
