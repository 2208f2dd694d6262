#include "core/distill/members.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/base/status_macros.h"
#include "core/distill/forest.h"
#include "core/network/network.h"
#include "core/tree/cart.h"

namespace nsnt {
namespace {

struct MemberFitter {
  const MemberContext& context;
  const TrainingSet& set;
  Random random;
  const Job& job;

  absl::StatusOr<FittedMember> operator()(const CurvesMember& /*member*/) const {
    return FittedMember{[objective = set.objective](const CodedRows& coded, RowSpan rows) {
      ScoreMatrix outputs(rows.size(), objective.OutputCount());
      for (size_t i = 0; i < rows.size(); ++i)
        objective.ToOutputs(coded.curve_scores.Row(rows[i]), outputs.Row(i));
      return outputs;
    }};
  }

  absl::StatusOr<FittedMember> operator()(const BoosterMember& member) const {
    BoostSettings settings = member.settings;
    const auto rows = static_cast<int>(set.rows.size());
    settings.leaves = std::clamp(rows / static_cast<int>(member.rows_per_leaf), 4, settings.leaves);
    settings.min_leaf_rows = std::clamp(rows / 50, 1, settings.min_leaf_rows);
    NSNT_ASSIGN_OR_RETURN(Booster booster, Booster::Fit(context.coded, set, settings, random, job));
    const int trees = booster.TreeCount();
    return FittedMember{[booster = std::make_shared<Booster>(std::move(booster)),
                         objective = set.objective](const CodedRows& coded, RowSpan some) {
                          return objective.ToOutputs(booster->Scores(coded, some));
                        },
                        trees};
  }

  absl::StatusOr<FittedMember> operator()(const NetworkMember& member) const {
    const Dataset& data = set.data;
    const size_t rows = set.rows.size();
    const int grown = std::min(static_cast<int>(member.leaves_per_root_row * std::sqrt(rows)),
                               AffordableLeaves(member.run, data.schema, {}) / 2);
    const GrowthLimits limits{.max_leaves = std::max(member.leaves, grown), .min_leaf_rows = 3};
    NSNT_ASSIGN_OR_RETURN(const Tree tree, GrowCart(data, set.rows, limits, job));
    SoftRecipe run = member.run;
    run.epochs = std::clamp(static_cast<int>(context.recipe.member_row_visits / rows), 1,
                            context.recipe.member_epochs);
    const Encoding encoding = SoftEncoding(run, set, {});
    const Scale output = TargetScale(data, set.objective, set.rows);
    NSNT_ASSIGN_OR_RETURN(
        Tuned tuned,
        FineTune(
            SoftStart(tree, set, encoding, output, run.shape),
            Examples(data, set.objective, encoding.front.scales, output), set.rows, set.validation,
            WithOptions(SoftSchedule(run, rows), context.options, context.deadline), random, job));
    return FittedMember{
        [network = std::make_shared<Network>(WithoutIdleConnections(std::move(tuned.spec))),
         objective = set.objective](const CodedRows& coded, RowSpan some) {
          return objective.ToOutputs(network->Scores(coded.data.table, some));
        }};
  }

  absl::StatusOr<FittedMember> operator()(const ForestMember& member) const {
    NSNT_ASSIGN_OR_RETURN(Forest forest, Forest::Grow(set.data, set.rows, member.trees,
                                                      member.feature_share, random, job));
    return FittedMember{[forest = std::make_shared<Forest>(std::move(forest))](
                            const CodedRows& coded, RowSpan rows) {
      return forest->Outputs(coded.data.table, rows);
    }};
  }
};

}  // namespace

absl::StatusOr<FittedMember> FitMember(const MemberPlan& plan, const MemberContext& context,
                                       const TrainingSet& set, Random random, const Job& job) {
  return std::visit(MemberFitter{context, set, random, job}, plan.kind);
}

}  // namespace nsnt
