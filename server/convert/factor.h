#ifndef SERVER_CONVERT_FACTOR_H_
#define SERVER_CONVERT_FACTOR_H_

#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/posterior.h"
#include "localmass/v1/measure.pb.h"
#include "server/field_path.h"

namespace localmass::server {

// Refuses only a kind or a family that is missing. The core checks the rest.
absl::StatusOr<core::Factor> ToCore(const v1::Factor& factor,
                                    const FieldPath& path);

absl::StatusOr<std::vector<core::Factor>> FactorsOf(
    const v1::Posterior& posterior, const FieldPath& path);

}  // namespace localmass::server

#endif  // SERVER_CONVERT_FACTOR_H_
