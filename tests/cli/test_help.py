import re
import subprocess
import sys

from backtester.cli.app import COMMANDS


def headings(text):
    return re.findall(r"^(\S.*):$", text, re.MULTILINE)


def test_every_command_is_listed_whole_under_a_job(backtest):
    shown = backtest("--help").out
    assert headings(shown)[1:3] == ["Test an idea", "Get data"]
    assert "Commands" not in headings(shown)
    assert all(f"\n  {name} " in shown for name in COMMANDS)
    assert "..." not in shown.split("Options:")[1]


def test_options_are_grouped_by_job(backtest):
    shown = backtest("run", "--help").out
    assert headings(shown) == ["Arguments", "Options", "Data", "Prices and stakes", "Report"]
    assert "--commission" in shown.split("Prices and stakes:")[1].split("Report:")[0]


def test_the_help_loads_neither_numpy_nor_the_reports():
    code = (
        "import sys; from backtester.cli.app import build; build(); "
        "sys.exit('numpy' in sys.modules or 'backtester.reports' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
