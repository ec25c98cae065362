from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.disguises import DISGUISES, disguise

POST = "Nobody here asked about those tiresome opinions today"


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguise_changes_a_post_and_a_seed_repeats_it(name):
    copies = [DISGUISES[name](POST, Random(seed)) for seed in range(20)]
    assert POST not in copies
    assert len(set(copies)) > 5
    assert copies == [DISGUISES[name](POST, Random(seed)) for seed in range(20)]


@pytest.mark.parametrize("name", DISGUISES)
def test_links_mentions_and_placeholders_stay(name):
    kept = "@USER https://example.org/page &amp; #topic URL [linebreak] <user>"
    assert all(DISGUISES[name](kept, Random(seed)) == kept for seed in range(10))


def test_a_few_words_are_disguised_or_all():
    counts = {DISGUISES["at_signs"](POST, Random(seed)).count("@") for seed in range(50)}
    assert counts == {1, 2, 3, len(POST.split())}


@given(st.text() | st.text("ab I'"), st.integers(0, 1000))
def test_no_text_is_lost(text, seed):
    assert bool(disguise(text, Random(seed)).strip()) == bool(text.strip())
