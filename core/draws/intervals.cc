#include "core/draws/intervals.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>

namespace localmass::core {
namespace {

namespace policies = boost::math::policies;
using Policy =
    policies::policy<policies::promote_double<false>, policies::digits10<9>,
                     policies::domain_error<policies::ignore_error>,
                     policies::overflow_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>,
                     policies::rounding_error<policies::ignore_error>>;

// The probability below which the hits would be too many.
double LowerLimit(double hits, double misses, double tail) {
  // Below this the limit underflows.
  if (hits < 0.01) return 0;
  // Past this the law is Poisson's, which is the more stable to invert.
  if (misses > 1e7 * (hits + 1)) {
    return boost::math::gamma_p_inv(hits, tail, Policy()) / (hits + misses);
  }
  return boost::math::ibeta_inv(hits, misses + 1, tail, Policy());
}

double UpperLimit(double hits, double misses, double tail) {
  if (misses < 0.01) return 1;
  if (misses > 1e7 * (hits + 1)) {
    return boost::math::gamma_q_inv(hits + 1, tail, Policy()) / (hits + misses);
  }
  return boost::math::ibetac_inv(hits + 1, misses, tail, Policy());
}

}  // namespace

double StudentQuantile(double freedom, double risk) {
  const boost::math::students_t_distribution<double, Policy> law(
      std::min(freedom, 1e30));
  return quantile(complement(law, risk / 2));
}

std::pair<double, double> BinomialInterval(double hits, double misses,
                                           double risk) {
  if (hits <= misses) {
    return {LowerLimit(hits, misses, risk / 2),
            UpperLimit(hits, misses, risk / 2)};
  }
  const auto [lower, upper] = BinomialInterval(misses, hits, risk);
  return {1 - upper, 1 - lower};
}

double BinomialLowerTail(double hits, double misses, double probability) {
  if (misses < 0.01) return 1;
  return boost::math::ibetac(hits + 1, misses, probability, Policy());
}

}  // namespace localmass::core
