"""Whole runs on real data, against the results of a separate implementation."""

import json

import pytest

from backtester import load, run

RUNS = 18


@pytest.fixture(params=range(RUNS))
def known(request, shared):
    answers = json.loads((shared / "known-answers/runs.json").read_text("utf-8"))
    assert len(answers) == RUNS
    answer = answers[request.param]
    if ".py" in answer["strategy"]:
        answer["strategy"] = str(shared / "known-answers" / answer["strategy"])
    answer["data"] = [str(shared / "data/site" / pattern) for pattern in answer["data"]]
    return answer


def test_python_gives_the_known_answer(known):
    result = run(known["strategy"], load(known["data"]), **known["options"])
    figures = {name: getattr(result, name) for name in known["expected"]}
    assert figures == pytest.approx(known["expected"], rel=1e-9, abs=1e-8)


def test_the_command_gives_the_known_answer(known, backtest):
    options = [f"--{k}" if v is True else f"--{k}={v}" for k, v in known["options"].items()]
    data = [f"--data={pattern}" for pattern in known["data"]]
    printed = json.loads(backtest("run", known["strategy"], *data, *options, "--format=json").out)
    figures = {"matches": printed["matches"], **printed["strategies"][0]}
    assert {name: figures[name] for name in known["expected"]} == pytest.approx(
        known["expected"], rel=1e-9, abs=1e-8
    )


@pytest.mark.parametrize("number", range(4))
def test_lays_trades_and_multiples_give_the_known_answers(shared, number):
    answers = json.loads((shared / "known-answers/markets.json").read_text("utf-8"))
    answer = [each for each in answers if each["needs"] == "markets"][number]
    data = load([str(shared / "data" / pattern) for pattern in answer["data"]])
    result = run(str(shared / "known-answers" / answer["strategy"]), data, **answer["options"])
    assert {"bets": result.bets, "profit": result.profit} == pytest.approx(answer["expected"])
