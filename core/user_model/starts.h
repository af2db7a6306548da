#ifndef CORE_USER_MODEL_STARTS_H_
#define CORE_USER_MODEL_STARTS_H_

#include <Eigen/Core>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/measure/node.h"
#include "core/sampler/gradient_source.h"
#include "core/user_model/user_density.h"

namespace localmass::core {

// Draws that may serve a model that has no start of its own.
struct SpareStart {
  const DrawsNode* draws = nullptr;
  absl::Span<const Variable> variables;        // Of the draws.
  absl::Span<const Variable> model_variables;  // If the model has none.
  bool matches_by_position = false;
};

// A point with mass for each chain of an ensemble: from the model's start, else
// from the spare one, else at random. Draws are taken from all their chains.
absl::StatusOr<Eigen::MatrixXd> FindStarts(const UserDensity& density,
                                           const SpareStart& spare,
                                           GradientSource& source);

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_STARTS_H_
