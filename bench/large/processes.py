"""Runs the command against servers on loopback, and measures them all."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path


class Server:
    """A server with default flags, until it is closed."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            ["localmass-server", "--listen", "127.0.0.1:0", "--log-level", "off"],
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.process.stdout is not None
        self.address = self.process.stdout.readline().split()[-1]
        self.peak_mib = 0.0

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def kill(self) -> None:
        if self.process.poll() is not None:
            return
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        self.peak_mib = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
        self.process.kill()
        self.process.communicate()


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    client_mib: float
    server_mib: float  # The greatest of any replica.
    server_seconds: float  # The processors' time, less that of starting.


def run(arguments: Sequence[str], replicas: int, kill_after: float = 0) -> Run:
    """With `kill_after`, the first replica dies once it has computed for so long."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = []
        for _ in range(replicas):
            servers.append(Server())
            stack.callback(servers[-1].kill)
        idle = [server.processor_seconds() for server in servers]
        # A child of this process would inherit its peak, so GNU time measures it.
        command = ["time", "-f%M", f"-o{folder}/peak", "localmass", *arguments]
        if servers:
            command += ["--server", "ipv4:" + ",".join(s.address for s in servers)]
        start = time.perf_counter()
        output = stack.enter_context((folder / "output").open("w"))
        client = subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE)
        while kill_after and servers[0].processor_seconds() - idle[0] < kill_after:
            if client.poll() is not None:
                break
            time.sleep(0.005)
        was_on_the_way = client.poll() is None
        if kill_after:
            servers[0].kill()
        complaint = client.communicate()[1].decode()
        elapsed = time.perf_counter() - start
        if client.returncode != 0:
            sys.exit(f"{' '.join(command)} failed: {complaint}")
        if kill_after and not was_on_the_way:
            sys.exit("The work was over before a replica was killed; give it more.")
        busy = 0.0
        for server, at_start in zip(servers, idle, strict=True):
            if server.process.poll() is None:
                busy += server.processor_seconds() - at_start
            server.kill()
        return Run(
            (folder / "output").read_text(),
            elapsed,
            int((folder / "peak").read_text()) / 1024,
            max((server.peak_mib for server in servers), default=0),
            busy,
        )
