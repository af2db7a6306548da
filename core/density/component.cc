#include "core/density/component.h"

#include <algorithm>
#include <cmath>

#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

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

bool Component::HasDensity() const {
  return std::ranges::all_of(coordinates, &Coordinate::IsFree);
}

std::vector<std::optional<double>> Component::Pattern() const {
  std::vector<std::optional<double>> pattern(coordinates.size());
  std::ranges::transform(coordinates, pattern.begin(), &Coordinate::fixed);
  return pattern;
}

void Component::Declare(DensityTraits& traits) const {
  traits.has_normal_prior =
      std::ranges::all_of(coordinates, [](const Coordinate& it) {
        return !it.line || it.line->Tails().kind == TailShape::kNormal;
      });
  traits.has_likelihood = !likelihoods.empty();
  traits.has_known_form = traits.has_log_concave_likelihood = true;
  traits.cost = traits.cost_of_derivatives = 0;
  for (const auto& [fixed, line] : coordinates) {
    if (!fixed) traits.cost += line ? line->Cost() : 1;
  }
  for (const auto& [first, likelihood] : likelihoods) {
    traits.has_known_form &= likelihood->formulas.empty();
    traits.has_log_concave_likelihood &= likelihood->IsLogConcave();
    traits.has_curved_wall |= likelihood->HasCurvedWall();
    traits.cost += likelihood->Cost();
    traits.cost_of_derivatives += likelihood->CostOfDerivatives();
    traits.summands += likelihood->Rows();
  }
}

double Component::LogDensityAt(const Values& point, double barrier) const {
  const Values zeros(point.size());
  const PointBlock block{point, zeros.data(), 1};
  double log = log_weight;
  for (size_t j = 0; j < coordinates.size(); ++j) {
    if (const auto& line = coordinates[j].line)
      log += line->LogDensity({{point[j]}});
  }
  for (const auto& [first, measure] : blocks) {
    AddBlockDensities(measure, block.Coordinates(first, measure.dimension()),
                      &log);
  }
  for (const auto& [first, likelihood] : likelihoods) {
    const PointBlock own = block.Coordinates(first, likelihood->dimension);
    for (const Wall& wall : likelihood->walls) {
      if (!wall.IsHard()) continue;
      const double margin = wall.MarginAt(own.origin);
      if (!(margin >= 0)) return kLogZero;
      if (barrier > 0) log += barrier * std::log(margin);
    }
    likelihood->AddPowerLogs(own, &log);
    likelihood->AddValuesOrZero(own, log);
  }
  return log < kInfinity ? log : kLogZero;
}

}  // namespace localmass::core
