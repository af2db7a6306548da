"""A large logistic model's MAP and Laplace, against SciPy's trust-exact."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose
from scipy import optimize, special

from bench.programs import Array, exchange, least_seconds
from bench.rows import error, print_row, ratio, seconds

ROWS = 100_000
COLUMNS = 20
PRIOR_SCALE = 2.0
BLOCK_ROWS = 2000  # Few enough for a block and its weighted copy to stay in the cache.


class Laplace(NamedTuple):
    mode: Array
    covariance: Array
    free_energy: float


class Objective:
    """Minus the log posterior, with both derivatives from one pass over the data.

    trust-exact asks for all three at nearly every point that it tries.
    """

    def __init__(self, blocks: list[Array]) -> None:
        self.blocks = blocks
        self.point = np.full(COLUMNS, np.nan)

    def at(self, point: Array) -> "Objective":
        if np.array_equal(point, self.point):
            return self
        self.point = point.copy()
        self.value = float(point @ point) / (2 * PRIOR_SCALE**2)
        self.gradient = point / PRIOR_SCALE**2
        self.hessian = np.eye(COLUMNS) / PRIOR_SCALE**2
        for block in self.blocks:
            odds = np.exp(point @ block)  # Against each row's response.
            self.value += np.log1p(odds).sum()
            miss = odds / (1 + odds)
            self.gradient += block @ miss
            self.hessian += (block * (miss * (1 - miss))) @ block.T
        return self


def signed_blocks(design: Array, response: Array) -> list[Array]:
    """The layout in which NumPy is quickest: transposed, with the signs folded in."""
    signed = design * (1 - 2 * response)[:, None]
    return [block.T.copy() for block in np.split(signed, ROWS // BLOCK_ROWS)]


def tuned_laplace(blocks: list[Array]) -> Laplace:
    objective = Objective(blocks)
    return scipy_laplace(
        lambda point: objective.at(point).value,
        lambda point: objective.at(point).gradient,
        lambda point: objective.at(point).hessian,
    )


def plain_laplace(x: Array, y: Array) -> Laplace:
    """As a user would write it: three functions of the whole design."""

    def value(point: Array) -> float:
        t = x @ point
        prior = point @ point / (2 * PRIOR_SCALE**2)
        return float(np.log1p(np.exp(t)).sum() - y @ t + prior)

    def gradient(point: Array) -> Array:
        return np.asarray((special.expit(x @ point) - y) @ x + point / PRIOR_SCALE**2)

    def hessian(point: Array) -> Array:
        p = special.expit(x @ point)
        return np.asarray((x.T * (p * (1 - p))) @ x + np.eye(COLUMNS) / PRIOR_SCALE**2)

    return scipy_laplace(value, gradient, hessian)


def scipy_laplace(
    value: Callable[[Array], float],
    gradient: Callable[[Array], Array],
    hessian: Callable[[Array], Array],
) -> Laplace:
    found = optimize.minimize(
        value, np.zeros(COLUMNS), method="trust-exact", jac=gradient, hess=hessian
    )
    assert found.success, found.message
    # The prior's and the Gaussian's factors of 2 pi cancel.
    constant = COLUMNS * math.log(PRIOR_SCALE) + np.linalg.slogdet(found.hess)[1] / 2
    return Laplace(found.x, np.linalg.inv(found.hess), found.fun + constant)


def main() -> None:
    random = np.random.default_rng(1)
    design = np.c_[np.ones(ROWS), random.normal(size=(ROWS, COLUMNS - 1))]
    chances = special.expit(design @ random.normal(0, 0.5, COLUMNS))
    response = random.binomial(1, chances).astype(float)
    [ours], mode, covariance, [free_energy] = exchange(
        ["bench-model-laplace"], PRIOR_SCALE, design, response
    )
    peers = {
        "Plain": partial(plain_laplace, design, response),
        # Laying out the data is left out of the time, in SciPy's favour.
        "Tuned": partial(tuned_laplace, signed_blocks(design, response)),
    }
    for name, fit in peers.items():
        theirs = least_seconds(fit)
        peer = fit()
        assert_allclose(mode, peer.mode, rtol=0, atol=1e-6)
        assert_allclose(
            covariance, peer.covariance.ravel(), atol=1e-6 * covariance.max()
        )
        assert_allclose(free_energy, peer.free_energy, rtol=1e-9)
        print_row(
            "model",
            name,
            seconds(ours),
            seconds(theirs),
            ratio(theirs / ours),
            error(abs(mode - peer.mode).max()),
        )


if __name__ == "__main__":
    main()
