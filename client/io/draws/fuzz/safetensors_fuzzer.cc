#include <string>
#include <vector>

#include "client/io/draws/fuzz/harness.h"
#include "client/io/draws/network.h"
#include "client/io/draws/safetensors.h"

namespace io = localmass::io;

// The recipe, the selection, the header, and the tensors' bytes. The header's
// length is filled in, or few changes to it would get past the first check.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  absl::string_view input(reinterpret_cast<const char*>(data), size);
  const absl::string_view recipe = io::TakeLine(input);
  const absl::string_view select = io::TakeLine(input);
  io::ParseSafetensors(input).IgnoreError();
  const uint64_t length = input.substr(0, input.find('\n')).size() + 1;
  std::string file(reinterpret_cast<const char*>(&length), sizeof(length));
  file.append(input.data(), input.size());

  const auto tensors = io::ParseSafetensors(file);
  if (!tensors.ok()) return 0;
  std::vector<std::string> notes;
  const auto network = io::OpenNetwork("", {*tensors}, recipe,
                                       {.select = std::string(select)}, notes);
  if (!network.ok()) return 0;
  const auto measure = localmass::parts::TakeWhole(**network);
  if (!measure.ok()) return 0;
  const auto& slab = measure->has_spike_and_slab()
                         ? measure->spike_and_slab().slab()
                         : *measure;
  const auto& scales =
      (slab.has_normal() ? slab.normal() : slab.normal_or_atom()).scale();
  if (scales.size() != (*network)->dimension() ||
      !absl::c_all_of(scales, [&](double scale) {
        return slab.has_normal() ? scale > 0 : scale >= 0;
      })) {
    std::abort();
  }
  return 0;
}
