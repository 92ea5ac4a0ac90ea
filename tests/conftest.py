import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty store, and a download address that stays on this machine."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("BACKTESTER_HOME", str(folder))
    monkeypatch.setenv("BACKTESTER_DATA_URL", "unset://a-test-must-start-its-own-server")
    return folder


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and known answers."""
    if not os.environ.get("BACKTESTER_TEST_DATA"):
        pytest.skip("BACKTESTER_TEST_DATA is not set")
    return Path(os.environ["BACKTESTER_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def formulas(shared):
    return json.loads((shared / "known-answers/formulas.json").read_text())
