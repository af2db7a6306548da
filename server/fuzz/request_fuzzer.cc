// Sends any bytes down the whole path of a call: scanning, parsing, estimating,
// conversion and the core. The first byte picks the method.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <type_traits>

#include "localmass/v1/user_model.pb.h"
#include "server/handlers/job.h"
#include "server/handlers/model_messages.h"

namespace localmass::server {
namespace {

// Tight, so that each input is quick.
constexpr Limits kLimits = {.max_response_bytes = 64 * kKiB,
                            .max_memory_bytes = 32 * kMiB,
                            .max_evaluations = 400'000};

// The least that admits a small model.
constexpr Limits kModelLimits = {.max_response_bytes = kMiB,
                                 .max_memory_bytes = 32 * kMiB,
                                 .max_evaluations = 4'000'000};

// A standard normal, whose maps repeat or drop numbers. It soon gives up, so
// that each input is quick.
class BriefCaller final : public ModelCaller {
 public:
  absl::Status Ask(const ModelBlock& block) override {
    if (++blocks_ > 30) return absl::InvalidArgumentError("enough");
    const bool evaluates = block.kind == v1::ModelQuery::KIND_EVALUATE;
    std::fill(block.log_densities.begin(), block.log_densities.end(), 0);
    for (size_t i = 0; i < block.values.size(); ++i) {
      const double x =
          block.points[i * block.points.size() / block.values.size()];
      block.values[i] = evaluates ? -x : x;
      if (evaluates) block.log_densities[i / block.columns] -= x * x / 2;
    }
    return absl::OkStatus();
  }

 private:
  int blocks_ = 0;
};

void Require(bool condition, absl::string_view complaint) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", std::string(complaint).c_str());
  std::abort();
}

// INTERNAL would mean a NaN or another fault of ours.
void RequireAnswerOrRefusal(int code, absl::string_view message) {
  const auto status = static_cast<absl::StatusCode>(code);
  Require(status == absl::StatusCode::kOk ||
              status == absl::StatusCode::kInvalidArgument ||
              status == absl::StatusCode::kUnimplemented,
          message);
}

template <typename Response>
void CheckItems(const Response&) {}

void CheckItems(const v1::RunBatchResponse& response) {
  for (const v1::Result& result : response.results()) {
    RequireAnswerOrRefusal(result.code(), result.message());
  }
}

void CheckItems(const v1::RunWithModelResponse& response) {
  CheckItems(response.batch());
}

// Any message may also come where a reply is due.
void ReadAsReply(const std::string& message) {
  const std::array<double, 1> point = {};
  std::array<double, 1> log_density;
  std::array<double, 1> gradient;
  const absl::Status status =
      ReadReply(message,
                {.columns = 1,
                 .points = point,
                 .log_densities = absl::MakeSpan(log_density),
                 .values = absl::MakeSpan(gradient)},
                kLimits);
  RequireAnswerOrRefusal(status.raw_code(), status.message());
}

template <typename Request, typename Response>
void Serve(const std::string& request) {
  MemoryBudget budget(kLimits.max_memory_bytes);
  MemoryReservation memory(budget);
  BriefCaller caller;
  const auto job =
      std::is_same_v<Request, v1::RunWithModelRequest>
          ? AdmitModelJob(request, kModelLimits, memory, caller)
          : AdmitJob(*Request::descriptor(), request, kLimits, 1, memory);
  const absl::StatusOr<std::string> bytes =
      job.ok() ? (*job)->Run({.max_evaluations = kLimits.max_evaluations})
               : job.status();
  RequireAnswerOrRefusal(bytes.status().raw_code(), bytes.status().message());
  if (!bytes.ok()) return;
  Response response;
  Require(response.ParseFromString(*bytes), "the response does not parse");
  CheckItems(response);
}

}  // namespace
}  // namespace localmass::server

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace v1 = localmass::v1;
  using localmass::server::Serve;
  if (size == 0) return 0;
  const std::string request(data + 1, data + size);
  switch (data[0] % 9) {
    case 0:
      Serve<v1::ComputeBallMassRequest, v1::ComputeBallMassResponse>(request);
      break;
    case 1:
      Serve<v1::EstimateMassIndexRequest, v1::EstimateMassIndexResponse>(
          request);
      break;
    case 2:
      Serve<v1::ComputeReKlBoundsRequest, v1::ComputeReKlBoundsResponse>(
          request);
      break;
    case 3:
      Serve<v1::AuditCoordinatesRequest, v1::AuditCoordinatesResponse>(request);
      break;
    case 4:
      Serve<v1::AnalyzeModelRequest, v1::AnalyzeModelResponse>(request);
      break;
    case 6:
      localmass::server::ReadAsReply(request);
      Serve<v1::RunWithModelRequest, v1::RunWithModelResponse>(request);
      break;
    case 7:
      Serve<v1::ComputeCoordinateMassesRequest,
            v1::ComputeCoordinateMassesResponse>(request);
      break;
    case 8:
      Serve<v1::ComputeBayesFactorsRequest, v1::ComputeBayesFactorsResponse>(
          request);
      break;
    default:
      Serve<v1::RunBatchRequest, v1::RunBatchResponse>(request);
  }
  return 0;
}
