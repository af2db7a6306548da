#include <algorithm>
#include <cmath>
#include <optional>

#include "core/family/family.h"

namespace localmass::core {
namespace {

// log(log(to / from)), for 0 < from < to, however near or far apart they are.
double LogLogRatio(const Place& from, const Place& to) {
  const double length = to.Minus(from);
  const double growth = length / from.high;
  if (growth < 1e-290) return std::log(length) - std::log(from.high);
  return std::log(growth < 1e290 ? std::log1p(growth)
                                 : std::log(to.high) - std::log(from.high));
}

class LogUniformLaw final : public ScalarLaw {
 public:
  LogUniformLaw(double lower, double upper)
      : lower_{lower}, upper_{upper}, log_span_(LogLogRatio(lower_, upper_)) {}

  double LogDensity(const LinePoint& x) const override {
    if (x.Minus(lower_) <= 0 || x.Minus(upper_) >= 0) return kLogZero;
    return -std::log(x.Minus({0})) - log_span_;
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    for (const Place& edge : {lower_, upper_}) {
      landmarks.push_back(
          {edge, std::min(edge.high, upper_.Minus(lower_)), Landmark::kCorner});
    }
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    return side == Side::kBelow ? LogMass(lower_, x) : LogMass(x, upper_);
  }

  std::optional<Scaled> MassBetween(const Place& from,
                                    const Place& to) const override {
    const double log_mass = LogMass(from, to);
    if (log_mass == kLogZero) return Scaled{};
    return Scaled::FromLog(log_mass,
                           4 * RoundingError(log_mass, RoundingGain()));
  }

  double RoundingGain() const override { return 2 + std::abs(log_span_); }

  TailShape Tails() const override { return {TailShape::kLight}; }

 private:
  double LogMass(Place from, Place to) const {
    from = std::max(from, lower_);
    to = std::min(to, upper_);
    if (from >= to) return kLogZero;
    return std::min(LogLogRatio(from, to) - log_span_, 0.0);
  }

  Place lower_;
  Place upper_;
  double log_span_;
};

}  // namespace

extern const Family kLogUniformFamily = {
    "log_uniform",
    kCostByClosedForm,
    {{{"lower", Rule::kScale}, {"upper", Rule::kScale}}},
    AddTwoParameterLaw<LogUniformLaw>,
    CheckEnds};

}  // namespace localmass::core
