#ifndef LOCALMASS_SERVER_CONVERT_COMPARISON_H_
#define LOCALMASS_SERVER_CONVERT_COMPARISON_H_

#include "absl/status/statusor.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"
#include "localmass/core/re_kl.h"
#include "localmass/v1/re_kl.pb.h"

namespace localmass::server {

// Compares the request's two measures, which have been converted. The core
// goes by position, so this first puts the approximation's coordinates in the
// order of the target's names, and warns of those that it cannot place.
absl::StatusOr<core::ReKlBounds> CompareByName(
    const v1::ComputeReKlBoundsRequest& request, const core::Measure& target,
    core::Measure approximation, const core::Context& context);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_COMPARISON_H_
