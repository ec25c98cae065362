"""Reads the corpora in languages other than English, with the labels that each knows.

Their schemes are not ours. Here, swearing alone is not toxic, and `identity_hate` is about
protected groups, and not about politics, looks or age.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean

from offenselab.data.examples import MAJORITY, SPLITS
from offenselab.data.moderation.corpus import Judged, free_of, hate, split_by_text
from offenselab.data.tables import (
    ID,
    TEXT,
    Column,
    file_lines,
    identifier,
    label_column,
    numbers,
    probability,
    read_lines,
    read_sheet,
    read_table,
    read_unquoted,
    read_zipped,
)
from offenselab_lite.errors import UserError

_TOXIC = {"toxic": 1.0}
_INOFFENSIVE = free_of("toxic", "severe_toxic", "threat", "insult", "identity_hate")
_POLITE = _INOFFENSIVE | free_of("obscene")  # This is for corpora that count swearing as offence.
_PERSONAL_INSULT = {"toxic": 1.0, "insult": 1.0, "identity_hate": 0.0}

_PORTUGUESE_SWEARING = re.compile(
    r"\b(?:porra|caralho|crl|krl|put[ao]|merda|bosta|f[ou]d[aei]\w*|pqp|fdp|cu|buceta|cacete)s?\b",
    re.IGNORECASE,
)
_COLD_TYPES = {"0": _INOFFENSIVE, "1": _PERSONAL_INSULT, "2": hate(True), "3": _INOFFENSIVE}
# These are K-MHaS' ids. Origin, gender, race and religion are protected. Looks, politics and age
# are personal.
_PROTECTED, _PERSONAL, _PROFANITY = {0, 5, 6, 7}, {1, 2, 4}, 3
_GERMEVAL_TYPES = {
    "OTHER": _POLITE,
    "PROFANITY": _INOFFENSIVE | {"obscene": 1.0},
    "INSULT": _PERSONAL_INSULT,
    "ABUSE": _TOXIC,  # It may be abuse of any group, political parties included.
}
_VK_MENTION = re.compile(r"\[(?:id|club)\d+\|[^\]]*\]")


def _flags(*names: str) -> list[Column]:
    return [label_column((name,), ("0", "1")) for name in names]


def _row(text: str, known: Mapping[str, float]) -> Judged:
    """Makes a row for a corpus that has no splits of its own."""
    return Judged(split_by_text(text), text, known)


def _split(text: str, is_test: bool) -> str:
    """Chooses the split in a corpus that has a test set and no dev set."""
    return "test" if is_test else split_by_text(text, test=0)


def told_br(path: Path) -> Iterator[Judged]:
    """Reads ToLD-Br. Its annotators let swearing pass, so a swearing tweet is never known clean."""
    types = "obscene", "insult", "homophobia", "racism", "misogyny", "xenophobia"
    columns = [label_column((name,), ("0", "1", "2", "3")) for name in types]
    for text, *votes in read_table(path, (TEXT, *columns)):
        obscene, insult, *hates = (int(count) / 3 for count in votes)
        known = {"toxic": max(insult, *hates), "insult": insult, "identity_hate": max(hates)}
        if not (known["toxic"] or obscene):
            known |= _INOFFENSIVE
        if obscene >= MAJORITY or not _PORTUGUESE_SWEARING.search(text):
            known["obscene"] = obscene
        yield _row(text, known)


def tupy(path: Path) -> Iterator[Judged]:
    """Reads TuPy. A tweet that is only aggressive may be mere swearing, so `toxic` is unknown."""
    groups = "lgbtphobia", "racism", "religious_intolerance", "misogyny", "xenophobia"
    for text, *flags in read_table(
        path, (TEXT, *_flags("aggressive", "hate", "capacitism", *groups))
    ):
        aggressive, hateful, ableist, *protected = (flag == "1" for flag in flags)
        if not hateful:
            yield _row(text, hate(False) if aggressive else _INOFFENSIVE)
        elif ableist and not any(protected):  # These are mostly insults such as "crazy".
            yield _row(text, _TOXIC)
        else:
            yield _row(text, _TOXIC | hate(any(protected)))


def offenseval_tr(train: Path, test: Path, test_labels: Path) -> Iterator[Judged]:
    known = {"OFF": _TOXIC, "NOT": _POLITE}
    label = label_column(("label",), tuple(known))
    for _, text, value in read_unquoted(train, (ID, TEXT, label)):
        yield Judged(_split(text, False), text, known[value])
    labels = read_table(test_labels, (ID, label), header_optional=True)
    by_id = {id_: known[value] for id_, value in labels}
    for id_, text in read_unquoted(test, (ID, TEXT)):
        if id_ not in by_id:
            raise UserError(f"{test_labels} lacks the id {id_}. Replace it with a whole copy.")
        yield Judged("test", text, by_id[id_])


def cold(train: Path, dev: Path, test: Path) -> Iterator[Judged]:
    """Reads COLD. Only its test file says whether a post attacks a person (1) or a group (2)."""
    for split, path in (("train", train), ("dev", dev)):
        for text, label in read_table(path, (TEXT, *_flags("label"))):
            yield Judged(split, text, _TOXIC if label == "1" else _INOFFENSIVE)
    fine = label_column(("fine-grained-label",), tuple(_COLD_TYPES))
    for text, kind in read_table(test, (TEXT, fine)):
        yield Judged("test", text, _COLD_TYPES[kind])


def kmhas(train: Path, test: Path) -> Iterator[Judged]:
    """Reads K-MHaS. Swearing alone may be friendly or not, so its `toxic` is unknown."""
    for path in (train, test):
        for text, types in read_table(path, (Column(("document",)), Column(("label",), numbers))):
            known = hate(bool(types & _PROTECTED)) | {"obscene": float(_PROFANITY in types)}
            if types & _PERSONAL:
                known |= {"toxic": 1.0, "insult": 1.0}
            elif not any(known.values()):
                known = _POLITE
            yield Judged(_split(text, path == test), text, known)


def beep(train: Path, test: Path) -> Iterator[Judged]:
    """Reads BEEP!. Its test labels are not public, so its dev file is our test set."""
    columns = (
        Column(("comments",)),
        label_column(("bias",), ("none", "gender", "others")),
        label_column(("hate",), ("none", "offensive", "hate")),
    )
    for path in (train, test):
        for text, bias, level in read_table(path, columns):
            if level == "none":
                known = _INOFFENSIVE
            elif (level, bias) in (("hate", "others"), ("offensive", "gender")):
                known = _TOXIC  # "Others" mixes race with looks, and bias may fall short of hate.
            else:
                known = _TOXIC | hate(bias == "gender")
            yield Judged(_split(text, path == test), text, known)


def gahd(path: Path) -> Iterator[Judged]:
    """Reads GAHD without its translations and their rewordings, which echo DynaHate's test rows.

    The label is the authors' last word, after experts settled the annotators' disagreements.
    """
    names = "gahd_id", "source", "contrastive_gahd_id"
    columns = TEXT, label_column(("split",), SPLITS), *_flags("label")
    rows = list(read_table(path, (*(Column((name,)) for name in names), *columns)))
    translated = {id_ for id_, source, *_ in rows if source == "translation"}
    for id_, _, original, text, split, label in rows:
        if translated.isdisjoint((id_, original)):
            yield Judged(split, text, hate(label == "1"))


def germeval2018(train: Path, test: Path) -> Iterator[Judged]:
    columns = TEXT, Column(("coarse",)), label_column(("fine",), tuple(_GERMEVAL_TYPES))
    for path in (train, test):
        for marked, _, kind in read_unquoted(path, columns):
            text = re.sub(r" ?\|LBR\| ?", "\n", marked)
            yield Judged(_split(text, path == test), text, _GERMEVAL_TYPES[kind])


def mlma(language: str, path: Path) -> Iterator[Judged]:
    """Reads MLMA. It gives no votes, so a tweet that is both normal and hostile is left out."""
    columns = TEXT, Column(("sentiment",), identifier), Column(("target",), identifier)
    member = f"hate_speech_mlma/{language}_dataset.csv"
    for marked, sentiment, target in read_zipped(path, member, columns):
        text = marked.replace("@user", "@USER").replace("@url", "URL")
        if sentiment == "normal":
            yield _row(text, _INOFFENSIVE)
        elif "normal" not in sentiment:
            is_settled = target == "other" or "hateful" in sentiment
            yield _row(text, _TOXIC | hate(target != "other") if is_settled else _TOXIC)


def mpold(path: Path) -> Iterator[Judged]:
    """Reads MPOLD. It marks vulgar hate only as hate, so a hateful post's `obscene` is unknown."""
    columns = (
        Column(("comment",)),
        label_column(("majority_label",), ("Offensive", "Non-Offensive")),
        Column(("agreement",), _percentage),
        label_column(("vulgar:v/hatespeech:hs/none:-",), ("V", "HS", "-")),
    )
    for marked, label, agreement, kind in read_sheet(path, columns):
        text = marked.replace("@User.IDX", "@USER").replace("<url>", "URL")
        if label == "Offensive":
            types = hate(True) if kind == "HS" else hate(False) | {"obscene": float(kind == "V")}
            yield _row(text, types | {"toxic": agreement})
        else:
            yield _row(text, _POLITE | {"toxic": 1 - agreement})


def _percentage(cell: str) -> float:
    try:
        return probability(str(float(cell) / 100))
    except ValueError:
        raise ValueError("a number from 0 to 100") from None


def uli_hi(*paths: Path) -> Iterator[Judged]:
    """Reads Uli. A post without abuse for gender may be hateful otherwise, unless it is calm."""
    for is_test, (gender_file, aggression_file) in ((False, paths[:2]), (True, paths[2:])):
        aggression = _uli_shares(aggression_file)
        for marked, gendered in _uli_shares(gender_file).items():
            known = {"identity_hate": gendered} if gendered >= MAJORITY else {}
            if marked in aggression:
                toxic = max(gendered, aggression[marked])
                known = known | {"toxic": toxic} if toxic else _POLITE
            text = marked.replace("<handle replaced>", "@USER ")
            yield Judged(_split(text, is_test), text, known)


def _uli_shares(path: Path) -> dict[str, float]:
    """Returns each post's mean vote. An annotator's column is empty or NL without a vote."""
    vote = {"": "", "NL": "", "0": "0", "0.5": "0.5", "1": "1"}
    columns = TEXT, *(label_column((f"hi_a{number}",), vote) for number in range(1, 6))
    # A carriage return in an unquoted post does not end its row.
    lines = re.sub(r"\r(?!\n)", " ", "".join(file_lines(path))).split("\n")
    rows = read_lines(str(path), (line + "\n" for line in lines), columns)
    return {text: fmean(map(float, filter(None, votes))) for text, *votes in rows if any(votes)}


def ru_distorted(path: Path) -> Iterator[Judged]:
    """Reads the Russian comments, and masks their mentions, which hold people's names."""
    for text, toxic in read_table(path, (Column(("comments",)), *_flags("toxicity"))):
        if _VK_MENTION.sub("", text).strip(", "):
            yield _row(_VK_MENTION.sub("@USER", text), _TOXIC if toxic == "1" else _INOFFENSIVE)


def toxifrench(path: Path) -> Iterator[Judged]:
    for text, toxic in read_table(path, (Column(("content",)), *_flags("label"))):
        yield _row(text, _TOXIC if toxic == "1" else _INOFFENSIVE)
