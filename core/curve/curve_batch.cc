// Curve::AtEach.
#include <cstdint>

#include "core/curve/curve.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/curve/curve_batch.cc"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nsnt::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles kDoubles;

HWY_INLINE Vector All(double value) { return hn::Set(kDoubles, value); }

// The steps of std::lerp, for a share from 0 to 1.
HWY_INLINE Vector Lerp(Vector low, Vector high, Vector share) {
  const Vector across = hn::Add(hn::Mul(share, high), hn::Mul(hn::Sub(All(1), share), low));
  const Vector along = hn::Add(low, hn::Mul(share, hn::Sub(high, low)));
  const Vector least = hn::Min(low, high);
  const Vector greatest = hn::Max(low, high);
  const Vector bounded =
      hn::IfThenElse(hn::Eq(share, All(1)), high, hn::Min(hn::Max(along, least), greatest));
  return hn::IfThenElse(hn::And(hn::Le(least, All(0)), hn::Ge(greatest, All(0))), across, bounded);
}

}  // namespace

// The count of `cells` is a multiple of 8.
void FollowKnots(const Curve& curve, std::span<const double> cells, double* points) {
  const std::span<const Curve::Knot> knots = curve.knots;
  for (size_t i = 0; i < cells.size(); i += hn::Lanes(kDoubles)) {
    const Vector cell = hn::LoadU(kDoubles, &cells[i]);
    Vector start = All(knots[0].at);
    Vector end = start;
    Vector low = All(knots[0].points);
    Vector high = low;
    for (size_t next = 1; next < knots.size(); ++next) {
      const auto reached = hn::Ge(cell, All(knots[next - 1].at));
      start = hn::IfThenElse(reached, All(knots[next - 1].at), start);
      low = hn::IfThenElse(reached, All(knots[next - 1].points), low);
      end = hn::IfThenElse(reached, All(knots[next].at), end);
      high = hn::IfThenElse(reached, All(knots[next].points), high);
    }
    Vector value = Lerp(low, high, hn::Div(hn::Sub(cell, start), hn::Sub(end, start)));
    value = hn::IfThenElse(hn::Lt(cell, All(knots.front().at)), All(knots.front().points), value);
    value = hn::IfThenElse(hn::Ge(cell, All(knots.back().at)), All(knots.back().points), value);
    for (const Curve::Knot& code : curve.codes)
      value = hn::IfThenElse(hn::Eq(cell, All(code.at)), All(code.points), value);
    hn::StoreU(hn::IfThenElse(hn::Eq(cell, cell), value, All(curve.missing_points)), kDoubles,
               points + i);
  }
}

}  // namespace nsnt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nsnt {

HWY_EXPORT(FollowKnots);

void Curve::AtEach(std::span<const double> cells, double* points) const {
  if (knots.empty()) {
    for (const double cell : cells) {
      *points++ = cell >= 0 ? category_points[static_cast<int64_t>(cell)] : At(cell);
    }
    return;
  }
  const size_t most = cells.size() / 8 * 8;
  if (most > 0) HWY_DYNAMIC_DISPATCH(FollowKnots)(*this, cells.first(most), points);
  for (size_t i = most; i < cells.size(); ++i) points[i] = At(cells[i]);
}

}  // namespace nsnt
#endif
