#ifndef LOCALMASS_EMBEDDED_H_
#define LOCALMASS_EMBEDDED_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace localmass {

struct EmbeddedOptions {
  // Threads that compute. 0: one for each CPU that the process may use.
  int threads = 0;
  // What calls in flight may hold together. 0: half of the process's limit.
  int64_t max_memory_bytes = 0;
  // The largest request, up to 2047 MiB. 0: the server's default.
  int max_request_bytes = 0;
};

// The service inside this process, with the answers, errors and default limits
// of localmass-server, except that it waits for a model as long as that takes.
// It opens no port and writes no log.
class EmbeddedService {
 public:
  static absl::StatusOr<std::unique_ptr<EmbeddedService>> Start(
      const EmbeddedOptions& options = {});

  // Cancels the calls in flight and waits for their threads.
  ~EmbeddedService();
  EmbeddedService(const EmbeddedService&) = delete;
  EmbeddedService& operator=(const EmbeddedService&) = delete;

  // Reaches LocalMassService and the health service, from any thread. Make no
  // call on it once this object is gone.
  std::shared_ptr<grpc::Channel> channel() const;

 private:
  struct Impl;
  explicit EmbeddedService(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace localmass

#endif  // LOCALMASS_EMBEDDED_H_
