#ifndef NSNT_CLIENT_CLI_CARD_TEXT_H_
#define NSNT_CLIENT_CLI_CARD_TEXT_H_

#include <string>
#include <vector>

#include "nsnt/v1/service.pb.h"

namespace nsnt::cli {

// A scorecard's lines, to the last digit and with their evidence, and then its `rules`.
std::string CardText(const v1::GetModelResponse& model, const std::vector<v1::Rule>& rules);

}  // namespace nsnt::cli

#endif  // NSNT_CLIENT_CLI_CARD_TEXT_H_
