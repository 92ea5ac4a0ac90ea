"""Opening an HTML report of over 100,000 bets, until its charts are drawn, in each browser."""

import tempfile
from pathlib import Path

from backtester import load, run, write_html
from benchmarks.measure import show, site
from tests.browsers import BROWSERS, answer_of


def main():
    result = run("favourite", load(site()))
    with tempfile.TemporaryDirectory() as folder:
        write_html(result, path := Path(folder) / "report.html")
        page = path.read_text(encoding="utf-8")
        for browser in BROWSERS:
            opened = answer_of(browser, page, "return {ms: performance.now()}", Path(folder))
            job = f"{result.bets:,} bets, {len(page) / 1e6:.0f} MB, in {browser}"
            show(job, opened["ms"] / 1e3, target="2 s")


if __name__ == "__main__":
    main()
