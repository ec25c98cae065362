"""Shows the results of a run and the findings of each audit as paragraphs for the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from offenselab.evaluation.audits import findings
from offenselab.evaluation.metrics import Metrics
from offenselab.plain_tables import cell, table
from offenselab_lite.plurals import counted

Figures = Mapping[str, Any]  # This type covers the findings of every audit.

_POSTS_SHOWN = 4  # A group of repeats shows this many posts. The JSON has them all.


def results(task: str, metrics: Metrics) -> str:
    """Shows the figures by class, the confusion matrix, and any figure that a thesis reports."""
    per_class = metrics["per_class"]
    headings = {"f1": "F1", "roc_auc": "ROC AUC", "average_precision": "average precision"}
    columns = [headings.get(column, column) for column in next(iter(per_class.values()))]
    rows = [[name, *figures.values()] for name, figures in per_class.items()]
    headline = f"  {metrics}"
    if published := metrics.get("published"):
        headline += f"; {published['source']} reports {published['macro_f1']:.3f}"
    others = f"  Weighted F1 {metrics['weighted_f1']:.3f}, accuracy {metrics['accuracy']:.3f}"
    if metrics.multi_label:
        others += f", mean ROC AUC {cell(metrics['roc_auc'])}"
    summary = [headline, others]
    if alone := metrics.get("network_alone"):
        summary.append(f"  The network alone, without the SVM: macro-F1 {alone['macro_f1']:.3f}")
    summary += [f"  Note: {note}" for note in metrics["notes"]]
    if "signature" in metrics:
        summary.append(f"  Signature: {metrics['signature']}")
    parts = [f"Test set of {task}", table([["", *columns], *rows]), _confusion(metrics)]
    return "\n\n".join([*parts, "\n".join(summary)])


def agreement(metrics: Metrics) -> str:
    """Shows how often a matched model agrees with the old service."""
    headings = ["", "level", "posts", "agreement", "95% interval", "flagged before", "flagged now"]
    rows = [
        [
            each["label"],
            f"{each['level']:g}",
            each["posts"],
            f"{each['agreement']:.1%}",
            "{:.0%} to {:.0%}".format(*each["interval"]),
            f"{each['old_share']:.1%}",
            f"{each['new_share']:.1%}",
        ]
        for each in metrics["agreement"]
    ]
    return f"Agreement with the old service, on held-out posts\n\n{table([headings, *rows])}"


def _confusion(metrics: Metrics) -> str:
    by_label = list(zip(metrics["labels"], metrics["confusion"], strict=True))
    if metrics.multi_label:
        rows = [
            [name, hit, miss, alarm, rest]
            for name, ((rest, alarm), (miss, hit)) in by_label
            if name in metrics["per_class"]
        ]
        return table([["", "found", "missed", "false alarms", "rightly passed"], *rows])
    rows = [[name, *counts] for name, counts in by_label]
    return table([["true \\ predicted", *metrics["labels"]], *rows])


def show_repeats(figures: findings.Repeats) -> Iterator[str]:
    matches = {
        "exactly": figures["exact"],
        "but for case, mentions, links and other format markers": figures["normalised"],
    }
    for title, match in matches.items():
        counts = match["counts"]
        rows = [[split, *numbers.values()] for split, numbers in counts.items()]
        yield f"{figures['task']}: the same text {title}"
        yield table([["", *counts["all"]], *rows])
        for kind, groups in match["groups"].items():
            if groups:
                yield "\n".join([f"  Largest groups, {kind}:", *map(_group_of_posts, groups)])
    yield (
        "repeats: posts beyond the first with their text. conflicting: texts labelled in more\n"
        "than one way. overlap: dev posts that are in train, and test posts in train or dev."
    )


def _group_of_posts(posts: list[findings.RepeatedPost]) -> str:
    # One post of each split and label comes first, so that the reason for the listing shows.
    unlike = {(post["split"], *post["labels"]): post for post in reversed(posts)}.values()
    shown = sorted(posts, key=lambda post: post not in unlike)[:_POSTS_SHOWN]
    names = [f"{p['split']} {p['id']} ({'+'.join(p['labels']) or 'no label'})" for p in shown]
    more = f" and {len(posts) - len(shown):,} more" if len(posts) > len(shown) else ""
    # repr keeps a post's control characters from reaching the terminal.
    texts = dict.fromkeys(f"\n      {post['text']!r}" for post in shown if "text" in post)
    return f"    {', '.join(names)}{more}{''.join(texts)}"


def show_words(figures: findings.ClassWords) -> Iterator[str]:
    yield (
        f"{figures['task']} ({', '.join(figures['splits'])}): the share of a word's occurrences "
        f"in each class, for words seen {counted(figures['min_count'], 'time')} or more"
    )
    for label, found in figures["classes"].items():
        rows = [
            [w["word"], _percent(w["share"]), w["in_class"], w["in_all"]] for w in found["words"]
        ]
        yield f"{label}, which has {_percent(found['share_of_all_words'])} of all words"
        nothing = "  None of its words is that common. Lower --min_count."
        yield table([["", "share", "in class", "in all"], *rows]) if rows else nothing


def show_terms(figures: findings.Terms) -> Iterator[str]:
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


def show_probe(figures: findings.Probe) -> Iterator[str]:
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


def show_hatecheck(figures: findings.HateCheckScores) -> Iterator[str]:
    def both_classes(found: findings.Cases) -> list[object]:
        rates = (found["accuracy"], found["hateful"]["rate"], found["non_hateful"]["rate"])
        return [found["cases"], *map(_percent, rates)]

    headings = ["cases", "accuracy", "recall", "false positives"]
    yield f"HateCheck. {_mapping(figures['labels'], 'hateful')}"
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


def show_implicit(figures: findings.ImplicitScores) -> Iterator[str]:
    rates = {
        "Recall on explicit abuse": figures["explicit"],
        "Recall on implicit abuse": figures["implicit"],
        "False positives on the rest": figures["not_abusive"],
    }
    rows: list[list[object]] = [["", "posts", "flagged", "rate", "95% interval"]]
    for title, found in rates.items():
        interval = " to ".join(map(_percent, found["interval"] or [])) or "-"
        rows.append([title, found["posts"], found["flagged"], _percent(found["rate"]), interval])
    yield f"AbuseEval's test posts. {_mapping(figures['labels'], 'abusive')}"
    yield table(rows)


def _mapping(labels: list[str], meaning: str) -> str:
    return f"Answers that count as {meaning}: {', '.join(labels)} (see --labels)."


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
