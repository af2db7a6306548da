"""A benchmark's results, in the form that bench/page.py reads."""


def print_row(table: str, *cells: object) -> None:
    print(table, *cells, sep="\t", flush=True)


def seconds(value: float) -> str:
    return f"{value:g} s"


def ratio(value: float) -> str:
    return f"{value:g} x"


def error(value: float) -> str:
    return f"{value:.1e}"
