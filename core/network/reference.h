// The network's forward pass in plain doubles: the oracle for the kernels.
#ifndef NSNT_CORE_NETWORK_REFERENCE_H_
#define NSNT_CORE_NETWORK_REFERENCE_H_

#include <vector>

#include "core/data/table.h"
#include "core/network/spec.h"

namespace nsnt {

// The signal of a ramp input for the standardised cell `z`.
double Ramp(const Input& input, double z);

// The scores of one row. Every activation is allowed, the step too.
std::vector<double> ReferenceScores(const NetworkSpec& spec, Table::RowView row);

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_REFERENCE_H_
