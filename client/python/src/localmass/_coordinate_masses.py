"""A mass for each coordinate, gathered from packed answers into arrays."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from localmass._layout import Layout, element_names
from localmass._message_sources import covers
from localmass._parameters import NAMELESS_TENSOR, Shape
from localmass._parts import WarningSet
from localmass._report import Report, Reported
from localmass._results import Array, Error, ServiceWarning, service_warnings
from localmass._wire import add_doubles, open_message
from localmass.v1.batch_pb2 import Call, Result
from localmass.v1.coordinate_masses_pb2 import (
    ComputeCoordinateMassesRequest,
    ComputeCoordinateMassesResponse,
)
from localmass.v1.measure_pb2 import Variable

_VALUES_IN_A_BLOCK = 2**20


class Grouping(NamedTuple):
    """An array as three axes, of which the middle one counts its groups."""

    runs: int
    groups: int
    run_length: int
    shape_of_answer: Shape


def grouping_of(shape: Sequence[int], axis: int | None) -> Grouping:
    """With no axis, or one that the shape lacks, each element is a group."""
    shape = tuple(shape)
    if axis is None or not -len(shape) <= axis < len(shape):
        return Grouping(1, math.prod(shape), 1, shape)
    axis %= len(shape)
    before, groups, after = shape[:axis], shape[axis], shape[axis + 1 :]
    return Grouping(math.prod(before), groups, math.prod(after), (groups,))


def axis_of(request: ComputeCoordinateMassesRequest) -> int | None:
    return request.group_axis if request.HasField("group_axis") else None


@dataclass(frozen=True, eq=False, repr=False)
class CoordinateMasses(Reported):
    """The answer of Client.coordinate_masses.

    Where the measure has names, `log_mass` and its like are dicts of arrays, and
    otherwise arrays. Each has its variable's shape, or one entry for each group, and a
    last axis only where there are several radii.
    """

    radius: Array
    method: str
    warnings: list[ServiceWarning]
    # Each log mass x is within log_error * max(1, |x|); None where that varies.
    log_error: float | None
    # If so, the masses are guesses, and only their intervals hold.
    undetermined: bool
    _lists: dict[str, Any]
    _shapes: dict[str, Shape]

    @cached_property
    def log_mass(self) -> Any:
        return self._shaped(self._lists["log_masses"])

    @cached_property
    def mass(self) -> Any:
        """It may underflow to 0 where `log_mass` does not."""
        return self._shaped(np.exp(self._lists["log_masses"]))

    @cached_property
    def log_mass_lower(self) -> Any:
        """With draws, the ends of a 95% interval for each mass on its own."""
        return self._shaped(self._bound("log_masses_lower"))

    @cached_property
    def log_mass_upper(self) -> Any:
        return self._shaped(self._bound("log_masses_upper"))

    @cached_property
    def draws_inside(self) -> Any:
        """None unless the masses come from draws, as is `effective_draws`."""
        return self._shaped(self._lists.get("draws_inside"))

    @cached_property
    def effective_draws(self) -> Any:
        return self._shaped(self._lists.get("effective_draws"))

    def mask(self, threshold: float) -> Any:
        """True where the mass's whole interval is at least `threshold`."""
        if not 0 < threshold < 1:
            raise ValueError(f"threshold is {threshold}; it must lie between 0 and 1")
        passes = np.empty(len(self._lists["log_masses"]), np.bool_)
        for start in range(0, len(passes), _VALUES_IN_A_BLOCK):
            block = slice(start, start + _VALUES_IN_A_BLOCK)
            passes[block] = self._bound("log_masses_lower", block) >= math.log(
                threshold
            )
        return self._shaped(passes)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Raises TypeError: as with the command's --each, there is no page."""
        raise TypeError(
            "the masses of each coordinate have no page; print them, or use "
            "to_dataframe()"
        )

    def _repr_html_(self) -> None:
        return None

    def _columns(self) -> dict[str, Any]:
        question = Call.FromString(self._report.call if self._report else b"")
        request = question.compute_coordinate_masses
        variables = request.measure.variables or [
            Variable(name=name, shape=shape) for name, shape in self._shapes.items()
        ]
        names = [_ball_names(each, axis_of(request)) for each in variables]
        owners = np.array([each.name for each in variables], object)
        log_masses, radii = self._lists["log_masses"], len(self.radius)
        columns = {
            "variable": owners.repeat([len(each) * radii for each in names]),
            "name": np.array([n for each in names for n in each], object).repeat(radii),
            "radius": np.tile(self.radius, len(log_masses) // radii),
            "mass": np.exp(log_masses),
            "log_mass": log_masses,
            "log_mass_lower": self._bound("log_masses_lower"),
            "log_mass_upper": self._bound("log_masses_upper"),
        }
        for name in ("draws_inside", "effective_draws"):
            columns[name] = self._lists.get(name, np.nan)
        return columns | {"undetermined": self.undetermined}

    def _facts(self) -> list[str]:
        balls = sum(map(math.prod, self._shapes.values()))
        count = len(self._shapes)
        facts = [f"{balls:,} balls" + (f" in {count:,} variables" if count > 1 else "")]
        facts.append(f"radius={np.array2string(self.radius, threshold=4, edgeitems=1)}")
        return facts + (["undetermined"] if self.undetermined else [])

    def _results(self, report: Report, medium: str) -> Iterator[bytes]:
        """Block by block, so that a network's masses are never held twice."""
        step = max(_VALUES_IN_A_BLOCK // len(self.radius), 1) * len(self.radius)
        for start in range(0, len(self._lists["log_masses"]), step):
            result = Result()
            part = result.compute_coordinate_masses
            for name, values in self._lists.items():
                block = values[start : start + step]
                if name == "draws_inside":
                    part.draws_inside.extend(block.tolist())
                else:
                    add_doubles(part, name, block)
            if self.log_error is not None:
                part.log_error = self.log_error
            part.undetermined, part.method = self.undetermined, self.method
            for warning in self.warnings:
                part.warnings.add(code=warning.code, message=warning.message)
            yield result.SerializeToString()

    def _bound(self, name: str, block: slice = slice(None)) -> Array:
        if self.log_error is None:
            stated: Array = self._lists[name][block]
            return stated
        return _bound(name, self._lists["log_masses"][block], self.log_error)

    def _shaped(self, values: Any) -> Any:
        if values is None:
            return None
        radii = len(self.radius)
        arrays, start = {}, 0
        for name, shape in self._shapes.items():
            end = start + math.prod(shape) * radii
            arrays[name] = values[start:end].reshape(
                (*shape, radii) if radii > 1 else shape
            )
            start = end
        return arrays[NAMELESS_TENSOR] if list(arrays) == [NAMELESS_TENSOR] else arrays


def _ball_names(variable: Variable, axis: int | None) -> list[str]:
    """A group is written as "w[3,:]"."""
    axes = len(variable.shape)
    if axis is None or axes < 2 or not -axes <= axis < axes:
        return element_names(variable)
    before, after = ":," * (axis % axes), ",:" * (axes - 1 - axis % axes)
    return [f"{variable.name}[{before}{i}{after}]" for i in range(variable.shape[axis])]


def question_of(
    request: ComputeCoordinateMassesRequest, masses: CoordinateMasses
) -> ComputeCoordinateMassesRequest:
    """What the report needs of the request, whose measure must have its variables."""
    question = ComputeCoordinateMassesRequest(
        radii=request.radii, group_axis=axis_of(request)
    )
    # Formulas too call the coordinates w[0], w[1] and so on where they have no names.
    unnamed = [Variable(name="w", shape=masses._shapes.get(NAMELESS_TENSOR))]
    question.measure.variables.extend(request.measure.variables or unnamed)
    return question


def _bound(name: str, log_masses: Array, log_error: float) -> Array:
    """A ball with no mass at all has no error."""
    bound = np.maximum(-log_masses, 1)
    bound[np.isinf(bound)] = 0
    bound *= log_error if name == "log_masses_upper" else -log_error
    bound += log_masses
    return np.minimum(bound, 0, out=bound)


class MassGatherer:
    """Takes the answers of consecutive parts, which have so many balls in all."""

    def __init__(
        self,
        settings: ComputeCoordinateMassesRequest,
        variables: Sequence[Variable],
        balls: int | None = None,
    ) -> None:
        self._settings = settings
        self._variables = variables
        self._size = None if balls is None else balls * len(settings.radii)
        self._filled = 0
        self._lists: dict[str, Any] = {}
        self._log_errors: list[tuple[slice, float]] = []
        self._undetermined = False
        self._methods: dict[str, None] = {}
        self._warnings = WarningSet()

    def add(self, wire: bytes) -> None:
        answer, doubles, _ = open_message(ComputeCoordinateMassesResponse, wire)
        lists: dict[str, Any] = dict(doubles)
        if answer.draws_inside:
            lists["draws_inside"] = np.array(answer.draws_inside, np.int64)
        place = slice(self._filled, self._filled + len(lists["log_masses"]))
        self._filled = place.stop
        for name, values in lists.items():
            if name not in self._lists:
                self._lists[name] = np.zeros(self._size or place.stop, values.dtype)
            self._lists[name][place] = values
        if answer.HasField("log_error"):
            self._log_errors.append((place, answer.log_error))
        self._undetermined |= answer.undetermined
        self._methods |= dict.fromkeys(answer.method.split("; "))
        self._warnings.add(answer.warnings)

    def finish(self) -> CoordinateMasses:
        lists, radii = self._lists, np.array(self._settings.radii)
        if self._filled != len(lists["log_masses"]):
            raise Error("INTERNAL", "the server left out some of the masses")
        log_error = None
        if "log_masses_lower" in lists:
            for place, error in self._log_errors:
                for name in ("log_masses_lower", "log_masses_upper"):
                    lists[name][place] = _bound(name, lists["log_masses"][place], error)
        else:
            log_error = max(error for _, error in self._log_errors)
        axis = axis_of(self._settings)
        shapes = {
            name: grouping_of(shape, axis).shape_of_answer
            for name, shape in Layout(self._variables).shapes.items()
        }
        return CoordinateMasses(
            radius=radii,
            method="; ".join(self._methods),
            warnings=service_warnings(self._warnings.by_code.values()),
            log_error=log_error,
            undetermined=self._undetermined,
            _lists=lists,
            _shapes=shapes or {NAMELESS_TENSOR: (self._filled // len(radii),)},
        )


def coordinate_masses(
    request: ComputeCoordinateMassesRequest, response: ComputeCoordinateMassesResponse
) -> CoordinateMasses | Error:
    variables = request.measure.variables
    balls = len(response.log_masses) // len(request.radii)
    # Without groups, the server does not read the names.
    if axis_of(request) is None and not covers(variables, balls):
        return Error(
            "INVALID_ARGUMENT",
            f"measure.variables must cover {balls} coordinates, with distinct names",
        )
    gatherer = MassGatherer(request, variables)
    gatherer.add(response.SerializeToString())
    return gatherer.finish()
