"""The eight schools' posterior, with theta and mu integrated out in closed form, and
tau by Simpson's rule."""

import json

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bench.stan.models import SCHOOLS

Array = NDArray[np.float64]

PRIOR_SCALE = 5.0
DATA = json.loads((SCHOOLS / "data.json").read_text())
Y, SIGMA = np.array(DATA["y"], float), np.array(DATA["sigma"], float)


def mu_given(tau: Array) -> tuple[Array, Array]:
    """The mean and precision of a normal law."""
    weights = 1 / np.add.outer(tau**2, SIGMA**2)
    precision = weights.sum(axis=1) + PRIOR_SCALE**-2
    return weights @ Y / precision, precision


def _table(steps: int = 20_000) -> tuple[Array, Array]:
    """In the angle arctan(tau / 5), for which the half-Cauchy prior is flat."""
    angles = np.linspace(0, np.pi / 2, 2 * steps + 1)
    tau = PRIOR_SCALE * np.tan(angles)
    weights = 1 / np.add.outer(tau**2, SIGMA**2)
    mean, precision = mu_given(tau)
    squares = weights @ Y**2 - precision * mean**2
    density = np.sqrt(weights.prod(axis=1) / precision) * np.exp(-squares / 2)
    cells = density[:-1:2] + 4 * density[1::2] + density[2::2]
    return angles[::2], np.append(0, np.cumsum(cells)) / cells.sum()


ANGLES, MASSES = _table()


def tau_below(tau: ArrayLike) -> Array:
    angles = np.arctan(np.asarray(tau) / PRIOR_SCALE)
    return np.asarray(np.interp(angles, ANGLES, MASSES))


def sample(random: np.random.Generator, rows: int) -> Array:
    """Independent rows of mu, tau and theta."""
    tau = PRIOR_SCALE * np.tan(np.interp(random.random(rows), MASSES, ANGLES))
    mean, precision = mu_given(tau)
    mu = random.normal(mean, precision**-0.5)
    precisions = np.add.outer(tau**-2.0, SIGMA**-2.0)
    means = np.add.outer(mu / tau**2, Y / SIGMA**2) / precisions
    return np.column_stack([mu, tau, random.normal(means, precisions**-0.5)])
