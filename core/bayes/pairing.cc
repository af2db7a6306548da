#include "core/bayes/pairing.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/bayes/cost.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"
#include "core/naming/variable_check.h"

namespace localmass::core {
namespace {

absl::Status CheckSelection(const std::vector<int64_t>& coordinates,
                            int64_t dimension) {
  for (size_t i = 0; i < coordinates.size(); ++i) {
    if (coordinates[i] >= 0 && coordinates[i] < dimension) continue;
    return FieldError(ElementName("coordinates", i), " is ", coordinates[i],
                      "; it must lie between 0 and ", dimension - 1);
  }
  std::vector<int64_t> sorted = coordinates;
  std::ranges::sort(sorted);
  const auto twin = std::ranges::adjacent_find(sorted);
  if (twin == sorted.end()) return absl::OkStatus();
  return FieldError("coordinates", " has ", *twin,
                    " twice; its values must differ");
}

// Matching calls the two measures what an audit does.
std::string InWordsOfBayes(absl::string_view text) {
  return absl::StrReplaceAll(
      text, {{"approximation.variables", "prior.variables"},
             {"target.variables", "posterior.variables"},
             {"approximation has dimension", "prior has dimension"},
             {"the approximation's", "the prior's"},
             {"the target's", "the posterior's"},
             {"were not compared", "were not tested"}});
}

}  // namespace

absl::StatusOr<Pairing> PairParameters(const std::optional<Measure>& prior,
                                       const Measure& posterior,
                                       const BayesFactorOptions& options,
                                       Work& work) {
  const std::vector<int64_t>& selection = options.coordinates;
  LOCALMASS_RETURN_IF_ERROR(CheckSelection(selection, posterior.dimension()));
  const int64_t dimension =
      selection.empty() ? posterior.dimension() : std::ssize(selection);
  LOCALMASS_RETURN_IF_ERROR(CheckVariablesCover(
      "posterior.variables", options.posterior_variables, dimension));
  const std::vector<Variable> no_variables;
  const NamedCoordinates of_prior =
      prior
          ? NamedCoordinates{options.prior_variables, prior->dimension(),
                             !As<DrawsNode>(*prior) && !As<ModelNode>(*prior) &&
                                 !As<DerivedNode>(*prior)}
          : NamedCoordinates{no_variables, dimension};
  LOCALMASS_RETURN_IF_ERROR(CheckVariablesCover(
      "prior.variables", of_prior.variables, of_prior.dimension));
  absl::StatusOr<Matching> matching =
      MatchCoordinates({options.posterior_variables, dimension}, of_prior);
  if (!matching.ok()) {
    return absl::Status(matching.status().code(),
                        InWordsOfBayes(matching.status().message()));
  }
  for (const auto& [code, message] : matching->Warnings())
    work.Warn(code, InWordsOfBayes(message));
  LOCALMASS_RETURN_IF_ERROR(work.Foresee(
      kCostOfBayesFactor * static_cast<double>(matching->coordinates)));
  Pairing pairing{dimension, *std::move(matching)};
  pairing.parameters.reserve(pairing.matching.coordinates);
  for (const MatchedVariable& variable : pairing.matching.variables) {
    for (int64_t i = 0; i < variable.size; ++i) {
      const auto [at, in_prior] = variable[i];
      const int64_t in_posterior = selection.empty() ? at : selection[at];
      pairing.parameters.push_back(
          {at, in_posterior, prior ? in_prior : in_posterior});
    }
  }
  std::ranges::sort(pairing.parameters, {}, &TestedParameter::coordinate);
  return pairing;
}

}  // namespace localmass::core
