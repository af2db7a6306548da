"""Pivots a table in which a draw takes a row for each variable or element.

An index column is known by holding the same values in every draw, which no sampled
quantity does. Each combination of index values is a slot, and each other column
gives a variable over the indices that it depends on.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from localmass._bookkeeping import (
    Role,
    is_unnamed,
    numbers_or_none,
    rise,
    roles_by_name,
)
from localmass._names import format_element, key_text, parse_element

Codes = NDArray[np.intp]  # Groups, numbered as they first occur.

_NAME_COLUMNS = ("variable", "parameter", "param", "name", "term", "key")
_RUN_COLUMNS = ("run", "seed", "rep", "replicate", "replica", "file", "source")
_MISSING_KEYS = ("", "nan", "NA", "<NA>", "None")
# A grid that is emptier than this is no table of draws.
_MOST_SLOTS_PER_ROW = 4


class WideTable(NamedTuple):
    columns: dict[str, Any]
    dimensions: dict[str, list[str]]  # Of the columns that are elements.
    notes: list[str]


@dataclass
class _Layout:
    draws: Codes
    slots: Codes
    name_column: str | None
    value_column: str | None
    indices: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


def pivot_if_long(columns: dict[str, Any]) -> WideTable | None:
    roles = roles_by_name(list(columns))
    layout = _find_draws(columns, roles)
    if layout is None:
        return None
    codes = {name: _codes(values) for name, values in columns.items()}
    _find_indices(layout, columns, codes, roles)
    is_numbered = Role.DRAW_NUMBER in roles.values()
    if (
        not is_numbered
        and sum(roles[name] is not Role.CHAIN for name in layout.others) > 1
    ):
        # Without the draws' numbers, an index cannot be told from a variable.
        if _count(layout.slots) == 1:
            return None
        raise ValueError(
            "data looks like a long table, but no column numbers its draws; call that "
            "column draw"
        )
    if not layout.indices:
        return None
    # Runs that were stacked are not the elements of an array.
    only_index = _plain(layout.indices[0]) if len(layout.indices) == 1 else ""
    if "chain" in only_index or only_index in _RUN_COLUMNS:
        return None
    return _widen(layout, columns, codes)


def _plain(name: str) -> str:
    return name.removeprefix(".").lower()


def _codes(values: Any) -> Codes:
    array = np.asarray(values)
    _, first, inverse = np.unique(
        array.astype(str) if array.dtype == object else array,
        return_index=True,
        return_inverse=True,
    )
    return np.argsort(np.argsort(first))[inverse]


def _split(groups: Codes, by: Codes) -> Codes:
    return _codes(groups * _count(by) + by)


def _count(groups: Codes) -> int:
    return int(groups.max()) + 1


def _first_items(groups: Codes) -> Codes:
    return np.unique(groups, return_index=True)[1]


def _rises(values: Any) -> bool:
    numbers = numbers_or_none(values)
    return numbers is not None and rise(numbers)


def _find_draws(columns: dict[str, Any], roles: dict[str, Role]) -> _Layout | None:
    values = [name for name in columns if _plain(name) == "value"]
    names = [
        name
        for name in columns
        if values
        and _plain(name) in _NAME_COLUMNS
        and numbers_or_none(columns[name]) is None
    ]
    counters = [name for name in columns if roles[name] is Role.DRAW_NUMBER]
    rows = len(next(iter(columns.values()), ()))
    if rows == 0 or not (names or counters):
        return None
    one_group = np.zeros(rows, np.intp)
    chains = one_group
    for name in columns:
        if roles[name] is Role.CHAIN:
            chains = _split(chains, _codes(columns[name]))
    draws = chains
    for name in counters:
        draws = _split(draws, _codes(columns[name]))
    numbers_repeat = bool(counters) and _count(draws) < rows
    if not names:
        return _Layout(draws, one_group, None, None) if numbers_repeat else None
    slots = _codes(columns[names[0]])
    if not numbers_repeat:  # A variable's rows are its draws, one after another.
        series = _split(chains, slots)
        order = np.argsort(series, kind="stable")
        seen = np.empty(rows, np.intp)
        seen[order] = np.arange(rows) - np.searchsorted(series[order], series[order])
        draws = _split(chains, seen)
    return _Layout(draws, slots, names[0], values[-1], indices=[names[0]])


def _is_like_an_index(draws: Codes, codes: Codes) -> bool:
    """Whether it has several values in a draw, and the same ones in nearly all."""
    # Sums of random numbers, one for each value, agree only where the values do.
    marks = np.random.default_rng(0).integers(2**32, size=_count(codes))
    sums = np.bincount(draws, marks[codes])
    commonest = int(np.unique(sums, return_counts=True)[1].max())
    enough = max(len(sums) - (len(sums) + 9) // 10, 2)
    return commonest >= enough and 2 * _count(_split(draws, codes)) > 3 * len(sums)


def _find_indices(
    layout: _Layout,
    columns: dict[str, Any],
    codes: dict[str, Codes],
    roles: dict[str, Role],
) -> None:
    for position, name in enumerate(columns):
        role = roles[name]
        if name == layout.name_column or is_unnamed(name) or role is Role.ROW_NAME:
            continue
        if role in (Role.CHAIN, Role.DRAW_NUMBER) or name == layout.value_column:
            layout.others.append(name)
        elif position == 0 and _rises(columns[name]):
            continue
        elif not _is_like_an_index(layout.draws, codes[name]):
            layout.others.append(name)
        else:
            split = _split(layout.slots, codes[name])
            tells_more = _count(split) > _count(layout.slots)
            rows_apart = _count(_split(layout.draws, layout.slots)) == len(split)
            if tells_more and not rows_apart:
                layout.indices.append(name)
                layout.slots = split
            elif tells_more:
                layout.others.append(name)


def _grid(layout: _Layout) -> Codes:
    """The row of each draw and slot, or -1."""
    rows = len(layout.draws)
    shape = _count(layout.draws), _count(layout.slots)
    if shape[0] * shape[1] > _MOST_SLOTS_PER_ROW * rows:
        raise ValueError("data looks like a long table, but most draws lack elements")
    grid = np.full(shape, -1, np.intp)
    grid[layout.draws, layout.slots] = np.arange(rows)
    if (grid >= 0).sum() < rows:
        raise ValueError(
            "this long table has an element of a draw twice; it needs a column for "
            "the chain, and one for each index"
        )
    return grid


def _widen(
    layout: _Layout, columns: dict[str, Any], codes: dict[str, Codes]
) -> WideTable:
    grid = _grid(layout)
    slot_rows = _first_items(layout.slots)
    keys = {
        index: [key_text(value) for value in np.asarray(columns[index])[slot_rows]]
        for index in layout.indices
    }

    def slots_by(indices: list[str]) -> Codes:
        elements = np.zeros(len(slot_rows), np.intp)
        for index in indices:
            elements = _split(elements, codes[index][slot_rows])
        return elements

    def indices_of(name: str) -> list[str]:
        needed = layout.indices
        for index in [] if name == layout.value_column else reversed(layout.indices):
            fewer = [each for each in needed if each != index]
            elements = slots_by(fewer)
            firsts = grid[:, _first_items(elements)[elements]]
            differ = codes[name][grid] != codes[name][firsts]
            if not (differ & (grid >= 0) & (firsts >= 0)).any():
                needed = fewer
        return needed

    wide = WideTable(
        {},
        {},
        [
            f"Read as a long table of {len(grid)} draws, whose rows are told apart by "
            f"{', '.join(layout.indices)}."
        ],
    )
    orders = set()
    # An index that a variable lacks is NA throughout. Once, NA is a label.
    used = {
        (variable, index)
        for index in layout.indices
        for variable, key in zip(keys[layout.indices[0]], keys[index], strict=True)
        if key not in _MISSING_KEYS
    }
    for name in layout.others:
        numbers = numbers_or_none(columns[name])
        values = np.asarray(columns[name], dtype=object) if numbers is None else numbers
        indices = indices_of(name)
        if not indices:
            wide.columns[name] = values[_first_items(layout.draws)]
            continue
        for slot in _first_items(slots_by(indices)):
            own = {index: keys[index][slot] for index in indices}
            text = own.pop(indices[0]) if name == layout.value_column else name
            if layout.name_column:
                variable = keys[layout.name_column][slot]
                own = {i: key for i, key in own.items() if (variable, i) in used}
            if len(own) > 1:
                orders.add(format_element(text, own))
            if own:
                text = format_element(text, own.values())
                # xarray's indices are dimensions; tidybayes' have any name.
                if "draw" in columns and not parse_element(name):
                    wide.dimensions[text] = list(own)
            if text in wide.columns:
                raise ValueError(f"two columns are named {text!r}")
            rows = grid[:, slot]
            wide.columns[text] = np.where(rows < 0, np.nan, values[rows])
    # tidybayes and xarray put j first for "theta[j], B[i, j]", which loses B's order.
    if orders:
        wide.notes.append(
            f"Took indices in the order of their columns: {', '.join(sorted(orders))}. "
            "If the model has another order, reorder the columns."
        )
    return wide
