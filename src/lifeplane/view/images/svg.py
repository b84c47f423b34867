"""An SVG with a path for each state, one unit to a cell."""

from __future__ import annotations

import base64
import html
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.text import printable
from lifeplane.raster.colours import Palette, css
from lifeplane.raster.hexagons import ROW
from lifeplane.raster.painter import (
    MIN_GRID_SCALE,
    OUTSIDE,
    Framing,
    paint,
    with_corners,
    with_spare_entries,
)
from lifeplane.raster.viewport import board_pixels
from lifeplane.rules import Topology

# Parsers refuse very long attributes, so a path holds a band of about this many cells.
_BAND = 1 << 18


def encode(
    pixels: NDArray[np.uint8],
    framing: Framing,
    palette: Palette,
    topology: Topology,
    grid: bool,
    title: str | None,
) -> Iterator[bytes]:
    """The file, in pieces, for what `rasterise` gave for the framing's viewport."""
    viewport, (width, height) = framing.viewport, framing.size
    across, down = (f"{side / framing.scale:.10g}" for side in framing.size)
    edges = "geometricPrecision" if framing.hexagonal else "crispEdges"
    yield (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}" height="{height}" viewBox="0 0 {across} {down}" '
        f'shape-rendering="{edges}" role="img">\n'
    ).encode()
    if title:
        yield f"<title>{html.escape(printable(title))}</title>\n".encode()

    whole = f'width="{across}" height="{down}"'
    if viewport.zoom:
        # Shades differ from pixel to pixel, so paths would be a hundred times as large.
        data = base64.b64encode(paint(pixels, framing, palette, topology, grid).to_png()).decode()
        yield f'<image {whole} xlink:href="data:image/png;base64,{data}"/>\n'.encode()
    else:
        yield f'<rect {whole} fill="{css(palette.states[0].tolist())}"/>\n'.encode()
        shapes = _hexagons if framing.hexagonal else _squares
        has_lines = grid and framing.scale >= MIN_GRID_SCALE
        yield from shapes(pixels, framing, palette, topology, has_lines)
    yield b"</svg>\n"


def _squares(
    states: NDArray[np.uint8], framing: Framing, palette: Palette, topology: Topology, grid: bool
) -> Iterator[bytes]:
    viewport = framing.viewport
    yield from _state_paths(states, palette.states, lambda x, y, end: f"M{x} {y}H{end}v1H{x}z")
    if grid:
        lines = [f"M{x} 0V{viewport.height}" for x in range(viewport.width + 1)]
        lines += [f"M0 {y}H{viewport.width}" for y in range(viewport.height + 1)]
        yield _path(lines, f'stroke="{css(palette.grid)}" stroke-width="{1 / framing.scale:.4g}"')
    if not topology.is_plane:
        board = board_pixels(topology, viewport)
        outlines = [
            f"M0 0H{viewport.width}V{viewport.height}H0z",
            f"M{board.x} {board.y}H{board.right}V{board.bottom}H{board.x}z",
        ]
        yield _path(outlines, f'fill="{css(palette.outside)}" fill-rule="evenodd"')


def _hexagons(
    states: NDArray[np.uint8], framing: Framing, palette: Palette, topology: Topology, grid: bool
) -> Iterator[bytes]:
    """In halves of a cell across and thirds of a row down, every corner is a whole number."""
    colours = palette.states
    if not topology.is_plane:
        states, colours = with_spare_entries(states, colours, palette, OUTSIDE)
    states = with_corners(states, framing.viewport, topology)
    rows, columns = states.shape
    width, height = (side / framing.scale for side in framing.size)
    left = (width - (columns - 1) + (rows - 1) / 2) / 2
    top = (height - (rows - 1) * ROW) / 2
    yield f'<g transform="matrix(.5 0 0 {ROW / 3:.12f} {left:.4f} {top:.4f})">\n'.encode()

    def outline(x: int, y: int, end: int) -> str:
        return f"M{2 * x - y - 1} {3 * y - 1}{'l1-1 1 1' * (end - x)}v2{'l-1 1-1-1' * (end - x)}z"

    yield from _state_paths(states, colours, outline)
    if grid:
        pen = f'fill="none" stroke="{css(palette.grid)}" vector-effect="non-scaling-stroke"'
        for y in range(rows):
            yield _path([f"M{-y - 1} {3 * y - 1}", "l1-1 1 1v2m0-2" * columns], pen)
    yield b"</g>\n"


def _state_paths(
    states: NDArray[np.uint8], colours: NDArray[np.uint8], outline: Callable[[int, int, int], str]
) -> Iterator[bytes]:
    """`outline` draws a run of cells from its x, its y and the x after its end."""
    band_height = max(_BAND // states.shape[1], 1)
    for top in range(0, len(states), band_height):
        # A run ends where the next begins, and the padding ends each row's last one.
        band = np.pad(states[top : top + band_height], ((0, 0), (1, 1)))
        rows, columns = np.nonzero(band[:, 1:] != band[:, :-1])
        run_states = band[rows, columns + 1]
        for state in np.unique(run_states[run_states > 0]):
            runs = np.flatnonzero(run_states == state)
            table = np.stack([columns[runs], top + rows[runs], columns[runs + 1]], axis=1)
            outlines = [outline(*run) for run in table.tolist()]
            yield _path(outlines, f'fill="{css(colours[state].tolist())}"')


def _path(parts: list[str], attributes: str) -> bytes:
    return f'<path {attributes} d="{"".join(parts)}"/>\n'.encode()
