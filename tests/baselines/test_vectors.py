import numpy as np
import pytest
from nltk.tokenize import TweetTokenizer
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from baselines.linear_training import as_matrix
from offenselab_lite.linear.features import FEATURES
from offenselab_lite.linear.vectors import Weighting, count_terms

TRAIN = [
    "@ann What a LOVELY day :-) #sun",
    "what a day, what a day!!! http://example.com/a",
    "I don't like rain &amp; wind, it’s cold",
    "",
    "rain rain go away",
]
OTHER = ["what unheard words, ann :-)", "zzz", "a lovely\nrain"]


def ngram_references(min_df):
    shared = {"sublinear_tf": True, "min_df": min_df}
    return [
        TfidfVectorizer(token_pattern=r"\w+(?:'\w+)?|\S", ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    ]


@pytest.mark.parametrize(
    ("name", "references", "empty_posts"),
    [
        ("counts", [CountVectorizer()], 1000),
        (
            "tweet_tfidf",
            [TfidfVectorizer(analyzer=TweetTokenizer(preserve_case=False).tokenize)],
            0,
        ),
        ("ngrams", ngram_references(min_df=1), 0),
        ("ngrams", ngram_references(min_df=2), 1000),
    ],
)
def test_vectors_are_scikit_learns_but_for_the_order_of_columns(name, references, empty_posts):
    features, train = FEATURES[name], TRAIN + [""] * empty_posts
    posts_per_bucket = as_matrix(count_terms(features, train)).getnnz(axis=0)
    weighting = Weighting.fit(features, posts_per_bucket, len(train))
    found = as_matrix(weighting(count_terms(features, TRAIN + OTHER)))
    expected = sparse.hstack([each.fit(train).transform(TRAIN + OTHER) for each in references])
    assert found.shape == expected.shape
    np.testing.assert_allclose(
        (found @ found.T).toarray(), (expected @ expected.T).toarray(), atol=1e-6
    )


def test_a_terms_bucket_never_changes():
    """Saved models depend on it. MurmurHash3 of "hello" is a published test value."""
    assert count_terms(FEATURES["counts"], ["Hello"]).indices.tolist() == [0x248BFA47 % 2**20]


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("text", ["ab." * 4000, "http://example.com" + "!" * 60, "ab &#55357;"])
def test_awkward_posts_have_terms(name, text):
    assert len(count_terms(FEATURES[name], [text]).data) > 0
