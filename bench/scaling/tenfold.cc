// What ten times the input costs the real server, in time and memory, for every
// call. An argument picks the rows whose call or input contains it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "bench/rows.h"
#include "bench/service/harness.h"
#include "bench/service/inputs.h"
#include "localmass/v1/batch.pb.h"
#include "server/testing/calls.h"
#include "server/testing/server_process.h"

namespace localmass::bench {
namespace {

struct Workload {
  std::string call;
  std::string input;  // With N for the size.
  int size;
  Request (*request)(int size);
};

constexpr int kRows = 400;  // The breast-cancer posterior's shape.
constexpr int kColumns = 5;

// The balls shrink with the posterior, so that the question stays the same.
double Bulk(int rows) { return 6 / std::sqrt(rows); }

std::vector<Workload> Workloads() {
  return {
      {"Mass", "A diagonal Gaussian in N dimensions", 100'000,
       [](int n) { return Mass(DiagonalGaussian(n), std::sqrt(n)); }},
      {"Mass", "A pool of N weights", 50'000,
       [](int n) { return Mass(Pool(Weights(n)), 0.3); }},
      {"Mass", "N draws", 10'000'000,
       [](int n) { return Mass(Draws(n, 1), 1); }},
      {"Mass", "A regression's posterior, N rows", kRows,
       [](int n) { return Mass(RegressionPosterior(n, kColumns), Bulk(n)); }},
      {"Mass", "A formula's posterior, N rows", kRows,
       [](int n) { return Mass(FormulaPosterior(n, kColumns), Bulk(n)); }},
      {"Index", "A diagonal Gaussian in N dimensions", 100'000,
       [](int n) { return Index(DiagonalGaussian(n)); }},
      {"Index", "N draws", 1'000'000, [](int n) { return Index(Draws(n, 1)); }},
      {"Index", "A regression's posterior, N rows", kRows,
       [](int n) { return Index(RegressionPosterior(n, kColumns)); }},
      {"RE-KL", "Diagonal Gaussians in N dimensions", 100'000,
       [](int n) {
         return Comparison(DiagonalGaussian(n), StandardNormal(n),
                           std::sqrt(n));
       }},
      {"RE-KL", "A pool of N weights and its prior", 50'000,
       [](int n) { return Comparison(SpikeAndSlab(), Pool(Weights(n)), 0.3); }},
      {"RE-KL", "Two sets of N draws", 100'000,
       [](int n) { return Comparison(Draws(n, 1), Draws(n, 1, 0.8), 1); }},
      {"RE-KL", "A regression's posterior, N rows, and a Gaussian", kRows,
       [](int n) {
         return Comparison(RegressionPosterior(n, kColumns),
                           LimitOfPosterior(n, kColumns), Bulk(n));
       }},
      {"Audit", "N weights and their prior", 1'000'000,
       [](int n) { return Audit(StandardNormal(n), Weights(n), {0.05}); }},
      {"Audit", "Two sets of N draws of 100 parameters", 4000,
       [](int n) { return Audit(Draws(n, 100), Draws(n, 100, 0.8)); }},
      {"Audit", "Two sets of 4,000 draws of N parameters", 100,
       [](int n) { return Audit(Draws(4000, n), Draws(4000, n, 0.8)); }},
      {"Audit", "A regression's posterior, N rows, and a Gaussian", kRows,
       [](int n) {
         return Audit(RegressionPosterior(n, kColumns),
                      LimitOfPosterior(n, kColumns));
       }},
      {"Model", "MAP and Laplace, N rows of 20 columns", 100'000,
       [](int n) { return LaplaceAlone(RegressionPosterior(n, 20)); }},
      {"Model", "A regression in full, N rows", kRows,
       [](int n) { return Analysis(RegressionPosterior(n, kColumns)); }},
      {"Model", "A formula in full, N rows", kRows,
       [](int n) { return Analysis(FormulaPosterior(n, kColumns)); }},
      {"Batch", "N Gaussian curves", 2000, Batch},
  };
}

double ProcessorSecondsOf(const server::ServerProcess& server) {
  clockid_t clock = 0;
  timespec time = {};
  Require(clock_getcpuclockid(server.pid(), &clock) == 0 &&
              clock_gettime(clock, &time) == 0,
          "the server's clock");
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(time));
}

void RequireAnswer(const Request& request,
                   const absl::StatusOr<std::string>& response) {
  Require(response.ok(), "an answer, not " + response.status().ToString());
  if (!absl::EndsWith(request.method, "RunBatch")) return;
  v1::RunBatchResponse batch;
  Require(batch.ParseFromString(*response), "a batch's results");
  for (const v1::Result& result : batch.results()) {
    Require(result.code() == 0, "an answer, not " + result.message());
  }
}

struct Cost {
  double seconds = std::numeric_limits<double>::infinity();
  int64_t bytes = std::numeric_limits<int64_t>::max();
};

// Each call gets a new server: a used one has its peak already, and keeps the
// pages of a small input but not those of a large one.
Cost CostOf(const Request& request) {
  Cost least;
  double spent = 0;
  // A virtual machine's first use of a page is slow, so one round is too few.
  for (int round = 0; round < 5 && (round < 2 || spent < 1.5); ++round) {
    const server::ServerProcess server(
        {.flags = {"--threads=1", "--max-request-size=1GiB",
                   "--max-memory=10GiB", "--max-coordinates=100000000"}});
    const server::Channel channel = server::Connect(server.address());
    Require(server::AskSmallQuestion(channel).ok(), "a server that answers");
    const int64_t idle = server.MemoryBytes("VmRSS");
    const double start = ProcessorSecondsOf(server);
    const auto response = server::Send(channel, request.method, request.bytes);
    const double seconds = ProcessorSecondsOf(server) - start;
    RequireAnswer(request, response);
    least = {std::min(least.seconds, seconds),
             std::min(least.bytes, server.MemoryBytes("VmHWM") - idle)};
    spent += seconds;
  }
  return least;
}

void Run(const std::string& filter) {
  for (const auto& [call, input, size, request] : Workloads()) {
    if (!absl::StrContains(absl::StrCat(call, ": ", input), filter)) continue;
    const Cost once = CostOf(request(size));
    const Cost tenfold = CostOf(request(10 * size));
    PrintRow("scaling", call,
             absl::StrReplaceAll(input, {{"N ", "**" + Count(size) + "** "}}),
             Seconds(once.seconds), Seconds(tenfold.seconds),
             Ratio(tenfold.seconds / once.seconds), Mebibytes(once.bytes),
             Mebibytes(tenfold.bytes),
             Ratio(static_cast<double>(tenfold.bytes) /
                   static_cast<double>(once.bytes)));
  }
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  localmass::bench::Run(argc > 1 ? argv[1] : "");
}
