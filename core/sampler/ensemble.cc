#include "core/sampler/ensemble.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/exec/input_checks.h"
#include "core/sampler/mixing.h"
#include "core/sampler/robust.h"

namespace localmass::core {

namespace {

constexpr double kEnsembleAcceptance = 0.85;
constexpr int kMostSettlingRuns = 24;
constexpr int kMostDoublings = 9;
// Of a first run, and of its longer repeat.
constexpr std::array kMostEnsembleRHat = {1.04, 1.1};
// The step is halved, at most twice, while more than the first share of moves
// diverge. Past the second, the draws are in doubt.
constexpr double kDivergentShareToShorten = 0.025;
constexpr double kMostDivergentShare = 0.04;
constexpr int kMostHalvings = 2;
constexpr int kMovesInRepeatedDraw = 3;

// It suits a Gaussian that the metric fits.
double FirstLogStep(Eigen::Index dimension) {
  return -std::log(static_cast<double>(dimension)) / 4;
}

MixingCheck MixingOf(const Eigen::MatrixXd& points, int chains) {
  const auto length = static_cast<int>(points.cols() / chains);
  const Eigen::VectorXd medians = RowMedians(points);
  const Eigen::VectorXd units =
      RowSpreads(points).cwiseMax(kSmallestScale).cwiseInverse();
  MixingCheck check(points.rows(), chains, length);
  for (int i = 0; i < length; ++i) {
    const Eigen::MatrixXd now =
        points(Eigen::indexing::all, Eigen::seqN(i, chains, length));
    check.Add(units.asDiagonal() * (now.colwise() - medians));
  }
  return check;
}

}  // namespace

Ensemble::Ensemble(const Eigen::MatrixXd& starts, GradientSource& source)
    : Ensemble(starts, source.At(starts), source) {}

Ensemble::Ensemble(const Eigen::MatrixXd& starts, const Evaluated& there,
                   GradientSource& source)
    : source_(source), metric_(starts, there.gradients, source) {
  for (Eigen::Index i = 0; i < starts.cols(); ++i) {
    chains_.push_back(
        {.point = {starts.col(i), there.logs[i], there.gradients.col(i)},
         .log_step = FirstLogStep(starts.rows())});
  }
}

Eigen::MatrixXd Ensemble::positions() const {
  Eigen::MatrixXd points(metric_.scales().size(), std::ssize(chains_));
  for (Eigen::Index i = 0; i < points.cols(); ++i)
    points.col(i) = chains_[i].point.position;
  return points;
}

double Ensemble::MedianOf(double (*quantity)(const Chain&)) const {
  Eigen::VectorXd values(std::ssize(chains_));
  std::ranges::transform(chains_, values.begin(), quantity);
  return QuantileOf(values, 0.5);
}

void Ensemble::BeginMove(const Schedule& schedule, Chain& chain) {
  // The shorter steps enter places that the usual one cannot.
  const double jitter = 1.15 - 0.85 * Square(source_.Uniform());
  chain.move.Begin(chain.point, jitter * std::exp(chain.log_step),
                   schedule.most_doublings, source_);
}

void Ensemble::EndMove(const Schedule& schedule, int index, History& history) {
  Chain& chain = chains_[index];
  chain.point = chain.move.chosen();
  const int draw =
      index * schedule.length + chain.moves / schedule.moves_in_draw;
  history.points.col(draw) = chain.point.position;
  history.divergent_share += chain.move.diverged() ? 1 : 0;
  if (schedule.tunes_steps) {
    history.gradients.col(draw) = chain.point.gradient;
    chain.log_step += (chain.move.acceptance() - kEnsembleAcceptance) * 3 /
                      std::sqrt(1 + chain.moves);
  }
  ++chain.moves;
}

Ensemble::History Ensemble::Run(const Schedule& schedule) {
  const Eigen::Index dimension = metric_.scales().size();
  const Eigen::Index draws = schedule.length * std::ssize(chains_);
  const int moves = schedule.length * schedule.moves_in_draw;
  History history{
      Eigen::MatrixXd::Zero(dimension, draws),
      Eigen::MatrixXd::Zero(dimension, schedule.tunes_steps ? draws : 0)};
  std::vector<int> moving(chains_.size());
  std::iota(moving.begin(), moving.end(), 0);
  for (Chain& chain : chains_) {
    chain.moves = 0;
    chain.point.force = metric_.TransposeTimes(chain.point.gradient);
    BeginMove(schedule, chain);
  }
  ChainPoint next;
  while (!moving.empty() && source_.ok()) {
    Eigen::MatrixXd points(dimension, std::ssize(moving));
    for (Eigen::Index k = 0; k < points.cols(); ++k)
      points.col(k) = chains_[moving[k]].move.Drift();
    points = metric_.Times(points);
    for (Eigen::Index k = 0; k < points.cols(); ++k)
      points.col(k) += chains_[moving[k]].move.position();
    const Evaluated there = source_.At(points);
    const Eigen::MatrixXd forces = metric_.TransposeTimes(there.gradients);
    for (Eigen::Index k = 0; k < points.cols(); ++k) {
      Chain& chain = chains_[moving[k]];
      next.position = points.col(k);
      next.log_density = there.logs[k];
      next.gradient = there.gradients.col(k);
      next.force = forces.col(k);
      if (chain.move.Advance(next, source_)) continue;
      EndMove(schedule, moving[k], history);
      BeginMove(schedule, chain);
    }
    std::erase_if(moving, [&](int i) { return chains_[i].moves == moves; });
  }
  history.divergent_share /= static_cast<double>(moves * std::ssize(chains_));
  return history;
}

Ensemble::History Ensemble::Tune(const Schedule& schedule) {
  History history = Run(schedule);
  metric_ = Metric(history.points, history.gradients, source_);
  // A better metric allows longer steps, and steps grow only slowly.
  const double first = FirstLogStep(history.points.rows());
  for (Chain& chain : chains_)
    chain.log_step = std::max(chain.log_step, (chain.log_step + first) / 2);
  return history;
}

void Ensemble::Climb() {
  constexpr int kMostRounds = 60;
  // In squared standard deviations for each coordinate.
  constexpr double kFarOut = 100;
  Eigen::MatrixXd points = positions();
  Evaluated here = source_.At(points);
  Eigen::VectorXd rates = Eigen::VectorXd::Ones(points.cols());
  for (int round = 0; round < kMostRounds; ++round) {
    const Eigen::MatrixXd forces = metric_.TransposeTimes(here.gradients);
    if (QuantileOf(forces.array().square().colwise().mean(), 0.5) < kFarOut)
      break;
    // The noise keeps the chains apart, so that they still show the scales.
    const Eigen::MatrixXd tried =
        points +
        metric_.Times((forces + source_.Normals(points.rows(), points.cols())) *
                      rates.asDiagonal());
    const Evaluated there = source_.At(tried);
    for (Eigen::Index i = 0; i < points.cols(); ++i) {
      const bool is_higher = there.logs[i] > here.logs[i];
      rates[i] = std::min(rates[i] * (is_higher ? 2 : 0.25), 1.0);
      if (!is_higher) continue;
      points.col(i) = tried.col(i);
      here.logs[i] = there.logs[i];
      here.gradients.col(i) = there.gradients.col(i);
      chains_[i].point = {tried.col(i), there.logs[i], there.gradients.col(i)};
    }
    metric_ = Metric(points, here.gradients, source_);
  }
}

ChainDraws Ensemble::Settle() {
  Climb();
  const auto log_density = [](const Chain& chain) {
    return chain.point.log_density;
  };
  // The standard deviation of a Gaussian's log density, and a margin.
  const double usual_change =
      1 + std::sqrt(static_cast<double>(metric_.scales().size()) / 2);
  Tune({.length = 8, .most_doublings = 4});
  for (int run = 0; run < kMostSettlingRuns && source_.ok(); ++run) {
    const double before = MedianOf(log_density);
    History history =
        Tune({.length = 12, .most_doublings = std::min(5 + run / 2, 7)});
    const bool is_steady =
        std::abs(MedianOf(log_density) - before) < usual_change;
    if ((run > 0 && is_steady) || run + 1 == kMostSettlingRuns)
      return {.points = std::move(history.points),
              .chains = std::ssize(chains_)};
  }
  return {.points = positions(), .chains = std::ssize(chains_)};
}

Ensemble::Outcome Ensemble::Draw(int length) {
  Tune({.length = 16, .most_doublings = 7});
  Tune({.length = 36, .most_doublings = 8});
  History history = Run({.length = 16, .most_doublings = 8});
  const double log_step =
      MedianOf([](const Chain& chain) { return chain.log_step; });
  for (Chain& chain : chains_) chain.log_step = log_step;
  Schedule schedule{
      .length = 16, .most_doublings = kMostDoublings, .tunes_steps = false};
  for (int k = 0;
       k < kMostHalvings && history.divergent_share > kDivergentShareToShorten;
       ++k) {
    for (Chain& chain : chains_) chain.log_step -= kLog2;
    history = Run(schedule);
  }

  const auto chains = static_cast<int>(chains_.size());
  schedule.length = length;
  for (const double most_r_hat : kMostEnsembleRHat) {
    if (history.divergent_share > 2 * kMostDivergentShare) break;
    history = Run(schedule);
    if (history.divergent_share > kMostDivergentShare) break;
    const MixingCheck mixing = MixingOf(history.points, chains);
    if (mixing.SplitRHat() < most_r_hat && !mixing.HasStrayChain())
      return {{.points = std::move(history.points), .chains = chains},
              history.divergent_share};
    schedule.moves_in_draw = kMovesInRepeatedDraw;
  }
  const bool diverges = history.divergent_share > kMostDivergentShare;
  return {{.points = std::move(history.points), .chains = chains},
          history.divergent_share,
          Doubt{diverges ? Doubt::kDivergences : Doubt::kChainsDisagree}};
}

}  // namespace localmass::core
