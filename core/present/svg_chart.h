#ifndef NSNT_CORE_PRESENT_SVG_CHART_H_
#define NSNT_CORE_PRESENT_SVG_CHART_H_

#include <string>
#include <vector>

namespace nsnt::svg {

// A square plot whose axes have one range, with its diagonal dashed.
struct Chart {
  struct Point {
    double x = 0;
    double y = 0;
    double lower = 0;  // Where these differ, an upright bar joins them.
    double upper = 0;
  };
  struct Series {
    std::string name;  // For the key; may be empty.
    std::vector<Point> points;
    bool marked = false;  // Each point has a dot.
  };

  std::string title;
  std::string across;  // What the axes measure.
  std::string up;
  std::vector<Series> series;
};

// Empty where there are no points, or their range is not finite.
std::string DrawChart(const Chart& chart);

}  // namespace nsnt::svg

#endif  // NSNT_CORE_PRESENT_SVG_CHART_H_
