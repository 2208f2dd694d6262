#include "core/network/kernels.h"

#include <numeric>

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

// Rows are taken a tile of four vectors at a time, which hides the latency of a chain of sums.
HWY_INLINE size_t TileRows() { return 4 * hn::Lanes(kTag); }

HWY_INLINE Vector All(float value) { return hn::Set(kTag, value); }
HWY_INLINE Vector Get(const Block& block, size_t row) { return hn::Load(kTag, block.rows + row); }
HWY_INLINE void Put(Vector value, Block& block, size_t row) {
  hn::Store(value, kTag, block.rows + row);
}
HWY_INLINE Vector Clamp(Vector value, float low, float high) {
  return hn::Min(hn::Max(value, All(low)), All(high));
}

HWY_INLINE Vector Encode(const FlatNetwork::FlatInput& input, Vector cell) {
  if (input.kind == Input::Kind::kCategory) {
    return hn::IfThenElseZero(hn::Eq(cell, All(input.low)), All(1));
  }
  const auto present = hn::Eq(cell, cell);
  if (input.kind == Input::Kind::kMissing) return hn::IfThenZeroElse(present, All(1));
  const Vector value = hn::IfThenElseZero(present, cell);
  if (input.kind == Input::Kind::kValue) return value;
  return Clamp(hn::Mul(hn::Sub(value, All(input.low)), All(input.slope)), 0, 1);
}

// For the tile at `row`, sums weight(i) * blocks[indices[i]] over i from `begin` to `end`, and
// hands each of the four vectors to finish(sum, its row).
template <typename Weight, typename Finish>
HWY_INLINE void WeightedSum(const Block* blocks, const uint32_t* indices, uint32_t begin,
                            uint32_t end, size_t row, Weight weight, Finish finish) {
  const size_t lanes = hn::Lanes(kTag);
  Vector sum0 = hn::Zero(kTag), sum1 = sum0, sum2 = sum0, sum3 = sum0;
  for (uint32_t i = begin; i < end; ++i) {
    const Block& block = blocks[indices[i]];
    const Vector factor = All(weight(i));
    sum0 = hn::MulAdd(factor, Get(block, row), sum0);
    sum1 = hn::MulAdd(factor, Get(block, row + lanes), sum1);
    sum2 = hn::MulAdd(factor, Get(block, row + 2 * lanes), sum2);
    sum3 = hn::MulAdd(factor, Get(block, row + 3 * lanes), sum3);
  }
  finish(sum0, row);
  finish(sum1, row + lanes);
  finish(sum2, row + 2 * lanes);
  finish(sum3, row + 3 * lanes);
}

void ForwardTile(const FlatNetwork& network, const float* parameters, size_t tile, Block* signals) {
  const size_t lanes = hn::Lanes(kTag);
  for (size_t i = 0; i < 4; ++i) Put(All(1), signals[network.OneSignal()], tile + i * lanes);
  Block* next = signals;
  for (const FlatNetwork::FlatInput input : network.inputs) {
    Block& signal = *next++;
    if (input.kind == Input::Kind::kLookup) continue;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      Put(Encode(input, Get(signals[input.cell], tile + i * lanes)), signal, tile + i * lanes);
    }
  }
  const uint32_t* starts = network.starts.data();
  const uint32_t* sources = network.sources.data();
  for (const FlatNetwork::FlatLayer layer : network.layers) {
    const auto activate = [&](Vector sum, size_t row) HWY_ATTR {
      if (layer.tanh) sum = RationalTanh(kTag, hn::Mul(sum, All(layer.contrast)), layer.offset);
      Put(sum, *next, row);
    };
    for (uint32_t unit = layer.first_unit; unit < layer.end_unit; ++unit, ++next) {
      WeightedSum(
          signals, sources, starts[unit], starts[unit + 1], tile,
          [&](uint32_t i) { return parameters[i]; }, activate);
    }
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

void HiddenDeltas(const FlatNetwork::FlatLayer layer, const Readers& readers,
                  const float* parameters, const Block* units, size_t tile, Block* deltas) {
  const uint32_t* connections = readers.parameters.data();
  for (uint32_t unit = layer.first_unit; unit < layer.end_unit; ++unit) {
    WeightedSum(
        deltas, readers.units.data(), readers.starts[unit], readers.starts[unit + 1], tile,
        [&](uint32_t i) { return parameters[connections[i]]; },
        [&](Vector sum, size_t row) HWY_ATTR {
          if (layer.tanh) {
            const Vector value = hn::Sub(Get(units[unit], row), All(layer.offset));
            sum = hn::Mul(hn::Mul(sum, All(layer.contrast)), hn::NegMulAdd(value, value, All(1)));
          }
          Put(sum, deltas[unit], row);
        });
  }
}

// Adds the sum across each of the vectors in `products`, as many as there are lanes, to the
// matching entry of `gradient`. Folding them in pairs costs far less than summing each on its own.
HWY_INLINE void AddLaneSums(float* products, float* gradient) {
#if HWY_TARGET != HWY_SCALAR
  const size_t lanes = hn::Lanes(kTag);
#pragma GCC unroll 4
  for (size_t count = lanes / 2; count > 0; count /= 2) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) {
      const Vector low = hn::Load(kTag, products + 2 * i * lanes);
      const Vector high = hn::Load(kTag, products + (2 * i + 1) * lanes);
      const Vector sums = hn::Add(hn::ConcatEven(kTag, high, low), hn::ConcatOdd(kTag, high, low));
      hn::Store(sums, kTag, products + i * lanes);
    }
  }
#endif
  hn::StoreU(hn::Add(hn::LoadU(kTag, gradient), hn::Load(kTag, products)), kTag, gradient);
}

void AddGradient(const FlatNetwork& network, uint32_t first_unit, const Block* signals,
                 const Block* deltas, size_t tile, float* gradient) {
  const size_t lanes = hn::Lanes(kTag);
  HWY_ALIGN float products[kParameterPadding * kParameterPadding] = {};
  const uint32_t* sources = network.sources.data();
  for (uint32_t unit = first_unit; unit < network.UnitCount(); ++unit) {
    const Vector delta0 = Get(deltas[unit], tile);
    const Vector delta1 = Get(deltas[unit], tile + lanes);
    const Vector delta2 = Get(deltas[unit], tile + 2 * lanes);
    const Vector delta3 = Get(deltas[unit], tile + 3 * lanes);
    for (size_t i = network.starts[unit], end = network.starts[unit + 1]; i < end; ++i) {
      const Block& source = signals[sources[i]];
      Vector product = hn::Mul(delta0, Get(source, tile));
      product = hn::MulAdd(delta1, Get(source, tile + lanes), product);
      product = hn::MulAdd(delta2, Get(source, tile + 2 * lanes), product);
      product = hn::MulAdd(delta3, Get(source, tile + 3 * lanes), product);
      hn::Store(product, kTag, products + i % lanes * lanes);
      if (i % lanes == lanes - 1) AddLaneSums(products, gradient + i + 1 - lanes);
    }
  }
  const size_t left = network.sources.size() % lanes;
  std::fill(products + left * lanes, products + lanes * lanes, 0.0F);
  AddLaneSums(products, gradient + network.sources.size() - left);
}

}  // namespace

void ForwardKernel(const FlatNetwork& network, const float* parameters, Block* signals) {
  for (size_t tile = 0; tile < kBlockRows; tile += TileRows()) {
    ForwardTile(network, parameters, tile, signals);
  }
}

void BackwardKernel(const FlatNetwork& network, const Readers& readers, const float* parameters,
                    const Block* signals, const BlockAnswers& answers, size_t first_layer,
                    Block* deltas, float* gradient) {
  for (size_t row = 0; row < kBlockRows; row += hn::Lanes(kTag)) {
    OutputDeltas(signals + network.OutputSignal(0), network.OutputCount(), answers, row,
                 deltas + network.layers.back().first_unit);
  }
  for (size_t tile = 0; tile < kBlockRows; tile += TileRows()) {
    for (size_t layer = network.layers.size() - 1; layer-- > first_layer;) {
      HiddenDeltas(network.layers[layer], readers, parameters, signals + network.UnitSignal(0),
                   tile, deltas);
    }
    AddGradient(network, network.layers[first_layer].first_unit, signals, deltas, tile, gradient);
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

HWY_EXPORT(ForwardKernel);
HWY_EXPORT(BackwardKernel);
HWY_EXPORT(AdamKernel);

void Forward(const FlatNetwork& network, const float* parameters, Block* signals) {
  HWY_DYNAMIC_DISPATCH(ForwardKernel)(network, parameters, signals);
}

void Backward(const FlatNetwork& network, const Readers& readers, const float* parameters,
              const Block* signals, const BlockAnswers& answers, size_t first_layer, Block* deltas,
              float* gradient) {
  HWY_DYNAMIC_DISPATCH(BackwardKernel)
  (network, readers, parameters, signals, answers, first_layer, deltas, gradient);
}

void ApplyAdam(const AdamStep& step, AdamState& state) {
  HWY_DYNAMIC_DISPATCH(AdamKernel)(step, state);
}

Readers::Readers(const FlatNetwork& network) : starts(network.UnitCount() + 1) {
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
}

}  // namespace nsnt
#endif
