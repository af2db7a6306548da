"""Makes measures of SciPy's frozen distributions, without importing SciPy."""

import reprlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from localmass import _families as families
from localmass._gaussians import gaussian
from localmass._results import Array
from localmass._sources import Built


def _half(
    folded: Callable[[Array], Built], whole: Callable[[Array, Array], Built]
) -> Callable[[Array, Array], Built]:
    """A shifted half of a symmetric law is that law, truncated at its center."""

    def measure(loc: Array, scale: Array) -> Built:
        if loc.any():
            return families.truncate(whole(loc, scale), loc, None)
        return folded(scale)

    return measure


def _student_t(df: Array, loc: Array, scale: Array) -> Built:
    if np.isposinf(df).all():
        return families.normal(loc, scale)
    return families.student_t(df, loc, scale)


# Each takes SciPy's shape parameters, and then loc and scale.
_WITH_ANY_LOC: dict[str, Callable[..., Built]] = {
    "norm": families.normal,
    "t": _student_t,
    "cauchy": families.cauchy,
    "laplace": families.laplace,
    "uniform": lambda loc, scale: families.uniform(loc, loc + scale),
    "halfnorm": _half(families.half_normal, families.normal),
    "halfcauchy": _half(families.half_cauchy, families.cauchy),
    "expon": _half(lambda scale: families.exponential(1 / scale), families.laplace),
    "truncnorm": lambda a, b, loc, scale: families.truncate(
        families.normal(loc, scale), loc + a * scale, loc + b * scale
    ),
    "truncexpon": lambda b, loc, scale: families.truncate(
        families.laplace(loc, scale), loc, loc + b * scale
    ),
}
# These families have no location, so each takes the shape parameters and scale.
_WITH_LOC_0: dict[str, Callable[..., Built]] = {
    "gamma": lambda a, scale: families.gamma(a, 1 / scale),
    "erlang": lambda a, scale: families.gamma(a, 1 / scale),
    "chi2": lambda df, scale: families.gamma(df / 2, 0.5 / scale),
    "invgamma": families.inverse_gamma,
    "lognorm": lambda s, scale: families.log_normal(np.log(scale), s),
    "gibrat": lambda scale: families.log_normal(np.log(scale), 1),
    "loguniform": lambda a, b, scale: families.log_uniform(a * scale, b * scale),
    "reciprocal": lambda a, b, scale: families.log_uniform(a * scale, b * scale),
}
# These lie between 0 and 1, so each takes only the shape parameters.
_ON_THE_UNIT_INTERVAL: dict[str, Callable[..., Built]] = {
    "beta": families.beta,
    "powerlaw": lambda a: families.beta(a, 1),
}
_NAMES = sorted([*_WITH_ANY_LOC, *_WITH_LOC_0, *_ON_THE_UNIT_INTERVAL])


def is_of_scipy(data: Any) -> bool:
    return any(each.__module__.startswith("scipy.stats") for each in type(data).__mro__)


def scipy_title(frozen: Any) -> str:
    if not hasattr(frozen, "dist"):
        return type(frozen).__name__.removesuffix("_frozen")
    arguments = [reprlib.repr(each) for each in frozen.args]
    arguments += [f"{name}={reprlib.repr(each)}" for name, each in frozen.kwds.items()]
    return f"{frozen.dist.name}({', '.join(arguments)})"


def from_scipy(frozen: Any) -> Built:
    stats = sys.modules["scipy.stats"]
    if type(frozen).__name__ == "multivariate_normal_frozen":
        return gaussian(frozen.mean, covariance=frozen.cov)
    # The classes of SciPy 1.15 and later.
    if issubclass(type(frozen), getattr(stats, "Normal", ())):
        return _built("norm", {"loc": frozen.mu, "scale": frozen.sigma})
    if issubclass(type(frozen), getattr(stats, "Uniform", ())):
        return families.uniform(frozen.a, frozen.b)
    if isinstance(frozen, stats.rv_continuous) and frozen.name in _NAMES:
        raise TypeError(
            f"scipy.stats.{frozen.name} is a whole family; call it with its parameters"
        )
    family: Any = getattr(frozen, "dist", frozen)
    name = getattr(family, "name", None) or type(family).__name__
    # A user's own subclass may bear a known name and have another density.
    if name not in _NAMES or type(family) is not type(getattr(stats, name, None)):
        raise TypeError(
            f"localmass has no family for this SciPy distribution ({name}). It takes "
            f"{', '.join(_NAMES)} and multivariate_normal. For any other, give draws "
            "from its rvs(), or give its log density to localmass.log_density"
        )
    order = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    values = {"loc": 0, "scale": 1} | dict(zip(order, frozen.args, strict=False))
    values |= frozen.kwds
    return _built(name, {key: values[key] for key in order})


def _built(name: str, parameters: dict[str, Any]) -> Built:
    arrays = [np.array(each, np.float64) for each in parameters.values()]
    *shapes, loc, scale = np.broadcast_arrays(*arrays)
    # SciPy gives NaN for a scale of 0, where our normal would give an atom.
    if not (scale > 0).all():
        raise ValueError(f"the scale of SciPy's {name} must be positive")
    if name in _WITH_ANY_LOC:
        return _WITH_ANY_LOC[name](*shapes, loc, scale)
    if name in _WITH_LOC_0 and not loc.any():
        return _WITH_LOC_0[name](*shapes, scale)
    if name in _ON_THE_UNIT_INTERVAL and not loc.any() and (scale == 1).all():
        return _ON_THE_UNIT_INTERVAL[name](*shapes)
    needed = "loc=0" if name in _WITH_LOC_0 else "loc=0 and scale=1"
    raise ValueError(
        f"localmass takes SciPy's {name} only with {needed}. In SciPy, the first "
        "argument after the shapes is loc, so give a scale as scale=. To shift a law, "
        "use localmass.derive"
    )
