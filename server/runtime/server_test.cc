// A real server on loopback, in this process so that its load can be seen.
#include "server/runtime/server.h"

#include <future>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "server/testing/calls.h"
#include "server/testing/matchers.h"
#include "server/testing/requests.h"

namespace localmass::server {
namespace {

const std::string& Endless() {
  static const auto* const kBytes =
      new std::string(EndlessRequest().SerializeAsString());
  return *kBytes;
}

class ServerTest : public testing::Test {
 protected:
  void Start(ServerOptions options = {}) {
    options.address = "127.0.0.1:0";
    options.threads = 1;
    options.on_call_end = [this](const CallRecord& call) {
      const std::lock_guard lock(mutex_);
      records_.push_back(call);
    };
    server_ = Server::Start(options).value();
    channel_ = Connect(server_->address());
  }

  // Whatever a test did, it must leave nothing held and the server well.
  void TearDown() override {
    if (server_ == nullptr) return;
    EXPECT_TRUE(HasLoad(0, 0));
    EXPECT_EQ(server_->load().reserved_bytes, 0);
    EXPECT_THAT(AskSmallQuestion(channel_), IsOk());
  }

  bool HasLoad(int64_t in_flight, int64_t queued) {
    return Eventually([&] {
      const Load load = server_->load();
      return load.calls_in_flight == in_flight && load.calls_queued == queued;
    });
  }

  // Until an endless call has its working memory, and so is computing.
  bool IsComputing() {
    return Eventually([&] {
      return server_->load().reserved_bytes > 3 * std::ssize(Endless());
    });
  }

  CallRecord OnlyRecord() {
    EXPECT_TRUE(Eventually([&] {
      const std::lock_guard lock(mutex_);
      return !records_.empty();
    }));
    const std::lock_guard lock(mutex_);
    EXPECT_EQ(records_.size(), 1);
    return records_.at(0);
  }

  std::mutex mutex_;
  std::vector<CallRecord> records_;
  std::unique_ptr<Server> server_;
  Channel channel_;
};

TEST_F(ServerTest, AnswersEveryMethod) {
  Start();
  const auto send = [&](const char* method, const auto& request,
                        auto response) {
    EXPECT_TRUE(response.ParseFromString(
        Send(channel_, method, request.SerializeAsString()).value()));
    return response;
  };
  EXPECT_EQ(send(kMassIndex,
                 FromText<v1::EstimateMassIndexRequest>("measure {normal {}}"),
                 v1::EstimateMassIndexResponse())
                .power_index()
                .value(),
            1);
  EXPECT_EQ(
      send(kReKl,
           FromText<v1::ComputeReKlBoundsRequest>(
               "target {atom {}} approximation {normal {}} balls {radii: 1}"),
           v1::ComputeReKlBoundsResponse())
          .order(),
      v1::SCALE_ORDER_THINNER);
  EXPECT_EQ(send(kAudit,
                 FromText<v1::AuditCoordinatesRequest>(
                     "target {atom {}} approximation {normal {}} radius: 0.1"),
                 v1::AuditCoordinatesResponse())
                .verdict(),
            v1::VERDICT_LOST);
  EXPECT_EQ(send(kBayesFactors,
                 FromText<v1::ComputeBayesFactorsRequest>(
                     "prior {normal {}} posterior {normal {loc: 5}}"),
                 v1::ComputeBayesFactorsResponse())
                .factors()
                .at(0)
                .evidence(),
            v1::EVIDENCE_EXTREME_AGAINST_NULL);
  EXPECT_NEAR(
      send(kModel, FromText<v1::AnalyzeModelRequest>(R"(laplace_only: true
                     model {prior {normal {}} factors {formula {
                       log_likelihood: "2 * w" parameters: "w"}}})"),
           v1::AnalyzeModelResponse())
          .maximum_a_posteriori()
          .at(0),
      2, 1e-9);
  v1::RunBatchRequest batch;
  *batch.add_calls()->mutable_compute_ball_mass() = SmallRequest();
  EXPECT_NEAR(send(kBatch, batch, v1::RunBatchResponse())
                  .results()
                  .at(0)
                  .compute_ball_mass()
                  .masses(0)
                  .mass(),
              kSmallRequestMass, 1e-14);
  EXPECT_THAT(Send(channel_, "/localmass.v1.LocalMassService/Other", ""),
              IsUnimplemented(""));
}

TEST_F(ServerTest, ReportsHealth) {
  Start();
  EXPECT_EQ(Health(channel_), "SERVING");
  EXPECT_EQ(Health(channel_, "localmass.v1.LocalMassService"), "SERVING");
  EXPECT_EQ(Health(channel_, "other"), "NOT_FOUND");
  server_->ReportNotServing();
  EXPECT_EQ(Health(channel_), "NOT_SERVING");
  EXPECT_EQ(Health(channel_, "localmass.v1.LocalMassService"), "NOT_SERVING");
}

TEST_F(ServerTest, RecordsACall) {
  Start();
  const std::string request = SmallRequest().SerializeAsString();
  const std::string response = Send(channel_, kBallMass, request).value();
  const CallRecord record = OnlyRecord();
  EXPECT_EQ(record.method, "ComputeBallMass");
  EXPECT_EQ(record.code, absl::StatusCode::kOk);
  EXPECT_EQ(record.request_bytes, request.size());
  EXPECT_EQ(record.response_bytes, response.size());
  EXPECT_GT(record.compute_time, absl::ZeroDuration());
}

TEST_F(ServerTest, RefusesBadBytesAndCarriesOn) {
  Start();
  EXPECT_THAT(Send(channel_, kBallMass, ""), IsRefused("measure is missing"));
  EXPECT_THAT(Send(channel_, kBallMass, "\x0a\x7f"),
              IsRefused("not valid protobuf"));
  EXPECT_THAT(Send(channel_, kBallMass, NestedRequest(500)),
              IsRefused("(max-depth)"));
  EXPECT_THAT(Send(channel_, kBatch, WireField(2, "")),
              IsUnimplemented("field number 2"));
}

TEST_F(ServerTest, NamesTheRequestSizeLimit) {
  Start({.limits = {.max_request_bytes = kMiB}});
  EXPECT_THAT(Send(channel_, kBallMass, Endless()),
              IsRefused("limit is 1 MiB (max-request-size)"));
  EXPECT_EQ(OnlyRecord().refusal, "max-request-size");
}

TEST_F(ServerTest, CarriesMessagesPastGrpcsDefaultSize) {
  Start();
  v1::RunBatchRequest batch;
  *batch.add_calls()->mutable_compute_ball_mass() = NormalRequest(400'000, 1);
  for (int i = 0; i < 10; ++i) {
    *batch.add_calls()->mutable_compute_ball_mass() = NormalRequest(1, 10'000);
  }
  ASSERT_GT(batch.ByteSizeLong(), 4 * kMiB);
  EXPECT_GT(Send(channel_, kBatch, batch.SerializeAsString()).value().size(),
            4 * kMiB);
}

TEST_F(ServerTest, DoesNotInflateACompressedRequest) {
  Start();
  EXPECT_THAT(Send(Connect(server_->address(), {.gzip = true}), kBallMass,
                   SwellingRequest(100'000)),
              IsUnimplemented("gzip"));
}

TEST_F(ServerTest, CancellingStopsTheWork) {
  Start();
  PendingCall call(channel_, kBallMass, Endless());
  ASSERT_TRUE(IsComputing());
  call.Cancel();
  EXPECT_EQ(OnlyRecord().code, absl::StatusCode::kCancelled);
}

TEST_F(ServerTest, ADeadlineStopsTheWork) {
  Start();
  ASSERT_EQ(Health(channel_), "SERVING");
  EXPECT_THAT(
      PendingCall(channel_, kBallMass, Endless(), absl::Seconds(3)).Wait(),
      FailsWith(absl::StatusCode::kDeadlineExceeded, ""));
  EXPECT_EQ(OnlyRecord().code, absl::StatusCode::kDeadlineExceeded);
}

TEST_F(ServerTest, HasATimeLimitOfItsOwn) {
  Start({.limits = {.max_call_time = absl::Milliseconds(500)}});
  EXPECT_THAT(Send(channel_, kBallMass, Endless()),
              FailsWith(absl::StatusCode::kDeadlineExceeded,
                        "limit is 500ms (max-call-time)"));
}

TEST_F(ServerTest, AFullQueueRefusesLargeCallsButServesSmallOnes) {
  Start({.max_queued_calls = 1});
  const PendingCall running(channel_, kBallMass, Endless());
  ASSERT_TRUE(IsComputing());
  PendingCall queued(channel_, kBallMass, Endless());
  ASSERT_TRUE(HasLoad(2, 1));

  EXPECT_THAT(Send(channel_, kBallMass, Endless()),
              IsUnavailable("max-queued-calls"));
  // Few bytes, but much work.
  EXPECT_THAT(Send(channel_, kBallMass,
                   NormalRequest(1000, 10'000).SerializeAsString()),
              IsUnavailable("max-queued-calls"));
  EXPECT_THAT(AskSmallQuestion(channel_), IsOk());
  EXPECT_EQ(Health(channel_), "SERVING");

  queued.Cancel();
  EXPECT_TRUE(HasLoad(1, 0));
}

TEST_F(ServerTest, ACallThatWaitedHalfItsTimeGivesWayToOthers) {
  Start();
  const std::string large = NormalRequest(20'000, 1).SerializeAsString();
  constexpr absl::Duration kTimeout = absl::Seconds(8);
  PendingCall running(channel_, kBallMass, Endless());
  ASSERT_TRUE(IsComputing());
  PendingCall first(channel_, kBallMass, large, kTimeout);
  ASSERT_TRUE(HasLoad(2, 1));
  PendingCall last(channel_, kBallMass, large, kTimeout);
  ASSERT_TRUE(HasLoad(3, 2));

  absl::SleepFor(0.52 * kTimeout);
  running.Cancel();
  EXPECT_THAT(first.Wait(), IsUnavailable("half of its time"));
  EXPECT_THAT(last.Wait(), IsOk()) << "no call waits behind it";
}

TEST_F(ServerTest, RefusesWhatDoesNotFitInMemoryNowAndTakesItLater) {
  Start({.limits = {.max_memory_bytes = 48 * kMiB}});
  const std::string large = NormalRequest(500'000, 1).SerializeAsString();
  {
    const PendingCall running(channel_, kBallMass, Endless());
    ASSERT_TRUE(IsComputing());
    const PendingCall queued(channel_, kBallMass, Endless());
    ASSERT_TRUE(HasLoad(2, 1));
    EXPECT_THAT(Send(channel_, kBallMass, large), IsUnavailable("max-memory"));
    EXPECT_THAT(AskSmallQuestion(channel_), IsOk());
  }
  ASSERT_TRUE(HasLoad(0, 0));
  EXPECT_THAT(Send(channel_, kBallMass, large), IsOk());
}

TEST_F(ServerTest, SurvivesCancellationsAtEveryStage) {
  Start({.max_queued_calls = 2});
  const std::vector<std::string> requests = {
      SmallRequest().SerializeAsString(),
      NormalRequest(100, 100).SerializeAsString(),
      NormalRequest(2000, 1000).SerializeAsString()};
  std::vector<std::jthread> clients;
  clients.reserve(4);
  for (int seed = 0; seed < 4; ++seed) {
    clients.emplace_back([&, seed] {
      std::mt19937 random(seed);
      for (int i = 0; i < 300; ++i) {
        PendingCall call(channel_, kBallMass,
                         requests[random() % requests.size()]);
        absl::SleepFor(absl::Microseconds(random() % 1000));
        call.Cancel();
        EXPECT_THAT(
            call.Wait().status().code(),
            testing::AnyOf(absl::StatusCode::kOk, absl::StatusCode::kCancelled,
                           absl::StatusCode::kUnavailable));
      }
    });
  }
}

TEST_F(ServerTest, DrainingRefusesNewCallsAndWaitsForTheRest) {
  Start();
  PendingCall running(channel_, kBallMass, Endless());
  ASSERT_TRUE(IsComputing());
  auto drained =
      std::async(std::launch::async, [&] { return server_->Drain(kPatience); });
  EXPECT_TRUE(Eventually(
      [&] { return absl::IsUnavailable(AskSmallQuestion(channel_)); }));
  EXPECT_EQ(Health(channel_), "NOT_SERVING");
  EXPECT_TRUE(HasLoad(1, 0));
  running.Cancel();
  EXPECT_TRUE(drained.get());
  server_.reset();
}

TEST_F(ServerTest, CallsThatOutlastTheDrainCanBeRetriedElsewhere) {
  Start();
  PendingCall running(channel_, kBallMass, Endless());
  ASSERT_TRUE(IsComputing());
  PendingCall queued(channel_, kBallMass, Endless());
  ASSERT_TRUE(HasLoad(2, 1));
  server_->Drain(absl::ZeroDuration());
  EXPECT_THAT(running.Wait(), IsUnavailable("shutting down"));
  EXPECT_THAT(queued.Wait(), IsUnavailable("shutting down"));
  server_.reset();
}

TEST_F(ServerTest, AnAgeingConnectionDoesNotCutACallShort) {
  // The server must be the one to end the call. At a caller's deadline both
  // sides do, and the aged connection may close before the caller's timer
  // fires.
  ServerOptions options = {.max_connection_age = absl::Milliseconds(200)};
  options.limits.max_call_time = absl::Seconds(1);
  Start(options);
  EXPECT_THAT(PendingCall(channel_, kBallMass, Endless()).Wait(),
              FailsWith(absl::StatusCode::kDeadlineExceeded, "max-call-time"));
}

TEST_F(ServerTest, DoesNotShareItsPort) {
  Start();
  EXPECT_THAT(Server::Start({.address = server_->address()}),
              IsUnavailable("cannot listen on " + server_->address()));
}

}  // namespace
}  // namespace localmass::server
