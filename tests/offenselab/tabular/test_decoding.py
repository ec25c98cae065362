import gzip

import pytest

from offenselab_lite.errors import UserError
from tests.offenselab.tabular.contents import delimited, texts

FOREIGN = {
    "shift_jis": "こんにちは、テストです",
    "euc_jp": "こんにちは",
    "gbk": "你好世界，今天天气很好",
    "big5": "你好，這是測試",
    "euc_kr": "안녕하세요",
    "cp1251": "привет, как твои дела сегодня",
    "koi8_r": "добрый вечер",
    "cp1253": "καλημέρα σε όλους τους φίλους",
    "cp1256": "مرحبا بالعالم",
    "mac_roman": "très déçu",
}


@pytest.mark.parametrize("repeats", [1, 500])
@pytest.mark.parametrize("encoding", FOREIGN)
def test_another_encoding_is_refused_until_it_is_named(read, encoding, repeats):
    posts = ["plain"] * 200 + [FOREIGN[encoding]] * repeats
    rows = [(f"https://example.org/a/long/way/down/to/{n:040}", p) for n, p in enumerate(posts)]
    content = delimited([["link", "text"], *rows]).encode(encoding)
    with pytest.raises(UserError, match=r"line 202: .*--encoding"):
        read(content)
    assert texts(read(content, encoding=encoding)) == posts


def test_windows_1252_is_read(read):
    posts = ["it’s 5 € – “so”…", "¿Qué? ¡Ñandú!", "créée à l’été", "não, ação", "Größe", "hääyö"]
    assert texts(read("\n".join(posts).encode("cp1252"), "posts.txt")) == posts


@pytest.mark.parametrize("post", ["£5", "…", "½ ¼ ¾", "°_°", "you st¡nk, " * 9, "so „groß“, né"])
def test_a_lone_western_post_is_read_however_odd_or_far_down(read, post):
    content = ("naïve\n" * 20_000).encode() + post.encode("cp1252")
    assert texts(read(gzip.compress(content), "posts.txt.gz"))[-2:] == ["naïve", post]


def test_a_line_of_both_encodings_keeps_both(read):
    assert texts(read("naïve 😂 ".encode() + b"caf\xe9", "posts.txt")) == ["naïve 😂 café"]


@pytest.mark.parametrize(
    ("post", "encoding", "shown"), [("it’s", "mac_roman", "itÕs"), ("mały", "cp1250", "ma³y")]
)
def test_what_passes_for_western_text_is_shown_to_the_user(read, post, encoding, shown):
    content = f"text\n{post}\n".encode(encoding)
    [warning] = read(content)[0].warnings
    assert shown in warning and "--encoding" in warning
    assert not read(content, encoding=encoding)[0].warnings


def test_a_character_across_the_end_of_the_first_block_is_no_other_encoding(read):
    assert not read("a" + "é" * 40_000, "posts.txt")[0].warnings
