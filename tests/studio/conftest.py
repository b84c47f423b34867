import json
import threading

import pytest
from studio.page import Page

import lifeplane as lp

STILL, DARK = "(prefers-reduced-motion: reduce)", "(prefers-color-scheme: dark)"


@pytest.fixture(autouse=True)
def state_folder(tmp_path, monkeypatch):
    """No test's board is kept among the user's own."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state" / "lifeplane"


@pytest.fixture
def page_on():
    pages = []

    def connect(text="bo$2bo$3o!", autosave=None):
        pages.append(Page(lp.parse(text) if isinstance(text, str) else text, autosave))
        return pages[-1]

    yield connect
    for page in pages:
        page.session.close()


@pytest.fixture
def serve():
    """Starts a studio on a pattern, and gives its session and address."""
    pytest.importorskip("uvicorn")
    from lifeplane.view.studio.server import UPLOAD_LIMIT, Server
    from lifeplane.view.studio.session import Session

    running = []

    def start(pattern=None, upload_limit=UPLOAD_LIMIT, **options):
        pattern = lp.Pattern.from_cells([]) if pattern is None else pattern
        session = Session(pattern, upload_limit=upload_limit, **options)
        server = Server(session)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        running.append((server, thread))
        start.stop = server.stop
        return session, server.url

    yield start
    for server, thread in running:
        server.stop()
        thread.join()


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    driver = pytest.importorskip("benchmarks.browser", exc_type=ImportError)
    if not driver.program_for(request.param):
        pytest.skip(f"needs {request.param}, and for Chromium also chromedriver")
    with driver.launch(request.param) as browser:
        events = ["log.entryAdded", "input.fileDialogOpened", "browsingContext.downloadEnd"]
        browser.call("session.subscribe", events=events)
        yield browser


@pytest.fixture
def new_visitor(browser, tmp_path):
    """Any script error fails the test, as does anything that the page's policy had to refuse."""
    from studio.visitor import PROBE, Visitor

    scripts = []

    def arrive(session=None, size=(760, 560), moving=False, dark=False):
        system = json.dumps([STILL] * (not moving) + [DARK] * dark)
        probe = PROBE.replace("SYSTEM", system)
        scripts.append(browser.call("script.addPreloadScript", functionDeclaration=probe)["script"])
        downloads = {"type": "allowed", "destinationFolder": str(tmp_path)}
        browser.call("browser.setDownloadBehavior", downloadBehavior=downloads)
        browser.resize(*size)
        return Visitor(browser, session)

    yield arrive
    browser.call("input.releaseActions", context=browser.tab)
    browser.call("storage.deleteCookies")
    for script in scripts:
        browser.call("script.removePreloadScript", script=script)
    entries = [event["params"] for event in browser.events if event["method"] == "log.entryAdded"]
    browser.events.clear()
    errors = [entry["text"] for entry in entries if entry["level"] == "error"]
    # Firefox also reports each try to reach a server that has stopped.
    assert [text for text in errors if "/socket?" not in text] == []


@pytest.fixture
def visit(serve, new_visitor):
    def open_studio(pattern=None, window=None, **options):
        session, url = serve(pattern, **options)
        visitor = new_visitor(session, **window or {})
        visitor.enter(url)
        return visitor

    return open_studio
