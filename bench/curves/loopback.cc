// A 24-radius curve of the breast-cancer Gaussian, from the real server over
// loopback, against NumPy at Sobol points and against a health check.

#include <cmath>
#include <cstdlib>
#include <sstream>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "bench/rows.h"
#include "bench/service/harness.h"
#include "google/protobuf/text_format.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "grpcpp/channel.h"
#include "localmass/v1/service.grpc.pb.h"
#include "server/testing/calls.h"
#include "server/testing/server_process.h"

namespace localmass::bench {
namespace {

v1::ComputeBallMassRequest CurveRequest() {
  v1::ComputeBallMassRequest request;
  Require(google::protobuf::TextFormat::ParseFromString(
              server::ReadFile("examples/breast_cancer_laplace.txtpb"),
              request.mutable_measure()),
          "the example measure");
  *request.mutable_balls()->mutable_center() =
      request.measure().gaussian().mean();
  for (int i = 0; i < 24; ++i) {
    request.mutable_balls()->add_radii(0.03 * std::pow(15, i / 23.0));
  }
  return request;
}

// The peer's seconds, and then its log masses.
std::istringstream RunPeer(const v1::ComputeBallMassRequest& request) {
  const server::TemporaryFolder folder;
  const v1::Gaussian& gaussian = request.measure().gaussian();
  const std::string command = absl::StrFormat(
      "examples/python -m bench.curves.sobol %s %s %s >%s",
      absl::StrJoin(gaussian.mean(), ","),
      absl::StrJoin(gaussian.covariance().values(), ","),
      absl::StrJoin(request.balls().radii(), ","), folder / "out");
  // NOLINTNEXTLINE(bugprone-command-processor): the benchmark's own script.
  Require(std::system(command.c_str()) == 0, "NumPy's answer");
  return std::istringstream(server::ReadFile(folder / "out"));
}

void Run() {
  const v1::ComputeBallMassRequest request = CurveRequest();
  const server::ServerProcess server({.flags = {"--threads=1"}});
  const server::Channel channel = server::Connect(server.address());
  v1::LocalMassService::Stub stub(channel);
  grpc::health::v1::Health::Stub health(channel);
  v1::ComputeBallMassResponse response;
  const auto [ours, check] = Race(
      10'000,
      [&] {
        grpc::ClientContext context;
        Require(stub.ComputeBallMass(&context, request, &response).ok(),
                "masses");
      },
      [&] {
        grpc::ClientContext context;
        grpc::health::v1::HealthCheckResponse report;
        Require(health.Check(&context, {}, &report).ok(), "a health report");
      });
  PrintRow("floors", "A Gaussian in 5 dimensions, over loopback", Seconds(ours),
           "A health check", Seconds(check), Ratio(ours / check));

  std::istringstream peer = RunPeer(request);
  double theirs = 0;
  peer >> theirs;
  double gap = 0;
  for (const v1::BallMass& ball : response.masses()) {
    double log_mass = 0;
    peer >> log_mass;
    gap = std::max(gap, std::abs(log_mass - ball.log_mass()));
  }
  Require(gap < 1e-3, "NumPy's masses to agree");
  PrintRow("sobol", Seconds(ours), Seconds(theirs), Ratio(theirs / ours),
           Error(gap));
}

}  // namespace
}  // namespace localmass::bench

int main() { localmass::bench::Run(); }
