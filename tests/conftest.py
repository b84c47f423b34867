import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def _fail_if_skipped(report):
    """CI installs every peer and extra, so a skip there means that something went untested.

    The exception is a case that is "not for" the back end or the rule that it was paired with.
    """
    is_excused = hasattr(report, "wasxfail") or "Skipped: not for " in str(report.longrepr)
    if os.environ.get("CI") and report.skipped and not is_excused:
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
