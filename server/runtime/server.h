#ifndef LOCALMASS_SERVER_RUNTIME_SERVER_H_
#define LOCALMASS_SERVER_RUNTIME_SERVER_H_

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/runtime/options.h"

namespace grpc {
class Channel;
class Server;
class ServerCompletionQueue;
class ServerCredentials;
}  // namespace grpc

namespace localmass::server {

class Listener;
struct CallEnvironment;

// LocalMassService and the health service, on one gRPC server.
class Server {
 public:
  // Without credentials, connections are plaintext.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const ServerOptions& options,
      std::shared_ptr<grpc::ServerCredentials> credentials = nullptr);

  // Stops the calls in flight and waits for their threads.
  ~Server();

  // As given, but with the port that was bound.
  const std::string& address() const { return address_; }
  std::shared_ptr<grpc::Channel> InProcessChannel();
  Load load() const;
  ConnectionCounts CountConnections();

  // Health says NOT_SERVING from now on, though calls are still answered.
  void ReportNotServing();

  // Refuses new calls and gives those in flight `timeout` to finish, then stops
  // them with UNAVAILABLE. False if one is in a step that cannot be stopped,
  // for which the destructor would wait.
  bool Drain(absl::Duration timeout);

 private:
  explicit Server(const ServerOptions& options);

  std::unique_ptr<CallEnvironment> environment_;
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Listener> listener_;
  std::vector<std::thread> network_threads_;
  std::string address_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_SERVER_H_
