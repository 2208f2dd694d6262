// Highway includes this once for each instruction set, so its guard toggles.
#if defined(NSNT_CORE_NETWORK_TANH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NSNT_CORE_NETWORK_TANH_INL_H_
#undef NSNT_CORE_NETWORK_TANH_INL_H_
#else
#define NSNT_CORE_NETWORK_TANH_INL_H_
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nsnt::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// tanh(u) + offset, by a minimax rational fit on [-8, 8] that is within 5e-7 everywhere.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> RationalTanh(Tag tag, hn::Vec<Tag> u, float offset = 0) {
  const auto x = hn::Min(hn::Max(u, hn::Set(tag, -8.0F)), hn::Set(tag, 8.0F));
  const auto square = hn::Mul(x, x);
  auto above = hn::MulAdd(square, hn::Set(tag, 1.50617133e-8F), hn::Set(tag, 2.17731769e-5F));
  above = hn::MulAdd(square, above, hn::Set(tag, 3.56415194e-3F));
  above = hn::MulAdd(square, above, hn::Set(tag, 0.134381876F));
  above = hn::MulAdd(square, above, hn::Set(tag, 0.99999997F));
  auto below = hn::MulAdd(square, hn::Set(tag, 8.45362259e-7F), hn::Set(tag, 3.39917255e-4F));
  below = hn::MulAdd(square, below, hn::Set(tag, 2.61359997e-2F));
  below = hn::MulAdd(square, below, hn::Set(tag, 0.467715084F));
  below = hn::MulAdd(square, below, hn::Set(tag, 1.0F));
  return hn::MulAdd(x, hn::Div(above, below), hn::Set(tag, offset));
}

}  // namespace nsnt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
