// A funnel or a curved ridge is followed as in a nested Laplace approximation
// (Rue, Martino and Chopin, 2009): the scale takes a grid of values, and at
// each the other coordinates get the Gaussian of their conditional mode.

#include "core/inference/funnels.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/density/smoothed_log_density.h"
#include "core/exec/status_macros.h"
#include "core/inference/newton.h"
#include "core/inference/profile_proposal.h"
#include "core/numerics/decompositions.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

// A coordinate's narrowing is the change in the log volume of the others over
// one of its standard deviations. Above the first it is worth a profile, and
// above the second nothing else will serve. The neck of a hierarchy whose
// narrowing is 0.7 can still hold a fiftieth of the mass.
constexpr double kNotableNarrowing = 0.3;
constexpr double kStrongNarrowing = 3;
constexpr size_t kMostProfiles = 2;
// With a greater bend, the ends of a ridge leave every ellipse.
constexpr double kNotableBend = 1;

constexpr size_t kMostNodesEachWay = 250;
constexpr int kMostStepHalvings = 40;
// Neighbouring nodes differ by at most this variance of a log weight.
constexpr double kLargestMismatch = 1;
// A profile ends at a node that holds less than this share of the mass so far.
constexpr double kLastShare = 1e-6;
// The mass beyond its end may be this share before the answer is in doubt.
constexpr double kToleratedShare = 1e-3;
// Past this ratio of a marginal width to a conditional one, a Hessian's least
// eigenvalue is lost to rounding.
constexpr double kLargestConditioning = 1e6;

bool IsLostToRounding(const GaussianShape& shape) {
  return !(shape.factor.rowwise()
               .norm()
               .cwiseProduct(shape.inverse.colwise().norm().transpose())
               .maxCoeff() <= kLargestConditioning);
}

// A density with one coordinate fixed.
class Conditional final : public PointwiseLogDensity {
 public:
  Conditional(const LogDensity& joint, Index coordinate, double value)
      : PointwiseLogDensity(joint.dimension() - 1),
        joint_(joint),
        coordinate_(coordinate),
        value_(value) {}

  absl::StatusOr<double> ValueAt(absl::Span<const double> others,
                                 Work& work) const override {
    return joint_.ValueAt(Whole(others), work);
  }
  absl::StatusOr<Derivatives> Differentiate(absl::Span<const double> others,
                                            DerivativeOrder order,
                                            Work& work) const override {
    LOCALMASS_ASSIGN_OR_RETURN(
        const Derivatives all,
        joint_.Differentiate(Whole(others), order, work));
    std::vector<size_t> kept(joint_.dimension());
    std::iota(kept.begin(), kept.end(), 0);
    kept.erase(kept.begin() + coordinate_);
    return all.In(kept);
  }
  Values Scales() const override {
    return ToValues(Without(AsVector(joint_.Scales()), coordinate_));
  }

 private:
  Values Whole(absl::Span<const double> others) const {
    Values whole(others.begin(), others.end());
    whole.insert(whole.begin() + coordinate_, value_);
    return whole;
  }

  const LogDensity& joint_;
  Index coordinate_;
  double value_;
};

// What one standard deviation of a coordinate does to the others.
struct Influence {
  Index coordinate = 0;
  double narrowing = 0;
  // How far their conditional mode leaves a straight line, in their own
  // standard deviations.
  double bend = 0;
};

// The strongest narrowing comes first. It is read from the exact density, since
// the barriers of a ball or a wall make no funnel.
absl::StatusOr<std::vector<Influence>> FindInfluences(
    const LogDensity& density, const SmoothedLogDensity& smoothed,
    const GaussianShape& bulk, Work& work) {
  constexpr double kStepInDeviations = 0.25;
  const Values scales = smoothed.Scales();
  const auto curvatures = [&](const Derivatives& it) -> Eigen::ArrayXd {
    return HessianOf(it).diagonal().array().abs() +
           AsVector(scales).array().inverse().square();
  };
  LOCALMASS_ASSIGN_OR_RETURN(
      const Derivatives here,
      density.HessianOfLikelihood(SpanOf(bulk.center), work));
  std::vector<Influence> influences;
  for (Index j = 0; j < bulk.center.size(); ++j) {
    const double deviation = bulk.factor.row(j).stableNorm();
    // One of the two directions may leave the support.
    for (const double sign : {1, -1}) {
      VectorXd z = bulk.center;
      z[j] += sign * kStepInDeviations * deviation;
      LOCALMASS_ASSIGN_OR_RETURN(const double value,
                                 smoothed.ValueAt(SpanOf(z), work));
      if (value == kLogZero) continue;
      LOCALMASS_ASSIGN_OR_RETURN(const Derivatives there,
                                 density.HessianOfLikelihood(SpanOf(z), work));
      const VectorXd growths = curvatures(there).log() - curvatures(here).log();
      const VectorXd turns =
          (HessianOf(there).col(j) - HessianOf(here).col(j)).array() /
          curvatures(here).sqrt();
      const Influence influence{
          j, std::abs(Without(growths, j).sum()) / 2 / kStepInDeviations,
          Without(turns, j).norm() * deviation / kStepInDeviations};
      if (influence.narrowing > kNotableNarrowing ||
          influence.bend > kNotableBend) {
        // NaN, from a kink, counts as no influence.
        influences.push_back({j, std::fmax(influence.narrowing, 0),
                              std::fmax(influence.bend, 0)});
      }
      break;
    }
  }
  std::ranges::stable_sort(influences, std::greater(), &Influence::narrowing);
  return influences;
}

// The strongest scales, and then the coordinate that bends the others most.
std::vector<Influence> WorthAProfile(const std::vector<Influence>& influences) {
  std::vector<Influence> chosen;
  for (const Influence& it : influences) {
    if (it.narrowing > kNotableNarrowing && chosen.size() < kMostProfiles)
      chosen.push_back(it);
  }
  const auto bent = std::ranges::max_element(influences, {}, &Influence::bend);
  if (bent != influences.end() && bent->bend > kNotableBend &&
      bent - influences.begin() >= std::ssize(chosen)) {
    chosen.push_back(*bent);
  }
  return chosen;
}

// About the variance of the log weights, if one node's law stood for the
// other's.
double Mismatch(const ProfileNode& a, const ProfileNode& b) {
  Eigen::MatrixXd spread = MatrixProduct(b.others.inverse, a.others.factor);
  spread = MatrixProduct(spread, spread.transpose());
  spread.diagonal().array() -= 1;
  return (b.others.inverse * (a.others.center - b.others.center))
             .squaredNorm() +
         spread.squaredNorm() / 2 + Square(a.log_marginal - b.log_marginal);
}

class Profile {
 public:
  Profile(const LogDensity& density, const SmoothedLogDensity& smoothed,
          Index coordinate, Work& work)
      : density_(density),
        smoothed_(smoothed),
        coordinate_(coordinate),
        work_(work) {}

  absl::Status Trace(const GaussianShape& bulk) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::optional<ProfileNode> first,
        NodeAt(bulk.center[coordinate_], Without(bulk.center, coordinate_)));
    if (!first) return absl::OkStatus();
    const double step = bulk.factor.row(coordinate_).stableNorm() / 8;
    nodes_ = {*first};
    LOCALMASS_RETURN_IF_ERROR(Extend(-step));
    std::ranges::reverse(nodes_);
    return Extend(step);
  }

  // Whether it reaches nearly all the mass that lies along its way.
  bool IsComplete() const {
    return nodes_.size() > 1 &&
           log_beyond_ < total_.Log() + std::log(kToleratedShare);
  }
  // Whether it stopped short where the others had become far narrower.
  bool EndsInANeck() const { return ends_in_a_neck_ && !IsComplete(); }
  // The mass's middle and its widths, in a profile of several nodes.
  GaussianShape Bulk() const {
    const auto quantile = [&](double share) -> const ProfileNode& {
      Scaled below;
      for (size_t i = 1; i < nodes_.size(); ++i) {
        below +=
            Scaled::FromLog(nodes_[i].log_marginal +
                            std::log(nodes_[i].value - nodes_[i - 1].value));
        if (below.Log() >= total_.Log() + std::log(share)) return nodes_[i];
      }
      return nodes_.back();
    };
    const ProfileNode& median = quantile(0.5);
    // A Gaussian has these shares below one standard deviation to either side.
    const double deviation = (quantile(0.84).value - quantile(0.16).value) / 2;
    return GaussianShape::Aligned(
        With(median.others.center, coordinate_, median.value),
        With(median.others.factor.rowwise().norm(), coordinate_,
             std::max(deviation, nodes_[1].value - nodes_[0].value)));
  }
  std::vector<ProfileNode>& nodes() { return nodes_; }

 private:
  absl::StatusOr<std::optional<ProfileNode>> NodeAt(double value,
                                                    const VectorXd& start) {
    const Conditional conditional(smoothed_, coordinate_, value);
    NewtonsMethod newton(conditional, ToValues(start), NewtonsMethod::kRough,
                         work_);
    LOCALMASS_RETURN_IF_ERROR(newton.Run().status());
    const GaussianShape& shape = newton.mode().shape;
    if (newton.mode().kind != Mode::kRegular || IsLostToRounding(shape))
      return std::nullopt;
    LOCALMASS_ASSIGN_OR_RETURN(
        const double log,
        density_.ValueAt(SpanOf(With(shape.center, coordinate_, value)),
                         work_));
    const double log_marginal = log + shape.log_determinant;
    if (!std::isfinite(log_marginal)) return std::nullopt;
    return ProfileNode{value, shape, log_marginal};
  }

  // The next node, at the longest step that keeps it like the last one.
  absl::StatusOr<std::optional<ProfileNode>> NextNode(double& step) {
    const ProfileNode& last = nodes_.back();
    for (int i = 0; i < kMostStepHalvings && last.value + step != last.value;
         ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(std::optional<ProfileNode> next,
                                 NodeAt(last.value + step, last.others.center));
      const double mismatch = next ? Mismatch(last, *next) : kInfinity;
      if (mismatch <= kLargestMismatch) {
        if (mismatch < kLargestMismatch / 4) step *= 2;
        return next;
      }
      step /= 2;
    }
    return std::nullopt;
  }

  // Adds nodes in one direction, until little mass is left or none can be
  // found.
  absl::Status Extend(double step) {
    const ProfileNode first = nodes_.back();
    for (size_t count = 0; count < kMostNodesEachWay; ++count) {
      LOCALMASS_ASSIGN_OR_RETURN(std::optional<ProfileNode> next,
                                 NextNode(step));
      if (!next) break;
      const double log_mass =
          next->log_marginal +
          std::log(std::abs(next->value - nodes_.back().value));
      total_ += Scaled::FromLog(log_mass);
      nodes_.push_back(*std::move(next));
      if (log_mass < total_.Log() + std::log(kLastShare)) break;
    }
    return NoteWhatIsBeyond(first, step);
  }

  absl::StatusOr<bool> HasMassAt(double offset_from_last) {
    const ProfileNode& last = nodes_.back();
    const VectorXd point =
        With(last.others.center, coordinate_, last.value + offset_from_last);
    LOCALMASS_ASSIGN_OR_RETURN(const double log,
                               density_.ValueAt(SpanOf(point), work_));
    return log != kLogZero;
  }

  // From the last node to the end of the support, by bisection.
  absl::StatusOr<double> DistanceToEdge(double outside) {
    constexpr int kBisections = 12;
    double inside = 0;
    for (int i = 0; i < kBisections; ++i) {
      const double middle = std::midpoint(inside, outside);
      LOCALMASS_ASSIGN_OR_RETURN(const bool has_mass, HasMassAt(middle));
      (has_mass ? inside : outside) = middle;
    }
    return std::abs(outside);
  }

  // The mass within t of an edge goes like t^exponent. It is below 1 where the
  // scale's prior has a pole, as gamma(0.1, 0.1) does.
  double ExponentAtEdge(double distance) const {
    constexpr double kLeastExponent = 1e-3;
    const ProfileNode& last = nodes_.back();
    // The last steps may be too short for a slope.
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      const double further = std::abs(node->value - last.value);
      if (further < distance) continue;
      const double slope = (node->log_marginal - last.log_marginal) /
                           std::log1p(further / distance);
      return std::clamp(1 + slope, kLeastExponent, 1.0);
    }
    return 1;
  }

  // Steps that shrink to nothing may have met the end of the support, or the
  // end of what doubles resolve. What lies beyond is judged by the distance to
  // the former, or else to the profile's start.
  absl::Status NoteWhatIsBeyond(const ProfileNode& first, double step) {
    const ProfileNode& last = nodes_.back();
    const double longest =
        std::max(std::abs(last.value - first.value), std::abs(step));
    double reach = std::abs(step);
    double exponent = 1;
    while (reach < longest) {
      LOCALMASS_ASSIGN_OR_RETURN(const bool has_mass,
                                 HasMassAt(std::copysign(2 * reach, step)));
      if (!has_mass) {
        LOCALMASS_ASSIGN_OR_RETURN(
            reach, DistanceToEdge(std::copysign(2 * reach, step)));
        exponent = ExponentAtEdge(reach);
        break;
      }
      reach *= 2;
    }
    const double log_beyond = last.log_marginal + std::log(reach / exponent);
    if (log_beyond <= log_beyond_) return absl::OkStatus();
    log_beyond_ = log_beyond;
    constexpr double kLogVolumeOfANeck = -10;
    ends_in_a_neck_ =
        last.others.log_determinant - first.others.log_determinant <
        kLogVolumeOfANeck;
    return absl::OkStatus();
  }

  const LogDensity& density_;
  const SmoothedLogDensity& smoothed_;
  Index coordinate_;
  Work& work_;
  std::vector<ProfileNode> nodes_;
  Scaled total_;
  double log_beyond_ = kLogZero;
  bool ends_in_a_neck_ = false;
};

// A joint mode may lie so deep in a neck that its shape is all rounding. The
// mass is then found from a point that is ordinary under the prior.
absl::StatusOr<std::optional<GaussianShape>> FindBulkAnew(
    const LogDensity& density, const SmoothedLogDensity& smoothed, Work& work) {
  const GaussianShape ordinary = GaussianShape::Aligned(
      AsVector(smoothed.InnerPoint()), AsVector(smoothed.Scales()));
  LOCALMASS_ASSIGN_OR_RETURN(const auto influences,
                             FindInfluences(density, smoothed, ordinary, work));
  for (const Influence& influence : WorthAProfile(influences)) {
    Profile profile(density, smoothed, influence.coordinate, work);
    LOCALMASS_RETURN_IF_ERROR(profile.Trace(ordinary));
    if (profile.IsComplete()) return profile.Bulk();
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Funnels> FindFunnels(const LogDensity& density,
                                    GaussianShape& bulk, Work& work) {
  Funnels funnels;
  Points typical(2, density.dimension());
  for (Index j = 0; j < bulk.center.size(); ++j) {
    const double deviation = bulk.factor.row(j).stableNorm();
    typical.At(0, j) = bulk.center[j] - deviation;
    typical.At(1, j) = bulk.center[j] + deviation;
  }
  const std::unique_ptr<SmoothedLogDensity> owner = density.Smoothed(typical);
  const SmoothedLogDensity& smoothed = *owner;
  // Weights from a neck may also leave a shape far wider than the prior.
  const bool is_too_wide = (bulk.factor.rowwise().stableNorm().array() >
                            10 * AsVector(smoothed.Scales()).array())
                               .any();
  if (IsLostToRounding(bulk) || is_too_wide) {
    LOCALMASS_ASSIGN_OR_RETURN(const std::optional<GaussianShape> anew,
                               FindBulkAnew(density, smoothed, work));
    bulk = anew.value_or(bulk);
  }
  LOCALMASS_ASSIGN_OR_RETURN(const double value,
                             smoothed.ValueAt(SpanOf(bulk.center), work));
  if (value == kLogZero) return funnels;
  LOCALMASS_ASSIGN_OR_RETURN(const auto influences,
                             FindInfluences(density, smoothed, bulk, work));
  // One profile cannot reach the corner where two scales are both small.
  bool is_in_doubt =
      influences.size() > 1 && influences[1].narrowing > kStrongNarrowing;
  for (const auto& [coordinate, narrowing, bend] : WorthAProfile(influences)) {
    Profile profile(density, smoothed, coordinate, work);
    LOCALMASS_RETURN_IF_ERROR(profile.Trace(bulk));
    is_in_doubt = is_in_doubt || profile.EndsInANeck() ||
                  (narrowing > kStrongNarrowing && !profile.IsComplete());
    if (profile.nodes().size() < 2) continue;
    funnels.proposals.push_back(std::make_shared<const ProfileProposal>(
        coordinate, std::move(profile.nodes())));
  }
  if (is_in_doubt) {
    funnels.warning = {
        "FUNNEL_UNRESOLVED",
        "One parameter sets the widths of others, and the neck of that funnel "
        "could not be followed to its end. The intervals do not allow for the "
        "mass in it. A non-centred form of the model has no neck."};
  }
  return funnels;
}

}  // namespace localmass::core
