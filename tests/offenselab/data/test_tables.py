import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.tables import ID, TEXT, Column, label_column, probability, read_table
from offenselab_lite.errors import UserError

LABEL = label_column(("label",), ("Hateful", "None", "1"))
COLUMNS = (ID, TEXT, LABEL)
HEADER = ["id", "text", "label"]
ROWS = [
    ["1159533701283352577", 'it’s a “café” for the two of us, or "three"; really', "Hateful"],
    ["007", "two\nlines", "None"],
    ["1e5", "NA", "1"],
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "posts.csv"

    def read(content, columns=COLUMNS, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_table(path, columns, **options))

    return read


def saved(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return file.getvalue()


SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "no last line end": lambda text: text.rstrip("\n"),
    "title": lambda text: "Exported posts\n\n" + text,
    "blank rows": lambda text: text.replace("\n007", "\n\n  \n007") + "\n\n",
}


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("form", SAVED_AS)
def test_the_way_a_file_is_saved_changes_nothing(read, form, has_header, delimiter):
    text = saved([HEADER] * has_header + ROWS, delimiter=delimiter)
    assert read(SAVED_AS[form](text), header_optional=not has_header) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        saved([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
        saved([["ID ", "Tweet Text", " LABEL"], *ROWS]),
        saved([[*reversed(row), "extra"] for row in [HEADER, *ROWS]]),
        saved([[*row, ""] for row in [HEADER, *ROWS, ["", "", ""]]]),
        saved([HEADER, ROWS[0]]) + "\ufeff" + saved([HEADER, *ROWS[1:]]),
        saved([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "'),
    ],
    ids=["quoted", "header case", "other order", "empty cells", "joined files", "padded"],
)
def test_the_way_a_table_is_laid_out_changes_nothing(read, content):
    assert read(content) == ROWS


@pytest.mark.parametrize("text", ["null", "nan", "None", "007", "1.0", "", " a ", "a\x85b\u2028c"])
def test_text_stays_text(read, text):
    assert read(f"id,text,label\n1,{text},None\n") == [["1", text, "None"]]


def test_spellings_of_a_label_are_one_label(read):
    rows = [[1, "", label] for label in ("hateful ", "HATEFUL", "1.0", " 1")]
    assert [row[2] for row in read(saved([HEADER, *rows]))] == ["Hateful", "Hateful", "1", "1"]


def test_a_windows_byte_far_down_is_named(read):
    content = ("id,text\n" + "1,naïve\n" * 5000).encode() + "2,café\n".encode("cp1252")
    with pytest.raises(UserError, match="line 5002: this text is not utf-8"):
        read(content, (ID, TEXT))


def test_a_decimal_comma(read):
    assert read("id;p\n1;0,25\n", (ID, Column(("p",), probability))) == [["1", 0.25]]


@given(st.lists(st.text('ab ,;"\n\x85', max_size=8), max_size=5), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(read, texts, delimiter):
    rows = [[str(n), text] for n, text in enumerate(texts)]
    assert read(saved([["id", "text"], *rows], delimiter=delimiter), (ID, TEXT)) == rows
    turned = saved([["text", "id"], *(row[::-1] for row in rows)], delimiter=delimiter)
    assert read(turned, (ID, TEXT)) == rows


@given(st.lists(st.text('a "', max_size=5), max_size=6))
def test_stray_quotes_in_a_tsv_never_merge_rows(read, texts):
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    found = [(id_, text.replace('"', "")) for id_, text in read(content, (ID, TEXT))]
    assert found == [(str(n), text.replace('"', "")) for n, text in enumerate(texts)]


def test_stray_quotes_in_a_tsv_are_kept(read):
    texts = ['"never closed', 'closed here"', '"a saying" by someone']
    content = "".join(f"1\t{text}\tNone\n" for text in texts)
    assert [row[1] for row in read(content, header_optional=True)] == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text,label\n1,a,1\n2,"b,1\n3,c,1\n', "line 3: a double quote is not balanced"),
        ('id\ttext\tlabel\n1\t"a\t1\n\n2\tb"\t1\n', "line 2: .* swallow the rows below"),
        ('id,text,label\n1,"a\nb",1\n2,c, d,1\n', "line 4: a row should have 3 cells"),
        ("id,text,label\n1,a,1\n2,cut sho", "line 3: .* cut short"),
        ("id,text,label\n1,a,odd\n", "line 2: label is 'odd', but should be one of Hateful, None"),
        ("1,a,odd\n2,b,1\n", "line 1: label is 'odd'"),
        ("id,text,label\n,a,1\n", "line 2: id is ''"),
        ("id,text\n1,a\n", "has no column named 'label'"),
        (b"PK\x03\x04\x14\x00\x9d\xff", "is not text"),
        ("\n", "is empty"),
    ],
)
def test_errors_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(UserError, match=rf"posts\.csv.*{message}"):
        read(content, header_optional=True)


def test_control_characters_in_a_corpus_are_kept(tmp_path):
    (tmp_path / "a.tsv").write_bytes("id\ttweet\n1\tcafé\n2\t\x01\x02\x03\x04\n".encode())
    rows = read_table(tmp_path / "a.tsv", [Column(("id",)), Column(("tweet",))])
    assert list(rows) == [["1", "café"], ["2", "\x01\x02\x03\x04"]]
