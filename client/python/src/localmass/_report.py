"""Shows results as the command does, through the program localmass-render."""

import contextlib
import html
import importlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from google.protobuf.struct_pb2 import Struct

from localmass._programs import find_program
from localmass._wire import as_varint

_PROGRAM = "localmass-render"
# The empty sandbox forbids scripts, and the frame keeps the page's styles to itself.
_FRAME = (
    '<iframe sandbox="" title="localmass report" srcdoc="{}" style="width: 100%; '
    'height: 720px; border: 0; resize: vertical; overflow: auto"></iframe>'
)


@dataclass(frozen=True)
class Report:
    """The input of localmass-render, which client/render/render.h describes."""

    context: Mapping[str, Any]
    call: bytes
    result: bytes = b""
    # Gives a Result with the masses that the page of an index plots.
    plotted: Callable[[], bytes] | None = None
    rendered: dict[str, str] = field(default_factory=dict, init=False)


class Reported:
    """What every result can do: print itself, and give a page and a data frame."""

    # It is no field, so that it takes no part in equality, `asdict` or `replace`.
    _report: Report | None = None

    def to_dataframe(self) -> Any:
        """The result's table as a pandas data frame, with unrounded numbers."""
        try:
            pandas = importlib.import_module("pandas")
        except ImportError as error:
            raise ImportError("to_dataframe needs pandas; install it") from error
        return pandas.DataFrame(self._columns())

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Writes the page that the command's --report writes, as one HTML file."""
        Path(path).write_text(self._rendered("page"), encoding="utf-8")

    def __repr__(self) -> str:
        try:
            return self._rendered("table").rstrip("\n")
        except (OSError, RuntimeError):
            codes = [warning.code for warning in getattr(self, "warnings", ())]
            return f"{type(self).__name__}({', '.join(self._facts() + codes)})"

    def _repr_html_(self) -> str | None:
        """None makes a notebook show the text instead."""
        try:
            return _FRAME.format(html.escape(self._rendered("page")))
        except (OSError, RuntimeError):
            return None

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError

    def _facts(self) -> list[str]:
        """A short summary, for where the table cannot be had."""
        raise NotImplementedError

    def _results(self, report: Report, medium: str) -> Iterator[bytes]:
        yield report.result
        if report.plotted and medium == "page":
            yield report.plotted()

    def _rendered(self, medium: Literal["table", "page"]) -> str:
        report = self._report
        if report is None:
            raise RuntimeError(
                "this result has no report, since it was changed after the call or "
                "saved by an older version; make the call again"
            )
        if medium not in report.rendered:
            report.rendered[medium] = _render(
                medium, report, self._results(report, medium)
            )
        return report.rendered[medium]


def _render(medium: str, report: Report, results: Iterable[bytes]) -> str:
    program = find_program(_PROGRAM)
    if program is None:
        raise FileNotFoundError(
            f"cannot find {_PROGRAM}, which writes the reports; install the localmass "
            "wheel, or put the programs on PATH"
        )
    context = Struct()
    context.update(dict(report.context))
    # With its output in files, the program never waits for this process to read.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        command = [program, medium]
        with (
            contextlib.suppress(BrokenPipeError),
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=errors
            ) as process,
        ):
            assert process.stdin is not None
            for messages in ([context.SerializeToString(), report.call], results):
                for message in messages:
                    process.stdin.write(as_varint(len(message)) + message)
        answer = errors if process.wait() else output
        answer.seek(0)
        text = answer.read().decode(errors="replace")
    if process.returncode:
        cause = text.strip() or f"it ended with code {process.returncode}"
        raise RuntimeError(f"{_PROGRAM} failed: {cause}")
    return text
