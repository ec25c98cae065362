"""A site's rules, and masking."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offenselab
import offenselab_lite
from offenselab.export.writing import export_model
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.running import predict_file
from offenselab_lite import UserError
from offenselab_lite.cli.main import main
from offenselab_lite.masking import starred, words_behind
from offenselab_lite.model import Model
from offenselab_lite.phrases import Phrases
from tests.keyword_model import Keywords
from tests.serving import SVM

FOUND = {
    "zorb": "ZORB|z0rb|zоrb|ｚｏｒｂ|𝐳𝐨𝐫𝐛|ⓩⓞⓡⓑ|zörb|zo\u200brb|z̶o̶r̶b̶|zooooorb|z o r b|z.o.r.b|z*rb"
    "|z*o*r*b|zo🔥rb|z&#111;rb|z<b>or</b>b|ΖΟRΒ",
    "silly goose": "Silly  Goose|$1lly g00se|silly-goose|sillygoose|si11y\ngoose|siIIy goose",
    "noob*": "noob|n00bs|Noobish",
    "cabrón": "CABRÓN|cabron|c4bro\u0301n",
    "scheiße": "SCHEISSE|scheisse|Sche1ße",
    "głupek": "GŁUPEK|glupek",
    "aptalsın": "APTALSIN|aptalsin",
    "salak": "SALAK|s@l@k",
    "дурак": "ДУРАК|дypaк|д у р а к|дур@к",
    "козёл": "козел|К0ЗЁЛ|ко3ел",
    "أحمق": "احمق|أحـــمق|أَحْمَق",
    "बेवकूफ": "बेवकूफ|बेवकूफ़",
    "바보": "바보|바.보|바 보",
    "笨蛋": "笨蛋|笨 蛋|笨*蛋",
    "🤡": "🤡",
    "1337": "1337",
}
OTHER_WORDS = {
    "ass": "class|assist|as|455|c l a s s|as s|ass\u200bist",
    "hell": "he'll|hello|heil|shell",
    "fool": "foo!",
    "god": "good|go d",
    "ano": "año",
    "göt": "got",
    "sik": "sık",
    "рот": "pot",
    "kill the boss": "kill. The boss",
    "시발": "시발점",
    "कम": "कमी",
    "笨蛋": "很笨，蛋糕",
    "1337": "leet|13337",
}


@pytest.fixture
def rules(tmp_path):
    def write(text):
        (tmp_path / "rules.toml").write_text(text, "utf-8")
        return tmp_path / "rules.toml"

    return write


def pairs(table):
    return [(phrase, each) for phrase, spellings in table.items() for each in spellings.split("|")]


@pytest.mark.parametrize(("phrase", "written"), pairs(FOUND))
def test_a_phrase_is_found_through_its_disguise(phrase, written):
    assert Phrases(FOUND).find(f"buzz {written}! be") == [(5, 5 + len(written), phrase)]


@pytest.mark.parametrize(("phrase", "written"), pairs(OTHER_WORDS))
def test_another_word_is_not_taken_for_it(phrase, written):
    assert Phrases([phrase]).find(f"the {written} now") == []


@pytest.mark.parametrize("post", ["你是笨蛋吗", "이 바보야", "هذا الأحمق", "你是zorb吗", "hi🤡🤡"])
def test_a_word_needs_no_spaces_where_its_language_has_none(post):
    assert Phrases(FOUND).find(post)


@given(st.text(st.characters() | st.sampled_from("zorb *&;#1\0\ud800")))
def test_a_denied_word_is_found_after_any_text(text):
    found = Phrases(FOUND).find(f"{text} so zorb")
    assert (len(text) + 4, len(text) + 8, "zorb") in found


def test_a_denied_word_scores_one_and_an_allowed_phrase_nothing(rules):
    path = rules('allow = ["toxic waste", "zorb ball"]\n[deny]\nspam = ["zorb"]')
    model = pickle.loads(pickle.dumps(Model(Keywords(), rules=path)))
    posts = ["toxic waste threat", "a Z0RB", "zorb ball", "toxic toxic waste"]
    assert model.predict(posts) == [("threat",), ("spam",), (), ("toxic",)]
    assert model.predict_proba(posts)[1].tolist() == [0.05, 0.05, 0.05, 1]
    causes = [verdict.decided_by for verdict in model.judge(posts[:2])]
    assert causes == [("allow: toxic waste", "model"), ("deny.spam: zorb",)]
    assert model.highlight(["a Z0RB"]) == [[(2, 6, "Z0RB", 100)]]
    assert model.mask(posts) == ["toxic waste ******", "a ****", "zorb ball", "***** toxic waste"]


def test_thresholds_decide_labels_and_the_policy_outcomes(rules):
    [verdict] = Model(Keywords(), rules=rules("[thresholds]\ntoxic = 0.99")).judge(["toxic spam"])
    assert (verdict.labels, verdict.decided_by) == (("spam",), ("thresholds.toxic", "model"))
    path = rules('[deny]\nspam = ["zorb"]\nself_harm = ["blue"]\n[policy]\nreview=0.96\nremove=1')
    verdicts = Model(Keywords(), rules=path).judge(["toxic", "zorb", "blue"])
    assert [(each.labels, each.flagged, each.outcome) for each in verdicts] == [
        ((), False, "keep"),
        (("spam",), True, "remove"),
        (("self_harm",), True, "review"),
    ]


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("alow = []", "alow"),
        ('allow = "one"', "allow"),
        ('allow = ["..."]', "allow"),
        ("allow = [", "TOML"),
        ('deny = ["a"]', "deny"),
        ('[deny]\nrude = ["a"]', "rude"),
        ('[deny]\nspam = ["*a"]', "deny.spam"),
        ('[deny]\nallow = ["a"]', "top of the file"),
        ("[thresholds]\nspam = 90", "thresholds.spam"),
        ("[thresholds]\nspam = nan", "thresholds.spam"),
        ("[policy]\nreview = true", "policy.review"),
        ("[policy]\nreview = 0.9\nremove = 0.5", "policy.review"),
    ],
)
def test_a_fault_is_named_with_its_key(rules, text, key):
    with pytest.raises(UserError, match=f"rules.toml: .*{key}"):
        Model(Keywords(), rules=rules(text))


def test_rules_in_the_home_of_an_unknown_user_are_reported_as_missing():
    with pytest.raises(UserError, match="Cannot read the rules in ~no-such-user"):
        Model(Keywords(), rules="~no-such-user/rules.toml")


def test_masking_finds_words_that_cover_for_each_other_in_a_long_post():
    filler = "All is well here.\n" * 30
    posts = ["so toxic  threat\tand toxic 😀", "fine", "", f"{filler}a spam {filler}"]
    expected = ["so *****  ******\tand ***** 😀", "fine", "", f"{filler}a **** {filler}"]
    assert Model(Keywords()).mask(posts) == expected


@pytest.mark.slow
@given(st.integers(1, 200), st.integers(0, 12))
def test_masking_goes_on_until_sentences_that_add_up_leave_no_label(count, distance):
    post = f"{'All is well. ' * distance}You are odd. " * count + "Odd end."

    def lead(texts):
        return np.array([text.lower().count("odd") - 1.5 for text in texts])

    masked = starred(post, words_behind(post, lead))
    assert lead([masked]) < 0
    if count <= 40:  # Beyond that, some sentences are starred out whole.
        assert masked.replace("***", "odd").lower() == post.lower()


def test_every_door_follows_the_rules(rules, tmp_path, capsys):
    path = rules('[deny]\nhateful = ["zorb"]\n[policy]\nreview = 0.99\nremove = 0.999')
    main(["score", f"--model_dir={SVM}", f"--rules={path}", "--mask", "a z0rb"])
    answer = json.loads(capsys.readouterr().out)
    assert (answer["prediction"], answer["masked"]) == ("hateful", "a ****")

    posts = pd.DataFrame({"text": ["a z0rb"]})
    posts.to_csv(tmp_path / "in.csv", index=False)
    predict_file(SVM, PredictionJob(tmp_path / "in.csv", tmp_path / "out.csv", rules=path))
    for table in (
        pd.read_csv(tmp_path / "out.csv"),
        offenselab.score_frame(posts, str(SVM), rules=path),
    ):
        assert (table.p_hateful[0], table.outcome[0]) == (1, "remove")
        assert table.decided_by[0] == "deny.hateful: zorb; policy.remove"

    export_model(SVM, tmp_path / "export", overwrite=False, rules=path)
    assert offenselab_lite.load(tmp_path / "export").moderate(["a z0rb"]) == ["remove"]
    with pytest.raises(UserError):
        export_model(SVM, tmp_path / "export", overwrite=False)
