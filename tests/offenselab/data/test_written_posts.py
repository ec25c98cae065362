"""The model-written posts that ship for the ready model's training."""

import re
from collections import Counter
from importlib.resources import files

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from offenselab.data import load_task
from offenselab.data.examples import SPLITS
from offenselab.data.moderation.corpus import LABELS
from offenselab.data.moderation.written import HELD_OUT_TOPICS, LANGUAGES
from offenselab.data.posts import wording_key


def rows_of(language):
    path = files("offenselab.data.moderation") / "written_posts" / f"{language}.tsv"
    lines = (line.split("\t") for line in path.read_text("utf-8").splitlines()[1:])
    return [(topic, set(given.split(",")) - {"-"}, text) for topic, given, text in lines]


ROWS = {language: rows_of(language) for language in LANGUAGES}
ALL = [row for rows in ROWS.values() for row in rows]


def test_there_are_enough_and_none_repeats():
    assert len(ALL) >= 15_000
    assert min(map(len, ROWS.values())) >= 400
    assert Counter(wording_key(text) for *_, text in ALL).most_common(1)[0][1] == 1


def test_their_labels_follow_the_rules():
    for _, labels, text in ALL:
        assert labels <= set(LABELS.names), text
        if labels & {"severe_toxic", "threat", "insult", "identity_hate"}:
            assert "toxic" in labels, text


def test_their_links_lead_nowhere():
    hosts = re.findall(r"(?:https?://|www\.)([\w.-]*\w)", "\n".join(text for *_, text in ALL), re.A)
    assert len(hosts) > 500
    assert [host for host in hosts if "example" not in host.split(".")[-2:]] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_whole_topics_are_held_out_and_training_has_both_sides_of_each_label(language):
    data = load_task(f"written_{language}")
    for split in SPLITS:
        rows = [row for row in ROWS[language] if HELD_OUT_TOPICS.get(row[0], "train") == split]
        assert len(getattr(data, split)) == len(rows) >= 50
    given = dict(zip(LABELS.names, np.mean([p.target for p in data.train], axis=0), strict=True))
    del given["severe_toxic"]
    assert all(0 < share < 0.5 for share in given.values()), given


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "es", "zh"])
def test_hardly_any_held_out_post_is_close_to_a_training_post(language):
    data = load_task(f"written_{language}")
    train, held_out = ([p.text for p in posts] for posts in (data.train, [*data.dev, *data.test]))
    words = TfidfVectorizer(analyzer="char", ngram_range=(4, 4))
    closest = (words.fit(train + held_out).transform(held_out) @ words.transform(train).T).max(1)
    assert np.mean(closest.toarray() > 0.8) < 0.01
