// A funnel is followed as in a nested Laplace approximation (Rue, Martino and
// Chopin, 2009): the scale takes a grid of values, and at each the other
// coordinates get the Gaussian of their conditional mode.

#include "core/sampling/funnels.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/sampling/climber.h"
#include "core/sampling/landscape.h"
#include "core/sampling/profile_proposal.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

// A coordinate's narrowing is the change in the log volume of the others over
// one of its standard deviations. Above the first it is worth a profile, and
// above the second nothing else will serve.
constexpr double kNotableNarrowing = 1;
constexpr double kStrongNarrowing = 3;
constexpr size_t kMostProfiles = 2;

constexpr size_t kMostNodesEachWay = 250;
constexpr int kMostHalvings = 40;
// Neighbouring nodes differ by at most this variance of a log weight.
constexpr double kLargestMismatch = 1;
// A profile ends at a node that holds less than this share of the mass so far.
constexpr double kLastShare = 1e-6;
// The mass beyond its end may be this share before the answer is in doubt.
constexpr double kToleratedShare = 1e-3;
// Past this ratio of a marginal width to a conditional one, a Hessian's least
// eigenvalue is lost to rounding.
constexpr double kLargestConditioning = 1e6;

bool IsLostToRounding(const Shape& shape) {
  return !(shape.factor.rowwise()
               .norm()
               .cwiseProduct(shape.inverse.colwise().norm().transpose())
               .maxCoeff() <= kLargestConditioning);
}

// Of the formulas alone: the barriers of a ball or a wall make no funnel.
absl::StatusOr<VectorXd> LogCurvatures(const Section& section,
                                       const Values& scales, const VectorXd& z,
                                       Work& work) {
  const Values place = section.ToPlace(SpanOf(z));
  Derivatives sum(place.size(), section.unit());
  for (const auto& [first, likelihood] : section.term().weighings) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(likelihood->CostOfDerivatives()));
    const auto own =
        absl::MakeSpan(place).subspan(first, likelihood->dimension);
    for (const auto& formula : likelihood->formulas) {
      sum.Add(formula.expression.Differentiate(own), 1, first);
    }
  }
  VectorXd logs(z.size());
  for (Index i = 0; i < z.size(); ++i) {
    const size_t j = section.free()[i];
    logs[i] = std::log(std::abs(sum.Second(j, j)) + Square(1 / scales[i]));
  }
  return logs;
}

// The coordinates of notable narrowing, after it, and the strongest first.
absl::StatusOr<std::vector<std::pair<double, Index>>> FindScales(
    const Section& section, const Landscape& landscape, const Shape& bulk,
    Work& work) {
  constexpr double kStepInDeviations = 0.25;
  std::vector<std::pair<double, Index>> scales;
  LOCALMASS_ASSIGN_OR_RETURN(
      const VectorXd here,
      LogCurvatures(section, landscape.scales(), bulk.anchor, work));
  for (Index j = 0; j < bulk.anchor.size(); ++j) {
    // One of the two directions may leave the support.
    for (const double sign : {1, -1}) {
      VectorXd z = bulk.anchor;
      z[j] += sign * kStepInDeviations * bulk.factor.row(j).stableNorm();
      LOCALMASS_ASSIGN_OR_RETURN(const double height,
                                 landscape.Height(SpanOf(z), work));
      if (height == kLogZero) continue;
      LOCALMASS_ASSIGN_OR_RETURN(
          const VectorXd there,
          LogCurvatures(section, landscape.scales(), z, work));
      const double narrowing =
          std::abs(Without(there - here, j).sum()) / 2 / kStepInDeviations;
      if (narrowing > kNotableNarrowing) scales.emplace_back(narrowing, j);
      break;
    }
  }
  std::ranges::sort(scales, std::greater());
  return scales;
}

// About the variance of the log weights, if one node's law stood for the
// other's.
double Mismatch(const ProfileNode& a, const ProfileNode& b) {
  Eigen::MatrixXd spread = b.others.inverse * a.others.factor;
  spread = spread * spread.transpose();
  spread.diagonal().array() -= 1;
  return (b.others.inverse * (a.others.anchor - b.others.anchor))
             .squaredNorm() +
         spread.squaredNorm() / 2 + Square(a.log_marginal - b.log_marginal);
}

class Profile {
 public:
  Profile(const Section& section, const Landscape& landscape, Index coordinate,
          Work& work)
      : section_(section),
        climber_(landscape, section.region(), work),
        coordinate_(coordinate),
        work_(work) {}

  absl::Status Trace(const Shape& bulk) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::optional<ProfileNode> first,
        NodeAt(bulk.anchor[coordinate_], Without(bulk.anchor, coordinate_)));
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
  Shape Bulk() const {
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
    return Shape::Aligned(
        With(median.others.anchor, coordinate_, median.value),
        With(median.others.factor.rowwise().norm(), coordinate_,
             std::max(deviation, nodes_[1].value - nodes_[0].value)));
  }
  std::vector<ProfileNode>& nodes() { return nodes_; }

 private:
  absl::StatusOr<std::optional<ProfileNode>> NodeAt(double value,
                                                    const VectorXd& start) {
    LOCALMASS_ASSIGN_OR_RETURN(
        std::optional<Shape> shape,
        climber_.ConditionalShape(With(start, coordinate_, value),
                                  coordinate_));
    if (!shape || IsLostToRounding(*shape)) return std::nullopt;
    Points mode(1, section_.dimension());
    std::ranges::copy(With(shape->anchor, coordinate_, value),
                      mode.values.begin());
    LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                               section_.LogDensities(mode, work_));
    const double log_marginal = logs[0] + shape->log_determinant;
    if (!std::isfinite(log_marginal)) return std::nullopt;
    return ProfileNode{value, *std::move(shape), log_marginal};
  }

  // The next node, at the longest step that keeps it like the last one.
  absl::StatusOr<std::optional<ProfileNode>> NextNode(double& step) {
    const ProfileNode& last = nodes_.back();
    for (int i = 0; i < kMostHalvings && last.value + step != last.value;
         ++i, step /= 2) {
      LOCALMASS_ASSIGN_OR_RETURN(std::optional<ProfileNode> next,
                                 NodeAt(last.value + step, last.others.anchor));
      const double mismatch = next ? Mismatch(last, *next) : kInfinity;
      if (!(mismatch <= kLargestMismatch)) continue;
      if (mismatch < kLargestMismatch / 4) step *= 2;
      return next;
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

  // Steps that shrink to nothing may have met the end of the support, or the
  // end of what doubles resolve. What lies beyond is judged by the distance to
  // the former, or else to the profile's start.
  absl::Status NoteWhatIsBeyond(const ProfileNode& first, double step) {
    const ProfileNode& last = nodes_.back();
    Points point(1, section_.dimension());
    const double longest =
        std::max(std::abs(last.value - first.value), std::abs(step));
    double reach = std::abs(step);
    while (reach < longest) {
      std::ranges::copy(With(last.others.anchor, coordinate_,
                             last.value + std::copysign(2 * reach, step)),
                        point.values.begin());
      LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                                 section_.LogDensities(point, work_));
      if (logs[0] == kLogZero) break;
      reach *= 2;
    }
    const double log_beyond = last.log_marginal + std::log(reach);
    if (log_beyond <= log_beyond_) return absl::OkStatus();
    log_beyond_ = log_beyond;
    constexpr double kLogVolumeOfANeck = -10;
    ends_in_a_neck_ =
        last.others.log_determinant - first.others.log_determinant <
        kLogVolumeOfANeck;
    return absl::OkStatus();
  }

  const Section& section_;
  Climber climber_;
  Index coordinate_;
  Work& work_;
  std::vector<ProfileNode> nodes_;
  Scaled total_;
  double log_beyond_ = kLogZero;
  bool ends_in_a_neck_ = false;
};

// A joint mode may lie so deep in a neck that its shape is all rounding. The
// mass is then found from a point that is ordinary under the prior.
absl::StatusOr<std::optional<Shape>> FindBulkAnew(const Section& section,
                                                  const Landscape& landscape,
                                                  Work& work) {
  const Shape ordinary = Shape::Aligned(VectorOf(landscape.InnerPoint()),
                                        VectorOf(landscape.scales()));
  LOCALMASS_ASSIGN_OR_RETURN(const auto scales,
                             FindScales(section, landscape, ordinary, work));
  for (size_t i = 0; i < std::min(scales.size(), kMostProfiles); ++i) {
    Profile profile(section, landscape, scales[i].second, work);
    LOCALMASS_RETURN_IF_ERROR(profile.Trace(ordinary));
    if (profile.IsComplete()) return profile.Bulk();
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Funnels> FindFunnels(const Section& section, Shape& bulk,
                                    Work& work) {
  Funnels funnels;
  Landscape landscape(section);
  Points typical(2, section.dimension());
  for (Index j = 0; j < bulk.anchor.size(); ++j) {
    const double deviation = bulk.factor.row(j).stableNorm();
    typical.At(0, j) = bulk.anchor[j] - deviation;
    typical.At(1, j) = bulk.anchor[j] + deviation;
  }
  landscape.SoftenWalls(typical);
  if (IsLostToRounding(bulk)) {
    LOCALMASS_ASSIGN_OR_RETURN(const std::optional<Shape> anew,
                               FindBulkAnew(section, landscape, work));
    bulk = anew.value_or(bulk);
  }
  LOCALMASS_ASSIGN_OR_RETURN(const double height,
                             landscape.Height(SpanOf(bulk.anchor), work));
  if (height == kLogZero) return funnels;
  LOCALMASS_ASSIGN_OR_RETURN(const auto scales,
                             FindScales(section, landscape, bulk, work));
  // One profile cannot reach the corner where two scales are both small.
  bool is_in_doubt = scales.size() > 1 && scales[1].first > kStrongNarrowing;
  for (size_t i = 0; i < std::min(scales.size(), kMostProfiles); ++i) {
    const auto [narrowing, coordinate] = scales[i];
    Profile profile(section, landscape, coordinate, work);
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
