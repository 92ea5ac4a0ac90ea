"""From a model's parameters `target`, `markets` and `line` to the questions that it is asked."""

from collections.abc import Sequence

from backtester.engine.offers import Offers
from backtester.errors import BacktestError, unknown
from backtester.market.selections import MARKETS
from backtester.strategies.models.targets import (
    EVERY_LINE,
    GOALS,
    MAIN_LINE,
    TARGETS,
    Target,
    target_named,
)

EVERY_MARKET = "all"


def one_question(target: str, markets: Sequence[str], line: float | str | None) -> Target:
    """A model that learns one question learns it at one line: by default the market's usual one,
    and in a market that has none, each match's main line.
    """
    if markets or line == EVERY_LINE:
        raise BacktestError(
            f"A model of {target} answers one question, at one line. To price several, learn two "
            f"expected goals: target={GOALS}."
        )
    question = target_named(target)
    if line is None and question.market.lines:
        line = question.market.lines.usual
    return question if line is None else question.at(line)


def goal_questions(
    target: str, markets: Sequence[str], line: float | str | None, offers: Offers | None = None
) -> tuple[Target, list[Target]]:
    """The question that expected goals forecast, and those that they bet on.

    `all` is every line of every market that goals decide, and that the offers quote.
    """
    names = [markets] if isinstance(markets, str) else list(dict.fromkeys(markets))
    for name in names:
        if name not in (*MARKETS, EVERY_MARKET):
            raise unknown("market", name, (*MARKETS, EVERY_MARKET))
    if every := EVERY_MARKET in names:
        line = EVERY_LINE if line is None else line
        priced = (m for m in MARKETS.values() if offers is None or len(offers.book(m)))
        names = [market.name for market in priced if market.tally.follows_goals]
    bet_on = [Target.of(MARKETS[name]) for name in names]
    if target != GOALS:
        main = target_named(target)
    else:
        scored = (each for each in bet_on if len(each.among) <= 3 and not every)
        main = next(scored, TARGETS["result"])
    bet_on = [main if each.market is main.market else each for each in bet_on] or [main]
    for market in (each.market for each in (main, *bet_on)):
        if not market.tally.follows_goals:
            raise BacktestError(f"Expected goals say nothing about {market.name}.")
    if line is not None and not any(each.market.lines for each in (main, *bet_on)):
        main.at(line)  # which refuses a number
    main, *bet_on = (
        each.at(MAIN_LINE if line is None else line) if each.market.lines else each
        for each in (main, *bet_on)
    )
    return main, bet_on
