#include "server/convert/comparison.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/exec/status_macros.h"
#include "core/naming/alignment.h"
#include "server/convert/request.h"
#include "server/convert/variables.h"

namespace localmass::server {
namespace {

struct Reordering {
  std::vector<int64_t> order;  // Empty if it stays as it is.
  std::optional<core::Warning> warning;
  std::string clause;  // For the answer's method.
};

// Coordinates without a partner take the ones that are left, in order.
std::vector<int64_t> OrderOf(const core::Alignment& alignment,
                             int64_t dimension) {
  std::vector<int64_t> order(dimension, -1);
  std::vector<bool> taken(dimension);
  for (const core::MatchedVariable& variable : alignment.variables) {
    for (int64_t i = 0; i < variable.size; ++i) {
      order[variable[i].target] = variable[i].approximation;
      taken[variable[i].approximation] = true;
    }
  }
  int64_t next = 0;
  for (int64_t& partner : order) {
    if (partner >= 0) continue;
    while (taken[next]) ++next;
    partner = next++;
  }
  return order;
}

Reordering FindReordering(const v1::ComputeReKlBoundsRequest& request,
                          int64_t dimension) {
  const std::vector<core::Variable> p = VariablesOf(request.target());
  const std::vector<core::Variable> q = VariablesOf(request.approximation());
  if (p.empty() || q.empty() || p == q) return {};
  const absl::StatusOr<core::Alignment> alignment = core::Align(p, q);
  Reordering reordering;
  if (alignment.ok()) {
    reordering = {OrderOf(*alignment, dimension), alignment->WarningOfGuesses(),
                  alignment->ClauseOnPositions()};
  }
  if (!alignment.ok() || !alignment->target_only.empty()) {
    reordering.warning = {"UNMATCHED_VARIABLES",
                          "Some names appear in only one measure, so those "
                          "coordinates were paired by their order."};
  }
  if (absl::c_is_sorted(reordering.order)) reordering.order.clear();
  return reordering;
}

}  // namespace

absl::StatusOr<core::ReKlBounds> CompareByName(
    const v1::ComputeReKlBoundsRequest& request, const core::Measure& target,
    core::Measure approximation, const core::Context& context) {
  Reordering reordering;
  if (target.dimension() > 1 &&
      target.dimension() == approximation.dimension()) {
    reordering = FindReordering(request, target.dimension());
  }
  if (!reordering.order.empty()) {
    // Two posteriors must not share their random numbers.
    core::Context own = context;
    own.seed = ~context.seed;
    LOCALMASS_ASSIGN_OR_RETURN(
        approximation, core::Marginal(approximation, reordering.order, own));
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      core::ReKlBounds bounds,
      core::ComputeReKlBounds(target, approximation, ToCore(request.balls()),
                              request.has_alpha() ? request.alpha() : 0.5,
                              context));
  bounds.method += reordering.clause;
  if (reordering.warning) bounds.warnings.push_back(*reordering.warning);
  return bounds;
}

}  // namespace localmass::server
