#ifndef LOCALMASS_CLIENT_IO_DRAWS_WEIGHTS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_WEIGHTS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/draws/options.h"
#include "client/io/draws/sample.h"
#include "client/io/draws/select.h"

// Which variable of a file, if any, weights its draws.
namespace localmass::io {

// Whose names a file has. A model may call a parameter log_weight or draw.
enum class NameSource { kAnyones, kAModels };

struct Weights {
  size_t source = 0;  // Among the variables offered.
  bool are_logarithms = false;
  bool count_repeats = false;
};

// Whether these are the columns of a Cobaya or GetDist chain.
bool IsGetDistChain(const std::vector<std::string>& columns);

// Goes by the options, or else by the names. It makes the weights bookkeeping,
// and notes both what it took and what could have been weights.
absl::StatusOr<std::optional<Weights>> FindWeights(
    NameSource names, const DrawsOptions& options, Offer& offer,
    std::vector<std::string>& notes);

// Gives the sample these weights, one for each draw. NaN is a missing one.
absl::Status SetWeights(const Weights& weights, std::vector<double> values,
                        PlaceOfValue place, SelectedDraws& sample);

// Turns counts of repeats back into the chain that they stand for. Fractions,
// and counts that would make it very large, stay weights.
void ExpandRepeats(SelectedDraws& sample);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_WEIGHTS_H_
