#ifndef NSNT_CORE_HARDEN_SPLIT_H_
#define NSNT_CORE_HARDEN_SPLIT_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "core/base/job.h"
#include "core/harden/bins.h"
#include "core/harden/taught_rows.h"
#include "core/tree/growth.h"

namespace nsnt::hardening {

// Finds the split after which a short formula on each side imitates the teacher best.
class FormulaSplitFinder : public SplitFinder {
 public:
  // `taught` and `job` must outlive the finder.
  FormulaSplitFinder(const TaughtRows& taught, const HardenOptions& options, const Job& job);

  // Applies the options' row limits to the real rows, which implies `min_child_rows`.
  std::optional<SplitProposal> Find(RowSpan rows, size_t min_child_rows) override;

 private:
  const TaughtRows& taught_;
  const HardenOptions options_;
  const Job& job_;
  std::vector<CuttableFeature> features_;
};

}  // namespace nsnt::hardening

#endif  // NSNT_CORE_HARDEN_SPLIT_H_
