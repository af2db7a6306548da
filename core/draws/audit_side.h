#ifndef CORE_DRAWS_AUDIT_SIDE_H_
#define CORE_DRAWS_AUDIT_SIDE_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/draws/scan.h"
#include "core/draws/share.h"
#include "core/family/line_measure.h"

namespace localmass::core {

// What one side of an audit has in one ball.
struct SideMass {
  Estimate LogMass(double risk) const {
    return share ? share->LogMass(risk) : known;
  }

  std::optional<Share> share;  // For draws.
  Estimate known;              // Otherwise.
};

// One coordinate of either kind of measure: draws, or a known law.
class AuditSide {
 public:
  // `measure` is on the line, and must outlive the result.
  static absl::StatusOr<AuditSide> Of(const Measure& measure, Work& work);

  // Roughly, for draws.
  absl::StatusOr<double> MassUpTo(double x) const;
  absl::StatusOr<double> End(Side side) const;
  // The heaviest first.
  std::vector<double> Atoms() const;

  absl::StatusOr<SideMass> InBall(double center, double radius) const;
  absl::StatusOr<std::vector<SideMass>> InTails(
      const std::vector<TailBall>& balls) const;

 private:
  AuditSide(const Measure& measure, Work& work)
      : draws_(As<DrawsNode>(measure)), work_(work) {}

  const DrawsNode* draws_;  // Null for a known law.
  Work& work_;
  Series values_;
  std::vector<double> sketch_;
  LineMeasure line_;
};

}  // namespace localmass::core

#endif  // CORE_DRAWS_AUDIT_SIDE_H_
