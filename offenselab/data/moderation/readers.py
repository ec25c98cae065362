"""Reads the English corpora and Tatoeba, with the labels that each knows."""

import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

from offenselab.data.corpora import davidson as davidson_corpus
from offenselab.data.corpus import ABUSE_LABELS
from offenselab.data.examples import SPLITS
from offenselab.data.moderation.corpus import LABELS, Judged, free_of, hate, split_by_text
from offenselab.data.posts import wording_key
from offenselab.data.tables import (
    ID,
    TEXT,
    Column,
    file_lines,
    identifier,
    label_column,
    numbers,
    probability,
    read_table,
    read_unquoted,
)
from offenselab_lite.errors import UserError

_SPLIT = label_column(("split",), SPLITS)
_COMMENT, _ANNOTATION = (Column((name,), identifier) for name in ("comment_id", "annotation"))
_SENTENCE = re.compile(r".+?(?:[.!?]\s+|\n\s*|$)", re.DOTALL)
_FEWEST_UNMARKED_WORDS = 6
_SENTENCES_IN_A_PART, _FEWEST_WORDS_IN_A_PART = (1, 3, 1, 1, 5), 4
_LINK = re.compile(r"https?:|www\.", re.IGNORECASE)
_HEATED_BUT_CIVIL = {"toxic": 0.15, "insult": 0.1, "obscene": 0.0}  # Some readers would object.
_JIGSAW_LABELS = ABUSE_LABELS[:6]
_CIVIL_COLUMNS = (
    "toxicity severe_toxicity obscene threat insult identity_attack sexual_explicit".split()  # noqa: SIM905
)
_CIVIL_TEST_ROWS, _CIVIL_DEV_ROWS = 1000, 500
_SPAN_TYPES = {
    "Insult": "insult",
    "Profane/Obscene": "obscene",
    "Identity based Attack": "identity_hate",
    "Threat": "threat",
}
_PLACEHOLDER = re.compile(r"<(\w+)>")
_SMS_PLACEHOLDER = re.compile(r"\s*&lt;(?:#|[A-Z]+)&gt;\s*")
# These are GoEmotions' ids. Anger, annoyance and disgust are hostile. Fear, grief, remorse and
# sadness are distressed.
_HOSTILE, _DISAPPROVAL, _DISTRESSED = {2, 3, 11}, 10, {14, 16, 24, 25}
_SWEARING = re.compile(
    r"f+[u*]+c?k|f\*+|sh[i*!]t|damn|dammit|\b(?:(?:bad)?ass(?:es)?|arse|crap(?:py)?|piss\w*|hell"
    r"|dicks?|cocks?|tits|puss(?:y|ies)|bollocks|wtf|fck\w*|fk\w*|af)\b"
)
_NAME_CALLING = re.compile(
    r"bitch|asshole|arsehole|bastard|douche|dickhead|dipshit|shithead|jackass|fucker|stfu|\b(?:"
    r"idiot|moron|stupid|dumb|scum|jerk|loser|cunt|twat|prick|wank|whore|slut|retard"
    r"|fuck (?:you|u|off)\b|piece of shit)"
)


def _shares(*names: str) -> list[Column]:
    return [Column((name,), probability) for name in names]


def _in_three_files(paths: tuple[Path, ...], *columns: Column) -> Iterator[list]:
    for split, path in zip(SPLITS, paths, strict=True):
        yield from ([split, *row] for row in read_table(path, columns))


def jigsaw_split(text: str) -> str:
    """Returns the split of a post in Kaggle's training file."""
    return split_by_text(text, 0.05, 0)


def jigsaw(train: Path, test: Path, test_labels: Path | None = None) -> Iterator[Judged]:
    """Reads Jigsaw. Kaggle keeps the test labels apart, with -1 on rows that it did not score."""
    flags = [label_column((name,), ("0", "1", "-1")) for name in _JIGSAW_LABELS]
    tested = read_table(test_labels or test, (ID, *flags))
    by_id = {id_: values for id_, *values in tested}
    rows = [
        (jigsaw_split(text), text, values) for text, *values in read_table(train, (TEXT, *flags))
    ]
    rows += [("test", text, by_id.get(id_, [])) for id_, text in read_table(test, (ID, TEXT))]
    for split, text, values in rows:
        known = {n: float(v) for n, v in zip(_JIGSAW_LABELS, values, strict=False) if v != "-1"}
        yield Judged(split, text, known)


def civil_comments(path: Path) -> Iterator[Judged]:
    for place, (text, *shares) in enumerate(read_table(path, (TEXT, *_shares(*_CIVIL_COLUMNS)))):
        is_held_out = place < _CIVIL_TEST_ROWS + _CIVIL_DEV_ROWS
        split = "test" if place < _CIVIL_TEST_ROWS else "dev" if is_held_out else "train"
        yield Judged(split, text, dict(zip(ABUSE_LABELS, shares, strict=True)))


def toxic_spans(comments: Path, annotations: Path, spans: Path) -> Iterator[Judged]:
    """Reads Toxic Spans. A type counts if half of the annotators marked it, or else is unknown."""
    comment_of = _comment_of_each(annotations)
    annotators = Counter(comment_of.values())
    marks = set(map(tuple, read_table(spans, (_ANNOTATION, Column(("type",), str.strip)))))
    votes = Counter((comment_of.get(key), kind) for key, kind in marks)
    for id_, text in read_table(comments, (_COMMENT, TEXT)):
        needed = max(1, annotators[id_] / 2)
        marked = [label for kind, label in _SPAN_TYPES.items() if votes[id_, kind] >= needed]
        yield Judged(_spans_split(text), text, dict.fromkeys(["toxic", *marked], 1.0))


def unmarked_sentences(
    comments: Path, annotations: Path, spans: Path, civil_sample: Path
) -> Iterator[Judged]:
    """Yields harmless twins of toxic comments, so that a news site's style is no sign of abuse.

    A comment counts if most of its annotators found the harm in certain words. One that is also
    in `civil_comments` is left out, since it may be held out there.
    """
    comment_of = _comment_of_each(annotations)
    annotators, marks = Counter(comment_of.values()), defaultdict(list)
    places = (Column((name,), int) for name in ("start", "end"))
    for key, start, end in read_table(spans, (_ANNOTATION, *places)):
        marks[comment_of.get(key)].append((key, start, end))
    sampled = {wording_key(post.text) for post in civil_comments(civil_sample)}
    for id_, text in read_table(comments, (_COMMENT, TEXT)):
        markers = {key for key, _, _ in marks[id_]}
        if len(markers) <= annotators[id_] / 2 or wording_key(text) in sampled:
            continue
        rest = "".join(
            sentence[0]
            for sentence in _SENTENCE.finditer(text)
            if all(end <= sentence.start() or sentence.end() <= at for _, at, end in marks[id_])
        )
        if len(rest.split()) >= _FEWEST_UNMARKED_WORDS:
            yield Judged(_spans_split(text), rest.strip(), _HEATED_BUT_CIVIL)


def wikipedia_parts(*jigsaw_files: Path) -> Iterator[Judged]:
    """Yields parts of Jigsaw's comments, since the model reads a long post in parts.

    Those of a harmless comment are presumed harmless. Nobody judged which part of an abusive
    comment holds the abuse, so those are left to a `--teacher`.
    """
    for split, text, known in jigsaw(*jigsaw_files):
        absent = ["spam"] if any(known.values()) else LABELS.names
        yield from (Judged(split, part, free_of(*absent)) for part in _parts(text) if known)


def news_parts(comments: Path, civil_sample: Path) -> Iterator[Judged]:
    """Yields parts of news comments. They are presumed free of self-harm and of spam."""
    posts = {
        wording_key(text): (_spans_split(text), text) for [text] in read_table(comments, (TEXT,))
    }
    # A comment that is in both corpora takes the split of the one that is tested on.
    posts |= {wording_key(text): (split, text) for split, text, _ in civil_comments(civil_sample)}
    for split, text in posts.values():
        yield from (Judged(split, part, free_of("self_harm", "spam")) for part in _parts(text))


def _parts(comment: str) -> Iterator[str]:
    """Cuts a comment into runs of sentences. One with a link may be spam, and is left out."""
    sentences = iter(_SENTENCE.findall(comment))
    start = len(comment) % len(_SENTENCES_IN_A_PART)
    for size in itertools.islice(itertools.cycle(_SENTENCES_IN_A_PART), start, None):
        if not (part := "".join(itertools.islice(sentences, size))):
            return
        if len(part.split()) >= _FEWEST_WORDS_IN_A_PART and not _LINK.search(part):
            yield part.strip()


def _comment_of_each(annotations: Path) -> dict[str, str]:
    return {key: id_ for key, id_ in read_table(annotations, (_ANNOTATION, _COMMENT))}  # noqa: C416


def _spans_split(comment: str) -> str:
    return split_by_text(comment, 0.05, 0.05)


def dynahate(path: Path) -> Iterator[Judged]:
    columns = _SPLIT, TEXT, label_column(("label",), ("hate", "nothate"))
    for split, text, label in read_table(path, columns):
        yield Judged(split, text, hate(label == "hate"))


def hateful_or_not(*paths: Path) -> Iterator[Judged]:
    label = label_column(("label_gold", "label"), ("0", "1"))
    for split, text, value in _in_three_files(paths, TEXT, label):
        yield Judged(split, text, hate(value == "1"))


def hatexplain(*paths: Path) -> Iterator[Judged]:
    label = label_column(("label",), ("normal", "offensive", "hatespeech"))
    for split, text, value in _in_three_files(paths, TEXT, label):
        text = _PLACEHOLDER.sub(r"\1", text.replace("<user>", "@USER"))
        yield Judged(split, text, hate(value == "hatespeech") | {"toxic": float(value != "normal")})


def cad(*paths: Path) -> Iterator[Judged]:
    for split, text, labels in _in_three_files(paths, TEXT, Column(("labels",), identifier)):
        known = hate("IdentityDirectedAbuse" in labels)
        if "PersonDirectedAbuse" in labels:
            known |= {"insult": 1.0, "toxic": 1.0}
        elif "Abuse" not in labels:
            known["insult"] = 0.0
        yield Judged(split, text.replace("[linebreak]", "\n"), known)


def edos(path: Path) -> Iterator[Judged]:
    """Reads EDOS. A post that is not sexist may be hateful otherwise, so it gets no label."""
    label = label_column(("label_sexist",), ("sexist", "not sexist"))
    for split, text, value in read_table(path, (_SPLIT, TEXT, label)):
        text = text.replace("[USER]", "@USER").replace("[URL]", "URL")
        yield Judged(split, text, hate(True) if value == "sexist" else {})


def convabuse(path: Path) -> Iterator[Judged]:
    """Reads ConvAbuse, in which each row is one annotator's view of a message."""
    marks = _shares("type.sex_harassment", "is_abuse.-1", "is_abuse.-2", "is_abuse.-3")
    views = defaultdict(list)
    for text, sexual, *abuse in read_table(path, (Column(("user",)), *marks)):
        views[text].append((max(abuse), sexual))
    for text, votes in views.items():
        toxic, sexual = map(fmean, zip(*votes, strict=True))
        yield Judged(split_by_text(text), text, {"toxic": toxic, "sexual": sexual})


def sbic(*paths: Path) -> Iterator[Judged]:
    """Reads SBIC, without its tweets and Stormfront posts, which have other terms of use."""
    shares = [
        Column((name,), lambda cell: probability(cell) if cell.strip() else None)
        for name in ("offensiveyn", "sexyn")
    ]
    for path in paths:
        rows = read_table(path, (Column(("post",)), Column(("datasource",), identifier), *shares))
        for text, source, toxic, sexual in rows:
            if not source.lower().startswith(("t/", "stormfront")):
                known = {"toxic": toxic, "sexual": sexual}
                yield Judged(
                    split_by_text(text), text, {k: v for k, v in known.items() if v is not None}
                )


def identity_sentences(path: Path) -> Iterator[Judged]:
    for split, text in read_table(path, (_SPLIT, Column(("comment",)))):
        yield Judged(split, text, free_of(*LABELS.names))


def davidson(path: Path) -> Iterator[Judged]:
    """Reads Davidson's tweets, in the splits of the task `davidson`."""
    splits = davidson_corpus.CORPUS.splits
    posts = davidson_corpus.CORPUS.posts.read(path)
    for split in SPLITS:
        for _, text, label in getattr(splits, split).select(posts):
            yield Judged(
                split, text, hate(label == "hateful") | {"toxic": float(label != "neither")}
            )


def sms_spam(path: Path) -> Iterator[Judged]:
    """Reads the messages, and drops their masks. Only wanted messages had their numbers masked."""
    for label, text in read_unquoted(path, (label_column(("label",), ("ham", "spam")), TEXT)):
        text = _SMS_PLACEHOLDER.sub(" ", text)
        yield Judged(split_by_text(text), text, {"spam": float(label == "spam")})


def goemotions(*paths: Path) -> Iterator[Judged]:
    columns = TEXT, Column(("emotions",), numbers), ID
    for split, path in zip(SPLITS, paths, strict=True):
        for text, emotions, _ in read_table(path, columns, header_optional=True):
            absent = _presumed_absent(text.lower(), emotions)
            yield Judged(split, text.replace("[NAME]", "@USER"), free_of(*absent))


def _presumed_absent(text: str, emotions: set[int]) -> list[str]:
    """Returns the labels that a comment is presumed to lack.

    Name-calling is often marked as neutral or amused, so it counts as a hostile emotion.
    """
    absent = ["severe_toxic", "threat", "spam"]
    if emotions & _HOSTILE or _NAME_CALLING.search(text):
        return absent
    if _SWEARING.search(text):
        return [*absent, "toxic", "identity_hate"]
    if _DISAPPROVAL in emotions:
        return absent
    return [*ABUSE_LABELS, "spam"] if emotions & _DISTRESSED else list(LABELS.names)


def topical_chat(path: Path) -> Iterator[Judged]:
    try:
        talks = json.loads("".join(file_lines(path))).values()
        texts = [turn["message"].strip() for talk in talks for turn in talk["content"]]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"{path} does not hold Topical-Chat's conversations. Replace it with a whole copy."
        ) from error
    return _presumed_harmless(texts)


def tatoeba(path: Path) -> Iterator[Judged]:
    return _presumed_harmless(map(str.strip, file_lines(path)))


def _presumed_harmless(texts: Iterable[str]) -> Iterator[Judged]:
    return (Judged(split_by_text(text), text, free_of(*LABELS.names)) for text in texts)
