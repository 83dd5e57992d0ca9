"""Headless Chromium, which reaches nothing but loopback."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By

from rig.processes import wait_for

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP other.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


class Browser(webdriver.Chrome):
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, *as_root, f"--user-data-dir={profile}"]:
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
        field = self.one(f"[name={name}]")
        field.clear()
        field.send_keys(text)
