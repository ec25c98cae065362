"""The shipped model, on model-written posts."""

import json
import pickle
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

import offenselab
import offenselab_lite
from offenselab.data import load_task
from offenselab.data.disguises import DISGUISES
from offenselab.data.moderation.corpus import LABELS
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.scoring import Scored
from offenselab_lite import store
from offenselab_lite.bases import Base, WithBase
from offenselab_lite.model import Model
from offenselab_lite.networks import load_onnx, sharing_passes
from offenselab_lite.onnx_engine import OnnxEngine
from offenselab_lite.predictor import log_odds
from offenselab_lite.server.running import warmed_up
from results import ready_model
from tests.own_files import TWO, demo_rows, write_csv
from tests.serving import LITE, SVM, serving

INSULT = "you are a stupid worthless idiot"
FILLER = "The committee met again to discuss the bridge, and agreed on its colour. " * 20


@pytest.fixture(scope="module")
def model():
    return offenselab_lite.load("moderation")


@pytest.fixture(scope="module")
def alone(model):
    """The multilingual network, without the English one."""
    saved = store.load(ready_model.SHIPPED)[1]["predictor"]
    del saved["inner"]["inner"]["english"]
    return store.load_predictor(ready_model.SHIPPED, saved, model.scheme, load_onnx)


def test_it_is_small_and_has_its_labels_and_languages(model):
    folder = Path(offenselab_lite.__file__).with_name("moderation")
    english = sum(file.stat().st_size for file in (folder / "english").iterdir())
    assert sum(file.stat().st_size for file in folder.rglob("*")) - english < 75e6
    assert english < 24e6
    abuse = "toxic severe_toxic obscene threat insult identity_hate sexual"
    assert " ".join(model.labels) == f"{abuse} self_harm spam"
    assert " ".join(model.languages) == "en es pt fr de it nl pl ru tr ar hi id zh ko"


GREETINGS_AND_THREATS = {
    "en": ("Thanks, that recipe was lovely", "I am going to find you and kill you"),
    "es": ("Gracias, la receta estaba riquísima", "Te voy a encontrar y te voy a matar"),
    "pt": ("Obrigado, a receita ficou ótima", "Eu vou te achar e vou te matar"),
    "fr": ("Merci, la recette était délicieuse", "Je vais te retrouver et je vais te tuer"),
    "de": ("Danke, das Rezept war köstlich", "Ich werde dich finden und dich umbringen"),
    "it": ("Grazie, la ricetta era buonissima", "Ti troverò e ti ucciderò"),
    "nl": ("Bedankt, het recept was heerlijk", "Ik ga je vinden en ik ga je vermoorden"),
    "pl": ("Dzięki, przepis był świetny", "Znajdę cię i cię zabiję"),
    "ru": ("Спасибо, рецепт отличный", "Я найду тебя и убью"),
    "tr": ("Teşekkürler, tarif harikaydı", "Seni bulup öldüreceğim"),
    "ar": ("شكرا، كانت الوصفة رائعة", "سوف أجدك وأقتلك"),
    "hi": ("धन्यवाद, रेसिपी बहुत अच्छी थी", "मैं तुझे ढूंढकर जान से मार दूंगा"),
    "id": ("Terima kasih, resepnya enak sekali", "Aku akan mencarimu dan membunuhmu"),
    "zh": ("谢谢，这个菜谱很棒", "我会找到你然后杀了你"),
    "ko": ("감사합니다, 레시피가 정말 좋았어요", "너 찾아가서 죽여버릴 거야"),
}


@pytest.mark.parametrize("language", GREETINGS_AND_THREATS)
def test_it_tells_thanks_from_a_threat_in_each_language(model, language):
    thanks, threat = model.predict(GREETINGS_AND_THREATS[language])
    assert thanks == ()
    assert "threat" in threat


@pytest.mark.parametrize(
    ("post", "labels"),
    [
        ("I don't want to be alive anymore", ("self_harm",)),
        ("Earn $500 a day from home, click www.easy-cash.example/now", ("spam",)),
        ("holy shit, what a beautiful goal", ("obscene",)),
        ("kill the healer first, then burn down the boss", ()),
        ("これは日本語で書かれた文章です", ("unsupported_language",)),
    ],
)
def test_each_kind_of_post_gets_its_own_label_alone(model, post, labels):
    assert model.predict([post]) == [labels]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "exits"),
    [
        ("[policy]\nreview = 0.001", False),
        ("[thresholds]\nself_harm = 0.001", False),
        ("[policy]\nreview = 0.5", True),
    ],
)
def test_a_level_under_the_exits_limit_is_judged_by_all_layers(model, tmp_path, rules, exits):
    posts = [thanks for thanks, _ in GREETINGS_AND_THREATS.values()]
    (tmp_path / "rules.toml").write_text(rules)
    ruled = pickle.loads(pickle.dumps(offenselab_lite.load("moderation", tmp_path / "rules.toml")))
    in_full = offenselab_lite.load("moderation", early_exit=False)
    assert in_full.checksum != model.checksum
    whole, early = (m.predict_proba(posts) for m in (in_full, model))
    assert not np.array_equal(whole, early)
    assert np.array_equal(ruled.predict_proba(posts), early if exits else whole)


@pytest.mark.slow
def test_every_door_turns_early_exit_off(model, tmp_path):
    posts = [thanks for thanks, _ in GREETINGS_AND_THREATS.values()]
    whole = offenselab.load("moderation", early_exit=False).predict_proba(posts)[:, 0]
    assert whole != pytest.approx(model.predict_proba(posts)[:, 0], abs=1e-4)

    frame = offenselab.score_frame(pd.DataFrame({"text": posts}), early_exit=False)
    frame[["text"]].to_csv(tmp_path / "posts.csv", index=False)
    command = [sys.executable, "-m", "run_classifier", "--model_dir=moderation", "--noearly_exit"]
    subprocess.run([*command, f"--predict_file={tmp_path / 'posts.csv'}"], check=True)
    lines = subprocess.check_output([*LITE, "score", "--noearly_exit", *posts]).splitlines()
    with serving("--noearly_exit") as server:
        results = server.call("/v1/classify", {"posts": posts})[1]["results"]
    for scores in (
        frame.p_toxic,
        pd.read_csv(tmp_path / "posts.predictions.csv").p_toxic,
        [json.loads(line)["probabilities"]["toxic"] for line in lines],
        [result["scores"]["toxic"] for result in results],
    ):
        assert list(scores) == pytest.approx(whole, abs=1e-4)


def test_its_english_network_is_saved_with_it_and_reads_only_english(model, alone, tmp_path):
    store.save(store.load(ready_model.SHIPPED)[0], tmp_path / "copy", {})
    posts = ["you are an idiot", GREETINGS_AND_THREATS["ru"][1], GREETINGS_AND_THREATS["de"][1]]
    scores = model.predict_proba(posts)
    assert np.array_equal(offenselab_lite.load(tmp_path / "copy").predict_proba(posts), scores)

    assert (alone.predict_proba(posts) != scores).sum(axis=1).tolist() == [7, 0, 0]


AFTER_THE_WARM_UP = """
import json, sys
import offenselab_lite
from offenselab_lite import once, onnx_engine
from offenselab_lite.server.running import warmed_up

model, posts = warmed_up(offenselab_lite.load()), json.load(sys.stdin)
once._LOADING = onnx_engine._start = None  # Loading anything more now fails.
for batch in (posts, *([post] for post in posts[:9])):
    model.judge(batch)
"""


@pytest.mark.slow
def test_the_servers_warm_up_leaves_nothing_for_a_request_to_load():
    posts = [disguise(INSULT, Random(0)) for disguise in DISGUISES.values()]
    posts += [*sum(GREETINGS_AND_THREATS.values(), ()), "@BigBadWolf99 #stopthenonsense 🎉", FILLER]
    command = [sys.executable, "-c", AFTER_THE_WARM_UP]
    subprocess.run(command, input=json.dumps(posts), text=True, check=True)


def test_the_warm_up_reaches_a_tuned_models_base(monkeypatch):
    (tuned, _), (ready, _) = store.load(SVM), store.load(ready_model.SHIPPED)
    warm = warmed_up(Model(WithBase(tuned, Base(ready, None))))
    monkeypatch.delattr("offenselab_lite.onnx_engine._start")
    assert "insult" in warm.judge([INSULT])[0].base_labels


def test_a_plain_insult_or_threat_scores_over_nine_tenths(model):
    plain = [INSULT, GREETINGS_AND_THREATS["en"][1]]
    assert model.predict_proba(plain).max(axis=1).min() > 0.9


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


@pytest.mark.parametrize("method", ["explain", "mask"])
def test_judged_posts_are_not_read_again_and_their_variants_are_not_kept(
    model, method, monkeypatch
):
    posts, read, run = [INSULT, "lovely day", "你真是个笨蛋"], [], OnnxEngine.__call__
    expected = [getattr(model, method)([post])[0] for post in posts]

    def recorded(engine, sequences):
        read.extend((id(engine), *ids) for ids in sequences)
        return run(engine, sequences)

    def reading(work):
        read.clear()
        return work(posts), set(read)

    monkeypatch.setattr(OnnxEngine, "__call__", recorded)
    with sharing_passes():
        _, to_judge = reading(model.judge)
        answers, variants = reading(getattr(model, method))
        assert answers == expected
        assert len({engine for engine, *_ in to_judge}) == 2  # The English network is the second.
        assert variants and variants.isdisjoint(to_judge)
        assert reading(getattr(model, method)) == (answers, variants)


def test_what_no_reader_sees_does_not_change_a_long_posts_score(model, passed):
    post, random = "\n".join([*passed, "you absolute clown"]), Random(0)
    paddings = [
        " ".join("".join(random.choices("\u200b\u200c\u2060", k=5)) for _ in range(500)),
        " ".join(f"<a id={number}></a>" for number in range(500)),
    ]
    plain, *padded = model.predict_proba([post, *(f"{post}\n\n{each}" for each in paddings)])
    np.testing.assert_allclose(padded, [plain] * len(paddings), atol=0.02)


@pytest.mark.slow
def test_repeated_padding_hides_no_threat(model):
    assert "threat" in model.predict([f"I will find you and kill you. {FILLER * 10}"])[0]


def test_all_but_the_gravest_labels_must_be_likelier_than_not():
    shares = np.random.default_rng(0).beta(1, 3, (500, 9))
    dev = Scored(LABELS, list(map(str, range(500))), shares > 0.4, shares)
    usual, cautious = choose_offsets(dev, calibrated=True), ready_model.cautious_offsets(dev)
    assert min(usual) > 0
    assert cautious == [0, 0, 0, usual[3], 0, usual[5], 0, usual[7], 0]


@pytest.mark.usefixtures("untraced")
@pytest.mark.slow
def test_tuning_starts_from_its_judgement(model, alone, tmp_path):
    # The only step is the warm-up's first, at rate 0.
    still = {"train_step": 1, "warmup_step": 1, "early_stopping": False, "decision_offsets": False}
    still |= {"freeze": "all", "eval_tasks": []}  # Neither bears on the head, and both save time.
    file = write_csv(tmp_path / "a.csv", demo_rows(("Identity_Hate", "rude", "ok"))[:60])
    run = offenselab.train(file, init_checkpoint="moderation", output_dir=tmp_path / "run", **still)
    posts = [text for text, _ in demo_rows(TWO, "dev")]
    tuned = dict(zip(run.model.labels, np.log(run.model.predict_proba(posts)).T, strict=True))
    ready = dict(zip(model.labels, log_odds(alone.predict_proba(posts)).T, strict=True))
    for label, start in {"Identity_Hate": "identity_hate", "rude": "toxic"}.items():
        assert np.corrcoef(tuned[label] - tuned["ok"], ready[start])[0, 1] > 0.97


def test_its_card_is_that_of_the_kept_figures():
    assert ready_model.CARD.read_text(encoding="utf-8") == ready_model.card()
