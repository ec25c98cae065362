"""`offenselab audit KIND`: examines datasets and models."""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from offenselab.cli.arguments import (
    add_overwrite,
    add_own_data,
    add_settings,
    at_least,
    own_data_from,
)
from offenselab.data import TASKS, HateCheck, LabelScheme, TaskData, load, load_hatecheck, load_task
from offenselab.data.own.description import CUSTOM
from offenselab.data.own.labels import key
from offenselab.data.own.tasks import has_custom, require_known_names, resolve_task
from offenselab.evaluation import audits
from offenselab.experiment.input_protection import protect_inputs
from offenselab.models import loading
from offenselab.report.terminal import (
    Figures,
    show_hatecheck,
    show_implicit,
    show_probe,
    show_repeats,
    show_terms,
    show_words,
)
from offenselab_lite.errors import UserError
from offenselab_lite.files import check_output, open_output, without_folders
from offenselab_lite.manifests import model_path

_Audit = Callable[[argparse.Namespace], Figures]
_Show = Callable[[Any], Iterator[str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, metavar="KIND")

    def kind(name: str, audit: _Audit, show: _Show, summary: str) -> Callable[..., object]:
        command = kinds.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(audit=audit, show=show)
        group = command.add_argument_group("for every audit")
        add_settings(group, "data_dir")
        group.add_argument(
            "--output", type=Path, metavar="FILE", help="Also write the figures as JSON."
        )
        add_overwrite(group, "the file at --output")
        if audit not in (_hatecheck, _implicit):
            add_own_data(command)
        return command.add_argument

    default = " Default: %(default)s."
    task: dict[str, Any] = {"help": "A task, or a merge such as davidson+solid."}
    tasks: dict[str, Any] = {"type": _names, "help": "Tasks, parted by commas."}
    splits: dict[str, Any] = {"type": _names, "help": f"The splits to read.{default}"}
    model: dict[str, Any] = {"type": model_path, "help": "A finished run, or its model folder."}

    flag = kind("repeats", _repeats, show_repeats, "Repeats, conflicting labels and overlap.")
    flag("--task", **task)
    flag("--top", type=at_least(0), default=3, help=f"Groups to list of each kind.{default}")
    flag("--show_text", action="store_true", help="Include the posts, which may be offensive.")

    flag = kind("words", _words, show_words, "The words most tied to each class.")
    flag("--task", **task)
    flag("--splits", default="train", **splits)
    flag("--min_count", type=at_least(1), default=20, help=f"Skip rarer words.{default}")
    flag("--top", type=at_least(1), default=10, help=f"Words to list a class.{default}")

    flag = kind("terms", _terms, show_terms, "Counts of given terms by dataset and class.")
    flag("--tasks", **tasks)
    flag("--terms", required=True, type=_names, help="Words or phrases, parted by commas.")
    flag("--splits", default="train,dev,test", **splits)

    flag = kind("probe", _probe, show_probe, "How easily a model guesses a post's dataset.")
    flag("--tasks", **tasks)
    flag("--max_examples", type=at_least(1), default=5000, help=f"Posts a split.{default}")
    flag("--seed", type=at_least(0), default=0, help=f"Of the samples and training.{default}")

    flag = kind("hatecheck", _hatecheck, show_hatecheck, "HateCheck by test and by group.")
    flag("--model_dir", required=True, **model)
    flag("--labels", type=_names, help="The model's labels that count as hateful.")

    flag = kind("implicit", _implicit, show_implicit, "Recall on implicit and explicit abuse.")
    flag("--model_dir", required=True, **model)
    flag("--labels", type=_names, help="The model's labels that count as abusive.")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output and arguments.output.expanduser()
    inputs = {"model_dir": vars(arguments).get("model_dir"), **own_data_from(arguments).files}
    if output:
        protect_inputs(inputs, [output])
        check_output(output, overwrite=arguments.overwrite)
    figures = arguments.audit(arguments)
    notes = (f"Note: {note}" for note in figures["notes"])
    print(*arguments.show(figures), *notes, sep="\n\n")
    if output:
        with open_output(output, overwrite=arguments.overwrite) as file:
            file.write(f"{json.dumps(figures, indent=2, ensure_ascii=False)}\n".encode())
        print(f"\nWrote {output}")


def _names(value: str) -> list[str]:
    if names := [name.strip() for name in value.split(",") if name.strip()]:
        return list(dict.fromkeys(names))
    raise argparse.ArgumentTypeError("give one or more, parted by commas")


def _load(flags: argparse.Namespace, splits: Sequence[str] = ()) -> list[TaskData]:
    """Reads the tasks that are named, and the user's files whether they are named or not."""
    own = own_data_from(flags)
    names = list(filter(None, [flags.task] if "task" in flags else flags.tasks or []))
    if own.files and not has_custom(names):
        if names and "task" in flags:
            raise UserError(f"For your files leave out --task, or pass --task={CUSTOM}+{names[0]}.")
        names.append(CUSTOM)
    if not names:
        raise UserError(
            f"Pass --task{'s' * ('tasks' in flags)}, or --train_file for your own posts."
        )
    require_known_names(own, names)
    tasks = [resolve_task(name, own) for name in names]  # A slip stops us before any download.
    return [load(task, flags.data_dir, test_only=set(splits) == {"test"}) for task in tasks]


def _flagging(flags: argparse.Namespace, scheme: LabelScheme) -> list[str] | None:
    """Returns the labels that flag a post. Of a user's own, that is all but the harmless one."""
    public = {key(name) for task in TASKS.values() for name in task.labels.names}
    public -= {key("spam"), key("self_harm")}
    others = [name for name in scheme.names if name != scheme.harmless]
    if flags.labels or not scheme.harmless or public.intersection(map(key, others)):
        return flags.labels
    return others


def _model_name(flags: argparse.Namespace) -> str:
    return without_folders(str(flags.model_dir))


def _with_provenance(figures: Figures, *sources: TaskData | HateCheck) -> Figures:
    checksums = {name: value for source in sources for name, value in source.checksums.items()}
    notes = dict.fromkeys(note for source in sources for note in source.deviations)
    return {**figures, "checksums": checksums, "notes": list(notes)}


def _repeats(flags: argparse.Namespace) -> Figures:
    [data] = _load(flags)
    return _with_provenance(
        audits.find_repeats(data, top=flags.top, with_text=flags.show_text), data
    )


def _words(flags: argparse.Namespace) -> Figures:
    [data] = _load(flags, flags.splits)
    figures = audits.class_words(data, flags.splits, min_count=flags.min_count, top=flags.top)
    return _with_provenance(figures, data)


def _terms(flags: argparse.Namespace) -> Figures:
    datasets = _load(flags, flags.splits)
    return _with_provenance(audits.count_terms(datasets, flags.terms, flags.splits), *datasets)


def _probe(flags: argparse.Namespace) -> Figures:
    datasets = _load(flags)
    figures = audits.probe_datasets(datasets, max_examples=flags.max_examples, seed=flags.seed)
    return _with_provenance(figures, *datasets)


def _hatecheck(flags: argparse.Namespace) -> Figures:
    predictor, _ = loading.load(flags.model_dir)
    suite = load_hatecheck(flags.data_dir)
    figures = audits.score_hatecheck(predictor, suite, _flagging(flags, predictor.labels))
    return _with_provenance({"model_dir": _model_name(flags), **figures}, suite)


def _implicit(flags: argparse.Namespace) -> Figures:
    predictor, _ = loading.load(flags.model_dir)
    data = load_task("abuseval", flags.data_dir, test_only=True)
    figures = audits.score_implicit(predictor, data, _flagging(flags, predictor.labels))
    return _with_provenance({"model_dir": _model_name(flags), **figures}, data)
