"""Makes a measure of a PyMC model."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from localmass._datasets import element_labels, positions
from localmass._layout import Layout, as_variables
from localmass._mapped_model import check_parameters, mapped_model, those_that_fit
from localmass._names import key_text
from localmass._rounding import forgiving, onto_simplex
from localmass._user_model import ModelFunctions, Points, UserModel
from localmass.v1.measure_pb2 import Variable


def from_pymc(model: Any = None, start: Any = None) -> UserModel:
    """The posterior of a PyMC model, by default that of the enclosing `with` block.

    Its coordinates are the free variables and then the deterministics, with their
    dims and coords. `start` is draws, such as an InferenceData.
    """
    import pymc
    import pytensor

    model = _with_bounded_angles(pymc.modelcontext(model))
    free = model.free_RVs
    values = [model.rvs_to_values[each] for each in free]
    discrete = [each.name for each in model.free_RVs if "float" not in each.dtype]
    check_parameters([each.name for each in free], discrete)
    log_density = model.logp(jacobian=True)
    if _is_random(log_density):
        raise ValueError(
            "the model's density is random, as with pm.Minibatch; build it on all "
            "of the data"
        )

    # A deterministic that draws random numbers is a generated quantity.
    quantities = [*free, *model.deterministics]
    images = {
        each.name: image
        for each, image in zip(
            quantities, model.replace_rvs_by_values(quantities), strict=True
        )
        if not _is_random(image)
    }
    initial = model.initial_point(random_seed=0)
    points = Layout(as_variables({v.name: initial[v.name].shape for v in values}))
    examples = pytensor.function(
        values, list(images.values()), mode="FAST_COMPILE", on_unused_input="ignore"
    )(*(initial[each.name] for each in values))
    variables = [
        _variable(model, name, np.shape(example))
        for name, example in zip(images, examples, strict=True)
    ]
    parameters = Layout(variables[: len(free)])
    transformed = those_that_fit(parameters.variables, variables[len(free) :])
    kept = Layout([*parameters.variables, *transformed])

    # PyMC simplifies a density before it differentiates, and is more stable for it.
    log_density = pymc.pytensorf.rewrite_pregrad(log_density)
    gradients = pytensor.grad(log_density, values, disconnected_inputs="ignore")
    with_gradient = _RowByRow(
        values, points, [log_density, *gradients], 1 + points.size
    )
    constrain = _RowByRow(values, points, [images[n] for n in kept.shapes], kept.size)
    unconstrain = _RowByRow(free, parameters, _unconstrained(model), points.size)

    def evaluate(rows: Points) -> tuple[Points, Points]:
        results = with_gradient(rows)
        return results[:, 0], results[:, 1:]

    simplex = type(pymc.distributions.transforms.simplex)
    projections = {
        each.name: onto_simplex
        for each in free
        if isinstance(model.rvs_to_transforms[each], simplex)
    }
    functions = ModelFunctions(
        evaluate, constrain, forgiving(unconstrain, parameters, projections)
    )
    return mapped_model(
        functions, points.size, parameters.variables, transformed, start
    )


def _with_bounded_angles(model: Any) -> Any:
    """PyMC repeats an angle's density along the line, which makes it improper."""
    from pymc.distributions.transforms import Interval, circular
    from pymc.model.transform.conditioning import change_value_transforms

    angles = {
        each: Interval(-np.pi, np.pi)
        for each in model.free_RVs
        if isinstance(model.rvs_to_transforms[each], type(circular))
    }
    return change_value_transforms(model, angles) if angles else model


class _RowByRow:
    """Compiles a graph as a function from one row of numbers to another."""

    def __init__(
        self, inputs: Sequence[Any], layout: Layout, outputs: Sequence[Any], width: int
    ) -> None:
        import pymc
        import pytensor.tensor as pt
        from pytensor.graph.replace import clone_replace

        row = pt.vector("row", shape=(layout.size,), dtype="float64")
        parts = {
            each: each.type.filter_variable(part.astype(each.dtype))
            for each, part in zip(inputs, _split(row, layout), strict=True)
        }
        joined = pt.concatenate([each.ravel() for each in outputs])
        self._function = pymc.compile(
            [row], clone_replace(joined, parts), on_unused_input="ignore"
        )
        self._function.trust_input = True
        self._width = width
        # A compiled function keeps its work space between calls.
        self._lock = threading.Lock()

    def __call__(self, rows: Points) -> Points:
        results = np.full((len(rows), self._width), np.nan)
        with self._lock:
            for i, row in enumerate(rows):
                try:
                    results[i] = self._function(row)
                except (np.linalg.LinAlgError, ValueError) as error:
                    if not _is_rejection(error):
                        raise
        return results


def _split(row: Any, layout: Layout) -> list[Any]:
    return [row[layout.columns[n]].reshape(shape) for n, shape in layout.shapes.items()]


def _is_rejection(error: Exception) -> bool:
    """Those that PyMC's own samplers take for a divergence."""
    return isinstance(error, np.linalg.LinAlgError) or "infs or NaNs" in str(error)


def _is_random(graph: Any) -> bool:
    import pymc

    return bool(pymc.pytensorf.find_rng_nodes([graph]))


def _unconstrained(model: Any) -> list[Any]:
    """Each free variable's value, as a function of all of them on their own scales."""
    return [
        each if transform is None else transform.forward(each, *each.owner.inputs)
        for each in model.free_RVs
        for transform in [model.rvs_to_transforms[each]]
    ]


def _variable(model: Any, name: str, shape: tuple[int, ...]) -> Variable:
    """Named and labelled as the model's InferenceData would be."""
    given = [*model.named_vars_to_dims.get(name, ()), *[None] * len(shape)]
    dimensions = [given[axis] or f"{name}_dim_{axis}" for axis in range(len(shape))]
    keys = [
        _keys(model.coords, dimension, extent)
        for dimension, extent in zip(dimensions, shape, strict=True)
    ]
    return Variable(
        name=name, shape=shape, labels=element_labels(name, keys), dimensions=dimensions
    )


def _keys(coords: Mapping[str, Any], dimension: str, extent: int) -> list[str]:
    labels = coords.get(dimension) or ()
    # pandas' dates are spelt as NumPy's, into which xarray turns them.
    keys = [key_text(x.to_numpy() if hasattr(x, "to_numpy") else x) for x in labels]
    return keys if len(set(keys)) == len(keys) == extent else positions(extent)
