"""The census against the last release, its scaling with threads and on Dask, and fates in bulk."""

import itertools
from collections.abc import Callable
from typing import Any

import lifeplane as lp
from benchmarks.harness import (
    RELEASE,
    SEED,
    Result,
    check_equal,
    in_turns,
    python_job,
    ratio,
    rounded,
    soup,
    timed,
)
from lifeplane.runtime.threads import thread_count

SOUPS = 20_000


def _census_job(name: str = "", **options: Any) -> Callable[[], Any]:
    """Each turn has a new seed, so that it meets new shapes as a long search does."""
    turns = itertools.count()

    def job() -> dict[str, int]:
        result = lp.census(SOUPS, f"{name}{SEED} {next(turns)} ", **options)
        check_equal(len(result.longest_lived), 10)  # They are found when first wanted.
        return result.counts

    return job


def _rate(soups: int, seconds: float) -> str:
    return f"{rounded(soups / seconds)} soups a second"


def census() -> Result:
    """One core each. The time includes the ten longest lifespans."""
    if not RELEASE:
        seconds, _ = timed(_census_job(workers=1))
        return Result(seconds, note=_rate(SOUPS, seconds))
    search = f"lp.census({SOUPS}, '{SEED} %d ' % turn, workers=1)"
    run = f"(result := {search}).longest_lived and result.counts"
    lp.census(100, workers=1)
    once = "import lifeplane as lp; lp.census(100, workers=1); turn = -1"
    jobs = [_census_job(workers=1), python_job(RELEASE, once, "turn += 1", run)]
    (seconds, _), (release_seconds, _) = in_turns(jobs)
    check = python_job(RELEASE, once, "turn = 0", run)
    check_equal(_census_job(workers=1)(), check().result)
    return Result(seconds, "the release", release_seconds, note=_rate(SOUPS, seconds))


def identify_many() -> Result:
    """One core each, on the same soups. The ratio is its share of the census's rate."""
    count, seed = SOUPS // 4, str(SEED)
    soups = [lp.census_soup(number, seed) for number in range(count)]
    (seconds, found), (census_seconds, counted), (one_by_one, some), (threaded, _) = in_turns(
        [
            lambda: lp.identify_many(soups, workers=1),
            lambda: lp.census(count, seed, workers=1),
            lambda: [lp.identify(each) for each in soups[:10]],
            lambda: lp.identify_many(soups),
        ]
    )
    check_equal(found[:10], some)
    for number, lifespan in counted.longest_lived:
        check_equal(found[number].lifespan, lifespan)
    notes = [
        _rate(count, seconds),
        f"{ratio(one_by_one * (count / 10), seconds)} identify",
        f"{ratio(seconds, threaded)} on {thread_count(None)} threads",
    ]
    return Result(seconds, "the census", census_seconds, note="; ".join(notes))


def report() -> Result:
    result = lp.census(SOUPS, SEED)
    seconds, page = timed(result.to_html)
    return Result(seconds, note=f"{len(result.counts)} kinds, {len(page) // 1000} kB")


def census_on_threads() -> Result:
    return _against_one_worker(thread_count(None), workers=None)


def census_on_dask() -> Result:
    """A worker process for each core, on this machine."""
    from distributed import Client

    count = thread_count(None)
    with Client(
        n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        return _against_one_worker(count, client=client)


def _against_one_worker(count: int, **options: Any) -> Result:
    check_equal(lp.census(2000, SEED, **options), lp.census(2000, SEED, workers=1))
    (seconds, _), (alone, _) = in_turns([_census_job("all ", **options), _census_job(workers=1)])
    return Result(seconds, "one worker", alone, threads=count, note=_rate(SOUPS, seconds))


def board_on_dask() -> Result:
    """An 8192² torus in 2048² chunks for 1,024 generations, against the same board held whole."""
    import dask.array

    board = soup(8192)
    chunks = dask.array.from_array(board, chunks=2048)
    (seconds, ours), (whole_seconds, whole) = in_turns(
        [
            lambda: lp.step(chunks, 1024, boundary="torus").compute(),
            lambda: lp.step(board, 1024, boundary="torus"),
        ]
    )
    check_equal(int((ours != whole).sum()), 0)
    return Result(seconds, "lp.step in memory", whole_seconds, threads=thread_count(None))


ROWS = {
    "census": census,
    "census-threads": census_on_threads,
    "census-dask": census_on_dask,
    "census-report": report,
    "identify-many": identify_many,
    "board-dask": board_on_dask,
}
