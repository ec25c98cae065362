"""The `bulukin` profile as a plain loop over its three libraries.

It is the reference for our profiles, in speed and in output, so it shares no code with it.
"""

import re
from collections.abc import Iterable

import emoji
import wordsegment
from nltk.tokenize import TweetTokenizer


def clean(texts: Iterable[str]) -> list[str]:
    if not wordsegment.UNIGRAMS:
        wordsegment.load()
    tokenizer = TweetTokenizer(preserve_case=False)
    return [_clean_post(text, tokenizer) for text in texts]


def _clean_post(text: str, tokenizer: TweetTokenizer) -> str:
    text = re.sub(r"^!+", "!", text)
    text = re.sub(r"@USER(\s+@USER){3,}", "@USER @USER @USER", text)
    text = re.sub(r"https?://\S+", "http", text)
    text = re.sub(r"\bURL\b", "http", text)
    text = re.sub(r"&(amp;)+(?=(amp|lt|gt|quot|nbsp|#\w+);)", "&", text)  # Escaped twice.
    text = text.replace("\ufe0f\u200d", "\u200d")  # Keeps a joined emoji in one token.
    text = " ".join(token for token in tokenizer.tokenize(text) if token != "rt")
    text = emoji.replace_emoji(text, lambda found, _: _name(found))
    words = [_split_hashtag(word) if word.startswith("#") else word for word in text.split()]
    return " ".join(words).replace("@", "[at]")


def _name(found: str) -> str:
    return emoji.demojize(found, delimiters=(" : ", " : ")).replace("_", " ")


def _split_hashtag(tag: str) -> str:
    words = ["#"]
    for part in re.findall(r"\d+|[^\d_#-]+", tag.lower().replace("'", "")):
        # wordsegment would drop every letter beyond a to z.
        words += wordsegment.segment(part) if re.fullmatch("[a-z]+", part) else [part]
    return " ".join(words)
