"""Rewrites HTML, Markdown, BBCode and chat markup as the text that a reader is shown.

Only what is surely markup goes. A parser would also take `<idiot>` for a tag and `f*ck ... sh*t`
for emphasis, which would give writers a place to hide words.
"""

import re

from offenselab_lite.text.addresses import without_unseen_addresses
from offenselab_lite.text.lexicon import is_common

ASIDE = "\x1e"  # It starts a text that was inside markup. To Python it is a line break.

_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|s|small|span|strike|strong|sub|sup|u"
_BLOCK = (
    "article|blockquote|body|br|center|d[dlt]|details|div|figcaption|figure|footer|h[1-6]|header"
    "|hr|html|img|li|nav|ol|p|pre|section|summary|table|t[dhr]|tbody|thead|ul"
)
_VALUE = r"""(?:"[^"<>]{0,2000}"|'[^'<>]{0,2000}'|[^\s"'<>]{1,2000})"""
_ATTRIBUTES = rf"(?:\s{{1,9}}(?:[\w:-]{{1,40}}={_VALUE}|download|hidden|nowrap|open)){{0,20}}"
_ADDRESS = r"(?:https?://|mailto:|www\.|[/#])(?:[^\s()]|\([^\s()]{0,200}\)){0,2000}"

_RULES = [
    (hint, re.compile(pattern, re.IGNORECASE | re.MULTILINE), shown)
    for hint, pattern, shown in (
        ("<", rf"</?(?:{_INLINE}|wbr){_ATTRIBUTES}\s?/?>|<!--\s*-->", ""),
        ("<", rf"</?(?:{_BLOCK}){_ATTRIBUTES}\s?/?>|<!--|-->|<t:\d+(?::\w)?>", None),
        # Discord and Slack write mentions so.
        ("<", r"<[@#][!&]?[A-Z]?\d\w{0,30}(?:\|[\w.-]{1,80})?>", " @USER "),
        ("<", r"<a?:(\w{1,64}):\d+>|<https?://[^\s|<>]{1,2000}\|([^<>]{1,500})>", r" \1\2 "),
        ("](", rf"""!?\[([^\[\]]{{0,500}})\]\({_ADDRESS}(?: "[^"]{{0,200}}")?\)""", r" \1 "),
        ("[/", r"\[/?[bisu]\]", ""),
        ("[", r"\[/?(?:code|color|img|quote|size|spoiler|url)(?:=[^\s\[\]]{0,500})?\]", " "),
        ("[", r"\[(?:quote|spoiler)=([^\[\]]{1,500})\]", r" \1 "),
        ("#", r"^#{1,6} (?=\w)", ""),
        (">!", r">!|!<", " "),
    )
]
_EMPHASIS_HINT = re.compile(r"[*`_]|~~|\|\|")
_AROUND_WORDS = re.compile(r"(?<![\w*])(\*{1,3}|__?|~~|\|\||`)(?=\w)([^*\n]{0,500}?\S)\1(?![\w*])")
_INSIDE_A_WORD = re.compile(r"(\*\*|~~|\|\||`)(\w{1,40})\1")

_NO_MASK = re.compile(r"[aeiouаеиоуыя]|[^\0-\x7f]{2}")
_ITALICS = re.compile(r"(?<![\w*])([^\W\d_]*)\*([^\W\d_]+)\*([^\W\d_]*)(?![\w*])")

_TAG = re.compile(rf"</?(?:({_INLINE}|wbr)|{_BLOCK})({_ATTRIBUTES})\s?/?>", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"([\w:-]+)=({_VALUE})")
_USUAL_ATTRIBUTE = re.compile(
    "alt|title|href|src|class|id|style|rel|target|width|height|align|color|size|lang|dir|data-",
    re.IGNORECASE,
)
_SEEN_ATTRIBUTES = ("alt", "href", "title")
_MARKDOWN_LINK = re.compile(
    rf"""((?<!\w)!)?\[([^\[\]]{{0,500}})\]\(({_ADDRESS})(?: +["']([^"\n]{{0,500}}?)["'])?\)"""
    r"([^\W_]*)"  # This is the rest of a word that the link is in.
)
_BBCODE_PICTURE = re.compile(
    r"(\[img(?:=[^\[\]]{0,500})?\])([^\s\[\]]+)(?=\[/img\])", re.IGNORECASE
)
_BBCODE = re.compile(
    r"\[(?:(/?(?:color|size)|/(?:font|url)|(?:font|url)(?==))|/?(?:code|img|quote|spoiler|url))"
    r"(?:=([^\[\]]{0,500}))?\]",
    re.IGNORECASE,
)
_COLOUR_OR_FONT = re.compile(r"""["']?(?:#[\dA-Fa-f]{3,8}|\d+p[xt]|[A-Za-z][a-z]{2,10})["']?""")
_WITHOUT_WORDS = [
    (hint, re.compile(pattern, re.IGNORECASE | re.MULTILINE), shown)
    for hint, pattern, shown in (
        ("<", r"<!-- ?-->", ""),
        ("<", r"<!--|-->|<t:\d+(?::\w)?>", "\n\n"),
        ("<", r"<[@#][!&]?[A-Z]?\d[A-Z\d]{0,30}(?:\|([\w.-]{1,80}))?>", r" @USER @\1 "),
        ("@USER @ ", "@USER @ ", "@USER "),
        ("<", r"<a?:(\w{1,64}):\d+>", r" \1 "),
        ("<", r"<(https?://[^\s|<>]{1,2000})(?:\|([^<>]{1,500}))?>", r" \2 \1 "),
        ("[/", r"\[/?(?:[bisu]|strike|sub|sup)\]", ""),
        ("#", r"^#{1,6} (?=\w)", ""),
        (">!", r">!|!<", " "),
    )
]


def with_all_words(text: str) -> str:
    """Takes the markup away, and adds each text that was inside it at the end, after `ASIDE`.

    A reader sees them on hovering, or wherever the site does not render this kind of markup.
    """
    asides: list[str] = []

    def set_aside(value: str) -> None:
        value = value.strip("\"'")
        if any(map(str.isalpha, value)):
            is_one_name = " " not in value and "." not in value
            asides.append(re.sub("[-/#]", " ", value) if is_one_name else value)

    def tag(found: re.Match[str]) -> str:
        for name, value in _ATTRIBUTE.findall(found[2]):
            usual = _USUAL_ATTRIBUTE.match(name)
            set_aside(name[usual.end() :] if usual else name)
            is_seen = name.lower() in _SEEN_ATTRIBUTES
            set_aside(value if is_seen else without_unseen_addresses(value))
        return "" if found[1] else "\n\n"

    def link(found: re.Match[str]) -> str:
        is_picture, shown, address, title, rest = found.groups("")
        if is_picture or address[0] in "/#":
            set_aside(without_unseen_addresses(address) if is_picture else address)
            address = ""
        set_aside(title)
        return f" {shown} {rest}" if is_picture else f"{shown}{rest} {address} "

    def bbcode(found: re.Match[str]) -> str:
        is_inline, value = found.groups("")
        set_aside("" if is_inline and _COLOUR_OR_FONT.fullmatch(value) else value)
        return "" if is_inline else " "

    text = _BBCODE_PICTURE.sub(lambda found: found[1] + without_unseen_addresses(found[2]), text)
    text = _BBCODE.sub(bbcode, _MARKDOWN_LINK.sub(link, _TAG.sub(tag, text)))
    text = f"\n{ASIDE}".join([text, *dict.fromkeys(asides)])
    for hint, pattern, shown in _WITHOUT_WORDS:
        if hint in text:
            text = pattern.sub(shown, text)
    return text


def without_italics(text: str) -> str:
    """Undoes `id*io*t`. The stars of `w*h*d` multiply, and those of `b*st*rd` mask vowels."""

    def joined(found: re.Match[str]) -> str:
        pieces, word = found.groups(), "".join(found.groups())
        is_foreign = _NO_MASK.search(found[2]) and not all(map(is_common, pieces))
        return word if len(word) > 3 and (is_common(word) or is_foreign) else found[0]

    return _ITALICS.sub(joined, text) if "*" in text else text


def without_markup(text: str, between_blocks: str = " ") -> str:
    for hint, pattern, shown in _RULES:
        if hint in text:
            text = pattern.sub(between_blocks if shown is None else shown, text)
    return text


def without_emphasis(text: str) -> str:
    """Drops marks of emphasis. Restore censored words first, since their stars look alike."""
    if not _EMPHASIS_HINT.search(text):
        return text
    return _INSIDE_A_WORD.sub(r"\2", _AROUND_WORDS.sub(r"\2", text))
