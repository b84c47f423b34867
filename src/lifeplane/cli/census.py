"""`lifeplane census`: count the objects that random soups leave."""

from contextlib import ExitStack

import click

from lifeplane.cli import options
from lifeplane.cli.output import note, print_json, progress_bar, safe_text
from lifeplane.core.files import as_path, check_writable, write_result
from lifeplane.errors import InputError


@click.command()
@options.count("--soups", metavar="N", help="How many soups: 10000 or 1e6.")
@click.option("--seed", metavar="S", help="Any text. By default, that of --state, or a new one.")
@click.option("-r", "--rule", metavar="RULE", default="B3/S23", help="A two-state rule.")
@click.option(
    "--symmetry",
    metavar="NAME",
    default="C1",
    help="C1, C2_1, C2_2, C2_4, C4_1, C4_4, D2_+1, D2_+2, D2_x, D4_+1, D4_+2, D4_+4, "
    "D4_x1, D4_x4, D8_1 or D8_4; or the oblong 8x32, 4x64, 2x128 or 1x256.",
)
@click.option("--workers", type=int, metavar="W", help="How many cores to use; by default, all.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--state", metavar="FILE", help="Save progress in FILE, and resume from it.")
@click.option("--report", metavar="FILE", help="Write a web page with a picture of each object.")
@options.count("--show", metavar="NUMBER", help="Print this soup of --seed as RLE.")
@options.json
def command(
    soups: int | None,
    seed: str | None,
    rule: str,
    symmetry: str,
    workers: int | None,
    scheduler: str | None,
    state: str | None,
    report: str | None,
    show: int | None,
    as_json: bool,
) -> None:
    """Count the objects that random soups leave.

    The soups are those that apgsearch makes from the same seed. For a rare object, the table gives
    the number of a soup that leaves it, and --show prints that soup.
    """
    from lifeplane.soup_search.api import census, census_soup
    from lifeplane.soup_search.cluster import connect

    if show is not None:
        if seed is None or as_json or (soups, workers, scheduler, state, report) != (None,) * 5:
            raise InputError("--show needs --seed, and goes only with --rule and --symmetry")
        print(safe_text(census_soup(show, seed, rule, symmetry).to_text()), end="")
        return
    if soups is None:
        raise InputError("say how many soups to run, as in --soups 10000")
    if report is not None:
        check_writable(report)
        if state is not None and as_path(report).resolve() == as_path(state).resolve():
            raise InputError(f"--report would overwrite the state file {state}; give another name")

    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(connect(scheduler))
        if client is not None and not client.nthreads():
            note(f"waiting for workers; start some with: dask worker {scheduler}")
        progress = stack.enter_context(progress_bar(f"{soups:,} soups"))
        result = census(
            soups, seed, rule, symmetry, workers, client, state=state, progress=progress
        )
    if as_json:
        print_json(result.to_json())
    else:
        print(safe_text(str(result)))
        if result.seconds:
            note(f"{result.seconds:,.2f} s, {result.soups / result.seconds:,.0f} soups a second")
    if report is not None:
        write_result(report, [result.to_html().encode()])
