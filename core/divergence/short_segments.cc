#include "core/divergence/short_segments.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/exec/status_macros.h"
#include "core/numerics/wide_sum.h"

namespace localmass::core {
namespace {

struct ShortRuleNode {
  double place;  // In [-1, 1].
  double kronrod_weight;
  double gauss_weight;
};

// From the middle outward: Gauss's rule of 4 points, and Kronrod's extension.
constexpr std::array<ShortRuleNode, 5> kHalfOfShortRule = {
    {{0, 0.34644298189013636, 0},
     {0.33998104358485626, 0.32694918960145163, 0.65214515486254614},
     {0.64028621749630998, 0.26679834045228445, 0},
     {0.86113631159405258, 0.17005360533572273, 0.34785484513745386},
     {0.97656025073757311, 0.062977373665473015, 0}}};

// Bounds the Gauss rule's relative error. The Kronrod rule is far better.
constexpr double kShortRuleTolerance = 1e-13;

std::optional<Scaled> ByShortRule(
    const Segment& segment,
    absl::FunctionRef<ShortRuleValues(const ShortRulePoints&)> function) {
  if (segment.map != Segment::kLinear) return std::nullopt;
  constexpr int kMiddle = kShortRuleNodes / 2;
  const double half = (segment.end - segment.begin) / 2;
  ShortRulePoints points;
  for (int i = -kMiddle; i <= kMiddle; ++i) {
    const double place = std::copysign(kHalfOfShortRule[std::abs(i)].place, i);
    points[kMiddle + i] = segment.At(segment.begin + half * (1 + place)).point;
  }
  const ShortRuleValues samples = function(points);
  const double top =
      std::ranges::max(samples, {}, &Scaled::log_scale).log_scale;
  if (std::isinf(top)) return std::nullopt;
  Scaled sum{.log_scale = top + segment.log_scale};
  double gauss = 0;
  for (int i = -kMiddle; i <= kMiddle; ++i) {
    const ShortRuleNode& node = kHalfOfShortRule[std::abs(i)];
    const Scaled& sample = samples[kMiddle + i];
    // What falls steeply may hide between an end and the first node.
    if (sample.log_scale < top - 1) return std::nullopt;
    const double share = half * std::exp(sample.log_scale - top);
    sum.value += node.kronrod_weight * share * sample.value;
    sum.error += node.kronrod_weight * share * sample.error;
    gauss += node.gauss_weight * share * sample.value;
  }
  sum.error += sum.value * kEpsilon * (2 + std::abs(segment.log_scale));
  const double truncation = std::abs(sum.value - gauss);
  if (!(truncation <= kShortRuleTolerance * sum.value + sum.error)) {
    return std::nullopt;
  }
  sum.error += truncation;
  return sum;
}

}  // namespace

absl::StatusOr<ShortSegments> IntegrateShortSegments(
    absl::Span<const Segment> segments,
    absl::FunctionRef<ShortRuleValues(const ShortRulePoints&)> function,
    double cost_of_function, Work& work) {
  std::vector<std::optional<Scaled>> integrals(segments.size());
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      std::ssize(segments), kShortRuleNodes * cost_of_function, [&](int64_t i) {
        integrals[i] = ByShortRule(segments[i], function);
        return absl::OkStatus();
      }));
  ShortSegments result;
  WideSum sum;
  for (size_t i = 0; i < segments.size(); ++i) {
    if (integrals[i]) {
      sum.Add(*integrals[i]);
    } else {
      result.others.push_back(segments[i]);
    }
  }
  result.integral = sum.Total();
  return result;
}

}  // namespace localmass::core
