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
os.environ["MPLBACKEND"] = "agg"  # no test may open a window


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty store, and a download address that stays on this machine."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("BACKTESTER_HOME", str(folder))
    monkeypatch.setenv("BACKTESTER_DATA_URL", "unset://a-test-must-start-its-own-server")
    monkeypatch.delenv("COLUMNS", raising=False)  # it would wrap the messages that tests read
    return folder


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and known answers."""
    if not os.environ.get("BACKTESTER_TEST_DATA"):
        pytest.skip("BACKTESTER_TEST_DATA is not set")
    return Path(os.environ["BACKTESTER_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def formulas():
    """Values of single formulas, from a separate implementation."""
    return json.loads(Path(__file__).with_name("formulas.json").read_text("utf-8"))


@pytest.fixture
def backtest(capsys, monkeypatch):
    """Run the command in this process, 80 columns wide, and give its `out` and `err`."""
    from backtester.cli.main import main
    from backtester.reports import console

    monkeypatch.setattr(console.out, "width", 80)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def command(*arguments, status=0):
        monkeypatch.setattr("sys.argv", ["backtest", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == status, printed.err
        return printed

    return command
