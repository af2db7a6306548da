// A component's derivatives. Laws on the line give only densities, so theirs
// are differences.

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/functional/function_ref.h"
#include "core/density/component.h"
#include "core/density/singularities.h"
#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

// A stencil's step, as a share of the length over which the function changes.
// Truncation and rounding then both stay near 1e-11.
constexpr double kStep = 1e-2;
constexpr int kNodes = 7;

// Of the polynomial through f at `before` steps below 0, and the rest above.
Slopes ByStencil(absl::FunctionRef<double(double)> f, double step, int before) {
  std::array<double, kNodes> table;
  for (int k = 0; k < kNodes; ++k) table[k] = f((k - before) * step);
  for (int order = 1; order < kNodes; ++order) {
    for (int k = kNodes - 1; k >= order; --k) {
      table[k] = (table[k] - table[k - 1]) / order;
    }
  }
  double value = 0;
  Slopes slopes;
  for (int k = kNodes - 1; k >= 0; --k) {
    slopes.second = slopes.second * (before - k) + 2 * slopes.first;
    slopes.first = slopes.first * (before - k) + value;
    value = value * (before - k) + table[k];
  }
  return {slopes.first / step, slopes.second / step / step};
}

Slopes SlopesOfLine(const LineMeasure& line, double x) {
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  double length = kInfinity;
  double below = kInfinity;  // To the nearest corners.
  double above = kInfinity;
  for (const Landmark& mark : landmarks) {
    const double offset = Place{x}.Minus(mark.place);
    length = std::min(length, std::max(mark.width, std::abs(offset) / 10));
    if (mark.kind == Landmark::kPeak) continue;
    double& room = KindAt(line, mark) != Singularity::kCorner ? length
                   : offset > 0                               ? below
                                                              : above;
    room = std::min(room, std::abs(offset));
  }
  const double step = kStep * std::min(length, below + above);
  const auto steps_in = [&](double room) {
    return static_cast<int>(std::min(0.99 * room / step, kNodes - 1.0));
  };
  if (!(step > 0)) return {};
  const int before = std::max(std::min(kNodes / 2, steps_in(below)),
                              kNodes - 1 - steps_in(above));
  return ByStencil(
      [&](double t) {
        return line.LogDensity({{x}, t});
      },
      step, before);
}

// For a function of the distance from `center`, which is smooth up to `rim`.
void AddRadialFunction(absl::FunctionRef<double(double)> f, Broadcast center,
                       double rim, absl::Span<const double> point, size_t first,
                       Derivatives& sum) {
  const int64_t d = std::ssize(point);
  const double t = DistanceBetween(center, Broadcast(point), d).value;
  if (t == 0) return;
  Derivatives distance(d, sum.order());
  Values& direction = distance.gradient;
  for (int64_t i = 0; i < d; ++i) direction[i] = (point[i] - center[i]) / t;
  for (int64_t i = 0; distance.HasHessian() && i < d; ++i) {
    for (int64_t j = 0; j < d; ++j) {
      distance.Second(i, j) =
          ((i == j ? 1 : 0) - direction[i] * direction[j]) / t;
    }
  }
  sum.AddComposition(ByStencil([&](double step) { return f(t + step); },
                               kStep * std::min(t, rim - t), kNodes / 2),
                     distance, first);
}

void AddBlock(const PriorBlock& block, const Values& point, Derivatives& sum) {
  const int64_t d = block.measure.dimension();
  const auto own = absl::MakeSpan(point).subspan(block.first, d);
  if (const auto* gaussian = As<GaussianNode>(block.measure)) {
    return AddGaussianDerivatives(*gaussian, own, block.first, sum);
  }
  const RadialNode& radial = *As<RadialNode>(block.measure);
  const RadialProfile& profile = radial.profile;
  AddRadialFunction(
      [&](double t) {
        const double log = std::log(t);
        return profile.LogDensity(profile.Depth(t - profile.max_radius, log),
                                  log) -
               static_cast<double>(d - 1) * log;
      },
      Broadcast(radial.center), profile.max_radius, own, block.first, sum);
}

void AddLikelihood(const LikelihoodBlock& block, const Values& point,
                   double barrier, Derivatives& sum) {
  const size_t first = block.first;
  const Likelihood& likelihood = *block.likelihood;
  const auto own = absl::MakeSpan(point).subspan(first, likelihood.dimension);
  likelihood.AddDerivativesOfData(own, first, sum);
  for (const auto& factor : likelihood.power_logs) {
    AddRadialFunction([&](double t) { return factor.At(std::log(t)); },
                      Broadcast(factor.center), kInfinity, own, first, sum);
  }
  for (const Wall& wall : likelihood.walls) {
    const double margin = wall.MarginAt(own);
    const Derivatives inner = wall.Differentiate(own, sum.order());
    if (wall.IsHard()) {
      sum.AddComposition({barrier, -barrier}, inner, first, margin);
    } else {
      sum.AddComposition(SlopesOfLogSigmoid(margin / wall.temperature), inner,
                         first, wall.temperature);
    }
  }
}

}  // namespace

void AddGaussianDerivatives(const GaussianNode& node,
                            absl::Span<const double> place, size_t first,
                            Derivatives& sum) {
  const int64_t d = std::ssize(place);
  Derivatives projection(d, DerivativeOrder::kFirst);
  for (int64_t k = 0; k < d; ++k) {
    double along = 0;
    for (int64_t j = 0; j < d; ++j) {
      projection.gradient[j] = node.basis[k * d + j];
      along += projection.gradient[j] * (place[j] - Broadcast(node.mean)[j]);
    }
    sum.AddComposition({-along / node.scales[k], -1}, projection, first,
                       node.scales[k]);
  }
}

Derivatives Component::Differentiate(const Values& point, double barrier,
                                     DerivativeOrder order) const {
  Derivatives sum(point.size(), order);
  for (size_t j = 0; j < coordinates.size(); ++j) {
    if (const auto& line = coordinates[j].line)
      sum.Add(j, SlopesOfLine(*line, point[j]));
  }
  for (const PriorBlock& block : blocks) AddBlock(block, point, sum);
  for (const LikelihoodBlock& block : likelihoods)
    AddLikelihood(block, point, barrier, sum);
  return sum;
}

}  // namespace localmass::core
