"""Experiment 2: prior and Laplace masses of logistic regressions on UCI data."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

import localmass as lm
from reproduce.page import Array, Section, Table, panels

TABLES = Path(__file__).parents[1] / "uci"
SEEDS = range(5)
RADII = np.geomspace(0.03, 0.45, 24)
TICKS = (0.03, 0.06, 0.15, 0.45)
PRIOR = lm.with_dimension(lm.normal(0, 2), 5)
PUBLISHED_PRIOR_SLOPE = "5.000"
LOG_MASS_TOLERANCE = 3e-4

# For each data set, by seed, then prior or posterior, then radius.
LogMasses = dict[str, Array]


class DataSet(NamedTuple):
    name: str  # As the authors' table has it.
    stem: str
    published_slope: str


DATA_SETS = (
    DataSet("Breast Cancer", "breast_cancer", "4.969"),
    DataSet("Iris 0 vs 1", "iris", "4.999"),
    DataSet("Wine 0 vs 1", "wine", "4.993"),
)


def log_masses(client: lm.Client, table: Path) -> Array:
    """Around the MAP: a row for the prior, and one for the Laplace posterior."""
    rows = np.loadtxt(table, delimiter=",", skiprows=1)
    design = np.c_[np.ones(len(rows)), rows[:, :-1]]
    model = lm.posterior(PRIOR, [lm.regression("logistic", design, rows[:, -1])])
    fit = client.analyze_model(model, laplace_only=True)
    return np.array(
        [
            client.ball_mass(measure, RADII, center=fit.maximum_a_posteriori).log_mass
            for measure in (PRIOR, fit.laplace)
        ]
    )


def small_ball_slope(logs: Array) -> float:
    small = RADII <= 0.06
    return float(np.polyfit(np.log(RADII[small]), logs[small], 1)[0])


def read_published(table: Path) -> LogMasses:
    """The authors' table. Raises ValueError unless it has every mass."""
    logs = {
        data.name: np.full((len(SEEDS), 2, len(RADII)), np.nan) for data in DATA_SETS
    }
    with table.open(newline="") as file:
        for number, row in enumerate(csv.DictReader(file, restval=""), 1):
            try:
                [place] = np.flatnonzero(
                    np.isclose(RADII, float(row["radius"]), 1e-9, 0)
                )
                logs[row["dataset"]][int(row["seed"]), :, place] = [
                    float(row[f"{kind}_log_mass"]) for kind in ("prior", "posterior")
                ]
            except (LookupError, ValueError) as error:
                raise ValueError(f"row {number} is not from this experiment") from error
    if np.isnan(list(logs.values())).any():
        raise ValueError("it lacks a row for some data set, seed or radius")
    return logs


def add_published_masses(section: Section, ours: LogMasses, theirs: LogMasses) -> None:
    differences = {name: abs(ours[name] - theirs[name]) for name in ours}
    section.tables.append(
        Table(
            "The largest difference from the authors' log masses",
            ["Data set", "Masses", "Prior", "Posterior"],
            [
                [name, str(gaps.size), *(f"{x:.1e}" for x in gaps.max(axis=(0, 2)))]
                for name, gaps in differences.items()
            ],
        )
    )
    every = np.array(list(differences.values()))
    claim = (
        f"All {every.size} published log masses are within {LOG_MASS_TOLERANCE} of"
        f" ours; the worst is off by {every.max():.1e}."
    )
    section.checks[claim] = bool(every.max() <= LOG_MASS_TOLERANCE)


def run(client: lm.Client, published_masses: LogMasses | None) -> Section:
    figure, plots = panels(*(data.name for data in DATA_SETS))
    ours, rows, checks = {}, [], {}
    for data, axes in zip(DATA_SETS, plots, strict=True):
        ours[data.name] = np.array(
            [log_masses(client, TABLES / f"{data.stem}_{seed}.csv") for seed in SEEDS]
        )
        prior, posterior = ours[data.name].swapaxes(0, 1)
        for label, logs in (("Laplace posterior", posterior), ("Prior", prior)):
            axes.plot(RADII, np.exp(logs.mean(0)), "o-", linewidth=1, label=label)
            axes.fill_between(
                RADII, np.exp(logs.min(0)), np.exp(logs.max(0)), alpha=0.2
            )
        axes.set_xticks(TICKS, map(str, TICKS))
        axes.set_xticks([], minor=True)
        axes.sharey(plots[0])
        slopes = [
            f"{small_ball_slope(logs.mean(0)):.3f}" for logs in (posterior, prior)
        ]
        published = [data.published_slope, PUBLISHED_PRIOR_SLOPE]
        rows.append([data.name, slopes[0], published[0], slopes[1], published[1]])
        claim = (
            f"{data.name}: the posterior's and the prior's slopes,"
            f" {' and '.join(slopes)}, are the published ones."
        )
        checks[claim] = slopes == published
    plots[0].set_ylabel("mass around the MAP")
    plots[0].legend()
    section = Section(
        "Experiment 2: updating on UCI data",
        "Logistic regression with an intercept and four principal components, under the"
        " prior N(0, 4 I). The server fits each of the 15 training tables. The data"
        " multiply the mass around the MAP, but its slope stays at the dimension, 5.",
        figure,
        "Our masses: the geometric mean of five splits, and their range.",
        [
            Table(
                "Least-squares slopes over r ≤ 0.06, as the mean of five splits",
                [
                    "Data set",
                    "Posterior, ours",
                    "Published",
                    "Prior, ours",
                    "Published",
                ],
                rows,
            )
        ],
        checks,
        {
            "Method.": "The authors estimate each mass from 32,768 Sobol points, which"
            " gives about four digits. We invert a Laplace transform, which gives more"
            " than ten."
        },
    )
    if published_masses:
        add_published_masses(section, ours, published_masses)
    return section
