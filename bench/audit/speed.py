"""Times audits of draws beside SciPy's ks_2samp, and of weights beside the first
release. Everything runs on one thread."""

import subprocess
import timeit
from pathlib import Path

import numpy as np
from scipy import stats

from bench.audit.runs import audit, normal_run
from bench.programs import exchange
from bench.rows import print_row, ratio, seconds

ROWS = 4000
PARAMETERS = 1000
WEIGHTS = 1_000_000
ROUNDS = 2


def time_draws(name: str, correlation: float, scale: float) -> None:
    random = np.random.default_rng(1)
    p = normal_run(random, ROWS, PARAMETERS, correlation)
    q = scale * normal_run(random, ROWS, PARAMETERS, correlation)
    pairs = list(zip(p.T.copy(), q.T.copy(), strict=True))
    peer = min(
        timeit.repeat(
            lambda: [stats.ks_2samp(a, b) for a, b in pairs], number=1, repeat=ROUNDS
        )
    )
    ours = audit(p, q, rounds=ROUNDS).seconds
    print_row("audit-draws", name, seconds(ours), seconds(peer), ratio(ours / peer))


def time_weights(release: str) -> None:
    random = np.random.default_rng(1)
    trained = random.normal(0, 0.1, WEIGHTS), 10 ** random.uniform(-4, -1, WEIGHTS)
    untrained = random.normal(0, 0.1, WEIGHTS), random.uniform(0.8, 1.2, WEIGHTS)
    for prior, scales in (("Normal", [1]), ("Scale mixture", [1, np.exp(-6)])):
        for name, weights in (("1e-4 to 0.1", trained), ("0.8 to 1.2", untrained)):
            ours, before = (
                exchange([program], *weights, scales)[0][0]
                for program in ("bench-audit-weights", release)
            )
            times = seconds(ours), seconds(before), ratio(ours / before)
            print_row("audit-weights", prior, name, *times)


if __name__ == "__main__":
    time_draws("Independent, one law", 0, 1)
    time_draws("Independent, half the spread", 0, 0.5)
    time_draws("Chains at 0.9, one law", 0.9, 1)
    builder = Path(__file__).parent / "build-release"
    time_weights(subprocess.check_output([builder], text=True).strip())
