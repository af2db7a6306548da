#ifndef CORE_AUDIT_COORDINATE_SIDE_H_
#define CORE_AUDIT_COORDINATE_SIDE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/draws/scan.h"
#include "core/exec/work.h"
#include "core/mass/log_mass.h"
#include "core/measure/node.h"

namespace localmass::core {

// A point of the line, with the mass strictly beyond it on one side.
struct TailPoint {
  double x = 0;
  double beyond = 0;
  double atom = 0;  // The mass at x itself.
};

// One known measure of an audit, a coordinate at a time. What it has worked out
// serves again for as long as the coordinates' law stays the same, so a
// one-value prior costs next to nothing. It refers to the measure.
class CoordinateSide {
 public:
  // The tails whose edges a scan asks for: its end, and twice its quantiles.
  static constexpr std::array<double, 3> kTails = {
      kScanEnd, 2 * kScanQuantiles[0], 2 * kScanQuantiles[1]};
  static constexpr size_t kBallSlots =
      kScanQuantiles.size() + size_t{2} * kMostScannedAtoms;

  explicit CoordinateSide(const Measure& measure);

  absl::Status MoveTo(int64_t coordinate, Work& work);

  // Each slot remembers the last ball that it was asked for.
  absl::StatusOr<LogMass> Mass(size_t slot, double center, double radius,
                               Work& work);

  // The heaviest come first, and each location once.
  const auto& atoms() const { return atoms_; }

  absl::StatusOr<TailPoint> TailAt(double x, Side side, Work& work) const;
  double Density(double x) const;

  // Where the tail on `side` reaches kTails[level].
  absl::StatusOr<double> Edge(size_t level, Side side, Work& work);

 private:
  struct Ball {
    double center = 0;
    double radius = 0;
    LogMass mass;
  };
  struct NormalCoordinate {
    double loc = 0;
    double scale = 0;
  };

  const Measure* measure_;
  bool has_one_law_;
  bool placed_ = false;
  LineMeasure law_;
  // Networks are mostly of these, which need no search for their quantiles.
  std::optional<NormalCoordinate> normal_;
  absl::InlinedVector<LineMeasure::PointMass, 2> atoms_;
  std::array<Ball, kBallSlots> balls_;
  std::array<std::array<std::optional<TailPoint>, kTails.size()>, 2> edges_;
};

// The balls of a scan: the tails beyond the quantiles of the sides' mixture.
absl::StatusOr<std::vector<TailBall>> ScanTails(CoordinateSide& p,
                                                CoordinateSide& q, Work& work);

}  // namespace localmass::core

#endif  // CORE_AUDIT_COORDINATE_SIDE_H_
