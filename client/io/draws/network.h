#ifndef LOCALMASS_CLIENT_IO_DRAWS_NETWORK_H_
#define LOCALMASS_CLIENT_IO_DRAWS_NETWORK_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/draws/safetensors.h"
#include "client/io/draws/select.h"
#include "client/io/draws/tensor_recipe.h"

namespace localmass::io {

// A network's independent normal weights, in safetensors files. The caller
// provides their memory, since a copy would take hundreds of megabytes.
class NormalWeights {
 public:
  // The tensors' bytes must outlive the result.
  static absl::StatusOr<NormalWeights> Open(
      const std::map<std::string, Tensor>& tensors, absl::string_view recipe,
      const DrawsOptions& options);

  std::vector<Variable> Variables() const;
  int64_t dimension() const { return Dimension(picks_); }
  const std::vector<std::string>& notes() const { return notes_; }

  // Whether it is a mean or a scale.
  bool Uses(absl::string_view tensor) const;

  // Each span has dimension() values.
  absl::Status Read(absl::Span<double> loc, absl::Span<double> scale) const;

 private:
  struct Layer {
    std::string loc_name;
    std::string scale_name;
    Tensor loc;
    Tensor scale;
  };

  absl::StatusOr<std::vector<Variable>> PairTensors(
      const std::map<std::string, Tensor>& tensors);

  TensorRecipe recipe_;
  std::vector<Layer> layers_;
  std::vector<Pick> picks_;
  std::vector<std::string> notes_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_NETWORK_H_
