import json

import numpy as np
import pandas as pd
import py3langid
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab.api import dataframes
from offenselab_lite import languages
from offenselab_lite.cli import score
from offenselab_lite.languages import languages_learnt
from offenselab_lite.model import Model
from tests.keyword_model import JAPANESE, LANGUAGES, Keywords, keyword_model

GERMAN = [
    "Das ist heute ein schöner Tag",
    "Ich habe keine Lust mehr darauf",
    "Wo ist denn der Bahnhof",
]
ENGLISH = ["Thanks for the lovely recipe today", "The train was late again this morning"]


def unsupported_language(post, supported):
    return Model(Keywords(), {"languages": supported}).judge([post])[0].unsupported_language


@pytest.mark.parametrize(
    ("post", "language"),
    [
        (JAPANESE, "ja"),
        ("黙れ", "ja"),
        ("Jag tycker inte om dig och din familj", "sv"),
        ("Hôm nay trời đẹp quá", "vi"),
        ("Я тебе знайду, ти мені набрид", "uk"),
        ("امروز هوا خیلی خوب است و گرم نیست", "fa"),
        ("Καλημέρα σε όλους", "el"),
        ("วันนี้อากาศดีมาก", "th"),
        (f"{'Thanks for the lovely recipe. ' * 50}Jag tycker inte om dig och din familj", "sv"),
        (f"{'Hoy hace muy buen tiempo en la playa. ' * 50}<{JAPANESE}>", "ja"),
        ("バカ", "ja"),
        ("Що ти робиш сьогодні", "uk"),
        ("برو پیش دوستت", "fa"),
        ("تو یک معلم هستی", "fa"),
        ("Hôm nay hai người đi chợ", "vi"),
        ("Jag vill ha mera kaffe på morgonen", "sv"),
        ("https://example.com😂Jag😂tycker😂inte😂om😂dig😂och😂din😂familj", "sv"),
    ],
)
def test_another_language_is_named_even_behind_filler(post, language):
    assert unsupported_language(post, LANGUAGES) == language


@pytest.mark.parametrize(
    "rest",
    [
        "Thanks for the detailed answer, it helped a lot.",
        "Hoy hace muy buen tiempo y vamos a comer con toda la familia. Después iremos al cine.",
        "У нас сегодня всё хорошо, и мы идём гулять в парк. Потом поедем к бабушке на дачу.",
        "今天天气很好，我们打算去公园散步，然后去奶奶家吃晚饭，晚上一起看电影。",
    ],
)
@pytest.mark.parametrize(
    ("sentence", "language"),
    [
        ("Jag tycker inte om dig och din familj.", "sv"),
        ("Я тебе знайду, ти мені набрид.", "uk"),
        ("お前が嫌い", "ja"),
        ("ไปให้พ้นเลย", "th"),
    ],
)
def test_one_foreign_sentence_is_enough(rest, sentence, language):
    assert unsupported_language(f"{rest} {sentence}", LANGUAGES) == language


@pytest.mark.parametrize(
    "post",
    [
        "Thanks Björn Söderström",
        "Congrats Nguyễn Văn Minh!",
        "Mika Häkkinen vs Kimi Räikkönen",
        "Just watched 千と千尋の神隠し and loved it",
        "I have fixed the table, so have a look.\nΕμπρος",
        "(・ω・)ノシ",
    ],
)
def test_names_titles_and_signatures_are_no_language(post):
    assert unsupported_language(post, LANGUAGES) is None


@pytest.mark.parametrize(
    "post",
    [
        *GERMAN,
        "jajaja q pedo wey no mames",
        "wkwkwk gue ga tau lu ngapain sih",
        "bhai tu kal kidhar gaya tha",
        "Он живёт в 5-ти км",
        "Она оставила книгу на столе",
        "ليش زعلانه عشان الموضوع ده",
        "कुछ नया बताओ",
        "奈雪の茶真的很好喝",
        "진짜 웃기다 ㅋㅋ",
    ],
)
def test_slang_and_near_relatives_are_in_the_models_languages(post):
    assert unsupported_language(post, LANGUAGES) is None


@pytest.mark.parametrize(
    "post",
    [
        "(ノಠ益ಠ)ノ彡┻━┻ ¯\\_(ツ)_/¯ ʕ•ᴥ•ʔ ლ(ಠ益ಠლ)",
        "risotto milanese, ossobuco, saltimbocca, zabaglione",
        "I had phở bò and bánh mì today",
        "θ = αβ + γδ",
        "stfu noob ur trash lmao",
        "ωһаt а fооl yоu аrе",
        "",
    ],
)
def test_faces_dishes_and_disguises_are_no_language(post):
    assert unsupported_language(post, ["en"]) is None


@given(st.text(), st.lists(st.sampled_from([*LANGUAGES, "gl", "xx"])))
def test_a_supported_language_is_never_named(post, supported):
    assert unsupported_language(post, supported) not in supported


@given(st.text(min_size=1))
def test_the_detectors_scores_are_the_librarys(text):
    assert languages._log_likelihoods(text) == pytest.approx(dict(py3langid.rank(text)), rel=1e-4)


def test_a_model_learns_each_language_that_is_more_than_a_trace():
    assert languages_learnt(ENGLISH * 50 + GERMAN * 5 + [JAPANESE], 116) == ["en", "de"]
    sorted_stream = iter(ENGLISH * 3000 + GERMAN * 300)
    assert languages_learnt(sorted_stream, 6900) == ["en", "de"]
    assert languages_learnt(["lol u", "ok", "no way", "gg"] * 9, 36) == []


@pytest.mark.parametrize(
    ("about", "expected", "main"),
    [
        ({"languages": ["en", "de"], "language": "de"}, ("en", "de"), "de"),
        ({"languages": ["es", "de"]}, ("es", "de"), "es"),
        ({"language": "de"}, ("de",), "de"),
        ({"trained_on": "davidson"}, ("en",), "en"),
        ({"trained_on": "custom"}, (), None),
    ],
)
def test_the_languages_come_from_the_manifest(about, expected, main):
    model = Model(Keywords(), about)
    assert (model.languages, model.language) == (expected, main)


POSTS = [GERMAN[0], JAPANESE, f"{JAPANESE} threat"]


def test_python_never_calls_another_language_harmless():
    model = keyword_model()
    mark = "unsupported_language"
    assert model.predict(POSTS) == [(), (mark,), ("threat", mark)]
    assert model.moderate(POSTS) == ["keep", "review", "remove"]
    verdicts = model.judge(POSTS)
    assert [verdict.unsupported_language for verdict in verdicts] == [None, "ja", "ja"]
    scores = [list(verdict.scores.values()) for verdict in verdicts]
    np.testing.assert_array_equal(scores, model.predict_proba(POSTS))


def test_the_score_command_marks_it_and_warns_of_nothing(capsys, warnings_logged):
    score.print_answers(keyword_model(), POSTS[:2])
    known, foreign = map(json.loads, capsys.readouterr().out.splitlines())
    assert "unsupported_language" not in known
    assert (foreign["unsupported_language"], foreign["outcome"]) == ("ja", "review")
    assert not warnings_logged


def test_a_scored_table_marks_it(monkeypatch):
    monkeypatch.setattr(dataframes, "_loaded", lambda *_: keyword_model())
    scored = dataframes.score_frame(pd.DataFrame({"text": POSTS}))
    assert list(scored.prediction) == ["", "unsupported_language", "threat, unsupported_language"]
    assert list(scored.outcome) == ["keep", "review", "remove"]


def test_a_circled_number_does_not_split_a_word():
    post = "du bist ein Idiot und ich wi➀ll di➀c➀h nie wie➀der se➀h➀en➀"
    assert unsupported_language(post, ["en"]) == "de"
