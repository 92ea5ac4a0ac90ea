"""Computing features on the clock, once for all the strategies that list them."""

from collections.abc import Iterable
from contextlib import nullcontext

import numpy as np

from backtester.engine.fixture_feed import FixtureFeed
from backtester.engine.user_code import blaming, fresh
from backtester.errors import BacktestError
from backtester.features.extras import PAST, PastExtra, at_offer
from backtester.features.feature import ColumnFeature, Feature
from backtester.features.settings import built_in_feature
from backtester.features.texts import own_text, text_labels
from backtester.market.arrays import Floats
from backtester.market.matches import TEXT_COLUMNS
from backtester.market.offers import Offers

Listed = str | type[Feature] | Feature
_BUILT_IN, _USERS = "built-in features", "users' features"
_MANY_MATCHES = 500_000


def _compute(offers: Offers, template: type[Feature] | Feature) -> dict[str, Floats]:
    kind = template if isinstance(template, type) else type(template)
    with (
        blaming(f"The feature {kind.__name__}"),
        fresh(template() if isinstance(template, type) else template) as feature,
    ):
        if isinstance(feature, ColumnFeature):
            return dict(zip(feature.names, feature.columns(offers), strict=True))
        feed, width = FixtureFeed.plain(offers), len(feature.names)
        table = np.empty((len(offers.matches), width))
        missing = (np.nan,) * width if width > 1 else np.nan
        feature.on_start()
        for results, fixtures, slate in feed.events(
            with_results=kind.on_result is not Feature.on_result
        ):
            for result in results:
                feature.on_result(result)
            values = [missing if v is None else v for v in map(feature.value, fixtures)]
            if np.size(found := np.array(values, float)) != len(values) * width:
                raise BacktestError(
                    f"Its value must be {width} numbers, one for each of its names."
                )
            table[offers.clock.offer_order[slate]] = found.reshape(-1, width)
    return dict(zip(feature.names, table.T, strict=True))


def feature_column(offers: Offers, written: str) -> Floats:
    """An extra column or a built-in feature, like `form_scored_home(10)`, at each offer.

    The values of a column of text are indexes into its `text_labels`.
    """
    extras = offers.matches.extras
    if written in extras:
        return at_offer(written, extras[written], offers.clock.offered, offers.closing)
    if written in TEXT_COLUMNS:
        return own_text(offers, written).known_by(offers.clock.offered)
    kept: dict[str, Floats] = offers.cached(_BUILT_IN, dict)
    if written not in kept:
        feature: Feature
        if (column := written.removeprefix(PAST)) in extras:
            feature, name = PastExtra(column, offers.matches), written
        elif column.partition("(")[0] in extras:
            raise BacktestError(f"An extra column has no settings. Leave them out of {written}.")
        else:
            feature, name = built_in_feature(written, [*extras, *TEXT_COLUMNS])
        columns = _compute(offers, feature)
        kept |= {written.replace(name, each, 1): values for each, values in columns.items()}
    return kept[written]


def _columns(offers: Offers, listed: Listed) -> dict[str, Floats]:
    if isinstance(listed, str):
        return {listed: feature_column(offers, listed)}
    if not issubclass(listed if isinstance(listed, type) else type(listed), Feature):
        raise BacktestError(f"{listed!r} is neither a feature's name nor a Feature class.")
    computed: dict[Listed, dict[str, Floats]] = offers.cached(_USERS, dict)
    if listed not in computed:
        computed[listed] = _compute(offers, listed)
    return dict(computed[listed])


def _named_columns(offers: Offers, features: Iterable[Listed]) -> dict[str, Floats]:
    columns: dict[str, Floats] = {}
    for listed in [features] if isinstance(features, str) else features:
        for name, values in _columns(offers, listed).items():
            kept = columns.setdefault(name, values)
            if kept is not values and not np.array_equal(kept, values, equal_nan=True):
                raise BacktestError(f'Two features are called "{name}". Give each its own names.')
    return columns


def feature_values(offers: Offers, features: Iterable[Listed]) -> tuple[tuple[str, ...], Floats]:
    """The features' names, and their values as each match was offered: a row for each match.

    With many matches, only this table is kept for the next strategy, so it is read-only. The
    workings, and the features that came with those listed, would take several times its memory.
    """
    kept: dict[str, Floats] = offers.cached(_BUILT_IN, dict)
    sparing = len(offers.matches) >= _MANY_MATCHES
    with offers.briefly() if sparing else nullcontext():
        columns = _named_columns(offers, features)
    if sparing:
        for name in kept.keys() - columns.keys():
            del kept[name]
    table = np.column_stack([*columns.values(), np.empty((len(offers.matches), 0))])
    if sparing:
        table.setflags(write=False)
        kept |= {n: v for n, v in zip(columns, table.T, strict=True) if kept.get(n) is columns[n]}
    return tuple(columns), table


def feed_with(offers: Offers, features: Iterable[Listed]) -> FixtureFeed:
    """The feed whose fixtures have these features.

    The last feed of named features is kept with its fixtures, since a sweep asks for it again.
    """
    if not features:
        return FixtureFeed.plain(offers)
    listed = (features,) if isinstance(features, str) else tuple(features)
    last: dict[tuple[Listed, ...], FixtureFeed] = offers.cached(feed_with, dict)
    are_names = all(isinstance(each, str) for each in listed)
    if are_names and listed in last:
        return last[listed]
    last.clear()
    names, table = feature_values(offers, listed)
    table.setflags(write=False)
    feed = FixtureFeed(offers, names, table, text_labels(offers, listed))
    if are_names:
        last[listed] = feed
    return feed


def forget_users_features(offers: Offers) -> None:
    """Between two runs, a user's feature may have changed in ways that nothing here can see."""
    offers.forget(_USERS)
