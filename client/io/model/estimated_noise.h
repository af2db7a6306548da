#ifndef LOCALMASS_CLIENT_IO_MODEL_ESTIMATED_NOISE_H_
#define LOCALMASS_CLIENT_IO_MODEL_ESTIMATED_NOISE_H_

#include <optional>
#include <string>

#include "absl/types/span.h"
#include "client/io/model/model.h"
#include "client/io/model/scales.h"

namespace localmass::io {

// NOISE_TAKEN_AS_KNOWN, where allowing for the error of a Gaussian regression's
// estimated noise scale would widen its 95% intervals by more than 5%.
// `columns` are all those of the table.
std::optional<v1::Warning> EstimatedNoiseWarning(
    const Residuals& residuals, const TableModel& model,
    const TableModelOptions& options, absl::Span<const std::string> columns);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_ESTIMATED_NOISE_H_
