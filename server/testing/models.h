// A model that tests evaluate, and a bare client of RunWithModel.
#ifndef LOCALMASS_SERVER_TESTING_MODELS_H_
#define LOCALMASS_SERVER_TESTING_MODELS_H_

#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "localmass/v1/user_model.pb.h"
#include "server/testing/calls.h"

namespace localmass::server {

// The standard normal, in any dimension.
absl::Status EvaluateNormal(absl::Span<const double> points,
                            absl::Span<double> log_densities,
                            absl::Span<double> gradients);
v1::RunWithModelRequest NormalReply(const v1::ModelQuery& query);

// SmallRequest, asked of the first coordinate of a log density in the plane.
v1::ComputeBallMassRequest SmallModelRequest();
v1::RunWithModelRequest Opening(const v1::ComputeBallMassRequest& request);
// Well beyond the sampling error of its mass.
inline constexpr double kModelMassTolerance = 0.05;

// A stream that has begun. It checks nothing and never retries, and destroying
// it cancels it.
class BareStream {
 public:
  explicit BareStream(const Channel& channel,
                      absl::Duration timeout = kPatience);
  ~BareStream();

  void Write(const v1::RunWithModelRequest& message);
  // Absent once the stream has ended.
  std::optional<v1::RunWithModelResponse> Read();
  void CloseWrites();
  // Discards what is left to read, and waits for the status.
  absl::Status Finish();

  // Replies to every query, and returns the last message.
  absl::StatusOr<v1::RunWithModelResponse> Converse(
      absl::FunctionRef<v1::RunWithModelRequest(const v1::ModelQuery&)> reply =
          NormalReply);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_MODELS_H_
