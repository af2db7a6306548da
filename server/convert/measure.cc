#include "server/convert/measure.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"
#include "core/posterior/deferred.h"
#include "localmass/core/derived.h"
#include "localmass/core/draws.h"
#include "localmass/core/low_rank.h"
#include "server/convert/factor.h"
#include "server/convert/family_message.h"
#include "server/convert/request.h"
#include "server/convert/user_model.h"
#include "server/convert/variables.h"

namespace localmass::server {
namespace {

using MadeMeasure = absl::StatusOr<core::Measure>;

// The core knows a parameter's name, but not where its message stands.
MadeMeasure Placed(const FieldPath& path, MadeMeasure made) {
  if (made.ok()) return made;
  const std::string parent = path.ToString();
  // A posterior within the message knows its whole path.
  if (absl::StartsWith(core::FieldOf(made.status()), parent + ".")) return made;
  return core::Within(parent, made.status());
}

MadeMeasure OfFamily(const v1::Measure& measure, const FieldPath& path) {
  const FamilyMessage message(measure);
  std::vector<core::Values> lists(message.parameters());
  for (int k = 0; k < message.parameters(); ++k) lists[k] = message.List(k);
  return Placed(path.Field(message.family().name),
                core::MeasureOfFamily(message.family(), std::move(lists)));
}

MadeMeasure HardConcrete(const v1::HardConcrete& law, const FieldPath& path) {
  core::HardConcreteShape shape;
  if (law.has_temperature()) shape.temperature = law.temperature();
  if (law.has_lower()) shape.lower = law.lower();
  if (law.has_upper()) shape.upper = law.upper();
  return Placed(path, core::HardConcrete(ToCore(law.logit()),
                                         ToCore(law.scale()), shape));
}

MadeMeasure Atom(const v1::Atom& law, const FieldPath& path) {
  return Placed(path, core::Atom(ToCore(law.location())));
}

MadeMeasure Radial(const v1::Radial& law, const FieldPath& path) {
  return Placed(
      path,
      core::Radial(ToCore(law.center()), law.exponent(), law.log_exponent(),
                   law.has_max_radius() ? law.max_radius() : 1));
}

core::LowRank LowRankOf(const v1::LowRank& matrix) {
  core::LowRank made{ToCore(matrix.diagonal()), ToCore(matrix.factor())};
  if (matrix.has_middle()) made.middle = ToCore(matrix.middle());
  return made;
}

MadeMeasure Gaussian(const v1::Gaussian& law, const FieldPath& path,
                     const RequestContext& context) {
  const auto from = [&](auto make, const auto& spread) {
    return Placed(path, make(ToCore(law.mean()), spread, context));
  };
  switch (law.spread_case()) {
    case v1::Gaussian::kCovariance:
      return from(core::GaussianFromCovariance, ToCore(law.covariance()));
    case v1::Gaussian::kPrecision:
      return from(core::GaussianFromPrecision, ToCore(law.precision()));
    case v1::Gaussian::kFactor:
      return from(core::GaussianFromFactor, ToCore(law.factor()));
    case v1::Gaussian::kLowRankCovariance:
      return from(core::GaussianFromLowRankCovariance,
                  LowRankOf(law.low_rank_covariance()));
    case v1::Gaussian::kLowRankPrecision:
      return from(core::GaussianFromLowRankPrecision,
                  LowRankOf(law.low_rank_precision()));
    case v1::Gaussian::SPREAD_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(path.ToString(),
                   " has no matrix; it needs a covariance, a precision or a "
                   "factor, or one of low rank"));
}

MadeMeasure SpikeAndSlab(const v1::SpikeAndSlab& law, const FieldPath& path,
                         const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(core::Measure slab,
                             ToCore(law.slab(), path.Field("slab"), context));
  return Placed(
      path, core::SpikeAndSlab(ToCore(law.spike_weight()), std::move(slab)));
}

absl::StatusOr<std::vector<core::Measure>> Parts(
    const google::protobuf::RepeatedPtrField<v1::Measure>& parts,
    const FieldPath& path, absl::string_view name,
    const RequestContext& context) {
  std::vector<core::Measure> made;
  made.reserve(parts.size());
  for (int i = 0; i < parts.size(); ++i) {
    if (context.interrupt) LOCALMASS_RETURN_IF_ERROR(context.interrupt());
    LOCALMASS_ASSIGN_OR_RETURN(core::Measure part,
                               ToCore(parts[i], path.Field(name, i), context));
    made.push_back(std::move(part));
  }
  return made;
}

// `measure` is the mixture's own Measure, whose dimension each component takes.
MadeMeasure Mixture(const v1::Measure& measure, const FieldPath& measure_path,
                    const RequestContext& context) {
  const v1::Mixture& law = measure.mixture();
  const FieldPath path = measure_path.Field("mixture");
  LOCALMASS_ASSIGN_OR_RETURN(
      std::vector<core::Measure> components,
      Parts(law.components(), path, "components", context));
  // A mixture on the line is stretched as a whole later, which warns of it.
  const bool on_line = std::ranges::all_of(
      components, [](const core::Measure& it) { return it.dimension() == 1; });
  if (measure.dimension() != 0 && !on_line) {
    for (core::Measure& component : components) {
      LOCALMASS_ASSIGN_OR_RETURN(
          component, Placed(measure_path, core::WithDimension(
                                              component, measure.dimension())));
    }
  }
  return Placed(path,
                core::Mixture(ToCore(law.weights()), std::move(components)));
}

MadeMeasure Product(const v1::Product& law, const FieldPath& path,
                    const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<core::Measure> factors,
                             Parts(law.factors(), path, "factors", context));
  return Placed(path, core::Product(std::move(factors)));
}

MadeMeasure Truncated(const v1::Truncated& law, const FieldPath& path,
                      const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure whole,
      ToCore(law.measure(), path.Field("measure"), context));
  return Placed(path, core::Truncated(whole, ToCore(law.lower()),
                                      ToCore(law.upper()), context));
}

// `path` is that of the Measure around the law, since the core names the field.
MadeMeasure Independent(const v1::Measure& law, const FieldPath& path,
                        const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(const core::Measure line,
                             ToCore(law, path.Field("independent"), context));
  return Placed(path, core::Independent(line, context));
}

MadeMeasure Draws(const v1::Draws& draws, const FieldPath& path) {
  const auto& lengths = draws.chain_lengths();
  core::DrawsOrigin origin;
  if (draws.kind() == v1::Draws::KIND_INDEPENDENT)
    origin.kind = core::DrawsKind::kIndependent;
  if (draws.kind() == v1::Draws::KIND_RESAMPLED)
    origin.kind = core::DrawsKind::kResampled;
  if (draws.has_significant_digits())
    origin.significant_digits = draws.significant_digits();
  return Placed(path, core::DrawsFrom(origin, ToCore(draws.values()),
                                      ToCore(draws.log_weights()),
                                      {lengths.begin(), lengths.end()}));
}

MadeMeasure Pooled(const v1::Measure& law, const FieldPath& path,
                   const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(const core::Measure whole,
                             ToCore(law, path, context));
  return Placed(path, core::Pooled(whole, context));
}

MadeMeasure Marginal(const v1::Marginal& law, const FieldPath& path,
                     const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure whole,
      ToCore(law.measure(), path.Field("measure"), context));
  const auto& kept = law.coordinates();
  return Placed(path,
                core::Marginal(whole, {kept.begin(), kept.end()}, context));
}

MadeMeasure Contrast(const v1::Contrast& law, const FieldPath& path,
                     const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure whole,
      ToCore(law.measure(), path.Field("measure"), context));
  return Placed(path, core::Contrast(whole, ToCore(law.weights())));
}

MadeMeasure Derived(const v1::Derived& law, const FieldPath& path,
                    const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure source,
      ToCore(law.measure(), path.Field("measure"), context));
  std::vector<core::Quantity> quantities;
  quantities.reserve(law.quantities_size());
  for (const v1::Derived::Quantity& quantity : law.quantities())
    quantities.push_back({quantity.name(), quantity.formula()});
  return Placed(path, core::Derive(source, VariablesInFormulas(law.measure()),
                                   quantities, context));
}

// `measure` is the log density's own Measure, whose variables it takes.
MadeMeasure LogDensity(const v1::Measure& measure, const FieldPath& path,
                       const RequestContext& context) {
  const v1::LogDensity& law = measure.log_density();
  LOCALMASS_ASSIGN_OR_RETURN(core::UserModel model,
                             UserModelOf(law, path, context.caller));
  // They are the measure's own field, which ToCore checks under its own path.
  if (CheckVariables(measure, CoordinatesOf(law), path).ok())
    model.variables = VariablesOf(measure);
  if (law.has_start()) {
    LOCALMASS_ASSIGN_OR_RETURN(
        model.start, ToCore(law.start(), path.Field("start"), context));
  }
  return Placed(path, core::FromLogDensity(std::move(model)));
}

// `measure` is the posterior's own Measure, whose dimension the prior takes.
MadeMeasure Posterior(const v1::Measure& measure, const FieldPath& measure_path,
                      const RequestContext& context) {
  const v1::Posterior& law = measure.posterior();
  const FieldPath path = measure_path.Field("posterior");
  LOCALMASS_ASSIGN_OR_RETURN(core::Measure prior,
                             ToCore(law.prior(), path.Field("prior"), context));
  if (measure.dimension() != 0) {
    LOCALMASS_ASSIGN_OR_RETURN(
        prior,
        Placed(measure_path, core::WithDimension(prior, measure.dimension())));
  }
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<core::Factor> factors,
                             FactorsOf(law, path));
  return Placed(path, core::DeferredPosterior(prior, std::move(factors),
                                              context, path.ToString()));
}

MadeMeasure Kind(const v1::Measure& m, const FieldPath& path,
                 const RequestContext& context) {
  switch (m.kind_case()) {
  LOCALMASS_FAMILY_CASES:
    return OfFamily(m, path);
    case v1::Measure::kSpikeAndSlab:
      return SpikeAndSlab(m.spike_and_slab(), path.Field("spike_and_slab"),
                          context);
    case v1::Measure::kHardConcrete:
      return HardConcrete(m.hard_concrete(), path.Field("hard_concrete"));
    case v1::Measure::kAtom:
      return Atom(m.atom(), path.Field("atom"));
    case v1::Measure::kGaussian:
      return Gaussian(m.gaussian(), path.Field("gaussian"), context);
    case v1::Measure::kRadial:
      return Radial(m.radial(), path.Field("radial"));
    case v1::Measure::kMixture:
      return Mixture(m, path, context);
    case v1::Measure::kProduct:
      return Product(m.product(), path.Field("product"), context);
    case v1::Measure::kDraws:
      return Draws(m.draws(), path.Field("draws"));
    case v1::Measure::kLogDensity:
      return LogDensity(m, path.Field("log_density"), context);
    case v1::Measure::kContrast:
      return Contrast(m.contrast(), path.Field("contrast"), context);
    case v1::Measure::kDerived:
      return Derived(m.derived(), path.Field("derived"), context);
    case v1::Measure::kPooled:
      return Pooled(m.pooled(), path.Field("pooled"), context);
    case v1::Measure::kMarginal:
      return Marginal(m.marginal(), path.Field("marginal"), context);
    case v1::Measure::kPosterior:
      return Posterior(m, path, context);
    case v1::Measure::kTruncated:
      return Truncated(m.truncated(), path.Field("truncated"), context);
    case v1::Measure::kIndependent:
      return Independent(m.independent(), path, context);
    case v1::Measure::KIND_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      path.ToString(),
      " is missing or empty; it needs a kind, such as normal or mixture"));
}

}  // namespace

absl::StatusOr<core::Measure> ToCore(const v1::Measure& measure,
                                     const FieldPath& path,
                                     const RequestContext& context) {
  LOCALMASS_ASSIGN_OR_RETURN(core::Measure made, Kind(measure, path, context));
  if (measure.dimension() != 0) {
    LOCALMASS_ASSIGN_OR_RETURN(
        made, Placed(path, core::WithDimension(made, measure.dimension())));
  }
  LOCALMASS_RETURN_IF_ERROR(CheckVariables(measure, made.dimension(), path));
  return made;
}

}  // namespace localmass::server
