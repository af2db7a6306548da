#include "core/mass/distance_transform.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

constexpr double kCostOfPass = 0.03;  // For one axis.

// How far below its bound radius / scale lies, in logarithms. So deep inside
// an axis, mass is proportional to that ratio.
double LogShortfall(double radius, double scale) {
  if (radius >= kLeastRadiusInScales * scale) return 0;
  return std::log(kLeastRadiusInScales) - std::log(radius) + std::log(scale);
}

// Moves the factors into the exponents, where a long product cannot underflow.
void AddLogarithms(const NodeValues& more, size_t nodes, NodeValues& values) {
  for (size_t i = 0; i < nodes; ++i) {
    const double real = more.factor_real[i];
    const double imag = more.factor_imag[i];
    values.exponent_real[i] +=
        more.exponent_real[i] + std::log(std::hypot(real, imag));
    values.exponent_imag[i] += more.exponent_imag[i] + std::atan2(imag, real);
  }
}

}  // namespace

DistanceTransform::DistanceTransform(const GaussianSpectrum& spectrum,
                                     size_t axes, double radius, Work& work)
    : spectrum_(spectrum),
      axes_(axes),
      padded_(spectrum.scales.size()),
      radius_(radius),
      work_(work) {
  if (2 * padded_ > few_.size()) {
    many_ = std::make_unique_for_overwrite<double[]>(2 * padded_);
  }
  poles_ = many_ ? many_.get() : few_.data();
  energies_ = poles_ + padded_;
}

template <typename Result, typename Kernel, typename Join>
void DistanceTransform::OverChunks(size_t axes, double cost_of_axis,
                                   Result& result, Kernel kernel, Join join) {
  if (axes <= kChunk) {
    kernel(0, axes, result);
    return;
  }
  std::vector<Result> results((axes + kChunk - 1) / kChunk);
  if (status_.ok()) {
    status_ = work_.ForEach(static_cast<int64_t>(results.size()),
                            cost_of_axis * kChunk, [&](int64_t chunk) {
                              const size_t first = chunk * kChunk;
                              kernel(first, std::min(kChunk, axes - first),
                                     results[chunk]);
                              return absl::OkStatus();
                            });
  }
  result = results[0];
  for (size_t i = 1; i < results.size(); ++i) join(results[i]);
}

AxisSums DistanceTransform::Scale() {
  AxisSums sums;
  const auto join = [&](const AxisSums& more) {
    sums.mean += more.mean;
    sums.variance += more.variance;
    sums.pull += more.pull;
    sums.least_pole = std::min(sums.least_pole, more.least_pole);
    sums.most_energy = std::max(sums.most_energy, more.most_energy);
  };
  OverChunks(
      padded_, 2 * kCostOfPass, sums,
      [&](size_t first, size_t count, AxisSums& out) {
        out = ScaleAxes(&spectrum_.scales[first], &spectrum_.offsets[first],
                        count, radius_, poles_ + first, energies_ + first);
      },
      join);
  if (sums.least_pole <= Square(kLeastRadiusInScales)) {
    long double excess = 0;
    for (size_t i = 0; i < axes_; ++i) {
      excess += LogShortfall(radius_, spectrum_.scales[i]);
    }
    log_excess_ = static_cast<double>(excess);
  }
  for (const auto& [scale, count] : spectrum_.repeated) {
    const double pole = Square(std::clamp(radius_ / scale, kLeastRadiusInScales,
                                          kMostRadiusInScales)) /
                        2;
    repeated_.push_back({pole, count});
    log_excess_ += count * LogShortfall(radius_, scale);
    join({.mean = count / 2 / pole,
          .variance = count / 2 / pole / pole,
          .least_pole = pole});
  }
  return sums;
}

TransformSlopes DistanceTransform::DerivativesAt(double s) {
  TransformSlopes sums;
  const auto join = [&](const TransformSlopes& more) {
    sums.first += more.first;
    sums.second += more.second;
  };
  OverChunks(
      padded_, kCostOfPass, sums,
      [&](size_t first, size_t count, TransformSlopes& out) {
        out = SumDerivatives(poles_ + first, energies_ + first, count, s);
      },
      join);
  for (const auto& [pole, count] : repeated_) {
    join({.first = count / 2 / (s + pole),
          .second = count / 2 / Square(s + pole)});
  }
  return sums;
}

double DistanceTransform::TiltTo(double s) {
  double sum = 0;
  OverChunks(
      padded_, 3 * kCostOfPass, sum,
      [&](size_t first, size_t count, double& out) {
        out = TiltAxes(s, count, poles_ + first, energies_ + first);
      },
      [&](double more) { sum += more; });
  for (auto& [pole, count] : repeated_) {
    sum += count / 2 * std::log1p(s / pole);
    pole = 1 / (s + pole);
  }
  return sum + log_excess_;
}

void DistanceTransform::Evaluate(const NodeShape& shape, double width,
                                 NodeValues& values) {
  OverChunks(
      axes_, kCostOfPass * static_cast<double>(shape.count) / 2, values,
      [&](size_t first, size_t count, NodeValues& out) {
        MultiplyAxes(poles_ + first, energies_ + first, count, shape, width,
                     out);
      },
      [&](const NodeValues& more) {
        AddLogarithms(more, shape.count, values);
      });
  for (const auto& [rate, count] : repeated_) {
    for (size_t i = 0; i < shape.count; ++i) {
      const double real = width * rate * shape.real[i];
      const double imag = width * rate * shape.imag[i];
      values.exponent_real[i] -=
          count / 4 * std::log1p(real * (2 + real) + imag * imag);
      values.exponent_imag[i] -= count / 2 * std::atan2(imag, 1 + real);
    }
  }
}

}  // namespace localmass::core
