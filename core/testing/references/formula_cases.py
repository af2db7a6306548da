"""The formula language's functions in mpmath, with their derivatives.

Each is written from its textbook definition, at a precision that makes stable forms
needless. A case's `logs` are the value, the gradient and the Hessian, row by row.
"""

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import mpmath as mp

Draw = Callable[[Random], float]
# Enough for 1 - p, where p is within e^-750 of 1, and for its differences.
DIGITS = 700


def decades(low: float, high: float) -> Draw:
    return lambda random: float(f"{10 ** random.uniform(low, high):.4g}")


def signed(draw: Draw) -> Draw:
    return lambda random: random.choice([-1, 1]) * draw(random)


def either(*draws: Draw) -> Draw:
    return lambda random: random.choice(draws)(random)


def probability(random: Random) -> float:
    small = either(decades(-15, 0), decades(-2, 0))(random) / 2
    return random.choice([small, 1 - small])


ORDINARY = decades(-2, 2)
POSITIVE = either(ORDINARY, decades(-60, 60))
REAL = signed(POSITIVE)
SHAPE = either(ORDINARY, decades(-15, 30))
SCALE = either(ORDINARY, decades(-20, 20))
PLACE = signed(SCALE)
EXPONENT = signed(either(decades(-20, 1), decades(0, 2.45)))  # e^(2 x) is a double.
LOGIT = signed(either(decades(-20, 1), decades(1, 2.85)))
Z = signed(either(decades(-20, 1), decades(0.5, 1.4)))


def log_phi(x: Any) -> Any:
    return mp.log(mp.ncdf(x))


def logistic(x: Any) -> Any:
    return 1 / (1 + mp.exp(-x))


def log_beta(a: Any, b: Any) -> Any:
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def log_choose(n: Any, k: Any) -> Any:
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def normal(y: Any, mu: Any, sigma: Any) -> Any:
    return -(((y - mu) / sigma) ** 2) / 2 - mp.log(sigma * mp.sqrt(2 * mp.pi))


def student(y: Any, nu: Any, mu: Any, sigma: Any) -> Any:
    constant = mp.loggamma((nu + 1) / 2) - mp.loggamma(nu / 2) - mp.log(nu * mp.pi) / 2
    return (
        constant
        - (nu + 1) / 2 * mp.log(1 + ((y - mu) / sigma) ** 2 / nu)
        - mp.log(sigma)
    )


def binomial(n: int, trials: int, p: Any) -> Any:
    return log_choose(mp.mpf(trials), n) + n * mp.log(p) + (trials - n) * mp.log(1 - p)


def poisson(n: int, rate: Any) -> Any:
    return n * mp.log(rate) - rate - mp.loggamma(n + 1)


def negative_binomial(n: int, mu: Any, phi: Any) -> Any:
    return (
        log_choose(n + phi - 1, n)
        + n * mp.log(mu / (mu + phi))
        + phi * mp.log(phi / (mu + phi))
    )


# A formula of a, b, c and d, its value, and how to draw each argument.
FUNCTIONS: list[tuple[str, Callable[..., Any], list[Draw]]] = [
    ("a / b", lambda a, b: a / b, [REAL, REAL]),
    ("pow(a, b)", mp.power, [decades(-8, 8), signed(decades(-3, 1))]),
    ("abs(a) + fabs(a)", lambda a: 2 * abs(a), [REAL]),
    ("fmin(a, b)", min, [PLACE, PLACE]),
    ("fmax(a, b)", max, [PLACE, PLACE]),
    ("step(a) * b", lambda a, b: b if a > 0 else 0 * b, [REAL, REAL]),
    ("square(a) * pi() / e()", lambda a: a * a * mp.pi / mp.e, [REAL]),
    ("sqrt(a)", mp.sqrt, [POSITIVE]),
    ("inv(a)", lambda a: 1 / a, [REAL]),
    ("hypot(a, b)", mp.hypot, [either(REAL, decades(150, 200)), REAL]),
    ("exp(a)", mp.exp, [LOGIT]),
    ("expm1(a)", mp.expm1, [LOGIT]),
    ("log(a)", mp.log, [POSITIVE]),
    ("log2(a)", lambda a: mp.log(a, 2), [POSITIVE]),
    ("log10(a)", mp.log10, [POSITIVE]),
    ("log1p(a)", mp.log1p, [POSITIVE]),
    ("log1m(a)", lambda a: mp.log(1 - a), [probability]),
    ("log1p_exp(a)", lambda a: mp.log(1 + mp.exp(a)), [LOGIT]),
    ("log1m_exp(-a)", lambda a: mp.log(1 - mp.exp(-a)), [decades(-20, 2.8)]),
    ("lmultiply(a, b)", lambda a, b: a * mp.log(b), [REAL, POSITIVE]),
    ("log_sum_exp(a, b)", lambda a, b: mp.log(mp.exp(a) + mp.exp(b)), [LOGIT, LOGIT]),
    ("log_sum_exp(a, a * a / a)", lambda a: a + mp.log(2), [LOGIT]),
    (
        "log_mix(a, b, c)",
        lambda a, b, c: mp.log(a * mp.exp(b) + (1 - a) * mp.exp(c)),
        # A known limit: the second derivative in a is off by 1e-16 / (1 - a).
        [lambda random: min(probability(random), 1 - 1e-6), LOGIT, LOGIT],
    ),
    ("sin(a)", mp.sin, [PLACE]),
    ("cos(a)", mp.cos, [PLACE]),
    ("tan(a)", mp.tan, [signed(decades(-20, 3))]),
    ("atan(a)", mp.atan, [REAL]),
    ("sinh(a)", mp.sinh, [LOGIT]),
    ("cosh(a)", mp.cosh, [LOGIT]),
    ("tanh(a)", mp.tanh, [EXPONENT]),
    ("logit(a)", lambda a: mp.log(a / (1 - a)), [probability]),
    ("inv_logit(a)", logistic, [LOGIT]),
    ("log_inv_logit(a)", lambda a: mp.log(logistic(a)), [LOGIT]),
    ("log1m_inv_logit(a)", lambda a: mp.log(1 - logistic(a)), [LOGIT]),
    ("Phi(a)", mp.ncdf, [Z]),
    ("erf(a)", mp.erf, [Z]),
    ("erfc(a)", mp.erfc, [Z]),
    ("lgamma(a)", mp.loggamma, [SHAPE]),
    ("tgamma(a)", mp.gamma, [decades(-15, 2.2)]),
    ("lbeta(a, b)", log_beta, [SHAPE, SHAPE]),
    ("lchoose(a, 3)", lambda a: log_choose(a, 3), [decades(0.5, 30)]),
    ("lchoose(a, b)", log_choose, [decades(6, 30), decades(-3, 5)]),
    ("std_normal_lcdf(a)", log_phi, [either(Z, lambda r: -decades(1, 20)(r))]),
    (
        "normal_lcdf(a, b, c)",
        lambda a, b, c: log_phi((a - b) / c),
        [Z, Z, decades(0.2, 2)],
    ),
    ("normal_lccdf(a, 0, b)", lambda a, b: log_phi(-a / b), [SCALE, SCALE]),
    ("std_normal_lpdf(a)", lambda a: normal(a, 0, 1), [REAL]),
    ("normal_lpdf(a, b, c)", normal, [PLACE, PLACE, SCALE]),
    (
        "lognormal_lpdf(a, b, c)",
        lambda a, b, c: normal(mp.log(a), b, c) - mp.log(a),
        [POSITIVE, PLACE, SCALE],
    ),
    ("student_t_lpdf(a, b, c, d)", student, [PLACE, SHAPE, PLACE, SCALE]),
    (
        "student_t_lpdf(0.3, exp(a), 0, 1)",
        lambda a: student(0.3, mp.exp(a), 0, 1),
        [decades(0, 2.3)],
    ),
    (
        "cauchy_lpdf(a, b, c)",
        lambda a, b, c: student(a, mp.mpf(1), b, c),
        [PLACE, PLACE, SCALE],
    ),
    (
        "double_exponential_lpdf(a, b, c)",
        lambda a, b, c: -abs(a - b) / c - mp.log(2 * c),
        [PLACE, PLACE, SCALE],
    ),
    (
        "logistic_lpdf(a, b, c)",
        lambda a, b, c: -2 * mp.log(2 * mp.cosh((a - b) / c / 2)) - mp.log(c),
        [PLACE, PLACE, SCALE],
    ),
    ("exponential_lpdf(a, b)", lambda a, b: mp.log(b) - a * b, [SCALE, SCALE]),
    (
        "gamma_lpdf(a, b, c)",
        lambda a, b, c: b * mp.log(c) - mp.loggamma(b) + (b - 1) * mp.log(a) - a * c,
        [SCALE, SHAPE, SCALE],
    ),
    (
        "inv_gamma_lpdf(a, b, c)",
        lambda a, b, c: b * mp.log(c) - mp.loggamma(b) - (b + 1) * mp.log(a) - c / a,
        [SCALE, SHAPE, SCALE],
    ),
    (
        "weibull_lpdf(a, b, c)",
        lambda a, b, c: mp.log(b / c) + (b - 1) * mp.log(a / c) - (a / c) ** b,
        [decades(-6, 6), decades(-3, 1), decades(-6, 6)],
    ),
    (
        "beta_lpdf(a, b, c)",
        lambda a, b, c: (b - 1) * mp.log(a) + (c - 1) * mp.log(1 - a) - log_beta(b, c),
        [probability, SHAPE, SHAPE],
    ),
    ("uniform_lpdf(0, -a, b)", lambda a, b: -mp.log(a + b), [SCALE, SCALE]),
    ("bernoulli_lpmf(0, a)", lambda a: binomial(0, 1, a), [probability]),
    ("bernoulli_logit_lpmf(1, a)", lambda a: binomial(1, 1, logistic(a)), [LOGIT]),
    ("binomial_lpmf(3, 1e15, a)", lambda a: binomial(3, 10**15, a), [decades(-18, -1)]),
    ("binomial_logit_lpmf(2, 9, a)", lambda a: binomial(2, 9, logistic(a)), [LOGIT]),
    ("poisson_lpmf(7, a)", lambda a: poisson(7, a), [POSITIVE]),
    ("poisson_log_lpmf(7, a)", lambda a: poisson(7, mp.exp(a)), [EXPONENT]),
    (
        "neg_binomial_2_lpmf(5, a, b)",
        lambda a, b: negative_binomial(5, a, b),
        [SCALE, SHAPE],
    ),
    (
        "neg_binomial_2_lpmf(0, a, b)",
        lambda a, b: negative_binomial(0, a, b),
        [SCALE, SHAPE],
    ),
    (
        "neg_binomial_2_log_lpmf(5, a, exp(b))",
        lambda a, b: negative_binomial(5, mp.exp(a), mp.exp(b)),
        [signed(decades(-2, 2)), signed(decades(0, 2.2))],
    ),
    # Compositions whose inner value would round to 0 or 1.
    ("bernoulli_lpmf(0, Phi(a))", lambda a: log_phi(-a), [signed(decades(0, 3))]),
    ("bernoulli_lpmf(1, Phi(a))", log_phi, [signed(decades(0, 3))]),
    ("bernoulli_lpmf(0, inv_logit(a))", lambda a: binomial(0, 1, logistic(a)), [LOGIT]),
    (
        "binomial_lpmf(2, 9, 1 / (1 + exp(-a)))",
        lambda a: binomial(2, 9, logistic(a)),
        [LOGIT],
    ),
    ("log1m(exp(a) / (1 + exp(a)))", lambda a: mp.log(1 - logistic(a)), [LOGIT]),
    (
        "binomial_lpmf(1, 2, 1 - exp(-exp(a)))",
        lambda a: mp.log(2) + mp.log(-mp.expm1(-mp.exp(a))) - mp.exp(a),
        [EXPONENT],
    ),
    ("log(1 - 0.5 * (1 + erf(a)))", lambda a: mp.log(mp.erfc(a) / 2), [Z]),
    (
        "poisson_lpmf(2, b * exp(-a))",
        lambda a, b: poisson(2, b * mp.exp(-a)),
        [decades(0, 4), SCALE],
    ),
    (
        "log(Phi(a + 1) - Phi(a))",
        lambda a: mp.log(mp.ncdf(a + 1) - mp.ncdf(a)),
        [signed(decades(0, 1.2))],
    ),
    ("log(Phi(a)^3 * (1 - Phi(a))^2)", lambda a: 3 * log_phi(a) + 2 * log_phi(-a), [Z]),
    (
        "log(c * exp(-a) + (1 - c) * exp(-b))",
        lambda a, b, c: mp.log(c * mp.exp(-a) + (1 - c) * mp.exp(-b)),
        [decades(0, 3.2), decades(0, 3.2), probability],
    ),
    ("log(cosh(a))", lambda a: mp.log(mp.cosh(a)), [signed(decades(-2, 5))]),
    ("logit(inv_logit(a))", lambda a: a, [LOGIT]),
]


def _differentiate(function: Callable[..., Any], point: list[float]) -> list[float]:
    """By central differences, whose relative error is near step^2."""
    center = [mp.mpf(x) for x in point]
    steps = [abs(x) * mp.mpf(10) ** -60 for x in center]

    def at(*moves: tuple[int, int]) -> Any:
        moved = list(center)
        for axis, sign in moves:
            moved[axis] += sign * steps[axis]
        return function(*moved)

    axes = range(len(point))
    gradient = [(at((i, 1)) - at((i, -1))) / (2 * steps[i]) for i in axes]
    hessian = [
        sum(s * t * at((i, s), (j, t)) for s in (1, -1) for t in (1, -1))
        / (4 * steps[i] * steps[j])
        for i in axes
        for j in axes
    ]
    return [float(x) for x in (at(), *gradient, *hessian)]


def functions(random: Random, count: int) -> Iterator[dict[str, Any]]:
    """`count` points of each function."""
    with mp.workdps(DIGITS):
        for formula, function, draws in FUNCTIONS:
            for _ in range(count):
                point = [draw(random) for draw in draws]
                logs = _differentiate(function, point)
                yield {"formula": formula, "point": point, "logs": logs}
