#ifndef CORE_SAMPLER_SLICE_CHAINS_H_
#define CORE_SAMPLER_SLICE_CHAINS_H_

#include <Eigen/Core>
#include <vector>

#include "absl/types/span.h"
#include "core/sampler/frame.h"

namespace localmass::core {

// What a run of the chains saw on one slice.
struct SliceRecord {
  // How much higher the log density of a chain's z is in the frame above, and
  // in the frame below. A row is a chain.
  Eigen::MatrixXd up;
  Eigen::MatrixXd down;
  double split_r_hat = 1;
  double divergent_share = 0;
  // The z that were kept, a block of all chains at a time, and the log density
  // of each.
  std::vector<Eigen::MatrixXd> kept;
  std::vector<Eigen::VectorXd> kept_logs;
};

// Hamiltonian Monte Carlo on every slice at once. Its integrator is exact for a
// standard normal z, so only what the frame misses limits the step. It refers
// to the frames and the source.
class SliceChains {
 public:
  // Starts the chains, and tunes each slice's step.
  SliceChains(absl::Span<const Frame> frames, GradientSource& source);

  // `length` must be even. It keeps so many blocks of each slice, or all.
  std::vector<SliceRecord> Run(int length,
                               absl::Span<const int> blocks_to_keep);

 private:
  // The chains of one slice.
  struct State {
    void Take(Eigen::Index chain, const Eigen::MatrixXd& new_z,
              const Evaluated& new_at) {
      z.col(chain) = new_z.col(chain);
      at.logs[chain] = new_at.logs[chain];
      at.gradients.col(chain) = new_at.gradients.col(chain);
    }

    Eigen::MatrixXd z;
    Evaluated at;
  };

  // Returns the error in each chain's energy, a column for each slice.
  Eigen::ArrayXXd Move();
  // Scales each z by a random factor. In a heavy tail, a Hamiltonian move
  // changes the radius too slowly.
  void Rescale();
  void CompareWithNeighbours(Side side, Eigen::Index column,
                             std::vector<SliceRecord>& records);

  absl::Span<const Frame> frames_;
  GradientSource& source_;
  std::vector<State> states_;
  std::vector<double> steps_;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_SLICE_CHAINS_H_
