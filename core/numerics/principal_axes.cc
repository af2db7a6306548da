#include "core/numerics/principal_axes.h"

#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/log_math.h"
#include "core/numerics/openblas.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Up to this ratio of eigenvalues, the eigensolver alone is accurate enough.
constexpr double kMildCondition = 1e3;
// Keeps products of four scales within the range of doubles.
constexpr double kWidestScaleRatio = 1e70;
constexpr int kMaxSweeps = 60;

// The backward error of a dense factorisation.
double Roundoff(Index side) {
  return kEpsilon * (2 + std::sqrt(static_cast<double>(side)));
}

bool IsMild(const Eigensystem& system) {
  return system.values[0] * kMildCondition > system.values.maxCoeff();
}

absl::StatusOr<Eigensystem> Diagonalise(const MatrixXd& matrix, Work& work) {
  const Index side = matrix.rows();
  LOCALMASS_RETURN_IF_ERROR(work.Spend(8 * CostOfProduct(side, side, side)));
  if (SuitsOpenBlas(side)) {
    Eigensystem system{VectorXd(side), matrix};
    if (DiagonaliseByOpenBlas(side, system.vectors.data(),
                              system.values.data()))
      return system;
  } else if (Eigensystem system = EigensystemOf(matrix); system.converged) {
    return system;
  }
  return absl::InternalError("a matrix could not be diagonalised");
}

void Rotate(MatrixXd& matrix, Index i, Index j, double cosine, double sine) {
  matrix.applyOnTheRight(i, j, Eigen::JacobiRotation<double>(cosine, sine));
}

// One-sided Jacobi: rotates pairs of columns until all are orthogonal, which
// disturbs each row only relative to itself (Demmel and Veselic, 1992). Columns
// whose squared length is below `negligible` are left alone.
absl::Status Orthogonalise(MatrixXd& columns, MatrixXd& rotation,
                           double negligible, Work& work) {
  const double tolerance = Roundoff(columns.rows());
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    bool rotated = false;
    VectorXd squares = columns.colwise().squaredNorm();
    for (Index i = 0; i < columns.cols(); ++i) {
      LOCALMASS_RETURN_IF_ERROR(
          work.Spend(8 * CostOfProduct(columns.rows(), i, 1)));
      for (Index j = 0; j < i; ++j) {
        if (std::min(squares[i], squares[j]) <= negligible) continue;
        const double overlap = columns.col(i).dot(columns.col(j));
        if (std::abs(overlap) <=
            tolerance * std::sqrt(squares[i]) * std::sqrt(squares[j])) {
          continue;
        }
        const double cotangent = (squares[j] - squares[i]) / (2 * overlap);
        const double tangent = std::copysign(
            1 / (std::abs(cotangent) + std::hypot(1, cotangent)), cotangent);
        const double cosine = 1 / std::hypot(1, tangent);
        Rotate(columns, i, j, cosine, cosine * tangent);
        Rotate(rotation, i, j, cosine, cosine * tangent);
        squares[i] = columns.col(i).squaredNorm();
        squares[j] = columns.col(j).squaredNorm();
        rotated = true;
      }
    }
    if (!rotated) return absl::OkStatus();
  }
  return absl::InternalError("a matrix could not be diagonalised");
}

// The singular value decomposition, but for directions whose scale is below
// `cutoff` times the largest.
absl::StatusOr<PrincipalAxes> Decompose(const MatrixXd& factor, double cutoff,
                                        Work& work) {
  const double unit = factor.cwiseAbs().maxCoeff();
  const MatrixXd scaled = factor / unit;
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd gram,
                             Multiply(scaled.transpose(), scaled, work));
  LOCALMASS_ASSIGN_OR_RETURN(Eigensystem system, Diagonalise(gram, work));
  LOCALMASS_ASSIGN_OR_RETURN(MatrixXd columns,
                             Multiply(scaled, system.vectors, work));
  const double largest = system.values.maxCoeff();
  const double negligible = Square(cutoff) * largest;
  double condition = largest / system.values[0];
  if (!IsMild(system)) {
    LOCALMASS_RETURN_IF_ERROR(
        Orthogonalise(columns, system.vectors, negligible, work));
    condition = 1;
  }
  std::vector<Index> kept;
  for (Index j = 0; j < columns.cols(); ++j) {
    if (columns.col(j).squaredNorm() > negligible) kept.push_back(j);
  }
  const auto rank = static_cast<Index>(kept.size());
  PrincipalAxes axes{.basis = MatrixXd(factor.rows(), rank),
                     .scales = VectorXd(rank),
                     .rotation = MatrixXd(factor.cols(), rank),
                     .relative_error = Roundoff(factor.rows()) * condition};
  for (Index j = 0; j < rank; ++j) {
    const double length = columns.col(kept[j]).norm();
    axes.basis.col(j) = columns.col(kept[j]) / length;
    axes.scales[j] = length * unit;
    axes.rotation.col(j) = system.vectors.col(kept[j]);
  }
  return axes;
}

// 1 / units, and 0 for a coordinate that does not vary.
absl::StatusOr<VectorXd> Reciprocals(const VectorXd& units) {
  VectorXd reciprocals = VectorXd::Zero(units.size());
  const double largest = units.maxCoeff();
  for (Index i = 0; i < units.size(); ++i) {
    if (units[i] == 0) continue;
    if (units[i] < largest / kWidestScaleRatio || units[i] < 1e-200) {
      return absl::InvalidArgumentError(absl::StrCat(
          "it gives coordinate ", i, " a scale of ", units[i],
          "; it must be above 1e-200 and within a factor of 1e70 of the "
          "largest, the limits"));
    }
    reciprocals[i] = 1 / units[i];
  }
  return reciprocals;
}

// The axes of diag(units) * basis * diag(scales), whose error is that of the
// part without the units.
absl::StatusOr<PrincipalAxes> RestoreUnits(const VectorXd& units,
                                           const PrincipalAxes& unitless,
                                           Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(PrincipalAxes axes,
                             Decompose(units.asDiagonal() * unitless.basis *
                                           unitless.scales.asDiagonal(),
                                       0, work));
  axes.rotation = {};
  axes.relative_error += unitless.relative_error;
  return axes;
}

}  // namespace

absl::StatusOr<MatrixXd> Multiply(const MatrixXd& a, const MatrixXd& b,
                                  Work& work) {
  constexpr Index kSlice = 32;
  MatrixXd product(a.rows(), b.cols());
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      (b.cols() + kSlice - 1) / kSlice,
      CostOfProduct(a.rows(), a.cols(), std::min(kSlice, b.cols())),
      [&](int64_t slice) {
        const Index first = slice * kSlice;
        const Index count = std::min(kSlice, b.cols() - first);
        product.middleCols(first, count) =
            MatrixProduct(a, b.middleCols(first, count));
        return absl::OkStatus();
      }));
  return product;
}

absl::StatusOr<PrincipalAxes> AxesOfSymmetric(const MatrixXd& matrix,
                                              Work& work, double rounding) {
  const Index side = matrix.rows();
  const VectorXd units = matrix.diagonal().cwiseSqrt();
  const double imbalance = Square(units.maxCoeff() / units.minCoeff());
  if (imbalance < kMildCondition) {
    LOCALMASS_ASSIGN_OR_RETURN(Eigensystem system, Diagonalise(matrix, work));
    const double error =
        Roundoff(side) * system.values.maxCoeff() / system.values[0];
    // Where the units are alike, taking them out would win no digit.
    if (IsMild(system) || (imbalance < 4 && error > 0 && error < 1e-3)) {
      return PrincipalAxes{.basis = std::move(system.vectors),
                           .scales = system.values.cwiseSqrt(),
                           .relative_error = error};
    }
  }

  LOCALMASS_ASSIGN_OR_RETURN(const VectorXd inverse, Reciprocals(units));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Eigensystem correlation,
      Diagonalise(inverse.asDiagonal() * matrix * inverse.asDiagonal(), work));
  const double largest = correlation.values.maxCoeff();
  const bool indefinite = correlation.values[0] < -1e-12 * largest;
  const double most_noise = rounding * std::sqrt(static_cast<double>(side));
  if (indefinite && correlation.values[0] < -most_noise) {
    return absl::InvalidArgumentError(
        absl::StrCat("it has a negative eigenvalue (", correlation.values[0],
                     ", once scaled to a unit diagonal); it must be positive "
                     "semi-definite"));
  }
  // A negative eigenvalue shows how much rounding the matrix came with, unless
  // it is small by chance.
  const double noise =
      std::max({Roundoff(side) * largest, -correlation.values[0],
                indefinite ? most_noise / 64 : 0});
  const Index rank = (correlation.values.array() > 4 * noise).count();
  LOCALMASS_ASSIGN_OR_RETURN(
      PrincipalAxes axes,
      RestoreUnits(units,
                   {.basis = correlation.vectors.rightCols(rank),
                    .scales = correlation.values.tail(rank).cwiseSqrt(),
                    .relative_error = noise / correlation.values[side - rank]},
                   work));
  axes.was_indefinite = indefinite;
  return axes;
}

absl::StatusOr<PrincipalAxes> AxesOfFactor(const MatrixXd& factor, Work& work) {
  VectorXd units(factor.rows());
  for (Index i = 0; i < factor.rows(); ++i)
    units[i] = factor.row(i).stableNorm();
  LOCALMASS_ASSIGN_OR_RETURN(const VectorXd inverse, Reciprocals(units));
  const double roundoff = Roundoff(std::max(factor.rows(), factor.cols()));
  LOCALMASS_ASSIGN_OR_RETURN(
      PrincipalAxes unitless,
      Decompose(inverse.asDiagonal() * factor, 4 * roundoff, work));
  unitless.relative_error +=
      roundoff * unitless.scales.maxCoeff() / unitless.scales.minCoeff();
  return RestoreUnits(units, unitless, work);
}

absl::StatusOr<PrincipalAxes> AxesOfFullRankFactor(const MatrixXd& factor,
                                                   Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(PrincipalAxes axes, Decompose(factor, 0, work));
  if (axes.scales.size() < factor.cols()) {
    return absl::InvalidArgumentError(
        "the Gaussians' scales span more than a factor of 1e150, the limit");
  }
  return axes;
}

}  // namespace localmass::core
