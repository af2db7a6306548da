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

Reordering FindReordering(const v1::ComputeReKlBoundsRequest& request) {
  const std::vector<core::Variable> p = VariablesOf(request.target());
  const std::vector<core::Variable> q = VariablesOf(request.approximation());
  if (p.empty() || q.empty() || p == q) return {};
  const absl::StatusOr<core::Alignment> alignment = core::Align(p, q);
  std::optional<std::vector<int64_t>> order =
      alignment.ok() ? alignment->Permutation() : std::nullopt;
  if (!order) {
    return {.warning = core::Warning{
                "UNMATCHED_VARIABLES",
                "The two measures do not name the same coordinates, so these "
                "were compared in the order in which they stand."}};
  }
  if (absl::c_is_sorted(*order)) order->clear();
  return {*std::move(order), alignment->WarningOfGuesses(),
          alignment->ClauseOnPositions()};
}

}  // namespace

absl::StatusOr<core::ReKlBounds> CompareByName(
    const v1::ComputeReKlBoundsRequest& request, const core::Measure& target,
    core::Measure approximation, const core::Context& context) {
  Reordering reordering;
  if (target.dimension() > 1 &&
      target.dimension() == approximation.dimension()) {
    reordering = FindReordering(request);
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
