#ifndef NSNT_CORE_PRESENT_SVG_CURVES_H_
#define NSNT_CORE_PRESENT_SVG_CURVES_H_

#include <string>
#include <vector>

#include "core/model/model.h"

namespace nsnt::svg {

struct Drawing {
  std::string elements;
  int width = 0;
  int height = 0;
};

// A small plot of each curve that `model` has, all on one scale of points. The drawing's
// top left corner is at `left` and `top`.
Drawing DrawCurves(const Model& model, int left, int top);

// That drawing in parts, each a picture of its own.
struct CurvePictures {
  std::string key;
  std::vector<std::string> plots;  // One for each item of the card.
};
CurvePictures PictureCurves(const Model& model);

}  // namespace nsnt::svg

#endif  // NSNT_CORE_PRESENT_SVG_CURVES_H_
