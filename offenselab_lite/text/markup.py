"""HTML, Markdown, BBCode and chat markup, as the text that a reader is shown.

Only what is surely markup goes. A parser would also take `<idiot>` for a tag and `f*ck ... sh*t`
for emphasis, which would give writers a place to hide words.
"""

import re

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
        ("<", r"<[@#][!&]?[A-Z]?\d\w{0,30}(?:\|[\w.-]{1,80})?>", " @USER "),  # Discord and Slack.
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


def without_markup(text: str, between_blocks: str = " ") -> str:
    for hint, pattern, shown in _RULES:
        if hint in text:
            text = pattern.sub(between_blocks if shown is None else shown, text)
    return text


def without_emphasis(text: str) -> str:
    """After censored words are restored, since their stars look alike."""
    if not _EMPHASIS_HINT.search(text):
        return text
    return _INSIDE_A_WORD.sub(r"\2", _AROUND_WORDS.sub(r"\2", text))
