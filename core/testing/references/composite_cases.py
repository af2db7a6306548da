"""Masses of products, pools, posteriors and Gaussians' boxes, by plain quadrature."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from random import Random

import numpy as np
from line_cases import Case, draw_family, spread
from line_laws import FAMILIES, Law, Real, law_of
from mpmath import inf, mp, mpf
from numpy.typing import NDArray
from scipy.special import log_ndtr

Array = NDArray[np.float64]

# The horseshoe's masses are integrals themselves, too slow to nest or to pool.
CLOSED_FORMS = [name for name in FAMILIES if name != "horseshoe"]
# The posteriors in the plane have nothing left this far past their modes.
PRIOR_REACH = 9


def landmarks(law: Law) -> set[Real]:
    edges = {x for part in law.parts for x in (*part.breaks, part.lower, part.upper)}
    return edges | set(law.atoms)


def integral(
    function: Callable[[Real], Real], a: Real, b: Real, marks: Iterable[Real]
) -> Real:
    """To 12 digits, or it raises ArithmeticError."""
    pieces = list(pairwise(sorted({a, b, *(x for x in marks if a < x < b)})))
    finite = [(x, y) for x, y in pieces if y - x < inf]
    # mpmath's tolerance is absolute.
    unit = mp.fsum(function((x + y) / 2) * (y - x) for x, y in finite)
    if unit == 0:
        return unit
    parts = [
        mp.quad(lambda x: function(x) / unit, piece, error=True, maxdegree=5)
        for piece in pieces
    ]
    total, error = (mp.fsum(column) for column in zip(*parts, strict=True))
    if not error < 1e-12 * total:
        raise ArithmeticError("the quadrature did not converge")
    return total * unit


def expectation(
    law: Law, function: Callable[[Real], Real], a: Real, b: Real, marks: Iterable[Real]
) -> Real:
    """Of the function, over the open interval."""
    atoms = mp.fsum(m * function(x) for x, m in law.atoms.items() if a < x < b)
    return atoms + integral(
        lambda x: law.density(x) * function(x), a, b, {*marks, *landmarks(law)}
    )


def draw_radius(random: Random) -> float:
    return spread(random, *random.choice([(-8, -1), (-1, 0.3), (-1, 0.3), (0, 1.3)]))


def disc_mass(first: Law, second: Law, center: list[float], radius: Real) -> Real:
    """Integrates, along the first coordinate, the second's mass on each chord."""
    x0, y0 = map(mpf, center)

    def half_chord(offset: Real) -> Real:
        return mp.sqrt(max(radius**2 - offset**2, 0))

    def on_chord(x: Real) -> Real:
        half = half_chord(x - x0)
        return second.mass(y0 - half, y0 + half)

    kinks = [x0 + s * half_chord(y - y0) for y in landmarks(second) for s in (-1, 1)]
    return expectation(first, on_chord, x0 - radius, x0 + radius, kinks)


def product_masses(random: Random, count: int) -> Iterator[Case]:
    for _ in range(count):
        factors = [
            draw_family(random, random.choice(names), wild=False)
            for names in (list(FAMILIES), CLOSED_FORMS)
        ]
        radius = draw_radius(random)
        with mp.workdps(28):
            first, second = map(law_of, factors)
            center = [
                round(float(random.choice(near)), 2)
                for law in (first, second)
                if (near := sorted(x for x in landmarks(law) if abs(x) < 5) or [0])
            ]
            mass = disc_mass(first, second, center, mpf(radius))
        yield {
            "measure": ["product", factors],
            "center": center,
            "radius": radius,
            "logs": [float(mp.log(mass))],
        }


def pool_masses(random: Random, count: int) -> Iterator[Case]:
    for _ in range(count):
        # Normals have a method of their own, which needs a crowd to come into play.
        name = random.choice(["normal", random.choice(CLOSED_FORMS)])
        factors = [
            draw_family(random, name, wild=False)
            for _ in range(600 if name == "normal" else 30)
        ]
        center = random.choice([0, round(random.uniform(-2, 2), 2), 300])
        radius = random.choice([spread(random, -40, -20), draw_radius(random)])
        # Student's t works with the radius squared.
        with mp.workdps(120):
            ball = mpf(center) - radius, mpf(center) + radius
            mass = mp.fsum(law_of(f).mass(*ball) for f in factors) / len(factors)
            value = float(mp.log(mass))
        yield {
            "measure": ["pooled", ["product", factors]],
            "center": center,
            "radius": radius,
            "logs": [value],
        }


def legendre_rule(a: float, b: float, panels: int) -> tuple[Array, Array]:
    """The nodes and the log weights of 16-point panels."""
    nodes, weights = np.polynomial.legendre.leggauss(16)
    half = (b - a) / panels / 2
    middles = a + half * (2 * np.arange(panels) + 1)
    return (middles[:, None] + half * nodes).ravel(), np.log(
        np.tile(half * weights, panels)
    )


def log_sum(logs: Array) -> float:
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))


def refined(rule: Callable[[int], float], panels: int) -> float:
    """The rule's value, if half as many panels agree with it."""
    value = rule(panels)
    if not abs(value - rule(panels // 2)) < 1e-8:
        raise ArithmeticError("the quadrature did not converge")
    return value


def log_mass_from(
    inside: Callable[[int], float], outside: Callable[[int], float], panels: int
) -> float:
    """Next to 1, only the rule for the outside has any digits."""
    if inside(panels // 2) < math.log(0.5):
        return refined(inside, panels)
    return math.log1p(-math.exp(refined(outside, panels)))


def box_log_mass(loadings: Array, center: Array, radius: float) -> float:
    """Of x = loadings * z + noise, whose coordinates are independent given z."""

    def mean(log_given: Callable[[Array], Array], panels: int) -> float:
        z, log_weights = legendre_rule(-30, 30, panels)
        logs = log_given(-abs(center - np.outer(z, loadings)))
        return log_sum(log_weights + logs - (z**2 + math.log(2 * math.pi)) / 2)

    def log_inside(offsets: Array) -> Array:
        upper, lower = log_ndtr(offsets + radius), log_ndtr(offsets - radius)
        ratio = lower - upper
        with np.errstate(divide="ignore"):
            rest = np.where(
                ratio < -1, np.log1p(-np.exp(ratio)), np.log(-np.expm1(ratio))
            )
        return np.asarray((upper + rest).sum(1))

    def log_outside(offsets: Array) -> Array:
        return np.asarray(np.log(-np.expm1(log_inside(offsets))))

    return log_mass_from(partial(mean, log_inside), partial(mean, log_outside), 400)


def box_masses(random: Random, count: int) -> Iterator[Case]:
    for _ in range(count):
        axes = range(random.choice([2, 3, 5, 10, 30]))
        loadings = np.round([random.gauss(0, 1.5) for _ in axes], 2)
        reach = random.choice([0, 1, 5])
        center = np.round([random.gauss(0, reach) for _ in axes], 2)
        radius = spread(random, *random.choice([(-3, 0), (0, 1.2)]))
        covariance = np.eye(len(axes)) + np.outer(loadings, loadings)
        yield {
            "measure": ["covariance", [0] * len(axes), covariance.tolist()],
            "center": center.tolist(),
            "radius": radius,
            "norm": "max",
            "logs": [box_log_mass(loadings, center, radius)],
        }


def counted_log_mass(prior: Law, counts: list[int], a: Real, b: Real) -> float:
    """Under Poisson counts, whose log mean is the parameter."""

    def likelihood(w: Real) -> Real:
        # Beyond this, the likelihood is below exp(-exp(30)).
        return mp.exp(sum(counts) * w - len(counts) * mp.exp(w)) if w < 30 else mpf(0)

    peak = mp.log(mpf(sum(counts)) / len(counts))
    marks = [peak + k / mp.sqrt(sum(counts)) for k in (-40, -10, -3, 0, 3, 10)]
    marks += [a - 1, b + 1]  # Each tail needs a finite piece, for its scale.
    below, inside, above = (
        expectation(prior, likelihood, *ends, marks)
        for ends in pairwise((-inf, a, b, inf))
    )
    return float(-mp.log1p((below + above) / inside)) if inside else -math.inf


def line_posterior_masses(random: Random, count: int) -> Iterator[Case]:
    for _ in range(count):
        prior = draw_family(random, random.choice(list(FAMILIES)), wild=False)
        counts = [random.randint(1, 4) for _ in range(random.choice([1, 5, 40]))]
        center = random.choice([0, 0.9, round(random.uniform(-2, 2), 2)])
        # The extra digit keeps the ball's ends off the prior's atoms.
        radius = draw_radius(random) * 1.0001
        with mp.workdps(28):
            ball = mpf(center) - radius, mpf(center) + radius
            value = counted_log_mass(law_of(prior), counts, *ball)
        yield {
            "measure": ["posterior", prior, "poisson", [[1]] * len(counts), counts],
            "center": center,
            "radius": radius,
            "logs": [value],
        }


def logistic_log_mass(x: Array, y: Array, center: Array, radius: float) -> float:
    """In the plane, under a standard normal prior, in polar coordinates."""
    signed = x * (1 - 2 * y)[:, None]

    def over_ring(middle: Array, inner: float, outer: float, panels: int) -> float:
        distances, log_weights = legendre_rule(inner, outer, panels)
        angles = np.linspace(0, 2 * math.pi, 16 * panels, endpoint=False)
        w = middle + distances[:, None, None] * np.c_[np.cos(angles), np.sin(angles)]
        logs = -np.logaddexp(0, w @ signed.T).sum(2) - (w**2).sum(2) / 2
        return log_sum(logs + (log_weights + np.log(distances / len(angles)))[:, None])

    def share(inner: float, outer: float, panels: int) -> float:
        whole = over_ring(np.zeros(2), 0, PRIOR_REACH, panels)
        return over_ring(center, inner, outer, panels) - whole

    return log_mass_from(
        partial(share, 0, radius), partial(share, radius, radius + PRIOR_REACH), 16
    )


def plane_posterior_masses(random: Random, count: int) -> Iterator[Case]:
    for _ in range(count):
        rows = range(random.choice([3, 10, 30]))
        x = np.round([[1, random.gauss(0.5, 1)] for _ in rows], 2)
        y = np.array([float(slope + random.gauss(0, 1) > 0) for _, slope in x])
        reach = random.choice([0, 1, 4])
        center = np.round([random.gauss(0, reach) for _ in range(2)], 2)
        radius = random.choice([spread(random, -40, -20), *[draw_radius(random)] * 3])
        yield {
            "measure": [
                "posterior",
                ["normal", 0, 1],
                "logistic",
                x.tolist(),
                y.tolist(),
            ],
            "center": center.tolist(),
            "radius": radius,
            "logs": [logistic_log_mass(x, y, center, radius)],
        }
