#ifndef LOCALMASS_CLIENT_IO_DRAWS_SAMPLE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SAMPLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/io/draws/variable.h"

namespace localmass::io {

// How the rows were made, as in measure.proto.
enum class RowKind { kChains, kIndependent, kResampled };

// The selected draws of one file, or of several.
struct SelectedDraws {
  std::vector<Variable> variables;
  int64_t dimension = 0;
  std::vector<double> values;  // One draw after another.
  std::vector<int64_t> chain_lengths;
  std::vector<double> log_weights;  // None, or one a draw.
  // As in a Cobaya chain. The weights of several files then have one scale.
  bool weights_count_repeats = false;
  std::string stan_method;  // Empty unless Stan made it.
  RowKind kind = RowKind::kChains;
  int significant_digits = 0;  // 0 unless the file states them.
  std::vector<std::string> notes;
};

// Says where a draw's coordinate stands in the file. The coordinate after the
// last is the draw's weight.
using PlaceOfValue =
    absl::FunctionRef<std::string(int64_t draw, int64_t coordinate)>;

// Leaves only finite values. NaN is a missing one, whose draw is refused or
// dropped. Infinity is always refused: to drop it would bias every mass.
absl::Status SettleMissing(bool drop_missing, PlaceOfValue place,
                           SelectedDraws& sample);

// Adds the chains of another file of the same run, whose elements may be in
// another order.
absl::Status AppendChains(const SelectedDraws& more, SelectedDraws& sample);

// The notes on the parts of one run, each after its part's name. One that every
// part has is given once, after `all_parts`.
struct NotesOfPart {
  std::string part;
  std::vector<std::string> notes;
};
std::vector<std::string> MergeNotes(absl::Span<const NotesOfPart> parts,
                                    const std::string& all_parts);

// The note for a run whose sampler diverged.
std::string DivergenceNote(int64_t divergent, int64_t draws);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SAMPLE_H_
