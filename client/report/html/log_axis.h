#ifndef LOCALMASS_CLIENT_REPORT_HTML_LOG_AXIS_H_
#define LOCALMASS_CLIENT_REPORT_HTML_LOG_AXIS_H_

#include <vector>

#include "client/report/html/axis.h"

namespace localmass::report::html {

// Maps logarithms to pixels, without ever taking their exponentials. Zero and
// infinity each get a lane beyond the scale, if they occur.
class LogAxis final : public PlotAxis {
 public:
  // Values grow from the pixel `start` to the pixel `end`.
  LogAxis(const Extent& extent, Direction direction, double start, double end);

  double Position(double log_value) const override;
  double PositionOnScale(double log_value) const override;
  // With the lanes' 0 and infinity.
  std::vector<Tick> Ticks() const override;
  std::vector<double> Breaks() const override;

 private:
  double DecadePosition(double decade) const;
  std::vector<Tick> TicksEvery(double decades,
                               const std::vector<int>& multiples) const;
  std::vector<Tick> ScaleTicks() const;

  Extent extent_;
  double sign_;  // Of the change in pixels as values grow.
  double scale_start_;
  double scale_end_;
  double first_decade_ = 0;  // Decimal logarithms.
  double last_decade_ = 0;
};

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_LOG_AXIS_H_
