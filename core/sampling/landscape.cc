#include "core/sampling/landscape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

// A cusp is rounded off over this share of its width.
constexpr double kRounding = 0.3;

// With this, the peak's curvature is that of the mass itself, both where the
// density is flat and where it falls steeply into the ball.
double BarrierStrength(size_t dimension) {
  return static_cast<double>(dimension + 1) / 2;
}

// Adds the derivatives of strength * log(1 - |z / radius|^2), for the
// coordinates of z, which start at `first`.
void AddBarrier(double strength, absl::Span<const double> z, double radius,
                size_t first, Derivatives& sum) {
  const double room =
      Square(radius) - std::inner_product(z.begin(), z.end(), z.begin(), 0.0);
  for (size_t i = 0; i < z.size(); ++i) {
    sum.gradient[first + i] -= 2 * strength * z[i] / room;
    sum.Second(first + i, first + i) -= 2 * strength / room;
    for (size_t j = 0; j < z.size(); ++j) {
      sum.Second(first + i, first + j) -=
          4 * strength * (z[i] / room) * (z[j] / room);
    }
  }
}

double Barrier(double strength, absl::Span<const double> z, double radius) {
  const double used =
      std::inner_product(z.begin(), z.end(), z.begin(), 0.0) / Square(radius);
  return used < 1 ? strength * std::log1p(-used) : kLogZero;
}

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

Derivatives DifferentiateBlock(const Measure& block,
                               absl::Span<const double> place) {
  const size_t d = place.size();
  if (const auto* radial = As<RadialNode>(block)) {
    Derivatives sum(d, radial->profile.max_radius);
    AddBarrier(BarrierStrength(d), FromRadialCenter(*radial, place), 1, 0, sum);
    return sum;
  }
  return DifferentiateGaussian(*As<GaussianNode>(block), place);
}

}  // namespace

Derivatives DifferentiateGaussian(const GaussianNode& node,
                                  absl::Span<const double> place) {
  const size_t d = place.size();
  Derivatives sum(d);
  for (size_t k = 0; k < d; ++k) {
    const double* axis = &node.basis[k * d];
    const double precision = Square(1 / node.scales[k]);
    double along = 0;
    for (size_t j = 0; j < d; ++j) {
      along +=
          axis[j] * (place[j] - Broadcast(node.mean)[static_cast<int64_t>(j)]);
    }
    for (size_t i = 0; i < d; ++i) {
      sum.gradient[i] -= precision * along * axis[i];
      for (size_t j = 0; j < d; ++j)
        sum.Second(i, j) -= precision * axis[i] * axis[j];
    }
  }
  return sum;
}

Landscape::Landscape(const Section& section) : section_(section) {
  const Term& term = section.term();
  const double unit = section.unit();
  Values scales(term.coordinates.size(), kInfinity);
  for (const auto& [first, measure] : term.blocks) {
    const auto* radial = As<RadialNode>(measure);
    for (int64_t i = 0; i < measure.dimension(); ++i) {
      scales[first + i] = radial ? radial->profile.max_radius
                                 : As<GaussianNode>(measure)->ScaleOf(i);
    }
  }
  for (const size_t j : section.free()) {
    Line& line = lines_.emplace_back(Line{term.coordinates[j].line.get(),
                                          {section.origin()[j]},
                                          -kInfinity,
                                          kInfinity});
    if (line.law) {
      const auto [low, high] = HullOf(*line.law);
      line.low = (low - line.origin.high) / unit;
      line.high = (high - line.origin.high) / unit;
      Landmarks landmarks;
      line.law->AddLandmarks(landmarks);
      for (const Landmark& mark : landmarks) {
        scales[j] = std::min(scales[j], mark.width);
        if (mark.kind != Landmark::kPeak && mark.place.high > low &&
            mark.place.high < high) {
          line.cusps.push_back(mark);
        }
      }
    }
    scales_.push_back(std::min(scales[j] / unit, section.region().radius));
  }
  for (const auto& [first, likelihood] : term.weighings) {
    for (const Wall& wall : likelihood->walls) {
      walls_.push_back({&wall, first, likelihood->dimension, wall.temperature});
    }
  }
}

Values Landscape::InnerPoint() const {
  Values z;
  for (const Line& line : lines_)
    z.push_back(std::clamp(0.0, line.low, line.high));
  const Region& region = section_.region();
  double used = 0;
  for (const double part : z) {
    used = region.norm == Norm::kMaximum ? std::max(used, std::abs(part))
                                         : std::hypot(used, part);
  }
  const double room = (region.radius - used) / std::sqrt(4 * z.size());
  for (size_t j = 0; j < z.size(); ++j) {
    const Line& line = lines_[j];
    const double step =
        std::min({room, scales_[j], (line.high - line.low) / 3});
    z[j] = std::min(std::max(z[j], line.low + step), line.high - step);
  }
  return z;
}

Values Landscape::OffsetsOf(absl::Span<const double> z) const {
  Points point(1, z.size());
  point.values.assign(z.begin(), z.end());
  return section_.Offsets(point);
}

double Landscape::MarginOf(const SoftWall& wall, const Values& offsets) const {
  const PointBlock point{section_.origin(), offsets.data(), 1};
  double margin = 0;
  wall.wall->Margins(point.Coordinates(wall.first, wall.dimension), &margin);
  return margin;
}

void Landscape::SoftenWalls(const Points& typical) {
  const Values offsets = section_.Offsets(typical);
  const PointBlock points{section_.origin(), offsets.data(), typical.count};
  for (SoftWall& wall : walls_) {
    if (!wall.wall->IsHard()) continue;
    Values margins(typical.count);
    wall.wall->Margins(points.Coordinates(wall.first, wall.dimension),
                       margins.data());
    std::erase_if(margins, [](double g) { return !std::isfinite(g); });
    std::ranges::sort(margins);
    const size_t n = margins.size();
    const double spread = n == 0 ? 0 : margins[3 * n / 4] - margins[n / 4];
    wall.temperature = spread > 0 ? spread / 4 : 1;
  }
}

bool Landscape::CoolWalls(absl::Span<const double> z) {
  const Values offsets = OffsetsOf(z);
  bool cooled = false;
  for (SoftWall& wall : walls_) {
    if (!wall.wall->IsHard() ||
        !(MarginOf(wall, offsets) < wall.temperature / 2)) {
      continue;
    }
    wall.temperature /= 3;
    cooled = true;
  }
  return cooled;
}

double Landscape::HeightOfLine(const Line& line, double z) const {
  if (!(z > line.low && z < line.high)) return kLogZero;
  const double unit = section_.unit();
  LinePoint x{line.origin, unit * z, std::log(unit) + std::log(std::abs(z))};
  for (const auto& [place, width, kind] : line.cusps) {
    const double offset = x.Minus(place);
    if (std::abs(offset) > 30 * width) continue;
    const double rounded = std::hypot(offset, kRounding * width);
    x = {place, std::copysign(rounded, offset), std::log(rounded)};
    break;
  }
  double height = line.law->LogDensity(x);
  for (const double room : {z - line.low, line.high - z}) {
    if (room < kInfinity) height += std::log(room);
  }
  return height;
}

absl::StatusOr<double> Landscape::Height(absl::Span<const double> z,
                                         Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(30 + 2 * section_.cost()));
  const Region& region = section_.region();
  if (!region.Contains(z)) return kLogZero;
  double height =
      region.norm == Norm::kEuclidean
          ? Barrier(stiffness_ * BarrierStrength(z.size()), z, region.radius)
          : 0;
  for (size_t j = 0; j < z.size(); ++j) {
    if (region.norm == Norm::kMaximum)
      height += Barrier(1, z.subspan(j, 1), region.radius);
    if (lines_[j].law) height += HeightOfLine(lines_[j], z[j]);
  }
  const Values offsets = OffsetsOf(z);
  const PointBlock point{section_.origin(), offsets.data(), 1};
  for (const auto& [first, measure] : section_.term().blocks) {
    const PointBlock own = point.Coordinates(first, measure.dimension());
    if (const auto* radial = As<RadialNode>(measure)) {
      height += Barrier(BarrierStrength(own.dimension()),
                        FromRadialCenter(*radial, own.Point(0)), 1);
    } else {
      AddBlockDensities(measure, own, &height);
    }
  }
  for (const auto& [first, likelihood] : section_.term().weighings) {
    // Only sampled points can show that a NaN matters, so here it is a cliff.
    double margin = -1;
    LOCALMASS_RETURN_IF_ERROR(
        likelihood
            ->AddValues(point.Coordinates(first, likelihood->dimension),
                        &height, &margin)
            .status());
  }
  for (const SoftWall& wall : walls_) {
    if (!wall.wall->IsHard()) continue;
    height -= Softplus(-MarginOf(wall, offsets) / wall.temperature);
  }
  return height < kInfinity ? height : kLogZero;
}

// A law on the line has only a density, so these are differences.
void Landscape::AddLineDerivatives(size_t j, double z, Derivatives& sum) const {
  const Line& line = lines_[j];
  const double step =
      std::max(1e-3 * std::min({scales_[j], z - line.low, line.high - z}),
               1e-13 * std::abs(z));
  const double middle = HeightOfLine(line, z);
  const double rise = HeightOfLine(line, z + step) - middle;
  const double fall = middle - HeightOfLine(line, z - step);
  if (!std::isfinite(rise - fall)) return;
  const size_t coordinate = section_.free()[j];
  sum.gradient[coordinate] += (rise + fall) / (2 * step);
  if (std::abs(rise - fall) > 64 * kEpsilon * std::abs(middle)) {
    sum.Second(coordinate, coordinate) += (rise - fall) / Square(step);
  }
}

void Landscape::AddWallDerivatives(const SoftWall& wall,
                                   absl::Span<const double> z,
                                   Derivatives& sum) const {
  const Values place = section_.ToPlace(z);
  const Derivatives g = wall.wall->Differentiate(
      absl::MakeSpan(place).subspan(wall.first, wall.dimension));
  const double outside =
      std::exp(-Softplus(MarginOf(wall, OffsetsOf(z)) / wall.temperature));
  if (!(outside > 0)) return;
  sum.Add(g, outside / wall.temperature, wall.first);
  const double gain = sum.unit / wall.temperature;
  for (size_t i = 0; i < wall.dimension; ++i) {
    for (size_t j = 0; j < wall.dimension; ++j) {
      sum.Second(wall.first + i, wall.first + j) -= outside * (1 - outside) *
                                                    (gain * g.gradient[i]) *
                                                    (gain * g.gradient[j]);
    }
  }
}

void Landscape::AddBarrierDerivatives(absl::Span<const double> z,
                                      Derivatives& sum) const {
  const Region& region = section_.region();
  if (!region.IsBounded()) return;
  if (region.norm == Norm::kEuclidean) {
    return AddBarrier(stiffness_ * BarrierStrength(z.size()), z, region.radius,
                      0, sum);
  }
  for (size_t j = 0; j < z.size(); ++j)
    AddBarrier(1, z.subspan(j, 1), region.radius, j, sum);
}

absl::StatusOr<Derivatives> Landscape::Differentiate(absl::Span<const double> z,
                                                     Work& work) const {
  const Values place = section_.ToPlace(z);
  const auto part = [&](size_t first, size_t length) {
    return absl::MakeSpan(place).subspan(first, length);
  };
  Derivatives whole(place.size(), section_.unit());
  for (size_t j = 0; j < z.size(); ++j) {
    if (lines_[j].law) AddLineDerivatives(j, z[j], whole);
  }
  for (const auto& [first, measure] : section_.term().blocks) {
    whole.Add(DifferentiateBlock(measure, part(first, measure.dimension())), 1,
              first);
  }
  for (const auto& [first, likelihood] : section_.term().weighings) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(likelihood->CostOfDerivatives()));
    const auto own = part(first, likelihood->dimension);
    for (const RegressionLikelihood& regression : likelihood->regressions) {
      whole.Add(regression.Differentiate(own), 1, first);
    }
    for (const auto& formula : likelihood->formulas) {
      whole.Add(formula.expression.Differentiate(own), 1, first);
    }
  }
  for (const SoftWall& wall : walls_) AddWallDerivatives(wall, z, whole);
  const std::vector<size_t>& free = section_.free();
  Derivatives sum(z.size());
  for (size_t i = 0; i < z.size(); ++i) {
    sum.gradient[i] = whole.gradient[free[i]];
    for (size_t j = 0; j < z.size(); ++j)
      sum.Second(i, j) = whole.Second(free[i], free[j]);
  }
  AddBarrierDerivatives(z, sum);
  // At a kink or a cliff, the heights alone must lead.
  for (Values* list : {&sum.gradient, &sum.hessian}) {
    std::ranges::replace_if(
        *list, [](double x) { return !std::isfinite(x); }, 0);
  }
  return sum;
}

}  // namespace localmass::core
