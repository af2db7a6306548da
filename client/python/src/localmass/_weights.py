"""Finds the variable, if any, that weights the draws."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from localmass._results import Array
from localmass._sample import Sample, Variable, as_numbers

# R's posterior package reserves it, so no model has it.
_RESERVED_NAME = ".log_weight"
_LOG_WEIGHTS = {"log_weight", "log_weights", "logwt"}
_POSSIBLE_WEIGHTS = _LOG_WEIGHTS | {
    "weight",
    "weights",
    ".weight",
    "wt",
    "logweight",
    "logweights",
    "log.weight",
    "log.weights",
    "log_w",
    "logw",
    "lw",
    "importance_weight",
    "importance_weights",
    "sample_weight",
    "multiplicity",
}


class Weights(NamedTuple):
    variable: Variable
    are_logarithms: bool
    count_repeats: bool = False

    def logarithms(self) -> Array:
        values = as_numbers(self.variable.name, self.variable.values).ravel()
        if self.are_logarithms:
            return values
        if (values < 0).any():
            raise ValueError(
                f"{self.variable.name} has a negative weight; if the weights are "
                "logarithms, name them with log_weights="
            )
        with np.errstate(divide="ignore"):
            return np.log(values)


def _has_one_value(variable: Variable) -> bool:
    return variable.shape in ((), (1,))


def _plain(name: str) -> str:
    return name.lower().replace(" ", "_")


def is_getdist_chain(names: Sequence[str]) -> bool:
    plain = [_plain(name) for name in names]
    return {"weight", "minuslogpost"} <= set(plain) or plain[:2] in (
        ["weight", "like"],
        ["weight", "minusloglike"],
        ["weight", "-loglike"],
    )


def find_weights(
    sample: Sample, selected: Sequence[str], name: str | None, are_logarithms: bool
) -> Weights | None:
    """Goes by `name`, which may be "none", or else by the variables' names."""
    recognised = _recognise(sample, selected)
    reserved = [each for each in recognised if each.variable.name == _RESERVED_NAME]
    for each in reserved if name == "none" else recognised:
        each.variable.is_bookkeeping = True
    if name == "none":
        return None
    if name is not None:
        variable = _named(sample, name)
        variable.is_bookkeeping = True
        counts = any(w.count_repeats and w.variable is variable for w in recognised)
        return Weights(variable, are_logarithms, counts and not are_logarithms)
    if not recognised:
        sample.notes += [
            f"Took {each.name} for a parameter. If it weights the draws, use "
            f"draws(data, weights={each.name!r}), or log_weights= for logarithms."
            for each in sample.variables
            if _plain(each.name) in _POSSIBLE_WEIGHTS
            and _has_one_value(each)
            and each.name not in selected
        ]
        return None
    if len(recognised) > 1 and not reserved:
        raise ValueError(
            f"{[each.variable.name for each in recognised]} could each be the "
            "weights; name one with log_weights=, or use weights='none'"
        )
    chosen = (reserved or recognised)[0]
    for each in recognised:
        each.variable.is_bookkeeping = each is chosen
    sample.notes.append(
        f"The draws are weighted by {chosen.variable.name}; "
        "draws(data, weights='none') turns that off."
    )
    return chosen


def _recognise(sample: Sample, selected: Sequence[str]) -> list[Weights]:
    is_plain = not sample.has_a_models_names
    is_chain = is_plain and is_getdist_chain([each.name for each in sample.variables])
    taken = {name.lower() for name in selected}
    found = []
    for variable in sample.variables:
        counts = is_chain and _plain(variable.name) == "weight"
        is_log = variable.name == _RESERVED_NAME or (
            is_plain and not is_chain and _plain(variable.name) in _LOG_WEIGHTS
        )
        if (
            (counts or is_log)
            and _has_one_value(variable)
            and variable.name.lower() not in taken
        ):
            found.append(Weights(variable, is_log, counts))
    return found


def _named(sample: Sample, name: str) -> Variable:
    found = [each for each in sample.variables if each.name == name] or [
        each for each in sample.variables if each.name.lower() == name.lower()
    ]
    if len(found) != 1:
        known = [each.name for each in sample.variables]
        raise ValueError(f"the weights {name!r} are not among {known}")
    if not _has_one_value(found[0]):
        raise ValueError(f"the weights {name!r} must have one value for each draw")
    return found[0]
