#include "server/testing/excessive_requests.h"

#include "server/testing/calls.h"
#include "server/testing/requests.h"

namespace localmass::server {
namespace {

template <typename Request>
std::function<std::string()> Text(const std::string& text) {
  return [text] { return BytesOf<Request>(text); };
}

std::function<std::string()> BatchOf(const std::string& call, int count) {
  return [=] { return Repeated(WireField(1, Text<v1::Call>(call)()), count); };
}

std::string MixtureOf(const std::string& component, int count) {
  return "mixture {" + Repeated("components {" + component + "}", count) + "}";
}

}  // namespace

std::vector<ExcessiveRequest> ExcessiveRequests() {
  const auto mass = Text<v1::ComputeBallMassRequest>;
  const auto compare = Text<v1::ComputeReKlBoundsRequest>;
  const auto audit = Text<v1::AuditCoordinatesRequest>;
  const std::string wide_pair =
      "target {normal {} dimension: 50000000} "
      "approximation {normal {scale: 2} dimension: 50000000} ";
  const std::string many_radii = " balls {automatic_radii: 10000}";
  return {
      {"dimension", "max-coordinates", kBallMass,
       mass("measure {normal {} dimension: 1125899906842624}")},
      {"radii", "max-radii", kBallMass,
       mass("measure {normal {}} balls {automatic_radii: 2000000000}")},
      {"matrix", "max-matrix-side", kBallMass,
       mass("measure {gaussian {covariance {rows: 100000 columns: 100000}}}")},
      {"dense_comparison", "max-matrix-side", kReKl,
       compare(R"(target {normal {} dimension: 100002} balls {radii: 1}
           approximation {product {factors {normal {} dimension: 100000} factors {
             gaussian {covariance {rows: 2 columns: 2 values: [2, 1, 1, 2]}}}}})")},
      {"nesting", "max-depth", kBallMass, [] { return NestedRequest(10'000); }},
      {"expanded_comparison", "max-memory", kReKl,
       compare(wide_pair + "balls {radii: 1}")},
      {"comparison_work", "max-evaluations", kReKl,
       compare(wide_pair + many_radii)},
      {"mixture_mass_work", "max-evaluations", kBallMass,
       mass("measure {" + MixtureOf("horseshoe {}", 20'000) + "}" +
            many_radii)},
      {"mixture_comparison_work", "max-evaluations", kReKl,
       compare("target {normal {}} approximation {" +
               MixtureOf("normal {}", 20'000) + "}" + many_radii)},
      {"every_coordinate", "max-response-size", kAudit,
       audit(wide_pair + "every_coordinate: true")},
      {"coordinate_masses", "max-response-size", kCoordinateMasses,
       Text<v1::ComputeCoordinateMassesRequest>(
           "radii: 1 measure {normal {} dimension: 50000000}")},
      {"bayes_factors", "max-response-size", kBayesFactors,
       Text<v1::ComputeBayesFactorsRequest>(
           "prior {normal {}} posterior {normal {} dimension: 1000000}")},
      {"many_findings", "max-response-size", kAudit,
       audit(wide_pair + "max_findings: 2000000000")},
      {"long_names", "max-response-size", kAudit,
       audit("every_coordinate: true target {normal {}} approximation {normal "
             "{} dimension: 5000 "
             "variables {shape: 5000 name: '" +
             Repeated("w", 50'000) + "'}}")},
      {"pooled_dimension", "max-coordinates", kBallMass,
       mass("measure {pooled {normal {} dimension: 1125899906842624}}")},
      {"marginal_of_products", "max-memory", kBallMass,
       mass("measure {marginal {" + Repeated("coordinates: 0 ", 5000) +
            "measure {" +
            MixtureOf("product {factors {normal {} dimension: 5000} factors "
                      "{cauchy {} dimension: 5000}}",
                      2000) +
            "}}}")},
      {"spiked_posteriors", "max-memory", kBallMass,
       mass("measure {" +
            MixtureOf("dimension: 12 posterior {factors {power_log {power: 1}} "
                      "prior {spike_and_slab "
                      "{spike_weight: 0.5 slab {normal {}}}}}",
                      100) +
            "} balls {radii: 1}")},
      {"derived_dimension", "max-coordinates", kBallMass,
       mass("measure {derived {measure {normal {} dimension: "
            "1125899906842624}}}")},
      {"derived_formulas", "max-memory", kBallMass,
       mass("measure {" +
            MixtureOf("derived {measure {cauchy {}} quantities {name: 'a' "
                      "formula: 'exp(w[0])'}}",
                      1000) +
            "} balls {radii: 1}")},
      {"batch_of_losses", "max-evaluations", kBatch,
       BatchOf("estimate_mass_index {loss {formula {text: 'sin(a)^2' "
               "parameters: 'a'}}}",
               6000)},
      {"model_dimension", "max-coordinates", kModel,
       Text<v1::AnalyzeModelRequest>(
           "model {prior {normal {} dimension: 1125899906842624} "
           "factors {power_log {power: 1}}}")},
      {"batch_response", "max-response-size", kBatch,
       BatchOf("compute_ball_mass {measure {normal {}}" + many_radii + "}",
               200)},
      {"batch_work", "max-evaluations", kBatch,
       BatchOf("compute_re_kl_bounds {target {normal {} dimension: 1000000} "
               "approximation "
               "{normal {scale: 2} dimension: 1000000} balls {automatic_radii: "
               "24}}",
               1000)},
      {"empty_calls", "max-response-size", kBatch, BatchOf("", 8 << 20)},
      {"empty_components", "max-memory", kBallMass,
       [] { return SwellingRequest(32 << 20); }},
      {"one_byte_integers", "max-memory", kBallMass,
       [] {
         const std::string shape = WireField(2, Repeated("\x01", 48 << 20));
         return WireField(1,
                          WireField(v1::Measure::kVariablesFieldNumber, shape));
       }},
  };
}

}  // namespace localmass::server
