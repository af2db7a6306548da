"""Reads a table: a data frame, or the columns of one of CmdStanPy's fits."""

import itertools
import math
from typing import Any

import numpy as np

from localmass._bookkeeping import Role, assign_roles, is_unnamed, numbers_or_none
from localmass._long_frames import pivot_if_long
from localmass._names import parse_element
from localmass._sample import Sample, Variable, as_numbers


def from_frame(frame: Any) -> Sample:
    columns = {}
    for label in frame.columns:
        if str(label) in columns:
            raise ValueError(f"two columns are named {str(label)!r}")
        columns[str(label)] = frame[label]
    # xarray's to_dataframe puts the chain, the draw and the labels in the index.
    levels = {
        level: frame.index.get_level_values(level)
        for level in getattr(getattr(frame, "index", None), "names", ())
        if isinstance(level, str) and level not in columns
    }
    if list(frame.columns) == list(range(len(columns))):  # pandas' way of no names.
        return Sample([Variable("", frame)], levels.get("chain"))
    wide = pivot_if_long(levels | columns)
    if wide is None:
        return from_columns(columns | levels, never_parameters=set(levels))
    sample = from_columns(wide.columns, never_parameters=set(levels))
    for variable in sample.variables:
        first = variable.labels[0] if variable.labels else ""
        variable.dimensions = wide.dimensions.get(first, [])
    sample.notes[:0] = wide.notes
    return sample


def from_columns(
    columns: dict[str, Any],
    *,
    are_a_models: bool = False,
    never_parameters: set[str] | None = None,
) -> Sample:
    roles = assign_roles(columns, are_a_models)
    parameters = {
        name: values
        for name, values in columns.items()
        if roles[name] is Role.PARAMETER and name not in (never_parameters or ())
    }
    sample = Sample(
        gathered(parameters), has_a_models_names=are_a_models or "lp__" in columns
    )
    for name, values in columns.items():
        if name not in parameters:
            sample.variables.append(Variable(name, values, is_bookkeeping=True))
        if roles[name] is Role.CHAIN:
            sample.chains = _chains(name, values, sample.chains)
        if roles[name] is Role.DRAW_NUMBER and sample.draw_numbers is None:
            sample.draw_numbers = numbers_or_none(values)
    unexpected = [
        name
        for name, role in roles.items()
        if role in (Role.ROW_NAME, Role.DIAGNOSTIC, Role.WORDS) and not is_unnamed(name)
    ]
    if unexpected:
        sample.notes.append(
            f"Left out as bookkeeping: {', '.join(unexpected)}. "
            "select= brings a column back."
        )
    _note_stans_method(columns, sample)
    return sample


def _chains(name: str, values: Any, outer: Any) -> Any:
    numbers = numbers_or_none(values)
    if numbers is not None and np.isnan(numbers).any():
        raise ValueError(f"{name} lacks a value in row {np.isnan(numbers).argmax()}")
    labels = np.asarray(values).astype(str) if numbers is None else numbers
    codes = np.unique(labels, return_inverse=True)[1]
    return codes if outer is None else outer * len(codes) + codes


def _note_stans_method(columns: dict[str, Any], sample: Sample) -> None:
    """Without Stan's comments, the columns still tell the method."""
    if "lp_approx__" in columns:
        sample.kind = "resampled"
    elif "log_g__" in columns or "log_q__" in columns:
        sample.kind = "independent"
    if "log_g__" in columns:
        densities = as_numbers("log_g__", columns["log_g__"])
        sample.first_draw = int(len(densities) > 0 and densities[0] == 0)


def gathered(columns: dict[str, Any]) -> list[Variable]:
    """Joins the columns w[1,1], w[2,1], ... into w, if they make a whole array."""
    elements = {name: parse_element(name) for name in columns}
    families: dict[str, dict[tuple[int, ...], str]] = {}
    for name, element in elements.items():
        index = element.numbers() if element else None
        if element and index and element.array and element.array not in columns:
            families.setdefault(element.array, {}).setdefault(index, name)
    array_of: dict[str, Variable] = {}
    for family, names in families.items():
        if shape := _filled_shape(sorted(names)):
            labels = [names[index] for index in sorted(names)]
            values = np.stack([as_numbers(name, columns[name]) for name in labels], 1)
            array = Variable(family, values.reshape(-1, *shape), labels)
            array_of |= dict.fromkeys(labels, array)
    # An array takes the place of its first column.
    variables: dict[str, Variable] = {}
    for name, column in columns.items():
        element = elements[name]
        label = [name] if element and element.array else []
        variable = array_of.get(name) or Variable(name, column, label)
        variables.setdefault(variable.name, variable)
    return list(variables.values())


def _filled_shape(indices: list[tuple[int, ...]]) -> list[int] | None:
    origin = indices[0][0]
    shape = [last - origin + 1 for last in indices[-1]]
    if origin not in (0, 1) or math.prod(shape) != len(indices):
        return None
    grid = itertools.product(*(range(origin, origin + n) for n in shape))
    return shape if indices == list(grid) else None
