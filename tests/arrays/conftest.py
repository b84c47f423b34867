import pytest
from array_reference import DEFINITIONS, write_tabled


@pytest.fixture(params=DEFINITIONS, ids=lambda name: name[:16])
def any_rule(request, tmp_path):
    """A rule of each family."""
    return write_tabled(tmp_path) if request.param == "Tabled" else request.param


@pytest.fixture(params=["sliced", "dense"])
def either_engine(request, monkeypatch):
    monkeypatch.setattr("lifeplane.arrays.plan._slicing_pays", lambda *_: request.param == "sliced")
