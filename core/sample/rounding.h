#ifndef CORE_SAMPLE_ROUNDING_H_
#define CORE_SAMPLE_ROUNDING_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/measure/node.h"
#include "core/numerics/line_point.h"
#include "core/sample/sample.h"

namespace localmass::core {

// How the values of one column were written, as its origin declares and as
// some of them show. A column is exact, rounded or discrete.
class Rounding {
 public:
  Rounding() = default;  // Exact.
  Rounding(const Sample& sample, int64_t column);

  // The same, but rounded wherever the values allow that reading, and at least
  // as a double is. An audit must not take a doubtful case for a loss.
  Rounding Coarsest() const;

  bool is_discrete() const { return is_discrete_; }

  // The gap between the values that could be written near x. It is 0 unless the
  // column is rounded.
  double StepAt(double x) const;

  // The end, on `side`, of the numbers that are written as x would be.
  double CellEnd(double x, Side side) const;

  // Roughly the probability that an independent draw would equal this one. It
  // is 1 for a discrete value, and for a round number, which may be a spike.
  double ChanceOfTie(double value) const;

  // The step in the middle of the draws, over their spread.
  double Coarseness() const;

 private:
  bool is_discrete_ = false;
  int digits_shown_ = 0;
  // Each of these is 0 where it does not apply.
  int digits_ = 0;
  int bits_ = 0;
  double fixed_step_ = 0;     // Where the number of decimal places is fixed.
  double doubtful_step_ = 0;  // Of categories that are consecutive decimals.
  int doubtful_digits_ = 0;   // Declared, for values that look discrete.
  double median_ = 0;
  double spread_ = 0;  // Between the quartiles of the distinct values.
};

// The rounding of several columns, around one point.
class RoundingNear {
 public:
  RoundingNear(const DrawsNode& draws, Broadcast center);

  // The largest step of any column, at `reach` from the center.
  double StepAt(double reach) const;

 private:
  std::vector<std::pair<Rounding, double>> columns_;  // With their centers.
};

// Spreads each coarsely rounded value evenly over the numbers that it stands
// for, so that methods for densities apply. Any other measure is unchanged.
absl::StatusOr<Measure> WithoutRounding(const Measure& measure, Work& work);

// Says that a region is too small for values that lie `step` apart.
void WarnOfRounding(double step, Work& work);

// A radius under this many steps is below the resolution.
inline constexpr double kFewestStepsInRadius = 2;

}  // namespace localmass::core

#endif  // CORE_SAMPLE_ROUNDING_H_
