"""Headless Chromium, which reaches nothing but loopback."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from rig.processes import ROOT, wait_for

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP other.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
AXE = ROOT / "build/web/node_modules/axe-core/axe.min.js"
FIND_BARRIERS = """axe.run({resultTypes: ['violations']})
  .then(found => arguments[0](found.violations
  .filter(each => ['serious', 'critical'].includes(each.impact))
  .map(each => `${each.id}: ${each.nodes[0].html}`)))"""


class Browser(webdriver.Chrome):
    def __init__(self, profile, has_webgl=False):
        """With no GPU, WebGL takes much of a processor."""
        webgl = "--enable-unsafe-swiftshader" if has_webgl else "--disable-3d-apis"
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, webgl, *as_root, f"--user-data-dir={profile}"]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        super().__init__(options, webdriver.ChromeService(shutil.which("chromedriver")))

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def text_of(self, selector):
        script = "return document.querySelector(arguments[0])?.innerText ?? ''"
        return self.execute_script(script, selector)

    def wait_for_text(self, selector, text):
        wait_for(lambda: text in self.text_of(selector), f"'{text}' in {selector}")

    def fill(self, name, text):
        field = self.one(f"form:not([hidden]) [name={name}]")
        field.clear()
        field.send_keys(text)

    def note_of(self, name):
        """What is said under a field."""
        return self.text_of(f"form:not([hidden]) label:has([name={name}]) .note")

    def type(self, *keys):
        ActionChains(self).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(120):
            if self.execute_script("return document.activeElement.matches(arguments[0])", selector):
                return
            self.type(Keys.TAB)
        raise AssertionError(f"the keyboard cannot reach {selector}")

    def press(self, selector):
        """With the keyboard alone."""
        self.tab_to(selector)
        self.type(Keys.ENTER)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return self.execute_script(script, selector)

    def follow(self, text, within="body"):
        self.one(within).find_element(By.LINK_TEXT, text).click()

    def check_accessible(self):
        self.execute_script(AXE.read_text())
        barriers = self.execute_async_script(FIND_BARRIERS)
        assert not barriers, (self.current_url, barriers)

    def check_looks(self, name, check=lambda: None):
        """Wide and narrow, light and dark. FOLDPOST_SCREENSHOTS names a folder for pictures."""
        backgrounds = set()
        for width, scheme in ((360, "dark"), (360, "light"), (1280, "dark"), (1280, "light")):
            feature = {"name": "prefers-color-scheme", "value": scheme}
            self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
            screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
            self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            root = "return document.documentElement"
            wait_for(
                lambda root=root: self.execute_script(f"{root}.scrollWidth <= innerWidth"),
                f"{name} to fit",
            )
            backgrounds.add(self.one("body").value_of_css_property("background-color"))
            if (width, scheme) in ((360, "dark"), (1280, "light")):
                check()
            if folder := os.environ.get("FOLDPOST_SCREENSHOTS"):
                screen["height"] = self.execute_script(f"{root}.scrollHeight")
                self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
                self.save_screenshot(Path(folder, f"{name}-{width}-{scheme}.png"))
        assert len(backgrounds) == 2
