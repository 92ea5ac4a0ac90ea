"""Parameters as class attributes."""

import ast
import inspect
from collections.abc import Collection, Mapping
from copy import deepcopy
from types import ModuleType
from typing import Any, Self, TypeVar

from backtester.errors import BacktestError, unknown

T = TypeVar("T")


class _Required:
    def __repr__(self) -> str:
        return "(required)"


REQUIRED: Any = _Required()


def own_data(kind: type) -> dict[str, Any]:
    """The attributes that a class itself holds, other than methods and properties."""
    return {
        name: value
        for name, value in vars(kind).items()
        if not name.startswith(("__", "_abc_"))
        and not hasattr(type(value), "__get__")
        and not isinstance(value, ModuleType)
    }


def _constructor(kind: Any) -> tuple[dict[str, Any], bool]:
    """The named arguments of a class's `__init__` with their defaults, and whether it takes any."""
    if kind.__init__ in (Configurable.__init__, object.__init__):
        return {}, kind.__init__ is Configurable.__init__
    _, *arguments = inspect.signature(kind.__init__).parameters.values()
    named = {
        argument.name: REQUIRED if argument.default is argument.empty else argument.default
        for argument in arguments
        if argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
    }
    return named, any(argument.kind is argument.VAR_KEYWORD for argument in arguments)


def defaults(kind: type) -> dict[str, Any]:
    """A class's parameters: its public attributes but for ClassVars, and those of `__init__`."""
    notes = [item for base in kind.__mro__ for item in inspect.get_annotations(base).items()]
    fixed = {name for name, annotation in notes if "ClassVar" in str(annotation)}
    found = {name: REQUIRED for name, _ in notes if not hasattr(kind, name)}
    for base in reversed(kind.__mro__[:-1]):
        found |= own_data(base)
    found |= _constructor(kind)[0]
    return {n: v for n, v in found.items() if not n.startswith("_") and n not in fixed}


def check_names(kind: type, names: Collection[str]) -> None:
    if names and (strange := set(names) - defaults(kind).keys()):
        raise unknown(f"parameter of {kind.__name__} called", min(strange), defaults(kind))


def is_nested(kind: type, name: str) -> bool:
    """Whether a name is like `estimator__C`: a parameter of one of the class's parameters."""
    return "__" in name and name not in defaults(kind)


def _with_inner(outer: str, value: Any, inner: dict[str, Any]) -> Any:
    if isinstance(value, Configurable):
        return with_parameters(value, inner)
    if not hasattr(value, "set_params"):
        raise BacktestError(
            f"{outer}__{min(inner)} needs {outer} to be an estimator or a strategy, not {value!r}."
        )
    changed = deepcopy(value)
    # A step that is replaced brings its own parameters, so the outermost are set first.
    for name in sorted(inner, key=lambda name: name.count("__")):
        if name not in (known := changed.get_params()):
            raise unknown(f"parameter of {outer} called", name, known)
        changed.set_params(**{name: deepcopy(inner[name])})
    return changed


def _unnested(kind: type, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Checked parameters, with each nested one set on a copy of the parameter that holds it."""
    plain = {name: value for name, value in parameters.items() if not is_nested(kind, name)}
    nested: dict[str, dict[str, Any]] = {}
    for name in sorted(parameters.keys() - plain):
        outer, _, inner = name.partition("__")
        nested.setdefault(outer, {})[inner] = parameters[name]
    check_names(kind, [*plain, *nested])
    for outer, changes in nested.items():
        plain[outer] = _with_inner(outer, (defaults(kind) | plain)[outer], changes)
    return plain


def configured(kind: type[T], parameters: Mapping[str, Any]) -> T:
    """An instance with these parameters, whether or not its own `__init__` takes them."""
    parameters = _unnested(kind, parameters)
    named, takes_any = _constructor(kind)
    instance: Any = kind.__new__(kind, **parameters)
    vars(instance).update({name: value for name, value in parameters.items() if name not in named})
    instance.__init__(**{name: v for name, v in parameters.items() if takes_any or name in named})
    made: T = instance
    return made


class Configurable:
    """Takes its class attributes as keyword arguments."""

    _given: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        instance = super().__new__(cls)
        vars(instance)["_given"] = arguments, keywords
        return instance

    def __init__(self, **parameters: Any) -> None:
        for name, value in _unnested(type(self), parameters).items():
            setattr(self, name, value)


class OwnParameters:
    """Has parameters that its class does not declare, as a rule has those in its text."""

    def with_values(self, values: Mapping[str, Any]) -> Self:
        raise NotImplementedError


C = TypeVar("C", bound=Configurable)


def with_parameters(template: C, parameters: Mapping[str, Any]) -> C:
    """Make it again with some parameters changed, so that its `__init__` sees them too."""
    if isinstance(template, OwnParameters):
        return template.with_values(parameters)
    kind, (arguments, keywords) = type(template), template._given
    known, named = defaults(kind), _constructor(kind)[0]
    assigned = {n: v for n, v in vars(template).items() if n in known and n not in named}
    # Those that were nested are in `assigned` by now.
    keywords = {name: value for name, value in keywords.items() if not is_nested(kind, name)}
    given = dict(zip(named, arguments, strict=False)) | keywords | assigned
    return configured(kind, {**given, **parameters})


def literal(text: str) -> Any:
    """A value of whatever kind the text looks like."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return {"true": True, "false": False, "none": None}.get(text.lower(), text)
