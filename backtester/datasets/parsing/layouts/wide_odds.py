"""The wide tables with columns like Odd_H_FT, which come from FootyStats or from the exchange."""

from collections.abc import Mapping

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.reshaping import with_changed
from backtester.datasets.parsing.values.numbers import number
from backtester.market.selections import STATISTIC_TALLIES

_STATISTICS = "|".join(["goals", *(t.name for t in STATISTIC_TALLIES if not t.at_half_time)])
NAMES = {
    "(?:ht_goals_(h|a)|goals_(h|a)_ht)": r"\1\2_half_time_goals",
    f"(?:ft_)?(?:total_)?({_STATISTICS})_(h|a)(?:ome|way)?(?:_ft)?": r"\2_\1",
    "rodada": "round",
}
_AT_THE_EXCHANGE = NAMES | {"(?:odd|cs|double_chance).*": r"BFE \g<0>"}
_NO_OFFER = 900  # 990 and 1000 end the exchange's ladder, and stand even for a likely 1-1


def _is_wide(names: set[str]) -> bool:
    return not names.isdisjoint({"oddh", "oddhft", "ftoddh", "ftoddsh", "ftoddmlh", "oddshft"})


def _without_top_prices(table: TextTable, _: Mapping[str, int]) -> TextTable:
    scores = (n for n, name in enumerate(table.header) if squash(name).startswith(("cs", "oddcs")))
    return with_changed(table, dict.fromkeys(scores, lambda t: "" if number(t) >= _NO_OFFER else t))


_UNKNOWN_COUNTS = {"(home|away)_.+": {r"-1([.,]0+)?": ""}}
WIDE = KnownLayout("a wide Odd_* table", _is_wide, NAMES, _UNKNOWN_COUNTS, place=3)
BACK_AND_LAY = KnownLayout(
    "a wide Odd_* table of the exchange",
    lambda names: not names.isdisjoint({"oddhback", "oddhlay", "oddhftback", "ftoddhback"}),
    _AT_THE_EXCHANGE,
    place=1,
)
ONE_SIDED = KnownLayout(
    "a wide Odd_* table of the exchange",
    # Only the exchange has a price for any other home win, which these tables call goleada.
    lambda names: not names.isdisjoint({"csgoleadah", "oddcsgoleadah"}),
    _AT_THE_EXCHANGE,
    reshape=_without_top_prices,
    caution="does not say whether its correct scores are prices to back or to lay, so distrust a "
    f"profit from backing them. Those of {_NO_OFFER} or more stand for no offer, and are not read.",
    place=2,
)
