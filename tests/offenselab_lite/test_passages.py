import dataclasses

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from offenselab_lite.labels import LabelScheme
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Cleaned

SCHEMES = [LabelScheme(("rude", "fine"), "fine"), LabelScheme(("rude", "other"), multi_label=True)]
FILLER = [" ".join(f"w{line}x{word}" for word in range(9)) for line in range(4)]


@dataclasses.dataclass
class Diluted:
    """Odds of 24 for the bare insult, and of 1/9 for anything else."""

    labels: LabelScheme

    def predict_proba(self, texts):
        rude = np.array([0.96 if t.strip(".").split() == [*"abcd"] else 0.1 for t in texts])
        return np.c_[rude, 1 - rude]


@pytest.mark.parametrize("labels", SCHEMES)
@pytest.mark.parametrize(
    ("separator", "insult", "odds"),
    [
        ("\n", "a b c d", 6),  # 40 words are 4 spans.
        ("\r\n\r\n", "a b c d", 6),
        ("\n", "a\nb\nc\nd", 6),
        ("\u2028", "a b c d", 6),
        (" <br> ", "a b c d", 24 / 4.4),  # This profile counts the tags as words.
        (". ", "a b c d", 3),
        (". ", "a b\nc d", 3),
        (" ", "a b c d", 1 / 9),
    ],
)
def test_a_passage_is_judged_alone_less_the_allowance(labels, separator, insult, odds):
    post = separator.join([*FILLER[:2], insult, *FILLER[2:]])
    [[rude, _]] = ByPassages(Cleaned(Diluted(labels), "none"), words=10).predict_proba([post])
    assert rude / (1 - rude) == pytest.approx(odds)


@pytest.mark.parametrize("labels", SCHEMES)
@given(st.lists(st.text("abcd.\n ", max_size=60), max_size=4))
@example(["<br> " * 20])
def test_a_short_post_is_left_alone_and_no_post_depends_on_another(labels, posts):
    model = ByPassages(Cleaned(Diluted(labels), "none"), words=10)
    together = model.predict_proba(posts)
    assert together.shape == (len(posts), 2)
    for post, row in zip(posts, together, strict=True):
        alone = model if len(post.split()) > 10 else model.inner
        np.testing.assert_allclose(row, alone.predict_proba([post])[0])
