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
#include "localmass/core/variable.h"

namespace localmass::core {

struct AuditOptions {
  // Each is empty or covers its measure. With both, coordinates are matched by
  // name; otherwise by position.
  std::vector<Variable> target_variables;
  std::vector<Variable> approximation_variables;
  // One value for each of the target's coordinates, or one for all. With no
  // radius, intervals of every scale and place are searched.
  Values center;
  Values radius;
  double alpha = 0.5;
  double tolerated_factor = 2;  // k
  int max_findings = 20;
  bool every_coordinate = false;  // Lists them all, in the target's order.
  double resolution = 0.01;       // The least missing mass that counts.
  bool joint = false;             // Whether dependence counts in the verdict.
  int plotted_findings = 0;       // How many get what a plot needs.
  bool corrected_draws = false;   // Asks for a log density's own draws.
  // Makes this one part of an audit of so many coordinates, which share the
  // risk.
  std::optional<int64_t> coordinates_in_all_parts;
};

// What is shown of q / p in the regions that count. audit.proto defines these,
// and the fields below, in full.
enum class Verdict {
  kKept,    // Within [1 / k, k] in all of them.
  kLost,    // Below 1 / k in one, allowing for the number of regions tried.
  kGained,  // Above k, likewise.
  kInconclusive,
};

// The interval for log(q / p) that was held against the factor.
struct RatioTest {
  Estimate log_mass_ratio;
  double risk = 0;  // That it misses.
};

// Masses between consecutive edges. A bin with equal edges is an atom.
struct Histogram {
  Values edges;
  Values target_masses;
  Values approximation_masses;
};

// One coordinate, at the region that decides its verdict.
struct Finding {
  int64_t coordinate = 0;  // Of the target.
  std::string name;        // Such as "w[0,3]".
  double center = 0;
  ReKlAtRadius ball;
  ScaleOrder order = ScaleOrder::kUndetermined;
  Verdict verdict = Verdict::kInconclusive;
  std::string diagnosis;
  std::optional<double> lower;  // The ends of a region that was searched for.
  std::optional<double> upper;
  std::optional<RatioTest> test;  // With draws.
  bool differs = false;  // Inconclusive, but equal masses are ruled out.
  std::optional<int64_t> draws_needed;  // On each side, for a verdict.
  std::optional<double> kept_down_to;   // In pooled mass.
  std::string mass_index_note;
  Histogram histogram;
  std::string
      label;    // As the user's file names it; empty where that is `name`.
  Values rank;  // Only in a part. The greater list is the stronger finding.
};

// Points of one measure in the plane of two coordinates.
struct Scatter {
  Values x;
  Values y;
  std::vector<bool> inside;  // Of the finding's region.
};

// A region of several coordinates, in each measure's own normal scores.
struct JointFinding {
  std::vector<int64_t> coordinates;  // Of the target; the most involved first.
  std::vector<std::string> names;
  Verdict verdict = Verdict::kInconclusive;
  bool differs = false;
  std::string diagnosis;
  std::string region;
  Estimate target_log_mass;
  Estimate approximation_log_mass;
  std::optional<RatioTest> test;
  Scatter target_points;
  Scatter approximation_points;
  std::vector<std::string> labels;
};

struct Dependence {
  std::optional<Verdict> verdict;  // Absent where it was not examined.
  std::vector<JointFinding> findings;
  std::string method;
  bool counted = false;  // In the audit's verdict.
};

struct RowCounts {
  int64_t rows = 0;
  int64_t distinct_rows = 0;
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
  std::string label;
};

// Weighted draws of a log density's coordinates, as Draws takes them.
struct CorrectedDraws {
  Matrix values;
  Values log_weights;
  std::vector<int64_t> chain_lengths;
};

struct Audit {
  // The first that occurs of lost, gained, inconclusive and kept.
  Verdict verdict = Verdict::kInconclusive;
  std::vector<Finding> findings;  // The strongest evidence first.
  std::vector<VariableSummary> variables;
  // Variables and elements that the other measure lacks.
  std::vector<std::string> target_only;
  std::vector<std::string> approximation_only;
  std::optional<double> pareto_k;  // Of importance weights.
  std::string method;
  std::vector<Warning> warnings;
  std::optional<Dependence> dependence;
  double tolerated_factor = 0;
  std::optional<double> resolution;  // Absent with a radius.
  std::optional<double> pareto_k_threshold;
  int64_t differing = 0;  // How many coordinates differ.
  // The largest of any coordinate's.
  std::optional<int64_t> draws_needed;
  std::optional<double> kept_down_to;
  std::optional<RowCounts> target_rows;
  std::optional<RowCounts> approximation_rows;
  std::optional<CorrectedDraws> corrected_draws;
};

// Compares the two measures' marginals, coordinate by coordinate, and then
// their dependence. A measure of one-value parameters stretches to the other's
// dimension.
absl::StatusOr<Audit> AuditCoordinates(const Measure& target,
                                       const Measure& approximation,
                                       const AuditOptions& options,
                                       const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_AUDIT_H_
