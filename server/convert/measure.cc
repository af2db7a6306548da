#include "server/convert/measure.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "localmass/core/draws.h"
#include "server/convert/factor.h"
#include "server/convert/request.h"
#include "server/convert/variables.h"

namespace localmass::server {
namespace {

using Made = absl::StatusOr<core::Measure>;

// The core knows a parameter's name, but not where its message stands.
template <typename Message>
Made Placed(const FieldPath& path, Made made) {
  const absl::Status& status = made.status();
  if (!absl::IsInvalidArgument(status) && !absl::IsUnimplemented(status)) {
    return made;
  }
  const absl::string_view text = status.message();
  const std::string first_word(text.substr(0, text.find_first_of(" .:[")));
  const bool names_a_field =
      Message::descriptor()->FindFieldByName(first_word) != nullptr;
  return absl::Status(
      status.code(),
      absl::StrCat(path.ToString(), names_a_field ? "." : ": ", text));
}

Made LocationScale(Made (*make)(core::Values, core::Values),
                   const v1::LocationScale& law, const FieldPath& path) {
  return Placed<v1::LocationScale>(
      path, make(ToCore(law.loc()), ToCore(law.scale())));
}

Made StudentT(const v1::StudentT& law, const FieldPath& path) {
  return Placed<v1::StudentT>(
      path, core::StudentT(ToCore(law.dof()), ToCore(law.loc()),
                           ToCore(law.scale())));
}

Made Uniform(const v1::Uniform& law, const FieldPath& path) {
  return Placed<v1::Uniform>(
      path, core::Uniform(ToCore(law.lower()), ToCore(law.upper())));
}

Made Gamma(const v1::Gamma& law, const FieldPath& path) {
  return Placed<v1::Gamma>(
      path, core::Gamma(ToCore(law.shape()), ToCore(law.rate())));
}

Made Beta(const v1::Beta& law, const FieldPath& path) {
  return Placed<v1::Beta>(path,
                          core::Beta(ToCore(law.alpha()), ToCore(law.beta())));
}

Made HardConcrete(const v1::HardConcrete& law, const FieldPath& path) {
  core::HardConcreteShape shape;
  if (law.has_temperature()) shape.temperature = law.temperature();
  if (law.has_lower()) shape.lower = law.lower();
  if (law.has_upper()) shape.upper = law.upper();
  return Placed<v1::HardConcrete>(
      path,
      core::HardConcrete(ToCore(law.logit()), ToCore(law.scale()), shape));
}

Made Atom(const v1::Atom& law, const FieldPath& path) {
  return Placed<v1::Atom>(path, core::Atom(ToCore(law.location())));
}

Made Radial(const v1::Radial& law, const FieldPath& path) {
  return Placed<v1::Radial>(
      path,
      core::Radial(ToCore(law.center()), law.exponent(), law.log_exponent(),
                   law.has_max_radius() ? law.max_radius() : 1));
}

Made Gaussian(const v1::Gaussian& law, const FieldPath& path,
              const core::Context& context) {
  const auto from = [&](auto make, const v1::Matrix& spread) {
    return Placed<v1::Gaussian>(
        path, make(ToCore(law.mean()), ToCore(spread), context));
  };
  switch (law.spread_case()) {
    case v1::Gaussian::kCovariance:
      return from(core::GaussianFromCovariance, law.covariance());
    case v1::Gaussian::kPrecision:
      return from(core::GaussianFromPrecision, law.precision());
    case v1::Gaussian::kFactor:
      return from(core::GaussianFromFactor, law.factor());
    case v1::Gaussian::SPREAD_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      path.ToString(),
      " has no matrix; it needs a covariance, a precision or a factor"));
}

Made SpikeAndSlab(const v1::SpikeAndSlab& law, const FieldPath& path,
                  const core::Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(core::Measure slab,
                             ToCore(law.slab(), path.Field("slab"), context));
  return Placed<v1::SpikeAndSlab>(
      path, core::SpikeAndSlab(ToCore(law.spike_weight()), std::move(slab)));
}

absl::StatusOr<std::vector<core::Measure>> Parts(
    const google::protobuf::RepeatedPtrField<v1::Measure>& parts,
    const FieldPath& path, absl::string_view name,
    const core::Context& context) {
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
Made Mixture(const v1::Measure& measure, const FieldPath& measure_path,
             const core::Context& context) {
  const v1::Mixture& law = measure.mixture();
  const FieldPath path = measure_path.Field("mixture");
  LOCALMASS_ASSIGN_OR_RETURN(
      std::vector<core::Measure> components,
      Parts(law.components(), path, "components", context));
  if (measure.dimension() != 0) {
    for (core::Measure& component : components) {
      LOCALMASS_ASSIGN_OR_RETURN(
          component, Placed<v1::Measure>(
                         measure_path,
                         core::WithDimension(component, measure.dimension())));
    }
  }
  return Placed<v1::Mixture>(
      path, core::Mixture(ToCore(law.weights()), std::move(components)));
}

Made Product(const v1::Product& law, const FieldPath& path,
             const core::Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<core::Measure> factors,
                             Parts(law.factors(), path, "factors", context));
  return Placed<v1::Product>(path, core::Product(std::move(factors)));
}

Made Draws(const v1::Draws& draws, const FieldPath& path) {
  const auto& lengths = draws.chain_lengths();
  core::DrawsOrigin origin;
  if (draws.kind() == v1::Draws::KIND_INDEPENDENT)
    origin.kind = core::DrawsKind::kIndependent;
  if (draws.kind() == v1::Draws::KIND_RESAMPLED)
    origin.kind = core::DrawsKind::kResampled;
  if (draws.has_significant_digits())
    origin.significant_digits = draws.significant_digits();
  return Placed<v1::Draws>(path,
                           core::DrawsFrom(origin, ToCore(draws.values()),
                                           ToCore(draws.log_weights()),
                                           {lengths.begin(), lengths.end()}));
}

Made Pooled(const v1::Measure& law, const FieldPath& path,
            const core::Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(const core::Measure whole,
                             ToCore(law, path, context));
  return Placed<v1::Measure>(path, core::Pooled(whole, context));
}

Made Marginal(const v1::Marginal& law, const FieldPath& path,
              const core::Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Measure whole,
      ToCore(law.measure(), path.Field("measure"), context));
  const auto& kept = law.coordinates();
  return Placed<v1::Marginal>(
      path, core::Marginal(whole, {kept.begin(), kept.end()}, context));
}

// `measure` is the posterior's own Measure, whose dimension the prior takes.
Made Posterior(const v1::Measure& measure, const FieldPath& measure_path,
               const core::Context& context) {
  const v1::Posterior& law = measure.posterior();
  const FieldPath path = measure_path.Field("posterior");
  LOCALMASS_ASSIGN_OR_RETURN(core::Measure prior,
                             ToCore(law.prior(), path.Field("prior"), context));
  if (measure.dimension() != 0) {
    LOCALMASS_ASSIGN_OR_RETURN(
        prior,
        Placed<v1::Measure>(measure_path,
                            core::WithDimension(prior, measure.dimension())));
  }
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<core::Factor> factors,
                             FactorsOf(law, path));
  return Placed<v1::Posterior>(
      path, core::Posterior(prior, std::move(factors), context));
}

Made Kind(const v1::Measure& m, const FieldPath& path,
          const core::Context& context) {
  switch (m.kind_case()) {
    case v1::Measure::kNormal:
      return LocationScale(core::Normal, m.normal(), path.Field("normal"));
    case v1::Measure::kLaplace:
      return LocationScale(core::Laplace, m.laplace(), path.Field("laplace"));
    case v1::Measure::kCauchy:
      return LocationScale(core::Cauchy, m.cauchy(), path.Field("cauchy"));
    case v1::Measure::kHorseshoe:
      return LocationScale(core::Horseshoe, m.horseshoe(),
                           path.Field("horseshoe"));
    case v1::Measure::kLogNormal:
      return LocationScale(core::LogNormal, m.log_normal(),
                           path.Field("log_normal"));
    case v1::Measure::kStudentT:
      return StudentT(m.student_t(), path.Field("student_t"));
    case v1::Measure::kUniform:
      return Uniform(m.uniform(), path.Field("uniform"));
    case v1::Measure::kGamma:
      return Gamma(m.gamma(), path.Field("gamma"));
    case v1::Measure::kBeta:
      return Beta(m.beta(), path.Field("beta"));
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
    case v1::Measure::kPooled:
      return Pooled(m.pooled(), path.Field("pooled"), context);
    case v1::Measure::kMarginal:
      return Marginal(m.marginal(), path.Field("marginal"), context);
    case v1::Measure::kPosterior:
      return Posterior(m, path, context);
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
                                     const core::Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(core::Measure made, Kind(measure, path, context));
  if (measure.dimension() != 0) {
    LOCALMASS_ASSIGN_OR_RETURN(
        made, Placed<v1::Measure>(
                  path, core::WithDimension(made, measure.dimension())));
  }
  LOCALMASS_RETURN_IF_ERROR(CheckVariables(measure, made.dimension(), path));
  return made;
}

}  // namespace localmass::server
