#ifndef CORE_FAMILY_TRUNCATED_LAW_H_
#define CORE_FAMILY_TRUNCATED_LAW_H_

#include <memory>
#include <optional>

#include "core/family/family.h"
#include "core/family/scalar_law.h"

namespace localmass::core {

// Another law, conditioned on lying between two ends. Either may be infinite.
class TruncatedLaw final : public ScalarLaw {
 public:
  // `log_mass` is what the whole law has between the ends. A finite end must
  // lie within the least closed interval that holds the whole law.
  TruncatedLaw(std::shared_ptr<const ScalarLaw> whole, const Place& lower,
               const Place& upper, const LogValue& log_mass);

  double LogDensity(const LinePoint& x) const override;
  void AddLandmarks(Landmarks& landmarks) const override;
  std::optional<double> LogTail(const Place& x, Side side) const override;
  std::optional<Scaled> MassBetween(const Place& from,
                                    const Place& to) const override;
  LocalScale ScaleAt(double x, Side side) const override;
  std::optional<LogValue> LogRatioTo(const ScalarLaw& other,
                                     const LinePoint& x) const override;
  TailShape Tails() const override;
  double RoundingGain() const override;
  double Cost() const override { return whole_->Cost(); }

 private:
  bool Holds(const LinePoint& x) const {
    return x.Minus(lower_) > 0 && x.Minus(upper_) < 0;
  }
  void AddEnd(const Place& end, Side inward, const Landmarks& of_whole,
              Landmarks& landmarks) const;

  std::shared_ptr<const ScalarLaw> whole_;
  Place lower_;
  Place upper_;
  LogValue log_mass_;
};

// Adds the law of |x|, where these arguments make the family symmetric about 0.
void AddHalfOf(const Family& family, const Family::Arguments& arguments,
               double log_weight, LineMeasure& line);

}  // namespace localmass::core

#endif  // CORE_FAMILY_TRUNCATED_LAW_H_
