#ifndef CORE_NUMERICS_TRUNCATED_NORMAL_H_
#define CORE_NUMERICS_TRUNCATED_NORMAL_H_

namespace localmass::core {

// The standard normal law between `low` and low + `width`, which may be far in
// a tail or narrower than the spacing of doubles there.
class TruncatedNormal {
 public:
  TruncatedNormal(double low, double width);

  struct Draw {
    double offset = 0;  // From `low`.
    // Its mean, over a uniform number, is the interval's mass.
    double log_weight = 0;
  };
  Draw At(double uniform) const;

  // To a few digits, which is enough to steer by.
  double mean() const;
  double variance() const;

 private:
  enum Regime { kNarrow, kFar, kPlain };

  double width_;
  bool mirrored_;  // So that the far end is the upper one.
  double near_;    // The lower end, once mirrored.
  Regime regime_;
  double tail_ = 0;  // Beyond the near end.
  double mass_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_NUMERICS_TRUNCATED_NORMAL_H_
