"""Makes a measure of a NumPyro model."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from localmass._layout import Layout, as_variables
from localmass._mapped_model import check_parameters, mapped_model, those_that_fit
from localmass._rounding import forgiving, projection_for
from localmass._user_model import ModelFunctions, Points, UserModel

# JAX compiles anew for each shape, so every block goes in pieces of this many points.
_PIECE = 32


def from_numpyro(
    model: Callable[..., Any], /, *args: Any, start: Any = None, **kwargs: Any
) -> UserModel:
    """The posterior of `model(*args, **kwargs)`, in the precision that JAX is set to.

    Its coordinates are the latent sites and then the deterministic ones. `start` is
    draws, such as those of MCMC.get_samples.
    """
    import jax
    from numpyro.distributions import biject_to, constraints
    from numpyro.infer import util

    sites = _trace(model, args, kwargs)
    latent = {name: site for name, site in sites.items() if _is_latent(site)}
    supports = {name: site["fn"].support for name, site in latent.items()}
    shapes = {name: np.shape(site["value"]) for name, site in latent.items()}
    points = Layout(
        as_variables(
            {
                name: biject_to(supports[name]).inverse_shape(shapes[name])
                for name in latent
            }
        )
    )
    parameters = Layout(as_variables(shapes))
    deterministic = {
        name: np.shape(site["value"])
        for name, site in sites.items()
        if site["type"] == "deterministic"
    }
    transformed = those_that_fit(parameters.variables, as_variables(deterministic))
    kept = Layout([*parameters.variables, *transformed])

    def log_density(row: Any) -> Any:
        return -util.potential_energy(model, args, kwargs, points.split(row))

    def constrain(row: Any) -> Any:
        values = util.constrain_fn(
            model, args, kwargs, points.split(row), return_deterministic=True
        )
        return _joined(values, kept.shapes)

    def unconstrain(row: Any) -> Any:
        values = util.unconstrain_fn(model, args, kwargs, parameters.split(row))
        return _joined(values, points.shapes)

    projections = {n: projection_for(each, constraints) for n, each in supports.items()}
    functions = ModelFunctions(
        _on_blocks(jax.value_and_grad(log_density)),
        _on_blocks(constrain),
        forgiving(_on_blocks(unconstrain), parameters, projections),
    )
    return mapped_model(
        functions, points.size, parameters.variables, transformed, start
    )


def _is_latent(site: Mapping[str, Any]) -> bool:
    return bool(site["type"] == "sample" and not site["is_observed"])


def _trace(model: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    """The sites of one run of the model, which must have a density to evaluate."""
    from numpyro import handlers
    from numpyro.infer import init_to_feasible

    # An improper prior cannot be drawn from.
    feasible = handlers.substitute(
        handlers.seed(model, 0), substitute_fn=init_to_feasible
    )
    sites: dict[str, Any] = handlers.trace(feasible).get_trace(*args, **kwargs)
    latent = [name for name, site in sites.items() if _is_latent(site)]
    check_parameters(latent, [n for n in latent if sites[n]["fn"].support.is_discrete])
    for name, site in sites.items():
        if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
            raise ValueError(
                f"the plate {name} takes a subsample, so the model's density is "
                "random; run it on all of the data"
            )
        if site["type"] == "param":
            raise ValueError(
                f"{name} is a numpyro.param, which has no prior; sample it, or put "
                "its fitted value in its place"
            )
    return sites


def _joined(values: Mapping[str, Any], names: Iterable[str]) -> Any:
    import jax.numpy as jnp

    return jnp.concatenate([jnp.ravel(jnp.asarray(values[name])) for name in names])


def _on_blocks(of_row: Callable[[Any], Any]) -> Callable[[Points], Any]:
    import jax

    of_piece = jax.jit(jax.vmap(of_row))

    def of_block(rows: Points) -> Any:
        padded = np.pad(rows, [(0, -len(rows) % _PIECE), (0, 0)], mode="edge")
        pieces = map(of_piece, padded.reshape(-1, _PIECE, rows.shape[1]))
        return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(rows)], *pieces)

    return of_block
