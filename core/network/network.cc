// Scores a ServingForm: a tile of rows at a time, or one row with a group's units side by side.
// Both take the same steps in the same order, and so give the same bits.
#include "core/network/network.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/network/flat_network.h"
#include "core/network/serving_form.h"

// Vectors whose size is known only at run time cannot be kept in arrays.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/network/network.cc"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/highway.h>

#include "core/network/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nsnt::HWY_NAMESPACE {
namespace {

// As many sums as the registers hold.
using ManyRows = Tile<hn::CappedTag<float, 16>, HWY_MAX_BYTES >= 64 ? 4 : 3>;
using OneRow = Tile<hn::CappedTag<float, 1>, 1>;
static_assert(ManyRows::kRows <= kBlockRows);

template <typename Tag>
HWY_INLINE void Standardize(Tag tag, const ServingForm::Cell& cell, const double* from, float* to) {
  const auto z =
      hn::Mul(hn::Sub(hn::LoadU(tag, from), hn::Set(tag, cell.center)), hn::Set(tag, cell.factor));
  const auto bounded = hn::Min(hn::Max(z, hn::Set(tag, -kCellLimit)), hn::Set(tag, kCellLimit));
  const hn::Rebind<float, Tag> floats;
  hn::StoreU(hn::DemoteTo(floats, hn::IfThenElse(hn::Eq(z, z), bounded, z)), floats, to);
}

// What Recoding::Apply does to `count` cells.
template <typename Tag>
HWY_INLINE void Recode(Tag tag, const ServingForm::Cell& cell, const double* from, size_t count,
                       double* to) {
  if (cell.change && !cell.change->ranks.empty()) {
    for (size_t i = 0; i < count; ++i) to[i] = cell.change->Recode(from[i]);
    return;
  }
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    auto value = hn::LoadU(tag, from + i);
    const auto is = [&](double code) HWY_ATTR { return hn::Eq(value, hn::Set(tag, code)); };
    if (cell.flagged_code) value = hn::IfThenElseZero(is(*cell.flagged_code), hn::Set(tag, 1));
    if (cell.change) {
      for (const double code : cell.change->codes)
        value = hn::IfThenElse(is(code), hn::Set(tag, cell.change->stand_in), value);
    }
    hn::StoreU(value, tag, to + i);
  }
}

template <typename T>
HWY_INLINE void LoadCells(const ServingForm& form, const Table& table, RowSpan rows,
                          float* signals) {
  const hn::CappedTag<double, std::min<size_t>(T::kLanes, 8)> tag;
  bool consecutive = rows.size() == T::kRows;
  for (size_t i = 1; i < rows.size(); ++i) consecutive &= rows[i] == rows[0] + i;
  std::array<double, T::kRows> gathered = {};
  std::array<double, T::kRows> recoded;
  for (const ServingForm::Cell& cell : form.cells) {
    const double* column = table.columns[cell.feature].data();
    if (!consecutive) {
      for (size_t i = 0; i < rows.size(); ++i) gathered[i] = column[rows[i]];
    }
    const double* from = consecutive ? column + rows[0] : gathered.data();
    if (cell.flagged_code || cell.change) {
      Recode(tag, cell, from, T::kRows, recoded.data());
      from = recoded.data();
    }
    for (size_t i = 0; i < T::kRows; i += hn::Lanes(tag)) {
      Standardize(tag, cell, from + i, signals + i);
    }
    signals += T::kRows;
  }
}

template <typename T>
HWY_INLINE void Read(const ServingForm::Reading& reading, const float* cells, float* signal) {
  if (reading.kind == Input::Kind::kLookup) {
    for (size_t i = 0; i < T::kRows; ++i) {
      signal[i] = cells[i] >= 0 ? reading.values[static_cast<int32_t>(cells[i])] : 0;
    }
    return;
  }
  for (size_t v = 0; v < T::kVectors; ++v) {
    const auto cell = T::Get(cells, v);
    auto value = hn::IfThenElseZero(hn::Eq(cell, cell), cell);
    if (reading.kind == Input::Kind::kCategory) {
      value = hn::IfThenElseZero(hn::Eq(cell, T::All(reading.category)), T::All(1));
    } else if (reading.kind == Input::Kind::kMissing) {
      value = hn::IfThenZeroElse(hn::Eq(cell, cell), T::All(1));
    }
    T::Put(value, signal, v);
  }
}

template <typename T>
HWY_INLINE void Follow(const ServingForm::Curve& curve, const ServingForm::Piece* pieces,
                       const float* cells, float* signal) {
  typename T::Vector z[T::kVectors], reached[T::kVectors], sums[T::kVectors];
#pragma GCC unroll 4
  for (size_t v = 0; v < T::kVectors; ++v) {
    const auto cell = T::Get(cells, v);
    z[v] = hn::IfThenElseZero(hn::Eq(cell, cell), cell);
    sums[v] = T::All(curve.bias);
  }
#pragma GCC unroll 2
  for (const bool rising : {false, true}) {
#pragma GCC unroll 4
    for (size_t v = 0; v < T::kVectors; ++v) reached[v] = z[v] = hn::Neg(z[v]);
    const uint32_t end = rising ? curve.end_piece : curve.first_rising;
#pragma GCC unroll 2
    for (uint32_t i = rising ? curve.first_rising : curve.first_piece; i < end; ++i) {
#pragma GCC unroll 4
      for (size_t v = 0; v < T::kVectors; ++v) {
        const auto next = hn::Min(z[v], T::All(pieces[i].end));
        sums[v] = hn::MulAdd(T::All(pieces[i].slope), hn::Sub(next, reached[v]), sums[v]);
        reached[v] = next;
      }
    }
  }
#pragma GCC unroll 4
  for (size_t v = 0; v < T::kVectors; ++v) T::Put(sums[v], signal, v);
}

HWY_INLINE void SumAcrossUnits(const ServingForm::Group group, const uint32_t* sources,
                               const float* weights, const float* signals, float* units) {
  constexpr size_t kUnits = ServingForm::kGroupUnits;
  const hn::CappedTag<float, kUnits> tag;
  for (size_t unit = 0; unit < kUnits; unit += hn::Lanes(tag)) {
    auto sum = hn::LoadU(tag, weights + group.source_count * kUnits + unit);
    for (uint32_t link = 0; link < group.source_count; ++link) {
      sum = hn::MulAdd(hn::LoadU(tag, weights + link * kUnits + unit),
                       hn::Set(tag, signals[sources[link]]), sum);
    }
    hn::StoreU(Activate(tag, group, sum), tag, units + unit);
  }
}

// Computes the signals that come before the groups, and returns their end.
template <typename T>
HWY_INLINE float* ReadFeatures(const ServingForm& form, const Table& table, RowSpan rows,
                               float* signals) {
  LoadCells<T>(form, table, rows, signals);
  float* next = signals + form.cells.size() * T::kRows;
  for (const ServingForm::Reading& reading : form.readings) {
    Read<T>(reading, signals + reading.cell * T::kRows, next);
    next += T::kRows;
  }
  for (const ServingForm::Curve& curve : form.curves) {
    Follow<T>(curve, form.pieces.data(), signals + curve.cell * T::kRows, next);
    next += T::kRows;
  }
  return next;
}

// Kept apart, so that a call for one row runs no wide instruction: those slow some processors down.
template <typename T>
HWY_NOINLINE void ScoreTile(const ServingForm& form, const Table& table, RowSpan rows,
                            float* signals, double* scores) {
  float* next = ReadFeatures<T>(form, table, rows, signals);
  const uint32_t* sources = form.sources.data();
  const float* weights = form.weights.data();
  for (const ServingForm::Group& group : form.groups) {
    if (group.units == 1) {
      SumAcrossRows<T, 1>(group, sources, weights, signals, next);
    } else if constexpr (T::kRows == 1) {
      SumAcrossUnits(group, sources, weights, signals, next);
    } else {
      SumAcrossRows<T, ServingForm::kGroupUnits>(group, sources, weights, signals, next);
    }
    sources += group.source_count;
    weights += size_t{group.source_count + 1} * group.units;
    next += group.units * T::kRows;
  }
  const Scale scale = form.output_scale;
  for (size_t output = 0; output < form.outputs.size(); ++output) {
    const float* values = signals + form.outputs[output] * T::kRows;
    for (size_t i = 0; i < rows.size(); ++i) {
      scores[i * form.outputs.size() + output] = scale.center + scale.scale * values[i];
    }
  }
}

}  // namespace

void ReadOneRow(const ServingForm& form, const Table& table, RowIndex row, float* signals) {
  ReadFeatures<OneRow>(form, table, {&row, 1}, signals);
}

// `signals` has room for a block of each signal.
void ScoreRows(const ServingForm& form, const Table& table, RowSpan rows, float* signals,
               double* scores) {
  while (!rows.empty()) {
    const bool worth_a_tile = rows.size() > ManyRows::kRows / 8;
    const size_t count = worth_a_tile ? std::min(ManyRows::kRows, rows.size()) : 1;
    (worth_a_tile ? ScoreTile<ManyRows> : ScoreTile<OneRow>)(form, table, rows.first(count),
                                                             signals, scores);
    rows = rows.subspan(count);
    scores += count * form.outputs.size();
  }
}

}  // namespace nsnt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nsnt {

HWY_EXPORT(ReadOneRow);
HWY_EXPORT(ScoreRows);

Network::Network(NetworkSpec spec)
    : spec_(std::move(spec)), form_(std::make_unique<ServingForm>(spec_)) {}

Network::~Network() = default;

ScoreMatrix Network::Scores(const Table& table, RowSpan rows) const {
  thread_local std::vector<Block> signals;  // Spares a one-row call the allocation.
  if (signals.size() < form_->signal_count) signals.resize(form_->signal_count);
  ScoreMatrix scores(rows.size(), form_->outputs.size());
  HWY_DYNAMIC_DISPATCH(ScoreRows)
  (*form_, table, rows, reinterpret_cast<float*>(signals.data()), scores.values.data());
  return scores;
}

std::vector<float> Network::FeatureSignals(const Table& table, RowIndex row) const {
  std::vector<float> signals(form_->FeatureSignalCount());
  HWY_DYNAMIC_DISPATCH(ReadOneRow)(*form_, table, row, signals.data());
  return signals;
}

}  // namespace nsnt
#endif
