"""Marks the points at which long scoring can pause for other work, or be stopped.

A server sets a pacer for each request. Without one, nothing here has any effect. A pause comes
only between posts or windows, which are scored apart anyway, so it changes no score.
"""

from collections.abc import Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import Protocol, TypeVar

Item = TypeVar("Item", bound=Sized)

_CHARACTERS_A_TOKEN = 8  # Cleaning this many characters takes less time than scoring one token.


class Pacer(Protocol):
    """Paces one request. `expect` and `spend` may wait or raise, so hold no lock around them."""

    @property
    def slice_tokens(self) -> int:
        """Returns how many tokens of work may be done between pauses."""

    @property
    def others_wait(self) -> bool:
        """Returns whether other work needs the cores too."""

    def expect(self, tokens: int) -> None:
        """Announces that the model will have to read this many more tokens."""

    def spend(self, tokens: int) -> None:
        """Announces that work worth this many tokens is about to begin."""


PACER: ContextVar[Pacer | None] = ContextVar("pacer", default=None)


def others_wait() -> bool:
    pacer = PACER.get()
    return pacer is not None and pacer.others_wait


def expect(tokens: int) -> None:
    if pacer := PACER.get():
        pacer.expect(tokens)


def paced(texts: Iterable[Item]) -> Iterator[Item]:
    """Yields each text, and lets the pacer pause before it."""
    pacer = PACER.get()
    for text in texts:
        if pacer:
            pacer.spend(1 + len(text) // _CHARACTERS_A_TOKEN)
        yield text


def slices(sequences: list[list[int]]) -> Iterator[list[list[int]]]:
    """Yields the sequences in order, in slices, and lets the pacer pause before each slice."""
    if not (pacer := PACER.get()):
        yield sequences
        return
    start = 0
    while start < len(sequences):
        end, tokens = start, 0
        while end < len(sequences) and tokens < pacer.slice_tokens:
            tokens += len(sequences[end])
            end += 1
        pacer.spend(tokens)
        yield sequences[start:end]
        start = end
