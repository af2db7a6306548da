#include "localmass/embedded.h"

#include "grpcpp/health_check_service_interface.h"
#include "server/admission/limits.h"
#include "server/testing/calls.h"
#include "server/testing/matchers.h"
#include "server/testing/models.h"
#include "server/testing/requests.h"

namespace localmass::server {
namespace {

TEST(EmbeddedService, AnswersCallsAndHealthChecks) {
  const auto service = EmbeddedService::Start().value();
  EXPECT_THAT(AskSmallQuestion(service->channel()), IsOk());
  EXPECT_EQ(Health(service->channel()), "SERVING");
}

TEST(EmbeddedService, LeavesTheHostsGrpcSettingsAlone) {
  const auto service = EmbeddedService::Start().value();
  EXPECT_FALSE(grpc::DefaultHealthCheckServiceEnabled());
}

TEST(EmbeddedService, HasItsOwnMemoryLimit) {
  const auto roomy = EmbeddedService::Start({.threads = 1}).value();
  const auto tight = EmbeddedService::Start({.max_memory_bytes = kMiB}).value();
  const std::string request = NormalRequest(400'000, 1).SerializeAsString();
  EXPECT_THAT(Send(roomy->channel(), kBallMass, request), IsOk());
  EXPECT_THAT(Send(tight->channel(), kBallMass, request),
              IsRefused("(max-memory)"));
}

TEST(EmbeddedService, RefusesBadOptions) {
  EXPECT_THAT(EmbeddedService::Start({.threads = -1}),
              IsRefused("threads is -1"));
  EXPECT_THAT(EmbeddedService::Start({.max_memory_bytes = -1}),
              IsRefused("max_memory_bytes is -1"));
}

TEST(EmbeddedService, EndsACallInFlightWhenDestroyed) {
  auto service = EmbeddedService::Start().value();
  PendingCall call(service->channel(), kBallMass,
                   EndlessRequest().SerializeAsString());
  ASSERT_THAT(AskSmallQuestion(service->channel()), IsOk());
  service.reset();
  EXPECT_THAT(call.Wait(), IsUnavailable(""));
}

TEST(EmbeddedService, AsksAModelAndEndsOneThatHangsWhenDestroyed) {
  auto service = EmbeddedService::Start().value();
  BareStream hanging(service->channel());
  hanging.Write(Opening(SmallModelRequest()));
  ASSERT_TRUE(hanging.Read().has_value());
  BareStream stream(service->channel());
  stream.Write(Opening(SmallModelRequest()));
  EXPECT_NEAR(stream.Converse()
                  .value()
                  .result()
                  .compute_ball_mass()
                  .masses()
                  .at(0)
                  .mass(),
              kSmallRequestMass, kModelMassTolerance);
  service.reset();
  EXPECT_THAT(hanging.Finish(), IsUnavailable(""));
}

}  // namespace
}  // namespace localmass::server
