#include "client/cpp/model_request.h"

#include <utility>

namespace localmass::internal {

v1::AnalyzeModelRequest ModelRequest(v1::Measure posterior) {
  v1::AnalyzeModelRequest request;
  v1::Posterior& model = *request.mutable_model();
  model = std::move(*posterior.mutable_posterior());
  if (posterior.dimension() != 0)
    model.mutable_prior()->set_dimension(posterior.dimension());
  for (const v1::Variable& variable : posterior.variables()) {
    // A request has names only for single coordinates.
    if (!variable.shape().empty()) {
      request.clear_parameters();
      break;
    }
    request.add_parameters(variable.name());
  }
  return request;
}

}  // namespace localmass::internal
