// The factories of measures that give each coordinate a law on the line. They
// stand in this layer because a truncation needs the mass between its ends.

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/family/truncated_law.h"
#include "core/mass/line_mass.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"
#include "core/prepare/independent_coordinates.h"

namespace localmass::core {
namespace {

// Densities are rounded before the kept mass divides them, so a smaller mass
// would leave them fewer than six digits. A normal's is 44,000 deviations out.
constexpr double kLeastLogMassKept = -1e9;

absl::Status CheckEndsOfTruncation(absl::string_view name, const Values& ends,
                                   int64_t dimension) {
  if (ends.size() > 1 && std::ssize(ends) != dimension) {
    return FieldError(name, " has ", ends.size(),
                      " values; it must have one, or one for each of the ",
                      dimension, " coordinates");
  }
  for (size_t i = 0; i < ends.size(); ++i) {
    if (std::isinf(ends[i]) || std::abs(ends[i]) <= kLargestInput) continue;
    return BadValue(ElementName(name, i), ends[i],
                    "lie within +-1e300, the limit, or be infinite");
  }
  return absl::OkStatus();
}

// The hull, without rounding an edge that lies between two doubles.
std::pair<Place, Place> EdgesOf(const LineMeasure& line) {
  const auto [low, high] = line.Hull();
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  const auto [first, last] =
      std::ranges::minmax(landmarks, {}, &Landmark::place);
  return {std::isinf(low) ? Place{low} : first.place,
          std::isinf(high) ? Place{high} : last.place};
}

// One part of a law between the ends. Its weight is the mass that it keeps.
absl::StatusOr<LineMeasure::Part> TruncatePart(const LineMeasure::Part& part,
                                               double lower, double upper,
                                               Work& work) {
  LineMeasure alone;
  alone.AddPart({0, part.law});
  const auto [first, last] = EdgesOf(alone);
  const Place from = std::max(Place{lower}, first);
  const Place to = std::min(Place{upper}, last);
  if (from == first && to == last) return part;
  if (!(from < to)) return LineMeasure::Part{kLogZero};
  LOCALMASS_ASSIGN_OR_RETURN(const LogMass kept,
                             MassOfDensities(alone, from, to, work));
  if (kept.value == kLogZero) return LineMeasure::Part{kLogZero};
  return LineMeasure::Part{
      part.log_weight + kept.value,
      std::make_shared<TruncatedLaw>(part.law, from, to, kept.AsLog())};
}

// `coordinate` is for an error to name, where the coordinates' laws differ.
absl::StatusOr<LineMeasure> TruncateLine(const LineMeasure& whole, double lower,
                                         double upper,
                                         std::optional<int64_t> coordinate,
                                         Work& work) {
  LineMeasure kept;
  Scaled total;
  for (const auto& [location, log_mass] : whole.atoms()) {
    if (location < lower || location > upper) continue;
    kept.AddAtom(log_mass, location);
    total += Scaled::FromLog(log_mass);
  }
  for (const LineMeasure::Part& part : whole.parts()) {
    LOCALMASS_ASSIGN_OR_RETURN(LineMeasure::Part piece,
                               TruncatePart(part, lower, upper, work));
    if (piece.log_weight == kLogZero) continue;
    total += Scaled::FromLog(piece.log_weight);
    kept.AddPart(std::move(piece));
  }
  if (!(total.Log() >= kLeastLogMassKept)) {
    const bool is_empty = total.Log() == kLogZero;
    return FieldError(
        "measure", is_empty ? " has no mass" : " has too little mass",
        " between ", ExactText(lower), " and ", ExactText(upper),
        coordinate ? absl::StrCat(" in coordinate ", *coordinate) : "",
        is_empty ? "; it must have some"
                 : "; it must have at least exp(-1e9), the limit");
  }
  LineMeasure conditioned;
  conditioned.Add(-total.Log(), kept);
  return conditioned;
}

absl::Status CheckIsKnown(absl::string_view name, const Measure& measure) {
  if (!As<DrawsNode>(measure) && !As<ModelNode>(measure) &&
      !As<DerivedNode>(measure)) {
    return absl::OkStatus();
  }
  return WithField(
      name, absl::UnimplementedError(absl::StrCat(
                name, " is given as ", KindName(measure),
                "; it must be a known law, such as a family or a mixture")));
}

}  // namespace

absl::StatusOr<Measure> Truncated(const Measure& measure, Values lower,
                                  Values upper, const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_RETURN_IF_ERROR(CheckIsKnown("measure", measure));
  LOCALMASS_ASSIGN_OR_RETURN(const int depth,
                             DepthAbove("measure", {&measure, 1}));
  const std::optional<IndependentCoordinates> coordinates =
      IndependentCoordinates::Of(measure);
  if (!coordinates) {
    return FieldError(
        "measure", " is a ", Describe(measure),
        ", whose coordinates depend on one another; it must have independent "
        "ones. To restrict it, use a posterior with constraints");
  }
  if (lower.empty()) lower = {-kInfinity};
  if (upper.empty()) upper = {kInfinity};
  const int64_t ends = std::max(std::ssize(lower), std::ssize(upper));
  const bool on_line = measure.dimension() == 1;
  const int64_t dimension = on_line ? ends : measure.dimension();
  LOCALMASS_RETURN_IF_ERROR(CheckEndsOfTruncation("lower", lower, dimension));
  LOCALMASS_RETURN_IF_ERROR(CheckEndsOfTruncation("upper", upper, dimension));
  const Broadcast from(lower);
  const Broadcast to(upper);
  for (int64_t i = 0; i < ends; ++i)
    LOCALMASS_RETURN_IF_ERROR(
        CheckEnds({from[i], to[i]}, to.IsConstant() ? 0 : i));

  LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(measure, context));
  Work work(context);
  const int64_t count = ends == 1 && coordinates->HaveOneLaw() ? 1 : dimension;
  LOCALMASS_RETURN_IF_ERROR(
      work.Foresee(kCostOfLineMass * static_cast<double>(count)));
  std::vector<LineMeasure> laws(count);
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(count, kCostOfLineMass, [&](int64_t i) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(
            laws[i],
            TruncateLine(coordinates->LawAt(on_line ? 0 : i), from[i], to[i],
                         count > 1 ? std::optional(i) : std::nullopt, work));
        return absl::OkStatus();
      }));
  return MakeMeasure(
      {.dimension = dimension,
       .depth = depth,
       .kind = IndependentNode{measure, std::move(lower), std::move(upper),
                               std::move(laws)}});
}

absl::StatusOr<Measure> Independent(const Measure& law,
                                    const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_RETURN_IF_ERROR(CheckIsKnown("independent", law));
  if (law.dimension() != 1) {
    return FieldError("independent", " holds a ", Describe(law),
                      "; it must hold a law on the line. Put the dimension on "
                      "the measure around it");
  }
  // These stretch to independent coordinates already, and keep their methods.
  if (As<FamilyNode>(law) || As<AtomNode>(law) || As<SpikeAndSlabNode>(law) ||
      As<IndependentNode>(law)) {
    return law;
  }
  LOCALMASS_ASSIGN_OR_RETURN(const int depth,
                             DepthAbove("independent", {&law, 1}));
  LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(law, context));
  return MakeMeasure({.dimension = 1,
                      .depth = depth,
                      .kind = IndependentNode{
                          .source = law, .laws = {CoordinateLaw(law, 0)}}});
}

}  // namespace localmass::core
