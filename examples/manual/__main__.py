"""Rewrites the output that pages quote, from what the programs print now."""

import argparse
from pathlib import Path

from manual.quotes import matches, refreshed
from manual.run import run_page


def refresh(page: Path, with_stan: bool) -> None:
    outputs = run_page(page, with_stan)
    lines = page.read_text(encoding="utf-8").splitlines()
    # From the end of the page, so that the other quotes stay on their lines.
    for quote, output in sorted(outputs, key=lambda pair: -pair[0].lines.start):
        if not matches(quote.text, output, tolerance=0):
            lines[quote.lines] = refreshed(quote.text, output)
            print(f"{page}:{quote.lines.start}: rewritten; check the text around it")
    page.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+")
    parser.add_argument(
        "--with-stan", action="store_true", help="also run what needs CmdStan"
    )
    arguments = parser.parse_args()
    for page in arguments.pages:
        refresh(page, arguments.with_stan)


if __name__ == "__main__":
    main()
