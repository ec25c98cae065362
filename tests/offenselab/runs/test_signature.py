import pytest

from offenselab.runs.migration import about_of
from offenselab.runs.signature import signature


@pytest.mark.parametrize(
    ("start", "shown"),
    [
        ("/home/ann/my weights/bert", "bert"),
        ("/home/ann/runs/first/model", "first/model"),
        ("someone/model", "someone/model"),
        ("moderation", "moderation"),
    ],
)
def test_a_checkpoint_is_named_without_its_private_folders(start, shown):
    changes = {"init_checkpoint": start, "train_step": 2}
    about = {"model": "bert_base", "trained_on": "demo", "recipe": "tuned", "changes": changes}
    fields = signature("demo", [], about_of(about), sampled=False).split("|")
    assert f"recipe:tuned,init_checkpoint={shown},train_step=2" in fields
