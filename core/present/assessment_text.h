// An assessment as tables, for the command and the report.
#ifndef NSNT_CORE_PRESENT_ASSESSMENT_TEXT_H_
#define NSNT_CORE_PRESENT_ASSESSMENT_TEXT_H_

#include <limits>
#include <string>
#include <vector>

#include "core/present/plain_text.h"
#include "nsnt/v1/assessment.pb.h"

namespace nsnt {

// What Evaluate found. The names are such as NAME@3.
struct Evaluated {
  const v1::Scores& scores;
  const v1::Assessment& assessment;
  std::string name;
  std::string against_name;
};

// The scores with their intervals first, then a table for each other part but the cut-offs. Of
// rules, features and classes, only the `most_rows` largest are listed.
std::vector<TextTable> AssessmentTables(const Evaluated& evaluated,
                                        int most_rows = std::numeric_limits<int>::max());

// For an assessment with a `cutoff`.
TextTable CutoffTable(const Evaluated& evaluated);

}  // namespace nsnt

#endif  // NSNT_CORE_PRESENT_ASSESSMENT_TEXT_H_
