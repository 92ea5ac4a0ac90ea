"""A built-in feature from what a user writes: its name, with any settings in brackets."""

import ast
from collections.abc import Iterable
from inspect import Parameter, Signature, signature
from math import isfinite
from typing import Any

from backtester.errors import BacktestError, unknown
from backtester.features.feature import ColumnFeature, Feature, built_in_features

_LONGEST = 200  # characters


def _call(text: str) -> tuple[list[Any], dict[str, Any]]:
    try:
        call = ast.parse(text.strip()[:_LONGEST], mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            named = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
            return list(map(ast.literal_eval, call.args)), named
    except (SyntaxError, ValueError, TypeError):
        pass
    raise BacktestError(
        f"The settings in {text} are not plain numbers or quoted text, like form_scored_home(10)."
    )


def settings_of(kind: type[Feature]) -> dict[str, Any]:
    """What the brackets take, in order, with the defaults."""
    given = signature(kind).parameters.values()
    return {each.name: each.default for each in given if each.default is not each.empty}


def _made(kind: type[Feature], text: str) -> Feature:
    values, named = _call(text)
    usual = settings_of(kind)
    declared = [Parameter(n, Parameter.POSITIONAL_OR_KEYWORD, default=v) for n, v in usual.items()]
    try:
        given = Signature(declared).bind(*values, **named).arguments
    except TypeError:
        takes = ", ".join(f"{name}={value!r}" for name, value in usual.items())
        fix = f"Its settings are {takes}." if takes else "It has none, so leave out the brackets."
        raise BacktestError(f"The settings in {text} do not fit that feature. {fix}") from None
    for name, value in given.items():
        number = type(value) is int or (type(value) is float and isfinite(value))
        if type(usual[name]) in (int, float) and not number:
            raise BacktestError(f"In {text}, {name} is a number, like {usual[name]}.")
    return kind(*values, **named)


def built_in_feature(text: str, other_names: Iterable[str] = ()) -> tuple[Feature, str]:
    """The feature that gives a value like `form_scored_home(10)`, and which of its names it is."""
    name, kinds = text.partition("(")[0].strip(), built_in_features()
    if name not in kinds:
        raise unknown("feature", name, [*other_names, *sorted(kinds)])
    feature = _made(kinds[name], text) if "(" in text else kinds[name]()
    if isinstance(feature, ColumnFeature) and feature.one_by_one:
        feature.names = (name,)
    return feature, name
