#ifndef CORE_SAMPLING_SECTION_H_
#define CORE_SAMPLING_SECTION_H_

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/sampling/term.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

// Points of a section: all of one coordinate, then the next.
struct Points {
  Points(size_t count, size_t dimension)
      : count(count), dimension(dimension), values(count * dimension) {}

  double& At(size_t point, size_t coordinate) {
    return values[coordinate * count + point];
  }
  double At(size_t point, size_t coordinate) const {
    return values[coordinate * count + point];
  }

  size_t count;
  size_t dimension;
  Values values;
};

// The ends of the least interval that holds a density.
std::pair<double, double> HullOf(const LineMeasure& line);

// A ball around the origin.
struct Region {
  bool IsBounded() const { return radius < kInfinity; }
  bool Contains(absl::Span<const double> point) const;
  // How many `step`s lead from a point inside to the boundary.
  double StepsToExit(absl::Span<const double> point,
                     absl::Span<const double> step) const;

  double radius = kInfinity;
  Norm norm = Norm::kEuclidean;
};

// A term within a ball. Its coordinates z are the free ones' offsets from the
// center, in a unit that keeps the smallest balls in range.
class Section {
 public:
  struct Densities {
    Values logs;     // With the hard walls left out.
    Values margins;  // Negative behind a hard wall.
  };

  // Absent where the ball is sure to hold nothing of the term.
  static std::optional<Section> Of(Term term, Broadcast center, double radius,
                                   Norm norm);

  const Term& term() const { return *term_; }
  const Region& region() const { return region_; }
  const Values& origin() const { return origin_; }
  const std::vector<size_t>& free() const { return free_; }
  size_t dimension() const { return free_.size(); }
  double unit() const { return unit_; }
  double cost() const { return cost_; }

  // Between z and the full space's offsets or places.
  Values Offsets(const Points& points) const;
  Values FromPlace(absl::Span<const double> place) const;
  Values ToPlace(absl::Span<const double> z) const;

  absl::StatusOr<Densities> Evaluate(const Points& points, Work& work) const;
  // The log density of z itself: -infinity outside the ball and the walls.
  absl::StatusOr<Values> LogDensities(const Points& points, Work& work) const;

 private:
  Section() = default;

  bool MissesSupport() const;
  bool MissesHalfSpace() const;
  absl::Status EvaluateBlock(const Points& points, double* logs,
                             double* margins, Work& work) const;

  std::shared_ptr<const Term> term_;
  Region region_;
  Values origin_;  // The center, but for the fixed coordinates.
  std::vector<size_t> free_;
  double unit_ = 1;
  double cost_ = 0;
};

// Adds a block's log density at each point.
void AddBlockDensities(const Measure& block, const PointBlock& points,
                       double* logs);

}  // namespace localmass::core

#endif  // CORE_SAMPLING_SECTION_H_
