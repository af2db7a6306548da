"""Issues warnings from the user's own line, however deep the package's calls go."""

import inspect
import warnings


def warn(warning: Warning) -> None:
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("localmass._"):
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)
