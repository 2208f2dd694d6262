// The slots' sums are added up with slots side by side, and then turned so that a tile of the
// walks' stops lies side by side for the groups.
#include "core/network/walks.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "core/network/flat_network.h"
#include "core/network/walk_form.h"

// Vectors whose size is known only at run time cannot be kept in arrays.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/network/walks.cc"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/highway.h>

#include "core/network/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nsnt::HWY_NAMESPACE {
namespace {

using Stops = Tile<hn::CappedTag<float, WalkForm::kSlotMultiple>, 2>;
using Vector = Stops::Vector;
constexpr size_t kLanes = Stops::kLanes;

HWY_INLINE Vector At(const float* values) { return hn::LoadU(Stops::kTag, values); }

float* Room(std::vector<Block>& blocks, size_t floats) {
  if (blocks.size() * kBlockRows < floats) blocks.resize(floats / kBlockRows + 1);
  return reinterpret_cast<float*>(blocks.data());
}

// The sums of the stops that wait for a full tile: for each kLanes slots, a vector for each stop.
struct Ring {
  float* sums;
  size_t stops;  // A power of two, and at least a tile.

  float* Of(size_t slot, size_t stop) const {
    return sums + slot * stops + (stop & (stops - 1)) * kLanes;
  }
};

// For each part and reference, how far apart their signals are.
HWY_INLINE std::vector<float> Gaps(const WalkForm& form, const WalkForm::End& row) {
  constexpr size_t kWidth = Walker::kMostReferences;
  std::vector<float> gaps(form.feature_of_part.size() * kWidth);
  for (const auto [signal, part] : form.links) {
    for (size_t first = 0; first < kWidth; first += kLanes) {
      const Vector gap = hn::AbsDiff(Stops::All(row.signals[signal]),
                                     At(&form.reference_signals[signal * kWidth + first]));
      float* const widest = &gaps[part * kWidth + first];
      hn::StoreU(hn::Max(gap, At(widest)), Stops::kTag, widest);
    }
  }
  return gaps;
}

// Writes the stops of one reference, from `first` on. Sums are only ever added, from both ends, as
// taking away an outlier's part would leave nothing of the others.
HWY_INLINE void SumStops(const WalkForm& form, const float* own, const float* theirs,
                         std::span<const uint32_t> steps, std::span<const uint32_t> shared,
                         Ring ring, size_t first) {
  const size_t slots = form.SlotCount();
  for (size_t slot = 0; slot < slots; slot += kLanes) {
    const auto part = [&](const float* parts, size_t index) {
      return parts + index * slots + slot;
    };
    Vector there = At(&form.biases[slot]);
    for (const uint32_t index : shared) there = hn::Add(there, At(part(own, index)));
    Vector back = there;
    for (size_t step = 0; step + 1 < steps.size(); ++step) {
      there = hn::Add(there, At(part(theirs, steps[step])));
      back = hn::Add(back, At(part(own, steps[step])));
      float* const sums = ring.Of(slot, first + 2 * step);
      Stops::Put(there, sums, 0);
      Stops::Put(back, sums, 1);
    }
    there = back = Stops::All(0);
    for (size_t step = steps.size() - 1; step > 0; --step) {
      there = hn::Add(there, At(part(own, steps[step])));
      back = hn::Add(back, At(part(theirs, steps[step])));
      float* const sums = ring.Of(slot, first + 2 * (step - 1));
      Stops::Put(hn::Add(there, Stops::Get(sums, 0)), sums, 0);
      Stops::Put(hn::Add(back, Stops::Get(sums, 1)), sums, 1);
    }
  }
}

// Transposes a square of kLanes vectors.
HWY_INLINE void Turn([[maybe_unused]] Vector* square) {
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (int round = 0; round < std::countr_zero(kLanes); ++round) {
    Vector next[kLanes];
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes / 2; ++i) {
      next[i] = hn::ConcatEven(Stops::kTag, square[2 * i + 1], square[2 * i]);
      next[kLanes / 2 + i] = hn::ConcatOdd(Stops::kTag, square[2 * i + 1], square[2 * i]);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kLanes; ++i) square[i] = next[i];
  }
#endif
}

template <size_t kUnits>
HWY_INLINE void SumGroup(const WalkForm::Group& group, const uint32_t* sources,
                         const float* weights, const float* units, float* next) {
  if (group.has_slots) {
    SumAcrossRows<Stops, kUnits, true>(group.group, sources, weights, units, next);
  } else {
    SumAcrossRows<Stops, kUnits>(group.group, sources, weights, units, next);
  }
}

// Scores the tile of stops from `first`, as far as `scores` has rows for them.
HWY_NOINLINE void ScoreStops(const WalkForm& form, Ring ring, size_t first, float* units,
                             ScoreMatrix& scores) {
  for (size_t slot = 0; slot < form.SlotCount(); slot += kLanes) {
    for (size_t v = 0; v < Stops::kVectors; ++v) {
      const float* const sums = ring.Of(slot, first + v * kLanes);
      Vector square[kLanes];
#pragma GCC unroll 16
      for (size_t i = 0; i < kLanes; ++i) square[i] = Stops::Get(sums, i);
      Turn(square);
#pragma GCC unroll 16
      for (size_t i = 0; i < kLanes; ++i)
        Stops::Put(square[i], units + form.unit_of_slot[slot + i] * Stops::kRows, v);
    }
  }
  const uint32_t* sources = form.sources.data();
  const float* weights = form.weights.data();
  float* next = units;
  for (const WalkForm::Group& each : form.groups) {
    const ServingForm::Group& group = each.group;
    if (group.units == 1) {
      SumGroup<1>(each, sources, weights, units, next);
    } else {
      SumGroup<ServingForm::kGroupUnits>(each, sources, weights, units, next);
    }
    sources += group.source_count;
    weights += size_t{group.source_count + 1} * group.units;
    next += group.units * Stops::kRows;
  }
  const size_t count = std::min(Stops::kRows, scores.RowCount() - first);
  const Scale scale = form.output_scale;
  for (size_t output = 0; output < scores.width; ++output) {
    const float* const values = next - (scores.width - output) * Stops::kRows;
    double* const to = &scores.Row(first)[output];
    for (size_t i = 0; i < count; ++i)
      to[i * scores.width] = scale.center + scale.scale * values[i];
  }
}

}  // namespace

void FindParts(const WalkForm& form, WalkForm::End& end) {
  const size_t slots = form.SlotCount();
  end.parts.assign(form.feature_of_part.size() * slots, 0);
  const float* weights = form.link_weights.data();
  for (const auto [signal, part] : form.links) {
    const float value = end.signals[signal];
    float* const sums = &end.parts[part * slots];
    for (size_t slot = 0; slot < slots && value != 0; slot += kLanes) {
      hn::StoreU(hn::MulAdd(Stops::All(value), At(weights + slot), At(sums + slot)), Stops::kTag,
                 sums + slot);
    }
    weights += slots;
  }
}

void TakeWalks(const WalkForm& form, const WalkForm::End& row, Walks& walks) {
  thread_local std::vector<Block> ring_room;
  thread_local std::vector<Block> unit_room;
  const size_t parts = form.feature_of_part.size();
  const size_t ring_stops = std::bit_ceil(2 * parts + Stops::kRows);
  const Ring ring{Room(ring_room, ring_stops * form.SlotCount()), ring_stops};
  float* const units = Room(unit_room, (form.unit_count + 1) * Stops::kRows);

  walks.features.clear();
  walks.ends.clear();
  walks.scores = {2 * parts * form.references.size(), form.output_count};
  const std::vector<float> gaps = Gaps(form, row);
  std::vector<uint32_t> steps(parts);
  std::vector<uint32_t> shared(parts);
  size_t summed = 0;
  size_t scored = 0;
  for (size_t index = 0; index < form.references.size(); ++index) {
    const WalkForm::Reference& reference = form.references[index];
    size_t count = 0;
    for (size_t i = 0; i < parts; ++i) {
      steps[count] = shared[i - count] = reference.order[i];
      count += gaps[reference.order[i] * Walker::kMostReferences + index] > 0 ? 1 : 0;
    }
    for (size_t i = 0; i < count; ++i) walks.features.push_back(form.feature_of_part[steps[i]]);
    walks.ends.push_back(walks.features.size());
    if (count < 2) continue;
    SumStops(form, row.parts.data(), reference.parts.data(), {steps.data(), count},
             {shared.data(), parts - count}, ring, summed);
    summed += 2 * (count - 1);
    for (; scored + Stops::kRows <= summed; scored += Stops::kRows)
      ScoreStops(form, ring, scored, units, walks.scores);
  }
  walks.scores.values.resize(summed * form.output_count);
  if (scored < summed) ScoreStops(form, ring, scored, units, walks.scores);
}

}  // namespace nsnt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nsnt {

HWY_EXPORT(FindParts);
HWY_EXPORT(TakeWalks);

Walker::Walker(const Network& network, const Table& references, const std::vector<RowList>& orders)
    : network_(network), form_(std::make_unique<WalkForm>(network, orders.front().size())) {
  for (RowIndex row = 0; row < orders.size(); ++row) {
    WalkForm::End end{.signals = network.FeatureSignals(references, row)};
    HWY_DYNAMIC_DISPATCH(FindParts)(*form_, end);
    form_->reference_signals.resize(end.signals.size() * kMostReferences);
    for (size_t signal = 0; signal < end.signals.size(); ++signal)
      form_->reference_signals[signal * kMostReferences + row] = end.signals[signal];
    WalkForm::Reference& reference = form_->references.emplace_back();
    reference.parts = std::move(end.parts);
    for (const RowIndex feature : orders[row]) {
      if (const int part = form_->part_of_feature[feature]; part >= 0)
        reference.order.push_back(part);
    }
  }
}

Walker::~Walker() = default;

void Walker::Walk(const Table& table, RowIndex row, Walks& walks) const {
  WalkForm::End end{.signals = network_.FeatureSignals(table, row)};
  HWY_DYNAMIC_DISPATCH(FindParts)(*form_, end);
  HWY_DYNAMIC_DISPATCH(TakeWalks)(*form_, end, walks);
}

}  // namespace nsnt
#endif
