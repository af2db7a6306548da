// The factories of Gaussians that are given by a matrix.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/matrix_check.h"
#include "core/measure/node.h"
#include "core/numerics/principal_axes.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Inverting a matrix leaves it asymmetric by about this much, in correlations.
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

absl::StatusOr<MatrixXd> ReadSymmetric(absl::string_view name,
                                       const Matrix& given,
                                       const Values& mean) {
  LOCALMASS_ASSIGN_OR_RETURN(MatrixXd matrix, Read(name, given, mean));
  if (matrix.rows() != matrix.cols()) {
    return Refuse(name, absl::StrCat("is ", matrix.rows(), " x ", matrix.cols(),
                                     "; it must be square"));
  }
  const auto entry = [&](Index row, Index column) {
    return absl::StrCat(ExactText(matrix(row, column)), " in row ", row,
                        ", column ", column);
  };
  const VectorXd units = matrix.diagonal().cwiseSqrt();
  for (Index i = 0; i < matrix.rows(); ++i) {
    if (matrix(i, i) < 0) {
      return Refuse(name, absl::StrCat("has ", entry(i, i),
                                       "; its diagonal must not be negative"));
    }
    for (Index j = 0; j < i; ++j) {
      const double bound = units[i] * units[j];
      if (std::abs(matrix(i, j) - matrix(j, i)) > kAsymmetry * bound) {
        return Refuse(name,
                      absl::StrCat("has ", entry(j, i), " but ", entry(i, j),
                                   "; it must be symmetric"));
      }
      if (std::abs(matrix(i, j)) > (1 + kAsymmetry) * bound) {
        return Refuse(name, absl::StrCat("has ", entry(j, i),
                                         ", more than its diagonal allows; it "
                                         "must be positive semi-definite"));
      }
      matrix(i, j) = matrix(j, i) = (matrix(i, j) + matrix(j, i)) / 2;
    }
  }
  return matrix;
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
  const Index dimension = scales.size();
  Values list(scales.begin(), scales.end());
  if (scales.minCoeff() > 0) return Normal(std::move(mean), std::move(list));
  GaussianNode node{.mean = std::move(mean),
                    .independent_scales = std::move(list)};
  for (Index i = 0; i < dimension; ++i) {
    if (scales[i] == 0) continue;
    node.basis.resize(node.basis.size() + dimension);
    node.basis[node.rank() * dimension + i] = 1;
    node.scales.push_back(scales[i]);
  }
  return MakeMeasure({.dimension = dimension, .kind = std::move(node)});
}

Measure FromAxes(Values mean, const PrincipalAxes& axes) {
  return MakeMeasure(
      {.dimension = axes.basis.rows(),
       .kind = GaussianNode{
           .mean = std::move(mean),
           .basis = {axes.basis.data(), axes.basis.data() + axes.basis.size()},
           .scales = {axes.scales.begin(), axes.scales.end()},
           .relative_error = axes.relative_error}});
}

// Factorises, and puts the matrix's name before any complaint about it.
absl::StatusOr<PrincipalAxes> Factorise(
    absl::string_view name,
    absl::StatusOr<PrincipalAxes> (*axes_of)(const MatrixXd&, Work&),
    const MatrixXd& matrix, const Context& context) {
  Work work(context);
  absl::StatusOr<PrincipalAxes> axes = axes_of(matrix, work);
  if (!absl::IsInvalidArgument(axes.status())) return axes;
  return Within(name, axes.status());
}

}  // namespace

absl::StatusOr<Measure> GaussianFromCovariance(Values mean,
                                               const Matrix& covariance,
                                               const Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd matrix,
                             ReadSymmetric("covariance", covariance, mean));
  if (HasOneEntryPerColumn(matrix)) {
    return FromScales(std::move(mean), matrix.diagonal().cwiseSqrt());
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const PrincipalAxes axes,
      Factorise("covariance", AxesOfSymmetric, matrix, context));
  return FromAxes(std::move(mean), axes);
}

absl::StatusOr<Measure> GaussianFromPrecision(Values mean,
                                              const Matrix& precision,
                                              const Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd matrix,
                             ReadSymmetric("precision", precision, mean));
  if (HasOneEntryPerColumn(matrix) && matrix.diagonal().minCoeff() > 0) {
    return FromScales(std::move(mean),
                      matrix.diagonal().cwiseSqrt().cwiseInverse());
  }
  PrincipalAxes axes;
  if (!HasOneEntryPerColumn(matrix)) {
    LOCALMASS_ASSIGN_OR_RETURN(
        axes, Factorise("precision", AxesOfSymmetric, matrix, context));
  }
  if (axes.scales.size() < matrix.rows()) {
    return Refuse("precision", "is singular; it must be positive definite");
  }
  axes.scales = axes.scales.cwiseInverse();
  return FromAxes(std::move(mean), axes);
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
  LOCALMASS_ASSIGN_OR_RETURN(
      const PrincipalAxes axes,
      Factorise("factor", AxesOfFactor, matrix, context));
  return FromAxes(std::move(mean), axes);
}

}  // namespace localmass::core
