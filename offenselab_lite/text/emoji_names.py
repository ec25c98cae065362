"""Replaces emoji by their names."""

from collections.abc import Callable

from offenselab_lite.once import once


def name_emoji(text: str, spell: Callable[[str], str]) -> str:
    """Replaces each emoji by `spell("its English name")`, with a space on either side."""
    if text.isascii():
        return text
    return _replacer()(text, lambda _, data: f" {spell(data['en'][1:-1].replace('_', ' '))} ")


@once
def _replacer() -> Callable[..., str]:
    import emoji

    # The first call builds a tree. It is made here, so that no other thread sees half of it.
    emoji.replace_emoji("😀")
    return emoji.replace_emoji
