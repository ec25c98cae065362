import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import emoji
import nltk
import pytest
import wordsegment
from hypothesis import given
from hypothesis import strategies as st

from offenselab_lite.errors import UserError
from offenselab_lite.text import PROFILES, clean, library_versions

# Model-written posts, and what each profile makes of them.
PINNED = json.loads(Path(__file__).with_name("pinned_outputs.json").read_text(encoding="utf-8"))
CLEANING = [name for name in PROFILES if name != "none"]


@pytest.mark.parametrize("profile", PROFILES)
def test_output_stays_as_saved_models_expect(profile):
    assert clean((row["none"] for row in PINNED), profile) == [row[profile] for row in PINNED]


def test_an_unknown_profile_is_answered_with_the_choices():
    with pytest.raises(UserError, match="Did you mean 'singh'"):
        clean([], "sing")


def test_library_versions():
    libraries = (emoji, nltk, wordsegment)
    assert library_versions() == {library.__name__: library.__version__ for library in libraries}


AWKWARD = ["\ud83d", "\ude02", "\0", "&#55357;", "&#0;", "&#9999999;", "\u200d", "🏽", "😂", "#"]


@given(st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=12).map("".join))
def test_any_string_comes_out_as_utf8(text):
    for profile in PROFILES:
        (cleaned,) = clean([text], profile)
        assert cleaned.encode("utf-8").decode("utf-8") == cleaned


@pytest.mark.parametrize("profile", CLEANING)
def test_posts_with_nothing_to_read_keep_their_rows(profile):
    empty, spaces, _, word = clean(["", " \n ", "@USER", "word"], profile)
    assert (empty, spaces, word) == ("", "", "word")


@pytest.mark.parametrize("profile", CLEANING)
@pytest.mark.parametrize("unit", ["a.", "!", "!?", "1", "1 ", "(", "<a", "a*", "&amp;", "😂\u200d"])
def test_long_runs_that_stall_the_libraries_are_read_to_the_end(profile, unit):
    run = unit * 20_000
    for cleaned in clean([f"{run} end", f"t.co/a{run} end"], profile):
        assert cleaned.endswith("end")


@pytest.mark.parametrize("profile", CLEANING)
def test_entities_are_resolved_however_often_escaped(profile):
    assert clean(["&amp;amp; &amp;#128514;"], profile) == clean(["& 😂"], profile)


def test_a_long_run_is_not_cut_inside_an_entity():
    assert clean(["&#128514;&#128077;" * 200], "singh") == clean(["😂👍" * 200], "singh")


@pytest.mark.parametrize("profile", CLEANING)
def test_threads_agree_with_one_thread(profile):
    batches = [[f"#goodday{n}to{m} sh*t{n} 👍 x.{m}" for m in range(30)] for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(clean, batches, [profile] * len(batches)))
    assert together == [clean(batch, profile) for batch in batches]


@pytest.mark.slow
def test_libraries_load_on_first_use_and_nltk_only_for_the_theses():
    script = """
import sys
from offenselab_lite.text import clean
assert not {"emoji", "nltk", "regex", "wordsegment"} & set(sys.modules)
for profile in ("none", "tuned", "reader", "multilingual"):
    clean(["a.b :D"], profile)
assert "nltk" not in sys.modules
assert clean(["a.b :D"], "bulukin") == ["a . b :D"]
"""
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[3]).returncode
        == 0
    )
