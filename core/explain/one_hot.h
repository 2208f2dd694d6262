// Sets of one-hot columns, which a counterfactual changes together.
#ifndef NSNT_CORE_EXPLAIN_ONE_HOT_H_
#define NSNT_CORE_EXPLAIN_ONE_HOT_H_

#include <vector>

#include "core/data/table.h"
#include "core/model/model.h"
#include "core/model/variants.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// Columns of 0 and 1, or false and true, of which none of `rows` has two on. They must also look
// related: by a name's first words, such as "region_", or as neighbours of which one is always on.
std::vector<v1::OneHotSet> FindOneHotSets(const Schema& schema, const Table& table, RowSpan rows);

// A v1::OneHotSet, bound to a model.
struct OneHotSet {
  struct Member {
    int feature = 0;
    double off = 0;  // Its two cells.
    double on = 1;
  };

  std::vector<Member> members;
  bool exhaustive = false;

  // A copy of `row` for each other valid state of the set.
  std::vector<Cells> Switches(const Cells& row) const;
};

// The sets in the model's report. That is not checked on loading, so unfit names are left out.
std::vector<OneHotSet> OneHotSetsOf(const Model& model);

}  // namespace nsnt

#endif  // NSNT_CORE_EXPLAIN_ONE_HOT_H_
