"""Compares quoted output with real output, and rewrites the one from the other.

Words must be equal, and spacing is free. A line of `...` stands for any lines.
"""

import difflib
import re
import textwrap
from decimal import Decimal
from itertools import groupby

_GAP = "..."
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_WIDTH = 100
# Processors round differently, which moves what is sampled.
TOLERANCE = 0.02


def _words(text: str) -> list[str]:
    return re.findall(rf"{_NUMBER}|\w+|\S", text)


def _agree(quoted: str, printed: str, tolerance: float) -> bool:
    if quoted == printed:
        return True
    if not (re.fullmatch(_NUMBER, quoted) and re.fullmatch(_NUMBER, printed)):
        return False
    a, b = Decimal(quoted), Decimal(printed)
    # A value can also round the other way in its last decimal place.
    is_whole = quoted.lstrip("-").isdigit()
    last_place = 0 if is_whole else Decimal(1).scaleb(int(a.as_tuple().exponent))
    return abs(a - b) <= max(Decimal(tolerance) * abs(b), last_place)


def _runs(quote: str) -> list[list[str]]:
    """The quote's lines, in runs that are either a gap or text."""
    return [list(run) for _, run in groupby(quote.splitlines(), _GAP.__eq__)]


def matches(quote: str, output: str, tolerance: float = TOLERANCE) -> bool:
    printed = _words(output)
    # Each is a count of the printed words that the quote so far can account for.
    places = [0]
    for run in _runs(quote):
        if run[0] == _GAP:
            places = list(range(places[0], len(printed) + 1))
            continue
        quoted = _words("\n".join(run))
        places = [
            start + len(quoted)
            for start in places
            if start + len(quoted) <= len(printed)
            and all(
                _agree(word, printed[i], tolerance)
                for i, word in enumerate(quoted, start)
            )
        ]
        if not places:
            return False
    return len(printed) in places


def _fold(line: str) -> list[str]:
    """Wraps a long sentence. A table's row, which has runs of spaces, stays whole."""
    if len(line) <= _WIDTH or "  " in line.strip():
        return [line.rstrip()]
    return textwrap.wrap(line, _WIDTH, break_on_hyphens=False, break_long_words=False)


def refreshed(quote: str, output: str) -> list[str]:
    """The whole output, or for an excerpt the lines that are most like it."""
    lines = [part for line in output.strip("\n").splitlines() for part in _fold(line)]
    if _GAP not in quote.splitlines():
        return lines
    result: list[str] = []
    end = 0
    for run in (run for run in _runs(quote) if run[0] != _GAP):
        likeness = [
            difflib.SequenceMatcher(
                None, _words(" ".join(run)), _words(" ".join(lines[i : i + len(run)]))
            ).ratio()
            for i in range(end, len(lines))
        ]
        if not likeness:
            break
        start = end + likeness.index(max(likeness))
        result += [_GAP] * (start > end) + lines[start : start + len(run)]
        end = start + len(run)
    return result + [_GAP] * (end < len(lines))
