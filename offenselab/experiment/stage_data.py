"""The posts that a stage trains on, sampled if it asks for fewer."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from offenselab.data import held_out
from offenselab.data.conversions import load_as_source
from offenselab.data.corpus import Corpus
from offenselab.data.examples import SPLITS, Example, TaskData, answers_by_label
from offenselab.data.loading import load
from offenselab.data.posts import Stream, repeat_key
from offenselab.data.sampling import hold_out_fold, sample
from offenselab.data.splits import mix
from offenselab.data.summary import DataSummary, summarize
from offenselab.runs.learnt import Learnt
from offenselab.runs.plan import Plan, Stage
from offenselab.settings.recipe import NetworkRecipe
from offenselab.settings.spec import Spec
from offenselab.training import balance
from offenselab_lite.errors import UserError
from offenselab_lite.plurals import counted

# Whatever a run's seed, it is scored on the same sample, so that runs can be compared.
TEST_SAMPLE_SEED = 0


@dataclasses.dataclass(frozen=True)
class StageData:
    data: TaskData
    summary: DataSummary
    whole: DataSummary  # It describes the posts before sampling.
    trained_on: Stream[Example]  # Replayed posts are not among these.
    notes: list[str]  # How the posts that are learnt from differ from the published ones.
    taken_out: tuple[str, ...] = ()  # The ids of posts that other tasks hold out.
    learnt: Learnt = dataclasses.field(default_factory=Learnt)  # It includes this stage's posts.
    untaught: tuple[str, ...] = ()  # Labels that the model has learnt nothing of.
    is_sample: bool = False  # Whether only a sample of the training posts is used.


def load_stage(
    plan: Plan,
    data_dir: Path | None,
    earlier: Sequence[StageData] = (),
    start: Learnt | None = None,
) -> StageData:
    """Returns the posts of the plan's last stage.

    `earlier` are those of the stages before it, and `start` is what a trained --init_checkpoint
    has learnt.
    """
    stage = plan.target
    task, trained_on = stage.task, stage.recipe.training_splits
    data = load_as_source(task, stage.labels, data_dir) if stage.is_source else load(task, data_dir)
    notes = list(data.deviations)
    if plan.fold:
        notes.append(f"Trained without fold {plan.fold.number} of {plan.fold.of} of train and dev.")
    data, summary, whole = select(task, data, plan.spec, trained_on, plan.max_dev_examples)
    # After sampling, so that targets share a source unless they differ over a post of the sample.
    data, taken_out = held_out.take_out(stage.held_out, task, data, trained_on, data_dir)
    if taken_out:
        summary = summarize(data.splits, _repeat_key(task))
        posts_of_others = counted(len(taken_out), "dev or test post")
        notes.append(f"Left out of {task.name}: {posts_of_others} of other tasks.")
    _require_enough(stage, summary)

    used, there = (sum(each.rows[split] for split in trained_on) for each in (summary, whole))
    if is_sample := used + len(taken_out) < there:
        notes.append(f"Trained on a sample: {used:,} of the {there:,} posts of {task.name}.")
    if summary.rows["dev"] < whole.rows["dev"] and stage.recipe.scores_dev:
        share = f"{summary.rows['dev']:,} of {whole.rows['dev']:,} posts"
        notes.append(f"The dev set of {task.name} is a sample: {share}.")
    untaught = () if earlier or start else _untaught(data)
    if untaught:
        notes.append(
            f"The training posts of {task.name} do not show both sides of {', '.join(untaught)}. "
            "The model has not learnt those, and macro-F1 leaves them out."
        )
    own = Stream(lambda: data.posts_in(trained_on), used)
    before = earlier[-1].learnt if earlier else (start or Learnt()).inherited()
    splits = trained_on if whole.rows["test"] else SPLITS
    spared = held_out.posts(stage.held_out if task.is_mixture else (), data_dir)
    learnt = before.after(task, splits, own, spared)
    if stage.recipe.scores_dev:
        dev, left_out = learnt.left_out_of(list(data.dev), task, "dev", data_dir)
        if left_out:
            data, notes = dataclasses.replace(data, dev=dev), notes + left_out
            summary = summarize(data.splits, _repeat_key(task))
    posts = StageData(data, summary, whole, own, notes, taken_out, learnt, untaught, is_sample)
    replay = getattr(stage.recipe, "replay", 0)
    return _with_replay(task, posts, earlier, round(replay * used), plan.seed) if replay else posts


def _untaught(data: TaskData) -> tuple[str, ...]:
    """Returns the independent labels that no training post has, or that none is known to lack."""
    if not data.labels.multi_label:
        return ()
    pairs = zip(data.labels.names, answers_by_label(data.train), strict=False)
    return tuple(name for name, seen in pairs if not seen >= {True, False})


def select(
    task: Corpus, data: TaskData, spec: Spec, trained_on: Sequence[str], dev_size: int | None
) -> tuple[TaskData, DataSummary, DataSummary]:
    """Returns the posts that are taken, their summary, and the summary before sampling."""
    key = _repeat_key(task)
    if fold := spec.fold:
        data = hold_out_fold(data, fold.number - 1, fold.of, key)
    whole = summarize(data.splits, key)
    samples = {
        split: sample(data.splits[split], size, TEST_SAMPLE_SEED if split == "test" else spec.seed)
        for split, size in _sample_sizes(spec, trained_on, dev_size, whole.rows).items()
    }
    data = dataclasses.replace(data, **samples)  # type: ignore[arg-type]
    return data, summarize(data.splits, key) if samples else whole, whole


def _repeat_key(task: Corpus) -> Callable[[str], str]:
    """Returns the key that repeats share. Public tasks use the exact text, to keep their folds."""
    return repeat_key if task.own.files else str


def _with_replay(
    task: Corpus, posts: StageData, earlier: Sequence[StageData], rows: int, seed: int
) -> StageData:
    """Mixes in one fixed sample of the earlier stages' posts, an equal share from each."""
    share = math.ceil(rows / len(earlier))
    replayed = [post for stage in earlier for post in sample(stage.trained_on, share, seed)]
    note = f"Replayed among those of {posts.data.name}: {counted(len(replayed), 'earlier post')}."
    own = posts.data.train
    data = dataclasses.replace(
        posts.data, train=mix([own if isinstance(own, Stream) else list(own), replayed])
    )
    summary = summarize(data.splits, _repeat_key(task))
    return dataclasses.replace(posts, data=data, summary=summary, notes=[*posts.notes, note])


def full_steps(stage: Stage, whole: DataSummary) -> int | None:
    """Returns the named recipe's steps on all the rows, or None if the user set the warm-up."""
    recipe = stage.named_recipe
    if not isinstance(recipe, NetworkRecipe) or stage.warmup_is_given:
        return None
    by_split = [whole.label_counts[split] for split in recipe.training_splits]
    counts = [sum(column) for column in zip(*by_split, strict=True)]
    rows = balance.quotas(counts, balance.repeats(counts, recipe.balance)).sum()
    return recipe.total_steps(math.ceil(rows / recipe.train_batch_size))


def _sample_sizes(
    spec: Spec, trained_on: Sequence[str], dev_size: int | None, rows: Mapping[str, int]
) -> dict[str, int]:
    scored = {"dev"} if spec.fold else {"dev", "test"}  # A fold is sampled when it is scored.
    sizes = dict.fromkeys(scored.difference(trained_on), spec.max_eval_examples or math.inf)
    if dev_size:
        sizes["dev"] = dev_size
    if wanted := spec.max_train_examples:
        # A dev set that is trained on gives its share of the sample.
        sizes["train"] = math.ceil(
            wanted * rows["train"] / max(1, sum(map(rows.__getitem__, trained_on)))
        )
        if "dev" in trained_on:
            sizes["dev"] = wanted - sizes["train"]
    return {split: int(size) for split, size in sizes.items() if size < rows[split]}


def _require_enough(stage: Stage, summary: DataSummary) -> None:
    name = stage.task.name
    by_split = [summary.label_counts[split] for split in stage.recipe.training_splits]
    classes = sum(map(any, zip(*by_split, strict=True)))
    if classes < (1 if stage.labels.multi_label else 2):
        raise UserError(
            f"The training posts of {name} hold too few classes to learn from ({classes}). "
            "Check the files, or raise --max_train_examples."
        )
    if stage.recipe.scores_dev and not summary.rows["dev"]:
        uses = stage.recipe.dev_uses
        cure = f"Pass --no{' --no'.join(uses)}" if uses else "Leave out --eval_step"
        raise UserError(f"{name} has no dev posts. {cure}.")
