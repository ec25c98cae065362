"""Opens a user's file of posts, whatever its format."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Callable, Iterator
from itertools import combinations, islice
from pathlib import Path

from offenselab.console import log
from offenselab.escaping import from_spreadsheet
from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, Table
from offenselab.tabular.columns import Fields
from offenselab.tabular.decoding import detect_encoding, is_unicode, text_lines
from offenselab.tabular.delimited import is_table, read_delimited
from offenselab.tabular.json_files import is_json, read_json_lines
from offenselab.tabular.names import TEXT_NAMES, matches
from offenselab.tabular.plain_lines import is_fasttext, read_fasttext, read_plain_lines
from offenselab.tabular.records import HEAD_LINES, naming_lines
from offenselab.tabular.source import Source, format_by_name, open_source, unpacked_name
from offenselab.tabular.threads import text_in_place_of
from offenselab_lite.errors import UserError
from offenselab_lite.files import version_of

_MARKUP = re.compile(r"\s*<(!doctype html|html|\?xml|table)\b", re.IGNORECASE)
_XML = re.compile(r"\ufeff?\s*<\?xml\b")
_PAGE_OR_SHEET = re.compile(r"[^<]*(<[?!][^>]*>\s*)*<(html|table|(ss:)?workbook)\b", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as a plain .xlsx",
    b"%PDF-": "a PDF. Export the posts as CSV",
}


class Posts(Table):
    """A table in which the text, the labels and the id have been found."""

    def __init__(self, name: str, table: Table, options: FileOptions, labelled: bool) -> None:
        super().__init__(**vars(table))
        self.rows = _rows(name, table)
        fields = Fields(name, table, options)
        self.text_fields = texts = fields.texts()
        # Where each label has a column of its own, those replace `label`.
        self.label_columns = fields.labels() if labelled and options.label_columns else []
        self.label = fields.label(texts) if labelled and not options.label_columns else None
        self.id_column = fields.id_place([*texts, self.label.field] if self.label else texts)
        self._is_text_named = bool(options.text_fields)  # No other field is then read in its place.
        self.warnings = [
            f"--{option} does nothing for {name}, which is read as {table.file_format}."
            for option in options.unused_in(table.file_format)
        ]
        self.warnings += table.warnings
        if self.encoding and not (options.encoding or self.encoding.startswith("utf")):
            self.warnings.append(f"{name} is read as {self.encoding}. --encoding names another.")

    @property
    def text_name(self) -> str:
        return ",".join(field.name for field in self.text_fields)

    def text(self, row: Row) -> str:
        """Returns the row's post. Several fields are joined as paragraphs."""
        parts = [self.shown(field.text(row)) for field in self.text_fields]
        post = parts[0] if len(parts) == 1 else "\n\n".join(filter(str.strip, parts))
        if self._is_text_named or post.strip():
            return post
        fields = zip(self.columns, row.cells, strict=False)
        return self.shown(text_in_place_of(self.text_fields[-1].path, fields)) or post

    def warn(self) -> None:
        for warning in self.warnings:
            log.warning(warning)


@contextlib.contextmanager
def open_posts(
    path: Path | None,
    options: FileOptions,
    *,
    labelled: bool,
    name: str | None = None,
    on_pause: Callable[[], None] = lambda: None,
) -> Iterator[Posts]:
    """Streams a file, or standard input if `path` is None.

    `name` is what messages call it. `on_pause` is called before each wait for a silent pipe.
    """
    with open_source(path, name, on_pause) as source, contextlib.ExitStack() as stack:
        if not source.head and path is not None:
            raise UserError(f"{source.name} is empty. Replace it with a whole copy.")
        with naming_lines(source.name):
            table = _read_table(source, options, labelled, stack)
        yield Posts(source.name, table, options, labelled)


def _read_table(
    source: Source, options: FileOptions, labelled: bool, stack: contextlib.ExitStack
) -> Table:
    """Chooses the reader. The first bytes outrank the name, since exports are often misnamed."""
    file_format = options.file_format or format_by_name(source.file_name)
    for signature, description in _OTHER_FILES.items():
        if source.head.startswith(signature):
            raise UserError(f"{source.name} is {description}.")
    if source.head.startswith(b"PK\x03\x04"):
        from offenselab.tabular.workbooks import read_workbook

        return read_workbook(source.name, stack.enter_context(source.seekable()), options)
    if source.head.startswith(b"PAR1\x15") or file_format == "parquet":
        from offenselab.tabular.parquet import read_parquet

        return read_parquet(source.name, stack.enter_context(source.seekable()))
    source.refuse_overpacked()
    encoding = options.encoding or detect_encoding(source)
    if _is_xml(source, encoding, options):
        from offenselab.tabular.xml_files import read_xml

        table = read_xml(stack.enter_context(source.on_disk()), encoding, options)
    else:
        table = _read_text(source, encoding, file_format, options, labelled)
    return dataclasses.replace(table, encoding=encoding)


def _is_xml(source: Source, encoding: str, options: FileOptions) -> bool:
    if options.file_format:
        return options.file_format == "xml"
    start = source.head[:1000].decode("latin-1" if options.encoding else encoding, "ignore")
    is_named = unpacked_name(source.file_name).suffix.lower() == ".xml"
    return bool(is_named or _XML.match(start)) and not _PAGE_OR_SHEET.match(start)


def _read_text(
    source: Source, encoding: str, file_format: str | None, options: FileOptions, labelled: bool
) -> Table:
    lines = text_lines(source, encoding)
    at_hand = min(source.head.count(b"\n"), HEAD_LINES) if source.paused else HEAD_LINES
    head = list(islice(lines, at_hand + max((options.header_row or 0) - 1, 0)))
    start = "".join(head)[: len(source.head)]
    if len(_CONTROL.findall(start)) > 2 + len(start) / 50:
        raise UserError(
            f"{source.name} is not text in {encoding}, nor an xlsx or Parquet file. Export the "
            "posts as CSV, or pass the file's --encoding."
        )
    if options.file_format is None and _MARKUP.match("".join(head[:3])):
        raise UserError(
            f"{source.name} is a web page or an XML sheet, as some exports named .xls are. Save "
            "it as xlsx or CSV, or pass --file_format=lines if each line is one post."
        )
    if file_format == "jsonl" or (options.file_format is None and is_json(head)):
        return read_json_lines(source.name, head, lines, options)
    if labelled and file_format is None and is_fasttext(head):
        return read_fasttext(head, lines)
    has_columns = options.text_fields or options.separator or options.header_row is not None
    if file_format == "lines" or not (
        file_format or labelled or has_columns or is_table(head, options)
    ):
        return read_plain_lines(head, lines)
    table = read_delimited(source.name, head, lines, options, is_tsv=file_format == "tsv")
    return table if options.keeps_guards else _unguarded(table)


def _unguarded(table: Table) -> Table:
    """Takes off the apostrophes that our CSV and TSV have before formulas."""

    def plain(row: Row) -> Row:
        if "'" not in "".join(row.cells):
            return row
        return Row(row.number, list(map(from_spreadsheet, row.cells)))

    columns = list(map(from_spreadsheet, table.columns))
    return Table(table.file_format, columns, list(map(plain, table.sample)), map(plain, table.rows))


def _rows(name: str, table: Table) -> Iterator[Row]:
    with naming_lines(name):
        yield from table.rows


def options_that_fit(options: FileOptions, path: Path | None, *, labelled: bool) -> FileOptions:
    """Returns as many of the options as the file can be read with.

    The flags describe a command's first file, and its other files take those of them that fit.
    A pipe cannot be tried, and takes them all. So does a file that nothing fits, whose error is
    then about the flags that were given.
    """
    if options == FileOptions() or path is None or not path.is_file():
        return options
    return _fitting(options, path, labelled, version_of(path))


@functools.lru_cache(maxsize=6)
def _fitting(options: FileOptions, path: Path, labelled: bool, _version: object) -> FileOptions:
    # A wrong encoding raises no error, nor does a header that is taken for a post. So both are
    # checked first.
    if options.encoding and is_unicode(path):
        options = dataclasses.replace(options, encoding=None)
    if options.header_row == 0:
        unset = dict.fromkeys(["header_row", "text_column", "text_columns", "label_column"])
        named = dataclasses.replace(options, **unset)
        if (posts := _opened(path, named, labelled)) and posts.file_format != "lines":
            return named
    given = [name for name, value in dataclasses.asdict(options).items() if value is not None]
    for count in range(len(given) + 1):
        for dropped in combinations(given, count):
            fewer = dataclasses.replace(options, **dict.fromkeys(dropped))
            posts = _opened(path, fewer, labelled)
            # Under a wrong --header_row, any post would do as the name of the only column.
            if posts and (
                fewer.text_fields
                or matches([*posts.columns, *posts.text_fields[-1].keys], TEXT_NAMES)
            ):
                return fewer
    return options


def _opened(path: Path, options: FileOptions, labelled: bool) -> Posts | None:
    try:
        with open_posts(path, options, labelled=labelled) as posts:
            return posts
    except UserError:
        return None
