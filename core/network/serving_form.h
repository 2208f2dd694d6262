#ifndef NSNT_CORE_NETWORK_SERVING_FORM_H_
#define NSNT_CORE_NETWORK_SERVING_FORM_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/data/recoding.h"
#include "core/network/spec.h"

namespace nsnt {

// A NetworkSpec rearranged for scoring, without whatever no output depends on. Its signals are
// numbered in the order in which they are computed: cells, readings, curves, then groups' units.
struct ServingForm {
  // Units that share their loads: across rows they fill the registers, and for one row a vector.
  static constexpr size_t kGroupUnits = 4;

  // A feature, recoded and standardised. A missing one stays NaN.
  struct Cell {
    int feature;
    double center;
    double factor;
    std::optional<double> flagged_code;  // Of a Recoding::Flag.
    std::optional<Recoding::Change> change;
  };
  // An input other than a ramp.
  struct Reading {
    Input::Kind kind;
    uint32_t cell;
    float category;
    std::vector<float> values;  // Of a lookup.
  };
  // A straight stretch of a curve, from the previous piece's end to its own.
  struct Piece {
    float end;
    float slope;
  };
  // A weighted sum of ramps over one cell. The pieces before `first_rising` read the negated cell.
  struct Curve {
    uint32_t cell;
    uint32_t first_piece;
    uint32_t first_rising;
    uint32_t end_piece;
    float bias;
  };
  // One unit or kGroupUnits. It has `units` weights for each of its sources, and then the biases,
  // all multiplied by the contrast.
  struct Group {
    uint32_t units;
    uint32_t source_count;
    bool tanh;
    float offset;
  };

  explicit ServingForm(const NetworkSpec& spec);

  size_t FeatureSignalCount() const { return cells.size() + readings.size() + curves.size(); }

  std::vector<Cell> cells;
  std::vector<Reading> readings;
  std::vector<Curve> curves;
  std::vector<Piece> pieces;
  std::vector<Group> groups;
  std::vector<uint32_t> sources;  // Of each group in turn.
  std::vector<float> weights;     // Likewise.
  std::vector<uint32_t> outputs;  // The signal of each score.
  Scale output_scale;
  uint32_t signal_count = 0;
};

}  // namespace nsnt

#endif  // NSNT_CORE_NETWORK_SERVING_FORM_H_
