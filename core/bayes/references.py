"""Prints the log Bayes factors that sampled_test.cc expects, by nested quadrature.

Each is the log of the evidence under the alternative, less that under the null.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import integrate, special, stats

Array = NDArray[np.float64]
LogLikelihood = Callable[[float, Array], Array]

ROWS = np.arange(600)
X = np.sin(1.7 * ROWS + 0.3) + 0.3
Y = (special.expit(0.1 + 1.9 * X) > ROWS * 0.6180339887 % 1).astype(float)
SAMPLE = 0.9 + np.sin(1.7 * ROWS[:12] + 0.3)


def by_slope(slope: float, intercepts: Array) -> Array:
    linear = intercepts[:, None] + slope * X
    return np.asarray((Y * linear - np.logaddexp(0, linear)).sum(axis=1))


def by_intercept(intercept: float, slopes: Array) -> Array:
    linear = intercept + slopes[:, None] * X
    return np.asarray((Y * linear - np.logaddexp(0, linear)).sum(axis=1))


def by_mean(mean: float, scales: Array) -> Array:
    return np.asarray(stats.norm.logpdf(SAMPLE, mean, scales[:, None]).sum(axis=1))


def horseshoe(x: float) -> float:
    return float(special.hyperu(1, 1, x * x / 2) / np.sqrt(2 * np.pi**3))


class Model:
    """One tested parameter, and one other that Gauss-Legendre nodes integrate out."""

    def __init__(
        self,
        log_likelihood: LogLikelihood,
        prior: Callable[[float], float],
        other_prior: Callable[[Array], Array],
        other_range: tuple[float, float],
    ) -> None:
        nodes, weights = special.roots_legendre(600)
        low, high = other_range
        self.others = low + (high - low) * (nodes + 1) / 2
        self.weights = weights * (high - low) / 2 * other_prior(self.others)
        self.log_likelihood = log_likelihood
        self.prior = prior

    def held(self, value: float) -> float:
        return float(self.weights @ np.exp(self.log_likelihood(value, self.others)))

    def between(self, low: float, high: float) -> float:
        def density(value: float) -> float:
            return self.prior(value) * self.held(value)

        cuts = [low, *(c for c in (-1, 0, 1, 2, 3) if low < c < high), high]
        pieces = pairwise(cuts)
        return float(sum(integrate.quad(density, a, b, epsabs=0)[0] for a, b in pieces))

    def point(self, center: float = 0) -> float:
        return float(np.log(self.between(-9, 9) / self.held(center)))

    def interval(self, center: float, radius: float) -> float:
        low, high = center - radius, center + radius
        share = integrate.quad(self.prior, low, high, points=[center])[0]
        outside = self.between(-9, low) + self.between(high, 9)
        return float(np.log(outside / (1 - share) / self.between(low, high) * share))


def main() -> None:
    normal = stats.norm(0, 2).pdf
    half_normal = stats.halfnorm(0, 2).pdf
    slope = Model(by_slope, normal, normal, (-4, 4))
    intercept = Model(by_intercept, normal, normal, (-2, 6))
    sparse = Model(by_slope, horseshoe, normal, (-4, 4))
    positive = Model(by_intercept, half_normal, normal, (-2, 6))
    beside_positive = Model(by_slope, normal, half_normal, (0, 4))
    mean = Model(by_mean, normal, stats.halfcauchy.pdf, (0, 30))
    for name, value in {
        "slope": slope.point(),
        "intercept": intercept.point(),
        "slope within 0.1": slope.interval(0, 0.1),
        "intercept within 0.1": intercept.interval(0, 0.1),
        "slope within 1.6 of 2": slope.interval(2, 1.6),
        "horseshoe slope": sparse.point(),
        "horseshoe slope within 0.1": sparse.interval(0, 0.1),
        "positive intercept": positive.point(),
        "positive intercept within 0.1": positive.interval(0, 0.1),
        "slope beside a positive intercept": beside_positive.point(),
        "mean": mean.point(),
        "mean within 0.2": mean.interval(0, 0.2),
    }.items():
        print(f"{name}: {value:.6f}")


if __name__ == "__main__":
    main()
