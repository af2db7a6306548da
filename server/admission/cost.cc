#include "server/admission/cost.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/audit/cost.h"
#include "core/bayes/cost.h"
#include "core/coordinates/cost.h"
#include "core/divergence/cost.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/model/cost.h"
#include "core/naming/groups.h"
#include "core/tempering/cost.h"
#include "localmass/core/audit.h"
#include "server/admission/extent.h"
#include "server/admission/names_cost.h"
#include "server/convert/loss.h"
#include "server/convert/request.h"
#include "server/field_path.h"

namespace localmass::server {
namespace {

constexpr double kBytesPerNode = 400;
constexpr double kModelBytesOnWire = 4000;
constexpr double kWarningBytesPerName = 300;
constexpr double kMassBytesOnWire = 56;
constexpr double kDrawCountBytesOnWire = 16;
constexpr double kComparisonBytesOnWire = 370;
constexpr double kFindingBytesOnWire =
    kComparisonBytesOnWire + 2 * kDrawCountBytesOnWire + 30;
constexpr double kDiagnosisBytesOnWire = 50;
constexpr double kSearchBytesOnWire = 30;
constexpr double kRatioTestBytesOnWire = 45;
constexpr double kHistogramBytesOnWire = 3 * 8 * 256;
constexpr double kScatterBytesOnWire = 2 * 17 * 400;
constexpr double kBayesFactorBytesOnWire = 64;
constexpr double kReasonBytesOnWire = 400;
constexpr double kTextBytesOnWire = 200;
constexpr double kTemperingBytesOnWire = 8000;

absl::StatusOr<core::BallsSize> SizeOf(const v1::Balls& balls,
                                       const Limits& limits) {
  const FieldPath path("balls");
  LOCALMASS_RETURN_IF_ERROR(CheckCount(path.Field("radii"), "has",
                                       balls.radii_size(), " values",
                                       limits.max_radii, "max-radii"));
  LOCALMASS_RETURN_IF_ERROR(CheckCount(path.Field("automatic_radii"), "is",
                                       balls.automatic_radii(), "",
                                       limits.max_radii, "max-radii"));
  return core::BallsSize{ToCore(balls.norm()), balls.center_size(),
                         static_cast<double>(std::max(
                             balls.radii_size(), balls.automatic_radii()))};
}

// The cost of making the measure and copying the center.
Cost Preparation(const MeasureSize& size, int center_values) {
  return {
      {.evaluations = 10 * size.nodes + size.listed_values / 4 +
                      size.factorisation_work + size.pooled_laws + size.draws,
       .working_bytes = kBytesPerNode * size.nodes +
                        8 * (size.listed_values + center_values) +
                        8 * 8 * size.matrix_values + size.pooled_bytes +
                        size.posterior_bytes +
                        core::kBytesPerDraw * size.draws +
                        // Draws may be held again, without copies or rounding.
                        8 * size.drawn_values},
      kTextBytesOnWire};
}

Cost CostOfLoss(const v1::Loss& loss, int center_values) {
  // The core refuses sizes outside these ranges at once, and says why.
  const double dimension = std::clamp<double>(
      static_cast<double>(ParametersOf(loss)), 1, core::kMostModelDimensions);
  auto copied = static_cast<double>(loss.formula().text().size());
  const double text = std::min<double>(copied, core::kLongestFormula);
  for (const std::string& name : loss.formula().parameters())
    copied += static_cast<double>(sizeof(std::string) + name.size());
  const v1::LogDensity& model = loss.log_density();
  copied += 8.0 * (center_values + model.lower_size() + model.upper_size());

  Cost cost = {core::TemperingDemand(dimension, text), kTemperingBytesOnWire};
  // A block of points exists as a query or a reply, as bytes, and in gRPC's
  // buffers.
  cost.working_bytes +=
      copied + (loss.has_log_density()
                    ? 3 * 8.0 * core::kMostNumbersInBlock
                    : kBytesOfAlgebra + core::FactorBytes(text));
  return cost;
}

// It is never more than the coordinates, even for variables that are not valid.
double CountBalls(const v1::ComputeCoordinateMassesRequest& request,
                  double dimension) {
  if (!request.has_group_axis() || request.measure().variables().empty())
    return dimension;
  double balls = 0;
  for (const v1::Variable& variable : request.measure().variables()) {
    double size = 1;
    for (const int64_t length : variable.shape())
      size *= static_cast<double>(length);
    if (size > dimension ||
        std::ranges::any_of(variable.shape(),
                            [](int64_t length) { return length < 1; }))
      return dimension;
    balls += static_cast<double>(
        core::Grouping::Of(variable.shape(), request.group_axis()).groups);
  }
  return std::min(balls, dimension);
}

}  // namespace

absl::StatusOr<Cost> EstimateCost(const v1::ComputeBallMassRequest& request,
                                  const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize size,
      Survey(request.measure(), FieldPath("measure"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(const core::BallsSize balls,
                             SizeOf(request.balls(), limits));
  const double radii = balls.radii;
  Cost cost = Preparation(size, balls.center_values);
  cost += {MassWork(size, balls), SpectrumBytes(size, balls.center_values) +
                                      MassBytes(size, balls) +
                                      core::kBytesPerRadius * radii};
  cost.response_bytes +=
      (kMassBytesOnWire + (size.draws > 0 ? kDrawCountBytesOnWire : 0)) * radii;
  return cost;
}

absl::StatusOr<Cost> EstimateCost(
    const v1::ComputeCoordinateMassesRequest& request, const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize size,
      Survey(request.measure(), FieldPath("measure"), limits));
  LOCALMASS_RETURN_IF_ERROR(CheckCount(FieldPath("radii"), "has",
                                       request.radii_size(), " values",
                                       limits.max_radii, "max-radii"));
  const core::BallsSize balls = {ToCore(request.norm()), request.center_size(),
                                 static_cast<double>(request.radii_size())};
  Cost cost = Preparation(size, balls.center_values);
  cost += CoordinateMassesDemand(size, balls, request.has_group_axis());
  if (request.has_group_axis())
    cost.working_bytes += LabelBytes(request.measure());
  // A posterior may answer from draws. Then, and for groups, each mass has its
  // two bounds.
  const bool is_sampled = size.draws > 0 || size.likelihood_work > 0;
  const double bytes_each = 8 +
                            (is_sampled || request.has_group_axis() ? 16 : 0) +
                            (is_sampled ? kDrawCountBytesOnWire : 0);
  cost.response_bytes +=
      bytes_each * balls.radii * CountBalls(request, size.dimension);
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::EstimateMassIndexRequest& request,
                                  const Limits& limits) {
  if (request.has_loss())
    return CostOfLoss(request.loss(), request.center_size());
  if (request.has_curve()) {
    const v1::MassCurve& curve = request.curve();
    LOCALMASS_RETURN_IF_ERROR(CheckCount(
        FieldPath("curve").Field("log_radii"), "has", curve.log_radii_size(),
        " values", limits.max_radii, "max-radii"));
    const double points = curve.log_radii_size();
    return Cost{{100 * points,
                 core::kBytesPerLaw * points + 8.0 * curve.log_masses_size()},
                kTextBytesOnWire};
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize size,
      Survey(request.measure(), FieldPath("measure"), limits));
  Cost cost = Preparation(size, request.center_size());
  cost += {10 * size.At(request.center_size()).count,
           SpectrumBytes(size, request.center_size())};
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::ComputeReKlBoundsRequest& request,
                                  const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize p,
      Survey(request.target(), FieldPath("target"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize q,
      Survey(request.approximation(), FieldPath("approximation"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(const core::BallsSize balls,
                             SizeOf(request.balls(), limits));
  const double radii = balls.radii;
  MeasureSize both = p;
  both.Include(q);
  Cost cost = Preparation(both, balls.center_values);
  cost.response_bytes += (kComparisonBytesOnWire +
                          (both.draws > 0 ? 2 * kDrawCountBytesOnWire : 0)) *
                         radii;
  // The core refuses this at once, and says why.
  if (p.dimension != q.dimension) return cost;
  if (NeedsAligning(request.target(), request.approximation())) {
    // The approximation may be made again, in the target's order.
    const Cost copy = Preparation(q, 0);
    cost.evaluations += copy.evaluations;
    cost.working_bytes +=
        AlignmentBytes(request.target(), request.approximation()) +
        16 * q.dimension + (q.draws > 0 ? 0 : copy.working_bytes) +
        DrawingBytes(q);
  }
  LOCALMASS_RETURN_IF_ERROR(CheckCount(
      FieldPath("the dense comparison"), "has a side of",
      DenseSide(p, q, balls), "", limits.max_matrix_side, "max-matrix-side"));
  cost += ReKlDemand(p, q, balls);
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::AuditCoordinatesRequest& request,
                                  const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize p,
      Survey(request.target(), FieldPath("target"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize q,
      Survey(request.approximation(), FieldPath("approximation"), limits));
  MeasureSize both = p;
  both.Include(q);
  const double dimension = std::max(p.dimension, q.dimension);
  const int ball_values = request.center_size() + request.radius_size();
  Cost cost = Preparation(both, ball_values);
  const bool searches = request.radius().empty();
  cost += SurveyDemand(p, q, ball_values, searches);

  const double wanted = request.has_max_findings()
                            ? request.max_findings()
                            : core::AuditOptions().max_findings;
  const double findings = request.every_coordinate()
                              ? dimension
                              : std::clamp(wanted, 0.0, dimension);
  const double name = std::max(LongestName(request.target()),
                               LongestName(request.approximation()));
  cost.evaluations += core::kWorkPerFinding * findings;
  if (searches || request.joint())
    cost.working_bytes += DependenceBytes(both, dimension);
  if (request.plotted_findings() > 0) {
    cost.response_bytes +=
        kScatterBytesOnWire +
        kHistogramBytesOnWire *
            std::min<double>(request.plotted_findings(), findings);
  }
  if (request.corrected_draws()) {
    cost.response_bytes +=
        8 * (std::min<double>(p.drawn_values, core::kMostCorrectedNumbers) +
             2 * p.draws);
  }
  const double finding_bytes = kFindingBytesOnWire + kDiagnosisBytesOnWire +
                               (searches ? kSearchBytesOnWire : 0) +
                               (both.draws > 0 ? kRatioTestBytesOnWire : 0);
  cost.response_bytes +=
      (finding_bytes + name) * findings +
      SummaryBytes(request.target(), request.approximation());
  cost.working_bytes +=
      AlignmentBytes(request.target(), request.approximation());
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::ComputeBayesFactorsRequest& request,
                                  const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize prior,
      Survey(request.prior(), FieldPath("prior"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize posterior,
      Survey(request.posterior(), FieldPath("posterior"), limits));
  MeasureSize both = prior;
  both.Include(posterior);
  Cost cost = Preparation(both, request.center_size() + request.radius_size());
  cost += core::BayesFactorsDemand(prior, posterior);
  cost.working_bytes += AlignmentBytes(request.prior(), request.posterior());
  const double name =
      std::max(LongestName(request.prior()), LongestName(request.posterior()));
  cost.response_bytes += kModelBytesOnWire +
                         SummaryBytes(request.prior(), request.posterior()) +
                         (kBayesFactorBytesOnWire + kReasonBytesOnWire + name) *
                             posterior.dimension;
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::AnalyzeModelRequest& request,
                                  const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(const MeasureSize size, Survey(request, limits));
  Cost cost = Preparation(size, 0);
  const v1::Measure& prior = request.model().prior();
  // The core refuses more dimensions at once, and says why.
  const double side =
      prior.has_log_density()
          ? std::clamp<double>(
                static_cast<double>(prior.log_density().dimension()), 1,
                core::kMostModelDimensions)
          : std::min<double>(size.dimension, core::kMostSampledDimensions);
  // A model's estimates hold its transformed parameters too.
  if (prior.has_log_density()) cost.response_bytes += 4 * 8 * size.dimension;
  cost.response_bytes += 8 * side * (3 * side + 6) + kModelBytesOnWire +
                         kWarningBytesPerName * side;
  cost += ModelDemand(size, request.laplace_only());
  return cost;
}

absl::Status CheckCost(const Cost& cost, double parsed_bytes,
                       const Limits& limits) {
  LOCALMASS_RETURN_IF_ERROR(CheckResponseSize(cost.response_bytes, limits));
  LOCALMASS_RETURN_IF_ERROR(CheckWork(cost.evaluations, limits));
  return CheckMemory(parsed_bytes + cost.memory_bytes(),
                     limits.max_memory_bytes);
}

}  // namespace localmass::server
