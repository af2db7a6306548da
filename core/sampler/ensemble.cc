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
constexpr int kMostDoublings = 10;
// A first run must meet the lower of each pair, and its longer repeat the
// higher.
constexpr std::array kMostEnsembleRHat = {1.03, 1.1};
constexpr std::array kMostDivergentShare = {0.01, 0.02};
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

WeightedPoints Ensemble::Settle() {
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
  Run({.length = 16, .most_doublings = 8});
  const double log_step =
      MedianOf([](const Chain& chain) { return chain.log_step; });
  for (Chain& chain : chains_) chain.log_step = log_step;

  const auto chains = static_cast<int>(chains_.size());
  Outcome outcome;
  for (size_t attempt = 0; attempt < kMostEnsembleRHat.size(); ++attempt) {
    History history =
        Run({.length = length,
             .most_doublings = kMostDoublings,
             .tunes_steps = false,
             .moves_in_draw = outcome.doubt ? kMovesInRepeatedDraw : 1});
    const MixingCheck mixing = MixingOf(history.points, chains);
    outcome = {{.points = std::move(history.points), .chains = chains},
               history.divergent_share};
    if (outcome.divergent_share > kMostDivergentShare[attempt]) {
      outcome.doubt = {Doubt::kDivergences};
      for (Chain& chain : chains_) chain.log_step -= kLog2;
    } else if (mixing.SplitRHat() > kMostEnsembleRHat[attempt] ||
               mixing.HasStrayChain()) {
      outcome.doubt = {Doubt::kChainsDisagree};
    } else {
      break;
    }
  }
  return outcome;
}

}  // namespace localmass::core
