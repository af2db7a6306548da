#ifndef LOCALMASS_CLIENT_H_
#define LOCALMASS_CLIENT_H_

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "localmass/builders.h"
#include "localmass/model_functions.h"
#include "localmass/v1/batch.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace localmass {
namespace parts {
class Sender;
}  // namespace parts

// Paths of PEM files. New connections use what the files held at most a few
// seconds ago, so certificates can be replaced under a running program.
struct TlsOptions {
  std::string ca_file;           // Empty: the system's authorities.
  std::string certificate_file;  // With key_file, for mutual TLS.
  std::string key_file;
  std::string server_name;  // Expected of the server; empty: the target's host.
};

struct ClientOptions {
  std::optional<TlsOptions> tls;  // Absent: plain text.
  // A replica that is silent for this long is pinged. One that stays silent for
  // as long again loses its calls to the others.
  absl::Duration keepalive = absl::Seconds(5);
  // The server's own defaults; raise them together with its flags.
  int max_request_bytes = 512 << 20;
  int max_response_bytes = 64 << 20;
};

struct CallOptions {
  // Either of these two also stops the work on the server.
  absl::Duration timeout = absl::InfiniteDuration();  // Retries included.
  std::stop_token stop;
  // For the request's `log_density` measures, whose `model` is an index here.
  std::vector<ModelFunctions> models;
};

// Calls the localmass service. Copies are cheap and share their connections,
// and any number of threads may use one at once.
class Client {
 public:
  // `target` is any gRPC target: "host:port", "dns:///name:port" or
  // "ipv4:a:1,b:2". Calls take turns among its healthy replicas, and are tried
  // again where one is busy or gone. The first call opens the connections.
  static absl::StatusOr<Client> Connect(const std::string& target,
                                        const ClientOptions& options = {});

  // Uses a channel as it is, such as that of the embedded service.
  explicit Client(const std::shared_ptr<grpc::Channel>& channel);

  // A large audit, a large pool's masses and many coordinates' masses are sent
  // in parts, which the replicas share. See docs/networks.md.
  absl::StatusOr<v1::ComputeBallMassResponse> ComputeBallMass(
      const v1::ComputeBallMassRequest& request,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::ComputeCoordinateMassesResponse> ComputeCoordinateMasses(
      const v1::ComputeCoordinateMassesRequest& request,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::EstimateMassIndexResponse> EstimateMassIndex(
      const v1::EstimateMassIndexRequest& request,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::ComputeReKlBoundsResponse> ComputeReKlBounds(
      const v1::ComputeReKlBoundsRequest& request,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::AuditCoordinatesResponse> AuditCoordinates(
      const v1::AuditCoordinatesRequest& request,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::ComputeBayesFactorsResponse> ComputeBayesFactors(
      const v1::ComputeBayesFactorsRequest& request,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::AnalyzeModelResponse> AnalyzeModel(
      const v1::AnalyzeModelRequest& request,
      const CallOptions& options = {}) const;

  // Five of those, for requests that leave every other field at its default.
  absl::StatusOr<v1::ComputeBallMassResponse> ComputeBallMass(
      v1::Measure measure, v1::Balls balls,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::EstimateMassIndexResponse> EstimateMassIndex(
      v1::Measure measure, const Numbers& center,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::ComputeReKlBoundsResponse> ComputeReKlBounds(
      v1::Measure target, v1::Measure approximation, v1::Balls balls,
      const CallOptions& options = {}) const;
  absl::StatusOr<v1::AuditCoordinatesResponse> AuditCoordinates(
      v1::Measure target, v1::Measure approximation,
      const CallOptions& options = {}) const;
  // `model` is what Posterior() or LogDensity() builds.
  absl::StatusOr<v1::AnalyzeModelResponse> AnalyzeModel(
      v1::Measure model, const CallOptions& options = {}) const;

  // The index of a loss at its minimum `center`: `exponent` is lambda, and
  // `log_index` is m - 1.
  absl::StatusOr<v1::EstimateMassIndexResponse> LearningCoefficient(
      v1::Loss loss, const Numbers& center,
      const CallOptions& options = {}) const;

  // One result for each call, in order, each with its own status. A client made
  // by Connect() sends a large batch in parts, so that the replicas share it,
  // unless `options` has models.
  absl::StatusOr<v1::RunBatchResponse> RunBatch(
      const v1::RunBatchRequest& request,
      const CallOptions& options = {}) const;

  // OK where a replica is serving.
  absl::Status CheckHealth(const CallOptions& options = {}) const;

 private:
  friend class parts::Sender;
  class Connection;
  explicit Client(std::shared_ptr<const Connection> connection);

  std::shared_ptr<const Connection> connection_;
};

}  // namespace localmass

#endif  // LOCALMASS_CLIENT_H_
