// What a model expected beside what happened, as v1::Segment describes it.
#ifndef NSNT_CORE_ASSESS_SEGMENTS_H_
#define NSNT_CORE_ASSESS_SEGMENTS_H_

#include <vector>

#include "core/assess/scored_rows.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

// All of `scored`, which has rows, as one segment without a name.
v1::Segment WholeSegment(const ScoredRows& scored);

std::vector<v1::Segment> SegmentsByRule(const ScoredRows& scored);
std::vector<v1::Segment> SegmentsByBand(const ScoredRows& scored);

}  // namespace nsnt

#endif  // NSNT_CORE_ASSESS_SEGMENTS_H_
