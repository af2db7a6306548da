#include "server/testing/crowd.h"

#include <memory>

#include "absl/time/clock.h"
#include "grpcpp/channel.h"
#include "grpcpp/generic/generic_stub.h"

namespace localmass::server {
namespace {

struct Flight {
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
  grpc::ByteBuffer response;
  grpc::Status status;
};

void Count(Flight& flight, const std::string& expected, CrowdOutcome& outcome) {
  grpc::Slice bytes;
  if (flight.status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    ++outcome.unavailable;
  } else if (flight.status.ok() &&
             flight.response.DumpToSingleSlice(&bytes).ok() &&
             std::string(bytes.begin(), bytes.end()) == expected) {
    ++outcome.answered;
  } else {
    ++outcome.other;
  }
}

}  // namespace

CrowdOutcome SendCrowd(const Channel& channel, const Crowd& crowd) {
  const std::string expected = Send(channel, kBallMass, crowd.request).value();
  const grpc::Slice slice(crowd.request);
  const grpc::ByteBuffer request(&slice, 1);
  grpc::GenericStub stub(channel);
  grpc::CompletionQueue queue;
  CrowdOutcome outcome;
  const absl::Time start = absl::Now();
  const absl::Duration spacing = crowd.calls_per_second > 0
                                     ? absl::Seconds(1 / crowd.calls_per_second)
                                     : absl::ZeroDuration();
  for (int64_t sent = 0, ended = 0; ended < crowd.calls;) {
    const bool may_send =
        sent < crowd.calls && sent - ended < crowd.most_in_flight;
    const absl::Time due =
        may_send ? start + sent * spacing : absl::Now() + kPatience;
    void* tag = nullptr;
    bool ok = false;
    if (absl::Now() >= due) {
      auto* flight = new Flight;
      flight->context.set_deadline(
          absl::ToChronoTime(absl::Now() + crowd.timeout));
      flight->reader =
          stub.PrepareUnaryCall(&flight->context, kBallMass, request, &queue);
      flight->reader->StartCall();
      flight->reader->Finish(&flight->response, &flight->status, flight);
      ++sent;
    } else if (queue.AsyncNext(&tag, &ok, absl::ToChronoTime(due)) ==
               grpc::CompletionQueue::GOT_EVENT) {
      Count(*std::unique_ptr<Flight>(static_cast<Flight*>(tag)), expected,
            outcome);
      ++ended;
    }
  }
  outcome.elapsed = absl::Now() - start;
  return outcome;
}

}  // namespace localmass::server
