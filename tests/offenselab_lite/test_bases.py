"""The verdict of a tuned model that still gives its base's labels, and what the routes show."""

import asyncio

import numpy as np
import pytest

from offenselab.evaluation.scoring import Scored
from offenselab.operations.policy_setting import _traffic
from offenselab_lite.bases import Base, WithBase
from offenselab_lite.decisions import DecisionRule
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.matched import Matched, ScoreMap
from offenselab_lite.model import Model
from offenselab_lite.pairs import Cascade
from offenselab_lite.predictor import Averaged
from offenselab_lite.server.attributes import Attributes
from offenselab_lite.server.openai import ModerationRequest, moderate
from offenselab_lite.server.service import Service
from offenselab_lite.server.settings import Settings
from tests.keyword_model import Keywords


class Site:
    """It removes the posts with the word "remove"."""

    def __init__(self, harm="remove"):
        self.labels = LabelScheme(("keep", harm), "keep")

    def predict_proba(self, texts):
        return np.array([[0.02, 0.98] if "remove" in text else [0.9, 0.1] for text in texts])


def tuned(harm="remove"):
    return WithBase(Site(harm), Base(Keywords(), None))


def with_rules(folder, text):
    (folder / "rules.toml").write_text(text)
    return Model(tuned(), rules=folder / "rules.toml")


def test_the_verdict_is_the_sites_and_the_bases_labels_stand_beside_it():
    kept, removed = Model(tuned()).judge(["a threat", "remove"])
    assert (kept.labels, kept.flagged, kept.base_labels) == (("keep",), False, ("threat",))
    assert kept.base_scores == {"toxic": 0.05, "threat": 0.95, "self_harm": 0.05, "spam": 0.05}
    assert (removed.labels, removed.flagged, removed.base_labels) == (("remove",), True, ())


def test_an_ensemble_has_its_members_base_and_a_cascade_none():
    assert Model(Averaged((Site(), tuned()))).base_labels == Keywords.labels.names
    assert Model(Cascade(tuned(), Site(), DecisionRule(), 1.0)).base_labels == ()


def test_rules_that_were_written_for_the_base_still_act(tmp_path):
    model = with_rules(tmp_path, '[deny]\nthreat = ["noob"]\n[thresholds]\nspam = 0.99')
    denied, spam = model.judge(["you n00b", "spam"])
    assert (denied.labels, denied.base_scores["threat"]) == (("remove",), 1)
    assert (denied.base_labels, denied.decided_by) == (("threat",), ("deny.threat: noob",))
    assert spam.base_labels == ()
    with pytest.raises(UserError, match="insult"):
        with_rules(tmp_path, '[deny]\ninsult = ["noob"]')


@pytest.mark.parametrize(
    ("post", "outcome"),
    [
        ("threat", "keep"),
        ("self_harm", "review"),
        ("goodbye", "review"),
        ("self_harm toxic", "review"),
        ("self_harm remove", "review"),
        ("self_harm toxic remove", "remove"),
    ],
)
def test_self_harm_is_reviewed_and_alone_never_removed(post, outcome, tmp_path):
    rules = '[deny]\nself_harm = ["goodbye"]\n[policy]\nreview = 0.5\nremove = 0.9'
    [verdict] = with_rules(tmp_path, rules).judge([post])
    assert (verdict.outcome, verdict.flagged) == (outcome, outcome != "keep")


@pytest.mark.parametrize("post", ["hello", "threat", "remove", "self_harm", "self_harm remove"])
def test_without_a_policy_self_harm_flags_a_post_on_our_route_as_on_openais(post):
    model, request = Model(tuned()), ModerationRequest(input=post)
    [verdict] = model.judge([post])
    [result] = asyncio.run(moderate(Service(model, Settings()), request)).body["results"]
    assert verdict.flagged == result["flagged"] == (post not in ("hello", "threat"))
    assert ("self_harm" in verdict.flagged_for) == ("self_harm" in post)
    assert ("self_harm" in verdict.decided_by) == ("self_harm" in post)


@pytest.mark.parametrize(("mapped", "expected"), [({}, 0.5), ({"TOXICITY": ["toxic"]}, 0.1)])
def test_a_matched_scale_outlives_a_log_with_a_label_of_the_same_name(mapped, expected):
    to_even_odds = ScoreMap("toxic", [1, 0, 0, 0], [np.log(0.95 / 0.05)], [0])
    model = Model(WithBase(Site("toxic"), Base(Matched(Keywords(), (to_even_odds,)), None)))
    [verdict] = model.judge(["toxic"])
    assert Attributes(model, mapped, ()).score("TOXICITY", verdict) == pytest.approx(expected)


def test_a_policys_forecast_counts_the_outcomes_that_the_model_gives(tmp_path):
    model = with_rules(tmp_path, "[policy]\nreview = 0.9\nremove = 0.9")
    kinds = ["hello", "self_harm", "self_harm toxic", "remove", "remove self_harm"]
    posts = [*kinds, "remove self_harm toxic"] * 500
    truth = np.array([["remove" not in post, "remove" in post] for post in posts])
    scored = Scored(model.scheme, [], truth, model.predict_proba(posts))
    traffic = _traffic(scored, ("remove",), None, Model(Keywords()).predict(posts))
    forecast, outcomes = traffic.forecast(0.9, 0.9), np.array(model.moderate(posts))
    for figure, outcome in (forecast.reviews, "review"), (forecast.removals, "remove"):
        assert figure.value / 10_000 == pytest.approx(np.mean(outcomes == outcome), abs=0.002)


def test_perspectives_attributes_are_the_bases_unless_the_site_has_that_label():
    model = Model(tuned("toxic"))
    attributes, [verdict] = (
        Attributes(model, {"ANY": ("toxic", "spam")}, ()),
        model.judge(["toxic threat"]),
    )
    scores = {name: attributes.score(name, verdict) for name in attributes.labels}
    assert scores == {"TOXICITY": 0.1, "THREAT": 0.95, "SPAM": 0.05, "SELF_HARM": 0.05, "ANY": 0.1}


@pytest.mark.parametrize(
    ("post", "categories"),
    [
        ("remove threat", {"violence", "harassment/threatening"}),
        ("remove", {"harassment"}),
        ("threat", set()),
        ("self_harm", {"self-harm", "self-harm/intent"}),
    ],
)
def test_openais_route_flags_as_the_site_does_and_says_why_by_the_base(post, categories):
    request = ModerationRequest(input=post)
    [result] = asyncio.run(moderate(Service(Model(tuned()), Settings()), request)).body["results"]
    assert {name for name, given in result["categories"].items() if given} == categories
    assert result["flagged"] == bool(categories)
    assert result["category_scores"]["violence"] == (0.95 if "threat" in post else 0.05)
