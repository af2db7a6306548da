// The factories of Gaussians that are given by a diagonal and a factor.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/low_rank_covariance.h"
#include "core/measure/matrix_check.h"
#include "core/measure/single_precision.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/log_math.h"
#include "core/numerics/principal_axes.h"
#include "localmass/core/low_rank.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// These keep the products of a diagonal's ratios in range.
constexpr double kLeastLowRankEntry = 1e-80;
constexpr double kMostLowRankEntry = 1e80;

MatrixXd ColumnsOf(const Matrix& matrix) {
  return Eigen::Map<const RowMajorMatrix>(matrix.values.data(), matrix.rows,
                                          matrix.columns);
}

absl::Status CheckLowRank(const LowRank& given) {
  LOCALMASS_RETURN_IF_ERROR(CheckMatrix("factor", given.factor));
  if (given.diagonal.size() != 1 &&
      std::ssize(given.diagonal) != given.factor.rows) {
    return FieldError("diagonal", " has ", given.diagonal.size(),
                      " values; it must have one, or one for each of the "
                      "factor's ",
                      given.factor.rows, " rows");
  }
  for (size_t i = 0; i < given.diagonal.size(); ++i) {
    const double value = given.diagonal[i];
    if (value == 0 ||
        (value >= kLeastLowRankEntry && value <= kMostLowRankEntry))
      continue;
    return BadValue(
        ElementName("diagonal", i), value,
        value < 0 ? "not be negative" : "be 0, or lie between 1e-80 and 1e80");
  }
  if (!given.middle) return absl::OkStatus();
  LOCALMASS_RETURN_IF_ERROR(CheckMatrix("middle", *given.middle));
  const int64_t side = given.factor.columns;
  if (given.middle->rows == side && given.middle->columns == side)
    return absl::OkStatus();
  return FieldError("middle", " is ", given.middle->rows, " x ",
                    given.middle->columns, "; it must be ", side, " x ", side,
                    ", as the factor has ", side, " columns");
}

// `squares` has the size of each row's term of low rank.
absl::Status CheckRowSizes(const VectorXd& diagonal, const MatrixXd& factor,
                           const VectorXd& squares) {
  for (Index i = 0; i < squares.size(); ++i) {
    const double size = diagonal[i] + squares[i];
    const double largest = factor.row(i).cwiseAbs().maxCoeff();
    // A size of 0 is exact, unless the row's squares underflow.
    const bool is_fixed = size == 0 && (largest == 0 || largest > 1e-150);
    if (is_fixed ||
        (size >= kLeastLowRankEntry && size <= 2 * kMostLowRankEntry))
      continue;
    return FieldError("factor", ": row ", i, " adds about ", squares[i],
                      " to the diagonal; the sum must lie between 1e-80 and "
                      "1e80, the limits");
  }
  return absl::OkStatus();
}

// F M F' as axes and eigenvalues, which rise.
struct LowRankSpectrum {
  MatrixXd axes;
  VectorXd values;
  double rounding = 0;   // Of the values.
  double asymmetry = 0;  // What M's does to them.
};

LowRankSpectrum SpectrumOfProduct(const MatrixXd& factor,
                                  const MatrixXd& middle) {
  const ThinQr qr = ThinQrOf(factor);
  const auto between = [](const MatrixXd& r, const MatrixXd& m) {
    return MatrixProduct(MatrixProduct(r, m), r.transpose());
  };
  const Eigensystem system =
      EigensystemOf(between(qr.r, (middle + middle.transpose()) / 2));
  return {.axes = MatrixProduct(qr.q, system.vectors),
          .values = system.values,
          .rounding = RoundoffOfRows(factor.rows()) / 2 *
                      between(qr.r.cwiseAbs(), middle.cwiseAbs()).norm(),
          .asymmetry = between(qr.r, (middle - middle.transpose()) / 2).norm()};
}

// The columns of diag(units) * axes * diag(values) * axes' * diag(units), but
// for values within `noise` of 0.
void SetColumns(const VectorXd& units, const MatrixXd& axes,
                const VectorXd& values, double noise, SignedLowRank& matrix) {
  std::vector<Index> order;
  for (const double sign : {1, -1}) {
    matrix.positive = std::ssize(order);
    for (Index j = 0; j < values.size(); ++j) {
      if (sign * values[j] > noise) order.push_back(j);
    }
  }
  matrix.factor.resize(axes.rows(), std::ssize(order));
  for (Index j = 0; j < matrix.factor.cols(); ++j) {
    matrix.factor.col(j) = std::sqrt(std::abs(values[order[j]])) *
                           units.cwiseProduct(axes.col(order[j]));
  }
}

// Checks a LowRank, and splits its middle by sign. Refusals name its fields.
class LowRankReader {
 public:
  absl::Status Read(const LowRank& given, Work& work) {
    LOCALMASS_RETURN_IF_ERROR(CheckLowRank(given));
    const Index rows = given.factor.rows;
    const Index columns = given.factor.columns;
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(8 * CostOfProduct(rows + 4 * columns, columns, columns)));
    matrix = {.diagonal = VectorXd(rows),
              .factor = ColumnsOf(given.factor),
              .positive = columns};
    for (Index i = 0; i < rows; ++i)
      matrix.diagonal[i] = Broadcast(given.diagonal)[i];
    if (given.middle) {
      const MatrixXd middle = ColumnsOf(*given.middle);
      if (!middle.isDiagonal(0) || middle.diagonal().minCoeff() < 0)
        return Split(middle);
      matrix.factor *= middle.diagonal().cwiseSqrt().asDiagonal();
    }
    return CheckRowSizes(matrix.diagonal, matrix.factor,
                         matrix.factor.rowwise().squaredNorm());
  }

  SignedLowRank matrix;
  bool asymmetric = false;  // Beyond the rounding of doubles.

 private:
  absl::Status Split(const MatrixXd& middle) {
    const MatrixXd& factor = matrix.factor;
    // Each row's unit is its own size, so that none drowns the others.
    const VectorXd terms = MatrixProduct(factor.cwiseAbs(), middle.cwiseAbs())
                               .cwiseProduct(factor.cwiseAbs())
                               .rowwise()
                               .sum();
    LOCALMASS_RETURN_IF_ERROR(CheckRowSizes(matrix.diagonal, factor, terms));
    const VectorXd sums =
        MatrixProduct(factor, middle).cwiseProduct(factor).rowwise().sum();
    const VectorXd units =
        (matrix.diagonal + sums.cwiseAbs().cwiseMax(kSingleRounding * terms))
            .cwiseSqrt();
    const VectorXd inverse =
        (units.array() > 0).select(units.cwiseInverse(), 0);
    const MatrixXd unitless = inverse.asDiagonal() * factor;
    const LowRankSpectrum spectrum = SpectrumOfProduct(unitless, middle);
    if (!spectrum.values.allFinite() || !std::isfinite(spectrum.rounding)) {
      return FieldError("middle",
                        " and the factor have entries whose products overflow");
    }
    // What floats would have left in place of the rounding of doubles.
    const double single =
        spectrum.rounding * 2 * kSingleRounding / RoundoffOfRows(factor.rows());
    if (spectrum.asymmetry > 8 * single) return Asymmetric(unitless, middle);
    asymmetric = spectrum.asymmetry > 1e-5 * single;

    // An error in the span of the axes is small beside the diagonal, or beside
    // the least of the values.
    double weight = 0;
    for (Index i = 0; i < units.size(); ++i) {
      if (units[i] > 0)
        weight = std::max(weight, Square(units[i]) / matrix.diagonal[i]);
    }
    const double noise = 4 * spectrum.rounding;
    const Eigen::ArrayXd sizes = spectrum.values.array().abs();
    const double least = (sizes > noise).select(sizes, kInfinity).minCoeff();
    const bool dropped = sizes.minCoeff() <= noise && weight * noise < 1;
    matrix.rounding = (spectrum.rounding + spectrum.asymmetry) *
                      (dropped ? 4 * weight : std::min(weight, 1 / least));
    SetColumns(units, spectrum.axes, spectrum.values, noise, matrix);
    return absl::OkStatus();
  }

  static absl::Status Asymmetric(const MatrixXd& factor,
                                 const MatrixXd& middle) {
    const VectorXd lengths = factor.colwise().norm();
    Index i = 0;
    Index j = 0;
    (lengths.asDiagonal() * (middle - middle.transpose()) *
     lengths.asDiagonal())
        .maxCoeff(&i, &j);
    return FieldError("middle", " has ", ExactText(middle(i, j)), " in row ", i,
                      ", column ", j, " but ", ExactText(middle(j, i)),
                      " in row ", j, ", column ", i, "; it must be symmetric");
  }
};

absl::Status IndefinitePrecision() {
  return FieldError("low_rank_precision",
                    " has an eigenvalue that is negative, or within rounding "
                    "error of 0; it must be positive definite");
}

// With the diagonal D scaled to 1, each eigenvalue v of the rest becomes
// -v / (1 + v).
absl::StatusOr<SignedLowRank> InverseOf(SignedLowRank precision, Work& work) {
  if (precision.factor.cols() > 0) RaiseTinyDiagonal(precision);
  if (precision.diagonal.minCoeff() == 0) return IndefinitePrecision();
  SignedLowRank covariance{.diagonal = precision.diagonal.cwiseInverse(),
                           .factor = MatrixXd(precision.diagonal.size(), 0)};
  const Index columns = precision.factor.cols();
  if (columns == 0) return covariance;
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(8 * CostOfProduct(precision.factor.rows() + 4 * columns,
                                   columns, columns)));
  const VectorXd units = covariance.diagonal.cwiseSqrt();
  VectorXd signs = VectorXd::Ones(columns);
  signs.tail(precision.negative()).setConstant(-1);
  const LowRankSpectrum spectrum = SpectrumOfProduct(
      units.asDiagonal() * precision.factor, signs.asDiagonal());
  const VectorXd whole = spectrum.values.array() + 1;
  const double least = std::min(whole[0], 1.0);
  covariance.relative_error = (spectrum.rounding + precision.rounding) / least;
  if (!(least > 0 && covariance.relative_error < 0.05))
    return IndefinitePrecision();
  covariance.rounding = RoundoffOfRows(0);
  SetColumns(units, spectrum.axes, -spectrum.values.cwiseQuotient(whole), 0,
             covariance);
  return covariance;
}

absl::StatusOr<Measure> FromLowRank(Values mean, const LowRank& given,
                                    bool is_precision, const Context& context) {
  const absl::string_view name =
      is_precision ? "low_rank_precision" : "low_rank_covariance";
  Work work(context);
  LowRankReader reader;
  if (const absl::Status status = reader.Read(given, work); !status.ok())
    return absl::IsInvalidArgument(status) ? Within(name, status) : status;
  LOCALMASS_RETURN_IF_ERROR(CheckPoint("mean", mean, given.factor.rows));
  SignedLowRank covariance = std::move(reader.matrix);
  if (is_precision) {
    LOCALMASS_ASSIGN_OR_RETURN(covariance,
                               InverseOf(std::move(covariance), work));
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      Measure gaussian,
      LowRankGaussian(name, std::move(mean), std::move(covariance), work));
  const auto* node = As<LowRankNode>(gaussian);
  const auto* simple = As<GaussianNode>(gaussian);
  const bool singular =
      (node && node->covariance->rank() < gaussian.dimension()) ||
      (simple && simple->rank() < gaussian.dimension());
  if (is_precision && singular) return IndefinitePrecision();
  if (!reader.asymmetric) return gaussian;
  return WithWarningsOfInput(gaussian, {AsymmetryWarning(name)});
}

}  // namespace

absl::StatusOr<Measure> GaussianFromLowRankCovariance(Values mean,
                                                      const LowRank& covariance,
                                                      const Context& context) {
  return FromLowRank(std::move(mean), covariance, false, context);
}

absl::StatusOr<Measure> GaussianFromLowRankPrecision(Values mean,
                                                     const LowRank& precision,
                                                     const Context& context) {
  return FromLowRank(std::move(mean), precision, true, context);
}

}  // namespace localmass::core
