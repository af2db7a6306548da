#ifndef LOCALMASS_CLIENT_IO_DRAWS_SAMPLE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SAMPLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/io/draws/draw_store.h"
#include "client/io/draws/options.h"
#include "client/io/draws/variable.h"

namespace localmass::io {

// How the rows were made, as in measure.proto.
enum class RowKind { kChains, kIndependent, kResampled };

// The selected draws of one file, or of several.
struct SelectedDraws {
  int64_t Numbers() const;

  std::vector<Variable> variables;
  DrawStore values;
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

// Fills a sample's values, and leaves only finite ones. NaN is a missing one,
// whose draw is refused or dropped. Infinity is always refused: to drop it
// would bias every mass.
class DrawCollector {
 public:
  // `place` and the sample's weights count the draws as they are added.
  DrawCollector(bool drop_missing, PlaceOfValue place, SelectedDraws& sample)
      : drop_missing_(drop_missing), place_(place), sample_(sample) {}

  // One draw after another.
  absl::Status Add(std::vector<double> band);
  // Needs the weights, and the chains' lengths. `order` lists the draws chain
  // after chain, if they were not added so.
  absl::Status Finish(absl::Span<const int64_t> order = {});

 private:
  absl::Status Settle(int64_t draw, int64_t coordinate, double value);

  bool drop_missing_;
  PlaceOfValue place_;
  SelectedDraws& sample_;
  std::vector<bool> is_complete_;
};

// Adds the chains of another file of the same run, whose elements may be in
// another order.
absl::Status AppendChains(SelectedDraws more, SelectedDraws& sample);

// The options for one of the files or parts of a run, given what was read
// before it.
DrawsOptions OptionsForPart(DrawsOptions options, size_t part, size_t parts,
                            int64_t numbers_before);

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
