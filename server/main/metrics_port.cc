#include "server/main/metrics_port.h"

#include <chrono>
#include <thread>
#include <utility>

#include "boost/asio/executor_work_guard.hpp"
#include "boost/asio/io_context.hpp"
#include "boost/asio/posix/stream_descriptor.hpp"
#include "boost/asio/post.hpp"
#include "boost/asio/steady_timer.hpp"
#include "boost/beast/core/flat_buffer.hpp"
#include "boost/beast/http/empty_body.hpp"
#include "boost/beast/http/read.hpp"
#include "boost/beast/http/string_body.hpp"
#include "boost/beast/http/write.hpp"
#include "core/exec/status_macros.h"
#include "server/runtime/listener.h"

namespace localmass::server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;

// One request and its response. The connection closes with this object, which
// lives while it has something to read or write.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(asio::io_context& loop, const std::function<std::string()>& scrape)
      : scrape_(scrape), socket_(loop), timer_(loop) {}

  void Start(FileDescriptor socket, absl::Duration timeout) {
    error_code failure;
    // NOLINTNEXTLINE(bugprone-unused-return-value): it repeats `failure`.
    socket_.assign(socket.get(), failure);
    if (failure) return;
    socket.Release();
    timer_.expires_after(absl::ToChronoMilliseconds(timeout));
    timer_.async_wait([weak = weak_from_this()](error_code) {
      error_code ignored;
      // NOLINTNEXTLINE(bugprone-unused-return-value): it repeats `ignored`.
      if (const auto self = weak.lock()) self->socket_.close(ignored);
    });
    http::async_read(socket_, buffer_, request_,
                     [self = shared_from_this()](error_code error, size_t) {
                       if (!error) self->Respond();
                     });
  }

 private:
  void Respond() {
    const auto path = request_.target().substr(0, request_.target().find('?'));
    if (path != "/metrics" && path != "/metrics/") {
      response_.result(http::status::not_found);
    } else if (request_.method() != http::verb::get) {
      response_.result(http::status::method_not_allowed);
      response_.set(http::field::allow, "GET");
    } else {
      response_.set(http::field::content_type,
                    "text/plain; version=0.0.4; charset=utf-8");
      response_.body() = scrape_();
    }
    response_.keep_alive(false);
    response_.prepare_payload();
    http::async_write(socket_, response_,
                      [self = shared_from_this()](error_code, size_t) {});
  }

  const std::function<std::string()>& scrape_;
  asio::posix::stream_descriptor socket_;
  asio::steady_timer timer_;
  boost::beast::flat_buffer buffer_;
  http::request<http::empty_body> request_;
  http::response<http::string_body> response_;
};

class RunningMetricsPort final : public MetricsPort {
 public:
  explicit RunningMetricsPort(std::function<std::string()> scrape)
      : scrape_(std::move(scrape)) {}

  ~RunningMetricsPort() override {
    listener_.reset();
    loop_.stop();
  }

  absl::Status Listen(const std::string& address,
                      const ListenerOptions& options) {
    LOCALMASS_ASSIGN_OR_RETURN(BoundAddress bound, ListenOn(address));
    const absl::Duration timeout = options.max_handshake_time;
    const auto serve = [this, timeout](FileDescriptor socket, int) {
      asio::post(loop_, [this, timeout, socket = std::move(socket)]() mutable {
        std::make_shared<Exchange>(loop_, scrape_)
            ->Start(std::move(socket), timeout);
      });
    };
    LOCALMASS_ASSIGN_OR_RETURN(
        listener_, Listener::Start(std::move(bound), options, serve));
    return absl::OkStatus();
  }

  const std::string& address() const override { return listener_->address(); }

 private:
  const std::function<std::string()> scrape_;
  asio::io_context loop_;
  // Making a timer makes the loop take its descriptors now, while there are
  // some to take.
  asio::steady_timer first_timer_{loop_};
  std::jthread thread_{[this] {
    const auto keep_running = asio::make_work_guard(loop_);
    loop_.run();
  }};
  std::unique_ptr<Listener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<MetricsPort>> MetricsPort::Start(
    const std::string& address, const ListenerOptions& options,
    std::function<std::string()> scrape) {
  auto port = std::make_unique<RunningMetricsPort>(std::move(scrape));
  LOCALMASS_RETURN_IF_ERROR(port->Listen(address, options));
  return port;
}

}  // namespace localmass::server
