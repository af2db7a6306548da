// Calls on a model, against a stand-in server that follows a script.

#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/testing/matchers.h"
#include "localmass/client.h"
#include "localmass/v1/service.grpc.pb.h"

namespace localmass {
namespace {

using ::absl::StatusCode;
using ::localmass::client_testing::FailsWith;
using ::localmass::client_testing::FromText;
using ::localmass::client_testing::IsRefused;

// Sends each of its queries, and answers with the numbers of the replies.
class QueryingServer final : public v1::LocalMassService::Service {
 public:
  QueryingServer() {
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0",
                                    grpc::InsecureServerCredentials(), &port_)
                  .RegisterService(this)
                  .BuildAndStart();
  }

  Client Connect() const {
    return Client::Connect(absl::StrCat("127.0.0.1:", port_)).value();
  }

  std::vector<std::string> queries = {
      "kind: KIND_EVALUATE points {rows: 2 columns: 1 values: [1, 2]}"};
  std::atomic<int> streams = 0;
  std::atomic<int> failures_left = 0;  // Each comes after the replies.
  std::atomic<grpc::StatusCode> failure = grpc::UNAVAILABLE;

 private:
  grpc::Status RunWithModel(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::RunWithModelResponse,
                               v1::RunWithModelRequest>* stream) override {
    ++streams;
    v1::RunWithModelRequest opening;
    if (!stream->Read(&opening)) return grpc::Status::CANCELLED;
    std::string numbers;
    for (const std::string& query : queries) {
      stream->Write(
          FromText<v1::RunWithModelResponse>("query {" + query + "}"));
      v1::RunWithModelRequest message;
      if (!stream->Read(&message)) return grpc::Status::CANCELLED;
      absl::StrAppend(&numbers,
                      absl::StrJoin(message.reply().log_densities(), " "), "|",
                      absl::StrJoin(message.reply().values(), " "), ";");
    }
    if (failures_left-- > 0) return {failure, "scripted"};
    v1::RunWithModelResponse last;
    if (opening.has_call())
      last.mutable_result()->mutable_compute_ball_mass()->set_method(numbers);
    for (int i = 0; i < opening.batch().calls_size(); ++i)
      last.mutable_batch()
          ->add_results()
          ->mutable_compute_ball_mass()
          ->set_method(numbers);
    stream->Write(last);
    return grpc::Status::OK;
  }

  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

// Multiplies each point by `factor`, as often as there is room.
ModelFunctions::Map Scaling(double factor) {
  return [factor](absl::Span<const double> from, absl::Span<double> to) {
    for (size_t i = 0; i < to.size(); ++i)
      to[i] = factor * from[i * from.size() / to.size()];
    return absl::OkStatus();
  };
}

// It runs `first`, and then gives 10 x as the log density and -x as the
// gradient.
ModelFunctions ModelAfter(
    std::function<absl::Status()> first = absl::OkStatus) {
  return {
      .evaluate = [first = std::move(first)](absl::Span<const double> points,
                                             absl::Span<double> log_densities,
                                             absl::Span<double> gradients) {
        absl::Status status = first();
        status.Update(Scaling(10)(points, log_densities));
        status.Update(Scaling(-1)(points, gradients));
        return status;
      }};
}

class ModelCallTest : public testing::Test {
 protected:
  absl::StatusOr<v1::ComputeBallMassResponse> Ask(
      const CallOptions& options, const v1::Measure& measure = LogDensity(1)) {
    return client_.ComputeBallMass(measure, BallsAt(0, 1), options);
  }

  QueryingServer server_;
  Client client_ = server_.Connect();
};

TEST_F(ModelCallTest, AppliesTheFunctionThatEachQueryNames) {
  server_.queries = {
      "model: 1 kind: KIND_EVALUATE points {rows: 2 columns: 1 values: [1, 2]}",
      "model: 1 kind: KIND_CONSTRAIN points {rows: 1 columns: 1 values: 1}",
      "model: 1 kind: KIND_UNCONSTRAIN points {rows: 1 columns: 2 values: [1, "
      "2]}"};
  ModelFunctions model = ModelAfter();
  model.constrain = Scaling(2);
  model.unconstrain = Scaling(3);
  const auto mapped = FromText<v1::Measure>(
      "log_density {model: 1 dimension: 1 mapping {parameters: 2 "
      "transformed_parameters: 1}}");
  EXPECT_EQ(
      Ask({.models = {{}, model}}, Marginal(mapped, {0})).value().method(),
      "10 20|-1 -2;|2 2 2;|3;");
}

TEST_F(ModelCallTest, KeepsALargeBatchWholeAndOnTheCallingThread) {
  v1::RunBatchRequest batch;
  for (int i = 0; i < 64; ++i)
    *batch.add_calls()->mutable_compute_ball_mass()->mutable_measure() =
        LogDensity(1);
  const auto model = ModelAfter([caller = std::this_thread::get_id()] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    return absl::OkStatus();
  });
  EXPECT_EQ(client_.RunBatch(batch, {.models = {model}}).value().results_size(),
            64);
  EXPECT_EQ(server_.streams, 1);
}

TEST_F(ModelCallTest, RefusesALogDensityWithoutItsFunctions) {
  EXPECT_THAT(Ask({}), IsRefused("CallOptions::models[0], which is missing"));
  EXPECT_THAT(Ask({.models = {ModelFunctions()}}),
              IsRefused("has no evaluate"));
  EXPECT_THAT(Ask({.models = {ModelAfter()}},
                  FromText<v1::Measure>("log_density {mapping {}}")),
              IsRefused("lacks constrain"));
  EXPECT_THAT(
      Ask({.models = {ModelAfter()}}, Product({LogDensity(1), LogDensity(2)})),
      IsRefused("of a different size"));
  EXPECT_EQ(server_.streams, 0);
}

TEST_F(ModelCallTest, GivesNoFunctionAQueryOrAnAnswerThatDoesNotFit) {
  for (const char* query :
       {"kind: KIND_EVALUATE points {rows: 3 columns: 1 values: [1, 2]}",
        "kind: KIND_EVALUATE points {rows: 1 columns: 2 values: [1, 2]}",
        "kind: KIND_EVALUATE model: 1 points {rows: 1 columns: 1 values: 1}",
        "kind: KIND_CONSTRAIN points {rows: 1 columns: 1 values: 1}",
        "kind: KIND_UNCONSTRAIN points {rows: 1 columns: 1 values: 1}",
        "points {rows: 1 columns: 1 values: 1}"}) {
    QueryingServer server;
    server.queries = {query};
    EXPECT_THAT(server.Connect().ComputeBallMass(LogDensity(1), {},
                                                 {.models = {ModelAfter()}}),
                FailsWith(StatusCode::kInternal, "does not fit"))
        << query;
  }
  EXPECT_THAT(
      client_.EstimateMassIndex(LogDensity(1), 0, {.models = {ModelAfter()}}),
      FailsWith(StatusCode::kInternal, "another kind of call"));
}

TEST_F(ModelCallTest, ReturnsAFunctionsStatusOrExceptionAsItself) {
  absl::Status own = absl::UnavailableError("my data is away");
  own.SetPayload("mine", absl::Cord("detail"));
  EXPECT_EQ(Ask({.models = {ModelAfter([&] { return own; })}}).status(), own);
  EXPECT_EQ(server_.streams, 1);
  const auto throws = []() -> absl::Status { throw std::range_error("mine"); };
  EXPECT_THROW(Ask({.models = {ModelAfter(throws)}}).IgnoreError(),
               std::range_error);
  EXPECT_TRUE(Ask({.models = {ModelAfter()}}).ok());
}

TEST_F(ModelCallTest, StartsAgainABoundedNumberOfTimes) {
  server_.failures_left = 1;
  EXPECT_EQ(Ask({.models = {ModelAfter()}}).value().method(), "10 20|-1 -2;");
  EXPECT_EQ(server_.streams.exchange(0), 2);
  server_.failures_left = 100;
  EXPECT_THAT(Ask({.models = {ModelAfter()}}),
              FailsWith(StatusCode::kUnavailable, "scripted"));
  EXPECT_EQ(server_.streams.exchange(0), 4);
  server_.failure = grpc::INVALID_ARGUMENT;
  EXPECT_THAT(Ask({.models = {ModelAfter()}}), IsRefused("scripted"));
  EXPECT_EQ(server_.streams, 1);
}

TEST_F(ModelCallTest, HasOneTimeoutForAllItsStarts) {
  server_.failures_left = 100;
  const auto slow = ModelAfter([] {
    absl::SleepFor(absl::Milliseconds(200));
    return absl::OkStatus();
  });
  EXPECT_FALSE(
      Ask({.timeout = absl::Milliseconds(400), .models = {slow}}).ok());
  EXPECT_LE(server_.streams, 2);
}

TEST_F(ModelCallTest, EndsWhenItIsToldToStop) {
  server_.queries.resize(1000, server_.queries[0]);
  std::stop_source stop;
  const auto model = ModelAfter([&] {
    stop.request_stop();
    return absl::OkStatus();
  });
  EXPECT_THAT(Ask({.stop = stop.get_token(), .models = {model}}),
              FailsWith(StatusCode::kCancelled, ""));
  EXPECT_EQ(server_.streams, 1);
}

}  // namespace
}  // namespace localmass
