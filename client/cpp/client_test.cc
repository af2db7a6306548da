// The client against stand-in servers, whose failures a test can script.

#include "localmass/client.h"

#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/notification.h"
#include "client/testing/matchers.h"
#include "localmass/v1/service.grpc.pb.h"

namespace localmass {
namespace {

using ::absl::StatusCode;
using ::localmass::client_testing::FailsWith;
using ::localmass::client_testing::IsRefused;

// Answers each ball with its radius, so that answers can be told apart.
class EchoServer final : public v1::LocalMassService::Service {
 public:
  EchoServer() {
    grpc::EnableDefaultHealthCheckService(true);
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0",
                                    grpc::InsecureServerCredentials(), &port_)
                  .SetMaxReceiveMessageSize(-1)
                  .RegisterService(this)
                  .BuildAndStart();
  }

  std::string address() const { return absl::StrCat("127.0.0.1:", port_); }
  void StopServing() {
    server_->GetHealthCheckService()->SetServingStatus(false);
  }

  std::atomic<int> calls = 0;
  std::atomic<int> failures_left = 0;
  std::atomic<grpc::StatusCode> failure = grpc::UNAVAILABLE;
  std::atomic<bool> hang = false;
  absl::Notification hanging;

 private:
  static void Echo(const v1::ComputeBallMassRequest& request,
                   v1::ComputeBallMassResponse* response) {
    for (const double radius : request.balls().radii())
      response->add_masses()->set_radius(radius);
  }

  grpc::Status Admit(grpc::ServerContext* context) {
    ++calls;
    if (hang) {
      std::call_once(first_hang_, [this] { hanging.Notify(); });
      while (!context->IsCancelled()) absl::SleepFor(absl::Milliseconds(1));
      return grpc::Status::CANCELLED;
    }
    return failures_left-- > 0 ? grpc::Status(failure, "scripted")
                               : grpc::Status::OK;
  }

  grpc::Status ComputeBallMass(grpc::ServerContext* context,
                               const v1::ComputeBallMassRequest* request,
                               v1::ComputeBallMassResponse* response) override {
    Echo(*request, response);
    return Admit(context);
  }

  grpc::Status AnalyzeModel(grpc::ServerContext* context,
                            const v1::AnalyzeModelRequest* request,
                            v1::AnalyzeModelResponse* response) override {
    response->set_method(
        absl::StrCat(request->model().prior().dimension(), ":",
                     absl::StrJoin(request->parameters(), ",")));
    return Admit(context);
  }

  grpc::Status ComputeBayesFactors(
      grpc::ServerContext* context,
      const v1::ComputeBayesFactorsRequest* request,
      v1::ComputeBayesFactorsResponse* response) override {
    for (const double radius : request->radius())
      response->add_factors()->set_radius(radius);
    return Admit(context);
  }

  grpc::Status RunBatch(grpc::ServerContext* context,
                        const v1::RunBatchRequest* request,
                        v1::RunBatchResponse* response) override {
    for (const v1::Call& call : request->calls()) {
      Echo(call.compute_ball_mass(),
           response->add_results()->mutable_compute_ball_mass());
    }
    return Admit(context);
  }

  std::once_flag first_hang_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

v1::Measure Nested(int mixtures) {
  v1::Measure measure = Normal(0, 1);
  for (int i = 0; i < mixtures; ++i) measure = Mixture({}, {measure});
  return measure;
}

v1::RunBatchRequest NumberedBatch(int size) {
  v1::RunBatchRequest batch;
  for (int i = 0; i < size; ++i) {
    *batch.add_calls()->mutable_compute_ball_mass()->mutable_balls() =
        BallsAt(0, i);
  }
  return batch;
}

class ClientTest : public testing::Test {
 protected:
  auto Call(const CallOptions& options = {}) {
    return client.ComputeBallMass(Normal(0, 1), BallsAt(0, 0.5), options);
  }

  EchoServer server;
  Client client = *Client::Connect(server.address());
};

TEST_F(ClientTest, AModelKeepsItsMeasuresDimensionAndNames) {
  v1::Measure model = WithDimension(Posterior(Normal(0, 1), {}), 2);
  AddVariable(model, "a");
  AddVariable(model, "b");
  EXPECT_EQ(client.AnalyzeModel(model)->method(), "2:a,b");
  model.mutable_variables(1)->add_shape(1);
  EXPECT_EQ(client.AnalyzeModel(model)->method(), "2:");
  EXPECT_THAT(client.AnalyzeModel(Normal(0, 1)), IsRefused("a posterior"));
}

TEST_F(ClientTest, AsksForBayesFactorsAndRetriesThemToo) {
  v1::ComputeBayesFactorsRequest request;
  request.add_radius(0.25);
  server.failures_left = 1;
  EXPECT_EQ(
      client.ComputeBayesFactors(request).value().factors().at(0).radius(),
      0.25);
  EXPECT_EQ(server.calls, 2);
}

TEST_F(ClientTest, RetriesABusyServerThreeTimes) {
  server.failures_left = 3;
  EXPECT_EQ(Call().status(), absl::OkStatus());
  server.failures_left = 4;
  EXPECT_THAT(Call(), FailsWith(StatusCode::kUnavailable, "scripted"));
  EXPECT_EQ(server.calls, 8);
}

TEST_F(ClientTest, RetriesWhatAServersGrpcTurnsAway) {
  for (const auto code : {grpc::CANCELLED, grpc::RESOURCE_EXHAUSTED}) {
    server.failures_left = 1;
    server.failure = code;
    EXPECT_EQ(Call().status(), absl::OkStatus());
  }
  EXPECT_EQ(server.calls, 4);
}

TEST_F(ClientTest, DoesNotRetryAResponsePastItsLimit) {
  client = *Client::Connect(server.address(), {.max_response_bytes = 5});
  EXPECT_THAT(Call(), FailsWith(StatusCode::kResourceExhausted, ""));
  EXPECT_EQ(server.calls, 1);
}

TEST_F(ClientTest, DoesNotRetryBadInput) {
  server.failures_left = 1;
  server.failure = grpc::INVALID_ARGUMENT;
  EXPECT_THAT(Call(), IsRefused("scripted"));
  EXPECT_EQ(server.calls, 1);
}

TEST_F(ClientTest, RetriesAndReceivesMessagesPastGrpcsDefaultSizes) {
  server.failures_left = 1;
  const auto response = client.ComputeBallMass(
      Normal(0, 1), BallsAt(0, std::vector(600'000, 1.0)));
  ASSERT_EQ(response.status(), absl::OkStatus());
  EXPECT_GT(response->ByteSizeLong(), 4 << 20);
}

TEST_F(ClientTest, GivesUpAtTheTimeout) {
  server.hang = true;
  for (const absl::Duration timeout :
       {absl::Milliseconds(50), -absl::InfiniteDuration()}) {
    EXPECT_THAT(Call({.timeout = timeout}),
                FailsWith(StatusCode::kDeadlineExceeded, ""));
  }
}

TEST_F(ClientTest, StopsWhenAsked) {
  server.hang = true;
  std::stop_source stop;
  const std::jthread stopper([&] {
    server.hanging.WaitForNotification();
    stop.request_stop();
  });
  EXPECT_THAT(Call({.stop = stop.get_token()}),
              FailsWith(StatusCode::kCancelled, ""));
  EXPECT_THAT(client.RunBatch(NumberedBatch(100), {.stop = stop.get_token()}),
              FailsWith(StatusCode::kCancelled, ""));
}

TEST_F(ClientTest, EveryDepthArrivesOrIsRefusedByName) {
  for (int depth = 40; depth < 60; ++depth) {
    const absl::Status status =
        client.ComputeBallMass(Nested(depth), BallsAt(0, 1)).status();
    if (depth <= 47) {
      EXPECT_EQ(status, absl::OkStatus());
    } else {
      EXPECT_THAT(status, IsRefused("nested too deep"));
    }
  }
}

TEST_F(ClientTest, RefusesARequestPastItsLimit) {
  client = *Client::Connect(server.address(), {.max_request_bytes = 10});
  EXPECT_THAT(Call(), IsRefused("max_request_bytes is 10"));
}

TEST_F(ClientTest, ReportsHealth) {
  EXPECT_EQ(client.CheckHealth(), absl::OkStatus());
  server.StopServing();
  EXPECT_THAT(client.CheckHealth(), FailsWith(StatusCode::kUnavailable, ""));
}

TEST_F(ClientTest, SendsASmallBatchWhole) {
  ASSERT_EQ(client.RunBatch(NumberedBatch(5)).status(), absl::OkStatus());
  EXPECT_EQ(server.calls, 1);
}

TEST_F(ClientTest, SharesALargeBatchAmongReplicasAndKeepsItsOrder) {
  EchoServer other;
  client = *Client::Connect(
      absl::StrCat("ipv4:", server.address(), ",", other.address()));
  for (int i = 0; i < 10'000 && (server.calls == 0 || other.calls == 0); ++i) {
    ASSERT_EQ(Call().status(), absl::OkStatus());  // Until both are connected.
  }
  server.calls = other.calls = 0;

  const auto response = client.RunBatch(NumberedBatch(1001));
  ASSERT_EQ(response.status(), absl::OkStatus());
  ASSERT_EQ(response->results_size(), 1001);
  for (int i = 0; i < 1001; ++i) {
    EXPECT_EQ(response->results(i).compute_ball_mass().masses(0).radius(), i);
  }
  EXPECT_GT(server.calls, 1);
  EXPECT_GT(other.calls, 1);
}

TEST_F(ClientTest, ABatchItemThatCannotBeSentFailsAlone) {
  v1::RunBatchRequest batch = NumberedBatch(3);
  *batch.mutable_calls(1)->mutable_compute_ball_mass()->mutable_measure() =
      Nested(60);
  const auto response = client.RunBatch(batch);
  ASSERT_EQ(response.status(), absl::OkStatus());
  EXPECT_EQ(response->results(1).code(), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(response->results(2).compute_ball_mass().masses(0).radius(), 2);
}

TEST_F(ClientTest, ABatchItemIsSentAtEveryDepthThatItWouldBeAlone) {
  v1::RunBatchRequest batch = NumberedBatch(1);
  *batch.mutable_calls(0)->mutable_compute_ball_mass()->mutable_measure() =
      Nested(47);
  const auto response = client.RunBatch(batch);
  ASSERT_EQ(response.status(), absl::OkStatus());
  EXPECT_EQ(response->results(0).code(), grpc::OK);
}

TEST_F(ClientTest, AFailedPartFailsTheBatchWithItsOwnError) {
  server.failures_left = 1;
  server.failure = grpc::INVALID_ARGUMENT;
  EXPECT_THAT(client.RunBatch(NumberedBatch(500)), IsRefused("scripted"));
}

TEST(Connect, NamesWhatIsWrongWithItsOptions) {
  const auto with_tls = [](const TlsOptions& tls) {
    return Client::Connect("127.0.0.1:1", {.tls = tls});
  };
  EXPECT_THAT(Client::Connect(""), IsRefused("target"));
  EXPECT_THAT(Client::Connect("ipv4:127.0.0.1:x"), IsRefused("malformed"));
  EXPECT_THAT(
      Client::Connect("127.0.0.1:1", {.keepalive = absl::ZeroDuration()}),
      IsRefused("keepalive"));
  EXPECT_THAT(with_tls({.ca_file = "absent.pem"}),
              IsRefused("cannot read absent.pem"));
  EXPECT_THAT(with_tls({.ca_file = "LICENSE"}),
              IsRefused("holds no CERTIFICATE"));
  EXPECT_THAT(with_tls({.key_file = "LICENSE"}), IsRefused("both"));
}

}  // namespace
}  // namespace localmass
