// Models and their reports, for people.
#ifndef NSNT_CLIENT_CLI_MODEL_TEXT_H_
#define NSNT_CLIENT_CLI_MODEL_TEXT_H_

#include <string>
#include <vector>

#include "core/present/score_text.h"
#include "nsnt/v1/service.pb.h"

namespace nsnt::cli {

// NAME@3.
std::string VersionName(const v1::ModelVersion& version);

bool IsDate(const v1::Schema& schema, const std::string& feature);

// What a causal tree's effect is on: the target, or the chance of the later of its two classes.
std::string OutcomeName(const v1::Schema& schema);

bool HasLogLink(const v1::Schema& schema);

// What a rule's evidence measures: the target, or "claims per unit of years".
std::string RateName(const v1::Schema& schema);

// A sentence on whether a model's rules give its predictions exactly.
std::string FidelityText(const v1::GetModelResponse& model);

// `kind` is the one that was asked for.
std::string TrainingText(const v1::TrainResponse& reply, v1::ModelKind kind);

// `card_rules` are all the rules of a scorecard; other models need none.
std::string ModelText(const v1::GetModelResponse& model, const std::vector<v1::Rule>& card_rules);

std::string ModelListText(const std::vector<v1::ModelSummary>& models);

// A line for each change, indented.
std::string ChangesText(const v1::Revision& revision);

// Its parent, caller, note and changes. `version` names what it made.
std::string RevisionText(const std::string& version, const v1::Revision& revision);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_MODEL_TEXT_H_
