"""Real browsers, driven with a mouse and a keyboard, which reach nothing but this machine."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver

from tests.browsers import _FIREFOX_STAYS_HERE


def _found(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not installed")


def _chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = _found("chromium")
    quiet = "gpu quic background-networking component-update sync"
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet.split())]
    flags += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    for flag in flags:
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(_found("chromedriver")))


def _firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = _found("firefox", "firefox-esr")
    options.add_argument("--headless")
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    for name, value in (_FIREFOX_STAYS_HERE | saving).items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(
        _found("geckodriver"), env=os.environ | {"HOME": str(downloads)}
    )
    return webdriver.Firefox(options, service)


@contextmanager
def driven(browser, downloads):
    with {"chromium": _chromium, "firefox": _firefox}[browser](downloads) as driver:
        driver.set_window_size(1400, 1100)
        yield driver
