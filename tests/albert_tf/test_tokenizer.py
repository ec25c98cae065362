import pickle

import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

import albert_tf
from core_tf.hub import find_file


@pytest.fixture(scope="module")
def tokenizer(tiny_albert):
    return albert_tf.load_tokenizer(tiny_albert)


def test_case_accents_and_spacing_make_no_difference(tokenizer):
    plain, *others = tokenizer.encode(
        ["hello cafe", "Hello CAFE", " héllo\t\ncafé ", "ＨＥＬＬＯ cafe"]
    )
    assert len(plain) > 1
    assert others == [plain] * 3


@given(st.lists(st.text(st.characters()) | st.sampled_from(["[CLS]", "[SEP]", "<pad>", "\ud83d"])))
def test_no_text_yields_a_control_token(tokenizer, parts):
    [ids] = tokenizer.encode([" ".join(parts)])
    assert not {0, tokenizer.cls_id, tokenizer.sep_id}.intersection(ids)


def test_it_survives_saving_and_the_trip_to_a_worker(tokenizer, tmp_path):
    tokenizer.save(tmp_path)
    for copy in (type(tokenizer).load(tmp_path), pickle.loads(pickle.dumps(tokenizer))):
        assert copy.encode(["some text"]) == tokenizer.encode(["some text"])
        assert copy.fingerprint == tokenizer.fingerprint


@pytest.mark.real
def test_a_comma_after_a_digit_is_a_piece_of_its_own(albert_base):
    raw = sentencepiece.SentencePieceProcessor(
        str(find_file("albert/albert-base-v2", "spiece.model"))
    )
    text = "on june 12, 2010, or 31,000"
    assert any(
        piece[-2:-1].isdigit() and piece[-1] == "," for piece in raw.encode(text, out_type=str)
    )
    pieces = raw.id_to_piece(albert_base.tokenizer.encode([text])[0])
    assert pieces[:6] == ["▁on", "▁june", "▁12", ",", "▁2010", ","]
    assert "".join(pieces).replace("▁", " ").strip() == text
