"""Writes a table in each output format, escaped so that no cell is read as markup."""

import csv
import dataclasses
import io
import re
import string
import textwrap
from collections.abc import Callable, Sequence

from offenselab import plain_tables
from offenselab.escaping import for_markdown, for_spreadsheet, one_line

_WIDTH = 100
_NAME_COLUMNS = 2  # Every table opens with two columns of names, and goes on with figures.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # At the start of a row, [ and * would be read as options of \\.
        "]": "{]}",
        "*": "{*}",
        "→": r"$\rightarrow$",
        "±": r"$\pm$",
        "–": r"\textendash{}",
    }
)


@dataclasses.dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[object]]
    notes: list[str]
    signatures: Sequence[str] = ()

    def laid_out(self, style: str, escape: Callable[[object], str]) -> str:
        rows = [list(map(escape, row)) for row in self.rows]
        return plain_tables.laid_out(rows, style, _NAME_COLUMNS, list(map(escape, self.headings)))


class Marks:
    """Gives each footnote a letter. The same note always gets the same one."""

    def __init__(self) -> None:
        self._letters: dict[str, str] = {}

    def __call__(self, notes: Sequence[str]) -> str:
        for note in notes:
            rounds, place = divmod(len(self._letters), len(string.ascii_lowercase))
            self._letters.setdefault(note, string.ascii_lowercase[place] * (rounds + 1))
        return ",".join(sorted(self._letters[note] for note in notes))

    @property
    def footnotes(self) -> list[str]:
        return [f"({letter}) {note}" for note, letter in self._letters.items()]


def _terminal(table: Table) -> str:
    body = plain_tables.table([table.headings, *table.rows], left=_NAME_COLUMNS)
    notes = (
        textwrap.fill(note, _WIDTH, initial_indent="  ", subsequent_indent="      ")
        for note in table.notes
    )
    signatures = "\n    ".join(["  Signatures:", *table.signatures]) if table.signatures else ""
    parts = [textwrap.fill(table.title, _WIDTH), body, "\n".join(notes), signatures]
    return "\n\n".join(filter(None, parts))


def _markdown(table: Table) -> str:
    below = list(map(for_markdown, table.notes))
    if table.signatures:  # Indented lines are code, in which nothing is markup.
        below.append("\n    ".join(["Signatures:\n", *map(one_line, table.signatures)]))
    return "\n\n".join([for_markdown(table.title), table.laid_out("pipe", for_markdown), *below])


def _latex(table: Table) -> str:
    """Writes plain LaTeX, which needs no package."""

    def escape(value: object) -> str:
        text = re.sub(r"-(?=-)", "-{}", one_line(value).translate(_LATEX))  # -- would be a dash.
        return re.sub(r"(?<!\S)-(?=\d)", "$-$", text)

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(table.title)}}}",
        table.laid_out("latex_raw", escape),
        *(rf"\par{{\footnotesize {escape(note)}\par}}" for note in table.notes),
        r"\end{table}",
        # Signatures are too wide for a page, so they become comments.
        *(f"% Signature: {one_line(signature)}" for signature in table.signatures),
    ]
    return "\n".join(lines)


def _csv(table: Table) -> str:
    """Writes the headings and rows, with an apostrophe before text that looks like a formula."""

    def escape(value: object) -> object:
        return for_spreadsheet(value) if isinstance(value, str) else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(escape, table.headings))
    writer.writerows(map(escape, row) for row in table.rows)
    return text.getvalue().removesuffix("\n")


FORMATS: dict[str, Callable[[Table], str]] = {
    "terminal": _terminal,
    "markdown": _markdown,
    "csv": _csv,
    "latex": _latex,
}
