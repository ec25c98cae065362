"""Fixtures that write made-up corpora in the published formats."""

import csv
import functools
import io
import json
import zipfile
from importlib.resources import files
from pathlib import Path

import pytest

from offenselab.data import sources
from offenselab.data.moderation.table import CORPORA

MPOLD_FILE = "mpold/Arabic_offensive_comment_detection_annotation_4000_selected.xlsx"
MPOLD_HEADER = "Comment Majority_Label Agreement Vulgar:V/HateSpeech:HS/None:-"
TOLD_HEADER = "text homophobia obscene insult racism misogyny xenophobia"
TUPY_HEADER = (
    "text aggressive hate capacitism lgbtphobia racism religious_intolerance misogyny xenophobia"
)
ULI_HEADER = "text key hi_a1 hi_a2 hi_a3 hi_a4 hi_a5"
GAHD_HEADER = "gahd_id text label source split contrastive_gahd_id"


@pytest.fixture
def write(tmp_path):
    """Writes rows to a file of the data folder `tmp_path`."""

    def write(name, rows, delimiter=None):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            default = "\t" if path.suffix == ".tsv" else ","
            csv.writer(file, delimiter=delimiter or default).writerows(rows)
        return path

    return write


@pytest.fixture(scope="session")
def few_written_posts(tmp_path_factory):
    """A folder with every 20th of the written posts that ship with the package."""
    folder = tmp_path_factory.mktemp("written_posts")
    for path in (files("offenselab.data.moderation") / "written_posts").iterdir():
        (folder / path.name).write_bytes(b"".join(path.read_bytes().splitlines(True)[::20]))
    return folder


@pytest.fixture
def invented(write, tmp_path, few_written_posts, monkeypatch):
    """A data folder with every corpus in its published format, and made-up posts.

    The written posts are cut down to match, or the mixture would take seconds to load.
    """

    def find(file, root, usual=sources._find):
        is_written = file.corpus == "written"
        return few_written_posts / Path(file.name).name if is_written else usual(file, root)

    monkeypatch.setattr(sources, "_find", find)
    full_labels = [
        ("NOT", "NULL", "NULL"),
        ("OFF", "UNT", "NULL"),
        ("OFF", "TIN", "IND"),
        ("OFF", "TIN", "GRP"),
        ("OFF", "TIN", "OTH"),
    ]
    write(
        "olid/olid-training-v1.0.tsv",
        [("id", "tweet", "subtask_a", "subtask_b", "subtask_c")]
        + [(n, f'olid "{n}"', *full_labels[n % 5]) for n in range(100)],
    )
    for level, labels in {"a": ["NOT", "OFF"], "b": ["TIN", "UNT"], "c": ["IND", "GRP"]}.items():
        write(f"olid/testset-level{level}.tsv", [("id", "tweet"), (200, "one"), (201, "two")])
        write(f"olid/labels-level{level}.csv", [(201, labels[1]), (200, labels[0])])
    header = ("id", "abuse")
    rows = [(n, ("NOTABU", "EXP", "IMP")[n % 3]) for n in reversed(range(100))]
    write("abuseval/abuseval_offenseval_train.tsv", [header, *rows])
    write("abuseval/abuseval_offenseval_test.tsv", [header, (200, "NOTABU"), (201, "IMP")])

    write("solid/test_a_tweets.tsv", [("id", "tweet"), (0, "calm"), (1, "both"), (2, "rude")])
    write("solid/englishA-goldlabels.csv", [(0, "NOT"), (1, "NOT"), (2, "OFF")])
    header = ("id", "tweet", "label")
    rows = [(0, "at them", "TIN"), (1, "at you", "TIN"), (2, "both", "TIN"), (3, "ugh", "UNT")]
    write("solid/test-goldlabels-b.tsv", [header, *rows])
    write("solid/test-goldlabels-c.tsv", [header, (0, "at you", "IND"), (1, "at them", "GRP")])
    for level in "ab":
        rows = [(10**18 + n, f"solid {n}", (0.2, 0.8)[n % 2], 0.1) for n in range(60)]
        write(f"solid/task_{level}_distant.tsv", [("id", "text", "average", "std"), *rows])
    averages = [f"{kind}_{name}" for kind in ("average", "std") for name in ("ind", "grp", "oth")]
    rows = [
        (n, f"solid {n}", *(0.4 if n == k else 0.3 for k in range(3)), 0, 0, 1) for n in range(3)
    ]
    write("solid/task_c_distant_ann.tsv", [("id", "text", *averages), *rows])

    rows = [(n, 3, n % 3, f"davidson\n{n}") for n in range(50)]
    write("davidson/labeled_data.csv", [("", "count", "class", "tweet"), *rows])
    labels = ("abusive", "hateful", "normal", "spam")
    rows = [(f"founta, {n}", labels[n % 4], 3) for n in range(40)]
    write("founta/hatespeech_text_label_vote.csv", rows, delimiter="\t")
    labels = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
    rows = [(bits, f"toxcom\n{bits}", *bits) for bits in (f"{n:06b}" for n in range(64))]
    write("toxcom/train.csv", [("id", "comment_text", *labels), *rows])
    _write_moderation_corpora(write)
    _write_other_corpora(write, tmp_path)
    return tmp_path


def _rows(name, header, row, count=range(120)):
    """Every `{}` becomes a text of its own. An empty header gives no row."""
    rows = [[str(cell).format(f"{name} {n}") for cell in row(n)] for n in count]
    return [header.split(), *rows] if header else rows


def _write_moderation_corpora(write):
    splits = ("train", "dev", "test")

    def table(name, header, row, delimiter=None, count=range(120)):
        write(name, _rows(name, header, row, count), delimiter)

    six = "toxic severe_toxic obscene threat insult identity_hate"
    for name in ("train", "test"):
        table(
            f"jigsaw2018/{name}.csv",
            f"id comment_text {six}",
            lambda n: (n, "Talk about {0}. And more of {0}.", *[n % 2] * 6),
        )
    seven = "toxicity severe_toxicity obscene threat insult identity_attack sexual_explicit"
    table(
        "civil_comments/civilcomments.csv",
        f"text {seven}",
        lambda n: ("{}", *[n % 5 / 4] * 7),
        count=range(1510),
    )
    spanned = "Rude {0}. And the rest of {0} is calm."
    table("toxic_spans/comments.csv", "comment_id comment_text", lambda n: (n, spanned))
    table("toxic_spans/annotations.csv", "annotation comment_id", lambda n: (n, n))
    table(
        "toxic_spans/spans.csv",
        "annotation type start end",
        lambda n: (n, ("Threat", "")[n % 2], 0, 4),
    )
    table(
        "dynahate/dynahate.csv",
        "text label split",
        lambda n: ("{}", ("hate", "nothate")[n % 2], splits[n % 3]),
    )
    for name in ("train", "validation", "test"):
        table(f"hatemoji/{name}.csv", "text label_gold", lambda n: ("{}", n % 2))
    for name in ("train_20692", "dev_500", "test_2000"):
        table(f"measuring_hate_speech/{name}.csv", "text label", lambda n: ("{}", n % 2))
    for name in ("train", "valid", "test"):
        table(
            f"hatexplain/{name}.csv",
            "label text",
            lambda n: (("normal", "hatespeech")[n % 2], "{}"),
            "\t",
        )
    for name in splits:
        table(
            f"cad/cad_v1_1_{name}.tsv",
            "text labels",
            lambda n: ("{}", ("Neutral", "PersonDirectedAbuse")[n % 2]),
        )
    table(
        "edos/edos_labelled_aggregated.csv",
        "text label_sexist split",
        lambda n: ("{}", "sexist", splits[n % 3]),
    )
    marks = "type.sex_harassment is_abuse.-1 is_abuse.-2 is_abuse.-3"
    table("convabuse/ConvAbuseEMNLPfull.csv", f"user {marks}", lambda n: ("{}", 0, n % 2, 0, 0))
    for name in ("dev", "tst"):
        table(
            f"sbic/SBIC.v2.agg.{name}.csv",
            "post dataSource offensiveYN sexYN",
            lambda n: ("{}", "Gab", 0.5, ""),
        )
    table(
        "identity_sentences/toxicity_debiasing_data.tsv",
        "comment split",
        lambda n: ("{}", splits[n % 3]),
    )


def workbook_bytes(rows):
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def mlma_bytes(**rows_by_language):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for language, rows in rows_by_language.items():
            lines = ["tweet,sentiment,target", *map(",".join, rows)]
            archive.writestr(f"hate_speech_mlma/{language}_dataset.csv", "\n".join(lines))
    return file.getvalue()


def _write_other_corpora(write, folder):
    """Those in other languages, everyday talk and spam."""

    def table(name, header, row, delimiter=None):
        write(name, _rows(name, header, row), delimiter)

    def binary(name, content):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)

    splits = ("train", "dev", "test")
    table("told_br/ToLD-BR.csv", TOLD_HEADER, lambda n: ("{}", *[n % 4] * 6))
    table("tupy/tupy_dummy_vote.csv", TUPY_HEADER, lambda n: ("{}", *[n % 2] * 8))
    turkish, verdicts = "offenseval_tr/offenseval-tr-", ("NOT", "OFF")
    table(f"{turkish}training-v1.tsv", "", lambda n: (n, "{}", verdicts[n % 2]))
    table(f"{turkish}testset-v1.tsv", "", lambda n: (n, "{}"))
    table(f"{turkish}labela-v1.tsv", "", lambda n: (n, verdicts[n % 2]), ",")
    for name in splits:
        table(f"cold/{name}.csv", "label fine-grained-label TEXT", lambda n: (n % 2, n % 2, "{}"))
        table(f"goemotions/{name}.tsv", "", lambda n: ("{}", n % 28, f"e{n}"))
    for name in ("valid", "test"):
        table(f"kmhas/kmhas_{name}.txt", "document label", lambda n: ("{}", n % 9), "\t")
    levels = ("none", "offensive")
    for name in ("train", "dev"):
        table(f"beep/{name}.tsv", "comments bias hate", lambda n: ("{}", "none", levels[n % 2]))
    table(
        "gahd/gahd_disaggregated.csv",
        GAHD_HEADER,
        lambda n: (n, "{}", n % 2, "news", splits[n % 3], ""),
    )
    kinds = (("OTHER", "OTHER"), ("OFFENSE", "INSULT"))
    for name in ("training", "test"):
        table(f"germeval2018/germeval2018.{name}.txt", "", lambda n: ("{}", *kinds[n % 2]), "\t")
    for name in ("train_hi_l1", "train_hi_l3", "test_hi_l1", "test_hi_l3"):
        rows = _rows(f"uli {name[:-3]}", ULI_HEADER, lambda n: ("{}", "q", n % 2, *[""] * 4))
        write(f"uli_hi/{name}.csv", rows)
    table(
        "ru_distorted/russian_distorted_toxicity.tsv", "comments toxicity", lambda n: ("{}", n % 2)
    )
    table("toxifrench/ToxiFrenchBalanced.csv", "content label", lambda n: ("{}", n % 2))
    table("sms_spam/SMSSpamCollection", "", lambda n: (("ham", "spam")[n % 2], "{}"), "\t")
    for name, corpus in CORPORA.items():
        if name.startswith("tatoeba"):
            table(f"tatoeba/{corpus.posts.layouts[0][0].name}", "", lambda _: ("{}",))
    talk = {"content": [{"message": f"chat {n}"} for n in range(120)]}
    binary("topical_chat/valid_rare.json", json.dumps({"talk": talk}).encode())
    tweets = {
        code: _rows(f"mlma {code}", "", lambda n: ("{}", ("normal", "hateful")[n % 2], "origin"))
        for code in ("ar", "fr")
    }
    binary("mlma/hate_speech_mlma.zip", mlma_bytes(**tweets))
    binary(MPOLD_FILE, _mpold_workbook())


@functools.cache
def _mpold_workbook():
    labels = ("Non-Offensive", "Offensive")
    return workbook_bytes(_rows("mpold", MPOLD_HEADER, lambda n: ("{}", labels[n % 2], 100, "-")))
