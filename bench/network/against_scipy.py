"""Times 50,000 pooled normal weights on 24 radii, in localmass and in SciPy.

Both sides run on one thread, and are timed by the processor's clock.
"""

import subprocess
import time
import warnings
from collections.abc import Callable

import numpy as np
from scipy import integrate, special

from bench.programs import Array
from bench.rows import error, print_row, ratio, seconds

WEIGHTS = 50_000
RADII = 0.001 * 300 ** (np.arange(24) / 23)
SPIKE = 0.5  # The prior's; its slab is a standard normal.

# The spread of the means, and the least and greatest scale.
NETWORKS = ((0.1, 1e-4, 0.1), (0.02, 0.001, 0.01), (0.1, 0.01, 0.05))


def scipy_masses(loc: Array, scale: Array) -> Array:
    return np.array(
        [
            np.mean(special.ndtr((r - loc) / scale) - special.ndtr((-r - loc) / scale))
            for r in RADII
        ]
    )


def scipy_divergences(loc: Array, scale: Array) -> Array:
    """D at alpha = 1/2: the prior's spike, and (sqrt q - sqrt p)^2 beside it."""
    rate = 1 / scale
    height = rate / (np.sqrt(2 * np.pi) * len(loc))

    def integrand(x: float) -> float:
        q = height @ np.exp(-0.5 * ((x - loc) * rate) ** 2)
        p = (1 - SPIKE) * np.exp(-0.5 * x * x) / np.sqrt(2 * np.pi)
        return float(np.sqrt(q) - np.sqrt(p)) ** 2

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", integrate.IntegrationWarning)
        return np.array([SPIKE + integrate.quad(integrand, -r, r)[0] for r in RADII])


def timed(
    function: Callable[..., Array], arguments: tuple[Array, Array], rounds: int
) -> tuple[float, Array]:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        values = function(*arguments)
        times.append(time.process_time() - start)
    return min(times), values


def compare(spread: float, least: float, greatest: float) -> None:
    random = np.random.default_rng(1)
    loc = random.normal(0, spread, WEIGHTS)
    scale = np.exp(random.uniform(np.log(least), np.log(greatest), WEIGHTS))
    lines = "".join(f"{m:.17g} {s:.17g}\n" for m, s in zip(loc, scale, strict=True))
    ours = subprocess.run(
        ["bench-network-pooled"],
        input=lines,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.splitlines()
    peers = [
        ("Masses, against `ndtr`", scipy_masses, 15),
        ("RE-KL, against `quad`", scipy_divergences, 1),
    ]
    for line, (name, peer, rounds) in zip(ours, peers, strict=True):
        our_seconds, *logs = map(float, line.split())
        peer_seconds, values = timed(peer, (loc, scale), rounds)
        print_row(
            "pool",
            f"{least:g} to {greatest:g}",
            name,
            seconds(our_seconds),
            seconds(peer_seconds),
            ratio(peer_seconds / our_seconds),
            error(np.max(np.abs(np.log(values) - logs))),
        )


if __name__ == "__main__":
    for network in NETWORKS:
        compare(*network)
