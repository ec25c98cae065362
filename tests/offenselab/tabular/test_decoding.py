import pytest

from offenselab_lite.errors import UserError
from tests.offenselab.tabular.contents import delimited, texts

FOREIGN = {
    "shift_jis": "こんにちは、テストです",
    "euc_jp": "こんにちは",
    "gbk": "你好世界",
    "big5": "你好，這是測試",
    "euc_kr": "안녕하세요",
    "cp1251": "привет, мир",
    "koi8_r": "да",
    "cp1253": "καλημέρα",
    "cp1256": "مرحبا بالعالم",
    "cp1250": "zażółć gęślą",
    "mac_roman": "it’s a café",
}


@pytest.mark.parametrize("encoding", FOREIGN)
def test_another_encoding_is_refused_until_it_is_named(read, encoding):
    posts = ["plain"] * 200 + [FOREIGN[encoding]]
    content = delimited([["id", "text"], *enumerate(posts)]).encode(encoding)
    with pytest.raises(UserError, match=r"line 202: .*--encoding"):
        read(content)
    assert texts(read(content, encoding=encoding)) == posts


def test_windows_1252_is_read(read):
    posts = ["it’s 5 € – “so”…", "¿Qué? ¡Ñandú!", "créée à l’été", "não, ação", "Größe", "hääyö"]
    assert texts(read("\n".join(posts).encode("cp1252"), "posts.txt")) == posts
