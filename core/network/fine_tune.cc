#include "core/network/fine_tune.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "core/base/status_macros.h"
#include "core/network/kernels.h"

namespace nsnt {
namespace {

// How many times a run looks at the check rows.
constexpr size_t kChecks = 20;
// Steps between looks at the clock and the caller.
constexpr size_t kPollSteps = 32;

AdamState StartAdam(const FlatNetwork& network, const std::vector<LayerTraining>& layers) {
  const std::vector<float> zeros(network.parameters.size());
  AdamState state{
      network.parameters, network.parameters, zeros, zeros, zeros, zeros, zeros, zeros, zeros};
  for (size_t index = 0; index < network.layers.size(); ++index) {
    const LayerTraining training = layers.empty() ? LayerTraining{} : layers[index];
    const FlatNetwork::FlatLayer& layer = network.layers[index];
    for (size_t i = network.starts[layer.first_unit]; i < network.starts[layer.end_unit]; ++i) {
      state.rate[i] = static_cast<float>(training.rate);
      if (network.sources[i] == network.OneSignal()) continue;
      const bool added = network.parameters[i] == 0;
      state.l2[i] = static_cast<float>(added ? training.added_l2 : training.l2);
      state.l1[i] = static_cast<float>(added ? training.added_l1 : 0);
      state.anchor[i] = training.anchored ? network.parameters[i] : 0;
    }
  }
  return state;
}

// A network in training, with its scratch space.
class Learner {
 public:
  Learner(const NetworkSpec& spec, const Examples& examples, const Schedule& schedule)
      : network_(spec),
        readers_(network_),
        examples_(examples),
        schedule_(schedule),
        adam_(StartAdam(network_, schedule.layers)),
        signals_(network_.SignalCount()),
        deltas_(network_.UnitCount()),
        targets_(network_.OutputCount()) {
    while (first_layer_ < schedule.layers.size() && schedule.layers[first_layer_].rate == 0) {
      ++first_layer_;
    }
    if (schedule.noise > 0) {
      pool_.resize(4096 + 64);
      for (float& v : pool_) v = noise_random_.Normal() * schedule.noise;
      std::vector<bool> numeric(spec.scales.size());
      for (const Input& in : spec.inputs)
        if (in.kind == Input::Kind::kRamp) numeric[in.feature] = true;
      for (size_t i = 0; i < numeric.size(); ++i)
        if (numeric[i]) numeric_.push_back(i);
    }
  }

  const std::vector<float>& Result() const {
    return schedule_.average_decay > 0 ? adam_.average : adam_.parameters;
  }

  // One step of Adam on `batch`, when `progress` of the schedule is done.
  void Step(RowSpan batch, double progress) {
    const Goal goal{.link = examples_.GetLink(), .targets = targets_.data(), .weights = &weights_};
    for (size_t first = 0; first < batch.size(); first += kBlockRows) {
      Load(batch, first, 1 / static_cast<float>(batch.size()));
      for (size_t f : numeric_) {
        const float* __restrict n = &pool_[noise_random_.Below(4096)];
        float* __restrict c = signals_[network_.CellSignal(f)].rows;
        for (size_t i = 0; i < kBlockRows; ++i) c[i] += n[i];
      }
      Forward(network_, adam_.parameters.data(), kBlockRows, signals_.data());
      Backward(network_, readers_, adam_.parameters.data(), signals_.data(), goal, first_layer_,
               deltas_.data(), adam_.gradient.data());
    }
    first_power_ *= AdamStep::kFirstDecay;
    second_power_ *= schedule_.second_decay;
    const double annealing = schedule_.anneal ? (1 + std::cos(std::numbers::pi * progress)) / 2 : 1;
    ApplyAdam({.rate = static_cast<float>(schedule_.rate * annealing),
               .second_decay = static_cast<float>(schedule_.second_decay),
               .first_correction = static_cast<float>(1 / (1 - first_power_)),
               .second_correction = static_cast<float>(1 / (1 - second_power_)),
               .average_share = static_cast<float>(1 - schedule_.average_decay)},
              adam_);
  }

  // The weighted mean loss of Result on `rows`.
  double MeanLoss(RowSpan rows) {
    double loss = 0;
    double weight = 0;
    std::vector<double> scores(network_.OutputCount());
    for (size_t first = 0; first < rows.size(); first += kBlockRows) {
      const size_t count = Load(rows, first, 1);
      Forward(network_, Result().data(), count, signals_.data());
      for (size_t row = 0; row < count; ++row) {
        double target = scores.size() == 1 ? targets_[0].rows[row] : 0;
        for (size_t i = 0; i < scores.size(); ++i) {
          scores[i] = signals_[network_.OutputSignal(i)].rows[row];
          target += static_cast<double>(i) * targets_[i].rows[row];
        }
        loss += weights_.rows[row] * Loss(examples_.GetLink(), scores, target);
        weight += weights_.rows[row];
      }
    }
    return loss / weight;
  }

 private:
  // Loads the block of `rows` that begins at `first`, and returns its size.
  size_t Load(RowSpan rows, size_t first, float factor) {
    const RowSpan block = rows.subspan(first, std::min(kBlockRows, rows.size() - first));
    examples_.Load(block, factor, &signals_[network_.CellSignal(0)], targets_.data(), weights_);
    return block.size();
  }

  Block weights_{};
  const FlatNetwork network_;
  const Readers readers_;
  const Examples& examples_;
  const Schedule& schedule_;
  AdamState adam_;
  std::vector<Block> signals_;
  std::vector<Block> deltas_;
  std::vector<Block> targets_;
  size_t first_layer_ = 0;  // The layers before it are frozen.
  double first_power_ = 1;
  double second_power_ = 1;
  std::vector<float> pool_;
  std::vector<size_t> numeric_;
  Random noise_random_{7};
};

}  // namespace

absl::StatusOr<Tuned> FineTune(NetworkSpec spec, const Examples& examples, RowSpan fit,
                               RowSpan check, const Schedule& schedule, Random random,
                               const Job& job) {
  Learner learner(spec, examples, schedule);
  RowList order(fit.begin(), fit.end());
  const size_t batches = (order.size() + schedule.batch_rows - 1) / schedule.batch_rows;
  const size_t steps = batches * schedule.epochs;

  Tuned tuned{.check_loss = std::numeric_limits<double>::infinity()};
  std::vector<float> best = learner.Result();
  bool late = false;
  for (size_t step = 0; step < steps && !late; ++step) {
    const size_t batch = step % batches;
    if (batch == 0) random.Shuffle(order);
    const size_t begin = order.size() * batch / batches;
    const size_t end = order.size() * (batch + 1) / batches;
    const double progress = static_cast<double>(step) / static_cast<double>(steps);
    learner.Step(RowSpan(order).subspan(begin, end - begin), progress);

    if (step % kPollSteps == 0) {
      NSNT_RETURN_IF_ERROR(job.Check());
      job.Report("fine-tuning", progress);
      late = Schedule::Clock::now() >= schedule.deadline;
    }
    const bool check_due = late || (step + 1) * kChecks / steps != step * kChecks / steps;
    if (check.empty() || !check_due) continue;
    if (const double loss = learner.MeanLoss(check); loss < tuned.check_loss) {
      tuned.check_loss = loss;
      tuned.progress = static_cast<double>(step + 1) / static_cast<double>(steps);
      best = learner.Result();
    }
  }
  tuned.spec =
      FlatNetwork::WithParameters(std::move(spec), check.empty() ? learner.Result() : best);
  return tuned;
}

}  // namespace nsnt
