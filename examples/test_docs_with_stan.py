"""Runs the manual's first pages whole, with the examples that need CmdStan.

client/stan/tests runs those of docs/stan.md.
"""

import pytest
from manual.pages import ROOT
from manual.quotes import matches
from manual.run import run_page

# A model's answers come from Hamiltonian chains, which rounding can send apart.
CHAINS_TOLERANCE = 0.1


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md", "docs/recipes.md"])
def test_examples_print_what_the_page_quotes(name: str) -> None:
    outputs = run_page(ROOT / name, with_stan=True)
    assert outputs
    for quote, output in outputs:
        assert matches(quote.text, output, CHAINS_TOLERANCE), output
