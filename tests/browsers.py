"""Real browsers, driven with a mouse and a keyboard, which reach nothing but this machine."""

import json
import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait

BROWSERS = ("chromium", "firefox")
# A saved page opens in a frame, since a window cannot be as narrow as a phone.
_FRAME = """<body style="margin:0">
<iframe src="asked.html" style="width:{}px;height:800px;border:0"></iframe>
<script>onmessage = event => window.answer = event.data</script>"""
_ASKING = """<script>addEventListener("load", async () => {
  const charts = [...document.querySelectorAll(".chart")];
  const drawn = () => charts.every(c => c.classList.contains("drawn"));
  while (!drawn()) await new Promise(resolve => setTimeout(resolve, 20));
  const answer = await (async () => { %s })().catch(error => ({error: `${error}`}));
  parent.postMessage(JSON.stringify(answer), "*");
})</script>"""
_FIREFOX_STAYS_HERE = {
    "network.dns.forceResolve": "127.0.0.1",
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
}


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


def answer_of(browser, page, script, folder, width=1200):
    """What the body of an async function returns, once a saved page's charts are drawn."""
    (folder / "asked.html").write_text(page + _ASKING % script, encoding="utf-8")
    (frame := folder / "frame.html").write_text(_FRAME.format(width))
    with driven(browser, folder) as driver:
        driver.get(frame.as_uri())
        wait = WebDriverWait(driver, 120, 0.05)
        answer = json.loads(wait.until(lambda _: driver.execute_script("return window.answer")))
    assert "error" not in answer, answer
    return answer
