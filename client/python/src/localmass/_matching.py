"""Which coordinates an audit in parts compares. The rules stay with the server.

Variables that are described alike need no rules. For the rest, the server audits two
small measures with the same names, whose masses tell what it paired.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from localmass._layout import Layout
from localmass._parts import Sender
from localmass._results import Error
from localmass._sources import LargeMeasure
from localmass._tensors import Indices
from localmass._wire import add_doubles
from localmass.v1 import common_pb2
from localmass.v1.audit_pb2 import AuditCoordinatesRequest, AuditCoordinatesResponse
from localmass.v1.measure_pb2 import Variable

# Their findings must fit in one response.
_MOST_PAIRED_BY_SERVER = 100_000
_WARNINGS_OF_MATCHING = ("UNMATCHED_VARIABLES", "INDICES_ASSUMED")


@dataclass
class MatchedVariable:
    variable: Variable
    start: int  # In the target.
    # The coordinates that are compared, pair by pair.
    target: range | Indices
    approximation: range | Indices

    def name_and_label(self, coordinate: int) -> tuple[str, str]:
        variable, offset = self.variable, coordinate - self.start
        name = variable.name
        if variable.shape:
            index = np.unravel_index(offset, tuple(variable.shape))
            name += f"[{','.join(map(str, index))}]"
        label = variable.labels[offset] if variable.labels else name
        return name, "" if label == name else label


@dataclass
class Matching:
    variables: list[MatchedVariable]
    target_dimension: int  # After any stretching.
    target_only: Sequence[str] = ()
    approximation_only: Sequence[str] = ()
    clause_of_method: str = ""
    warnings: list[common_pb2.Warning] = field(default_factory=list)


def match(
    target: LargeMeasure, approximation: LargeMeasure, sender: Sender
) -> Matching | None:
    """None where too many elements are labelled in different ways."""
    if not (target.variables and approximation.variables):
        return _by_position(target, approximation)
    p, q = Layout(target.variables), Layout(approximation.variables)
    in_q = {each.name: each for each in q.variables}
    alike = {each.name for each in p.variables if _are_alike(each, in_q.get(each.name))}
    if len(alike) == len(p.variables) == len(q.variables):
        return Matching([_whole(each, p, q) for each in p.variables], p.size)
    return _ask_server(p, q, alike, sender)


def _by_position(target: LargeMeasure, approximation: LargeMeasure) -> Matching:
    dimension = max(target.source.dimension, approximation.source.dimension)
    for source in (target.source, approximation.source):
        stretches = source.dimension == 1 and not source.is_draws
        if source.dimension != dimension and not stretches:
            raise Error(
                "INVALID_ARGUMENT",
                f"approximation has dimension {approximation.source.dimension}; it "
                f"must have the target's, which is {target.source.dimension}, unless "
                "both name their variables or one has one-value parameters",
            )
    named = Layout(target.variables or approximation.variables)
    if named.size == dimension:
        return Matching([_whole(v, named, named) for v in named.variables], dimension)
    every = range(dimension)
    return Matching([MatchedVariable(Variable(), 0, every, every)], dimension)


def _are_alike(first: Variable, second: Variable | None) -> bool:
    if second is None or first.shape != second.shape:
        return False
    is_unlabelled = not (first.labels or second.labels)
    return first == second or (
        is_unlabelled and not (first.dimensions and second.dimensions)
    )


def _whole(variable: Variable, p: Layout, q: Layout) -> MatchedVariable:
    in_p, in_q = p.columns[variable.name], q.columns[variable.name]
    return MatchedVariable(
        variable, in_p.start, range(in_p.start, in_p.stop), range(in_q.start, in_q.stop)
    )


def _has_keys(layout: Layout, alike: set[str]) -> bool:
    """Whether any of its elements could go with an element of another variable."""
    return any(
        (each.labels or each.dimensions) and each.name not in alike
        for each in layout.variables
    )


def _in_brief(own: Layout, other: Layout, alike: set[str]) -> Layout:
    """An array whose elements cannot matter to the matching becomes one number."""
    other_has_keys = _has_keys(other, alike)

    def matters(each: Variable) -> bool:
        if not each.shape or each.name in alike:
            return not each.shape
        return bool(each.labels) or each.name in other.shapes or other_has_keys

    return Layout(v if matters(v) else Variable(name=v.name) for v in own.variables)


def _ask_server(
    p: Layout, q: Layout, alike: set[str], sender: Sender
) -> Matching | None:
    brief_p, brief_q = _in_brief(p, q, alike), _in_brief(q, p, alike)
    has_keys = _has_keys(p, alike) or _has_keys(q, alike)
    if has_keys and min(brief_p.size, brief_q.size) > _MOST_PAIRED_BY_SERVER:
        return None
    # Coordinate j of the approximation gives the ball (0, 1) the mass 1 / (j + 1).
    request = AuditCoordinatesRequest(
        center=[0.5], radius=[0.5], every_coordinate=has_keys, max_findings=0
    )
    for measure, layout in (request.target, brief_p), (request.approximation, brief_q):
        is_coded = has_keys and layout is brief_q
        measure.dimension = layout.size
        measure.variables.extend(layout.variables)
        measure.uniform.lower.append(0)
        upper = np.arange(1, layout.size + 1 if is_coded else 2, dtype=np.float64)
        add_doubles(measure.uniform, "upper", upper)
    answer = AuditCoordinatesResponse.FromString(sender.send(request))

    found = answer.findings
    in_p = np.array([each.coordinate for each in found], np.int64)
    log_masses = (each.ball.approximation.log_mass for each in found)
    in_q = np.array([round(math.exp(-each)) - 1 for each in log_masses], np.int64)
    in_p, in_q = _in_full(in_p, brief_p, p), _in_full(in_q, brief_q, q)
    variables = []
    for each in p.variables:
        columns = p.columns[each.name]
        own = slice(*in_p.searchsorted([columns.start, columns.stop]))
        if each.name in alike:
            variables.append(_whole(each, p, q))
        elif own.stop > own.start:
            variables.append(MatchedVariable(each, columns.start, in_p[own], in_q[own]))
    _, semicolon, clause = answer.method.partition("; ")
    return Matching(
        variables,
        p.size,
        list(answer.target_only),
        list(answer.approximation_only),
        semicolon + clause,
        [each for each in answer.warnings if each.code in _WARNINGS_OF_MATCHING],
    )


def _in_full(coordinates: Indices, brief: Layout, full: Layout) -> Indices:
    brief_starts, full_starts = (
        np.array([columns.start for columns in layout.columns.values()], np.int64)
        for layout in (brief, full)
    )
    owners = brief_starts.searchsorted(coordinates, "right") - 1
    moved: Indices = coordinates + (full_starts - brief_starts)[owners]
    return moved
