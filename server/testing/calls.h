// A bare gRPC client: it sends any bytes, checks nothing and never retries.
#ifndef LOCALMASS_SERVER_TESTING_CALLS_H_
#define LOCALMASS_SERVER_TESTING_CALLS_H_

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace localmass::server {

using Channel = std::shared_ptr<grpc::Channel>;

inline constexpr char kBallMass[] =
    "/localmass.v1.LocalMassService/ComputeBallMass";
inline constexpr char kCoordinateMasses[] =
    "/localmass.v1.LocalMassService/ComputeCoordinateMasses";
inline constexpr char kMassIndex[] =
    "/localmass.v1.LocalMassService/EstimateMassIndex";
inline constexpr char kReKl[] =
    "/localmass.v1.LocalMassService/ComputeReKlBounds";
inline constexpr char kAudit[] =
    "/localmass.v1.LocalMassService/AuditCoordinates";
inline constexpr char kBayesFactors[] =
    "/localmass.v1.LocalMassService/ComputeBayesFactors";
inline constexpr char kModel[] = "/localmass.v1.LocalMassService/AnalyzeModel";
inline constexpr char kBatch[] = "/localmass.v1.LocalMassService/RunBatch";

// Long enough that only a hang reaches it.
inline constexpr absl::Duration kPatience = absl::Seconds(60);

struct Connection {
  // PEM texts. Without an authority the connection is plaintext.
  std::string authority;
  std::string certificate;
  std::string key;
  bool gzip = false;
};

// Always a connection of its own.
Channel Connect(const std::string& address, const Connection& connection = {});

// A call that has been sent. Destroying it cancels it.
class PendingCall {
 public:
  PendingCall(const Channel& channel, const std::string& method,
              const std::string& request, absl::Duration timeout = kPatience);
  ~PendingCall();

  void Cancel();
  // The response's bytes.
  absl::StatusOr<std::string> Wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

inline absl::StatusOr<std::string> Send(const Channel& channel,
                                        const std::string& method,
                                        const std::string& request) {
  return PendingCall(channel, method, request).Wait();
}

// OK only if SmallRequest gets the right answer.
absl::Status AskSmallQuestion(const Channel& channel);

// "SERVING", "NOT_SERVING", or the name of the call's error.
std::string Health(const Channel& channel, const std::string& service = "");

// Polls until `condition` holds; false after kPatience.
bool Eventually(absl::FunctionRef<bool()> condition);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_CALLS_H_
