#ifndef LOCALMASS_CORE_AUDIT_H_
#define LOCALMASS_CORE_AUDIT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/answer.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {

// A named run of coordinates, in row-major order. No shape: one coordinate.
struct Variable {
  std::string name;
  std::vector<int64_t> shape;
};

struct AuditOptions {
  // Each is empty or covers its measure. With both, coordinates are matched by
  // name; otherwise by position.
  std::vector<Variable> target_variables;
  std::vector<Variable> approximation_variables;
  // One value for each of the target's coordinates, or one for all. With no
  // radius, each coordinate's tails and atoms are tried.
  Values center;
  Values radius;
  double alpha = 0.5;
  double tolerated_factor = 2;  // k
  int max_findings = 20;
  bool every_coordinate = false;  // Lists them all, in the target's order.
};

// Where the interval for q(B) / p(B) lies.
enum class Verdict {
  kKept,    // Within [1 / k, k], or neither measure has mass there.
  kLost,    // Below 1 / k, allowing for the number of balls tried.
  kGained,  // Above k, likewise.
  kInconclusive,
};

// One coordinate, at the ball where the measures differ most clearly.
struct Finding {
  int64_t coordinate = 0;  // Of the target.
  std::string name;        // Such as "w[0,3]".
  double center = 0;
  ReKlAtRadius ball;
  ScaleOrder order = ScaleOrder::kUndetermined;
  Verdict verdict = Verdict::kInconclusive;
};

struct VariableSummary {
  std::string name;
  int64_t kept = 0;
  int64_t lost = 0;
  int64_t gained = 0;
  int64_t inconclusive = 0;
  // Over the coordinates, each at the ball of its finding.
  double target_mean_mass = 0;
  double approximation_mean_mass = 0;
};

struct Audit {
  // The first that occurs of lost, gained, inconclusive and kept.
  Verdict verdict = Verdict::kInconclusive;
  std::vector<Finding> findings;  // The strongest evidence first.
  std::vector<VariableSummary> variables;
  // Variables that the other measure lacks.
  std::vector<std::string> target_only;
  std::vector<std::string> approximation_only;
  std::optional<double> pareto_k;  // Of importance weights.
  std::string method;
  std::vector<Warning> warnings;
};

// Compares the two measures' marginals, coordinate by coordinate. A measure of
// one-value parameters stretches to the other's dimension.
absl::StatusOr<Audit> AuditCoordinates(const Measure& target,
                                       const Measure& approximation,
                                       const AuditOptions& options,
                                       const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_AUDIT_H_
