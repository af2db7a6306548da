#ifndef CORE_SAMPLER_ENSEMBLE_H_
#define CORE_SAMPLER_ENSEMBLE_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "core/sampler/doubt.h"
#include "core/sampler/gradient_source.h"
#include "core/sampler/metric.h"
#include "core/sampler/no_u_turn.h"

namespace localmass::core {

inline constexpr int kEnsembleChains = 32;

// Many short chains of the No-U-Turn sampler, which tune one metric together.
class Ensemble {
 public:
  struct Outcome {
    ChainDraws draws;
    double divergent_share = 0;  // Of the moves.
    std::optional<Doubt> doubt;
  };

  // `starts` has a point for each chain, and each has mass.
  Ensemble(const Eigen::MatrixXd& starts, GradientSource& source);

  // Brings the chains to the mass. Returns their last few points, which are
  // typical but not yet a fair sample.
  ChainDraws Settle();
  // After Settle: finishes the tuning, and keeps so many draws of each chain.
  Outcome Draw(int length);

  Eigen::MatrixXd positions() const;
  const Metric& metric() const { return metric_; }

 private:
  struct Schedule {
    int length = 0;  // How many draws of each chain are kept.
    int most_doublings = 0;
    bool tunes_steps = true;
    int moves_in_draw = 1;
  };
  struct History {
    Eigen::MatrixXd points;
    Eigen::MatrixXd gradients;  // Only while steps are tuned.
    double divergent_share = 0;
  };
  struct Chain {
    ChainPoint point;
    double log_step = 0;
    NoUTurnMove move;
    int moves = 0;  // In this run.
  };

  Ensemble(const Eigen::MatrixXd& starts, const Evaluated& there,
           GradientSource& source);

  // From starts so far out that no trajectory would keep its energy.
  void Climb();
  History Run(const Schedule& schedule);
  void BeginMove(const Schedule& schedule, Chain& chain);
  void EndMove(const Schedule& schedule, int index, History& history);
  // Runs, and refits the metric to what it saw.
  History Tune(const Schedule& schedule);
  double MedianOf(double (*quantity)(const Chain&)) const;

  GradientSource& source_;
  Metric metric_;
  std::vector<Chain> chains_;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_ENSEMBLE_H_
