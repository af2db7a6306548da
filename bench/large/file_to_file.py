"""Times five million weights' masses, from a checkpoint to a file, against SciPy's."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mpmath
import numpy as np

from bench.large import inputs, with_scipy
from bench.programs import ROUNDS, Array
from bench.rows import error, print_row, ratio, seconds

TOLERANCE = 1e-11
CHECKED = 200  # Weights of each layer, where ndtr underflows.
LEAST_LOG = -700  # Below this, a double begins to lose its digits.


def run(*command: object) -> tuple[float, float, str]:
    """The time on the clock, the processors' time, and the output."""
    before, start = os.times(), time.perf_counter()
    output = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout
    elapsed = time.perf_counter() - start
    return elapsed, sum(os.times()[2:4]) - sum(before[2:4]), output


def exact_log_mass(mu: float, rho: float) -> float:
    with mpmath.workdps(50):
        scale, radius = mpmath.log1p(mpmath.exp(rho)), mpmath.mpf(inputs.RADIUS)
        upper, lower = (mpmath.ncdf(x, abs(mu), scale) for x in (radius, -radius))
        return float(mpmath.log(upper - lower))


def gap(found: Array, expected: Array) -> float:
    return float(np.max(np.abs(found - expected) / np.maximum(1, np.abs(expected))))


def check(ours: Path, theirs: Path, weights: int) -> None:
    near, far, lost = [], [], 0
    with np.load(ours) as found, np.load(theirs) as peer:
        for name, (mu, rho) in inputs.layers(weights):
            logs, peer_logs = found[name], peer[name]
            held = peer_logs > LEAST_LOG
            lost += int(np.isinf(peer_logs).sum())
            near.append(gap(logs[held], peer_logs[held]))
            # From the least mass to the greatest of those that underflow.
            order = np.argsort(logs[~held])
            chosen = order[np.linspace(0, len(order) - 1, CHECKED).astype(int)]
            pairs = zip(*(x[~held][chosen].tolist() for x in (mu, rho)), strict=True)
            exact = np.array([exact_log_mass(*pair) for pair in pairs])
            far.append(gap(logs[~held][chosen], exact))
    print_row("each-right", error(max(near)), f"{lost:,}", error(max(far)))
    if not all(value < TOLERANCE for value in near + far):
        sys.exit("The masses are wrong.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=int, default=5_000_000, help="whole millions")
    weights = parser.parse_args().weights
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        checkpoint = folder / "net.safetensors"
        network = inputs.write_network(checkpoint, weights)
        ours, theirs = folder / "ours.npz", folder / "theirs.npz"
        command = ("localmass", "mass", network, "--each", "--radii", inputs.RADIUS)
        peer = (sys.executable, with_scipy.__file__, checkpoint, inputs.RADIUS, theirs)
        rounds = []
        for _ in range(ROUNDS):
            # Neither side waits for the other's writing, nor removes an old file.
            ours.unlink(missing_ok=True)
            theirs.unlink(missing_ok=True)
            os.sync()
            clock, processors, _ = run(*command, "--save", ours)
            *peer_times, printed = run(*peer)
            rounds.append([clock, processors, *peer_times, float(printed)])
        clock, processors, peer_clock, peer_processors, bare = np.min(rounds, axis=0)
        for side, taken, used in (
            ("localmass", clock, seconds(processors)),
            ("NumPy and SciPy", peer_clock, seconds(peer_processors)),
            ("The same, less its start and imports", bare, ""),
        ):
            print_row("each-speed", side, seconds(taken), used, ratio(taken / clock))
        check(ours, theirs, weights)


if __name__ == "__main__":
    main()
