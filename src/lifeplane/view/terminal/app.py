"""The Textual app: keys go to the player or the camera, and the latest status is drawn."""

from __future__ import annotations

import asyncio
import signal
from contextlib import suppress
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from lifeplane.view.player import Player, Status
from lifeplane.view.terminal.widgets import CellView, GoTo, Help
from lifeplane.view.wording import printable, short_number

_FRAMES_A_SECOND = 30
_PAN_FRACTION = 8
INTERRUPTED = 130

HELP = (
    ("Enter", "Play or pause"),
    ("Space", "Step one generation"),
    ("N", "Step one frame, at the current speed"),
    ("B", "Go back one generation"),
    ("R", "Reset to the start"),
    ("G", "Go to a generation"),
    ("Esc", "Stop, even in a long step"),
    ("+ -", "Faster, slower"),
    ("] [", "Zoom in, out; or use the wheel"),
    ("Arrows", "Pan; or drag"),
    ("F", "Fit the pattern"),
    ("L", "Follow the pattern"),
    ("D", "Braille dots or half blocks, zoomed out"),
    ("T", "Light or dark"),
    ("H", "This help"),
    ("Q", "Quit"),
)


class Viewer(App[None]):
    """Shows what a player plays. Whoever made the player closes it."""

    ENABLE_COMMAND_PALETTE = False
    CSS = """
    CellView { height: 1fr; }
    .bar { height: 1; background: $panel; padding: 0 1; }
    .bar Static { width: auto; text-wrap: nowrap; text-overflow: ellipsis; }
    #title, #status { width: 1fr; }
    #hints, #lens { padding-left: 2; color: $text-muted; }
    ModalScreen { align: center middle; background: $background 40%; }
    .dialog {
        width: 56; max-width: 100%; height: auto; max-height: 100%;
        padding: 1 2; border: round $primary; background: $surface;
    }
    .dialog Label { width: 100%; color: $error; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        ("enter", "control('toggle')"),
        ("space", "control('step')"),
        ("n,N,shift+space", "step_frame"),
        ("b,B", "control('back')"),
        ("r,R", "control('reset')"),
        ("g,G", "go_to"),
        ("escape", "control('pause')"),
        ("plus,equals_sign", "control('faster')"),
        ("minus,underscore", "control('slower')"),
        ("right_square_bracket", "zoom(-1)"),
        ("left_square_bracket", "zoom(1)"),
        ("left", "pan(-1, 0)"),
        ("right", "pan(1, 0)"),
        ("up", "pan(0, -1)"),
        ("down", "pan(0, 1)"),
        ("f,F", "fit"),
        ("l,L", "follow"),
        ("d,D", "switch_dots"),
        ("t,T", "switch_theme"),
        ("h,H,question_mark", "help"),
        ("q,Q", "quit"),
        ("ctrl+z", "suspend_process"),
        Binding("ctrl+c", "interrupt", priority=True),
    ]

    def __init__(
        self,
        player: Player,
        *,
        source: str = "",
        theme: str = "light",
        braille: bool = True,
        follow: bool = False,
    ) -> None:
        super().__init__()
        self.player = player
        self._source = source
        self.cells = CellView(player.status.pattern, theme, braille)
        self.cells.follows = follow
        self._status_line = Static(id="status")
        self._lens = Static(id="lens")
        self._shown: Status | None = None

    def compose(self) -> ComposeResult:
        pattern = self.cells.pattern
        title = Text(printable(pattern.name or self._source), style="bold")
        title.append(f"  {printable(str(pattern.rule))}", style="not bold")
        with Horizontal(classes="bar"):
            yield Static(title, id="title")
            yield Static("[b]Enter[/] play  [b]H[/] help  [b]Q[/] quit", id="hints")
        yield self.cells
        with Horizontal(classes="bar"):
            yield self._status_line
            yield self._lens

    def on_mount(self) -> None:
        self.theme = f"textual-{self.cells.theme_name}"
        self.show_latest()
        self.set_interval(1 / _FRAMES_A_SECOND, self.show_latest)
        # Killed without warning, the terminal would be left in raw mode.
        with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread
            asyncio.get_running_loop().add_signal_handler(
                signal.SIGTERM, lambda: self.exit(return_code=128 + signal.SIGTERM)
            )
            asyncio.get_running_loop().add_signal_handler(signal.SIGINT, self.action_interrupt)

    def show_latest(self) -> None:
        status = self.player.status
        if status is self._shown:
            return
        self._shown = status
        if status.pattern is not self.cells.pattern:
            self.cells.show(status.pattern)
        self._status_line.update(_describe(status), layout=False)

    def on_cell_view_moved(self) -> None:
        following = "following  " if self.cells.follows else ""
        self._lens.update(f"{following}scale {self.cells.camera.label}")

    def action_control(self, name: str) -> None:
        getattr(self.player, name)()

    def action_step_frame(self) -> None:
        self.player.step(self.player.status.speed.generations)

    def action_go_to(self) -> None:
        def go(generation: int | None) -> None:
            if generation is not None:
                self.player.go_to(generation)

        self.push_screen(GoTo(self.player.status.start), go)

    def action_zoom(self, levels: int) -> None:
        self.cells.steer(self.cells.camera.zoomed(levels))

    def action_pan(self, right: int, down: int) -> None:
        camera = self.cells.camera
        # Whole multiples of the closest zoom's cell, so that left undoes right.
        stride = 4 * max(min(camera.columns, 2 * camera.rows) // (4 * _PAN_FRACTION), 1)
        self.cells.steer(camera.panned(right * stride, down * stride // 2))

    def action_fit(self) -> None:
        self.cells.fit()

    def action_follow(self) -> None:
        self.cells.follows = not self.cells.follows
        self.cells.show(self.cells.pattern)
        self.on_cell_view_moved()

    def action_switch_dots(self) -> None:
        self.cells.look(self.cells.camera._replace(braille=not self.cells.camera.braille))

    def action_switch_theme(self) -> None:
        self.cells.theme_name = "dark" if self.cells.theme_name == "light" else "light"
        self.theme = f"textual-{self.cells.theme_name}"
        self.cells.show(self.cells.pattern)

    def action_help(self) -> None:
        self.push_screen(Help(HELP))

    def action_interrupt(self) -> None:
        self.exit(return_code=INTERRUPTED)


def _describe(status: Status) -> Text:
    if status.error:
        return Text(printable(status.error), style="bold red")
    line = Text("playing" if status.playing else "working" if status.busy else "paused ", "italic")
    if status.progress is not None:
        line.append(f" {status.progress:.0%} (Esc stops)")
    return Text.assemble(
        line,
        "  gen ",
        (short_number(status.pattern.generation), "bold"),
        "  pop ",
        (short_number(status.pattern.population), "bold"),
        f"  {status.speed.label}",
    )
