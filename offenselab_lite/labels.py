"""The labels that a model answers in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LabelScheme:
    names: tuple[str, ...]
    harmless: str | None = None  # The label of posts that need no attention, if there is one.
    multi_label: bool = False

    @property
    def harms(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != self.harmless)
