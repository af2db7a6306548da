#include "server/handlers/job.h"

#include <utility>
#include <vector>

#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "google/protobuf/arena.h"
#include "server/admission/cost.h"
#include "server/admission/wire_scan.h"
#include "server/handlers/as_field.h"
#include "server/handlers/batch_job.h"
#include "server/handlers/operations.h"
#include "server/handlers/parse.h"

namespace localmass::server {
namespace {

class SingleJob final : public Job {
 public:
  SingleJob(const CallOperation& operation, const Limits& limits,
            ModelCaller* caller)
      : operation_(operation), limits_(limits), caller_(caller) {}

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
    LOCALMASS_ASSIGN_OR_RETURN(
        std::string response, operation_.answer(*request_, {context, caller_}));
    LOCALMASS_RETURN_IF_ERROR(
        CheckResponseSize(static_cast<double>(response.size()), limits_));
    return response;
  }

 private:
  const CallOperation& operation_;
  const Limits& limits_;
  ModelCaller* const caller_;
  google::protobuf::Arena arena_;
  const google::protobuf::Message* request_ = nullptr;
  Cost cost_;
};

// Puts another job's response inside nested fields, the innermost first.
class EnclosedJob final : public Job {
 public:
  EnclosedJob(std::unique_ptr<Job> job, std::vector<int> fields)
      : job_(std::move(job)), fields_(std::move(fields)) {}

  double evaluations() const override { return job_->evaluations(); }

  absl::StatusOr<std::string> Run(const core::Context& context) const override {
    LOCALMASS_ASSIGN_OR_RETURN(std::string response, job_->Run(context));
    for (const int field : fields_) response = AsField(field, response);
    return response;
  }

 private:
  std::unique_ptr<Job> job_;
  std::vector<int> fields_;
};

absl::StatusOr<std::unique_ptr<Job>> AdmitFor(
    ModelCaller* caller, const google::protobuf::Descriptor& request_type,
    std::string request, const Limits& limits, int threads,
    MemoryReservation& memory) {
  const CallOperation* operation = FindOperation(request_type);
  if (operation == nullptr) {
    return AdmitBatchJob(std::move(request), limits, threads, memory, caller);
  }
  auto job = std::make_unique<SingleJob>(*operation, limits, caller);
  LOCALMASS_RETURN_IF_ERROR(job->Admit(std::move(request), memory));
  return job;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Job>> AdmitJob(
    const google::protobuf::Descriptor& request_type, std::string request,
    const Limits& limits, int threads, MemoryReservation& memory) {
  return AdmitFor(nullptr, request_type, std::move(request), limits, threads,
                  memory);
}

absl::StatusOr<std::unique_ptr<Job>> AdmitModelJob(std::string request,
                                                   const Limits& limits,
                                                   MemoryReservation& memory,
                                                   ModelCaller& caller) {
  using Opening = v1::RunWithModelRequest;
  LOCALMASS_ASSIGN_OR_RETURN(ChosenField chosen,
                             ReadChoice(*Opening::descriptor(), request));
  if (chosen.field->number() == Opening::kReplyFieldNumber) {
    return core::FieldError(
        "reply", " came first; a stream starts with a call or a batch");
  }
  std::vector<int> fields = {v1::RunWithModelResponse::kBatchFieldNumber};
  if (chosen.field->number() == Opening::kCallFieldNumber) {
    LOCALMASS_ASSIGN_OR_RETURN(
        chosen, ReadChoice(*v1::Call::descriptor(), chosen.contents));
    fields = {FindOperation(*chosen.field->message_type())->result_field,
              v1::RunWithModelResponse::kResultFieldNumber};
  }
  // A message's only field runs to its end.
  request.erase(0, request.size() - chosen.contents.size());
  LOCALMASS_ASSIGN_OR_RETURN(std::unique_ptr<Job> job,
                             AdmitFor(&caller, *chosen.field->message_type(),
                                      std::move(request), limits,
                                      /*threads=*/1, memory));
  return std::make_unique<EnclosedJob>(std::move(job), std::move(fields));
}

}  // namespace localmass::server
