// What the stream adds to an audit against a Stan program: the same audit in
// the core, and by the real server over loopback, timed in turns.
//
//   bench-stan-stream TITLE PROGRAM#DATA DRAWS
#include <algorithm>
#include <cstdint>
#include <string>

#include "bench/rows.h"
#include "bench/service/harness.h"
#include "client/io/draws/read.h"
#include "client/stan/model.h"
#include "localmass/client.h"
#include "localmass/core/audit.h"
#include "localmass/core/draws.h"
#include "localmass/core/log_density.h"
#include "server/convert/variables.h"
#include "server/testing/server_process.h"

namespace localmass::bench {
namespace {

core::Audit InTheCore(const v1::AuditCoordinatesRequest& request,
                      const ModelFunctions& functions) {
  const v1::LogDensity& density = request.target().log_density();
  const v1::Draws& draws = request.approximation().draws();
  const v1::Matrix& matrix = draws.values();
  const core::AuditOptions options = {
      .target_variables = server::VariablesOf(request.target()),
      .approximation_variables = server::VariablesOf(request.approximation())};
  const core::Measure model =
      core::FromLogDensity({.dimension = density.dimension(),
                            .evaluate = functions.evaluate,
                            .mapping =
                                core::UserModel::Mapping{
                                    density.mapping().parameters(),
                                    density.mapping().transformed_parameters(),
                                    functions.constrain, functions.unconstrain},
                            .variables = options.target_variables})
          .value();
  const core::Measure run =
      core::DrawsFrom(
          {draws.kind() == v1::Draws::KIND_INDEPENDENT
               ? core::DrawsKind::kIndependent
               : core::DrawsKind::kChains,
           draws.significant_digits()},
          {matrix.rows(), matrix.columns(),
           core::Values(matrix.values().begin(), matrix.values().end())},
          {}, {draws.chain_lengths().begin(), draws.chain_lengths().end()})
          .value();
  return core::AuditCoordinates(model, run, options).value();
}

// Adds 1 to `calls` for each use of `function`.
template <typename Function>
Function Counted(const Function& function, int64_t& calls) {
  return [function, &calls](auto... arguments) {
    ++calls;
    return function(arguments...);
  };
}

void TimeStream(const std::string& title, const stan::StanFiles& files,
                const std::string& draws) {
  constexpr int kRounds = 9;
  const auto model = stan::StanModel::Open(files, 0, [] {}).value();
  v1::AuditCoordinatesRequest request;
  *request.mutable_target() = model->measure();
  *request.mutable_approximation() = io::ReadDraws(draws).value().measure;

  const ModelFunctions plain = model->Functions();
  int64_t trips = 0;
  const CallOptions call = {.models = {{Counted(plain.evaluate, trips),
                                        Counted(plain.constrain, trips),
                                        Counted(plain.unconstrain, trips)}}};
  const server::ServerProcess server({.flags = {"--threads=1"}});
  const Client client = Client::Connect(server.address()).value();
  std::string served_method;
  std::string direct_method;
  const auto [served, direct] = Race(
      kRounds,
      [&] {
        served_method = client.AuditCoordinates(request, call).value().method();
      },
      [&] { direct_method = InTheCore(request, plain).method; });
  // The method states the number of gradients.
  Require(served_method == direct_method, "the same work both ways");
  trips /= kRounds;
  PrintRow(
      "stan-stream", title, Count(trips), Seconds(direct), Seconds(served),
      Seconds(std::max(served - direct, 0.0) / static_cast<double>(trips)));
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  namespace bench = localmass::bench;
  const auto files = localmass::stan::ParseArgument(argc == 4 ? argv[2] : "");
  bench::Require(files.has_value(), "TITLE PROGRAM#DATA DRAWS");
  if (files) bench::TimeStream(argv[1], *files, argv[3]);
}
