"""Two large mass curves, each against the NumPy call that it cannot do without."""

import math

import numpy as np
from numpy.testing import assert_allclose
from scipy import integrate, linalg

from bench.programs import Array, exchange, least_seconds
from bench.rows import print_row, ratio, seconds

DIMENSION = 1000
DRAWS = 10_000_000
RADII = 24


def report(task: str, ours: float, floor: str, theirs: float) -> None:
    print_row(
        "floors", task, seconds(ours), floor, seconds(theirs), ratio(ours / theirs)
    )


def imhof_mass(variances: Array, radius: float) -> float:
    """Of a centered Gaussian, by Imhof's integral."""

    def integrand(u: float) -> float:
        angle = (np.arctan(variances * u).sum() - radius**2 * u) / 2
        fall = np.log1p((variances * u) ** 2).sum() / 4
        return math.sin(angle) * math.exp(-fall) / u

    end = 50 / np.linalg.norm(variances)
    return float(0.5 - integrate.quad(integrand, 0, end, limit=200)[0] / math.pi)


def dense_gaussian(random: np.random.Generator) -> None:
    factor = random.normal(size=(DIMENSION, 2 * DIMENSION))
    covariance = factor @ factor.T / (2 * DIMENSION)
    radii = math.sqrt(np.trace(covariance)) * np.geomspace(0.1, 1, RADII)
    [ours], logs = exchange(["bench-curves-core", "covariance"], covariance, radii)
    theirs = least_seconds(lambda: np.linalg.eigh(covariance))
    mass = imhof_mass(linalg.eigvalsh(covariance), radii[-1])
    assert_allclose(math.exp(logs[-1]), mass, rtol=1e-7)
    task = f"A dense Gaussian in {DIMENSION:,} dimensions"
    report(task, ours, "NumPy's `eigh`", theirs)


def draws(random: np.random.Generator) -> None:
    values = random.normal(size=DRAWS)
    radii = np.geomspace(1e-3, 1, RADII)
    [ours], logs = exchange(["bench-curves-core", "draws"], values, radii)
    theirs = least_seconds(values.sum)
    counts = np.searchsorted(np.sort(abs(values)), radii)
    assert_allclose(np.exp(logs), counts / DRAWS, rtol=1e-12)
    report(f"{DRAWS:,} draws on the line", ours, "One pass: NumPy's `sum`", theirs)


if __name__ == "__main__":
    dense_gaussian(np.random.default_rng(1))
    draws(np.random.default_rng(1))
