#ifndef LOCALMASS_CLIENT_CPP_SEND_PARTS_H_
#define LOCALMASS_CLIENT_CPP_SEND_PARTS_H_

#include <functional>

#include "client/cpp/in_parts.h"
#include "client/parts/plan.h"

namespace localmass::parts {

// Adds one part's answer to the whole.
using Merge = std::function<absl::Status()>;

// Cuts the arrays as PlanParts does. Calls `send` for each part, a bounded
// number at a time, and then what it returns, in the parts' order and one at a
// time. The first error stops the rest.
absl::Status SendParts(
    absl::Span<const Divisible> arrays, int64_t most_coordinates,
    const PartsOptions& options,
    absl::FunctionRef<absl::StatusOr<Merge>(const Part&, const CallOptions&)>
        send);

// The service's refusal of a part, which counts indices from the part's start.
absl::Status RefusalOfPart(const absl::Status& status,
                           int64_t first_coordinate);

}  // namespace localmass::parts

#endif  // LOCALMASS_CLIENT_CPP_SEND_PARTS_H_
