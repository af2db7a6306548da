#include "core/measure/structure.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/measure/low_rank_covariance.h"

namespace localmass::core {
namespace {

void AddNormalOrAtom(double mean, double scale, double log_weight,
                     LineMeasure& line) {
  if (scale > 0) {
    kNormalFamily.add({mean, scale}, log_weight, line);
  } else {
    line.AddAtom(log_weight, mean);
  }
}

void AddCoordinate(const Measure& measure, int64_t i, double log_weight,
                   LineMeasure& line) {
  if (log_weight == kLogZero) return;
  Visit(
      measure,
      [&](const FamilyNode& node) {
        node.family->add(node.ArgumentsAt(i), log_weight, line);
      },
      [&](const SpikeAndSlabNode& node) {
        const double spike = Broadcast(node.spike_weight)[i];
        line.AddAtom(log_weight + std::log(spike), 0);
        AddCoordinate(node.slab, node.slab.dimension() == 1 ? 0 : i,
                      log_weight + std::log1p(-spike), line);
      },
      [&](const AtomNode& node) {
        line.AddAtom(log_weight, Broadcast(node.location)[i]);
      },
      [&](const GaussianNode& node) {
        AddNormalOrAtom(Broadcast(node.mean)[i], node.ScaleOf(i), log_weight,
                        line);
      },
      [&](const LowRankNode& node) {
        AddNormalOrAtom(Broadcast(node.mean)[i], node.coordinate_scales[i],
                        log_weight, line);
      },
      [&](const RadialNode& node) {
        AddRadialLaw(node.profile, Broadcast(node.center)[0], log_weight, line);
      },
      [&](const MixtureNode& node) {
        for (size_t k = 0; k < node.components.size(); ++k) {
          AddCoordinate(node.components[k], i, log_weight + node.log_weights[k],
                        line);
        }
      },
      [&](const ProductNode& node) {
        const size_t k = node.FactorOf(i);
        AddCoordinate(node.factors[k], i - node.starts[k], log_weight, line);
      },
      [&](const OneOf<PooledNode, TabulatedNode> auto& node) {
        line.Add(log_weight, node.law);
      },
      [&](const IndependentNode& node) {
        line.Add(log_weight, node.laws[node.laws.size() == 1 ? 0 : i]);
      },
      [&](const PosteriorNode& node) {
        line.Add(log_weight, node.law->line());
      },
      [](const OneOf<DrawsNode, ModelNode, DerivedNode> auto&) {});
}

// The first part of the measure whose coordinates have no known law, or null.
const Measure* PartWithoutLaws(const Measure& measure) {
  const bool lacks_laws = Visit(
      measure,
      [](const OneOf<DrawsNode, ModelNode, DerivedNode> auto&) { return true; },
      [&](const OneOf<RadialNode, PosteriorNode> auto&) {
        return measure.dimension() > 1;
      },
      [](const OneOf<FamilyNode, SpikeAndSlabNode, AtomNode, GaussianNode,
                     LowRankNode, MixtureNode, ProductNode, PooledNode,
                     TabulatedNode, IndependentNode> auto&) { return false; });
  if (lacks_laws) return &measure;
  for (const Measure& part : PartsOf(measure)) {
    if (const Measure* found = PartWithoutLaws(part)) return found;
  }
  return nullptr;
}

bool SameValues(const Values& a, const Values& b) {
  const auto count =
      static_cast<int64_t>(std::max({a.size(), b.size(), size_t{1}}));
  for (int64_t i = 0; i < count; ++i) {
    if (Broadcast(a)[i] != Broadcast(b)[i]) return false;
  }
  return true;
}

}  // namespace

double GaussianNode::ScaleOf(int64_t coordinate) const {
  if (!independent_scales.empty()) return independent_scales[coordinate];
  long double variance = 0;  // Wide enough for the square of any double.
  for (size_t k = 0; k < scales.size(); ++k) {
    const long double term =
        scales[k] * basis[k * (basis.size() / scales.size()) + coordinate];
    variance += term * term;
  }
  return static_cast<double>(std::sqrt(variance));
}

const char* KindName(const Measure& measure) {
  return Visit(
      measure, [](const FamilyNode& node) { return node.family->name; },
      [](const SpikeAndSlabNode&) { return "spike_and_slab"; },
      [](const AtomNode&) { return "atom"; },
      [](const OneOf<GaussianNode, LowRankNode> auto&) { return "gaussian"; },
      [](const RadialNode&) { return "radial"; },
      [](const MixtureNode&) { return "mixture"; },
      [](const ProductNode&) { return "product"; },
      [](const PooledNode&) { return "pooled"; },
      [](const IndependentNode& node) {
        return node.IsTruncated() ? "truncated" : "independent";
      },
      [](const PosteriorNode&) { return "posterior"; },
      [](const ModelNode&) { return "log_density"; },
      [](const DerivedNode&) { return "derived"; },
      [](const TabulatedNode&) { return "a tabulated law"; },
      [](const DrawsNode&) { return "draws"; });
}

std::string Describe(const Measure& measure) {
  if (measure.dimension() == 1) return KindName(measure);
  return absl::StrCat(KindName(measure), " in ", measure.dimension(),
                      " dimensions");
}

bool IsCoordinatewise(const Measure& measure) {
  return Visit(
      measure,
      [](const OneOf<LowRankNode, DrawsNode, ModelNode, DerivedNode> auto&) {
        return false;
      },
      [](const GaussianNode& node) { return !node.independent_scales.empty(); },
      [](const OneOf<FamilyNode, SpikeAndSlabNode, AtomNode, PooledNode,
                     TabulatedNode, IndependentNode> auto&) { return true; },
      [&](const OneOf<RadialNode, MixtureNode, ProductNode,
                      PosteriorNode> auto&) {
        return measure.dimension() == 1;
      });
}

bool HasOneLaw(const Measure& measure) {
  if (measure.dimension() == 1) return true;
  return Visit(
      measure,
      [](const FamilyNode& node) {
        return std::ranges::all_of(node.parameters, [](const Values& list) {
          return list.size() == 1;
        });
      },
      [](const SpikeAndSlabNode& node) {
        return node.spike_weight.size() == 1 && HasOneLaw(node.slab);
      },
      [](const AtomNode& node) { return node.location.size() <= 1; },
      [](const IndependentNode& node) { return node.laws.size() == 1; },
      [](const OneOf<PooledNode, TabulatedNode> auto&) { return true; },
      [](const OneOf<GaussianNode, LowRankNode, RadialNode, MixtureNode,
                     ProductNode, DrawsNode, PosteriorNode, ModelNode,
                     DerivedNode> auto&) { return false; });
}

absl::Status CheckCoordinateLaws(absl::string_view name,
                                 const Measure& measure) {
  const Measure* part = PartWithoutLaws(measure);
  if (part == nullptr) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat(name, part == &measure ? " is " : " holds ", Describe(*part),
                   ", and no method gives the laws of its coordinates"));
}

absl::Span<const Measure> PartsOf(const Measure& measure) {
  using Parts = absl::Span<const Measure>;
  return Visit(
      measure, [](const MixtureNode& node) { return Parts(node.components); },
      [](const ProductNode& node) { return Parts(node.factors); },
      [](const SpikeAndSlabNode& node) { return Parts(&node.slab, 1); },
      [](const OneOf<PooledNode, IndependentNode> auto& node) {
        return Parts(&node.source, 1);
      },
      [](const OneOf<FamilyNode, AtomNode, GaussianNode, LowRankNode,
                     RadialNode, DrawsNode, PosteriorNode, ModelNode,
                     DerivedNode, TabulatedNode> auto&) { return Parts(); });
}

absl::Status NormalisePosteriors(const Measure& measure,
                                 const Context& context) {
  if (const auto* node = As<PosteriorNode>(measure))
    return node->law->Normalise(context);
  for (const Measure& part : PartsOf(measure)) {
    LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(part, context));
  }
  return absl::OkStatus();
}

absl::StatusOr<Measure> ForMarginals(const Measure& measure,
                                     const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(measure, context));
  if (const auto* derived = As<DerivedNode>(measure))
    return derived->quantities->DrawsUnder(derived->source, context);
  const auto* node = As<PosteriorNode>(measure);
  if (node == nullptr || measure.dimension() == 1) return measure;
  return node->law->ForMarginals(context);
}

LineMeasure CoordinateLaw(const Measure& measure, int64_t coordinate) {
  LineMeasure line;
  AddCoordinate(measure, coordinate, 0, line);
  return line;
}

bool AreIdentical(const Measure& a, const Measure& b) {
  if (a.dimension() != b.dimension() ||
      a.node().kind.index() != b.node().kind.index()) {
    return false;
  }
  return Visit(
      a,
      [&](const FamilyNode& node) {
        const auto& other = *As<FamilyNode>(b);
        return node.family == other.family &&
               std::ranges::equal(node.parameters, other.parameters,
                                  SameValues);
      },
      [&](const SpikeAndSlabNode& node) {
        const auto& other = *As<SpikeAndSlabNode>(b);
        return SameValues(node.spike_weight, other.spike_weight) &&
               AreIdentical(node.slab, other.slab);
      },
      [&](const AtomNode& node) {
        return SameValues(node.location, As<AtomNode>(b)->location);
      },
      [&](const GaussianNode& node) {
        const auto& other = *As<GaussianNode>(b);
        return SameValues(node.mean, other.mean) &&
               node.scales == other.scales && node.basis == other.basis &&
               node.independent_scales == other.independent_scales;
      },
      [&](const LowRankNode& node) {
        const auto& other = *As<LowRankNode>(b);
        return SameValues(node.mean, other.mean) &&
               node.covariance->entries == other.covariance->entries;
      },
      [&](const RadialNode& node) {
        const auto& other = *As<RadialNode>(b);
        return SameValues(node.center, other.center) &&
               node.profile == other.profile;
      },
      [&](const MixtureNode& node) {
        const auto& other = *As<MixtureNode>(b);
        return node.log_weights == other.log_weights &&
               std::ranges::equal(node.components, other.components,
                                  AreIdentical);
      },
      [&](const ProductNode& node) {
        return std::ranges::equal(node.factors, As<ProductNode>(b)->factors,
                                  AreIdentical);
      },
      [&](const PooledNode& node) {
        return AreIdentical(node.source, As<PooledNode>(b)->source);
      },
      [&](const IndependentNode& node) {
        const auto& other = *As<IndependentNode>(b);
        return node.IsTruncated() == other.IsTruncated() &&
               SameValues(node.lower, other.lower) &&
               SameValues(node.upper, other.upper) &&
               AreIdentical(node.source, other.source);
      },
      [&](const PosteriorNode& node) {
        return node.law == As<PosteriorNode>(b)->law;
      },
      // Equal samples need not come from equal measures.
      [](const OneOf<DrawsNode, ModelNode, DerivedNode, TabulatedNode> auto&) {
        return false;
      });
}

std::optional<Warning> SharedComponentWarning(const Measure& measure) {
  const auto* mixture = As<MixtureNode>(measure);
  if (mixture == nullptr || !mixture->stretched || measure.dimension() == 1)
    return std::nullopt;
  return Warning{
      "SHARED_COMPONENT",
      absl::StrCat("The mixture picks one component for all ",
                   measure.dimension(),
                   " coordinates at once. To let each coordinate pick its own, "
                   "write independent(...) around the mixture.")};
}

}  // namespace localmass::core
