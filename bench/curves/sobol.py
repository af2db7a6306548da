"""The paper's method for a Gaussian's mass curve: a density at Sobol points.

Takes the mean, the covariance and the radii as lists with commas. Prints the least
seconds that a curve took, and then its log masses.
"""

import math
import sys
import timeit

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from bench.programs import Array


def unit_ball_points(dimension: int) -> Array:
    cube = qmc.Sobol(dimension + 1, seed=0).random_base2(15)
    directions = ndtri(cube[:, 1:])
    lengths = cube[:, :1] ** (1 / dimension)
    points: Array = directions * lengths / np.linalg.norm(directions, axis=1)[:, None]
    return points


def log_masses(points: Array, mean: Array, covariance: Array, radii: Array) -> Array:
    """Of balls at the mean, with the density evaluated afresh in each."""
    half = len(mean) / 2
    precision = np.linalg.inv(covariance)
    # The unit ball's volume, times the density's constant.
    constant = -half * math.log(2) - math.lgamma(half + 1)
    constant -= np.linalg.slogdet(covariance)[1] / 2
    logs = []
    for radius in radii:
        offsets = (mean + radius * points) - mean
        log_densities = -0.5 * np.einsum("ij,ij->i", offsets @ precision, offsets)
        average = np.exp(log_densities).mean()
        logs.append(constant + 2 * half * math.log(radius) + math.log(average))
    return np.array(logs)


def main() -> None:
    mean, covariance, radii = (np.array(x.split(","), float) for x in sys.argv[1:])
    arguments = (
        unit_ball_points(len(mean)),
        mean,
        covariance.reshape(len(mean), -1),
        radii,
    )
    seconds = min(timeit.repeat(lambda: log_masses(*arguments), number=1, repeat=30))
    print(seconds, *log_masses(*arguments))


if __name__ == "__main__":
    main()
