"""How often an audit, the Kolmogorov-Smirnov test and R-hat report a fault.

The target has 4,000 draws, and the approximation 1,000. A fault is put into one
parameter or one pair, picked at random, and at a random place.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import sched_getaffinity
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from bench.audit.runs import CHAINS, Outcome, audit, normal_run
from bench.programs import Array

RISK = 0.05
LARGEST_R_HAT = 1.01  # As Vehtari et al. (2021) advise.

Random = np.random.Generator
# Changes two columns of the target and of the approximation, in place.
Fault = Callable[[Random, Array, Array], None]


def lose_spike(random: Random, p: Array, _q: Array) -> None:
    rows = random.random(len(p)) < 0.1
    p[rows, 0] = random.uniform(-2, 2) + 0.01 * p[rows, 0]


def make_hole(random: Random, _p: Array, q: Array) -> None:
    start = random.uniform(0, 0.9)
    ranks = 0.9 * special.ndtr(q[:, 0])
    q[:, 0] = special.ndtri(ranks + 0.1 * (ranks > start))


def lose_mode(random: Random, p: Array, _q: Array) -> None:
    p[random.random(len(p)) < 0.05, 0] += random.choice([-1, 1]) * random.uniform(6, 20)


def lose_middle_mode(random: Random, p: Array, q: Array) -> None:
    left = random.uniform(0.1, 0.9)
    for side, middle in ((p, 0.05), (q, 0)):
        shares = [left * (1 - middle), middle, (1 - left) * (1 - middle)]
        side[:, 0] += random.choice([-12, 0, 12], len(side), p=shares)


def lose_correlation(_random: Random, p: Array, _q: Array) -> None:
    p[:, 1] = 0.9 * p[:, 0] + np.sqrt(1 - 0.9**2) * p[:, 1]


def lose_funnel(random: Random, p: Array, q: Array) -> None:
    """Neal's funnel, and the same marginals without their dependence."""
    p[:, 1] *= np.exp(1.5 * p[:, 0])
    q[:, 1] *= np.exp(1.5 * random.normal(size=len(q)))


def r_hat(p: Array, q: Array) -> Array:
    """Rank-normalised and folded, over both sides' chains cut to one length."""
    length = len(q) // CHAINS // 2
    draws = np.concatenate([p, q])

    def of(values: Array) -> Array:
        scores = special.ndtri(
            (stats.rankdata(values, axis=0) - 0.375) / (len(values) + 0.25)
        )
        chains = scores.reshape(-1, length, values.shape[1])
        within = chains.var(axis=1, ddof=1).mean(axis=0)
        between = chains.mean(axis=1).var(axis=0, ddof=1)
        return np.asarray(np.sqrt(1 - 1 / length + between / within))

    return np.asarray(np.maximum(of(draws), of(abs(draws - np.median(draws, axis=0)))))


class Scenario(NamedTuple):
    name: str
    fault: Fault | None = None
    parameters: int = 100
    correlation: float = 0
    joint: bool = False


SCENARIOS = (
    Scenario("A spike of 10%, a hundredth as wide as the rest", lose_spike),
    Scenario("A hole of 10%", make_hole),
    Scenario("A far mode of 5%", lose_mode),
    Scenario("A mode of 5% between two others", lose_middle_mode),
    Scenario("A correlation of 0.9, with `--joint`", lose_correlation, joint=True),
    Scenario("A funnel, with `--joint`", lose_funnel, joint=True),
    Scenario("None"),
    Scenario("None, with `--joint`", joint=True),
    Scenario("None, in 200 parameters", parameters=200),
    Scenario("None, in chains at 0.9", correlation=0.9),
)


def is_reported(scenario: Scenario, outcome: Outcome, columns: list[int]) -> bool:
    changed = outcome.verdict in ("lost", "gained")
    if scenario.fault is None:
        return changed or outcome.differing > 0 or outcome.dependence_differs
    if scenario.joint:
        return changed and outcome.worst_joint == set(columns)
    return outcome.first_coordinate == columns[0] and outcome.first_verdict == "lost"


def try_once(index: int, seed: int) -> list[bool]:
    """Whether the audit, KS and R-hat report it, and whether the audit keeps it."""
    scenario = SCENARIOS[index]
    random = np.random.default_rng([index, seed])
    p, q = (
        normal_run(random, rows, scenario.parameters, scenario.correlation)
        for rows in (4000, 1000)
    )
    columns = list(range(scenario.parameters))
    if scenario.fault is not None:
        columns = random.choice(columns, 2, replace=False).tolist()
        faulty = p[:, columns], q[:, columns]
        scenario.fault(random, *faulty)
        p[:, columns], q[:, columns] = faulty
    outcome = audit(p, q, joint=scenario.joint)
    least = min(
        stats.ks_2samp(p[:, j], q[:, j], method="asymp").pvalue for j in columns
    )
    return [
        is_reported(scenario, outcome, columns),
        least < RISK / scenario.parameters,
        r_hat(p[:, columns], q[:, columns]).max() > LARGEST_R_HAT,
        outcome.verdict == "kept",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds = range(parser.parse_args().seeds)
    print("| Fault | Audit reports | KS reports | R-hat reports | Audit keeps |")
    print("|---|---|---|---|---|")
    with ThreadPoolExecutor(len(sched_getaffinity(0))) as pool:
        for index, scenario in enumerate(SCENARIOS):
            counts = np.sum(list(pool.map(partial(try_once, index), seeds)), axis=0)
            print("|", " | ".join(map(str, [scenario.name, *counts])), "|", flush=True)


if __name__ == "__main__":
    main()
