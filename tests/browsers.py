"""Opening a page in a real browser, from a server on this machine, and asking it something."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Thread

import psutil
import pytest

BROWSERS = ("chromium", "firefox")
# The page runs in a frame, since a window cannot be as narrow as a phone.
_FRAME = """<body style="margin:0">
<iframe src="/page" style="width:{}px;height:800px;border:0"></iframe>
<script>onmessage = event => fetch("/", {{method: "POST", body: event.data}})</script>"""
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


def _command(browser, profile):
    program = shutil.which(browser) or shutil.which(f"{browser}-esr")
    if not program:
        pytest.skip(f"{browser} is not installed")
    profile.mkdir()
    if browser == "firefox":
        lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in _FIREFOX_STAYS_HERE.items())
        (profile / "user.js").write_text("".join(lines))
        return [program, "--headless", "--no-remote", "--profile", profile]
    quiet = "gpu quic background-networking component-update sync"
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet.split())]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    return [program, *flags, f"--user-data-dir={profile}"]


def answer_of(browser, page, script, folder, width=1200):
    """What the body of an async function returns, once the page's charts are drawn."""
    command, answers = _command(browser, folder / browser), Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            text = page + _ASKING % script if self.path == "/page" else _FRAME.format(width)
            self.wfile.write(text.encode())

        def do_POST(self):
            answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        opened = psutil.Popen([*command, address], env=os.environ | {"HOME": str(folder)}, **quiet)
        try:
            answer = answers.get(timeout=120)
        finally:
            for process in [*opened.children(recursive=True), opened]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            opened.wait()
            server.shutdown()
    assert "error" not in answer, answer
    return answer
