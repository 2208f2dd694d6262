// The store and training under many threads, without gRPC, so that ThreadSanitizer can watch.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/api/rows.h"
#include "server/api/training.h"
#include "server/decisions/record.h"
#include "server/decisions/search.h"
#include "tests/server/scratch.h"

namespace nsnt::server {
namespace {

// y is `high` from x = 50 on, and 0 before.
v1::TrainRequest StepRequest(int high) {
  v1::TrainRequest request;
  request.set_name("m");
  request.mutable_options()->set_target("y");
  request.mutable_options()->set_task(v1::TASK_REGRESSION);
  request.mutable_options()->set_kind(v1::MODEL_KIND_CART);
  std::string& csv = *request.mutable_data()->mutable_csv() = "x,y\n";
  for (int x = 0; x < 100; ++x) absl::StrAppend(&csv, x, ",", x >= 50 ? high : 0, "\n");
  return request;
}

absl::StatusOr<v1::ModelVersion> TrainOn(Backend& backend, const v1::TrainRequest& request,
                                         const Job& job = {}) {
  const Caller caller;
  Training training(backend, caller);
  NSNT_RETURN_IF_ERROR(training.Add(request));
  NSNT_ASSIGN_OR_RETURN(const v1::TrainResponse response, training.Finish(job));
  return response.model();
}

// Two servers on one folder.
class Replicas : public testing::Test {
 protected:
  Backend& Replica(int index) { return index % 2 == 0 ? one_ : two_; }

  const Scratch scratch_;
  Backend one_ = Start();
  Backend two_ = Start();

 private:
  Backend Start() const {
    return {{.threads = 2},
            {},
            Store::Open(scratch_.path / "store", false).value(),
            DecisionLog::Open(scratch_.path / "decisions", 0).value()};
  }
};

TEST_F(Replicas, WritersNeverShareANumber) {
  std::vector<int> numbers(24);
  Job{.threads = 4}.ParallelFor(numbers.size(), [&](size_t task) {
    numbers[task] = TrainOn(Replica(task), StepRequest(1)).value().version();
  });
  EXPECT_EQ(std::set(numbers.begin(), numbers.end()).size(), numbers.size());
  one_.store->Refresh();
  EXPECT_EQ(one_.store->VersionsOf("m")->versions.size(), numbers.size());
}

TEST_F(Replicas, ReadersSeeOnlyWholeStatesWhileTheLiveVersionIsReplaced) {
  ASSERT_TRUE(TrainOn(one_, StepRequest(1)).ok());
  ASSERT_TRUE(one_.store->SetAlias("m@1", "live", {}).ok());
  std::atomic<int> promoted = 1;
  const auto read = [&](const std::stop_token& stop, Backend* backend) {
    v1::ExplainRequest request;
    request.set_model("m");
    request.mutable_data()->set_csv("x\n99\n");
    do {
      backend->store->Refresh();
      const absl::StatusOr<v1::ExplainResponse> reply = Explain(*backend, request, {});
      ASSERT_TRUE(reply.ok()) << reply.status();
      ASSERT_EQ(reply->explanations(0).prediction().number_value(), reply->model().version());
      ASSERT_LE(reply->model().version(), promoted);
    } while (!stop.stop_requested());
  };
  const std::jthread readers[] = {std::jthread(read, &one_), std::jthread(read, &two_),
                                  std::jthread(read, &two_)};
  for (int version = 2; version <= 30; ++version) {
    ASSERT_TRUE(TrainOn(one_, StepRequest(version)).ok());
    promoted = version;
    ASSERT_TRUE(one_.store->SetAlias(absl::StrCat("m@", version), "live", {}).ok());
    ASSERT_TRUE(one_.store->Delete("m", version - 1, {}).ok());
  }
}

TEST_F(Replicas, ASearchGivesEveryLoggedRowOnceAndInOrderOfTime) {
  ASSERT_TRUE(TrainOn(one_, StepRequest(1)).ok());
  v1::PredictRequest request;
  request.set_model("m@1");
  request.mutable_data()->set_csv("x\n1\n99\n");
  constexpr size_t kCalls = 2000;  // Their records fill several of a search's blocks.
  Job{.threads = 4}.ParallelFor(
      kCalls, [&](size_t task) { ASSERT_TRUE(Predict(Replica(task), request, {}).ok()); });

  DecisionSearch search(one_.decisions->Folder(), {.name = "m"});
  std::vector<std::string> times;
  std::set<std::string> records;
  while (const std::optional<std::string> record = search.Next({}).value()) {
    times.push_back(record->substr(kTimeOffset, kTimeLength));
    records.insert(*record);
  }
  EXPECT_EQ(times.size(), 2 * kCalls);
  EXPECT_EQ(records.size(), 2 * kCalls);
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

TEST_F(Replicas, RacingRepeatsOfARequestShareOneVersion) {
  v1::TrainRequest request = StepRequest(1);
  request.set_request_id("once");
  Job{.threads = 4}.ParallelFor(
      8, [&](size_t task) { EXPECT_EQ(TrainOn(Replica(task), request).value().version(), 1); });
}

TEST_F(Replicas, ACacheWithRoomForOneVersionGivesEachReaderItsOwn) {
  for (int version = 1; version <= 3; ++version) {
    ASSERT_TRUE(TrainOn(one_, StepRequest(version)).ok());
  }
  Backend cramped({}, {}, Store::Open(scratch_.path / "store", true, 1).value());
  Job{.threads = 4}.ParallelFor(200, [&](size_t task) {
    v1::PredictRequest request;
    request.set_model(absl::StrCat("m@", 1 + task % 3));
    request.mutable_data()->set_csv("x\n99\n");
    EXPECT_EQ(Predict(cramped, request, {}).value().predictions().prediction().numbers(0),
              1 + task % 3);
  });
  EXPECT_TRUE(cramped.store->FindLoaded("m")) << "the name serves it";
  EXPECT_FALSE(cramped.store->FindLoaded("m@1") || cramped.store->FindLoaded("m@2"));
}

TEST_F(Replicas, ParallelNeuralTrainingsAgreeAndACancelledOneSavesNothing) {
  v1::TrainRequest request = StepRequest(1);
  request.mutable_options()->set_kind(v1::MODEL_KIND_NEURAL_TREE);
  request.mutable_options()->set_exact(true);
  request.mutable_options()->mutable_network()->set_epochs(3);
  std::atomic<bool> cancelled = false;
  const Job fickle = {.cancelled = [&] { return cancelled.load(); },
                      .on_progress =
                          [&](std::string_view, double fraction) {
                            if (fraction > 0.2) cancelled = true;
                          }};
  std::vector<absl::StatusOr<v1::ModelVersion>> results(3);
  Job{.threads = 3}.ParallelFor(3, [&](size_t task) {
    results[task] = TrainOn(Replica(task), request, task == 2 ? fickle : Job{});
  });
  EXPECT_EQ(results[0].value().hash(), results[1].value().hash());
  EXPECT_TRUE(absl::IsCancelled(results[2].status()));
  one_.store->Refresh();
  EXPECT_EQ(one_.store->VersionsOf("m")->versions.size(), 2);
}

}  // namespace
}  // namespace nsnt::server
