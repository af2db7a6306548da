#ifndef LOCALMASS_CLIENT_IO_DRAWS_ARRAYS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_ARRAYS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "client/io/draws/sample.h"
#include "client/io/draws/select.h"
#include "client/io/draws/weights.h"

// Draws from files that keep an array for each variable.
namespace localmass::io {

// Reads a box of the variable at this position, in row-major order. The box's
// first two axes are those of the draws.
using ReadArray = absl::FunctionRef<absl::StatusOr<std::vector<double>>(
    size_t source, const Box& box)>;

// How each of a file's arrays starts.
struct DrawAxes {
  int64_t chains = 1;
  int64_t draws = 0;
  bool draws_first = false;
  // If given, the draws of the one chain are in fact these chains of these
  // draws.
  std::vector<int64_t> stacked_lengths;
  std::vector<int64_t> stacked_draws;
};

// Reads only what `picks` and `weights` need of `variables`, a band of draws at
// a time. The caller must have made sure that the file can hold them.
absl::StatusOr<SelectedDraws> GatherDraws(absl::Span<const Variable> variables,
                                          absl::Span<const Pick> picks,
                                          const std::optional<Weights>& weights,
                                          const DrawAxes& axes,
                                          const DrawsOptions& options,
                                          ReadArray read);

// Reorders a row-major array of this shape, so that its axis order[i] becomes
// axis i.
std::vector<double> Transpose(std::vector<double> values,
                              absl::Span<const int64_t> shape,
                              absl::Span<const size_t> order);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_ARRAYS_H_
