#include "core/user_model/stand_in.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/sampler/probes.h"
#include "core/sampler/robust.h"
#include "core/sampler/slices.h"
#include "core/sampler/whole_draws.h"
#include "core/user_model/corrected_draws.h"
#include "core/user_model/cost.h"
#include "core/user_model/linked_parameters.h"

namespace localmass::core {

namespace {

constexpr size_t kMostScalesTried = 2;
// How far past the median, in the logarithm of the distance, slices go towards
// a bound whose exponent is wanted.
constexpr double kDepthForExponent = 16;
constexpr double kDivergentShareToMention = 0.002;

std::string CauseOf(const Doubt& doubt) {
  switch (doubt.cause) {
    case Doubt::kChainsDisagree:
      return "chains did not agree, as where there are several modes or very "
             "heavy "
             "tails. Constrain the model to one mode, or give it firmer priors";
    case Doubt::kDivergences:
      return "trajectories diverged, as where there are several funnels or "
             "very heavy tails. Try firmer priors, or switch between the "
             "centred and non-centred forms";
    case Doubt::kPoorOverlap:
      return "the model's shape changes too quickly from one slice to the "
             "next. Try "
             "a non-centred form of the model";
    case Doubt::kOutOfReach:
      return "rounding, rejected points or the limit on slices ended the "
             "search. Ask "
             "nearer to the mass, use double precision, and declare any bounds";
    case Doubt::kRivalMode:
      return "the search found another mode that may hold mass. Constrain the "
             "model "
             "to one mode at a time";
    case Doubt::kNarrowFeature:
      return "the density has a pole, spikes that samplers would step over, or "
             "much mass far from the chains. Check that it is proper, and give "
             "a spike a scale parameter of its own";
    case Doubt::kJump:
      return "the density jumps, or has a pole. Declare that place as a bound, "
             "and ask about each side";
    case Doubt::kUnvisitedMass:
      break;
  }
  return "one funnel holds mass that the chains never visited, and a second "
         "funnel stops the slices from reaching it. "
         "Try a non-centred form of the model";
}

// A direction to slice along.
struct ModelAxis {
  Eigen::VectorXd direction;
  Link link;
  std::string name;
  // Of the measure, if the axis is one of its coordinates.
  std::optional<int64_t> coordinate;
};

struct OwnSketch {
  double operator()(double center, double radius) const {
    const double first = curve.End(Side::kBelow);
    const double last = curve.End(Side::kAbove);
    return curve.LogIntegral(std::max(link.ToLine(center, -radius), first),
                             std::min(link.ToLine(center, radius), last)) -
           curve.LogIntegral(first, last);
  }

  LevelCurve curve;
  Link link;
};

// One call's work on a model.
class Exploration {
 public:
  Exploration(const Measure& measure, const ModelQuestion& question, Work& work)
      : measure_(measure),
        node_(*As<ModelNode>(measure)),
        question_(question),
        work_(work),
        density_(*node_.model),
        source_(density_, work),
        draws_(static_cast<int>(
            CorrectedRows(static_cast<double>(node_.columns.size())))) {}

  absl::StatusOr<StandIn> Run() {
    LOCALMASS_ASSIGN_OR_RETURN(
        const Eigen::MatrixXd starts,
        FindStarts(density_, question_.spare_start, source_));
    LOCALMASS_ASSIGN_OR_RETURN(linked_,
                               FindLinkedParameters(density_, starts, work_));
    Ensemble ensemble(starts, source_);
    LOCALMASS_RETURN_IF_ERROR(
        CheckGradient(starts, ensemble.metric().scales()));
    typical_ = ensemble.Settle();
    LOCALMASS_RETURN_IF_ERROR(source_.status());
    LOCALMASS_ASSIGN_OR_RETURN(StandIn stand_in, Explore(ensemble));
    absl::StrAppend(
        &stand_in.method, " (", source_.gradients(),
        " gradients), assuming no mode that the search did not see");
    if (!stand_in.is_undetermined && stand_in.draws && !question_.needs_draws) {
      stand_in.cause = own_doubt_
                           ? absl::StrCat(
                                 "the corrected draws do not reach there, and "
                                 "slices along the parameter failed, because ",
                                 CauseOf(*own_doubt_))
                           : "the corrected draws do not reach there. Slices "
                             "go farther, for one parameter that is free or "
                             "has simple bounds, or a contrast of free ones";
      if (own_doubt_) {
        work_.Warn(
            "FROM_CORRECTED_DRAWS",
            absl::StrCat("The answer reaches only as far as the corrected "
                         "draws. Slices along the parameter failed, because ",
                         CauseOf(*own_doubt_), "."));
      }
    }
    if (own_sketch_) stand_in.rough_log_mass = *own_sketch_;
    if (density_.Precision() > kEpsilon) {
      work_.Warn(
          "SINGLE_PRECISION",
          "The model computes in single precision, which limits how far into a "
          "funnel or towards a bound the answer reaches.");
    }
    return stand_in;
  }

 private:
  absl::StatusOr<StandIn> Explore(Ensemble& ensemble) {
    const std::vector<Eigen::Index> spikes =
        FindSpikes(typical_.points, PlacesOfZero(), source_);
    if (!spikes.empty()) {
      // Only slices along a spike can weigh it.
      if (spikes.size() == 1) {
        if (auto found = TrySlices(AxisOf(spikes[0]))) return *std::move(found);
      }
      return Undetermined({Doubt::kNarrowFeature}, typical_);
    }
    if (const std::optional<ModelAxis> own = OwnAxis()) {
      if (auto found = TrySlices(*own)) return *std::move(found);
      if (HasSpikeAtCenter(*own))
        return Undetermined({Doubt::kNarrowFeature}, typical_);
    }
    std::vector<ModelAxis> scales;
    const std::vector<Eigen::Index> all =
        FindFunnelScales(typical_.points, source_);
    for (size_t k = 0; k < std::min(all.size(), kMostScalesTried); ++k) {
      if (ModelAxis axis = AxisOf(all[k]); !IsOwn(axis))
        scales.push_back(std::move(axis));
    }
    // Slices cancel one funnel. Among many they seldom work, so they come last.
    const bool are_many = all.size() > kMostScalesTried;
    for (const ModelAxis& axis : scales) {
      if (!are_many) {
        if (auto found = TrySlices(axis)) return *std::move(found);
      } else if (auto sketch = SketchAlong(axis.direction, typical_,
                                           GoalsOn(axis), source_)) {
        hints_.curves.push_back({axis.direction, *std::move(sketch)});
      }
    }
    const Ensemble::Outcome outcome =
        DrawWhole(ensemble, draws_, hints_, source_);
    if (!outcome.doubt) return FromChains(outcome);
    if (are_many && outcome.doubt->cause != Doubt::kRivalMode) {
      if (auto found = TrySlices(scales[0])) return *std::move(found);
    }
    return Undetermined(*outcome.doubt, outcome.draws);
  }

  // Absent if other methods should be tried.
  std::optional<absl::StatusOr<StandIn>> TrySlices(const ModelAxis& axis) {
    const bool needs_draws = !IsOwn(axis) || question_.needs_draws;
    Slicing slicing = SliceAlong(axis.direction, typical_, GoalsOn(axis),
                                 needs_draws ? draws_ : 0, source_);
    if (!source_.ok()) return source_.status();
    if (slicing.profile) return FromSlices(axis, *slicing.profile, slicing);
    if (slicing.doubt.cause == Doubt::kNarrowFeature)
      return Undetermined(slicing.doubt, typical_);
    if (IsOwn(axis)) own_doubt_ = slicing.doubt;
    if (IsOwn(axis) && slicing.rough) own_sketch_ = {*slicing.rough, axis.link};
    if (slicing.rough)
      hints_.curves.push_back({axis.direction, *std::move(slicing.rough)});
    if (slicing.rival) hints_.rivals.push_back(*std::move(slicing.rival));
    return std::nullopt;
  }

  absl::StatusOr<StandIn> FromChains(const Ensemble::Outcome& outcome) {
    LOCALMASS_RETURN_IF_ERROR(source_.status());
    if (outcome.divergent_share > kDivergentShareToMention) {
      work_.Warn(
          "DIVERGENCES",
          absl::StrFormat(
              "Of the moves behind the corrected draws, %.1f%% diverged. A "
              "narrow region may be missing from them.",
              100 * outcome.divergent_share));
    }
    LOCALMASS_ASSIGN_OR_RETURN(
        Measure draws, CorrectedDrawsOf(node_, density_, outcome.draws, work_));
    return StandIn{
        .draws = std::move(draws),
        .method =
            absl::StrCat("corrected draws of the model, from ", kEnsembleChains,
                         " chains of Hamiltonian Monte Carlo"),
        .missing_share = outcome.divergent_share > kDivergentShareToMention
                             ? kMissingPerDivergence * outcome.divergent_share
                             : 0};
  }

  absl::StatusOr<StandIn> FromSlices(const ModelAxis& axis,
                                     SliceProfile profile,
                                     const Slicing& slicing) {
    StandIn stand_in{
        .method = absl::StrCat(profile.curve().places().size(),
                               " slices of the model along ", axis.name),
        .cause = CauseOf(slicing.doubt)};
    if (slicing.draws.points.size() > 0) {
      LOCALMASS_ASSIGN_OR_RETURN(
          stand_in.draws,
          CorrectedDrawsOf(node_, density_, slicing.draws, work_));
      stand_in.method.insert(0, "corrected draws from ");
    }
    if (axis.coordinate && (IsOwn(axis) || question_.needs_draws)) {
      stand_in.sliced.emplace(std::move(profile), axis.link,
                              QuantileOf(PlacesOn(axis), 0.5));
      stand_in.sliced_coordinate = *axis.coordinate;
      if (IsOwn(axis)) stand_in.radii = RadiiOn(axis);
    }
    return stand_in;
  }

  absl::StatusOr<StandIn> Undetermined(const Doubt& doubt,
                                       const ChainDraws& guess) {
    LOCALMASS_RETURN_IF_ERROR(source_.status());
    LOCALMASS_ASSIGN_OR_RETURN(Measure draws,
                               CorrectedDrawsOf(node_, density_, guess, work_));
    return StandIn{.draws = std::move(draws),
                   .method = "draws of the model that cannot be trusted",
                   .is_undetermined = true,
                   .cause = CauseOf(doubt)};
  }

  absl::Status CheckGradient(const Eigen::MatrixXd& starts,
                             const Eigen::VectorXd& scales) {
    const std::optional<GradientFault> fault =
        FindGradientFault(starts, scales, source_);
    if (!source_.ok() || !fault) return source_.status();
    const ModelAxis axis = AxisOf(fault->coordinate);
    return absl::InvalidArgumentError(absl::StrFormat(
        "the model's gradient disagrees with its log density along %s: at one "
        "start "
        "the gradient gives a slope of %.4g, and the values %.4g%s",
        axis.name, fault->by_gradient, fault->by_values,
        axis.link.IsBounded() ? ", on the unconstrained scale" : ""));
  }

  // Of an unconstrained coordinate.
  ModelAxis AxisOf(Eigen::Index coordinate) const {
    const Eigen::VectorXd unit =
        Eigen::VectorXd::Unit(node_.model->dimension, coordinate);
    for (int64_t j = 0; j < std::ssize(linked_); ++j) {
      if (!linked_[j] || linked_[j]->coordinate != coordinate) continue;
      ModelAxis axis{linked_[j]->factor * unit, linked_[j]->link,
                     density_.NameOf(j)};
      const auto column = std::ranges::find(node_.columns, j);
      if (column != node_.columns.end() && node_.weights.empty() &&
          !node_.quantities)
        axis.coordinate = column - node_.columns.begin();
      return axis;
    }
    return {.direction = unit,
            .name = absl::StrCat("unconstrained coordinate ", coordinate)};
  }

  // The measure itself, if it can be sliced.
  std::optional<ModelAxis> OwnAxis() const {
    if (measure_.dimension() != 1 || node_.quantities) return std::nullopt;
    ModelAxis axis{.direction = Eigen::VectorXd::Zero(node_.model->dimension),
                   .name = node_.weights.empty()
                               ? density_.NameOf(node_.columns[0])
                               : "the contrast",
                   .coordinate = 0};
    for (size_t k = 0; k < node_.columns.size(); ++k) {
      const int64_t column = node_.columns[k];
      if (column >= std::ssize(linked_) || !linked_[column])
        return std::nullopt;
      const LinkedParameter& parameter = *linked_[column];
      const double weight = node_.weights.empty() ? 1 : node_.weights[k];
      if (!node_.weights.empty() && parameter.link.IsBounded())
        return std::nullopt;
      axis.direction[parameter.coordinate] += weight * parameter.factor;
      axis.link = {parameter.link.lower, parameter.link.upper,
                   axis.link.shift + weight * parameter.link.shift};
    }
    if (axis.direction.isZero(0)) return std::nullopt;
    return axis;
  }

  bool IsOwn(const ModelAxis& axis) const {
    return axis.coordinate && measure_.dimension() == 1;
  }

  // Priors put their spikes where a parameter is 0.
  Eigen::VectorXd PlacesOfZero() const {
    Eigen::VectorXd places =
        Eigen::VectorXd::Constant(node_.model->dimension, kInfinity);
    for (const std::optional<LinkedParameter>& parameter : linked_) {
      if (parameter)
        places[parameter->coordinate] =
            parameter->link.ToLine(0) / parameter->factor;
    }
    return places;
  }

  bool HasSpikeAtCenter(const ModelAxis& own) {
    if (!node_.weights.empty()) return false;
    const LinkedParameter& parameter = *linked_[node_.columns[0]];
    Eigen::VectorXd places =
        Eigen::VectorXd::Constant(node_.model->dimension, kInfinity);
    places[parameter.coordinate] =
        own.link.ToLine(Broadcast(question_.balls.center)[0]) /
        parameter.factor;
    return !FindSpikes(typical_.points, places, source_).empty();
  }

  Eigen::VectorXd PlacesOn(const ModelAxis& axis) const {
    return typical_.points.transpose() * axis.direction;
  }

  // Automatic ones run from well inside the mass to a ball that holds it.
  std::vector<double> RadiiOn(const ModelAxis& axis) const {
    const Balls& balls = question_.balls;
    if (balls.automatic_radii == 0) return balls.radii;
    const Eigen::VectorXd places = PlacesOn(axis);
    const auto quantile = [&](double share) {
      return axis.link.FromLine(QuantileOf(places, share));
    };
    const double center = Broadcast(balls.center)[0];
    const double outer = std::max(
        {quantile(0.99) - center, center - quantile(0.01), kSmallestScale});
    const double inner =
        std::max(1e-4 * (quantile(0.75) - quantile(0.25)), kSmallestScale);
    std::vector<double> radii(balls.automatic_radii, outer);
    for (int k = 0; k + 1 < balls.automatic_radii; ++k)
      radii[k] =
          inner * std::pow(outer / inner, k / (balls.automatic_radii - 1.0));
    return radii;
  }

  SliceGoals GoalsOn(const ModelAxis& axis) const {
    const Link& link = axis.link;
    SliceGoals goals{.special_places = {link.ToLine(0)},
                     .lowest = link.Reach(Side::kBelow, density_.Precision()),
                     .highest = link.Reach(Side::kAbove, density_.Precision())};
    if (!IsOwn(axis)) return goals;
    const double center = Broadcast(question_.balls.center)[0];
    const double median = QuantileOf(PlacesOn(axis), 0.5);
    if (center != 0) goals.special_places.push_back(link.ToLine(center));
    for (const double radius : RadiiOn(axis)) {
      const double lower = link.ToLine(center, -radius);
      const double upper = link.ToLine(center, radius);
      // A ball's mass is mostly at its end nearer the median. The far ends
      // decide only the mass outside it.
      goals.places.push_back(std::clamp(median, lower, upper));
      if (lower < median && median < upper)
        goals.optional_places.insert(goals.optional_places.end(),
                                     {lower, upper});
    }
    if (question_.needs_limit) {
      goals.places.push_back(link.ToLine(center));
      if (center == link.lower)
        goals.places.push_back(median - kDepthForExponent);
      if (center == link.upper)
        goals.places.push_back(median + kDepthForExponent);
    }
    return goals;
  }

  const Measure& measure_;
  const ModelNode& node_;
  const ModelQuestion& question_;
  Work& work_;
  const UserDensity density_;
  GradientSource source_;
  const int draws_;
  std::vector<std::optional<LinkedParameter>> linked_;
  ChainDraws typical_;
  SliceHints hints_;
  // Of slices along the measure itself, if they failed.
  std::optional<Doubt> own_doubt_;
  std::optional<OwnSketch> own_sketch_;
};

}  // namespace

absl::StatusOr<StandIn> FindStandIn(const Measure& measure,
                                    const ModelQuestion& question, Work& work) {
  work.NoteSampling();
  return Exploration(measure, question, work).Run();
}

void WarnOfUndetermined(const StandIn& stand_in, Work& work) {
  work.Warn("UNDETERMINED",
            absl::StrCat(stand_in.is_undetermined
                             ? "The model's masses are undetermined: "
                             : "Part of the answer is undetermined: ",
                         stand_in.cause, "."));
}

}  // namespace localmass::core
