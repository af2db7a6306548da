"""Picks variables and elements by name, as the command's --select does."""

import re
from collections.abc import Sequence

import numpy as np

from localmass._names import Element, is_part_of, parse_element
from localmass._sample import Variable, as_floats


def select_variables(
    variables: list[Variable], names: Sequence[str] | None, notes: list[str]
) -> list[Variable]:
    if names is None:
        picked = _parameters(variables)
    else:
        picked = [each for name in names for each in _find(variables, name, notes)]
    if not picked:
        raise ValueError("the data has no variables")
    return list({each.name: each for each in picked}.values())


def _parameters(variables: list[Variable]) -> list[Variable]:
    return [
        each
        for each in variables
        if not each.is_bookkeeping and not each.name.endswith("__")
    ]


def _find(variables: list[Variable], name: str, notes: list[str]) -> list[Variable]:
    if found := _as_spelt(variables, name, notes):
        return found
    others = _in_other_cases(variables, name)
    if len(others) > 1:
        raise ValueError(f"{name!r} could be any of {sorted(others)}")
    if others and (found := _as_spelt(variables, others.pop(), notes)):
        return found
    known = [each.name for each in variables if each.name]
    raise ValueError(f"there is no variable {name!r}, only {known}")


def _as_spelt(variables: list[Variable], name: str, notes: list[str]) -> list[Variable]:
    for variable in variables:
        if name in variable.labels:
            return [element_at(variable, variable.labels.index(name))]
    if found := [each for each in variables if each.name == name]:
        return found
    if element := parse_element(name):
        found = _by_position(variables, name, element, notes)
        if found := found or _by_keys(variables, element):
            return found
    pattern = re.compile(".*".join(map(re.escape, name.split("*"))))
    return [
        each
        for each in _parameters(variables)
        if pattern.fullmatch(each.name) or is_part_of(each.name, name)
    ]


def element_at(array: Variable, offset: int) -> Variable:
    if not array.shape:
        return array
    index = np.unravel_index(offset, array.shape)
    element = Variable(
        f"{array.name}[{','.join(map(str, index))}]",
        as_floats(array.name, array.values).reshape(len(array.values), -1)[:, offset],
    )
    if array.labels and array.labels[offset] != element.name:
        element.labels = [array.labels[offset]]
        element.dimensions = array.dimensions
    return element


def _by_position(
    variables: list[Variable], name: str, element: Element, notes: list[str]
) -> list[Variable]:
    """Indices count from 0 in brackets, and from 1 after dots."""
    array = next((each for each in variables if each.name == element.array), None)
    index = [number - element.dotted for number in element.numbers() or ()]
    if array is None or not index or len(index) != len(array.shape):
        return []
    if not all(0 <= i < n for i, n in zip(index, array.shape, strict=True)):
        return []
    offset = int(np.ravel_multi_index(tuple(index), array.shape))
    label = parse_element(array.labels[offset]) if array.labels else None
    if label and label.keys != element.keys:
        rule = "dots count from 1" if element.dotted else "brackets count from 0"
        notes.append(f"{name} is the element {array.labels[offset]}, since {rule}.")
    return [element_at(array, offset)]


def _by_keys(variables: list[Variable], element: Element) -> list[Variable]:
    """A label that is spelt with other spaces, quotes or dots."""
    for variable in variables:
        for offset, text in enumerate(variable.labels):
            label = parse_element(text) if text.startswith(element.array) else None
            if label is None or label[:2] != element[:2]:
                continue
            # Of Stan's w.1 to w.4, w[3] is the last; w[4] must not be that as well.
            if (
                not (variable.shape and label.dotted)
                or element.dotted
                or element.quoted
            ):
                return [element_at(variable, offset)]
    return []


def _in_other_cases(variables: list[Variable], name: str) -> set[str]:
    element = parse_element(name)
    spellings = set()
    for variable in variables:
        start = variable.name[: len(name)]
        if start.lower() == name.lower() and (
            start == variable.name or is_part_of(variable.name, start)
        ):
            spellings.add(start)
        labels = {text for text in variable.labels if text.lower() == name.lower()}
        if not labels and element and element.array.lower() == variable.name.lower():
            labels = {variable.name + name[len(variable.name) :]}
        spellings |= labels
    return spellings - {name}
