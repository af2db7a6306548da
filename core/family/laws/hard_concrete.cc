#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/family/family.h"
#include "core/family/gate.h"

namespace localmass::core {
namespace {

// The law between the two atoms.
class OpenGateLaw final : public ScalarLaw {
 public:
  explicit OpenGateLaw(const Gate& gate)
      : gate_(gate),
        log_size_(std::log(std::abs(gate.scale))),
        log_open_mass_(gate.LogOpenMass()),
        log_constant_(std::log(gate.temperature * (gate.upper - gate.lower)) -
                      log_size_ - log_open_mass_) {}

  double LogDensity(const LinePoint& x) const override {
    const double sign = std::copysign(1, gate_.scale);
    if (sign * x.Minus({0}) <= 0 || sign * x.Minus({gate_.scale}) >= 0) {
      return kLogZero;
    }
    const double log_above = LogMargin(x, {0}, -gate_.lower);
    const double log_below = LogMargin(x, {gate_.scale}, gate_.upper - 1);
    const double noise = gate_.Noise(log_above, log_below);
    return log_constant_ - Softplus(noise) - Softplus(-noise) - log_above -
           log_below;
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    gate_.AddLandmarks(landmarks);
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    return side == Side::kBelow ? LogMass({-kInfinity}, x)
                                : LogMass(x, {kInfinity});
  }

  std::optional<Scaled> MassBetween(const Place& from,
                                    const Place& to) const override {
    const std::optional<double> log_mass = LogMass(from, to);
    if (!log_mass) return std::nullopt;
    if (*log_mass == kLogZero) return Scaled{};
    return Scaled::FromLog(*log_mass,
                           16 * RoundingError(*log_mass, RoundingGain()));
  }

  LocalScale ScaleAt(double x, Side side) const override {
    const bool toward_one = Sign(side) * gate_.scale > 0;
    const bool at_pole = toward_one ? x == 0 && gate_.lower == 0
                                    : x == gate_.scale && gate_.upper == 1;
    if (!at_pole) return ScalarLaw::ScaleAt(x, side);
    const double log_length = log_size_ + std::log(gate_.upper - gate_.lower);
    return LocalScale::Power(
        gate_.temperature, (toward_one ? -gate_.logit : gate_.logit) -
                               gate_.temperature * log_length - log_open_mass_);
  }

  double RoundingGain() const override {
    return 4 + 4 * gate_.temperature + 2 * std::abs(gate_.logit);
  }

  TailShape Tails() const override { return {TailShape::kLight}; }

 private:
  // The logistic noise's mass between two places, in factors that do not
  // cancel. Absent where a margin or the interval is next to nothing.
  std::optional<double> LogMass(Place from, Place to) const {
    const Place one{gate_.scale};
    from = std::max(from, std::min(Place{0}, one));
    to = std::min(to, std::max(Place{0}, one));
    if (from >= to) return kLogZero;
    const double size = std::abs(gate_.scale);
    const double length = to.Minus(from) / size;
    if (std::min(-gate_.lower, gate_.upper - 1) < 1e-6 || length < 1e-250) {
      return std::nullopt;
    }
    if (gate_.scale < 0) std::swap(from, to);
    const double above = std::abs(from.Minus({0})) / size - gate_.lower;
    const double below = std::abs(to.Minus(one)) / size + (gate_.upper - 1);
    const double first = gate_.Noise(std::log(above / (below + length)), 0);
    const double span = gate_.temperature * (std::log1p(length / above) +
                                             std::log1p(length / below));
    const double last = gate_.Noise(std::log((above + length) / below), 0);
    return std::min(LogOneMinusExp(-span) - Softplus(first) - Softplus(-last) -
                        log_open_mass_,
                    0.0);
  }

  // The gate's log distance from an end that lies `margin` beyond `edge`.
  double LogMargin(const LinePoint& x, const Place& edge, double margin) const {
    const double inside = std::abs(x.Minus(edge) / gate_.scale) + margin;
    return inside > 1e-280 && (margin > 0 || std::abs(x.Minus(edge)) > 1e-280)
               ? std::log(inside)
               : LogAddExp(x.LogDistance(edge) - log_size_, std::log(margin));
  }

  Gate gate_;
  double log_size_;
  double log_open_mass_;
  double log_constant_;
};

void Add(const Family::Arguments& arguments, double log_weight,
         LineMeasure& line) {
  const Gate gate{arguments[0], arguments[1], arguments[2], arguments[3],
                  arguments[4]};
  if (gate.scale == 0) {
    line.AddAtom(log_weight, 0);
    return;
  }
  line.AddAtom(log_weight - Softplus(-gate.NoiseAtZero()), 0);
  line.AddAtom(log_weight - Softplus(gate.NoiseAtOne()), gate.scale);
  line.AddLaw<OpenGateLaw>(log_weight + gate.LogOpenMass(), gate);
}

absl::Status Check(const Family::Arguments& arguments, size_t coordinate) {
  if (std::abs(arguments[0]) > 1e6) {
    return BadValue(ElementName("logit", coordinate), arguments[0],
                    "lie within +-1e6, the limit");
  }
  if (arguments[1] != 0 && std::abs(arguments[1]) < kSmallestScale) {
    return BadValue(ElementName("scale", coordinate), arguments[1],
                    "be 0, or at least 1e-300 in size, the limit");
  }
  return absl::OkStatus();
}

}  // namespace

extern const Family kHardConcreteFamily = {"hard_concrete",
                                           kCostByClosedForm,
                                           {{{"logit"},
                                             {"scale", Rule::kReal, 1.0},
                                             {"temperature", Rule::kShape},
                                             {"lower"},
                                             {"upper"}}},
                                           Add,
                                           Check};

}  // namespace localmass::core
