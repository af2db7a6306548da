#include "core/posterior/components.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/structure.h"
#include "core/posterior/posterior_law.h"

namespace localmass::core {
namespace {

using Components = std::vector<Component>;

absl::Status CheckCount(size_t count) {
  if (count <= kMostComponents) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the measure has more components and patterns of atoms than the limit "
      "of ",
      kMostComponents, ", which allows spikes in 12 coordinates"));
}

Components OfLine(LineMeasure line) {
  line.MergeAtoms();
  Components components;
  for (const auto& [location, log_mass] : line.atoms()) {
    components.push_back({log_mass, {{.fixed = location}}});
  }
  if (line.parts().empty()) return components;
  auto density = std::make_shared<LineMeasure>();
  for (const LineMeasure::Part& part : line.parts()) density->AddPart(part);
  components.push_back({0, {{.line = std::move(density)}}});
  return components;
}

// The components of two independent measures, one after the other.
absl::StatusOr<Components> Joined(const Components& heads,
                                  const Components& tails, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(CheckCount(heads.size() * tails.size()));
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(10 * static_cast<double>(heads.size() * tails.size())));
  Components components;
  for (const Component& head : heads) {
    const size_t shift = head.coordinates.size();
    for (const Component& tail : tails) {
      Component& component = components.emplace_back(head);
      component.log_weight += tail.log_weight;
      component.coordinates.insert(component.coordinates.end(),
                                   tail.coordinates.begin(),
                                   tail.coordinates.end());
      for (const auto& [first, measure] : tail.blocks) {
        component.blocks.push_back({shift + first, measure});
      }
      for (const auto& [first, likelihood] : tail.likelihoods) {
        component.likelihoods.push_back({shift + first, likelihood});
      }
    }
  }
  return components;
}

absl::StatusOr<Components> OfPosterior(const PosteriorLaw& posterior,
                                       Work& work) {
  const PosteriorForm& form = posterior.form();
  Components components;
  for (const FittedSampler& sampler : form.samplers) {
    components.emplace_back(sampler.density.component()).modes = sampler.modes;
  }
  if (components.empty()) {
    const auto& [prior, likelihood] = posterior.definition();
    LOCALMASS_ASSIGN_OR_RETURN(components, ComponentsOf(prior, work));
    for (Component& component : components)
      component.likelihoods.push_back({0, likelihood});
  }
  for (Component& component : components)
    component.log_weight -= form.log_normaliser.value;
  return components;
}

absl::StatusOr<Components> OfCoordinates(const Measure& measure, Work& work) {
  Components components(1);
  for (int64_t i = 0; i < measure.dimension(); ++i) {
    LOCALMASS_ASSIGN_OR_RETURN(
        components,
        Joined(components, OfLine(CoordinateLaw(measure, i)), work));
  }
  return components;
}

absl::StatusOr<Components> OfProduct(const ProductNode& product, Work& work) {
  Components components(1);
  for (const Measure& factor : product.factors) {
    LOCALMASS_ASSIGN_OR_RETURN(const Components tails,
                               ComponentsOf(factor, work));
    LOCALMASS_ASSIGN_OR_RETURN(components, Joined(components, tails, work));
  }
  return components;
}

absl::StatusOr<Components> OfMixture(const MixtureNode& mixture, Work& work) {
  Components components;
  for (size_t i = 0; i < mixture.components.size(); ++i) {
    LOCALMASS_ASSIGN_OR_RETURN(Components part,
                               ComponentsOf(mixture.components[i], work));
    LOCALMASS_RETURN_IF_ERROR(CheckCount(components.size() + part.size()));
    for (Component& component : part) {
      components.emplace_back(std::move(component)).log_weight +=
          mixture.log_weights[i];
    }
  }
  return components;
}

}  // namespace

absl::StatusOr<Components> ComponentsOf(const Measure& measure, Work& work) {
  using Result = absl::StatusOr<Components>;
  const int64_t dimension = measure.dimension();
  if (dimension > kMostSampledDimensions) {
    return absl::UnimplementedError(absl::StrCat(
        "only sampling would serve ", Describe(measure),
        " here, and its limit is ", kMostSampledDimensions, " dimensions"));
  }
  if (IsCoordinatewise(measure)) return OfCoordinates(measure, work);
  const auto as_block = [&]() -> Result {
    return Components{
        {.coordinates = std::vector<Component::Coordinate>(dimension),
         .blocks = {{0, measure}}}};
  };
  const auto refuse = [&](const char* adjective) -> Result {
    return absl::UnimplementedError(absl::StrCat(
        adjective, Describe(measure),
        " has neither a density nor atoms, which the only method here needs"));
  };
  return Visit(
      measure, [&](const ProductNode& node) { return OfProduct(node, work); },
      [&](const MixtureNode& node) { return OfMixture(node, work); },
      [&](const PosteriorNode&) {
        return OfPosterior(*AsPosterior(measure), work);
      },
      [&](const GaussianNode& node) {
        return node.rank() == dimension ? as_block() : refuse("a singular ");
      },
      [&](const LowRankNode&) -> Result {
        LOCALMASS_ASSIGN_OR_RETURN(
            const Measure dense, WithDenseGaussians(measure, "sampling", work));
        return ComponentsOf(dense, work);
      },
      [&](const RadialNode&) { return as_block(); },
      [&](const OneOf<DrawsNode, ModelNode, DerivedNode> auto&) {
        return refuse("");
      },
      [&](const OneOf<FamilyNode, SpikeAndSlabNode, AtomNode, PooledNode,
                      TabulatedNode, IndependentNode> auto&) {
        return OfCoordinates(measure, work);
      });
}

double NormaliserError(const Measure& measure) {
  if (const PosteriorLaw* posterior = AsPosterior(measure)) {
    return posterior->form().log_normaliser.error;
  }
  double error = 0;
  for (const Measure& part : PartsOf(measure)) {
    const double own = NormaliserError(part);
    error = As<ProductNode>(measure) ? error + own : std::max(error, own);
  }
  return error;
}

void WarnOfPosteriors(const Measure& measure, Work& work, bool jointly) {
  if (const auto shared = SharedComponentWarning(measure); shared && jointly)
    work.Warn(shared->code, shared->message);
  absl::Span<const Warning> warnings;
  if (const auto* node = As<DrawsNode>(measure)) warnings = node->warnings;
  if (const PosteriorLaw* node = AsPosterior(measure))
    warnings = node->form().warnings;
  for (const auto& [code, message] : warnings) work.Warn(code, message);
  for (const auto& [code, message] : measure.node().warnings)
    work.Warn(code, message);
  for (const Measure& part : PartsOf(measure))
    WarnOfPosteriors(part, work, jointly && !As<PooledNode>(measure));
}

}  // namespace localmass::core
