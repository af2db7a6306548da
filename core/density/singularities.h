#ifndef CORE_DENSITY_SINGULARITIES_H_
#define CORE_DENSITY_SINGULARITIES_H_

#include <vector>

#include "core/density/component.h"

namespace localmass::core {

// Of the components, and of the power-log factors of their likelihoods.
std::vector<Singularity> SingularitiesOf(
    const std::vector<Component>& components);

// The kind of a landmark that is no peak.
Singularity::Kind KindAt(const LineMeasure& line, const Landmark& mark);

}  // namespace localmass::core

#endif  // CORE_DENSITY_SINGULARITIES_H_
