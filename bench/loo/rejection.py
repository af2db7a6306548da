"""Independent draws of a posterior with one mode, by rejection from a t."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, stats

from bench.programs import Array

BLOCK = 2000
FREEDOM = 8


def independent_draws(
    log_density: Callable[[Array], Array],
    dimension: int,
    count: int,
    random: np.random.Generator,
) -> Array:
    """`log_density` takes a point in each row, and need not be normalised."""

    def peak(function: Callable[[Array], Array], start: Array) -> Array:
        found: Array = optimize.minimize(lambda w: -function(w[None]).item(), start).x
        return found

    mode = peak(log_density, np.zeros(dimension))

    def slope(point: Array) -> Array:
        return np.asarray(
            optimize.approx_fprime(point, lambda w: log_density(w[None]).item(), 1e-4)
        )

    curvature = -optimize.approx_fprime(mode, slope, 1e-4)
    proposal = stats.multivariate_t(
        mode, np.linalg.inv(curvature), FREEDOM, seed=random
    )

    def log_ratio(points: Array) -> Array:
        return np.asarray(log_density(points) - proposal.logpdf(points))

    trial = proposal.rvs(BLOCK)
    starts = trial[np.argsort(log_ratio(trial))[-10:]]
    bound = log_ratio(np.array([peak(log_ratio, start) for start in starts])).max()

    draws = np.empty((0, dimension))
    while len(draws) < count:
        points = proposal.rvs(BLOCK)
        chances = np.exp(log_ratio(points) - bound)
        assert chances.max() <= 1, "the draws are exact only under a true bound"
        draws = np.r_[draws, points[random.random(BLOCK) < chances]]
    return draws[:count]
