#ifndef CORE_AUDIT_JOINT_FINDINGS_H_
#define CORE_AUDIT_JOINT_FINDINGS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/audit/joint_regions.h"
#include "core/audit/normal_scores.h"
#include "core/naming/matching.h"

namespace localmass::core {

// Keeps the regions that are worth reporting, the strongest first: a few that
// differ, each about other coordinates, or else the one nearest to doing so.
void KeepStrongest(std::vector<JointRegion>& regions);

// `coordinates` has the target's coordinate for each column of the scores.
JointFinding DescribeRegion(const JointRegion& region, const Matching& matching,
                            const std::vector<int64_t>& coordinates);

// Some testing rows of one side, in the units of its measure.
absl::StatusOr<Scatter> PlotRegion(const JointRegion& region,
                                   const Measure& measure,
                                   const std::vector<int64_t>& coordinates,
                                   const NormalScores& scores, Work& work);

// How many points a scatter has at most.
inline constexpr int64_t kMostPlottedPoints = 400;

}  // namespace localmass::core

#endif  // CORE_AUDIT_JOINT_FINDINGS_H_
