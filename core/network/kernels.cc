#include "core/network/kernels.h"

#include <algorithm>
#include <numeric>
#include <span>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/network/kernels.cc"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/network/tanh-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nsnt::HWY_NAMESPACE {
namespace {

using Tag = hn::CappedTag<float, kParameterPadding>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;

// The gradient is summed over a tile of four vectors of rows, and then over the tiles in order.
HWY_INLINE size_t TileRows() { return 4 * hn::Lanes(kTag); }

// Weighted sums take a strip of two tiles where a block has them, since eight chains of additions
// keep the processor busy.
constexpr bool kWideStrips = 8 * hn::MaxLanes(kTag) <= kBlockRows;
HWY_INLINE size_t StripRows() { return (kWideStrips ? 2 : 1) * TileRows(); }

HWY_INLINE Vector All(float value) { return hn::Set(kTag, value); }
HWY_INLINE Vector Get(const Block& block, size_t row) { return hn::Load(kTag, block.rows + row); }
HWY_INLINE void Put(Vector value, Block& block, size_t row) {
  hn::Store(value, kTag, block.rows + row);
}
HWY_INLINE Vector Clamp(Vector value, float low, float high) {
  return hn::Min(hn::Max(value, All(low)), All(high));
}

HWY_INLINE void Encode(const FlatNetwork::FlatInput input, const Block& cells, Block& signal) {
  const auto each = [&](auto encode) HWY_ATTR {
#pragma GCC unroll 8
    for (size_t row = 0; row < kBlockRows; row += hn::Lanes(kTag)) {
      const Vector cell = Get(cells, row);
      Put(encode(cell, hn::Eq(cell, cell)), signal, row);
    }
  };
  const Vector low = All(input.low);
  switch (input.kind) {
    case Input::Kind::kCategory:
      return each([&](Vector cell, auto)
                      HWY_ATTR { return hn::IfThenElseZero(hn::Eq(cell, low), All(1)); });
    case Input::Kind::kMissing:
      return each([](Vector, auto present)
                      HWY_ATTR { return hn::IfThenZeroElse(present, All(1)); });
    case Input::Kind::kValue:
      return each([](Vector cell, auto present)
                      HWY_ATTR { return hn::IfThenElseZero(present, cell); });
    case Input::Kind::kRamp:
      return each([&](Vector cell, auto present) HWY_ATTR {
        const Vector value = hn::IfThenElseZero(present, cell);
        return Clamp(hn::Mul(hn::Sub(value, low), All(input.slope)), 0, 1);
      });
    case Input::Kind::kLookup:
      return;
  }
}

// For each vector of a block's rows, adds weight(i) * blocks[indices[i]] to start(its row) for i
// from `begin` to `end`, and calls finish(the sum, its row).
template <typename Start, typename Weight, typename Finish>
HWY_INLINE void WeightedSum(const Block* blocks, const uint32_t* indices, size_t begin, size_t end,
                            Start start, Weight weight, Finish finish) {
  const size_t lanes = hn::Lanes(kTag);
  for (size_t first = 0; first < kBlockRows; first += StripRows()) {
    Vector sum0, sum1, sum2, sum3, sum4, sum5, sum6, sum7;  // Vectors cannot form an array.
    const auto each = [&](auto visit) HWY_ATTR {
      visit(sum0, first);
      visit(sum1, first + lanes);
      visit(sum2, first + 2 * lanes);
      visit(sum3, first + 3 * lanes);
      if constexpr (kWideStrips) {
        visit(sum4, first + 4 * lanes);
        visit(sum5, first + 5 * lanes);
        visit(sum6, first + 6 * lanes);
        visit(sum7, first + 7 * lanes);
      }
    };
    each([&](Vector& sum, size_t row) HWY_ATTR { sum = start(row); });
    for (size_t i = begin; i < end; ++i) {
      const Block& block = blocks[indices[i]];
      const Vector factor = All(weight(i));
      each([&](Vector& sum, size_t row)
               HWY_ATTR { sum = hn::MulAdd(factor, Get(block, row), sum); });
    }
    each(finish);
  }
}

// The loss's derivative by each output, for one vector of rows.
void OutputDeltas(const Block* outputs, size_t count, const BlockAnswers& answers, size_t row,
                  Block* deltas) {
  Vector total = All(1);
  if (answers.objective.link == Link::kSoftmax) {
    Vector top = Get(outputs[0], row);
    for (size_t i = 1; i < count; ++i) top = hn::Max(top, Get(outputs[i], row));
    total = hn::Zero(kTag);
    for (size_t i = 0; i < count; ++i) {
      const Vector share = hn::Exp(kTag, hn::Max(hn::Sub(Get(outputs[i], row), top), All(-30)));
      total = hn::Add(total, share);
      Put(share, deltas[i], row);
    }
  }
  for (size_t i = 0; i < count; ++i) {
    Vector mean = Get(outputs[i], row);
    Vector weight = Get(*answers.weights, row);
    switch (answers.objective.link) {
      case Link::kIdentity:
      case Link::kShares:
        break;
      case Link::kLog: {
        const Vector score = hn::Min(hn::Max(mean, All(-15)), All(15));  // Keeps squares in range.
        const Vector rate = All(static_cast<float>(1 - answers.objective.power));
        weight = hn::Mul(weight, hn::Exp(kTag, hn::Mul(rate, score)));
        mean = hn::Exp(kTag, score);
        break;
      }
      case Link::kLogistic:
        mean = hn::MulAdd(RationalTanh(kTag, hn::Mul(mean, All(0.5F))), All(0.5F), All(0.5F));
        break;
      case Link::kSoftmax:
        mean = hn::Div(Get(deltas[i], row), total);
        break;
    }
    Put(hn::Mul(hn::Sub(mean, Get(answers.targets[i], row)), weight), deltas[i], row);
  }
}

HWY_INLINE void HiddenDeltas(const FlatNetwork& network, size_t layer_index, const Readers& readers,
                             const float* parameters, const Block* signals, Block* deltas) {
  const FlatNetwork::FlatLayer layer = network.layers[layer_index];
  const uint32_t* connections = readers.parameters.data();
  for (const Readers::Run run : readers.runs[layer_index]) {
    Block& delta = deltas[run.unit];
    const Block& signal = signals[network.UnitSignal(run.unit)];
    WeightedSum(
        deltas, readers.units.data(), run.begin, run.end,
        [&](size_t row) HWY_ATTR { return run.first ? hn::Zero(kTag) : Get(delta, row); },
        [&](size_t i) { return parameters[connections[i]]; },
        [&](Vector sum, size_t row) HWY_ATTR {
          if (run.last && layer.tanh) {
            const Vector value = hn::Sub(Get(signal, row), All(layer.offset));
            sum = hn::Mul(hn::Mul(sum, All(layer.contrast)), hn::NegMulAdd(value, value, All(1)));
          }
          Put(sum, delta, row);
        });
  }
}

#if HWY_TARGET != HWY_SCALAR
// In each group of `kCount` lanes, the lower half gets the sum of the two halves of that group in
// `low`, and the upper half gets the same of `high`.
template <size_t kCount>
HWY_INLINE Vector FoldHalves(Vector low, Vector high) {
  if constexpr (kCount == 2) {
    return hn::Add(hn::OddEven(high, low), hn::Reverse2(kTag, hn::OddEven(low, high)));
  } else if constexpr (kCount == 4) {
    const hn::Repartition<uint64_t, Tag> pairs;
    const auto a = hn::BitCast(pairs, low);
    const auto b = hn::BitCast(pairs, high);
    return hn::Add(hn::BitCast(kTag, hn::InterleaveLower(pairs, a, b)),
                   hn::BitCast(kTag, hn::InterleaveUpper(pairs, a, b)));
  } else if constexpr (kCount == 8) {
    return hn::Add(hn::OddEvenBlocks(high, low),
                   hn::SwapAdjacentBlocks(hn::OddEvenBlocks(low, high)));
  } else {
    return hn::Add(hn::ConcatUpperLower(kTag, high, low), hn::ConcatLowerUpper(kTag, high, low));
  }
}
#endif

// Lane i gets the sum across the lanes of vector(first + i). Folding the vectors in pairs costs far
// less than summing each on its own.
template <size_t kCount = hn::MaxLanes(kTag), typename VectorAt>
HWY_INLINE Vector LaneSums(const VectorAt& vector, size_t first) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kCount > 1) {
    const Vector low = LaneSums<kCount / 2>(vector, first);
    if (kCount > hn::Lanes(kTag)) return low;
    return FoldHalves<kCount>(low, LaneSums<kCount / 2>(vector, first + kCount / 2));
  }
#endif
  return vector(first);
}

// The products of two blocks over the tile at `row`, summed into one vector.
HWY_INLINE Vector TileProduct(const Block& a, const Block& b, size_t row) {
  const size_t lanes = hn::Lanes(kTag);
  Vector sum = hn::Mul(Get(a, row), Get(b, row));
  sum = hn::MulAdd(Get(a, row + lanes), Get(b, row + lanes), sum);
  sum = hn::MulAdd(Get(a, row + 2 * lanes), Get(b, row + 2 * lanes), sum);
  return hn::MulAdd(Get(a, row + 3 * lanes), Get(b, row + 3 * lanes), sum);
}

}  // namespace

HWY_FLATTEN void InputKernel(const FlatNetwork& network, Block* signals) {
  std::ranges::fill(signals[network.OneSignal()].rows, 1.0F);
  Block* next = signals;
  for (const FlatNetwork::FlatInput input : network.inputs)
    Encode(input, signals[input.cell], *next++);
}

HWY_FLATTEN void ForwardKernel(const FlatNetwork& network, const float* parameters,
                               Block* signals) {
  Block* next = signals + network.UnitSignal(0);
  const uint32_t* starts = network.starts.data();
  const uint32_t* sources = network.sources.data();
  for (const FlatNetwork::FlatLayer layer : network.layers) {
    for (uint32_t unit = layer.first_unit; unit < layer.end_unit; ++unit, ++next) {
      WeightedSum(
          signals, sources, starts[unit], starts[unit + 1],
          [](size_t) HWY_ATTR { return hn::Zero(kTag); }, [&](size_t i) { return parameters[i]; },
          [&](Vector sum, size_t row) HWY_ATTR { Put(sum, *next, row); });
    }
    if (!layer.tanh) continue;
    for (Block& block : std::span(next - (layer.end_unit - layer.first_unit), next)) {
#pragma GCC unroll 2
      for (size_t row = 0; row < kBlockRows; row += hn::Lanes(kTag)) {
        const Vector sum = hn::Mul(Get(block, row), All(layer.contrast));
        Put(RationalTanh(kTag, sum, layer.offset), block, row);
      }
    }
  }
}

HWY_FLATTEN void BackwardKernel(const FlatNetwork& network, const Readers& readers,
                                const float* parameters, const Block* signals,
                                const BlockAnswers& answers, size_t first_layer, Block* deltas) {
  for (size_t row = 0; row < kBlockRows; row += hn::Lanes(kTag)) {
    OutputDeltas(signals + network.OutputSignal(0), network.OutputCount(), answers, row,
                 deltas + network.layers.back().first_unit);
  }
  for (size_t layer = network.layers.size() - 1; layer-- > first_layer;) {
    HiddenDeltas(network, layer, readers, parameters, signals, deltas);
  }
}

HWY_FLATTEN void GradientKernel(const FlatNetwork& network, const Block* signals,
                                const Block* deltas, size_t first_layer, float* gradient) {
  const size_t lanes = hn::Lanes(kTag);
  const uint32_t* sources = network.sources.data();
  const uint32_t* owners = network.owners.data();
  const size_t begin = network.starts[network.layers[first_layer].first_unit] / lanes * lanes;
  for (size_t first = begin, end = network.starts.back(); first < end; first += lanes) {
    const auto add = [&](auto delta_of) HWY_ATTR {
      Vector sum = hn::LoadU(kTag, gradient + first);
#pragma GCC unroll 2
      for (size_t tile = 0; tile < kBlockRows; tile += TileRows()) {
        const auto product = [&](size_t i) HWY_ATTR {
          return TileProduct(*delta_of(i), signals[sources[i]], tile);
        };
        sum = hn::Add(sum, LaneSums(product, first));
      }
      hn::StoreU(sum, kTag, gradient + first);
    };
    // Parameters of one unit share the loads of its deltas.
    if (const uint32_t unit = owners[first]; unit == owners[first + lanes - 1]) {
      add([&](size_t) { return deltas + unit; });
    } else {
      add([&](size_t i) { return deltas + owners[i]; });
    }
  }
}

void AdamKernel(const AdamStep& given, AdamState& state) {
  // Keeps the moments of an idle weight out of the slow subnormal range.
  constexpr float kLeastGradient = 1e-15F;
  constexpr float kEpsilon = 1e-8F;
  const AdamStep step = given;
  for (size_t i = 0; i < state.parameters.size(); i += hn::Lanes(kTag)) {
    const auto get = [i](const std::vector<float>& values)
                         HWY_ATTR { return hn::LoadU(kTag, values.data() + i); };
    // Moves a running mean toward `value`, and returns it.
    const auto blend = [&](std::vector<float>& means, Vector value, float share) HWY_ATTR {
      const Vector mean = hn::MulAdd(hn::Sub(value, get(means)), All(share), get(means));
      hn::StoreU(mean, kTag, means.data() + i);
      return mean;
    };
    Vector weight = get(state.parameters);
    const Vector gradient = hn::MulAdd(get(state.l2), hn::Sub(weight, get(state.anchor)),
                                       hn::Add(get(state.gradient), All(kLeastGradient)));
    const Vector first = blend(state.first_moment, gradient, 1 - AdamStep::kFirstDecay);
    const Vector second =
        blend(state.second_moment, hn::Mul(gradient, gradient), 1 - step.second_decay);
    const Vector size =
        hn::Add(hn::Sqrt(hn::Mul(second, All(step.second_correction))), All(kEpsilon));
    const Vector rate = hn::Div(hn::Mul(get(state.rate), All(step.rate)), size);
    weight = hn::NegMulAdd(rate, hn::Mul(first, All(step.first_correction)), weight);
    const Vector shrink = hn::Mul(rate, get(state.l1));
    weight = hn::Sub(weight, hn::Min(hn::Max(weight, hn::Neg(shrink)), shrink));
    hn::StoreU(weight, kTag, state.parameters.data() + i);
    hn::StoreU(hn::Zero(kTag), kTag, state.gradient.data() + i);
  }
}

}  // namespace nsnt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nsnt {

HWY_EXPORT(InputKernel);
HWY_EXPORT(ForwardKernel);
HWY_EXPORT(BackwardKernel);
HWY_EXPORT(GradientKernel);
HWY_EXPORT(AdamKernel);

void EncodeInputs(const FlatNetwork& network, Block* signals) {
  HWY_DYNAMIC_DISPATCH(InputKernel)(network, signals);
}

void Forward(const FlatNetwork& network, const float* parameters, Block* signals) {
  HWY_DYNAMIC_DISPATCH(ForwardKernel)(network, parameters, signals);
}

void Backward(const FlatNetwork& network, const Readers& readers, const float* parameters,
              const Block* signals, const BlockAnswers& answers, size_t first_layer,
              Block* deltas) {
  HWY_DYNAMIC_DISPATCH(BackwardKernel)
  (network, readers, parameters, signals, answers, first_layer, deltas);
}

void AddGradient(const FlatNetwork& network, const Block* signals, const Block* deltas,
                 size_t first_layer, float* gradient) {
  HWY_DYNAMIC_DISPATCH(GradientKernel)(network, signals, deltas, first_layer, gradient);
}

void ApplyAdam(const AdamStep& step, AdamState& state) {
  HWY_DYNAMIC_DISPATCH(AdamKernel)(step, state);
}

Readers::Readers(const FlatNetwork& network) {
  std::vector<uint32_t> starts(network.UnitCount() + 1);
  const auto for_each_link = [&](auto visit) {
    for (uint32_t unit = 0; unit < network.UnitCount(); ++unit) {
      for (uint32_t i = network.starts[unit]; i + 1 < network.starts[unit + 1]; ++i) {
        if (network.sources[i] < network.UnitSignal(0)) continue;
        visit(network.sources[i] - network.UnitSignal(0), unit, i);
      }
    }
  };
  for_each_link([&](size_t source, uint32_t, uint32_t) { ++starts[source + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  units.resize(starts.back());
  parameters.resize(starts.back());
  std::vector<uint32_t> next = starts;
  for_each_link([&](size_t source, uint32_t reader, uint32_t parameter) {
    units[next[source]] = reader;
    parameters[next[source]++] = parameter;
  });

  constexpr uint32_t kRunReaders = 64;  // Their deltas fill half of a first-level cache.
  for (const FlatNetwork::FlatLayer& layer : network.layers) {
    std::vector<Run>& of_layer = runs.emplace_back();
    for (uint32_t unit = layer.first_unit; unit < layer.end_unit; ++unit) {
      const uint32_t first = starts[unit];
      const uint32_t last = starts[unit + 1];
      for (uint32_t begin = first; begin == first || begin < last; begin += kRunReaders) {
        const uint32_t end = std::min(begin + kRunReaders, last);
        of_layer.push_back({unit, begin, end, begin == first, end == last});
      }
    }
    std::ranges::stable_sort(of_layer, {},
                             [&](const Run& run) { return run.begin - starts[run.unit]; });
  }
}

}  // namespace nsnt
#endif
