"""Makes a measure of draws from arrays, data frames, xarray and ArviZ data.

Each is known by its attributes, so that none of their packages is needed.
"""

import itertools
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from localmass._measures import as_list, as_matrix
from localmass._results import Array
from localmass.v1 import measure_pb2 as schema
from localmass.v1.measure_pb2 import Measure

_CHAIN_COLUMNS = ("chain", ".chain", "chain__")
_COUNTER_COLUMNS = ("draw", ".draw", ".iteration", "Unnamed: 0")
_KINDS = {
    "chains": schema.Draws.KIND_UNSPECIFIED,
    "independent": schema.Draws.KIND_INDEPENDENT,
    "resampled": schema.Draws.KIND_RESAMPLED,
}
# w[1,2] or Stan's w.1.2
_ELEMENT = re.compile(r"(.+?)(?:\[(\d+(?:, ?\d+)*)\]|((?:\.\d+)+))")


@dataclass
class _Sample:
    variables: dict[str, Any]  # Arrays with a first axis that counts the draws.
    chains: Any = None  # Each draw's chain, where there may be several.


def draws(
    data: Any,
    *,
    select: str | Sequence[str] | None = None,
    group: str = "posterior",
    log_weights: ArrayLike | None = None,
    drop_missing: bool = False,
    kind: Literal["chains", "independent", "resampled"] = "chains",
    significant_digits: int | None = None,
) -> Measure:
    """A sample from an unknown measure.

    `data` is an array of shape (draws,), (draws, parameters) or (chains, draws,
    parameters); a data frame; a dict of arrays whose first axis counts the draws;
    an xarray Dataset or DataArray; or ArviZ data, of which `group` is used.
    `select` keeps the variables of those names. `log_weights` has one for each
    draw, in the data's own order. `kind` is "independent" for ADVI or Laplace draws
    and "resampled" for Pathfinder's; only the order of chains matters.
    `significant_digits` are those that the values were once written with.
    """
    if kind not in _KINDS:
        raise ValueError(f"kind is {kind!r}; it must be one of {list(_KINDS)}")
    sample = _read(data, group)
    variables = {
        name: _numbers(name, values)
        for name, values in _selected(sample.variables, select).items()
    }
    lengths = {name: len(values) for name, values in variables.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"each variable needs the same number of draws: {lengths}")
    count = max(lengths.values())

    # Chain after chain, each in its own order.
    labels = np.zeros(count) if sample.chains is None else np.asarray(sample.chains)
    rows = np.flatnonzero(_complete_rows(variables, count, drop_missing))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    columns = [v.reshape(count, math.prod(v.shape[1:])) for v in variables.values()]
    measure = Measure(
        draws=schema.Draws(
            values=as_matrix("data", np.hstack(columns)[rows]),
            chain_lengths=np.unique(labels[rows], return_counts=True)[1].tolist(),
            kind=_KINDS[kind],
            significant_digits=significant_digits,
        ),
        variables=[
            schema.Variable(name=name, shape=values.shape[1:])
            for name, values in variables.items()
            if name
        ],
    )
    if log_weights is not None:
        weights = np.asarray(log_weights).ravel()
        if len(weights) != count:
            raise ValueError(f"there are {len(weights)} log_weights for {count} draws")
        measure.draws.log_weights.extend(as_list("log_weights", weights[rows]))
    return measure


def as_measure(data: Any) -> Measure:
    return data if isinstance(data, Measure) else draws(data)


def _read(data: Any, group: str) -> _Sample:
    if isinstance(data, str | os.PathLike):
        raise TypeError(
            f"{data!r} is text or a path; give a measure such as "
            "localmass.normal(0, 1), or read the file first"
        )
    if hasattr(data, "columns"):
        return _from_frame(data)
    if hasattr(data, "groups"):  # An InferenceData, or ArviZ 1's DataTree.
        if group in data:
            return _from_dataset(data[group])
        if not getattr(data, "data_vars", None):
            raise ValueError(f"there is no group {group!r}, only {list(data)}")
    if hasattr(data, "data_vars"):
        return _from_dataset(data)
    if hasattr(data, "to_dataset"):
        return _from_dataset(data.to_dataset(name=data.name or ""))
    if hasattr(data, "to_frame"):
        return _from_frame(data.to_frame(name=data.name or ""))
    if isinstance(data, Mapping):
        return _Sample({str(name): values for name, values in data.items()})
    array = _numbers("", data)
    if array.ndim > 3:
        raise ValueError(f"data has shape {array.shape}; give at most three axes")
    if array.ndim < 3:
        return _Sample({"": array})
    chains, length, parameters = array.shape
    return _Sample(
        {"": array.reshape(chains * length, parameters)},
        np.arange(chains).repeat(length),
    )


def _from_dataset(dataset: Any) -> _Sample:
    axes = [axis for axis in ("chain", "draw", "sample") if axis in dataset.sizes]
    if axes not in (["chain", "draw"], ["draw"], ["sample"]):
        raise ValueError(
            f"the data has the dimensions {list(dataset.sizes)}; draws need "
            "chain and draw, or draw alone, or sample"
        )
    count = math.prod(dataset.sizes[axis] for axis in axes)
    sample = _Sample({})
    for name, variable in dataset.data_vars.items():
        if set(axes) <= set(variable.dims):
            values = variable.transpose(*axes, ...).values
            shape = values.shape[len(axes) :]
            sample.variables[str(name)] = values.reshape(count, *shape)
    if axes[0] == "chain":
        sample.chains = np.arange(dataset.sizes["chain"]).repeat(dataset.sizes["draw"])
    elif "chain" in dataset.coords and dataset["chain"].ndim == 1:
        sample.chains = dataset["chain"].values
    return sample


def _from_frame(frame: Any) -> _Sample:
    chains = None
    if "chain" in getattr(getattr(frame, "index", None), "names", ()):
        chains = frame.index.get_level_values("chain")
    columns = {}
    for label in frame.columns:
        name = str(label)
        if name in columns:
            raise ValueError(f"two columns are named {name!r}")
        if name in _CHAIN_COLUMNS:
            chains = frame[label]
        elif name not in _COUNTER_COLUMNS and not name.endswith("__"):
            columns[name] = frame[label]
    if list(frame.columns) == list(range(len(columns))):  # pandas' way of no names.
        return _Sample({"": frame}, chains)
    return _Sample(_gathered(columns), chains)


def _gathered(columns: dict[str, Any]) -> dict[str, Any]:
    """Joins the columns w[1,1], w[2,1], ... into w, if they make a whole array."""
    families: dict[str, dict[tuple[int, ...], str]] = {}
    for name in columns:
        match = _ELEMENT.fullmatch(name)
        if match and match[1] not in columns:
            index = tuple(map(int, re.findall(r"\d+", match[2] or match[3])))
            if families.setdefault(match[1], {}).setdefault(index, name) == name:
                continue
        families[name] = {(): name}
    variables = {}
    for family, names in families.items():
        indices = sorted(names)
        first = indices[0]
        shape = [last - first[0] + 1 for last in indices[-1]] if first else []
        if (
            set(first) in ({0}, {1})
            and math.prod(shape) == len(indices)
            and indices
            == list(itertools.product(*(range(first[0], first[0] + n) for n in shape)))
        ):
            elements = [_numbers(names[i], columns[names[i]]) for i in indices]
            variables[family] = np.stack(elements, axis=1).reshape(-1, *shape)
        else:
            variables |= {name: columns[name] for name in names.values()}
    return variables


def _selected(
    variables: dict[str, Any], select: str | Sequence[str] | None
) -> dict[str, Any]:
    if select is not None:
        names = [select] if isinstance(select, str) else select
        for name in names:
            if name not in variables:
                known = [known for known in variables if known]
                raise ValueError(f"there is no variable {name!r}, only {known}")
        variables = {name: variables[name] for name in names}
    if not variables:
        raise ValueError("the data has no variables")
    return variables


def _numbers(name: str, values: Any) -> Array:
    try:
        if hasattr(values, "isna"):  # pandas' own NA does not convert.
            values = values.to_numpy(dtype=np.float64, na_value=np.nan)
        masked = np.ma.asarray(values, dtype=np.float64)  # type: ignore[no-untyped-call, unused-ignore]
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name or 'data'} is not numbers: {error}") from None
    if masked.ndim == 0:
        raise ValueError(f"{name or 'data'} is one value; draws need an array")
    return np.asarray(masked.filled(np.nan))


def _complete_rows(variables: dict[str, Array], count: int, drop_missing: bool) -> Any:
    complete = np.ones(count, dtype=bool)
    for name, values in variables.items():
        missing = np.isnan(values).any(axis=tuple(range(1, values.ndim)))
        if missing.any() and not drop_missing:
            raise ValueError(
                f"{name or 'data'} lacks a value in row {missing.argmax()}; "
                "use draws(data, drop_missing=True) to leave such rows out"
            )
        complete &= ~missing
    return complete
