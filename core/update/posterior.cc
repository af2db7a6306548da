// The factory of posteriors.
#include "localmass/core/posterior.h"

#include <utility>

#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"
#include "core/update/posterior_draws.h"
#include "core/update/update.h"

namespace localmass::core {

absl::StatusOr<Measure> Posterior(const Measure& prior,
                                  std::vector<Factor> factors,
                                  const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_ASSIGN_OR_RETURN(const int depth, DepthAbove("prior", {&prior, 1}));
  if (factors.empty()) return prior;
  Work work(context);
  LOCALMASS_ASSIGN_OR_RETURN(Update update,
                             CheckedUpdate(prior, std::move(factors), work));
  LOCALMASS_RETURN_IF_ERROR(Normalise(update, work));
  update.warnings = work.TakeWarnings();
  if (update.pieces) {
    update.draw = [pieces = update.pieces,
                   warnings = update.warnings](const Context& asking) {
      return DrawFrom(*pieces, warnings, asking);
    };
    for (const Piece& piece : *update.pieces) {
      if (piece.log_mass < update.log_normaliser.value - 10) continue;
      update.modes.insert(update.modes.end(), piece.modes.begin(),
                          piece.modes.end());
    }
  }
  const int64_t dimension = update.prior.dimension();
  return MakeMeasure(
      {dimension, depth,
       PosteriorNode{std::make_shared<const Update>(std::move(update))}});
}

}  // namespace localmass::core
