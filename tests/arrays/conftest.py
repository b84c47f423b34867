import pytest
from array_reference import DEFINITIONS, write_tabled
from support import back_ends, only_back_end

from lifeplane.backends import programs

# Those two run only under a schedule, and nothing else runs their jobs.
FOR_BOARDS = [name for name in back_ends(takes_boards=True) if name not in ("sequential", "coins")]


@pytest.fixture(params=DEFINITIONS, ids=lambda name: name[:16])
def any_rule(request, tmp_path):
    """A rule of each family."""
    return write_tabled(tmp_path) if request.param == "Tabled" else request.param


@pytest.fixture(params=[*FOR_BOARDS, "bit-rows compiled", "stacks compiled"])
def any_back_end(request, monkeypatch):
    """Each back end for boards, and no other. A job that it doesn't take skips the test."""
    name, _, compiled = request.param.partition(" ")
    if compiled:
        monkeypatch.setattr(programs, "GATES_WORTH_COMPILING", 0)
    with only_back_end(name):
        yield
