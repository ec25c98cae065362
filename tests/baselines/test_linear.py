import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import MultinomialNB

from baselines import train_linear
from offenselab_lite.arrays import read_arrays, write_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.linear.features import FEATURES
from offenselab_lite.linear.model import LinearModel

ALGORITHMS = ["svm", "lr", "nb"]
TEXTS = ["kind warm words", "warm sunny day", "rude nasty words", "nasty rude day", "buy it now"]
LABELS = [0, 0, 1, 1, 2]


def train(texts, targets, **settings):
    defaults = {"algorithm": "svm", "features": "counts", "class_weights": None, "seed": 0}
    rows = zip(texts, targets, strict=True)
    return train_linear(rows, **defaults | {"multi_label": False} | settings)


def noisy_posts(count, shares, seed=0):
    """Classes that overlap: each only leans towards its own words."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), count, p=shares)
    words = np.where(
        random.random((count, 8)) < 0.2,
        10 * labels[:, None] + random.integers(10, size=(count, 8)),
        random.integers(40, size=(count, 8)),
    )
    return [" ".join(f"w{word}" for word in post) for post in words], labels


@pytest.fixture(scope="module")
def model():
    return train(TEXTS, np.eye(3)[LABELS], features="ngrams", epochs=5)


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_few_rows_are_overfitted_saved_and_loaded(algorithm, features, tmp_path):
    model = train(TEXTS, np.eye(3)[LABELS], algorithm=algorithm, features=features)
    probabilities = model.predict_proba(TEXTS)
    assert probabilities.argmax(axis=1).tolist() == LABELS
    model.save(tmp_path)
    np.testing.assert_array_equal(LinearModel.load(tmp_path).predict_proba(TEXTS), probabilities)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 10_000


@pytest.mark.parametrize("class_weights", [None, [1, 2, 7]])
def test_naive_bayes_equals_scikit_learn_in_memory(class_weights):
    texts, labels = noisy_posts(9000, [0.6, 0.3, 0.1])  # More than one batch.
    model = train(texts, np.eye(3)[labels], algorithm="nb", class_weights=class_weights)
    row_weights = np.array(class_weights or [1, 1, 1])[labels]
    counts = CountVectorizer().fit_transform(texts)
    reference = MultinomialNB().fit(counts, labels, row_weights / row_weights.mean())
    np.testing.assert_allclose(
        model.predict_proba(texts[:99]), reference.predict_proba(counts[:99]), atol=1e-5
    )


@pytest.mark.parametrize("shares", [[0.75, 0.25], [0.6, 0.3, 0.1]])
@pytest.mark.parametrize(("algorithm", "loss"), [("svm", "hinge"), ("lr", "log_loss")])
def test_sorted_rows_give_what_scikit_learn_gives_in_memory(algorithm, loss, shares):
    texts, labels = noisy_posts(18_000, shares)
    order, sizes = np.argsort(labels), np.bincount(labels)
    model = train(
        [texts[row] for row in order],
        np.eye(len(shares))[labels[order]],
        algorithm=algorithm,
        features="tweet_tfidf",
        class_weights=sizes.max() / sizes,
    )
    vectors = TfidfVectorizer().fit_transform(texts)
    reference = SGDClassifier(
        loss, class_weight="balanced", max_iter=20, tol=None, average=180_000, random_state=0
    ).fit(vectors, labels)
    found = model.predict_proba(texts[:2000])
    assert np.mean(found.argmax(axis=1) == reference.predict(vectors[:2000])) > 0.93
    if algorithm == "lr":
        assert np.abs(found - reference.predict_proba(vectors[:2000])).mean() < 0.02


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("present", [[0, 2], [1, 1]])
def test_a_class_with_no_rows_is_never_predicted(algorithm, present, tmp_path):
    class_weights = np.isin(range(3), present).astype(float)
    targets = np.eye(3)[present]
    train(TEXTS[1:3], targets, algorithm=algorithm, class_weights=class_weights, epochs=9).save(
        tmp_path
    )
    probabilities = LinearModel.load(tmp_path).predict_proba([*TEXTS[1:3], "", "rude " * 9999])
    assert probabilities[:2].argmax(axis=1).tolist() == present
    assert not np.delete(probabilities, present, axis=1).any()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_labels_are_independent_when_multi_label(algorithm, tmp_path):
    texts = ["calm words", "rude words", "loud words", "rude loud"] * 5
    targets = np.array([[0, 0, 0, 1], [1, 0, 0, 1], [0, 1, 0, 1], [1, 1, 0, 1]] * 5)
    train(texts, targets, algorithm=algorithm, multi_label=True, epochs=20).save(tmp_path)
    np.testing.assert_array_equal(LinearModel.load(tmp_path).predict_proba(texts) > 0.5, targets)


def test_a_multi_label_weight_multiplies_the_odds_of_its_label():
    targets = [[1, 1], [0, 0]]
    model = train(["same"] * 2, targets, algorithm="nb", multi_label=True, class_weights=[1, 3])
    np.testing.assert_allclose(model.predict_proba(["same"]), [[0.5, 0.75]], rtol=1e-6)


def test_an_svms_probability_follows_its_margin():
    model = train(TEXTS[:4], np.eye(2)[LABELS[:4]], features="tweet_tfidf", epochs=9)
    texts = ["warm", "warm warm rude", "warm rude rude", "rude"]
    assert (np.diff(logit(model.predict_proba(texts)[:, 1])) > 0).all()


@settings(max_examples=25)
@given(texts=st.lists(st.text(st.characters()) | st.sampled_from([*TEXTS, "\ud83d"]), max_size=5))
def test_any_posts_score_the_same_batched_singly_and_in_threads(model, texts):
    batched = model.predict_proba(texts)
    with ThreadPoolExecutor(3) as pool:
        singly = list(pool.map(lambda text: model.predict_proba([text]), texts))
    np.testing.assert_allclose(batched, np.reshape(singly, (-1, 3)), atol=1e-15)
    np.testing.assert_allclose(batched.sum(axis=1), 1)


def test_the_seed_decides_the_model():
    texts, labels = noisy_posts(200, [0.5, 0.5])
    first, again, other = (
        train(texts, np.eye(2)[labels], seed=seed, epochs=2).predict_proba(texts)
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(("algorithm", "expected"), [("lr", [(5, 10), (10, 10)]), ("nb", [(5, 5)])])
def test_progress_counts_rows_over_all_epochs(algorithm, expected):
    calls = []
    settings = {"algorithm": algorithm, "on_progress": lambda *call: calls.append(call)}
    train(TEXTS, np.eye(3)[LABELS], epochs=2, **settings)
    assert calls == expected


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        ([], {}, "no rows"),
        (["", "?"], {}, "no words.*--text_column"),
        (TEXTS[:2], {"epochs": 0}, "--num_train_epochs"),
        (TEXTS[:2], {"algorithm": "svc"}, "Did you mean 'svm'"),
        (TEXTS[:2], {"features": "ngram"}, "Did you mean 'ngrams'"),
    ],
)
def test_what_cannot_be_trained_is_explained(texts, settings, message):
    with pytest.raises(UserError, match=message):
        train(texts, np.eye(len(texts)), **settings)


@pytest.mark.parametrize("name", ["linear.json", "linear.safetensors"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b'{"feat')])
def test_a_missing_or_broken_file_is_named(model, tmp_path, name, damage):
    model.save(tmp_path)
    damage(tmp_path / name)
    with pytest.raises(UserError, match=name):
        LinearModel.load(tmp_path)


@pytest.mark.parametrize("change", [{"features": "counts"}, {"features": []}, {"link": "probit"}])
def test_settings_that_do_not_fit_are_refused(model, tmp_path, change):
    model.save(tmp_path)
    path = tmp_path / "linear.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UserError, match=r"linear\.(json|safetensors)"):
        LinearModel.load(tmp_path)


@pytest.mark.parametrize("name", ["buckets", "idf", "kernel", "bias"])
@pytest.mark.parametrize("damage", [lambda array: array[1:], lambda array: array * np.nan])
def test_arrays_that_do_not_fit_are_refused(model, tmp_path, name, damage):
    model.save(tmp_path)
    path = tmp_path / "linear.safetensors"
    arrays = read_arrays(path)
    write_arrays(path, arrays | {name: damage(arrays[name])})
    with pytest.raises(UserError, match="does not hold a linear model"):
        LinearModel.load(tmp_path)


@pytest.mark.slow
def test_the_table_is_light_and_only_the_cnn_needs_tensorflow():
    script = """
import sys, baselines
baselines.CNN_FAMILY
assert not {"sklearn", "nltk"} & set(sys.modules)
for name in set(baselines.__all__) - {"KimCNN", "CnnConfig"}:
    getattr(baselines, name)
assert "tensorflow" not in sys.modules
"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
