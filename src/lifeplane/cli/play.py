"""`lifeplane play`: watch a pattern in the terminal."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from lifeplane.cli.options import (
    SOURCE_HELP,
    BoundaryOption,
    EngineOption,
    MemoryOption,
    RuleOption,
    ThemeOption,
    ThreadsOption,
)
from lifeplane.cli.parameters import Argument, Option
from lifeplane.cli.sources import load_source
from lifeplane.errors import InputError, missing_extra


def command(
    source: Annotated[str, Argument(metavar="[SOURCE]", help=SOURCE_HELP)] = "gosper glider gun",
    rule: RuleOption = None,
    boundary: BoundaryOption = None,
    paused: Annotated[bool, Option("--paused", help="Wait for Enter to start.")] = False,
    follow: Annotated[bool, Option("--follow", help="Keep the pattern in view.")] = False,
    theme: ThemeOption = "light",
    no_braille: Annotated[
        bool, Option("--no-braille", help="Use only half blocks, for fonts without dots.")
    ] = False,
    engine: EngineOption = "auto",
    threads: ThreadsOption = None,
    memory: MemoryOption = None,
) -> None:
    """Watch a pattern in the terminal.

    Enter plays and pauses, Space steps, + and - set the speed, [ and ] zoom, the arrows pan,
    F fits, H lists every key, and Q quits. Without SOURCE it plays the Gosper glider gun.
    """
    if find_spec("textual") is None:
        raise missing_extra("view", "lifeplane play")
    from lifeplane.raster.colours import theme_named
    from lifeplane.simulation import Simulation
    from lifeplane.view.player import Player
    from lifeplane.view.terminal.app import Viewer

    theme_named(theme)
    pattern = load_source(source, rule, boundary)
    Simulation(pattern, engine=engine, threads=threads, memory=memory)  # refuses bad choices now
    _attach_terminal()
    name = "standard input" if source == "-" else Path(source).name
    with Player(pattern, engine=engine, threads=threads, memory=memory) as player:
        if not paused:
            player.play()
        viewer = Viewer(player, source=name, theme=theme, braille=not no_braille, follow=follow)
        viewer.run()
    raise SystemExit(viewer.return_code or 0)


def _attach_terminal() -> None:
    """Textual draws on standard error and reads keys from standard input, which may be a pipe."""
    no_terminal = InputError("play needs a terminal; 'lifeplane run' and 'render' work without one")
    if not sys.stderr.isatty():
        raise no_terminal
    if not os.isatty(0):
        try:
            keyboard = os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR)
        except OSError:
            raise no_terminal from None
        os.dup2(keyboard, 0)
        os.close(keyboard)
