"""Runs the paper's experiments through a server, and writes one page of figures."""

import argparse
import sys
from pathlib import Path

import localmass as lm
from reproduce import calibration, direction, global_kl, networks, page, sine_model, uci


def main() -> None:
    parser = argparse.ArgumentParser(
        "examples/python -m reproduce", description=__doc__
    )
    parser.add_argument("page", type=Path, help="the HTML file to write")
    parser.add_argument(
        "--published-masses",
        type=Path,
        metavar="CSV",
        help="the authors' table of UCI masses, to compare row by row;"
        " see examples/uci/README.md",
    )
    parser.add_argument(
        "--skip-sine", action="store_true", help="leave out the only slow experiment"
    )
    arguments = parser.parse_args()
    if not arguments.page.parent.is_dir():
        parser.error(f"there is no folder {arguments.page.parent}")
    published = None
    if arguments.published_masses:
        try:
            published = uci.read_published(arguments.published_masses)
        except (OSError, ValueError) as error:
            parser.error(f"cannot use {arguments.published_masses}: {error}")

    with lm.LocalServer() as server, lm.Client(server.address) as client:
        sections = [
            calibration.run(client),
            uci.run(client, published),
            direction.run(client),
            networks.run(client),
            global_kl.run(client),
        ]
        if not arguments.skip_sine:
            sections.append(sine_model.run(client))
    arguments.page.write_text(page.render(sections), encoding="utf-8")

    for section in sections:
        print(section.title)
        for claim, held in section.checks.items():
            print("  Held:" if held else "  FAILED:", claim)
    print(f"Wrote {arguments.page}")
    sys.exit(not all(all(section.checks.values()) for section in sections))


if __name__ == "__main__":
    main()
