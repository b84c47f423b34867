"""`Pattern.view()`, and the example notebook."""

import json
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

import lifeplane as lp
from lifeplane import textbook

pytest.importorskip("anywidget")

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}

# What a notebook's front end does for a widget: load its module, and carry its messages.
FRONT_END = """async (state) => {
    const listeners = new Set();
    const kernel = new WebSocket(`ws://${location.host}/kernel`);
    await new Promise((resolve) => kernel.addEventListener("open", resolve));
    kernel.addEventListener("message", (event) => {
        const [content, bytes] = JSON.parse(event.data);
        const data = new DataView(Uint8Array.from(bytes).buffer);
        listeners.forEach((listener) => listener(content, [data]));
    });
    const model = {
        get: (name) => state[name],
        on: (_, listener) => listeners.add(listener),
        off: (_, listener) => listeners.delete(listener),
        send: (content, _, buffers = []) => {
            const bytes = buffers.map((buffer) => [...new Uint8Array(buffer)]);
            kernel.send(JSON.stringify([content, bytes]));
        },
    };
    const source = new Blob([state._esm], { type: "text/javascript" });
    const { render } = (await import(URL.createObjectURL(source))).default;
    for (let views = 0; views < 2; views++) {
        await render({ model, el: document.body.appendChild(document.createElement("div")) });
    }
}"""


def cells_of(pattern):
    return set(map(tuple, pattern.cells().tolist()))


@pytest.fixture
def notebook():
    """A widget, and the address of an empty page from which its messages can be carried."""
    from websockets.exceptions import ConnectionClosed
    from websockets.sync.server import serve

    viewer = lp.Pattern.from_cells(sorted(GLIDER)).view()

    def page(connection, request):
        return None if request.path == "/kernel" else connection.respond(200, "")

    def kernel(connection):
        def send(content, buffers):
            with suppress(ConnectionClosed):
                connection.send(json.dumps([content, list(buffers[0])]))

        viewer.send = send
        for content, buffers in map(json.loads, connection):
            data = {"method": "custom", "content": content}
            viewer._handle_msg({"content": {"data": data}, "buffers": list(map(bytes, buffers))})

    with serve(kernel, "127.0.0.1", 0, process_request=page) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield viewer, f"http://127.0.0.1:{server.socket.getsockname()[1]}/"


def test_two_views_of_a_widget_edit_the_pattern_that_python_reads(notebook, new_visitor):
    from studio.visitor import eventually

    def both_show(selector, text, what="textContent"):
        eventually(lambda: user.read_all(selector, what), [text, text])

    viewer, url = notebook
    user = new_visitor()
    user.browser.go(url)
    user.run(FRONT_END, viewer.get_state())
    both_show("#population", "5")

    user.click("#board")
    user.press("Space")
    both_show("#generation", "1", "value")
    assert cells_of(viewer.pattern) == textbook.live_cells(GLIDER)
    assert viewer.selection is None
    user.press("a")
    user.press("Shift+ArrowRight")
    both_show("#selection-size", "3 × 3")
    user.press("Space")
    user.reaches("2")
    expected = textbook.live_cells(textbook.live_cells(GLIDER))
    assert cells_of(viewer.pattern) == {(x + 1, y) for x, y in expected}

    viewer.pattern = lp.named("acorn")
    both_show("#population", "7")
    viewer.close()
    assert viewer.pattern.population == 7


def test_a_viewer_takes_only_patterns():
    viewer = lp.named("glider").view()
    with pytest.raises(lp.LifeError, match="not str"):
        viewer.pattern = "acorn"
    viewer.close()


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    monkeypatch.delitem(sys.modules, "lifeplane.view.widget", raising=False)
    with pytest.raises(lp.LifeError, match=r"pip install .*\[view\]"):
        lp.named("glider").view()


def test_the_example_notebook_runs(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(Path(__file__).parents[2] / "examples" / "explore.ipynb", 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    results = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    assert any("image/png" in result for result in results)
    assert any("application/vnd.jupyter.widget-view+json" in result for result in results)
    # The acorn's published lifespan and final population.
    assert {"text/plain": "(5206, 633)"} in results
