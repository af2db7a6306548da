#include "core/audit/joint_regions.h"

#include <algorithm>
#include <cmath>

#include "core/audit/bracket.h"
#include "core/audit/draws_side.h"
#include "core/audit/exact_search.h"
#include "core/audit/known_side.h"
#include "core/audit/plan.h"
#include "core/exec/status_macros.h"
#include "core/numerics/hashed_random.h"

namespace localmass::core {
namespace {

// The pooled masses of the regions at each end of a projection's size. Half of
// a sample could not show every region of 10% to be kept, as the scan does.
constexpr std::array kRegionMasses = {0.5, 0.2, 0.05};

// The projection's size in each testing row. Notes what describes the side.
Measure Project(const NormalScores& scores, const std::vector<double>& errors,
                size_t side, JointRegion& region, HashedRandom& random) {
  const Projection& projection = region.projection;
  Eigen::MatrixXf blurred =
      scores.values(scores.testing_rows, projection.columns);
  const Eigen::MatrixXf inputs = projection.Inputs(blurred);
  // Where columns are nearly functions of one another, the errors of their
  // ranks would be all that a projection shows. Equal noise on both sides hides
  // them.
  for (int64_t j = 0; j < blurred.cols(); ++j) {
    const auto error = static_cast<float>(errors[projection.columns[j]]);
    // A score's error grows towards the tails, where ranks are sparse.
    for (float& score : blurred.col(j))
      score += error * (1 + score * score / 2) * ScoreOf(random.Uniform());
  }
  const Eigen::VectorXf values = projection.Apply(projection.Inputs(blurred));
  Sample sample = scores.testing;
  double squares = 0;
  Eigen::Matrix2d moments = Eigen::Matrix2d::Zero();
  for (int64_t row = 0; row < inputs.rows(); ++row) {
    const double value = values[row];
    sample.values.values.push_back(std::abs(value));
    squares += sample.Weight(row) * Square(value);
    const Eigen::Vector2d first_two(inputs(row, 0), inputs(row, 1));
    moments += sample.Weight(row) * first_two * first_two.transpose();
  }
  region.sizes[side] = std::sqrt(squares / static_cast<double>(inputs.rows()));
  region.correlations[side] =
      moments(0, 1) / std::sqrt(moments(0, 0) * moments(1, 1) + 1e-300);
  return MeasureOf(std::move(sample));
}

double PooledQuantile(AuditSide& p, AuditSide& q, double level) {
  const auto excess = [&](double x) {
    return (p.MassBelow(x) + q.MassBelow(x)) / 2 - level;
  };
  const Interval range = JointRange(p, q);
  return FindRoot(excess, {range.upper, 1 - level}, {range.lower, -level},
                  level / 100);
}

}  // namespace

absl::StatusOr<std::vector<JointRegion>> TestProjections(
    const std::vector<Projection>& projections, const NormalScores& p,
    const NormalScores& q, const std::vector<double>& errors,
    const AuditOptions& options, Work& work) {
  const Standard standard = {
      .factor = options.tolerated_factor,
      .risk = kDependenceRisk / static_cast<double>(2 * kRegionMasses.size() *
                                                    projections.size())};
  std::vector<JointRegion> regions(projections.size());
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      std::ssize(regions),
      20 * static_cast<double>(p.testing_rows.size() + q.testing_rows.size()),
      [&](int64_t k) {
        JointRegion& region =
            regions[k] = {.projection = projections[k], .is_of_size = true};
        HashedRandom random(MixSeed(work.context().seed, k));
        const Measure of_p = Project(p, errors, 0, region, random);
        const Measure of_q = Project(q, errors, 1, region, random);
        DrawsSide p_side(*As<DrawsNode>(of_p), work);
        DrawsSide q_side(*As<DrawsNode>(of_q), work);
        p_side.MoveTo(0);
        q_side.MoveTo(0);
        bool is_first = true;
        for (const double mass : kRegionMasses) {
          for (const Interval& interval :
               {Interval{0, PooledQuantile(p_side, q_side, mass)},
                Interval{PooledQuantile(p_side, q_side, 1 - mass),
                         kInfinity}}) {
            const Ruling ruling = RuleOn(p_side.MassIn(interval),
                                         q_side.MassIn(interval), standard);
            if (mass < kPooledMassToShow && ruling.Tier() < 2) continue;
            if (std::exchange(is_first, false) ||
                ruling.Severity() > region.ruling.Severity()) {
              region.interval = interval;
              region.ruling = ruling;
            }
          }
        }
        LOCALMASS_RETURN_IF_ERROR(p_side.TakeStatus());
        return q_side.TakeStatus();
      }));
  return regions;
}

absl::StatusOr<std::vector<JointRegion>> SearchProjections(
    const std::vector<Projection>& projections, const Eigen::MatrixXd& p,
    const Eigen::MatrixXd& q, const AuditOptions& options, Work& work) {
  std::vector<JointRegion> regions;
  for (const Projection& projection : projections) {
    JointRegion& region = regions.emplace_back(JointRegion{projection});
    const std::vector<int64_t>& columns = projection.columns;
    Eigen::VectorXd weights = Eigen::VectorXd::Zero(p.rows());
    weights(columns) = projection.weights.col(0);
    for (const size_t side : {0, 1}) {
      const Eigen::MatrixXd& correlation = side == 0 ? p : q;
      region.sizes[side] = std::sqrt(weights.dot(correlation * weights));
      region.correlations[side] = correlation(columns[0], columns[1]);
    }
    LOCALMASS_ASSIGN_OR_RETURN(const Measure of_p,
                               Normal({}, {region.sizes[0]}));
    LOCALMASS_ASSIGN_OR_RETURN(const Measure of_q,
                               Normal({}, {region.sizes[1]}));
    KnownSide p_side(of_p, NegligibleMass(options), work);
    KnownSide q_side(of_q, NegligibleMass(options), work);
    p_side.MoveTo(0);
    q_side.MoveTo(0);
    const Decision decision = ExactSearch(p_side, q_side, options).Decide();
    LOCALMASS_RETURN_IF_ERROR(p_side.TakeStatus());
    LOCALMASS_RETURN_IF_ERROR(q_side.TakeStatus());
    region.interval = decision.region;
    region.ruling = decision.ruling;
  }
  return regions;
}

}  // namespace localmass::core
