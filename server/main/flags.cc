#include "server/main/flags.h"

#include <climits>
#include <cstdint>
#include <functional>
#include <map>
#include <sstream>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace localmass::server {
namespace {

constexpr int kUsageError = 2;

// The resolver would wrap a port that is too large.
bool IsHostAndPort(absl::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == 0 || colon == absl::string_view::npos) return false;
  const absl::string_view digits = text.substr(colon + 1);
  int port = 0;
  return absl::SimpleAtoi(digits, &port) && digits == absl::StrCat(port) &&
         port >= 0 && port <= 65535;
}

bool ParseSize(std::string text, int64_t& bytes) {
  try {
    CLI::AsSizeValue(/*kb_is_1000=*/true)(text);  // Rewrites it as bytes.
  } catch (const CLI::ValidationError&) {
    return false;
  }
  return absl::SimpleAtoi(text, &bytes);
}

class FlagSet {
 public:
  explicit FlagSet(CLI::App& app) : app_(app) {}

  // Names the part of the help in which the next flags stand.
  void Group(const std::string& name) { group_ = name; }

  CLI::Option* Address(const std::string& name, std::string& value,
                       const std::string& help) {
    return Add(name, "HOST:PORT", value, help,
               "HOST:PORT, such as 127.0.0.1:50051",
               [&value](const std::string& text) {
                 value = text;
                 return IsHostAndPort(text);
               });
  }

  CLI::Option* File(const std::string& name, std::string& value,
                    const std::string& help) {
    return Add(name, "FILE", "", help, "a file's path",
               [&value](const std::string& text) {
                 value = text;
                 return !text.empty();
               });
  }

  template <typename Integer>
  void Count(const std::string& name, Integer& value, int64_t most,
             const std::string& help) {
    Add(name, "N", absl::StrCat(value), help,
        absl::StrCat("a whole number from 1 to ", most),
        [&value, most](const std::string& text) {
          return absl::SimpleAtoi(text, &value) && value >= 1 && value <= most;
        });
  }

  void Size(const std::string& name, int64_t& value, int64_t most,
            const std::string& help) {
    Add(name, "SIZE", absl::StrCat(value / kMiB, "MiB"), help,
        absl::StrCat("a size such as 64MiB, from 1KiB to ", most / kMiB, "MiB"),
        [&value, most](const std::string& text) {
          return ParseSize(text, value) && value >= kKiB && value <= most;
        });
  }

  void Duration(const std::string& name, absl::Duration& value,
                absl::Duration least, const std::string& help) {
    Add(name, "TIME", absl::FormatDuration(value), help,
        absl::StrCat("a duration such as 30s or 5m, from ",
                     absl::FormatDuration(least), " to 240h"),
        [&value, least](const std::string& text) {
          return absl::ParseDuration(text, &value) && value >= least &&
                 value <= absl::Hours(240);
        });
  }

  void Level(const std::string& name, LogLevel& value,
             const std::string& help) {
    Add(name, "LEVEL", "info", help, "info, warning, error or off",
        [&value](const std::string& text) {
          const std::map<std::string, LogLevel> levels = {
              {"info", LogLevel::kInfo},
              {"warning", LogLevel::kWarning},
              {"error", LogLevel::kError},
              {"off", LogLevel::kOff}};
          if (!levels.contains(text)) return false;
          value = levels.at(text);
          return true;
        });
  }

 private:
  // The value is checked in the option's callback, because newer versions of
  // CLI11 silently drop an environment variable that fails a validator.
  CLI::Option* Add(const std::string& name, const std::string& type,
                   const std::string& default_text, const std::string& help,
                   const std::string& rule,
                   const std::function<bool(const std::string&)>& parse) {
    const std::string variable =
        "LOCALMASS_" +
        absl::StrReplaceAll(absl::AsciiStrToUpper(name), {{"-", "_"}});
    const auto set = [=](const std::string& text) {
      if (parse(text)) return;
      throw CLI::ValidationError(absl::StrCat("--", name, " (", variable,
                                              ") is \"", text,
                                              "\"; it must be ", rule));
    };
    return app_.add_option_function<std::string>("--" + name, set, help)
        ->type_name(type)
        ->default_str(default_text)
        ->envname(variable)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group(group_);
  }

  CLI::App& app_;
  std::string group_;
};

void AddLimits(FlagSet& set, ServerOptions& server) {
  constexpr int64_t kHuge = int64_t{1} << 60;
  constexpr int64_t kLargestMessage = 2047 * kMiB;  // Protobuf's own limit.
  constexpr int64_t kMostStreams = 10'000;          // Each is a thread.
  Limits& limits = server.limits;
  set.Group("Limits");
  set.Size("max-request-size", limits.max_request_bytes, kLargestMessage,
           "Largest request");
  set.Size("max-response-size", limits.max_response_bytes, kLargestMessage,
           "Largest response");
  set.Size("max-memory", limits.max_memory_bytes, kHuge,
           "Memory for all calls in flight; by default half of the process's");
  set.Count("max-coordinates", limits.max_coordinates, kHuge,
            "Largest dimension of a measure");
  set.Count("max-matrix-side", limits.max_matrix_side, INT_MAX,
            "Largest side of a matrix to factorise");
  set.Count("max-radii", limits.max_radii, INT_MAX, "Most radii in a call");
  set.Count("max-depth", limits.max_depth, kHighestMaxDepth,
            "Deepest nesting of measures");
  set.Count("max-evaluations", limits.max_evaluations, kHuge,
            "Most work in a call, in density evaluations");
  set.Duration("max-call-time", limits.max_call_time, absl::Milliseconds(1),
               "Longest time for a call, whatever its deadline");
  set.Duration("max-reply-time", limits.max_reply_time, absl::Milliseconds(1),
               "Longest wait for a message from a caller that holds a model");
  set.Duration("max-stream-time", limits.max_stream_time, absl::Milliseconds(1),
               "Longest time for a call on a model, with the caller's share");
  set.Count("max-streams", server.max_streams, kMostStreams,
            "Most calls on callers' models at once");
  set.Count("max-connections", server.listener.max_connections, INT_MAX,
            "Most connections; fewer if the limit on open files is too low");
  set.Duration("max-handshake-time", server.listener.max_handshake_time,
               absl::Milliseconds(100),
               "Longest wait for a connection's first byte, and then for the "
               "rest of its handshake");
  set.Duration("max-connection-idle", server.max_connection_idle,
               absl::Milliseconds(100),
               "When a connection without a call is closed");
  set.Count("max-queued-calls", server.max_queued_calls, INT_MAX,
            "Most small calls that may wait, and most large ones");
}

void AddFlags(CLI::App& app, Flags& flags) {
  FlagSet set(app);
  set.Group("Serving");
  set.Address("listen", flags.server.address,
              "Where to serve; port 0 picks a free port");
  set.Count("threads", flags.server.threads, kMostThreads,
            "Threads that compute; by default one for each usable CPU");
  set.Duration("max-connection-age", flags.server.max_connection_age,
               absl::Milliseconds(100),
               "When clients must reconnect, and so find new replicas");
  set.Duration("drain-delay", flags.drain_delay, absl::ZeroDuration(),
               "On SIGTERM, how long to report NOT_SERVING but still answer");
  set.Duration("drain-timeout", flags.drain_timeout, absl::ZeroDuration(),
               "After that, how long calls in flight may take to finish");

  set.Group("TLS (files are read again when they change)");
  CLI::Option* certificate = set.File("tls-cert", flags.tls.certificate,
                                      "The server's certificate chain, in PEM");
  CLI::Option* key =
      set.File("tls-key", flags.tls.key, "Its private key, in PEM");
  certificate->needs(key);
  key->needs(certificate);
  set.File("tls-client-ca", flags.tls.client_authority,
           "Require client certificates signed by these authorities")
      ->needs(certificate);

  set.Group("Monitoring");
  set.Address("health-listen", flags.health_address,
              "Also answer health checks here, without TLS");
  set.Address("metrics-listen", flags.metrics_address,
              "Serve Prometheus metrics here, at /metrics");
  set.Level("log-level", flags.log_level,
            "info (a line for every call), warning, error or off");
  AddLimits(set, flags.server);
}

}  // namespace

std::variant<Flags, EarlyExit> ParseFlags(int argc, const char* const* argv) {
  CLI::App app("Serves small-ball mass, Mass Index and local RE-KL over gRPC.",
               "localmass-server");
  app.set_version_flag("--version", "localmass-server " LOCALMASS_VERSION);
  Flags flags;
  AddFlags(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream text;
    const bool failed = app.exit(error, text, text) != 0;
    return EarlyExit{.code = failed ? kUsageError : 0, .text = text.str()};
  }
  return flags;
}

}  // namespace localmass::server
