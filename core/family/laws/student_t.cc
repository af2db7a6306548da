#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"
#include "core/family/symmetric_law.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

class StudentTLaw final : public SymmetricLaw {
 public:
  StudentTLaw(double dof, double loc, double scale)
      : SymmetricLaw(loc, scale, Landmark::kPeak),
        dof_(dof),
        log_peak_(LogGammaHalfStep(dof / 2) - (std::log(dof) + kLogPi) / 2 -
                  log_scale()) {}

  double LogDensity(const LinePoint& x) const override {
    const double z = Distance(x);
    const double fall = z < 1e100 ? std::log1p(z * z / dof_)
                                  : 2 * LogDistance(x) - std::log(dof_);
    return log_peak_ - (dof_ + 1) / 2 * fall;
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    SymmetricLaw::AddLandmarks(landmarks);
    landmarks.back().width *= std::sqrt(std::min(dof_, 1.0));
  }

  TailShape Tails() const override { return {.index = dof_}; }

 private:
  std::optional<double> LogOuterTail(double z) const override {
    // The smaller of the two arguments is the one that keeps its digits.
    const double square = z * z;
    const std::optional<double> both_tails =
        square < dof_
            ? LogBetaTail(0.5, dof_ / 2, square / (dof_ + square), Side::kAbove)
            : LogBetaTail(dof_ / 2, 0.5, dof_ / (dof_ + square), Side::kBelow);
    if (!both_tails) return std::nullopt;
    return *both_tails - kLog2;
  }

  double dof_;
  double log_peak_;
};

void Add(const Family::Arguments& arguments, double log_weight,
         LineMeasure& line) {
  line.AddLaw<StudentTLaw>(log_weight, arguments[0], arguments[1],
                           arguments[2]);
}

}  // namespace

extern const Family kStudentTFamily = {
    "student_t", kCostBySeries, {{{"dof", Rule::kShape}, kLoc, kScale}}, Add};

}  // namespace localmass::core
