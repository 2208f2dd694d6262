#ifndef NSNT_CORE_TRAIN_OBLIQUE_H_
#define NSNT_CORE_TRAIN_OBLIQUE_H_

#include "core/tree/oblique/oblique.h"
#include "nsnt/v1/training.pb.h"

namespace nsnt {

// The settings that `options` ask of an oblique tree, or of the one that a neural tree starts from.
ObliqueSettings ObliqueSettingsOf(const v1::TrainOptions& options);

}  // namespace nsnt

#endif  // NSNT_CORE_TRAIN_OBLIQUE_H_
