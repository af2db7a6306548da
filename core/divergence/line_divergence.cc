#include "core/divergence/line_divergence.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/divergence/density_tree.h"
#include "core/divergence/short_segments.h"
#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/numerics/quadrature.h"
#include "core/numerics/wide_sum.h"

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
  LogValue OfSide(int side, const LogValue& density) const {
    LogValue divided = Divided(density.value, gains_[side], *sides_[side]);
    divided.error += density.error;
    return divided;
  }

  LogValue LogDensity(int side, const LinePoint& x) const {
    return OfSide(side, densities_[side].LogDensity(x));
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

  // `integrand` takes a point, and there the log density of each of `sides`.
  template <size_t kSides, typename Integrand>
  absl::StatusOr<Scaled> IntegrateOn(const Segments& segments,
                                     const std::array<int, kSides>& sides,
                                     const Integrand& integrand,
                                     Work& work) const {
    const double cost = MeanCostOn(segments);
    const auto at_point = [&](const LinePoint& x) {
      std::array<LogValue, kSides> logs;
      for (size_t k = 0; k < kSides; ++k) logs[k] = LogDensity(sides[k], x);
      return integrand(x, logs);
    };
    if (!densities_[0].has_cells() && !densities_[1].has_cells()) {
      return Integrate(segments, at_point, cost, work);
    }
    const auto at_points = [&](const ShortRulePoints& points) {
      std::array<std::array<LogValue, kShortRuleNodes>, kSides> densities;
      for (size_t k = 0; k < kSides; ++k) {
        densities_[sides[k]].WriteLogDensities(points, densities[k].data());
      }
      ShortRuleValues values;
      for (size_t j = 0; j < points.size(); ++j) {
        std::array<LogValue, kSides> logs;
        for (size_t k = 0; k < kSides; ++k) {
          logs[k] = OfSide(sides[k], densities[k][j]);
        }
        values[j] = integrand(points[j], logs);
      }
      return values;
    };
    LOCALMASS_ASSIGN_OR_RETURN(
        const ShortSegments found,
        IntegrateShortSegments(segments, at_points, cost, work));
    LOCALMASS_ASSIGN_OR_RETURN(
        const Scaled rest,
        Integrate(found.others, at_point, MeanCostOn(found.others), work));
    return found.integral + rest;
  }

  absl::StatusOr<Scaled> Mass(int side, const Segments& segments,
                              Work& work) const {
    return IntegrateOn(
        segments, std::array{side},
        [&](const LinePoint&, const std::array<LogValue, 1>& logs) {
          return ReKlIntegrand(logs[0], {}, alpha_);
        },
        work);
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
    return IntegrateOn(
        segments, std::array{base, 1 - base},
        [&](const LinePoint& x, const std::array<LogValue, 2>& logs) {
          const auto& [bottom, top] = logs;
          // Only rounding can put a point of a shared segment outside a
          // support.
          if (bottom.value == kLogZero) return Scaled{};
          const std::optional<LogValue> ratio = ExactLogRatio(base, x);
          return ratio && ratio->error <= bottom.error + top.error
                     ? ReKlIntegrand(bottom, top, *ratio, alpha_)
                     : ReKlIntegrand(bottom, top, alpha_);
        },
        work);
  }

  std::array<const ScaledLine*, 2> sides_;
  std::array<DensityTree, 2> densities_;
  std::array<double, 2> gains_;
  double alpha_;
  std::optional<LinePartition> partition_;
};

// What the atoms add to one direction on one shell.
class AtomSum {
 public:
  void Add(const Divergence& atom) {
    total_.Add(atom.total);
    singular_mass_.Add(atom.singular_mass);
  }

  Divergence Total() const { return {total_.Total(), singular_mass_.Total()}; }

 private:
  WideSum total_;
  WideSum singular_mass_;
};

BothWays OfAtom(const LogValue& log_p, const LogValue& log_q, double alpha) {
  if (log_p.value == kLogZero || log_q.value == kLogZero) {
    return Disjoint(ReKlIntegrand(log_p, {}, alpha),
                    ReKlIntegrand(log_q, {}, alpha), alpha);
  }
  if (log_p.value == log_q.value) return {};
  return {.forward = {.total = ReKlIntegrand(log_p, log_q, alpha)},
          .reverse = {.total = ReKlIntegrand(log_q, log_p, alpha)}};
}

// Adds what each location with an atom costs to its shell.
void AddAtoms(const ScaledLine& p, const ScaledLine& q, double center,
              absl::Span<const double> rims, double alpha,
              std::vector<BothWays>& shells) {
  if (p.line.atoms().empty() && q.line.atoms().empty()) return;
  std::array<LineMeasure, 2> merged = {p.line, q.line};
  for (LineMeasure& line : merged) line.MergeAtoms();
  std::array<size_t, 2> next = {};
  const auto location_of = [&](int side) {
    const auto& atoms = merged[side].atoms();
    return next[side] < atoms.size() ? atoms[next[side]].location : kInfinity;
  };
  std::vector<std::array<AtomSum, 2>> sums(rims.size());
  while (true) {
    const double location = std::min(location_of(0), location_of(1));
    if (location == kInfinity) break;
    const auto take = [&](int side, const ScaledLine& line) {
      if (location_of(side) != location) return LogValue{};
      return Divided(merged[side].atoms()[next[side]++].log_mass, 0, line);
    };
    const BothWays atom = OfAtom(take(0, p), take(1, q), alpha);
    const auto* rim = std::ranges::partition_point(rims, [&](double radius) {
      return !IsWithin(location, center, radius);
    });
    if (rim == rims.end()) continue;
    sums[rim - rims.begin()][0].Add(atom.forward);
    sums[rim - rims.begin()][1].Add(atom.reverse);
  }
  for (size_t k = 0; k < rims.size(); ++k) {
    shells[k] += {sums[k][0].Total(), sums[k][1].Total()};
  }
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
  LOCALMASS_RETURN_IF_ERROR(work.Spend(
      2 * static_cast<double>(p.line.atoms().size() + q.line.atoms().size())));
  AddAtoms(p, q, center, rims, alpha, shells);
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
