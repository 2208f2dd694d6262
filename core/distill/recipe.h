#ifndef NSNT_CORE_DISTILL_RECIPE_H_
#define NSNT_CORE_DISTILL_RECIPE_H_

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "core/curve/additive.h"
#include "core/curve/simplify.h"
#include "core/distill/booster.h"
#include "core/distill/category_pairs.h"
#include "core/distill/extra_rows.h"
#include "core/network/soft_run.h"

namespace nsnt {

// The kinds of committee member, each with its settings.

// The sum of the curves that FeatureCoder fits.
struct CurvesMember {};

struct BoosterMember {
  BoostSettings settings;
  // A smaller table gets fewer leaves than `settings` allows: one for this many rows.
  size_t rows_per_leaf = 60;
};

// A soft neural tree, stopped early.
struct NetworkMember {
  SoftRecipe run;
  int leaves = 32;
  // On a larger table the leaves grow to this times the root of the rows, if its width allows.
  double leaves_per_root_row = 0;
};

// Extremely randomised trees.
struct ForestMember {
  int trees = 12;
  double feature_share = 1;  // Of the features, tried at each split.
};

struct MemberPlan {
  std::variant<CurvesMember, BoosterMember, NetworkMember, ForestMember> kind;
  // Its fits times the table's rows stay near this, however much weight it has.
  double row_budget = 0;
  // It takes part where the table has from `least_rows` to `most_rows`.
  size_t most_rows = SIZE_MAX;
  size_t least_rows = 0;
};

// The tuned numbers of the default recipe. docs/models.md describes its steps.
struct Recipe {
  // A shorter table trains in a second or two, so it takes none of the short cuts.
  static constexpr size_t kLongTableRows = 4000;

  // The committee.

  // With fewer rows the network learns from the rows alone, as no fold could be checked.
  size_t least_committee_rows = 10;
  // It sees a sample of at most this many rows, and rows times classes, which bounds its time and
  // memory.
  size_t most_committee_rows = 250'000;
  size_t most_committee_scores = 5'000'000;
  int folds = 5;
  // The members are tried on as many folds as keep the table's rows times those folds near this.
  double trial_rows = 5000;
  // More folds follow, up to these rows, until the standard error of the loss is this share of it.
  double most_trial_rows = 50'000;
  double steady_loss_error = 0.07;
  // Then they share this many fits by their weights, or as many as `seat_rows` rows pay for.
  double least_seats = 8;
  double seat_rows = 80'000;
  double more_trees = 1.25;  // A booster's trees on all rows, over those that it kept on a fold.
  // With a time column, every choice is made on this share of the rows, the latest. More steadies
  // the choices, but makes them for a model that has seen less.
  double latest_share = 0.2;
  std::vector<MemberPlan> members = {
      {CurvesMember()},  // It must be first.
      // Interactions on top of the curves: best where the target is noisy.
      {BoosterMember{{.from_curves = true, .leaves = 16, .column_share = 0.5}}, 150'000},
      // Best where the target is rough. A long table loses nothing by a brisker one.
      {BoosterMember{{.leaves = 63, .rate = 0.06, .patience = 40}}, 150'000, kLongTableRows - 1},
      {BoosterMember{{.leaves = 63, .rate = 0.08, .column_share = 0.5, .patience = 25}}, 150'000,
       SIZE_MAX, kLongTableRows},
      // A smooth network, and a sharp one with curves of its own.
      {NetworkMember{{.learn_curves = false, .rate = 0.01, .least_steps = 1000}, 32, 0.6}, 30'000},
      {NetworkMember{
           {.shape = {.contrast = {2, 1}, .leaf_lift = 0}, .penalty = 0.1, .least_steps = 1000},
           32,
           0.6},
       60'000},
      // The rest pay only on small tables: a nearly linear network, a tiny one almost without
      // penalties, which finds faint directions, and a forest.
      {NetworkMember{{.shape = {.leaf_lift = 1}, .learn_curves = false, .least_steps = 600}, 16},
       5'000, 10'000},
      {NetworkMember{{.shape = {.leaf_lift = 0},
                      .learn_curves = false,
                      .rate = 0.1,
                      .penalty = 0.01,
                      .least_steps = 2000},
                     4},
       5'000, 10'000},
      {ForestMember{16, 0.6}, 25'000, 10'000},
  };
  // A member network takes this many passes over its rows, but visits no more rows in all than
  // this.
  int member_epochs = 40;
  size_t member_row_visits = 500'000;

  // Curves and categories.

  AdditiveSettings curves;
  int curve_steps = 600;  // Rounds times scores: many classes get fewer rounds.
  PairSearch pairs;
  // A column of more categories is read as values. Indicators are more flexible, but cost time.
  size_t most_indicators = 16;
  size_t category_values = 3;  // Of many classes, how many get a value for each category.
  size_t derived_bins = 64;    // For values and counts, which are too noisy for finer bins.
  // A category with this many rows, whose effect is this many times its noise in variance, has one
  // value for all folds. That keeps it apart from the others, but lets its rows' targets leak.
  double common_category_rows = 200;
  double common_signal_ratio = 4;
  // A number's curve as the network first reads it. More pieces catch spikes, and slow serving.
  CurveBudget effect_curve = {.most_parts = 48, .part_price = 2};

  // The student: the network that is kept.

  // Its effort is the root of the share by which the curves alone trail the committee, from this up
  // to 1: it starts from those curves, and has only the rest to learn. The effort scales
  // `most_extra_rows` and `student_row_visits`.
  double least_effort = 0.5;
  // A long table's student is first tried at a quarter of its size only at the least effort, and
  // then for about this many rows in all.
  size_t quarter_size_row_visits = 1'500'000;
  // Extra rows number this many, plus so many for each real row, within limits on rows and cells.
  size_t least_extra_rows = 7000;
  size_t extra_rows_per_row = 8;
  size_t most_extra_rows = 160'000;
  size_t most_extra_cells = 5'000'000;
  Reach reach = {.neighbours = 10,
                 .least_step = -0.2,
                 .most_step = 1,
                 .stray_share = 0.08,
                 .unseen_share = 0.5};
  // The student sees a real row up to this many more times in a pass, as it is sure to be typical.
  size_t real_row_copies = 2;
  // A real row's number moves this far from the committee's to its own, which keeps fine detail.
  // It is scaled by the committee's R², as in a noisy table the difference is mostly noise.
  double truth_share = 0.15;
  SoftRecipe student = {.rate = 0.013, .penalty = 0.05, .epochs = 25, .connections = 8000};
  size_t student_row_visits = 6'000'000;  // Fewer epochs keep to this, down to `least_epochs`.
  int least_epochs = 5;
  size_t category_width = 4;  // The numbers that it learns for each of many categories.
  double leaves_per_root_row = 2.5;
  // The rougher the target, the sharper its splits start: this times the tree members' weight.
  double contrast_per_roughness = 2;
  // A larger student must lower the loss by this share to be worth its longer rules.
  double least_gain = 0.003;
  // A student this close to the committee, as a share of the committee's own loss, is large enough.
  double close_enough = 0.01;
};

}  // namespace nsnt

#endif  // NSNT_CORE_DISTILL_RECIPE_H_
