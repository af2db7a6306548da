#include "core/posterior/on_line.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/density/near_point.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"
#include "core/numerics/quadrature.h"
#include "core/posterior/line_scan.h"

namespace localmass::core {
namespace {

// The part of a posterior on the line that has a density.
class UpdatedLaw final : public ScalarLaw {
 public:
  UpdatedLaw(const LineMeasure& prior,
             std::shared_ptr<const Likelihood> likelihood,
             LineFeatures features)
      : prior_(prior),
        likelihood_(std::move(likelihood)),
        features_(std::move(features)) {}

  absl::StatusOr<Scaled> Normalise(Work& work) {
    Segments segments;
    LinePartition(features_.landmarks)
        .Cover({-kInfinity}, {kInfinity}, segments);
    LOCALMASS_ASSIGN_OR_RETURN(
        const Scaled mass,
        Integrate(
            segments,
            [&](const LinePoint& x) {
              const double log = LogDensity(x);
              return log == kLogZero
                         ? Scaled{}
                         : Scaled::FromLog(log,
                                           RoundingError(log, RoundingGain()));
            },
            Cost(), work));
    if (std::isnan(mass.value + mass.error)) {
      return OfUndefinedFormula(
          FieldError("factors",
                     " have a formula that is NaN on a short stretch where the "
                     "prior has mass"));
    }
    if (mass.Log() == kInfinity || mass.error == kInfinity) {
      return Improper(
          "its density cannot be integrated at a pole or in a tail");
    }
    if (mass.Log() > kLogZero) {
      log_mass_ = mass.Log();
      gain_ = std::abs(log_mass_) + mass.RelativeError() / kEpsilon;
    }
    return mass;
  }

  double LogDensity(const LinePoint& x) const override {
    double log = prior_.LogDensity(x);
    if (log == kLogZero) return log;
    const double rest = LogOfRest(x);
    if (rest == kLogZero) return rest;
    for (const auto& factor : likelihood_->power_logs) {
      // An end of a segment may stand on the center itself.
      log += factor.At(std::max(x.LogDistance({factor.center[0]}), -1e100));
    }
    return std::max(log + rest - log_mass_, kLogFloor);
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    landmarks.insert(landmarks.end(), features_.landmarks.begin(),
                     features_.landmarks.end());
  }

  LocalScale ScaleAt(double x, Side side) const override {
    const LineMeasure::LocalScales scales = prior_.ScalesAt(x);
    const LocalScale& prior =
        side == Side::kBelow ? scales.below : scales.above;
    const NearPoint near = NearPoint::Of(*likelihood_, {&x, 1});
    if (prior.IsHole() || near.behind_wall) return {};
    if (near.opaque) return LocalScale::Undecided();
    for (const Values& normal : near.wall_normals) {
      if (Sign(side) * normal[0] < 0) return {};
    }
    double level = LogOfRest(LinePoint::Beside({x}, side));
    for (const auto& factor : likelihood_->power_logs) {
      if (factor.center[0] != x)
        level += factor.At(std::log(std::abs(x - factor.center[0])));
    }
    if (!std::isfinite(level)) return LocalScale::Undecided();
    return prior.TimesPowerLog(near.power, near.log_power)
        .value_or(LocalScale::Undecided())
        .Weighted(level - log_mass_);
  }

  TailShape Tails() const override {
    if (!likelihood_->formulas.empty()) return {};
    TailShape tails = prior_.Tails();
    tails.kind = std::max(tails.kind, TailShape::kLight);
    for (const auto& factor : likelihood_->power_logs)
      tails.index -= factor.power;
    // A regression or a soft wall may thin a tail.
    if (!likelihood_->regressions.empty() ||
        !std::ranges::all_of(likelihood_->walls, &Wall::IsHard)) {
      tails.index = kInfinity;
    }
    return tails;
  }

  double RoundingGain() const override {
    return prior_.RoundingGain() + likelihood_->Rows() + gain_;
  }
  double Cost() const override {
    return 6 + prior_.Cost() + likelihood_->Cost();
  }

 private:
  // All the factors but the power-logs.
  double LogOfRest(const LinePoint& x) const {
    const std::vector<Break>& breaks = features_.breaks;
    const auto next = std::ranges::partition_point(
        breaks,
        [&](const Break& it) { return x.Minus({it.place}) >= it.reach; });
    if (next != breaks.end() && x.Minus({next->place}) > -next->reach) {
      const double step = x.Minus({next->place});
      const auto& [level, power, slope] = next->sides[step > 0];
      const double depth = std::max(x.LogDistance({next->place}), -1e100) -
                           std::log(next->reach);
      return level + power * depth + slope * std::abs(step) / next->reach;
    }
    const double offset = x.base.low + x.step;
    double log = 0;
    double margin = kInfinity;
    if (!likelihood_->AddValues({{&x.base.high, 1}, &offset, 1}, &log, &margin)
             .ok()) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    return margin < 0 ? kLogZero : std::min(log, -kLogFloor);
  }

  LineMeasure prior_;  // Its atoms play no part.
  std::shared_ptr<const Likelihood> likelihood_;
  LineFeatures features_;
  double log_mass_ = 0;
  double gain_ = 0;
};

absl::StatusOr<double> LogLikelihoodAtAtom(const Likelihood& likelihood,
                                           double x, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(10 + likelihood.Cost()));
  const double zero = 0;
  const PointBlock point{{&x, 1}, &zero, 1};
  double log = 0;
  double margin = kInfinity;
  LOCALMASS_ASSIGN_OR_RETURN(const Likelihood::Outcome outcome,
                             likelihood.AddValues(point, &log, &margin));
  LOCALMASS_RETURN_IF_ERROR(outcome.first_overflow);
  if (const std::optional<Warning>& warning = outcome.rounded_zero) {
    work.Warn(warning->code, warning->message);
  }
  if (margin < 0 || log == kLogZero) return kLogZero;
  for (const auto& factor : likelihood.power_logs) {
    log += factor.At(std::log(std::abs(x - factor.center[0])));
  }
  if (log < kInfinity) return log;
  return Improper("the likelihood is infinite at an atom of the prior");
}

}  // namespace

absl::StatusOr<PosteriorForm> FormOnLine(const PosteriorDefinition& posterior,
                                         Work& work) {
  const LineMeasure prior = CoordinateLaw(posterior.prior, 0);
  LineMeasure product;
  Scaled total;
  for (const auto& [location, log_mass] : prior.atoms()) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const double log,
        LogLikelihoodAtAtom(*posterior.likelihood, location, work));
    product.AddAtom(log_mass + log, location);
    total += Scaled::FromLog(log_mass + log);
  }
  if (!prior.parts().empty()) {
    LOCALMASS_ASSIGN_OR_RETURN(LineFeatures features,
                               ScanLine(prior, *posterior.likelihood, work));
    auto law = std::make_shared<UpdatedLaw>(prior, posterior.likelihood,
                                            std::move(features));
    LOCALMASS_ASSIGN_OR_RETURN(const Scaled mass, law->Normalise(work));
    if (mass.Log() > kLogZero) product.AddPart({mass.Log(), std::move(law)});
    total += mass;
  }
  // The law carries the normaliser's error in its own.
  PosteriorForm form{.log_normaliser = {.value = total.Log()}};
  if (total.Log() > kLogZero) form.line.emplace().Add(-total.Log(), product);
  return form;
}

}  // namespace localmass::core
