// The core's answers, as they go on the wire.
#ifndef LOCALMASS_SERVER_CONVERT_RESPONSE_H_
#define LOCALMASS_SERVER_CONVERT_RESPONSE_H_

#include <vector>

#include "localmass/core/audit.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/coordinate_masses.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"
#include "localmass/v1/audit.pb.h"
#include "localmass/v1/ball_mass.pb.h"
#include "localmass/v1/coordinate_masses.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/re_kl.pb.h"

namespace localmass::server {

void ToProto(const core::Estimate& from, v1::Estimate& to);
void ToProto(const std::vector<core::Warning>& from,
             google::protobuf::RepeatedPtrField<v1::Warning>& to);

v1::ScaleOrder ToProto(core::ScaleOrder order);
void ToProto(const core::ReKlAtRadius& from, v1::ReKlAtRadius& to);

void ToProto(const core::BallMasses& from, v1::ComputeBallMassResponse& to);
void ToProto(const core::CoordinateMasses& from,
             v1::ComputeCoordinateMassesResponse& to);
void ToProto(const core::MassIndex& from, v1::EstimateMassIndexResponse& to);
void ToProto(const core::ReKlBounds& from, v1::ComputeReKlBoundsResponse& to);
void ToProto(const core::Audit& from, v1::AuditCoordinatesResponse& to);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_RESPONSE_H_
