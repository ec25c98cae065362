"""What every family of models promises."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import offenselab
from offenselab.data.examples import Example, TaskData
from offenselab.data.summary import summarize
from offenselab.training import linear, neural
from offenselab.training.job import Job
from offenselab_lite import store
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.manifests import sealed
from offenselab_lite.predictor import Cleaned, Shifted
from tests.plans import plan_of

pytestmark = pytest.mark.trains

TEXTS = [
    "you are a clown and a fool",
    "what a stupid lazy idiot",
    "lovely walk by the river",
    "thanks for the birthday cake",
    "they should all leave this town",
    "keep those people out of here",
]
SINGLE = LabelScheme(("rude", "fine", "hostile"), harmless="fine")
MULTI = LabelScheme(("rude", "loud", "hostile"), multi_label=True)
TARGETS = {SINGLE: [(1, 0, 0), (0, 1, 0), (0, 0, 1)], MULTI: [(1, 1, 0), (0, 0, 0), (0, 1, 1)]}
ANSWERS = {SINGLE: SINGLE.names, MULTI: [("rude", "loud"), (), ("loud", "hostile")]}
ODD_TEXTS = ["", "   ", "@USER", "😂 #SoGood &amp; [SEP]", "lovely walk " * 200 + "stupid idiot"]

MODELS = [
    "albert_base",
    pytest.param("bert_base", marks=pytest.mark.slow),
    "kim_cnn",
    "svm",
    "lr",
    "nb",
]


def train(model, labels, folder, request):
    network = {"early_stopping": False, "train_step": 120, "max_seq_length": 24}
    transformer = network | {"learning_rate": 3e-3, "num_hidden_layers": 1}
    overrides = {
        "albert_base": transformer
        | {"init_checkpoint": str(request.getfixturevalue("tiny_albert"))},
        "bert_base": transformer | {"init_checkpoint": str(request.getfixturevalue("tiny_bert"))},
        "kim_cnn": network | {"embeddings": "random"},
    }.get(model, {})
    plan = plan_of("toxcom" if labels.multi_label else "demo", model, "tuned", overrides)
    posts = [Example(str(n), TEXTS[n % 6], TARGETS[labels][n % 6 // 2]) for n in range(18)]
    data = TaskData("few", labels, posts, [], [], {})
    job = Job(plan.model, plan.target.recipe, data, summarize({"train": posts}), 0, folder)
    trained = (linear if plan.model.family == "linear" else neural).train(job)
    return Shifted(Cleaned(trained.predictor, "tuned"), (0.01, 0.0, -0.01))


@pytest.mark.parametrize("labels", [SINGLE, MULTI], ids=["single", "multi"])
@pytest.mark.parametrize("model", MODELS)
def test_it_overfits_and_is_the_same_when_loaded_batched_or_singly(
    model, labels, tmp_path, request
):
    predictor = train(model, labels, tmp_path, request)
    store.save(predictor, tmp_path / "saved", {})
    loaded = offenselab.load((tmp_path / "saved").rename(tmp_path / "moved"))

    assert loaded.labels == labels.names
    assert loaded.predict(TEXTS) == [answer for answer in ANSWERS[labels] for _ in range(2)]
    texts = TEXTS + ODD_TEXTS + TEXTS[:1]
    batched = loaded.predict_proba(texts)
    np.testing.assert_allclose(batched, predictor.predict_proba(texts), atol=1e-6)
    with ThreadPoolExecutor(3) as threads:
        singly = np.concatenate(list(threads.map(lambda text: loaded.predict_proba([text]), texts)))
    np.testing.assert_allclose(singly, batched, atol=1e-5)
    assert labels.multi_label or np.allclose(batched.sum(axis=1), 1)
    assert loaded.predict_proba([]).shape == (0, 3)
    suffixes = {path.suffix for path in (tmp_path / "moved").iterdir()}
    assert suffixes <= {".json", ".safetensors", ".txt", ".model"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("linear")
    store.save(train("lr", SINGLE, folder, request), folder / "model", {})
    return folder / "model"


def test_anything_but_a_list_of_strings_is_refused_helpfully(saved):
    model = offenselab.load(saved.parent)  # A run's folder will do.
    with pytest.raises(TypeError, match=r"predict\(\[text\]\)"):
        model.predict("some text")
    with pytest.raises(TypeError, match="Text 1 is nan"):
        model.predict(["fine", float("nan")])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"format_version": 99}, "Upgrade offenselab"),
        ({"predictor": {"kind": "oracle"}}, "Upgrade offenselab"),
        ({"labels": None}, r"model\.json is damaged"),
        ({"files": {"gone.safetensors": ""}}, r"gone\.safetensors is missing or damaged"),
    ],
)
def test_a_folder_that_cannot_be_trusted_is_refused(saved, tmp_path, edit, message):
    manifest = shutil.copytree(saved, tmp_path / "copy") / "model.json"
    manifest.write_text(json.dumps(sealed(json.loads(manifest.read_text()) | edit)))
    with pytest.raises(UserError, match=message):
        offenselab.load(manifest.parent)


def test_one_flipped_byte_is_noticed(saved, tmp_path):
    arrays = next(shutil.copytree(saved, tmp_path / "copy").glob("*.safetensors"))
    content = bytearray(arrays.read_bytes())
    content[-1] ^= 1
    arrays.write_bytes(content)
    with pytest.raises(UserError, match="missing or damaged"):
        offenselab.load(arrays.parent)
    with pytest.raises(UserError, match="holds no trained model"):
        offenselab.load(tmp_path)
