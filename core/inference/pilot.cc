#include "core/inference/pilot.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/exec/status_macros.h"
#include "core/inference/draw_and_weigh.h"
#include "core/inference/proposal_fit.h"
#include "core/numerics/decompositions.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kApportioningRounds = 25;
// A candidate must lower the weights' mean square by this factor to stay.
constexpr double kLeastGain = 1.03;

double EffectiveCount(const VectorXd& weights) {
  return Square(weights.sum()) / weights.squaredNorm();
}

// Eigen's own exponential never reaches 0.
VectorXd Exp(const VectorXd& logs) {
  return logs.unaryExpr([](double log) { return std::exp(log); });
}

// How many effective points it takes to move a shape.
double PointsToFit(size_t dimension) {
  return 10 + 3 * static_cast<double>(dimension);
}

VectorXd SharesOf(const std::vector<Candidate>& candidates) {
  VectorXd shares(candidates.size());
  std::ranges::transform(candidates, shares.data(), &Candidate::share);
  return shares;
}

}  // namespace

absl::Status ScalesTooExtreme() {
  return absl::UnimplementedError(
      "no method samples a measure at scales this extreme; change the units of "
      "its coordinates");
}

absl::StatusOr<Pilot> Pilot::Run(const LogDensity& density,
                                 const std::vector<Candidate>& candidates,
                                 uint32_t points_each, uint64_t seed,
                                 Work& work) {
  const size_t k = density.dimension();
  LogDensity::ValuesAndMargins densities;
  Stratum stratum{
      .dimension = k,
      .evaluate =
          [&](const Points& points) -> absl::StatusOr<std::vector<Values>> {
        LOCALMASS_ASSIGN_OR_RETURN(densities,
                                   density.WithMargins(points, work));
        return std::vector<Values>(1, densities.logs);
      }};
  for (const Candidate& candidate : candidates)
    stratum.mixture.parts.push_back({candidate.proposal});
  const auto count = static_cast<Index>(points_each * candidates.size());
  // As much again is spent on apportioning and fitting.
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(stratum.mixture.Cost(k) * static_cast<double>(count)));
  std::optional<WeightedPoints> all;
  LOCALMASS_RETURN_IF_ERROR(DrawAndWeigh(
      stratum, {seed, 0, points_each, static_cast<uint32_t>(count)}, work,
      [&](WeightedPoints& block) { all = std::move(block); }));
  Pilot pilot(std::move(all->points));
  Values margins;
  for (Index i = 0; i < count; ++i) {
    if (densities.logs[i] > kLogZero) margins.push_back(densities.margins[i]);
  }
  if (!margins.empty()) {
    const auto last =
        margins.begin() + std::min(static_cast<Index>(2 * PointsToFit(k)),
                                   std::ssize(margins) - 1);
    std::ranges::nth_element(margins, last, std::greater());
    if (*last < 0) pilot.relaxed_margin_ = *last;
  }
  MatrixXd& ratios = pilot.ratios_;
  ratios.resize(count, std::ssize(candidates));
  for (Index j = 0; j < ratios.cols(); ++j) {
    ratios.col(j) = AsVector(all->log_parts[j]);
  }
  pilot.log_weights_.setConstant(count, kLogZero);
  Scaled mass;
  for (Index i = 0; i < count; ++i) {
    if (densities.logs[i] > kLogZero && ratios.row(i).hasNaN())
      return ScalesTooExtreme();
    const double log_weight = all->log_weights[0][i];
    if (log_weight == kLogZero ||
        densities.margins[i] < pilot.relaxed_margin_.value_or(0)) {
      ratios.row(i).setOnes();
      continue;
    }
    ratios.row(i) =
        (ratios.row(i).array() - all->log_proposal[i]).max(-300).exp();
    pilot.log_weights_[i] = log_weight;
    if (densities.margins[i] >= 0)
      mass += Scaled::FromLog(pilot.log_weights_[i]);
  }
  pilot.log_mass_ = mass.Log() - std::log(count);
  if (const double top = pilot.log_weights_.maxCoeff(); top > kLogZero) {
    pilot.log_weights_.array() -= top;
  }
  return pilot;
}

VectorXd Pilot::Weights() const {
  const VectorXd weights = Exp(log_weights_);
  return weights / weights.sum();
}

double Pilot::effective_points() const {
  return log_weights_.maxCoeff() == kLogZero
             ? 0
             : EffectiveCount(Exp(log_weights_));
}

double Pilot::Apportion(std::vector<Candidate>& candidates) const {
  if (effective_points() == 0) return 0;
  const VectorXd weights = Exp(log_weights_);
  const VectorXd squares = weights.cwiseAbs2();
  const auto mean_square = [&](const VectorXd& shares) {
    return shares.sum() * squares.cwiseQuotient(ratios_ * shares).mean();
  };
  VectorXd shares = VectorXd::Ones(ratios_.cols());
  for (int round = 0; round < kApportioningRounds; ++round) {
    const VectorXd needs =
        ratios_.transpose() *
        squares.cwiseQuotient((ratios_ * shares).cwiseAbs2());
    shares = shares.cwiseProduct(needs.cwiseSqrt());
    shares = (shares / shares.sum()).cwiseMax(1e-6);
  }
  std::vector<Index> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index j) { return shares[j]; });
  order.pop_back();
  double least = mean_square(shares);
  for (const Index j : order) {
    if (candidates[j].guard) continue;
    VectorXd without = shares;
    without[j] = 0;
    const double trial = mean_square(without);
    if (!(trial < kLeastGain * least)) continue;
    shares = without;
    least = trial;
  }
  for (Index j = 0; j < shares.size(); ++j)
    candidates[j].share = shares[j] / shares.sum();
  return Square(weights.mean()) / least;
}

std::optional<GaussianShape> Pilot::Fit(
    const GaussianShape& before, const std::vector<Candidate>& candidates,
    std::optional<size_t> candidate) const {
  if (effective_points() == 0) return std::nullopt;
  VectorXd logs = log_weights_;
  if (candidate) {
    const VectorXd own = ratios_.col(static_cast<Index>(*candidate))
                             .cwiseQuotient(ratios_ * SharesOf(candidates));
    logs += own.array().log().matrix();
    logs.array() -= logs.maxCoeff();
  }
  // Where a few points hold all the weight, flatter weights move it part way.
  const double enough = PointsToFit(points_.dimension);
  VectorXd weights = Exp(logs);
  for (int i = 0; i < 60 && EffectiveCount(weights) < enough; ++i) {
    logs *= 0.6;
    weights = Exp(logs);
  }
  const double effective = EffectiveCount(weights);
  weights /= weights.sum();
  const MatrixXd whitened = MatrixProduct(
      before.inverse, AsMatrix(points_).transpose().colwise() - before.center);
  const VectorXd mean = whitened * weights;
  const MatrixXd centered =
      (whitened.colwise() - mean) * weights.cwiseSqrt().asDiagonal();
  const Index k = mean.size();
  MatrixXd spread = MatrixProduct(centered, centered.transpose());
  // Shrinks towards the earlier shape, at the new size.
  const double doubt = 1 / (1 + effective / static_cast<double>(2 * k));
  const double size = std::exp(spread.diagonal().array().log().mean());
  spread = (1 - doubt) * spread + doubt * size * MatrixXd::Identity(k, k);
  const std::optional<MatrixXd> factor = CholeskyFactor(spread);
  if (!factor) return std::nullopt;
  const MatrixXd& root = *factor;
  GaussianShape shape{
      before.center + before.factor * mean, MatrixProduct(before.factor, root),
      SolveLowerTriangular(root, before.inverse),
      before.log_determinant + root.diagonal().array().log().sum()};
  if (!std::isfinite(shape.log_determinant + shape.inverse.sum() +
                     shape.center.sum())) {
    return std::nullopt;
  }
  return shape;
}

}  // namespace localmass::core
