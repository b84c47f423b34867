"""`lifeplane view`: explore and edit in a browser."""

from contextlib import nullcontext
from importlib.util import find_spec

import click

from lifeplane.cli import options
from lifeplane.cli.output import note
from lifeplane.cli.sources import load_source, titled
from lifeplane.errors import missing_extra


@click.command(epilog=options.ABOUT_SOURCE)
@click.argument("source", required=False)
@click.option("--port", metavar="P", default=0, help="The port to listen on; 0 is any free one.")
@click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")
@options.rule
@options.convert
@options.boundary
@options.engine
@options.threads
@options.memory
def command(
    source: str | None,
    port: int,
    no_open: bool,
    rule: str | None,
    convert: bool,
    boundary: str | None,
    engine: str,
    threads: int | None,
    memory: str | None,
) -> None:
    """Explore and edit in a browser.

    Starts a server that only this machine can reach, prints its address, and runs until Ctrl-C.
    Without SOURCE the board is empty. The last board is kept, and offered at the next start.
    """
    if not all(map(find_spec, ("starlette", "uvicorn", "websockets"))):
        raise missing_extra("view", "lifeplane view")

    from platformdirs import user_state_path

    from lifeplane.rules import apply_boundary, parse_rule
    from lifeplane.simulation import Simulation
    from lifeplane.view.studio.autosave import Autosave
    from lifeplane.view.studio.editor import blank
    from lifeplane.view.studio.server import UPLOAD_LIMIT, Server
    from lifeplane.view.studio.session import Session

    if source is None:
        chosen = apply_boundary(parse_rule(rule or "B3/S23"), boundary, None, default="infinite")
        pattern = blank(chosen)
    else:
        pattern = titled(load_source(source, rule, boundary, convert), source)
    Simulation(pattern, engine, threads, memory)  # Refuse bad options here, not in the page.
    session = Session(
        pattern,
        upload_limit=UPLOAD_LIMIT,
        autosave=Autosave(user_state_path("lifeplane", appauthor=False)),
        engine=engine,
        threads=threads,
        memory=memory,
    )
    server = Server(session, port)
    print(server.url, flush=True)
    note("the studio is at that address; press Ctrl-C to stop it")
    with nullcontext() if no_open else server.shown_in_browser():
        server.run()
