#include "core/bayes/sampled_reading.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "core/bayes/law_reading.h"
#include "core/bayes/sheared_proposal.h"
#include "core/exec/status_macros.h"
#include "core/inference/fitted_sampler.h"
#include "core/numerics/sobol.h"

namespace localmass::core {
namespace {

using ComponentList = std::vector<Component>;

// A formula or a wall may have no value at the null itself, so the limit is
// taken at the first step from it, and checked at the second. The unit is the
// posterior's least standard deviation.
constexpr double kStepFromNull = 1e-6;
constexpr double kNearerStepFromNull = 1e-9;
// Of the log likelihood at a mode, and of the log integral, between the steps.
constexpr double kMostChangeAtMode = 0.1;
constexpr double kMostChangeOfIntegral = 2e-3;
constexpr double kPointsOfProbe = 256;
// A lighter part of an interval's integral keeps its first proposal.
constexpr double kLogLeastShareOfRange = -6;
constexpr double kCostToStartFit = 4000;

constexpr char kNothingFound[] =
    "Sampling found no mass under one of the hypotheses. There may be none, "
    "or it may lie in a region too small to find.";

// Whether a factor of the likelihood may be discontinuous.
bool MayBeBroken(const Component& component) {
  return std::ranges::any_of(component.likelihoods, [](const auto& block) {
    return !block.likelihood->formulas.empty() ||
           !block.likelihood->walls.empty();
  });
}

class NullIntegrator {
 public:
  NullIntegrator(const SampledMeasure& measure, size_t coordinate,
                 const NullHypothesis& null, Work& work)
      : measure_(measure),
        coordinate_(coordinate),
        null_(null),
        work_(work),
        seed_(MixSeed(work.context().seed, coordinate + 1)) {}

  absl::StatusOr<NullReading> Read() {
    const bool has_atom =
        std::ranges::any_of(measure_.components, [&](const Component& it) {
          return it.coordinates[coordinate_].fixed == null_.center;
        });
    return null_.IsPoint() && !has_atom ? ReadLimit() : ReadOdds();
  }

 private:
  struct Integral {
    std::vector<FittedSampler> samplers;
    // Where no point had mass, the error is infinite unless there is none.
    LogValue log;
  };

  absl::StatusOr<Integral> Integrated(ComponentList components) {
    // The modes of the whole are not those of a part.
    for (Component& component : components) component.modes.clear();
    seed_ = MixSeed(seed_, 0);
    Integral integral;
    LOCALMASS_ASSIGN_OR_RETURN(integral.samplers,
                               FitSamplers(components, {}, seed_, work_));
    LOCALMASS_RETURN_IF_ERROR(FitRanges(integral.samplers));
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Scaled> totals,
                               Integrate(StrataOf(integral.samplers, work_),
                                         measure_.goal, ~seed_, work_));
    integral.log = {totals[0].Log(), LogError(totals[0].RelativeError())};
    const bool is_sampled = std::ranges::any_of(
        integral.samplers,
        [](const FittedSampler& it) { return it.density.dimension() > 0; });
    if (integral.log.value < kLogFloor / 10 && is_sampled)
      integral.log = {kLogZero, kInfinity};
    return integral;
  }

  // Improves the proposals of the parts of an interval's integral that matter.
  absl::Status FitRanges(std::vector<FittedSampler>& samplers) {
    const double least = LogTotal(samplers) + kLogLeastShareOfRange;
    return work_.ForEach(
        std::ssize(samplers), kCostToStartFit, [&](int64_t i) -> absl::Status {
          const auto& blocks = samplers[i].density.component().likelihoods;
          if (blocks.empty() || samplers[i].log_mass < least)
            return absl::OkStatus();
          const auto range = ranges_.find(blocks.back().likelihood);
          if (range == ranges_.end()) return absl::OkStatus();
          return AddShearedProposal(range->second, MixSeed(~seed_, i),
                                    samplers[i], work_);
        });
  }

  // Adds the part of a component in which the free coordinate lies between two
  // places.
  absl::Status AddBetween(Component component, double from, double to,
                          ComponentList& list) {
    const auto& line = component.coordinates[coordinate_].line;
    const auto [low, high] =
        line ? line->Hull() : std::pair(-kInfinity, kInfinity);
    if (to <= low || high <= from) return absl::OkStatus();
    const size_t dimension = component.coordinates.size();
    std::vector<Factor> walls;
    const auto add_wall = [&](double sign, double place) {
      HalfSpace side{Values(dimension), sign * place};
      side.normal[coordinate_] = sign;
      walls.emplace_back(Constraint{std::move(side)});
    };
    if (from > low) add_wall(1, from);
    if (to < high) add_wall(-1, to);
    if (!walls.empty()) {
      LOCALMASS_ASSIGN_OR_RETURN(
          auto indicator, Likelihood::Of(std::move(walls), dimension, work_));
      ranges_[indicator] = {coordinate_, std::max(from, low),
                            std::min(to, high)};
      component.likelihoods.push_back({0, std::move(indicator)});
    }
    list.push_back(std::move(component));
    return absl::OkStatus();
  }

  absl::StatusOr<NullReading> ReadOdds() {
    const double from = null_.center - null_.radius;
    const double to = null_.center + null_.radius;
    // Points resolve an interval only to the spacing of doubles.
    const double rounding =
        null_.IsPoint() ? 0
                        : 4 * kEpsilon * std::abs(null_.center) / null_.radius;
    if (rounding > kMostChangeOfIntegral) {
      return NullReading::Unknown(
          "The null interval is too narrow for doubles to resolve. Test the "
          "point instead.");
    }
    ComponentList inside;
    ComponentList outside;
    for (const Component& component : measure_.components) {
      const std::optional<double> fixed =
          component.coordinates[coordinate_].fixed;
      if (fixed || null_.IsPoint()) {
        (fixed && IsInNull(*fixed, null_) ? inside : outside)
            .push_back(component);
        continue;
      }
      LOCALMASS_RETURN_IF_ERROR(AddBetween(component, from, to, inside));
      LOCALMASS_RETURN_IF_ERROR(
          AddBetween(component, -kInfinity, from, outside));
      LOCALMASS_RETURN_IF_ERROR(AddBetween(component, to, kInfinity, outside));
    }
    if (outside.empty()) return NullReading::OfOdds(kInfinity, 0);
    LOCALMASS_ASSIGN_OR_RETURN(const Integral in,
                               Integrated(std::move(inside)));
    if (std::isinf(in.log.error)) return NullReading::Unknown(kNothingFound);
    if (in.log.value < -2 * kLog2) {
      // The normaliser gives the rest, with no second integral.
      const double log_rest = LogOneMinusExp(in.log.value);
      return NullReading::OfOdds(
          in.log.value - log_rest,
          std::hypot(in.log.error, measure_.normaliser_error) *
                  std::exp(-log_rest) +
              rounding);
    }
    LOCALMASS_ASSIGN_OR_RETURN(const Integral out,
                               Integrated(std::move(outside)));
    if (std::isinf(out.log.error)) return NullReading::Unknown(kNothingFound);
    return NullReading::OfOdds(
        in.log.value - out.log.value,
        std::hypot(in.log.error, out.log.error) + rounding);
  }

  // How the coordinate's own factor of the prior vanishes on one side. A
  // block's density stays in the integral.
  LocalScale OwnScale(const Component& component, Side side) const {
    const Component::Coordinate& own = component.coordinates[coordinate_];
    if (own.fixed) return {};
    if (!own.line) return LocalScale::Power(1, 0);
    const LineMeasure::LocalScales scales = own.line->ScalesAt(null_.center);
    return side == Side::kBelow ? scales.below : scales.above;
  }

  ComponentList HeldAt(ComponentList components, double place) const {
    for (Component& component : components)
      component.coordinates[coordinate_] = {.fixed = place};
    return components;
  }

  // Whether the plane of the null passes through a point at which a factor of
  // several coordinates has a zero or a pole. The integral over the plane need
  // not then be the limit of those beside it.
  bool MeetsJointPole(const Component& component) const {
    const auto is_centered = [&](size_t first, size_t length,
                                 const Values& center) {
      return coordinate_ >= first && coordinate_ < first + length &&
             Broadcast(center)[static_cast<int64_t>(coordinate_ - first)] ==
                 null_.center;
    };
    for (const auto& [first, measure] : component.blocks) {
      const auto* radial = As<RadialNode>(measure);
      if (radial && radial->profile.exponent < 2 &&
          is_centered(first, measure.dimension(), radial->center))
        return true;
    }
    for (const auto& [first, likelihood] : component.likelihoods) {
      for (const auto& factor : likelihood->power_logs) {
        if (is_centered(first, likelihood->dimension, factor.center))
          return true;
      }
    }
    return false;
  }

  // A cheap test, which spares the search for modes where a scale is all but 0.
  absl::StatusOr<bool> ChangesAtMode(const ComponentList& components,
                                     std::array<double, 2> places) {
    for (const Component& component : components) {
      if (component.modes.empty()) continue;
      Values point = component.modes[0].point;
      const Values zeros(point.size());
      std::array<double, 2> logs = {0, 0};
      for (size_t k = 0; k < places.size(); ++k) {
        point[coordinate_] = places[k];
        for (const auto& [first, likelihood] : component.likelihoods) {
          LOCALMASS_RETURN_IF_ERROR(work_.Spend(10 + likelihood->Cost()));
          likelihood->AddValuesOrZero(
              PointBlock{point, zeros.data(), 1}.Coordinates(
                  first, likelihood->dimension),
              logs[k]);
        }
      }
      if (std::abs(logs[0] - logs[1]) > kMostChangeAtMode) return true;
    }
    return false;
  }

  // How far the log integral moves when the same points are held at `place`.
  absl::StatusOr<double> ChangeOnMovingTo(const Integral& integral,
                                          double place) {
    std::array<Scaled, 2> sums;
    for (const FittedSampler& sampler : integral.samplers) {
      const auto moved = RestrictedDensity::Of(
          HeldAt({sampler.density.component()}, place)[0], {});
      if (!moved) return kInfinity;
      Stratum stratum = Stratum::Of(sampler.density, sampler.mixture, work_);
      stratum.evaluate =
          [&](const Points& points) -> absl::StatusOr<std::vector<Values>> {
        std::vector<Values> logs(2);
        LOCALMASS_ASSIGN_OR_RETURN(logs[0],
                                   sampler.density.LogDensities(points, work_));
        LOCALMASS_ASSIGN_OR_RETURN(logs[1], moved->LogDensities(points, work_));
        return logs;
      };
      const bool is_exact = stratum.dimension == 0;
      const double units = is_exact ? 1.0 : sampler.mixture.Units();
      const double rounds = is_exact ? 1 : std::ceil(kPointsOfProbe / units);
      LOCALMASS_RETURN_IF_ERROR(DrawAndWeigh(
          stratum, {.seed = seed_, .end = static_cast<uint32_t>(rounds)}, work_,
          [&](WeightedPoints& block) {
            for (size_t k = 0; k < sums.size(); ++k) {
              for (const double log : block.log_weights[k])
                sums[k] += Scaled::FromLog(log - std::log(rounds * units));
            }
          }));
    }
    return std::fmin(std::abs(sums[0].Log() - sums[1].Log()), kInfinity);
  }

  double NarrowestWidth() const {
    double width = kInfinity;
    for (const Component& component : measure_.components) {
      for (const ModeExtent& mode : component.modes)
        width = std::min(width, mode.narrowest);
      if (const auto density = RestrictedDensity::Of(component, {})) {
        for (const double scale : density->Scales())
          width = std::min(width, scale);
      }
    }
    return std::isfinite(width) ? width : 1;
  }

  // The components whose priors are the thickest on one side of the null, each
  // weighted by its scale's constant. The others vanish in the limit.
  ComponentList ThickestOn(Side side, LocalScale& thickest) const {
    for (const Component& component : measure_.components)
      thickest = AddScales(thickest, OwnScale(component, side));
    ComponentList kept;
    if (thickest.undecided || thickest.kind != LocalScale::kPowerLog)
      return kept;
    for (const Component& component : measure_.components) {
      const LocalScale own = OwnScale(component, side);
      if (CompareScales(own, thickest) == 0)
        kept.emplace_back(component).log_weight += own.log_constant;
    }
    return kept;
  }

  bool IsPriorAlikeOnBothSides() const {
    return std::ranges::all_of(measure_.components, [&](const Component& it) {
      const LocalScale below = OwnScale(it, Side::kBelow);
      const LocalScale above = OwnScale(it, Side::kAbove);
      return CompareScales(below, above) == 0 &&
             !(std::abs(below.log_constant - above.log_constant) > 1e-12);
    });
  }

  // The two steps from the null. Both are 0 where every factor is continuous.
  std::array<double, 2> Steps() const {
    if (std::ranges::none_of(measure_.components, MayBeBroken)) return {0, 0};
    const double width =
        std::max(NarrowestWidth(),
                 8 * kEpsilon * std::abs(null_.center) / kNearerStepFromNull);
    return {kStepFromNull * width, kNearerStepFromNull * width};
  }

  absl::StatusOr<NullReading> ReadLimit() {
    if (std::ranges::any_of(measure_.components, [&](const Component& it) {
          return MeetsJointPole(it);
        })) {
      return NullReading::Unknown(
          "A radial law or a power-log factor is centered on the null. Test an "
          "interval instead.");
    }
    const auto [step, nearer_step] = Steps();
    NullReading::Sides sides;
    double error = 0;
    bool has_searched_in_vain = false;
    for (size_t k = 0; k < sides.size(); ++k) {
      const double sign = Sign(kSidesOfNull[k]);
      const double place = null_.center + sign * step;
      const double nearer = null_.center + sign * nearer_step;
      const ComponentList components = ThickestOn(kSidesOfNull[k], sides[k]);
      if (components.empty()) continue;
      if (step > 0) {
        LOCALMASS_ASSIGN_OR_RETURN(const bool changes,
                                   ChangesAtMode(components, {place, nearer}));
        if (changes) return NullReading::Unknown(kBrokenAtNull);
      }
      LOCALMASS_ASSIGN_OR_RETURN(const Integral integral,
                                 Integrated(HeldAt(components, place)));
      if (integral.log.value == kLogZero) {
        has_searched_in_vain |= std::isinf(integral.log.error);
        sides[k] = {};
        continue;
      }
      const auto change_at = [&](double other) -> absl::StatusOr<double> {
        return other == place ? 0 : ChangeOnMovingTo(integral, other);
      };
      LOCALMASS_ASSIGN_OR_RETURN(const double drift, change_at(nearer));
      if (drift > kMostChangeOfIntegral)
        return NullReading::Unknown(kBrokenAtNull);
      sides[k].log_constant = integral.log.value;
      error = std::max(error, integral.log.error + drift);
      if (k > 0 || !IsPriorAlikeOnBothSides()) continue;
      // One integral serves both sides, unless the likelihood jumps.
      LOCALMASS_ASSIGN_OR_RETURN(const double jump,
                                 change_at(null_.center + nearer_step));
      if (jump > kMostChangeOfIntegral) continue;
      sides[1] = sides[0];
      error += jump;
      break;
    }
    if (has_searched_in_vain && sides[0].IsHole() && sides[1].IsHole())
      return NullReading::Unknown(kNothingFound);
    return NullReading::OfSides(sides,
                                std::hypot(error, measure_.normaliser_error));
  }

  const SampledMeasure& measure_;
  size_t coordinate_;
  NullHypothesis null_;
  Work& work_;
  uint64_t seed_;  // Of the latest integral.
  // The range that each indicator from AddBetween keeps.
  std::map<std::shared_ptr<const Likelihood>, CoordinateRange> ranges_;
};

}  // namespace

absl::StatusOr<NullReading> ReadSampled(const SampledMeasure& measure,
                                        size_t coordinate,
                                        const NullHypothesis& null,
                                        Work& work) {
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(200 * static_cast<double>(measure.components.size())));
  return NullIntegrator(measure, coordinate, null, work).Read();
}

}  // namespace localmass::core
