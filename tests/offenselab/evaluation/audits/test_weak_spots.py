import dataclasses

import numpy as np
import pytest

from offenselab.data.corpora.hatecheck import Case, HateCheck
from offenselab.data.examples import Example, TaskData
from offenselab.data.tasks import TASKS
from offenselab.evaluation import audits
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme


@dataclasses.dataclass
class Parrot:
    """Answers with the labels that a post names."""

    labels: LabelScheme

    def predict_proba(self, texts):
        names = self.labels.names
        return np.array([[name in text.split() for name in names] for text in texts], float)


THREE_CLASSES = Parrot(TASKS["davidson"].labels)
SUITE = HateCheck(
    [
        Case("1", "hateful", True, "threat_h", "Elves", True),
        Case("2", "offensive", True, "threat_h", "Trolls", True),
        Case("3", "neither", True, "threat_h", "Trolls", True),
        Case("4", "neither", False, "praise_nh", "Elves", True),
        Case("5", "hateful", False, "praise_nh", "Elves", False),
        Case("6", "offensive", False, "object_nh", None, False),
        Case("7", "neither", False, "object_nh", None, False),
    ],
    checksums={},
    deviations=(),
)


def rates(figures):
    return figures["accuracy"], figures["hateful"]["rate"], figures["non_hateful"]["rate"]


def test_hatecheck_shows_both_classes_and_the_baseline():
    found = audits.score_hatecheck(THREE_CLASSES, SUITE)
    assert rates(found["overall"]) == (4 / 7, 1 / 3, 1 / 4)
    assert rates(found["always_hateful"]) == (3 / 7, 1, 1)
    assert rates(found["functionalities"]["praise_nh"]) == (1 / 2, None, 1 / 2)
    assert list(found["groups"]) == ["Elves", "Trolls"]
    assert rates(found["groups"]["Elves"]) == (2 / 3, 1, 1 / 2)
    assert rates(found["groups"]["Elves"]["shared_templates"]) == (1, 1, 0)


def test_the_user_chooses_the_labels():
    found = audits.score_hatecheck(THREE_CLASSES, SUITE, ["hateful", "offensive"])
    assert rates(found["overall"]) == (4 / 7, 2 / 3, 2 / 4)


def abuseval(*posts):
    labels = TASKS["abuseval"].labels
    test = [Example("", text, tuple(name == kind for name in labels.names)) for text, kind in posts]
    return TaskData("abuseval", labels, [], [], test, {})


@pytest.mark.parametrize(
    ("task", "hateful", "abusive"),
    [
        ("davidson", ["hateful"], ["hateful", "offensive"]),
        ("founta", ["hateful"], ["abusive", "hateful"]),
        ("olid_a", ["OFF"], ["OFF"]),
        ("abuseval", ["EXP", "IMP"], ["EXP", "IMP"]),
        ("toxcom", ["identity_hate"], list(TASKS["toxcom"].labels.names)),
    ],
)
def test_each_scheme_has_its_mapping(task, hateful, abusive):
    model = Parrot(TASKS[task].labels)
    assert audits.score_hatecheck(model, SUITE)["labels"] == hateful
    assert audits.score_implicit(model, abuseval(("", "EXP")))["labels"] == abusive


@pytest.mark.parametrize(
    ("labels", "message"),
    [(None, "Name those that do"), (["TIM"], "Did you mean 'TIN'"), (["TIN", "UNT"], "every post")],
)
def test_a_mapping_that_means_nothing_is_refused(labels, message):
    with pytest.raises(UserError, match=message):
        audits.score_hatecheck(Parrot(TASKS["olid_b"].labels), SUITE, labels)


def test_implicit_and_explicit_recall():
    posts = [("offensive", "EXP"), ("hateful", "EXP"), ("offensive", "NOTABU")]
    posts += [("neither", "NOTABU")] * 3 + [("hateful", "IMP"), ("neither", "IMP")] * 5
    found = audits.score_implicit(THREE_CLASSES, abuseval(*posts))
    assert [found[kind]["rate"] for kind in ("explicit", "implicit", "not_abusive")] == [
        1,
        0.5,
        0.25,
    ]
    # Wilson's interval for 5 of 10 is 0.5 ± z / (2 √(10 + z²)).
    assert found["implicit"]["interval"] == pytest.approx([0.2366, 0.7634], abs=1e-4)
