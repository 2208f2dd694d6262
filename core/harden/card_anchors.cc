#include "core/harden/card_anchors.h"

#include <utility>

#include "core/base/status_macros.h"

namespace nsnt::hardening {

absl::StatusOr<std::vector<ScoreMatrix>> FitAnchors(std::vector<AdditiveInput> inputs,
                                                    const TaughtRows& taught,
                                                    const TrainingSet& set, int rounds,
                                                    const Job& job) {
  Dataset real = set.data.Select(taught.sources);
  const RowList rows = AllRows(real.RowCount());
  const Scale unit = TargetScale(real, set.objective, rows);
  for (double& target : real.target) target = (target - unit.center) / unit.scale;
  for (AdditiveInput& input : inputs) input.binned.bins.resize(rows.size());
  NSNT_ASSIGN_OR_RETURN(AdditiveModel model, FitAdditive(inputs, {real, set.objective, rows},
                                                         {.most_rounds = rounds}, job));
  for (ScoreMatrix& table : model.tables) {
    if (table.width > 1) CenterEachRow(table);
    for (double& points : table.values) points *= unit.scale / taught.score_scale.scale;
  }
  return std::move(model.tables);
}

}  // namespace nsnt::hardening
