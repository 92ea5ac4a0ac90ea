"""Importing a user's Python file afresh, with the neighbours that it imports."""

from __future__ import annotations

import builtins
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import count
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any, ClassVar, TypeVar

from backtester.engine.user_code import blaming
from backtester.errors import BacktestError, unknown

T = TypeVar("T")
_numbers = count(1)
_importing = RLock()


class UserFile:
    """One loading of a file. It finds and keeps its own neighbours.

    Two files may each have a `helper.py`, and may import it inside a method. So an import in a
    user's code first puts its own file's neighbours in `sys.modules`, and takes the other's out.
    """

    _active: ClassVar[UserFile | None] = None

    def __init__(self, path: Path) -> None:
        self._folder = str(path.parent)
        self._neighbours: dict[str, ModuleType | None] = {}
        self._sources: dict[str, str] = {}

    @property
    def source(self) -> str:
        return "\n".join(f"# {name}\n{text}" for name, text in self._sources.items())

    def run(self, loader: SourceFileLoader, module: ModuleType) -> None:
        # Not through the bytecode cache, which misses an edit within a second that keeps the size.
        source = loader.get_source(loader.name) or ""
        self._sources[str(Path(loader.path).relative_to(self._folder))] = source
        vars(module).update(
            __builtins__=vars(builtins) | {"__import__": self._import}, __user__=self
        )
        self._activate()
        exec(compile(source, loader.path, "exec", dont_inherit=True), vars(module))

    def _import(self, *arguments: Any, **keywords: Any) -> ModuleType:
        with _importing:
            self._activate()
            return __import__(*arguments, **keywords)

    def _activate(self) -> None:
        if (other := UserFile._active) is self:
            return
        if other:
            other._neighbours = {name: sys.modules.pop(name, None) for name in other._neighbours}
            sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not other]
        sys.modules.update({name: module for name, module in self._neighbours.items() if module})
        sys.meta_path.insert(0, self)
        UserFile._active = self

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None, /
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        # What is installed comes first, so that a neighbour named numpy.py breaks nothing.
        if (
            top == "backtester"
            or top in sys.stdlib_module_names
            or (path and top not in self._neighbours)
        ):
            return None
        spec = PathFinder.find_spec(name, path or [self._folder])
        if spec is None:
            return None
        installed = None if path else PathFinder.find_spec(name)
        if installed and installed.origin and installed.origin != spec.origin:
            return None
        self._neighbours[name] = None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(spec.loader, self)
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, plain: SourceFileLoader, file: UserFile) -> None:
        super().__init__(plain.name, plain.path)
        self._file = file

    def exec_module(self, module: ModuleType) -> None:
        self._file.run(self, module)


def import_file(path: Path) -> ModuleType:
    if not path.is_file():
        near = [str(path.parent / other.name) for other in path.parent.glob("*.py")]
        raise unknown("file", path, near)
    path, name = path.resolve(), f"backtester_user_{next(_numbers)}"
    importlib.invalidate_caches()
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    with _importing, blaming(f"Loading {path.name}"):
        UserFile(path).run(SourceFileLoader(name, str(path)), module)
    return module


def classes_in(path: Path, base: type[T], name: str | None) -> list[type[T]]:
    """The named subclass of `base` in a file, or all the public ones that the file defines."""
    module = import_file(path)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base)
    }
    own = {key: kind for key, kind in found.items() if kind.__module__ == module.__name__}
    if name is not None:
        if name not in found:
            raise unknown(f"{base.__name__} class in {path.name} called", name, own)
        return [found[name]]
    if not own:
        raise BacktestError(f"{path.name} defines no subclass of {base.__name__}.")
    return [kind for key, kind in own.items() if not key.startswith("_")] or list(own.values())
