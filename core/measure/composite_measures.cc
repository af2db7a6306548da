// The factories of measures that are made of other measures.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"

namespace localmass::core {
namespace {

// Operations recurse over the tree, and count coordinates in doubles.
constexpr int kMaxDepth = 256;
constexpr int64_t kMaxDimension = int64_t{1} << 48;

absl::StatusOr<std::vector<double>> LogProbabilities(
    std::vector<double> weights) {
  for (size_t i = 0; i < weights.size(); ++i) {
    if (!(weights[i] > 0 && std::isfinite(weights[i]))) {
      return BadValue(ElementName("weights", i), weights[i],
                      "be positive and finite");
    }
  }
  // The others are summed apart from the largest, whose log probability may be
  // very near 0.
  const auto largest = std::ranges::max_element(weights);
  const double top = *largest;
  long double others = 0;
  for (const double& weight : weights) {
    if (&weight != &*largest) others += weight / top;
  }
  const double log_total = std::log1p(static_cast<double>(others));
  for (double& weight : weights) {
    const double share = weight / top;
    weight =
        (share > 1e-300 ? std::log(share) : std::log(weight) - std::log(top)) -
        log_total;
  }
  return weights;
}

// Equal components give the same law either way, and a radial law is stretched
// to get a joint one.
bool MayBeMeantForEachCoordinate(absl::Span<const Measure> components) {
  const auto is_radial = [](const Measure& component) {
    return As<RadialNode>(component) != nullptr;
  };
  const auto differs = [&](const Measure& component) {
    return !AreIdentical(component, components[0]);
  };
  return std::ranges::none_of(components, is_radial) &&
         std::ranges::any_of(components.subspan(1), differs);
}

}  // namespace

absl::StatusOr<int> DepthAbove(absl::string_view name,
                               absl::Span<const Measure> parts) {
  if (parts.empty()) {
    return FieldError(name, " is empty; it must have at least one measure");
  }
  int depth = 0;
  for (const Measure& part : parts) {
    if (As<DrawsNode>(part) || As<ModelNode>(part) || As<DerivedNode>(part)) {
      return WithField(name,
                       absl::UnimplementedError(absl::StrCat(
                           name, " holds ", KindName(part),
                           ", which cannot be combined with other measures")));
    }
    depth = std::max(depth, part.node().depth);
  }
  if (depth >= kMaxDepth) {
    return FieldError(name, " is nested to a depth past the limit of ",
                      kMaxDepth);
  }
  return depth + 1;
}

absl::StatusOr<Measure> SpikeAndSlab(Values spike_weight, Measure slab) {
  if (spike_weight.empty()) {
    return FieldError("spike_weight",
                      " is empty; it must have at least one value");
  }
  LOCALMASS_RETURN_IF_ERROR(
      CheckValues("spike_weight", spike_weight, Rule::kProbability));
  if (!IsCoordinatewise(slab)) {
    return FieldError("slab", " is a ", Describe(slab),
                      "; it must be coordinatewise, or on the line");
  }
  const auto weights = static_cast<int64_t>(spike_weight.size());
  if (weights > 1 && slab.dimension() > 1 && weights != slab.dimension()) {
    return FieldError("spike_weight", " has ", weights,
                      " values; it must have one, or as many as the slab's "
                      "dimension, which is ",
                      slab.dimension());
  }
  LOCALMASS_ASSIGN_OR_RETURN(const int depth, DepthAbove("slab", {&slab, 1}));
  return MakeMeasure(
      {.dimension = std::max(weights, slab.dimension()),
       .depth = depth,
       .kind = SpikeAndSlabNode{std::move(spike_weight), std::move(slab)}});
}

absl::StatusOr<Measure> Mixture(std::vector<double> weights,
                                std::vector<Measure> components) {
  LOCALMASS_ASSIGN_OR_RETURN(const int depth,
                             DepthAbove("components", components));
  if (weights.empty()) weights.assign(components.size(), 1);
  if (weights.size() != components.size()) {
    return FieldError("weights", " has ", weights.size(),
                      " values; it must have none, or one for each of the ",
                      components.size(), " components");
  }
  const int64_t dimension = components[0].dimension();
  for (size_t i = 1; i < components.size(); ++i) {
    if (components[i].dimension() == dimension) continue;
    return FieldError(ElementName("components", i), " has dimension ",
                      components[i].dimension(),
                      "; it must have that of the first component, which is ",
                      dimension);
  }
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<double> log_weights,
                             LogProbabilities(std::move(weights)));
  return MakeMeasure(
      {.dimension = dimension,
       .depth = depth,
       .kind = MixtureNode{std::move(log_weights), std::move(components)}});
}

absl::StatusOr<Measure> Product(std::vector<Measure> factors) {
  LOCALMASS_ASSIGN_OR_RETURN(const int depth, DepthAbove("factors", factors));
  if (factors.size() == 1) return factors[0];
  int64_t dimension = 0;
  std::vector<int64_t> starts;
  for (const Measure& factor : factors) {
    starts.push_back(dimension);
    dimension += factor.dimension();
    if (dimension > kMaxDimension) {
      return FieldError("factors",
                        " have more coordinates than the limit of 2^48");
    }
  }
  return MakeMeasure(
      {.dimension = dimension,
       .depth = depth,
       .kind = ProductNode{std::move(factors), std::move(starts)}});
}

absl::StatusOr<Measure> WithDimension(const Measure& measure,
                                      int64_t dimension) {
  if (dimension == measure.dimension()) return measure;
  if (dimension < 1 || dimension > kMaxDimension) {
    return FieldError("dimension", " is ", dimension,
                      "; it must lie between 1 and 2^48");
  }
  const bool can_stretch = Visit(
      measure,
      [](const OneOf<GaussianNode, LowRankNode, DrawsNode, PosteriorNode,
                     ModelNode, DerivedNode> auto&) { return false; },
      [](const OneOf<FamilyNode, SpikeAndSlabNode, AtomNode, RadialNode,
                     MixtureNode, ProductNode, PooledNode, TabulatedNode,
                     IndependentNode> auto&) { return true; });
  if (measure.dimension() != 1 || !can_stretch) {
    return FieldError("dimension", " is ", dimension,
                      "; it must be that of the parameters, which is ",
                      measure.dimension());
  }
  MeasureNode stretched = measure.node();
  stretched.dimension = dimension;
  if (auto* mixture = std::get_if<MixtureNode>(&stretched.kind)) {
    mixture->stretched = MayBeMeantForEachCoordinate(mixture->components);
    for (Measure& component : mixture->components) {
      LOCALMASS_ASSIGN_OR_RETURN(component,
                                 WithDimension(component, dimension));
    }
  }
  return MakeMeasure(std::move(stretched));
}

}  // namespace localmass::core
