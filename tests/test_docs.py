"""Run the examples in the README and the docs, page by page, in an empty folder."""

import doctest
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest
from support import GOLLY

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.M | re.S)


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [
        (kind, text) for skip, kind, text in blocks if kind in ("python", "console") and not skip
    ]


def run_python(text, namespace, page):
    if ">>>" not in text:
        exec(compile(text, page.name, "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, page.name, 0)
    test.globs = namespace
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test, clear_globs=False).failed == 0


def run_console(text):
    """A command must succeed, unless the page shows the message that it fails with."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        done = subprocess.run(
            command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}
        )
        assert done.returncode == 0 or done.stderr.splitlines()[-1] in shown, done.stderr
        for line in re.findall(r"^(?:population|generation|bounding box) .*", shown, re.M):
            assert line in done.stdout + done.stderr, command


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch):
    if any("/usr/share/golly" in text for _, text in examples(page)) and not GOLLY.is_dir():
        pytest.skip("needs Golly's patterns")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for kind, text in examples(page):
        if kind == "python":
            run_python(text, namespace, page)
        else:
            run_console(text)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
