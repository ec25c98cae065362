import csv
import io
import re

from hypothesis import example, given
from hypothesis import strategies as st

from offenselab.report.formats import FORMATS, Table

MARKUP = st.text(' ab1\n|&%$#_{}[]<>*`~^\\=+-@,"', max_size=12)


def lines(form, name, figure=1):
    return FORMATS[form](Table("Title", ["run", "test", "F1"], [[name, "t", figure]], []))


@given(MARKUP)
@example("-1")
def test_csv_keeps_text_and_starts_no_formula(name):
    _, (cell, _, figure) = csv.reader(io.StringIO(lines("csv", name, -0.5)))
    assert name in (cell, cell.removeprefix("'"))
    assert not cell.strip().startswith(("=", "+", "-", "@")) or float(cell) <= 0
    assert figure == "-0.5"


@given(MARKUP)
def test_markdown_leaves_no_markup_in_a_cell(name):
    [cell] = re.findall(r"\| (.*?) *\| t +\| +1 \|$", lines("markdown", name))
    assert re.sub(r"\\(.)", r"\1", cell) == " ".join(name.split())
    assert not re.search(r"[|<>*`\[\]&$~]|\b_|_\b", re.sub(r"\\.", " ", cell))


def test_markdown_makes_no_link_or_mention_of_a_name():
    assert r"\@ann https\://a.example www\.b.example" in lines(
        "markdown", "@ann https://a.example www.b.example"
    )


def test_latex_escapes_its_special_characters():
    assert (
        r"{[}a\_b{]} \& 5\% \textbackslash{}x\{\} $\rightarrow$ \$\# & t & $-$0.5 \\"
        in " ".join(lines("latex", r"[a_b] & 5% \x{} → $#", -0.5).split())
    )
