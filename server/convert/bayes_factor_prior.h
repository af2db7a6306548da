// Says in words which prior a model's Bayes factors depend on.
#ifndef SERVER_CONVERT_BAYES_FACTOR_PRIOR_H_
#define SERVER_CONVERT_BAYES_FACTOR_PRIOR_H_

#include <cstdint>
#include <string>
#include <vector>

#include "localmass/v1/measure.pb.h"

namespace localmass::server {

struct NamedCoordinate {
  std::string name;
  int64_t coordinate = 0;
};

// Such as "a, b ~ normal(0, 10); s ~ half_cauchy(5)". With no parameters, it is
// the short form of the whole prior.
std::string PriorInWords(const v1::Posterior& model, int64_t dimension,
                         const std::vector<NamedCoordinate>& parameters);

}  // namespace localmass::server

#endif  // SERVER_CONVERT_BAYES_FACTOR_PRIOR_H_
