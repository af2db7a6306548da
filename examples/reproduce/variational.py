"""The small network, trained under each of the paper's four families."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from network import gates, train
from scipy import stats

import localmass as lm
from reproduce.page import Array

DOF = 3
PREDICTING_NETWORKS = 100


class Trained(NamedTuple):
    family: str
    weights: lm.Measure
    # Each weight's mass near 0 by SciPy and NumPy, with a row for each radius.
    masses: Array
    test_error: float


def trained_networks(radii: Array, seed: int) -> Iterator[Trained]:
    random = np.random.default_rng(seed)
    data, test_data = train.make_data(400, random), train.make_data(1000, random)
    shape = (PREDICTING_NETWORKS, sum(train.SIZES))
    column = radii[:, None]

    def near_zero(law: stats.rv_continuous) -> Array:
        return np.asarray(law.cdf(column) - law.cdf(-column))

    def error(networks: Array) -> float:
        return train.prediction_error(networks, *test_data)

    mu, rho = train.fit(*data, random)
    scale = train.softplus(rho)
    law = stats.norm(mu, scale)
    yield Trained(
        "Normal", lm.normal(mu, scale), near_zero(law), error(law.rvs(shape, random))
    )

    mu, rho = train.fit(*data, random, DOF)
    scale = train.softplus(rho)
    law = stats.t(DOF, mu, scale)
    yield Trained(
        "Student-t",
        lm.student_t(DOF, mu, scale),
        near_zero(law),
        error(law.rvs(shape, random)),
    )

    mu, rho, logit = gates.fit_spike_and_slab(*data, random)
    scale, spike = train.softplus(rho), train.sigmoid(-logit)
    law = stats.norm(mu, scale)
    yield Trained(
        "Spike and slab",
        lm.spike_and_slab(spike, lm.normal(mu, scale)),
        spike + (1 - spike) * near_zero(law),
        error(law.rvs(shape, random) * (random.random(shape) > spike)),
    )

    weight, logit = gates.fit_hard_concrete(*data, random)
    level = np.minimum(column / abs(weight), 1)
    yield Trained(
        "Hard concrete",
        lm.hard_concrete(logit, weight),
        1 - gates.gate_exceeds(logit, level) * (level < 1),
        error(weight * gates.hard_concrete_gate(logit, random.logistic(size=shape))[0]),
    )
