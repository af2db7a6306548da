"""Masses and divergences on the line, and masses of radial laws off center."""

import math
from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import Any

from line_laws import FAMILIES, Law, Real, Spec, law_of, radial_within
from mpmath import inf, mp, mpf

Case = dict[str, Any]


def spread(random: Random, low: float, high: float) -> float:
    """Three digits, with an exponent between `low` and `high`."""
    return float(f"{10 ** random.uniform(low, high):.3g}")


def draw_family(random: Random, name: str, *, wild: bool) -> Spec:
    loc = random.choice([0, round(random.uniform(-2, 2), 2)])
    scale = spread(random, -6, 6) if wild else spread(random, -1, 0.5)

    def shape() -> float:
        return spread(random, -3, 3.3) if wild else spread(random, -0.3, 1)

    exponent = shape()
    arguments = {
        "student_t": [shape(), loc, scale],
        "log_normal": [loc, spread(random, -2, 1) if wild else scale],
        "uniform": [loc, loc + scale],
        "gamma": [shape(), scale],
        "beta": [shape(), shape()],
        "hard_concrete": [
            round(random.uniform(-4, 4), 1),
            scale,
            spread(random, -0.3, 0.3),
            random.choice([0, -0.1]),
            random.choice([1, 1.1]),
        ],
        "radial": [loc, exponent, random.choice([0, -1, exponent / 2]), scale],
        "half_normal": [scale],
        "half_cauchy": [scale],
        "half_student_t": [exponent, scale],
        "exponential": [scale],
        "inverse_gamma": [exponent, scale],
        "log_uniform": [scale, scale * (1 + exponent) ** (8 if wild else 2)],
    }
    return [name, *arguments.get(name, [loc, scale])]


def draw_truncation(random: Random, whole: Spec, *, wild: bool) -> Spec:
    """With an end at or near a peak, a pole or an edge, or far out in a tail."""
    with mp.workdps(80):
        law = law_of(whole)
    marks = [x for p in law.parts for x in (*p.breaks, p.lower, p.upper)]
    marks = [float(f"{float(x):.3g}") for x in marks if abs(x) < 1e9]
    while True:
        first, last = sorted(random.choices(marks, k=2))
        narrow = first + abs(first) * spread(random, -12 if wild else -1, 0)
        lower, upper = random.choice(
            [([first], [last]), ([first], [narrow]), ([first], []), ([], [last])]
        )
        a, b = mpf(max(lower, default=-inf)), mpf(min(upper, default=inf))
        with mp.workdps(80):
            if a < b and Law(law.parts).mass(a, b) > mp.exp(-1e4 if wild else -10):
                return ["truncated", whole, lower, upper]


def draw_measure(random: Random, *, wild: bool) -> Spec:
    def family() -> Spec:
        return draw_family(random, random.choice(list(FAMILIES)), wild=wild)

    kind = random.random()
    if kind > 0.85:
        return draw_truncation(random, draw_measure(random, wild=wild), wild=wild)
    if kind < 0.1:
        return ["spike_and_slab", spread(random, -3, -0.1), family()]
    if kind < 0.2:
        return [
            "mixture",
            [1, spread(random, -3, 1), 0.1],
            [family(), family(), ["atom", 0.5]],
        ]
    return family()


def log_mass(spec: Spec, center: float, radius: float) -> float:
    with mp.workdps(80 + 2 * int(abs(math.log10(radius)))):
        law = law_of(spec)
        a, b = mpf(center) - radius, mpf(center) + radius
        inside = law.mass(a, b)
        if inside < 0.5:
            return float(mp.log(inside))
        ends = law.atoms.get(a, 0) + law.atoms.get(b, 0)
        return float(mp.log1p(-law.mass(-inf, a) - law.mass(b, inf) - ends))


def line_masses(random: Random, count: int) -> Iterator[Case]:
    for _ in range(count):
        spec = draw_measure(random, wild=True)
        with mp.workdps(80):
            part = law_of(spec).parts[0]
        marks = [x for x in (*part.breaks, part.lower, part.upper) if abs(x) < 1e9]
        center = float(f"{float(random.choice(marks)):.3g}")
        if spec[0] == "truncated" and not part.lower <= center <= part.upper:
            center = float(part.lower if center < part.lower else part.upper)
        center = random.choice([center, center, 0, center + spread(random, -9, 4)])
        radius = spread(
            random, *random.choice([(-300, -20), (-20, -3), (-3, 2), (-1, 7)])
        )
        yield {
            "measure": spec,
            "center": center,
            "radius": radius,
            "logs": [log_mass(spec, center, radius)],
        }


def horseshoe_masses(random: Random, count: int) -> Iterator[Case]:
    """Balls that come from the tails, on both sides of where their method changes."""
    spec: Spec = ["horseshoe", 0, 1]
    for _ in range(count):
        edge = spread(random, *random.choice([(-12, -1), (-0.5, 0.5), (1, 12)]))
        center, radius = random.choice([(0, edge), (4 * edge, 3 * edge)])
        yield {
            "measure": spec,
            "center": center,
            "radius": radius,
            "logs": [log_mass(spec, center, radius)],
        }


def cost(p: Real, q: Real, alpha: Real) -> Real:
    """p f(q / p)"""
    if alpha < 1:
        return (alpha * q + (1 - alpha) * p - q**alpha * p ** (1 - alpha)) / (1 - alpha)
    if p == 0 or q == 0:
        return inf if q else p
    return q * mp.log(q / p) - q + p


def divergence(p: Law, q: Law, a: Real, b: Real, alpha: Real) -> Real:
    """NaN where the quadrature does not converge."""
    marks = {x for s in p.parts + q.parts for x in (*s.breaks, s.lower, s.upper)}
    total = mp.fsum(
        cost(p.atoms.get(x, 0), q.atoms.get(x, 0), alpha)
        for x in {*p.atoms, *q.atoms}
        if a < x < b
    )

    def integrand(x: Real) -> Real:
        return cost(p.density(x), q.density(x), alpha)

    pieces = list(pairwise(sorted({a, b, *(x for x in marks if a < x < b)})))
    # mpmath's tolerance is absolute.
    unit = mp.fsum(integrand((x + y) / 2) * (y - x) for x, y in pieces)
    if unit in (0, inf):
        return total + unit
    for piece in pieces:
        value, error = mp.quad(lambda x: integrand(x) / unit, piece, error=True)
        total += value * unit if error < 1e-17 * max(value, 1) else mp.nan
    return total


def line_divergences(random: Random, count: int) -> Iterator[Case]:
    while count:
        target = draw_measure(random, wild=False)
        other = draw_measure(random, wild=False)
        if target[0] in FAMILIES and random.random() < 0.25:
            other = list(target)
            other[min(2, len(target) - 1)] *= 1 - spread(random, -5, -1)
        center = random.choice([0, 0, 0.5, round(random.uniform(-2, 2), 2)])
        radius = (
            spread(random, -6, 1) if random.random() < 0.4 else spread(random, -1, 1)
        )
        alpha = random.choice([0.5, 0.75, 0.1, 1, 0.001, 0.999999])
        with mp.workdps(45):
            p, q = law_of(target), law_of(other)
            ball = (mpf(center) - radius, mpf(center) + radius, mpf(alpha))
            both = [divergence(p, q, *ball), divergence(q, p, *ball)]
        if target == other or not all(value > 0 for value in both):
            continue
        count -= 1
        yield {
            "measure": target,
            "approximation": other,
            "center": center,
            "radius": radius,
            "alpha": alpha,
            "logs": [float(mp.log(value)) for value in both],
        }


def radial_log_mass(
    dimension: int, profile: list[float], distance: Real, radius: Real
) -> float:
    """Averages, over rays from the law's center, the mass on each ray's chord."""
    shape = [mpf(x) for x in profile]
    rim = shape[2]

    def on_ray(angle: Real) -> Real:
        along, across = distance * mp.cos(angle), distance * mp.sin(angle)
        half = mp.sqrt(max(radius**2 - across**2, 0))
        far = along + half
        # As along - half, whose rounding a small exponent would blow up.
        near = (distance**2 - radius**2) / far if far else 0
        chord = radial_within(far, *shape) - radial_within(near, *shape)
        return chord * mp.sin(angle) ** (dimension - 2)

    widest = mp.pi if radius > distance else mp.asin(radius / distance)
    at_rim = (rim**2 + distance**2 - radius**2) / (2 * rim * distance)
    angles = mp.linspace(0, widest, 9)
    if abs(at_rim) < 1:
        angles = sorted(angles + mp.linspace(0, mp.acos(at_rim), 5)[1:])
    unit = max(on_ray((a + b) / 2) * (b - a) for a, b in pairwise(angles))
    if unit == 0:
        return -math.inf
    total = unit * mp.quad(lambda angle: on_ray(angle) / unit, angles)
    return float(mp.log(total / mp.beta(mpf(dimension - 1) / 2, 0.5)))


def radial_masses(random: Random, count: int) -> Iterator[Case]:
    while count:
        dimension = random.choice([2, 3, 5, 20, 200])
        exponent = spread(random, -0.7, 1.3)
        profile = [exponent, random.choice([0, -1, exponent]), spread(random, -1, 1)]
        distance = profile[2] * random.choice([1, spread(random, -3, 0.3)])
        radius = distance * random.choice(
            [1, spread(random, -9, 0), spread(random, -1, 1)]
        )
        if radius >= distance + profile[2]:
            continue
        count -= 1
        with mp.workdps(40):
            value = radial_log_mass(dimension, profile, mpf(distance), mpf(radius))
        yield {
            "measure": ["radial", [0] * dimension, *profile],
            "center": [distance] + [0] * (dimension - 1),
            "radius": radius,
            "logs": [value],
        }
