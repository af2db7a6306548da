#ifndef LOCALMASS_SERVER_RUNTIME_ENVIRONMENT_H_
#define LOCALMASS_SERVER_RUNTIME_ENVIRONMENT_H_

#include <atomic>

#include "localmass/v1/service.grpc.pb.h"
#include "server/admission/memory_budget.h"
#include "server/admission/permits.h"
#include "server/admission/scheduler.h"
#include "server/admission/stream_threads.h"
#include "server/runtime/options.h"
#include "server/runtime/tally.h"

namespace localmass::server {

// Requests arrive as bytes, so that they can be sized up before they are
// parsed.
using RawService = v1::LocalMassService::WithRawMethod_ComputeBallMass<
    v1::LocalMassService::WithRawMethod_ComputeCoordinateMasses<
        v1::LocalMassService::WithRawMethod_EstimateMassIndex<
            v1::LocalMassService::WithRawMethod_ComputeReKlBounds<
                v1::LocalMassService::WithRawMethod_AuditCoordinates<
                    v1::LocalMassService::WithRawMethod_AnalyzeModel<
                        v1::LocalMassService::WithRawMethod_RunBatch<
                            v1::LocalMassService::WithRawMethod_RunWithModel<
                                v1::LocalMassService::
                                    WithRawMethod_ComputeBayesFactors<
                                        v1::LocalMassService::Service>>>>>>>>>;

// What a server's calls share.
struct CallEnvironment {
  enum class Phase {
    kServing,
    kDraining,  // New calls are refused.
    kStopping,  // Calls in flight are stopped too.
  };

  explicit CallEnvironment(const ServerOptions& server_options)
      : options(server_options),
        memory(options.limits.max_memory_bytes),
        scheduler(options.threads, options.max_queued_calls,
                  options.compute_niceness),
        permits(options.threads),
        streams(options.max_streams, options.compute_niceness) {}

  const ServerOptions options;
  RawService service;
  std::atomic<Phase> phase = Phase::kServing;
  Tally in_flight;
  Tally alive;  // Also counts those that wait for a client.
  MemoryBudget memory;
  Scheduler scheduler;
  Permits permits;  // For the streams, which compute outside the pool.
  StreamThreads streams;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_ENVIRONMENT_H_
