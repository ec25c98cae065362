import pytest

from offenselab.runs.migration import about_of
from offenselab.runs.signature import as_line, signature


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
    fields = signature("demo", [], about_of(about), sampled=False)
    assert fields["recipe"] == f"tuned,init_checkpoint={shown},train_step=2"


def test_the_signatures_of_a_mean_are_joined_field_by_field():
    runs = [{"recipe": "tuned,threshold=a|b", "seed": seed} for seed in "121"]
    assert as_line(*runs) == "recipe:tuned,threshold=a|b|seed:1;2"
