#include "core/inference/chords.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/inference/eigen_views.h"
#include "core/numerics/array_kernels.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/sobol.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// If a log density changes by more over a ball, a few directions hold the mass,
// and a proposal that is fitted to the ball does better.
constexpr double kLargestVariation = 8;
// The pilot, which shows how many points a chord needs.
constexpr uint32_t kPilotDirections = 16;
constexpr int kPilotPoints = 25;
constexpr int kMostPilots = 3;
// Beyond this, the nodes of a block of directions would take much memory.
constexpr size_t kMostBalls = 128;
// With the nodes that PlaceNodes gives a ball, Gauss's rule is within this.
constexpr double kQuadratureError = 1e-7;

// The direction of a Gaussian vector. Densities are with respect to the uniform
// law on the sphere.
class DirectionProposal final : public Proposal {
 public:
  explicit DirectionProposal(const MatrixXd& precision) {
    const Eigensystem system = EigensystemOf(precision);
    axes_ = system.vectors;
    scales_ = system.values.cwiseSqrt().cwiseInverse();
  }

  Points Draw(const Points& uniforms) const override {
    MatrixXd rows = MatrixProduct(
        AsMatrix(uniforms).leftCols(scales_.size()).unaryExpr(&NormalQuantile) *
            scales_.asDiagonal(),
        axes_.transpose());
    rows.rowwise().normalize();
    Points points(uniforms.count, scales_.size());
    std::copy_n(rows.data(), rows.size(), points.values.begin());
    return points;
  }

  Values LogDensities(const Points& points) const override {
    const MatrixXd whitened = MatrixProduct(AsMatrix(points), axes_) *
                              scales_.cwiseInverse().asDiagonal();
    return ToValues(-static_cast<double>(points.dimension) *
                        whitened.rowwise().norm().array().log() -
                    scales_.array().log().sum());
  }

 private:
  MatrixXd axes_;
  VectorXd scales_;
};

// The cosine of this is the point. An odd count puts one at 0.
double ChebyshevAngle(Index point, int count) {
  return std::numbers::pi * (static_cast<double>(point) + 0.5) / count;
}

// From values at Chebyshev points to Chebyshev coefficients.
MatrixXd ToCoefficients(int count) {
  return MatrixXd::NullaryExpr(count, count, [&](Index degree, Index point) {
    return (degree == 0 ? 1.0 : 2.0) / count *
           std::cos(static_cast<double>(degree) * ChebyshevAngle(point, count));
  });
}

// Gauss's rule for the density d t^(d - 1) on (0, 1), by the method of Golub
// and Welsch (1969): nodes, and weights in the squares of the vectors' first
// row.
Eigensystem RadialRule(size_t dimension, Index count) {
  const auto power = static_cast<double>(dimension - 1);
  MatrixXd jacobi = MatrixXd::Zero(count, count);
  for (Index i = 0; i < count; ++i) {
    const auto n = static_cast<double>(i);
    const double sum = 2 * n + power;
    jacobi(i, i) = (1 + Square(power) / (sum * (sum + 2))) / 2;
    if (i > 0)
      jacobi(i, i - 1) = n * (n + power) / (sum * std::sqrt(sum * sum - 1));
  }
  return EigensystemOf(jacobi);
}

// The radius at which Taylor's series changes by the most that is allowed.
double ReachOf(const Derivatives& at_origin) {
  const double slope = AsVector(at_origin.gradient).norm();
  const double curvature = AsVector(at_origin.hessian).norm();
  const double reach =
      2 * kLargestVariation /
      (slope + std::sqrt(Square(slope) + 2 * curvature * kLargestVariation));
  return std::isfinite(reach) ? reach : 0;
}

}  // namespace

absl::StatusOr<std::optional<Chords>> Chords::Plan(
    std::vector<const LogDensity*> densities, absl::Span<const double> radii,
    double accuracy, Work& work) {
  Chords chords;
  double reach = kInfinity;
  MatrixXd hessian;
  for (const LogDensity* density : densities) {
    reach = std::min(reach, density->SmoothLength());
    if (reach == 0 || density->dimension() < 2) return std::nullopt;
    const Values origin(density->dimension());
    LOCALMASS_ASSIGN_OR_RETURN(const Derivatives slopes,
                               density->GradientAndHessian(origin, work));
    reach = std::min(reach, ReachOf(slopes));
    if (density == densities[0]) hessian = HessianOf(slopes);
    LOCALMASS_ASSIGN_OR_RETURN(chords.logs_at_origin_.emplace_back(),
                               density->ValueAt(origin, work));
    // Rounding would hide how the density changes.
    if (!(kEpsilon * std::abs(chords.logs_at_origin_.back()) < accuracy / 100))
      return std::nullopt;
  }
  chords.densities_ = std::move(densities);
  std::vector<size_t>& balls = chords.balls_;
  balls.resize(radii.size());
  std::iota(balls.begin(), balls.end(), 0);
  std::ranges::stable_sort(balls, std::greater(),
                           [&](size_t k) { return radii[k]; });
  for (int pilot = 0; pilot < kMostPilots; ++pilot) {
    std::erase_if(balls, [&](size_t k) { return radii[k] > reach; });
    balls.resize(std::min(balls.size(), kMostBalls));
    if (balls.empty()) break;
    chords.radii_.clear();
    for (const size_t k : balls) chords.radii_.push_back(radii[k]);
    // The largest ball's mass lies about as a Gaussian of this precision does.
    const Index d = hessian.rows();
    const MatrixXd precision =
        MatrixXd::Identity(d, d) -
        hessian * (Square(chords.radii_[0]) / static_cast<double>(d + 2));
    chords.directions_ = {{{std::make_shared<DirectionProposal>(precision)}}};
    LOCALMASS_ASSIGN_OR_RETURN(const bool serves,
                               chords.ChooseDegree(accuracy, work));
    if (serves) {
      chords.PlaceNodes();
      return chords;
    }
    reach = chords.radii_[0] / 2;
  }
  return std::nullopt;
}

absl::StatusOr<std::vector<Values>> Chords::ValuesOnChords(
    const Points& directions, int count, Work& work) const {
  // The middle point is the origin, whose value is known.
  const int middle = count / 2;
  const size_t others = count - 1;
  Points points(directions.count * others, directions.dimension);
  for (int point = 0; point < count - 1; ++point) {
    const double along =
        radii_[0] *
        std::cos(ChebyshevAngle(point < middle ? point : point + 1, count));
    for (size_t j = 0; j < directions.dimension; ++j) {
      for (size_t i = 0; i < directions.count; ++i)
        points.At(i * others + point, j) = along * directions.At(i, j);
    }
  }
  std::vector<Values> values(densities_.size());
  for (size_t k = 0; k < values.size(); ++k) {
    LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                               densities_[k]->LogDensities(points, work));
    for (size_t i = 0; i < logs.size(); ++i) {
      if (std::cmp_equal(i % others, middle)) values[k].push_back(0);
      values[k].push_back(logs[i] - logs_at_origin_[k]);
    }
  }
  return values;
}

// Interpolation errs by at most twice the coefficients that it leaves out.
absl::StatusOr<bool> Chords::ChooseDegree(double accuracy, Work& work) {
  const Points directions = directions_.Draw(
      densities_[0]->dimension(), work.context().seed, 0, kPilotDirections);
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Values> values,
                             ValuesOnChords(directions, kPilotPoints, work));
  VectorXd sizes = VectorXd::Zero(kPilotPoints);
  variation_ = 0;
  for (const Values& own : values) {
    const Eigen::Map<const MatrixXd> columns(own.data(), kPilotPoints,
                                             kPilotDirections);
    sizes += MatrixProduct(ToCoefficients(kPilotPoints), columns)
                 .cwiseAbs()
                 .rowwise()
                 .mean();
    variation_ = std::max(variation_, columns.cwiseAbs().maxCoeff());
  }
  if (!(variation_ <= kLargestVariation)) return false;
  // At least four coefficients are left to show that the series has converged.
  for (points_on_chord_ = 3; points_on_chord_ + 4 <= kPilotPoints;
       points_on_chord_ += 2) {
    interpolation_error_ =
        2 * sizes.tail(kPilotPoints - points_on_chord_).sum();
    if (interpolation_error_ > accuracy) continue;
    // Directions differ widely, and few are as bad as this.
    largest_last_terms_ =
        30 * (accuracy + sizes.segment(points_on_chord_ - 2, 2).sum());
    return true;
  }
  return false;
}

bool Chords::AreLikeThePilots(const Values& values) const {
  const Eigen::Map<const MatrixXd> columns(
      values.data(), points_on_chord_, std::ssize(values) / points_on_chord_);
  const Eigen::Map<const MatrixXd> to_last_terms(to_last_terms_.data(), 2,
                                                 points_on_chord_);
  return columns.cwiseAbs().maxCoeff() <= 2 * variation_ + 1 &&
         MatrixProduct(to_last_terms, columns)
                 .cwiseAbs()
                 .colwise()
                 .sum()
                 .maxCoeff() <= largest_last_terms_;
}

void Chords::PlaceNodes() {
  const MatrixXd to_coefficients = ToCoefficients(points_on_chord_);
  to_last_terms_ = ToValues(to_coefficients.bottomRows(2).reshaped());
  VectorXd basis(points_on_chord_);
  for (const double radius : radii_) {
    const double share = radius / radii_[0];
    // Enough for the variation that AreLikeThePilots allows, and for the
    // degree.
    const auto count = static_cast<Index>(std::ceil(
        std::max(4 + variation_ * share, 1 + points_on_chord_ * share / 2)));
    const Eigensystem rule = RadialRule(densities_[0]->dimension(), count);
    for (Index node = 0; node < 2 * count; ++node) {
      const double angle = std::acos((node < count ? share : -share) *
                                     rule.values[node % count]);
      for (Index degree = 0; degree < basis.size(); ++degree)
        basis[degree] = std::cos(static_cast<double>(degree) * angle);
      const VectorXd row = to_coefficients.transpose() * basis;
      interpolation_.insert(interpolation_.end(), row.begin(), row.end());
      weights_.push_back(Square(rule.vectors(0, node % count)) / 2);
    }
    ends_.push_back(weights_.size());
  }
  interpolation_.resize(PaddedSize(weights_.size()) * points_on_chord_);
}

double Chords::InterpolationError(size_t ball) const {
  // The polynomial is exact at the origin, and parts from the function no
  // faster than its degree allows.
  return kQuadratureError +
         interpolation_error_ *
             std::min(1.0, points_on_chord_ * radii_[ball] / radii_[0]);
}

absl::StatusOr<std::vector<Scaled>> Chords::Integrate(
    const Integrands& integrands, const Values& log_factors,
    Values log_controls, Goal goal, Work& work) const {
  const size_t dimension = densities_[0]->dimension();
  const auto d = static_cast<double>(dimension);
  const auto nodes = static_cast<Index>(PaddedSize(weights_.size()));
  const MatrixXd to_nodes = Eigen::Map<const RowMajorMatrix>(
      interpolation_.data(), nodes, points_on_chord_);
  const RowBlock rows{to_nodes.data(), static_cast<size_t>(nodes),
                      static_cast<size_t>(points_on_chord_), nullptr};
  const double own_cost = static_cast<double>(nodes) / 4;
  Stratum stratum{.mixture = directions_,
                  .dimension = dimension,
                  .cost = own_cost,
                  .log_controls = std::move(log_controls)};
  for (const LogDensity* density : densities_)
    stratum.cost += points_on_chord_ * (2 + density->traits().cost);
  stratum.evaluate =
      [&](const Points& directions) -> absl::StatusOr<std::vector<Values>> {
    const auto count = static_cast<Index>(directions.count);
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(own_cost * static_cast<double>(count)));
    LOCALMASS_ASSIGN_OR_RETURN(
        std::vector<Values> logs,
        ValuesOnChords(directions, points_on_chord_, work));
    for (Values& own : logs) {
      if (!AreLikeThePilots(own)) return absl::OutOfRangeError("rough chord");
      Values at_nodes(nodes * count);
      for (Index i = 0; i < count; ++i)
        Predict(rows, &own[i * points_on_chord_], &at_nodes[i * nodes]);
      own = std::move(at_nodes);
    }
    std::vector<Values> results;
    for (const Values& values : integrands(std::move(logs))) {
      for (size_t k = 0; k < radii_.size(); ++k) {
        const size_t first = k == 0 ? 0 : ends_[k - 1];
        const double log_scale = log_factors[results.size()] +
                                 LogSphereArea(d) - std::log(d) +
                                 d * std::log(radii_[k]);
        Values& means = results.emplace_back(count);
        for (Index i = 0; i < count; ++i) {
          const double* own = values.data() + i * nodes;
          means[i] = log_scale +
                     std::log(std::inner_product(own + first, own + ends_[k],
                                                 &weights_[first], 0.0));
        }
      }
    }
    return results;
  };
  goal.functions = log_factors.size();
  // Every chord is checked to vary little, which bounds the weights.
  goal.check_weights = false;
  goal.least_in_replicate = 64;
  goal.points_in_block = 16;
  absl::StatusOr<std::vector<Scaled>> sums =
      core::Integrate({stratum}, goal, MixSeed(~work.context().seed, 0), work);
  if (absl::IsOutOfRange(sums.status())) return std::vector<Scaled>();
  return sums;
}

}  // namespace localmass::core
