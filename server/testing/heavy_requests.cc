#include "server/testing/heavy_requests.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "server/testing/calls.h"
#include "server/testing/requests.h"

namespace localmass::server {
namespace {

// Distinct numbers from 1 to 2, so that nothing can be shared.
std::string Ramp(int count) {
  std::string list = "[1";
  for (int i = 1; i < count; ++i) {
    absl::StrAppend(&list, ",", 1 + static_cast<double>(i) / count);
  }
  return list + "]";
}

std::string Scaled(const std::string& family, int dimension) {
  return absl::StrCat(family, " {loc: 0.1 scale: ", Ramp(dimension), "}");
}

std::string Parts(const std::string& field, const std::string& family,
                  int count) {
  std::string parts;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&parts, field, " {", family, " {loc: ", 0.01 * i, "}}");
  }
  return parts;
}

// Full, and of full rank.
std::string Gaussian(const std::string& spread, int rows, int columns) {
  std::string values;
  for (int i = 0; i < rows * columns; ++i) {
    const int offset = std::abs(i / columns % columns - i % columns);
    absl::StrAppend(&values, i == 0 ? "" : ",", std::pow(0.9, offset));
  }
  return absl::StrCat("gaussian {", spread, " {rows: ", rows,
                      " columns: ", columns, " values: [", values, "]}}");
}

std::string Draws(int rows, int columns) {
  return absl::StrCat("draws {values {rows: ", rows, " columns: ", columns,
                      " values: ", Ramp(rows * columns), "}}");
}

}  // namespace

std::vector<HeavyRequest> HeavyRequests(int radii) {
  const auto balls = [&](const std::string& extra) {
    return absl::StrCat("balls {radii: ", Ramp(radii), " ", extra, "}");
  };
  const auto mass = [&](const std::string& measure,
                        const std::string& extra = "") {
    return BytesOf<v1::ComputeBallMassRequest>("measure {" + measure + "}" +
                                               balls(extra));
  };
  const auto compare = [&](const std::string& target,
                           const std::string& approximation,
                           const std::string& extra = "") {
    return BytesOf<v1::ComputeReKlBoundsRequest>(
        "target {" + target + "} approximation {" + approximation + "}" +
        balls(extra));
  };
  const auto audit = [](const std::string& target,
                        const std::string& approximation,
                        const std::string& extra = "") {
    return BytesOf<v1::AuditCoordinatesRequest>("target {" + target +
                                                "} approximation {" +
                                                approximation + "}" + extra);
  };
  const auto each = [](const std::string& measure,
                       const std::string& extra = "") {
    return BytesOf<v1::ComputeCoordinateMassesRequest>(
        "radii: [0.1, 40] measure {" + measure + "}" + extra);
  };
  const std::string model =
      "prior {normal {}} factors {formula {parameters: ['a', 'b'] "
      "log_likelihood: 'cauchy_lpdf(x, a, exp(b))' "
      "columns: 'x' data {rows: 5000 columns: 1 values: " +
      Ramp(5000) + "}}}";
  const std::string box = "norm: NORM_MAXIMUM";
  return {
      {"diagonal Gaussian", kBallMass, mass(Scaled("normal", 500'000))},
      {"dense Gaussian", kBallMass, mass(Gaussian("covariance", 400, 400))},
      {"low-rank Gaussian", kBallMass, mass(Gaussian("factor", 100'000, 4))},
      {"box", kBallMass, mass(Scaled("laplace", 200'000), box)},
      {"mixture", kBallMass,
       mass("mixture {" + Parts("components", "horseshoe", 10'000) + "}")},
      {"index of a product", kMassIndex,
       BytesOf<v1::EstimateMassIndexRequest>(
           "measure {product {" + Parts("factors", "cauchy", 100'000) + "}}")},
      {"comparison on the line", kReKl,
       compare("mixture {" + Parts("components", "laplace", 200) + "}",
               "horseshoe {}")},
      {"comparison of boxes", kReKl,
       compare(Scaled("laplace", 1000), Scaled("cauchy", 1000), box)},
      {"diagonal comparison", kReKl,
       compare(Scaled("normal", 200'000), "normal {} dimension: 200000")},
      {"dense comparison", kReKl,
       compare(Gaussian("covariance", 300, 300), Scaled("normal", 300))},
      {"product", kBallMass, mass(Scaled("horseshoe", 100))},
      {"correlated box", kBallMass,
       mass(Gaussian("covariance", 100, 100), box)},
      {"posterior", kBallMass, mass("posterior {" + model + "}")},
      {"model", kModel,
       BytesOf<v1::AnalyzeModelRequest>("model {" + model + "}")},
      {"draws", kBallMass, mass(Draws(400'000, 1))},
      {"comparison of draws", kReKl,
       compare("normal {}", "pooled {" + Draws(1000, 400) + "}")},
      {"pooled mass", kBallMass,
       mass("pooled {" + Scaled("laplace", 100'000) + "}")},
      {"pooled comparison", kReKl,
       compare("normal {}", "pooled {" + Scaled("normal", 100'000) + "}")},
      {"each weight", kCoordinateMasses, each(Scaled("normal", 500'000))},
      {"each row", kCoordinateMasses,
       each(Scaled("normal", 200'000) +
                " variables {name: 'w' shape: [200, 1000]}",
            "group_axis: 0")},
      {"each column of draws", kCoordinateMasses, each(Draws(4000, 100))},
      {"audit of weights", kAudit,
       audit("normal {}", Scaled("normal", 500'000), "radius: 0.1")},
      {"audit of draws", kAudit, audit(Draws(100'000, 4), Draws(50'000, 4))},
      {"audit in full", kAudit,
       audit("normal {}", Scaled("normal", 10'000),
             "radius: 0.1 every_coordinate: true")},
      {"Bayes factors of weights", kBayesFactors,
       BytesOf<v1::ComputeBayesFactorsRequest>(
           "prior {horseshoe {}} posterior {" + Scaled("normal", 100'000) +
           "}")},
      {"Bayes factors of draws", kBayesFactors,
       BytesOf<v1::ComputeBayesFactorsRequest>(
           "prior {laplace {}} posterior {" + Draws(100'000, 2) + "}")},
      {"batch", kBatch,
       Repeated(WireField(1, WireField(1, mass(Scaled("normal", 50)))),
                100'000 / radii)},
  };
}

}  // namespace localmass::server
