"""Joins the audits of parts into that of one call, as client/cpp/audit_in_parts.cc."""

import bisect
from collections.abc import Sequence

import numpy as np

from localmass._matching import Matching, match
from localmass._message_sources import view_of
from localmass._parameters import PerCoordinate
from localmass._parts import Load, Part, Sender, WarningSet, plan_parts, take_part
from localmass._sources import LargeMeasure, Source
from localmass._tensors import Indices, starts_of
from localmass._wire import merge_into
from localmass.v1 import audit_pb2 as schema
from localmass.v1.audit_pb2 import AuditCoordinatesRequest, AuditCoordinatesResponse
from localmass.v1.measure_pb2 import Measure

_MOST_SEARCHED_IN_ONE_CALL = 65_536
_MOST_SEARCHED_IN_PART = 8192
_MOST_LISTED_IN_PART = 4096
# The server's own.
_MOST_JOINT_COORDINATES = 2048
_DEFAULT_FINDINGS = 20
_SEVERITY = {schema.VERDICT_KEPT: 0, schema.VERDICT_GAINED: 2, schema.VERDICT_LOST: 3}


def audit_in_parts(
    target: Measure | LargeMeasure,
    approximation: Measure | LargeMeasure,
    settings: AuditCoordinatesRequest,
    center: PerCoordinate,
    radius: PerCoordinate,
    sender: Sender,
) -> AuditCoordinatesResponse | None:
    """None where one call should be made. `settings` has none of the other four."""
    p, q = view_of(target), view_of(approximation)
    if p is None or q is None or p.is_pooled or q.is_pooled:
        return None
    load = Load([p.source, q.source], lists=(center.size > 1) + (radius.size > 1))
    if not _needs_parts(load, settings, searches=radius.size == 0):
        return None
    matching = match(p, q, sender)
    if matching is None:
        return None
    center.check_length(matching.target_dimension)
    radius.check_length(matching.target_dimension)
    sizes = [len(each.target) for each in matching.variables]

    def request_of(part: Part) -> tuple[AuditCoordinatesRequest, int]:
        in_p = _indices(part, [each.target for each in matching.variables])
        in_q = _indices(part, [each.approximation for each in matching.variables])
        request = AuditCoordinatesRequest(coordinates_in_all_parts=sum(sizes))
        request.MergeFrom(settings)
        merge_into(request.target, _side(p.source, in_p))
        merge_into(request.approximation, _side(q.source, in_q))
        center.add_to(request, in_p)
        radius.add_to(request, in_p)
        # Each piece is a variable, so that it gets a summary.
        named = request.target if p.source.dimension > 1 else request.approximation
        for piece in part.pieces:
            named.variables.add(name=f"v{piece.array}", shape=[piece.groups])
        return request, int(in_p[0])

    merger = _Merger(matching, settings)
    parts = plan_parts([(size, 1) for size in sizes], load.coordinates_in_part())
    sender.send_parts(parts, request_of, merger.add)
    return merger.finish()


def _needs_parts(load: Load, settings: AuditCoordinatesRequest, searches: bool) -> bool:
    """It also puts the limits of an audit on `load`."""
    if settings.every_coordinate:
        load.most_in_one_call = _MOST_SEARCHED_IN_ONE_CALL
        load.most_in_part = _MOST_LISTED_IN_PART
    elif searches and load.numbers > 0:
        load.most_in_one_call = _MOST_SEARCHED_IN_ONE_CALL
        load.most_in_part = _MOST_SEARCHED_IN_PART
    # Parts would lose the dependence. A side of one coordinate stands for them all.
    examines_dependence = (searches or settings.joint) and any(
        1 < source.dimension <= _MOST_JOINT_COORDINATES for source in load.sources
    )
    return load.is_large() and not (examines_dependence and load.fits_in_one_call())


def _indices(part: Part, arrays: Sequence[range | Indices]) -> Indices:
    runs = (arrays[array][first : first + size] for array, first, size in part.pieces)
    return np.concatenate(
        [
            np.arange(run.start, run.stop) if isinstance(run, range) else run
            for run in runs
        ]
    )


def _side(source: Source, indices: Indices) -> Measure:
    if source.dimension == 1:
        return source.take(np.zeros(1, np.int64))
    return take_part(source, indices)


def _strength(finding: schema.Finding) -> tuple[list[float], int]:
    """Sorts the strongest first."""
    return [-value for value in finding.rank], finding.coordinate


class _Merger:
    def __init__(self, matching: Matching, settings: AuditCoordinatesRequest) -> None:
        self._matching = matching
        self._settings = settings
        self._whole = AuditCoordinatesResponse()
        self._findings: list[schema.Finding] = []
        self._warnings = WarningSet()

    def add(self, part: Part, wire: bytes) -> None:
        answer = AuditCoordinatesResponse.FromString(wire)
        self._warnings.add(answer.warnings)
        self._add_findings(part, answer.findings)
        if not self._whole.variables:
            self._start(answer)
        self._add_totals(answer)
        for piece, own in zip(part.pieces, answer.variables, strict=True):
            total = self._whole.variables[piece.array]
            share = piece.groups / len(self._matching.variables[piece.array].target)
            total.kept += own.kept
            total.lost += own.lost
            total.gained += own.gained
            total.inconclusive += own.inconclusive
            total.target_mean_mass += share * own.target_mean_mass
            total.approximation_mean_mass += share * own.approximation_mean_mass

    def finish(self) -> AuditCoordinatesResponse:
        whole, matching = self._whole, self._matching
        plotted = [each for each in self._findings if each.HasField("histogram")]
        for finding in sorted(plotted, key=_strength)[
            self._settings.plotted_findings :
        ]:
            finding.ClearField("histogram")
        if self._settings.every_coordinate:
            self._findings.sort(key=lambda finding: finding.coordinate)
        starts = [each.start for each in matching.variables]
        for finding in self._findings:
            owner = matching.variables[bisect.bisect(starts, finding.coordinate) - 1]
            finding.name, finding.label = owner.name_and_label(finding.coordinate)
        whole.findings.extend(self._findings)
        whole.method += matching.clause_of_method
        whole.target_only.extend(matching.target_only)
        whole.approximation_only.extend(matching.approximation_only)
        self._warnings.add(matching.warnings)
        whole.warnings.extend(self._warnings.by_code.values())
        return whole

    def _start(self, first: AuditCoordinatesResponse) -> None:
        """Takes what is the same in every part."""
        self._whole.CopyFrom(first)
        for name in ("findings", "variables", "differing", "warnings"):
            self._whole.ClearField(name)  # type: ignore[arg-type, unused-ignore]
        for each in self._matching.variables:
            self._whole.variables.add(name=each.variable.name)

    def _add_totals(self, answer: AuditCoordinatesResponse) -> None:
        whole = self._whole
        if _SEVERITY.get(answer.verdict, 1) > _SEVERITY.get(whole.verdict, 1):
            whole.verdict = answer.verdict
        whole.differing += answer.differing
        if answer.HasField("draws_needed"):
            whole.draws_needed = max(whole.draws_needed, answer.draws_needed)
        if answer.HasField("kept_down_to"):
            whole.kept_down_to = max(whole.kept_down_to, answer.kept_down_to)
        # Rows that differ in any part are distinct.
        for rows, own in (
            (whole.target_rows, answer.target_rows),
            (whole.approximation_rows, answer.approximation_rows),
        ):
            if own.distinct_rows > rows.distinct_rows:
                rows.CopyFrom(own)
        # A part of one coordinate is independent, whatever the whole is.
        is_kept = answer.dependence.verdict == schema.VERDICT_KEPT
        if answer.HasField("dependence") and not is_kept:
            whole.dependence.CopyFrom(answer.dependence)

    def _add_findings(self, part: Part, findings: Sequence[schema.Finding]) -> None:
        starts = starts_of([piece.groups for piece in part.pieces]).tolist()
        for finding in findings:
            k = bisect.bisect(starts, finding.coordinate) - 1
            array, first, _ = part.pieces[k]
            coordinates = self._matching.variables[array].target
            finding.coordinate = int(
                coordinates[first + finding.coordinate - starts[k]]
            )
            self._findings.append(finding)
        settings = self._settings
        if not settings.every_coordinate:
            self._findings.sort(key=_strength)
            is_given = settings.HasField("max_findings")
            del self._findings[
                settings.max_findings if is_given else _DEFAULT_FINDINGS :
            ]
