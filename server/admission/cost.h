// What a request will take, foreseen from its shape alone.
#ifndef LOCALMASS_SERVER_ADMISSION_COST_H_
#define LOCALMASS_SERVER_ADMISSION_COST_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/measure/size.h"
#include "localmass/v1/audit.pb.h"
#include "localmass/v1/ball_mass.pb.h"
#include "localmass/v1/bayes_factor.pb.h"
#include "localmass/v1/coordinate_masses.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/model.pb.h"
#include "localmass/v1/re_kl.pb.h"
#include "server/admission/limits.h"

namespace localmass::server {

struct Cost : core::Demand {
  double response_bytes = 0;

  // While it is made, a response exists as the core's result, as a message and
  // as bytes.
  double memory_bytes() const { return working_bytes + 6 * response_bytes; }
};

// These allocate nothing, and accept requests that are not valid. They fail on
// a count past its limit: coordinates, radii or a matrix's side.
absl::StatusOr<Cost> EstimateCost(const v1::ComputeBallMassRequest& request,
                                  const Limits& limits);
absl::StatusOr<Cost> EstimateCost(
    const v1::ComputeCoordinateMassesRequest& request, const Limits& limits);
absl::StatusOr<Cost> EstimateCost(const v1::EstimateMassIndexRequest& request,
                                  const Limits& limits);
absl::StatusOr<Cost> EstimateCost(const v1::ComputeReKlBoundsRequest& request,
                                  const Limits& limits);
absl::StatusOr<Cost> EstimateCost(const v1::AuditCoordinatesRequest& request,
                                  const Limits& limits);
absl::StatusOr<Cost> EstimateCost(const v1::ComputeBayesFactorsRequest& request,
                                  const Limits& limits);
absl::StatusOr<Cost> EstimateCost(const v1::AnalyzeModelRequest& request,
                                  const Limits& limits);

// Refuses a cost that the server could not meet even if it were idle.
absl::Status CheckCost(const Cost& cost, double parsed_bytes,
                       const Limits& limits);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_ADMISSION_COST_H_
