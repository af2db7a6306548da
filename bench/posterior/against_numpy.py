"""The breast-cancer posterior's 24-radius curve, against NumPy at Sobol points."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special, stats

from bench.breast_cancer import read_table
from bench.programs import Array, exchange
from bench.rows import error, print_row, ratio, seconds

# From a seed to the seconds and the log masses.
Method = Callable[[int], tuple[float, Array]]

RADII = np.geomspace(0.03, 0.45, 24)
PRIOR_VARIANCE = 4
SEEDS = 16
DEFAULT_TOLERANCE = 3e-3


def laplace(x: Array, y: Array) -> tuple[Array, Array]:
    """The mode and the covariance, by Newton's method."""
    mode = np.zeros(x.shape[1])
    for _ in range(15):
        p = special.expit(x @ mode)
        precision = (x.T * (p * (1 - p))) @ x + np.eye(len(mode)) / PRIOR_VARIANCE
        mode += np.linalg.solve(precision, x.T @ (y - p) - mode / PRIOR_VARIANCE)
    return mode, np.linalg.inv(precision)


def log_densities(x: Array, y: Array, points: Array) -> Array:
    """Unnormalised. Blocks that stay in the cache make NumPy quickest."""
    signed = np.ascontiguousarray((x * (1 - 2 * y)[:, None]).T)
    sums = [
        np.log1p(np.exp(block @ signed)).sum(axis=1)
        for block in np.split(points, len(points) // 128)
    ]
    logs: Array = -np.concatenate(sums) - (points**2).sum(axis=1) / (2 * PRIOR_VARIANCE)
    return logs


def numpy_curve(x: Array, y: Array, power: int, seed: int) -> tuple[float, Array]:
    """2^power points in each ball, and 4 times as many from a t for the normaliser."""
    mode, covariance = laplace(x, y)
    d = len(mode)
    cube = stats.qmc.Sobol(d + 1, seed=seed).random_base2(power + 2)
    normals = special.ndtri(cube[:, 1:])
    ball = normals * cube[:, :1] ** (1 / d) / np.linalg.norm(normals, axis=1)[:, None]
    spread = normals / np.sqrt(stats.chi2.ppf(cube[:, :1], 10) / 10)
    whole = mode + spread @ np.linalg.cholesky(covariance).T
    proposal = stats.multivariate_t(mode, covariance, df=10).logpdf(whole)
    # Making the points is left out of the time, in NumPy's favour.
    start = time.perf_counter()
    normaliser = special.logsumexp(log_densities(x, y, whole) - proposal, b=0.25)
    sums = [
        special.logsumexp(log_densities(x, y, mode + radius * ball[: 2**power]))
        for radius in RADII
    ]
    taken = time.perf_counter() - start
    volumes = d / 2 * np.log(math.pi * RADII**2) - math.lgamma(d / 2 + 1)
    return taken, np.array(sums) + volumes - normaliser


def our_curve(x: Array, y: Array, tolerance: float, seed: int) -> tuple[float, Array]:
    [taken], logs = exchange(
        ["bench-posterior-curve"], [tolerance, seed], x, y, laplace(x, y)[0], RADII
    )
    return taken, logs


def measure(method: Method, truth: Array) -> tuple[float, float]:
    """The median seconds, and the log masses' root mean square error."""
    runs = [method(seed) for seed in range(SEEDS)]
    errors = np.array([logs - truth for _, logs in runs])
    return float(np.median([s for s, _ in runs])), math.sqrt((errors**2).mean())


def print_re_kl_row(x: Array, y: Array) -> None:
    """Both times include the normaliser, at the default tolerance."""
    mode, covariance = laplace(x, y)
    masses, divergences = [], []
    for seed in range(SEEDS):
        masses.append(our_curve(x, y, DEFAULT_TOLERANCE, seed)[0])
        arrays = [DEFAULT_TOLERANCE, seed], x, y, mode, RADII, covariance
        divergences.append(exchange(["bench-posterior-curve", "re-kl"], *arrays)[0][0])
    mass, divergence = float(np.median(masses)), float(np.median(divergences))
    print_row(
        "posterior-re-kl", seconds(mass), seconds(divergence), ratio(divergence / mass)
    )


def main() -> None:
    x, y = read_table()
    print_re_kl_row(x, y)
    truth = numpy_curve(x, y, 18, 99)[1]
    for power in (15, 12):
        theirs, allowed = measure(partial(numpy_curve, x, y, power), truth)
        tolerance = 16 * allowed
        while True:
            ours, reached = measure(partial(our_curve, x, y, tolerance), truth)
            if reached <= allowed:
                break
            tolerance /= 1.25
        print_row(
            "posterior",
            f"{2**power:,}",
            seconds(theirs),
            error(allowed),
            seconds(ours),
            error(reached),
            ratio(theirs / ours),
        )


if __name__ == "__main__":
    main()
