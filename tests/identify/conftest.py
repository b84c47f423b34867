import sys

import pytest

import lifeplane as lp


@pytest.fixture(params=["short cuts", "classifier"])
def either_path(request, monkeypatch):
    """Small patterns would otherwise never reach the classifier, which all others rely on."""
    if request.param == "classifier":
        module = sys.modules[lp.identify.__module__]
        monkeypatch.setattr(module, "quick_repeat", lambda *_: None)
        monkeypatch.setattr(module, "_from_arena", lambda *_: None)
