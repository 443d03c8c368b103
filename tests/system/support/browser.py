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
const colour = getComputedStyle(swatch).backgroundColor.match(/\\d+/g).map(Number);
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


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def resize(self, size, density=1):
        self.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": size[0], "height": size[1], "deviceScaleFactor": density, "mobile": size == PHONE},
        )

    def show(self, url, size=DESKTOP):
        self.resize(size)
        self.get(url)
        wait_until(lambda: self.frame() is not None and self.text("#state") != "connecting", "a picture")

    def find(self, selector):
        return self.find_element("css selector", selector)

    def texts(self, selector):
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(found => found.textContent)", selector
        )

    def text(self, selector):
        return "".join(self.texts(selector))

    def wait_text(self, selector, wanted):
        wait_until(lambda: wanted in self.text(selector), f"'{wanted}' in {selector}")

    def frame(self):
        return self.execute_script("return picture.dataset.frame ? Number(picture.dataset.frame) : null")

    def press(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def drag(self, box):
        """Over a box of the camera's pixels."""
        screen = self.find("#screen").rect
        scale = screen["width"] / self.execute_script("return picture.width")
        actions = webdriver.ActionChains(self, duration=0)
        mouse = actions.w3c_actions.pointer_action
        left, top = screen["x"] + scale * box["x"], screen["y"] + scale * box["y"]
        mouse.move_to_location(left, top).pointer_down()
        mouse.move_to_location(left + scale * box["width"], top + scale * box["height"]).pointer_up()
        actions.perform()

    def has_boxes(self):
        return self.execute_script(HAS_BOXES)

    def count_black_pixels(self):
        return self.execute_script(COUNT_BLACK)

    def count_painted(self, label, pixels):
        return self.execute_script(COUNT_PAINTED, label, pixels)

    def script_errors(self):
        return [entry["message"] for entry in self.get_log("browser") if entry["source"] != "network"]
