#ifndef LOCALMASS_CLIENT_CLI_SOURCES_H_
#define LOCALMASS_CLIENT_CLI_SOURCES_H_

// Whether a question's measures go to the service in parts, or whole.

#include <memory>

#include "absl/status/status.h"
#include "client/cli/options.h"
#include "client/parts/coordinate_source.h"

namespace localmass::cli {

using SharedSource = std::shared_ptr<const parts::CoordinateSource>;

// Both are null where the request holds its measures.
struct Sources {
  SharedSource target;  // Or the only one.
  SharedSource approximation;
};

// Whether the question splits, if its measures can be cut.
bool SplitsIntoParts(const Options& options);

// A source that takes the measure over. Where it cannot be cut, that is null
// and the measure stays.
SharedSource TakeAsSource(v1::Measure& measure);

// The same draws without their weights.
SharedSource Unweighted(SharedSource draws);

// The refusal of what does not fit in one request, with what the user can do.
absl::Status TooLargeToSend(const Options& options, absl::string_view cause);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_SOURCES_H_
