#include "server/admission/cost.h"

#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"
#include "localmass/core/audit.h"
#include "server/admission/extent.h"
#include "server/admission/names_cost.h"
#include "server/field_path.h"

namespace localmass::server {
namespace {

constexpr double kBytesPerNode = 400;
constexpr double kBytesPerRadius = 1200;
constexpr double kBytesPerPiece = 4000;
constexpr double kBytesPerTerm = 300;
constexpr double kBytesPerGaussianTerm = 48;
constexpr double kMostAuditTallyBytes = 16 * kMiB;
constexpr double kBytesPerDraw = 64;
constexpr double kBytesPerLattice = 2 * kMiB;
constexpr double kMostLatticeBytes = 100 * kMiB;
constexpr double kBytesPerClimb = 2000;  // For each entry of a Hessian.
constexpr double kCloudBytes = 24 * kMiB;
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
// The core examines no more for their dependence.
constexpr double kMostJointCoordinates = 2048;
constexpr double kTextBytesOnWire = 200;

absl::StatusOr<double> CountRadii(const v1::Balls& balls,
                                  const Limits& limits) {
  const FieldPath path("balls");
  LOCALMASS_RETURN_IF_ERROR(CheckCount(path.Field("radii"), "has",
                                       balls.radii_size(), " values",
                                       limits.max_radii, "max-radii"));
  LOCALMASS_RETURN_IF_ERROR(CheckCount(path.Field("automatic_radii"), "is",
                                       balls.automatic_radii(), "",
                                       limits.max_radii, "max-radii"));
  return std::max(balls.radii_size(), balls.automatic_radii());
}

// The cost of making the measure and copying the center.
Cost Preparation(const Extent& extent, int center_values) {
  return {
      .evaluations = 10 * extent.nodes + extent.listed_values / 4 +
                     extent.factorisation_work + extent.pooled_laws +
                     extent.draws,
      .working_bytes = kBytesPerNode * extent.nodes +
                       8 * (extent.listed_values + center_values) +
                       8 * 8 * extent.matrix_values + extent.pooled_bytes +
                       extent.posterior_bytes + kBytesPerDraw * extent.draws +
                       // Draws may be held again, without copies or rounding.
                       8 * extent.drawn_values,
      .response_bytes = kTextBytesOnWire};
}

// A mixture's components take turns, so only one is spread out at a time.
double SpectrumBytes(const Extent& extent, const Terms& terms) {
  return kBytesPerGaussianTerm * std::min(terms.count, extent.dimension);
}

// Evaluations for the mass of one ball.
double MassWork(const Extent& extent, const v1::Balls& balls) {
  const Terms& terms = extent.At(balls.center());
  const bool by_intervals =
      extent.dimension == 1 || balls.norm() == v1::Balls::NORM_MAXIMUM;
  return (by_intervals ? terms.interval_work : 2 * terms.count) +
         extent.pooled_laws + extent.draws / 10 +
         (extent.dimension == 1 ? 100 : 2000) * extent.likelihood_work;
}

// Whether it is a plain Gaussian, or a mixture of such.
bool IsNormal(const Extent& extent) {
  return extent.normal && extent.spiked == 0;
}

// What the methods for balls of dependent or non-Gaussian coordinates hold.
double MassBytes(const Extent& extent, const v1::Balls& balls) {
  if (extent.dimension == 1 || extent.draws > 0) return 0;
  if (extent.likelihood_work > 0) return extent.SamplingBytes();
  if (balls.norm() == v1::Balls::NORM_MAXIMUM) return 0;
  return IsNormal(extent) ? 0
                          : std::min(kBytesPerLattice *
                                         (8 + extent.At(balls.center()).count),
                                     kMostLatticeBytes);
}

// What the comparison of two measures' dependence holds: normal scores in
// single precision, and for a correlated Gaussian some matrices.
double DependenceBytes(const Extent& both, double dimension) {
  if (dimension < 2 || dimension > kMostJointCoordinates) return 0;
  const double scored_rows =
      std::min(3 * both.drawn_values / dimension, 2.0 * (1 << 14));
  return 4 * dimension * (scored_rows + 2 * std::min(scored_rows, 4000.0)) +
         (both.matrix_values > 0 ? 10 * 8 * dimension * dimension : 0);
}

}  // namespace

absl::StatusOr<Cost> EstimateCost(const v1::ComputeBallMassRequest& request,
                                  const Limits& limits) {
  const v1::Balls& balls = request.balls();
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent extent,
      Survey(request.measure(), FieldPath("measure"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(const double radii, CountRadii(balls, limits));
  const Terms& terms = extent.At(balls.center());
  Cost cost = Preparation(extent, balls.center_size());
  cost.evaluations += MassWork(extent, balls) * radii;
  cost.working_bytes += SpectrumBytes(extent, terms) +
                        MassBytes(extent, balls) + kBytesPerRadius * radii;
  cost.response_bytes +=
      (kMassBytesOnWire + (extent.draws > 0 ? kDrawCountBytesOnWire : 0)) *
      radii;
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::EstimateMassIndexRequest& request,
                                  const Limits& limits) {
  if (request.has_curve()) {
    const v1::MassCurve& curve = request.curve();
    LOCALMASS_RETURN_IF_ERROR(CheckCount(
        FieldPath("curve").Field("log_radii"), "has", curve.log_radii_size(),
        " values", limits.max_radii, "max-radii"));
    const double points = curve.log_radii_size();
    return Cost{
        .evaluations = 100 * points,
        .working_bytes = kBytesPerTerm * points + 8.0 * curve.log_masses_size(),
        .response_bytes = kTextBytesOnWire};
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent extent,
      Survey(request.measure(), FieldPath("measure"), limits));
  const Terms& terms = extent.At(request.center());
  Cost cost = Preparation(extent, request.center_size());
  cost.evaluations += 10 * terms.count;
  cost.working_bytes += SpectrumBytes(extent, terms);
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::ComputeReKlBoundsRequest& request,
                                  const Limits& limits) {
  const v1::Balls& balls = request.balls();
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent p, Survey(request.target(), FieldPath("target"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent q,
      Survey(request.approximation(), FieldPath("approximation"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(const double radii, CountRadii(balls, limits));
  Extent both = p;
  both.Include(q);
  Cost cost = Preparation(both, balls.center_size());
  cost.evaluations += 300 * radii;
  cost.working_bytes += 2 * kBytesPerRadius * radii;
  cost.response_bytes += kComparisonBytesOnWire * radii;
  // The core refuses this at once, and says why.
  if (p.dimension != q.dimension) return cost;
  if (NeedsAligning(request.target(), request.approximation())) {
    // The approximation may be made again, in the target's order.
    const Cost copy = Preparation(q, 0);
    cost.evaluations += copy.evaluations;
    cost.working_bytes +=
        AlignmentBytes(request.target(), request.approximation()) +
        16 * q.dimension + (q.draws > 0 ? 0 : copy.working_bytes) +
        q.DrawingBytes();
  }
  cost.working_bytes += std::max(MassBytes(p, balls), MassBytes(q, balls));
  if (!IsNormal(both) || both.expanded.count > 2 * p.dimension) {
    cost.working_bytes += p.SamplingBytes() + q.SamplingBytes();
  }
  cost.evaluations += 2000 * both.likelihood_work * radii;

  if (both.draws > 0) {
    // Each ball is cut into a few cells, of which only the masses are needed.
    cost.evaluations += 4 * (MassWork(p, balls) + MassWork(q, balls)) * radii;
    cost.working_bytes += SpectrumBytes(p, p.At(balls.center())) +
                          SpectrumBytes(q, q.At(balls.center()));
    cost.response_bytes += 2 * kDrawCountBytesOnWire * radii;
    return cost;
  }

  cost.evaluations += both.pooled_laws * (50 + 2 * radii);
  if (p.dimension == 1 || balls.norm() == v1::Balls::NORM_MAXIMUM) {
    // Each line is cut at every radius and component, and every component's
    // density is needed on every piece.
    const double components = both.expanded.count / p.dimension;
    const bool alike = both.one_law && balls.center_size() <= 1;
    cost.evaluations +=
        p.dimension == 1
            ? 100 * components * (radii + components)
            : 100 * components * components * radii * (alike ? 1 : p.dimension);
    cost.working_bytes += kBytesPerPiece * (radii + components);
    return cost;
  }

  cost.evaluations += 20 * p.dimension * radii;
  cost.working_bytes += kBytesPerTerm * p.dimension;
  if (both.matrix_values > 0) {
    // One dense block makes the whole comparison dense. Gaussians of different
    // ranks have different supports, and need no matrices.
    const double side = std::min(p.rank, q.rank);
    LOCALMASS_RETURN_IF_ERROR(
        CheckCount(FieldPath("the dense comparison"), "has a side of", side, "",
                   limits.max_matrix_side, "max-matrix-side"));
    cost.evaluations += 3 * FactorisationWork(p.dimension, side);
    cost.working_bytes += 20 * 8 * p.dimension * side;
  }
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::AuditCoordinatesRequest& request,
                                  const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent p, Survey(request.target(), FieldPath("target"), limits));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent q,
      Survey(request.approximation(), FieldPath("approximation"), limits));
  Extent both = p;
  both.Include(q);
  const double dimension = std::max(p.dimension, q.dimension);
  const int ball_values = request.center_size() + request.radius_size();
  Cost cost = Preparation(both, ball_values);

  const bool alike = both.one_law && ball_values <= 2;
  const double components = p.expanded.count / std::max(p.dimension, 1.0) +
                            q.expanded.count / std::max(q.dimension, 1.0);
  const double lines = alike ? 1 : dimension;
  cost.evaluations +=
      (request.radius().empty() ? 50 : 10) * components * lines +
      4 * both.drawn_values;
  cost.working_bytes += std::min(kMostAuditTallyBytes, kBytesPerTerm * lines);
  cost.working_bytes += p.DrawingBytes() + q.DrawingBytes();
  // Several threads hold a coordinate's laws or draws at a time.
  cost.working_bytes += std::min(lines, 8.0) * (kBytesPerPiece * components +
                                                kBytesPerDraw * both.draws);

  const double wanted = request.has_max_findings()
                            ? request.max_findings()
                            : core::AuditOptions().max_findings;
  const double findings = request.every_coordinate()
                              ? dimension
                              : std::clamp(wanted, 0.0, dimension);
  const double name = std::max(LongestName(request.target()),
                               LongestName(request.approximation()));
  cost.evaluations += 1000 * findings;
  const bool searches = request.radius().empty();
  if (searches || request.joint())
    cost.working_bytes += DependenceBytes(both, dimension);
  if (request.plotted_findings() > 0) {
    cost.response_bytes +=
        kScatterBytesOnWire +
        kHistogramBytesOnWire *
            std::min<double>(request.plotted_findings(), findings);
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

absl::StatusOr<Cost> EstimateCost(const v1::AnalyzeModelRequest& request,
                                  const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(const Extent extent, Survey(request, limits));
  Cost cost = Preparation(extent, 0);
  // The core refuses more dimensions at once, and says why.
  const double side = std::min(extent.dimension, 64.0);
  cost.response_bytes += 8 * side * (3 * side + 6) + kModelBytesOnWire +
                         kWarningBytesPerName * side;
  cost.working_bytes += kBytesPerClimb * (10 + side) * (10 + side);
  if (request.laplace_only()) return cost;
  cost.evaluations += 4000 * (20 + 4 * extent.likelihood_work);
  cost.working_bytes +=
      2 * 8 * extent.listed_values + extent.posterior_bytes + kCloudBytes;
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
