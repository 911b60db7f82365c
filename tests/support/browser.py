"""Chromium on Nora's page, and the page's socket without a browser."""

import json
import shutil
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from selenium import webdriver
from websockets.sync.client import connect

from nora.boards.model import PAGE
from nora.cell import Cell
from nora.home import Home
from nora.policy import VIEWER
from surfaces.display.gate import Token
from surfaces.display.screenshot import FLAGS, chromium

ANY_PORT = "[display]\nport = 0\n"
PHONE, WALL = (390, 844), (1920, 1080)


@contextmanager
def open_browser():
    driver = shutil.which("chromedriver")
    if not (driver and chromium()):
        pytest.skip("Chromium is missing: sudo apt install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium()
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def resize(browser, size):
    metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
    return browser.execute_script(script, selector)


def page_url(home):
    """The link, as `nora display` prints it."""
    with closing(Cell.open(Home(home), VIEWER)) as cell:
        return Token(Home(home)).link(cell.get(PAGE)["url"])


class Screen:
    """What a page is sent, put together as the page does."""

    def __init__(self, url, **options):
        _, host, _, query, _ = urlsplit(url)
        options = {"origin": f"http://{host}", "proxy": None, "max_size": None} | options
        self._opening, self.view = connect(f"ws://{host}/live?{query}", **options), {}

    def __enter__(self):
        self.socket = self._opening.__enter__()
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, do, what, **about):
        self.socket.send(json.dumps({"do": do, "what": what, **about}))

    def until(self, probe):
        while not (self.view and (found := probe(self.view))):
            self.view |= json.loads(self.socket.recv(20))
        return found
