"""How the elements of an array are spelt. docs/names.md has the rules."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

# The second is R's: it turns "B[1, 2]" into "B.1..2.".
_DOTTED = re.compile(r"(.*?)((?:\.\d+)+|\.\d+(?:\.\.?\d+)*\.)", re.DOTALL)
_QUOTED_KEY = re.compile(r"""\s*(['"])((?:(?!\1).|\1\1)*)\1\s*(?=[,\]])""", re.DOTALL)
_PART = re.compile(
    r"\[.*\]|[.:][.:\d]*\d\.?|(?:[.:][.:\d]*)?\.(?:real|imag)", re.DOTALL
)


class Element(NamedTuple):
    array: str
    keys: tuple[str, ...]
    dotted: bool = False
    quoted: bool = False

    def numbers(self) -> tuple[int, ...] | None:
        if self.quoted or not all(is_number(key) for key in self.keys):
            return None
        return tuple(map(int, self.keys))


def is_number(key: str) -> bool:
    return key.isascii() and key.isdigit()


def parse_element(text: str) -> Element | None:
    """Takes "w[0,3]", "w.1.4" or "theta[Choate]" apart."""
    if not text.endswith("]"):
        match = _DOTTED.fullmatch(text)
        if match is None:
            return None
        return Element(match[1], tuple(re.findall(r"\d+", match[2])), dotted=True)
    for opening in re.finditer(r"\[", text):
        element = _parse_keys(text[: opening.start()], text[opening.end() :])
        if element is not None:
            return element
    return None


def _parse_keys(array: str, rest: str) -> Element | None:
    keys = []
    quoted = False
    while True:
        if match := _QUOTED_KEY.match(rest):
            keys.append(match[2].replace(2 * match[1], match[1]))
            quoted = True
            end = match.end()
        else:
            end = _end_of_plain_key(rest)
            keys.append(rest[:end].strip())
            if not keys[-1] or keys[-1][0] in "'\"":
                return None
        if not rest.startswith(",", end):
            is_closed = rest[end:] == "]"
            return Element(array, tuple(keys), quoted=quoted) if is_closed else None
        rest = rest[end + 1 :]


def _end_of_plain_key(text: str) -> int:
    depth = 0
    for end, letter in enumerate(text):
        if depth == 0 and letter in ",]":
            return end
        depth += (letter == "[") - (letter == "]")
    return len(text)


def format_element(array: str, keys: Iterable[str], quote_numbers: bool = False) -> str:
    def spell(key: str) -> str:
        is_plain = parse_element(f"[{key}]") == Element("", (key,))
        if is_plain and not (quote_numbers and is_number(key)):
            return key
        return "'" + key.replace("'", "''") + "'"

    return f"{array}[{','.join(map(spell, keys))}]"


def is_part_of(name: str, whole: str) -> bool:
    """As "r[308,Intercept]" is of "r", and "z.real" of "z"."""
    return name.startswith(whole) and bool(_PART.fullmatch(name[len(whole) :]))


def key_text(value: Any) -> str:
    """A coordinate's label, as the command reads it from a file."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, np.datetime64):
        text = np.datetime_as_string(value.astype("datetime64[us]"))
        time = str(text).replace("T", " ").rstrip("0").removesuffix(".")
        return time.removesuffix(" 00:00:00")
    if isinstance(value, np.timedelta64):
        return key_text(float(value / np.timedelta64(1, "s"))) + "s"
    if isinstance(value, float | np.floating):
        # NumPy finds a float32's shortest digits, but has its own notation.
        return str(float(str(value))).removesuffix(".0")
    return str(value)
