"""Parameters as class attributes."""

import inspect
from collections.abc import Collection, Mapping
from types import ModuleType
from typing import Any, Self, TypeVar

from backtester.errors import unknown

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


def configured(kind: type[T], parameters: Mapping[str, Any]) -> T:
    """An instance with these parameters, whether or not its own `__init__` takes them."""
    check_names(kind, parameters)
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
        check_names(type(self), parameters)
        for name, value in parameters.items():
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
    given = dict(zip(named, arguments, strict=False)) | keywords | assigned
    return configured(kind, {**given, **parameters})
