import socket
import time
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from backtester import seal
from backtester.explorer.server import ACTIONS, MOST_BYTES
from backtester.runs.storage.saved_tries import saved_tries
from tests.explorer.serving import exploring
from tests.platforms import not_on_windows


def client_of(address):
    url = httpx.URL(address)
    return httpx.Client(base_url=url.copy_with(query=None), params=url.params, trust_env=False)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BACKTESTER_HOME", str(tmp_path_factory.mktemp("home")))
        seal("2022-", demo=True)
        with exploring("--demo") as (address, process), client_of(address) as client:
            patch.undo()
            yield client, process


@pytest.fixture
def client(served):
    return served[0]


@not_on_windows("process of its own behind a virtual environment's python")
def test_it_listens_on_loopback_alone(served):
    connections = psutil.Process(served[1].pid).net_connections()
    assert {each.laddr.ip for each in connections if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("name", ["", "script.js", "nothing", *ACTIONS])
def test_every_address_needs_the_token_the_host_and_the_origin(client, name):
    method, port = "POST" if name in ACTIONS else "GET", client.base_url.port
    for wrong in (
        {"params": {"token": ""}},
        {"params": {"token": "é"}},
        {"headers": {"Host": f"example.test:{port}"}},
        {"headers": {"Origin": "http://example.test"}},
        {"headers": {"Origin": "http://127.0.0.1:1"}},
        {"headers": {"Origin": "null"}},
    ):
        reply = client.request(method, name, json={}, **wrong)
        assert reply.status_code == 403
        assert client.params["token"] not in reply.text


def test_the_page_is_served_under_either_name_of_this_machine(client):
    host = f"localhost:{client.base_url.port}"
    reply = client.get("", headers={"Host": host, "Origin": f"http://{host}"})
    assert "Your rule" in reply.text
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


@pytest.mark.parametrize("name", ["page", "load", "__init__", "report.css", "validate"])
def test_nothing_else_is_served_and_a_get_changes_nothing(client, name):
    assert client.get(name).status_code == 404
    assert name in ACTIONS or client.post(name, json={}).status_code == 404


def test_a_request_runs_no_file_and_no_python(client, tmp_path):
    marker = tmp_path / "ran"
    (code := tmp_path / "mine.py").write_text(f"open({str(marker)!r}, 'w')")
    (rules := tmp_path / "mine.rules").write_text("back home")
    python = f"back home if __import__('pathlib').Path({str(marker)!r}).touch()"
    for rule in (str(code), str(rules), "favourite", python):
        for action in ("figures", "keep", "file", "validate", "picks"):
            assert client.post(action, json={"rule": rule}).json()["error"]
    assert not marker.exists()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"\xff", 400),
        (b'{"rule": 1}', 400),
        (b'{"rule": "\xff"}', 400),
        (b'{"data": "E0.csv"}', 400),
        (b" " * (MOST_BYTES + 1), 413),
    ],
    ids=range(6),
)
def test_a_bad_request_is_refused(client, body, status):
    assert client.post("figures", content=body).status_code == status
    assert "error" not in client.post("figures", json={}).json()


def test_tries_are_saved_after_a_pause():
    seal("2022-", demo=True)
    with exploring("--demo") as (address, _), client_of(address) as client:
        client.post("figures", json={})
        deadline = time.monotonic() + 30
        while not saved_tries().by_subject and time.monotonic() < deadline:
            time.sleep(0.1)
        assert saved_tries().by_subject


@not_on_windows("signal that a program can answer")
def test_tries_are_saved_when_it_is_stopped():
    seal("2022-", demo=True)
    with exploring("--demo") as (address, process), client_of(address) as client:
        client.post("figures", json={})
    assert process.returncode == 0
    assert saved_tries().by_subject
    assert len(urlsplit(address).query) > 40


def test_a_port_in_use_and_wrong_options_are_reported_in_the_terminal(backtest):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = backtest("explore", "--demo", "--no-browser", "--port", port, status=1)
    assert f"Cannot listen on port {port}" in said.err
    assert "XYZ" in backtest("explore", "--demo", "--no-browser", "--odds", "XYZ", status=1).err
