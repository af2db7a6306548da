#include "core/sampling/section.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/numerics/special_functions.h"
#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

// A larger ball is the whole space, to any density that can be sampled.
constexpr double kLargestRadius = 1e100;
// Of the points that are evaluated between two checks for an interruption.
constexpr double kCostOfBlock = 400'000;

double Dot(absl::Span<const double> a, absl::Span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void AddGaussianDensities(const GaussianNode& node, const PointBlock& points,
                          double* logs) {
  const size_t d = points.dimension();
  Values along(points.count);
  for (size_t axis = 0; axis < d; ++axis) {
    std::ranges::fill(along, 0);
    for (size_t j = 0; j < d; ++j) {
      const double slope = node.basis[axis * d + j] / node.scales[axis];
      const double shift =
          points.origin[j] - Broadcast(node.mean)[static_cast<int64_t>(j)];
      for (size_t i = 0; i < points.count; ++i) {
        along[i] += slope * (shift + points.Offsets(j)[i]);
      }
    }
    const double constant = std::log(node.scales[axis]) + kLogSqrt2Pi;
    for (size_t i = 0; i < points.count; ++i) {
      logs[i] -= std::min(Square(along[i]) / 2, -kLogFloor) + constant;
    }
  }
}

void AddRadialDensities(const RadialNode& node, const PointBlock& points,
                        double* logs) {
  const auto d = static_cast<double>(points.dimension());
  const RadialProfile& profile = node.profile;
  for (size_t i = 0; i < points.count; ++i) {
    long double square = 0;  // Wide enough for the square of any double.
    for (size_t j = 0; j < points.dimension(); ++j) {
      const long double step = points.origin[j] -
                               Broadcast(node.center)[static_cast<int64_t>(j)] +
                               points.Offsets(j)[i];
      square += step * step;
    }
    const auto distance = static_cast<double>(std::sqrt(square));
    const double excess = distance - profile.max_radius;
    if (excess >= 0 || distance == 0) {
      logs[i] = kLogZero;
      continue;
    }
    const double log_distance = std::log(distance);
    logs[i] +=
        profile.LogDensity(profile.Depth(excess, log_distance), log_distance) -
        LogSphereArea(d) - (d - 1) * log_distance;
  }
}

}  // namespace

void AddBlockDensities(const Measure& block, const PointBlock& points,
                       double* logs) {
  if (const auto* gaussian = As<GaussianNode>(block)) {
    return AddGaussianDensities(*gaussian, points, logs);
  }
  AddRadialDensities(*As<RadialNode>(block), points, logs);
}

std::pair<double, double> HullOf(const LineMeasure& line) {
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  const auto [first, last] =
      std::ranges::minmax(landmarks, {}, &Landmark::place);
  const auto end = [&](const Landmark& outermost, Side side) {
    const LinePoint beyond = LinePoint::Beside(outermost.place, side);
    return line.LogDensity(beyond) == kLogZero ? outermost.place.high
                                               : Sign(side) * kInfinity;
  };
  return {end(first, Side::kBelow), end(last, Side::kAbove)};
}

bool Region::Contains(absl::Span<const double> point) const {
  if (norm == Norm::kEuclidean) return Dot(point, point) < Square(radius);
  return std::ranges::all_of(point,
                             [&](double z) { return std::abs(z) < radius; });
}

double Region::StepsToExit(absl::Span<const double> point,
                           absl::Span<const double> step) const {
  if (!IsBounded()) return kInfinity;
  if (norm == Norm::kMaximum) {
    double steps = kInfinity;
    for (size_t j = 0; j < point.size(); ++j) {
      const double room = radius - (step[j] < 0 ? -point[j] : point[j]);
      steps = std::min(steps, room / std::abs(step[j]));
    }
    return steps;
  }
  // In units of its longest part, a step's square cannot underflow.
  double longest = 0;
  for (const double part : step) longest = std::max(longest, std::abs(part));
  if (longest < std::numeric_limits<double>::min()) return kInfinity;
  const double scale = 1 / longest;
  double outward = 0;
  double square = 0;
  for (size_t j = 0; j < point.size(); ++j) {
    outward += point[j] * (scale * step[j]);
    square += Square(scale * step[j]);
  }
  const double room = Square(radius) - Dot(point, point);
  const double root = std::sqrt(Square(outward) + square * room);
  return scale *
         (outward > 0 ? room / (outward + root) : (root - outward) / square);
}

std::optional<Section> Section::Of(Term term, Broadcast center, double radius,
                                   Norm norm) {
  Section section;
  for (size_t j = 0; j < term.coordinates.size(); ++j) {
    const auto& [fixed, line] = term.coordinates[j];
    const double place = center[static_cast<int64_t>(j)];
    section.origin_.push_back(fixed.value_or(place));
    if (!fixed) {
      section.free_.push_back(j);
      section.cost_ += line ? line->Cost() : 1;
      continue;
    }
    const double share = std::abs(*fixed - place) / radius;
    if (share >= 1) return std::nullopt;
    if (norm == Norm::kEuclidean)
      radius *= std::sqrt((1 - share) * (1 + share));
  }
  for (const Term::Weighing& weighing : term.weighings) {
    section.cost_ += weighing.likelihood->Cost();
  }
  section.unit_ = std::min(radius, 1.0);
  section.region_ = {
      radius > kLargestRadius ? kInfinity : radius / section.unit_, norm};
  section.term_ = std::make_shared<const Term>(std::move(term));
  if (section.MissesSupport() || section.MissesHalfSpace()) return std::nullopt;
  return section;
}

bool Section::MissesSupport() const {
  Values gaps = {0};
  for (const size_t j : free_) {
    const LineMeasure* line = term_->coordinates[j].line.get();
    if (line == nullptr) continue;
    const auto [low, high] = HullOf(*line);
    gaps.push_back((std::clamp(origin_[j], low, high) - origin_[j]) / unit_);
  }
  for (const auto& [first, measure] : term_->blocks) {
    const auto* radial = As<RadialNode>(measure);
    if (radial == nullptr) continue;
    const int64_t d = measure.dimension();
    const Broadcast center(absl::MakeSpan(origin_).subspan(first, d));
    const double gap =
        DistanceBetween(Broadcast(radial->center), center, d).value -
        radial->profile.max_radius;
    const double diagonal = region_.norm == Norm::kMaximum ? std::sqrt(d) : 1;
    gaps.push_back(std::max(gap, 0.0) / diagonal / unit_);
  }
  return region_.IsBounded() && !region_.Contains(gaps);
}

bool Section::MissesHalfSpace() const {
  for (const auto& [first, likelihood] : term_->weighings) {
    for (const Wall& wall : likelihood->walls) {
      if (!wall.IsHard() || wall.inequality) continue;
      double slope = 0;  // The most that g rises over a unit ball.
      for (size_t j = 0; j < likelihood->dimension; ++j) {
        if (!term_->coordinates[first + j].IsFree()) continue;
        const double part = std::abs(wall.half_space.normal[j]);
        slope = region_.norm == Norm::kMaximum ? slope + part
                                               : std::hypot(slope, part);
      }
      const double margin = wall.MarginAt(
          absl::MakeSpan(origin_).subspan(first, likelihood->dimension));
      if (slope == 0 ? margin < 0 : margin / slope / unit_ <= -region_.radius) {
        return true;
      }
    }
  }
  return false;
}

Values Section::Offsets(const Points& points) const {
  Values offsets(origin_.size() * points.count);
  for (size_t j = 0; j < free_.size(); ++j) {
    for (size_t i = 0; i < points.count; ++i) {
      offsets[free_[j] * points.count + i] = unit_ * points.At(i, j);
    }
  }
  return offsets;
}

Values Section::FromPlace(absl::Span<const double> place) const {
  Values z;
  for (const size_t j : free_) z.push_back((place[j] - origin_[j]) / unit_);
  return z;
}

Values Section::ToPlace(absl::Span<const double> z) const {
  Values place = origin_;
  for (size_t j = 0; j < free_.size(); ++j) place[free_[j]] += unit_ * z[j];
  return place;
}

absl::Status Section::EvaluateBlock(const Points& points, double* logs,
                                    double* margins, Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend((2 + cost_) * static_cast<double>(points.count)));
  const Values offsets = Offsets(points);
  const PointBlock block{origin_, offsets.data(), points.count};
  for (const size_t j : free_) {
    const LineMeasure* line = term_->coordinates[j].line.get();
    for (size_t i = 0; line && i < points.count; ++i) {
      const double step = block.Offsets(j)[i];
      const double log = line->LogDensity(
          {{origin_[j]},
           step,
           std::abs(step) < LinePoint::kShortStep ? std::log(std::abs(step))
                                                  : 0});
      // Only rounding puts a point on a pole.
      logs[i] = log < kInfinity ? logs[i] + log : kLogZero;
    }
  }
  for (const auto& [first, measure] : term_->blocks) {
    AddBlockDensities(measure, block.Coordinates(first, measure.dimension()),
                      logs);
  }
  for (const auto& [first, likelihood] : term_->weighings) {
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

absl::StatusOr<Section::Densities> Section::Evaluate(const Points& points,
                                                     Work& work) const {
  const size_t k = dimension();
  Densities densities{
      .logs = Values(points.count, term_->log_weight + static_cast<double>(k) *
                                                           std::log(unit_)),
      .margins = Values(points.count, kInfinity)};
  Values point(k);
  for (size_t i = 0; i < points.count; ++i) {
    for (size_t j = 0; j < k; ++j) point[j] = points.At(i, j);
    if (!region_.Contains(point)) densities.logs[i] = kLogZero;
  }
  const auto most = static_cast<size_t>(1 + kCostOfBlock / (1 + cost_));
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

absl::StatusOr<Values> Section::LogDensities(const Points& points,
                                             Work& work) const {
  LOCALMASS_ASSIGN_OR_RETURN(Densities densities, Evaluate(points, work));
  for (size_t i = 0; i < points.count; ++i) {
    if (densities.margins[i] < 0) densities.logs[i] = kLogZero;
  }
  return std::move(densities.logs);
}

}  // namespace localmass::core
