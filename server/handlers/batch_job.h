#ifndef LOCALMASS_SERVER_HANDLERS_BATCH_JOB_H_
#define LOCALMASS_SERVER_HANDLERS_BATCH_JOB_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/handlers/job.h"

namespace localmass::server {

// AdmitJob, for a RunBatchRequest. `caller` is null outside RunWithModel.
absl::StatusOr<std::unique_ptr<Job>> AdmitBatchJob(std::string request,
                                                   const Limits& limits,
                                                   int threads,
                                                   MemoryReservation& memory,
                                                   ModelCaller* caller);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_HANDLERS_BATCH_JOB_H_
