#include "server/handlers/batch_job.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "core/exec/status_macros.h"
#include "google/protobuf/arena.h"
#include "localmass/v1/batch.pb.h"
#include "server/admission/cost.h"
#include "server/admission/wire_scan.h"
#include "server/handlers/as_field.h"
#include "server/handlers/operations.h"
#include "server/handlers/parse.h"

namespace localmass::server {
namespace {

// Even an empty item has a record, and an error to send back.
constexpr double kItemBytes = 1024;
constexpr double kLeastResultBytes = 200;
constexpr double kItemEvaluations = 50;

// Items below this run side by side. The others take turns, so that a batch
// needs memory for only one of them, and share the pool inside themselves.
constexpr double kLightItemBytes = 16 * kMiB;

struct Item {
  absl::Status refusal;  // If it is not OK, the rest is unset.
  double parsed_bytes = 0;
  const CallOperation* operation = nullptr;
  const google::protobuf::Message* request = nullptr;
  Cost cost;

  bool light() const { return cost.memory_bytes() <= kLightItemBytes; }
};

std::string ErrorResult(const absl::Status& status) {
  v1::Result result;
  result.set_code(static_cast<int>(status.code()));
  result.set_message(std::string(status.message()));
  return result.SerializeAsString();
}

class BatchJob final : public Job {
 public:
  BatchJob(const Limits& limits, ModelCaller* caller)
      : limits_(limits), caller_(caller) {}

  absl::Status Admit(std::string bytes, int threads,
                     MemoryReservation& memory) {
    const auto request_bytes = static_cast<double>(bytes.size());
    LOCALMASS_ASSIGN_OR_RETURN(const int64_t count, CountCalls(bytes));
    double parsed_bytes = kItemBytes * static_cast<double>(count);
    LOCALMASS_RETURN_IF_ERROR(memory.Resize(request_bytes + parsed_bytes));
    items_.reserve(count);
    LOCALMASS_RETURN_IF_ERROR(ForEachCall(bytes, [&](absl::string_view call) {
      Item& item = items_.emplace_back();
      item.refusal = Scan(call, item);
      parsed_bytes += item.parsed_bytes;
      return CheckMemory(parsed_bytes, limits_.max_memory_bytes);
    }));

    LOCALMASS_RETURN_IF_ERROR(memory.Resize(request_bytes + parsed_bytes));
    auto item = items_.begin();
    LOCALMASS_RETURN_IF_ERROR(ForEachCall(bytes, [&](absl::string_view call) {
      if (item->refusal.ok()) item->refusal = ParseAndEstimate(call, *item);
      ++item;
      return absl::OkStatus();
    }));
    std::string().swap(bytes);

    cost_ = TotalCost(threads);
    LOCALMASS_RETURN_IF_ERROR(CheckCost(cost_, parsed_bytes, limits_));
    return memory.Resize(parsed_bytes + cost_.memory_bytes());
  }

  double evaluations() const override { return cost_.evaluations; }

  absl::StatusOr<std::string> Run(const core::Context& context) const override {
    Progress progress{.results = std::vector<std::string>(items_.size())};
    const auto run_if = [&](bool light) {
      return [&, light](int64_t i) {
        if (items_[i].light() == light) RunItem(i, context, progress);
      };
    };
    ForEachItem(context.pool, run_if(/*light=*/true));
    ForEachItem(nullptr, run_if(/*light=*/false));
    LOCALMASS_RETURN_IF_ERROR(progress.failure);

    std::string response;
    response.reserve(progress.bytes);
    for (const std::string& result : progress.results) response += result;
    return response;
  }

 private:
  struct Progress {
    std::vector<std::string> results;
    std::atomic<int64_t> bytes = 0;
    std::atomic<bool> failed = false;
    absl::Status failure;  // Written by the thread that set `failed`.

    void FailIf(const absl::Status& status) {
      if (!status.ok() && !failed.exchange(true)) failure = status;
    }
  };

  absl::StatusOr<int64_t> CountCalls(absl::string_view bytes) const {
    int64_t count = 0;
    LOCALMASS_RETURN_IF_ERROR(ForEachCall(bytes, [&](absl::string_view) {
      return CheckResponseSize(kLeastResultBytes * static_cast<double>(++count),
                               limits_);
    }));
    return count;
  }

  absl::Status Scan(absl::string_view call, Item& item) const {
    LOCALMASS_ASSIGN_OR_RETURN(
        const int64_t parsed_bytes,
        ScanRequest(*v1::Call::descriptor(), call, limits_));
    item.parsed_bytes = static_cast<double>(parsed_bytes);
    return absl::OkStatus();
  }

  absl::Status ParseAndEstimate(absl::string_view bytes, Item& item) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const google::protobuf::Message* message,
        ParseScanned(v1::Call::default_instance(), bytes, arena_));
    const auto& call = static_cast<const v1::Call&>(*message);
    const google::protobuf::FieldDescriptor* field =
        v1::Call::descriptor()->FindFieldByNumber(call.request_case());
    if (field == nullptr) {
      return absl::InvalidArgumentError(
          "the call is empty; it needs a request, such as compute_ball_mass");
    }
    item.operation = FindOperation(*field->message_type());
    item.request = &v1::Call::GetReflection()->GetMessage(call, field);
    LOCALMASS_ASSIGN_OR_RETURN(
        const Cost cost, item.operation->estimate(*item.request, limits_));
    LOCALMASS_RETURN_IF_ERROR(CheckCost(cost, item.parsed_bytes, limits_));
    item.cost = cost;
    return absl::OkStatus();
  }

  Cost TotalCost(int threads) const {
    Cost total;
    double light_sum = 0;
    double light_most = 0;
    double heavy_most = 0;
    for (const Item& item : items_) {
      total.evaluations += kItemEvaluations + item.cost.evaluations;
      total.response_bytes +=
          std::max(item.cost.response_bytes, kLeastResultBytes);
      double& most = item.light() ? light_most : heavy_most;
      most = std::max(most, item.cost.working_bytes);
      if (item.light()) light_sum += item.cost.working_bytes;
    }
    total.working_bytes =
        std::max(heavy_most, std::min(light_sum, threads * light_most));
    return total;
  }

  void ForEachItem(core::ThreadPool* pool,
                   absl::FunctionRef<void(int64_t)> body) const {
    if (pool != nullptr) return pool->ParallelFor(std::ssize(items_), body);
    for (int64_t i = 0; i < std::ssize(items_); ++i) body(i);
  }

  void RunItem(int64_t index, const core::Context& context,
               Progress& progress) const {
    if (progress.failed) return;
    const Item& item = items_[index];
    const absl::StatusOr<std::string> response =
        item.refusal.ok()
            ? item.operation->answer(*item.request, {context, caller_})
            : item.refusal;
    // An interruption lasts, and it ends the batch, not only this item.
    if (context.interrupt) progress.FailIf(context.interrupt());

    std::string& result = progress.results[index];
    result =
        AsField(v1::RunBatchResponse::kResultsFieldNumber,
                response.ok() ? AsField(item.operation->result_field, *response)
                              : ErrorResult(response.status()));
    progress.FailIf(CheckResponseSize(
        static_cast<double>(progress.bytes += std::ssize(result)), limits_));
  }

  const Limits& limits_;
  ModelCaller* const caller_;
  google::protobuf::Arena arena_;
  std::vector<Item> items_;
  Cost cost_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Job>> AdmitBatchJob(std::string request,
                                                   const Limits& limits,
                                                   int threads,
                                                   MemoryReservation& memory,
                                                   ModelCaller* caller) {
  auto job = std::make_unique<BatchJob>(limits, caller);
  LOCALMASS_RETURN_IF_ERROR(job->Admit(std::move(request), threads, memory));
  return job;
}

}  // namespace localmass::server
