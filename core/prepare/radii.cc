#include "core/prepare/radii.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"
#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

constexpr int kMostAutomaticRadii = 1'000'000;

// The lengths over which a measure's mass grows, seen from a center.
struct Extent {
  // As for a mixture.
  void Join(const Extent& other) {
    finest = std::min(finest, other.finest);
    reach = std::max(reach, other.reach);
  }
  // As for independent coordinates, `count` of them alike.
  void Append(const Extent& other, double count, Norm norm) {
    finest = std::min(finest, other.finest);
    reach = norm == Norm::kMaximum
                ? std::max(reach, other.reach)
                : std::hypot(reach, std::sqrt(count) * other.reach);
  }

  double finest = kInfinity;
  double reach = 0;
};

Extent ExtentOnLine(const LineMeasure& line, double center) {
  Extent extent;
  for (const LineMeasure::PointMass& atom : line.atoms()) {
    extent.Join({.reach = std::abs(atom.location - center)});
  }
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  for (const Landmark& landmark : landmarks) {
    extent.Join(
        {.finest = landmark.width,
         .reach = std::abs(landmark.place.high - center) + landmark.width});
  }
  return extent;
}

absl::StatusOr<Extent> ExtentOf(const Measure& measure, Broadcast center,
                                Norm norm, Work& work) {
  const int64_t dimension = measure.dimension();
  Extent extent;
  if (IsCoordinatewise(measure)) {
    const bool alike = HasOneLaw(measure) && center.IsConstant();
    for (int64_t i = 0; i < (alike ? 1 : dimension); ++i) {
      LOCALMASS_RETURN_IF_ERROR(work.Spend(4));
      extent.Append(ExtentOnLine(CoordinateLaw(measure, i), center[i]),
                    alike ? static_cast<double>(dimension) : 1, norm);
    }
  } else if (const auto* gaussian = As<GaussianNode>(measure)) {
    for (const double scale : gaussian->scales) {
      extent.Append({.finest = scale, .reach = scale}, 1, norm);
    }
    extent.reach +=
        DistanceBetween(Broadcast(gaussian->mean), center, dimension).value;
  } else if (const auto* radial = As<RadialNode>(measure)) {
    extent.finest = radial->profile.max_radius;
    extent.reach =
        extent.finest +
        DistanceBetween(Broadcast(radial->center), center, dimension).value;
  } else if (const auto* posterior = As<PosteriorNode>(measure)) {
    const Update& update = *posterior->update;
    if (update.modes.empty()) {
      return ExtentOf(update.closed_form.value_or(update.prior), center, norm,
                      work);
    }
    for (const auto& [point, narrowest, widest] : update.modes) {
      extent.Join(
          {.finest = narrowest,
           .reach = DistanceBetween(Broadcast(point), center, dimension).value +
                    widest * std::sqrt(dimension) / 2});
    }
  } else if (const auto* mixture = As<MixtureNode>(measure)) {
    for (const Measure& component : mixture->components) {
      LOCALMASS_ASSIGN_OR_RETURN(const Extent part,
                                 ExtentOf(component, center, norm, work));
      extent.Join(part);
    }
  } else {
    int64_t first = 0;
    for (const Measure& factor : As<ProductNode>(measure)->factors) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const Extent part,
          ExtentOf(factor, center.Slice(first, factor.dimension()), norm,
                   work));
      extent.Append(part, 1, norm);
      first += factor.dimension();
    }
  }
  return extent;
}

std::vector<double> GeometricRadii(Extent extent, int count) {
  if (extent.reach == 0) extent.reach = 1;  // An atom at the center.
  const double finest = std::min(extent.finest, extent.reach);
  if (count == 1) return {finest};
  const double first = std::log(std::max(finest / 1000, kSmallestScale));
  const double last = std::log(std::clamp(3 * extent.reach, 1e-299, 1e299));
  std::vector<double> radii(count);
  for (int i = 0; i < count; ++i) {
    radii[i] = std::exp(std::lerp(first, last, i / (count - 1.0)));
  }
  return radii;
}

}  // namespace

absl::StatusOr<std::vector<double>> RadiiOf(
    const Balls& balls, absl::Span<const Measure* const> measures, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(
      CheckPoint("balls.center", balls.center, measures[0]->dimension()));
  if (balls.automatic_radii == 0) {
    if (balls.radii.empty()) {
      return absl::InvalidArgumentError(
          "balls.radii is empty; it must have a radius, unless "
          "balls.automatic_radii is set");
    }
    LOCALMASS_RETURN_IF_ERROR(
        CheckValues("balls.radii", balls.radii, Rule::kRadius));
    return balls.radii;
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
  Extent extent;
  for (const Measure* measure : measures) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const Extent part,
        ExtentOf(*measure, Broadcast(balls.center), balls.norm, work));
    extent.Join(part);
  }
  return GeometricRadii(extent, balls.automatic_radii);
}

}  // namespace localmass::core
