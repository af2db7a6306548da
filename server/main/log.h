// The server's log: one JSON object a line, on stderr.
#ifndef LOCALMASS_SERVER_MAIN_LOG_H_
#define LOCALMASS_SERVER_MAIN_LOG_H_

#include "absl/strings/string_view.h"
#include "server/runtime/options.h"

namespace localmass::server {

enum class LogLevel { kInfo, kWarning, kError, kOff };

// Also takes over the messages of gRPC and protobuf. A thread of its own writes
// the lines; if stderr blocks, old lines are dropped and calls carry on.
void StartLog(LogLevel level);

// Writes what is pending, giving up after a second.
void FlushLog();

// `event` is a fixed identifier; `message` may be any bytes.
void LogEvent(LogLevel level, absl::string_view event,
              absl::string_view message);

void LogCall(const CallRecord& call);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_LOG_H_
