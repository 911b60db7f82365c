"""The page in Chromium."""

import base64
import io

import av
import pytest
from selenium.webdriver.common.by import By

from nora.cell import Cell
from nora.home import Home
from tests.support.appliance import eventually, free_port
from tests.support.browser import PHONE, WALL, page_url, resize, texts

MARKUP = '<img src=x onerror="document.title=1"></script><b>x</b>'
RED = "rgb(255, 107, 107)"
ROWS = [
    {"name": "front door", "status": "online", "model": "Reolink RLC-810A", "fps": 25},
    {"name": "garage", "status": "offline", "model": "Tapo C310 " + "x" * 80, "fps": 0},
]
OFFLINE_RED = [{"when": {"column": "status", "value": "offline"}, "colour": "red"}]


@pytest.fixture
def page(browser, running, client):
    resize(browser, WALL)
    browser.get(page_url(running.home))
    browser.get_log("browser")
    return browser


@pytest.fixture
def believe(running):
    cell = Cell.open(Home(running.home), "garden")
    yield lambda key, value: cell.put(f"world/garden/{key}", value)
    cell.close()


def style(page, selector, name):
    return page.execute_script(
        "return getComputedStyle(document.querySelector(arguments[0]))[arguments[1]]",
        selector,
        name,
    )


def test_it_follows_the_cell_and_the_talk_without_reloading(page, client, believe):
    page.execute_script("window.loadedOnce = true")
    believe("beds/north", {"name": "north", "status": "online"})
    page.find_element(By.ID, "words").send_keys("put the beds on a board\n")
    eventually(lambda: texts(page, ".row > *") == ["north", "online"])
    believe("beds/north", {"name": "north", "status": "offline"})
    eventually(lambda: texts(page, ".row > *") == ["north", "offline"])
    assert style(page, ".row", "color") != RED
    client.say("make the offline ones red")
    eventually(lambda: style(page, ".row", "color") == RED)
    eventually(lambda: "I've made the offline ones red." in texts(page, "#conversation .nora"))
    assert "put the beds on a board" in texts(page, "#conversation .person")
    assert page.execute_script("return window.loadedOnce")


@pytest.mark.parametrize(("size", "least_font"), [(PHONE, 16), (WALL, 18)])
def test_every_widget_fits_the_screen(page, client, size, least_font):
    picture = "data:image/gif;base64,R0lGODlhAQABAAAAACwAAAAAAQABAAACAkwBADs="
    widgets = [
        {"kind": "table", "data": ROWS, "rules": OFFLINE_RED},
        {"kind": "tiles", "data": ROWS},
        {"kind": "number", "data": ROWS, "only": [OFFLINE_RED[0]["when"]], "unit": "down"},
        {"kind": "chart", "data": ROWS},
        {"kind": "chart", "data": [3, 1, 4]},
        {"kind": "image", "data": picture},
        {"kind": "text", "text": "Bins go out on Tuesday"},
        {"kind": "control", "text": "check the cameras"},
    ]
    resize(page, size)
    client.call("display.put", title="Everything", widgets=widgets)
    eventually(lambda: len(texts(page, ".widget")) == len(widgets))
    assert texts(page, ".number .figure") == ["1down"]
    assert len(texts(page, ".bar")) == 2
    assert len(texts(page, "polyline")) == 1
    eventually(lambda: page.execute_script("return document.querySelector('img').naturalWidth"))
    too_wide = "return [...document.querySelectorAll('html, main, .body')]"
    too_wide += ".filter(node => node.scrollWidth > node.clientWidth).map(node => node.outerHTML)"
    assert page.execute_script(too_wide) == []
    assert page.execute_script("return document.documentElement.scrollHeight") == size[1]
    zoom, font = style(page, "#widgets", "zoom"), style(page, "tbody td", "fontSize")
    assert float(zoom) * float(font.removesuffix("px")) >= least_font
    assert page.get_log("browser") == []
    loaded = page.execute_script("return performance.getEntriesByType('resource').map(r => r.name)")
    assert loaded and all(url.startswith(page.current_url) for url in loaded)


def test_a_wall_shows_a_whole_board_as_large_as_it_fits(page, client):
    last = "return document.querySelector('tbody tr:last-child').getBoundingClientRect()"
    heights = []
    for count in (6, 24):
        rows = [{"name": f"camera {number}", "status": "online"} for number in range(count)]
        client.call("display.put", title="Cameras", widgets=[{"kind": "table", "data": rows}])
        eventually(lambda count=count: len(texts(page, "tbody tr")) == count)
        assert page.execute_script(last)["bottom"] < WALL[1]
        heights.append(page.execute_script(last)["height"])
    assert heights[0] > 60 > heights[1]


def test_names_and_payloads_stay_text(page, client, believe):
    believe(
        "sign", [{"name": MARKUP, MARKUP: MARKUP, "url": f"rtsp://me:p@ss{'#' * 300}@cam/live"}]
    )
    bound = [
        {"kind": kind, "title": MARKUP, "source": "world/garden/sign"}
        for kind in ("table", "tiles", "text")
    ]
    client.call("display.put", title=MARKUP, widgets=bound)
    client.say(MARKUP)
    for _ in ("over the socket", "in the first view"):
        eventually(lambda: texts(page, "h1") == [MARKUP] and MARKUP in texts(page, ".person"))
        assert texts(page, "tbody td") == [MARKUP, MARKUP, "rtsp://***@cam/live"]
        assert texts(page, "img") == []
        assert "p@ss" not in page.page_source
        page.refresh()


def test_a_custom_widget_has_its_data_and_nothing_else(page, client, believe):
    html = """<p id="rows"></p><p id="reach"></p><script>
        function render(rows) { document.getElementById("rows").textContent = rows[0].value }
        const found = [];
        try { parent.document.title; found.push("parent") } catch {}
        try { document.cookie; found.push("cookies") } catch {}
        fetch("/icon.svg", {mode: "no-cors"}).then(() => found.push("network"), () => {})
            .then(() => reach.textContent = `[${found}]`);
    </script>"""
    believe("rain", 3)
    widget = {"kind": "custom", "html": html, "source": "world/garden/rain"}
    client.call("display.put", title="Rain", widgets=[widget])
    page.switch_to.frame(eventually(lambda: page.find_elements(By.TAG_NAME, "iframe"))[0])
    try:
        eventually(lambda: texts(page, "p") == ["3", "[]"])
        believe("rain", 7)
        eventually(lambda: texts(page, "#rows") == ["7"])
    finally:
        page.switch_to.default_content()


def test_a_screen_keeps_its_own_tab_until_nora_shows_another(page, client):
    for title in ("One", "Two"):
        client.call("display.put", title=title, widgets=[{"kind": "text", "text": title}])
    eventually(lambda: texts(page, "h1") == ["Two"])
    page.execute_script("document.querySelector('#tabs button').click()")
    eventually(lambda: texts(page, "h1") == ["One"])
    client.say("show the two board")
    eventually(lambda: texts(page, "h1") == ["Two"])


def test_a_screenshot_shows_the_board(browser, client):
    widget = {"kind": "table", "data": ROWS}

    def red_pixels():
        image = client.call("display.screenshot", width=800, height=480)["image"]
        with av.open(io.BytesIO(base64.b64decode(image.partition(",")[2]))) as png:
            pixels = next(png.decode()).to_ndarray(format="rgb24")
        assert pixels.shape == (480, 800, 3)
        return (pixels == (255, 107, 107)).all(axis=2).sum()

    client.call("display.put", title="Cameras", widgets=[widget])
    assert red_pixels() == 0
    client.call("display.edit", change={"rules": OFFLINE_RED})
    assert red_pixels() > 20


def test_the_page_and_its_boards_come_back_after_a_power_cut(browser, appliance):
    nora = appliance(f"[display]\nport = {free_port()}\n").start()
    nora.call("display.put", title="Cameras", widgets=[{"kind": "table", "data": ROWS}])
    nora.say("make the offline ones red")
    boards = nora.call("display.boards")
    browser.get(page_url(nora.home))
    nora.kill()
    eventually(lambda: "out of date" in texts(browser, "#state")[0])
    assert nora.start().call("display.boards") == boards
    eventually(lambda: "out of date" not in texts(browser, "#state")[0])
    assert len(texts(browser, "tr.red")) == 1
    nora.say("undo the change to the board")
    eventually(lambda: texts(browser, "tr.red") == [])
