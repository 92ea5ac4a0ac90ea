"""From what a user types to a strategy or a staking plan, and back to a name."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from backtester.datasets.files import printable
from backtester.engine.parameters import (
    REQUIRED,
    configured,
    defaults,
    with_parameters,
)
from backtester.engine.staking import StakingPlan, parse_plan
from backtester.engine.strategy import Strategy
from backtester.engine.user_code import blaming
from backtester.errors import BacktestError, unknown
from backtester.strategies import builtin
from backtester.strategies.loading.preset import Preset, preset_of
from backtester.strategies.loading.typed_values import parse_value
from backtester.strategies.loading.user_files import classes_in
from backtester.strategies.rules.rule import Rule
from backtester.strategies.rules.specs import rules_in, typed_rule

_SPEC = re.compile(
    r"(?P<head>.*?\.(?:py|json)(?=:|$)|[^:]*)(?::(?P<name>\w+)(?=:|$))?(?::(?P<parameters>.*))?",
    re.DOTALL,
)
_RULES_FILE = re.compile(
    r"(?P<path>[^=]*?\.rules)(?::(?P<name>[^:=]+))?(?::(?P<parameters>.*))?", re.IGNORECASE
)
_RULE = re.compile(r"([^:=]+:\s*)?(back|lay|dutch)(\s|$)|[^:]*\sif\b", re.IGNORECASE)
_NEXT_KEY = re.compile(r",\s*(?=[A-Za-z_][\w-]*\s*=)(?![^()]*\))")


def built_in_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(builtin.__path__)]


def built_in(name: str) -> type[Strategy]:
    """The strategy in the module of that name in `builtin`."""
    known = name.lower().replace("_", "-")
    if known not in built_in_names():
        error = unknown("built-in strategy", name, built_in_names())
        own = 'Give your own as a rule like "back home if odds < 2", FILE.rules or FILE.py.'
        raise BacktestError(f"{error} {own}")
    module = importlib.import_module(f"{builtin.__name__}.{known.replace('-', '_')}")
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    return [c for c in classes if issubclass(c, Strategy) and c.__module__ == module.__name__][-1]


def typed_pairs(typed: str | None) -> dict[str, str]:
    """The names and the texts of the values in `key=value,key=value`."""
    pairs = {}
    for pair in _NEXT_KEY.split(typed) if typed else ():
        key, equals, text = pair.partition("=")
        if not equals:
            raise BacktestError(f'"{pair}" is not a parameter. Write key=value,key=value.')
        pairs[key.strip().replace("-", "_")] = text
    return pairs


def _parameters(kind: type, typed: str | None, preset: Preset | None = None) -> dict[str, Any]:
    return {name: parse_value(kind, name, v, preset) for name, v in typed_pairs(typed).items()}


def _split(spec: str) -> tuple[str, str | None, str | None]:
    parts = _SPEC.fullmatch(spec.strip())
    assert parts, "the pattern takes any text"
    if parts["name"] and not parts["head"].endswith(".py"):
        raise BacktestError(f'"{parts["name"]}" is not a parameter. Write key=value,key=value.')
    return parts["head"], parts["name"], parts["parameters"]


def anchored(spec: str) -> str:
    """A spec whose file can be found from any folder."""
    found = re.match(r".*?\.(py|json|rules)(?=:|$)", spec := spec.strip())
    if found and (path := Path(found[0]).expanduser()).is_file():
        return str(path.absolute()) + spec[found.end() :]
    return spec


def load_strategies(spec: str | Strategy | type[Strategy]) -> list[Strategy]:
    """The strategies that a name, a rule, a file or `file:part`, then `:key=value`, stands for."""
    if isinstance(spec, Strategy):
        return [spec]
    if isinstance(spec, type) and issubclass(spec, Strategy):
        return [spec()]
    if not isinstance(spec, str | Path):
        raise BacktestError(
            f"{spec!r} is not a strategy. Give a Strategy, or a name like favourite."
        )
    spec = str(spec).strip()
    if file := _RULES_FILE.fullmatch(spec):
        return [*rules_in(Path(file["path"]).expanduser(), file["name"], file["parameters"])]
    if _RULE.match(spec) and not re.match(r"[^=]*\.(py|json)(:|$)", spec):
        return [typed_rule(spec)]
    head, name, typed = _split(spec)
    if head.endswith(".json"):
        from backtester.strategies.loading.evolved_file import load_evolved

        saved = load_evolved(Path(head).expanduser())
        return [with_parameters(saved, _parameters(type(saved), typed, saved.preset))]
    own = head.endswith(".py")
    kinds = classes_in(Path(head).expanduser(), Strategy, name) if own else [built_in(head)]
    loaded = []
    for kind in kinds:
        parameters = _parameters(kind, typed)
        with blaming(kind.__name__):
            loaded.append(configured(kind, parameters))
    return loaded


def load_strategy(spec: str | Strategy | type[Strategy]) -> Strategy:
    """The one strategy that a spec stands for."""
    strategy, *others = load_strategies(spec)
    if others and isinstance(strategy, Rule):
        names = ", ".join(map(name_of, (strategy, *others)))
        raise BacktestError(f"{spec} holds {names}. Choose one, as FILE.rules:NAME.")
    if others:
        names = ", ".join(type(each).__name__ for each in (strategy, *others))
        raise BacktestError(f"{spec} holds {names}. Choose one, as FILE.py:Class.")
    return strategy


def load_plan(spec: str | StakingPlan | type[StakingPlan]) -> StakingPlan:
    """A built-in plan such as `kelly:0.5`, or a user's as `file.py` or `file.py:Class`."""
    if not isinstance(spec, str | StakingPlan | type):
        raise BacktestError(f"{spec!r} is not a staking plan. Write one like fixed:1 or kelly.")
    if not isinstance(spec, str):
        return spec() if isinstance(spec, type) else spec
    if not re.search(r"\.py(:|$)", spec):
        return parse_plan(spec)
    head, name, typed = _split(spec)
    kind, *others = classes_in(Path(head).expanduser(), StakingPlan, name)
    if others:
        raise BacktestError(f"{head} holds several staking plans. Choose one, as FILE.py:Class.")
    parameters = _parameters(kind, typed)
    with blaming(kind.__name__):
        return configured(kind, parameters)


def show_value(value: Any) -> str:
    """A parameter as a user would type it."""
    if isinstance(value, list | tuple) and not any(isinstance(v, list | tuple) for v in value):
        return "+".join(map(show_value, value))
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    text = value.__name__ if isinstance(value, type) else " ".join(str(value).split())
    return type(value).__name__ if " at 0x" in text or hasattr(value, "dtypes") else text


def _changes(key: str, value: Any, default: Any) -> list[str]:
    """How a parameter differs from its default: for an estimator, as in `estimator__C=0.1`."""
    if value is not default and type(value) is type(default) and hasattr(type(value), "get_params"):
        own, usual = _inner(value), _inner(default)
        if own.keys() == usual.keys():
            return [f"{key}__{name}={own[name]}" for name in own if own[name] != usual[name]]
    shown = show_value(value)
    return [] if shown == show_value(default) else [f"{key}={shown}"]


def _inner(estimator: Any) -> dict[str, str]:
    """An estimator's plain parameters. Its parts count in the keys, by their classes and order."""
    found = {}
    for name, value in estimator.get_params().items():
        if hasattr(type(value), "get_params"):
            found[f"{name} {type(value)}"] = ""
        elif isinstance(value, list) and value and isinstance(value[0], tuple):
            found[f"{name} {[(step[0], *step[2:]) for step in value]}"] = ""
        else:
            found[name] = show_value(value)
    return found


def name_of(strategy: Strategy) -> str:
    """A strategy's name in reports, with the parameters that differ from its defaults."""
    if isinstance(strategy, Rule):
        return printable(strategy.title)
    kind = type(strategy)
    package, _, module = kind.__module__.rpartition(".")
    name = module.replace("_", "-") if package == builtin.__name__ else kind.__name__
    usual = defaults(kind)
    if preset := preset_of(strategy):
        name, usual = preset.name, {**usual, **preset.parameters, "preset": preset}
    changed = [
        change
        for key, default in usual.items()
        if (value := getattr(strategy, key, strategy._given[1].get(key, REQUIRED))) is not REQUIRED
        for change in _changes(key, value, default)
    ]
    return printable(f"{name}:{','.join(changed)}" if changed else name)


def source_of(part: Strategy | StakingPlan) -> str:
    """A rule's text, or a class's code: its file and that file's neighbours, or the class alone."""
    if isinstance(part, Rule):
        return part.source
    kind = type(part)
    try:
        file = getattr(sys.modules[kind.__module__], "__user__", None)
        return printable(file.source) if file else inspect.getsource(kind)
    except (OSError, TypeError, KeyError):
        return ""  # typed at a prompt
