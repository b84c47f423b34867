"""What commands print: results on standard output; notes and progress on standard error."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

_QUIET_SECONDS = 0.3

# Takes the fraction done, or None throughout a job whose length can't be known.
Show = Callable[[float | None], None]
# What a bar says, or a function that gives what it says now.
Label = str | Callable[[], str]

# Control characters, and the marks that reorder text, but not the line feed.
_UNSAFE = "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def safe_text(text: str) -> str:
    """`text` with nothing in it that a terminal would obey, or that its encoding can't show."""
    text = re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    with suppress(OSError):
        print("lifeplane:", safe_text(message), file=sys.stderr, flush=True)


def print_json(record: Mapping[str, object]) -> None:
    """Print one JSON object on one line. Integers are exact, whatever their size."""
    import json

    print(json.dumps(record))


@contextmanager
def progress_bar(label: Label, wanted: bool = True) -> Iterator[Show]:
    """Give a `progress(fraction)` callback. A bar shows if the job is long and someone watches."""
    watched = wanted and sys.stderr.isatty()
    show_at = time.monotonic() + _QUIET_SECONDS
    draw: Show | None = None

    def progress(fraction: float | None) -> None:
        nonlocal draw
        if watched and time.monotonic() >= show_at:
            draw = draw or stack.enter_context(_drawn_bar(label, None if fraction is None else 1))
            draw(fraction)

    with ExitStack() as stack:
        yield progress


@contextmanager
def _drawn_bar(label: Label, total: int | None) -> Iterator[Show]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        text = label if callable(label) else lambda: label
        task = bar.add_task(safe_text(text()), total=total)
        yield lambda fraction: bar.update(task, completed=fraction, description=safe_text(text()))
