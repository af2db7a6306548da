#include <string>
#include <vector>

#include "client/io/draws/fuzz/harness.h"
#include "client/io/draws/network.h"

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
  const auto weights = io::NormalWeights::Open(*tensors, recipe,
                                               {.select = std::string(select)});
  if (!weights.ok()) return 0;
  std::vector<double> loc(weights->dimension());
  std::vector<double> scale(loc.size());
  if (weights->Read(absl::MakeSpan(loc), absl::MakeSpan(scale)).ok() &&
      !absl::c_all_of(scale, [](double value) { return value > 0; })) {
    std::abort();
  }
  return 0;
}
