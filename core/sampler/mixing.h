#ifndef CORE_SAMPLER_MIXING_H_
#define CORE_SAMPLER_MIXING_H_

#include <Eigen/Core>

namespace localmass::core {

// Whether chains of one length agree, from running sums of bounded features of
// their points. Heavy tails would hide a disagreement in the points themselves.
class MixingCheck {
 public:
  MixingCheck(Eigen::Index dimension, Eigen::Index chains, int length);

  // The next point of each chain, with a center of about 0 and a spread of
  // about 1.
  void Add(const Eigen::MatrixXd& standardised);

  // The largest of any feature.
  double SplitRHat() const;
  // Whether some chain stayed in a tail of some coordinate throughout. Among
  // many chains, one such hardly moves R-hat.
  bool HasStrayChain() const;

 private:
  int half_length_;
  int added_ = 0;
  // A row for each feature, and a column for each half of each chain.
  Eigen::ArrayXXd sums_;
  Eigen::ArrayXXd squares_;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_MIXING_H_
