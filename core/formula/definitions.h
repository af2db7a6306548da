#ifndef CORE_FORMULA_DEFINITIONS_H_
#define CORE_FORMULA_DEFINITIONS_H_

#include "absl/types/span.h"

namespace localmass::core {

// A function of the formula language that is written in the language itself.
struct Definition {
  const char* name;
  const char* arguments;  // Separated by spaces.
  const char* body;
};

absl::Span<const Definition> Definitions();

}  // namespace localmass::core

#endif  // CORE_FORMULA_DEFINITIONS_H_
