"""A Gaussian's mass in a ball, by two methods that the library does not use."""

import math
from collections.abc import Sequence
from typing import Any

import gmpy2
from gmpy2 import mpc, mpfr

Real = Any
Axes = Sequence[tuple[Real, Real]]  # The variance and the offset along each.


def by_fourier_series(axes: Axes, square: Real, digits: int) -> Real:
    """Sums the Fourier series of the damped distribution function.

    The series alternates, and Euler's transformation speeds it up (Abate and
    Whitt, 1995). gmpy2's precision must be well above twice `digits`.
    """
    scaled = [(2 * v / square, m * m / square) for v, m in axes]

    def transform(s: Real) -> Real:
        fall = sum(gmpy2.log(1 + s * v) / 2 + s * m / (1 + s * v) for v, m in scaled)
        return gmpy2.exp(s - fall) / s

    # Near the least term on the real axis nothing cancels. Past it, the
    # aliasing error falls as exp(-2 damping).
    low, high = mpfr(1), mpfr(1e30)
    while high > low + 1:
        middle = gmpy2.sqrt(low * high)
        if transform(middle + 1e-3) < transform(middle):
            low = middle
        else:
            high = middle
    damping = high + 1.2 * digits

    order = 2 * digits
    sums = [transform(damping) / 2]
    estimate = mpfr(0)
    while True:
        for _ in range(order):
            s = mpc(damping, gmpy2.const_pi() * len(sums))
            sums.append(sums[-1] + transform(s).real)
        before = estimate
        estimate = sum(math.comb(order, k) * sums[-1 - k] for k in range(order + 1))
        estimate /= 2**order
        if abs(estimate - before) < mpfr(10) ** -digits * estimate:
            return estimate


def by_chi_square_series(axes: Axes, square: Real) -> Real:
    """Ruben's (1962) series of positive terms.

    It takes some `square` / (least variance) of them.
    """
    least = min(v for v, _ in axes)
    shrinks = [1 - least / v for v, _ in axes]
    pulls = [m * m / v * least / v for v, m in axes]
    weight = gmpy2.exp(sum(gmpy2.log(least / v) - m * m / v for v, m in axes) / 2)
    plain = [mpfr(0)] * len(axes)
    counted = [mpfr(0)] * len(axes)
    x = square / least / 2
    shape = mpfr(len(axes)) / 2
    poisson = gmpy2.exp(shape * gmpy2.log(x) - x - gmpy2.lngamma(shape + 1))
    total = weights = mpfr(0)
    k = 0
    while k < x or poisson > 1e-40 * total:
        weights += weight
        total += poisson * weights
        k += 1
        poisson *= x / (shape + k)
        for j, shrink in enumerate(shrinks):
            plain[j] = weight + shrink * plain[j]
            counted[j] = plain[j] + shrink * counted[j]
        weight = sum(
            s * p + m * c
            for s, p, m, c in zip(shrinks, plain, pulls, counted, strict=True)
        ) / (2 * k)
    return total


def ball_mass(axes: Axes, radius: Real, digits: int = 25) -> Real:
    """By the Fourier series, checked against Ruben's where that is short."""
    context = gmpy2.get_context()
    context.emin, context.emax = gmpy2.get_emin_min(), gmpy2.get_emax_max()
    context.precision = 8 * digits + 100
    axes = [(mpfr(v), mpfr(m)) for v, m in axes]
    square = mpfr(radius) ** 2
    mass = by_fourier_series(axes, square, digits)
    short = square / min(v for v, _ in axes) < 1000
    if short and abs(by_chi_square_series(axes, square) / mass - 1) > 1e-20:
        raise ArithmeticError("the two series disagree")
    return mass
