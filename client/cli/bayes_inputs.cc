#include "client/cli/bayes_inputs.h"

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cli/derivation.h"
#include "client/io/text.h"
#include "client/report/layout.h"

namespace localmass::cli {
namespace {

// A model's parameters seldom all have one prior, and a wrong one goes unseen.
void NoteSharedPrior(const v1::Measure& prior, const v1::Measure& posterior,
                     std::ostream& notes) {
  if (!prior.variables().empty() || !IsOnTheLine(prior)) return;
  std::vector<std::string> names;
  for (const v1::Variable& variable : posterior.variables()) {
    // An element is named as in "theta[2]".
    std::string name = variable.name().substr(0, variable.name().find('['));
    if (names.empty() || names.back() != name) names.push_back(std::move(name));
  }
  if (names.size() < 2) return;
  notes << report::NoteLines({absl::StrCat(
      "The one prior is used for each of ", io::Listed(names),
      ". A row is wrong if its parameter had another prior; use --select to "
      "leave it out.")});
}

// The wrong order turns every factor into its reciprocal.
void NoteSwappedPrior(const Options& options, std::ostream& notes) {
  if (absl::EndsWith(options.measure, "#prior") &&
      !absl::EndsWith(options.prior, "#prior")) {
    notes << report::NoteLines({absl::StrCat(
        options.measure,
        " is taken as the posterior. The prior must come first.")});
  }
}

}  // namespace

v1::Measure OwnPrior(const v1::Measure& posterior) {
  v1::Measure prior;
  for (const v1::Factor& factor : posterior.posterior().factors()) {
    if (factor.has_constraint())
      *prior.mutable_posterior()->add_factors() = factor;
  }
  (prior.has_posterior() ? *prior.mutable_posterior()->mutable_prior()
                         : prior) = posterior.posterior().prior();
  *prior.mutable_variables() = posterior.variables();
  int64_t dimension = posterior.variables().empty() ? posterior.dimension() : 0;
  for (const v1::Variable& variable : posterior.variables()) {
    dimension +=
        absl::c_accumulate(variable.shape(), int64_t{1}, std::multiplies<>());
  }
  if (dimension > 0) prior.set_dimension(dimension);
  return prior;
}

void NoteDoubtfulInputs(const Options& options, const v1::Measure& prior,
                        const v1::Measure& posterior, std::ostream& notes) {
  NoteSharedPrior(prior, posterior, notes);
  NoteSwappedPrior(options, notes);
}

}  // namespace localmass::cli
