#include "core/sampler/scouts.h"

#include <algorithm>
#include <array>

#include "core/exec/input_checks.h"
#include "core/numerics/decompositions.h"

namespace localmass::core {

namespace {

constexpr std::array kScoutDistances = {3.0, 10.0, 30.0};
constexpr int kClimbs = 30;
constexpr double kLeastValleyDepth = 1;
constexpr double kLeastRivalDistance = 3;  // In z.

using Blocks = std::vector<Eigen::MatrixXd>;

// Gradient ascent, in which each scout finds its own length of step.
std::vector<Evaluated> Climb(absl::Span<const Frame> frames, Blocks& z,
                             GradientSource& source) {
  std::vector<Evaluated> here = EvaluateInFrames(frames, z, source);
  std::vector<Eigen::VectorXd> rates;
  for (const Eigen::MatrixXd& block : z)
    rates.emplace_back(Eigen::VectorXd::Constant(block.cols(), 0.5));
  for (int climb = 0; climb < kClimbs; ++climb) {
    Blocks next;
    for (size_t k = 0; k < z.size(); ++k) {
      const Eigen::VectorXd most = (1 + z[k].colwise().norm().array() / 2) /
                                   here[k].gradients.colwise().norm().array();
      rates[k] = rates[k].cwiseMin(most);
      next.emplace_back(z[k] + here[k].gradients * rates[k].asDiagonal());
    }
    const std::vector<Evaluated> there = EvaluateInFrames(frames, next, source);
    for (size_t k = 0; k < z.size(); ++k) {
      for (Eigen::Index i = 0; i < z[k].cols(); ++i) {
        const bool is_higher = there[k].logs[i] > here[k].logs[i];
        rates[k][i] *= is_higher ? 2 : 0.25;
        if (!is_higher) continue;
        z[k].col(i) = next[k].col(i);
        here[k].logs[i] = there[k].logs[i];
        here[k].gradients.col(i) = there[k].gradients.col(i);
      }
    }
  }
  return here;
}

}  // namespace

std::vector<std::optional<Frame>> ScoutForRivals(
    absl::Span<const Frame> frames, absl::Span<const Eigen::MatrixXd> extra,
    const FrameFitter& fitter, GradientSource& source) {
  std::vector<std::optional<Frame>> rivals(frames.size());
  const Eigen::Index n = frames[0].axes.cols();
  if (n == 0) return rivals;
  Blocks z;
  for (const Eigen::MatrixXd& more : extra) {
    const Eigen::MatrixXd out =
        source.Normals(n, 3) *
        Eigen::Vector3d(kScoutDistances.data()).asDiagonal();
    z.emplace_back(n, 6 + more.cols()) << out, -out, more;
  }
  const std::vector<Evaluated> ends = Climb(frames, z, source);
  Blocks paths;
  for (const Eigen::MatrixXd& end : z) {
    paths.emplace_back(n, 3 * end.cols() + 1) << end / 4, end / 2, end * 0.75,
        Eigen::VectorXd::Zero(n);
  }
  const std::vector<Evaluated> on_paths =
      EvaluateInFrames(frames, paths, source);

  for (size_t k = 0; k < frames.size(); ++k) {
    const Eigen::Index scouts = z[k].cols();
    const Eigen::VectorXd& path = on_paths[k].logs;
    const double at_center = path[3 * scouts];
    // A wider mode may be this much lower, and still hold mass.
    double best = at_center - 10 - static_cast<double>(n);
    for (Eigen::Index i = 0; i < scouts; ++i) {
      const double height = ends[k].logs[i];
      const double valley =
          std::min({path[i], path[scouts + i], path[2 * scouts + i]});
      if (height > best &&
          std::min(height, at_center) - valley > kLeastValleyDepth &&
          z[k].col(i).norm() > kLeastRivalDistance) {
        best = height;
        rivals[k] = frames[k];
        rivals[k]->center = frames[k].PointsAt(z[k].col(i));
      }
    }
    if (!rivals[k]) continue;
    fitter.Fit(8, *rivals[k]);
    // The least-squares z, which serves a slice and the whole space alike.
    const Eigen::VectorXd units =
        frames[k].axes.rowwise().norm().cwiseMax(kSmallestScale).cwiseInverse();
    Eigen::MatrixXd system(frames[k].axes.rows() + 1, n + 1);
    system << units.asDiagonal() * frames[k].axes,
        units.cwiseProduct(rivals[k]->center - frames[k].center),
        Eigen::RowVectorXd::Zero(n + 1);
    const Eigen::MatrixXd factor = TriangularFactor(system);
    if (!(Solve(factor.topLeftCorner(n, n), factor.topRightCorner(n, 1))
              .norm() > kLeastRivalDistance))
      rivals[k].reset();
  }
  return rivals;
}

}  // namespace localmass::core
