import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers.words import WordTokenizer


def test_words_are_split_as_in_glove():
    text = "She’s sure we CAN'T go, 'café' #1!"
    tokenizer = WordTokenizer.fit([text])
    words = [tokenizer.words[index] for index in tokenizer.encode([text])[0]]
    assert " ".join(words) == "she 's sure we ca n't go , ' café ' # 1 !"


def test_ids_follow_frequency_after_padding_and_the_unknown_word():
    tokenizer = WordTokenizer.fit(iter(["rare often", "often"]))
    assert tokenizer.words == ("<pad>", "<unk>", "often", "rare")
    assert tokenizer.encode(["Rare unseen often", ""]) == [[3, 1, 2], []]


def test_common_words_outlast_a_flood_of_rare_ones(monkeypatch):
    monkeypatch.setattr("offenselab_lite.tokenizers.words._MAX_WORDS", 2)
    texts = (f"rare{n} {'early' if n < 500 else 'late'}" for n in range(1200))
    assert WordTokenizer.fit(texts).words[2:] == ("late", "early")


@given(texts=st.lists(st.text(st.characters()) | st.sampled_from(["<pad>", "a \ud83d"])))
def test_a_copy_gives_the_same_ids_and_none_is_reserved(tmp_path_factory, texts):
    folder = tmp_path_factory.getbasetemp() / "words"
    tokenizer = WordTokenizer.fit(texts)
    tokenizer.save(folder)
    ids = tokenizer.encode(texts)
    assert all(index > 1 for post in ids for index in post)
    for copy in (WordTokenizer.load(folder), pickle.loads(pickle.dumps(tokenizer))):
        assert (copy.encode(texts), copy.fingerprint) == (ids, tokenizer.fingerprint)


def test_the_fingerprint_follows_the_vocabulary():
    assert WordTokenizer.fit(["a b"]).fingerprint != WordTokenizer.fit(["b a"]).fingerprint


@pytest.mark.parametrize("content", ["{}", '{"words": ["a"]}', '{"words": ["<pad>", "<unk>", 1]}'])
def test_a_damaged_vocabulary_is_named(tmp_path, content):
    (tmp_path / "words.json").write_text(content)
    with pytest.raises(UserError, match=r"words\.json"):
        WordTokenizer.load(tmp_path)
