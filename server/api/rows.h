// Predict and Explain, for one table or a stream. They count their rows in the model's metrics,
// and write them to any decision log.
#ifndef NSNT_SERVER_API_ROWS_H_
#define NSNT_SERVER_API_ROWS_H_

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/read/reader.h"
#include "server/api/backend.h"

namespace nsnt::server {

// A reply past the message limit is RESOURCE_EXHAUSTED.
absl::StatusOr<v1::PredictResponse> Predict(Backend& backend, const v1::PredictRequest& request,
                                            const Caller& caller);
absl::StatusOr<v1::ExplainResponse> Explain(Backend& backend, const v1::ExplainRequest& request,
                                            const Caller& caller);

enum class Effort {
  kInstant,  // It may hold a transport's thread.
  kShort,
  kLong,
};

// An estimate for a request of a few kilobytes.
Effort EffortOf(const Backend& backend, const v1::PredictRequest& request);
Effort EffortOf(const Backend& backend, const v1::ExplainRequest& request);

// Answers rows as they arrive. After Add or Close, call Next for as long as HasReply. It holds the
// rows of one message at a time, and cannot be used after an error.
template <typename StreamRequest, typename StreamResponse>
class RowStream {
 public:
  using Request = StreamRequest;

  explicit RowStream(Backend& backend, const IdleTimer* idle = nullptr)
      : backend_(backend), memory_(backend.memory, idle) {}

  // As the function above, for Add(request) and its replies.
  Effort EffortOf(const Request& request) const;

  absl::Status Add(const Request& request);
  absl::Status Close();

  bool HasReply() const {
    return next_row_ < batch_.table.RowCount() || !batch_.notices.empty() || (closed_ && !replied_);
  }
  absl::StatusOr<StreamResponse> Next(const Caller& caller);

 private:
  absl::Status Start(const Request& first);
  absl::Status Read(const v1::Table& piece);

  Backend& backend_;
  Lease memory_;
  Request settings_;  // The first message, without its data.
  ServedPtr served_;
  std::optional<BatchReader> reader_;
  Batch batch_;
  size_t next_row_ = 0;
  size_t rows_per_reply_ = 0;
  bool closed_ = false;
  bool replied_ = false;
};

using PredictStream = RowStream<v1::PredictStreamRequest, v1::PredictStreamResponse>;
using ExplainStream = RowStream<v1::ExplainStreamRequest, v1::ExplainStreamResponse>;

}  // namespace nsnt::server

#endif  // NSNT_SERVER_API_ROWS_H_
