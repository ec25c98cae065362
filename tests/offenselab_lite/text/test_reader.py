from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.disguises import DISGUISES
from offenselab_lite.text import clean


def read(text):
    return clean([text], "reader")[0]


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("done in <30 seconds, <3% off", "done in 30 seconds, 3% off"),
        ("thanks <3 so sad</3", "thanks heart so sad broken heart"),
        (
            '<p>a <i>fo</i>ol<br/>b <a href="https://x.example/?a=1&amp;b=2">here</a>',
            "a fool b here",
        ),
        ("see [this](https://x.example/a_(b))fool", "see this fool"),
        ("<@!1234567890> <a:wave:42> [b]hi[/b]", "user wave hi"),
        ("**bold** id**io**t ||hidden|| f**k this s**t", "bold idiot hidden fuck this shit"),
        ("<idiot> <b you fool>", "idiot b you fool"),
        ("🅕🅞🅞🅛 🅵🅾🅾🅻 ꜰᴏᴏʟ 𝐟𝐨𝐨𝐥 ｆｏｏｌ f̶o̶o̶l̶ f\u200bo\u200dol", " ".join(["fool"] * 7)),
        ("what a fооl, a сор", "what a fool, a cop"),
        ("y0u 4r3 5tup1d", "you are stupid"),
        ("y o u a r e d.u.m.b", "you are dumb"),
        ("@brainless @fool @some_name99", "brainless fool user"),
        ("love u <33 so much, if <33 years", "love u heart so much, if 33 years"),
        ("so stuuuupid, sod offff, yesss", "so stupid, sod off, yes"),
        ("@y0u @stuuupid @1d10t @mike1990", "you stupid idiot user"),
        ("[url=you utter fool] [quote=a fool]hi[/quote]", "[url=you utter fool] a fool hi"),
        ('<section><a href="x" download>hi</a></section> _1d10t_', "hi idiot"),
        ("i. d. i. o. t f,o,o,l, d  u  m  b", "idiot fool, dumb"),
        ("you\u3164utter\u3164fool", "you utter fool"),
        (
            "\u200b".join(["nobody", "wants", "you", "here"] * 9),
            " ".join(["nobody wants you here"] * 9),
        ),
        ("🇲🇴🇷🇴🇳 in <3 days", "moron in 3 days"),
    ],
)
def test_it_gives_what_a_reader_sees(typed, seen):
    assert read(typed) == seen


@pytest.mark.parametrize(
    "text",
    [
        "это сор, а не нос",
        "Καλημέρα και αντίο",
        "Windows не так",
        "το BMW και το Audi",
        "Bundesverfassungsgerichtsurteil, internationalization",
        "options a, b, c, d and w, x, y, z",
        "café résumé naïve São Paulo Łódź tiếng Việt",
        "$4.50 or €5 or ¥300 or 5$",
        "v1.2.3 and 3.10.1 on win10 with mp3, ps4 and html5 at 10am on the 1st, part5",
        "u r a fool, r u a 1 a b",
        "[s]he paid A$10",
        "plan A or B, e.g. at 9 a.m.",
    ],
)
def test_real_words_prices_and_versions_stay(text):
    assert read(text) == text


@pytest.mark.parametrize("name", ["styled", "invisible", "marks", "dotted", "at_signs"])
@given(seed=st.integers(0, 1000))
def test_a_disguise_is_undone(name, seed):
    text = "those stupid people make awful friends"
    assert read(DISGUISES[name](text, Random(seed))).lower() == text


@given(st.text(st.characters() | st.sampled_from("<>[]()*@$!1340. \u0336\u200d")))
def test_any_text_gives_one_tidy_line(text):
    seen = read(text)
    assert seen == " ".join(seen.split())
