#ifndef NSNT_CORE_NETWORK_NETWORK_H_
#define NSNT_CORE_NETWORK_NETWORK_H_

#include <memory>
#include <vector>

#include "core/data/table.h"
#include "core/network/spec.h"
#include "core/objective/objective.h"

namespace nsnt {

struct ServingForm;

// A smooth network ready to serve. It applies the spec's recoding itself. Immutable and
// thread-safe.
class Network {
 public:
  // `spec` has no step layer, and every index in it is in range.
  explicit Network(NetworkSpec spec);
  ~Network();

  const NetworkSpec& Spec() const { return spec_; }
  const ServingForm& Form() const { return *form_; }

  // The scores of `rows`, in float32. A row's scores do not depend on the other rows.
  ScoreMatrix Scores(const Table& table, RowSpan rows) const;

  // The first signals of Form(), each of which depends on one feature.
  std::vector<float> FeatureSignals(const Table& table, RowIndex row) const;

 private:
  NetworkSpec spec_;
  std::unique_ptr<const ServingForm> form_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_NETWORK_H_
