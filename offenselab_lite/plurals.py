"""Writes a number with its noun, for messages."""


def counted(count: int, noun: str) -> str:
    """Returns a phrase such as "1 post" or "1,200 posts"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
