#include "core/index/curve_fit.h"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

using Column = std::vector<double>;

double Dot(const Column& a, const Column& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Takes the best multiple of `basis` out of `column`, and returns it.
double ProjectOut(const Column& basis, Column& column) {
  const double multiple = Dot(basis, column) / Dot(basis, basis);
  for (size_t i = 0; i < column.size(); ++i) column[i] -= multiple * basis[i];
  return multiple;
}

// Fits the straight line once, and each further term to what that leaves.
class LineFit {
 public:
  explicit LineFit(absl::Span<const CurvePoint> points)
      : points_(points), ones_(points.size(), 1) {
    for (const CurvePoint& point : points) {
      depths_.push_back(point.depth - points[0].depth);
      rest_.push_back(point.fall - points[0].fall);
    }
    ProjectOut(ones_, depths_);
    slope_ = Straighten(rest_);
  }

  CurveFit Alone() const {
    const double residual = Residual(rest_, 2);
    return {.exponent = slope_,
            .exponent_error = residual / std::sqrt(Dot(depths_, depths_)),
            .residual = residual};
  }

  // `term` takes the depth beyond the first point.
  template <typename Term>
  CurveFit With(Term term) const {
    Column column;
    column.reserve(points_.size());
    for (const CurvePoint& point : points_) {
      column.push_back(term(point.depth - points_[0].depth));
    }
    const double own_slope = Straighten(column);
    if (!(Dot(column, column) > 0)) return Alone();
    Column rest = rest_;
    const double multiple = ProjectOut(column, rest);
    const double residual = Residual(rest, 4);
    const double multiple_error = residual / std::sqrt(Dot(column, column));
    return {.exponent = slope_ - multiple * own_slope,
            .log_exponent = -multiple,
            .exponent_error =
                std::hypot(residual / std::sqrt(Dot(depths_, depths_)),
                           multiple_error * own_slope),
            .log_exponent_error = multiple_error,
            .residual = residual};
  }

 private:
  double Straighten(Column& column) const {
    ProjectOut(ones_, column);
    return ProjectOut(depths_, column);
  }

  static double Residual(const Column& rest, size_t parameters) {
    return std::sqrt(Dot(rest, rest) /
                     static_cast<double>(rest.size() - parameters));
  }

  absl::Span<const CurvePoint> points_;
  Column ones_;
  Column depths_;
  Column rest_;
  double slope_ = 0;
};

// The best fit over one parameter, which is searched on a logarithmic scale.
// Its errors take in the other values of the parameter that fit as well.
template <typename Fit>
CurveFit BestFit(Fit fit_at, double low, double high, size_t points) {
  constexpr int kGrid = 24;
  const double step = std::log(high / low) / kGrid;
  const auto fit = [&](double i) { return fit_at(low * std::exp(i * step)); };
  std::vector<CurveFit> grid;
  for (int i = 0; i <= kGrid; ++i) grid.push_back(fit(i));
  const auto nearest = static_cast<double>(
      std::ranges::min_element(grid, {}, &CurveFit::residual) - grid.begin());
  std::uintmax_t iterations = 60;
  const double place = boost::math::tools::brent_find_minima(
                           [&](double i) { return Square(fit(i).residual); },
                           std::max(nearest - 1, 0.0),
                           std::min<double>(nearest + 1, kGrid), 26, iterations)
                           .first;
  CurveFit best = fit(place);
  for (const double offset : {0.5, 0.1, 0.02, 0.004}) {
    grid.push_back(fit(std::max(place - offset, 0.0)));
    grid.push_back(fit(std::min<double>(place + offset, kGrid)));
  }
  const double as_good =
      best.residual * std::sqrt(1 + 6 / static_cast<double>(points - 4));
  for (const CurveFit& other : grid) {
    if (other.residual > as_good) continue;
    best.exponent_error = std::max(
        best.exponent_error, std::abs(other.exponent - best.exponent) / 2);
    best.log_exponent_error =
        std::max(best.log_exponent_error,
                 std::abs(other.log_exponent - best.log_exponent) / 2);
  }
  return best;
}

}  // namespace

CurveFit FitCurve(absl::Span<const CurvePoint> points, CurveModel model) {
  const LineFit line(points);
  if (model == CurveModel::kPower) return line.Alone();
  if (model == CurveModel::kLogFactor) {
    // The factor's own unit is taken to lie within e^25 of the curve's.
    const double first = std::max(points[0].depth, 0.0);
    return BestFit(
        [&](double start) {
          return line.With(
              [&](double depth) { return std::log1p(depth / start); });
        },
        std::max(first - 25, 0.5), first + 25, points.size());
  }
  CurveFit fit = BestFit(
      [&](double rate) {
        return line.With([&](double depth) { return std::exp(-rate * depth); });
      },
      0.1, 8, points.size());
  fit.log_exponent = fit.log_exponent_error = 0;
  return fit;
}

}  // namespace localmass::core
