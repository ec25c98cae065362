"""predict.py on a linear model, which starts quickly."""

import ast
import json
import subprocess
import sys

import numpy as np
import pytest

import offenselab
from offenselab.export.script import PACKAGE
from offenselab.export.writing import export_model

WITHOUT_US = """
import runpy, sys
for name in ("offenselab", "core_tf", "albert_tf", "ernie_tf", "bert_tf", "baselines",
             "lazy_loader", "offenselab_lite", "pandas", "sklearn", "tensorflow", "sentencepiece"):
    sys.modules[name] = None
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def predict(export, *arguments, stdin=b""):
    command = [sys.executable, "-c", WITHOUT_US, "predict.py", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, cwd=export)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "stdin", "posts"),
    [
        (["you idiot 😂", ""], b"", ["you idiot 😂", ""]),
        (
            ["--batch_size=2"],
            "\ufeffyou idiot\r\n\n#nicetry\u2028a\rb 😂\ncafé".encode(),
            ["you idiot", "", "#nicetry\u2028a\rb 😂", "café"],
        ),
        (["--json"], b'"you\\nidiot"\n""\n', ["you\nidiot", ""]),
    ],
    ids=["arguments", "lines", "json"],
)
def test_each_post_gets_its_line(stored, tmp_path, arguments, stdin, posts):
    export_model(stored / "ensemble", tmp_path / "export", overwrite=False)
    done = predict(tmp_path / "export", *arguments, stdin=stdin)
    assert (done.returncode, done.stderr) == (0, b"")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    model = offenselab.load(stored / "ensemble")
    assert [row["prediction"] for row in rows] == model.predict(posts)
    given = [[row["probabilities"][label] for label in model.labels] for row in rows]
    np.testing.assert_allclose(given, model.predict_proba(posts), atol=1e-12)


def test_a_bad_line_is_named(svm_export):
    done = predict(svm_export, "--json", stdin=b'"fine"\n{"text": "no"}\n')
    assert done.returncode == 1
    assert done.stderr.startswith(b"Error: Line 2 is not a JSON string")


def test_a_damaged_file_is_named(svm_export):
    (svm_export / "linear.safetensors").write_bytes(b"cut")
    done = predict(svm_export, "a post")
    assert done.returncode == 1
    assert b"linear.safetensors is missing or damaged" in done.stderr


def test_it_runs_beside_an_installed_offenselab(stored, svm_export, monkeypatch):
    monkeypatch.syspath_prepend(svm_export)
    try:
        import predict as script

        model = script.load()
        assert not isinstance(model, offenselab.Model)
        assert model.predict(["you idiot"]) == offenselab.load(stored / "svm").predict(
            ["you idiot"]
        )
    finally:
        for name in [name for name in sys.modules if name.split(".")[0] in ("predict", PACKAGE)]:
            del sys.modules[name]


def test_the_copied_code_imports_no_further_library(svm_export):
    """If this fails, a module behind predict.py has a new import: see `script.requirements`."""
    imported = set()
    for file in svm_export.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add((getattr(node, "module", None) or node.names[0].name).split(".")[0])
    required = {"confusable_homoglyphs", "emoji", "mmh3", "numpy", "safetensors", "wordsegment"}
    required |= {"py3langid", "ahocorasick_rs", "tomli"}
    required |= {"nltk"}  # Only the theses' models import it, and their requirements name it.
    for_networks = {"onnxruntime", "sentencepiece", "tensorflow", "tokenizers"}
    assert imported - sys.stdlib_module_names == {PACKAGE} | required | for_networks


def test_the_preprocessing_is_pinned_as_it_was_in_training(stored, svm_export):
    saved = json.loads((stored / "svm/model/model.json").read_text())["predictor"]
    while "libraries" not in saved:
        saved = saved["inner"]
    lines = (svm_export / "requirements.txt").read_text().splitlines()
    assert {f"{name}=={version}" for name, version in saved["libraries"].items()} < set(lines)
    assert not [line for line in lines if line.startswith("tensorflow")]


@pytest.mark.parametrize(("features", "needs_nltk"), [("tweet_tfidf", True), ("counts", False)])
def test_the_features_bring_their_library(tmp_path, features, needs_nltk):
    settings = {"features": features, "preprocessing": "reader", "eval_tasks": []}
    offenselab.train(task="demo", model="nb", output_dir=tmp_path / "run", **settings)
    export_model(tmp_path / "run", tmp_path / "export", overwrite=False)
    assert ("nltk==" in (tmp_path / "export/requirements.txt").read_text()) == needs_nltk
