// What the service adds to the mathematics, over loopback, with the real server
// logging every call. Each figure is a ratio of two things timed in turns.
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "bench/rows.h"
#include "bench/service/harness.h"
#include "google/protobuf/arena.h"
#include "grpcpp/channel.h"
#include "localmass/core/ball_mass.h"
#include "localmass/v1/service.grpc.pb.h"
#include "server/testing/calls.h"
#include "server/testing/requests.h"
#include "server/testing/server_process.h"

namespace localmass::bench {
namespace {

using Stub = v1::LocalMassService::Stub;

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

void Batch() {
  constexpr int kItems = 2000;
  const server::ServerProcess server({.flags = {"--threads=1"}});
  Stub stub(server::Connect(server.address()));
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
    PrintRow("batch", Count(dimension), Count(radii), Seconds(direct / kItems),
             Seconds(served / kItems), Percent(direct / served));
  }
}

void Threads() {
  const server::ServerProcess narrow({.flags = {"--threads=1"}});
  const server::ServerProcess wide({.flags = {"--threads=2"}});
  Stub narrow_stub(server::Connect(narrow.address()));
  Stub wide_stub(server::Connect(wide.address()));
  for (const auto& [dimension, radii] :
       {std::pair{1'000'000, 24}, {100'000, 240}, {2000, 10'000}}) {
    const auto request = server::NormalRequest(dimension, radii);
    const auto [one, two] = Race(
        5, [&] { Ask(narrow_stub, request); },
        [&] { Ask(wide_stub, request); });
    PrintRow("threads", Count(dimension), Count(radii), Seconds(one),
             Seconds(two), Ratio(one / two));
  }
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  namespace bench = localmass::bench;
  return bench::RunSections(
      {{"batch", bench::Batch}, {"threads", bench::Threads}}, argc, argv);
}
