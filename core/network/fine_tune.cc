#include "core/network/fine_tune.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "core/base/relay.h"
#include "core/base/status_macros.h"
#include "core/network/kernels.h"
#include "core/network/lookups.h"

namespace nsnt {
namespace {

// Steps that replicas take apart before they are averaged.
constexpr size_t kRoundSteps = 32;
// Steps between looks at the clock and the caller.
constexpr size_t kPollSteps = 32;

AdamState StartAdam(const FlatNetwork& network, const std::vector<LayerTraining>& layers) {
  const std::vector<float> zeros(network.parameters.size());
  AdamState state{network.parameters, zeros, zeros, zeros, zeros, zeros, zeros, zeros};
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

// How far the loss of `scores` lies above the least possible: the squared error, the deviance, or
// the divergence from the target probabilities.
double ExcessLoss(const Objective& objective, const std::vector<double>& scores,
                  const std::vector<double>& targets) {
  if (!objective.PredictsClass()) return objective.Loss(scores, targets[0]);
  const double first_loss = objective.Loss(scores, 0);
  const auto part = [first_loss](double target, double lead_over_first) {
    return target > 0 ? target * (first_loss - lead_over_first + std::log(target)) : 0;
  };
  if (scores.size() == 1) return part(1 - targets[0], 0) + part(targets[0], scores[0]);
  double loss = 0;
  for (size_t i = 0; i < scores.size(); ++i) loss += part(targets[i], scores[i] - scores[0]);
  return loss;
}

// The sign that each of some parameters must keep, so that `network` follows `trends`.
std::vector<std::pair<size_t, float>> KeptSigns(const NetworkSpec& spec, const FlatNetwork& network,
                                                const Trends& trends) {
  std::vector<std::pair<size_t, float>> signs;
  std::vector<float> trend_of_signal(network.SignalCount());  // Of the curves.
  for (size_t unit = 0; unit < network.UnitCount() && trends.Any(); ++unit) {
    for (size_t i = network.starts[unit]; i < network.starts[unit + 1]; ++i) {
      const uint32_t source = network.sources[i];
      if (trend_of_signal[source] != 0) signs.emplace_back(i, trend_of_signal[source]);
      if (source >= spec.inputs.size()) continue;
      const Input& input = spec.inputs[source];
      if (input.kind != Input::Kind::kRamp || trends[input.feature] == Trend::kFree) continue;
      signs.emplace_back(i, input.high > input.low ? 1 : -1);
      trend_of_signal[network.UnitSignal(unit)] = static_cast<float>(trends.Sign(input.feature));
    }
  }
  return signs;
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
        lookups_(spec, network_),
        kept_signs_(KeptSigns(spec, network_, schedule.trends)),
        scratch_(Relay::kRunners, Scratch(network_)) {
    while (first_layer_ < schedule.layers.size() && schedule.layers[first_layer_].rate == 0) {
      ++first_layer_;
    }
  }

  std::vector<float>& Parameters() { return adam_.parameters; }
  std::vector<float>& LookupValues() { return lookups_.Values(); }

  // Whether a step is enough work to share between two threads.
  bool HasLongSteps() const {
    constexpr size_t kLeastParameters = 2000;
    return schedule_.batch_rows > kBlockRows && network_.parameters.size() >= kLeastParameters;
  }

  // One step of Adam on `batch`, when `progress` of the schedule is done.
  void Step(RowSpan batch, double progress, Relay& relay) {
    const double annealing = schedule_.anneal ? (1 + std::cos(std::numbers::pi * progress)) / 2 : 1;
    const auto lookup_rate = static_cast<float>(schedule_.rate * schedule_.lookup_rate * annealing);
    relay.Run((batch.size() + kBlockRows - 1) / kBlockRows,
              [&](Relay::Leg leg) { LearnBlock(batch, lookup_rate, relay, leg); });
    first_power_ *= AdamStep::kFirstDecay;
    second_power_ *= schedule_.second_decay;
    ApplyAdam({.rate = static_cast<float>(schedule_.rate * annealing),
               .second_decay = static_cast<float>(schedule_.second_decay),
               .first_correction = static_cast<float>(1 / (1 - first_power_)),
               .second_correction = static_cast<float>(1 / (1 - second_power_))},
              adam_);
    for (const auto& [parameter, sign] : kept_signs_) {
      if (sign * adam_.parameters[parameter] < 0) adam_.parameters[parameter] = 0;
    }
  }

  // The weighted mean of ExcessLoss over `rows`.
  double MeanLoss(RowSpan rows) {
    Scratch& scratch = scratch_.front();
    double loss = 0;
    double weight = 0;
    std::vector<double> scores(network_.OutputCount());
    std::vector<double> targets(scores.size());
    for (size_t first = 0; first < rows.size(); first += kBlockRows) {
      const size_t count = Load(rows, first, 1, scratch);
      lookups_.Read(scratch.signals.data());
      Forward(network_, adam_.parameters.data(), scratch.signals.data());
      for (size_t row = 0; row < count; ++row) {
        for (size_t i = 0; i < scores.size(); ++i) {
          scores[i] = scratch.signals[network_.OutputSignal(i)].rows[row];
          targets[i] = scratch.targets[i].rows[row];
        }
        loss += scratch.weights.rows[row] * ExcessLoss(examples_.GetObjective(), scores, targets);
        weight += scratch.weights.rows[row];
      }
    }
    return loss / weight;
  }

 private:
  // What one thread knows of its block of rows.
  struct Scratch {
    explicit Scratch(const FlatNetwork& network)
        : signals(network.SignalCount()),
          deltas(network.UnitCount()),
          targets(network.OutputCount()) {}

    Block weights{};
    std::vector<Block> signals;
    std::vector<Block> deltas;
    std::vector<Block> targets;
  };

  // Loads the block of `rows` that begins at `first`, but for its lookups, and returns its size.
  size_t Load(RowSpan rows, size_t first, float factor, Scratch& scratch) const {
    const RowSpan block = rows.subspan(first, std::min(kBlockRows, rows.size() - first));
    examples_.Load(block, factor, &scratch.signals[network_.CellSignal(0)], scratch.targets.data(),
                   scratch.weights);
    EncodeInputs(network_, scratch.signals.data());
    return block.size();
  }

  // Blocks move the lookups and add to the gradient in their order, whichever thread takes them.
  void LearnBlock(RowSpan batch, float lookup_rate, Relay& relay, Relay::Leg leg) {
    constexpr size_t kLookupGate = 0;
    constexpr size_t kGradientGate = 1;
    Scratch& scratch = scratch_[leg.runner];
    Block* const signals = scratch.signals.data();
    Block* const deltas = scratch.deltas.data();
    const auto rows = static_cast<float>(batch.size());
    Load(batch, leg.index * kBlockRows, 1 / rows, scratch);
    const auto find_deltas = [&] {
      lookups_.Read(signals);
      Forward(network_, adam_.parameters.data(), signals);
      Backward(network_, readers_, adam_.parameters.data(), signals,
               {examples_.GetObjective(), scratch.targets.data(), &scratch.weights}, first_layer_,
               deltas);
    };
    if (first_layer_ > 0 || lookups_.Values().empty()) {
      find_deltas();
    } else {
      relay.InTurn(kLookupGate, leg, [&] {
        find_deltas();
        lookups_.Learn(signals, deltas, adam_.parameters, rows, lookup_rate);
      });
    }
    relay.InTurn(kGradientGate, leg, [&] {
      AddGradient(network_, signals, deltas, first_layer_, adam_.gradient.data());
    });
  }

  const FlatNetwork network_;
  const Readers readers_;
  const Examples& examples_;
  const Schedule& schedule_;
  AdamState adam_;
  LookupTrainer lookups_;
  std::vector<std::pair<size_t, float>> kept_signs_;
  std::vector<Scratch> scratch_;  // For each runner of a relay.
  size_t first_layer_ = 0;        // The layers before it are frozen.
  double first_power_ = 1;
  double second_power_ = 1;
};

void Average(std::vector<Learner>& replicas, std::vector<float>& (Learner::*numbers)()) {
  if (replicas.size() == 1) return;
  const auto view = [numbers](Learner& learner) {
    return Eigen::Map<Eigen::ArrayXf>((learner.*numbers)().data(),
                                      std::ssize((learner.*numbers)()));
  };
  auto mean = view(replicas.front());
  for (size_t i = 1; i < replicas.size(); ++i) mean += view(replicas[i]);
  mean /= static_cast<float>(replicas.size());
  for (size_t i = 1; i < replicas.size(); ++i) view(replicas[i]) = mean;
}

// The `index`-th of `count` nearly equal parts of `rows`.
RowSpan PartOf(RowSpan rows, size_t index, size_t count) {
  const size_t begin = rows.size() * index / count;
  return rows.subspan(begin, rows.size() * (index + 1) / count - begin);
}

double ShareOfTimeUsed(Schedule::Clock::time_point start, Schedule::Clock::time_point deadline) {
  const auto now = Schedule::Clock::now();
  return now >= deadline ? 1 : std::chrono::duration<double>(now - start) / (deadline - start);
}

// Runs `schedule` on `replicas`, each with its own of `relays`.
absl::StatusOr<Tuned> RunSchedule(NetworkSpec spec, std::vector<Learner>& replicas,
                                  std::vector<Relay>& relays, RowSpan fit, RowSpan check,
                                  const Schedule& schedule, Random random, const Job& job) {
  Learner& learner = replicas.front();
  RowList order(fit.begin(), fit.end());
  const size_t step_rows = schedule.batch_rows * replicas.size();
  const size_t batches = (order.size() + step_rows - 1) / step_rows;
  const size_t steps = batches * schedule.epochs;

  const auto start = Schedule::Clock::now();
  Tuned tuned{.check_loss = std::numeric_limits<double>::infinity()};
  const auto state = [&] { return std::pair(learner.Parameters(), learner.LookupValues()); };
  auto best = state();
  double time_used = 0;
  double progress = 0;
  int checks = 0;
  for (size_t step = 0; progress < 1;) {
    const size_t batch = step % batches;
    if (batch == 0) random.Shuffle(order);
    const size_t round = replicas.size() == 1 ? 1 : std::min(kRoundSteps, batches - batch);
    job.ParallelFor(replicas.size(), [&](size_t replica) {
      const RowSpan rows = PartOf(order, replica, replicas.size());
      for (size_t i = 0; i < round; ++i) {
        replicas[replica].Step(PartOf(rows, batch + i, batches), progress, relays[replica]);
      }
    });
    Average(replicas, &Learner::Parameters);
    Average(replicas, &Learner::LookupValues);

    if (step % kPollSteps < round) {
      NSNT_RETURN_IF_ERROR(job.Check());
      job.Report("fine-tuning", progress);
      if (schedule.deadline) time_used = ShareOfTimeUsed(start, *schedule.deadline);
    }
    step += round;
    progress = std::max(static_cast<double>(step) / static_cast<double>(steps), time_used);
    if (check.empty() || static_cast<int>(progress * schedule.checks) == checks) continue;
    checks = static_cast<int>(progress * schedule.checks);
    if (const double loss = learner.MeanLoss(check); loss < tuned.check_loss) {
      tuned.check_loss = loss;
      best = state();
    }
  }
  if (check.empty()) best = state();
  tuned.spec = LookupTrainer::WithValues(FlatNetwork::WithParameters(std::move(spec), best.first),
                                         best.second);
  return tuned;
}

}  // namespace

absl::StatusOr<Tuned> FineTune(NetworkSpec spec, const Examples& examples, RowSpan fit,
                               RowSpan check, const Schedule& schedule, Random random,
                               const Job& job) {
  std::vector<Learner> replicas(schedule.replicas, Learner(spec, examples, schedule));
  std::vector<Relay> relays(replicas.size());
  const bool shares_steps = replicas.size() == 1 && replicas.front().HasLongSteps();
  absl::StatusOr<Tuned> tuned;
  relays.front().Lead(shares_steps ? job : job.Subtask(), [&] {
    tuned = RunSchedule(std::move(spec), replicas, relays, fit, check, schedule, random, job);
  });
  return tuned;
}

}  // namespace nsnt
