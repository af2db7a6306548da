#include "core/mass/radii.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/low_rank_covariance.h"
#include "core/measure/structure.h"
#include "core/posterior/posterior_law.h"
#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

constexpr int kMostAutomaticRadii = 1'000'000;
// A component that is lighter than the whole by more than this sets no length.
constexpr double kLogSlightShare = 10;

// The lengths over which a measure's mass grows, seen from a center.
struct LengthScales {
  // As for a mixture.
  void Join(const LengthScales& other) {
    finest = std::min(finest, other.finest);
    reach = std::max(reach, other.reach);
  }
  // As for independent coordinates, `count` of them alike.
  void Append(const LengthScales& other, double count, Norm norm) {
    finest = std::min(finest, other.finest);
    reach = norm == Norm::kMaximum
                ? std::max(reach, other.reach)
                : std::hypot(reach, std::sqrt(count) * other.reach);
  }

  double finest = kInfinity;
  double reach = 0;
};

LengthScales LengthScalesOnLine(const LineMeasure& line, double center) {
  LengthScales lengths;
  for (const LineMeasure::PointMass& atom : line.atoms()) {
    lengths.Join({.reach = std::abs(atom.location - center)});
  }
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  for (const Landmark& landmark : landmarks) {
    lengths.Join(
        {.finest = landmark.width,
         .reach = std::abs(landmark.place.high - center) + landmark.width});
  }
  return lengths;
}

absl::StatusOr<LengthScales> LengthScalesOf(const Measure& measure,
                                            Broadcast center, Norm norm,
                                            Work& work) {
  const int64_t dimension = measure.dimension();
  LengthScales lengths;
  const auto distance_to = [&](const Values& point) {
    return DistanceBetween(Broadcast(point), center, dimension).value;
  };
  const auto by_coordinates = [&]() -> absl::Status {
    const bool alike = HasOneLaw(measure) && center.IsConstant();
    for (int64_t i = 0; i < (alike ? 1 : dimension); ++i) {
      LOCALMASS_RETURN_IF_ERROR(work.Spend(4));
      lengths.Append(LengthScalesOnLine(CoordinateLaw(measure, i), center[i]),
                     alike ? static_cast<double>(dimension) : 1, norm);
    }
    return absl::OkStatus();
  };
  const auto by_kind = [&] {
    return Visit(
        measure,
        [&](const GaussianNode& node) {
          for (const double scale : node.scales)
            lengths.Append({.finest = scale, .reach = scale}, 1, norm);
          lengths.reach += distance_to(node.mean);
          return absl::OkStatus();
        },
        [&](const LowRankNode& node) {
          lengths = {.finest = node.covariance->finest_scale,
                     .reach = distance_to(node.mean) +
                              (norm == Norm::kMaximum
                                   ? std::ranges::max(node.coordinate_scales)
                                   : std::sqrt(node.covariance->trace))};
          return absl::OkStatus();
        },
        [&](const RadialNode& node) {
          const double radius = node.profile.max_radius;
          lengths = {.finest = radius,
                     .reach = radius + distance_to(node.center)};
          return absl::OkStatus();
        },
        [&](const PosteriorNode&) -> absl::Status {
          const PosteriorLaw& posterior = *AsPosterior(measure);
          const PosteriorForm& form = posterior.form();
          for (const FittedSampler& sampler : form.samplers) {
            if (sampler.log_mass < form.log_normaliser.value - kLogSlightShare)
              continue;
            for (const auto& [point, narrowest, widest] : sampler.modes) {
              lengths.Join({.finest = narrowest,
                            .reach = distance_to(point) +
                                     widest * std::sqrt(dimension) / 2});
            }
          }
          if (lengths.reach > 0) return absl::OkStatus();
          LOCALMASS_ASSIGN_OR_RETURN(
              lengths, LengthScalesOf(form.closed_form.value_or(
                                          posterior.definition().prior),
                                      center, norm, work));
          return absl::OkStatus();
        },
        [&](const MixtureNode& node) -> absl::Status {
          for (const Measure& component : node.components) {
            LOCALMASS_ASSIGN_OR_RETURN(
                const LengthScales part,
                LengthScalesOf(component, center, norm, work));
            lengths.Join(part);
          }
          return absl::OkStatus();
        },
        [&](const ProductNode& node) -> absl::Status {
          for (size_t i = 0; i < node.factors.size(); ++i) {
            const Measure& factor = node.factors[i];
            LOCALMASS_ASSIGN_OR_RETURN(
                const LengthScales part,
                LengthScalesOf(factor,
                               center.Slice(node.starts[i], factor.dimension()),
                               norm, work));
            lengths.Append(part, 1, norm);
          }
          return absl::OkStatus();
        },
        [&](const OneOf<FamilyNode, SpikeAndSlabNode, AtomNode, PooledNode,
                        DrawsNode, ModelNode, DerivedNode, TabulatedNode,
                        IndependentNode> auto&) { return by_coordinates(); });
  };
  LOCALMASS_RETURN_IF_ERROR(IsCoordinatewise(measure) ? by_coordinates()
                                                      : by_kind());
  return lengths;
}

std::vector<double> GeometricRadii(LengthScales lengths, int count) {
  if (lengths.reach == 0) lengths.reach = 1;  // An atom at the center.
  const double finest = std::min(lengths.finest, lengths.reach);
  if (count == 1) return {finest};
  const double first = std::log(std::max(finest / 1000, kSmallestScale));
  const double last = std::log(std::clamp(3 * lengths.reach, 1e-299, 1e299));
  std::vector<double> radii(count);
  for (int i = 0; i < count; ++i) {
    radii[i] = std::exp(std::lerp(first, last, i / (count - 1.0)));
  }
  return radii;
}

}  // namespace

absl::Status CheckBalls(const Balls& balls, int64_t dimension) {
  LOCALMASS_RETURN_IF_ERROR(
      CheckPoint("balls.center", balls.center, dimension));
  if (balls.automatic_radii == 0) {
    if (balls.radii.empty()) {
      return FieldError("balls.radii",
                        " is empty; it must have a radius, unless "
                        "balls.automatic_radii is set");
    }
    return CheckValues("balls.radii", balls.radii, Rule::kRadius);
  }
  if (!balls.radii.empty()) {
    return BadValue("balls.automatic_radii", balls.automatic_radii,
                    "be 0 where balls.radii is given");
  }
  if (balls.automatic_radii < 0 ||
      balls.automatic_radii > kMostAutomaticRadii) {
    return BadValue("balls.automatic_radii", balls.automatic_radii,
                    absl::StrCat("lie between 1 and ", kMostAutomaticRadii));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> RadiiOf(
    const Balls& balls, absl::Span<const Measure* const> measures, Work& work) {
  if (balls.automatic_radii == 0) return balls.radii;
  LengthScales lengths;
  for (const Measure* measure : measures) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const LengthScales part,
        LengthScalesOf(*measure, Broadcast(balls.center), balls.norm, work));
    lengths.Join(part);
  }
  return GeometricRadii(lengths, balls.automatic_radii);
}

}  // namespace localmass::core
