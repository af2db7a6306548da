"""Headless Chromium without a network. As a program, it pictures a report:

chromium.py REPORT.html PICTURE.png [HEIGHT]
"""

import os
import shutil
import sys
from pathlib import Path

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service

DESKTOP_WIDTH = 1064


def find(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise FileNotFoundError(f"{program} is not on PATH")
    return path


def start() -> Chrome:
    options = ChromeOptions()
    options.binary_location = find("chromium")
    for flag in (
        "--headless",
        "--hide-scrollbars",
        "--no-first-run",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-sync",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # It does not start as root otherwise.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = Chrome(service=Service(find("chromedriver")), options=options)
    browser.set_script_timeout(300)
    return browser


def show(
    browser: Chrome,
    page: Path,
    width: int = DESKTOP_WIDTH,
    height: int = 800,
    scheme: str = "light",
) -> None:
    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
    )
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia",
        {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
    )
    browser.get(page.resolve().as_uri())


if __name__ == "__main__":
    report, picture, *height = sys.argv[1:]
    with start() as chromium:
        show(chromium, Path(report), height=int(height[0]) if height else 800)
        Path(picture).write_bytes(chromium.get_screenshot_as_png())
