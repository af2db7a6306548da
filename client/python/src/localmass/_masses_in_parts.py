"""Sends large coordinate masses in parts, which are cut between groups."""

import numpy as np

from localmass._coordinate_masses import (
    CoordinateMasses,
    MassGatherer,
    axis_of,
    grouping_of,
)
from localmass._message_sources import view_of
from localmass._parameters import PerCoordinate
from localmass._parts import Load, Part, Sender, plan_parts, take_part
from localmass._sources import LargeMeasure
from localmass._tensors import starts_of
from localmass._wire import merge_into
from localmass.v1.coordinate_masses_pb2 import ComputeCoordinateMassesRequest
from localmass.v1.measure_pb2 import Measure

_MOST_MASSES_IN_PART = 500_000
_MOST_GROUPED_IN_PART = 65_536


def masses_in_parts(
    measure: Measure | LargeMeasure,
    settings: ComputeCoordinateMassesRequest,
    center: PerCoordinate,
    sender: Sender,
) -> CoordinateMasses | None:
    """None where one call should be made. `settings` has no measure and no center."""
    view = view_of(measure)
    if view is None or view.is_pooled:
        return None
    source, axis = view.source, axis_of(settings)
    most = _MOST_MASSES_IN_PART if axis is None else _MOST_GROUPED_IN_PART
    most = max(most // max(len(settings.radii), 1), 1)
    load = Load([source], int(center.size > 1), most, most)
    if not load.is_large():
        return None
    center.check_length(source.dimension)
    has_groups = axis is not None and bool(view.variables)
    arrays = (
        [grouping_of(each.shape, axis) for each in view.variables]
        if has_groups
        else [grouping_of([source.dimension], None)]
    )
    sizes = [(each.groups, each.runs * each.run_length) for each in arrays]
    starts = starts_of([groups * size for groups, size in sizes])

    def request_of(part: Part) -> tuple[ComputeCoordinateMassesRequest, int]:
        request = ComputeCoordinateMassesRequest()
        request.CopyFrom(settings)
        blocks = []
        for array, first, taken in part.pieces:
            runs, groups, length, _ = arrays[array]
            firsts = starts[array] + (np.arange(runs) * groups + first) * length
            blocks.append((firsts[:, None] + np.arange(taken * length)).ravel())
            if has_groups:
                request.group_axis = 1
                shape = runs, taken, length
                request.measure.variables.add(name=f"v{array}", shape=shape)
        indices = np.concatenate(blocks)
        merge_into(request.measure, take_part(source, indices))
        center.add_to(request, indices)
        return request, int(indices[0])

    parts = plan_parts(sizes, load.coordinates_in_part())
    gatherer = MassGatherer(settings, view.variables, sum(a.groups for a in arrays))
    sender.send_parts(parts, request_of, lambda _, wire: gatherer.add(wire))
    return gatherer.finish()
