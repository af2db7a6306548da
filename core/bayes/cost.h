// What Bayes factors take, foreseen from the sizes of the two measures.
#ifndef CORE_BAYES_COST_H_
#define CORE_BAYES_COST_H_

#include "core/measure/size.h"

namespace localmass::core {

Demand BayesFactorsDemand(const MeasureSize& prior,
                          const MeasureSize& posterior);

}  // namespace localmass::core

#endif  // CORE_BAYES_COST_H_
