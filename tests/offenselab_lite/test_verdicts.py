"""Scores, thresholds and the policy end in one verdict."""

import pytest

from offenselab_lite.decisions import DecisionRule, Policy, Ruled
from offenselab_lite.model import Model
from tests.keyword_model import JAPANESE, Keywords, keyword_model


def with_policy(review, remove):
    return Model(
        Ruled(Keywords(), DecisionRule(policy=Policy(Keywords.labels.names, review, remove)))
    )


@pytest.mark.parametrize("review", [0.01, 0.5, 0.97])
def test_under_a_policy_a_post_is_flagged_exactly_if_it_is_not_kept(review):
    for verdict in with_policy(review, 0.99).judge(["fine", "toxic", "spam threat"]):
        assert verdict.flagged == bool(verdict.flagged_for) == (verdict.outcome != "keep")
        assert verdict.flagged == (max(verdict.scores.values()) > review)


def test_self_harm_alone_is_never_removed():
    assert with_policy(0.5, 0.9).moderate(["self_harm", "self_harm threat"]) == ["review", "remove"]


def test_a_verdict_says_what_decided_it():
    verdicts = [*keyword_model().judge(["toxic", JAPANESE]), *Model(Keywords()).judge(["toxic"])]
    causes = [verdict.decided_by for verdict in verdicts]
    assert causes == [("policy.remove",), ("unsupported_language",), ("model",)]
