"""The package's functions, whose results must read as the command's output does."""

import copy
import dataclasses
import html.parser
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import localmass as lm
from localmass import _coordinate_masses, _report
from localmass._programs import find_program

pytestmark = pytest.mark.filterwarnings("ignore::localmass.ServiceWarning")

HOSTILE = "<script>alert(1)</script>\"'&amp;"
CASES = {
    "mass p.csv --select tau --radii 0.1,1": lambda: lm.mass(
        Path("p.csv"), [0.1, 1], select="tau"
    ),
    "mass p.csv --each --radii 0.1,1": lambda: lm.mass_each("p.csv", [0.1, 1]),
    "mass normal(0,2) --each --radii 1": lambda: lm.mass_each("normal(0,2)", 1),
    "index horseshoe(0,1)": lambda: lm.index("horseshoe(0,1)"),
    "compare normal(0,1) laplace(0,1)": lambda: lm.compare(
        "normal(0,1)", "laplace(0,1)"
    ),
    "audit p.csv q.csv": lambda: lm.audit("p.csv", "q.csv"),
    "bayes-factor normal(0,2) p.csv --select mu": lambda: lm.bayes_factor(
        "normal(0,2)", "p.csv", select="mu"
    ),
    "fit rows.csv --response y --family poisson": lambda: lm.fit(
        "rows.csv", response="y", family="poisson"
    ),
    "learning-coefficient --loss (a*b)^2": lambda: lm.learning_coefficient("(a*b)^2"),
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(1)
    for name, least in (("p.csv", 0), ("q.csv", 0.3)):
        draws = {"mu": random.normal(size=1000), "tau": random.exponential(size=1000)}
        pd.DataFrame(draws).add([0, least]).to_csv(name, index=False)
    x = np.linspace(-1, 1, 30)
    rows = {"x": x, "y": random.poisson(np.exp(1 + x))}
    pd.DataFrame(rows).to_csv("rows.csv", index=False)


def printed_by(*arguments):
    return subprocess.check_output([find_program("localmass"), *arguments], text=True)


def after_the_header(path):
    return Path(path).read_text("utf-8").partition("</header>")[2]


@pytest.mark.parametrize("command", CASES)
def test_text_and_page_are_the_commands(command):
    # Pickled first, so that nothing has been rendered yet.
    result = pickle.loads(pickle.dumps(CASES[command]()))
    # For a page, the command also samples a loss whose answer it can derive.
    has_page = "--each" not in command and "--loss" not in command
    table = printed_by(*command.split(), *["--report=command.html"] * has_page)
    assert str(result) == repr(result) == table.rstrip("\n")
    if has_page:
        result.save_report("python.html")
        assert after_the_header("python.html") == after_the_header("command.html") != ""
    elif "--loss" in command:
        assert "(a*b)^2" in result._repr_html_()
    else:
        assert result._repr_html_() is None
        with pytest.raises(TypeError, match="no page"):
            result.save_report("python.html")


@pytest.mark.parametrize("command", CASES)
def test_without_the_renderer_a_result_prints_a_summary(command, monkeypatch):
    result = CASES[command]()
    for program in (None, find_program("false")):
        monkeypatch.setattr(_report, "find_program", lambda _, found=program: found)
        assert repr(result).startswith(f"{type(result).__name__}(")
        assert len(str(result)) < 250
        assert result._repr_html_() is None
    frame = result.to_dataframe()
    assert len(frame) > 0
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        assert all(isinstance(cell, str) for cell in frame[name]), name


def test_data_frames_hold_the_unrounded_numbers():
    masses = lm.mass(stats.norm(), [0.5, 1]).to_dataframe()
    assert_allclose(masses.mass, 2 * stats.norm.cdf(masses.radius) - 1, rtol=1e-12)

    scales = np.array([[1, 2], [3, 4]])
    network = lm.normal(0, {"w": scales, "b": 5})
    each = lm.mass_each(network, [1, 2]).to_dataframe().set_index(["name", "radius"])
    assert_allclose(each.mass["w[1,0]", 2], 2 * stats.norm.cdf(2 / 3) - 1)
    assert each.variable["b", 1] == "b"
    columns = lm.mass_each(network, 1, groups=1, norm="max").to_dataframe()
    assert list(columns["name"]) == ["w[:,0]", "w[:,1]", "b"]
    assert_allclose(columns.mass[:2], (2 * stats.norm.cdf(1 / scales) - 1).prod(0))

    audit = lm.audit("p.csv", "q.csv")
    worst = audit.to_dataframe().iloc[0]
    assert (worst["name"], worst.verdict) == ("tau", "lost")
    assert worst.target_mass == audit.findings.target.mass[0]


def test_many_masses_are_rendered_in_blocks(monkeypatch):
    network = lm.normal({"w": np.linspace(0, 1, 600).reshape(30, 20), "b": 0}, 0.1)
    whole = str(lm.mass_each(network, [0.1, 0.2, 0.3]))
    monkeypatch.setattr(_coordinate_masses, "_VALUES_IN_A_BLOCK", 100)
    assert str(lm.mass_each(network, [0.1, 0.2, 0.3])) == whole
    assert "600" in whole


class Tags(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_a_notebook_gets_the_page_in_a_sandbox_and_names_stay_text():
    result = lm.audit(lm.normal({HOSTILE: 0}), lm.normal({HOSTILE: 3}))
    [(tag, attributes)] = Tags(result._repr_html_()).tags
    assert (tag, attributes["sandbox"]) == ("iframe", "")
    result.save_report("page.html")
    assert attributes["srcdoc"] == Path("page.html").read_text("utf-8")
    page = Tags(attributes["srcdoc"])
    assert HOSTILE in page.text
    assert "script" not in dict(page.tags)


def test_the_report_takes_no_part_in_fields_or_equality(client):
    index = lm.index(lm.normal())
    assert index == client.mass_index("normal(0, 1)") == copy.deepcopy(index)
    assert "_report" not in dataclasses.asdict(index)
    # The old table would no longer be true of it.
    changed = dataclasses.replace(index, regime="other")
    assert repr(changed).startswith("MassIndex(regime='other'")
    with pytest.raises(RuntimeError, match="has no report"):
        changed.save_report("page.html")


def test_a_result_holds_neither_draws_nor_functions():
    draws = np.random.default_rng(1).normal(size=50_000)
    assert len(pickle.dumps(lm.audit(draws, lm.normal()))) < draws.nbytes / 10
    model = lm.log_density(lambda x: (-(x[:, 0] ** 2) / 2, -x), None, ["slope"])
    assert "slope" in str(pickle.loads(pickle.dumps(lm.fit(model))))


def test_a_data_frame_is_fitted_as_its_file_is():
    frame = pd.read_csv("rows.csv")
    frame["dose, mg"] = pd.Categorical(["low", 'very "high"', None] * 10)
    frame["treated"] = frame.x > 0
    frame.to_csv("more.csv", index=False)
    options = {"response": "y", "family": "poisson", "laplace_only": True}
    with pytest.warns(lm.ReadWarning, match="10 of"):
        fits = [
            lm.fit(data, prior={"x": prior}, drop_missing=True, **options)
            for data, prior in [
                (frame, stats.norm(2, 0.01)),
                ("more.csv", "normal(2, .01)"),
            ]
        ]
    estimates = [fit.maximum_a_posteriori for fit in fits]
    assert_allclose(*estimates, rtol=1e-9)
    assert estimates[0][fits[0].parameters.index("x")] == pytest.approx(2, abs=0.01)
    with pytest.raises(lm.Error, match=r"^INVALID_ARGUMENT: [^/]*absent"):
        lm.fit(frame, response="absent", family="poisson")
    with pytest.raises(TypeError, match="family is for a table"):
        lm.fit(fits[0].posterior, family="poisson")


def test_warnings_point_at_the_callers_line():
    Path("gaps.csv").write_text("a,weight\n1,1\n2,3\n3,1\n")
    with pytest.warns(Warning) as caught:
        lm.mass("gaps.csv", 0.1)
    assert {each.filename for each in caught} == {__file__}


def test_an_audit_of_files_imports_nothing_optional():
    script = """
import sys
import localmass as lm
print(lm.audit("p.csv", "q.csv"))
assert not {"scipy", "pandas", "xarray", "arviz"} & set(sys.modules)
"""
    assert "tau" in subprocess.check_output([sys.executable, "-c", script], text=True)
