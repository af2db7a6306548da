#include "core/mass/gaussian_box.h"

#include <Eigen/Core>
#include <Eigen/Householder>
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/inference/importance.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/sobol.h"
#include "core/numerics/special_functions.h"
#include "core/numerics/truncated_normal.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int64_t kMostCoordinates = 1000;
// A coordinate with less than this share of its spread left depends on others.
constexpr double kDependent = 1e-11;
// No standard normal has mass this far past its likeliest point.
constexpr double kReach = 40;
// With fewer points beyond a side, their spread does not show its error.
constexpr double kLeastHits = 10;

class UnitCube final : public Proposal {
 public:
  Points Draw(const Points& uniforms) const override {
    Points points(uniforms.count, uniforms.dimension - 1);
    std::copy_n(uniforms.values.begin(), points.values.size(),
                points.values.begin());
    return points;
  }
  Values LogDensities(const Points& points) const override {
    return Values(points.count);
  }
};

// The standard normal between `shift` + low and `shift` + high. Moves `low` up
// to where it starts to have mass.
TruncatedNormal Between(double shift, double& low, double high) {
  low = std::max(low, std::min(high, -shift) - kReach);
  high = std::min(high, std::max(low, -shift) + kReach);
  return {shift + low, high - low};
}

// One box: |row . y - gap| < radius for each row, with y standard normal.
class Box {
 public:
  Box(MatrixXd factor, VectorXd gaps, VectorXd sizes, double radius)
      : rows_(std::move(factor)),
        gaps_(std::move(gaps)),
        sizes_(std::move(sizes)),
        radius_(radius) {}

  // Rotates y so that each of its coordinates settles one more row, the least
  // likely first.
  absl::Status Triangulate(Work& work) {
    const Index k = rows_.cols();
    const VectorXd lengths = rows_.rowwise().stableNorm();
    std::vector<Index> open(rows_.rows());
    std::iota(open.begin(), open.end(), 0);
    std::erase_if(open, [&](Index i) {
      empty_ |= lengths[i] == 0 && std::abs(gaps_[i]) >= radius_;
      return lengths[i] == 0;
    });
    VectorXd expected = VectorXd::Zero(rows_.rows());
    VectorXd scratch(rows_.rows());
    for (Index column = 0; !open.empty(); ++column) {
      LOCALMASS_RETURN_IF_ERROR(
          work.Spend(static_cast<double>(rows_.size()) / 4));
      auto rest = rows_.rightCols(k - column);
      const auto side = [&](Index i, double spread) {
        double low = (gaps_[i] - expected[i]) / spread - radius_ / spread;
        if (radius_ < 1e-6 * spread)
          return TruncatedNormal(low, 2 * radius_ / spread);
        return Between(0, low, low + 2 * std::min(radius_ / spread, 1e300));
      };
      const Index pivot = std::ranges::min(open, {}, [&](Index i) {
        return side(i, rest.row(i).stableNorm()).At(0.5).log_weight;
      });
      VectorXd mirror(k - column - 1);
      double tau = 0;
      double beta = 0;
      (rest.row(pivot) / lengths[pivot])
          .transpose()
          .eval()
          .makeHouseholder(mirror, tau, beta);
      rest.applyHouseholderOnTheRight(mirror, tau, scratch.data());
      if (beta < 0) rest.col(0) *= -1;
      expected += rest.col(0) * side(pivot, rest(pivot, 0)).mean();
      std::vector<Index>& settled = settled_.emplace_back(1, pivot);
      std::erase_if(open, [&](Index i) {
        if (i == pivot) return true;
        if (rest.row(i).tail(k - column - 1).stableNorm() >
            kDependent * lengths[i])
          return false;
        settled.push_back(i);
        return true;
      });
    }
    Recenter();
    return absl::OkStatus();
  }

  // The saddle point of Botev's bound on the weights, by Newton's method. Any
  // tilt is unbiased, so one that has not converged only costs accuracy.
  absl::Status Tilt(Work& work) {
    const Index k = dimension();
    MatrixXd unit = MatrixXd::Identity(k, k);
    for (Index j = 0; j < k; ++j)
      unit.row(j).head(j) = Pivot(j).head(j) / Pivot(j)[j];
    const MatrixXd coupling =
        unit * unit.transpose() - MatrixXd::Identity(k, k);
    const VectorXd places = unit * base_;
    VectorXd means(k);
    VectorXd slopes(k);
    const auto miss = [&](const VectorXd& shifts) -> VectorXd {
      for (Index j = 0; j < k; ++j) {
        const double gap = gaps_[settled_[j][0]];
        double low = (gap - radius_) / Pivot(j)[j];
        const TruncatedNormal law =
            Between(places[j] - shifts[j], low, (gap + radius_) / Pivot(j)[j]);
        means[j] = law.mean();
        slopes[j] = 1 - law.variance();
      }
      return shifts - coupling * means;
    };
    VectorXd shifts = VectorXd::Zero(k);
    VectorXd residual = miss(shifts);
    for (int round = 0; round < 50 && residual.norm() > 1e-4; ++round) {
      LOCALMASS_RETURN_IF_ERROR(work.Spend(std::pow(k, 3) / 100));
      VectorXd step = Solve(
          MatrixXd::Identity(k, k) + coupling * slopes.asDiagonal(), residual);
      int halvings = 0;
      for (; halvings < 20 && !(miss(shifts - step).norm() < residual.norm());
           ++halvings)
        step /= 2;
      if (halvings < 20) shifts -= step;
      residual = miss(shifts);
      if (halvings == 20) break;
    }
    tilts_ = unit.transpose() * means - means;
    if (!tilts_.allFinite()) tilts_.setZero();
    return absl::OkStatus();
  }

  Index dimension() const { return std::ssize(settled_); }
  bool empty() const { return empty_; }

  Values LogWeights(const Points& uniforms) const {
    const auto count = static_cast<Index>(uniforms.count);
    Values logs(count);
    MatrixXd offsets = MatrixXd::Zero(count, dimension());
    for (Index j = 0; j < dimension(); ++j) {
      VectorXd lows = VectorXd::Constant(count, -kInfinity);
      VectorXd highs = -lows;
      for (const Index row : settled_[j]) {
        const VectorXd gaps =
            gaps_[row] -
            (offsets.leftCols(j) * rows_.row(row).head(j).transpose()).array();
        const double reach = std::copysign(radius_, rows_(row, j));
        lows = lows.array().max((gaps.array() - reach) / rows_(row, j));
        highs = highs.array().min((gaps.array() + reach) / rows_(row, j));
      }
      for (Index i = 0; i < count; ++i) {
        if (!(lows[i] < highs[i])) logs[i] = kLogZero;
        if (logs[i] == kLogZero) continue;
        const auto [offset, log_weight] =
            Between(base_[j] - tilts_[j], lows[i], highs[i])
                .At(uniforms.At(i, j));
        offsets(i, j) = lows[i] + offset;
        logs[i] +=
            log_weight + tilts_[j] * (tilts_[j] / 2 - base_[j] - offsets(i, j));
      }
    }
    return logs;
  }

 private:
  MatrixXd::ConstRowXpr Pivot(Index j) const {
    return rows_.row(settled_[j][0]);
  }

  // In a small box, y is taken from the center, so that its sides keep their
  // digits.
  void Recenter() {
    base_ = VectorXd::Zero(dimension());
    for (Index j = 0; j < dimension(); ++j) {
      if (radius_ >
          1e-3 * std::max(Pivot(j)[j], std::abs(gaps_[settled_[j][0]])))
        continue;
      base_[j] = (gaps_[settled_[j][0]] - Pivot(j).head(j).dot(base_.head(j))) /
                 Pivot(j)[j];
    }
    for (Index j = 0; j < dimension(); ++j) {
      for (const Index row : settled_[j]) {
        const auto terms = rows_.row(row).head(j + 1).transpose().cwiseProduct(
            base_.head(j + 1));
        gaps_[row] -= terms.sum();
        const double size = sizes_[row] + terms.cwiseAbs().sum();
        if (!terms.isZero(0) && std::abs(gaps_[row]) < kSupportTolerance * size)
          gaps_[row] = 0;
      }
    }
  }

  MatrixXd rows_;
  VectorXd gaps_;
  VectorXd sizes_;  // Of the numbers whose difference each gap is.
  double radius_;
  bool empty_ = false;
  // For each coordinate of y, the rows that end with it; its pivot is first.
  std::vector<std::vector<Index>> settled_;
  VectorXd base_;
  VectorXd tilts_;
};

// The most of a box's mass that is cut off by sides which few points came near.
double UnseenShare(const Eigen::ArrayX2d& outside, double log_mass,
                   size_t points) {
  const Eigen::ArrayX2d shares = outside * std::exp(std::min(-log_mass, 700.0));
  // Many slight sides are seen together, though none is alone.
  const double seen = kLeastHits / static_cast<double>(points);
  return std::min((shares < seen).select(shares, 0).sum(), seen);
}

}  // namespace

absl::StatusOr<LogMasses> GaussianBoxMasses(const Measure& gaussian,
                                            Broadcast center,
                                            absl::Span<const double> radii,
                                            Work& work) {
  const GaussianNode& node = *As<GaussianNode>(gaussian);
  const Index d = gaussian.dimension();
  if (d > kMostCoordinates) {
    return absl::UnimplementedError(
        absl::StrCat("no method gives the mass of a correlated Gaussian in the "
                     "maximum norm past ",
                     kMostCoordinates, " dimensions; try the Euclidean norm"));
  }
  const MatrixXd factor =
      Eigen::Map<const MatrixXd>(node.basis.data(), d, node.rank()) *
      Eigen::Map<const VectorXd>(node.scales.data(), node.rank()).asDiagonal();
  VectorXd gaps(d);
  VectorXd sizes(d);
  for (Index i = 0; i < d; ++i) {
    gaps[i] = center[i] - Broadcast(node.mean)[i];
    sizes[i] = std::abs(center[i]) + std::abs(Broadcast(node.mean)[i]);
  }
  work.NoteSampling();
  LogMasses masses(radii.size());
  for (size_t k = 0; k < radii.size(); ++k) {
    // What is outside is at least the most that one side leaves out, and at
    // most the sum.
    Eigen::ArrayX2d outside(d, 2);
    for (Index i = 0; i < d; ++i) {
      const double scale = node.ScaleOf(i);
      for (const int side : {0, 1}) {
        const double room = radii[k] + (side == 0 ? gaps[i] : -gaps[i]);
        outside(i, side) =
            scale == 0 ? room <= 0 : std::exp(LogNormalTail(room / scale));
      }
    }
    const double most = outside.rowwise().sum().maxCoeff();
    const double sum = outside.sum();
    LOCALMASS_RETURN_IF_ERROR(work.Spend(static_cast<double>(factor.size())));
    Goal goal =
        Goal::Of(work.context(), 0.5, 0.2 / static_cast<double>(radii.size()));
    if (sum < std::min(goal.tolerance, 1e-3)) {
      masses[k] = {std::log1p(-(most + sum) / 2),
                   0.501 * (sum - most) + 1e-13 * sum};
      continue;
    }
    // Enough points that some come near each side that matters.
    const double slightest =
        (outside > goal.tolerance).select(outside, sum).minCoeff();
    goal.least_points =
        std::min(std::max(100 / sum, kLeastHits / slightest), 1e6);
    Box box(factor, gaps, sizes, radii[k]);
    LOCALMASS_RETURN_IF_ERROR(box.Triangulate(work));
    // Its Euclidean gap from the support may show that a box misses it.
    if (box.empty() || (node.rank() < d && SpectrumOf(gaussian, center).gap >=
                                               radii[k] * std::sqrt(d)))
      continue;
    LOCALMASS_RETURN_IF_ERROR(box.Tilt(work));
    const auto cost = static_cast<double>(d * (400 + d)) / 100;
    std::atomic<size_t> points = 0;
    const Stratum stratum{
        {{{std::make_shared<UnitCube>()}}},
        static_cast<size_t>(box.dimension()),
        [&](const Points& uniforms) -> absl::StatusOr<std::vector<Values>> {
          LOCALMASS_RETURN_IF_ERROR(
              work.Spend(cost * static_cast<double>(uniforms.count)));
          points += uniforms.count;
          return std::vector<Values>{box.LogWeights(uniforms)};
        },
        cost};
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::vector<Scaled> totals,
        Integrate(
            {stratum}, goal,
            MixSeed(work.context().seed, std::bit_cast<uint64_t>(radii[k])),
            work));
    const double log_mass = std::min(totals[0].Log(), 0.0);
    masses[k] = {log_mass, LogError(totals[0].RelativeError()) +
                               node.relative_error *
                                   (static_cast<double>(d) - 2 * log_mass)};
    if (log_mass > kLogZero) {
      if (box.dimension() > 1)
        masses[k].error += UnseenShare(outside, log_mass, points);
      continue;
    }
    masses[k].error = box.dimension() == 1 ? 0 : kInfinity;
    if (box.dimension() > 1) WarnOfEmptyBall(work);
  }
  return masses;
}

}  // namespace localmass::core
