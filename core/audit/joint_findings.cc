#include "core/audit/joint_findings.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numbers>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/audit/judge.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr size_t kMostJointFindings = 5;
constexpr int64_t kMostNames = 6;
// The columns that are named carry this much of a direction's squared weights.
constexpr double kNamedShare = 0.9;

// How many of the projection's first columns are worth naming, and whether
// others matter too.
std::pair<int64_t, bool> CountNamed(const Projection& projection) {
  const int64_t all = std::ssize(projection.columns);
  int64_t count = projection.kind == Projection::kDirection ? 2 : all;
  while (count < all &&
         projection.weights.topRows(count).squaredNorm() < kNamedShare) {
    ++count;
  }
  return {std::min(count, kMostNames), count > kMostNames};
}

std::string ListNames(std::vector<std::string> names, bool has_others) {
  if (has_others) names.emplace_back("others");
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "),
                      " and ", names.back());
}

std::string Diagnosis(const JointRegion& region,
                      const std::vector<std::string>& names,
                      const std::string& list) {
  const auto [p, q] = region.correlations;
  const bool differs = region.ruling.Tier() > 1;
  const char* change = !differs                    ? ""
                       : std::abs(q) > std::abs(p) ? "extra "
                       : p * q < 0 && std::abs(q) > std::abs(p) / 2
                           ? "reversed "
                           : "lost ";
  const auto number = [](double r) {
    return absl::StrFormat("%.*f", std::abs(r) > 0.99 ? 4 : 2,
                           std::abs(r) < 0.005 ? 0 : r);
  };
  const std::string both = absl::StrCat(number(p), " in the target, ",
                                        number(q), " in the approximation");
  const double ratio = region.sizes[1] / region.sizes[0];
  const double factor = std::max(ratio, 1 / ratio);
  switch (region.projection.kind) {
    case Projection::kPair:
      return absl::StrCat(change, "correlation: ", both);
    case Projection::kFunnel:
      return absl::StrCat(change, "funnel: the spread of ", names[1],
                          " has a correlation with ", names[0], " of ", both);
    case Projection::kDirection:
      return absl::StrFormat("a combination of %s is %s by a factor of %.3g",
                             list, ratio > 1 ? "wider" : "narrower", factor);
    case Projection::kRadius:
      break;
  }
  const bool is_less = region.ruling.q.Log() < region.ruling.p.Log();
  return absl::StrCat(is_less ? "less" : "more", " mass ",
                      region.interval.Holds(0) ? "near" : "far from",
                      " the joint center");
}

std::string RegionText(const JointRegion& region,
                       const std::vector<std::string>& names,
                       const std::string& list) {
  const bool is_inner = region.interval.Holds(0);
  switch (region.projection.kind) {
    case Projection::kPair:
    case Projection::kFunnel:
      return absl::StrCat(
          "where the ranks of ", names[0], " and ",
          region.projection.kind == Projection::kFunnel ? "of the spread of "
                                                        : "",
          names[1], is_inner ? " are nearest to " : " are farthest from ",
          region.projection.weights(1, 0) < 0 ? "equal" : "opposite");
    case Projection::kDirection:
      return absl::StrCat("where that combination is ",
                          is_inner ? "nearest to" : "farthest from",
                          " its median");
    case Projection::kRadius:
      break;
  }
  return absl::StrCat("where ", list, " are jointly ",
                      is_inner ? "nearest to" : "farthest from",
                      " their medians");
}

}  // namespace

void KeepStrongest(std::vector<JointRegion>& regions) {
  // A pair is the easiest to act on, so it leads among those that are shown.
  std::ranges::stable_sort(regions, std::greater(), [](const JointRegion& one) {
    return std::tuple(one.ruling.Tier(),
                      one.projection.kind <= Projection::kFunnel,
                      std::abs(std::log(one.sizes[1] / one.sizes[0])));
  });
  std::set<std::pair<int64_t, int64_t>> seen;
  std::vector<JointRegion> kept;
  for (JointRegion& region : regions) {
    const std::vector<int64_t>& columns = region.projection.columns;
    if (!kept.empty() &&
        (region.ruling.Tier() < 2 || kept.size() == kMostJointFindings))
      break;
    // The radius says only that something differs.
    if (!kept.empty() && region.projection.kind == Projection::kRadius)
      continue;
    if (seen.insert(std::minmax(columns[0], columns[1])).second)
      kept.push_back(std::move(region));
  }
  regions = std::move(kept);
}

JointFinding DescribeRegion(const JointRegion& region, const Matching& matching,
                            const std::vector<int64_t>& coordinates) {
  const Ruling& ruling = region.ruling;
  JointFinding finding{.verdict = ruling.verdict,
                       .differs = ruling.differs,
                       .target_log_mass = ruling.p.LogEstimate(),
                       .approximation_log_mass = ruling.q.LogEstimate(),
                       .test = DecidingTest(ruling)};
  const auto [count, has_others] = CountNamed(region.projection);
  std::vector<std::string> names;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t coordinate = coordinates[region.projection.columns[i]];
    finding.coordinates.push_back(coordinate);
    finding.names.push_back(matching.NameOf(coordinate));
    finding.labels.push_back(matching.LabelOf(coordinate));
    const std::string& name = finding.labels.back().empty()
                                  ? finding.names.back()
                                  : finding.labels.back();
    names.push_back(name.empty() ? absl::StrCat("[", coordinate, "]") : name);
  }
  const std::string list = ListNames(names, has_others);
  finding.diagnosis = Diagnosis(region, names, list);
  finding.region = RegionText(region, names, list);
  return finding;
}

absl::StatusOr<Scatter> PlotRegion(const JointRegion& region,
                                   const Measure& measure,
                                   const std::vector<int64_t>& coordinates,
                                   const NormalScores& scores, Work& work) {
  const Projection& projection = region.projection;
  const std::vector<int64_t> rows = EvenPicks(
      scores.testing_rows, scores.testing.weights, kMostPlottedPoints);
  Scatter scatter;
  for (const float value : projection.Apply(
           projection.Inputs(scores.values(rows, projection.columns))))
    scatter.inside.push_back(region.Holds(value));
  const std::unique_ptr<AuditSide> side = MakeSide(measure, {}, work);
  for (const size_t axis : {0, 1}) {
    const int64_t column = projection.columns[axis];
    side->MoveTo(coordinates[column]);
    for (const int64_t row : rows) {
      const double rank =
          std::erfc(-scores.values(row, column) / std::numbers::sqrt2) / 2;
      (axis == 0 ? scatter.x : scatter.y).push_back(side->Quantile(rank));
    }
  }
  LOCALMASS_RETURN_IF_ERROR(side->TakeStatus());
  return scatter;
}

}  // namespace localmass::core
