// Files of each released format version must open whole in every later release.
// The measures in testdata/version1 were saved by that release's `fit`, and the
// expected values are that release's answers.

#include <string>

#include "client/cli/testing.h"
#include "gtest/gtest.h"
#include "localmass/v1/audit.pb.h"
#include "localmass/v1/ball_mass.pb.h"

namespace localmass::cli {
namespace {

std::string Version1(const std::string& name) {
  return "client/cli/testdata/version1/" + name;
}

TEST(Version1Files, MeasuresKeepTheirMassesAndNames) {
  for (const std::string extension : {".json", ".txtpb"}) {
    const std::string posterior = Version1("posterior" + extension);
    const std::string laplace = Version1("laplace" + extension);
    const auto log_mass = [](const std::string& file) {
      return Json<v1::ComputeBallMassResponse>({"mass", file, "--radii=1"})
          .masses(0)
          .log_mass();
    };
    EXPECT_NEAR(log_mass(posterior), -0.67125, 0.005);
    EXPECT_NEAR(log_mass(laplace), -0.5536521120554739, 1e-12);
    const auto audit = Json<v1::AuditCoordinatesResponse>(
        {"audit", posterior, laplace, "--radius=1", "--all"});
    EXPECT_EQ(audit.findings(0).name(), "intercept");
    EXPECT_EQ(audit.findings(1).name(), "x");
  }
}

TEST(Version1Files, ARequestKeepsItsOptions) {
  const auto audit = Json<v1::AuditCoordinatesResponse>(
      {"call", "AuditCoordinates", Version1("audit_request.json")});
  EXPECT_EQ(audit.verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(audit.tolerated_factor(), 3);
  EXPECT_EQ(audit.findings(0).name(), "mu");
  EXPECT_EQ(audit.findings(0).ball().approximation().draws_inside(), 2);
}

}  // namespace
}  // namespace localmass::cli
