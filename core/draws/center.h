#ifndef CORE_DRAWS_CENTER_H_
#define CORE_DRAWS_CENTER_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/draws/series.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {

// What draws show of their measure at one point.
struct CenterReading {
  MassIndex index;  // Its warnings go to the Work.
  // Of a density that is positive and finite there, averaged over directions.
  std::optional<Estimate> log_density;
};

absl::StatusOr<CenterReading> ReadCenter(const Measure& draws, Broadcast center,
                                         Work& work);

}  // namespace localmass::core

#endif  // CORE_DRAWS_CENTER_H_
