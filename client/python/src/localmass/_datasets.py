"""Reads xarray's datasets, with their dimensions and coordinate labels."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from localmass._names import format_element, is_number, key_text
from localmass._sample import Sample, Variable


def from_dataset(dataset: Any) -> Sample:
    axes = [axis for axis in ("chain", "draw", "sample") if axis in dataset.sizes]
    if axes not in (["chain", "draw"], ["draw"], ["sample"]):
        raise ValueError(
            f"the data has the dimensions {list(dataset.sizes)}; draws need "
            "chain and draw, or draw alone, or sample"
        )
    count = math.prod(dataset.sizes[axis] for axis in axes)
    sample = Sample([], has_a_models_names=True)
    keys = {
        dimension: _keys(dataset, dimension, sample.notes)
        for dimension in dataset.sizes
        if dimension not in axes
    }
    for name, variable in dataset.data_vars.items():
        if not set(axes) <= set(variable.dims):
            continue
        ordered = variable.transpose(*axes, ...)
        dimensions = ordered.dims[len(axes) :]
        sample.variables.append(
            Variable(
                str(name),
                ordered.values.reshape(count, *ordered.shape[len(axes) :]),
                element_labels(
                    str(name), [keys[dimension] for dimension in dimensions]
                ),
                [str(dimension) for dimension in dimensions],
            )
        )
    if axes[0] == "chain":
        sample.chains = np.arange(dataset.sizes["chain"]).repeat(dataset.sizes["draw"])
    elif "chain" in dataset.coords and dataset["chain"].ndim == 1:
        sample.chains = dataset["chain"].values
        if "draw" in dataset.coords and dataset["draw"].ndim == 1:
            sample.draw_numbers = dataset["draw"].values
    return sample


def positions(extent: int) -> list[str]:
    return [str(position) for position in range(extent)]


def _keys(dataset: Any, dimension: Any, notes: list[str]) -> list[str]:
    # Without a coordinate of its own, the only list of words along it serves.
    words = [
        each.values
        for each in dataset.variables.values()
        if each.dims == (dimension,) and each.dtype.kind in "OU"
    ]
    by_words = dimension not in dataset.variables and len(words) == 1
    keys = list(map(key_text, words[0] if by_words else dataset[dimension].values))
    if len(set(keys)) == len(keys):
        return keys
    notes.append(
        f"The labels of {dimension} repeat, so its elements go by their positions."
    )
    return positions(len(keys))


def element_labels(name: str, axes: Sequence[list[str]]) -> list[str]:
    if all(keys == positions(len(keys)) for keys in axes):
        return []
    # Numbers are quoted where they would select the element at another position.
    in_range = [
        [
            int(key) == position
            for position, key in enumerate(keys)
            if is_number(key) and int(key) < len(keys)
        ]
        for keys in axes
    ]
    quote = all(in_range) and not all(map(all, in_range))
    spelt = [[format_element("", [key], quote)[1:-1] for key in keys] for keys in axes]
    return [f"{name}[{','.join(keys)}]" for keys in itertools.product(*spelt)]
