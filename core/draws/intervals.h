#ifndef CORE_DRAWS_INTERVALS_H_
#define CORE_DRAWS_INTERVALS_H_

#include <utility>

namespace localmass::core {

// The t that Student's law passes, on either side, with probability `risk`. The
// degrees of freedom may be infinite.
double StudentQuantile(double freedom, double risk);

// Clopper and Pearson's interval for a probability. The counts may be
// fractions.
std::pair<double, double> BinomialInterval(double hits, double misses,
                                           double risk);

// The probability of at most so many hits, as that interval reckons it.
double BinomialLowerTail(double hits, double misses, double probability);

}  // namespace localmass::core

#endif  // CORE_DRAWS_INTERVALS_H_
