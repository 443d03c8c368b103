"""Headless Chromium, driven through the viewer's page."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness import wait_until

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
]
DESKTOP, PHONE = (1280, 800), (390, 844)

# How many of the camera's pixels have, within two pixels, a line in the label's colour.
COUNT_PAINTED = """
const [label, pixels] = arguments, scale = overlay.width / picture.width, reach = Math.round(2 * scale);
const swatch = [...document.querySelectorAll("#models li")].find(row => row.title === label).firstChild;
const colour = getComputedStyle(swatch).borderColor.match(/\\d+/g).map(Number);
return pixels.filter(([x, y]) => {
  const corner = [x, y].map(value => Math.round((value + 0.5) * scale) - reach);
  const {data} = overlay.getContext("2d").getImageData(...corner, 2 * reach + 1, 2 * reach + 1);
  return data.some((_, i) => i % 4 === 0 && colour.every((value, k) => Math.abs(data[i + k] - value) < 25));
}).length;
"""
HAS_BOXES = """
return overlay.getContext("2d").getImageData(0, 0, overlay.width, overlay.height).data.some(Boolean);
"""
COUNT_BLACK = """
const {data} = picture.getContext("2d").getImageData(0, 0, picture.width, picture.height);
return data.filter((red, i) => i % 4 === 0 && red + data[i + 1] + data[i + 2] < 50).length;
"""
COUNT_ON_PLAN = """
const colour = arguments[0], {data} = plan.getContext("2d").getImageData(0, 0, plan.width, plan.height);
return data.filter((alpha, i) => i % 4 === 3 && alpha > 80
  && colour.every((value, k) => Math.abs(data[i - 3 + k] - value) < 12)).length;
"""
IS_SHOWN = "return Boolean(document.querySelector(arguments[0])?.checkVisibility({visibilityProperty: true}))"
IS_IN_SIGHT = """
const found = document.querySelector(arguments[0]), {x, y, width, height} = found.getBoundingClientRect();
return height > 0 && y + height <= innerHeight
  && document.elementsFromPoint(x + width / 2, y + height - 1).includes(found);
"""
# Keeps the texts that a canvas was given since it was last cleared.
NOTE_CAPTIONS = """
const painter = CanvasRenderingContext2D.prototype, {fillText, clearRect} = painter;
painter.clearRect = function(...area) { this.canvas.captions = []; clearRect.apply(this, area); };
painter.fillText = function(...words) { this.canvas.captions.push(words[0]); fillText.apply(this, words); };
"""


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)
        self.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": NOTE_CAPTIONS})

    def resize(self, size, density=1):
        self.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": size[0], "height": size[1], "deviceScaleFactor": density, "mobile": size == PHONE},
        )

    def set_network(self, offline=False, blocked=()):
        self.execute_cdp_cmd("Network.enable", {})
        self.execute_cdp_cmd("Network.setBlockedURLs", {"urls": list(blocked)})
        self.execute_cdp_cmd(
            "Network.emulateNetworkConditions",
            {"offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1},
        )

    def show(self, url, size=DESKTOP, wait=True):
        self.resize(size)
        self.get(url)
        wait_until(lambda: not wait or not self.is_stale(), "a picture")

    def is_stale(self):
        return self.execute_script("return document.body.classList.contains('stale')")

    def is_in_sight(self, selector):
        """To its lower edge, without scrolling."""
        return self.execute_script(IS_IN_SIGHT, selector)

    def wait_shown(self, selector, shown=True):
        wait_until(lambda: self.execute_script(IS_SHOWN, selector) == shown, f"{selector} shown: {shown}")

    def find(self, selector):
        return self.find_element("css selector", selector)

    def texts(self, selector):
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(found => found.textContent)", selector
        )

    def text(self, selector):
        return "".join(self.texts(selector))

    def wait_text(self, selector, wanted):
        try:
            wait_until(lambda: wanted in self.text(selector), f"'{wanted}' in {selector}")
        except AssertionError as error:
            raise AssertionError(f"{error}; the page says:\n{self.find('body').text}") from None

    def wait_found(self, *labels):
        """Until the list of what is in view is this."""
        wait_until(lambda: self.texts("#found .label") == sorted(labels), f"{labels} in view")

    def captions(self):
        """The labels that are drawn over the picture."""
        return self.execute_script("return overlay.captions ?? []")

    def frame(self):
        return self.execute_script("return picture.dataset.frame ? Number(picture.dataset.frame) : null")

    def press(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def slide(self, selector, value):
        self.execute_script(
            "const [slider, value] = arguments; slider.value = value; slider.oninput()",
            self.find(selector), value,
        )

    def place_of(self, x, y):
        """Where the middle of one of the camera's pixels is in the window."""
        left, top, scale = self.execute_script(
            "const {x, y, width} = picture.getBoundingClientRect(); return [x, y, width / picture.width]"
        )
        return left + scale * (x + 0.5), top + scale * (y + 0.5)

    def mouse(self, kind, place, clicks=0, held=False):
        button = "left" if clicks or held else "none"
        event = {"type": kind, "x": place[0], "y": place[1], "button": button, "clickCount": clicks}
        self.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def click_at(self, place, clicks=1):
        self.mouse("mousePressed", place, clicks)
        self.mouse("mouseReleased", place, clicks)

    def click(self, selector):
        """Returns where it clicked, for the second half of a double click."""
        self.wait_shown(f"{selector}:enabled")
        place = self.execute_script(
            "const {x, y, width, height} = document.querySelector(arguments[0]).getBoundingClientRect();"
            "return [x + width / 2, y + height / 2]", selector,
        )
        self.click_at(place)
        return place

    def tap(self, x, y):
        point = dict(zip("xy", self.place_of(x, y)))
        self.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]})
        self.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def drag(self, box):
        """Over a box of the camera's pixels."""
        end = self.place_of(box["x"] + box["width"], box["y"] + box["height"])
        self.mouse("mousePressed", self.place_of(box["x"], box["y"]), 1)
        self.mouse("mouseMoved", end, held=True)
        self.mouse("mouseReleased", end, 1)

    def has_boxes(self):
        return self.execute_script(HAS_BOXES)

    def count_black_pixels(self):
        return self.execute_script(COUNT_BLACK)

    def count_painted(self, label, pixels):
        return self.execute_script(COUNT_PAINTED, label, pixels)

    def count_on_plan(self, colour):
        """The pixels of a colour such as #79b8ff."""
        return self.execute_script(COUNT_ON_PLAN, list(bytes.fromhex(colour[1:])))

    def script_errors(self):
        return [entry["message"] for entry in self.get_log("browser") if entry["source"] != "network"]
