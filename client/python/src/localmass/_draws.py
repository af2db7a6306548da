"""Makes a measure of draws from arrays, data frames, xarray, ArviZ and CmdStanPy.

Each is known by its attributes, so that none of their packages is needed.
"""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from localmass._datasets import from_dataset
from localmass._fits import from_fit, is_fit
from localmass._frames import from_frame
from localmass._results import Array
from localmass._sample import (
    Kind,
    ReadWarning,
    Sample,
    Variable,
    as_floats,
    as_message,
)
from localmass._select import select_variables
from localmass._sources import (
    NUMBERS_IN_A_REQUEST,
    Built,
    DrawsSource,
    LargeMeasure,
    built,
)
from localmass._tensors import as_doubles, as_tensor
from localmass._user_model import UserModel
from localmass._warn import warn
from localmass._weights import find_weights
from localmass._wire import add_doubles
from localmass.v1 import measure_pb2 as schema

_KINDS = {
    "chains": schema.Draws.KIND_UNSPECIFIED,
    "independent": schema.Draws.KIND_INDEPENDENT,
    "resampled": schema.Draws.KIND_RESAMPLED,
}
# A first axis up to this long, before a longer one, may well be the chains.
_PLAUSIBLE_CHAINS = 64
# Keeps an expanded chain, and a second one, within a server's default limit.
_MOST_EXPANDED_VALUES = 3e6


def draws(
    data: Any,
    *,
    select: str | Sequence[str] | None = None,
    group: str = "posterior",
    log_weights: ArrayLike | str | None = None,
    weights: str | None = None,
    drop_missing: bool = False,
    kind: Kind | None = None,
    significant_digits: int | None = None,
) -> Built:
    """A sample from an unknown measure.

    `data` is an array of shape (draws,), (draws, parameters) or (chains, draws,
    parameters); a data frame, wide or long; a dict of arrays whose first axis counts
    the draws; an xarray Dataset or DataArray; ArviZ data, of which `group` is used;
    or a fit from CmdStanPy. `select` keeps the variables or elements of those names.

    `log_weights` has one for each draw, in the data's own order. It or `weights` may
    instead name a column; weights="none" takes no column for weights by its name.
    `kind` is "independent" for ADVI or Laplace draws and "resampled" for
    Pathfinder's; only the order of chains matters. `significant_digits` are those
    that the values were once written with. Both default to what the data shows.
    """
    view, _ = view_with_notes(
        data,
        select,
        group,
        log_weights,
        weights,
        drop_missing,
        kind,
        significant_digits,
    )
    return built(view.source, view.variables, NUMBERS_IN_A_REQUEST)


def view_with_notes(
    data: Any,
    select: str | Sequence[str] | None = None,
    group: str = "posterior",
    log_weights: ArrayLike | str | None = None,
    weights: str | None = None,
    drop_missing: bool = False,
    kind: Kind | None = None,
    significant_digits: int | None = None,
) -> tuple[LargeMeasure, list[str]]:
    if kind is not None and kind not in _KINDS:
        raise ValueError(f"kind is {kind!r}; it must be one of {list(_KINDS)}")
    sample = _read(data, group)
    names = [select] if isinstance(select, str) else select
    logarithms, count_repeats = _log_weights(sample, names or (), weights, log_weights)
    variables = select_variables(sample.variables, names, sample.notes)
    arrays = {each.name: as_floats(each.name, each.values) for each in variables}
    lengths = {name: len(values) for name, values in arrays.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"each variable needs the same number of draws: {lengths}")
    count = max(lengths.values())
    if logarithms is not None and len(logarithms) != count:
        raise ValueError(f"there are {len(logarithms)} log_weights for {count} draws")

    weighted = {} if logarithms is None else {"the weight": logarithms}
    complete = _complete_rows(arrays | weighted, count, drop_missing)
    complete[: sample.first_draw] = False
    chains = np.zeros(count) if sample.chains is None else np.asarray(sample.chains)
    rows = _in_order(np.flatnonzero(complete), chains, sample.draw_numbers)
    blocks = [
        each.reshape(count, math.prod(each.shape[1:])) for each in arrays.values()
    ]
    if logarithms is not None and count_repeats:
        repeats = _repeats(logarithms[rows], sum(block.shape[1] for block in blocks))
        if repeats is not None:
            rows, logarithms = rows.repeat(repeats), None

    for note in sample.notes:
        warn(ReadWarning(note))
    shared = schema.Draws(
        chain_lengths=np.unique(chains[rows], return_counts=True)[1].tolist(),
        kind=_KINDS[kind or sample.kind],
        significant_digits=sample.significant_digits
        if significant_digits is None
        else significant_digits,
    )
    if logarithms is not None:
        add_doubles(shared, "log_weights", logarithms[rows])
    named = [as_message(each) for each in variables if each.name]
    return LargeMeasure(DrawsSource(shared, blocks, rows), named), sample.notes


def _read(data: Any, group: str) -> Sample:
    if isinstance(data, str | os.PathLike):
        raise TypeError(
            f"{data!r} is text or a path; give a measure such as "
            "localmass.normal(0, 1), or read the file first with localmass.read"
        )
    if isinstance(data, UserModel):
        raise TypeError(
            "a model is not draws; Client.audit makes some, with corrected_draws=True"
        )
    if is_fit(data):
        return from_fit(data)
    if hasattr(data, "columns"):
        return from_frame(data)
    if hasattr(data, "groups"):  # An InferenceData, or ArviZ 1's DataTree.
        if group in data:
            return from_dataset(data[group])
        if not getattr(data, "data_vars", None):
            raise ValueError(f"there is no group {group!r}, only {list(data)}")
    if hasattr(data, "data_vars"):
        return from_dataset(data)
    if hasattr(data, "to_dataset"):
        return from_dataset(data.to_dataset(name=data.name or ""))
    if hasattr(data, "to_frame"):
        return from_frame(data.to_frame(name=data.name or ""))
    if isinstance(data, Mapping):
        return _from_arrays(data)
    return _from_array(as_floats("", data))


def _from_arrays(arrays: Mapping[Any, Any]) -> Sample:
    sample = Sample([Variable(str(name), values) for name, values in arrays.items()])
    starts = {getattr(values, "shape", ())[:2] for values in arrays.values()}
    start: tuple[int, ...] = starts.pop() if len(starts) == 1 else ()
    if len(start) == 2 and _PLAUSIBLE_CHAINS >= start[0] < start[1]:
        sample.notes.append(
            f"Read as {start[0]} draws. If the first axis counts chains, give an "
            "xarray Dataset, or join the chains end to end."
        )
    return sample


def _from_array(array: Array) -> Sample:
    if array.ndim > 3:
        raise ValueError(f"data has shape {array.shape}; give at most three axes")
    if array.ndim < 3:
        return Sample([Variable("", array)])
    chains, length, parameters = array.shape
    sample = Sample(
        [Variable("", array.reshape(chains * length, parameters))],
        np.arange(chains).repeat(length),
    )
    if chains > length:
        sample.notes.append(
            f"Read as {chains} chains of {length} draws. If the draws come first, as "
            "from emcee or CmdStanPy, give data.swapaxes(0, 1), or the fit itself."
        )
    return sample


def _log_weights(
    sample: Sample,
    selected: Sequence[str],
    weights: str | None,
    log_weights: ArrayLike | str | None,
) -> tuple[Array | None, bool]:
    """The logarithms of the weights, and whether the weights count repeats."""
    if weights is not None and not isinstance(weights, str):
        raise TypeError("weights names a column; give numbers as log_weights")
    if weights not in (None, "none") and log_weights is not None:
        raise ValueError("give weights or log_weights, and not both")
    if isinstance(log_weights, str):
        found = find_weights(sample, selected, log_weights, are_logarithms=True)
    elif log_weights is None:
        found = find_weights(sample, selected, weights, are_logarithms=False)
    else:
        find_weights(sample, selected, "none", are_logarithms=False)
        return as_doubles(as_tensor("log_weights", log_weights)).ravel(), False
    return (None, False) if found is None else (found.logarithms(), found.count_repeats)


def _complete_rows(
    variables: dict[str, Array], count: int, drop_missing: bool
) -> NDArray[np.bool_]:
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


def _in_order(
    rows: NDArray[np.intp], chains: NDArray[Any], draw_numbers: Any
) -> NDArray[np.intp]:
    """Chain after chain, each by its draws' numbers if these are distinct."""
    if draw_numbers is not None:
        numbers = np.asarray(draw_numbers, dtype=np.float64)
        ordered = rows[np.lexsort((numbers[rows], chains[rows]))]
        new_chain = chains[ordered][1:] != chains[ordered][:-1]
        if (new_chain | (np.diff(numbers[ordered]) > 0)).all():
            return ordered
    return rows[np.argsort(chains[rows], kind="stable")]


def _repeats(log_weights: Array, dimension: int) -> NDArray[np.intp] | None:
    """Fractions, and counts that would make a very large chain, stay weights."""
    weights = np.exp(log_weights)
    counts = np.round(weights)
    fits = 0 < counts.sum() * dimension <= _MOST_EXPANDED_VALUES
    if not fits or not np.allclose(weights, counts, rtol=1e-12, atol=0):
        return None
    return counts.astype(np.intp)
