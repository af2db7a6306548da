// The prior and the posterior that bayes-factor is given.

#ifndef LOCALMASS_CLIENT_CLI_BAYES_INPUTS_H_
#define LOCALMASS_CLIENT_CLI_BAYES_INPUTS_H_

#include <ostream>

#include "client/cli/options.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::cli {

// A posterior without its data. Constraints are not data, and so they stay.
v1::Measure OwnPrior(const v1::Measure& posterior);

// Notes the slips that give a plausible but wrong factor, and that the service
// cannot see.
void NoteDoubtfulInputs(const Options& options, const v1::Measure& prior,
                        const v1::Measure& posterior, std::ostream& notes);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_BAYES_INPUTS_H_
