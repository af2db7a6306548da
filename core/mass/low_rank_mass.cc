// The transform of independent blocks of low rank, for the contour integral.

#include "core/mass/low_rank_mass.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/mass/gaussian_contour.h"
#include "core/mass/laplace_transform.h"
#include "core/mass/low_rank_table.h"
#include "core/measure/low_rank_limits.h"
#include "core/prepare/gaussian_spectrum.h"
#include "core/prepare/low_rank_view.h"

namespace localmass::core {
namespace {

using Eigen::VectorXd;

// A product of Gaussians, as a ball's center sees it.
class LowRankBlocks {
 public:
  struct Block {
    LowRankTable table;
    double relative_error = 0;
  };

  absl::Status Read(const Measure& gaussian, Broadcast center, Work& work) {
    LOCALMASS_RETURN_IF_ERROR(Add(gaussian, center, work));
    gap = Hypotenuse(gap, {others_.gap, others_.gap_error});
    return others_.scales.empty() ? absl::OkStatus() : AddOthers(work);
  }

  std::vector<Block> blocks;
  Distance gap;
  double rank = 0;
  double trace = 0;
  double squared_offset = 0;
  double least_pole = kInfinity;  // At radius 1.

 private:
  absl::Status Add(const Measure& gaussian, Broadcast center, Work& work) {
    if (const auto* product = As<ProductNode>(gaussian)) {
      for (size_t i = 0; i < product->factors.size(); ++i) {
        const Measure& factor = product->factors[i];
        LOCALMASS_RETURN_IF_ERROR(
            Add(factor, center.Slice(product->starts[i], factor.dimension()),
                work));
      }
      return absl::OkStatus();
    }
    const auto* node = As<LowRankNode>(gaussian);
    if (node == nullptr) {
      AddToSpectrum(gaussian, center, others_);
      return absl::OkStatus();
    }
    const LowRankCovariance& covariance = *node->covariance;
    const LowRankView view = ViewOf(*node, center);
    gap = Hypotenuse(gap, view.gap);
    std::vector<GaussianSpectrum::Repeated> left_out;
    if (const auto count = covariance.null_axes.cols(); count > 0) {
      left_out.push_back(
          {std::sqrt(covariance.null_variance), -static_cast<double>(count)});
    }
    return AddBlock(covariance.regular, view.offsets, left_out,
                    covariance.trace, covariance.relative_error, work);
  }

  // The factors whose axes are known make one block without columns.
  absl::Status AddOthers(Work& work) {
    const Eigen::Index size = std::ssize(others_.scales);
    const SignedLowRank axes{
        .diagonal =
            Eigen::Map<const VectorXd>(others_.scales.data(), size).cwiseAbs2(),
        .factor = Eigen::MatrixXd(size, 0)};
    if (axes.diagonal.minCoeff() < 1e-80 || axes.diagonal.maxCoeff() > 1e80) {
      return absl::UnimplementedError(
          "in a product with a low-rank gaussian, the other Gaussians' scales "
          "must lie between 1e-40 and 1e40");
    }
    double total = axes.diagonal.sum();
    for (const auto& [scale, count] : others_.repeated)
      total += count * Square(scale);
    return AddBlock(axes,
                    Eigen::Map<const VectorXd>(others_.offsets.data(), size),
                    others_.repeated, total, others_.relative_error, work);
  }

  absl::Status AddBlock(const SignedLowRank& whitened, const VectorXd& offsets,
                        absl::Span<const GaussianSpectrum::Repeated> repeated,
                        double own_trace, double relative_error, Work& work) {
    if (!(offsets.cwiseAbs2().cwiseQuotient(whitened.diagonal).sum() < 1e100))
      return TooFarFromGaussian();
    LOCALMASS_ASSIGN_OR_RETURN(
        LowRankTable table,
        LowRankTable::Of(whitened, offsets, repeated, own_trace, work));
    rank += static_cast<double>(offsets.size());
    for (const auto& axes : repeated) rank += axes.count;
    trace += own_trace;
    squared_offset += offsets.squaredNorm();
    least_pole = std::min(least_pole, table.least_pole());
    blocks.push_back({std::move(table), relative_error});
    return absl::OkStatus();
  }

  GaussianSpectrum others_;
};

class LowRankTransform final : public LaplaceTransform {
 public:
  LowRankTransform(const LowRankBlocks& gaussian, double radius, Work& work)
      : gaussian_(gaussian),
        radius_(radius),
        least_pole_(gaussian.least_pole * radius * radius),
        work_(work) {}

  AxisSums Scale() override {
    AxisSums sums{.mean = (gaussian_.trace + gaussian_.squared_offset) /
                          radius_ / radius_,
                  .variance = kInfinity,
                  .least_pole = least_pole_};
    if (sums.mean < 1) sums.variance = DerivativesAt(0).second;
    // The pull serves only to bound the saddle, which this does by search.
    const double first = 1 + gaussian_.rank / 2;
    double bound = first;
    double growth = 1;
    while (bound < 1e100 && status_.ok() &&
           DerivativesAt(bound).first + 1 / bound > 1 + 1e-9) {
      growth *= 2;
      bound *= growth;
    }
    sums.pull = bound * (bound - first);
    return sums;
  }

  // A tiny imaginary step gives the first derivative without cancellation. The
  // second need only be rough.
  TransformSlopes DerivativesAt(double s) override {
    const double step = 1e-4 * (s + least_pole_);
    const std::complex<double> point = JustAbove(s);
    const std::vector<TransformFall> falls = FallsAt({point, point + step});
    const double first = falls[0].rest.imag() / point.imag();
    const double next = falls[1].rest.imag() / point.imag();
    return {.first = first, .second = std::max(0.0, (first - next) / step)};
  }

  double TiltTo(double s) override {
    saddle_ = s;
    fall_ = FallsAt({JustAbove(s)})[0].rest.real();
    return fall_;
  }

  void Evaluate(const NodeShape& shape, double width,
                NodeValues& values) override {
    std::vector<std::complex<double>> points(shape.count);
    for (size_t i = 0; i < shape.count; ++i) {
      points[i] = {saddle_ + width * shape.real[i],
                   std::max(width * shape.imag[i], 1e-20 * width)};
    }
    const std::vector<TransformFall> falls = FallsAt(points);
    for (size_t i = 0; i < shape.count; ++i) {
      values.factor_real[i] = 1;
      values.factor_imag[i] = 0;
      values.exponent_real[i] = fall_ - falls[i].rest.real();
      values.exponent_imag[i] =
          -falls[i].rest.imag() -
          std::numbers::pi / 2 * std::fmod(falls[i].quarter_turns, 4);
    }
  }

  double ErrorOfLogMass(double rank, double /*fall*/) override {
    // Left of 0, the tilt magnifies the widest axis.
    const double gain = saddle_ < 0 ? least_pole_ / (least_pole_ + saddle_) : 1;
    double error = 0;
    for (const auto& [table, relative_error] : gaussian_.blocks) {
      const auto [rounding, offset_fall] =
          table.SensitivityAt(radius_, JustAbove(saddle_));
      const double axes = table.columns() > 0
                              ? static_cast<double>(table.columns())
                              : 2 * (1 + std::sqrt(rank));
      error += rounding + relative_error * gain * (axes + 2 * offset_fall);
    }
    return std::isnan(error) ? kInfinity : error;
  }

 private:
  std::complex<double> JustAbove(double s) const {
    return {s, 1e-20 * (s + least_pole_)};
  }

  std::vector<TransformFall> FallsAt(
      absl::Span<const std::complex<double>> points) {
    std::vector<TransformFall> falls(points.size());
    for (const LowRankBlocks::Block& block : gaussian_.blocks) {
      status_.Update(work_.Spend(static_cast<double>(points.size()) *
                                 block.table.CostOfPoint()));
      if (!status_.ok()) break;
      block.table.AddFalls(radius_, points, absl::MakeSpan(falls));
    }
    return falls;
  }

  const LowRankBlocks& gaussian_;
  const double radius_;
  const double least_pole_;
  Work& work_;
  double saddle_ = 0;
  double fall_ = 0;
};

absl::StatusOr<LogMass> MassOfBlocks(const LowRankBlocks& gaussian,
                                     double radius, bool fine, Work& work) {
  const std::optional<RadiusInSupport> inside =
      RadiusWithinSupport(radius, gaussian.gap, work);
  if (!inside) return LogMass{};
  // By concentration, less than e^-800 lies further out.
  if (inside->value >
      std::sqrt(gaussian.squared_offset) + 41 * std::sqrt(gaussian.trace))
    return LogMass{.value = 0};
  LowRankTransform transform(gaussian, inside->value, work);
  LOCALMASS_ASSIGN_OR_RETURN(
      const LogMass mass, InvertTransform(transform, gaussian.rank,
                                          inside->relative_error, fine, work));
  if (std::isfinite(mass.value) && mass.error < kInfinity) return mass;
  return absl::UnimplementedError(absl::StrCat(
      "rounding hides the mass of a low-rank gaussian at the radius ", radius,
      ", as its diagonal is too small beside its factor; make the tiny entries "
      "0, or ask for larger balls"));
}

bool HasOnlyGaussianFactors(const Measure& measure) {
  if (const auto* product = As<ProductNode>(measure))
    return std::ranges::all_of(product->factors, HasOnlyGaussianFactors);
  return As<LowRankNode>(measure) || IsGaussian(measure);
}

}  // namespace

bool IsLowRankGaussian(const Measure& measure) {
  return HasOnlyGaussianFactors(measure) && !IsGaussian(measure);
}

bool IsQuickerInDenseForm(const Measure& gaussian) {
  const auto* node = As<LowRankNode>(gaussian);
  return node && gaussian.dimension() <= kMostDenseDimensions &&
         node->covariance->regular.factor.cols() >
             std::max<int64_t>(48, gaussian.dimension() / 8);
}

absl::StatusOr<LogMasses> LowRankMasses(const Measure& gaussian,
                                        Broadcast center,
                                        absl::Span<const double> radii,
                                        bool fine, Work& work) {
  LowRankBlocks blocks;
  LOCALMASS_RETURN_IF_ERROR(blocks.Read(gaussian, center, work));
  double cost =
      0;  // Of the least that a radius takes; the rest is spent later.
  for (const LowRankBlocks::Block& block : blocks.blocks)
    cost += 4 * block.table.CostOfPoint();
  LogMasses masses(radii.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(radii), cost, [&](int64_t i) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(masses[i],
                                   MassOfBlocks(blocks, radii[i], fine, work));
        return absl::OkStatus();
      }));
  return masses;
}

}  // namespace localmass::core
