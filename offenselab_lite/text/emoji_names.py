"""Emoji as words."""

from collections.abc import Callable


def name_emoji(text: str, spell: Callable[[str], str]) -> str:
    """Replaces each emoji by `spell("its English name")`, with a space on either side."""
    if text.isascii():
        return text
    import emoji

    return emoji.replace_emoji(
        text, lambda _, data: f" {spell(data['en'][1:-1].replace('_', ' '))} "
    )
