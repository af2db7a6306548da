#include "server/handlers/job.h"

#include "core/exec/status_macros.h"
#include "google/protobuf/arena.h"
#include "server/admission/cost.h"
#include "server/admission/wire_scan.h"
#include "server/handlers/batch_job.h"
#include "server/handlers/operations.h"
#include "server/handlers/parse.h"

namespace localmass::server {
namespace {

class SingleJob final : public Job {
 public:
  SingleJob(const CallOperation& operation, const Limits& limits)
      : operation_(operation), limits_(limits) {}

  absl::Status Admit(std::string bytes, MemoryReservation& memory) {
    const google::protobuf::Message& prototype = *operation_.prototype;
    LOCALMASS_ASSIGN_OR_RETURN(
        const int64_t scanned,
        ScanRequest(*prototype.GetDescriptor(), bytes, limits_));
    const auto parsed_bytes = static_cast<double>(scanned);
    LOCALMASS_RETURN_IF_ERROR(
        memory.Resize(static_cast<double>(bytes.size()) + parsed_bytes));
    LOCALMASS_ASSIGN_OR_RETURN(request_,
                               ParseScanned(prototype, bytes, arena_));
    std::string().swap(bytes);

    LOCALMASS_ASSIGN_OR_RETURN(cost_, operation_.estimate(*request_, limits_));
    LOCALMASS_RETURN_IF_ERROR(CheckCost(cost_, parsed_bytes, limits_));
    return memory.Resize(parsed_bytes + cost_.memory_bytes());
  }

  double evaluations() const override { return cost_.evaluations; }

  absl::StatusOr<std::string> Run(const core::Context& context) const override {
    LOCALMASS_ASSIGN_OR_RETURN(std::string response,
                               operation_.answer(*request_, {context}));
    LOCALMASS_RETURN_IF_ERROR(
        CheckResponseSize(static_cast<double>(response.size()), limits_));
    return response;
  }

 private:
  const CallOperation& operation_;
  const Limits& limits_;
  google::protobuf::Arena arena_;
  const google::protobuf::Message* request_ = nullptr;
  Cost cost_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Job>> AdmitJob(
    const google::protobuf::Descriptor& request_type, std::string request,
    const Limits& limits, int threads, MemoryReservation& memory) {
  const CallOperation* operation = FindOperation(request_type);
  if (operation == nullptr) {
    return AdmitBatchJob(std::move(request), limits, threads, memory);
  }
  auto job = std::make_unique<SingleJob>(*operation, limits);
  LOCALMASS_RETURN_IF_ERROR(job->Admit(std::move(request), memory));
  return job;
}

}  // namespace localmass::server
