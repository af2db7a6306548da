// What the service adds to the mathematics, over loopback, with the real server
// logging every call. Each figure is a ratio of two things timed in turns.
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "bench/service/harness.h"
#include "google/protobuf/arena.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "grpcpp/channel.h"
#include "localmass/core/ball_mass.h"
#include "localmass/v1/service.grpc.pb.h"
#include "server/testing/calls.h"
#include "server/testing/requests.h"
#include "server/testing/server_process.h"

namespace localmass::bench {
namespace {

using Stub = v1::LocalMassService::Stub;

// The median seconds of each. Taking turns exposes both to the same noise.
std::pair<double, double> Race(int rounds, absl::FunctionRef<void()> first,
                               absl::FunctionRef<void()> second) {
  std::vector<double> firsts;
  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    firsts.push_back(SecondsOf(first));
    seconds.push_back(SecondsOf(second));
  }
  return {Median(firsts), Median(seconds)};
}

void Ask(Stub& stub, const v1::ComputeBallMassRequest& request) {
  grpc::ClientContext context;
  v1::ComputeBallMassResponse response;
  Require(stub.ComputeBallMass(&context, request, &response).ok(), "a mass");
}

void Ask(Stub& stub, const v1::RunBatchRequest& batch) {
  grpc::ClientContext context;
  google::protobuf::Arena arena;
  auto& response = *v1::RunBatchResponse::default_instance().New(&arena);
  Require(stub.RunBatch(&context, batch, &response).ok() &&
              response.results(batch.calls_size() - 1).code() == 0,
          "the batch's answers");
}

void AskCore(const v1::ComputeBallMassRequest& request) {
  const auto values = [](const auto& list) {
    return core::Values(list.begin(), list.end());
  };
  const v1::LocationScale& normal = request.measure().normal();
  const core::Measure measure =
      core::Normal(values(normal.loc()), values(normal.scale())).value();
  if (!core::ComputeBallMass(measure,
                             {.radii = values(request.balls().radii())})
           .ok()) {
    Require(false, "the core's answer");
  }
}

void SmallCall() {
  const server::ServerProcess server;
  const server::Channel channel = server::Connect(server.address());
  Stub stub(channel);
  grpc::health::v1::Health::Stub health(channel);
  const v1::ComputeBallMassRequest request = server::SmallRequest();
  const auto [call, check] = Race(
      20'000, [&] { Ask(stub, request); },
      [&] {
        grpc::ClientContext context;
        grpc::health::v1::HealthCheckResponse response;
        Require(health.Check(&context, {}, &response).ok(), "a health report");
      });
  absl::PrintF("small call %.0f us, health check %.0f us: %.2f times\n",
               1e6 * call, 1e6 * check, call / check);
}

void Batch() {
  constexpr int kItems = 2000;
  const server::ServerProcess server({.flags = {"--threads=1"}});
  Stub stub(server::Connect(server.address()));
  absl::PrintF(
      "batch of %d Gaussians, one thread (us an item)\n%6s %6s %9s %9s %14s\n",
      kItems, "d", "radii", "core", "batch", "share of rate");
  for (const auto& [dimension, radii] :
       {std::pair{5, 24}, {50, 24}, {1000, 24}, {5, 1}, {1, 1}}) {
    v1::RunBatchRequest batch;
    for (int i = 0; i < kItems; ++i) {
      auto& item = *batch.add_calls()->mutable_compute_ball_mass();
      item = server::NormalRequest(dimension, radii);
      item.mutable_measure()->mutable_normal()->set_loc(0, 1e-3 * i);
    }
    const auto [served, direct] = Race(
        dimension < 1000 ? 21 : 5, [&] { Ask(stub, batch); },
        [&] {
          for (const v1::Call& call : batch.calls())
            AskCore(call.compute_ball_mass());
        });
    absl::PrintF("%6d %6d %9.2f %9.2f %13.0f%%\n", dimension, radii,
                 1e6 * direct / kItems, 1e6 * served / kItems,
                 100 * direct / served);
  }
}

void Threads() {
  const server::ServerProcess narrow({.flags = {"--threads=1"}});
  const server::ServerProcess wide({.flags = {"--threads=2"}});
  Stub narrow_stub(server::Connect(narrow.address()));
  Stub wide_stub(server::Connect(wide.address()));
  absl::PrintF("one large Gaussian (ms)\n%8s %6s %9s %10s %9s\n", "d", "radii",
               "1 thread", "2 threads", "speed-up");
  for (const auto& [dimension, radii] :
       {std::pair{1'000'000, 24}, {100'000, 240}, {2000, 10'000}}) {
    const auto request = server::NormalRequest(dimension, radii);
    const auto [one, two] = Race(
        9, [&] { Ask(narrow_stub, request); },
        [&] { Ask(wide_stub, request); });
    absl::PrintF("%8d %6d %9.0f %10.0f %9.2f\n", dimension, radii, 1e3 * one,
                 1e3 * two, one / two);
  }
}

void Audit() {
  absl::PrintF(
      "audit of normal weights against one prior\n%9s %12s %8s %12s %17s\n",
      "weights", "request MiB", "seconds", "ns a weight", "memory / request");
  for (const int weights : {1'000'000, 5'000'000, 25'000'000}) {
    v1::AuditCoordinatesRequest request;
    request.mutable_target()->mutable_normal();
    *request.mutable_approximation() =
        server::NormalRequest(weights, 0).measure();
    request.add_radius(0.1);
    const server::ServerProcess server;
    Stub stub(server::Connect(server.address()));
    grpc::ClientContext context;
    v1::AuditCoordinatesResponse response;
    grpc::Status status;
    const double seconds = SecondsOf(
        [&] { status = stub.AuditCoordinates(&context, request, &response); });
    Require(status.ok(), "an audit, not " + status.error_message());
    const auto bytes = static_cast<double>(request.ByteSizeLong());
    absl::PrintF("%9d %12.0f %8.2f %12.0f %17.2f\n", weights, bytes / (1 << 20),
                 seconds, 1e9 * seconds / weights,
                 static_cast<double>(server.MemoryBytes("VmHWM")) / bytes);
  }
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  namespace bench = localmass::bench;
  return bench::RunSections({{"call", bench::SmallCall},
                             {"batch", bench::Batch},
                             {"threads", bench::Threads},
                             {"audit", bench::Audit}},
                            argc, argv);
}
