// A 24-radius curve of the breast-cancer Gaussian, from the real server over
// loopback, against NumPy at Sobol points.

#include <cmath>
#include <cstdlib>
#include <sstream>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "bench/service/harness.h"
#include "google/protobuf/text_format.h"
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
      "OMP_NUM_THREADS=1 /usr/bin/python3 bench/sobol_curve.py %s %s %s >%s",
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
  v1::LocalMassService::Stub stub(server::Connect(server.address()));
  v1::ComputeBallMassResponse response;
  const double ours = LeastSeconds(
      [&] {
        grpc::ClientContext context;
        Require(stub.ComputeBallMass(&context, request, &response).ok(),
                "masses");
      },
      1000);
  std::istringstream peer = RunPeer(request);
  double theirs = 0;
  peer >> theirs;
  double gap = 0;
  for (const v1::BallMass& ball : response.masses()) {
    double log_mass = 0;
    peer >> log_mass;
    gap = std::max(gap, std::abs(log_mass - ball.log_mass()));
  }
  absl::PrintF(
      "over loopback %.0f us, NumPy %.1f ms: %.0f times as quick; the log "
      "masses "
      "differ by up to %.0e\n",
      1e6 * ours, 1e3 * theirs, theirs / ours, gap);
}

}  // namespace
}  // namespace localmass::bench

int main() { localmass::bench::Run(); }
