"""Makes runs of draws, and audits them in the core."""

from typing import NamedTuple

import numpy as np
from scipy import signal

from bench.programs import Array, exchange

VERDICTS = ("kept", "lost", "gained", "inconclusive")  # As in core/audit.h.
CHAINS = 4


class Outcome(NamedTuple):
    seconds: float
    verdict: str
    first_coordinate: int
    first_verdict: str
    differing: int
    dependence_differs: bool
    worst_joint: set[int]


def normal_run(
    random: np.random.Generator, rows: int, columns: int, correlation: float = 0
) -> Array:
    """Four stationary chains of standard normals, one after another."""
    noise = random.normal(size=(CHAINS, rows // CHAINS, columns))
    noise[:, 1:] *= np.sqrt(1 - correlation**2)
    chains = signal.lfilter([1], [1, -correlation], noise, axis=1)
    return np.asarray(chains).reshape(rows, columns)


def audit(p: Array, q: Array, *, joint: bool = False, rounds: int = 1) -> Outcome:
    """Neither side is declared independent: the audit must find that out."""
    settings = [p.shape[1], CHAINS, CHAINS, joint, rounds]
    time, fields, worst = exchange(["bench-audit-draws"], settings, p, q)
    verdict, coordinate, first, differing, warns = map(int, fields)
    return Outcome(
        time[0],
        VERDICTS[verdict],
        coordinate,
        VERDICTS[first],
        differing,
        bool(warns),
        set(map(int, worst)),
    )
