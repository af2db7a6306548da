#ifndef CORE_INFERENCE_TABLE_PROPOSAL_H_
#define CORE_INFERENCE_TABLE_PROPOSAL_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/proposal.h"

namespace localmass::core {

// Independent coordinates, each a histogram of its own prior times a Gaussian
// bell. It follows the poles, edges and tails that no ellipse can.
class TableProposal final : public Proposal {
 public:
  // The prior alone, drawn in towards the center of a round ball.
  static absl::StatusOr<TableProposal> OfPrior(const LogDensity& density,
                                               Work& work);
  // With bells that give about these means and standard deviations.
  static absl::StatusOr<TableProposal> Matching(const LogDensity& density,
                                                const Values& means,
                                                const Values& deviations,
                                                Work& work);

  Points Draw(const Points& uniforms) const override;
  Values LogDensities(const Points& points) const override;

  struct Table {
    Values edges;
    Values log_heights;  // Of the cells between them.
    Values cumulative;   // At each edge.
  };

 private:
  std::vector<Table> tables_;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_TABLE_PROPOSAL_H_
