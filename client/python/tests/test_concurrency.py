"""The shared server among threads, processes, asyncio and signals."""

import asyncio
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import localmass as lm
from localmass import _shared_server

PATIENCE = 60
OPENING = """
import math, multiprocessing, os, signal, sys, threading, time
import localmass as lm
from localmass._shared_server import _shared

def check(radius):
    [mass] = lm.mass(lm.normal(), radius, timeout=30).mass
    assert math.isclose(mass, math.erf(radius / 2**0.5))
    return _shared.running()._process.pid
"""


def python(tmp_path, script):
    file = tmp_path / "script.py"
    file.write_text(OPENING + script)
    return subprocess.Popen(
        [sys.executable, "-u", file],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def succeeds(tmp_path, script):
    with python(tmp_path, script) as process:
        try:
            return process.wait(PATIENCE) == 0
        finally:
            process.kill()


def is_running(pid):
    try:
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_threads_start_one_server_and_get_their_own_answers(monkeypatch):
    started = []

    def start(flags):
        started.append(lm.LocalServer(flags))
        return started[-1]

    monkeypatch.setattr(_shared_server, "_shared", _shared_server._SharedServer())
    monkeypatch.setattr(_shared_server, "LocalServer", start)
    radii = np.linspace(0.1, 2, 16)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda radius: lm.mass(lm.normal(), radius), radii))
        tables = set(pool.map(str, [answers[0]] * 8))
    assert_allclose([each.mass[0] for each in answers], special.erf(radii / 2**0.5))
    assert len(started) == len(tables) == 1
    started[0].close()


def test_a_call_in_a_thread_leaves_the_event_loop_running():
    async def main():
        loop = asyncio.get_running_loop()

        def log_density(points):
            # This returns only if the loop runs while the call is in flight.
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(PATIENCE)
            assert threading.current_thread() is not threading.main_thread()
            return -(points[:, 0] ** 2) / 2, -points

        measures = lm.log_density(log_density, None, ["x"]), lm.normal()
        calls = [asyncio.to_thread(lm.mass, each, 1) for each in measures]
        return [*await asyncio.gather(*calls), lm.mass(lm.normal(), 1)]

    masses = [each.mass[0] for each in asyncio.run(main())]
    assert_allclose(masses, special.erf(2**-0.5), rtol=0.01)


def test_a_server_that_died_is_replaced():
    first = _shared_server._shared.running()
    first._process.kill()
    first._process.wait()
    assert_allclose(lm.mass(lm.uniform(0, 4), 1).mass, 0.25)
    assert _shared_server._shared.running() is not first


def test_workers_start_their_own_servers_and_spare_their_parents(tmp_path):
    script = """
if __name__ == "__main__":
    own = check(1)
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert own not in pool.map_async(check, [0.5, 1, 2]).get(50)
        assert check(1) == own
    if (child := os.fork()) == 0:
        sys.exit()  # This runs the handlers that stop servers at exit.
    assert os.waitpid(child, 0)[1] == 0
    assert check(1) == own
"""
    assert succeeds(tmp_path, script)


def test_a_child_may_be_forked_straight_after_a_call(tmp_path):
    script = """
for _ in range(5):
    check(1)
    if (child := os.fork()) == 0:
        signal.alarm(30)
        check(2)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""
    assert succeeds(tmp_path, script)


def test_a_child_forked_during_a_call_is_told_to_spawn(tmp_path):
    script = """
def log_density(points):
    if not exits:
        if (child := os.fork()) == 0:
            try:
                check(1)
            except RuntimeError as error:
                os._exit("spawn" not in str(error))
            finally:
                os._exit(1)
        exits.append(os.waitpid(child, 0)[1])
    return -points[:, 0] ** 2 / 2, -points

exits = []
[mass] = lm.mass(lm.log_density(log_density, None, ["x"]), 1).mass
assert exits == [0] and abs(mass - 0.6827) < 0.01
"""
    assert succeeds(tmp_path, script)


def test_ctrl_c_stops_the_call_and_not_the_server(tmp_path):
    script = """
def interrupted(points):
    os.killpg(0, signal.SIGINT)  # As a notebook does, to the whole group.
    time.sleep(60)

signal.signal(signal.SIGINT, signal.default_int_handler)
own = check(1)
try:
    lm.mass(lm.log_density(interrupted, None, ["x"]), 1)
except KeyboardInterrupt:
    sys.exit(check(1) != own)
sys.exit(1)
"""
    assert succeeds(tmp_path, script)


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_the_server_ends_with_python_though_a_forked_child_lives(tmp_path, ending):
    script = """
server = check(1)
if os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
signal.signal(signal.SIGUSR1, lambda *_: sys.exit())
print(server)
while True:
    time.sleep(0.05)
"""
    with python(tmp_path, script) as process:
        server = int(process.stdout.readline())
        assert is_running(server)
        process.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGUSR1)
        deadline = time.monotonic() + PATIENCE
        while is_running(server) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert not is_running(server)
