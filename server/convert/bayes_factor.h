#ifndef LOCALMASS_SERVER_CONVERT_BAYES_FACTOR_H_
#define LOCALMASS_SERVER_CONVERT_BAYES_FACTOR_H_

#include "absl/status/statusor.h"
#include "localmass/core/bayes_factor.h"
#include "localmass/v1/bayes_factor.pb.h"
#include "server/convert/model_caller.h"

namespace localmass::server {

absl::StatusOr<core::BayesFactors> BayesFactorsOf(
    const v1::ComputeBayesFactorsRequest& request,
    const RequestContext& context);

void ToProto(const core::BayesFactors& from,
             v1::ComputeBayesFactorsResponse& to);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_BAYES_FACTOR_H_
