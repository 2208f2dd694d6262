#ifndef NSNT_CORE_TRAIN_UNSEEN_H_
#define NSNT_CORE_TRAIN_UNSEEN_H_

#include "core/curve/scorecard.h"
#include "core/network/spec.h"
#include "core/train/problem.h"
#include "core/tree/tree.h"

namespace nsnt {

// Training says nothing of a label that it never saw, or of a gap in a column that had none. These
// make such a cell count as the commonest label or the median, and change no training row's answer.
// Among very many labels none is typical, so there the cell keeps going with most of the rows.
Tree WithUnseenAsTypical(Tree tree, const Problem& problem);
NetworkSpec WithUnseenAsTypical(NetworkSpec spec, const Problem& problem);
Scorecard WithUnseenAsTypical(Scorecard card, const Problem& problem);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_UNSEEN_H_
