"""The command line on Stan programs, against laws that are known exactly."""

import json
import math
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import localmass as lm
from bench.stan import exact
from bench.stan.models import SCHOOLS

MODEL = f"{SCHOOLS / 'schools.stan'}#{SCHOOLS / 'data.json'}"
HEADER = "mu,tau," + ",".join(f"theta.{j}" for j in range(1, 9))
WITHIN_ONE_DEVIATION = math.erf(math.sqrt(0.5))


@pytest.fixture(autouse=True)
def runs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Exact draws, and such as miss the funnel's neck."""
    monkeypatch.chdir(tmp_path)
    rows = exact.sample(np.random.default_rng(1), 4000)
    for name, kept in (("good", rows), ("stuck", rows[rows[:, 1] > 0.5][:2000])):
        np.savetxt(f"{name}.csv", kept, "%.6g", ",", header=HEADER, comments="")


def run(*arguments: str, **settings: str) -> "subprocess.CompletedProcess[str]":
    command = ["localmass", *arguments]
    environment = os.environ | settings
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def answer(*arguments: str, **settings: str) -> Any:
    done = run(*arguments, "--format=json", **settings)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def log_masses(*arguments: str) -> list[float]:
    masses = answer("mass", *arguments)["masses"]
    assert not any(mass.get("undetermined") for mass in masses)
    return [mass["logMass"] for mass in masses]


def constraints(**changes: object) -> str:
    data = {"top": 2, "fault": 0, "spare": 0} | changes
    Path("data.json").write_text(json.dumps(data))
    return f"{Path(__file__).parent / 'constraints.stan'}#data.json"


@pytest.mark.parametrize("start", [(), ("--start", "stuck.csv")])
def test_masses_beyond_the_draws(start: tuple[str, ...]) -> None:
    found = log_masses(MODEL, "--select=tau", "--radii=1e-4,0.5,3", *start)
    assert found == pytest.approx(np.log(exact.tau_below([1e-4, 0.5, 3])), abs=0.06)


def test_the_index_and_the_density_ratio_at_the_boundary() -> None:
    index = answer("index", MODEL, "--select=tau", "--report=index.html")
    assert index["exponent"]["value"] == pytest.approx(1, abs=0.02)
    assert "<svg" in Path("index.html").read_text()
    found = answer("compare", "uniform(0, 1)", MODEL, "--select=tau", "--radii=0.1")
    expected = math.log(exact.tau_below(1e-6) / 1e-6)
    assert found["logDensityRatio"]["value"] == pytest.approx(expected, abs=0.06)


def test_the_bayes_factor_at_the_boundary() -> None:
    found = answer("bayes-factor", "half_cauchy(5)", MODEL, "--select=tau")
    (row,) = found["factors"]
    # The prior's density at 0 over the posterior's, which quadrature gives.
    expected = 2 / (5 * math.pi) / (exact.tau_below(1e-6) / 1e-6)
    assert expected == pytest.approx(0.627, abs=5e-4)
    assert row["logBayesFactor"] == pytest.approx(math.log(expected), abs=0.06)
    assert (row["name"], row["evidence"]) == ("tau", "EVIDENCE_WEAK")
    assert "PRIOR_DIFFERS" not in str(found)


@pytest.mark.parametrize("selection", [(), ("--select", "tau")])
def test_a_run_that_misses_the_neck_has_lost_tau(selection: tuple[str, ...]) -> None:
    done = run("audit", MODEL, "stuck.csv", "--gate", "--report=a.html", *selection)
    assert done.returncode == 3, done.stderr
    line = re.search(
        r"tau: lost\. The model puts (\S+) ± \S+ between 0 and (\S+), and the run "
        r"has none of its 2,000 draws there\.",
        done.stdout,
    )
    assert line, done.stdout
    assert float(line[1]) == pytest.approx(exact.tau_below(float(line[2])), rel=0.06)
    assert line[0] in Path("a.html").read_text()
    assert re.search(r"Method: .*gradients.*mode", done.stdout)


def test_a_good_run_is_kept_whatever_the_threads_or_the_server() -> None:
    alone = answer("audit", MODEL, "good.csv", STAN_NUM_THREADS="1")
    assert alone["verdict"] == "VERDICT_KEPT"
    with lm.LocalServer() as server:
        remote = f"--server={server.address}"
        assert answer("audit", MODEL, "good.csv", remote, STAN_NUM_THREADS="5") == alone


def test_saved_draws_reach_the_neck() -> None:
    assert "correctedDraws" not in answer(
        "audit", MODEL, "stuck.csv", "--save-draws=saved.csv"
    )
    assert Path("saved.csv").read_text().startswith(HEADER)
    saved = answer("read", "saved.csv")["draws"]
    weights = np.exp(np.array(saved["logWeights"], float))
    tau = np.reshape(saved["values"]["values"], (len(weights), -1))[:, 1]
    for limit in (0.5, 3):
        share = np.average(tau < limit, weights=weights)
        assert share == pytest.approx(exact.tau_below(limit), rel=0.1)


def test_renames_reach_the_start() -> None:
    Path("other.csv").write_text(Path("stuck.csv").read_text().replace("tau", "sd"))
    for rename, name in (("tau=sd", "sd"), ("sd=tau", "tau")):
        options = f"--rename={rename}", f"--select={name}"
        found = answer("audit", MODEL, "other.csv", *options)
        assert (found["findings"][0]["name"], found["verdict"]) == (
            name,
            "VERDICT_LOST",
        )


@pytest.mark.parametrize(
    ("name", "center", "radius", "mass"),
    [
        ("grid.1.3", 13, 1, WITHIN_ONE_DEVIATION),
        ("scale", 0, 1e-6, 1e-6 * math.sqrt(2 / math.pi)),
        ("share", 2, 0.01, 0.005),
        ("variance", 0, 1, WITHIN_ONE_DEVIATION),
        # Beta(2, 7) is the second least of eight uniforms.
        ("weights.1", 0, 0.25, 1 - 0.75**8 - 8 * 0.25 * 0.75**7),
    ],
)
def test_each_kind_of_parameter(
    name: str, center: float, radius: float, mass: float
) -> None:
    ball = f"--select={name}", f"--at={center}", f"--radii={radius}"
    assert log_masses(constraints(), *ball) == pytest.approx([math.log(mass)], abs=0.1)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"top": -1}, "data.json: top is -1, but must be greater than or equal to 0"),
        ({"top": [1]}, "data.json: mismatch in number dimensions"),
        ({"top": None}, "null values not allowed"),
        ({"spare": 476}, "it has 501 free parameters, and at most 500 are supported"),
        ({"fault": 1}, "Stan says: nothing will do"),
        ({"fault": 2}, "index 3 out of range"),
    ],
)
def test_faults_get_one_plain_line(changes: dict[str, object], words: str) -> None:
    done = run("mass", constraints(**changes), "--select=scale")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert words in done.stderr


def test_a_derived_quantity_of_a_program() -> None:
    found = log_masses(MODEL, "--derive=variance = tau^2", "--radii=0.25,9")
    assert found == pytest.approx(np.log(exact.tau_below([0.5, 3])), abs=0.06)
    audit = answer("audit", MODEL, "stuck.csv", "--derive=log_tau = log(tau)")
    assert audit["findings"][0]["name"] == "log_tau"
    assert audit["verdict"] == "VERDICT_LOST"


@pytest.mark.parametrize("use_tilde", [0, 1])
def test_the_free_energy_keeps_every_constant(use_tilde: int) -> None:
    counts = [4, 0, 7, 3, 5]
    data = {"N": len(counts), "y": counts, "use_tilde": use_tilde}
    Path("counts.json").write_text(json.dumps(data))
    program = str(Path(__file__).parent / "counts.stan")
    fit = answer("fit", program, "--data=counts.json", "--save-laplace=laplace.json")

    shape, rate = 3 + sum(counts), 2 + len(counts)
    log_evidence = (
        math.lgamma(shape)
        - shape * math.log(rate)
        - (math.lgamma(3) - 3 * math.log(2))
        - sum(math.lgamma(count + 1) for count in counts)
    )
    energy = fit["freeEnergy"]
    assert energy["value"] == pytest.approx(-log_evidence, abs=0.01)
    assert energy["upper"] - energy["lower"] < 0.05
    # With the Jacobian, the log rate's mode is that of rate^shape exp(-rate x).
    assert fit["maximumAPosteriori"] == pytest.approx([shape / rate], rel=1e-5)
    laplace = json.loads(Path("laplace.json").read_text())
    assert [each["name"] for each in laplace["variables"]] == ["unconstrained"]
    assert laplace["gaussian"]["mean"] == pytest.approx([math.log(shape / rate)], 1e-5)


def test_the_manuals_commands_succeed() -> None:
    root = SCHOOLS.parents[1]
    Path("examples").symlink_to(root / "examples")
    Path("centered_1.csv").symlink_to("stuck.csv")
    (script,) = re.findall(
        r"```sh\n(.*?)```", (root / "docs/stan.md").read_text(), re.S
    )
    subprocess.run(["bash", "-eu", "-c", script], check=True)


def test_missing_data_is_named() -> None:
    program = str(SCHOOLS / "schools.stan")
    assert "it needs data, such as J" in run("mass", program).stderr
    Path("part.json").write_text('{"J": 1, "y": [0]}')
    assert "part.json: it lacks sigma" in run("mass", f"{program}#part.json").stderr
