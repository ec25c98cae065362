"""Restores the characters that were typed from surrogates, HTML entities and mojibake."""

import html
import html.entities
import re

_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]{2,31};)")

# `_TAIL` matches a continuation byte of UTF-8, as Latin-1 and Windows-1252 show it.
_WINDOWS_BYTES = {
    ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in range(0x80, 0xA0)
}
_TAIL = f"[\x80-\xbf{''.join(map(chr, _WINDOWS_BYTES))}]"
# Only the first bytes of Latin letters, punctuation and emoji match, since "CAFÉ”" is no mistake.
_MOJIBAKE = re.compile(f"[ÂÃ]{_TAIL}|[âï]{_TAIL}{{2}}|ð{_TAIL}{{3}}")


def mend_surrogates(text: str) -> str:
    """Joins surrogate pairs, and turns a lone one, which UTF-8 cannot hold, into U+FFFD."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def resolve_entities(text: str) -> str:
    """Resolves HTML entities, however many times they were escaped.

    `html.unescape` alone would resolve them once, and would find one in "this&nothing".
    """
    return mend_surrogates(_ENTITY.sub(_resolve_entity, text)) if "&" in text else text


def mend_mojibake(text: str) -> str:
    """Restores UTF-8 that was read as Latin-1 or Windows-1252, as in "itâ€™s"."""
    return text if text.isascii() else _MOJIBAKE.sub(_decode_again, text)


def _resolve_entity(match: re.Match[str]) -> str:
    body = match[1]
    if not body.startswith("#"):
        return html.entities.html5.get(body, f"&{body}")
    code = int(body[2:-1], 16) if body[1] in "xX" else int(body[1:-1])
    # Some exports write an emoji as two entities, one for each half of its UTF-16 form.
    return chr(code) if 0xD800 <= code <= 0xDFFF else html.unescape(f"&{body}")


def _decode_again(match: re.Match[str]) -> str:
    try:
        return match[0].translate(_WINDOWS_BYTES).encode("latin-1").decode("utf-8")
    except UnicodeDecodeError:
        return match[0]
