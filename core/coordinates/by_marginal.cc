#include "core/coordinates/by_marginal.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/coordinates/cost.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"
#include "core/naming/groups.h"

namespace localmass::core {
namespace {

// Which coordinates each ball is over.
class BallLayout {
 public:
  BallLayout(const CoordinateBalls& balls, int64_t dimension) {
    if (!balls.group_axis) {
      Add(0, {.groups = dimension});
      return;
    }
    int64_t first = 0;
    for (const Variable& variable : balls.variables) {
      const Grouping grouping = Grouping::Of(variable.shape, balls.group_axis);
      Add(first, grouping);
      first += grouping.groups * grouping.group_size();
    }
  }

  int64_t count() const { return count_; }

  std::vector<int64_t> CoordinatesOf(int64_t ball) const {
    const Array& array =
        std::ranges::upper_bound(arrays_, ball, {}, &Array::first_ball)[-1];
    std::vector<int64_t> coordinates;
    coordinates.reserve(array.grouping.group_size());
    for (int64_t run = 0; run < array.grouping.runs; ++run) {
      const int64_t start =
          array.first_coordinate +
          array.grouping.StartOf(ball - array.first_ball, run);
      for (int64_t i = 0; i < array.grouping.run_length; ++i)
        coordinates.push_back(start + i);
    }
    return coordinates;
  }

 private:
  struct Array {
    int64_t first_ball = 0;
    int64_t first_coordinate = 0;
    Grouping grouping;
  };

  void Add(int64_t first_coordinate, const Grouping& grouping) {
    arrays_.push_back({count_, first_coordinate, grouping});
    count_ += grouping.groups;
  }

  std::vector<Array> arrays_;
  int64_t count_ = 0;
};

Balls BallsOver(const std::vector<int64_t>& coordinates,
                const CoordinateBalls& all) {
  Balls own = {.radii = all.radii, .norm = all.norm};
  if (all.center.size() <= 1) {
    own.center = all.center;
    return own;
  }
  for (const int64_t coordinate : coordinates)
    own.center.push_back(all.center[coordinate]);
  return own;
}

}  // namespace

absl::StatusOr<CoordinateMasses> MassesByMarginal(const Measure& measure,
                                                  const CoordinateBalls& balls,
                                                  SolveMarginal solve,
                                                  Work& work) {
  const BallLayout layout(balls, measure.dimension());
  const auto* draws = As<DrawsNode>(measure);
  const double cost_each = kCostOfMarginalBall +
                           static_cast<double>(balls.radii.size()) +
                           static_cast<double>(measure.dimension()) /
                               static_cast<double>(layout.count());
  LOCALMASS_RETURN_IF_ERROR(
      work.Foresee(cost_each * static_cast<double>(layout.count())));
  const size_t answers = layout.count() * balls.radii.size();
  CoordinateMasses found = {Values(answers), Values(answers), Values(answers)};
  if (draws != nullptr) {
    found.draws_inside.resize(answers);
    found.effective_draws.resize(answers);
  }
  std::mutex mutex;
  std::set<std::string> methods;
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      layout.count(), cost_each, [&](int64_t ball) -> absl::Status {
        const std::vector<int64_t> coordinates = layout.CoordinatesOf(ball);
        LOCALMASS_ASSIGN_OR_RETURN(
            const Measure marginal,
            Marginal(measure, coordinates, work.context()));
        LOCALMASS_ASSIGN_OR_RETURN(
            const BallMasses own,
            solve(marginal, BallsOver(coordinates, balls)));
        size_t at = ball * balls.radii.size();
        for (const BallMass& mass : own.masses) {
          found.log_masses[at] = mass.log_mass.value;
          found.lower[at] = mass.log_mass.lower;
          found.upper[at] = mass.log_mass.upper;
          if (draws != nullptr) {
            found.draws_inside[at] = mass.draws_inside.value_or(0);
            found.effective_draws[at] = mass.effective_draws.value_or(0);
          }
          ++at;
        }
        const std::lock_guard lock(mutex);
        for (const absl::string_view method : absl::StrSplit(own.method, "; "))
          methods.emplace(method);
        return absl::OkStatus();
      }));
  found.method = absl::StrJoin(methods, "; ");
  return found;
}

}  // namespace localmass::core
