#ifndef LOCALMASS_CLIENT_IO_MODEL_DEFAULT_PRIOR_H_
#define LOCALMASS_CLIENT_IO_MODEL_DEFAULT_PRIOR_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/io/model/model.h"
#include "localmass/v1/model.pb.h"

namespace localmass::io {

using Analyze = absl::FunctionRef<absl::StatusOr<v1::AnalyzeModelResponse>(
    const v1::AnalyzeModelRequest&)>;

// The model's analysis, with the model's own warnings. It has
// DEFAULT_PRIOR_MATTERS where a prior that the user did not choose moves an
// estimate by more than its standard error, or says more of a parameter than
// the data do. To find that out, it may call `analyze` a second time, for the
// MAP under far wider priors.
absl::StatusOr<v1::AnalyzeModelResponse> AnalyzeTableModel(
    const TableModel& model, Analyze analyze);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_DEFAULT_PRIOR_H_
