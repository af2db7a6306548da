// The plain parts of a request, as the core takes them. The core checks values.
#ifndef LOCALMASS_SERVER_CONVERT_REQUEST_H_
#define LOCALMASS_SERVER_CONVERT_REQUEST_H_

#include "absl/status/statusor.h"
#include "localmass/core/audit.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/context.h"
#include "localmass/core/coordinate_masses.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/measure.h"
#include "localmass/v1/audit.pb.h"
#include "localmass/v1/common.pb.h"
#include "localmass/v1/coordinate_masses.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::server {

core::Values ToCore(const google::protobuf::RepeatedField<double>& values);
core::Matrix ToCore(const v1::Matrix& matrix);
core::Norm ToCore(v1::Balls::Norm norm);
core::Balls ToCore(const v1::Balls& balls);
core::MassCurve ToCore(const v1::MassCurve& curve);
core::CoordinateBalls BallsOf(
    const v1::ComputeCoordinateMassesRequest& request);
core::AuditOptions AuditOptionsOf(const v1::AuditCoordinatesRequest& request);

// The server's context, with the caller's tolerance, seed and any lower budget.
absl::StatusOr<core::Context> WithAccuracy(core::Context context,
                                           const v1::Accuracy& accuracy);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_REQUEST_H_
