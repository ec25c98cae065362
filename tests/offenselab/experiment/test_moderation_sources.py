"""The moderation corpora as a stage before the theses' tasks."""

import dataclasses
import json

import pytest

import offenselab
from offenselab.data import load_task
from offenselab.data.tasks import TASKS
from offenselab.experiment import stage_data
from tests.own_files import own
from tests.plans import plan_of


def source_posts(data_dir, task, source="moderation", adaptation=None, **overrides):
    plan = plan_of(
        task, "albert_base", None, overrides, source_task=[source], adaptation=adaptation
    )
    return stage_data.load_stage(plan.up_to(1), data_dir)


@pytest.mark.slow
def test_no_copy_of_a_held_out_post_is_trained_on_however_it_is_written(invented, write):
    leaks = [f"Leaked tweet {word * 3}" for word in "abcdefghijklmnopqrst"]
    write(
        "olid/testset-levela.tsv", [("id", "tweet"), *enumerate(f"@USER {t}! URL" for t in leaks)]
    )
    write("olid/labels-levela.csv", [(number, "OFF") for number in range(20)])
    rows = [(f"@someone {text.lower()} http://t.co/x", "hate", "train") for text in leaks]
    rows += [(f"other {split}", "hate", split) for split in ("train", "dev", "test")]
    write("dynahate/dynahate.csv", [("text", "label", "split"), *rows])
    mixture = {post.id: post.text for post in load_task("moderation", invented).train}
    copies = {f"dynahate:train-{n}-{copy}" for n in range(1, 21) for copy in (1, 2)} & {*mixture}
    assert len(copies) >= 20
    assert {mixture[each] for each in copies} - {row[0] for row in rows}, "some must be disguised"

    for posts in (
        source_posts(invented, "olid_a"),
        source_posts(invented, "olid_b", held_out_tasks="olid_a"),
    ):
        assert mixture.keys() - {post.id for post in posts.trained_on} == copies
        assert posts.summary.rows["train"] == len(mixture) - len(copies)
        assert f"Left out of moderation: {len(copies)} dev or test posts" in posts.notes[-1]


@pytest.mark.parametrize("extra", [[], ["off_topic"]])
def test_a_source_in_the_users_order_of_labels_is_still_the_same_source(tmp_path, extra):
    names = [*reversed(TASKS["moderation"].labels.names), *extra]
    rows = [f"post {n}," + ",".join([str(n % 2)] * len(names)) for n in range(30)]
    (tmp_path / "log.csv").write_text("\n".join([",".join(["text", *names]), *rows]))
    files = own(train_file=str(tmp_path / "log.csv"), label_columns=",".join(names))

    def source(name, *target, **options):
        return plan_of(*target, "minilm_l6", source_task=[name], **options).stages[0]

    for name in ("moderation", "toxcom"):
        relabelled, plain = source(name, "custom", own=files), source(name, "davidson")
        assert relabelled.labels.names == tuple(names)
        assert relabelled.recipe.num_train_epochs == plain.recipe.num_train_epochs
        assert relabelled.recipe.dev_uses == plain.recipe.dev_uses
        assert relabelled.task.credits == plain.task.credits
    mixture = source("moderation", "custom", own=files)
    assert mixture.recipe == source("moderation", "davidson").recipe
    assert [task.name for task in mixture.held_out] == ["custom"]


@pytest.mark.usefixtures("untraced")
@pytest.mark.slow
def test_targets_seeds_and_trials_share_one_stage_on_a_sample(invented, tiny_bert):
    settings = {"model": "bert_base", "init_checkpoint": tiny_bert, "data_dir": invented}
    settings |= {"source_task": "moderation", "source_seed": 42, "max_source_examples": 30}
    settings |= {"max_source_dev_examples": 8, "train_step": 1, "max_seq_length": 32}
    settings |= {"num_hidden_layers": 1}
    for name, varied in enumerate(
        [
            {"task": "olid_b", "recipe": "thesis", "seed": 1},
            {"task": "solid", "seed": 2, "optimizer": "lamb", "blend_linear": False},
        ]
    ):
        folder = invented / f"runs/{name}"
        offenselab.train(**settings, **varied, eval_tasks=[], output_dir=folder)
    assert len(list((invented / "runs/sources").iterdir())) == 1
    source, target = json.loads((folder / "run.json").read_text())["stages"]
    assert (source["rows"]["train"], target["rows"]["train"]) == (30, 90)
    assert (source["rows"]["dev"], target["rows"]["dev"]) == (8, 10)


def test_a_sample_of_a_sources_dev_set_leaves_its_test_set_the_targets():
    def source(recipe="tuned", most=None, **overrides):
        options = {"source_task": ["demo"], "max_eval_examples": most}
        return plan_of("solid", "albert_base", recipe, overrides, **options).up_to(1)

    sampled = source(max_source_dev_examples=20)
    assert stage_data.load_stage(sampled, None).summary.rows == {
        "train": 390,
        "dev": 20,
        "test": 120,
    }
    others = source(), source(most=20), source(most=9, max_source_dev_examples=20)
    assert len({plan.folder_name for plan in (sampled, *others)}) == 4
    assert source("thesis", max_source_dev_examples=20) == source("thesis"), "it trains on dev"


@pytest.mark.parametrize("adaptation", ["standard", "labels"])
def test_jigsaw2018_is_a_source_with_singhs_recipe(adaptation):
    ours, his = (
        plan_of("olid_b", "albert_base", source_task=[source], adaptation=adaptation)
        .sources[0]
        .recipe
        for source in ("jigsaw2018", "toxcom")
    )
    assert dataclasses.asdict(ours) == dataclasses.asdict(his)


def test_jigsaw2018_converts_as_in_singhs_table(invented, write):
    header = ["id", "comment_text", *TASKS["toxcom"].labels.names]
    kinds = {"clean": "000000", "rude": "101000", "threat": "100100", "hate": "100011"}
    rows = [(f"{k}{n}", f"{k} {n}", *bits) for k, bits in kinds.items() for n in range(5)]
    write("jigsaw2018/train.csv", [header, *rows])
    for task, expected in {
        "olid_b": {"rude": "UNT", "threat": "TIN", "hate": "TIN"},
        "olid_c": {"threat": "IND", "hate": "GRP"},
    }.items():
        posts = source_posts(invented, task, "jigsaw2018", "labels")
        names = posts.data.labels.names
        found = [(post.text.split()[0], names[post.target.index(1)]) for post in posts.trained_on]
        assert sorted(found) == sorted([*expected.items()] * 5)
