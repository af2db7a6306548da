#ifndef LOCALMASS_CLIENT_REPORT_HTML_DRAWING_H_
#define LOCALMASS_CLIENT_REPORT_HTML_DRAWING_H_

// The SVG strokes that all plots are made of.

#include <string>
#include <vector>

#include "client/report/html/axis.h"
#include "client/report/html/markup.h"

namespace localmass::report::html {

// What a series stands for. Each has its own shape as well as its own colour.
enum class Role {
  kTarget,
  kApproximation,
  kAsymptotic,
  kRatio,
  kAllowed,
  kRegion,
  kGuide
};

// Of a plot with two axes, in pixels.
inline constexpr double kPlotWidth = 480;
inline constexpr double kPlotHeight = 320;
inline constexpr double kPlotTop = 4;
inline constexpr double kPlotBottom = kPlotHeight - 46;

struct Pixel {
  double x;
  double y;
};

// The pixel at `along` on an axis, and at `across` in the other direction.
Pixel At(const PlotAxis& axis, double along, double across);

// A picture that scales with its box. Without a description, screen readers
// pass over it.
Markup Svg(double width, double height, const std::string& description,
           const Markup& content);
Markup Group(Role role, const Markup& content);
Markup Path(const char* style, const std::vector<Pixel>& pixels);
Markup Rectangle(const char* style, Pixel corner, Pixel opposite);
Markup Circle(const char* style, Pixel center, double radius);
Markup Label(const char* style, Pixel pixel, const Markup& text);

// A dot for the value, on a line for the interval. An end that is 0 or infinite
// becomes an arrow, and a mere bound has no dot.
Markup Mark(Role role, const Reading& reading, const PlotAxis& axis,
            double across);

// Lines across a plot, between two pixels, at the axis's ticks and breaks.
Markup Grid(const PlotAxis& axis, double from, double to);
Markup TickLabels(const PlotAxis& axis, double across);

// The room that an upright axis needs for its labels and its name.
double LeftMargin(const PlotAxis& y);
// Both axes of a plot, with their grid, labels and names.
Markup Frame(const PlotAxis& x, const std::string& x_name, const PlotAxis& y,
             const std::string& y_name, double right);

// An item of a legend.
Markup Key(Role role, const std::string& name);

// Sentences that explain those of the marks that are not plain dots.
std::string ExplainMarks(const std::vector<Reading>& readings);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_DRAWING_H_
