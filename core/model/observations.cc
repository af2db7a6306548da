#include "core/model/observations.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/model/names.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// As far as the likelihood's own kernels follow an exponential.
constexpr double kLargestPredictor = 690;

absl::Status Differs(absl::string_view field, absl::string_view what = "") {
  return FieldError(
      absl::StrCat("held_out", field), what,
      " differs from the model's; held-out rows must have the same likelihood");
}

// A row's first derivative in its predictor, and minus its second.
std::pair<double, double> SlopeAndCurvature(const Regression& regression,
                                            double y, double predictor) {
  if (regression.family == Regression::kGaussian) {
    const double precision = 1 / Square(regression.noise_scale.value_or(1));
    return {(y - predictor) * precision, precision};
  }
  if (regression.family == Regression::kPoisson) {
    const double rate = std::exp(std::min(predictor, kLargestPredictor));
    return {y - rate, rate};
  }
  const double success = std::exp(-Softplus(-predictor));
  const double failure = std::exp(-Softplus(predictor));
  return {y == 1 ? failure : -success, success * failure};
}

}  // namespace

bool HasData(const Factor& factor) {
  const auto* formula = std::get_if<Formula>(&factor);
  return formula ? !formula->columns.empty()
                 : std::holds_alternative<Regression>(factor);
}

absl::Status CheckSameLikelihood(const Factor& training,
                                 const Factor& held_out) {
  if (training.index() != held_out.index()) return Differs("", ": its kind");
  if (const auto* own = std::get_if<Formula>(&held_out)) {
    const auto& other = std::get<Formula>(training);
    if (own->log_likelihood != other.log_likelihood) {
      return Differs(".formula.log_likelihood");
    }
    if (own->parameters != other.parameters) {
      return Differs(".formula.parameters");
    }
    return HasData(held_out) ? absl::OkStatus() : Differs(".formula.columns");
  }
  const auto& own = std::get<Regression>(held_out);
  const auto& other = std::get<Regression>(training);
  if (own.family != other.family) return Differs(".regression.family");
  if (own.design.columns != other.design.columns) {
    return Differs(".regression.design.columns");
  }
  return own.noise_scale.value_or(1) == other.noise_scale.value_or(1)
             ? absl::OkStatus()
             : Differs(".regression.noise_scale");
}

absl::StatusOr<Observations> Observations::Of(Factor factor, std::string name,
                                              Work& work) {
  Observations made;
  made.name_ = std::move(name);
  size_t dimension = 0;
  if (const auto* regression = std::get_if<Regression>(&factor)) {
    made.regression_ = *regression;
    made.rows_ = regression->response.size();
    dimension = regression->design.columns;
  } else {
    made.rows_ = std::get<Formula>(factor).data.rows;
    dimension = std::get<Formula>(factor).parameters.size();
  }
  Likelihood likelihood{.dimension = dimension};
  LOCALMASS_RETURN_IF_ERROR(
      likelihood.AddFactor(std::move(factor), made.name_, work));
  made.likelihood_ = std::make_shared<const Likelihood>(std::move(likelihood));
  return made;
}

std::string Observations::DescribePoint(const Values& point) const {
  return regression_ ? Names::Point(point) : formula().DescribePoint(point);
}

double Observations::CostOfRow() const {
  return 0.06 + (regression_ ? static_cast<double>(likelihood_->dimension) / 400
                             : formula().cost() / formula().rows());
}

double Observations::LossAt(absl::Span<const double> point) const {
  const Values zeros(point.size());
  const PointBlock block{point, zeros.data(), 1};
  double sum = 0;
  if (regression_) {
    likelihood_->regressions[0].AddValues(block, &sum);
  } else {
    formula().AddValues(block, &sum);
  }
  return -sum / static_cast<double>(rows_);
}

Derivatives Observations::Differentiate(absl::Span<const double> point) const {
  return regression_ ? likelihood_->regressions[0].Differentiate(point)
                     : formula().Differentiate(point);
}

absl::Status Observations::DifferentiateRows(
    absl::Span<const double> point,
    absl::FunctionRef<void(const Derivatives&)> take, Work& work) const {
  const size_t d = point.size();
  const double cost = 5 + static_cast<double>(d * d) / 20;
  absl::Status spent;
  const auto spend_and_take = [&](const Derivatives& row) {
    if (spent.ok()) spent = work.Spend(cost);
    if (spent.ok()) take(row);
  };
  if (!regression_) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(likelihood_->CostOfDerivatives()));
    formula().DifferentiateRows(point, spend_and_take);
    return spent;
  }
  Derivatives own(d);
  for (size_t row = 0; row < rows_ && spent.ok(); ++row) {
    const double* x = &regression_->design.values[row * d];
    const auto [slope, curvature] =
        SlopeAndCurvature(*regression_, regression_->response[row],
                          std::inner_product(x, x + d, point.begin(), 0.0));
    for (size_t i = 0; i < d; ++i) {
      own.gradient[i] = slope * x[i];
      const double scaled = -curvature * x[i];
      for (size_t j = 0; j < d; ++j) own.Second(i, j) = scaled * x[j];
    }
    spend_and_take(own);
  }
  return spent;
}

void Observations::RowLogs(const PointBlock& points, size_t first_row,
                           size_t rows, double* logs) const {
  if (!regression_) return formula().RowValues(points, first_row, rows, logs);
  for (size_t i = 0; i < rows; ++i) {
    RegressionLogs(points, first_row + i, logs + i * points.count);
  }
}

void Observations::RegressionLogs(const PointBlock& points, size_t row,
                                  double* logs) const {
  const size_t count = points.count;
  const double y = regression_->response[row];
  // The points stand for a block of rows, and the row for the weights.
  Predict({points.offsets, count, points.dimension(), nullptr},
          &regression_->design.values[row * points.dimension()], logs);
  const auto map = [&](auto function) {
    std::transform(logs, logs + count, logs, function);
  };
  if (regression_->family == Regression::kGaussian) {
    const double scale = regression_->noise_scale.value_or(1);
    const double constant = std::log(scale) + kLogSqrt2Pi;
    map([=](double t) { return -Square((t - y) / scale) / 2 - constant; });
  } else if (regression_->family == Regression::kLogistic) {
    if (y == 1) map(std::negate());
    MapArray(ArrayFunction::kSoftplus, logs, logs, count, logs);
    map(std::negate());
  } else {
    Values rates(count);
    MapArray(ArrayFunction::kExp, logs, logs, count, rates.data());
    const double constant = LogGamma(y + 1);
    for (size_t i = 0; i < count; ++i) {
      logs[i] = y * logs[i] - rates[i] - constant;
    }
  }
}

}  // namespace localmass::core
