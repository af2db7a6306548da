"""What an experiment hands back, and the page that shows it."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "lines.markersize": 4,
        "svg.hashsalt": "localmass",  # Otherwise the bytes differ from run to run.
    }
)


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass
class Section:
    """One experiment. `checks` maps each claim to whether it held."""

    title: str
    introduction: str
    figure: Figure
    caption: str
    tables: list[Table]
    checks: dict[str, bool]
    notes: dict[str, str] = field(default_factory=dict)


def panels(*titles: str, x: str = "radius r") -> tuple[Figure, list[Any]]:
    """A row of plots on logarithmic axes."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    row = list(figure.subplots(1, len(titles), squeeze=False)[0])
    for axes, title in zip(row, titles, strict=True):
        axes.set(title=title, xlabel=x, xscale="log", yscale="log")
    return figure, row


def plot_against(axes: Any, x: Array, ours: Array, expected: Array, label: str) -> None:
    """Our values as dots, on the line of those expected."""
    [line] = axes.plot(x, expected, linewidth=1)
    axes.plot(x, ours, "o", color=line.get_color(), label=label)


def worst_ratio_error(ours: ArrayLike, expected: ArrayLike) -> float:
    return float(np.abs(np.divide(ours, expected) - 1).max())


def number(value: float | None, digits: int = 4) -> str:
    return "none" if value is None else f"{value:.{digits}g}".replace("inf", "∞")


def data_address(figure: Figure) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()


def render(sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["data_address"] = data_address
    return str(environment.get_template("page.html.in").render(sections=sections))
