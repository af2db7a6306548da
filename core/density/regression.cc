#include "core/density/regression.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/matrix_check.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/log_math.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Leaves room for sums of squares.
constexpr double kLargestDatum = 1e100;

constexpr size_t kLineSize = 64 / sizeof(double);

// A vector that straddles two cache lines takes twice as long to load.
double* LineStart(double* place) {
  return place -
         reinterpret_cast<uintptr_t>(place) / sizeof(double) % kLineSize;
}

absl::Status CheckSize(absl::string_view name, const Values& values) {
  const Eigen::Map<const VectorXd> all(values.data(), std::ssize(values));
  if (all.lpNorm<1>() <= kLargestDatum) return absl::OkStatus();
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i]) <= kLargestDatum) continue;
    return BadValue(ElementName(name, i), values[i],
                    "be a number within the limit of +-1e100");
  }
  return absl::OkStatus();
}

absl::Status Check(const Regression& regression) {
  const auto& [family, design, response, noise_scale] = regression;
  LOCALMASS_RETURN_IF_ERROR(CheckMatrix("design", design));
  LOCALMASS_RETURN_IF_ERROR(CheckSize("design.values", design.values));
  if (std::ssize(response) != design.rows) {
    return FieldError("response", " has ", response.size(),
                      " values; it must have one for each of the design's ",
                      design.rows, " rows");
  }
  LOCALMASS_RETURN_IF_ERROR(CheckSize("response", response));
  if (family == Regression::kGaussian) {
    const double scale = noise_scale.value_or(1);
    if (scale >= 1e-50 && scale <= kLargestDatum) return absl::OkStatus();
    return BadValue("noise_scale", scale,
                    "be positive, within the limits of 1e-50 and 1e100");
  }
  if (noise_scale) {
    return BadValue("noise_scale", *noise_scale,
                    "be left out unless the family is Gaussian");
  }
  const bool binary = family == Regression::kLogistic;
  for (size_t i = 0; i < response.size(); ++i) {
    const double y = response[i];
    if (y >= 0 && y == std::floor(y) && (!binary || y <= 1)) continue;
    return BadValue(ElementName("response", i), y,
                    binary ? "be 0 or 1" : "be a whole number, at least 0");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RegressionLikelihood> RegressionLikelihood::Of(
    Regression regression) {
  LOCALMASS_RETURN_IF_ERROR(Check(regression));
  RegressionLikelihood likelihood;
  likelihood.family_ = regression.family;
  likelihood.dimension_ = regression.design.columns;
  if (likelihood.IsGaussian()) {
    likelihood.ReduceToRoot(regression);
  } else {
    likelihood.StoreRows(std::move(regression));
  }
  return likelihood;
}

// QR, a block of rows at a time. Unlike sums of squares, it keeps the
// residual's digits where the fit is close.
void RegressionLikelihood::ReduceToRoot(const Regression& regression) {
  const Matrix& design = regression.design;
  const double scale = regression.noise_scale.value_or(1);
  const Index side = design.columns + 1;
  const Eigen::Map<const RowMajorMatrix> x(design.values.data(), design.rows,
                                           design.columns);
  const Eigen::Map<const VectorXd> y(regression.response.data(), design.rows);
  RowMajorMatrix root = RowMajorMatrix::Zero(side, side);
  for (Index first = 0; first < design.rows; first += RowBlock::kMostRows) {
    const Index count =
        std::min<Index>(RowBlock::kMostRows, design.rows - first);
    MatrixXd stack(side + count, side);
    stack << root, x.middleRows(first, count) / scale,
        y.segment(first, count) / scale;
    root = TriangularFactor(stack);
  }
  root_.assign(root.data(), root.data() + root.size());
  constant_ =
      -static_cast<double>(design.rows) * (std::log(scale) + kLogSqrt2Pi);
}

// Blocks are transposed where they lie: fresh pages for a copy of a large
// design would cost as much as the fit. Each moves back to the start of a cache
// line, so the first needs memory of its own, as does a last one with padding.
void RegressionLikelihood::StoreRows(Regression regression) {
  const size_t rows = regression.response.size();
  const bool logistic = family_ == Regression::kLogistic;
  storage_ = std::make_shared<std::deque<Values>>();
  const auto allocate = [&](size_t count) {
    return LineStart(&storage_->emplace_back(count + kLineSize)[kLineSize - 1]);
  };
  Values& design = storage_->emplace_back(std::move(regression.design.values));
  // A block's marks for its rows start as far before the zeros as it has rows.
  double* const ones = allocate(RowBlock::kMostRows + kArrayLanes);
  const double* zeros = std::fill_n(ones, RowBlock::kMostRows, 1);
  linear_.resize(dimension_);
  Values given;
  for (size_t first = 0; first < rows; first += RowBlock::kMostRows) {
    const size_t count = std::min(RowBlock::kMostRows, rows - first);
    const size_t stride = PaddedSize(count);
    double* place = &design[first * dimension_];
    given.assign(place, place + count * dimension_);
    double* stored = first == 0 || stride > count
                         ? allocate(stride * dimension_)
                         : LineStart(place);
    const double* y = &regression.response[first];
    for (size_t j = 0; j < dimension_; ++j) {
      for (size_t i = 0; i < count; ++i) {
        const double x = given[i * dimension_ + j];
        // A success at x is a failure at -x.
        stored[j * stride + i] = logistic ? (1 - 2 * y[i]) * x : x;
        if (!logistic) linear_[j] += y[i] * x;
      }
    }
    if (first > 0 && stride == RowBlock::kMostRows)
      blocks_.back().next = stored;
    blocks_.push_back({stored, stride, dimension_, zeros - count});
  }
  rows_ = PaddedSize(rows);
  if (logistic) return;
  for (const double y : regression.response) constant_ -= LogGamma(y + 1);
}

double RegressionLikelihood::SmoothLength() const {
  double longest = 0;
  for (const RowBlock& block : blocks_) {
    const Eigen::Map<const MatrixXd> rows(block.values,
                                          static_cast<Index>(block.rows),
                                          static_cast<Index>(block.columns));
    longest = std::max(longest, rows.rowwise().norm().maxCoeff());
  }
  // How far a row's predictor may move. Its term grows exponentially for a
  // count, and only linearly for an outcome of 0 or 1.
  const double change = family_ == Regression::kPoisson ? 3 : 12;
  return longest > 0 ? change / longest : kInfinity;
}

double RegressionLikelihood::cost() const {
  const auto d = static_cast<double>(dimension_);
  return 1 + (IsGaussian() ? d * d / 60 : rows() * (d + 10) / 500);
}

// All but the sum over rows.
double RegressionLikelihood::ValueAt(const double* point) const {
  if (!IsGaussian()) {
    return std::inner_product(linear_.begin(), linear_.end(), point, constant_);
  }
  double squares = 0;
  for (size_t i = 0; i <= dimension_; ++i) {
    const double* row = root_.data() + i * (dimension_ + 1);
    squares += Square(std::inner_product(row + i, row + dimension_, point + i,
                                         -row[dimension_]));
  }
  return constant_ - squares / 2;
}

void RegressionLikelihood::AddValues(const PointBlock& points,
                                     double* sums) const {
  std::vector<double> weights(points.count * dimension_);
  std::vector<double> values(points.count);
  for (size_t i = 0; i < points.count; ++i) {
    double* point = &weights[i * dimension_];
    for (size_t j = 0; j < dimension_; ++j) point[j] = points.At(j, i);
    values[i] = ValueAt(point);
  }
  const auto sum_rows = family_ == Regression::kLogistic ? SumSoftplus : SumExp;
  for (const RowBlock& block : blocks_) {
    for (size_t i = 0; i < points.count; ++i) {
      values[i] -= sum_rows(block, &weights[i * dimension_]);
    }
  }
  // The likelihood is positive everywhere, and only overflow says otherwise.
  for (size_t i = 0; i < points.count; ++i) {
    sums[i] += values[i] > kLogFloor ? values[i] : kLogFloor;
  }
}

Derivatives RegressionLikelihood::Differentiate(absl::Span<const double> point,
                                                DerivativeOrder order) const {
  const auto d = static_cast<Index>(dimension_);
  Derivatives result(dimension_, order);
  const Eigen::Map<const VectorXd> w(point.data(), d);
  Eigen::Map<VectorXd> gradient(result.gradient.data(), d);
  const Index side = result.HasHessian() ? d : 0;
  Eigen::Map<MatrixXd> hessian(result.hessian.data(), side, side);
  if (IsGaussian()) {
    const MatrixXd root =
        Eigen::Map<const RowMajorMatrix>(root_.data(), d + 1, d + 1);
    const MatrixXd x = root.leftCols(d);
    gradient = x.transpose() * (root.col(d) - x * w);
    if (side > 0) hessian = -MatrixProduct(x.transpose(), x);
    return result;
  }
  const auto add = family_ == Regression::kLogistic ? AddSoftplusDerivatives
                                                    : AddExpDerivatives;
  for (const RowBlock& block : blocks_) {
    add(block, point.data(), gradient.data(),
        side > 0 ? hessian.data() : nullptr);
  }
  gradient = Eigen::Map<const VectorXd>(linear_.data(), d) - gradient;
  hessian = -MatrixXd(hessian.selfadjointView<Eigen::Upper>());
  return result;
}

}  // namespace localmass::core
