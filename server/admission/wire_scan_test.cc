#include "server/admission/wire_scan.h"

#include <cmath>
#include <string>

#include "google/protobuf/arena.h"
#include "server/testing/matchers.h"
#include "server/testing/requests.h"

namespace localmass::server {
namespace {

using Request = v1::ComputeBallMassRequest;

absl::StatusOr<int64_t> Scan(const std::string& bytes,
                             const Limits& limits = {}) {
  return ScanRequest(*Request::descriptor(), bytes, limits);
}

std::string InNormal(const std::string& fields) {
  return WireField(1, WireField(v1::Measure::kNormalFieldNumber, fields));
}

TEST(ScanRequest, BoundsWhatParsingAllocates) {
  const std::string eight_bytes(8, 'x');
  const std::string unpacked_loc = "\x09" + eight_bytes;
  const std::string one_loc = WireField(1, eight_bytes);
  const std::string many_locs = WireField(1, Repeated(eight_bytes, 100'000));
  const auto variables = [](const std::string& variable, int count) {
    return WireField(
        1, Repeated(WireField(v1::Measure::kVariablesFieldNumber, variable),
                    count));
  };
  const std::string student =
      WireField(2, WireField(v1::Measure::kStudentTFieldNumber,
                             one_loc + WireField(2, eight_bytes) +
                                 WireField(3, eight_bytes)));
  for (const std::string& bytes : {
           SwellingRequest(65'537),
           NormalRequest(100'000, 10).SerializeAsString(),
           InNormal(Repeated(unpacked_loc, 65'537)),
           InNormal(many_locs + one_loc),
           InNormal(many_locs) + InNormal(one_loc),
           variables(WireField(1, "a name that is too long to be inline"),
                     65'537),
           variables(WireField(2, Repeated("\x01", 65'537)), 1),
           WireField(1, WireField(v1::Measure::kMixtureFieldNumber,
                                  Repeated(student, 65'537))),
       }) {
    google::protobuf::Arena arena;
    ASSERT_TRUE(
        Request::default_instance().New(&arena)->ParseFromString(bytes));
    EXPECT_GE(Scan(bytes).value(), arena.SpaceUsed());
  }
}

TEST(ScanRequest, ChargesPlainListsLittleMoreThanTheirSize) {
  const std::string bytes = NormalRequest(100'000, 10).SerializeAsString();
  EXPECT_LT(Scan(bytes).value(), bytes.size() + 2000);
}

TEST(ScanRequest, RefusesWhatSwellsPastTheMemoryLimit) {
  EXPECT_THAT(Scan(SwellingRequest(100'000), {.max_memory_bytes = kMiB}),
              IsRefused("(max-memory)"));
}

TEST(ScanRequest, LimitsNestingEvenPastProtobufsOwnLimit) {
  EXPECT_THAT(Scan(NestedRequest(24)), IsOk());
  for (const int depth : {25, 60, 5000}) {
    EXPECT_THAT(Scan(NestedRequest(depth)),
                IsRefused("components[0] is nested 25 measures deep; the "
                          "server's limit is 24 (max-depth)"));
  }
}

TEST(ScanRequest, TheHighestDepthLimitStillParsesInABatch) {
  const std::string call = WireField(1, NestedRequest(kHighestMaxDepth));
  EXPECT_TRUE(v1::RunBatchRequest().ParseFromString(WireField(1, call)));
}

TEST(ScanRequest, NamesAnUnknownField) {
  EXPECT_THAT(Scan(WireField(99, "")),
              IsUnimplemented("the request has field number 99"));
  const std::string components =
      WireField(2, "") + WireField(2, WireField(98, ""));
  EXPECT_THAT(
      Scan(WireField(1,
                     WireField(v1::Measure::kMixtureFieldNumber, components))),
      IsUnimplemented("measure.mixture.components[1] has field number 98"));
}

TEST(ScanRequest, NamesAnUnknownEnumValue) {
  EXPECT_THAT(Scan(WireField(2, "\x18\x07")),
              IsUnimplemented("balls.norm is 7"));
}

TEST(ScanRequest, RefusesMalformedBytes) {
  EXPECT_THAT(Scan("\x0a\x7f"), IsRefused("measure is not valid protobuf"));
  EXPECT_THAT(Scan("\x08\x01"), IsRefused("measure is not valid protobuf"));
  EXPECT_THAT(Scan(InNormal(WireField(2, "odd"))),
              IsRefused("measure.normal.scale is not valid protobuf"));
  EXPECT_THAT(Scan(std::string(1, '\0')),
              IsRefused("the request is not valid"));
}

TEST(ScanRequest, AcceptsATruncatedRequestOnlyWhereProtobufDoes) {
  const std::string bytes = NormalRequest(5, 3).SerializeAsString();
  for (size_t size = 0; size <= bytes.size(); ++size) {
    const std::string start = bytes.substr(0, size);
    EXPECT_EQ(Scan(start).ok(), Request().ParseFromString(start)) << size;
  }
}

TEST(CheckNoNan, FindsANanAndAllowsInfinity) {
  v1::ComputeReKlBoundsResponse response;
  response.add_balls()->set_radius(INFINITY);
  const auto check = [&] {
    return CheckNoNan(*response.GetDescriptor(), response.SerializeAsString());
  };
  EXPECT_THAT(check(), IsOk());
  response.add_balls()->mutable_target()->set_slope(NAN);
  EXPECT_THAT(check(),
              FailsWith(absl::StatusCode::kInternal, "balls[1].target.slope"));
}

TEST(CheckNoNan, LooksInsidePackedLists) {
  const auto matrix = FromText<v1::Matrix>("values: [1, nan, 3]");
  EXPECT_THAT(CheckNoNan(*matrix.GetDescriptor(), matrix.SerializeAsString()),
              FailsWith(absl::StatusCode::kInternal, "values"));
}

}  // namespace
}  // namespace localmass::server
