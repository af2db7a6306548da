"""Times 50,000 pooled normal weights on 24 radii, in localmass and in SciPy.

Usage: against_scipy.py build/bin/bench-network-pooled [NETWORK...]

Both sides run on one thread, and are timed by the processor's clock.
"""

import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from numpy.typing import NDArray
from scipy import integrate, special

Array = NDArray[np.float64]

WEIGHTS = 50_000
RADII = 0.001 * 300 ** (np.arange(24) / 23)
SPIKE = 0.5  # The prior's; its slab is a standard normal.

# The spread of the means, and the least and greatest scale.
NETWORKS = {
    "mixed": (0.1, 1e-4, 0.1),
    "smooth": (0.1, 0.01, 0.05),
    "small": (0.02, 0.001, 0.01),
}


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
    seconds = []
    for _ in range(rounds):
        start = time.process_time()
        values = function(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds), values


def compare(program: str, network: str) -> None:
    spread, least, greatest = NETWORKS[network]
    random = np.random.default_rng(1)
    loc = random.normal(0, spread, WEIGHTS)
    scale = np.exp(random.uniform(np.log(least), np.log(greatest), WEIGHTS))
    lines = "".join(f"{m:.17g} {s:.17g}\n" for m, s in zip(loc, scale, strict=True))
    ours = subprocess.run(
        [program], input=lines, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()
    peers = [("masses", scipy_masses, 15), ("RE-KL", scipy_divergences, 1)]
    for line, (name, peer, rounds) in zip(ours, peers, strict=True):
        seconds, *logs = map(float, line.split())
        peer_seconds, values = timed(peer, (loc, scale), rounds)
        print(
            f"{network:7} {name:7} localmass {seconds * 1e3:7.2f} ms"
            f"  SciPy {peer_seconds * 1e3:8.1f} ms  {peer_seconds / seconds:5.0f} times"
            f"  largest difference {np.max(np.abs(np.log(values) - logs)):.0e}",
            flush=True,
        )


if __name__ == "__main__":
    for chosen in sys.argv[2:] or NETWORKS:
        compare(sys.argv[1], chosen)
