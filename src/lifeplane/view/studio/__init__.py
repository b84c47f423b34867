"""The viewer behind `lifeplane view` and `Pattern.view()`.

A `Session` owns the pattern and speaks in messages of bytes; `server` carries them over a
websocket, and the notebook widget over its own channel. `static/` is the browser's half.
"""

from importlib.resources import files


def browser_files() -> dict[str, str]:
    """The text of every file that a browser may be sent, by name."""
    return {
        file.name: file.read_text(encoding="utf-8")
        for file in (files(__name__) / "static").iterdir()
        if file.name.endswith((".html", ".js", ".css", ".svg"))
    }
