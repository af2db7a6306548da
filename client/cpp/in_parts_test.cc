#include "client/cpp/in_parts.h"

#include <gmock/gmock.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/testing/matchers.h"
#include "localmass/embedded.h"

namespace localmass::parts {
namespace {

using ::google::protobuf::util::DefaultFieldComparator;
using ::google::protobuf::util::MessageDifferencer;
using ::localmass::client_testing::FromText;
using ::testing::HasSubstr;

// Sums that are taken in another order may differ in their last digits.
void ExpectAlike(const google::protobuf::Message& whole,
                 const google::protobuf::Message& in_parts) {
  DefaultFieldComparator numbers;
  numbers.set_float_comparison(DefaultFieldComparator::APPROXIMATE);
  numbers.SetDefaultFractionAndMargin(1e-11, 0);
  std::string differences;
  MessageDifferencer differencer;
  differencer.set_field_comparator(&numbers);
  differencer.ReportDifferencesToString(&differences);
  EXPECT_TRUE(differencer.Compare(whole, in_parts)) << differences;
}

class InParts : public testing::Test {
 protected:
  std::string RandomList(int count, double least, double most) {
    std::vector<double> values(count);
    for (double& value : values)
      value = std::uniform_real_distribution(least, most)(random_);
    return absl::StrCat("[", absl::StrJoin(values, ","), "]");
  }
  std::string Family(const std::string& name, int count) {
    return absl::StrCat(name, " {loc: ", RandomList(count, -1, 1),
                        " scale: ", RandomList(count, 0.2, 1), "}");
  }
  // Each is cut in its own way, and has 24 coordinates.
  std::vector<std::string> KnownMeasures() {
    return {
        Family("normal", 24),
        "hard_concrete {logit: " + RandomList(24, -2, 2) + " temperature: 0.5}",
        "spike_and_slab {spike_weight: " + RandomList(24, 0, 1) +
            " slab {laplace {}}}",
        "spike_and_slab {spike_weight: 0.1 slab {" + Family("normal", 24) +
            "}}",
        "mixture {weights: [1, 2] components {normal {}} components {" +
            Family("normal", 24) + "}} dimension: 24",
        "truncated {measure {" + Family("normal", 24) +
            "} lower: " + RandomList(24, -2, -1) + "}",
        ("independent {mixture {components {half_normal {}} components "
         "{laplace {}}}} dimension: 24"),
        "product {factors {" + Family("cauchy", 10) +
            "} factors {normal {} dimension: 14}}",
        "marginal {measure {" + Family("normal", 30) +
            "} coordinates: "
            "[29,1,2,3,4,5,6,7,8,9,10,11,12,0,14,15,16,17,18,19,20,21,22,27]}",
        "gaussian {low_rank_covariance {diagonal: 0.1 factor {rows: 24 "
        "columns: 2 values: " +
            RandomList(48, -1, 1) + "}}}"};
  }

  v1::Measure NormalDraws(int rows, int columns,
                          const std::function<double(int, double)>& transform) {
    v1::Measure measure;
    v1::Matrix& values = *measure.mutable_draws()->mutable_values();
    values.set_rows(rows);
    values.set_columns(columns);
    std::normal_distribution normal;
    for (int i = 0; i < rows * columns; ++i)
      values.add_values(transform(i % columns, normal(random_)));
    return measure;
  }

  void ExpectAuditOfOneCall(const v1::AuditCoordinatesRequest& request) {
    auto whole = client_.AuditCoordinates(request);
    ASSERT_TRUE(whole.ok()) << whole.status();
    auto in_parts =
        AuditInParts(client_, *SourceOf(request.target()),
                     *SourceOf(request.approximation()), request, small_);
    ASSERT_TRUE(in_parts.ok()) << in_parts.status();
    if (whole->has_dependence() &&
        !MessageDifferencer::Equals(whole->dependence(),
                                    in_parts->dependence())) {
      EXPECT_EQ(in_parts->dependence().method(), "the audit was made in parts");
      EXPECT_EQ(in_parts->dependence().verdict(), v1::VERDICT_UNSPECIFIED);
      *in_parts->mutable_dependence() = whole->dependence();
    }
    ExpectAlike(*whole, *in_parts);
  }

  void ExpectMassesOfOneCall(
      const v1::ComputeCoordinateMassesRequest& request) {
    const auto whole = client_.ComputeCoordinateMasses(request);
    ASSERT_TRUE(whole.ok()) << whole.status();
    v1::ComputeCoordinateMassesResponse joined;
    const auto rest = CoordinateMassesInParts(
        client_, *SourceOf(request.measure()), request, small_,
        [&](const v1::ComputeCoordinateMassesResponse& part) {
          joined.MergeFrom(part);
          return absl::OkStatus();
        });
    ASSERT_TRUE(rest.ok()) << rest.status();
    joined.clear_warnings();
    joined.MergeFrom(*rest);
    ExpectAlike(*whole, joined);
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random_{7};
  const std::unique_ptr<EmbeddedService> service_ = *EmbeddedService::Start();
  const Client client_{service_->channel()};
  const PartsOptions small_ = {.coordinates_in_part = 5};
};

const char* const kLayers =
    " variables {name: 'w' shape: [2, 3, 3]} variables {name: 'b' shape: 5} "
    "variables {name: 's'}";

TEST_F(InParts, KnownMeasuresGiveTheAuditOfOneCall) {
  for (const std::string& measure : KnownMeasures()) {
    SCOPED_TRACE(measure.substr(0, 40));
    ExpectAuditOfOneCall(FromText<v1::AuditCoordinatesRequest>(absl::StrCat(
        "target {normal {scale: 0.5}} approximation {", measure, kLayers,
        "} max_findings: 7 center: ", RandomList(24, -1, 1), " radius: 0.1")));
  }
  for (const char* settings :
       {"max_findings: 4 plotted_findings: 2 joint: true",
        "every_coordinate: true radius: 1", "max_findings: 0"}) {
    ExpectAuditOfOneCall(FromText<v1::AuditCoordinatesRequest>(
        absl::StrCat("target {", Family("normal", 12), "} approximation {",
                     Family("normal", 12), "} ", settings)));
  }
}

TEST_F(InParts, ElementsAreMatchedByTheirLabels) {
  ExpectAuditOfOneCall(FromText<v1::AuditCoordinatesRequest>(absl::StrCat(
      "radius: 0.3 target {", Family("normal", 14),
      "variables {name: 'only' shape: 2} variables {name: 'w' shape: [2, 4]}"
      "variables {name: 't' shape: 4 labels: ['t[a]', 't[b]', 't[c]', "
      "'t[d]']}} approximation {",
      Family("normal", 12),
      "variables {name: 't' shape: 4 labels: ['t[d]', 't[e]', 't[a]', 't[b]']} "
      "variables {name: 'w' shape: [2, 4]}}")));
}

TEST_F(InParts, DrawsShareTheRiskOfTheWholeAudit) {
  v1::AuditCoordinatesRequest request;
  *request.mutable_target() =
      NormalDraws(300, 12, [](int, double z) { return z; });
  *request.mutable_approximation() = NormalDraws(
      300, 12, [](int column, double z) { return column == 8 ? z / 5 : z; });
  request.mutable_target()->mutable_draws()->add_chain_lengths(100);
  request.mutable_target()->mutable_draws()->add_chain_lengths(200);
  ExpectAuditOfOneCall(request);
  v1::Draws& weighted = *request.mutable_approximation()->mutable_draws();
  weighted.set_kind(v1::Draws::KIND_INDEPENDENT);
  for (int row = 0; row < 300; ++row) weighted.add_log_weights(std::sin(row));
  ExpectAuditOfOneCall(request);
}

TEST_F(InParts, AJointVerdictIsNeverKeptUnseen) {
  const auto request = FromText<v1::AuditCoordinatesRequest>(
      absl::StrCat("joint: true target {normal {}} approximation {gaussian "
                   "{low_rank_covariance {diagonal: 0.0199 "
                   "factor {rows: 6 columns: 1 values: [0.99, 0.99, 0.99, "
                   "0.99, 0.99, 0.99]}}}}"));
  const auto audit = AuditInParts(client_, *SourceOf(request.target()),
                                  *SourceOf(request.approximation()), request,
                                  {.coordinates_in_part = 2});
  ASSERT_TRUE(audit.ok()) << audit.status();
  EXPECT_EQ(audit->variables(0).kept(), 6);
  EXPECT_EQ(audit->verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(audit->warnings(0).code(), "DEPENDENCE_NOT_EXAMINED");
}

TEST_F(InParts, CoordinatesAndGroupsKeepTheirOrder) {
  for (const std::string& measure : KnownMeasures()) {
    SCOPED_TRACE(measure.substr(0, 40));
    for (const char* groups :
         {"", "group_axis: 0", "group_axis: 1", "group_axis: -1"}) {
      ExpectMassesOfOneCall(
          FromText<v1::ComputeCoordinateMassesRequest>(absl::StrCat(
              "measure {", measure, kLayers,
              "} radii: [2, 1.5] center: ", RandomList(24, -0.1, 0.1),
              measure.starts_with("gaussian") ? " " : " norm: NORM_MAXIMUM ",
              groups)));
    }
  }
}

TEST_F(InParts, CopiedRowsAreSeenFromAPartOfDiscreteColumns) {
  v1::ComputeCoordinateMassesRequest request;
  request.add_radii(0.5);
  *request.mutable_measure() = NormalDraws(60, 20, [](int column, double z) {
    return column < 5 ? z : std::round(z / 2);
  });
  v1::Draws& draws = *request.mutable_measure()->mutable_draws();
  draws.set_kind(v1::Draws::KIND_RESAMPLED);
  const v1::Matrix points = draws.values();
  for (int copy = 0; copy < 4; ++copy)
    draws.mutable_values()->MergeFrom(points);
  draws.mutable_values()->set_rows(300);
  ExpectMassesOfOneCall(request);
}

TEST_F(InParts, APoolHasTheMassOfOneCall) {
  for (const std::string& measure : KnownMeasures()) {
    const auto request = FromText<v1::ComputeBallMassRequest>(
        "balls {radii: [1e-200, 0.1, 9]} measure {pooled {" + measure + "}}");
    const auto whole = client_.ComputeBallMass(request);
    ASSERT_TRUE(whole.ok()) << whole.status();
    const auto in_parts = PooledMassInParts(
        client_, *SourceOf(request.measure().pooled()), request, small_);
    ASSERT_TRUE(in_parts.ok()) << in_parts.status();
    for (int k = 0; k < 3; ++k) {
      const v1::BallMass& ball = in_parts->masses(k);
      const double expected = whole->masses(k).log_mass();
      EXPECT_NEAR(ball.log_mass(), expected, -1e-10 * expected) << measure;
      EXPECT_NEAR(ball.slope(), whole->masses(k).slope(), 1e-9);
      EXPECT_LE(ball.log_mass_lower(), ball.log_mass());
      EXPECT_GE(ball.log_mass_upper(), ball.log_mass());
    }
  }
}

TEST_F(InParts, PooledDrawsAreCountedAsInOneCall) {
  const v1::Measure draws = NormalDraws(
      200, 20, [](int column, double z) { return column < 5 ? z + 50 : z; });
  auto request =
      FromText<v1::ComputeBallMassRequest>("balls {automatic_radii: 4}");
  const auto in_parts =
      PooledMassInParts(client_, *SourceOf(draws), request, small_);
  ASSERT_TRUE(in_parts.ok()) << in_parts.status();
  ASSERT_EQ(in_parts->masses_size(), 4);
  const v1::BallMass& ball = in_parts->masses(2);
  const v1::BallMass whole =
      client_.ComputeBallMass(Pooled(draws), BallsAt(0, {ball.radius()}))
          ->masses(0);
  EXPECT_EQ(ball.draws_inside(), whole.draws_inside());
  EXPECT_NEAR(ball.log_mass(), whole.log_mass(), 1e-12);
  const auto within = [&](double mean) {
    return (std::erf((ball.radius() - mean) / std::numbers::sqrt2) +
            std::erf((ball.radius() + mean) / std::numbers::sqrt2)) /
           2;
  };
  const double truth = std::log(0.25 * within(50) + 0.75 * within(0));
  EXPECT_LT(ball.log_mass_lower(), truth);
  EXPECT_GT(ball.log_mass_upper(), truth);
  EXPECT_THAT(in_parts->warnings(),
              testing::Contains(
                  testing::Property(&v1::Warning::code, "POOLED_IN_PARTS")));
}

TEST_F(InParts, TheClientCutsALargeCallByItself) {
  const auto request = FromText<v1::ComputeCoordinateMassesRequest>(
      "radii: 1 measure {normal {} dimension: 500001}");
  const auto answer = client_.ComputeCoordinateMasses(request);
  ASSERT_TRUE(answer.ok()) << answer.status();
  ASSERT_EQ(answer->log_masses_size(), 500'001);
  EXPECT_NEAR(answer->log_masses(500'000), std::log(std::erf(std::sqrt(0.5))),
              1e-14);
  const auto endless = FromText<v1::ComputeCoordinateMassesRequest>(
      "radii: 1 measure {normal {} dimension: 1000000000000000}");
  EXPECT_THAT(client_.ComputeCoordinateMasses(endless).status().message(),
              HasSubstr("more than a message holds"));
}

TEST_F(InParts, ARefusalSaysWhereItsPartStarts) {
  const auto request = FromText<v1::ComputeCoordinateMassesRequest>(
      "radii: 1 measure {normal {scale: [1,1,1,1,1,1,1,-1,1,1]}}");
  int64_t done = 0;
  PartsOptions options = small_;
  options.progress = [&](int64_t so_far, int64_t) { done = so_far; };
  const auto answer = CoordinateMassesInParts(
      client_, *SourceOf(request.measure()), request, options,
      [](const auto&) { return absl::OkStatus(); });
  EXPECT_THAT(answer.status().message(),
              testing::AllOf(HasSubstr("coordinate 5"), HasSubstr("scale[2]")));
  EXPECT_EQ(done, 5);
}

TEST(SourceOf, LeavesWholeWhatIsDependentOrMalformed) {
  for (const char* text :
       {"", "radial {center: [0, 0] exponent: 1}",
        "normal {loc: [1, 2] scale: [1, 2, 3]}",
        "normal {loc: [1, 2]} dimension: 3",
        "normal {loc: [1, 2]} variables {name: 'w' shape: 3}",
        "posterior {prior {normal {}}}",
        R"(gaussian {low_rank_precision {
             diagonal: 1 factor {rows: 2 columns: 1 values: [1, 1]}}})",
        "draws {values {rows: 2 columns: 2 values: [1, 2, 3]}}",
        "marginal {measure {normal {loc: [1, 2]}} coordinates: [1, 1]}",
        R"(product {factors {
             mixture {components {normal {}} components {atom {}}} dimension: 2}})"}) {
    EXPECT_EQ(SourceOf(FromText<v1::Measure>(text)), nullptr) << text;
  }
}

}  // namespace
}  // namespace localmass::parts
