"""ONNX exports, against the TensorFlow networks that they were made from."""

import dataclasses
import json
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import offenselab
import offenselab_lite
from core_tf import weights
from core_tf.config import HEADS
from core_tf.network import Scorer
from offenselab.data import load_task
from offenselab.export.onnx import precision
from offenselab.export.onnx.encoder import encoder_logits
from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers, _column_steps
from offenselab.export.writing import export_model
from offenselab.models import families
from offenselab.models.catalog import MODELS
from offenselab_lite import store
from offenselab_lite.errors import UserError
from offenselab_lite.onnx_engine import OnnxEngine
from tests import networks
from tests.trees import POSTS

pytestmark = pytest.mark.trains

TREES = ["albert", "bert", "cascade", "grouped", "ensemble"]


def export(model, folder, dev=None):
    export_model(model, folder, overwrite=False, export_format="onnx", dev_posts=dev)
    return folder


def demo_dev():
    return list(load_task("demo").dev)


@pytest.fixture(scope="module")
def folder(trees, tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx")
    for name, tree in trees.items():
        store.save(tree, folder / name / "model", {})
        export(folder / name / "model", folder / name / "export")
    return folder


@pytest.fixture(scope="module")
def int8(stored, tmp_path_factory):
    folder = export(stored / "bert_base", tmp_path_factory.mktemp("int8") / "export", demo_dev)
    assert "precision is int8." in (folder / "README.md").read_text("utf-8")
    return folder


@pytest.mark.parametrize("reads", HEADS)
@pytest.mark.parametrize(
    "config",
    [networks.ALBERT, networks.ERNIE, dataclasses.replace(networks.ERNIE, activation="relu")],
    ids=["albert", "bert", "relu"],
)
def test_the_float32_graph_agrees_with_tensorflow(config, reads):
    network, graph = networks.classifier(config, reads=reads, extra_dense_layers=1), Graph()
    layers = Layers(graph, weights.snapshot(network.named_variables), precision.FLOAT32)
    logits = encoder_logits(graph, layers, network.description)
    engine = OnnxEngine(graph.finished(logits, 3).SerializeToString())
    posts = networks.sequences(9, longest=config.max_positions)
    np.testing.assert_allclose(engine(posts), Scorer(network)(posts), atol=1e-4)


@pytest.mark.parametrize("load", [offenselab.load, offenselab_lite.load])
@pytest.mark.parametrize("name", TREES)
def test_an_export_keeps_its_blend_calibration_rule_and_cascade(folder, trees, name, load):
    exported, original = load(folder / name / "export"), offenselab.Model(trees[name])
    expected = original.predict_proba(POSTS)
    np.testing.assert_allclose(exported.predict_proba(POSTS), expected, atol=1e-4)
    assert exported.predict(POSTS) == original.decide(expected)


def test_lite_scores_without_the_laboratory(folder):
    # NLTK imports these two wherever it can, so they are made missing, as in the light install.
    program = (
        "import sys; sys.modules.update(pandas=None, sklearn=None); import offenselab_lite;"
        "offenselab_lite.load(sys.argv[1]).predict(['you 😂 #fool']);"
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    command = [sys.executable, "-c", program, folder / "ensemble/export"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in imported
    assert not {"tensorflow", "offenselab", "core_tf"}.intersection(imported)


def test_lite_says_how_to_export_a_tensorflow_model(stored):
    with pytest.raises(UserError, match="--export_format=onnx"):
        offenselab_lite.load(stored / "albert_base")


def test_a_score_is_the_same_alone_among_others_and_across_threads(int8):
    model = offenselab_lite.load(int8)
    together = model.predict_proba(POSTS)
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(model.predict_proba, [[post] for post in POSTS])))
    np.testing.assert_allclose(alone, together, atol=1e-6)


@pytest.mark.parametrize("failing", [0, 1, 40])
def test_a_failure_on_any_thread_reaches_the_caller(int8, failing, monkeypatch):
    monkeypatch.setenv("OFFENSELAB_THREADS", "3")
    engine, sequences = OnnxEngine((int8 / "network.onnx").read_bytes()), [[1, 2]] * 41
    assert len(engine(sequences)) == len(sequences)
    sequences[failing] = [10**9]
    with pytest.raises(UserError, match="cannot be run"):
        engine(sequences)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("posts", [["you fool"], POSTS], ids=["one", "many"])
def test_a_model_works_in_a_pickle_and_in_a_forked_worker(int8, posts):
    model, context = offenselab_lite.load(int8), multiprocessing.get_context("fork")
    model.predict_proba(posts)  # A lone post gets several threads only from the second call on.
    expected = model.predict_proba(posts)
    answers = context.Queue()
    worker = context.Process(target=lambda: answers.put(model.predict_proba(posts)))
    worker.start()
    np.testing.assert_allclose(answers.get(timeout=60), expected, atol=1e-6)
    worker.join()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(posts), expected)


def test_a_thread_still_loads_and_scores_after_the_main_thread_has_ended(int8, monkeypatch):
    monkeypatch.setenv("OFFENSELAB_THREADS", "2")
    program = f"""
import threading, offenselab_lite
model = offenselab_lite.load({str(int8)!r})
def score():
    threading.main_thread().join()
    for each in (model, offenselab_lite.load({str(int8)!r})):
        print(len(each.predict_proba(["you fool", "a fine day"])), end="")
threading.Thread(target=score).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "22"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_tensorflow_model_pickles_and_refuses_a_fork_at_once(trees):
    model = offenselab.Model(trees["albert"])
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict_proba(POSTS), model.predict_proba(POSTS))
    with (
        multiprocessing.get_context("fork").Pool(1) as pool,
        pytest.raises(UserError, match="fork"),
    ):
        pool.apply_async(_load_and_score, [pickle.dumps(model)]).get(timeout=60)


def _load_and_score(pickled):
    return pickle.loads(pickled).predict(["a post"])


def test_int8_is_given_up_where_it_strays(stored, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(precision, "MOST_MEAN_SHIFT", 0)
    folder = export(stored / "bert_base", tmp_path / "export", demo_dev)
    assert (
        json.loads((folder / "export.json").read_text())["quantization"]["precision"] == "float32"
    )


def test_int8_is_judged_on_enough_posts_however_few_are_labelled(stored, tmp_path, monkeypatch):
    def judged(name):
        folder = export(stored / "bert_base", tmp_path / name, lambda: demo_dev()[:5])
        return json.loads((folder / "export.json").read_text())["quantization"]

    monkeypatch.setattr(precision, "MOST_DECISIONS_CHANGED", 1)
    choice = judged("lax")
    assert (choice["dev_posts"], choice["posts"]) == (5, precision.ENOUGH_POSTS)
    monkeypatch.setattr(precision, "MOST_DECISIONS_CHANGED", choice["decisions_changed"] - 1e-6)
    assert judged("strict")["precision"] != choice["precision"]


@pytest.mark.parametrize(
    ("f1", "shift", "outcomes", "close"),
    [(0.696, 0.01, None, True), (0.694, 0, 0, False), (0.8, 0.1, 0, False), (0.7, 0, 0.05, False)],
)
def test_what_counts_as_close(f1, shift, outcomes, close):
    assert precision.Choice("int8", 100, 0.7, f1, shift, outcomes).is_close == close


@given(
    arrays(np.float32, (6, 3), elements=st.floats(-8, 8, width=32).filter(lambda x: abs(x) > 1e-3))
)
def test_no_pair_of_int8_weights_can_saturate_16_bits(kernel):
    whole = np.rint(kernel / _column_steps(kernel))
    assert np.abs(whole).max() <= 127
    assert 255 * np.abs(whole[::2] + whole[1::2]).max() < 2**15


def test_training_can_start_from_an_int8_graph(stored, int8):
    model = MODELS["bert_base"]
    exact, rounded = (families.load_pretrained(model, str(f)) for f in (stored / "bert_base", int8))
    assert rounded.config == exact.config
    for name, array in exact.weights.items():
        np.testing.assert_allclose(rounded.weights[name], array, atol=np.abs(array).max() / 120)


def test_another_format_is_another_export(stored, tmp_path):
    export(stored / "svm", tmp_path / "export")
    with pytest.raises(UserError, match="holds an earlier export"):
        export_model(stored / "svm", tmp_path / "export", overwrite=False)
