#include "core/audit/dependence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/audit/correlation.h"
#include "core/audit/joint_findings.h"
#include "core/audit/joint_regions.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/numerics/principal_axes.h"
#include "core/numerics/sobol.h"

namespace localmass::core {
namespace {

constexpr int64_t kFewestRows = 100;
// More noise than this in a score could hide a lost dependence. It is that of
// 225 effective draws, or of steps of 0.4 standard deviations.
constexpr double kLargestScoreError = 0.3;
// A known side is simulated, with this many times the other's rows.
constexpr int64_t kSimulatedRowsPerRow = 2;
constexpr int64_t kMostSimulatedRows = 8000;

struct JointSide {
  Measure measure;  // Without copies, which would be in both halves.
  Coupling coupling = Coupling::kOther;
  std::vector<int64_t> coordinates;  // Those that are compared, in step.
  Eigen::MatrixXd correlation;       // Empty until it is needed.
  NormalScores scores;

  int64_t Rows() const {
    const auto* draws = As<DrawsNode>(measure);
    return draws ? draws->sample->values.rows : 0;
  }
};

class Examination {
 public:
  Examination(const AuditPlan& plan, Work& work)
      : plan_(plan),
        work_(work),
        sides_{JointSide{WithoutCopies(plan.target), CouplingOf(plan.target)},
               JointSide{WithoutCopies(plan.approximation),
                         CouplingOf(plan.approximation)}} {}

  absl::StatusOr<Dependence> Run() {
    if (std::max(sides_[0].coupling, sides_[1].coupling) ==
        Coupling::kIndependent) {
      return Dependence{.verdict = Verdict::kKept,
                        .method = "both measures have independent coordinates"};
    }
    if (std::string obstacle = Obstacle(); !obstacle.empty())
      return Dependence{.method = std::move(obstacle)};
    for (const MatchedVariable& variable : plan_.matching.variables) {
      for (int64_t i = 0; i < variable.size; ++i) {
        sides_[0].coordinates.push_back(variable[i].target);
        sides_[1].coordinates.push_back(variable[i].approximation);
      }
    }
    LOCALMASS_ASSIGN_OR_RETURN(
        std::vector<JointRegion> regions,
        plan_.HasDraws() ? CompareScores() : CompareGaussians());
    if (regions.empty()) {
      return Dependence{.method =
                            "fewer than two coordinates take enough distinct "
                            "values to be ranked"};
    }
    return Report(std::move(regions));
  }

 private:
  // Why the dependence cannot be examined, or nothing.
  std::string Obstacle() const {
    if (plan_.obstacle != nullptr) return plan_.obstacle;
    if (plan_.options.coordinates_in_all_parts)
      return "the audit was made in parts";
    const int64_t count = plan_.matching.coordinates;
    if (count > kMostJointCoordinates) {
      return absl::StrCat("there are more than ", kMostJointCoordinates,
                          " coordinates");
    }
    double cost = CostOfProduct(count, plan_.HasDraws() ? 1000 : count, count);
    for (const JointSide& side : sides_) {
      if (side.coupling == Coupling::kOther)
        return "dependence can be examined only for draws, Gaussians and "
               "measures with independent coordinates";
      if (side.coupling == Coupling::kDraws && side.Rows() < kFewestRows)
        return absl::StrCat("the target or the approximation has fewer than ",
                            kFewestRows, " distinct rows");
      cost += 3 * static_cast<double>(count * (side.Rows() + SimulatedRows()));
      if (side.coupling == Coupling::kGaussian)
        cost += CostOfProduct(count, 30 * count + SimulatedRows(), count);
    }
    // Unless it was asked for, it must not cost the audit its answer.
    if (!plan_.options.joint && !work_.Foresee(cost).ok())
      return "examining dependence would exceed the limit of max_evaluations";
    return "";
  }

  int64_t SimulatedRows() const {
    return std::min(
        kSimulatedRowsPerRow * (sides_[0].Rows() + sides_[1].Rows()),
        kMostSimulatedRows);
  }

  absl::Status Simulate(size_t index, int64_t rows) {
    JointSide& side = sides_[index];
    LOCALMASS_ASSIGN_OR_RETURN(
        side.scores,
        SimulateScores(side.correlation, rows, std::ssize(side.coordinates),
                       MixSeed(work_.context().seed, index), work_));
    return absl::OkStatus();
  }

  absl::Status FindCorrelation(JointSide& side) {
    LOCALMASS_ASSIGN_OR_RETURN(
        side.correlation, CorrelationOf(side.measure, side.coordinates, work_));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<JointRegion>> CompareScores() {
    for (const size_t index : {0, 1}) {
      JointSide& side = sides_[index];
      if (const auto* draws = As<DrawsNode>(side.measure)) {
        LOCALMASS_ASSIGN_OR_RETURN(
            side.scores, ScoresOfDraws(*draws, side.coordinates, work_));
      } else {
        if (side.coupling == Coupling::kGaussian)
          LOCALMASS_RETURN_IF_ERROR(FindCorrelation(side));
        LOCALMASS_RETURN_IF_ERROR(Simulate(index, SimulatedRows()));
      }
      if (side.scores.choosing_rows.empty() || side.scores.testing_rows.empty())
        return std::vector<JointRegion>();
    }
    const NormalScores& p = sides_[0].scores;
    const NormalScores& q = sides_[1].scores;
    std::vector<double> errors(p.errors.size());
    for (size_t j = 0; j < errors.size(); ++j) {
      errors[j] = std::max(p.errors[j], q.errors[j]);
      has_rough_ranks_ |=
          errors[j] > kLargestScoreError && errors[j] < kInfinity;
    }
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Projection> projections,
                               ChooseProjections(p, q, errors, work_));
    return TestProjections(projections, p, q, errors, plan_.options, work_);
  }

  absl::StatusOr<std::vector<JointRegion>> CompareGaussians() {
    for (const size_t index : {0, 1}) {
      LOCALMASS_RETURN_IF_ERROR(FindCorrelation(sides_[index]));
      if (plan_.options.plotted_findings > 0)
        LOCALMASS_RETURN_IF_ERROR(Simulate(index, 2 * kMostPlottedPoints));
    }
    const Eigen::MatrixXd& p = sides_[0].correlation;
    const Eigen::MatrixXd& q = sides_[1].correlation;
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Projection> projections,
                               ChooseProjections(p, q, work_));
    return SearchProjections(projections, p, q, plan_.options, work_);
  }

  std::string Method(size_t projections) const {
    if (!plan_.HasDraws())
      return "an exact search of every linear combination of normal scores";
    return absl::StrCat(
        "the ", projections,
        " pairs, funnels and linear combinations of normal scores that differ "
        "most in one half of the draws were tested on the other half",
        has_rough_ranks_ ? "; some ranks are too imprecise to show that the "
                           "dependence is kept"
                         : "");
  }

  absl::StatusOr<Dependence> Report(std::vector<JointRegion> regions) {
    const Ruling worst =
        std::ranges::max_element(regions, {}, [](const JointRegion& region) {
          return region.ruling.Severity();
        })->ruling;
    Dependence dependence{
        .verdict = has_rough_ranks_ && worst.verdict == Verdict::kKept
                       ? Verdict::kInconclusive
                       : worst.verdict,
        .method = Method(regions.size())};
    KeepStrongest(regions);
    for (const JointRegion& region : regions) {
      dependence.findings.push_back(
          DescribeRegion(region, plan_.matching, sides_[0].coordinates));
    }
    JointFinding& first = dependence.findings[0];
    if (plan_.options.plotted_findings > 0) {
      for (const size_t index : {0, 1}) {
        const JointSide& side = sides_[index];
        Scatter& points =
            index == 0 ? first.target_points : first.approximation_points;
        LOCALMASS_ASSIGN_OR_RETURN(
            points, PlotRegion(regions[0], side.measure, side.coordinates,
                               side.scores, work_));
      }
    }
    if (worst.Tier() > 1) {
      work_.Warn(
          "DEPENDENCE_DIFFERS",
          absl::StrCat("The parameters depend on one another differently "
                       "in the two measures (",
                       first.diagnosis, "), most clearly ", first.region, "."));
    }
    return dependence;
  }

  const AuditPlan& plan_;
  Work& work_;
  std::array<JointSide, 2> sides_;  // The target, and the approximation.
  bool has_rough_ranks_ = false;
};

}  // namespace

absl::StatusOr<Dependence> ExamineDependence(const AuditPlan& plan,
                                             Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(Dependence dependence,
                             Examination(plan, work).Run());
  dependence.counted = plan.options.joint;
  if (!dependence.verdict && dependence.counted) {
    work.Warn("DEPENDENCE_NOT_EXAMINED",
              absl::StrCat(
                  "The dependence was not examined, since ", dependence.method,
                  ". The overall verdict therefore cannot be \"kept\"."));
  }
  return dependence;
}

}  // namespace localmass::core
