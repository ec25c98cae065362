"""A table in each output format. In all of them, text stays text."""

import csv
import dataclasses
import io
import re
import string
import textwrap
from collections.abc import Callable, Sequence

from offenselab.report import terminal

_WIDTH = 100
_NAME_COLUMNS = 2  # Every table opens with two columns of names, and goes on with figures.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# An underscore between two letters or digits is no emphasis, and names are full of those.
_MARKDOWN_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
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


class Marks:
    """Letters for footnotes: the same note always gets the same one."""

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
    body = terminal.table([table.headings, *table.rows], left=_NAME_COLUMNS)
    notes = (
        textwrap.fill(note, _WIDTH, initial_indent="  ", subsequent_indent="      ")
        for note in table.notes
    )
    signatures = "\n    ".join(["  Signatures:", *table.signatures]) if table.signatures else ""
    parts = [textwrap.fill(table.title, _WIDTH), body, "\n".join(notes), signatures]
    return "\n\n".join(filter(None, parts))


def _markdown(table: Table) -> str:
    def escape(value: object) -> str:
        return _MARKDOWN_MARKUP.sub(r"\\\g<0>", _one_line(value))

    rule = ["---"] * _NAME_COLUMNS + ["---:"] * (len(table.headings) - _NAME_COLUMNS)
    rows = [map(escape, table.headings), rule, *(map(escape, row) for row in table.rows)]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    # Indented lines are code, in which nothing is markup.
    signatures = "\n    ".join(["Signatures:\n", *map(_one_line, table.signatures)])
    below = [*map(escape, table.notes), *[signatures] * bool(table.signatures)]
    return "\n\n".join([escape(table.title), body, *below])


def _latex(table: Table) -> str:
    """Plain LaTeX, which needs no package."""

    def escape(value: object) -> str:
        text = re.sub(r"-(?=-)", "-{}", _one_line(value).translate(_LATEX))  # No ligature.
        return re.sub(r"(?<!\S)-(?=\d)", "$-$", text)

    def line(cells: Sequence[object]) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    columns = "l" * _NAME_COLUMNS + "r" * (len(table.headings) - _NAME_COLUMNS)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(table.title)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        line(table.headings),
        r"\hline",
        *map(line, table.rows),
        r"\hline",
        r"\end{tabular}",
        *(rf"\par{{\footnotesize {escape(note)}\par}}" for note in table.notes),
        r"\end{table}",
        # Too wide for a page, so they stay with the source.
        *(f"% Signature: {_one_line(signature)}" for signature in table.signatures),
    ]
    return "\n".join(lines)


def _csv(table: Table) -> str:
    """The headings and rows alone, with an apostrophe before text that looks like a formula."""

    def escape(value: object) -> object:
        is_risky = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
        return f"'{value}" if is_risky else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(escape, table.headings))
    writer.writerows(map(escape, row) for row in table.rows)
    return text.getvalue().removesuffix("\n")


def _one_line(value: object) -> str:
    return " ".join(str(value).split())


FORMATS: dict[str, Callable[[Table], str]] = {
    "terminal": _terminal,
    "markdown": _markdown,
    "csv": _csv,
    "latex": _latex,
}
