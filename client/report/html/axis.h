#ifndef LOCALMASS_CLIENT_REPORT_HTML_AXIS_H_
#define LOCALMASS_CLIENT_REPORT_HTML_AXIS_H_

#include <limits>
#include <string>
#include <vector>

namespace localmass::report::html {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A value and the ends of its interval; for a LogAxis, their logarithms. Where
// the value is infinite and an end is not, only that bound is known.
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
  double least = kInfinity;     // Of the finite readings.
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

// Maps readings to pixels.
class PlotAxis {
 public:
  enum class Direction { kRightward, kUpward };

  virtual ~PlotAxis() = default;

  // Infinite readings go to the middle of their lanes, if they have any.
  virtual double Position(double value) const = 0;
  // Infinite readings go to the ends of the scale.
  virtual double PositionOnScale(double value) const = 0;

  // Round values whose labels do not touch.
  virtual std::vector<Tick> Ticks() const = 0;
  // Where a lane meets the scale.
  virtual std::vector<double> Breaks() const = 0;

  Direction direction() const { return direction_; }
  double WidestLabel() const;

 protected:
  explicit PlotAxis(Direction direction) : direction_(direction) {}

  // Along the axis, in pixels.
  double LabelLength(const Tick& tick) const;
  bool LabelsFit(const std::vector<Tick>& ticks) const;

 private:
  Direction direction_;
};

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_AXIS_H_
