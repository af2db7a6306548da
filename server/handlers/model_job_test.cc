// Requests that hold a log density, from bytes to bytes.

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "server/handlers/job.h"
#include "server/handlers/model_messages.h"
#include "server/testing/matchers.h"
#include "server/testing/models.h"
#include "server/testing/requests.h"

namespace localmass::server {
namespace {

using client_testing::IsProto;

// Model 7: a positive parameter whose logarithm is standard normal, and twice
// that as a transformed parameter.
class LogNormalCaller final : public ModelCaller {
 public:
  absl::Status Ask(const ModelBlock& block) override {
    EXPECT_EQ(block.model, 7);
    EXPECT_EQ(block.columns, 1);
    if (block.kind == v1::ModelQuery::KIND_EVALUATE)
      return EvaluateNormal(block.points, block.log_densities, block.values);
    for (size_t i = 0; i < block.points.size(); ++i) {
      if (block.kind == v1::ModelQuery::KIND_UNCONSTRAIN) {
        block.values[i] = std::log(block.points[i]);
      } else {
        block.values[2 * i] = std::exp(block.points[i]);
        block.values[2 * i + 1] = 2 * block.values[2 * i];
      }
    }
    return absl::OkStatus();
  }
};

absl::StatusOr<v1::Result> AskOfModel(const std::string& call) {
  const Limits limits;
  MemoryBudget budget(limits.max_memory_bytes);
  MemoryReservation memory(budget);
  LogNormalCaller caller;
  LOCALMASS_ASSIGN_OR_RETURN(
      const auto job, AdmitModelJob(BytesOf<v1::RunWithModelRequest>(
                                        absl::StrCat("call {", call, "}")),
                                    limits, memory, caller));
  LOCALMASS_ASSIGN_OR_RETURN(const std::string bytes, job->Run({}));
  v1::RunWithModelResponse response;
  EXPECT_TRUE(response.ParseFromString(bytes));
  return response.result();
}

absl::StatusOr<v1::Result> AskMassOfModel(const std::string& measure) {
  return AskOfModel(absl::StrCat("compute_ball_mass {measure {", measure,
                                 "} balls {radii: 1}}"));
}

TEST(ModelJob, IsTheOnlyWayToAskOfALogDensity) {
  const Limits limits;
  MemoryBudget budget(limits.max_memory_bytes);
  MemoryReservation memory(budget);
  EXPECT_THAT(
      AdmitJob(*v1::ComputeBallMassRequest::descriptor(),
               SmallModelRequest().SerializeAsString(), limits, 1, memory)
          .value()
          ->Run({}),
      IsRefused("measure.marginal.measure.log_density needs the caller's "
                "functions; send the request through RunWithModel"));
}

TEST(ModelJob, NamesTheFieldAtFault) {
  EXPECT_THAT(AskMassOfModel("log_density {dimension: 501}"),
              IsRefused("measure.log_density.dimension is 501"));
  EXPECT_THAT(
      AskMassOfModel(
          "log_density {dimension: 1 mapping {parameters: "
          "9000000000000000000 transformed_parameters: 9000000000000000000}}"),
      IsRefused("measure.log_density.mapping has"));
  EXPECT_THAT(
      AskMassOfModel("log_density {dimension: 1 start {normal {scale: -1}}}"),
      IsRefused("measure.log_density.start.normal.scale"));
  EXPECT_THAT(
      AskMassOfModel("log_density {dimension: 2} variables {name: 'a'}"),
      IsRefused("measure.variables cover 1"));
  EXPECT_THAT(AskMassOfModel(
                  "contrast {measure {log_density {dimension: 2}} weights: 1}"),
              IsRefused("measure.contrast.weights has 1"));
  EXPECT_THAT(AskOfModel(""), IsRefused("the Call is empty"));
  EXPECT_THAT(AskOfModel("analyze_model {model {prior {log_density {dimension: "
                         "1}} factors {power_log {power: 1}}}}"),
              IsUnimplemented("model.prior is a log density"));
}

TEST(ModelJob, RefusesALossWithMoreThanItsDimension) {
  for (const std::string part :
       {"dimension: 501", "dimension: 9000000000000000000",
        "dimension: 1 lower: 0", "dimension: 1 mapping {parameters: 1}",
        "dimension: 1 start {normal {}}"}) {
    EXPECT_THAT(
        AskOfModel("estimate_mass_index {loss {log_density {" + part + "}}}"),
        IsRefused("loss.log_density"))
        << part;
  }
}

TEST(ModelJob, AsksTheCallerForALoss) {
  const v1::Result result = AskOfModel(
                                "estimate_mass_index {center: 1 loss "
                                "{log_density {model: 7 dimension: 1}}}")
                                .value();
  const v1::EstimateMassIndexResponse& index = result.estimate_mass_index();
  EXPECT_EQ(index.warnings().at(0).code(), "NOT_A_MINIMUM");
  EXPECT_FALSE(index.has_exponent());
  EXPECT_EQ(index.loss_parameters(), 1);
}

TEST(ModelJob, ServesALossInABatch) {
  const Limits limits;
  MemoryBudget budget(limits.max_memory_bytes);
  MemoryReservation memory(budget);
  LogNormalCaller caller;
  const auto job = AdmitModelJob(BytesOf<v1::RunWithModelRequest>(R"(batch {
      calls {estimate_mass_index {loss {}}}
      calls {estimate_mass_index {accuracy {max_evaluations: 20000000}
                                  loss {log_density {model: 7 dimension: 1}}}}})"),
                                 limits, memory, caller)
                       .value();
  v1::RunWithModelResponse response;
  ASSERT_TRUE(response.ParseFromString(job->Run({}).value()));
  const auto& results = response.batch().results();
  EXPECT_THAT(results.at(0).message(), testing::HasSubstr("loss is empty"));
  EXPECT_NEAR(results.at(1).estimate_mass_index().exponent().value(), 0.5,
              0.05);
}

TEST(ModelJob, KeepsAnUnconstrainedLaplaceGaussianApartFromTheMap) {
  const v1::Result result = AskOfModel(R"(analyze_model {model {prior {
      log_density {model: 7 dimension: 1
                   mapping {parameters: 1 transformed_parameters: 1}}}}})")
                                .value();
  const v1::AnalyzeModelResponse& fit = result.analyze_model();
  EXPECT_TRUE(fit.laplace_is_unconstrained());
  EXPECT_THAT(fit.laplace().mean(),
              testing::ElementsAre(testing::DoubleNear(0, 1e-6)));
  EXPECT_THAT(fit.maximum_a_posteriori(),
              testing::ElementsAre(testing::DoubleNear(1, 1e-6),
                                   testing::DoubleNear(2, 1e-6)));
  // The caller leaves out the normal's constant.
  EXPECT_NEAR(fit.free_energy().value(), -std::log(2 * std::numbers::pi) / 2,
              0.01);
}

TEST(ModelJob, RefusesToCombineALogDensityWithOtherMeasures) {
  for (const char* measure :
       {"pooled {log_density {dimension: 2}}",
        "product {factors {log_density {dimension: 1}} factors {normal {}}}",
        "mixture {weights: [1, 1] components {log_density {dimension: 1}} "
        "components {normal {}}}",
        "spike_and_slab {spike_weight: 0.5 slab {log_density {dimension: 1}}}",
        "posterior {prior {log_density {dimension: 1}} factors {power_log "
        "{power: 1}}}",
        "log_density {dimension: 1} dimension: 3",
        "log_density {dimension: 1 start {log_density {dimension: 1}}}"}) {
    EXPECT_THAT(AskMassOfModel(measure),
                testing::AnyOf(IsRefused(""), IsUnimplemented("")))
        << measure;
  }
}

TEST(ModelJob, TakesAContrastOfDraws) {
  const v1::Result result =
      AskMassOfModel(
          "contrast {weights: [1, -1] measure {draws {values {rows: 4 "
          "columns: 2 values: [5, 5.5, 0, 3, 9, 8.25, 1, 1.1]}}}}")
          .value();
  EXPECT_EQ(result.compute_ball_mass().masses().at(0).draws_inside(), 3);
}

TEST(ModelJob, MapsAStartThatIsMatchedByNameAndReturnsCorrectedDraws) {
  // By position, the start would be outside the model's support.
  const v1::Result result = AskOfModel(R"(audit_coordinates {
      corrected_draws: true
      target {
        variables {name: "scale"} variables {name: "twice"}
        log_density {
          model: 7 dimension: 1
          mapping {parameters: 1 transformed_parameters: 1}
          start {
            variables {name: "other"} variables {name: "scale"}
            draws {values {rows: 4 columns: 2
                           values: [-1, 0.5, -2, 1, -3, 1.5, -4, 3]}}}}}
      approximation {
        variables {name: "scale"} log_normal {loc: 2 scale: 0.2}}})")
                                .value();
  const v1::AuditCoordinatesResponse& audit = result.audit_coordinates();
  EXPECT_EQ(audit.verdict(), v1::VERDICT_LOST);
  const v1::Matrix& draws = audit.corrected_draws().values();
  ASSERT_EQ(draws.columns(), 2);
  ASSERT_EQ(draws.values_size(), 2 * draws.rows());
  EXPECT_EQ(draws.values().at(1), 2 * draws.values().at(0));
}

TEST(ModelJob, GivesBayesFactorsBySlicesAndForTransformedValuesByDraws) {
  const v1::Result result = AskOfModel(R"(compute_bayes_factors {
      center: [1000, 2] prior {log_normal {scale: 3}}
      posterior {log_density {
        model: 7 dimension: 1
        mapping {parameters: 1 transformed_parameters: 1}}}})")
                                .value();
  const auto& factors = result.compute_bayes_factors().factors();
  ASSERT_EQ(factors.size(), 2);
  EXPECT_NEAR(factors[0].log_bayes_factor(),
              std::pow(std::log(1000), 2) * 4 / 9 - std::log(3), 0.02);
  EXPECT_NEAR(factors[1].log_bayes_factor(),
              -std::pow(std::log(2), 2) / 18 - std::log(3), 0.15);
}

TEST(ModelMessages, CarryABlockThereAndBack) {
  const std::vector<double> points = {1, 2};
  std::vector<double> log_densities(1);
  std::vector<double> gradients(2);
  const ModelBlock block = {.model = 3,
                            .columns = 2,
                            .points = points,
                            .log_densities = absl::MakeSpan(log_densities),
                            .values = absl::MakeSpan(gradients)};
  v1::RunWithModelResponse query;
  ASSERT_TRUE(query.ParseFromString(QueryBytes(block)));
  EXPECT_THAT(query,
              IsProto("query {kind: KIND_EVALUATE model: 3 points {rows: 1 "
                      "columns: 2 values: [1, 2]}}"));
  const std::string reply = NormalReply(query.query()).SerializeAsString();
  ASSERT_THAT(ReadReply(reply, block, {}), IsOk());
  EXPECT_THAT(log_densities, testing::ElementsAre(-2.5));
  EXPECT_THAT(gradients, testing::ElementsAre(-1, -2));

  EXPECT_THAT(ReadReply(reply.substr(0, reply.size() - 1), block, {}),
              IsRefused("reply is not valid protobuf"));
  EXPECT_THAT(ReadReply(reply + reply, block, {}),
              IsRefused("has several fields"));
  EXPECT_THAT(ReadReply(WireField(3, WireField(9, "")), block, {}),
              IsUnimplemented("reply has field number 9"));
}

}  // namespace
}  // namespace localmass::server
