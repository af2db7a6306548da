#include "core/divergence/gaussian_path.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/divergence/gaussian_moments.h"
#include "core/exec/status_macros.h"
#include "core/mass/gaussian_contour.h"
#include "core/numerics/principal_axes.h"
#include "core/prepare/gaussian_form.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Keeps the products of variances and squared shifts in range.
constexpr double kLargestContrast = 1e60;

absl::Status TooUnlike() {
  return absl::InvalidArgumentError(
      "approximation differs from the target by more than a factor of 1e30 in "
      "scale, or 1e30 standard deviations in mean, which is the limit");
}

// Whether two Gaussians of one rank, both with a basis, have the same support.
// `overlap` is p.basis' q.basis.
absl::StatusOr<bool> ShareSupport(const GaussianForm& p, const GaussianForm& q,
                                  const MatrixXd& overlap, Work& work) {
  if (p.basis.rows() == p.basis.cols()) return true;
  const double tolerance =
      kSupportTolerance + p.relative_error + q.relative_error;
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd projected,
                             Multiply(p.basis, overlap, work));
  if ((q.basis - projected).cwiseAbs().maxCoeff() > tolerance) return false;
  const VectorXd shift = q.mean - p.mean;
  const VectorXd along = p.basis.transpose() * shift;
  return (shift - p.basis * along).stableNorm() <=
         tolerance * std::max(p.mean.stableNorm(), q.mean.stableNorm());
}

// log(1 + growth), given also as `value` for where the growth is near -1.
double LogGrown(double value, double growth) {
  return growth > -0.5 ? std::log1p(growth) : std::log(value);
}

}  // namespace

struct GaussianPath::Stop {
  LogValue log_constant;
  ArrayXd scales;
  ArrayXd offsets;
  double relative_error = 0;
  Quadratic log_ratio;
};

absl::StatusOr<std::optional<GaussianPath>> GaussianPath::Between(
    const Measure& p_measure, const Measure& q_measure, Broadcast center,
    Work& work) {
  const Index rank = RankOf(p_measure);
  if (rank != RankOf(q_measure)) return std::nullopt;
  const Index dimension = p_measure.dimension();
  LOCALMASS_RETURN_IF_ERROR(work.Spend(2 * static_cast<double>(dimension)));
  const bool dense = !IsAligned(p_measure) || !IsAligned(q_measure);
  LOCALMASS_ASSIGN_OR_RETURN(const GaussianForm p, FormOf(p_measure, dense));
  LOCALMASS_ASSIGN_OR_RETURN(const GaussianForm q, FormOf(q_measure, dense));

  GaussianPath path;
  if (dense) {
    LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd overlap,
                               Multiply(p.basis.transpose(), q.basis, work));
    LOCALMASS_ASSIGN_OR_RETURN(const bool shared,
                               ShareSupport(p, q, overlap, work));
    if (!shared) return std::nullopt;
    const VectorXd inverse = p.scales.cwiseInverse();
    const MatrixXd whitened =
        inverse.asDiagonal() * overlap * q.scales.asDiagonal();
    if (!whitened.allFinite()) return TooUnlike();
    LOCALMASS_ASSIGN_OR_RETURN(PrincipalAxes axes,
                               AxesOfFullRankFactor(whitened, work));
    // The rounding of `overlap`, as the whitening magnifies it.
    const double magnified = ((p.basis.cwiseAbs() * inverse).array() *
                              (q.basis.cwiseAbs() * q.scales).array())
                                 .maxCoeff() /
                             static_cast<double>(rank);
    path.relative_error_ = p.relative_error + q.relative_error +
                           axes.relative_error +
                           kEpsilon * magnified / axes.scales.minCoeff();
    const auto in_y = [&](const VectorXd& step) -> VectorXd {
      const VectorXd along = p.basis.transpose() * step;
      return axes.basis.transpose() * inverse.cwiseProduct(along);
    };
    VectorXd point(dimension);
    for (Index i = 0; i < dimension; ++i) point[i] = center[i];
    path.scales_ = p.scales;
    path.offsets_ = in_y(p.mean - point);
    path.q_offsets_ = in_y(q.mean - point);
    path.shifts_ = in_y(q.mean - p.mean);
    path.variances_ = axes.scales.array().square();
    path.growths_ = path.variances_ - 1;
    path.turn_ = std::move(axes.basis);
  } else {
    for (ArrayXd* list : {&path.offsets_, &path.q_offsets_, &path.scales_,
                          &path.shifts_, &path.variances_, &path.growths_}) {
      list->resize(rank);
    }
    for (Index i = 0, j = 0; i < dimension; ++i) {
      const double scale = p.scales[i];
      if (scale == 0 || q.scales[i] == 0) {
        if (scale != q.scales[i] || p.mean[i] != q.mean[i]) return std::nullopt;
        continue;
      }
      const double growth = (q.scales[i] - scale) / scale;
      path.offsets_[j] = (p.mean[i] - center[i]) / scale;
      path.q_offsets_[j] = (q.mean[i] - center[i]) / scale;
      path.scales_[j] = scale;
      path.shifts_[j] = (q.mean[i] - p.mean[i]) / scale;
      path.variances_[j] = Square(q.scales[i] / scale);
      path.growths_[j++] = growth * (2 + growth);
    }
  }
  if (!(path.variances_.max(path.variances_.inverse())
            .max(path.shifts_.square()) < kLargestContrast)
           .all()) {
    return TooUnlike();
  }
  if (rank < dimension) {
    const GaussianSpectrum spectrum = SpectrumOf(p_measure, center);
    path.gap_ = spectrum.gap;
    path.gap_error_ = spectrum.gap_error;
  }
  return path;
}

absl::StatusOr<GaussianPath::Stop> GaussianPath::StopAt(double t,
                                                        bool with_means,
                                                        Work& work) const {
  const Index rank = scales_.size();
  const bool dense = turn_.size() > 0;
  const double rest = 1 - t;
  Stop stop{.scales = ArrayXd(rank), .offsets = ArrayXd(rank)};
  Quadratic& form = stop.log_ratio;
  form.linear.resize(with_means ? rank : 0);
  form.diagonal.resize(with_means ? rank : 0);
  long double log_constant = 0;
  long double constant = 0;
  double log_size = 0;
  for (Index j = 0; j < rank; ++j) {
    if (j % 4096 == 0) {
      LOCALMASS_RETURN_IF_ERROR(
          work.Spend(static_cast<double>(std::min<Index>(4096, rank - j))));
    }
    // Here y has the variance variances / blend, and the mean t shifts / blend.
    const double blend = t + rest * variances_[j];
    const double log_variance = LogGrown(variances_[j], growths_[j]);
    const double pull = shifts_[j] / blend;
    const double log_blend = LogGrown(blend, rest * growths_[j]);
    const double apart = t * rest * shifts_[j] * pull;
    log_constant -= (log_blend - rest * log_variance + apart) / 2;
    log_size += std::abs(log_blend) + rest * std::abs(log_variance) + apart;
    stop.scales[j] = std::sqrt(variances_[j] / blend);
    // A blend of the two offsets, as one plus the shift would cancel where q is
    // far the narrower.
    stop.offsets[j] =
        (rest * variances_[j] * offsets_[j] + t * q_offsets_[j]) / blend;
    if (!with_means) continue;
    constant +=
        (Square(pull) * (t * t - rest * rest * variances_[j]) - log_variance) /
        2;
    form.constant_size += Square(pull) * (t * t + rest * rest * variances_[j]) +
                          std::abs(log_variance);
    form.linear[j] = pull * stop.scales[j];
    form.diagonal[j] = growths_[j] / (2 * blend);
  }
  form.constant = static_cast<double>(constant);
  form.absolute_error = relative_error_ * (1 + form.constant_size);
  stop.log_constant = {.value = 0};
  if (t > 0 && t < 1) {
    stop.log_constant = {static_cast<double>(log_constant),
                         (2 * kEpsilon + relative_error_) * log_size};
  }
  stop.relative_error = relative_error_;
  if (!dense) {
    stop.scales *= scales_;
    stop.offsets *= scales_;
    return stop;
  }

  LOCALMASS_ASSIGN_OR_RETURN(
      const PrincipalAxes axes,
      AxesOfFullRankFactor(scales_.matrix().asDiagonal() * turn_ *
                               stop.scales.matrix().asDiagonal(),
                           work));
  const VectorXd mean = scales_ * (turn_ * stop.offsets.matrix()).array();
  stop.offsets = axes.basis.transpose() * mean;
  stop.scales = axes.scales;
  stop.relative_error += axes.relative_error;
  if (with_means) {
    const VectorXd linear = axes.rotation.transpose() * form.linear.matrix();
    form.linear = linear;
    LOCALMASS_ASSIGN_OR_RETURN(
        form.quadratic,
        Multiply(axes.rotation.transpose(),
                 form.diagonal.matrix().asDiagonal() * axes.rotation, work));
    form.diagonal = form.quadratic.diagonal();
  }
  return stop;
}

absl::StatusOr<std::vector<PathPoint>> GaussianPath::At(
    double t, absl::Span<const double> radii, bool with_means,
    Work& work) const {
  LOCALMASS_ASSIGN_OR_RETURN(const Stop stop, StopAt(t, with_means, work));
  const GaussianContour contour(
      {.scales = {stop.scales.data(), stop.scales.data() + stop.scales.size()},
       .offsets = {stop.offsets.data(),
                   stop.offsets.data() + stop.offsets.size()},
       .gap = gap_,
       .gap_error = gap_error_,
       .relative_error = stop.relative_error},
      /*fine=*/true);
  std::vector<PathPoint> points(radii.size());
  LOCALMASS_RETURN_IF_ERROR(
      contour.ForEachRadius(radii.size(), work, [&](int64_t k) -> absl::Status {
        ContourRule rule;
        LOCALMASS_ASSIGN_OR_RETURN(
            const LogMass mass,
            contour.Mass(radii[k], work, with_means ? &rule : nullptr));
        points[k].log_mass = {stop.log_constant.value + mass.value,
                              stop.log_constant.error + mass.error + kEpsilon};
        if (!with_means || mass.value == kLogZero) return absl::OkStatus();
        return SetMeans(stop.log_ratio, stop.scales, stop.offsets, rule,
                        points[k], work);
      }));
  return points;
}

LogValue GaussianPath::LogRatioAtCenter() const {
  long double sum = 0;
  double error = 0;
  for (Index j = 0; j < offsets_.size(); ++j) {
    const double y = -offsets_[j];
    const double log_variance = LogGrown(variances_[j], growths_[j]);
    // y^2 - z^2, where z is y as q standardises it, in the form that has the
    // smaller terms.
    const double square = growths_[j] * y * y;
    const double cross = shifts_[j] * (2 * y - shifts_[j]);
    const double z_square = Square(q_offsets_[j]) / variances_[j];
    const double expanded_size =
        (std::abs(square) +
         std::abs(shifts_[j]) * (2 * std::abs(y) + std::abs(shifts_[j]))) /
        variances_[j];
    const bool expand = expanded_size < y * y + z_square;
    sum += ((expand ? (square + cross) / variances_[j] : y * y - z_square) -
            log_variance) /
           2;
    error += 4 * kEpsilon *
                 (std::abs(log_variance) +
                  (expand ? expanded_size : y * y + z_square)) +
             relative_error_ * (1 + y * y + z_square);
  }
  return {static_cast<double>(sum), error};
}

}  // namespace localmass::core
