"""`offenselab audit KIND`: examines datasets and models."""

import json
from collections.abc import Iterator, Sequence

from offenselab.data.corpora.hatecheck import HateCheck, load_hatecheck
from offenselab.data.examples import TaskData
from offenselab.data.loading import load, load_task
from offenselab.data.own.description import CUSTOM, OwnData
from offenselab.data.own.labels import key
from offenselab.data.own.tasks import has_custom, require_known_names, resolve_task
from offenselab.data.tasks import TASKS
from offenselab.evaluation import audits
from offenselab.experiment.input_protection import check_outputs
from offenselab.models import loading
from offenselab.report import terminal
from offenselab.settings import commands
from offenselab_lite.errors import UserError
from offenselab_lite.files import open_output, without_folders
from offenselab_lite.labels import LabelScheme

# An audit's figures, their paragraphs for the terminal, and the posts that they come from.
_Found = tuple[terminal.Figures, Iterator[str], Sequence[TaskData | HateCheck]]


def run(command: commands.Audit) -> None:
    inputs = {"model_dir": vars(command).get("model_dir"), **OwnData.of(command.spec).files}
    check_outputs(inputs, [command.output], overwrite=command.overwrite)
    if isinstance(command, commands.AuditModel):
        figures, paragraphs, sources = _audit_model(command)
        figures = {"model_dir": without_folders(str(command.model_dir)), **figures}
    else:
        figures, paragraphs, sources = _audit_data(command)
    notes = list(dict.fromkeys(note for source in sources for note in source.deviations))
    print(*paragraphs, *(f"Note: {note}" for note in notes), sep="\n\n")
    if command.output:
        checksums = {name: value for source in sources for name, value in source.checksums.items()}
        figures = {**figures, "checksums": checksums, "notes": notes}
        with open_output(command.output, overwrite=command.overwrite) as file:
            file.write(f"{json.dumps(figures, indent=2, ensure_ascii=False)}\n".encode())
        print(f"\nWrote {command.output}")


def _audit_data(command: commands.Audit) -> _Found:
    data = _load(command)
    match command:
        case commands.AuditRepeats(top=top, show_text=with_text):
            repeats = audits.find_repeats(data[0], top=top, with_text=with_text)
            return repeats, terminal.show_repeats(repeats), data
        case commands.AuditWords(splits=splits, min_count=min_count, top=top):
            words = audits.class_words(data[0], splits, min_count=min_count, top=top)
            return words, terminal.show_words(words), data
        case commands.AuditTerms():
            terms = audits.count_terms(data, command.terms, command.splits)
            return terms, terminal.show_terms(terms), data
    assert isinstance(command, commands.AuditProbe)
    probe = audits.probe_datasets(data, max_examples=command.max_examples, seed=command.seed)
    return probe, terminal.show_probe(probe), data


def _audit_model(command: commands.AuditModel) -> _Found:
    predictor, _ = loading.load(command.model_dir)
    labels, data_dir = command.labels or _flagging(predictor.labels), command.resources.data_dir
    if isinstance(command, commands.AuditHateCheck):
        suite = load_hatecheck(data_dir)
        cases = audits.score_hatecheck(predictor, suite, labels)
        return cases, terminal.show_hatecheck(cases), [suite]
    abuseval = load_task("abuseval", data_dir, test_only=True)
    rates = audits.score_implicit(predictor, abuseval, labels)
    return rates, terminal.show_implicit(rates), [abuseval]


def _load(command: commands.Audit) -> list[TaskData]:
    """Reads the tasks that are named, and the user's files whether they are named or not."""
    given, own, task = vars(command), OwnData.of(command.spec), command.spec.task
    names = [task] if task else list(dict.fromkeys(given.get("tasks", ())))
    if own.files and not has_custom(names):
        if task:
            raise UserError(f"For your files leave out --task, or pass --task={CUSTOM}+{task}.")
        names.append(CUSTOM)
    if not names:
        flag = "tasks" if "tasks" in given else "task"
        raise UserError(f"Pass --{flag}, or --train_file for your own posts.")
    require_known_names(own, names)
    tasks = [resolve_task(name, own) for name in names]  # A slip stops us before any download.
    test_only = set(given.get("splits", ())) == {"test"}
    return [load(each, command.resources.data_dir, test_only=test_only) for each in tasks]


def _flagging(scheme: LabelScheme) -> list[str] | None:
    """Returns all labels but the harmless one if they are a user's own, and otherwise None."""
    public = {key(name) for task in TASKS.values() for name in task.labels.names}
    public -= {key("spam"), key("self_harm")}
    is_own = scheme.harmless and public.isdisjoint(map(key, scheme.harms))
    return list(scheme.harms) if is_own else None
