"""Fits a model to a table through the command, which reads tables and sets priors."""

import csv
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from google.protobuf import json_format, text_format

from localmass._answers import reported
from localmass._command import as_argument, run_command
from localmass._distributions import as_known
from localmass._models import ModelAnalysis, model_analysis, model_request
from localmass._results import Error
from localmass._sample import ReadWarning
from localmass._short_form import short_form
from localmass._user_model import message_of
from localmass._warn import warn
from localmass.v1.measure_pb2 import Measure
from localmass.v1.model_pb2 import AnalyzeModelResponse

# A longer prior goes into a file, since the length of an argument is limited.
_LONGEST_ARGUMENT = 2000


def fit_table(
    data: Any, held_out: Any, prior: Any, options: Mapping[str, Any]
) -> ModelAnalysis:
    """`options` are the command's flags. True is a switch, and a list is repeated."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = _table_file(data, folder / "data")
        saved = folder / "posterior.json"
        flags = [*_flags(options), *_prior_flags(prior, folder)]
        if held_out is not None:
            flags.append(f"--held-out={_table_file(held_out, folder / 'held_out')}")

        def for_user(text: str) -> str:
            readable = os.fsencode(text).decode(errors="replace")
            return readable.replace(f"{folder}{os.sep}", "")

        try:
            printed = run_command(
                ["fit", "--format=json", f"--save-posterior={saved}", *flags, table]
            )
        except ValueError as failure:
            raise _as_error(for_user(str(failure))) from None
        posterior = json_format.Parse(saved.read_text("utf-8"), Measure())
    response = json_format.Parse(printed.output, AnalyzeModelResponse())
    request = model_request(posterior)
    notes = [for_user(note) for note in printed.notes]
    for note in notes:
        warn(ReadWarning(note))
    context = {
        "measure": for_user(table),
        "notes": notes,
        "description": [_row(for_user(line)) for line in printed.remarks],
    }
    answer = model_analysis(request, response, posterior.variables)
    return reported(answer, request, response, context)


def _row(line: str) -> list[str]:
    heading, _, text = line.partition(": ")
    return [heading, text]


def _as_error(message: str) -> Error:
    code, _, rest = message.partition(": ")
    if code in grpc.StatusCode.__members__:
        return Error(code, rest)
    return Error("INVALID_ARGUMENT", message)


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        if isinstance(value, bool | np.bool_):
            flags += [f"--{name}"] if value else []
        elif value is not None:
            values = [value] if np.ndim(value) == 0 else list(value)
            if not values:
                raise ValueError(f"{name} is empty; give some names, or None")
            flags += [f"--{name}={each}" for each in values]
    return flags


def _prior_flags(prior: Any, folder: Path) -> list[str]:
    if prior is None:
        return []
    by_name = prior if isinstance(prior, Mapping) else {None: prior}
    flags = []
    for place, (name, law) in enumerate(by_name.items()):
        text = _prior_text(law, folder / f"prior_{place}.txtpb")
        flags.append(f"--prior={text}" if name is None else f"--prior={name}={text}")
    return flags


def _prior_text(law: Any, file: Path) -> str:
    if isinstance(law, str | os.PathLike):
        return os.fspath(law)
    measure = message_of(as_known(law))
    if not isinstance(measure, Measure):
        raise TypeError(
            f"a prior is {type(law).__name__}; give a measure, a SciPy distribution, "
            'or text such as "normal(0, 1)"'
        )
    text = short_form(measure) or text_format.MessageToString(measure, as_one_line=True)
    if isinstance(
        law, ModelAnalysis
    ):  # The report shows the file's name, not its data.
        file = file.with_stem(file.stem.replace("prior", "earlier_fit"))
    elif len(text) <= _LONGEST_ARGUMENT:
        return text
    file.write_text(text_format.MessageToString(measure), encoding="utf-8")
    return str(file)


def _table_file(table: Any, file: Path) -> str:
    if isinstance(table, str | os.PathLike):
        return as_argument(table)
    names = getattr(table, "columns", table if isinstance(table, Mapping) else None)
    if names is None:
        raise TypeError(
            f"cannot fit {type(table).__name__}; give a table's path, a data frame, a "
            "dict of columns, what localmass.posterior returns, or your own model"
        )
    columns = {name: _cells(name, table[name]) for name in names}
    lengths = {name: len(cells) for name, cells in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"the columns have lengths {lengths}; give one length")
    with file.open("w", encoding="utf-8", newline="") as output:
        # The quotes keep a name's own commas and spaces from being taken for breaks.
        writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(map(str, columns))
        writer.writerows(zip(*columns.values(), strict=True))
    return str(file)


def _cells(name: Any, column: Any) -> list[Any]:
    if np.ndim(column) != 1:
        raise ValueError(f"the column {name!r} has shape {np.shape(column)}; give 1-D")
    if hasattr(column, "isna"):  # pandas has missing values of its own.
        column = column.astype(object).where(~column.isna(), None)
    values = column.tolist() if hasattr(column, "tolist") else column
    return [
        _cell(each.item() if isinstance(each, np.generic) else each) for each in values
    ]


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return int(value)
    return "NA" if value is None or value != value else value
