"""Choose a command, and turn the way that it ends into a message and an exit status.

Start-up time matters, so only the chosen command's module is imported, and nothing heavy is
imported before Ctrl-C can be caught.
"""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module

from lifeplane.cli.output import note
from lifeplane.errors import InputError, LifeError

COMMANDS = ("run", "identify", "census", "ring", "soup", "render", "view", "play", "list")

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `lifeplane ARGUMENTS...` and return its exit status."""
    # NumPy's linear algebra is never used, and starting its threads takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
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
        if not isinstance(error, BrokenPipeError):  # The reader has left: nobody to tell.
            note(_describe(error))
        _abandon_output()
        return FAILED
    return status


def _dispatch(arguments: list[str]) -> int:
    import typer

    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )

    @app.callback(epilog="Try: lifeplane run r-pentomino -g 1103")
    def lifeplane(
        version: bool = typer.Option(False, "--version", help="Show the version and exit."),
    ) -> None:
        """Conway's Game of Life and its relatives: fast, exact, and all Python."""
        _announce_compiling()

    if arguments[:1] == ["--version"]:
        from importlib.metadata import version

        print("lifeplane", version("lifeplane"))
        return DONE

    chosen = arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS
    for name in chosen:
        app.command(name)(import_module(f"lifeplane.cli.{name}").command)
    try:
        typer.main.get_command(app).main(arguments or ["--help"], prog_name="lifeplane")
    except SystemExit as ending:
        return int(ending.code or DONE)
    return DONE


@cache
def _announce_compiling() -> None:
    from lifeplane import jit

    jit.on_compile(cache(lambda: note("compiling for this processor; later runs start at once")))


def _describe(error: OSError) -> str:
    cause = (error.strerror or str(error)).lower()
    return f"{error.filename}: {cause}" if error.filename else cause


def _abandon_output() -> None:
    """Keep Python from failing again when it flushes standard output on the way out."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
