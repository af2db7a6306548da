#include "server/testing/models.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "grpcpp/channel.h"
#include "localmass/v1/service.grpc.pb.h"
#include "server/testing/requests.h"

namespace localmass::server {

absl::Status EvaluateNormal(absl::Span<const double> points,
                            absl::Span<double> log_densities,
                            absl::Span<double> gradients) {
  std::fill(log_densities.begin(), log_densities.end(), 0);
  for (size_t i = 0; i < points.size(); ++i) {
    const size_t row = i * log_densities.size() / points.size();
    log_densities[row] -= points[i] * points[i] / 2;
    gradients[i] = -points[i];
  }
  return absl::OkStatus();
}

v1::RunWithModelRequest NormalReply(const v1::ModelQuery& query) {
  v1::RunWithModelRequest message;
  auto& log_densities = *message.mutable_reply()->mutable_log_densities();
  auto& gradients = *message.mutable_reply()->mutable_values();
  log_densities.Resize(static_cast<int>(query.points().rows()), 0);
  gradients.Resize(query.points().values_size(), 0);
  EvaluateNormal(
      query.points().values(),
      absl::MakeSpan(log_densities.mutable_data(), log_densities.size()),
      absl::MakeSpan(gradients.mutable_data(), gradients.size()))
      .IgnoreError();
  return message;
}

v1::ComputeBallMassRequest SmallModelRequest() {
  v1::ComputeBallMassRequest request = SmallRequest();
  v1::Marginal& marginal = *request.mutable_measure()->mutable_marginal();
  marginal.mutable_measure()->mutable_log_density()->set_dimension(2);
  marginal.add_coordinates(0);
  return request;
}

v1::RunWithModelRequest Opening(const v1::ComputeBallMassRequest& request) {
  v1::RunWithModelRequest message;
  *message.mutable_call()->mutable_compute_ball_mass() = request;
  return message;
}

struct BareStream::Parts {
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::RunWithModelRequest,
                                           v1::RunWithModelResponse>>
      stream;
};

BareStream::BareStream(const Channel& channel, absl::Duration timeout)
    : parts_(std::make_unique<Parts>()) {
  parts_->context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  parts_->stream =
      v1::LocalMassService::Stub(channel).RunWithModel(&parts_->context);
}

BareStream::~BareStream() { parts_->context.TryCancel(); }

void BareStream::Write(const v1::RunWithModelRequest& message) {
  parts_->stream->Write(message);
}

std::optional<v1::RunWithModelResponse> BareStream::Read() {
  v1::RunWithModelResponse message;
  if (!parts_->stream->Read(&message)) return std::nullopt;
  return message;
}

void BareStream::CloseWrites() { parts_->stream->WritesDone(); }

absl::Status BareStream::Finish() {
  while (Read()) {
  }
  const grpc::Status status = parts_->stream->Finish();
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

absl::StatusOr<v1::RunWithModelResponse> BareStream::Converse(
    absl::FunctionRef<v1::RunWithModelRequest(const v1::ModelQuery&)> reply) {
  std::optional<v1::RunWithModelResponse> message = Read();
  for (; message && message->has_query(); message = Read())
    Write(reply(message->query()));
  if (absl::Status status = Finish(); !status.ok()) return status;
  if (!message) return absl::InternalError("the stream had no answer");
  return *std::move(message);
}

}  // namespace localmass::server
