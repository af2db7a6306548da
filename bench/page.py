"""Writes rows of results into a page's tables, and prints those tables.

Each line of standard input is a table's name and a row's cells, with tabs between.
They replace the rows of the table that follows `<!-- rows: NAME -->`. In a cell,
"0.00123 s" is a time, "1.2345 MiB" a size and "4.5678 x" a ratio; each is cut to
three digits.
"""

import argparse
import datetime
import os
import re
import sys
from collections import defaultdict
from pathlib import Path

Row = list[str]

NUMBER = r"\d[\d.]*(?:e[+-]\d+)?"
UNITS = (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


def three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def duration(seconds: float) -> str:
    unit, size = next((u for u in UNITS if seconds >= 0.9995 * u[1]), UNITS[-1])
    return f"{three_digits(seconds / size)} {unit}"


def for_people(cell: str) -> str:
    cell = re.sub(rf"({NUMBER}) s\b", lambda m: duration(float(m[1])), cell)
    cell = re.sub(rf"({NUMBER})(?= MiB)", lambda m: three_digits(float(m[1])), cell)
    cell = re.sub(rf"({NUMBER}) x$", lambda m: three_digits(float(m[1])), cell)
    return re.sub(r"(\de-)0", r"\1", cell).replace("0.0e+00", "0")


def find_table(page: str, name: str) -> re.Match[str]:
    marker = re.escape(f"<!-- rows: {name} -->")
    pattern = rf"{marker}\n(?P<header>\|.*\n\|.*\n)(?P<rows>(?:\|.*\n)*)"
    return re.search(pattern, page) or sys.exit(f"The page has no table '{name}'.")


def cells_of(lines: str) -> list[Row]:
    return [
        [cell.strip() for cell in line[1:-1].split("|")] for line in lines.splitlines()
    ]


def with_rows(page: str, name: str, rows: list[Row]) -> str:
    table = find_table(page, name)
    header = cells_of(table["header"])[0]
    for row in rows:
        if len(row) != len(header):
            sys.exit(f"The row {row} does not fit the header {header}.")
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return page[: table.start("rows")] + lines + page[table.end("rows") :]


def hardware() -> str:
    facts = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", facts, re.MULTILINE)
    flags = {"avx512f": "AVX-512", "hypervisor": "virtual"}
    return ", ".join(
        [
            model[1] if model else os.uname().machine,
            f"{len(os.sched_getaffinity(0))} cores",
            *(word for flag, word in flags.items() if flag in facts.split()),
        ]
    )


def with_run(page: str, topic: str, seconds: str) -> str:
    """Notes where and when the topic ran, and leaves the other topics' rows."""
    runs = {row[0]: row for row in cells_of(find_table(page, "runs")["rows"])}
    name = f"`{topic}`"
    runs[name] = [name, hardware(), str(datetime.date.today()), f"{seconds} s"]
    return with_rows(page, "runs", list(runs.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument(
        "--run", nargs=2, metavar=("TOPIC", "SECONDS"), help="for the table 'runs'"
    )
    arguments = parser.parse_args()

    tables = defaultdict(list)
    for line in sys.stdin:
        name, *cells = line.rstrip("\n").split("\t")
        tables[name].append([for_people(cell) for cell in cells])
    if not tables:
        sys.exit("There are no rows to write.")

    page = arguments.page.read_text()
    for name, rows in tables.items():
        page = with_rows(page, name, rows)
        print(*find_table(page, name).group("header", "rows"), sep="")
    arguments.page.write_text(with_run(page, *arguments.run) if arguments.run else page)


if __name__ == "__main__":
    main()
