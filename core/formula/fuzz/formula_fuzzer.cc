// Compiles any text, and runs what compiles in every way.
#include <cstdint>
#include <utility>

#include "core/formula/expression.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace core = localmass::core;
  auto program =
      core::Compile("formula", {reinterpret_cast<const char*>(data), size},
                    {"a", "b"}, {"x", "y"});
  if (!program.ok()) return 0;
  const core::Expression expression(*std::move(program),
                                    {2, 2, {0, 1, -2.5, 3}});
  const core::Values point = {0.5, 2};
  const core::Values offsets = {0, -0.5, 1e300, 0, -3, 1e-300};
  core::Values sums(3);
  for (const size_t count : {1, 3})
    expression.AddValues({point, offsets.data(), count}, sums.data());
  expression.Differentiate(point);
  expression.SmoothnessAt(point);
  expression.FindUndefined(point);
  return 0;
}
