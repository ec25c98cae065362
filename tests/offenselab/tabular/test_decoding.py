import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab_lite.errors import UserError
from tests.offenselab.tabular.contents import delimited, texts

LEGACY = {
    "shift_jis": "こんにちは、今日はいい天気ですね。また明日会いましょう",
    "euc_jp": "こんにちは、今日はいい天気ですね",
    "gbk": "你好世界，今天天气很好",
    "big5": "你好，這是測試",
    "euc_kr": "안녕하세요",
    "cp1250": "Dziękuję, to była świetna książka",
    "iso8859_2": "Dziękuję, to była świetna książka",
    "cp1251": "привет, как твои дела сегодня",
    "koi8_r": "добрый вечер",
    "cp1252": "it’s 5 € at the “café” – and that’s too much…",
    "cp1253": "καλημέρα σε όλους τους φίλους",
    "cp1254": "Bugün hava çok güzel, dışarı çıkalım mı",
    "cp1256": "مرحبا بالعالم",
    "cp1257": "Labas rytas, šiandien graži diena, ačiū už žinią",
    "mac_roman": "très déçu, c’était fermé",
}


@pytest.mark.parametrize("repeats", [1, 2000])
@pytest.mark.parametrize("encoding", LEGACY)
def test_a_legacy_encoding_is_read_however_far_down_it_shows(read, encoding, repeats):
    posts = ["plain"] * 1200 + [LEGACY[encoding]] * repeats
    rows = [(f"https://example.org/a/long/way/down/to/{n:040}", p) for n, p in enumerate(posts)]
    content = delimited([["link", "text"], *rows]).encode(encoding)
    assert texts(read(content)) == posts
    assert texts(read(gzip.compress(content), "posts.csv.gz")) == posts


@given(
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_is_never_taken_for_anything_else(read, post, encoding):
    content = f"a post\n{post}\n".encode(encoding)
    assert texts(read(content, "posts.txt", file_format="lines")) == ["a post", post]


@pytest.mark.parametrize("post", ["a +AGE- b", "x ~{<:Ky~} y", "a\0b", "a" + "é" * 40_000])
def test_utf_8_that_looks_odd(read, post):
    found = read(f"text\n{post}\n")
    assert texts(found) == [post] and not found[0].warnings


@pytest.mark.parametrize("before", [0, 3, 20_000])
def test_a_stray_byte_in_utf_8_is_an_error_and_garbles_nothing(read, before):
    line = "naïve 😂\n".encode()
    with pytest.raises(UserError, match=rf"line {before + 1}: this text is not utf-8.*--encoding"):
        read(line * before + b"caf\xe9 is closed\n" + line, "posts.txt")


def test_the_user_is_told_of_a_legacy_encoding_and_can_name_another(read):
    content = f"text\n{LEGACY['cp1251']}\n".encode("cp1251")
    assert "is read as cp1251" in read(content)[0].warnings[0]
    named = read(content, encoding="koi8_r")
    assert texts(named) == [content[5:-1].decode("koi8_r")] and not named[0].warnings
