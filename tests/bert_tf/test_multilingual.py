"""The multilingual MiniLM's cut vocabulary, frozen word table and exit heads, on a tiny encoder."""

import pickle

import numpy as np
import onnxruntime
import pytest
import safetensors.numpy
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import offenselab
import offenselab_lite
from bert_tf.presets import MULTILINGUAL_MINILM
from core_tf import four_bits
from core_tf.network import Dropout
from core_tf.packing import pack
from core_tf.runtime import tf
from core_tf.weights import WORD_TABLE
from offenselab.data import load_task
from offenselab.export.onnx.early_exit import let_posts_exit
from offenselab.export.writing import export_model
from offenselab.models import loading
from offenselab.models.parts import parts_of
from offenselab_lite import store
from offenselab_lite.model import Model
from offenselab_lite.tokenizers import framed
from tests import tiny

POSTS = [post.text for post in load_task("demo").dev]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return tiny.write_multilingual(tmp_path_factory.mktemp("multilingual"))


def train(start, folder, **settings):
    offenselab.train(
        task="demo",
        model="multilingual_minilm_l12",
        init_checkpoint=start,
        output_dir=folder / "run",
        blend_linear=False,
        early_stopping=False,
        **settings,
    )
    export_model(folder / "run", folder / "export", overwrite=False, export_format="onnx")
    return folder


@pytest.fixture(scope="module")
def trained(published, tmp_path_factory):
    return train(published, tmp_path_factory.mktemp("first"), train_step=700, learning_rate=5e-3)


def test_a_kept_piece_keeps_its_row_and_other_scripts_are_spelt_out(published):
    whole = sentencepiece.SentencePieceProcessor(str(published / "sentencepiece.bpe.model"))
    stored = safetensors.numpy.load_file(published / "model.safetensors")
    table = stored["bert.embeddings.word_embeddings.weight"]
    cut = MULTILINGUAL_MINILM.load_pretrained(published)
    text = "what a lovely day, доброе утро"
    ours, greek = cut.tokenizer.encode([text, "καλημέρα"])
    rows = [0, *(id_ + 1 for id_ in whole.encode(text)), 2]
    assert np.array_equal(cut.weights[WORD_TABLE][framed(ours, cut.tokenizer, 99)], table[rows])
    assert "μέρα" in whole.encode("καλημέρα", out_type=str)
    assert [cut.tokenizer.pieces[id_] for id_ in greek] == list("▁καλημέρα")


@given(arrays("f", (3, 64), elements=st.just(0.0) | st.floats(2**-8, 4, width=32)), st.integers(0))
def test_four_bits_are_within_a_step_and_rounding_again_changes_nothing(sizes, seed):
    table = sizes * np.random.default_rng(seed).choice(np.float32([-1, 1]), sizes.shape)
    rounded = four_bits.decode(*four_bits.encode(table))
    steps = np.abs(table).reshape(3, 2, 32).max(axis=2).repeat(32, axis=1) / 8
    assert (np.abs(rounded - table) <= 1.01 * steps).all()
    assert np.array_equal(four_bits.decode(*four_bits.encode(rounded)), rounded)


@pytest.mark.slow
def test_the_export_scores_as_the_run_and_opens_in_a_plain_onnx_runtime(trained):
    expected = offenselab.load(trained / "run").predict_proba(POSTS)
    found = offenselab_lite.load(trained / "export").predict_proba(POSTS)
    assert np.abs(found - expected).max() < 1e-4
    session = onnxruntime.InferenceSession(trained / "export/network.onnx")
    assert session.run(["logits"], {"input_ids": np.array([1, 9, 2])})[0].shape == (1, 3)


@pytest.mark.slow
def test_an_exit_head_learns_the_last_layers_answer_whatever_its_neighbours(trained):
    [placed] = parts_of(loading.load(trained / "run")[0]).networks
    learnt = [post.text.lower() for post in load_task("demo").train[:60]]
    network, tokenizer = placed.predictor.network, placed.predictor.tokenizer
    posts = [framed(ids, tokenizer, 128) for ids in tokenizer.encode(learnt)]
    batch = pack(posts)
    logits, [early] = network.logits_and_exits(batch, Dropout(), tf.float32)
    filled = batch.examples.ravel() >= 0
    last, first = (each.numpy()[filled].argmax(axis=1) for each in (logits, early))
    assert len(set(last)) == 3
    assert np.mean(last == first) > 0.8
    alone = network.logits_and_exits(pack(posts, [5]), Dropout(), tf.float32)[1][0]
    assert np.allclose(alone, early[batch.examples.ravel() == 5], atol=1e-4)


@pytest.mark.usefixtures("untraced")
@pytest.mark.slow
def test_tuning_an_export_leaves_its_word_table_byte_for_byte(trained, tmp_path):
    again = train(trained / "export", tmp_path, train_step=2)
    before, after = (each / "export" for each in (trained, again))
    assert (before / "words.safetensors").read_bytes() == (after / "words.safetensors").read_bytes()
    assert (before / "network.onnx").read_bytes() != (after / "network.onnx").read_bytes()


@pytest.mark.slow
def test_harmless_posts_leave_early_and_flagged_ones_keep_their_flags(trained):
    model = store.load(trained / "export")[0]
    posts = [f"{post.text}{end}" for post in load_task("demo").train for end in ("", " ok")]
    whole = model.predict_proba(posts)
    assert let_posts_exit(model, posts[:299]) is None
    assert np.array_equal(model.predict_proba(posts), whole)

    found, early = let_posts_exit(model, posts), model.predict_proba(posts)
    before, after = (np.array(Model(model).decide(each)) for each in (whole, early))
    flagged = before != "neither"
    assert found.flagged_posts == flagged.sum()
    assert found.lost == (before != after)[flagged].sum() <= 1
    has_left = (early != whole).any(axis=1)
    assert has_left[~flagged].mean() > 0.2
    assert np.array_equal([model.predict_proba([post])[0] for post in posts], early)

    in_full = pickle.loads(pickle.dumps(Model(model, early_exit=False)))
    assert np.array_equal(in_full.predict_proba(posts), whole)
