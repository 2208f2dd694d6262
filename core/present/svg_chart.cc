#include "core/present/svg_chart.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/decimal.h"
#include "core/present/svg_text.h"

namespace nsnt::svg {
namespace {

// In pixels.
constexpr int kChartSide = 220;
constexpr int kChartLeft = 84;
constexpr int kChartTop = 30;
constexpr int kChartWidth = kChartLeft + kChartSide + 36;
constexpr int kChartLine = 18;

// Runs over a whole number of round steps.
struct ChartAxis {
  double least = 0;
  double step = 0;
  int steps = 0;

  double Share(double value) const { return (value - least) / (step * steps); }
  double X(double value) const { return kChartLeft + Share(value) * kChartSide; }
  double Y(double value) const { return kChartTop + (1 - Share(value)) * kChartSide; }
};

// It has no steps where there is nothing to draw.
ChartAxis AxisOf(const Chart& chart) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const Chart::Series& series : chart.series) {
    for (const Chart::Point& point : series.points) {
      const bool bar = point.lower < point.upper;
      least = std::min({least, point.x, point.y, bar ? point.lower : point.y});
      most = std::max({most, point.x, point.y, bar ? point.upper : point.y});
    }
  }
  if (!std::isnormal(most - least)) return {};
  const double rough = (most - least) / 5;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= power       ? 1
                               : rough <= 2 * power ? 2
                               : rough <= 5 * power ? 5
                                                    : 10);
  const double first = std::floor(least / step);
  const double steps = std::ceil(most / step) - first;
  if (!(steps >= 1 && steps <= 10)) return {};
  return {first * step, step, static_cast<int>(steps)};
}

std::string DrawAxes(const ChartAxis& axis) {
  constexpr int kLongestTick = 8;
  constexpr int kDigits = 12;  // Hides the rounding of a multiple of the step.
  std::string elements;
  double free_from = 0;  // Labels under the plot are skipped where they would overlap.
  for (int index = 0; index <= axis.steps; ++index) {
    const double value = (std::round(axis.least / axis.step) + index) * axis.step;
    const Label label = MakeLabel(FormatNumber(RoundToDigits(value, kDigits)), kLongestTick);
    const auto x = static_cast<int>(std::lround(axis.X(value)));
    const auto y = static_cast<int>(std::lround(axis.Y(value)));
    elements += absl::StrFormat(R"(<path d="M%d %dv%dM%d %dh%d" stroke="#d9dee4"/>%s)", x,
                                kChartTop, kChartSide, kChartLeft, y, kChartSide,
                                Text(kChartLeft - 4 - label.width, y, label));
    const int left = x - label.width / 2;
    if (left < free_from) continue;
    elements += Text(left, kChartTop + kChartSide + 12, label);
    free_from = left + label.width + 6;
  }
  elements += absl::StrFormat(
      R"(<path d="M%1$d %2$dl%3$d -%3$d" stroke="#9aa5b1" stroke-dasharray="3 3"/>)", kChartLeft,
      kChartTop + kChartSide, kChartSide);
  return elements;
}

std::string DrawSeries(const Chart::Series& series, const ChartAxis& axis, const char* color) {
  std::string line;
  std::string marks;
  for (const Chart::Point& point : series.points) {
    const double x = axis.X(point.x);
    line += absl::StrFormat("%s%.1f %.1f", line.empty() ? "M" : "L", x, axis.Y(point.y));
    if (series.marked)
      marks += absl::StrFormat(R"(<circle cx="%.1f" cy="%.1f" r="3"/>)", x, axis.Y(point.y));
    if (point.lower < point.upper) {
      marks += absl::StrFormat(R"(<path d="M%.1f %.1fV%.1f"/>)", x, axis.Y(point.lower),
                               axis.Y(point.upper));
    }
  }
  return absl::StrFormat(
      R"(<g class="series" stroke="%1$s" fill="%1$s"><path d="%2$s" fill="none" stroke-width="1.5"/>%3$s</g>)",
      color, line, marks);
}

}  // namespace

std::string DrawChart(const Chart& chart) {
  constexpr int kLongestCaption = 30;
  const ChartAxis axis = AxisOf(chart);
  if (axis.steps == 0) return "";
  const Label across = MakeLabel(chart.across, kLongestCaption);
  const Label up = MakeLabel(chart.up, kLongestCaption);
  int bottom = kChartTop + kChartSide + 12 + kChartLine;
  std::string elements = absl::StrCat(
      Text(kChartLeft, 12, MakeLabel(chart.title, kLongestCaption), R"( font-weight="bold")"),
      DrawAxes(axis), Text(kChartLeft + (kChartSide - across.width) / 2, bottom, across),
      Text(-kChartTop - (kChartSide + up.width) / 2, 8, up, R"x( transform="rotate(-90)")x"));
  for (size_t index = 0; index < chart.series.size(); ++index) {
    const Chart::Series& series = chart.series[index];
    const char* color = kClassColors[index % kClassColors.size()];
    elements += DrawSeries(series, axis, color);
    if (series.name.empty()) continue;
    bottom += kChartLine;
    elements += Text(kChartLeft, bottom, MakeLabel("— " + series.name, kLongestCaption),
                     absl::StrFormat(R"( fill="%s")", color).c_str());
  }
  return Picture(0, 0, kChartWidth, bottom + kChartLine, elements);
}

}  // namespace nsnt::svg
