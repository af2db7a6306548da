#ifndef LOCALMASS_SERVER_MAIN_HEALTH_REFLECTION_H_
#define LOCALMASS_SERVER_MAIN_HEALTH_REFLECTION_H_

#include "grpcpp/server_builder.h"

namespace localmass::server {

// Replaces gRPC's reflection, which describes every schema in the program, by
// one that knows only the health service.
void ReflectHealthAlone(grpc::ServerBuilder& builder);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_HEALTH_REFLECTION_H_
