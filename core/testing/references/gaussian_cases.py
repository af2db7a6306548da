"""Masses and divergences of Gaussians in Euclidean balls."""

import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import Any

import gmpy2
from gaussian_mass import ball_mass
from line_cases import Case, spread
from line_laws import Real, Spec
from mpmath import mp, mpf

Matrix = Any


def grid(_random: Random, _count: int) -> Iterator[Case]:
    """The benchmark's 120 cases, whose scales the reader expands."""
    for dimension, condition, offset, share in itertools.product(
        (2, 5, 50, 1000), (10, 1e4, 1e8), (0, 2), (1e-8, 1e-3, 0.1, 0.5, 1)
    ):
        scales = [condition ** (-j / (dimension - 1) / 2) for j in range(dimension)]
        radius = math.sqrt(share * (1 + offset**2) * math.fsum(s * s for s in scales))
        axes = [(gmpy2.mpq(s) ** 2, offset * s) for s in scales]
        yield {
            "measure": ["geometric_normal", dimension, condition, offset],
            "radius": radius,
            "logs": [float(gmpy2.log(ball_mass(axes, radius)))],
        }


def draw_gaussian(random: Random, dimension: int, decades: float) -> Spec:
    scales = [spread(random, -decades, 0) for _ in range(dimension)]
    reach = random.choice([0, 0.3, 2, 8])
    mean = [float(f"{random.gauss(0, reach) * s:.3g}") for s in scales]
    if dimension > 6 or random.random() < 0.5:
        return ["normal", mean, scales]
    factor = mp.matrix(
        [[random.gauss(0, s) for _ in range(dimension + 1)] for s in scales]
    )
    kind = random.choice(["covariance", "precision"])
    covariance = factor * factor.T
    matrix = covariance if kind == "covariance" else covariance**-1
    rows = range(dimension)
    return [
        kind,
        mean,
        [[float(matrix[min(i, j), max(i, j)]) for j in rows] for i in rows],
    ]


def moments(spec: Spec) -> tuple[Matrix, Matrix]:
    """The mean and the precision."""
    kind, mean, values = spec
    if kind == "normal":
        return mp.matrix(mean), mp.diag([mpf(s) ** -2 for s in values])
    return mp.matrix(mean), mp.matrix(values) ** (1 if kind == "precision" else -1)


def mass_of(mean: Matrix, precision: Matrix, radius: float, digits: int) -> Real:
    values, vectors = mp.eigsy(precision)
    axes = [(str(1 / v), str(m)) for v, m in zip(values, vectors.T * mean, strict=True)]
    return mpf(str(ball_mass(axes, radius, digits)))


def draw_radius(random: Random, spec: Spec) -> float:
    mean, precision = moments(spec)
    trace = mp.fsum((precision**-1)[i, i] for i in range(len(mean)))
    exponents = random.choice([(-200, -8), (-8, -1), (-1, 0), (-0.2, 0.5), (-0.2, 0.5)])
    return float(
        f"{float(mp.sqrt(trace + mp.norm(mean) ** 2)) * spread(random, *exponents):.3g}"
    )


def gaussian_masses(random: Random, count: int) -> Iterator[Case]:
    while count:
        with mp.workdps(100):
            spec = draw_gaussian(
                random, random.choice([2, 2, 3, 4, 6, 11]), random.choice([0.3, 2, 6])
            )
            radius = draw_radius(random, spec)
            value = mp.log(mass_of(*moments(spec), radius, 60))
        if value < -1e-40:
            count -= 1
            yield {"measure": spec, "radius": radius, "logs": [float(value)]}


def draw_low_rank(random: Random, dimension: int) -> tuple[Spec, Matrix]:
    """With its matrix. The middle may be indefinite, and the diagonal hold zeros."""
    columns = random.choice([1, 2, 3, 5])
    decades = random.choice([0, 0.5, 3])
    diagonal = [float(f"{spread(random, -decades, 0):.3g}") for _ in range(dimension)]
    size = random.choice([0.1, 1, 5])
    factor = [
        [round(random.gauss(0, size * math.sqrt(d)), 4) for _ in range(columns)]
        for d in diagonal
    ]
    for i in random.sample(range(dimension), random.choice([0, 0, 1, 2])):
        diagonal[i] = random.choice([0, 1e-30, 1e-9])
    middle = [[float(i == j) for j in range(columns)] for i in range(columns)]
    if random.random() < 0.6:
        for i, j in itertools.combinations_with_replacement(range(columns), 2):
            entry = random.gauss(0, 1 / (size * size * dimension))
            middle[i][j] = middle[j][i] = float(f"{entry:.3g}")
    reach = random.choice([0, 0.3, 2, 8])
    mean = [float(f"{random.gauss(0, reach):.3g}") for _ in diagonal]
    kind = random.choice(["low_rank_covariance", "low_rank_precision"])
    tall = mp.matrix(factor)
    matrix = mp.diag(diagonal) + tall * mp.matrix(middle) * tall.T
    return [kind, mean, diagonal, factor, middle], matrix


def low_rank_masses(random: Random, count: int) -> Iterator[Case]:
    while count:
        with mp.workdps(100):
            spec, matrix = draw_low_rank(random, random.choice([2, 3, 6, 12]))
            values = mp.eigsy(matrix, eigvals_only=True)
            if values[0] < 1e-5 * values[len(values) - 1]:
                continue
            dense = [spec[0].removeprefix("low_rank_"), spec[1], matrix]
            radius = draw_radius(random, dense)
            value = mp.log(mass_of(*moments(dense), radius, 60))
        if value < -1e-40:
            count -= 1
            yield {"measure": spec, "radius": radius, "logs": [float(value)]}


def log_divergences(p: Spec, q: Spec, radius: float, alpha: Real) -> list[float]:
    """From three masses, with enough digits to outlast their cancelling."""
    ends = [moments(p), moments(q)]

    def path(t: Real) -> Real:
        weighted = list(zip((1 - t, t), ends, strict=True))
        precision = (1 - t) * ends[0][1] + t * ends[1][1]
        pull = (1 - t) * ends[0][1] * ends[0][0] + t * ends[1][1] * ends[1][0]
        mean = mp.lu_solve(precision, pull)

        def level(m: Matrix, h: Matrix) -> Real:
            return (mp.log(mp.det(h)) - (m.T * h * m)[0]) / 2

        log_constant = sum(w * level(*end) for w, end in weighted) - level(
            mean, precision
        )
        return mp.exp(log_constant) * mass_of(mean, precision, radius, 70)

    first, last = path(0), path(1)
    return [
        float(mp.log((alpha * top + (1 - alpha) * bottom - path(t)) / (1 - alpha)))
        for bottom, top, t in ((first, last, alpha), (last, first, 1 - alpha))
    ]


def gaussian_divergences(random: Random, count: int) -> Iterator[Case]:
    for _ in range(count):
        with mp.workdps(120):
            dimension = random.choice([2, 3, 5])
            target = draw_gaussian(random, dimension, random.choice([0.3, 1.5]))
            other = draw_gaussian(random, dimension, 1)
            if random.random() < 0.5:
                nudge = spread(random, -7, -1)
                kind, mean, values = target
                grown = (mp.matrix(values) * (1 + nudge)).tolist()
                values = [[float(x) for x in row] for row in grown]
                if kind == "normal":
                    values = [row[0] for row in values]
                other = [
                    kind,
                    [m + nudge * random.choice([0, 1]) for m in mean],
                    values,
                ]
            radius = draw_radius(random, target)
            alpha = random.choice([0.5, 0.75, 0.1, 1, 1, 1e-6, 0.999999])
            # KL is the limit as alpha rises to 1.
            logs = log_divergences(
                target, other, radius, min(mpf(alpha), 1 - mpf(1e-28))
            )
        yield {
            "measure": target,
            "approximation": other,
            "radius": radius,
            "alpha": alpha,
            "logs": logs,
        }
