"""Frames a second in the studio, counted in Chromium as they are painted."""

import shutil
import threading

import lifeplane as lp
from benchmarks.browser import CHROMIUM_FLAGS
from benchmarks.harness import REPEATS, Result, check_equal, soup

AIM = 30
SECONDS = 3
WINDOW = {"width": 1920, "height": 1080}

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
    from playwright.sync_api import expect, sync_playwright

    from lifeplane.view.studio.server import UPLOAD_LIMIT, Server
    from lifeplane.view.studio.session import Session

    if not (chromium := shutil.which("chromium")):
        raise SystemExit("this row needs chromium on PATH")
    start = lp.Pattern.from_array(soup(1024))
    start.advance(500)  # Compile.
    server = Server(Session(start, upload_limit=UPLOAD_LIMIT))
    threading.Thread(target=server.run, daemon=True).start()
    rates = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport=WINDOW)
        page.goto(server.url)
        page.locator("#entries li").first.wait_for()
        for key in "c++":
            page.keyboard.press(key)
        expect(page.locator("#speed-label")).to_have_text("60 gen/s")
        for _ in range(REPEATS):
            page.keyboard.press("r")
            page.keyboard.press("Enter")
            rates.append(page.evaluate(COUNT_FRAMES, SECONDS))
        page.keyboard.press("Enter")
        expect(page.locator("#play")).to_have_accessible_name("Play")
        generation = int(page.locator("#generation").input_value().replace(",", ""))
        check_equal(page.locator("#population").text_content(), f"{start[generation].population:,}")
    server.stop()
    note = f"{max(rates):.0f} frames a second at 1920×1080; the studio asks for at most 60"
    return Result(1 / max(rates), f"the aim of {AIM} frames a second", 1 / AIM, 2, note)


ROWS = {"studio": studio}
