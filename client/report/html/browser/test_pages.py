"""Opens the command's reports in Chromium, and reads their plots back."""

import csv
import math
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chromium
import numpy as np
import pytest
from selenium.webdriver import Chrome

INSPECT = (Path(__file__).parent / "inspect.js").read_text(encoding="utf-8")
SPIKE = "spike_and_slab {spike_weight: 0.5 slab {normal {}}}"
SPIKED = "mixture {components {normal {scale: 0.001}} components {normal {}}}"
MARKUP = "<img src=x onerror=alert(1)>&amp;"
MASSES = "Mass in the ball"
LOGISTIC = ["--response=y", "--family=logistic"]

COMMANDS = {
    "mass": ["mass", "horseshoe(0, 1)"],
    "tiny": ["mass", "normal(0, 1)", "--dimension=50", "--radii=1e-300:1e-3:9"],
    "remote": ["mass", "normal(0, 1)", "--at=1e12", "--radii=1e10:9e11:5"],
    "single": ["mass", "normal(0, 1)", "--radii=0.3"],
    "dense": ["mass", "cauchy(0, 1)", "--radii=1e-3:1e3:200"],
    "hole": ["mass", "uniform(1, 2)", "--radii=1.5,0.5,inf,1.1"],
    "nothing": ["mass", "uniform(1, 2)", "--radii=0.5"],
    "draws": ["mass", "cut.csv", "--select=tau", "--radii=0.2:4:8"],
    "index": ["index", "gamma(3, 1)"],
    "curve": ["index", "--curve=curve.csv", "--dimension=1"],
    "compare": ["compare", SPIKE, "normal(0, 1)", "--radii=1e-6:1:7"],
    "infinite": ["compare", SPIKE, "normal(0, 1)", "--alpha=1", "--radii=0.1,1,inf"],
    "equal": ["compare", "normal(0, 1)", "normal(0, 1)"],
    "compare_draws": ["compare", "whole.csv", "cut.csv", "--select=tau"],
    "audit": ["audit", "whole.csv", "cut.csv", "--radius=0.5"],
    "network": ["audit", SPIKE, "normal(0, 1)", "--dimension=50", "--radius=0.01"],
    "spike": ["audit", SPIKED, "normal(0, 0.75)"],
    "heavy_tail": ["audit", "cauchy(0, 1)", "normal(0, 3)"],
    "atom": ["audit", SPIKE, "normal(0, 1)"],
    "funnel": ["audit", "funnel.csv", "apart.csv", "--joint"],
    "markup": ["audit", f"{MARKUP}.csv", f"{MARKUP}.csv"],
    "bayes": ["bayes-factor", "normal(0, 5)", "normal([0, 2, 3, 90], 1)"],
    "bayes_bound": ["bayes-factor", "normal(0, 5)", "whole.csv", "--at=0,6"],
    "fit": ["fit", "trial.csv", *LOGISTIC, "--held-out=trial.csv"],
    "separated": ["fit", "separated.csv", *LOGISTIC],
    "formula": ["fit", "whole.csv", "--formula=normal_lpdf(tau, a + b * mu, 1)"],
    "laplace": ["fit", "trial.csv", *LOGISTIC, "--laplace-only"],
    "tempered": ["fit", "separated.csv", "--formula=normal_lpdf(y, a * b * x, 1)"],
    "derived": ["audit", "whole.csv", "cut.csv", "--derive=gap = tau - mu"],
    "coefficient": ["learning-coefficient", "--loss=sin(a)^2 + b^4"],
}


class Reports:
    """Runs the commands, in a folder that holds their files."""

    def __init__(self, folder: Path, browser: Chrome) -> None:
        self.folder = folder
        self.browser = browser

    def run(self, name: str, *flags: str) -> list[str]:
        command = ["localmass", *COMMANDS[name], *flags]
        return subprocess.check_output(command, cwd=self.folder, text=True).splitlines()

    def numbers(self, name: str) -> list[dict[str, str]]:
        return list(csv.DictReader(self.run(name, "--format=csv")))

    def inspect(self, name: str, **screen: Any) -> Any:
        self.run(name, f"--report={name}.html")
        chromium.show(self.browser, self.folder / f"{name}.html", **screen)
        return self.browser.execute_script(INSPECT)


@pytest.fixture(scope="module")
def reports(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Reports]:
    folder = tmp_path_factory.mktemp("reports")
    random = np.random.default_rng(1)
    for name, header, shift in (
        ("whole", "mu,tau", 0),
        ("cut", "mu,tau", 0.6),
        (MARKUP, f"mu,{MARKUP}", 0),
    ):
        draws = random.normal(size=(2000, 2))
        draws[:, 1] = abs(draws[:, 1]) + shift
        path = folder / f"{name}.csv"
        np.savetxt(path, draws, delimiter=",", header=header, comments="")
    v, z, w, other = random.normal(size=(4, 4000))
    for name, scale in (("funnel", w), ("apart", other)):
        draws = np.c_[w, z * np.exp(scale), v < -2]
        header = "v,x,divergent__"
        np.savetxt(
            folder / f"{name}.csv", draws, "%.8g", ",", header=header, comments=""
        )
    # Even its radii are below the range of doubles.
    rows = [f"{-1000 * i},{-2000 * i}\n" for i in range(1, 13)]
    (folder / "curve.csv").write_text("log_radius,log_mass\n" + "".join(rows))
    # The shares of ones are 1/4 and 9/10.
    rows = ["0,1\n"] * 10 + ["0,0\n"] * 30 + ["1,1\n"] * 36 + ["1,0\n"] * 4
    (folder / "trial.csv").write_text(f'"{MARKUP}",y\n' + "".join(rows))
    (folder / "separated.csv").write_text("x,y\n-2,0\n-1,0\n1,1\n2,1\n")
    with chromium.start() as browser:
        yield Reports(folder, browser)


def decades(logs: list[float]) -> list[Any]:
    """What should be read off an axis, to within about a pixel."""
    finite = [log / math.log(10) for log in logs if math.isfinite(log)]
    pixel = max(max(finite, default=0) - min(finite, default=0), 2) / 200
    lanes = {-math.inf: "0", math.inf: "∞"}
    return [lanes.get(x) or pytest.approx(x / math.log(10), abs=pixel) for x in logs]


def points(rows: list[dict[str, str]], column: str) -> list[list[Any]]:
    rows = sorted(rows, key=lambda row: float(row["radius"]))
    x = decades([math.log(float(row["radius"])) for row in rows])
    y = decades([float(row[column]) for row in rows])
    return [list(point) for point in zip(x, y, strict=True)]


@pytest.mark.parametrize("name", COMMANDS)
def test_page_stands_alone_and_is_legible(reports: Reports, name: str) -> None:
    page = reports.inspect(name)
    assert page["curves"] or page["findings"] or page["intervals"]
    assert reports.run(name)[-1] in page["text"], "the terminal's conclusion"
    for fault in ("active", "loaded", "clipped", "touching", "unnamed"):
        assert page[fault] == [], fault
    assert page["contrast"] >= 4.5
    assert reports.browser.get_log("browser") == []


@pytest.mark.parametrize(
    "name", ["compare", "index", "audit", "funnel", "markup", "fit"]
)
def test_page_suits_a_dark_phone(reports: Reports, name: str) -> None:
    page = reports.inspect(name, width=360, scheme="dark")
    assert page["width"] == 360
    assert page["contrast"] >= 4.5


@pytest.mark.parametrize(
    "name", ["mass", "tiny", "remote", "single", "hole", "nothing"]
)
def test_masses_can_be_read_off_the_plot(reports: Reports, name: str) -> None:
    dots = reports.inspect(name)["curves"][MASSES]["target"]["dots"]
    assert dots == points(reports.numbers(name), "log_mass")


def test_empty_balls_are_upper_bounds(reports: Reports) -> None:
    marks = reports.inspect("draws")["curves"][MASSES]["target"]
    rows = reports.numbers("draws")
    empty = [row for row in rows if row["log_mass"] == "-inf"]
    assert 0 < len(empty) == marks["arrows"]
    assert marks["bars"][: len(empty)] == points(empty, "log_mass_upper")
    assert marks["dots"] == points(rows[len(empty) :], "log_mass")
    assert points(rows[len(empty) :], "log_mass_lower")[0] in marks["bars"]


@pytest.mark.parametrize("name", ["compare", "infinite"])
def test_comparison_shows_both_directions(reports: Reports, name: str) -> None:
    curves = reports.inspect(name)["curves"]
    rows = reports.numbers(name)
    for title, role, column in (
        (MASSES, "target", "log_p"),
        (MASSES, "approximation", "log_q"),
        ("Ratio of the masses", "ratio", "log_ratio"),
        ("Normalised RE-KL", "approximation", "log_normalized_qp"),
        ("Normalised RE-KL", "target", "log_normalized_pq"),
        ("RE-KL", "approximation", "log_divergence_qp"),
        ("RE-KL", "target", "log_divergence_pq"),
    ):
        assert curves[title][role]["dots"] == points(rows, column), column


def test_index_is_beside_its_curve(reports: Reports) -> None:
    page = reports.inspect("curve")
    x, y = zip(*page["curves"][MASSES]["target"]["dots"], strict=True)
    assert list(x) == decades([-1000.0 * i for i in range(12, 0, -1)])
    assert list(y) == decades([-2000.0 * i for i in range(12, 0, -1)])
    assert "slope 2" in page["text"]


def test_audit_shows_the_lost_parameter_first(reports: Reports) -> None:
    page = reports.inspect("audit")
    tau, mu = page["findings"]
    assert (tau["name"], mu["name"]) == ("tau", "mu")
    row = reports.numbers("audit")[0]
    assert tau["target"]["dots"] == decades([float(row["log_p"])])
    for role, bound in (
        ("approximation", "log_q_upper"),
        ("ratio", "test_log_ratio_upper"),
    ):
        bars = decades([float(row[bound])])
        assert tau[role] == {"dots": [], "bars": bars, "arrows": 1}
    assert "Summary by variable" in page["text"]


def test_a_spike_shows_at_its_height_in_the_shaded_region(reports: Reports) -> None:
    (overlay,) = reports.inspect("spike")["overlays"]
    assert "lost spike near 0" in overlay["title"]
    peak = 1 / math.sqrt(2 * math.pi)
    heights = [math.log10(peak * 500.5), math.log10(peak / 0.75)]
    assert [overlay["target"], overlay["approximation"]] == pytest.approx(
        heights, abs=0.05
    )
    assert overlay["allowed"] - overlay["target"] == pytest.approx(
        math.log10(2), abs=0.02
    )
    assert overlay["region"] == pytest.approx(0, abs=0.02)


def test_a_funnel_is_plotted_beside_the_readers_notes(reports: Reports) -> None:
    page = reports.inspect("funnel")
    assert "v, x jointly" in page["text"] and "lost funnel" in page["text"]
    assert "transitions diverged" in page["text"]
    assert page["points"] > 700


def test_a_fit_can_be_read_off_its_plots(reports: Reports) -> None:
    page = reports.inspect("fit")
    value = {
        (row["quantity"], row["parameter"]): float(row["value"])
        for row in reports.numbers("fit")
    }
    slope = page["intervals"]["The parameters"][MARKUP]
    credible = ("posterior_mean", "marginals.lower", "marginals.upper")
    assert slope["target"]["dots"] + slope["target"]["bars"] == pytest.approx(
        [value[quantity, MARKUP] for quantity in credible], abs=0.02
    )
    for role, estimate, deviation in (
        ("approximation", "maximum_a_posteriori", "laplace_standard_deviation"),
        ("asymptotic", "maximum_likelihood", "standard_error"),
    ):
        center, reach = value[estimate, MARKUP], 1.96 * value[deviation, MARKUP]
        assert slope[role]["dots"] + slope[role]["bars"] == pytest.approx(
            [center, center - reach, center + reach], abs=0.02
        )
    waic = page["intervals"]["The losses"]["WAIC"]
    assert waic["target"]["dots"] + waic["asymptotic"]["dots"] == pytest.approx(
        [value["losses.waic", ""], value["asymptotic_losses.waic", ""]], abs=3e-4
    )
    low, high = page["curves"]["The data and the fit"]["target"]["dots"]
    assert low == pytest.approx([math.log(1 / 3), 0.25], abs=0.02)
    assert high == pytest.approx([math.log(9), 0.9], abs=0.02)


def test_an_irregular_fit_draws_no_expansion(reports: Reports) -> None:
    page = reports.inspect("separated")
    assert "SEPARATION" in page["text"]
    assert set(page["intervals"]["The parameters"]["x"]) == {"target", "approximation"}


def test_names_stay_text(reports: Reports) -> None:
    page = reports.inspect("markup")
    assert MARKUP in [finding["name"] for finding in page["findings"]]
    assert f"{MARKUP}.csv" in page["text"]
    assert reports.browser.title.endswith(f"{MARKUP}.csv")
