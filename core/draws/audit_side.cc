#include "core/draws/audit_side.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/draws/ties.h"
#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/mass/quantile.h"
#include "core/measure/structure.h"

namespace localmass::core {
namespace {

constexpr int64_t kSketchSize = 1024;

// The places of the heaviest masses.
std::vector<double> Heaviest(const std::map<double, double>& masses) {
  std::vector<double> places;
  places.reserve(masses.size());
  for (const auto& entry : masses) places.push_back(entry.first);
  std::ranges::stable_sort(places, std::greater(),
                           [&](double x) { return masses.at(x); });
  places.resize(std::min<size_t>(places.size(), kMostScannedAtoms));
  return places;
}

}  // namespace

absl::StatusOr<AuditSide> AuditSide::Of(const Measure& measure, Work& work) {
  AuditSide side(measure, work);
  if (side.draws_ == nullptr) {
    side.line_ = CoordinateLaw(measure, 0);
    return side;
  }
  LOCALMASS_ASSIGN_OR_RETURN(side.values_, Offsets(*side.draws_, 0, work));
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(static_cast<double>(side.values_.size())));
  side.sketch_ = side.values_.View().Sketch(kSketchSize);
  return side;
}

absl::StatusOr<double> AuditSide::MassUpTo(double x) const {
  if (draws_ == nullptr) return core::MassUpTo(line_, x, work_);
  return static_cast<double>(std::ranges::upper_bound(sketch_, x) -
                             sketch_.begin()) /
         static_cast<double>(sketch_.size());
}

absl::StatusOr<double> AuditSide::End(Side side) const {
  const bool below = side == Side::kBelow;
  if (draws_ == nullptr) {
    return Quantile([&](double x) { return MassUpTo(x); },
                    below ? kScanEnd : 1 - kScanEnd);
  }
  return below ? std::ranges::min(values_.values)
               : std::ranges::max(values_.values);
}

std::vector<double> AuditSide::Atoms() const {
  std::map<double, double> masses;
  for (const auto& [location, log_mass] : line_.atoms())
    masses[location] += std::exp(log_mass);
  if (draws_ == nullptr) return Heaviest(masses);
  for (size_t i = 2; i < sketch_.size(); ++i) {
    if (sketch_[i] == sketch_[i - 2]) ++masses[sketch_[i]];
  }
  // A spike at 0 may be too light for the sketch.
  if (std::ranges::count(values_.values, 0.0) > 1) masses[0] += kSketchSize;
  std::vector<double> places = Heaviest(masses);
  std::erase_if(places, [&](double place) {
    Series offsets = values_;
    for (double& x : offsets.values) x -= place;
    return !FindTies(offsets).atom;
  });
  return places;
}

absl::StatusOr<SideMass> AuditSide::InBall(double center, double radius) const {
  if (draws_ == nullptr) {
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                               LineMass(line_, center, radius, work_));
    const double error = mass.value == kLogZero ? 0 : mass.error;
    return SideMass{.known = {mass.value, mass.value - error,
                              std::min(mass.value + error, 0.0)}};
  }
  Series distances = values_;
  for (double& x : distances.values) x = std::abs(x - center);
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Share> shares,
                             SharesBelow(distances.View(), {radius}, work_));
  return SideMass{.share = shares[0]};
}

absl::StatusOr<std::vector<SideMass>> AuditSide::InTails(
    const std::vector<TailBall>& balls) const {
  std::vector<SideMass> masses(balls.size());
  if (draws_ == nullptr) {
    for (size_t k = 0; k < balls.size(); ++k) {
      LOCALMASS_ASSIGN_OR_RETURN(masses[k],
                                 InBall(balls[k].center, balls[k].radius));
    }
    return masses;
  }
  // Each ball reaches past the last draw, so one pass serves them all.
  std::vector<double> edges(balls.size());
  std::ranges::transform(balls, edges.begin(), &TailBall::Edge);
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Share> below,
                             SharesBelow(values_.View(), edges, work_));
  for (size_t k = 0; k < balls.size(); ++k) {
    masses[k].share =
        balls[k].side == Side::kBelow ? below[k] : below[k].Complement();
  }
  return masses;
}

}  // namespace localmass::core
