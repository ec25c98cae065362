"""What a person is told of their own files, and what run.json keeps of it."""

from offenselab.console import log
from offenselab.data import Corpus, DataSummary
from offenselab.data.own.labelled_file import LabelledFile
from offenselab.data.own.labels import listed
from offenselab.data.own.loading import read_files
from offenselab.runs.record import FileFacts
from offenselab_lite.plurals import counted

_FEW_TEST_POSTS = 10


def file_facts(*tasks: Corpus, test_only: bool = False) -> list[FileFacts]:
    files: dict[str, LabelledFile] = {}
    for task in tasks:
        files |= read_files(task, test_only=test_only)
    return [
        FileFacts(
            split=split,
            name=file.path.name,
            text_column=file.text_column,
            label_column=file.label_column,
            encoding=file.encoding,
            rows=len(file.has_text) + file.without_label,
            without_label=file.without_label,
            without_text=int((~file.has_text).sum()),
        )
        for split, file in files.items()
    ]


def show_files(task: Corpus, *, test_only: bool = False) -> None:
    for facts in file_facts(task, test_only=test_only):
        log.info(
            f"{facts.name}: {counted(facts.rows, 'row')}, "
            f"with the text in {facts.text_column!r} "
            f"and the label in {facts.label_column!r}."
        )
        if count := facts.without_label:
            log.info(f"  {counted(count, 'row')} without a label: left out.")
        if count := facts.without_text:
            fate = "scored like any other" if facts.split == "test" else "left out"
            log.info(f"  {counted(count, 'row')} without text: {fate}.")
    if task.own.label_map:
        log.info(f"Labels of {task.name} are mapped: {task.own.label_map}.")


def show_labels(task: Corpus, summary: DataSummary) -> None:
    """Comes after the table of posts by split and label."""
    files = read_files(task)
    if missing := [split for split in ("dev", "test") if files and split not in files]:
        log.info(f"Split off {files['train'].path.name}, by label: {' and '.join(missing)}.")
    if harmless := task.labels.harmless:
        log.info(f"The harmless label is {harmless!r}. --harmless_label names another.")
    elif not task.labels.multi_label:
        log.info("No label is known to be the harmless one. If one is, pass --harmless_label.")
    if files:
        _warn_of_rare_labels(task, summary)


def _warn_of_rare_labels(task: Corpus, summary: DataSummary) -> None:
    counts = summary.label_counts
    for split in filter(summary.rows.get, counts):
        pairs = zip(task.labels.names, counts[split], strict=True)
        if lacking := [name for name, count in pairs if not count]:
            log.warning(
                f"No {split} post has the label {listed(lacking)}. A label needs posts in every "
                "split. Add some, or join it to another label with --label_map."
            )
    pairs = zip(task.labels.names, counts["test"], strict=False)
    if rare := [name for name, count in pairs if 0 < count < _FEW_TEST_POSTS]:
        log.warning(
            f"Fewer than {_FEW_TEST_POSTS} test posts have the label {listed(rare)}, so the scores "
            "will be rough. --folds=5 scores every post of train and dev."
        )
