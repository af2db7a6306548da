#ifndef LOCALMASS_CLIENT_IO_MODEL_PRIOR_H_
#define LOCALMASS_CLIENT_IO_MODEL_PRIOR_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::io {

struct Prior {
  v1::Measure measure;
  std::string description;             // For the user.
  std::vector<double> default_scales;  // As in TableModel.
};

// Reads ModelOptions::priors. A parameter that they leave out gets a normal
// around 0 that is ten times as wide as its entry in `scales`.
absl::StatusOr<Prior> ChoosePrior(absl::Span<const std::string> arguments,
                                  absl::Span<const std::string> parameters,
                                  absl::Span<const double> scales);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_PRIOR_H_
