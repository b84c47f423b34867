"""Choose a command, and turn the way that it ends into a message and an exit status.

Start-up time matters, so only the chosen command's module is imported, and nothing heavy is
imported before Ctrl-C can be caught.
"""

from __future__ import annotations

import atexit
import errno
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module

from lifeplane import __version__
from lifeplane.cli.output import note, safe_text
from lifeplane.errors import InputError, LifeError
from lifeplane.runtime.interrupts import endings_as_ctrl_c, no_lost_interrupts

COMMANDS = ("run", "identify", "census", "search", "ring", "soup", "render", "view", "play", "list")

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
_BY_SIGNAL = 128  # Shells add the signal's number to this.


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `lifeplane ARGUMENTS...` and return its exit status."""
    # NumPy's linear algebra is never used, and starting its threads takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Python's garbage collection at exit frees nothing that matters, and is slow after compiling.
    atexit.register(gc.freeze)
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # It was closed before Python started.
            setattr(sys, stream, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))
    with endings_as_ctrl_c() as received:
        status = _status_of(list(sys.argv[1:] if arguments is None else arguments))
        return _BY_SIGNAL + received[0] if received and status != DONE else status


def _status_of(arguments: list[str]) -> int:
    try:
        with warnings.catch_warnings(), no_lost_interrupts():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            status = _dispatch(arguments)
        sys.stdout.flush()
    except LifeError as error:
        note(str(error))
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError:
        note("there is not enough memory for this job")
        return FAILED
    except OSError as error:
        if not _is_closed_pipe(error):  # As with `| head`, that needs no message.
            note(_describe(error))
        _abandon_output()
        return FAILED
    return status


def _dispatch(arguments: list[str]) -> int:
    import click

    @click.group(
        context_settings={
            "help_option_names": ["-h", "--help"],
            "max_content_width": 100,
            "show_default": True,
        },
        epilog="Try: lifeplane run r-pentomino -g 1103",
    )
    @click.version_option(__version__, message="lifeplane %(version)s")
    def lifeplane() -> None:
        """Conway's Game of Life and its relatives: fast, exact, and all Python."""
        _announce_compiling()

    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        lifeplane.add_command(import_module(f"lifeplane.cli.{name}").command, name)
    try:
        status = lifeplane.main(arguments or ["--help"], "lifeplane", standalone_mode=False)
    except click.ClickException as error:
        usage = io.StringIO()
        error.show(usage)
        print(safe_text(usage.getvalue()), end="", file=sys.stderr)
        return error.exit_code
    except click.Abort:  # Click's name for Ctrl-C.
        return INTERRUPTED
    except SystemExit as ending:
        return int(ending.code or DONE)
    return int(status or DONE)


@cache
def _announce_compiling() -> None:
    from lifeplane import jit
    from lifeplane.jit.cache import private_folder

    def announce() -> None:
        later = "later runs start at once"
        if not private_folder():
            later = "to keep the code, set LIFEPLANE_CACHE to a folder that only you can write"
        note(f"compiling for this processor; {later}")

    jit.on_compile(announce)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows may call a write to one an invalid argument."""
    invalid_write = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and invalid_write)


def _describe(error: OSError) -> str:
    cause = (error.strerror or str(error)).lower()
    return f"{error.filename}: {cause}" if error.filename else cause


def _abandon_output() -> None:
    """Keep Python from failing again when it flushes standard output on the way out."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
