#include "core/family/truncated_law.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace localmass::core {
namespace {

// The log mass from `inner` outward to `outer`, as a difference of tails.
// Absent where the difference would keep less than half of the larger.
std::optional<double> LogMassByTails(const ScalarLaw& law, const Place& inner,
                                     const Place& outer, Side outward) {
  const std::optional<double> larger =
      std::isinf(inner.high) ? 0 : law.LogTail(inner, outward);
  if (!larger || *larger == kLogZero) return larger;
  const std::optional<double> smaller =
      std::isinf(outer.high) ? kLogZero : law.LogTail(outer, outward);
  if (!smaller || *smaller - *larger > -kLog2) return std::nullopt;
  return *larger + LogOneMinusExp(*smaller - *larger);
}

}  // namespace

TruncatedLaw::TruncatedLaw(std::shared_ptr<const ScalarLaw> whole,
                           const Place& lower, const Place& upper,
                           const LogValue& log_mass)
    : whole_(std::move(whole)),
      lower_(lower),
      upper_(upper),
      log_mass_(log_mass) {}

double TruncatedLaw::LogDensity(const LinePoint& x) const {
  return Holds(x) ? whole_->LogDensity(x) - log_mass_.value : kLogZero;
}

void TruncatedLaw::AddLandmarks(Landmarks& landmarks) const {
  Landmarks of_whole;
  whole_->AddLandmarks(of_whole);
  const double length = upper_.Minus(lower_);
  for (Landmark landmark : of_whole) {
    const Place nearest = std::clamp(landmark.place, lower_, upper_);
    // A feature beyond an end matters if it is wide enough to reach past it.
    if (std::abs(landmark.place.Minus(nearest)) > landmark.width) continue;
    if (nearest != landmark.place) landmark.kind = Landmark::kCorner;
    landmarks.push_back(
        {nearest, std::min(landmark.width, length), landmark.kind});
  }
  AddEnd(lower_, Side::kAbove, of_whole, landmarks);
  AddEnd(upper_, Side::kBelow, of_whole, landmarks);
}

void TruncatedLaw::AddEnd(const Place& end, Side inward,
                          const Landmarks& of_whole,
                          Landmarks& landmarks) const {
  if (std::isinf(end.high)) return;
  double width = std::min(upper_.Minus(lower_), kLargestInput);
  bool on_pole = false;
  for (const auto& [place, own_width, kind] : of_whole) {
    const double distance = std::abs(end.Minus(place));
    const bool is_pole = kind == Landmark::kPole;
    on_pole |= is_pole && distance == 0;
    width = std::min(width,
                     is_pole && distance > 0 ? distance : own_width + distance);
  }
  // In a light tail the density falls over a much shorter length than that.
  const double top = whole_->LogDensity(LinePoint::Beside(end, inward));
  const auto falls_within = [&](double step) {
    const double inside =
        whole_->LogDensity({.base = end, .step = Sign(inward) * step});
    return inside > kLogZero && inside < top - 2;
  };
  while (!on_pole && width > 2 * LinePoint::kShortStep &&
         falls_within(width / 2)) {
    width /= 2;
  }
  landmarks.push_back({end, width, Landmark::kCorner});
}

std::optional<double> TruncatedLaw::LogTail(const Place& x, Side side) const {
  const Place from = side == Side::kBelow ? lower_ : std::max(x, lower_);
  const Place to = side == Side::kBelow ? std::min(x, upper_) : upper_;
  if (!(from < to)) return kLogZero;
  if (from == lower_ && to == upper_) return 0;
  std::optional<double> log_mass =
      LogMassByTails(*whole_, from, to, Side::kAbove);
  if (!log_mass) log_mass = LogMassByTails(*whole_, to, from, Side::kBelow);
  if (!log_mass && std::isfinite(to.Minus(from))) {
    if (const std::optional<Scaled> mass = whole_->MassBetween(from, to))
      log_mass = mass->Log();
  }
  if (!log_mass) return std::nullopt;
  return std::min(*log_mass - log_mass_.value, 0.0);
}

std::optional<Scaled> TruncatedLaw::MassBetween(const Place& from,
                                                const Place& to) const {
  const Place first = std::max(from, lower_);
  const Place last = std::min(to, upper_);
  if (!(first < last)) return Scaled{};
  std::optional<Scaled> mass = whole_->MassBetween(first, last);
  if (!mass) return std::nullopt;
  mass->error += mass->value * log_mass_.error;
  return mass->TimesExp(-log_mass_.value);
}

LocalScale TruncatedLaw::ScaleAt(double x, Side side) const {
  if (!Holds(LinePoint::Beside({x}, side))) return {};
  return whole_->ScaleAt(x, side).Weighted(-log_mass_.value);
}

std::optional<LogValue> TruncatedLaw::LogRatioTo(const ScalarLaw& other,
                                                 const LinePoint& x) const {
  const auto* base = dynamic_cast<const TruncatedLaw*>(&other);
  if (base == nullptr || !Holds(x) || !base->Holds(x)) return std::nullopt;
  const std::optional<LogValue> ratio = whole_->LogRatioTo(*base->whole_, x);
  if (!ratio) return std::nullopt;
  return LogValue{ratio->value + (base->log_mass_.value - log_mass_.value),
                  ratio->error + base->log_mass_.error + log_mass_.error};
}

TailShape TruncatedLaw::Tails() const {
  if (std::isfinite(upper_.Minus(lower_))) return {TailShape::kLight};
  TailShape tails = whole_->Tails();
  tails.kind = std::max(tails.kind, TailShape::kLight);
  return tails;
}

// The whole law's logarithms are rounded before the normaliser is taken off.
double TruncatedLaw::RoundingGain() const {
  const double size = std::abs(log_mass_.value);
  return 2 * (whole_->RoundingGain() * std::sqrt(1 + size) + size) +
         log_mass_.error / (2 * kEpsilon);
}

void AddHalfOf(const Family& family, const Family::Arguments& arguments,
               double log_weight, LineMeasure& line) {
  LineMeasure whole;
  family.add(arguments, 0, whole);
  line.AddLaw<TruncatedLaw>(log_weight, whole.parts()[0].law, Place{0},
                            Place{kInfinity}, LogValue{.value = -kLog2});
}

}  // namespace localmass::core
