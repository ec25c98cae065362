import dataclasses
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from offenselab.data.tasks import TASKS
from offenselab.export import credits
from offenselab.export.card import model_card
from offenselab.export.writing import export_model
from offenselab.models.parts import parts_of
from offenselab_lite import store
from offenselab_lite.bases import Base, WithBase
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.labels import LabelScheme
from offenselab_lite.linear.model import LinearPredictor
from offenselab_lite.predictor import Shifted

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(scope="module")
def linear(stored):
    return LinearPredictor.load(stored / "svm/model", LabelScheme(("a", "b", "c")))


def card(predictor, **about):
    return model_card(predictor, parts_of(predictor), about, {})


def test_it_gives_the_scores_of_the_run(stored, svm_export):
    figures = json.loads((stored / "svm/metrics.json").read_text())["demo"]
    text = (svm_export / "README.md").read_text("utf-8")
    assert (
        "**{:.3f}** (95% interval {:.3f} to {:.3f})".format(
            figures["macro_f1"], *figures["interval"]
        )
        in text
    )
    assert all(note in text for note in figures["notes"])
    assert "Model-written and model-labelled" in text
    assert "There is none, since the model has no network" in text


def test_it_names_the_languages_that_the_model_reads(linear):
    assert "It reads es, ko." in card(linear, languages=["es", "ko"])
    assert "It reads" not in card(linear)


def test_a_tuned_ready_model_credits_all_that_the_ready_model_learnt_from(linear):
    about = {"model": "minilm_l6", "trained_on": "custom"}
    text = card(linear, **about, changes={"init_checkpoint": "moderation"})
    assert all(by in text for by in ("Vidgen et al. 2021", "Jigsaw 2018", "all-MiniLM"))
    assert "Vidgen" not in card(linear, **about, changes={"init_checkpoint": "runs/mine"})


def test_it_credits_the_english_network_of_the_ready_model_and_of_a_base(linear):
    ready, _ = store.load(Path("moderation"))
    for model in (ready, WithBase(linear, Base(ready, None))):
        assert "all-MiniLM" in card(model, model="multilingual_minilm_l12")
    assert "all-MiniLM" not in card(linear, model="multilingual_minilm_l12")


def test_an_ensemble_credits_what_each_member_started_from(linear):
    origins = [
        {"model": "minilm_l6", "changes": {"init_checkpoint": "moderation"}},
        {"model": "kim_cnn", "changes": {"embeddings": "albert_base"}},
        {"model": "roberta_base", "changes": {"init_checkpoint": "mine"}},
    ]
    text = card(linear, model="ensemble", trained_on="custom", origins=origins)
    assert all(by in text for by in ("Vidgen et al. 2021", "all-MiniLM", "ALBERT"))
    assert "whose own data and terms are not recorded" in text
    assert not [name for name in ("GloVe", "RoBERTa") if name in text]
    assert "GloVe" in card(linear, model="ensemble", members=["svm", "kim_cnn"])


def test_a_threshold_is_given_whole_and_not_as_a_flag(linear):
    text = card(linear, changes={"threshold": "recall 0.8 on hate/abuse"})
    assert "| recall 0.8 on hate/abuse |" in text
    assert "--threshold" not in text


def test_a_model_that_was_copied_takes_no_scores_from_its_new_neighbours(stored, tmp_path):
    run = shutil.copytree(stored / "svm", tmp_path / "run")
    export_model(shutil.copytree(stored / "nb/model", run / "other"), run / "out", overwrite=False)
    assert "None were recorded" in (run / "out/README.md").read_text("utf-8")


@settings(max_examples=25)
@given(st.text("ab1 \n\\`*_[]()<>|&;~#!-=+:/.", max_size=8).map(str.strip).filter(bool))
@example("<script>alert(1)</script>")
@example("![a](b) | **c** _d_ &amp;")
def test_a_label_stays_text(linear, label):
    def rendered(name):
        named = dataclasses.replace(linear, labels=LabelScheme((name, "second", "third")))
        rule = DecisionRule((1.0, 0.0, 0.0), {name: 0.5})
        tokens = MARKDOWN.parse(card(Ruled(Shifted(named, (1.0, 0.0, 0.0)), rule)))
        return [(part.type, part.content) for token in tokens for part in token.children or [token]]

    plain = " ".join(label.split())
    assert rendered(label) == [
        (kind, text.replace("LABEL", plain)) for kind, text in rendered("LABEL")
    ]


def test_the_makers_folders_are_left_out(linear):
    text = card(
        linear,
        model="albert_base",
        changes={"init_checkpoint": "/home/ana/my runs/start", "learning_rate": 2e-5},
        notes=["3 rows of /home/ana/data/posts.csv have no label, as in OFF/TIN/GRP."],
    )
    assert not [part for part in ("/home", "my runs") if part in text]
    assert "3 rows of posts.csv have no label, as in OFF/TIN/GRP." in text
    assert "| --learning_rate | 2e-05 |" in text
    assert "whose own data and terms are not recorded" in text


def test_every_stage_and_member_is_credited():
    found = credits.data_credits(["toxcom", "olid_b", "davidson+custom"])
    assert [credit.by for credit in found] == [
        "Jigsaw 2018",
        "Zampieri et al. 2019",
        "Davidson et al. 2017",
        "Not recorded",
    ]


def test_every_task_has_its_credit_as_in_the_docs(stored):
    docs = (stored.parents[2] / "docs/data.md").read_text("utf-8").lower()
    for task in set(TASKS) - {"demo"}:
        for credit in credits.data_credits([task]):
            assert f"{credit.by}; {credit.terms.split(';')[0]}".lower() in docs
