#ifndef LOCALMASS_SERVER_CONVERT_MODEL_CALLER_H_
#define LOCALMASS_SERVER_CONVERT_MODEL_CALLER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "localmass/core/context.h"
#include "localmass/v1/user_model.pb.h"

namespace localmass::server {

// A block of points for one of the caller's functions, and room for the reply.
struct ModelBlock {
  v1::ModelQuery::Kind kind = v1::ModelQuery::KIND_EVALUATE;
  uint32_t model = 0;
  int64_t columns = 0;
  absl::Span<const double> points;
  absl::Span<double> log_densities;
  absl::Span<double> values;
};

// Whoever holds the functions of a request's log densities.
class ModelCaller {
 public:
  // Fills the block's outputs.
  virtual absl::Status Ask(const ModelBlock& block) = 0;

 protected:
  ~ModelCaller() = default;
};

struct RequestContext : core::Context {
  ModelCaller* caller = nullptr;  // Null outside RunWithModel.
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_MODEL_CALLER_H_
