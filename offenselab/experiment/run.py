"""The whole job: data, training stage by stage, saving and scoring."""

import contextlib
import dataclasses
import functools
from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from offenselab.console import log
from offenselab.data import Corpus
from offenselab.data.own.description import CUSTOM
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment import briefing, stage_data, test_sets
from offenselab.experiment.checks import check_same_files, check_start, tasks_to_score
from offenselab.experiment.input_protection import protect_inputs
from offenselab.experiment.learnt import Learnt
from offenselab.experiment.older_runs import default_folder, with_defaults_it_began_with
from offenselab.experiment.pipeline import carry_out, show_files
from offenselab.experiment.plan import Plan
from offenselab.experiment.reloading import learnt_by
from offenselab.experiment.stages import StageRun, identity_hash, record_of
from offenselab.experiment.test_sets import TestSet
from offenselab.runs.contents import written_files
from offenselab.runs.folder import SOURCES_FOLDER, RunFolder
from offenselab.runs.record import Record, StageFacts
from offenselab.settings.request import RUNS_DIR, Resources
from offenselab.training import workers
from offenselab_lite import manifests
from offenselab_lite.errors import UserError


def run(
    plan: Plan,
    output_dir: Path | None = None,
    resources: Resources = Resources(),  # noqa: B008 (frozen)
    *,
    eval_tasks: Sequence[str] | None = None,
    do_train: bool = True,
    overwrite: bool = False,
) -> dict[str, Metrics]:
    """Does whatever part of the plan `output_dir` does not hold yet, and returns the metrics.

    Source stages go to `sources/` beside `output_dir`. `eval_tasks` defaults to the tasks trained
    on that have the final labels; an empty list scores nothing.
    """
    folder = RunFolder(output_dir or default_folder(plan, RUNS_DIR))
    plan = plan if overwrite else with_defaults_it_began_with(plan, folder)
    test_tasks = tasks_to_score(plan, eval_tasks)
    if not do_train and (overwrite or not folder.model.exists()):
        raise UserError(f"{folder.path} has no model to keep and score. Add --do_train.")
    protect_inputs(plan.own.files, written_files(folder.path, (task.name for task in test_tasks)))
    check_start(plan, folder, overwrite)
    *sources, target = _load_stages(plan, folder, resources.data_dir)
    tests = {task: _test_set(task, target, resources.data_dir) for task in test_tasks}
    work = folder.place_of_work(target.record, overwrite=overwrite)
    if not (do_train or work.model.exists()):
        raise UserError(f"The run in {folder.path} is being replaced. Add --do_train to go on.")
    if not overwrite:
        check_same_files(work, target.record, tests.values())
    if not workers.is_chief():
        _assist([*sources, dataclasses.replace(target, folder=work)], resources, overwrite)
        return {}

    def provide_model(work: RunFolder) -> Path:
        if files := briefing.file_facts(*(stage.task for stage in plan.stages), *tests):
            work.update_record(files=files, older_reader=False)
        # A finished run does not need its sources, so those that were deleted stay deleted.
        if work.model.exists() and not all(source.folder.model.exists() for source in sources):
            return _train(target, resources, tests, work)
        # Folds share their sources, where one fold's score would pass for the task's.
        fold = plan.target.task if plan.fold else None
        for source in sources:
            _run_source(source, resources, {t: tests[t] for t in tests if t != fold})
        model = _train(target, resources, tests, work)
        scored = {*work.read_metrics(), *(task.name for task in tests)} - {fold and fold.name}
        history = [_history(source.folder, scored) for source in sources]
        work.update_record(stages=[*history, work.read_record().stages[-1]])
        return model

    own_tests = _tests_of(target, tests)
    results = carry_out(
        folder, target.record, provide_model, own_tests, resources.data_dir, overwrite=overwrite
    )
    show_files(folder)
    return results


def _load_stages(plan: Plan, folder: RunFolder, data_dir: Path | None) -> list[StageRun]:
    """Reads the data of every stage, before any stage is trained."""
    stages: list[StageRun] = []
    start = learnt_by(plan.starting_model, data_dir) if plan.starting_model else None
    for count in range(1, len(plan.stages) + 1):
        so_far = plan.up_to(count)
        posts = stage_data.load_stage(so_far, data_dir, [stage.posts for stage in stages], start)
        own = folder
        if so_far is not plan:
            own = _source_folder(folder, so_far, record_of(so_far, posts, stages))
        stages.append(StageRun(so_far, posts, tuple(stages), own))
    return stages


def _source_folder(target: RunFolder, plan: Plan, record: Record) -> RunFolder:
    """Returns the very same run if it is finished beside the target, or a folder in `sources/`."""
    parent, name = target.path.resolve().parent, plan.folder_name
    sibling = RunFolder(parent / name)
    with contextlib.suppress(UserError):
        if sibling.model.exists() and sibling.continues(record, overwrite=False):
            return sibling
    return RunFolder(parent / SOURCES_FOLDER / f"{name}-{identity_hash(plan, record)}")


def _test_set(task: Corpus, target: StageRun, data_dir: Path | None) -> TestSet:
    if task == target.plan.target.task:
        test = test_sets.own_test_set(target.plan, target.posts, data_dir)
    else:
        test = test_sets.load_test_set(task, target.plan.spec.max_eval_examples, data_dir)
    # This refuses a test set that is learnt whole, before any time goes into training.
    test_sets.without_learnt(test, target.posts.learnt, data_dir)
    return test


def _tests_of(stage: StageRun, tests: Mapping[Corpus, TestSet]) -> list[TestSet]:
    return [test for task, test in tests.items() if task.labels == stage.plan.target.labels]


def _train(
    stage: StageRun, resources: Resources, tests: Mapping[Corpus, TestSet], work: RunFolder
) -> Path:
    """Trains the stage in the folder `work`, unless that is done, and returns its model."""
    stage = dataclasses.replace(stage, folder=work)
    briefing.show_plan(stage.plan, stage.folder.path)
    briefing.show_data(stage.plan.target, stage.posts)
    for task in tests:
        if task.name == CUSTOM and not stage.plan.own_files and not stage.plan.target.is_source:
            briefing.show_own_files(task, test_only=True)
    if not (stage.folder.model.exists() and Learnt.kept_in(stage.folder)):
        stage.posts.learnt.keep_in(stage.folder)
    if stage.folder.model.exists():
        try:
            with manifests.opened(stage.folder.model):
                pass
        except UserError as error:
            raise UserError(f"{error} Or pass --overwrite, to train it again.") from error
        log.info("This model is already trained.")
    else:
        stage.train_and_save(resources, _tests_of(stage, tests))
    return stage.folder.model


def _run_source(stage: StageRun, resources: Resources, tests: Mapping[Corpus, TestSet]) -> None:
    """Carries out a source stage as a run of its own. Runs that share it take turns."""
    train = functools.partial(_train, stage, resources, tests)
    own_tests = _tests_of(stage, tests)
    carry_out(stage.folder, stage.record, train, own_tests, resources.data_dir, wait=True)
    log.info("")


def _history(source: RunFolder, scored: Container[str | None]) -> StageFacts:
    """Returns a source's entry for the target's record, without scores that other runs added."""
    metrics = {test: each for test, each in source.read_metrics().items() if test in scored}
    return source.read_record().stages[-1].model_copy(update={"metrics": metrics})


def _assist(stages: Sequence[StageRun], resources: Resources, overwrite: bool) -> None:
    """Takes a share of the training steps, which is all that workers other than worker 0 do."""

    def is_trained(stage: StageRun) -> bool:
        again = overwrite and not stage.plan.target.is_source
        return stage.folder.continues(stage.record, overwrite=again) and stage.folder.model.exists()

    if stages[-1].plan.model.is_network and not is_trained(stages[-1]):
        for stage in stages:
            if not is_trained(stage):
                stage.fit(resources, tests=())
