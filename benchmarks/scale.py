"""Time and peak memory of every strategy and command, at four sizes.

Arguments narrow it to some sizes or jobs: python -m benchmarks.scale season league favourite
"""

import sys
import tempfile
from pathlib import Path

from backtester.strategies.loading.specs import built_in_names
from benchmarks.measure import BIN, process, site

SIZES = ("season", "league", "all", "simulated")
WRITE_SIMULATED = """
import sys
from backtester import simulate
from backtester.market.offers import Offers
matches = simulate(leagues=500)
frame = matches.to_frame()
for code, *terms in (("Avg", "avg", "usual"), ("PS", "PS", "usual"), ("PSC", "PS", "closing")):
    frame[[code + o for o in "HDA"]] = Offers.of(matches, *terms).book().prices.round(2)
for season, rows in frame.groupby("season"):
    rows.to_csv(f"{sys.argv[1]}/{season[:4]}.csv", index=False, float_format="%g")
"""
WRITE_TIPS = """
import sys
from backtester import load
tips = load(sys.argv[1], league=sys.argv[3:]).to_frame()[["date", "home", "away"]][::10]
tips.assign(selection="draw", p_draw=0.3).to_csv(sys.argv[2], index=False)
"""
IN_PYTHON = """
import sys
import backtester
spec, matches = sys.argv[1], backtester.load(sys.argv[2], league=sys.argv[3:])
print(backtester.{call})
"""
FIRST_FIGURES = """
import sys
from urllib.request import ProxyHandler, build_opener
from tests.explorer.serving import exploring
with exploring(*sys.argv[1:]) as (address, _):
    fetch = build_opener(ProxyHandler({})).open
    fetch(address).read()
    fetch(address.replace("/?", "/figures?"), b"{}").read()
"""
RULE = "back team if odds < 2.5 and place_team <= 6 and form_points_opponent < 1.5"
AS_OF = "2025-03-07"
SHORT_HOME = Path(__file__).parent.parent / "strategies/short_home.py"


def jobs(path, leagues, folder):
    """Each job's name, and its command lines."""
    backtest, data = BIN / "backtest", ["--data", path, *(f"--league={code}" for code in leagues)]

    def python(call, spec=RULE):
        return [sys.executable, "-c", IN_PYTHON.format(call=call), spec, path, *leagues]

    yield "data", [[backtest, "data", *data]]
    for name in built_in_names():
        spec = f"{name}:file={folder}/tips.csv" if name in ("tips", "predictions") else name
        yield name, [[backtest, "run", spec, *data], python("run(spec, matches)", spec)]
    for name, call, *arguments in (
        ("rule", "run(spec, matches)", "run", RULE),
        ("rule --by", "run(spec, matches).by('elo_gap')", "run", RULE, "--by=elo_gap"),
        (
            "rule --grid",
            "run(spec, matches).grid('league', 'season')",
            "run",
            RULE,
            "--grid=league,season",
        ),
        ("rule picks", f"picks(spec, matches, as_of='{AS_OF}')", "picks", RULE, f"--as-of={AS_OF}"),
        ("feature-table", "feature_table(matches)", "feature-table"),
        ("discover", "discover(matches)", "discover", "--html", folder / "discover.html"),
    ):
        yield name, [[backtest, *arguments, *data], python(call)]
    yield "explore", [[sys.executable, "-c", FIRST_FIGURES, *data]]
    yield "seal", [[backtest, "seal", "2022-"]]
    yield (
        "seal and validate",
        [[backtest, "validate", RULE, *data], python("validate(spec, matches)")],
    )
    yield "seal --open", [[backtest, "seal", "--open"]]
    for name, *arguments in (
        ("show", 1),
        ("compare", 1, 2),
        ("runs",),
        ("show --details", 1),
        ("show --html", folder / "report.html", 1),
        ("show --bets", folder / "bets.csv", 1),
        ("sweep", SHORT_HOME, "--param=max_odds=1.2:3.1:0.1", *data),
        ("sweep --html", folder / "sweep.html", SHORT_HOME, "--param=max_odds=1.2:3.1:0.1", *data),
        ("evolve", "--runs=2", "--holdout=0.2", *data),
        ("picks", "favourite", f"--as-of={AS_OF}", "--record", *data),
        ("picks --html", folder / "picks.html", RULE, f"--as-of={AS_OF}", *data),
        ("journal", *data),
    ):
        yield name, [[backtest, *name.split(), *map(str, arguments)]]


def main(wanted):
    names = set(wanted) - set(SIZES)
    for size in [size for size in SIZES if size in wanted] or SIZES:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            path, *leagues = {
                "season": [site() / "2425/E0.csv"],
                "league": [site(), "E0"],
                "all": [site().parent],
                "simulated": [folder / "simulated"],
            }[size]
            if size == "simulated":
                path.mkdir()
                process(sys.executable, "-c", WRITE_SIMULATED, path, repeats=1)
            # These also fill the cache, and save the two runs that `show` and `compare` report.
            process(
                sys.executable,
                "-c",
                WRITE_TIPS,
                path,
                folder / "tips.csv",
                *leagues,
                home=folder,
                repeats=1,
            )
            first = [
                "run",
                "favourite",
                "home",
                "--data",
                path,
                *(f"--league={c}" for c in leagues),
            ]
            process(BIN / "backtest", *first, home=folder, repeats=1)
            for name, commands in jobs(path, leagues, folder):
                if not names or name.split()[0] in names:
                    costs = (process(*command, home=folder, repeats=1) for command in commands)
                    shown = "; Python ".join(f"{s:7.2f} s {mb:5.0f} MB" for s, mb in costs)
                    print(f"{size:<10}{name:<18}{shown}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
