import select
import shutil
import socket
import subprocess
from pathlib import Path

import grpc
import pytest

import localmass as lm
from localmass._loopback import is_loopback

ROOT = Path(__file__).resolve().parents[3]
MAKE_CERTIFICATES = ROOT / "server/testing/make-certificates"


@pytest.fixture
def pems(tmp_path):
    subprocess.run([MAKE_CERTIFICATES, tmp_path], check=True, capture_output=True)
    return tmp_path


@pytest.fixture
def mutual_server(pems):
    flags = [
        f"--tls-cert={pems}/server.pem",
        f"--tls-key={pems}/server.key",
        f"--tls-client-ca={pems}/ca.pem",
    ]
    with lm.LocalServer(flags) as server:
        yield server


def tls(pems, authority, identity):
    files = [pems / f"{identity}.pem", pems / f"{identity}.key"] if identity else []
    return lm.Tls(pems / f"{authority}.pem", *files, server_name="localhost")


def assert_turned_away(client):
    with pytest.raises(lm.Error, match="UNAVAILABLE"):
        client.check_health(timeout=30)


def test_mutual_tls_needs_valid_certificates_on_both_sides(pems, mutual_server):
    with lm.Client(mutual_server.address, tls=tls(pems, "ca", "client")) as client:
        assert client.mass_index(lm.atom()).regime == "atom"
    for pair in [
        ("ca", None),
        ("ca", "expired-client"),
        ("ca", "other-client"),
        ("other-ca", "client"),
    ]:
        with lm.Client(mutual_server.address, tls=tls(pems, *pair)) as client:
            assert_turned_away(client)


def test_a_refused_connection_gives_the_likely_cause(pems, mutual_server):
    for settings, cause in [
        (None, "may require TLS"),
        (tls(pems, "ca", None), "client certificate, and none was given"),
        (tls(pems, "ca", "other-client"), r"refused the certificate .*other-client"),
        (tls(pems, "other-ca", "client"), "not signed by an authority in .*other-ca"),
    ]:
        with (
            lm.Client(mutual_server.address, tls=settings) as client,
            pytest.raises(lm.Error, match=cause),
        ):
            client.check_health(timeout=30)


@pytest.mark.parametrize("variable", ["https_proxy", "http_proxy", "grpc_proxy"])
def test_loopback_calls_do_not_go_to_a_proxy(variable, monkeypatch):
    for name in ("no_proxy", "no_grpc_proxy", "https_proxy", "grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with lm.LocalServer() as server:
            port = server.address.rpartition(":")[2]
            for target in (server.address, f"dns:///localhost:{port}"):
                with lm.Client(target) as client:
                    client.check_health(timeout=30)
            assert not select.select([proxy], [], [], 0)[0]
            # Left to itself, gRPC does go there.
            with grpc.insecure_channel(server.address) as channel:
                call = channel.unary_unary("/any/call").future(b"")
                assert select.select([proxy], [], [], 30)[0]
                call.cancel()


def test_only_this_machine_is_loopback():
    here = [
        "LOCALHOST.",
        "a.localhost:1",
        "[::1]:1",
        "::1",
        "ipv6:[::ffff:127.0.0.2]:1",
    ]
    here += ["ipv4:127.0.0.1:1,0.0.0.0:2", "dns://resolver/localhost:1", "unix:socket"]
    elsewhere = ["localhost.example:1", "notlocalhost", "dns://127.0.0.1/example:1"]
    elsewhere += ["ipv4:127.0.0.1:1,192.0.2.1:1", "127.example:1"]
    assert [target for target in here + elsewhere if is_loopback(target)] == here


def test_a_running_client_picks_up_new_certificates(pems, mutual_server):
    with lm.Client(
        mutual_server.address, tls=tls(pems, "ca", "expired-client")
    ) as client:
        assert_turned_away(client)
        for suffix in ("pem", "key"):
            shutil.copy(pems / f"client.{suffix}", pems / f"expired-client.{suffix}")
        assert client.mass_index(lm.atom()).regime == "atom"


def test_the_command_line_takes_the_same_files(pems, mutual_server):
    command = [
        "localmass",
        "health",
        "--server",
        mutual_server.address,
        f"--tls-ca={pems}/ca.pem",
        "--tls-server-name=localhost",
    ]
    identity = [f"--tls-cert={pems}/client.pem", f"--tls-key={pems}/client.key"]
    assert subprocess.run(command + identity).returncode == 0
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.stderr.startswith("UNAVAILABLE: ")


def test_bad_tls_files_are_named(pems):
    with pytest.raises(ValueError, match=r"ca\.key holds no CERTIFICATE"):
        lm.Client("127.0.0.1:1", tls=lm.Tls(pems / "ca.key"))
    with pytest.raises(ValueError, match="both"):
        lm.Client("127.0.0.1:1", tls=lm.Tls(key_file=pems / "ca.key"))


def test_calls_move_to_the_replica_that_is_left():
    with (
        lm.LocalServer() as first,
        lm.LocalServer() as second,
        lm.Client(f"ipv4:{first.address},{second.address}") as client,
    ):
        for call in range(40):
            if call == 20:
                first.close()
            assert client.mass_index(lm.atom()).regime == "atom"
        second.close()
        assert_turned_away(client)


def test_a_silent_server_meets_the_timeout():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        lm.Client(f"127.0.0.1:{silent.getsockname()[1]}") as client,
        pytest.raises(lm.Error, match="DEADLINE_EXCEEDED"),
    ):
        client.mass_index(lm.atom(), timeout=0.1)


def test_a_server_that_cannot_start_says_why():
    with pytest.raises(RuntimeError, match="no-such-flag"):
        lm.LocalServer(["--no-such-flag"])
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        lm.LocalServer(program="no-such-program")
