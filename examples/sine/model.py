"""y = w1 + sin(w2 x) + noise, with x uniform on (-3, 3).

The model takes the noise to be standard normal, whatever its true scale.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import localmass as lm

Array = NDArray[np.float64]

BEST = np.array([0.3, 1.2])
DIMENSION = len(BEST)
REACH = 3
PRIOR_SCALE = 2


def curve(x: Array) -> Array:
    return np.asarray(BEST[0] + np.sin(BEST[1] * x))


class Rows(NamedTuple):
    x: Array
    y: Array

    def likelihood(self) -> lm.Factor:
        text = "normal_lpdf(y | w1 + sin(w2 * x), 1)"
        return lm.formula(text, ["w1", "w2"], self._asdict())

    def posterior(self) -> lm.Measure:
        return lm.posterior(lm.normal(0, PRIOR_SCALE), [self.likelihood()])

    def loss_at_best(self) -> float:
        squares = (self.y - curve(self.x)) ** 2
        return float(squares.mean() + math.log(2 * math.pi)) / 2


def draw(n: int, noise: float, random: np.random.Generator) -> Rows:
    x = random.uniform(-REACH, REACH, n)
    return Rows(x, curve(x) + random.normal(0, noise, n))


def population(noise: float) -> Rows:
    """Rows whose mean loss is the true loss, without a random test set's noise.

    They are the midpoint rule in x, and the three-point Gauss-Hermite rule in y.
    """
    midpoints = np.linspace(-REACH, REACH, 129)[1::2]
    nodes = math.sqrt(3) * np.array([-1, 0, 0, 0, 0, 1])
    x = np.repeat(midpoints, len(nodes))
    return Rows(x, curve(x) + noise * np.tile(nodes, len(midpoints)))


def true_hessian() -> Array:
    """J at the best parameter: the mean outer product of the curve's gradient."""
    nodes, weights = np.polynomial.legendre.leggauss(40)
    x = REACH * nodes
    gradient = np.array([np.ones_like(x), x * np.cos(BEST[1] * x)])
    return np.asarray(gradient * weights / 2 @ gradient.T)


def true_trace_ratio(noise: float) -> float:
    """The curve is right, so I is the noise's variance times J."""
    return DIMENSION * noise**2


def free_energy_penalty(n: int) -> float:
    """The expansion's three terms beyond the fit, at the best parameter."""
    prior = (BEST @ BEST) / PRIOR_SCALE**2 + DIMENSION * math.log(PRIOR_SCALE**2)
    # The 2 pi of the dimension's term cancels that of the prior's density.
    return float(np.linalg.slogdet(n * true_hessian())[1] + prior) / 2
