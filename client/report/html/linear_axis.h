#ifndef LOCALMASS_CLIENT_REPORT_HTML_LINEAR_AXIS_H_
#define LOCALMASS_CLIENT_REPORT_HTML_LINEAR_AXIS_H_

#include <vector>

#include "client/report/html/axis.h"

namespace localmass::report::html {

// Maps plain numbers to pixels. Infinities go to its ends.
class LinearAxis final : public PlotAxis {
 public:
  // Values grow from the pixel `start` to the pixel `end`.
  LinearAxis(const Extent& extent, Direction direction, double start,
             double end);

  double Position(double value) const override;
  double PositionOnScale(double value) const override {
    return Position(value);
  }
  std::vector<Tick> Ticks() const override;
  std::vector<double> Breaks() const override { return {}; }

  bool Holds(double value) const { return first_ <= value && value <= last_; }

 private:
  std::vector<Tick> TicksEvery(double step) const;

  double start_;
  double end_;
  double first_ = 0;
  double last_ = 0;
};

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_LINEAR_AXIS_H_
