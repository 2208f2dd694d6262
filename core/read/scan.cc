#include "core/read/scan.h"

#include <cmath>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/read/scan.cc"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nsnt::HWY_NAMESPACE {

// The count of `cells` is a multiple of 8.
OddCells CountByVectors(std::span<const double> cells, double least, double greatest) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<double, 8> tag;
  OddCells odd;
  for (size_t i = 0; i < cells.size(); i += hn::Lanes(tag)) {
    const auto cell = hn::LoadU(tag, &cells[i]);
    const auto inside =
        hn::And(hn::Ge(cell, hn::Set(tag, least)), hn::Le(cell, hn::Set(tag, greatest)));
    if (hn::AllTrue(tag, inside)) continue;
    const size_t present = hn::CountTrue(tag, hn::Eq(cell, cell));
    odd.missing += hn::Lanes(tag) - present;
    odd.outside += present - hn::CountTrue(tag, inside);
  }
  return odd;
}

}  // namespace nsnt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nsnt {

HWY_EXPORT(CountByVectors);

OddCells CountOddCells(std::span<const double> cells, double least, double greatest) {
  const size_t most = cells.size() / 8 * 8;
  OddCells odd;
  if (most > 0) odd = HWY_DYNAMIC_DISPATCH(CountByVectors)(cells.first(most), least, greatest);
  for (const double cell : cells.subspan(most)) {
    odd.missing += std::isnan(cell) ? 1 : 0;
    odd.outside += cell < least || cell > greatest ? 1 : 0;
  }
  return odd;
}

}  // namespace nsnt
#endif
