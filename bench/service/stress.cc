// How the server holds up on loopback: overloaded, cancelled and asked too
// much. Each request's own figures go to standard error.
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "bench/rows.h"
#include "bench/service/harness.h"
#include "bench/service/inputs.h"
#include "server/runtime/server.h"
#include "server/testing/calls.h"
#include "server/testing/crowd.h"
#include "server/testing/excessive_requests.h"
#include "server/testing/heavy_requests.h"
#include "server/testing/requests.h"
#include "server/testing/server_process.h"

namespace localmass::bench {
namespace {

using server::Channel;
using server::Connect;
using server::Crowd;
using server::CrowdOutcome;
using server::ServerProcess;

// While it lives, this process keeps off the server's CPUs. Otherwise the cost
// of making the load would count against the server.
class KeepAway {
 public:
  explicit KeepAway(const ServerProcess& server) {
    cpu_set_t others;
    sched_getaffinity(0, sizeof(all_), &all_);
    sched_getaffinity(server.pid(), sizeof(others), &others);
    CPU_XOR(&others, &others, &all_);
    MoveTo(others);
  }
  ~KeepAway() { MoveTo(all_); }

 private:
  static void MoveTo(const cpu_set_t& cpus) {
    for (const auto& thread :
         std::filesystem::directory_iterator("/proc/self/task")) {
      sched_setaffinity(std::stoi(thread.path().filename()), sizeof(cpus),
                        &cpus);
    }
  }

  cpu_set_t all_;
};

double AnswersPerSecond(const CrowdOutcome& outcome) {
  return static_cast<double>(outcome.answered) /
         absl::ToDoubleSeconds(outcome.elapsed);
}

// With just enough clients to keep every thread busy.
double PeakRate(const Channel& channel, const std::string& request) {
  for (int64_t calls = 16;; calls *= 2) {
    const CrowdOutcome outcome = server::SendCrowd(
        channel, {.request = request, .calls = calls, .most_in_flight = 8});
    if (outcome.elapsed > absl::Seconds(2)) return AnswersPerSecond(outcome);
  }
}

Crowd Flood(const std::string& request, int64_t calls,
            double calls_per_second) {
  return {.request = request,
          .calls = calls,
          .most_in_flight = 10'000,
          .calls_per_second = calls_per_second,
          .timeout = absl::Seconds(5)};
}

// Each request's seconds, by its name.
using Waits = std::vector<std::pair<double, std::string>>;

void PrintWaits(const std::string& question, Waits waits) {
  std::ranges::sort(waits);
  PrintRow(
      "stress",
      absl::StrFormat("%s, over %d kinds of request", question, waits.size()),
      absl::StrFormat("Median %s; at most %s (%s)",
                      Seconds(waits[waits.size() / 2].first),
                      Seconds(waits.back().first), waits.back().second));
}

void Overload() {
  for (const int radii : {100, 1000, 3000, 10'000}) {
    const ServerProcess server({.on_one_cpu = true});
    const KeepAway away(server);
    const Channel channel = Connect(server.address());
    const Channel probe = Connect(server.address());
    const std::string request =
        server::NormalRequest(200, radii).SerializeAsString();
    const double peak = PeakRate(channel, request);
    auto sent =
        std::async(std::launch::async, server::SendCrowd, channel,
                   Flood(request, static_cast<int64_t>(100 * peak), 10 * peak));
    double slowest_health = 0;
    while (sent.wait_for(std::chrono::milliseconds(50)) !=
           std::future_status::ready) {
      slowest_health = std::max(slowest_health, SecondsOf([&] {
                                  Require(server::Health(probe) == "SERVING",
                                          "a healthy server");
                                }));
    }
    const CrowdOutcome outcome = sent.get();
    const int64_t calls =
        outcome.answered + outcome.unavailable + outcome.other;
    PrintRow("overload", Seconds(1 / peak),
             Percent(AnswersPerSecond(outcome) / peak),
             absl::StrFormat("%s of %s", Count(outcome.other), Count(calls)),
             Seconds(slowest_health));
  }
}

void Memory() {
  constexpr int64_t kStep = 20'000;
  constexpr int kSteps = 6;
  const ServerProcess server({.on_one_cpu = true});
  const KeepAway away(server);
  const Channel channel = Connect(server.address());
  // Without pauses, so that calls arrive faster than they can be refused.
  const Crowd crowd = Flood(server::NormalRequest(200, 100).SerializeAsString(),
                            kStep, /*calls_per_second=*/0);
  std::vector<int64_t> resident;
  for (int step = 0; step < kSteps; ++step) {
    Require(SendCrowd(channel, crowd).other == 0, "answers or UNAVAILABLE");
    resident.push_back(server.MemoryBytes("VmRSS"));
  }
  PrintRow("stress",
           absl::StrFormat("Resident memory after %s and %s calls of overload",
                           Count(kStep), Count(kSteps * kStep)),
           Mebibytes(resident.front()) + " and " + Mebibytes(resident.back()));
}

std::vector<server::HeavyRequest> LargePosteriors() {
  const auto named = [](const char* name, Request request) {
    return server::HeavyRequest{name, request.method, std::move(request.bytes)};
  };
  const v1::Measure regression = RegressionPosterior(100'000, 20);
  const v1::Measure formula = FormulaPosterior(100'000, 5);
  return {
      named("mass of a regression", Mass(regression, 0.03)),
      named("mass of a formula", Mass(formula, 0.03)),
      named("analysis of a regression", Analysis(regression)),
      named("analysis of a formula", Analysis(formula)),
      named("Laplace of a formula", LaplaceAlone(formula)),
  };
}

// The server is in this process, to show when a call has let go of everything.
void Cancellation() {
  std::atomic<int> ended = 0;
  const auto server =
      server::Server::Start(
          {.address = "127.0.0.1:0",
           .limits = {.max_memory_bytes = 4 * server::kGiB,
                      .max_evaluations = int64_t{1} << 50},
           .on_call_end = [&](const server::CallRecord&) { ++ended; }})
          .value();
  const Channel channel = Connect(server->address());
  Require(server::Health(channel) == "SERVING", "a healthy server");
  int stopped = 0;  // Calls that had not been answered by then.
  // From the stop until the call has left the server.
  const auto linger = [&](const server::HeavyRequest& request,
                          absl::Duration after, bool cancel) {
    const int before = ended;
    server::PendingCall call(channel, request.method, request.bytes,
                             cancel ? server::kPatience : after);
    absl::SleepFor(after);
    const double seconds = SecondsOf([&] {
      if (cancel) call.Cancel();
      Require(server::Eventually([&] { return ended > before; }),
              "the call to end");
    });
    const absl::Status status = call.Wait().status();
    if (status.ok()) return 0.0;
    Require(absl::IsCancelled(status) || absl::IsDeadlineExceeded(status),
            "a stopped call, not " + status.ToString());
    ++stopped;
    return seconds;
  };
  absl::FPrintF(
      stderr,
      "longest wait for a stopped call to end (ms)\n%-24s %10s %8s %14s\n", "",
      "cancelled", "expired", "calls stopped");
  const auto longest_waits = [&](const auto& requests) {
    Waits waits;
    for (const server::HeavyRequest& request : requests) {
      double cancelled = 0;
      double expired = 0;
      stopped = 0;
      for (const int milliseconds : {50, 100, 200, 400, 800}) {
        const absl::Duration after = absl::Milliseconds(milliseconds);
        cancelled =
            std::max(cancelled, linger(request, after, /*cancel=*/true));
        expired = std::max(expired, linger(request, after, /*cancel=*/false));
      }
      absl::FPrintF(stderr, "%-24s %10.1f %8.1f %14d\n", request.name,
                    1e3 * cancelled, 1e3 * expired, stopped);
      if (stopped == 0) continue;
      waits.emplace_back(std::max(cancelled, expired), request.name);
    }
    return waits;
  };
  PrintWaits("Time for a cancelled or expired call to end",
             longest_waits(server::HeavyRequests(10'000)));
  PrintWaits("Likewise for a posterior or a model of 100,000 rows",
             longest_waits(LargePosteriors()));
}

void Refusals() {
  const ServerProcess server({.address_space_limit = 2 * server::kGiB});
  const Channel channel = Connect(server.address());
  Require(server::AskSmallQuestion(channel).ok(), "an answer");
  Waits waits;
  absl::FPrintF(
      stderr,
      "refusals by a server with 2 GiB of addresses\n%-24s %9s %-18s %7s\n",
      "request", "bytes", "limit", "ms");
  for (const server::ExcessiveRequest& request : server::ExcessiveRequests()) {
    const std::string bytes = request.bytes();
    absl::Status status;
    const double seconds = SecondsOf([&] {
      status = server::Send(channel, request.method, bytes).status();
    });
    Require(absl::StrContains(status.message(), request.limit), request.limit);
    waits.emplace_back(seconds, request.name);
    absl::FPrintF(stderr, "%-24s %9d %-18s %7.1f\n", request.name, bytes.size(),
                  request.limit, 1e3 * seconds);
  }
  PrintWaits("Time to refuse a request past a limit", waits);
  PrintRow("stress", "Most resident memory while refusing those",
           Mebibytes(server.MemoryBytes("VmHWM")));
}

}  // namespace
}  // namespace localmass::bench

int main(int argc, char** argv) {
  namespace bench = localmass::bench;
  return bench::RunSections({{"overload", bench::Overload},
                             {"memory", bench::Memory},
                             {"cancel", bench::Cancellation},
                             {"refusals", bench::Refusals}},
                            argc, argv);
}
