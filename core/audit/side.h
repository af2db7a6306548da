#ifndef CORE_AUDIT_SIDE_H_
#define CORE_AUDIT_SIDE_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/audit/region.h"
#include "core/exec/work.h"
#include "core/family/local_scale.h"
#include "core/sample/rounding.h"

namespace localmass::core {

// One measure of an audit, a coordinate at a time: a known law, or draws.
//
// A search asks for thousands of masses, so these functions return no status.
// After a failure or an interruption they return meaningless values at once,
// and TakeStatus() has the cause.
class AuditSide {
 public:
  // How many atoms HeaviestAtoms lists at most.
  static constexpr size_t kMostAtoms = 16;

  explicit AuditSide(Work& work) : work_(work) {}
  virtual ~AuditSide() = default;

  // A measure on the line stands for every coordinate.
  virtual void MoveTo(int64_t coordinate) = 0;

  // Quickly, and right only to rounding at the scale of 1.
  virtual double MassBelow(double x) = 0;
  double MassBetween(double lower, double upper) {
    return std::max(MassBelow(upper) - MassBelow(lower), 0.0);
  }
  virtual double Quantile(double probability) = 0;

  // With their errors.
  virtual SideMass MassIn(const Interval& interval) = 0;
  virtual SideMass MassIn(const LineBall& ball) = 0;

  // Holds all the draws, or all but a negligible mass.
  virtual Interval Range() = 0;
  // Rising points that leave about 1 / count or less between neighbours.
  virtual std::vector<double> Cuts(int count) = 0;
  virtual std::vector<double> HeaviestAtoms() = 0;  // The heaviest first.
  virtual std::vector<double> Poles() { return {}; }
  // Draws show only an atom's, and leave any other undecided.
  virtual LocalScale ScaleAt(double x) = 0;

  // The rest are about draws.
  virtual int64_t Rows() const { return 0; }
  // Of a sample with copies, the number of rows that are not.
  virtual std::optional<int64_t> DistinctRows() const { return std::nullopt; }
  virtual double TailEffectiveDraws() const { return kInfinity; }
  // The widest interval around x that holds no draw.
  virtual std::optional<Interval> GapAround(double /*x*/) const {
    return std::nullopt;
  }
  const Rounding& rounding() const { return rounding_; }

  // Notes work that is done, and returns whether to go on.
  bool Spend(double cost) {
    unpaid_ += cost;
    if (unpaid_ > kCostBetweenPayments) Pay();
    return status_.ok();
  }
  absl::Status TakeStatus() {
    Pay();
    return status_;
  }

 protected:
  // The value, or a default one once the failure is noted.
  template <typename T>
  T Checked(absl::StatusOr<T> result) {
    status_.Update(result.status());
    return result.ok() ? *std::move(result) : T();
  }
  Work& work() const { return work_; }
  void set_rounding(const Rounding& rounding) { rounding_ = rounding; }

 private:
  static constexpr double kCostBetweenPayments = 4096;

  void Pay() { status_.Update(work_.Spend(std::exchange(unpaid_, 0))); }

  Work& work_;
  Rounding rounding_;
  double unpaid_ = 0;
  absl::Status status_;
};

// The smallest interval that holds both sides' ranges.
inline Interval JointRange(AuditSide& p, AuditSide& q) {
  const Interval a = p.Range();
  const Interval b = q.Range();
  return {std::min(a.lower, b.lower), std::max(a.upper, b.upper)};
}

// Of the more coarsely rounded side. One constant on both has nothing to
// resolve.
inline double Coarseness(AuditSide& p, AuditSide& q) {
  const double coarseness =
      std::max(p.rounding().Coarseness(), q.rounding().Coarseness());
  if (coarseness == 0) return 0;
  const Interval range = JointRange(p, q);
  return std::nextafter(range.lower, kInfinity) < range.upper ? coarseness : 0;
}

// Of the two sides' roundings at x, the one with the larger step.
inline const Rounding& CoarserRounding(const AuditSide& p, const AuditSide& q,
                                       double x) {
  return (p.rounding().StepAt(x) > q.rounding().StepAt(x) ? p : q).rounding();
}

}  // namespace localmass::core

#endif  // CORE_AUDIT_SIDE_H_
