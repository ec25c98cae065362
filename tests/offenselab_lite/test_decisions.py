"""Rules, cascades and explanations, around predictors whose answers can be worked out by hand."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from offenselab import Model
from offenselab_lite import store
from offenselab_lite.decisions import DecisionRule, Policy, Ruled
from offenselab_lite.labels import LabelScheme
from offenselab_lite.pairs import Cascade
from offenselab_lite.predictor import Averaged

TWO = LabelScheme(("fine", "rude"), harmless="fine")
THREE = LabelScheme(("a", "b", "c"))


@dataclasses.dataclass
class Lexicon:
    """The log-odds of "rude" are the sum of the weights of the words that occur, less 1."""

    weights: dict
    labels: LabelScheme = TWO
    seen: list = dataclasses.field(default_factory=list)

    def predict_proba(self, texts):
        self.seen += texts
        sums = [sum(w for word, w in self.weights.items() if word in t.lower()) for t in texts]
        return expit(np.outer(np.array(sums) - 1, [-1, 1]))


def test_a_threshold_overrules_the_offsets_for_its_label_alone():
    probabilities = np.array([[0.21, 0.7, 0.09], [0.19, 0.6, 0.21], [0.19, 0.8, 0.01]])
    rule = DecisionRule((9, 0, np.log(3)), {"a": 0.2})
    assert rule.decide(probabilities, THREE).argmax(axis=1).tolist() == [0, 2, 1]
    independent = dataclasses.replace(THREE, multi_label=True)
    assert rule.decide(probabilities, independent).tolist() == [[1, 1, 0], [0, 1, 0], [0, 1, 0]]


def test_a_rule_changes_answers_and_not_probabilities():
    plain = Model(Lexicon({"clown": 1.5}))
    strict = Model(Ruled(Lexicon({"clown": 1.5}), DecisionRule(thresholds={"rude": 0.9})))
    assert (plain.predict(["clown"]), strict.predict(["clown"])) == (["rude"], ["fine"])
    np.testing.assert_equal(strict.predict_proba(["clown"]), plain.predict_proba(["clown"]))


def test_an_ensemble_keeps_the_mean_of_its_members_offsets():
    def ensemble(offset):
        return Model(Averaged((Ruled(Lexicon({}), DecisionRule((0, offset))), Lexicon({}))))

    assert ensemble(1.9).predict([""]) + ensemble(2.1).predict([""]) == ["fine", "rude"]


def test_a_cascade_asks_the_slow_model_only_about_doubtful_posts():
    slow, fast = Lexicon({"hmm": 4}), Lexicon({"clown": 5, "thanks": -3})
    model = Model(Cascade(slow, fast, DecisionRule(), cutoff=2))
    assert model.predict(["clown", "hmm", "thanks", "well"]) == ["rude", "rude", "fine", "fine"]
    assert slow.seen == ["hmm", "well"]
    assert model.explain(["you clown"]) == [[("clown", pytest.approx(5))]]


def test_a_cascade_asks_the_slow_model_about_a_language_that_the_fast_one_never_learnt():
    posts = ["thanks for all the help with this", "thanks, pero te voy a romper las piernas mañana"]
    slow, fast = Lexicon({"romper": 4}), Lexicon({"thanks": -3, "thanks,": -3})
    assert Model(Cascade(slow, fast, DecisionRule(), 2)).predict(posts) == ["fine", "fine"]
    assert Model(Cascade(slow, fast, DecisionRule(), 2, ("en",))).predict(posts) == ["fine", "rude"]
    assert slow.seen == posts[1:]


def test_an_explanation_gives_back_the_weights_for_the_predicted_label():
    model = Model(Lexicon({"clown": 3, "silly": 1, "thanks": -2}))
    texts = ["Thanks, you silly Clown, clown!", "thanks a lot", " ", "la " * 900 + "clown"]
    assert model.explain(texts) == [
        [("Clown", pytest.approx(3)), ("silly", pytest.approx(1))],
        [("thanks", pytest.approx(2))],
        [],
        [("clown", pytest.approx(3))],
    ]
    assert len(model.explain(texts[:1], top=1)[0]) == 1
    with pytest.raises(ValueError, match="Text 0 is over 100,000 characters"):
        model.explain(["a" * 100_001])


@pytest.mark.parametrize("filler", ["", "今天天气很好。" * 30])
@pytest.mark.parametrize(
    ("post", "word"),
    [
        ("你真是个笨蛋，别再说了。", "笨蛋"),
        ("ok你这个笨蛋lol", "笨蛋"),
        ("你真是个clown啊", "clown"),
        ("お前はまぬけだな", "まぬけ"),
    ],
)
def test_without_spaces_a_word_is_explained_and_not_its_sentence(post, word, filler):
    model, start = Model(Lexicon({word: 3})), len(filler) + post.index(word)
    assert model.highlight([filler + post]) == [
        [(start, start + len(word), word, pytest.approx(3))]
    ]
    assert model.mask([filler + post]) == [filler + post.replace(word, "*" * len(word))]


def test_many_insults_without_spaces_are_each_masked_alone():
    model = Model(Lexicon(dict.fromkeys(["笨蛋", "小丑", "滚", "糊涂虫"], 3)))
    assert model.mask(["你这个笨蛋和那个小丑都给我滚回去问那位糊涂虫吧"]) == [
        "你这个**和那个**都给我*回去问那位***吧"
    ]


@pytest.mark.parametrize("method", ["explain", "mask"])
def test_without_spaces_a_post_is_not_scored_again_for_each_sign(method):
    post, lexicon = "".join(map(chr, range(0x4E00, 0x4E24))) + "笨蛋", Lexicon({"笨蛋": 3})
    getattr(Model(lexicon), method)([post])
    assert sum(len(text) > len(post) / 2 for text in lexicon.seen) < len(post) / 2


@pytest.mark.parametrize("word", ["滚", "笨蛋", "糊涂虫", "不知好歹"])
def test_without_spaces_only_the_strongest_words_are_weighed(word):
    filler, lexicon = "".join(map(chr, range(0x5000, 0x5030))), Lexicon({word: 4})
    post = filler[:24] + word + filler[24:]
    assert Model(lexicon).explain([post]) == [[(word, pytest.approx(4))]]
    assert len({text for text in lexicon.seen if len(post) / 2 < len(text) < len(post)}) == 5


def test_a_long_post_without_spaces_is_explained_by_one_sentence():
    post = "今天天气很好。" * 9 + "你真是个笨蛋！" + "明天也许下雨。" * 9
    lexicon = Lexicon({"笨蛋": 3})
    assert Model(lexicon).explain([post]) == [[("笨蛋", pytest.approx(3))]]
    assert [text for text in lexicon.seen if len(text) > 7] == [post]


def test_a_script_of_many_bytes_is_explained_in_shorter_passages():
    words, lexicon = [chr(0xAC00 + n) * 4 for n in range(58)], Lexicon({"바보": 3})
    post = " ".join([*words[:40], "바보", *words[40:]])
    assert Model(lexicon).explain([post]) == [[("바보", pytest.approx(3))]]
    assert sum(map(len, lexicon.seen)) < 20 * len(post)


def test_words_that_have_a_label_only_together_are_masked_as_far_as_needed():
    model = Model(Lexicon({"clown": 3, "silly": 0.8, "goose": 0.6, "you": 0.1}))
    assert model.mask(["you silly goose", "you silly clown", "you clown, you silly goose"]) == [
        "you ***** goose",
        "you silly *****",
        "you *****, you ***** goose",
    ]


def test_a_probability_that_rounds_to_one_is_still_explained():
    assert Model(Lexicon({"clown": 45, "silly": 2})).explain(["silly clown"]) == [
        [("clown", pytest.approx(45)), ("silly", pytest.approx(2))]
    ]


def test_a_column_is_taken_and_a_whole_table_is_refused():
    model, table = Model(Lexicon({"clown": 3})), pd.DataFrame({"text": ["clown", "hi"]}, [7, 3])
    assert model.predict(table["text"]) == ["rude", "fine"]
    with pytest.raises(TypeError, match="one column"):
        model.predict(table)


@pytest.mark.parametrize("method", ["decide", "outcomes"])
@pytest.mark.parametrize("rows", [[[0.5] * 3], [0.5] * 7, [[np.nan] * 7]])
def test_only_rows_of_probabilities_are_judged(method, rows):
    predictor, manifest = store.load(Path("moderation"))
    rule = DecisionRule(policy=Policy(labels=("toxic",), review_above=0.2, remove_above=0.8))
    with pytest.raises(ValueError, match="Pass"):
        getattr(Model(Ruled(predictor, rule), manifest), method)(rows)


def test_without_a_harmless_label_nothing_says_whether_a_post_is_flagged():
    def flags(labels):
        verdicts = Model(Lexicon({"clown": 1.5}, labels)).judge(["clown", "thanks"])
        return [verdict.flagged for verdict in verdicts]

    assert (flags(TWO), flags(LabelScheme(TWO.names))) == ([True, False], [None, None])
