#include "core/index/scale_rules.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/density/component_scale.h"
#include "core/density/near_point.h"
#include "core/exec/status_macros.h"
#include "core/measure/low_rank_covariance.h"
#include "core/measure/structure.h"
#include "core/posterior/components.h"
#include "core/posterior/posterior_law.h"
#include "core/prepare/gaussian_spectrum.h"
#include "core/prepare/low_rank_view.h"
#include "core/prepare/radial_scale.h"

namespace localmass::core {
namespace {

// A measure may have millions of parts; its derivation is for people.
constexpr size_t kMostSteps = 40;
constexpr size_t kMostKindsOfCoordinate = 6;

bool IsRegular(const LocalScale& scale) {
  return scale.kind == LocalScale::kPowerLog && scale.exponent == 1 &&
         scale.log_exponent == 0;
}

std::string Reason(const LocalScale& scale) {
  if (scale.undecided) return "holds a posterior that no theorem covers here";
  if (scale.IsAtom()) return "has an atom at the point";
  if (scale.kind == LocalScale::kHole) return "has no support at the point";
  if (IsRegular(scale)) return "has a finite, positive density at the point";
  return CompareScales(scale, LocalScale::Power(1, 0)) > 0
             ? "has a density with a pole at the point"
             : "has a density that falls to 0 at the point";
}

class Deriver {
 public:
  Deriver(std::vector<std::string>* steps, Work& work)
      : steps_(steps), work_(work) {}

  absl::StatusOr<LocalScale> Derive(const Measure& measure, Broadcast center,
                                    const std::string& path) {
    const int64_t dimension = measure.dimension();
    LOCALMASS_RETURN_IF_ERROR(work_.Spend(
        center.IsConstant() ? 4 : 4 + static_cast<double>(dimension) / 8));
    using Result = absl::StatusOr<LocalScale>;
    return Visit(
        measure,
        [&](const MixtureNode& node) { return OfMixture(node, center, path); },
        [&](const ProductNode& node) { return OfProduct(node, center, path); },
        [&](const GaussianNode& node) -> Result {
          return OfGaussian(
              node.rank(),
              node.rank() == dimension || SpectrumOf(measure, center).gap == 0,
              path);
        },
        [&](const LowRankNode& node) -> Result {
          const int64_t rank = node.covariance->rank();
          return OfGaussian(
              rank, rank == dimension || ViewOf(node, center).gap.value == 0,
              path);
        },
        [&](const RadialNode& node) -> Result {
          if (dimension == 1) return OfCoordinates(measure, center, path);
          const auto [scale, reason] =
              RadialScaleAt(node, dimension, center, work_);
          return Step(scale, path, reason);
        },
        [&](const PosteriorNode&) {
          return OfPosterior(measure, center, path);
        },
        [&](const OneOf<FamilyNode, SpikeAndSlabNode, AtomNode, PooledNode,
                        DrawsNode, ModelNode, DerivedNode, TabulatedNode,
                        IndependentNode> auto&) {
          return OfCoordinates(measure, center, path);
        });
  }

 private:
  // Past the limit, only the whole measure's steps are told.
  bool Tells(const std::string& path) {
    if (steps_ == nullptr) return false;
    if (steps_->size() == kMostSteps) {
      steps_->emplace_back("The other parts follow the same rules.");
    }
    return steps_->size() < kMostSteps || path.empty();
  }

  template <typename... Words>
  LocalScale Step(const LocalScale& scale, const std::string& path,
                  const Words&... rule) {
    if (Tells(path)) {
      steps_->push_back(absl::StrCat(path, path.empty() ? "" : ": ", rule...,
                                     ": ", DescribeScale(scale), "."));
    }
    return scale;
  }

  static std::string PathOf(const std::string& path, const char* part,
                            size_t i) {
    return absl::StrCat(path, path.empty() ? "" : ".", part, "[", i, "]");
  }

  absl::StatusOr<LocalScale> OfMixture(const MixtureNode& node,
                                       Broadcast center,
                                       const std::string& path) {
    LocalScale sum;
    for (size_t i = 0; i < node.components.size(); ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const LocalScale part,
          Derive(node.components[i], center, PathOf(path, "components", i)));
      sum = AddScales(sum, part.Weighted(node.log_weights[i]));
    }
    return Step(sum, path,
                "A mixture takes its thickest component's scale, however small "
                "its weight");
  }

  absl::StatusOr<LocalScale> OfProduct(const ProductNode& node,
                                       Broadcast center,
                                       const std::string& path) {
    ScaleProduct product;
    int64_t first = 0;
    for (size_t i = 0; i < node.factors.size(); ++i) {
      const int64_t dimension = node.factors[i].dimension();
      LOCALMASS_ASSIGN_OR_RETURN(
          const LocalScale part,
          Derive(node.factors[i], center.Slice(first, dimension),
                 PathOf(path, "factors", i)));
      product.Multiply(part);
      first += dimension;
    }
    return Step(product.scale(), path, "A product adds its factors' exponents");
  }

  absl::StatusOr<LocalScale> OfPosterior(const Measure& measure,
                                         Broadcast center,
                                         const std::string& path) {
    const auto& [prior, likelihood] = AsPosterior(measure)->definition();
    const PosteriorForm& form = AsPosterior(measure)->form();
    const std::string prefix = path.empty() ? "" : path + ".";
    LOCALMASS_RETURN_IF_ERROR(Derive(prior, center, prefix + "prior").status());
    LOCALMASS_RETURN_IF_ERROR(work_.Spend(likelihood->CostOfDerivatives()));
    Values point(measure.dimension());
    for (int64_t j = 0; j < std::ssize(point); ++j) point[j] = center[j];
    const NearPoint near = NearPoint::Of(*likelihood, point);
    for (const std::string& words : near.words) {
      if (Tells(prefix + "factors")) steps_->push_back(words);
    }
    if (near.on_wall_by_rounding) {
      work_.Warn("MASS_ON_BOUNDARY",
                 "The point is within rounding error of a constraint's wall, "
                 "and is taken to be on it.");
    }
    LocalScale scale;
    if (form.line) {
      scale = form.line->ScalesAt(point[0]).Total();
    } else if (form.closed_form) {
      LOCALMASS_ASSIGN_OR_RETURN(
          scale, DeriveScale(*form.closed_form, center, nullptr, work_));
    } else {
      LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Component> components,
                                 ComponentsOf(measure, work_));
      for (const Component& component : components) {
        LOCALMASS_ASSIGN_OR_RETURN(const ComponentScale own,
                                   ScaleOfComponent(component, center, work_));
        scale = AddScales(scale, own.scale);
      }
    }
    return Step(scale, path,
                "The posterior is the prior times these factors, over a finite "
                "normaliser");
  }

  LocalScale OfGaussian(int64_t rank, bool on_support,
                        const std::string& path) {
    return Step(on_support ? LocalScale::Power(static_cast<double>(rank), 0)
                           : LocalScale(),
                path, "The point is ", on_support ? "on" : "off",
                " the support of a Gaussian of rank ", rank);
  }

  absl::StatusOr<LocalScale> OfCoordinates(const Measure& measure,
                                           Broadcast center,
                                           const std::string& path) {
    struct Tally {
      LocalScale scale;
      int64_t first = 0;
      int64_t count = 0;
    };
    const int64_t dimension = measure.dimension();
    const int64_t alike =
        HasOneLaw(measure) && center.IsConstant() ? dimension : 1;
    LOCALMASS_RETURN_IF_ERROR(
        work_.Foresee(alike > 1 ? 0 : 4 * static_cast<double>(dimension)));
    ScaleProduct product;
    std::vector<Tally> tallies;
    for (int64_t i = 0; i < dimension; i += alike) {
      const LineMeasure line = CoordinateLaw(measure, i);
      LOCALMASS_RETURN_IF_ERROR(
          work_.Spend(4 * static_cast<double>(1 + line.parts().size())));
      const LocalScale scale = line.ScalesAt(center[i]).Total();
      product.Multiply(scale, static_cast<double>(alike));
      const auto tally = std::ranges::find_if(tallies, [&](const Tally& seen) {
        return CompareScales(seen.scale, scale) == 0;
      });
      if (tally != tallies.end()) {
        tally->count += alike;
      } else if (tallies.size() < kMostKindsOfCoordinate) {
        tallies.push_back({scale, i, alike});
      }
    }
    if (const auto* pooled = As<PooledNode>(measure);
        pooled && dimension == 1) {
      return Step(product.scale(), path, "The pool of ",
                  pooled->source.dimension(),
                  " coordinates takes the scale of the thickest, which ",
                  Reason(product.scale()));
    }
    if (dimension == 1) {
      return Step(product.scale(), path, "The ", KindName(measure), " law ",
                  Reason(product.scale()));
    }
    for (const Tally& tally : tallies) {
      Step(tally.scale, path, "In coordinate ", tally.first,
           tally.count > 1 ? absl::StrCat(" and ", tally.count - 1, " more")
                           : "",
           ", the ", KindName(measure), " law ", Reason(tally.scale));
    }
    return Step(product.scale(), path, "The exponents of ", dimension,
                " independent coordinates add");
  }

  std::vector<std::string>* steps_;
  Work& work_;
};

}  // namespace

absl::StatusOr<LocalScale> DeriveScale(const Measure& measure, Broadcast center,
                                       std::vector<std::string>* derivation,
                                       Work& work) {
  return Deriver(derivation, work).Derive(measure, center, "");
}

}  // namespace localmass::core
