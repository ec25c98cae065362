"""`offenselab audit KIND`: examines datasets and models."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from core_tf.errors import UserError
from core_tf.files import write_json
from offenselab.cli.own_data_arguments import add_own_data, own_data_from
from offenselab.data import TASKS, HateCheck, LabelScheme, TaskData, load_hatecheck, load_task
from offenselab.data.own.description import CUSTOM
from offenselab.data.own.labels import key
from offenselab.data.own.tasks import load, parts_of, require_known_names, resolve_task
from offenselab.evaluation import audits
from offenselab.models import store
from offenselab.report.terminal import table

_Figures = dict[str, Any]
_Audit = Callable[[argparse.Namespace], _Figures]
_Show = Callable[[_Figures], Iterator[str]]

_POSTS_SHOWN = 4  # Of a group of repeats. The JSON has them all.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, metavar="KIND")

    def kind(name: str, audit: _Audit, show: _Show, summary: str) -> Callable[..., object]:
        command = kinds.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(audit=audit, show=show)
        common = command.add_argument_group("for every audit").add_argument
        common("--data_dir", type=Path, help="The folder with one folder a corpus.")
        common("--output", type=Path, metavar="FILE", help="Also write the figures as JSON.")
        if audit not in (_hatecheck, _implicit):
            add_own_data(command)
        return command.add_argument

    default = " Default: %(default)s."
    task: dict[str, Any] = {"help": "A task, or a merge such as davidson+solid."}
    tasks: dict[str, Any] = {"type": _names, "help": "Tasks, parted by commas."}
    splits: dict[str, Any] = {"type": _names, "help": f"The splits to read.{default}"}

    flag = kind("repeats", _repeats, _show_repeats, "Repeats, conflicting labels and overlap.")
    flag("--task", **task)
    flag("--top", type=_at_least(0), default=3, help=f"Groups to list of each kind.{default}")
    flag("--show_text", action="store_true", help="Include the posts, which may be offensive.")

    flag = kind("words", _words, _show_words, "The words most tied to each class.")
    flag("--task", **task)
    flag("--splits", default="train", **splits)
    flag("--min_count", type=_at_least(1), default=20, help=f"Skip rarer words.{default}")
    flag("--top", type=_at_least(1), default=10, help=f"Words to list a class.{default}")

    flag = kind("terms", _terms, _show_terms, "Counts of given terms by dataset and class.")
    flag("--tasks", **tasks)
    flag("--terms", required=True, type=_names, help="Words or phrases, parted by commas.")
    flag("--splits", default="train,dev,test", **splits)

    flag = kind("probe", _probe, _show_probe, "How easily a model guesses a post's dataset.")
    flag("--tasks", **tasks)
    flag("--max_examples", type=_at_least(1), default=5000, help=f"Posts a split.{default}")
    flag("--seed", type=_at_least(0), default=0, help=f"Of the samples and training.{default}")

    for name, audit, show, summary, meaning in (
        ("hatecheck", _hatecheck, _show_hatecheck, "HateCheck by test and by group.", "hateful"),
        (
            "implicit",
            _implicit,
            _show_implicit,
            "Recall on implicit and explicit abuse.",
            "abusive",
        ),
    ):
        flag = kind(name, audit, show, summary)
        flag("--model_dir", required=True, type=Path, help="A finished run, or its model folder.")
        flag("--labels", type=_names, help=f"The model's labels that count as {meaning}.")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output and arguments.output.expanduser()
    if output and output.is_dir():
        raise UserError(f"{output} is a folder. Give --output a file, such as audit.json.")
    figures = arguments.audit(arguments)
    notes = (f"Note: {note}" for note in figures["notes"])
    print(*arguments.show(figures), *notes, sep="\n\n")
    if output:
        write_json(output, figures)
        print(f"\nWrote {output}")


def _names(value: str) -> list[str]:
    if names := [name.strip() for name in value.split(",") if name.strip()]:
        return list(dict.fromkeys(names))
    raise argparse.ArgumentTypeError("give one or more, parted by commas")


def _at_least(least: int) -> Callable[[str], int]:
    def parse(value: str) -> int:
        if value.isdecimal() and int(value) >= least:
            return int(value)
        raise argparse.ArgumentTypeError(f"give a whole number of {least} or more, not {value!r}")

    return parse


def _load(flags: argparse.Namespace, splits: Sequence[str] = ()) -> list[TaskData]:
    """The tasks that are named, and the user's files whether they are named or not."""
    own = own_data_from(flags)
    names = list(filter(None, [flags.task] if "task" in flags else flags.tasks or []))
    if own.files and not any(CUSTOM in parts_of(name) for name in names):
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
    """Of labels that the user made up, all but the harmless one flag a post."""
    public = {key(name) for task in TASKS.values() for name in task.labels.names}
    others = [name for name in scheme.names if name != scheme.harmless]
    if flags.labels or not scheme.harmless or public.intersection(map(key, others)) - {"spam"}:
        return flags.labels
    return others


def _sourced(figures: _Figures, *sources: TaskData | HateCheck) -> _Figures:
    checksums = {name: value for source in sources for name, value in source.checksums.items()}
    notes = dict.fromkeys(note for source in sources for note in source.deviations)
    return {**figures, "checksums": checksums, "notes": list(notes)}


def _repeats(flags: argparse.Namespace) -> _Figures:
    [data] = _load(flags)
    return _sourced(audits.find_repeats(data, top=flags.top, with_text=flags.show_text), data)


def _words(flags: argparse.Namespace) -> _Figures:
    [data] = _load(flags, flags.splits)
    figures = audits.class_words(data, flags.splits, min_count=flags.min_count, top=flags.top)
    return _sourced(figures, data)


def _terms(flags: argparse.Namespace) -> _Figures:
    datasets = _load(flags, flags.splits)
    return _sourced(audits.count_terms(datasets, flags.terms, flags.splits), *datasets)


def _probe(flags: argparse.Namespace) -> _Figures:
    datasets = _load(flags)
    figures = audits.probe_datasets(datasets, max_examples=flags.max_examples, seed=flags.seed)
    return _sourced(figures, *datasets)


def _hatecheck(flags: argparse.Namespace) -> _Figures:
    predictor, _ = store.load(flags.model_dir)
    suite = load_hatecheck(flags.data_dir)
    figures = audits.score_hatecheck(predictor, suite, _flagging(flags, predictor.labels))
    return _sourced({"model_dir": str(flags.model_dir), **figures}, suite)


def _implicit(flags: argparse.Namespace) -> _Figures:
    predictor, _ = store.load(flags.model_dir)
    data = load_task("abuseval", flags.data_dir, test_only=True)
    figures = audits.score_implicit(predictor, data, _flagging(flags, predictor.labels))
    return _sourced({"model_dir": str(flags.model_dir), **figures}, data)


def _show_repeats(figures: _Figures) -> Iterator[str]:
    titles = {
        "exact": "the same text exactly",
        "normalised": "the same text but for case, mentions, links and other format markers",
    }
    for match, title in titles.items():
        counts = figures[match]["counts"]
        rows = [[split, *numbers.values()] for split, numbers in counts.items()]
        yield f"{figures['task']}: {title}"
        yield table([["", *counts["all"]], *rows])
        for kind, groups in figures[match]["groups"].items():
            if groups:
                yield "\n".join([f"  Largest groups, {kind}:", *map(_group_of_posts, groups)])
    yield (
        "repeats: posts beyond the first with their text. conflicting: texts labelled in more\n"
        "than one way. overlap: dev posts that are in train, and test posts in train or dev."
    )


def _group_of_posts(posts: list[_Figures]) -> str:
    # One post of each split and label comes first, so that the reason for the listing shows.
    unlike = {(post["split"], *post["labels"]): post for post in reversed(posts)}.values()
    shown = sorted(posts, key=lambda post: post not in unlike)[:_POSTS_SHOWN]
    names = [f"{p['split']} {p['id']} ({'+'.join(p['labels']) or 'no label'})" for p in shown]
    more = f" and {len(posts) - len(shown):,} more" if len(posts) > len(shown) else ""
    # repr keeps a post's control characters from reaching the terminal.
    texts = dict.fromkeys(f"\n      {post['text']!r}" for post in shown if "text" in post)
    return f"    {', '.join(names)}{more}{''.join(texts)}"


def _show_words(figures: _Figures) -> Iterator[str]:
    yield (
        f"{figures['task']} ({', '.join(figures['splits'])}): the share of a word's occurrences "
        f"in each class, for words seen {figures['min_count']:,} times or more"
    )
    for label, found in figures["classes"].items():
        rows = [
            [w["word"], _percent(w["share"]), w["in_class"], w["in_all"]] for w in found["words"]
        ]
        yield f"{label}, which has {_percent(found['share_of_all_words'])} of all words"
        nothing = "  None of its words is that common. Lower --min_count."
        yield table([["", "share", "in class", "in all"], *rows]) if rows else nothing


def _show_terms(figures: _Figures) -> Iterator[str]:
    for task, found in figures["tasks"].items():
        rows = [
            [term, n["posts"], n["occurrences"], *n["by_class"].values()]
            for term, n in found["terms"].items()
        ]
        labels = next(iter(found["terms"].values()))["by_class"]
        yield (
            f"{task} ({', '.join(figures['splits'])}): {found['any']:,} of {found['posts']:,} "
            f"posts ({_percent(found['any'] / max(found['posts'], 1))}) hold one of the terms"
        )
        yield table([["", "posts", "occurrences", *(f"in {label}" for label in labels)], *rows])


def _show_probe(figures: _Figures) -> Iterator[str]:
    posts = figures["posts"]
    yield "Posts that the probe trains on and is scored on"
    yield table([["", "train", "dev", "test"], *([task, *n.values()] for task, n in posts.items())])
    yield "Training posts that hold each format marker"
    rows = [[name, *map(_percent, shares.values())] for name, shares in figures["markers"].items()]
    yield table([["", *posts], *rows])
    yield "Balanced accuracy of a linear SVM at naming a held-out post's dataset"
    for split in ("dev", "test"):
        scores = {view: by_split[split] for view, by_split in figures["views"].items()}
        rows = [
            [view, *map(_percent, [found["accuracy"], *found["recall"].values()])]
            for view, found in scores.items()
        ]
        rows.append(["guessing", *[_percent(figures["guessing"])] * (len(posts) + 1)])
        yield table([[f"On {split}", "accuracy", *(f"recall of {task}" for task in posts)], *rows])


def _show_hatecheck(figures: _Figures) -> Iterator[str]:
    def both_classes(found: _Figures) -> list[object]:
        rates = (found["accuracy"], found["hateful"]["rate"], found["non_hateful"]["rate"])
        return [found["cases"], *map(_percent, rates)]

    headings = ["cases", "accuracy", "recall", "false positives"]
    yield f"HateCheck. {_mapping(figures, 'hateful')}"
    rows = [[name, *both_classes(found)] for name, found in figures["functionalities"].items()]
    yield table([["Functionality", *headings], *rows])
    rows = [
        [name, *both_classes(found), both_classes(found["shared_templates"])[-1]]
        for name, found in figures["groups"].items()
    ]
    yield table([["Target group", *headings, "like for like"], *rows])
    yield "  like for like: false positives on the sentences that every group shares."
    overall = {"This model": figures["overall"], "Always hateful": figures["always_hateful"]}
    rows = [[name, *both_classes(found)] for name, found in overall.items()]
    yield table([["Overall", *headings], *rows])


def _show_implicit(figures: _Figures) -> Iterator[str]:
    titles = {
        "explicit": "Recall on explicit abuse",
        "implicit": "Recall on implicit abuse",
        "not_abusive": "False positives on the rest",
    }
    rows = [["", "posts", "flagged", "rate", "95% interval"]]
    for kind, title in titles.items():
        found = figures[kind]
        interval = " to ".join(map(_percent, found["interval"] or [None]))
        rows.append([title, found["posts"], found["flagged"], _percent(found["rate"]), interval])
    yield f"AbuseEval's test posts. {_mapping(figures, 'abusive')}"
    yield table(rows)


def _mapping(figures: _Figures, meaning: str) -> str:
    return f"Answers that count as {meaning}: {', '.join(figures['labels'])} (see --labels)."


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
