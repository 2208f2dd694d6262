#ifndef NSNT_CLIENT_CLI_EXPLANATION_TEXT_H_
#define NSNT_CLIENT_CLI_EXPLANATION_TEXT_H_

#include <string>

#include "nsnt/v1/service.pb.h"

namespace nsnt::cli {

// One row's explanation, for someone who knows the table and nothing of the method. Parts that
// `explanation` lacks are left out.
std::string ExplanationText(const v1::Explanation& explanation, const v1::GetModelResponse& model);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_EXPLANATION_TEXT_H_
