"""The connection to the service: balancing, retries, keepalive and TLS."""

import contextlib
import threading
import time
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import grpc

from localmass._connection_faults import explained
from localmass._loopback import is_loopback
from localmass._results import Error

SERVICE = "localmass.v1.LocalMassService"

# The policy for balancing and retries, which the C++ client shares.
_SERVICE_CONFIG = files("localmass").joinpath("service_config.json").read_text("utf-8")

_Pems = tuple[bytes | None, ...]


@dataclass(frozen=True)
class Tls:
    """Paths of PEM files, which may be replaced while the client runs.

    Without ca_file the system's authorities are trusted. certificate_file and
    key_file are for mutual TLS. server_name is the name expected of the server,
    where that is not the target's host.
    """

    ca_file: str | Path | None = None
    certificate_file: str | Path | None = None
    key_file: str | Path | None = None
    server_name: str | None = None


def _read_pem(path: str | Path | None, label: str) -> bytes | None:
    if path is None:
        return None
    pem = Path(path).read_bytes()
    if f"{label}-----".encode() not in pem:
        raise ValueError(f"{path} holds no {label} in PEM form")
    return pem


def _read_pems(tls: Tls | None) -> _Pems:
    if tls is None:
        return ()
    if (tls.certificate_file is None) != (tls.key_file is None):
        raise ValueError("mutual TLS needs both certificate_file and key_file")
    return (
        _read_pem(tls.ca_file, "CERTIFICATE"),
        _read_pem(tls.key_file, "PRIVATE KEY"),
        _read_pem(tls.certificate_file, "CERTIFICATE"),
    )


class Connection:
    """Holds a channel, and replaces it when the TLS files change."""

    def __init__(
        self, target: str, tls: Tls | None, keepalive: float, max_response_bytes: int
    ) -> None:
        if not keepalive >= 1:
            raise ValueError(f"keepalive is {keepalive}; it must be at least 1 second")
        keepalive_ms = round(1000 * keepalive)
        self._options: list[tuple[str, str | int]] = [
            ("grpc.service_config", _SERVICE_CONFIG),
            ("grpc.max_receive_message_length", max_response_bytes),
            ("grpc.per_rpc_retry_buffer_size", 2**31 - 1),
            ("grpc.keepalive_time_ms", keepalive_ms),
            ("grpc.keepalive_timeout_ms", keepalive_ms),
            ("grpc.http2.ping_timeout_ms", keepalive_ms),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.max_reconnect_backoff_ms", 5000),
        ]
        if is_loopback(target):
            self._options.append(("grpc.enable_http_proxy", 0))
        if tls and tls.server_name:
            self._options.append(("grpc.ssl_target_name_override", tls.server_name))
        self._target = target
        self._tls = tls
        self.is_closed = False
        self._lock = threading.Lock()
        self._pems = _read_pems(tls)
        self._channel = self._open()

    def channel(self) -> grpc.Channel:
        # grpcio cannot watch files itself, so each call looks at them.
        with self._lock:
            try:
                pems = _read_pems(self._tls)
            except (OSError, ValueError):
                return self._channel  # They are being replaced just now.
            if pems != self._pems:
                # Not closed: calls in flight finish on the old channel.
                self._pems = pems
                self._channel = self._open()
            return self._channel

    def start(self, path: str, request: bytes, timeout: float | None) -> grpc.Future:
        return self.channel().unary_unary(f"/{path}").future(request, timeout=timeout)

    def finish(self, future: grpc.Future) -> bytes:
        try:
            response: bytes = future.result()
            return response
        except grpc.RpcError as error:
            raise self.error(error.code().name, error.details()) from None
        finally:
            future.cancel()  # After Ctrl-C, this stops the server's work.

    def error(self, code: str, message: str) -> Error:
        if code == "UNAVAILABLE":
            tls = self._tls or Tls()
            uses_tls = self._tls is not None
            message = explained(message, uses_tls, tls.ca_file, tls.certificate_file)
        return Error(code, message)

    def pause(self, seconds: float) -> None:
        """Waits on a call meanwhile, since grpcio reconnects only while one waits."""
        end = time.monotonic() + seconds
        with contextlib.suppress(grpc.RpcError):
            check = self.channel().unary_unary("/grpc.health.v1.Health/Check")
            check(b"", timeout=seconds, wait_for_ready=True)
        time.sleep(max(end - time.monotonic(), 0))

    def close(self) -> None:
        self.is_closed = True
        self._channel.close()

    def _open(self) -> grpc.Channel:
        if self._tls is None:
            return grpc.insecure_channel(self._target, self._options)
        credentials = grpc.ssl_channel_credentials(*self._pems)
        return grpc.secure_channel(self._target, credentials, self._options)
