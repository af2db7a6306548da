#ifndef CORE_DIVERGENCE_DENSITY_TREE_H_
#define CORE_DIVERGENCE_DENSITY_TREE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/divergence/density_terms.h"
#include "core/exec/work.h"
#include "core/family/line_measure.h"
#include "core/numerics/chebyshev.h"

namespace localmass::core {

// The density of a measure with many parts, in a time that hardly grows with
// their number. The line is halved into cells. Each sums into one polynomial
// the parts that are smooth on it, and hands only the others to its halves.
class DensityTree {
 public:
  // Speeds up the points from `from` to `to`, and refers to the measure. With
  // few parts there is nothing to build.
  static absl::StatusOr<DensityTree> Of(const LineMeasure& line, double from,
                                        double to, Work& work);

  // The error is the polynomial's, which adds to the parts' own rounding.
  LogValue LogDensity(const LinePoint& x) const;
  // The same, and quicker for neighbours in order.
  void WriteLogDensities(absl::Span<const LinePoint> points,
                         LogValue* logs) const;
  double CostAt(const LinePoint& x) const;
  bool has_cells() const { return !cells_.empty(); }

 private:
  class Builder;

  // The sum of the smooth parts, as (values +- error) * e^log_scale.
  struct SmoothSum {
    double log_scale = kLogZero;
    ChebyshevValues values = {};
    double error = 0;
  };
  struct Leaf {
    SmoothSum smooth;
    std::vector<int32_t> rough_parts;
    double cost = 0;
  };
  struct Cell {
    double middle = 0;
    double half_width = 0;
    int32_t lower_half = -1;  // The upper half follows it.
    int32_t leaf = -1;
  };

  explicit DensityTree(const LineMeasure& line)
      : line_(&line), terms_(line), full_cost_(line.Cost()) {}

  // The cell with x's leaf, or null where every part must be summed.
  const Cell* Find(const LinePoint& x) const;
  void WriteInCell(const Cell& cell, absl::Span<const LinePoint> points,
                   LogValue* logs) const;

  const LineMeasure* line_;
  DensityTerms terms_;
  double full_cost_;
  std::vector<Cell> cells_;
  std::vector<Leaf> leaves_;
};

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_DENSITY_TREE_H_
