#ifndef LOCALMASS_CLIENT_REPORT_HTML_LOG_AXIS_H_
#define LOCALMASS_CLIENT_REPORT_HTML_LOG_AXIS_H_

#include <limits>
#include <string>
#include <vector>

namespace localmass::report::html {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Natural logarithms of a value and of the ends of its interval. Where the
// value is infinite and an end is not, only that bound is known.
struct Reading {
  double value;
  double lower;
  double upper;

  static Reading Exact(double value) { return {value, value, value}; }
  static Reading Absent() {
    return Exact(std::numeric_limits<double>::quiet_NaN());
  }

  // Whether it says anything at all.
  bool IsKnown() const;
  // Whether it is 0 or infinity for certain.
  bool IsOffScale() const;
};

// What an axis has to show.
struct Extent {
  void Include(const Reading& reading);

  bool is_probability = false;  // The axis then stops at 1.
  double least = kInfinity;     // Of the finite logarithms.
  double greatest = -kInfinity;
  bool has_zero = false;
  bool has_infinity = false;
};

struct Tick {
  double position;
  std::string base;      // Such as "0.2", or "2×10" before an exponent.
  std::string exponent;  // May be empty.

  // An upper estimate, in pixels.
  double LabelWidth() const;
};

// Maps logarithms to pixels, without ever taking their exponentials. Zero and
// infinity each get a lane beyond the scale, if they occur.
class LogAxis {
 public:
  enum class Direction { kRightward, kUpward };

  // Values grow from the pixel `start` to the pixel `end`.
  LogAxis(const Extent& extent, Direction direction, double start, double end);

  // Infinite logarithms go to the middle of their lanes.
  double Position(double log_value) const;
  // Infinite logarithms go to the ends of the scale.
  double PositionOnScale(double log_value) const;

  // Round values whose labels do not touch, and the lanes' 0 and infinity.
  std::vector<Tick> Ticks() const;
  // Where a lane meets the scale.
  std::vector<double> Breaks() const;

  Direction direction() const { return direction_; }

 private:
  double DecadePosition(double decade) const;
  std::vector<Tick> TicksEvery(double decades,
                               const std::vector<int>& multiples) const;
  bool Fit(const std::vector<Tick>& ticks) const;
  std::vector<Tick> ScaleTicks() const;

  Extent extent_;
  Direction direction_;
  double sign_;  // Of the change in pixels as values grow.
  double scale_start_;
  double scale_end_;
  double first_decade_ = 0;  // Decimal logarithms.
  double last_decade_ = 0;
};

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_LOG_AXIS_H_
