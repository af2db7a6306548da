"""Tells a table's parameters from what programs save beside them.

The rules are the command's; the tables in tests/test_tables.py hold both to them.
"""

import enum
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from localmass._results import Array
from localmass._sample import as_numbers
from localmass._weights import is_getdist_chain

# Fewer rows could count upwards by chance.
_ROWS_TO_TELL_A_COUNTER = 10
# A counter may start again once in this many rows, as each chain does.
_ROWS_PER_RESTART = 20
_ROWS_PER_DRAWN_VALUE = 16

_ROW_NAMES = {"rownames", "rowname", "row.names", "row_names", "rowid", "row_id"}
_TURING_STATISTICS = {
    "n_steps",
    "is_accept",
    "acceptance_rate",
    "log_density",
    "hamiltonian_energy",
    "hamiltonian_energy_error",
    "max_hamiltonian_energy_error",
    "tree_depth",
    "numerical_error",
    "step_size",
    "nom_step_size",
    "is_adapt",
}
_TURING_DENSITIES = {"lp", "logprior", "loglikelihood", "logjoint"}
# Those of BEAST, RevBayes and MrBayes.
_PHYLOGENETIC_DENSITIES = {"posterior", "joint", "likelihood", "prior", "lnl", "lnpr"}
_GETDIST_DENSITY = re.compile(
    r"like|minusloglike|-loglike|minuslogpost|(minuslogprior|chi2)(__.*)?"
)


class Role(enum.Enum):
    PARAMETER = enum.auto()
    CHAIN = enum.auto()
    DRAW_NUMBER = enum.auto()
    ROW_NAME = enum.auto()
    DIAGNOSTIC = enum.auto()
    WORDS = enum.auto()


_ROLE_OF_STEM = {
    "chain": Role.CHAIN,
    "walker": Role.CHAIN,
    "draw": Role.DRAW_NUMBER,
    "iteration": Role.DRAW_NUMBER,
    "iter": Role.DRAW_NUMBER,
    "sample": Role.DRAW_NUMBER,
}


def is_unnamed(name: str) -> bool:
    return name in ("", "...1") or name.startswith("Unnamed: ")


def _stem(name: str) -> str:
    return name.removeprefix(".").removesuffix("__")


def roles_by_name(names: Sequence[str], are_a_models: bool = False) -> dict[str, Role]:
    # Beside a program's .draw or draw__, a plain "draw" is the model's.
    marked_stems = {_stem(name) for name in names if _stem(name) != name}
    roles = {
        name: Role.PARAMETER
        if _stem(name) == name and (are_a_models or name in marked_stems)
        else _ROLE_OF_STEM.get(_stem(name).lower(), Role.PARAMETER)
        for name in names
    }
    if are_a_models:
        return roles
    roles |= {name: Role.ROW_NAME for name in names if name.lower() in _ROW_NAMES}
    if "walker" in roles and "step" in roles:
        roles["step"] = Role.DRAW_NUMBER
    for name in _diagnostics(names):
        if roles[name] is Role.PARAMETER:
            roles[name] = Role.DIAGNOSTIC
    return roles


def _first_own_column(names: Sequence[str]) -> int:
    """The first, unless pandas or R has put row names before it."""
    return int(len(names) > 1 and is_unnamed(names[0]) and not is_unnamed(names[1]))


def _diagnostics(names: Sequence[str]) -> list[str]:
    """A model may use any one of these names, so they count only in company."""
    lower = {name.lower() for name in names}
    found: set[str] = set()
    if len(lower & _TURING_STATISTICS) >= 3 or (
        {"iteration", "chain"} <= set(names) and lower & _TURING_DENSITIES
    ):
        found |= _TURING_STATISTICS | _TURING_DENSITIES
    first = names[_first_own_column(names)].lower() if names else ""
    if (
        first in ("state", "sample", "gen", "iteration")
        and len(lower & _PHYLOGENETIC_DENSITIES) >= 2
    ):
        found |= _PHYLOGENETIC_DENSITIES | {first}
    if is_getdist_chain(names):
        found |= set(filter(_GETDIST_DENSITY.fullmatch, lower))
    return [name for name in names if name.lower() in found]


def assign_roles(columns: dict[str, Any], are_a_models: bool) -> dict[str, Role]:
    """Judges by the names, and by the values."""
    roles = roles_by_name(list(columns), are_a_models)
    first = _first_own_column(list(columns))
    for position, (name, values) in enumerate(columns.items()):
        role = Role.ROW_NAME if name and is_unnamed(name) else roles[name]
        if role is Role.DIAGNOSTIC:
            continue
        numbers = numbers_or_none(values)
        if role is not Role.PARAMETER and numbers is not None:
            is_plain_draw = role is Role.DRAW_NUMBER and _stem(name) == name
            if np.isnan(numbers).all():
                role = Role.ROW_NAME
            elif not _are_counts(numbers[~np.isnan(numbers)]) or (
                is_plain_draw and "lp__" in columns and _look_drawn(numbers)
            ):
                role = Role.PARAMETER
        # A table's True and False are words, as they are in its file.
        is_text = numbers is None or np.asarray(values).dtype == bool
        if role is Role.PARAMETER and is_text and _are_words(values):
            role = Role.WORDS
        elif role is Role.PARAMETER and numbers is not None:
            may_count = position == first < len(columns) - 1 and not are_a_models
            if may_count and _number_the_rows(name, numbers):
                role = Role.ROW_NAME
        roles[name] = role
    return roles


def numbers_or_none(values: Any) -> Array | None:
    try:
        return as_numbers("", values)
    except ValueError:
        return None


def rise(numbers: Array, restarts: int = 0) -> bool:
    return (
        len(numbers) >= _ROWS_TO_TELL_A_COUNTER
        and _are_counts(numbers)
        and bool((np.diff(numbers) <= 0).sum() <= restarts)
    )


def _are_counts(numbers: Array) -> bool:
    return bool(((numbers >= 0) & (numbers == np.floor(numbers))).all())


def _number_the_rows(name: str, numbers: Array) -> bool:
    if name == "X" or name.lower() in ("index", "id", "row", "obs"):
        numbers = np.sort(numbers) if rise(np.sort(numbers)) else numbers
    return rise(numbers, restarts=(len(numbers) - 1) // _ROWS_PER_RESTART)


def _look_drawn(numbers: Array) -> bool:
    """A count such as a Bernoulli variable takes few values in no order."""
    falls = int((np.diff(numbers) < 0).sum())
    return falls > len(numbers) // _ROWS_PER_RESTART and (
        len(np.unique(numbers)) * _ROWS_PER_DRAWN_VALUE < len(numbers)
    )


def _are_words(values: Any) -> bool:
    """One digit, and it may be a column of numbers that needs repair."""
    return not any(
        re.search(r"\d", str(value)) for value in np.asarray(values, dtype=object)
    )
