// What training does before and after fitting a model with a log link.
#ifndef NSNT_CORE_TRAIN_LOG_LINK_H_
#define NSNT_CORE_TRAIN_LOG_LINK_H_

#include "core/data/table.h"
#include "core/model/predictor.h"

namespace nsnt {

// Divides the target of `data` by its mean over `rows`, which is above zero, so that the recipe's
// constants suit claims of any currency and of any rarity.
void ScaleToMeanOfOne(Dataset& data, RowSpan rows);

// Adds the one number to every score of `predictor` that makes its predicted total over `rows` the
// actual one. Neither a gamma or Tweedie fit nor imitating a teacher's logarithms gives that alone.
void MatchTotal(const Dataset& data, RowSpan rows, Predictor& predictor);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_LOG_LINK_H_
