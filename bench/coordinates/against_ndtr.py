"""Times the masses of five million normal weights, in the core and in SciPy."""

import sys

import numpy as np
from scipy import special

from bench.programs import Array, exchange, least_seconds
from bench.rows import error, print_row, ratio, seconds

WEIGHTS = 5_000_000
RADIUS = 0.01
MOST_GAP = 1e-11  # The reference cancels by about this much.

# The spread of the means, and the least and greatest scale.
NETWORKS = ((0.1, 1e-4, 0.1), (0.02, 0.01, 0.05))


def plain_masses(loc: Array, scale: Array) -> Array:
    """What a user would write. It is not even asked for logarithms."""
    masses: Array = special.ndtr((RADIUS - loc) / scale) - special.ndtr(
        (-RADIUS - loc) / scale
    )
    return masses


def careful_log_masses(loc: Array, scale: Array) -> Array:
    near = special.log_ndtr((RADIUS - np.abs(loc)) / scale)
    far = special.log_ndtr((-RADIUS - np.abs(loc)) / scale)
    logs: Array = near + np.log(-np.expm1(far - near))
    return logs


def compare(spread: float, least: float, greatest: float) -> None:
    random = np.random.default_rng(1)
    loc = random.normal(0, spread, WEIGHTS)
    scale = np.exp(random.uniform(np.log(least), np.log(greatest), WEIGHTS))
    (our_seconds,), logs = exchange(["bench-coordinates-core"], loc, scale, [RADIUS])
    peer_seconds = least_seconds(lambda: plain_masses(loc, scale))
    expected = careful_log_masses(loc[: len(logs)], scale[: len(logs)])
    gap = np.max(np.abs(logs - expected) / np.maximum(1, -expected))
    if not gap < MOST_GAP:
        sys.exit(f"The log masses differ from log_ndtr's by {gap}.")
    print_row(
        "coordinates",
        f"{least:g} to {greatest:g}",
        seconds(our_seconds),
        seconds(peer_seconds),
        ratio(peer_seconds / our_seconds),
        f"{np.mean(plain_masses(loc, scale) == 0):.0%}",
        error(gap),
    )


if __name__ == "__main__":
    for network in NETWORKS:
        compare(*network)
