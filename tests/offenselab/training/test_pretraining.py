import itertools
import shutil
import signal

import numpy as np
import pytest

import offenselab
from offenselab.cli.main import main
from offenselab.comparison.comparing import compare
from offenselab.data import load_task
from offenselab.experiment import pretraining
from offenselab.models import families
from offenselab.models.catalog import MODELS
from offenselab.runs.folder import RunFolder
from offenselab.training import masking
from offenselab.training.records import read_records
from offenselab.training.shards import Encoding
from offenselab_lite.arrays import read_arrays
from offenselab_lite.errors import UserError
from tests.plans import plan_of

pytestmark = pytest.mark.trains

POSTS = [post.text for post in load_task("demo").train]
QUICK = {"train_step": 12, "train_batch_size": 64, "learning_rate": 3e-3, "preprocessing": "none"}
WEIGHTS = "model/weights.safetensors"


@pytest.fixture(scope="module")
def pretrain(tiny_bert):
    def pretrain(folder, posts=POSTS, **settings):
        usual = QUICK | {"model": "minilm_l6", "init_checkpoint": tiny_bert}
        return offenselab.pretrain(posts, output_dir=folder, **usual | settings)

    return pretrain


@pytest.fixture(scope="module")
def done(pretrain, tmp_path_factory):
    return pretrain(tmp_path_factory.mktemp("pretrained"))


def test_it_learns_and_is_a_checkpoint_with_its_models_recipe(done, tiny_bert):
    assert done.loss_after < done.loss_before
    plan = plan_of("demo", None, None, {"init_checkpoint": str(done.folder)})
    assert (plan.model.name, plan.target.recipe.head) == ("minilm_l6", "mean")
    before, after = (families.load_pretrained(plan.model, str(s)) for s in (tiny_bert, done.folder))
    assert after.tokenizer.encode(POSTS) == before.tokenizer.encode(POSTS)
    kept = [
        name for name, old in before.weights.items() if np.array_equal(old, after.weights[name])
    ]
    assert kept == ["pooler_transform/kernel", "pooler_transform/bias"]
    assert after.word_head and not before.word_head
    assert not (done.folder / "records").exists()
    with pytest.raises(UserError, match="Leave out --model=bert_base"):
        families.load_pretrained(MODELS["bert_base"], str(done.folder))


def test_our_recipe_cleans_posts_as_the_pretraining_did(done, tmp_path):
    start = {"init_checkpoint": str(done.folder)}
    assert plan_of("demo", None, None, start).target.recipe.preprocessing == "none"
    chosen = plan_of("demo", None, None, start | {"preprocessing": "singh"})
    assert chosen.target.recipe.preprocessing == "singh"
    assert plan_of("olid_a", "albert_base", None, start).target.recipe.preprocessing == "singh"
    _, again = pretraining._plan(pretraining.Spec(overrides=start), tmp_path)
    assert again.preprocessing == "none"


@pytest.mark.parametrize("given", [{}, {"train_step": 50}, {"train_batch_size": 16}])
def test_batches_shrink_for_few_posts_only_where_those_of_a_classifier_do(given, tmp_path):
    _, recipe = pretraining._plan(pretraining.Spec(model="minilm_l6", overrides=given), tmp_path)
    tuning = plan_of("demo", "minilm_l6", None, given).target.recipe
    assert bool(recipe.min_epoch_steps) == bool(tuning.min_epoch_steps) == (not given)


@pytest.mark.slow
def test_ctrl_c_and_the_same_command_give_the_same_weights(
    done, pretrain, tiny_bert, tmp_path, monkeypatch, capsys
):
    """The old encoder stays until the new one is whole, and a file counts by its posts."""
    folder = shutil.copytree(done.folder, tmp_path / "out")
    (folder / WEIGHTS).write_bytes(b"old")
    step = masking.MaskedWordStepper.step

    def interrupted(self, batch, number, **options):
        if number == 6:
            signal.raise_signal(signal.SIGINT)
        return step(self, batch, number, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(masking.MaskedWordStepper, "step", interrupted)
        pretrain(folder, overwrite=True)
    assert (folder / WEIGHTS).read_bytes() == b"old"
    with pytest.raises(UserError, match="seed was 42, and is now 1"):
        pretrain(folder, seed=1)

    (tmp_path / "posts.txt").write_text("\n".join(POSTS), encoding="utf-8")
    flags = QUICK | {"model": "minilm_l6", "init_checkpoint": tiny_bert, "output_dir": folder}
    main(["pretrain", str(tmp_path / "posts.txt"), *(f"--{k}={v}" for k, v in flags.items())])
    shown = capsys.readouterr()
    assert "Resuming at step 8 of 12" in shown.out
    assert f"{done.loss_before:.3f} before, and {done.loss_after:.3f} after" in shown.out
    assert "without a head for masked words" in shown.err
    np.testing.assert_equal(read_arrays(folder / WEIGHTS), read_arrays(done.folder / WEIGHTS))


def test_a_finished_encoder_is_kept(done, pretrain):
    written = (done.folder / WEIGHTS).stat().st_mtime_ns
    assert pretrain(done.folder) == done
    with pytest.raises(UserError, match="checksum of the posts was"):
        pretrain(done.folder, POSTS[1:])
    with pytest.raises(UserError, match="is the `init_checkpoint`"):
        pretrain(done.folder, init_checkpoint=done.folder, overwrite=True)
    assert (done.folder / WEIGHTS).stat().st_mtime_ns == written


def test_the_same_weights_with_another_vocabulary_are_another_run(
    done, pretrain, tiny_bert, tmp_path
):
    vocabulary = shutil.copytree(tiny_bert, tmp_path / "start") / "vocab.txt"
    *others, one, another = vocabulary.read_text().splitlines()
    vocabulary.write_text("\n".join([*others, another, one]))
    with pytest.raises(UserError, match="checksum of the tokenizer was"):
        pretrain(done.folder, init_checkpoint=vocabulary.parent)


@pytest.mark.parametrize("name", ["run.json", "model/notes.txt", "records/posts.csv"])
def test_other_files_are_never_replaced(pretrain, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    for folder in (tmp_path, tmp_path / name):
        with pytest.raises(UserError, match="another `output_dir`"):
            pretrain(folder, overwrite=True)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != ".lock"]
    assert [(path, path.read_text()) for path in files] == [(tmp_path / name, "{}")]


def test_it_is_a_run_that_other_commands_tell_from_a_classifiers(done):
    record = RunFolder(done.folder).read_record()
    assert (record.kind, record.libraries["numpy"]) == ("pretraining", np.__version__)
    assert record.hardware["cores"] >= 1
    with pytest.raises(UserError, match="holds a pretraining"):
        compare([done.folder])
    with pytest.raises(UserError, match="its kind was pretraining"):
        offenselab.train(task="demo", model="nb", output_dir=done.folder)
    for start in (done.folder, done.folder / "model"):
        with pytest.raises(UserError, match="would replace its own `init_checkpoint`"):
            offenselab.train(
                task="demo", init_checkpoint=start, output_dir=done.folder, overwrite=True
            )


@pytest.mark.parametrize("model", [None, "minilm_l6"])
def test_an_unfinished_one_is_no_checkpoint(done, tmp_path, model):
    folder = shutil.copytree(done.folder, tmp_path / "out", ignore=shutil.ignore_patterns("model"))
    with pytest.raises(UserError, match="holds no model"):
        offenselab.train(task="demo", model=model, init_checkpoint=folder, runs_dir=tmp_path)


@pytest.mark.parametrize(
    ("posts", "settings", "message"),
    [
        (None, {}, "Pass a file of posts"),
        (["Hi there", " ", None, "hi, there!"], {}, "too few different posts"),
        (POSTS, {"model": "svm"}, "no encoder to pretrain"),
        (POSTS, {"init_checkpoint": "moderation"}, "trained classifier"),
        (POSTS, {"max_seq_length": 129}, "128 or less"),
        (POSTS, {"recipe": "tuned"}, "cleaning of a `task`"),
    ],
)
def test_what_cannot_work_is_refused(pretrain, tmp_path, posts, settings, message):
    with pytest.raises(UserError, match=message):
        pretrain(tmp_path, posts, **settings)


@pytest.mark.parametrize("model", ["albert_base", "multilingual_minilm_l12"])
def test_posts_are_cleaned_as_fine_tuning_will(tmp_path, model):
    path = tmp_path / "own.csv"
    path.write_text("text,label\n" + "".join(f"post {n},{n % 2}\n" for n in range(20)))
    for task, recipe in [("olid_a", None), ("olid_a", "tuned"), (None, None)]:
        spec = pretraining.Spec(task=task, model=model, recipe=recipe)
        tuning = pretraining.Spec(**vars(spec) | {"train_file": None if task else str(path)})
        expected = pretraining.make_plan(tuning).target.recipe.preprocessing
        assert pretraining._plan(spec, tmp_path)[1].preprocessing == expected


def test_no_repeat_of_a_held_out_post_is_trained_on(tiny_bert, tmp_path):
    tokenizer = families.load_tokenizer(MODELS["bert_base"], str(tiny_bert))
    encoding = Encoding(pretraining._NO_LABELS, tokenizer, "none", 32)
    posts = [f"post {number}" for number in range(400)]
    pretraining._write_records([*posts, *(f"@you {p.upper()}!" for p in posts)], encoding, tmp_path)
    [[train], [dev]] = read_records(tmp_path).values()
    assert 10 < dev.rows < 35
    assert train.rows == 2 * (400 - dev.rows)


def test_words_are_hidden_in_berts_proportions(tiny_bert):
    tokenizer = families.load_tokenizer(MODELS["bert_base"], str(tiny_bert))
    posts = [np.arange(10, 10 + n) for n in itertools.chain([2, 3], [42] * 1000)]
    batch = masking.masked(posts, tokenizer, np.random.default_rng(0))
    is_hidden = batch.targets >= 0
    assert is_hidden.sum(axis=1).tolist() == [0, 1] + [6] * 1000
    assert batch.weights @ is_hidden.sum(axis=1) == pytest.approx(len(posts))
    before, after, is_hidden = np.array(posts[2:]), np.array(batch.sequences[2:]), is_hidden[2:]
    assert not is_hidden[:, [0, -1]].any()
    assert np.array_equal(before[~is_hidden], after[~is_hidden])
    assert np.array_equal(before[is_hidden], batch.targets[2:][is_hidden])
    assert np.mean(after[is_hidden] == tokenizer.mask_id) == pytest.approx(0.8, abs=0.02)
    assert np.mean(after[is_hidden] == before[is_hidden]) == pytest.approx(0.1, abs=0.02)
