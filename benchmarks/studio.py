"""Frames a second in the studio, counted in Chromium as they are painted."""

import threading

import lifeplane as lp
from benchmarks.harness import REPEATS, Result, check_equal, soup

AIM = 30
SECONDS = 3
WINDOW = (1920, 1080)
ENTER = "\ue006"  # WebDriver's code for the key.

WAIT = """async (selector, text) => {
    const find = () => document.getElementById("studio").shadowRoot?.querySelector(selector);
    const isMet = () => find() && (!text || find().textContent === text);
    while (!isMet()) await new Promise(requestAnimationFrame);
    return find().value ?? find().textContent;
}"""

# The generation is written in the same animation frame in which its cells are painted.
COUNT_FRAMES = """async (seconds) => {
    const field = document.getElementById("studio").shadowRoot.getElementById("generation");
    const began = await new Promise(requestAnimationFrame);
    let [frames, shown, now] = [0, field.value, began];
    while (now - began < 1000 * seconds) {
        now = await new Promise(requestAnimationFrame);
        if (field.value !== shown) [frames, shown] = [frames + 1, field.value];
    }
    return (1000 * frames) / (now - began);
}"""


def studio() -> Result:
    """Play a 1024² soup on the plane from its start, a generation a frame, fitted to the window."""
    from benchmarks.browser import launch
    from lifeplane.view.studio.server import UPLOAD_LIMIT, Server
    from lifeplane.view.studio.session import Session

    start = lp.Pattern.from_array(soup(1024))
    start.advance(500)  # Compile.
    server = Server(Session(start, upload_limit=UPLOAD_LIMIT))
    threading.Thread(target=server.run, daemon=True).start()
    rates = []
    with launch("chromium") as browser:
        browser.resize(*WINDOW)
        browser.go(server.url)
        browser.run(WAIT, "#entries li")
        browser.type("c++")
        browser.run(WAIT, "#speed-label", "60 gen/s")
        for _ in range(REPEATS):
            browser.type("r" + ENTER)
            rates.append(browser.run(COUNT_FRAMES, SECONDS))
        browser.type(ENTER)
        browser.run(WAIT, "#play[aria-label=Play]")
        generation = int(browser.run(WAIT, "#generation").replace(",", ""))
        check_equal(browser.run(WAIT, "#population"), f"{start[generation].population:,}")
    server.stop()
    note = f"{max(rates):.0f} frames a second at 1920×1080; the studio asks for at most 60"
    return Result(1 / max(rates), f"the aim of {AIM} frames a second", 1 / AIM, 2, note)


ROWS = {"studio": studio}
