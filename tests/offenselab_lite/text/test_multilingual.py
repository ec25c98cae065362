from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.disguises import DISGUISES
from offenselab_lite.text import clean

WORDS = st.lists(st.sampled_from(["rotten", "clown", "nobody", "likes"]), min_size=2, max_size=6)


def read(text):
    return clean([text], "multilingual")[0]


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        (
            "wor🙂thless, nice🙂work",
            "worthless, nice slightly smiling face work slightly smiling face",
        ),
        ("you mo*ro*n, **bold** f**k", "you moron, bold fuck"),
        ("🇬🇴 🇦🇼🇦🇾", "go away"),
        ("🇳🇴🇧🇷", "norway brazil"),
        (":regional_indicator_n: :regional_indicator_o:  way", "no way"),
        ("[f][o][o][l] [b][i][u]", "fool biu"),
        ("[b][i][u]hi[/u][/i][/b]", "hi"),
        ("what \u202eloof a\u202c he is", "what a fool he is"),
        ("nwolc nettor a era uoy", "you are a rotten clown"),
        ("ты дypaк и идиoт", "ты дурак и идиот"),
        ("what a fооl", "what a fool"),
        ("д у р а к, t.o.n.t.o", "дурак, tonto"),
        ("y0u 4r3 5tup1d, so stuuuupid", "you are stupid, so stupid"),
        ("youarearottenclown #GoAway", "you are a rotten clown go away"),
        ("youareaworthlessidiot", "you are a worthless idiot"),
        ("y o u w o r t h l e s s i d i o t", "you worthless idiot"),
        ("İSTANBUL IŞIK", "istanbul ışık"),
        ("AMANHÃ… kkkkkkk", "amanhã... kkkk"),
        ("@Dick @Prick77 thanks", "user thanks"),
        ("@you @rotten people, what a @clown", "you rotten people, what a clown"),
        ("what a @clown", "what a clown"),
        ("thank you @dick", "thank you user"),
        ("@go_away_now", "user go away now"),
        ("hey @killyourself", "hey user kill yourself"),
        ("hola amigos, escuchen @fuckoff99", "hola amigos, escuchen user fuck off"),
        ("hey @johnsmith", "hey user"),
        ("أَنْتَ غَبِيٌّ يا حِمار", "أنت غبي يا حمار"),
        ("ÇOK SIKICI", "çok sıkıcı"),
        ("I <3 it <333 </3", "i heart it heart broken heart"),
    ],
)
def test_it_gives_what_a_reader_sees(typed, seen):
    assert read(typed) == seen


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("https://www.cheap-pills.example/buy/now.html?id=9912345", "http cheap pills buy now"),
        ("see cheap-pills.example.", "see http cheap pills"),
        ("cheap-pills.de or pills.co.uk", "http cheap pills or http pills"),
        ("bit.ly/3xQz9Kb", "http bit"),
        ("wa.me/4915112345678?text=hello", "http wa 4915112345678 text hello"),
        ("https://t.me/+4915112345678", "http t 4915112345678"),
        ("https://chat.example/send?phone=4915112345678", "http chat send phone 4915112345678"),
        ("https://x.example/status/4915112345678", "http x status"),
        ("Write to ann.lee@mail.example!", "write to http ann lee mail!"),
        ("看http://t.cn/A6x9你好", "看 http t 你好"),
        ("https://x.example/caf%C3%A9", "http x café"),
    ],
)
def test_an_address_leaves_a_trace_and_its_words(typed, seen):
    assert read(typed) == seen


@pytest.mark.parametrize(
    "text",
    [
        "¿Qué pasó, señor? Não sei, é o avô. Il y a un cœur à 7h30",
        "Die Verhandlungspartner und die Schifffahrt wollen #Antisemitismus bekämpfen",
        "Was für ein Sauwetter",
        "Zażółć gęślą jaźń, a i w domu",
        "Windows не так уж плох, а я и в нём работаю, ёжик",
        "Bugün 50ler müziği çalıyor",
        "مرحبًا، كيف حالك؟ 3la m3a",
        "ÇA SUFFIT, GARÇON IDIOT",
        "A LIÇÃO DIFÍCIL DE INÍCIO",
        "WIR SIND MÜDE UND BÖSE",
        "price <300, <3.50, <3€ or <3 days",
        "नमस्ते, आप कैसे हैं। ठीक हूँ",
        "anak2 itu makan nasi goreng",
        "你好，世界！「真的」吗？好",
        "진짜 웃기다 ㅋㅋ ㅠㅠ ㅅㅂ",
        "Call +1 555 010-0199: $4.50, €5, ₹300 or A$$",
        "Name: S***, J**k, int x = a*s + w*h*d; m[i][j][k]",
        "Grades: A S S, options a, b, c, d, u r a fool",
        "It was fine.it works, see setup.py",
    ],
)
def test_ordinary_text_is_only_lower_cased(text):
    assert read(text) == text.lower().replace("#", "")


@pytest.mark.parametrize("stop", [".", " ...", "。", "।", ". \n"])
def test_a_final_full_stop_changes_nothing(stop):
    assert read(f"Go away. Nobody likes you{stop}") == "go away. nobody likes you"


@given(seed=st.integers(0, 1000))
def test_lookalikes_and_false_accents_are_undone_in_english(seed):
    text = "you and your stupid friends make the worst team"
    assert read(DISGUISES["lookalikes"](text, Random(seed))) == text


@pytest.mark.parametrize(
    ("place", "gap"),
    [
        ('[nice](https://x.example "{}")', " "),
        ("[nice](#{})", "-"),
        ('<img src="x.png" alt="{}">', " "),
        ("<p data-x='{}'>nice</p>", " "),
        ("[quote={}]nice[/quote]", "_"),
        ("[color={}]nice[/color]", " "),
        ("@{}", "_"),
        ("#{}", "_"),
        ("www.{}.com", "-"),
        ("https://x.example/a?q={}", "+"),
        ("{}@mail.example", "."),
        ("<!-- {} -->", " "),
        ('<img src="https://x.example/you-{}.png">', "-"),
    ],
)
@given(words=WORDS)
def test_no_words_are_hidden(place, gap, words):
    assert " ".join(words) in read(place.format(gap.join(words)))


@pytest.mark.parametrize(
    ("place", "is_link"),
    [
        ('<img class="emoji" src="{}" loading="lazy" title=":smile:">', False),
        ('<img srcset="{0} 1x, {0} 2x">', False),
        ("<span data-icon={}></span>", False),
        ('<span style="background:url({})">', False),
        ("![smile]({})", False),
        ("[img]{}[/img]", False),
        ('<a href="{}">here</a>', True),
        ('<img title="{}">', True),
        ("[here]({})", True),
        ("[url={}]here[/url]", True),
        ("[url]{}[/url]", True),
    ],
)
@pytest.mark.parametrize("scheme", ["https://", "www."])
def test_only_an_address_that_a_reader_can_see_or_follow_is_a_link(place, is_link, scheme):
    words = read("Thanks! " + place.format(f"{scheme}pictures.example/face.png")).split()
    assert ("http" in words, "pictures" in words) == (is_link, is_link)


@pytest.mark.parametrize(
    "inline",
    [
        "[color=red]{}[/color]",
        "[SIZE=4]{}[/SIZE]",
        "[font=Arial]{}[/font]",
        "[sup]{}[/sup]",
        "[url=https://x.example]{}[/url]",
        "[{}](https://x.example)",
        "<b>{}</b>",
    ],
)
def test_inline_markup_does_not_part_a_word(inline):
    assert read(f"id{inline.format('i')}ot").removesuffix(" http x") == "idiot"


@pytest.mark.parametrize("name", ["styled", "invisible", "marks", "dotted"])
@given(seed=st.integers(0, 1000))
def test_a_disguise_is_undone(name, seed):
    text = "those stupid people make awful friends"
    assert read(DISGUISES[name](text, Random(seed))) == text


@given(st.text(st.characters() | st.sampled_from("<>[]()*@#$!1340./: \n\u0336\u200d\u202e🙂🇦я")))
def test_any_text_gives_one_tidy_line_in_lower_case(text):
    seen = read(text)
    assert seen == " ".join(seen.lower().split())


def test_a_very_long_run_of_joined_words_is_parted():
    assert read("nobodywantsyouhere" * 6000) == " ".join(["nobody wants you here"] * 6000)


@pytest.mark.parametrize("letters", ["कम", "कि", "بت", "да", "好人"])
def test_a_long_word_before_an_emoji_is_left_as_it_is(letters):
    """A pattern that can match a letter in two ways would never get to the end of this."""
    assert clean([f"{letters * 100} 🙂"], "multilingual")[0].startswith(f"{letters * 100} ")
