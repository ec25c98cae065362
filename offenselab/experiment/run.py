"""Carries out a plan: it reads the data, trains stage by stage, saves and scores."""

import contextlib
import dataclasses
import functools
from collections.abc import Container, Sequence
from pathlib import Path

from offenselab.data.corpus import Corpus
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment import briefing, stage_data, test_sets
from offenselab.experiment.checks import check_same_files, check_start, tasks_to_score
from offenselab.experiment.pipeline import carry_out
from offenselab.experiment.reloading import learnt_by
from offenselab.experiment.stages import StageRun
from offenselab.experiment.test_sets import TestSet
from offenselab.runs import migration
from offenselab.runs.folder import SOURCES_FOLDER, RunFolder
from offenselab.runs.plan import Plan
from offenselab.runs.record import StageFacts
from offenselab.settings.request import Request
from offenselab.training import workers
from offenselab_lite.errors import UserError


def run(plan: Plan, folder: Path, request: Request, *, do_train: bool = True) -> dict[str, Metrics]:
    """Does whatever part of the plan `folder` does not hold yet, and returns the metrics.

    Source stages go to `sources/` beside `folder`. The request's `eval_tasks` default to the tasks
    trained on that have the final labels, and an empty list scores nothing.
    """
    home, overwrite = RunFolder(folder), request.overwrite
    plan = plan if overwrite else migration.as_begun_in(folder, plan)
    test_tasks = tasks_to_score(plan, request.eval_tasks)
    if not do_train and (overwrite or not home.model.exists()):
        raise UserError(f"{folder} has no model to keep and score. Add --do_train.")
    check_start(plan, home, overwrite)
    *sources, target = _load_stages(plan, home, request)
    tests = [_test_set(task, target) for task in test_tasks]
    work = home.place_of_work(target.record, overwrite=overwrite)
    if not (do_train or work.model.exists()):
        raise UserError(f"The run in {folder} is being replaced. Add --do_train to go on.")
    if not overwrite:
        check_same_files(work, target.record, tests)
    if not workers.is_chief():
        _assist([*sources, dataclasses.replace(target, folder=work)], overwrite)
        return {}

    def provide_model(work: RunFolder) -> Path:
        work.record_files(briefing.file_facts(*(stage.task for stage in plan.stages), *test_tasks))
        # A finished run does not need its sources, so those that were deleted stay deleted.
        if work.model.exists() and not all(source.folder.model.exists() for source in sources):
            return target.provide_model(tests, work)
        # Folds share their sources, so a source is not scored on any one fold.
        fold = plan.target.task if plan.fold else None
        for source in sources:
            _run_source(source, [test for test in tests if test.task != fold], request)
        model = target.provide_model(tests, work)
        scored = {*work.read_metrics(), *(task.name for task in test_tasks)} - {fold and fold.name}
        history = [_history(source.folder, scored) for source in sources]
        work.update_record(stages=[*history, work.read_record().stages[-1]])
        return model

    own_tests = target.answerable(tests)
    return carry_out(home, target.record, provide_model, own_tests, request, inputs=plan.own.files)


def _load_stages(plan: Plan, folder: RunFolder, request: Request) -> list[StageRun]:
    """Reads the data of every stage, before any stage is trained."""
    stages: list[StageRun] = []
    data_dir = request.resources.data_dir
    start = learnt_by(plan.starting_model, data_dir) if plan.starting_model else None
    for count in range(1, len(plan.stages) + 1):
        so_far = plan.up_to(count)
        posts = stage_data.load_stage(so_far, data_dir, [stage.posts for stage in stages], start)
        stage = StageRun(so_far, posts, tuple(stages), folder, request.resources)
        if so_far is not plan:
            stage = dataclasses.replace(stage, folder=_source_folder(folder, stage))
        stages.append(stage)
    return stages


def _source_folder(target: RunFolder, stage: StageRun) -> RunFolder:
    """Returns a finished run of this stage beside the target, or else a folder in `sources/`."""
    parent, name = target.path.resolve().parent, stage.plan.folder_name
    sibling = RunFolder(parent / name)
    with contextlib.suppress(UserError):
        if sibling.model.exists() and sibling.continues(stage.record, overwrite=False):
            return sibling
    return RunFolder(parent / SOURCES_FOLDER / f"{name}-{stage.identity_hash}")


def _test_set(task: Corpus, target: StageRun) -> TestSet:
    data_dir = target.resources.data_dir
    if task == target.plan.target.task:
        test = test_sets.own_test_set(target.plan, target.posts, data_dir)
    else:
        test = test_sets.load_test_set(task, target.plan.spec.max_eval_examples, data_dir)
    # This refuses a test set that is learnt whole, before any time goes into training.
    test_sets.without_learnt(test, target.posts.learnt, data_dir)
    return test


def _run_source(stage: StageRun, tests: Sequence[TestSet], request: Request) -> None:
    """Carries out a source stage as a run of its own. Runs that share it take turns."""
    train, own_tests = functools.partial(stage.provide_model, tests), stage.answerable(tests)
    carry_out(stage.folder, stage.record, train, own_tests, request, inputs={}, is_shared=True)


def _history(source: RunFolder, scored: Container[str | None]) -> StageFacts:
    """Returns a source's entry for the target's record, without scores that other runs added."""
    metrics = {test: each for test, each in source.read_metrics().items() if test in scored}
    return source.read_record().stages[-1].model_copy(update={"metrics": metrics})


def _assist(stages: Sequence[StageRun], overwrite: bool) -> None:
    """Takes a share of the training steps, which is all that workers other than worker 0 do."""

    def is_trained(stage: StageRun) -> bool:
        again = overwrite and not stage.plan.target.is_source
        return stage.folder.continues(stage.record, overwrite=again) and stage.folder.model.exists()

    if stages[-1].plan.model.is_network and not is_trained(stages[-1]):
        for stage in stages:
            if not is_trained(stage):
                stage.fit()
