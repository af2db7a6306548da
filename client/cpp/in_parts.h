#ifndef LOCALMASS_CLIENT_CPP_IN_PARTS_H_
#define LOCALMASS_CLIENT_CPP_IN_PARTS_H_

#include <cstdint>
#include <functional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/parts/coordinate_source.h"
#include "localmass/client.h"

// The calls that can be cut along the coordinates. Each takes a request without
// its measures, and makes one call where the work is small.
namespace localmass::parts {

struct PartsOptions {
  CallOptions call;  // Its timeout is for all the parts together.
  // Hears how many coordinates are done, on one thread at a time.
  std::function<void(int64_t done, int64_t total)> progress;
  // If positive, it replaces the usual number of coordinates in a part.
  int64_t coordinates_in_part = 0;
  // If positive, it replaces the client's limit, below which parts stay.
  int64_t max_request_bytes = 0;
};

absl::StatusOr<v1::AuditCoordinatesResponse> AuditInParts(
    const Client& client, const CoordinateSource& target,
    const CoordinateSource& approximation,
    const v1::AuditCoordinatesRequest& settings, const PartsOptions& options);

// The masses of the source's pool.
absl::StatusOr<v1::ComputeBallMassResponse> PooledMassInParts(
    const Client& client, const CoordinateSource& source,
    const v1::ComputeBallMassRequest& settings, const PartsOptions& options);

// Gets the lists of one part, whose balls follow those of the part before. It
// is called on one thread at a time. A part may span several variables.
using MassSink =
    absl::FunctionRef<absl::Status(const v1::ComputeCoordinateMassesResponse&)>;

// Gives the lists to `sink`, and returns the rest of the answer.
absl::StatusOr<v1::ComputeCoordinateMassesResponse> CoordinateMassesInParts(
    const Client& client, const CoordinateSource& source,
    const v1::ComputeCoordinateMassesRequest& settings,
    const PartsOptions& options, MassSink sink);

}  // namespace localmass::parts

#endif  // LOCALMASS_CLIENT_CPP_IN_PARTS_H_
