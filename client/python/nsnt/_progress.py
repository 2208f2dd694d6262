"""Shows how far training has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Is told the stage, and the share of the work that is done.
Progress = Callable[[str, float], None]

_BAR_WIDTH = 20


def _draw(stage: str, fraction: float) -> None:
    bar = "#" * round(fraction * _BAR_WIDTH)
    print(f"\r[{bar:{_BAR_WIDTH}}] {fraction:4.0%} {stage:40}", end="", file=sys.stderr, flush=True)


@contextmanager
def reporter(progress: bool | Progress | None) -> Iterator[Progress]:
    """None draws a bar where someone is watching: in a terminal or a notebook."""
    if progress is None:
        progress = "ipykernel" in sys.modules or sys.stderr.isatty()
    if callable(progress):
        yield progress
    elif not progress:
        yield lambda stage, fraction: None
    else:
        try:
            yield _draw
            _draw("done", 1)
        finally:
            print(file=sys.stderr)
