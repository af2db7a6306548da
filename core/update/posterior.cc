// The factory of posteriors, which picks how each is normalised.
#include "localmass/core/posterior.h"

#include <utility>

#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/likelihood/likelihood.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"
#include "core/numerics/sobol.h"
#include "core/sampling/importance.h"
#include "core/update/conjugate.h"
#include "core/update/line_update.h"
#include "core/update/posterior_draws.h"
#include "core/update/properness.h"

namespace localmass::core {
namespace {

// No data give a likelihood this large, and no digit of a mass would survive
// it.
constexpr double kLargestLogNormaliser = 1e15;

absl::Status UpdateBySampling(Update& update, Work& work) {
  absl::StatusOr<std::vector<Term>> terms = TermsOf(update.prior, work);
  if (!terms.ok()) {
    return {terms.status().code(),
            absl::StrCat("prior: ", terms.status().message())};
  }
  for (Term& term : *terms) {
    term.weighings.push_back({0, update.likelihood});
    term.modes.clear();
  }
  // Offsets from a pole reach far nearer to it than places do.
  const auto& power_logs = update.likelihood->power_logs;
  const auto sharpest = std::ranges::min_element(
      power_logs, {}, &Likelihood::NamedPowerLog::power);
  const Broadcast origin =
      sharpest == power_logs.end() ? Broadcast() : Broadcast(sharpest->center);
  const uint64_t seed = MixSeed(work.context().seed, 0);
  LOCALMASS_ASSIGN_OR_RETURN(
      std::vector<Piece> pieces,
      FitPieces(*terms, origin, kInfinity, Norm::kEuclidean, seed, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Scaled> totals,
      Integrate(StrataOf(pieces, work), Goal::Of(work.context(), 0.7, 0.5),
                ~seed, work));
  // An earlier posterior's normaliser cancels, unless it weighs only a part.
  const double inherited =
      As<PosteriorNode>(update.prior) ? 0 : 2 * NormaliserError(update.prior);
  update.log_normaliser = {totals[0].Log(),
                           LogError(totals[0].RelativeError()) + inherited};
  update.pieces = std::make_shared<const std::vector<Piece>>(std::move(pieces));
  return absl::OkStatus();
}

// The methods, in order of preference.
absl::Status Normalise(Update& update, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(UpdateIfConjugate(update, work));
  if (update.closed_form) {
    if (update.prior.dimension() == 1)
      update.law = CoordinateLaw(*update.closed_form, 0);
    return absl::OkStatus();
  }
  LOCALMASS_RETURN_IF_ERROR(CheckProperness(update, work));
  return update.prior.dimension() == 1 ? UpdateOnLine(update, work)
                                       : UpdateBySampling(update, work);
}

}  // namespace

absl::StatusOr<Measure> Posterior(const Measure& prior,
                                  std::vector<Factor> factors,
                                  const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_ASSIGN_OR_RETURN(const int depth, DepthAbove("prior", {&prior, 1}));
  if (factors.empty()) return prior;
  LOCALMASS_ASSIGN_OR_RETURN(
      const int64_t dimension,
      Likelihood::DimensionOf(factors, prior.dimension()));
  const absl::StatusOr<Measure> stretched = WithDimension(prior, dimension);
  if (!stretched.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("prior has dimension 1 and cannot stretch; it must have "
                     "the factors', which is ",
                     dimension));
  }
  Work work(context);
  Update update{.prior = *stretched};
  LOCALMASS_ASSIGN_OR_RETURN(
      update.likelihood, Likelihood::Of(std::move(factors), dimension, work));
  LOCALMASS_RETURN_IF_ERROR(Normalise(update, work));
  const double log_normaliser = update.log_normaliser.value;
  if (!(log_normaliser < kLargestLogNormaliser))
    return Improper("its density grows without bound");
  if (log_normaliser < kLogFloor / 10) {
    return absl::InvalidArgumentError(
        "factors leave no mass that could be found: the likelihood is 0 "
        "wherever "
        "the prior was tried, so there is nothing to normalise");
  }
  WarnOfPosteriors(update.prior, work);
  update.warnings = work.TakeWarnings();
  if (update.pieces) {
    update.draw = [pieces = update.pieces,
                   warnings = update.warnings](const Context& asking) {
      return DrawFrom(*pieces, warnings, asking);
    };
    for (const Piece& piece : *update.pieces) {
      if (piece.log_mass < log_normaliser - 10) continue;
      update.modes.insert(update.modes.end(), piece.modes.begin(),
                          piece.modes.end());
    }
  }
  return MakeMeasure(
      {dimension, depth,
       PosteriorNode{std::make_shared<const Update>(std::move(update))}});
}

}  // namespace localmass::core
