"""Bytes to lines of text: Unicode, or else Windows-1252, unless that would make nonsense."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

import charset_normalizer

from offenselab.tabular.records import LineError
from offenselab.tabular.source import Source
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_LINE_CHARACTERS

_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as a plain .xlsx",
    b"%PDF-": "a PDF. Export the posts as CSV",
    b"BZh91AY": "packed with bzip2. Unpack it first",
    b"\xfd7zXZ": "packed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_UNDECODED = re.compile("[\udc00-\udcff]")
_PLAINLY_UTF_8 = re.compile("[á-ÿ\u2000-\u203f\U0001f000-\U0001ffff]")  # As no chance makes it.
_AS_WINDOWS_1252 = dict(enumerate(bytes(range(256)).decode("cp1252", "replace"), 0xDC00))
_CELL = re.compile(rb"[^,;\t|\r\n]+")
_SAMPLE_BYTES = 2560  # All that charset_normalizer looks at.
_FEWEST_TELLING_BYTES = 8  # With fewer that are not ASCII, "°_°" is as messy as Cyrillic.
_MOST_MESS = 1.1  # Western posts reach 1 with one disguised word, such as "st¡nks".


def _mark_undecoded(error: Any) -> tuple[str, int]:
    """As `surrogateescape` does, but for the low bytes of UTF-16 and Shift-JIS too."""
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("mark_undecoded", _mark_undecoded)


def text_lines(source: Source, encoding: str | None, *, lenient: bool = False) -> Iterator[str]:
    """Yields the lines with their ends, which are left as they are.

    `lenient` is for corpora, which have stray bytes and no --encoding: none is refused.
    """
    codec = encoding or json.detect_encoding(source.head)  # Tells UTF-8, -16 and -32 apart.
    if not lenient:
        _require_text(source, codec)
    file = io.TextIOWrapper(source.stream, codec, "mark_undecoded", newline="")
    first, sample = 0, b""  # Of the cells that are not UTF-8. Ids and links would dilute it.
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        require_length(number, len(line))
        line = line.removeprefix("\ufeff")  # Joined files have one at each seam.
        if lenient and not line.isascii():
            line = line.translate(_AS_WINDOWS_1252)
        elif not line.isascii() and _UNDECODED.search(line):
            if encoding or not codec.startswith("utf-8"):
                _refuse(number, codec)
            raw = line.encode("utf-8", "surrogateescape")
            if _PLAINLY_UTF_8.search(line):
                line = line.translate(_AS_WINDOWS_1252)
            elif "\ufffd" in (line := raw.decode("cp1252", "replace")):
                _refuse(number)
            elif len(sample) < _SAMPLE_BYTES:
                first = first or number
                sample += b"".join(cell + b" " for cell in _CELL.findall(raw) if not cell.isascii())
                if len(sample) >= _SAMPLE_BYTES:
                    _require_western(first, sample)
        yield line
    if len(sample) < _SAMPLE_BYTES:
        _require_western(first, sample)


def require_length(number: int, length: int) -> None:
    if length > MAX_LINE_CHARACTERS:
        raise LineError(number, f"a line may have {MAX_LINE_CHARACTERS:,} characters at most.")


def guesses(source: Source) -> list[str]:
    """Mac Roman, Polish or Turkish can pass for Western text, so the user is shown a piece."""
    try:
        codecs.getincrementaldecoder(json.detect_encoding(source.head))().decode(source.head)
    except UnicodeDecodeError as error:
        piece = error.object[max(error.start - 15, 0) : error.end + 15].decode("cp1252", "replace")
        return [
            f"{source.name} is not all UTF-8, and is read as Windows-1252, as in {piece!r}. If "
            "that is wrong, pass --encoding."
        ]
    return []


def _require_western(number: int, sample: bytes) -> None:
    is_telling = len(sample) - len(sample.decode("ascii", "ignore")) >= _FEWEST_TELLING_BYTES
    if is_telling and not charset_normalizer.from_bytes(
        sample, threshold=_MOST_MESS, cp_isolation=["cp1252"], enable_fallback=False
    ):
        _refuse(number)


def _refuse(number: int, tried: str = "UTF-8 or Windows-1252") -> NoReturn:
    raise LineError(
        number,
        f"this text is not {tried}. Pass the file's --encoding (such as cp1252, cp1251, mac_roman "
        "or shift_jis), or save it as UTF-8.",
    )


def _require_text(source: Source, codec: str) -> None:
    for signature, description in _OTHER_FILES.items():
        if source.head.startswith(signature):
            raise UserError(f"{source.name} is {description}.")
    try:
        start = codecs.getincrementaldecoder(codec)("mark_undecoded").decode(source.head)
    except UnicodeError as error:
        raise UserError(f"{source.name} is not {codec} ({error}). Check --encoding.") from error
    if len(_CONTROL.findall(start)) > 2 + len(start) / 50:
        raise UserError(
            f"{source.name} is not text in {codec}, nor an xlsx or Parquet file. Export the posts "
            "as CSV, or pass the file's --encoding."
        )
