"""`Pattern.view()`, and the example notebook."""

import queue
import sys
from pathlib import Path

import pytest

import lifeplane as lp
from lifeplane import textbook

pytest.importorskip("anywidget")

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}

# What a notebook's front end does for a widget: load its module, and carry its messages.
FRONT_END = """async (state) => {
    const listeners = new Set();
    const model = {
        get: (name) => state[name],
        on: (_, listener) => listeners.add(listener),
        off: (_, listener) => listeners.delete(listener),
        send: (content, _, buffers = []) =>
            toKernel(content, buffers.map((buffer) => [...new Uint8Array(buffer)])),
    };
    const source = new Blob([state._esm], { type: "text/javascript" });
    const { render } = (await import(URL.createObjectURL(source))).default;
    for (const el of document.querySelectorAll("div")) await render({ model, el });
    (async () => {
        for (;;) {
            for (const [content, bytes] of await fromKernel()) {
                const data = new DataView(Uint8Array.from(bytes).buffer);
                listeners.forEach((listener) => listener(content, [data]));
            }
            await new Promise(requestAnimationFrame);
        }
    })();
}"""


def cells_of(pattern):
    return set(map(tuple, pattern.cells().tolist()))


def test_two_views_of_a_widget_edit_the_pattern_that_python_reads(new_visitor):
    from playwright.sync_api import expect

    viewer = lp.Pattern.from_cells(sorted(GLIDER)).view()
    outbox = queue.Queue()
    viewer.send = lambda content, buffers: outbox.put((content, list(buffers[0])))

    def to_kernel(content, buffers):
        data = {"method": "custom", "content": content}
        viewer._handle_msg({"content": {"data": data}, "buffers": list(map(bytes, buffers))})

    user = new_visitor()
    page = user.page
    page.expose_function("toKernel", to_kernel)
    page.expose_function("fromKernel", lambda: [outbox.get() for _ in range(outbox.qsize())])
    page.set_content("<div></div><div></div>")
    page.evaluate(FRONT_END, viewer.get_state())
    user.shows("#population", ["5", "5"])

    page.locator("#board").first.click()
    user.press("Space")
    for field in page.locator("#generation").all():
        expect(field).to_have_value("1")
    assert cells_of(viewer.pattern) == textbook.live_cells(GLIDER)
    assert viewer.selection is None
    user.press("a")
    user.press("Shift+ArrowRight")
    user.shows("#selection-size", ["3 × 3", "3 × 3"])
    user.press("Space")
    expect(page.locator("#generation").first).to_have_value("2")
    expected = textbook.live_cells(textbook.live_cells(GLIDER))
    assert cells_of(viewer.pattern) == {(x + 1, y) for x, y in expected}

    viewer.pattern = lp.named("acorn")
    user.shows("#population", ["7", "7"])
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
