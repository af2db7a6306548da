#ifndef CORE_EXEC_STATUS_MACROS_H_
#define CORE_EXEC_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

#define LOCALMASS_RETURN_IF_ERROR(expression)                            \
  do {                                                                   \
    if (absl::Status status = (expression); !status.ok()) return status; \
  } while (false)

#define LOCALMASS_ASSIGN_OR_RETURN(target, expression) \
  LOCALMASS_ASSIGN_VIA(LOCALMASS_JOIN(result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define LOCALMASS_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                            \
  if (!result.ok()) return result.status();              \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define LOCALMASS_JOIN(a, b) LOCALMASS_JOIN_TOKENS(a, b)
#define LOCALMASS_JOIN_TOKENS(a, b) a##b

#endif  // CORE_EXEC_STATUS_MACROS_H_
