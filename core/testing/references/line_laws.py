"""Measures on the line, from their textbook formulas in mpmath.

A measure is a list of a name and its parameters, as core/testing/cases.h reads.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from mpmath import inf, mp, mpf

Spec = list[Any]
Real = Any  # An mpmath number.


@dataclass
class Part:
    """Mass with a density on (lower, upper)."""

    density: Callable[[Real], Real]
    between: Callable[[Real, Real], Real]
    breaks: list[Real]
    lower: Real = -inf
    upper: Real = inf
    weight: Real = 1


@dataclass
class Law:
    parts: list[Part] = field(default_factory=list)
    atoms: dict[Real, Real] = field(default_factory=dict)

    def add(self, weight: Real, other: "Law") -> "Law":
        for part in other.parts:
            part.weight *= weight
            self.parts.append(part)
        for place, mass in other.atoms.items():
            self.atoms[place] = self.atoms.get(place, 0) + weight * mass
        return self

    def density(self, x: Real) -> Real:
        return mp.fsum(
            p.weight * p.density(x) for p in self.parts if p.lower < x < p.upper
        )

    def mass(self, a: Real, b: Real) -> Real:
        """Of the open interval."""
        return mp.fsum(
            p.weight * p.between(max(a, p.lower), min(b, p.upper))
            for p in self.parts
            if max(a, p.lower) < min(b, p.upper)
        ) + mp.fsum(mass for x, mass in self.atoms.items() if a < x < b)


def symmetric(
    loc: Real,
    scale: Real,
    density: Callable[[Real], Real],
    tail: Callable[[Real], Real],
) -> Law:
    """`tail` is the mass above z >= 0."""

    def between(a: Real, b: Real) -> Real:
        a, b = (a - loc) / scale, (b - loc) / scale
        ends = [0 if mp.isinf(z) else tail(abs(z)) for z in (a, b)]
        return 1 - sum(ends) if a < 0 < b else abs(ends[0] - ends[1])

    breaks = [loc + k * scale for k in (-30, -8, -3, -1, 0, 1, 3, 8, 30)]
    return Law([Part(lambda x: density((x - loc) / scale) / scale, between, breaks)])


def normal(loc: Real, scale: Real) -> Law:
    return symmetric(loc, scale, mp.npdf, lambda z: mp.ncdf(-z))


def laplace(loc: Real, scale: Real) -> Law:
    def half(z: Real) -> Real:
        return mp.exp(-abs(z)) / 2

    return symmetric(loc, scale, half, half)


def cauchy(loc: Real, scale: Real) -> Law:
    return symmetric(
        loc, scale, lambda z: 1 / mp.pi / (1 + z * z), lambda z: mp.acot(z) / mp.pi
    )


def student_t(dof: Real, loc: Real, scale: Real) -> Law:
    peak = 1 / (mp.sqrt(dof) * mp.beta(dof / 2, 0.5))
    return symmetric(
        loc,
        scale,
        lambda z: peak * (1 + z * z / dof) ** (-(dof + 1) / 2),
        lambda z: mp.betainc(dof / 2, 0.5, 0, dof / (dof + z * z), True) / 2,
    )


def horseshoe(loc: Real, scale: Real) -> Law:
    def density(z: Real) -> Real:
        x = z * z / 2
        scaled = mp.exp(x) * mp.e1(x) if x < 1e30 else 1 / (x + 1)
        return scaled / mp.sqrt(2 * mp.pi**3) if z else 0

    def above_zero(a: Real, b: Real) -> Real:
        if not a < b:
            return 0
        if a < 1 < b:
            return above_zero(a, mpf(1)) + above_zero(mpf(1), b)
        # Beyond 1, in the reciprocal. Either way the integrand is of order 1.
        far = a >= 1
        start, length = (1 / b, 1 / a - 1 / b) if far else (a, b - a)

        def integrand(u: Real) -> Real:
            x = start + length * u
            return density(1 / x) / x**2 if far else density(x)

        with mp.workdps(25):
            return length * mp.quad(integrand, [0, 1])

    def between(a: Real, b: Real) -> Real:
        a, b = (a - loc) / scale, (b - loc) / scale
        return above_zero(max(a, mpf(0)), b) + above_zero(max(-b, mpf(0)), -a)

    law = symmetric(loc, scale, density, density)
    law.parts[0].between = between
    return law


def log_normal(loc: Real, scale: Real) -> Law:
    logarithm = normal(loc, scale).parts[0]
    return Law(
        [
            Part(
                lambda x: logarithm.density(mp.log(x)) / x,
                lambda a, b: logarithm.between(mp.log(a), mp.log(b)),
                [mp.exp(x) for x in logarithm.breaks],
                lower=mpf(0),
            )
        ]
    )


def uniform(lower: Real, upper: Real) -> Law:
    height = 1 / (upper - lower)
    return Law(
        [Part(lambda _: height, lambda a, b: (b - a) * height, [], lower, upper)]
    )


def gamma(shape: Real, rate: Real) -> Law:
    def between(a: Real, b: Real) -> Real:
        a, b = a * rate, b * rate
        if a > shape or b == inf:
            upper = mp.gammainc(shape, a) - (mp.gammainc(shape, b) if b < inf else 0)
            return upper / mp.gamma(shape)
        return (mp.gammainc(shape, 0, b) - mp.gammainc(shape, 0, a)) / mp.gamma(shape)

    def density(x: Real) -> Real:
        return (rate * x) ** shape * mp.exp(-rate * x) / x / mp.gamma(shape)

    breaks = [k * (shape + 1) / rate for k in (0.3, 1, 3, 10, 100)]
    return Law([Part(density, between, breaks, lower=mpf(0))])


def beta(alpha: Real, other: Real) -> Law:
    def between(a: Real, b: Real) -> Real:
        if a > alpha / (alpha + other):
            return mp.betainc(other, alpha, 1 - b, 1 - a, True)
        return mp.betainc(alpha, other, a, b, True)

    def density(x: Real) -> Real:
        return x ** (alpha - 1) * (1 - x) ** (other - 1) / mp.beta(alpha, other)

    return Law([Part(density, between, [alpha / (alpha + other)], mpf(0), mpf(1))])


def hard_concrete(
    logit: Real, scale: Real, temperature: Real, lower: Real, upper: Real
) -> Law:
    """For a positive scale."""

    def below(x: Real) -> Real:
        rise = (x / scale - lower) ** temperature
        return rise / (rise + mp.exp(logit) * (upper - x / scale) ** temperature)

    def density(x: Real) -> Real:
        rate = temperature / (x - lower * scale) + temperature / (upper * scale - x)
        return below(x) * (1 - below(x)) * rate

    return Law(
        [Part(density, lambda a, b: below(b) - below(a), [scale / 2], mpf(0), scale)],
        {mpf(0): below(mpf(0)), scale: 1 - below(scale)},
    )


def radial_within(t: Real, exponent: Real, log_exponent: Real, rim: Real) -> Real:
    if t <= 0 or t >= rim:
        return mpf(t > 0)
    return (t / rim) ** exponent * (1 + mp.log(rim / t)) ** log_exponent


def radial(center: Real, exponent: Real, log_exponent: Real, rim: Real) -> Law:
    def signed(x: Real) -> Real:
        within = radial_within(abs(x - center), exponent, log_exponent, rim)
        return mp.sign(x - center) * within / 2

    def density(x: Real) -> Real:
        t = abs(x - center)
        if t == 0:
            return 0
        return abs(signed(x)) / t * (exponent - log_exponent / (1 + mp.log(rim / t)))

    def between(a: Real, b: Real) -> Real:
        return signed(b) - signed(a)

    return Law([Part(density, between, [center], center - rim, center + rim)])


def truncated(whole: Law, lower: Real, upper: Real) -> Law:
    """Keeps the atoms at the ends."""
    atoms = {x: mass for x, mass in whole.atoms.items() if lower <= x <= upper}
    parts = [
        replace(p, lower=max(p.lower, lower), upper=min(p.upper, upper))
        for p in whole.parts
        if max(p.lower, lower) < min(p.upper, upper)
    ]
    kept = Law(parts, atoms)
    return Law().add(1 / kept.mass(-inf, inf), kept)


def half_normal(scale: Real) -> Law:
    return truncated(normal(mpf(0), scale), mpf(0), inf)


def half_cauchy(scale: Real) -> Law:
    return truncated(cauchy(mpf(0), scale), mpf(0), inf)


def half_student_t(dof: Real, scale: Real) -> Law:
    return truncated(student_t(dof, mpf(0), scale), mpf(0), inf)


def exponential(rate: Real) -> Law:
    return truncated(laplace(mpf(0), 1 / rate), mpf(0), inf)


def inverse_gamma(shape: Real, scale: Real) -> Law:
    reciprocal = gamma(shape, scale).parts[0]
    return Law(
        [
            Part(
                lambda x: reciprocal.density(1 / x) / x**2,
                lambda a, b: reciprocal.between(1 / b, 1 / a if a else inf),
                [1 / x for x in reciprocal.breaks],
                lower=mpf(0),
            )
        ]
    )


def log_uniform(lower: Real, upper: Real) -> Law:
    span = mp.log(upper / lower)
    breaks = [lower * mp.exp(span * k / 8) for k in range(1, 8)]
    return Law(
        [
            Part(
                lambda x: 1 / (x * span),
                lambda a, b: mp.log(b / a) / span,
                breaks,
                lower,
                upper,
            )
        ]
    )


FAMILIES: dict[str, Callable[..., Law]] = {
    family.__name__: family
    for family in (
        normal,
        laplace,
        cauchy,
        student_t,
        horseshoe,
        log_normal,
        uniform,
        gamma,
        beta,
        hard_concrete,
        radial,
        half_normal,
        half_cauchy,
        half_student_t,
        exponential,
        inverse_gamma,
        log_uniform,
    )
}


def law_of(spec: Spec) -> Law:
    """At the current working precision."""
    name, *arguments = spec
    if name == "atom":
        return Law(atoms={mpf(arguments[0]): mpf(1)})
    if name == "spike_and_slab":
        weight = mpf(arguments[0])
        return Law(atoms={mpf(0): weight}).add(1 - weight, law_of(arguments[1]))
    if name == "truncated":
        # An end is a list, which is empty where the end is infinite.
        whole, lower, upper = arguments
        return truncated(
            law_of(whole), mpf(max(lower, default=-inf)), mpf(min(upper, default=inf))
        )
    if name == "mixture":
        law = Law()
        for weight, component in zip(*arguments, strict=True):
            law.add(weight / mp.fsum(arguments[0]), law_of(component))
        return law
    return FAMILIES[name](*map(mpf, arguments))
