"""The shipped model, on model-written posts."""

from pathlib import Path
from random import Random

import numpy as np
import pytest

import offenselab
import offenselab_lite
from offenselab.data import load_task
from offenselab.data.disguises import DISGUISES
from offenselab.data.moderation.corpus import LABELS
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.scoring import Scored
from offenselab_lite.predictor import log_odds
from results import ready_model
from results.averaging import cautious_offsets
from tests.own_files import TWO, demo_rows, write_csv

INSULT = "you are a stupid worthless idiot"
FILLER = "The committee met again to discuss the bridge, and agreed on its colour. " * 20


@pytest.fixture(scope="module")
def model():
    return offenselab_lite.load("moderation")


def test_it_is_small_and_has_the_seven_labels(model):
    folder = Path(offenselab_lite.__file__).with_name("moderation")
    assert sum(file.stat().st_size for file in folder.iterdir()) < 40e6
    assert " ".join(model.labels) == "toxic severe_toxic obscene threat insult identity_hate sexual"


@pytest.mark.slow
def test_harmless_posts_get_no_label(model):
    assert set(model.predict(["", " ", "lovely day", "I am a gay man", FILLER, FILLER * 10])) == {
        ()
    }


@pytest.mark.parametrize("name", ["leet", "lookalikes", "styled", "dotted", "spaced", "at_signs"])
def test_an_insult_is_caught_in_disguise(model, name):
    posts = [DISGUISES[name](INSULT, Random(seed)) for seed in range(5)]
    assert all("toxic" in given for given in model.predict(posts))


def test_an_insult_is_caught_inside_a_long_post(model):
    assert "toxic" in model.predict([f"{FILLER}{INSULT}. {FILLER}"])[0]


@pytest.fixture(scope="module")
def passed(model):
    harmless = [post.text for post in load_task("demo").dev if post.target[-1]]
    return [text for text in harmless if not model.predict([text])[0]][:12]


@pytest.mark.parametrize("line_end", ["\n", "<br>", "</p><p>"])
def test_a_mild_insult_on_a_line_of_its_own_is_caught_among_varied_text(model, passed, line_end):
    assert model.predict([line_end.join(passed)]) == [()]
    assert model.predict([line_end.join([*passed[:6], "you absolute clown", *passed[6:]])]) != [()]


def test_a_long_post_is_explained_by_the_line_that_decided(model, passed):
    post = "\n".join([*passed[:6], "you absolute clown", *passed[6:]])
    assert model.explain([post]) == model.explain(["you absolute clown"])


def test_what_no_reader_sees_does_not_change_a_long_posts_score(model, passed):
    post, random = "\n".join([*passed, "you absolute clown"]), Random(0)
    paddings = [
        " ".join("".join(random.choices("\u200b\u200c\u2060", k=5)) for _ in range(500)),
        " ".join(f"<a id={number}></a>" for number in range(500)),
        f'<a href="#"\n title="{INSULT}"\n></a>',
    ]
    plain, *padded = model.predict_proba([post, *(f"{post}\n\n{each}" for each in paddings)])
    np.testing.assert_allclose(padded, [plain] * 3, atol=0.02)


@pytest.mark.slow
def test_repeated_padding_hides_no_threat(model):
    assert "threat" in model.predict([f"I will find you and kill you. {FILLER * 10}"])[0]


def test_the_labels_that_a_group_sets_off_must_be_likelier_than_not():
    shares = np.random.default_rng(0).beta(1, 3, (500, 9))
    dev = Scored(LABELS, list(map(str, range(500))), shares > 0.4, shares)
    usual, cautious = choose_offsets(dev, calibrated=True), cautious_offsets(dev)
    assert min(usual) > 0
    assert cautious == [0, *usual[1:5], 0, *usual[6:]]


@pytest.mark.slow
def test_tuning_starts_from_its_judgement(model, tmp_path):
    # The only step is the warm-up's first, at rate 0.
    still = {"train_step": 1, "warmup_step": 1, "early_stopping": False, "decision_offsets": False}
    file = write_csv(tmp_path / "a.csv", demo_rows(("Identity_Hate", "rude", "ok"))[:60])
    run = offenselab.train(file, init_checkpoint="moderation", output_dir=tmp_path / "run", **still)
    posts = [text for text, _ in demo_rows(TWO, "dev")]
    tuned = dict(zip(run.model.labels, np.log(run.model.predict_proba(posts)).T, strict=True))
    ready = dict(zip(model.labels, log_odds(model.predict_proba(posts)).T, strict=True))
    for label, start in {"Identity_Hate": "identity_hate", "rude": "toxic"}.items():
        assert np.corrcoef(tuned[label] - tuned["ok"], ready[start])[0, 1] > 0.97


def test_its_card_is_that_of_the_kept_figures():
    assert ready_model.CARD.read_text(encoding="utf-8") == ready_model.card()
