"""Holds README.md and docs/ to the product: commands, code, output, links and codes.

manual/run.py says which examples are run. Of any other command, only the program, make
target and options are looked up. C++ must be quoted from a program in examples/.
After a change to the output, `examples/python -m manual PAGE` rewrites a page's quotes.
"""

import math
import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest
from manual.pages import (
    PAGES,
    README,
    ROOT,
    anchors,
    blocks,
    commands,
    local_links,
    name_of,
)
from manual.quotes import matches, refreshed
from manual.run import is_run, run_page

import localmass as lm

EXAMPLES = Path(os.environ["EXAMPLES"])
VERDICTS_PAGE = ROOT / "docs/verdicts-and-warnings.md"


def each_page_with(*languages: str) -> pytest.MarkDecorator:
    pages = [page for page in PAGES if blocks(page, *languages)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=name_of)


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


@each_page_with("sh", "python")
def test_examples_run_and_print_what_the_page_quotes(page: Path) -> None:
    for quote, printed in run_page(page):
        assert matches(quote.text, printed), f"line {quote.lines.start}:\n{printed}"


@pytest.mark.parametrize(
    ("quote", "is_right"),
    [
        ("name verdict\ntau lost 0.160\nmu kept 0.5\nOne of 2 is lost.", True),
        ("...\ntau lost 0.161\n...\nOne of 2\nis lost.", True),
        ("...\ntau lost 0.18\n...", False),
        ("...\ntau kept 0.160\n...", False),
        ("...\nOne of 3 is lost.", False),
        ("...\nmu kept 0.5\n...\ntau lost 0.160\n...", False),
        ("name verdict\ntau lost 0.160", False),
        ("", False),
    ],
)
def test_a_stale_quote_is_caught_and_can_be_refreshed(
    quote: str, is_right: bool
) -> None:
    printed = "name  verdict\ntau   lost  0.160\nmu    kept  0.5\nOne of 2 is lost.\n"
    assert matches(quote, printed) == is_right
    assert matches("\n".join(refreshed(quote, printed)), printed, tolerance=0)


@each_page_with("sh")
def test_other_commands_name_what_exists(page: Path) -> None:
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    for _, words in (each for block in blocks(page, "sh") for each in commands(block)):
        if is_run(words):
            continue
        program = Path(words[0]).name
        if program == "make":
            target = words[1] if words[1:] and "=" not in words[1] else "programs"
            assert f"\n{target}:" in makefile
        elif program in ("localmass", "localmass-server"):
            command = words[1:2] if program == "localmass" else []
            known = re.findall(r"--[\w-]+", output(program, *command, "--help"))
            used = [word.split("=")[0] for word in words if word.startswith("--")]
            assert set(used) <= set(known)
        elif re.match(r"[\w.]+/", words[0]) and not words[0].startswith("build"):
            assert os.access(ROOT / words[0], os.X_OK), words[0]


@each_page_with("cpp")
def test_cpp_is_quoted_from_a_program(page: Path) -> None:
    sources = [path.read_text("utf-8") for path in ROOT.glob("examples/**/*.cc")]
    for block in blocks(page, "cpp"):
        forms = (block.code, textwrap.indent(block.code, "  "))
        assert any(form in source for form in forms for source in sources), block.code


def test_cpp_programs_print_what_the_pages_say() -> None:
    expected = (ROOT / "examples/consumer/expected.txt").read_text(encoding="utf-8")
    for line in expected.splitlines():
        assert f"`{line}`" in README.read_text(encoding="utf-8")
    assert output(EXAMPLES / "use_core") == expected
    assert output(EXAMPLES / "use_embedded") == expected
    with lm.LocalServer() as server:
        assert output(EXAMPLES / "use_client", server.address) == expected
        printed = output(EXAMPLES / "with_eigen", server.address)
    ratio, verdict, slope, tail, *others = printed.split()
    assert float(ratio) == pytest.approx(5 / 3, abs=1e-5)
    assert verdict == "VERDICT_LOST"
    assert float(slope) == pytest.approx(math.log(3), abs=1e-5)
    assert float(tail) == pytest.approx((math.erfc(3.5) - math.erfc(4.5)) / 2, rel=0.01)
    exact = [-math.log(2 * math.pi), 1, 1, 0.5]
    assert list(map(float, others)) == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page: Path) -> None:
    broken = []
    for link in local_links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page() -> None:
    linked = {ROOT / link.partition("#")[0] for link in local_links(README)}
    index = ROOT / "docs/methods.md"
    linked |= {index.parent / link.partition("#")[0] for link in local_links(index)}
    assert [name_of(page) for page in PAGES[1:] if page not in linked] == []


def explained(pattern: str) -> set[str]:
    """The terms in code spans that the verdicts page has in a table's first column."""
    cells = re.findall(r"^\|([^|]+)\|", VERDICTS_PAGE.read_text("utf-8"), re.MULTILINE)
    return set(re.findall(f"`({pattern})`", " ".join(cells)))


def warning_codes_in_the_source() -> set[str]:
    """Every string in capitals in the core is a code, unless it names an acronym."""
    code = r"[A-Z]{2,}(?:_[A-Z]+)+|[A-Z]{6,}"
    # Elsewhere such strings also name options, statuses and environment variables.
    in_a_warning = r"(?:[Ww]arn\w*(?:\.Add|\.push_back)?\(|set_code\(|code=)[\s{]*"
    found = set()
    for folder, before in (
        ("core", ""),
        ("server", in_a_warning),
        ("client", in_a_warning),
    ):
        for path in (ROOT / folder).rglob("*"):
            is_test = "test" in str(path.relative_to(ROOT))
            if path.suffix in (".cc", ".h", ".py") and not is_test:
                found |= set(re.findall(f'{before}"({code})"', path.read_text("utf-8")))
    return found


def test_each_warning_is_explained_and_exists() -> None:
    assert explained("[A-Z_]+") == warning_codes_in_the_source()


@pytest.mark.parametrize(
    "enum", ["VERDICT", "EVIDENCE", "SCALE_ORDER", "REGIME", "BASIS"]
)
def test_each_verdict_is_explained(enum: str) -> None:
    schema = "".join(path.read_text("utf-8") for path in ROOT.glob("proto/**/*.proto"))
    values = re.findall(rf"^ +{enum}_(\w+) = [1-9]", schema, re.MULTILINE)
    assert values
    words = {re.sub(" the |[ -]", "_", term) for term in explained("[a-z _-]+")}
    assert {value.lower() for value in values} <= words
