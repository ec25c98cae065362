"""Describes the labels that a model can give."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class LabelScheme:
    names: tuple[str, ...]
    harmless: str | None = None  # Posts that need no attention get this label, if there is one.
    multi_label: bool = False

    @property
    def knows_harm(self) -> bool:
        """Tells whether these labels can set a harmless post apart from a harmful one."""
        return self.multi_label or bool(self.harmless)

    @property
    def harms(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != self.harmless)

    def marked(self, marks: Iterable[object]) -> tuple[str, ...]:
        """Returns the labels whose marks are true, such as those of one post's decision."""
        return tuple(itertools.compress(self.names, marks))
