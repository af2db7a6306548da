// RunWithModel on loopback, with callers that misbehave.

#include <cmath>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/time/clock.h"
#include "server/runtime/server.h"
#include "server/testing/matchers.h"
#include "server/testing/models.h"
#include "server/testing/requests.h"

namespace localmass::server {
namespace {

auto RanOutOfTime(const std::string& words) {
  return FailsWith(absl::StatusCode::kDeadlineExceeded, words);
}

auto HasSmallMass() {
  return testing::ResultOf(
      [](const absl::StatusOr<v1::RunWithModelResponse>& last) {
        return last.value().result().compute_ball_mass().masses().at(0).mass();
      },
      testing::DoubleNear(kSmallRequestMass, kModelMassTolerance));
}

class ModelStreamTest : public testing::Test {
 protected:
  void Start(ServerOptions options = {.threads = 1}) {
    options.address = "127.0.0.1:0";
    options.on_call_end = [this](const CallRecord& call) {
      const std::lock_guard lock(mutex_);
      if (call.method == "RunWithModel") records_.push_back(call);
    };
    server_ = Server::Start(options).value();
    channel_ = Connect(server_->address());
  }

  // Whatever a test did, it must leave nothing held.
  void TearDown() override {
    if (server_ == nullptr) return;
    EXPECT_TRUE(IsIdle());
    EXPECT_EQ(server_->load().reserved_bytes, 0);
  }

  bool IsIdle() {
    return Eventually([&] { return server_->load().calls_in_flight == 0; });
  }

  CallRecord LastRecord() {
    EXPECT_TRUE(Eventually([&] {
      const std::lock_guard lock(mutex_);
      return !records_.empty();
    }));
    EXPECT_TRUE(IsIdle());
    const std::lock_guard lock(mutex_);
    return records_.at(records_.size() - 1);
  }

  // Sends the request, and reads the first query.
  static v1::ModelQuery Open(BareStream& stream) {
    stream.Write(Opening(SmallModelRequest()));
    const auto first = stream.Read().value_or(v1::RunWithModelResponse());
    EXPECT_TRUE(first.has_query()) << stream.Finish();
    return first.query();
  }

  absl::StatusOr<v1::RunWithModelResponse> Ask(
      const v1::RunWithModelRequest& opening,
      absl::FunctionRef<v1::RunWithModelRequest(const v1::ModelQuery&)> reply =
          NormalReply) {
    BareStream stream(channel_);
    stream.Write(opening);
    return stream.Converse(reply);
  }

  std::mutex mutex_;
  std::vector<CallRecord> records_;
  std::unique_ptr<Server> server_;
  Channel channel_;
};

TEST_F(ModelStreamTest, GivesOneSeedTheSameBytesWithAnyThreads) {
  Start();
  const auto alone = Ask(Opening(SmallModelRequest()));
  ASSERT_THAT(alone, IsOk());
  EXPECT_THAT(alone, HasSmallMass());
  const CallRecord record = LastRecord();
  EXPECT_EQ(record.code, absl::StatusCode::kOk);
  EXPECT_EQ(record.request_bytes, Opening(SmallModelRequest()).ByteSizeLong());
  EXPECT_EQ(record.response_bytes, alone->ByteSizeLong());
  EXPECT_GT(record.memory_bytes, kMiB);
  Start({.threads = 4});
  EXPECT_EQ(Ask(Opening(SmallModelRequest())).value().SerializeAsString(),
            alone->SerializeAsString());
}

TEST_F(ModelStreamTest, RunsABatchWhoseBadItemFailsAlone) {
  Start();
  v1::RunWithModelRequest opening;
  v1::RunBatchRequest& batch = *opening.mutable_batch();
  *batch.add_calls()->mutable_compute_ball_mass() = SmallModelRequest();
  batch.add_calls();
  *batch.add_calls()->mutable_compute_ball_mass() = SmallRequest();
  const v1::RunBatchResponse answer = Ask(opening).value().batch();
  ASSERT_EQ(answer.results_size(), 3);
  EXPECT_NEAR(answer.results(0).compute_ball_mass().masses().at(0).mass(),
              kSmallRequestMass, kModelMassTolerance);
  EXPECT_THAT(answer.results(1).message(), testing::HasSubstr("is empty"));
  EXPECT_NEAR(answer.results(2).compute_ball_mass().masses().at(0).mass(),
              kSmallRequestMass, 1e-12);
  // A bad reply is no item's fault.
  EXPECT_THAT(
      Ask(opening, [](const v1::ModelQuery&) { return NormalReply({}); }),
      IsRefused("reply.log_densities has 0 values"));
}

TEST_F(ModelStreamTest, RefusesAReplyOfTheWrongShapeOrKind) {
  Start();
  using Spoil = std::function<void(v1::RunWithModelRequest&)>;
  for (const auto& example : std::vector<std::pair<std::string, Spoil>>{
           {"reply.values has",
            [](auto& m) { m.mutable_reply()->mutable_values()->RemoveLast(); }},
           {"reply.log_densities has",
            [](auto& m) { m.mutable_reply()->add_log_densities(0); }},
           {"bytes; it must hold",
            [](auto& m) {
              m.mutable_reply()->mutable_values()->Resize(500'000, 0);
            }},
           {"call came after a query", [](auto& m) { m.mutable_call(); }},
           {"is empty", [](auto& m) { m.Clear(); }}}) {
    EXPECT_THAT(Ask(Opening(SmallModelRequest()),
                    [&](const v1::ModelQuery& query) {
                      v1::RunWithModelRequest reply = NormalReply(query);
                      example.second(reply);
                      return reply;
                    }),
                IsRefused(example.first));
  }
}

TEST_F(ModelStreamTest, RefusesAModelThatIsNanEverywhere) {
  Start();
  EXPECT_THAT(Ask(Opening(SmallModelRequest()),
                  [](const v1::ModelQuery& query) {
                    v1::RunWithModelRequest message = NormalReply(query);
                    absl::c_fill(
                        *message.mutable_reply()->mutable_log_densities(), NAN);
                    absl::c_fill(*message.mutable_reply()->mutable_values(),
                                 NAN);
                    return message;
                  }),
              IsRefused(""));
}

TEST_F(ModelStreamTest, ChecksTheFirstMessageAsAnyRequest) {
  Start({.threads = 1,
         .limits = {.max_request_bytes = kKiB, .max_memory_bytes = 2 * kMiB}});
  EXPECT_THAT(Ask(Opening(NormalRequest(1000, 1))),
              IsRefused("(max-request-size)"));
  EXPECT_THAT(Ask(Opening(SmallModelRequest())), IsRefused("(max-memory)"));
  EXPECT_THAT(Ask(NormalReply({})), IsRefused("reply came first"));
  EXPECT_THAT(Ask({}), IsRefused("is empty"));
}

TEST_F(ModelStreamTest, EndsACallerThatSendsNothingOrHangs) {
  Start({.threads = 1, .limits = {.max_reply_time = absl::Milliseconds(300)}});
  EXPECT_THAT(
      BareStream(channel_).Finish(),
      RanOutOfTime("request did not come; the server's limit is 300ms"));
  BareStream stream(channel_);
  Open(stream);
  // The server lets go even before the caller hears of it.
  EXPECT_EQ(LastRecord().refusal, "max-reply-time");
  EXPECT_THAT(stream.Finish(), RanOutOfTime("reply did not come"));
}

TEST_F(ModelStreamTest, EndsACallerThatNeverReads) {
  Start({.threads = 1, .limits = {.max_reply_time = absl::Milliseconds(300)}});
  // Nothing is buffered on this channel, so a query or an answer gets stuck.
  for (const auto& request : {SmallModelRequest(), SmallRequest()}) {
    BareStream stream(server_->InProcessChannel());
    stream.Write(Opening(request));
    EXPECT_EQ(LastRecord().refusal, "max-reply-time");
  }
}

TEST_F(ModelStreamTest, BoundsTheWholeCallButCountsOnlyComputingAsCallTime) {
  Start({.threads = 1,
         .limits = {.max_call_time = absl::Milliseconds(500),
                    .max_stream_time = absl::Seconds(1)}});
  EXPECT_THAT(Ask(Opening(SmallModelRequest()),
                  [](const v1::ModelQuery& query) {
                    absl::SleepFor(absl::Milliseconds(300));
                    return NormalReply(query);
                  }),
              RanOutOfTime("(max-stream-time)"));
  Start({.threads = 1, .limits = {.max_call_time = absl::Milliseconds(50)}});
  EXPECT_THAT(Ask(Opening(EndlessRequest())), RanOutOfTime("(max-call-time)"));
}

TEST_F(ModelStreamTest, TellsACallerThatLeavesFromOneThatStopsWriting) {
  Start();
  {
    BareStream stream(channel_);
    Open(stream);
  }
  EXPECT_EQ(LastRecord().code, absl::StatusCode::kCancelled);
  BareStream stream(channel_);
  Open(stream);
  stream.CloseWrites();
  EXPECT_THAT(stream.Finish(), IsRefused("closed the stream before its reply"));
}

TEST_F(ModelStreamTest, ServesOthersWhileAHundredCallersHang) {
  Start({.threads = 1,
         .max_streams = 101,
         .limits = {.max_memory_bytes = 4 * kGiB}});
  std::list<BareStream> hanging;
  for (int i = 0; i < 100; ++i) Open(hanging.emplace_back(channel_));
  for (int i = 0; i < 20; ++i) EXPECT_THAT(AskSmallQuestion(channel_), IsOk());
  EXPECT_THAT(
      Send(channel_, kBallMass, NormalRequest(40'000, 1).SerializeAsString()),
      IsOk());

  BareStream last(channel_);
  const v1::ModelQuery query = Open(last);
  EXPECT_THAT(Ask(Opening(SmallModelRequest())),
              IsUnavailable("(max-streams)"));
  last.Write(NormalReply(query));
  EXPECT_THAT(last.Converse(), HasSmallMass());
}

TEST_F(ModelStreamTest, LetsOnlyAsManyComputeAsThereAreThreads) {
  Start();
  auto endless = std::make_unique<BareStream>(channel_);
  endless->Write(Opening(EndlessRequest()));
  const auto bytes = static_cast<int64_t>(EndlessRequest().ByteSizeLong());
  ASSERT_TRUE(
      Eventually([&] { return server_->load().reserved_bytes > 3 * bytes; }));
  BareStream waiting(channel_);
  waiting.Write(Opening(SmallRequest()));
  EXPECT_TRUE(Eventually([&] { return server_->load().calls_queued == 1; }));
  EXPECT_THAT(AskSmallQuestion(channel_), IsOk());
  endless.reset();
  EXPECT_THAT(waiting.Converse(), HasSmallMass());
}

TEST_F(ModelStreamTest, OutlivesItsConnectionsAge) {
  Start({.threads = 1, .max_connection_age = absl::Milliseconds(100)});
  BareStream stream(channel_);
  const v1::ModelQuery query = Open(stream);
  absl::SleepFor(absl::Milliseconds(300));
  stream.Write(NormalReply(query));
  EXPECT_THAT(stream.Converse(), HasSmallMass());
}

TEST_F(ModelStreamTest, FinishesDuringADrainThatRefusesNewStreams) {
  Start();
  BareStream stream(channel_);
  const v1::ModelQuery query = Open(stream);
  auto drained =
      std::async(std::launch::async, [&] { return server_->Drain(kPatience); });
  EXPECT_TRUE(Eventually([&] { return !AskSmallQuestion(channel_).ok(); }));
  EXPECT_THAT(Ask(Opening(SmallModelRequest())),
              IsUnavailable("shutting down"));
  stream.Write(NormalReply(query));
  EXPECT_THAT(stream.Converse(), HasSmallMass());
  EXPECT_TRUE(drained.get());
}

TEST_F(ModelStreamTest, EndsAHangingCallerWhenTheServerStops) {
  Start();
  BareStream silent(channel_);
  BareStream stream(channel_);
  Open(stream);
  server_->Drain(absl::ZeroDuration());
  EXPECT_THAT(stream.Finish(), IsUnavailable("shutting down"));
  EXPECT_THAT(silent.Finish(), IsUnavailable("shutting down"));
}

}  // namespace
}  // namespace localmass::server
