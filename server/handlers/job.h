#ifndef LOCALMASS_SERVER_HANDLERS_JOB_H_
#define LOCALMASS_SERVER_HANDLERS_JOB_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"
#include "localmass/core/context.h"
#include "server/admission/limits.h"
#include "server/admission/memory_budget.h"
#include "server/convert/model_caller.h"

namespace localmass::server {

// A request that is parsed, within the limits and ready to run. It goes from
// bytes to bytes and knows nothing of gRPC.
class Job {
 public:
  virtual ~Job() = default;

  // The estimate, for choosing a lane.
  virtual double evaluations() const = 0;

  // The serialised response. If it is interrupted, it may be run again.
  virtual absl::StatusOr<std::string> Run(
      const core::Context& context) const = 0;
};

// Admits a serialised request of any of the unary methods. `memory` grows
// ahead of each allocation, and ends at what the job needs on a pool of
// `threads`. The job refers to `limits`.
absl::StatusOr<std::unique_ptr<Job>> AdmitJob(
    const google::protobuf::Descriptor& request_type, std::string request,
    const Limits& limits, int threads, MemoryReservation& memory);

// The same for the first message of RunWithModel, whose last message the job
// makes. The job refers to `caller`, and must run without a pool.
absl::StatusOr<std::unique_ptr<Job>> AdmitModelJob(std::string request,
                                                   const Limits& limits,
                                                   MemoryReservation& memory,
                                                   ModelCaller& caller);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_HANDLERS_JOB_H_
