#include "core/divergence/line_divergence.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "core/divergence/density_tree.h"
#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/numerics/quadrature.h"

namespace localmass::core {
namespace {

LogValue Divided(double log_value, double gain, const ScaledLine& side) {
  if (log_value == kLogZero) return {};
  return {log_value - side.log_divisor.value,
          RoundingError(log_value, gain) + side.log_divisor.error};
}

// The parts of the two measures that have densities.
class DensityPair {
 public:
  DensityPair(const ScaledLine& p, const ScaledLine& q,
              std::array<DensityTree, 2> densities, double alpha)
      : sides_{&p, &q},
        densities_(std::move(densities)),
        gains_{p.line.RoundingGain(), q.line.RoundingGain()},
        alpha_(alpha) {
    Landmarks landmarks;
    p.line.AddLandmarks(landmarks);
    q.line.AddLandmarks(landmarks);
    if (!landmarks.empty()) partition_.emplace(std::move(landmarks));
  }

  // On inner <= |x - center| < outer.
  absl::StatusOr<BothWays> OnShell(double center, double inner, double outer,
                                   Work& work) const {
    if (!partition_) return BothWays{};
    Segments all;
    if (inner == 0) {
      partition_->Cover(Place::Sum(center, -outer), Place::Sum(center, outer),
                        all);
    } else {
      partition_->Cover(Place::Sum(center, -outer), Place::Sum(center, -inner),
                        all);
      partition_->Cover(Place::Sum(center, inner), Place::Sum(center, outer),
                        all);
    }
    // Every edge is a landmark, so a segment is wholly in a support or out of
    // it.
    Segments shared;
    std::array<Segments, 2> alone;
    for (const Segment& segment : all) {
      LOCALMASS_RETURN_IF_ERROR(work.Spend(CostOn(segment)));
      const bool in_p = LogDensity(0, segment.Middle()).value > kLogZero;
      const bool in_q = LogDensity(1, segment.Middle()).value > kLogZero;
      if (in_p || in_q)
        (in_p && in_q ? shared : alone[in_q ? 1 : 0]).push_back(segment);
    }
    LOCALMASS_ASSIGN_OR_RETURN(const Scaled only_p, Mass(0, alone[0], work));
    LOCALMASS_ASSIGN_OR_RETURN(const Scaled only_q, Mass(1, alone[1], work));
    BothWays result = Disjoint(only_p, only_q, alpha_);
    LOCALMASS_ASSIGN_OR_RETURN(Scaled cost, CostAgainst(0, shared, work));
    result.forward.total += cost;
    if (alpha_ != 0.5) {  // At 1/2 the two directions are equal.
      LOCALMASS_ASSIGN_OR_RETURN(cost, CostAgainst(1, shared, work));
    }
    result.reverse.total += cost;
    return result;
  }

 private:
  LogValue LogDensity(int side, const LinePoint& x) const {
    const LogValue density = densities_[side].LogDensity(x);
    LogValue divided = Divided(density.value, gains_[side], *sides_[side]);
    divided.error += density.error;
    return divided;
  }

  // Of one point.
  double CostOn(const Segment& segment) const {
    const LinePoint x = segment.Middle();
    return 3 + densities_[0].CostAt(x) + densities_[1].CostAt(x);
  }

  double MeanCostOn(const Segments& segments) const {
    double mean = 0;
    for (const Segment& segment : segments) {
      mean += CostOn(segment) / static_cast<double>(segments.size());
    }
    return mean;
  }

  absl::StatusOr<Scaled> Mass(int side, const Segments& segments,
                              Work& work) const {
    return Integrate(
        segments,
        [&](const LinePoint& x) {
          return ReKlIntegrand(LogDensity(side, x), {}, alpha_);
        },
        MeanCostOn(segments), work);
  }

  // log(the other's density / the base's), where the laws have a form for it.
  std::optional<LogValue> ExactLogRatio(int base, const LinePoint& x) const {
    const ScaledLine& below = *sides_[base];
    const ScaledLine& above = *sides_[1 - base];
    if (below.line.parts().size() != 1 || above.line.parts().size() != 1) {
      return std::nullopt;
    }
    const LineMeasure::Part& bottom = below.line.parts()[0];
    const LineMeasure::Part& top = above.line.parts()[0];
    std::optional<LogValue> ratio = top.law->LogRatioTo(*bottom.law, x);
    if (!ratio) return std::nullopt;
    ratio->value += (top.log_weight - bottom.log_weight) -
                    (above.log_divisor.value - below.log_divisor.value);
    ratio->error += above.log_divisor.error + below.log_divisor.error;
    if (top.log_weight != bottom.log_weight) {
      ratio->error -= kEpsilon * (top.log_weight + bottom.log_weight);
    }
    return ratio;
  }

  absl::StatusOr<Scaled> CostAgainst(int base, const Segments& segments,
                                     Work& work) const {
    return Integrate(
        segments,
        [&](const LinePoint& x) {
          const LogValue bottom = LogDensity(base, x);
          const LogValue top = LogDensity(1 - base, x);
          // Only rounding can put a point of a shared segment outside a
          // support.
          if (bottom.value == kLogZero) return Scaled{};
          const std::optional<LogValue> ratio = ExactLogRatio(base, x);
          return ratio && ratio->error <= bottom.error + top.error
                     ? ReKlIntegrand(bottom, top, *ratio, alpha_)
                     : ReKlIntegrand(bottom, top, alpha_);
        },
        MeanCostOn(segments), work);
  }

  std::array<const ScaledLine*, 2> sides_;
  std::array<DensityTree, 2> densities_;
  std::array<double, 2> gains_;
  double alpha_;
  std::optional<LinePartition> partition_;
};

// What each location with an atom adds.
std::map<double, BothWays> AtomDivergences(const ScaledLine& p,
                                           const ScaledLine& q, double alpha) {
  std::map<double, std::pair<Scaled, Scaled>> masses;
  for (const auto& [location, log_mass] : p.line.atoms()) {
    masses[location].first += Scaled::FromLog(log_mass);
  }
  for (const auto& [location, log_mass] : q.line.atoms()) {
    masses[location].second += Scaled::FromLog(log_mass);
  }
  std::map<double, BothWays> divergences;
  for (const auto& [location, pair] : masses) {
    const LogValue log_p = Divided(pair.first.Log(), 0, p);
    const LogValue log_q = Divided(pair.second.Log(), 0, q);
    if (log_p.value == kLogZero || log_q.value == kLogZero) {
      divergences[location] = Disjoint(ReKlIntegrand(log_p, {}, alpha),
                                       ReKlIntegrand(log_q, {}, alpha), alpha);
    } else if (log_p.value != log_q.value) {
      divergences[location] = {
          .forward = {.total = ReKlIntegrand(log_p, log_q, alpha)},
          .reverse = {.total = ReKlIntegrand(log_q, log_p, alpha)}};
    }
  }
  return divergences;
}

}  // namespace

absl::StatusOr<std::vector<BothWays>> LineDivergences(
    const ScaledLine& p, const ScaledLine& q, double center,
    absl::Span<const double> radii, double alpha, Work& work) {
  std::vector<double> rims(radii.begin(), radii.end());
  std::ranges::sort(rims);
  rims.erase(std::unique(rims.begin(), rims.end()), rims.end());

  const double from = center - rims.back();
  const double to = center + rims.back();
  LOCALMASS_ASSIGN_OR_RETURN(DensityTree of_p,
                             DensityTree::Of(p.line, from, to, work));
  LOCALMASS_ASSIGN_OR_RETURN(DensityTree of_q,
                             DensityTree::Of(q.line, from, to, work));
  const DensityPair densities(p, q, {std::move(of_p), std::move(of_q)}, alpha);
  std::vector<BothWays> shells(rims.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(rims), 200, [&](int64_t k) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(
            shells[k],
            densities.OnShell(center, k == 0 ? 0 : rims[k - 1], rims[k], work));
        return absl::OkStatus();
      }));
  for (const auto& atom : AtomDivergences(p, q, alpha)) {
    const auto rim = std::ranges::partition_point(rims, [&](double radius) {
      return !IsWithin(atom.first, center, radius);
    });
    if (rim != rims.end()) shells[rim - rims.begin()] += atom.second;
  }
  for (size_t k = 1; k < shells.size(); ++k) shells[k] += shells[k - 1];

  std::vector<BothWays> balls;
  balls.reserve(radii.size());
  for (const double radius : radii) {
    balls.push_back(
        shells[std::ranges::lower_bound(rims, radius) - rims.begin()]);
  }
  return balls;
}

}  // namespace localmass::core
