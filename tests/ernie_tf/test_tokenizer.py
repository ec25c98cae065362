import pickle

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer

ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("abs [] "))


@pytest.fixture(scope="module")
def tokenizer(fixtures):
    return WordPieceTokenizer.load(fixtures / "baidu")


def test_ids_are_those_of_transformers(tokenizer, inputs, token_ids):
    assert tokenizer.encode(inputs["texts"]) == token_ids["small"]


@pytest.mark.real
def test_ernies_vocabulary_gives_berts_ids(real_data_dir, inputs, token_ids):
    if not (real_data_dir / "ernie").is_dir():
        pytest.skip("the data folder has no copy of ERNIE's vocabulary")
    tokenizer = WordPieceTokenizer.load(real_data_dir / "ernie")
    assert tokenizer.encode(inputs["texts"]) == token_ids["bert_base"]


@given(ANY_TEXT)
@example("[CLS] [SEP][PAD] \ud83d")
def test_any_text_gives_ordinary_ids(tokenizer, text):
    [ids] = tokenizer.encode([text])
    assert set(ids) <= set(range(len(tokenizer))) - {0, tokenizer.cls_id, tokenizer.sep_id}


@given(ANY_TEXT, ANY_TEXT, st.sampled_from(" \t\n\u00a0"))
def test_words_do_not_affect_each_other(tokenizer, first, second, space):
    left, right, both = tokenizer.encode([first, second, first + space + second])
    assert both == left + right


def test_it_survives_pickling_and_saving(tokenizer, inputs, token_ids, tmp_path):
    tokenizer.save(tmp_path)
    for copy in (pickle.loads(pickle.dumps(tokenizer)), WordPieceTokenizer.load(tmp_path)):
        assert copy.encode(inputs["texts"]) == token_ids["small"]
        assert (copy.fingerprint, copy.cls_id, copy.sep_id) == (tokenizer.fingerprint, 2, 3)


def test_the_fingerprint_follows_the_pieces_and_not_the_file(tokenizer, fixtures, inputs, tmp_path):
    pieces = inputs["vocabulary"].split()
    lines = "\r\n".join(f"{piece}\t{number}" for number, piece in enumerate(pieces))
    (tmp_path / "vocab.txt").write_bytes(lines.encode("utf-8-sig"))
    for folder in (tmp_path, fixtures / "transformers"):
        assert WordPieceTokenizer.load(folder).fingerprint == tokenizer.fingerprint
    assert WordPieceTokenizer(pieces[:-1]).fingerprint != tokenizer.fingerprint


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "is missing"),
        (b"\xff\xfe", "not UTF-8"),
        (b"", "not BERT's kind"),
        (b"[UNK]\n[PAD]\n[CLS]\n[SEP]\n", "not BERT's kind"),
        (b"[PAD]\n[UNK]\n[CLS]\n[SEP]\nthe\nThe\n", "is cased"),
    ],
)
def test_an_unusable_vocabulary_is_refused(tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "vocab.txt").write_bytes(contents)
    with pytest.raises(UserError, match=message):
        WordPieceTokenizer.load(tmp_path)


def test_marks_that_the_library_does_not_know_are_dropped_too(tokenizer):
    plain, marked = tokenizer.encode(["ab", "a\u1ac0b\u08d3"])
    assert marked == plain
