"""Lets a package import its names on first use."""

from collections.abc import Callable
from typing import Any

import lazy_loader


def attach(
    package: str, file: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Returns `__getattr__`, `__dir__` and `__all__` for the names in the package's stub."""
    import_name, list_names, names = lazy_loader.attach_stub(package, file)

    def get(name: str) -> Any:
        try:
            return import_name(name)
        except AttributeError as error:
            if name not in names:
                raise
            # Python would drop an AttributeError, and say only that there is no such name.
            raise ImportError(f"Importing {package}.{name} failed: {error}") from error

    return get, list_names, names
