// The factories of Gaussians that are given by a matrix.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/matrix_check.h"
#include "core/measure/node.h"
#include "core/measure/single_precision.h"
#include "core/numerics/principal_axes.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Inverting a matrix of doubles leaves it asymmetric by about this much, in
// correlations.
constexpr double kAsymmetry = 1e-8;

absl::Status Refuse(absl::string_view name, absl::string_view problem) {
  return FieldError(name, " ", problem);
}

absl::StatusOr<MatrixXd> Read(absl::string_view name, const Matrix& matrix,
                              const Values& mean) {
  LOCALMASS_RETURN_IF_ERROR(CheckMatrix(name, matrix));
  LOCALMASS_RETURN_IF_ERROR(CheckPoint("mean", mean, matrix.rows));
  return Eigen::Map<const MatrixXd>(matrix.values.data(), matrix.columns,
                                    matrix.rows)
      .transpose();
}

std::string EntryText(const MatrixXd& matrix, Index row, Index column) {
  return absl::StrCat(ExactText(matrix(row, column)), " in row ", row,
                      ", column ", column);
}

// A square matrix that should be symmetric.
struct NearlySymmetric {
  absl::Status RefuseAsymmetry(absl::string_view name) const {
    return Refuse(name, absl::StrCat("has ", EntryText(given, column, row),
                                     " but ", EntryText(given, row, column),
                                     "; it must be symmetric"));
  }

  MatrixXd given;
  MatrixXd average;  // With its transpose.
  // The most by which two correlations differ, and where.
  double asymmetry = 0;
  Index row = 0;
  Index column = 0;
};

absl::StatusOr<NearlySymmetric> ReadSymmetric(absl::string_view name,
                                              const Matrix& given,
                                              const Values& mean) {
  NearlySymmetric read;
  LOCALMASS_ASSIGN_OR_RETURN(read.given, Read(name, given, mean));
  const MatrixXd& matrix = read.given;
  if (matrix.rows() != matrix.cols()) {
    return Refuse(name, absl::StrCat("is ", matrix.rows(), " x ", matrix.cols(),
                                     "; it must be square"));
  }
  read.average = (matrix + matrix.transpose()) / 2;
  const VectorXd units = matrix.diagonal().cwiseSqrt();
  for (Index i = 0; i < matrix.rows(); ++i) {
    if (matrix(i, i) < 0) {
      return Refuse(name, absl::StrCat("has ", EntryText(matrix, i, i),
                                       "; its diagonal must not be negative"));
    }
    for (Index j = 0; j < i; ++j) {
      const double bound = units[i] * units[j];
      const double difference = std::abs(matrix(i, j) - matrix(j, i));
      if (difference > read.asymmetry * bound) {
        read.asymmetry = difference / bound;
        read.row = i;
        read.column = j;
      }
      if (read.asymmetry > kMostSingleAsymmetry)
        return read.RefuseAsymmetry(name);
      if (std::abs(read.average(i, j)) > (1 + kSingleRounding) * bound) {
        return Refuse(name, absl::StrCat("has ", EntryText(matrix, j, i),
                                         ", more than its diagonal allows; it "
                                         "must be positive semi-definite"));
      }
    }
  }
  return read;
}

// Whether F F' is diagonal for this factor, or this symmetric matrix is.
bool HasOneEntryPerColumn(const MatrixXd& matrix) {
  for (Index j = 0; j < matrix.cols(); ++j) {
    if ((matrix.col(j).array() != 0).count() > 1) return false;
  }
  return true;
}

// Independent coordinates need no factorisation, and keep their exact scales.
absl::StatusOr<Measure> FromScales(Values mean, const VectorXd& scales) {
  return IndependentGaussian(std::move(mean), {scales.begin(), scales.end()});
}

Measure FromAxes(Values mean, const PrincipalAxes& axes,
                 std::vector<Warning> warnings = {}) {
  return MakeMeasure(
      {.dimension = axes.basis.rows(),
       .kind = GaussianNode{.mean = std::move(mean),
                            .basis = {axes.basis.data(),
                                      axes.basis.data() + axes.basis.size()},
                            .scales = {axes.scales.begin(), axes.scales.end()},
                            .relative_error = axes.relative_error},
       .warnings = std::move(warnings)});
}

// Puts the matrix's name before any complaint about it.
absl::StatusOr<PrincipalAxes> Named(absl::string_view name,
                                    absl::StatusOr<PrincipalAxes> axes) {
  if (!absl::IsInvalidArgument(axes.status())) return axes;
  return Within(name, axes.status());
}

// Adds the asymmetry to the axes' error, if inverting a matrix of floats could
// have left it. That grows with the condition number of the correlations.
absl::Status AllowForAsymmetry(absl::string_view name,
                               const NearlySymmetric& matrix,
                               PrincipalAxes& axes, Work& work) {
  const VectorXd units = matrix.average.diagonal().cwiseSqrt();
  const VectorXd inverse = (units.array() > 0).select(units.cwiseInverse(), 0);
  const MatrixXd whitening =
      axes.basis * axes.scales.cwiseInverse().asDiagonal();
  // Its squares sum to the diagonal of the correlations' inverse.
  const MatrixXd squares = (units.asDiagonal() * whitening).cwiseAbs2();
  const double condition =
      (matrix.average.cwiseAbs() * inverse).cwiseProduct(inverse).maxCoeff() *
      squares.rowwise().sum().maxCoeff();
  if (matrix.asymmetry > kSingleRounding * std::max(1.0, condition / 4))
    return matrix.RefuseAsymmetry(name);
  LOCALMASS_ASSIGN_OR_RETURN(
      const MatrixXd half,
      Multiply(matrix.given - matrix.average, whitening, work));
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd relative,
                             Multiply(whitening.transpose(), half, work));
  // The rounding that kept the symmetry is taken to be as large, and at least
  // what rounding each entry on its own would do.
  axes.relative_error += std::max(
      relative.norm(),
      std::min(matrix.asymmetry / 2, kSingleRounding / 8) *
          std::sqrt(squares.sum() * squares.colwise().sum().maxCoeff()));
  return absl::OkStatus();
}

// Whether floats hold the matrix, and their rounding could be all of the
// variance along some axis.
bool HasAxisOfRounding(const MatrixXd& matrix, const PrincipalAxes& axes) {
  const double noise =
      kSingleRounding / 16 * std::sqrt(static_cast<double>(matrix.rows()));
  const VectorXd independent =
      axes.basis.cwiseAbs2().transpose() * matrix.diagonal();
  return (axes.scales.array().square() < noise * independent.array()).any() &&
         matrix.cwiseAbs().maxCoeff() <= std::numeric_limits<float>::max() &&
         matrix.cast<float>().cast<double>() == matrix;
}

// Of a covariance or a precision, which may have come from single precision.
absl::StatusOr<PrincipalAxes> AxesOfGiven(absl::string_view name,
                                          const NearlySymmetric& matrix,
                                          std::vector<Warning>& warnings,
                                          const Context& context) {
  Work work(context);
  LOCALMASS_ASSIGN_OR_RETURN(
      PrincipalAxes axes,
      Named(name, AxesOfSymmetric(matrix.average, work, kSingleRounding)));
  if (matrix.asymmetry > kAsymmetry)
    LOCALMASS_RETURN_IF_ERROR(AllowForAsymmetry(name, matrix, axes, work));
  if (axes.was_indefinite) {
    warnings.push_back(NegativeEigenvalueWarning(name, axes.scales.size()));
  } else if (HasAxisOfRounding(matrix.given, axes)) {
    warnings.push_back(SinglePrecisionWarning(
        name,
        "in single precision, and has an eigenvalue within that rounding of 0. "
        "It was kept as it is, so the rank may be too high"));
  } else if (matrix.asymmetry > kAsymmetry) {
    warnings.push_back(AsymmetryWarning(name));
  }
  return axes;
}

}  // namespace

absl::StatusOr<Measure> GaussianFromCovariance(Values mean,
                                               const Matrix& covariance,
                                               const Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(const NearlySymmetric matrix,
                             ReadSymmetric("covariance", covariance, mean));
  if (HasOneEntryPerColumn(matrix.average) && matrix.asymmetry <= kAsymmetry) {
    return FromScales(std::move(mean), matrix.average.diagonal().cwiseSqrt());
  }
  std::vector<Warning> warnings;
  LOCALMASS_ASSIGN_OR_RETURN(
      const PrincipalAxes axes,
      AxesOfGiven("covariance", matrix, warnings, context));
  return FromAxes(std::move(mean), axes, std::move(warnings));
}

absl::StatusOr<Measure> GaussianFromPrecision(Values mean,
                                              const Matrix& precision,
                                              const Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(const NearlySymmetric matrix,
                             ReadSymmetric("precision", precision, mean));
  const VectorXd diagonal = matrix.average.diagonal();
  const bool independent =
      HasOneEntryPerColumn(matrix.average) && matrix.asymmetry <= kAsymmetry;
  if (independent && diagonal.minCoeff() > 0) {
    return FromScales(std::move(mean), diagonal.cwiseSqrt().cwiseInverse());
  }
  PrincipalAxes axes;
  std::vector<Warning> warnings;
  if (!independent) {
    LOCALMASS_ASSIGN_OR_RETURN(
        axes, AxesOfGiven("precision", matrix, warnings, context));
  }
  if (axes.scales.size() < diagonal.size()) {
    return Refuse(
        "precision",
        absl::StrCat("is singular",
                     axes.was_indefinite ? " to single precision" : "",
                     "; it must be positive definite"));
  }
  axes.scales = axes.scales.cwiseInverse();
  return FromAxes(std::move(mean), axes, std::move(warnings));
}

absl::StatusOr<Measure> GaussianFromFactor(Values mean, const Matrix& factor,
                                           const Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd matrix,
                             Read("factor", factor, mean));
  if (HasOneEntryPerColumn(matrix)) {
    VectorXd scales(matrix.rows());
    for (Index i = 0; i < matrix.rows(); ++i) {
      scales[i] = matrix.row(i).hypotNorm();
      if (scales[i] == 0) continue;
      LOCALMASS_RETURN_IF_ERROR(
          CheckValue(absl::StrCat("factor: the length of row ", i), scales[i],
                     Rule::kScale));
    }
    return FromScales(std::move(mean), scales);
  }
  Work work(context);
  LOCALMASS_ASSIGN_OR_RETURN(const PrincipalAxes axes,
                             Named("factor", AxesOfFactor(matrix, work)));
  return FromAxes(std::move(mean), axes);
}

}  // namespace localmass::core
