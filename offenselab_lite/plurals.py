"""A number with its noun, for messages."""


def counted(count: int, noun: str) -> str:
    """As in "1 post" and "1,200 posts"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
