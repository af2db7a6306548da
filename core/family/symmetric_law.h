#ifndef CORE_FAMILY_SYMMETRIC_LAW_H_
#define CORE_FAMILY_SYMMETRIC_LAW_H_

#include <cmath>
#include <optional>

#include "core/family/scalar_law.h"

namespace localmass::core {

// A law that is symmetric about `loc`, and of width `scale`.
class SymmetricLaw : public ScalarLaw {
 public:
  SymmetricLaw(double loc, double scale, Landmark::Kind kind_at_loc)
      : loc_{loc},
        scale_(scale),
        log_scale_(std::log(scale)),
        kind_at_loc_(kind_at_loc) {}

  void AddLandmarks(Landmarks& landmarks) const override {
    landmarks.push_back({loc_, scale_, kind_at_loc_});
  }

  std::optional<double> LogTail(const Place& x, Side side) const final {
    const double z = Sign(side) * x.Minus(loc_) / scale_;
    const std::optional<double> outer = LogOuterTail(std::abs(z));
    return z >= 0 || !outer ? outer : LogOneMinusExp(*outer);
  }

 protected:
  // log P(Z > z) for z >= 0, which may have overflowed.
  virtual std::optional<double> LogOuterTail(double z) const = 0;

  // The standardised distance from loc, and its logarithm, which cannot
  // overflow.
  double Distance(const LinePoint& x) const {
    return std::abs(x.Minus(loc_)) / scale_;
  }
  double LogDistance(const LinePoint& x) const {
    return x.LogDistance(loc_) - log_scale_;
  }

  double loc() const { return loc_.high; }
  double scale() const { return scale_; }
  double log_scale() const { return log_scale_; }

 private:
  Place loc_;
  double scale_;
  double log_scale_;
  Landmark::Kind kind_at_loc_;
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_SYMMETRIC_LAW_H_
