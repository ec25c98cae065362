"""The readers of the ready model's corpora, on made-up files and the real ones."""

import json
import math

import pytest

from offenselab.data import load_task
from offenselab.data.corpus import ABUSE_LABELS
from offenselab.data.examples import SPLITS
from offenselab.data.moderation.corpus import LABELS
from offenselab.data.moderation.table import CORPORA
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256
from tests import invented_data


def zeros(names):
    return dict.fromkeys(names.split(), 0)


CALM = zeros("toxic severe_toxic threat insult identity_hate")
POLITE = CALM | {"obscene": 0}
HARMLESS = dict.fromkeys(LABELS.names, 0)
TOXIC = {"toxic": 1}
HATEFUL = TOXIC | {"identity_hate": 1}
NOT_HATEFUL = TOXIC | {"identity_hate": 0}
INSULT = NOT_HATEFUL | {"insult": 1}


def known(example):
    pairs = zip(LABELS.names, example.target, strict=True)
    return {name: round(share, 2) for name, share in pairs if not math.isnan(share)}


@pytest.fixture
def read(tmp_path):
    """Writes a corpus's files, in the order of its layout. Gives each text's known labels."""

    def read(name, *contents, splits=SPLITS):
        for file, content in zip(CORPORA[name].posts.layouts[0], contents, strict=True):
            path = tmp_path / file.corpus / file.name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        data = load_task(name, tmp_path)
        return {post.text: known(post) for split in splits for post in getattr(data, split)}

    return read


def csv_text(header, *rows):
    return "\n".join([header.replace(" ", ","), *rows, ""])


def test_told_br_gives_shares_and_swearing_alone_is_not_toxic(read):
    rows = (
        '"bom\ndia",0.0,0.0,0.0,0.0,0.0,0.0',
        "b,0,3,0,0,0,0",
        "c,1,0,2,0,1,0",
        "que merda,0,0,0,0,0,0",
    )
    assert read("told_br", csv_text(invented_data.TOLD_HEADER, *rows)) == {
        "bom\ndia": POLITE,
        "b": zeros("toxic insult identity_hate") | {"obscene": 1},
        "c": {"toxic": 0.67, "insult": 0.67, "identity_hate": 0.33, "obscene": 0},
        "que merda": CALM,
    }


def test_unmarked_sentences_are_those_in_which_nobody_marked_a_word(read):
    calm = "The new bridge will open next spring."
    comments = csv_text(
        "comment_id comment_text",
        f"1,You fool! {calm} What a clown.",
        "2,You fool! Only one of three annotators marked a word here.",
        "3,You fool! This comment is in the other sample as well.",
    )
    annotations = csv_text("annotation comment_id", "a,1", "b,1", "c,2", "d,2", "e,2", "f,3")
    spans = csv_text("annotation start end", "a,4,8", "b,55,60", "c,4,8", "f,4,8")
    sample = csv_text(
        "text toxicity severe_toxicity obscene threat insult identity_attack sexual_explicit",
        "You fool! This comment is in the other sample as well.,1,0,0,0,1,0,0",
    )
    assert read("unmarked_sentences", comments, annotations, spans, sample) == {
        calm: {"toxic": 0.15, "insult": 0.1, "obscene": 0}
    }


def test_only_the_parts_of_a_harmless_comment_are_presumed_harmless(read):
    six = " ".join(ABUSE_LABELS[:6])
    calm = [f"This is calm sentence number {number}." for number in range(12)]
    train = csv_text(
        f"id comment_text {six}",
        f"a,{' '.join(calm)},0,0,0,0,0,0",
        "b,What a fool you are.,1,0,0,0,1,0",
        "c,Buy it now at www.shop.example,0,0,0,0,0,0",
        "d,Thanks a lot.,0,0,0,0,0,0",
    )
    test = csv_text("id comment_text", "e,Nobody has judged this comment.")
    parts = read("wikipedia_parts", train, test, csv_text(f"id {six}", "e,-1,-1,-1,-1,-1,-1"))
    assert parts.pop("What a fool you are.") == {"spam": 0}
    assert " ".join(parts) == " ".join(calm)
    assert {1, 3} <= {part.count(".") for part in parts}
    assert all(labels == HARMLESS for labels in parts.values())


def test_no_part_of_a_test_comment_of_civil_comments_is_trained_on(read):
    twice, once = "This comment is in both corpora.", "This one is in Toxic Spans alone."
    files = (
        csv_text("comment_id comment_text", f"1,{twice}", f"2,{once}"),
        csv_text(
            "text toxicity severe_toxicity obscene threat insult identity_attack sexual_explicit",
            f"{twice.upper()},1,0,0,0,1,0,0",
        ),
    )
    assert read("news_parts", *files, splits=["train"]) == {once: zeros("self_harm spam")}


def test_tupy_hate_counts_only_against_a_protected_group(read):
    rows = (
        "calm,0,0,0,0,0,0,0,0",
        "cross,1,0,0,0,0,0,0,0",
        "party,1,1,0,0,0,0,0,0",
        "mad,1,1,1,0,0,0,0,0",
        "faith,1,1,1,0,0,1,0,0",
    )
    assert read("tupy", csv_text(invented_data.TUPY_HEADER, *rows)) == {
        "calm": CALM,
        "cross": {"identity_hate": 0},
        "party": NOT_HATEFUL,
        "mad": TOXIC,
        "faith": HATEFUL,
    }


def test_offenseval_tr_keeps_quotation_marks_and_joins_on_ids(read):
    files = '1\t"bir\tOFF\n2\tiki"\tNOT\n', '7\t"üç"\n8\tdört\n', "8,OFF\n7,NOT\n"
    assert read("offenseval_tr", *files, splits=SPLITS[:2]) == {'"bir': TOXIC, 'iki"': POLITE}
    assert read("offenseval_tr", *files, splits=["test"]) == {'"üç"': POLITE, "dört": TOXIC}
    with pytest.raises(UserError, match="lacks the id 8"):
        read("offenseval_tr", *files[:2], "7,NOT\n")


def test_cold_has_types_only_in_its_test_file(read):
    train, dev = "\ufeff,label,TEXT\n5,1,一\n", "\ufeff,label,TEXT\n5,0,二\n"
    test = "\ufeff,label,fine-grained-label,TEXT\n1,0,0,三\n2,1,1,四\n3,1,2,五\n4,0,3,六\n"
    expected = {"一": TOXIC, "二": CALM, "三": CALM, "四": INSULT, "五": HATEFUL, "六": CALM}
    assert read("cold", train, dev, test) == expected


def test_kmhas_tells_groups_from_looks_and_swearing(read):
    train = 'document\tlabel\nnone\t8\n"swears"\t3\nparty\t2,3\n'
    assert read("kmhas", train, "document\tlabel\nboth\t1,5\nfaith\t7\n") == {
        "none": POLITE,
        "swears": {"obscene": 1, "identity_hate": 0},
        "party": INSULT | {"obscene": 1},
        "both": HATEFUL | {"insult": 1, "obscene": 0},
        "faith": HATEFUL | {"obscene": 0},
    }


def test_beep_hate_counts_only_with_a_bias_of_gender(read):
    header = "comments\tbias\thate\n"
    train = "a\tnone\tnone\nb\tnone\thate\nc\tothers\thate\nd\tgender\toffensive\n"
    files = header + train, header + "e\tgender\thate\n"
    expected = {"a": CALM, "b": NOT_HATEFUL, "c": TOXIC, "d": TOXIC}
    assert read("beep", *files, splits=SPLITS[:2]) == expected
    assert read("beep", *files, splits=["test"]) == {"e": HATEFUL}


def test_gahd_leaves_out_translations_and_their_rewordings(read):
    rows = (
        "r,reworded,0,contrastive,train,t",
        "t,translated,1,translation,train,",
        "n,news,0,news,dev,",
        "c,changed,1,contrastive,test,n",
    )
    expected = {"news": {"identity_hate": 0}, "changed": HATEFUL}
    assert read("gahd", csv_text(invented_data.GAHD_HEADER, *rows)) == expected


def test_germeval_has_no_quoting_and_marks_its_line_breaks(read):
    train = '"eins |LBR| zwei\tOTHER\tOTHER\nMist"\tOFFENSE\tPROFANITY\n'
    assert read("germeval2018", train, "du\tOFFENSE\tINSULT\nihr\tOFFENSE\tABUSE\n") == {
        '"eins\nzwei': POLITE,
        'Mist"': CALM | {"obscene": 1},
        "du": INSULT,
        "ihr": TOXIC,
    }


def test_mlma_takes_one_language_and_only_a_bare_normal_is_harmless(read):
    french = [
        ("@user a @url", "normal", "origin"),
        ("b", "offensive_normal", "origin"),
        ("c", "abusive_hateful", "religion"),
        ("d", "hateful", "other"),
        ("e", "offensive", "gender"),
    ]
    archive = invented_data.mlma_bytes(fr=french, ar=[("f", "normal", "other")])
    expected = {"@USER a URL": CALM, "c": HATEFUL, "d": NOT_HATEFUL, "e": TOXIC}
    assert read("mlma_fr", archive) == expected
    assert read("mlma_ar", archive) == {"f": CALM}


def test_mpold_turns_agreement_into_shares(read):
    rows = [
        invented_data.MPOLD_HEADER.split(),
        ("@User.IDX a <url>", "Non-Offensive", 200 / 3, "-"),
        (42, "Offensive", 200 / 3, "-"),
        ("c", "Offensive", 100, "V"),
        ("d", "Offensive", 100, "HS"),
    ]
    assert read("mpold", invented_data.workbook_bytes(rows)) == {
        "@USER a URL": POLITE | {"toxic": 0.33},
        "42": {"toxic": 0.67, "obscene": 0, "identity_hate": 0},
        "c": NOT_HATEFUL | {"obscene": 1},
        "d": HATEFUL,
    }


def test_uli_averages_the_votes_given_and_a_lone_return_ends_no_row(read):
    files = (
        ["<handle replaced>a,q,0.0,NL,,,", "b,q,1.0,0.0,1.0,,", "no vote,q,NL,,,,"],
        ["b,q,0.0,0.0,0.0,,", "no vote,q,NL,,,,", "<handle replaced>a,q,0.0,,,,"],
        ["c\rd,q,0.0,,,,"],
        ["c\rd,q,1.0,,,,"],
    )
    assert read("uli_hi", *(csv_text(invented_data.ULI_HEADER, *rows) for rows in files)) == {
        "@USER a": POLITE,
        "b": {"toxic": 0.67, "identity_hate": 0.67},
        "c d": TOXIC,
    }


def test_ru_distorted_hides_names_and_drops_empty_comments(read):
    rows = "[id1|Имя], да\t1\r\n\t0\r\n[club2|Имя],\t0\r\nнет\t0\r\n"
    assert read("ru_distorted", "comments\ttoxicity\r\n" + rows) == {
        "@USER, да": TOXIC,
        "нет": CALM,
    }


def test_toxifrench_knows_types_only_of_harmless_posts(read):
    assert read("toxifrench", "content,label\nun,1\ndeux,0\n") == {"un": TOXIC, "deux": CALM}


def test_sms_spam_knows_only_spam_and_loses_the_masks_of_one_side(read):
    assert read("sms_spam", 'ham\t"In  &lt;#&gt;  mins\nspam\tWin "now"\n') == {
        '"In mins': {"spam": 0},
        'Win "now"': {"spam": 1},
    }


@pytest.mark.parametrize(
    ("text", "emotions", "expected"),
    [
        ("Hello, pass the shell", "27", HARMLESS),
        ("I miss her", "18,25", zeros(" ".join(ABUSE_LABELS) + " spam")),
        ("Damn good", "0,10", zeros("toxic severe_toxic threat identity_hate spam")),
        ("Damn it", "4,2", zeros("severe_toxic threat spam")),
        ("Not so", "10", zeros("severe_toxic threat spam")),
        ("What an idiot", "1", zeros("severe_toxic threat spam")),
    ],
)
def test_goemotions_presumes_only_what_the_emotions_allow(read, text, emotions, expected):
    others = '"Say ""hi"" to [NAME]"\t27\te2\n'
    assert read("goemotions", f"{text}\t{emotions}\te1\n", others, others) == {
        text: expected,
        'Say "hi" to @USER': HARMLESS,
    }


def test_everyday_talk_is_presumed_harmless(read):
    talks = {"t": {"content": [{"message": "Hi there "}, {"message": ""}]}}
    assert read("topical_chat", json.dumps(talks)) == {"Hi there": HARMLESS}
    assert read("tatoeba_es", '"Hola, Tom\n\nSí\n') == {'"Hola, Tom': HARMLESS, "Sí": HARMLESS}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("sms_spam", "ham\tfine\nham, fine\n", "line 2: it should hold label, text"),
        ("sms_spam", "eggs\tfine\n", "line 1: label is 'eggs'"),
        ("tatoeba_es", "\n", "holds no labelled post"),
        ("topical_chat", '{"t": ', "does not hold Topical-Chat's"),
        ("topical_chat", "[1]", "does not hold Topical-Chat's"),
        ("mlma_fr", "no archive", "Cannot read .*fr_dataset.csv"),
        ("mlma_fr", invented_data.mlma_bytes(ar=[]), "Cannot read .*fr_dataset.csv"),
        ("mpold", "no workbook", r"selected\.xlsx"),
        ("mpold", invented_data.workbook_bytes([["Comment"], ["a"]]), "no column named 'majority"),
    ],
    ids=range(9),
)
def test_a_damaged_file_is_named(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(name, content)


def test_the_corpora_cover_fifteen_languages():
    languages = " ".join(sorted({corpus.language for corpus in CORPORA.values()}))
    assert languages == "ar de en es fr hi id it ko nl pl pt ru tr zh"


# Every usable row, before a repeat of a held-out text leaves the training set, and the test rows.
@pytest.mark.real
@pytest.mark.parametrize(
    ("name", "rows", "test_rows"),
    [
        ("told_br", 21_000, 2139),
        ("tupy", 10_000, 1021),
        ("offenseval_tr", 31_756 + 3528, 3528),
        ("cold", 37_480, 5323),
        ("kmhas", 30_715, 21_939),
        ("beep", 8367, 471),
        ("gahd", 6300, 936),
        ("germeval2018", 5009 + 3532, 3532),
        ("mlma_ar", 3071, 304),
        ("mlma_fr", 3711, 392),
        ("mpold", 4000, 450),
        ("uli_hi", 7712, 1516),
        ("ru_distorted", 2794, 271),
        ("toxifrench", 1388, 152),
        ("sms_spam", 5574, 582),
        ("goemotions", 54_263, 5427),
        ("topical_chat", 11_692, 1206),
        ("tatoeba_es", 1000, 111),
        ("tatoeba_zh", 1000, 96),
    ],
)
def test_the_published_files(real_data_dir, name, rows, test_rows):
    files = CORPORA[name].posts.layouts[0]
    paths = [real_data_dir / file.corpus / file.name for file in files]
    assert list(map(sha256, paths)) == [file.sha256 for file in files]
    posts = CORPORA[name].posts.read(*paths)
    assert (len(posts), len(CORPORA[name].splits.test.select(posts))) == (rows, test_rows)
