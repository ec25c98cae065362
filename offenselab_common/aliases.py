"""Keeps a module importable from where a release had it. It loads when it is asked for."""

import importlib
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def keep_importable(package: str, moved: Mapping[str, str | tuple[str, ...]]) -> None:
    """`moved` gives each old module of `package` its new name, or several if it was split."""
    sys.meta_path.insert(0, _Finder({f"{package}.{old}": new for old, new in moved.items()}))


class _Finder:
    def __init__(self, moved: Mapping[str, str | tuple[str, ...]]) -> None:
        self._moved = moved

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, module = name.rpartition(".")
        home = self._moved.get(name)
        if isinstance(moved_package := self._moved.get(package), str):
            home = f"{moved_package}.{module}"
        loader: Any = self
        return ModuleSpec(name, loader, loader_state=home) if home else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes an empty one."""

    def exec_module(self, module: ModuleType) -> None:
        home = vars(module)["__spec__"].loader_state
        if isinstance(home, str):  # The very same module, so that patches reach it too.
            sys.modules[module.__name__] = importlib.import_module(home)
            return
        for part in map(importlib.import_module, reversed(home)):
            vars(module).update(item for item in vars(part).items() if item[0][0] != "_")
