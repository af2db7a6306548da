"""The models, each written once for localmass and once in SciPy's densities."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats

import localmass as lm
from bench.breast_cancer import read_table
from bench.programs import Array

ROWS = 100  # Of the simulated tables.


class Model(NamedTuple):
    name: str
    dimension: int
    likelihood: lm.Factor
    # From points, one in each row, to each one's log-likelihood of each observation.
    pointwise: Callable[[Array], Array]


def logistic() -> Model:
    x, y = read_table()
    return Model(
        "Logistic, breast cancer",
        x.shape[1],
        lm.regression("logistic", x, y),
        lambda points: special.log_expit((points @ x.T) * (2 * y - 1)),
    )


def simulated_design(random: np.random.Generator) -> Array:
    design: Array = np.c_[np.ones(ROWS), random.normal(size=(ROWS, 2))]
    return design


def linear(random: np.random.Generator) -> Model:
    x = simulated_design(random)
    y = random.normal(x @ [1, 0.5, -0.3], 1.5)
    return Model(
        "Linear, with too small a noise",
        x.shape[1],
        lm.regression("gaussian", x, y, noise_scale=1),
        lambda points: stats.norm.logpdf(y, points @ x.T),
    )


def poisson(random: np.random.Generator) -> Model:
    x = simulated_design(random)
    y = random.poisson(np.exp(x @ [1, 0.5, -0.3]))
    return Model(
        "Poisson",
        x.shape[1],
        lm.regression("poisson", x, y),
        lambda points: stats.poisson.logpmf(y, np.exp(points @ x.T)),
    )


def robust(random: np.random.Generator) -> Model:
    x = random.normal(size=ROWS)
    y = 1 + 0.5 * x + 0.7 * random.standard_t(4, ROWS)

    def pointwise(points: Array) -> Array:
        a, b, s = points.T[:, :, None]
        logs: Array = stats.t.logpdf(y, 4, a + b * x, np.exp(s))
        return logs

    text = "student_t_lpdf(y, 4, a + b * x, exp(s))"
    likelihood = lm.formula(text, ["a", "b", "s"], {"x": x, "y": y})
    return Model("A formula: a line with Student's noise", 3, likelihood, pointwise)


def models() -> list[Model]:
    random = np.random.default_rng(1)
    return [logistic(), linear(random), poisson(random), robust(random)]
