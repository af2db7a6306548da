#include "server/main/log.h"

#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "spdlog/async.h"
#include "spdlog/sinks/stdout_sinks.h"

// The libraries moved to abseil's logging when it appeared.
#if __has_include("absl/log/log_sink.h")
#define LOCALMASS_HAS_ABSL_LOG
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#else
#include "google/protobuf/stubs/logging.h"
#include "grpc/support/log.h"
#endif

namespace localmass::server {
namespace {

constexpr size_t kPendingLines = 4096;

struct Log {
  Log() {
    logger->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})",
                        spdlog::pattern_time_type::utc);
  }

  std::shared_ptr<spdlog::details::thread_pool> writer =
      std::make_shared<spdlog::details::thread_pool>(kPendingLines, 1);
  std::shared_ptr<spdlog::logger> logger =
      std::make_shared<spdlog::async_logger>(
          "localmass", std::make_shared<spdlog::sinks::stderr_sink_st>(),
          writer, spdlog::async_overflow_policy::overrun_oldest);
};

// Never destroyed: gRPC's threads may log while the process ends.
Log& TheLog() {
  static Log* const log = new Log;
  return *log;
}

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  switch (level) {
    case LogLevel::kInfo:
      return spdlog::level::info;
    case LogLevel::kWarning:
      return spdlog::level::warn;
    case LogLevel::kError:
      return spdlog::level::err;
    case LogLevel::kOff:
      break;
  }
  return spdlog::level::off;
}

// A caller's own mistakes are routine; the server's troubles are not.
LogLevel LevelOf(const CallRecord& call) {
  if (call.code == absl::StatusCode::kInternal) return LogLevel::kError;
  return call.code == absl::StatusCode::kUnavailable ? LogLevel::kWarning
                                                     : LogLevel::kInfo;
}

void LogLibrary(absl::string_view message) {
  LogEvent(LogLevel::kWarning, "library", message);
}

#ifdef LOCALMASS_HAS_ABSL_LOG
void CaptureLibraryMessages() {
  class Sink : public absl::LogSink {
    void Send(const absl::LogEntry& entry) override {
      LogLibrary(entry.text_message());
    }
  };
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  static Sink* const sink = new Sink;
  absl::AddLogSink(sink);
}
#else
void CaptureLibraryMessages() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    LogLibrary(entry->message);
    // gRPC aborts next, and the queued line is the only word of why.
    if (absl::StartsWithIgnoreCase(entry->message, "assertion failed")) {
      LogEvent(LogLevel::kError, "aborted", entry->message);
      FlushLog();
    }
  });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel, const char*, int,
         const std::string& text) { LogLibrary(text); });
}
#endif

}  // namespace

void StartLog(LogLevel level) {
  TheLog().logger->set_level(ToSpdlog(level));
  CaptureLibraryMessages();
}

void FlushLog() {
  // Once this marker has left the queue, the lines before it are written.
  TheLog().logger->flush();
  for (int i = 0; i < 1000 && TheLog().writer->queue_size() > 0; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void LogEvent(LogLevel level, absl::string_view event,
              absl::string_view message) {
  const std::string quoted =
      nlohmann::json(std::string(message))
          .dump(-1, ' ', /*ensure_ascii=*/true,
                nlohmann::json::error_handler_t::replace);
  TheLog().logger->log(
      ToSpdlog(level),
      absl::StrCat(R"("event":")", event, R"(","message":)", quoted));
}

void LogCall(const CallRecord& call) {
  spdlog::logger& logger = *TheLog().logger;
  const spdlog::level::level_enum level = ToSpdlog(LevelOf(call));
  if (!logger.should_log(level)) return;
  // Every string here is one of the server's own identifiers.
  std::string line = absl::StrFormat(
      R"("event":"call","method":"%s","code":"%s","queue_ms":%.3f,)"
      R"("compute_ms":%.3f,"request_bytes":%d,"response_bytes":%d,)"
      R"("memory_bytes":%d)",
      call.method, absl::StatusCodeToString(call.code),
      absl::ToDoubleMilliseconds(call.queue_time),
      absl::ToDoubleMilliseconds(call.compute_time), call.request_bytes,
      call.response_bytes, call.memory_bytes);
  if (!call.refusal.empty()) {
    absl::StrAppend(&line, R"(,"refusal":")", call.refusal, "\"");
  }
  logger.log(level, line);
}

}  // namespace localmass::server
