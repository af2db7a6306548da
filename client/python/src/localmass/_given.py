"""Makes a measure of whatever a call takes for one, and names it for the report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from google.protobuf import text_format

from localmass._distributions import as_known
from localmass._draws import view_with_notes
from localmass._from_stan import from_stan
from localmass._marginals import marginal
from localmass._models import ModelAnalysis, posterior_of
from localmass._read import is_stan_program, read_with_notes
from localmass._scipy import is_of_scipy, scipy_title
from localmass._sources import LargeMeasure
from localmass._user_model import UserModel, message_of
from localmass.v1.measure_pb2 import Measure, Variable

Names = str | Sequence[str] | None

_MOST_BYTES_IN_A_TITLE = 120


@dataclass(frozen=True, eq=False)
class Given:
    """A call's measure. While this lives, so do the functions of a user's model."""

    value: Measure | LargeMeasure | UserModel
    title: str
    notes: Sequence[str] = ()

    @property
    def measure(self) -> Measure | LargeMeasure:
        """Its arrays are not yet converted."""
        value = self.value
        return value if isinstance(value, LargeMeasure) else message_of(value)

    @property
    def variables(self) -> Sequence[Variable]:
        return self.measure.variables

    def message(self) -> Measure:
        return message_of(self.value)


def given(data: Any, select: Names = None) -> Given:
    """`select` leaves a measure without names whole, since that is there to stretch."""
    if isinstance(data, Given):
        return _selected(data, select)
    if isinstance(data, ModelAnalysis):
        data = posterior_of(data)
    known: Any
    notes: Sequence[str] = ()
    if isinstance(data, str | os.PathLike):
        text = os.fsdecode(data)
        title = os.fsencode(text).decode(errors="replace")
        if is_stan_program(text):
            known = from_stan(text)
        elif _names_files(text):
            measure, notes = read_with_notes(text, select)
            return Given(measure, title, notes)
        else:
            known, notes = read_with_notes(text)
    else:
        known = as_known(data)
        if not isinstance(known, Measure | LargeMeasure | UserModel):
            view, notes = view_with_notes(data, select)
            return Given(view, f"draws ({type(data).__name__})", notes)
        title = title_of(data)
    return _selected(Given(known, title, notes), select)


def _selected(whole: Given, select: Names) -> Given:
    if select is None or not whole.variables:
        return whole
    return Given(marginal(whole.value, select), whole.title, whole.notes)


def _names_files(text: str) -> bool:
    """As opposed to spelling out a measure, as "normal(0, 1)" does."""
    path = text.partition("#")[0]
    return os.path.exists(path) or not ("(" in path or "{" in path)


def title_of(measure: Any) -> str:
    if is_of_scipy(measure):
        return scipy_title(measure)
    if isinstance(measure, LargeMeasure | UserModel):
        return repr(measure)
    if isinstance(measure, Mapping):
        return f"independent laws of {len(measure):,} variables"
    if not isinstance(measure, Measure):
        return type(measure).__name__
    if measure.ByteSize() > _MOST_BYTES_IN_A_TITLE:
        return f"{measure.WhichOneof('kind')} {{ ... }}"
    return text_format.MessageToString(measure, as_one_line=True, as_utf8=True)
