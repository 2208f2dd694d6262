// Every change to a model after its training.
#ifndef NSNT_CORE_REVISE_REVISE_H_
#define NSNT_CORE_REVISE_REVISE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/export/card_sheet.h"
#include "core/model/model.h"

namespace nsnt {

// v1::ReviseRequest documents the fields.
struct RevisionPlan {
  std::optional<CardSheet> card;
  std::optional<Dataset> data;  // Refitting and recalibrating need it.
  bool refit = false;
  bool recalibrate = false;
  bool slope = false;
  v1::Policy policy;
  std::string positive_class;
  std::optional<double> threshold;
  std::map<std::string, std::string> reason_codes;
};

struct Revised {
  Model model;
  std::vector<std::string> notices;
  std::vector<std::string> warnings;
};

// `parent` as `plan` changes it. Its last revision is `revision`, with the changes filled in.
absl::StatusOr<Revised> Revise(const Model& parent, RevisionPlan plan, v1::Revision revision,
                               const Job& job);

}  // namespace nsnt

#endif  // NSNT_CORE_REVISE_REVISE_H_
