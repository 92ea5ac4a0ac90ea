"""The command on machines that are set up otherwise than a developer's."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def python(code, folder=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=os.environ | environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def test_windows_does_not_expand_a_glob_before_we_see_it(backtest, monkeypatch):
    given = {}

    def app(**keywords):
        given.update(keywords)
        sys.exit()

    monkeypatch.setattr("backtester.cli.app.build", lambda _: app)
    backtest("data", "--data", "*.csv")
    assert given == {"windows_expand_args": False}


def test_kernels_compile_where_numba_may_keep_nothing(tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in the way stops even root
    (tmp_path / "mine.py").write_text(
        "from backtester.learning.kernels import compiled\n@compiled\ndef twice(x): return 2 * x"
    )
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), f"{os.devnull}/x")
    assert python("import mine; print(mine.twice(2))", tmp_path, **nowhere) == "4"


def test_the_run_that_compiles_the_kernels_gives_the_same_digits_as_later_runs(tmp_path):
    code = "from backtester import *\n"
    code += "result = run('ga:population=6,generations=2', simulate(seasons=4, teams=14))\n"
    code += "print(result.forecasts.to_csv(), result.ledger.to_csv())"
    first, second = (python(code, ROOT, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first == second
    assert len(first) > 1000


def test_time_zones_need_none_from_the_system():
    assert '"tzdata' in (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    python("import backtester.datasets.loading, backtester.runs.live.picks", PYTHONTZPATH="")


def test_nothing_private_is_imported_from_scikit_learn():
    private = re.compile(r"from sklearn(\S*\._|\S* import (\([^)]*|.*)\b_)")
    files = ROOT.glob("backtester/**/*.py")
    assert [file for file in files if private.search(file.read_text(encoding="utf-8"))] == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_file_names_need_not_be_utf8(backtest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = os.fsdecode(b"caf\xe9")
    shutil.copy(ROOT / "datasets/own_matches.csv", f"{name}.csv")
    shutil.copy(ROOT / "datasets/tips.csv", f"{name}.tips")
    shutil.copy(ROOT / "datasets/extra_columns.csv", f"{name}.extra")
    shutil.copy(ROOT / "strategies/short_home.py", f"{name}.py")
    strategies = (f"{name}.py", f"tips:file={name}.tips")
    files = (f"--html={name}.html", f"--bets={name}.bets")
    extra = (f"--extra={name}.extra", "--known=after")
    for data in (".", f"{name}.csv"):
        assert "caf\\xe9" in backtest("run", *strategies, "--data", data, *extra, *files).out
    for format in ("table", "json", "csv"):
        assert backtest("data", "--data=.", "--dropped", "--format", format).out
    assert "caf\\xe9.py" in backtest("show", 1, "--source").out
    assert "caf\\xe9.tips" in backtest("runs", "--format=csv").out


@pytest.mark.parametrize("words", [("--system", "caf\udce9"), ("--system", "caf\udce9.x")])
def test_an_argument_that_is_not_utf8_gets_a_message(backtest, words):
    bet = ("A v B", "home", "--odds=2", "--stake=1", "--date=2024-01-05")
    assert "is not UTF-8 text" in backtest("journal", "add", *bet, *words, status=1).err
    assert "is not UTF-8" in backtest("journal", "add", "\udce9 v B", *bet[1:], status=1).err
    assert "A v B" not in backtest("journal", "history").out


def test_parquet_alone_needs_polars(backtest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export = ("feature-table", "--demo", "--seasons=2020", "--output")
    backtest(*export, "a.parquet")
    monkeypatch.setitem(sys.modules, "polars", None)
    backtest(*export, "a.csv")
    assert "football-backtester[polars]" in backtest(*export, "b.parquet", status=1).err
    assert "football-backtester[polars]" in backtest("data", "--data=a.parquet", status=1).err
