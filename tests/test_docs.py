"""Run the examples in the README and the docs, and compare the references with the code."""

import doctest
import inspect
import os
import re
import subprocess
import sysconfig
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import GOLLY

import lifeplane as lp
from lifeplane.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
DEBIAN_GOLLY = "/usr/share/golly"

each_page = pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name
)


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return BLOCK.sub("", read(page))


def examples(page):
    blocks = BLOCK.findall(read(page))
    return [
        (kind, text) for skip, kind, text in blocks if kind in ("python", "console") and not skip
    ]


def run_python(text, namespace, page):
    if ">>>" not in text:
        exec(compile(text, page.name, "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, page.name, 0)
    test.globs = namespace
    # With ELLIPSIS, three dead cells would match anything.
    assert doctest.DocTestRunner(verbose=False).run(test, clear_globs=False).failed == 0


def matches(shown, printed):
    """A line `[...]` stands for some lines. The engine and its time vary from run to run."""
    shown, printed = (re.sub(r"(?m)^(engine +)\w+, [\d.]+ s$", r"\1", x) for x in (shown, printed))
    return re.fullmatch(r"(?:.*\n)+".join(map(re.escape, shown.split("[...]\n"))), printed)


def run_console(text):
    """Each command must succeed, and print just what the page shows, if that is anything."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "COLUMNS": "100"}
    for command, shown in COMMAND.findall(text):
        done = subprocess.run(
            command, shell=True, capture_output=True, encoding="utf-8", env=environment
        )
        assert done.returncode == 0, done.stderr
        assert not shown or matches(shown, done.stdout), f"$ {command}\n{done.stdout}"


def frames(path):
    with Image.open(path) as image:
        return np.array([frame.convert("L") for frame in ImageSequence.Iterator(image)], float)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch):
    if DEBIAN_GOLLY in read(page) and not GOLLY.is_dir():
        pytest.skip("needs Golly's patterns")
    monkeypatch.chdir(tmp_path)
    namespace, pictures = {"__name__": "example"}, re.findall(r"\]\(images/(.*)\)", prose(page))
    for kind, text in examples(page):
        if kind == "python":
            run_python(text.replace(DEBIAN_GOLLY, GOLLY.as_posix()), namespace, page)
        else:
            run_console(text)
    for name in pictures:
        if Path(name).exists():
            made, shown = frames(name), frames(DOCS / "images" / name)
            assert made.shape == shown.shape, name
            # The edges of letters depend on the version of the font library.
            assert (abs(made - shown) < 128).all(), name


@each_page
def test_no_output_is_shown_that_is_not_compared(page):
    for skip, kind, text in BLOCK.findall(read(page)):
        assert not re.search(r"(?m)^\$ ", text) or kind == "console", text
        assert ">>>" not in text or (kind == "python" and not skip), text
        assert not (skip and any(shown for _, shown in COMMAND.findall(text))), text


@each_page
def test_powers_are_quoted_in_shell_examples(page):
    """cmd.exe drops a bare ^, and zsh takes ** for a glob."""
    for line in re.findall(r"(?m)^(?:\$|python3) .*|`(?:lifeplane |-)[^`]*`", read(page)):
        assert not re.search(r"\d(\^|\*\*)\d", re.sub(r'"[^"]*"', "", line)), line


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(docs/([-\w]+\.md)", read(ROOT / "README.md"))
    assert set(linked) == {page.name for page in DOCS.glob("*.md")}


def flag_rows(title):
    """The flags in each row of the tables under a heading of commands.md."""
    section = re.search(rf"(?ms)^#+ {title}\n(.*?)(?=^#|\Z)", prose(DOCS / "commands.md"))[1]
    cells = re.findall(r"(?m)^\| (`-.*?) \|", section)
    return [re.findall(r"`(-[-\w]+)", cell) for cell in cells]


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_md_has_just_the_flags_of_each_command(name):
    assert re.search(rf"(?m)^\| \[`{name}\b", read(DOCS / "commands.md"))
    shared = {flag: row for row in flag_rows("What the commands share") for flag in row}
    top = import_module(f"lifeplane.cli.{name}").command
    for kind, command in getattr(top, "commands", {"": top}).items():
        rows = flag_rows(name) + (flag_rows(f"{name} {kind}") if kind else [])
        listed = {each for row in rows for flag in row for each in shared.get(flag, [flag])}
        flags = {flag for p in command.params for flag in p.opts + p.secondary_opts}
        assert listed == {flag for flag in flags if flag.startswith("-")}, kind


def test_api_md_lists_just_the_public_names():
    section = read(DOCS / "api.md").partition("## What is public")[2].partition("\n## ")[0]
    cells = " ".join(re.findall(r"(?m)^\| (.*?) \|", section))
    assert sorted(re.findall(r"`(\w+)`", cells)) == sorted(dir(lp))


@pytest.mark.parametrize(
    ("page", "make"),
    [
        ("api.md", lambda: lp.named("glider")),
        ("api.md", lambda: lp.Simulation(lp.named("glider"))),
        ("rings.md", lambda: lp.Ring("01")),
        ("identify.md", lambda: lp.identify(lp.named("glider"))),
        ("identify.md", lambda: lp.measure(lp.named("glider"))),
        ("census.md", lambda: lp.census(1, "a")),
    ],
    ids=["Pattern", "Simulation", "Ring", "identify", "measure", "census"],
)
def test_every_member_is_documented(page, make):
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", prose(DOCS / page)))))
    assert {name for name in dir(make()) if not name.startswith("_")} <= words


@each_page
def test_signatures_have_the_true_order_and_defaults(page):
    signatures = re.findall(r"`lp\.([\w.]+)\(([^`]*=[^`]*)\)`", prose(page))
    if not signatures or page.name == "coming-from.md":  # Those are calls.
        assert page.name != "api.md"
        pytest.skip("not for a page without signatures")
    for path, text in signatures:
        shown = inspect.signature(eval(f"lambda {' '.join(text.split())}: None")).parameters
        true = inspect.signature(eval(f"lp.{path}")).parameters
        for ours, theirs in zip(shown.values(), list(true.values())[: len(shown)], strict=True):
            assert (ours.kind, ours.default) == (theirs.kind, theirs.default), path
            assert ours.name == theirs.name, path
