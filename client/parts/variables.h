#ifndef LOCALMASS_CLIENT_PARTS_VARIABLES_H_
#define LOCALMASS_CLIENT_PARTS_VARIABLES_H_

#include "absl/types/span.h"
#include "localmass/core/variable.h"
#include "localmass/v1/measure.pb.h"

// Variables, to and from their messages.
namespace localmass::parts {

inline core::Variable VariableOf(const v1::Variable& message) {
  return {message.name(),
          {message.shape().begin(), message.shape().end()},
          {message.labels().begin(), message.labels().end()},
          {message.dimensions().begin(), message.dimensions().end()}};
}

inline void AddVariables(absl::Span<const core::Variable> variables,
                         v1::Measure& measure) {
  for (const core::Variable& each : variables) {
    v1::Variable& variable = *measure.add_variables();
    variable.set_name(each.name);
    variable.mutable_shape()->Add(each.shape.begin(), each.shape.end());
    variable.mutable_labels()->Add(each.labels.begin(), each.labels.end());
    variable.mutable_dimensions()->Add(each.dimensions.begin(),
                                       each.dimensions.end());
  }
}

}  // namespace localmass::parts

#endif  // LOCALMASS_CLIENT_PARTS_VARIABLES_H_
