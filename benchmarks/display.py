"""How soon a change is on the page, in Chromium, and what the display costs at rest."""

import tempfile
import time
from pathlib import Path

from benchmarks.spoken import percentile
from nora.cell import Cell
from nora.home import Home
from tests.support.appliance import Appliance, eventually
from tests.support.browser import ANY_PORT, WALL, Screen, open_browser, page_url, resize, texts

SIZES = (8, 200, 2_000)
CHANGES = 30
IDLE_SECONDS = 10
# A task that is queued from an animation frame runs once that frame has been laid out and painted.
WATCH = """
    const selector = arguments[0];
    window.drawn = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!document.querySelector(selector)) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
        });
        observer.observe(document.body, {childList: true, subtree: true});
    });
"""


def until_drawn(browser, selector, change, *args):
    browser.execute_script(WATCH, selector)
    time.sleep(0.2)
    began = time.time()
    change(*args)
    return browser.execute_script("return window.drawn") - 1000 * began


def report(what, times):
    print(f"{what}: p50 {percentile(times):.0f} ms, p95 {percentile(times, 95):.0f} ms")


def changes(nora, browser, size):
    cell, prefix = Cell.open(Home(nora.home), "garden"), f"world/garden/beds{size}/"

    def believe(number, status):
        row = {"name": f"bed {number}", "status": status, "crop": "leeks", "since": time.time()}
        cell.put(f"{prefix}{number}", row)

    with cell.transaction():
        for number in range(size):
            believe(number, "offline" if number % 5 == 1 else "online")
    title = f"{size} beds"
    nora.call("display.put", title=title, widgets=[{"kind": "table", "source": prefix}])
    eventually(lambda: texts(browser, "h1") == [title])
    turns = [("faulty", "orange"), ("online", "green")] * (CHANGES // 2)
    times = [
        until_drawn(browser, f"tbody tr:first-child .dot.{colour}", believe, 0, status)
        for status, colour in turns
    ]
    report(f"{size} rows, from a write to the cell", times)
    with nora.client() as client:
        times = [
            until_drawn(browser, f"tr.{colour}", client.say, f"make the offline ones {colour}")
            for colour in ["red", "blue"] * (CHANGES // 2)
        ]
    report(f"{size} rows, from a typed edit", times)


def at_rest(nora, what):
    surfaces = nora.part("surfaces")
    time.sleep(1)
    before = sum(surfaces.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    share = 100 * (sum(surfaces.cpu_times()[:2]) - before) / IDLE_SECONDS
    print(
        f"surfaces' process, {what}: {surfaces.memory_info().rss / 2**20:.1f} MiB, {share:.1f}% CPU"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        with Appliance(Path(folder, "off"), "[display]\nenabled = false\n") as nora:
            at_rest(nora.start(), "display off")
        with Appliance(Path(folder, "on"), ANY_PORT) as nora:
            at_rest(nora.start(), "no page open")
            with Screen(page_url(nora.home)):
                at_rest(nora, "a page open")
            with open_browser() as browser:
                resize(browser, WALL)
                browser.get(page_url(nora.home))
                for size in SIZES:
                    changes(nora, browser, size)


if __name__ == "__main__":
    main()
