#include "core/inference/profile_proposal.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

// Student's t, with tails a little heavier than the Gaussian that it covers.
RayProposal StandardBell(Index dimension) {
  const auto k = static_cast<double>(dimension);
  return {GaussianShape::Aligned(VectorXd::Zero(dimension),
                                 VectorXd::Ones(dimension)),
          std::make_shared<const DistanceLaw>(k, 10 + 2 * k), CenteredBall{}};
}

// The cell that holds `x`, or the first or last one.
size_t CellOf(const Values& edges, double x) {
  return std::upper_bound(edges.begin() + 1, edges.end() - 1, x) -
         (edges.begin() + 1);
}

}  // namespace

ProfileProposal::ProfileProposal(Index coordinate,
                                 std::vector<ProfileNode> nodes)
    : coordinate_(coordinate),
      nodes_(std::move(nodes)),
      edges_{nodes_.front().value},
      cumulative_{0},
      standard_(StandardBell(nodes_[0].others.center.size())) {
  for (size_t i = 1; i < nodes_.size(); ++i) {
    edges_.push_back((nodes_[i - 1].value + nodes_[i].value) / 2);
  }
  edges_.push_back(nodes_.back().value);
  Scaled total;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    total += Scaled::FromLog(nodes_[i].log_marginal +
                             std::log(edges_[i + 1] - edges_[i]));
  }
  for (size_t i = 0; i < nodes_.size(); ++i) {
    log_heights_.push_back(nodes_[i].log_marginal - total.Log());
    cumulative_.push_back(
        cumulative_.back() +
        std::exp(log_heights_[i] + std::log(edges_[i + 1] - edges_[i])));
  }
}

Points ProfileProposal::Draw(const Points& uniforms) const {
  const size_t k = uniforms.dimension - 1;
  // The first uniform picks the value, and the rest are the bell's.
  Points rest(uniforms.count, k);
  std::copy(uniforms.values.end() - std::ssize(rest.values),
            uniforms.values.end(), rest.values.begin());
  const Points steps = standard_.Draw(rest);
  Points points(uniforms.count, k);
  for (size_t i = 0; i < uniforms.count; ++i) {
    const double below = uniforms.At(i, 0) * cumulative_.back();
    const size_t cell = CellOf(cumulative_, below);
    const double share = (below - cumulative_[cell]) /
                         (cumulative_[cell + 1] - cumulative_[cell]);
    const GaussianShape& shape = nodes_[cell].others;
    const VectorXd step =
        AsMatrix(steps).row(static_cast<Index>(i)).transpose();
    const VectorXd z = With(shape.center + shape.factor * step, coordinate_,
                            std::lerp(edges_[cell], edges_[cell + 1], share));
    for (size_t j = 0; j < k; ++j) points.At(i, j) = z[static_cast<Index>(j)];
  }
  return points;
}

Values ProfileProposal::LogDensities(const Points& points) const {
  Points steps(points.count, points.dimension - 1);
  Values offsets(points.count, kLogZero);
  for (size_t i = 0; i < points.count; ++i) {
    const VectorXd z = AsMatrix(points).row(static_cast<Index>(i)).transpose();
    const double value = z[coordinate_];
    if (!(value >= edges_.front() && value <= edges_.back())) continue;
    const size_t cell = CellOf(edges_, value);
    const GaussianShape& shape = nodes_[cell].others;
    const VectorXd step =
        shape.inverse * (Without(z, coordinate_) - shape.center);
    for (size_t j = 0; j < steps.dimension; ++j) {
      steps.At(i, j) = step[static_cast<Index>(j)];
    }
    offsets[i] = log_heights_[cell] - shape.log_determinant;
  }
  Values logs = standard_.LogDensities(steps);
  for (size_t i = 0; i < points.count; ++i) {
    logs[i] = offsets[i] == kLogZero ? kLogZero : logs[i] + offsets[i];
  }
  return logs;
}

}  // namespace localmass::core
