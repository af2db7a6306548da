#include "core/density/smoothed_component.h"

#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

// A cusp is rounded off over this share of its width, and is left as it is
// beyond this many widths.
constexpr double kRounding = 0.3;
constexpr double kReachOfRounding = 30;

// In units of the law's radius.
Values FromRadialCenter(const RadialNode& radial,
                        absl::Span<const double> place) {
  Values offset(place.begin(), place.end());
  for (int64_t j = 0; j < std::ssize(offset); ++j) {
    offset[j] =
        (offset[j] - Broadcast(radial.center)[j]) / radial.profile.max_radius;
  }
  return offset;
}

// A quarter of the range between the quartiles, which a softened wall's rise
// then fits well inside.
double FirstTemperature(Values margins) {
  std::erase_if(margins, [](double g) { return !std::isfinite(g); });
  std::ranges::sort(margins);
  const size_t n = margins.size();
  const double spread = n == 0 ? 0 : margins[3 * n / 4] - margins[n / 4];
  return spread > 0 ? spread / 4 : 1;
}

}  // namespace

SmoothedComponent::SmoothedComponent(const RestrictedDensity& density,
                                     const Points& typical)
    : SmoothedLogDensity(density), density_(density) {
  for (const size_t j : density.free()) {
    Line& line = lines_.emplace_back(Line{
        density.component().coordinates[j].line.get(), {density.center()[j]}});
    if (line.law == nullptr) continue;
    const auto [low, high] = line.law->Hull();
    line.low = (low - line.origin.high) / traits_.unit;
    line.high = (high - line.origin.high) / traits_.unit;
    Landmarks landmarks;
    line.law->AddLandmarks(landmarks);
    for (const Landmark& mark : landmarks) {
      if (mark.kind != Landmark::kPeak && mark.place.high > low &&
          mark.place.high < high) {
        line.cusps.push_back(mark);
      }
    }
  }
  for (const auto& [first, likelihood] : density.component().likelihoods) {
    for (const Wall& wall : likelihood->walls) {
      SoftWall& soft = walls_.emplace_back(
          SoftWall{&wall, first, likelihood->dimension, wall.temperature});
      if (wall.IsHard())
        soft.temperature = FirstTemperature(Margins(soft, typical));
    }
  }
}

Values SmoothedComponent::InnerPoint() const {
  Values z;
  for (const Line& line : lines_)
    z.push_back(std::clamp(0.0, line.low, line.high));
  const CenteredBall& ball = traits_.ball;
  double used = 0;
  for (const double part : z) {
    used = ball.norm == Norm::kMaximum ? std::max(used, std::abs(part))
                                       : std::hypot(used, part);
  }
  const double room = (ball.radius - used) / std::sqrt(4 * z.size());
  for (size_t j = 0; j < z.size(); ++j) {
    const Line& line = lines_[j];
    const double step =
        std::min({room, scales_[j], (line.high - line.low) / 3});
    z[j] = std::min(std::max(z[j], line.low + step), line.high - step);
  }
  return z;
}

Values SmoothedComponent::Margins(const SoftWall& wall,
                                  const Points& points) const {
  const Values offsets = density_.Offsets(points);
  const PointBlock block{density_.center(), offsets.data(), points.count};
  Values margins(points.count);
  wall.wall->Margins(block.Coordinates(wall.first, wall.dimension),
                     margins.data());
  return margins;
}

bool SmoothedComponent::SteepenWalls(absl::Span<const double> z) {
  bool changed = false;
  for (SoftWall& wall : walls_) {
    if (wall.wall->IsHard() &&
        Margins(wall, Points(z))[0] < wall.temperature / 2) {
      wall.temperature /= 3;
      changed = true;
    }
  }
  return changed;
}

double SmoothedComponent::ValueOfLine(const Line& line, double z) const {
  if (!(z > line.low && z < line.high)) return kLogZero;
  const double unit = traits_.unit;
  LinePoint x{line.origin, unit * z, std::log(unit) + std::log(std::abs(z))};
  for (const auto& [place, width, kind] : line.cusps) {
    const double offset = x.Minus(place);
    if (std::abs(offset) > kReachOfRounding * width) continue;
    const double rounded = std::hypot(offset, kRounding * width);
    x = {place, std::copysign(rounded, offset), std::log(rounded)};
    break;
  }
  double value = line.law->LogDensity(x);
  for (const double room : {z - line.low, line.high - z}) {
    if (room < kInfinity) value += std::log(room);
  }
  return value;
}

absl::StatusOr<double> SmoothedComponent::ValueWithoutBarrier(
    absl::Span<const double> z, Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(30 + 2 * traits_.cost));
  double value = 0;
  for (size_t j = 0; j < z.size(); ++j) {
    if (lines_[j].law) value += ValueOfLine(lines_[j], z[j]);
  }
  const Points point(z);
  const Values offsets = density_.Offsets(point);
  const PointBlock block{density_.center(), offsets.data(), 1};
  for (const auto& [first, measure] : density_.component().blocks) {
    const PointBlock own = block.Coordinates(first, measure.dimension());
    if (const auto* radial = As<RadialNode>(measure)) {
      value += Barrier(FromRadialCenter(*radial, own.Point(0)), 1);
    } else {
      AddBlockDensities(measure, own, &value);
    }
  }
  // Only sampled points can show that a NaN matters.
  for (const auto& [first, likelihood] : density_.component().likelihoods) {
    likelihood->AddValuesOrZero(block.Coordinates(first, likelihood->dimension),
                                value);
  }
  for (const SoftWall& wall : walls_) {
    if (wall.wall->IsHard())
      value -= Softplus(-Margins(wall, point)[0] / wall.temperature);
  }
  return value < kInfinity ? value : kLogZero;
}

Slopes SmoothedComponent::SlopesOfLine(size_t j, double z) const {
  const Line& line = lines_[j];
  const double step =
      std::max(1e-3 * std::min({scales_[j], z - line.low, line.high - z}),
               1e-13 * std::abs(z));
  const double middle = ValueOfLine(line, z);
  const double rise = ValueOfLine(line, z + step) - middle;
  const double fall = middle - ValueOfLine(line, z - step);
  if (!std::isfinite(rise - fall)) return {};
  const bool is_curved =
      std::abs(rise - fall) > 64 * kEpsilon * std::abs(middle);
  return {(rise + fall) / (2 * step),
          is_curved ? (rise - fall) / Square(step) : 0};
}

absl::StatusOr<Derivatives> SmoothedComponent::DifferentiateWithoutBarrier(
    absl::Span<const double> z, DerivativeOrder order, Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(traits_.cost_of_derivatives));
  const Values place = density_.ToPlace(z);
  const auto part = [&](size_t first, size_t length) {
    return absl::MakeSpan(place).subspan(first, length);
  };
  Derivatives whole(place.size(), order, traits_.unit);
  for (size_t j = 0; j < z.size(); ++j) {
    if (lines_[j].law) whole.Add(density_.free()[j], SlopesOfLine(j, z[j]));
  }
  for (const auto& [first, measure] : density_.component().blocks) {
    const auto own = part(first, measure.dimension());
    if (const auto* radial = As<RadialNode>(measure)) {
      Derivatives barrier(own.size(), order, radial->profile.max_radius);
      AddBarrierDerivatives(FromRadialCenter(*radial, own), 1, 0, barrier);
      whole.Add(barrier, 1, first);
    } else {
      AddGaussianDerivatives(*As<GaussianNode>(measure), own, first, whole);
    }
  }
  for (const auto& [first, likelihood] : density_.component().likelihoods) {
    likelihood->AddDerivativesOfData(part(first, likelihood->dimension), first,
                                     whole);
  }
  for (const SoftWall& wall : walls_) {
    whole.AddComposition(
        SlopesOfLogSigmoid(Margins(wall, Points(z))[0] / wall.temperature),
        wall.wall->Differentiate(part(wall.first, wall.dimension), order),
        wall.first, wall.temperature);
  }
  return whole.In(density_.free());
}

}  // namespace localmass::core
