#ifndef CORE_EXEC_LEADING_COLUMNS_H_
#define CORE_EXEC_LEADING_COLUMNS_H_

#include <cstdint>

namespace localmass::core {

// Rows that are not chains are put in order by this many of their first
// columns. A client that cuts draws into parts starts each part with the same
// ones.
inline constexpr int64_t kLeadingColumns = 4;

}  // namespace localmass::core

#endif  // CORE_EXEC_LEADING_COLUMNS_H_
