#ifndef CORE_DIVERGENCE_INTEGRAND_H_
#define CORE_DIVERGENCE_INTEGRAND_H_

#include "core/numerics/log_math.h"

namespace localmass::core {

// RE-KL integrates f(u) = (alpha u + 1 - alpha - u^alpha) / (1 - alpha) of the
// ratio u = q / p. Its three terms cancel near u = 1 and near alpha = 1;
// nothing here does.

// log f(e^log_ratio)
double LogGenerator(double log_ratio, double alpha);

// p f(q / p), from logarithms. Either mass may be 0.
Scaled ReKlIntegrand(const LogValue& log_p, const LogValue& log_q,
                     double alpha);

// The same for positive masses, whose ratio is known better than they are.
Scaled ReKlIntegrand(const LogValue& log_p, const LogValue& log_q,
                     const LogValue& log_ratio, double alpha);

// What mass of q costs where p has none.
Scaled SingularPart(const Scaled& mass, double alpha);

// One direction on one ball.
struct Divergence {
  Divergence& operator+=(const Divergence& other) {
    total += other.total;
    singular_mass += other.singular_mass;
    return *this;
  }

  Scaled total;
  Scaled singular_mass;  // Its cost is part of the total.
};

struct BothWays {
  BothWays& operator+=(const BothWays& other) {
    forward += other.forward;
    reverse += other.reverse;
    return *this;
  }

  Divergence forward;  // D(q || p)
  Divergence reverse;  // D(p || q)
};

// The divergences of two masses that have nothing in common.
BothWays Disjoint(const Scaled& p, const Scaled& q, double alpha);

// The divergence of a product of probability measures, from its factors'.
class DivergenceProduct {
 public:
  explicit DivergenceProduct(double alpha) : alpha_(alpha) {}

  void Multiply(double divergence, double times);
  void Multiply(const DivergenceProduct& other) { sum_ += other.sum_; }
  double value() const;

 private:
  double alpha_;
  double sum_ = 0;  // Of the Renyi divergences, which add.
};

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_INTEGRAND_H_
