"""A line on the terminal that counts what a long call has done."""

import sys
import time

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 0.2


class Progress:
    """Writes nothing unless standard error is a terminal, and erases its line."""

    def __init__(self, unit: str) -> None:
        self._terminal = sys.stderr if sys.stderr and sys.stderr.isatty() else None
        self._started = time.monotonic()
        self._next_line = self._started + _QUIET_SECONDS
        self._unit = unit
        self._done = 0
        self._width = 0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=self._terminal, flush=True)

    def add(self, count: int) -> None:
        self._done += count
        now = time.monotonic()
        if self._terminal is None or now < self._next_line:
            return
        self._next_line = now + _SECONDS_BETWEEN_LINES
        line = f"localmass: {self._done:,} {self._unit} in {now - self._started:.0f} s"
        self._width = len(line)
        print(f"\r{line}", end="", file=self._terminal, flush=True)
