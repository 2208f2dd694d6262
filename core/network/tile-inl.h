// Highway includes this once for each instruction set, so its guard toggles.
#if defined(NSNT_CORE_NETWORK_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NSNT_CORE_NETWORK_TILE_INL_H_
#undef NSNT_CORE_NETWORK_TILE_INL_H_
#else
#define NSNT_CORE_NETWORK_TILE_INL_H_
#endif

#include <hwy/highway.h>

#include "core/network/serving_form.h"
#include "core/network/tanh-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nsnt::HWY_NAMESPACE {

// Rows that are computed together: `kCount` vectors of them. Each signal has kRows floats.
template <typename VectorTag, size_t kCount>
struct Tile {
  using Tag = VectorTag;
  using Vector = hn::Vec<Tag>;
  static constexpr Tag kTag{};
  static constexpr size_t kVectors = kCount;
  static constexpr size_t kLanes = hn::MaxLanes(kTag);
  static constexpr size_t kRows = kVectors * kLanes;

  static HWY_INLINE Vector All(float value) { return hn::Set(kTag, value); }
  static HWY_INLINE Vector Get(const float* signal, size_t vector) {
    return hn::Load(kTag, signal + vector * kLanes);
  }
  static HWY_INLINE void Put(Vector value, float* signal, size_t vector) {
    hn::Store(value, kTag, signal + vector * kLanes);
  }
};

template <typename Tag>
HWY_INLINE hn::Vec<Tag> Activate(Tag tag, const ServingForm::Group& group, hn::Vec<Tag> sum) {
  return group.tanh ? RationalTanh(tag, sum, group.offset) : sum;
}

// With `kOnTop`, the sums start from what `units` holds, in place of the biases.
template <typename T, size_t kUnits, bool kOnTop = false>
HWY_INLINE void SumAcrossRows(const ServingForm::Group group, const uint32_t* sources,
                              const float* weights, const float* signals, float* units) {
  typename T::Vector sums[kUnits * T::kVectors];
#pragma GCC unroll 16
  for (size_t i = 0; i < kUnits * T::kVectors; ++i) {
    sums[i] =
        kOnTop ? T::Get(units, i) : T::All(weights[group.source_count * kUnits + i / T::kVectors]);
  }
  for (uint32_t link = 0; link < group.source_count; ++link, weights += kUnits) {
    const float* source = signals + size_t{sources[link]} * T::kRows;
#pragma GCC unroll 16
    for (size_t i = 0; i < kUnits * T::kVectors; ++i) {
      sums[i] =
          hn::MulAdd(T::All(weights[i / T::kVectors]), T::Get(source, i % T::kVectors), sums[i]);
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kUnits * T::kVectors; ++i) {
    T::Put(Activate(T::kTag, group, sums[i]), units, i);
  }
}

}  // namespace nsnt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
