#include "core/density/restricted_density.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/density/smoothed_component.h"
#include "core/exec/status_macros.h"
#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

// Of the points that are evaluated between two checks for an interruption.
constexpr double kCostOfBlock = 400'000;

}  // namespace

std::optional<RestrictedDensity> RestrictedDensity::Of(Component component,
                                                       const Region& region) {
  RestrictedDensity density;
  DensityTraits& traits = density.traits_;
  auto [radius, norm] = region.ball;
  for (size_t j = 0; j < component.coordinates.size(); ++j) {
    const std::optional<double>& fixed = component.coordinates[j].fixed;
    const double place = region.center[static_cast<int64_t>(j)];
    density.center_.push_back(fixed.value_or(place));
    if (!fixed) {
      density.free_.push_back(j);
      traits.origin.push_back(place);
      continue;
    }
    const double share = std::abs(*fixed - place) / radius;
    if (share >= 1) return std::nullopt;
    if (norm == Norm::kEuclidean)
      radius *= std::sqrt((1 - share) * (1 + share));
  }
  if (region.walls) component.likelihoods.push_back({0, region.walls});
  component.Declare(traits);
  traits.unit = std::min(radius, 1.0);
  traits.ball = {radius > kLargestRadius ? kInfinity : radius / traits.unit,
                 norm};
  density.component_ = std::make_shared<const Component>(std::move(component));
  if (density.MissesSupport() || density.MissesHalfSpace()) return std::nullopt;
  return density;
}

bool RestrictedDensity::MissesSupport() const {
  Values gaps = {0};
  for (const size_t j : free_) {
    const LineMeasure* line = component_->coordinates[j].line.get();
    if (line == nullptr) continue;
    const auto [low, high] = line->Hull();
    gaps.push_back((std::clamp(center_[j], low, high) - center_[j]) /
                   traits_.unit);
  }
  for (const auto& [first, measure] : component_->blocks) {
    const auto* radial = As<RadialNode>(measure);
    if (radial == nullptr) continue;
    const int64_t d = measure.dimension();
    const Broadcast center(absl::MakeSpan(center_).subspan(first, d));
    const double gap =
        DistanceBetween(Broadcast(radial->center), center, d).value -
        radial->profile.max_radius;
    const double diagonal =
        traits_.ball.norm == Norm::kMaximum ? std::sqrt(d) : 1;
    gaps.push_back(std::max(gap, 0.0) / diagonal / traits_.unit);
  }
  return traits_.ball.IsBounded() && !traits_.ball.Contains(gaps);
}

bool RestrictedDensity::MissesHalfSpace() const {
  for (const auto& [first, likelihood] : component_->likelihoods) {
    for (const Wall& wall : likelihood->walls) {
      if (!wall.IsHard() || wall.inequality) continue;
      double slope = 0;  // The most that g rises over a unit ball.
      for (size_t j = 0; j < likelihood->dimension; ++j) {
        if (!component_->coordinates[first + j].IsFree()) continue;
        const double part = std::abs(wall.half_space.normal[j]);
        slope = traits_.ball.norm == Norm::kMaximum ? slope + part
                                                    : std::hypot(slope, part);
      }
      const double margin = wall.MarginAt(
          absl::MakeSpan(center_).subspan(first, likelihood->dimension));
      if (slope == 0 ? margin < 0
                     : margin / slope / traits_.unit <= -traits_.ball.radius) {
        return true;
      }
    }
  }
  return false;
}

Values RestrictedDensity::Offsets(const Points& points) const {
  Values offsets(center_.size() * points.count);
  for (size_t j = 0; j < free_.size(); ++j) {
    for (size_t i = 0; i < points.count; ++i) {
      offsets[free_[j] * points.count + i] = traits_.unit * points.At(i, j);
    }
  }
  return offsets;
}

Values RestrictedDensity::FromPlace(absl::Span<const double> place) const {
  Values z;
  for (const size_t j : free_)
    z.push_back((place[j] - center_[j]) / traits_.unit);
  return z;
}

Values RestrictedDensity::ToPlace(absl::Span<const double> z) const {
  Values place = center_;
  for (size_t j = 0; j < free_.size(); ++j)
    place[free_[j]] += traits_.unit * z[j];
  return place;
}

absl::Status RestrictedDensity::EvaluateBlock(const Points& points,
                                              double* logs, double* margins,
                                              Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend((2 + traits_.cost) * static_cast<double>(points.count)));
  const Values offsets = Offsets(points);
  const PointBlock block{center_, offsets.data(), points.count};
  for (const size_t j : free_) {
    const LineMeasure* line = component_->coordinates[j].line.get();
    for (size_t i = 0; line && i < points.count; ++i) {
      const double step = block.Offsets(j)[i];
      const double log = line->LogDensity(
          {{center_[j]},
           step,
           std::abs(step) < LinePoint::kShortStep ? std::log(std::abs(step))
                                                  : 0});
      // Only rounding puts a point on a pole.
      logs[i] = log < kInfinity ? logs[i] + log : kLogZero;
    }
  }
  for (const auto& [first, measure] : component_->blocks) {
    AddBlockDensities(measure, block.Coordinates(first, measure.dimension()),
                      logs);
  }
  for (const auto& [first, likelihood] : component_->likelihoods) {
    const PointBlock own = block.Coordinates(first, likelihood->dimension);
    likelihood->AddPowerLogs(own, logs);
    LOCALMASS_ASSIGN_OR_RETURN(const Likelihood::Outcome outcome,
                               likelihood->AddValues(own, logs, margins));
    if (const std::optional<Warning>& warning = outcome.rounded_zero) {
      work.Warn(warning->code, warning->message);
    }
    // Proposals reach far into the tails, where a few overflows do no harm.
    if (4 * outcome.overflows > points.count) {
      if (free_.empty()) return outcome.first_overflow;
      work.Warn(
          "FORMULA_OVERFLOW",
          absl::StrCat("Points at which a formula overflows were given no "
                       "mass: ",
                       outcome.first_overflow.message(), "."));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<LogDensity::ValuesAndMargins> RestrictedDensity::WithMargins(
    const Points& points, Work& work) const {
  const size_t k = dimension();
  ValuesAndMargins densities{
      .logs = Values(points.count,
                     component_->log_weight +
                         static_cast<double>(k) * std::log(traits_.unit)),
      .margins = Values(points.count, kInfinity)};
  Values point(k);
  for (size_t i = 0; i < points.count; ++i) {
    for (size_t j = 0; j < k; ++j) point[j] = points.At(i, j);
    if (!traits_.ball.Contains(point)) densities.logs[i] = kLogZero;
  }
  const auto most = static_cast<size_t>(1 + kCostOfBlock / (1 + traits_.cost));
  for (size_t first = 0; first < points.count; first += most) {
    Points block(std::min(most, points.count - first), k);
    for (size_t j = 0; j < k; ++j) {
      std::copy_n(&points.values[j * points.count + first], block.count,
                  &block.At(0, j));
    }
    LOCALMASS_RETURN_IF_ERROR(EvaluateBlock(block, &densities.logs[first],
                                            &densities.margins[first], work));
  }
  for (size_t i = 0; i < points.count; ++i) {
    double& log = densities.logs[i];
    if (log < kInfinity) continue;
    if (log == kInfinity && densities.margins[i] >= 0 && k == 0) {
      return Improper("the likelihood is infinite at an atom of the prior");
    }
    log = kLogZero;  // Only rounding or overflow puts a point on a pole.
  }
  return densities;
}

absl::StatusOr<Values> RestrictedDensity::LogDensities(const Points& points,
                                                       Work& work) const {
  LOCALMASS_ASSIGN_OR_RETURN(ValuesAndMargins densities,
                             WithMargins(points, work));
  for (size_t i = 0; i < points.count; ++i) {
    if (densities.margins[i] < 0) densities.logs[i] = kLogZero;
  }
  return std::move(densities.logs);
}

absl::StatusOr<Derivatives> RestrictedDensity::Differentiate(
    absl::Span<const double> z, DerivativeOrder order, Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(20 * traits_.cost + traits_.cost_of_derivatives));
  Derivatives whole(center_.size(), order, traits_.unit);
  whole.Add(component_->Differentiate(ToPlace(z), 0, order));
  return whole.In(free_);
}

absl::StatusOr<Derivatives> RestrictedDensity::HessianOfLikelihood(
    absl::Span<const double> z, Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(traits_.cost_of_derivatives));
  const Values place = ToPlace(z);
  Derivatives whole(place.size(), DerivativeOrder::kSecond, traits_.unit);
  for (const auto& [first, likelihood] : component_->likelihoods) {
    likelihood->AddDerivativesOfData(
        absl::MakeSpan(place).subspan(first, likelihood->dimension), first,
        whole);
  }
  return whole.In(free_);
}

Values RestrictedDensity::Scales() const {
  Values lengths(center_.size(), kInfinity);
  for (const auto& [first, measure] : component_->blocks) {
    const auto* radial = As<RadialNode>(measure);
    for (int64_t i = 0; i < measure.dimension(); ++i) {
      lengths[first + i] = radial ? radial->profile.max_radius
                                  : As<GaussianNode>(measure)->ScaleOf(i);
    }
  }
  Values scales;
  for (const size_t j : free_) {
    Landmarks landmarks;
    if (const auto& line = component_->coordinates[j].line)
      line->AddLandmarks(landmarks);
    for (const Landmark& mark : landmarks)
      lengths[j] = std::min(lengths[j], mark.width);
    scales.push_back(std::min(lengths[j] / traits_.unit, traits_.ball.radius));
  }
  return scales;
}

double RestrictedDensity::SmoothLength() const {
  if (!traits_.has_normal_prior || !traits_.has_log_concave_likelihood)
    return 0;
  for (const PriorBlock& block : component_->blocks) {
    if (As<GaussianNode>(block.measure) == nullptr) return 0;
  }
  double length = kInfinity;
  for (const auto& [first, likelihood] : component_->likelihoods) {
    if (!likelihood->walls.empty()) return 0;
    for (const RegressionLikelihood& regression : likelihood->regressions) {
      length = std::min(length, regression.SmoothLength());
    }
  }
  return length / traits_.unit;
}

// A normal law stands in for a coordinate that is part of a block.
LineMeasure RestrictedDensity::PriorOf(size_t coordinate) const {
  const size_t j = free_[coordinate];
  LineMeasure line;
  if (const auto& own = component_->coordinates[j].line) line.Add(0, *own);
  for (const auto& [first, measure] : component_->blocks) {
    const auto i = static_cast<int64_t>(j - first);
    if (j < first || i >= measure.dimension()) continue;
    if (const auto* gaussian = As<GaussianNode>(measure)) {
      kNormalFamily.add({Broadcast(gaussian->mean)[i], gaussian->ScaleOf(i)}, 0,
                        line);
    } else {
      const RadialNode& radial = *As<RadialNode>(measure);
      kNormalFamily.add(
          {Broadcast(radial.center)[i],
           radial.profile.max_radius / std::sqrt(measure.dimension())},
          0, line);
    }
  }
  return line;
}

std::vector<ModeExtent> RestrictedDensity::KnownModes() const {
  std::vector<ModeExtent> modes;
  modes.reserve(component_->modes.size());
  for (const auto& [point, narrowest, widest] : component_->modes) {
    modes.push_back(
        {FromPlace(point), narrowest / traits_.unit, widest / traits_.unit});
  }
  return modes;
}

std::unique_ptr<SmoothedLogDensity> RestrictedDensity::Smoothed(
    const Points& typical) const {
  return std::make_unique<SmoothedComponent>(*this, typical);
}

}  // namespace localmass::core
